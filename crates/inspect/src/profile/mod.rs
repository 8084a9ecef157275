//! Where a program's time and allocation go.

mod flame;
mod stacks;
mod tables;

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::{Duration, Instant};
use std::{fmt, io, thread};

use cheney_vm::Vm;
use cheney_vm::inspect::{self, Samples};

use crate::names;

const TICK: Duration = Duration::from_millis(1);

/// The name of the pseudo-function for time spent collecting. Its caller is the function that
/// triggered the collection.
const COLLECTOR: &str = "(collector)";

/// The time and allocation of a run, from samples. It prints as two tables, by function and by line.
///
/// ```
/// use cheney_inspect::Profile;
/// use cheney_vm::{Program, Vm};
///
/// let program = Program::compile("pairs.lox", "for (var i in range(1000)) [i, i];")?;
/// let (outcome, profile) = Profile::of(&mut Vm::new()?, |vm| vm.run(&program))?;
/// outcome?;
/// assert!(profile.to_string().contains("pairs.lox:1"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Profile {
    /// The names of the functions, and of the lines.
    functions: Vec<String>,
    lines: Vec<String>,
    stacks: Vec<Stack>,
    elapsed: Duration,
    collecting: Duration,
    allocated: u64,
    ticks: u64,
}

/// The calls that were active, and what they cost.
#[derive(Clone)]
struct Stack {
    /// Indexes into [`Profile::functions`], outermost call first.
    functions: Vec<usize>,
    /// The line that was running.
    line: usize,
    running: Duration,
    collecting: Duration,
    bytes: u64,
}

impl Profile {
    /// Samples `vm` while `run` uses it. Time is wall-clock time, so waiting counts.
    ///
    /// Fails, before anything has run, if the timer thread can't be started.
    pub fn of<R>(vm: &mut Vm, run: impl FnOnce(&mut Vm) -> R) -> io::Result<(R, Profile)> {
        let ticks = Arc::new(AtomicU32::new(0));
        let (_running, stopped) = channel::<()>();
        let clock = ticks.clone();
        thread::Builder::new().name("profiler".into()).spawn(move || {
            while stopped.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                clock.fetch_add(1, Ordering::Relaxed);
            }
        })?;
        let before = vm.gc_stats();
        let started = Instant::now();
        inspect::start_sampling(vm, ticks);
        let outcome = run(vm);
        let elapsed = started.elapsed();
        let after = vm.gc_stats();
        let collecting = after.total_pause() - before.total_pause();
        let allocated = after.allocated() - before.allocated();
        Ok((outcome, Profile::new(&inspect::stop_sampling(vm), elapsed, collecting, allocated)))
    }

    /// Divides the measured totals among the stacks, in proportion to their samples.
    fn new(samples: &Samples, elapsed: Duration, collecting: Duration, allocated: u64) -> Profile {
        let (mut functions, mut lines) = (Names::default(), Names::default());
        let places = samples.places.iter().map(|place| {
            let file = names::one_line(&place.file, usize::MAX);
            let at = |line: Option<u32>| line.map_or(file.clone(), |line| format!("{file}:{line}"));
            let function = names::shown(&place.function);
            let function_at =
                if function == "script" { file.clone() } else { at(place.first_line) };
            let line = format!("{} in {function}", at(place.line));
            (functions.number(format!("{function} {function_at}")), lines.number(line))
        });
        let places: Vec<(usize, usize)> = places.collect();
        let ticks: u64 = samples.stacks.iter().map(|(_, cost)| cost.ticks).sum();
        let tick = elapsed.saturating_sub(collecting).div_f64(ticks.max(1) as f64);
        let stacks = samples.stacks.iter().filter_map(|(stack, cost)| {
            Some(Stack {
                functions: stack.iter().map(|&place| places[place as usize].0).collect(),
                line: places[*stack.last()? as usize].1,
                running: tick.mul_f64(cost.ticks as f64),
                collecting: cost.collecting,
                bytes: cost.bytes,
            })
        });
        let stacks = stacks.collect();
        let (functions, lines) = (functions.names, lines.names);
        Profile { functions, lines, stacks, elapsed, collecting, allocated, ticks }
    }

    /// A flame graph of the time, as an SVG image.
    pub fn to_flame_graph(&self) -> String {
        flame::draw(&stacks::by_time(self))
    }

    /// A file that speedscope opens, with one profile of the time and one of the allocation.
    pub fn to_speedscope(&self) -> String {
        stacks::speedscope(self)
    }

    /// A line for each stack, with its microseconds: the folded form that flame graph tools read.
    pub fn to_folded(&self) -> String {
        stacks::folded(self)
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        tables::write(self, out)
    }
}

impl fmt::Debug for Profile {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.debug_struct("Profile").field("elapsed", &self.elapsed).finish_non_exhaustive()
    }
}

/// Interns names, and numbers them in order of first appearance.
#[derive(Default)]
struct Names {
    names: Vec<String>,
    numbers: HashMap<String, usize>,
}

impl Names {
    fn number(&mut self, name: String) -> usize {
        *self.numbers.entry(name).or_insert_with_key(|name| {
            self.names.push(name.clone());
            self.names.len() - 1
        })
    }
}

fn milliseconds(time: Duration) -> String {
    format!("{:.1} ms", time.as_secs_f64() * 1000.0)
}

fn percent(part: f64, whole: f64) -> String {
    format!("{:.1}%", if whole > 0.0 { 100.0 * part / whole } else { 0.0 })
}
