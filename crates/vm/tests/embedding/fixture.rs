//! What the tests share.

use std::io::{self, Write};
use std::sync::{Arc, Mutex};

use cheney_vm::{Builder, Error, FromValue, IntoValue, Program, Step, Task, TaskState, Value, Vm};

/// Makes `a` a small list that stands for 2⁶⁰ empty ones.
pub const VAST: &str = "var a = []; for (var i in range(60)) a = [a, a];";

/// Settings that move everything at every allocation, and check the heap each time. With
/// `CHENEY_STEPS_AFTER=N`, the collector changes to steps after N collections, and N seeds the JIT.
pub fn stress() -> Builder {
    let builder = Vm::builder().gc_stress(1).gc_verify(true);
    let Ok(count) = std::env::var("CHENEY_STEPS_AFTER") else { return builder };
    let count = count.parse().unwrap();
    #[cfg(feature = "jit")]
    let builder = builder.jit(cheney_vm::Jit::Seeded(count));
    builder.gc_steps_after(count)
}

pub fn stressed() -> Vm {
    stress().build().unwrap()
}

pub fn program(source: &str) -> Program {
    Program::compile("test.lox", source).unwrap()
}

#[track_caller]
pub fn eval<R: FromValue>(vm: &mut Vm, source: &str) -> R {
    vm.eval(source).unwrap()
}

#[track_caller]
pub fn failure(vm: &mut Vm, source: &str) -> Error {
    vm.eval::<()>(source).unwrap_err()
}

#[track_caller]
pub fn shown(vm: &mut Vm, source: &str) -> String {
    let value = eval(vm, source);
    vm.show(&value).unwrap()
}

#[track_caller]
pub fn assert_works(vm: &mut Vm) {
    vm.verify_heap().unwrap();
    assert_eq!(shown(vm, "[1, 2].map(fun (n) => `${n}!`)"), r#"["1!", "2!"]"#);
}

/// A task that calls the function that some source gives.
pub fn spawn(vm: &mut Vm, source: &str) -> Task {
    let function: Value = eval(vm, source);
    vm.spawn(&function, ()).unwrap()
}

/// Resumes a task, or gives it `answer` if it is suspended.
pub fn go_on<R: FromValue>(vm: &mut Vm, task: &Task, answer: impl IntoValue, fuel: u64) -> Step<R> {
    match vm.task_state(task).unwrap() {
        TaskState::Suspended => vm.answer(task, answer, fuel).unwrap(),
        _ => vm.resume(task, fuel).unwrap(),
    }
}

/// Runs a task to its end, and gives its result and the number of its pauses. If it is suspended
/// to start with, the answer is `nil`.
pub fn finish<R: FromValue>(vm: &mut Vm, task: &Task, slice: u64) -> (R, usize) {
    let mut pauses = 0;
    loop {
        match go_on(vm, task, (), slice) {
            Step::Done(result) => return (result, pauses),
            Step::Paused => pauses += 1,
            _ => panic!("the task was suspended"),
        }
    }
}

/// Output that the test can read.
#[derive(Clone, Default)]
pub struct Capture(Arc<Mutex<Vec<u8>>>);

impl Capture {
    pub fn of(builder: Builder) -> (Vm, Capture) {
        let capture = Capture::default();
        (builder.output(capture.clone()).build().unwrap(), capture)
    }

    pub fn take(&self) -> String {
        String::from_utf8(std::mem::take(&mut self.0.lock().unwrap())).unwrap()
    }
}

impl Write for Capture {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
