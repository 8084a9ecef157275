//! Runs a program in legs. After each it is saved, and restored in a VM with other settings.

use std::env;
use std::io::{self, Write};
use std::sync::{Arc, Mutex};

use cheney_vm::{Builder, Collector, ErrorKind, Jit, Program, Step, Value, Vm};

const MAX_MEMORY: usize = 256 << 20;
/// To collect at every allocation is too slow for a larger state, or for a longer leg.
const MOST_STRESSED_BYTES: usize = 40_000;
const MOST_STRESSED_FUEL: u64 = 200;

/// The settings of each leg in turn, and how often it collects if it is light enough. Each leg
/// that has a seed gets one of its own.
const LEGS: [(Collector, Jit, u32); 10] = [
    (Collector::Generational, Jit::Off, 0),
    (Collector::Semispace, Jit::Eager, 0),
    (Collector::Incremental, Jit::Off, 1),
    (Collector::Adaptive, Jit::Seeded(0), 0),
    (Collector::Generational, Jit::Off, 1),
    (Collector::Incremental, Jit::On, 0),
    (Collector::Generational, Jit::Seeded(0), 2),
    (Collector::Semispace, Jit::Off, 3),
    (Collector::Incremental, Jit::Seeded(0), 0),
    (Collector::Adaptive, Jit::Seeded(0), 1),
];

#[derive(Clone, Default)]
struct Output(Arc<Mutex<Vec<u8>>>);

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

struct Run {
    output: Vec<u8>,
    /// The result or the whole report of the error, unless it ran out of fuel or memory.
    ending: Option<String>,
    fuel: u64,
    tally: Tally,
}

/// What happened on the way.
#[derive(Clone, Copy, Default)]
#[allow(dead_code, reason = "not every test target looks")]
pub struct Tally {
    pub stops: usize,
    /// How many times the JIT compiled.
    pub compiled: u64,
}

fn builder(output: &Output, fuel: u64) -> Builder {
    let builder = Vm::builder().max_memory(MAX_MEMORY).max_depth(2000).fuel(fuel).clock(|| 0.0);
    builder.output(output.clone()).error_output(output.clone())
}

fn run(program: &Program, stride: u64, most_fuel: u64, first_leg: usize) -> Run {
    let output = Output::default();
    let leg = |number: usize, fuel, state: &[u8]| {
        let (collector, jit, stress) = LEGS[(first_leg + number) % LEGS.len()];
        let jit = match jit {
            Jit::Seeded(_) => Jit::Seeded(((first_leg as u64) << 20) + number as u64),
            other => other,
        };
        let is_light = state.len() <= MOST_STRESSED_BYTES && stride <= MOST_STRESSED_FUEL;
        let stress = if is_light { stress } else { 0 };
        let builder = builder(&output, fuel).collector(collector).jit(jit);
        builder.gc_steps_after(number as u64 % 13).gc_stress(stress).gc_verify(stress > 0)
    };
    let mut vm = leg(0, most_fuel, &[]).build().unwrap();
    let script = vm.load(program).unwrap();
    let task = vm.spawn(&script, ()).unwrap();
    vm.keep_task("main", &task).unwrap();
    drop((script, task));

    let (mut fuel, mut stops, mut compiled) = (0, 0, 0);
    let ending = loop {
        let (task, before) = (vm.kept_task("main").unwrap(), vm.fuel_used());
        let step = vm.resume::<Value>(&task, stride);
        fuel += vm.fuel_used() - before;
        compiled += vm.jit_stats().compiled();
        vm.flush().unwrap();
        match step {
            Ok(Step::Done(value)) => break vm.show(&value).ok(),
            Ok(_) => stops += 1,
            Err(error) if matches!(error.kind(), ErrorKind::OutOfFuel | ErrorKind::OutOfMemory) => {
                break None;
            }
            Err(error) => break Some(format!("{error:?}")),
        }
        // Now and then a state is saved again before it has run.
        for _ in 0..=usize::from(stops % 5 == 0) {
            let mut state = Vec::new();
            vm.save(&mut state).unwrap();
            let builder = leg(stops, most_fuel.saturating_sub(fuel), &state);
            vm = builder.restore(&state[..], |_| Ok(())).unwrap();
        }
    };
    vm.verify_heap().unwrap();
    let output = output.0.lock().unwrap().clone();
    Run { output, ending, fuel, tally: Tally { stops, compiled } }
}

/// Panics unless a program does the same when it is stopped at every Nth unit of its first
/// `most_fuel`. N gives about so many stops, or as many as `CHENEY_STOPS` says.
pub fn check(program: &Program, most_fuel: u64, stops: u64, first_leg: usize) -> Tally {
    let stops = env::var("CHENEY_STOPS").map_or(stops, |it| it.parse().expect("it is a number"));
    let expected = run(program, u64::MAX, most_fuel, 0);
    // Each restored VM pays again for long constants and for patterns.
    let allowed = if expected.ending.is_some() { u64::MAX } else { most_fuel };
    let actual = run(program, expected.fuel.min(most_fuel) / stops, allowed, first_leg);

    let shared = expected.output.len().min(actual.output.len());
    let length = if expected.ending.is_some() { usize::MAX } else { shared };
    let [wanted, got] = [&expected, &actual].map(|run| {
        let text = String::from_utf8_lossy(&run.output[..length.min(run.output.len())]);
        let ending = expected.ending.as_ref().map(|_| format!("{:?}", run.ending));
        text.lines().map(str::to_owned).chain(ending).collect::<Vec<_>>()
    });
    for (index, (wanted, got)) in wanted.iter().zip(&got).enumerate() {
        assert_eq!(got, wanted, "line {}, with {} stops", index + 1, actual.tally.stops);
    }
    assert_eq!(got.len(), wanted.len());
    actual.tally
}
