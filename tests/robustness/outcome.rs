//! Runs a program under limits, in each of the ways that must give the same result.

use std::io::{self, Write};
use std::sync::{Arc, Mutex};

use cheney_vm::{Builder, Collector, ErrorKind, Program, Vm};

const FUEL: u64 = 4000;
const BRIEF_FUEL: u64 = 300;
const MAX_MEMORY: usize = 16 << 20;
const MAX_DEPTH: usize = 100;

type Configuration = (&'static str, fn(Builder) -> Builder);

/// The ways to run a program, other than the default.
const CONFIGURATIONS: [Configuration; 8] = [
    ("no fusion or caches", |it| it.fusion(false).caches(false)),
    ("match dispatch", |it| it.match_dispatch(true)),
    ("generational stress", |it| it.gc_stress(1).gc_verify(true)),
    ("semispace stress", |it| it.collector(Collector::Semispace).gc_stress(1).gc_verify(true)),
    ("incremental stress", |it| it.collector(Collector::Incremental).gc_stress(1).gc_verify(true)),
    ("a change to steps", |it| it.gc_steps_after(5).gc_stress(1).gc_verify(true)),
    ("occasional stress", |it| it.gc_stress(7).gc_verify(true)),
    ("a tiny heap", |it| it.collector(Collector::Fixed(64 << 10)).gc_verify(true)),
];

/// All that a run shows of itself.
#[derive(Debug, PartialEq)]
pub struct Outcome {
    pub output: String,
    /// The result as `print` shows it, or the error's kind and its message with its trace.
    pub result: Result<String, (ErrorKind, String)>,
    pub fuel: u64,
}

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

impl Outcome {
    pub fn error_kind(&self) -> Option<ErrorKind> {
        self.result.as_ref().err().map(|error| error.0)
    }

    /// Panics unless it is the same as another, as far as memory lasted.
    pub fn must_match(&self, expected: &Outcome, configuration: &str) {
        let mut lines = expected.output.lines().zip(self.output.lines()).enumerate();
        if [expected, self].iter().any(|it| it.error_kind() == Some(ErrorKind::OutOfMemory)) {
            let (one, other) = (&expected.output, &self.output);
            assert!(one.starts_with(other) || other.starts_with(one), "with {configuration}");
        } else if let Some((index, (expected, actual))) = lines.find(|(_, it)| it.0 != it.1) {
            panic!("with {configuration}, line {} is {actual:?}, not {expected:?}", index + 1);
        } else {
            let summary = |it: &Outcome| (it.result.clone(), it.fuel, it.output.len());
            assert_eq!(summary(self), summary(expected), "with {configuration}");
        }
    }
}

/// Runs a program with nothing granted. Panics if the VM does, or is left with a damaged heap.
pub fn run(program: &Program, configure: impl FnOnce(Builder) -> Builder) -> Outcome {
    let output = Output::default();
    let builder = Vm::builder().fuel(FUEL).max_memory(MAX_MEMORY).max_depth(MAX_DEPTH);
    let mut vm = configure(builder.output(output.clone())).build().expect("an empty VM fits");
    let result = vm.run(program).and_then(|value| vm.show(&value));
    let fuel = vm.fuel_used();
    vm.flush().expect("a vector takes any bytes");
    vm.collect_garbage();
    vm.verify_heap().expect("the heap is sound");
    let output = String::from_utf8(output.0.lock().unwrap().clone()).expect("output is text");
    let result =
        result.map_err(|error| (error.kind(), format!("{}\n{}", error.message(), error.trace())));
    let outcome = Outcome { output, result, fuel };
    assert_ne!(outcome.error_kind(), Some(ErrorKind::Panic), "{:?}", outcome.result);
    outcome
}

/// Runs a program briefly, in the one configuration that a number picks. A fuzzer finds more by many
/// short runs than by a few thorough ones.
#[allow(dead_code, reason = "it is for the fuzz targets")]
pub fn run_briefly(program: &Program, choice: usize) -> Outcome {
    let (_, configure) = CONFIGURATIONS[choice % CONFIGURATIONS.len()];
    run(program, |builder| configure(builder.fuel(BRIEF_FUEL)))
}

/// Runs a program in every configuration. Panics unless they agree.
pub fn run_everywhere(program: &Program) -> Outcome {
    let expected = run(program, |builder| builder);
    for (name, configure) in CONFIGURATIONS {
        run(program, configure).must_match(&expected, name);
    }
    expected
}
