//! Prints Markdown tables of what embedding costs, beside mlua (Lua 5.4 or Luau) and rhai.
//! An argument keeps only the rows whose names contain it.

mod forks;
mod game;
mod service;
mod timeouts;
mod with_cheney;
#[cfg(feature = "mlua")]
mod with_mlua;
mod with_rhai;

use std::time::{Duration, Instant};

use cheney_vm::{HostObject, Jit, members};

use crate::game::{ENTITIES, Loop};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// One round of a workload, which gives a checksum.
type Round = Box<dyn FnMut() -> Result<f64>>;

const ROUNDS: usize = 31;
const CALLS: u32 = 200_000;
const OBJECTS: u32 = 10_000;
const VMS: u32 = 200;
const EVENTS: u32 = 50_000;
const HANDLERS: u32 = 4;

const ENGINES: &[&str] = &[
    "Cheney",
    "With the JIT",
    #[cfg(feature = "lua54")]
    "Lua 5.4",
    #[cfg(feature = "luau")]
    "Luau",
    #[cfg(feature = "luau")]
    "Luau, native",
    "rhai",
];

/// The host type that has arithmetic.
#[derive(Clone, Copy, HostObject)]
#[host(constructor, get, inline)]
struct Vec2 {
    x: f64,
    y: f64,
}

#[members]
impl Vec2 {
    #[host(operator = Add)]
    fn plus(self, other: Vec2) -> Vec2 {
        Vec2 { x: self.x + other.x, y: self.y + other.y }
    }

    #[host(operator = Subtract)]
    fn minus(self, other: Vec2) -> Vec2 {
        self.plus(other.times(-1.0))
    }

    #[host(operator = Multiply)]
    fn times(self, factor: f64) -> Vec2 {
        Vec2 { x: self.x * factor, y: self.y * factor }
    }

    fn length(self) -> f64 {
        (self.x * self.x + self.y * self.y).sqrt()
    }
}

/// The host object whose members are timed. It is not `Copy`, so Cheney has it in the side table.
#[derive(Clone, HostObject)]
struct Meter {
    #[host(get, set)]
    level: f64,
    _label: String,
}

#[members]
impl Meter {
    fn new(level: f64) -> Meter {
        Meter { level, _label: "meter".to_owned() }
    }

    fn read(&self) -> f64 {
        self.level
    }
}

/// The name and the body of a loop, and an expression that is worth [`CALLS`] after as many passes.
/// `sum` is a number, `m` a `Meter` at 1, and `p` and `v` are vectors.
const LOOPS: &[(&str, &str, &str)] = &[
    ("A host function of numbers", "sum = add(sum, 1.0)", "sum"),
    ("A host method", "sum = sum + m.read()", "sum"),
    ("A getter", "sum = sum + m.level", "sum"),
    ("A setter", "sum = sum + 1.0; m.level = sum", "m.level"),
    ("`p + v * 2` on a host type", "p = p + v * 2.0", "p.x / 2.0"),
];

/// The host object that is sorted.
#[derive(Clone, HostObject)]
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

/// A workload on each engine but rhai, in the order of [`ENGINES`].
macro_rules! on_each {
    ($cheney:path, $lua:path $(, $argument:expr)*) => {
        vec![
            $cheney(Jit::Off $(, $argument)*)?,
            $cheney(Jit::On $(, $argument)*)?,
            #[cfg(feature = "mlua")]
            $lua(with_mlua::interpreter() $(, $argument)*)?,
            #[cfg(feature = "luau")]
            $lua(mlua::Lua::new() $(, $argument)*)?,
        ]
    };
}

/// The same, with rhai.
macro_rules! on_all {
    ($workload:ident $(, $argument:expr)*) => {{
        let mut rounds = on_each!(with_cheney::$workload, with_mlua::$workload $(, $argument)*);
        rounds.push(with_rhai::$workload($($argument),*)?);
        rounds
    }};
}

fn is_wanted(name: &str) -> bool {
    std::env::args().nth(1).is_none_or(|words| name.contains(&words))
}

fn compare(name: &str, rounds: Vec<Round>, repeats: u32, checksum: u32) -> Result<()> {
    if !is_wanted(name) {
        return Ok(());
    }
    let times = best_times(rounds, checksum)?;
    let each = |&time: &Duration| match time.as_secs_f64() * 1e9 / f64::from(repeats) {
        nanoseconds @ ..1000.0 => format!("{nanoseconds:.1}ns"),
        _ => format!("{:.1?}", time / repeats),
    };
    let mut cells: Vec<String> = times.iter().map(each).collect();
    cells.resize(ENGINES.len(), String::new());
    let ratio =
        |own: &Duration| times[2..].iter().min().map_or(0.0, |it| it.div_duration_f64(*own));
    println!(
        "| {name} | {} | {:.2} | {:.2} |",
        cells.join(" | "),
        ratio(&times[0]),
        ratio(&times[1])
    );
    Ok(())
}

fn main() -> Result<()> {
    // First, while the allocator has no freed memory to copy into, or to hide the growth.
    let mut forks = Vec::new();
    if is_wanted("Forks") {
        forks = vec![service::requests()?, forks::fork_and_copy()?, forks::idle_vms()?];
    }

    let engines = ENGINES.join(" | ");
    println!("| Best of {ROUNDS} | {engines} | Fastest peer / Cheney | The same, with the JIT |");
    println!("| --- |{}", " ---: |".repeat(ENGINES.len() + 2));
    compare("A call from host to script", on_all!(call_in), CALLS, CALLS)?;
    for &(name, body, result) in LOOPS {
        compare(name, on_all!(repeat, body, result), CALLS, CALLS)?;
    }
    compare("Making and sorting 10,000 host objects", on_all!(sort), 1, OBJECTS)?;
    let name = format!("An event, through the host's bus to {HANDLERS} handlers");
    compare(&name, on_all!(events), EVENTS, EVENTS * HANDLERS)?;
    compare("Creating and dropping a VM", on_all!(create), VMS, VMS)?;
    let ticks = [
        ("A tick of 10,000 entities", Loop::InScript),
        ("The same tick, with a call from the host for each", Loop::InHost),
    ];
    for (name, side) in ticks {
        compare(name, on_each!(game::with_cheney, game::with_mlua, side), 1, ENTITIES)?;
    }

    if is_wanted("Forks") {
        println!("\n| Forks, idle VMs and callbacks | |\n| --- | ---: |\n{}", forks.join("\n"));
        println!("{}", timeouts::lateness()?);
        let chained = best_times(vec![with_cheney::continuations()?], CALLS)?[0] / CALLS;
        println!("| A call by `Call::new`, with a `then` that makes the next | {chained:.1?} |");
    }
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
