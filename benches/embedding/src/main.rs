//! Prints Markdown tables of what embedding costs, beside mlua (Lua 5.4 or Luau) and rhai.

mod forks;
mod timeouts;
mod with_cheney;
#[cfg(feature = "mlua")]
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
const STEPS: u32 = 50_000;
const EVENTS: u32 = 50_000;
const HANDLERS: u32 = 4;

const ENGINES: &[&str] = &[
    "Cheney",
    #[cfg(feature = "lua54")]
    "Lua 5.4",
    #[cfg(feature = "luau")]
    "Luau",
    "rhai",
];

/// The host type that has arithmetic.
#[derive(Clone, Copy)]
struct Vec2(f64, f64);

impl Vec2 {
    fn plus(self, other: Vec2) -> Vec2 {
        Vec2(self.0 + other.0, self.1 + other.1)
    }

    fn times(self, factor: f64) -> Vec2 {
        Vec2(self.0 * factor, self.1 * factor)
    }
}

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
fn best_times(mut rounds: Vec<Round>, checksum: u32) -> Result<Vec<Duration>> {
    let mut best = vec![Duration::MAX; rounds.len()];
    for _ in 0..ROUNDS {
        for (round, best) in rounds.iter_mut().zip(&mut best) {
            let start = Instant::now();
            let found = round()?;
            *best = start.elapsed().min(*best);
            if found != f64::from(checksum) {
                return Err(format!("a round gave {found}, not {checksum}").into());
            }
        }
    }
    Ok(best)
}

/// A workload on each engine, in the order of [`ENGINES`].
macro_rules! on_each {
    ($workload:ident) => {
        vec![
            with_cheney::$workload()?,
            #[cfg(feature = "mlua")]
            with_mlua::$workload()?,
            with_rhai::$workload()?,
        ]
    };
}

fn compare(name: &str, rounds: Vec<Round>, repeats: u32, checksum: u32) -> Result<()> {
    let times = best_times(rounds, checksum)?;
    let each = times.iter().map(|&time| format!(" {:.1?} |", time / repeats));
    let ratio = times[1].div_duration_f64(times[0]);
    println!("| {name} |{} {ratio:.2} |", each.collect::<String>());
    Ok(())
}

fn main() -> Result<()> {
    // First, while the allocator has no freed memory to copy into, or to hide the growth.
    let (fork, idle) = (forks::fork_and_copy()?, forks::idle_vms()?);

    println!("| Best of {ROUNDS} | {} | {} / Cheney |", ENGINES.join(" | "), ENGINES[1]);
    println!("| --- |{}", " ---: |".repeat(ENGINES.len() + 1));
    compare("A call from host to script", on_each!(call_in), CALLS, CALLS)?;
    compare("A call from script to host", on_each!(call_out), CALLS, CALLS)?;
    compare("Making and sorting 10,000 host objects", on_each!(sort), 1, OBJECTS)?;
    compare("`p + v * 2` on a host type", on_each!(vectors), STEPS, 2 * STEPS)?;
    let name = format!("An event, through the host's bus to {HANDLERS} handlers");
    compare(&name, on_each!(events), EVENTS, EVENTS * HANDLERS)?;
    compare("Creating and dropping a VM", on_each!(create), VMS, VMS)?;

    println!("\n| Forks and idle VMs | |\n| --- | ---: |\n{fork}\n{idle}");
    println!("\n| Callbacks | |\n| --- | ---: |\n{}", timeouts::lateness()?);
    let chained = best_times(vec![with_cheney::continuations()?], CALLS)?[0];
    println!(
        "| A call by `Call::new`, with a `then` that makes the next | {:.1?} |",
        chained / CALLS
    );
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
