//! Prints Markdown tables of what embedding costs, beside mlua (Lua 5.4) and rhai.

mod forks;
mod with_cheney;
mod with_mlua;
mod with_rhai;

use std::time::{Duration, Instant};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// One round of a workload, which gives a checksum.
type Round = Box<dyn FnMut() -> Result<f64>>;

const ROUNDS: usize = 11;
const CALLS: u32 = 200_000;
const OBJECTS: u32 = 10_000;
const VMS: u32 = 200;

/// The host object that is sorted.
#[derive(Clone)]
struct Item(u32);

/// The numbers below [`OBJECTS`], scattered by a xorshift generator.
fn keys() -> Vec<u32> {
    let mut keys: Vec<u32> = (0..OBJECTS).collect();
    let mut state: u32 = 2_463_534_242;
    for end in (1..keys.len()).rev() {
        state ^= state << 13;
        state ^= state >> 17;
        state ^= state << 5;
        keys.swap(end, state as usize % (end + 1));
    }
    keys
}

/// The best time of each workload. They take turns, so that noise falls on all alike.
fn best_times<const N: usize>(mut rounds: [Round; N], checksum: f64) -> Result<[Duration; N]> {
    let mut best = [Duration::MAX; N];
    for _ in 0..ROUNDS {
        for (round, best) in rounds.iter_mut().zip(&mut best) {
            let start = Instant::now();
            let found = round()?;
            *best = start.elapsed().min(*best);
            if found != checksum {
                return Err(format!("a round gave {found}, not {checksum}").into());
            }
        }
    }
    Ok(best)
}

fn compare(name: &str, rounds: [Round; 3], repeats: u32, checksum: u32) -> Result<()> {
    let times = best_times(rounds, checksum.into())?;
    let [cheney, mlua, rhai] = times.map(|time| time / repeats);
    let ratio = times[1].div_duration_f64(times[0]);
    println!("| {name} | {cheney:.1?} | {mlua:.1?} | {rhai:.1?} | {ratio:.2} |");
    Ok(())
}

fn main() -> Result<()> {
    // First, while the allocator has no freed memory to hide the growth.
    let idle = forks::idle_vms()?;

    println!("| Best of {ROUNDS} | Cheney | mlua | rhai | mlua / Cheney |");
    println!("| --- | ---: | ---: | ---: | ---: |");
    let rounds = [with_cheney::call_in()?, with_mlua::call_in()?, with_rhai::call_in()?];
    compare("A call from host to script", rounds, CALLS, CALLS)?;
    let rounds = [with_cheney::call_out()?, with_mlua::call_out()?, with_rhai::call_out()?];
    compare("A call from script to host", rounds, CALLS, CALLS)?;
    let rounds = [with_cheney::sort()?, with_mlua::sort()?, with_rhai::sort()?];
    compare("Making and sorting 10,000 host objects", rounds, 1, OBJECTS)?;
    let rounds = [with_cheney::create(), with_mlua::create(), with_rhai::create()];
    compare("Creating and dropping a VM", rounds, VMS, VMS)?;

    println!("\n| Forks and idle VMs | |\n| --- | ---: |\n{}\n{idle}", forks::fork_and_copy()?);
    Ok(())
}

/// How many keys are at their own position.
fn count_in_place(keys: impl IntoIterator<Item = u32>) -> f64 {
    keys.into_iter().zip(0..).filter(|(key, position)| key == position).count() as f64
}

/// A round that makes and drops [`VMS`] of something.
fn creating<T>(create: impl Fn() -> Result<T> + 'static) -> Round {
    Box::new(move || (0..VMS).map(|_| create().map(std::hint::black_box).map(|_| 1.0)).sum())
}
