//! A panic that unwinds through the interpreter leaves the VM sound.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::{error, fmt, io};

use cheney_vm::{Program, Vm};

#[derive(Debug)]
struct PanicsWhenDropped;

impl fmt::Display for PanicsWhenDropped {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("unused")
    }
}

impl error::Error for PanicsWhenDropped {}

impl Drop for PanicsWhenDropped {
    fn drop(&mut self) {
        panic!("dropped");
    }
}

/// The library makes a message of a reader's error, and drops it with no guard.
struct Unreadable;

impl io::Read for Unreadable {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        Err(io::Error::other(PanicsWhenDropped))
    }
}

#[test]
fn the_frames_that_it_passed_are_gone() {
    let compile = |source| Program::compile("main", source).unwrap();
    let mut vm = Vm::builder()
        .gc_stress(1)
        .gc_verify(true)
        .input(io::BufReader::new(Unreadable))
        .build()
        .unwrap();
    let first = compile(
        "fun deep(n) { var kept = [n]; if (n == 0) getc(); else deep(n - 1); return kept; }
         var fiber = Fiber(deep);
         fiber.resume(40);",
    );
    assert!(catch_unwind(AssertUnwindSafe(|| vm.run(&first).map(drop))).is_err());

    vm.run(&compile("deep = nil; gc.collect(); var isDone = fiber.done();")).unwrap();
    assert!(vm.global::<bool>("isDone").unwrap());
    vm.snapshot().expect("nothing is running");
}
