//! Running a program with a listener on its collector.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use cheney_gc::{Collection, Event, Report};
use cheney_vm::inspect::{self, Listener, Moment};
use cheney_vm::{Error, Program, Value, Vm};

use super::data::Trace;
use super::recording::Recording;

/// Records [`Trace`]s.
///
/// ```
/// use cheney_vm::{Collector, Program, Vm};
///
/// let program = Program::compile("pair.lox", "class Pair {} var kept = Pair(); Pair();")?;
/// let mut vm = Vm::builder().collector(Collector::Semispace).build()?;
/// let (outcome, trace) = cheney_inspect::Tracer::new("pair.lox").run(&mut vm, &program);
/// outcome?;
/// assert!(trace.to_text().contains("Forward the root kept, which refers to Pair #1."));
/// # Ok::<(), cheney_vm::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Tracer {
    title: String,
    max_steps: usize,
    small_heap: bool,
}

impl Tracer {
    /// The default for [`Tracer::max_steps`].
    pub const DEFAULT_MAX_STEPS: usize = 5000;

    /// A tracer whose traces bear a title, such as the program's name.
    pub fn new(title: impl Into<String>) -> Tracer {
        Tracer { title: title.into(), max_steps: Tracer::DEFAULT_MAX_STEPS, small_heap: true }
    }

    /// Sets the most steps to keep, which is at least one. The first collections get up to half of
    /// them, and the last collection gets the rest.
    pub fn max_steps(self, steps: usize) -> Tracer {
        Tracer { max_steps: steps.max(1), ..self }
    }

    /// Whether the heap starts so small that even a small program collects, as it does by default.
    pub fn small_heap(self, small_heap: bool) -> Tracer {
        Tracer { small_heap, ..self }
    }

    /// Runs a program and records its collections, with a last one just before it ends or fails.
    /// The VM goes on noting the line of each allocation afterwards.
    pub fn run(&self, vm: &mut Vm, program: &Program) -> (Result<Value, Error>, Trace) {
        let recording = Recording::new(self.max_steps);
        let recorder = Recorder(Arc::new(Mutex::new(recording)));
        inspect::listen(vm, Some(Box::new(recorder.clone())));
        inspect::start_small(vm, self.small_heap);
        let outcome = vm.run(program);
        inspect::start_small(vm, false);
        inspect::listen(vm, None);

        let recording = std::mem::take(&mut *recorder.recording());
        let trace = recording.into_trace(&self.title, &inspect::config(vm), outcome.as_ref().err());
        (outcome, trace)
    }
}

#[derive(Clone)]
struct Recorder(Arc<Mutex<Recording>>);

impl Recorder {
    fn recording(&self) -> MutexGuard<'_, Recording> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Listener for Recorder {
    fn before(&mut self, kind: Collection, moment: &Moment) {
        self.recording().start(kind, moment);
    }

    fn observe(&mut self, event: Event) {
        self.recording().observe(event);
    }

    fn has_nothing_to_show(&self) -> bool {
        self.recording().has_nothing_to_show()
    }

    fn after(&mut self, report: &Report, moment: &Moment) {
        self.recording().finish(report, moment);
    }
}
