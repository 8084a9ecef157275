//! A panic that unwinds through the interpreter leaves the VM sound.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::{error, fmt};

use cheney_vm::{Context, Error, Program, Vm};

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

/// The limit outranks the function's own error, which the interpreter therefore drops.
fn overspend(context: &mut Context) -> Result<(), Error> {
    assert!(context.spend_fuel(1 << 20).is_err());
    Err(Error::host(PanicsWhenDropped))
}

#[test]
fn the_frames_that_it_passed_are_gone() {
    let compile = |source| Program::compile("main", source).unwrap();
    let mut vm = Vm::builder().gc_stress(1).gc_verify(true).fuel(1000).build().unwrap();
    vm.register("overspend", overspend).unwrap();
    let first = compile(
        "fun deep(n) { var kept = [n]; if (n == 0) overspend(); else deep(n - 1); return kept; }
         var fiber = Fiber(deep);
         fiber.resume(40);",
    );
    assert!(catch_unwind(AssertUnwindSafe(|| vm.run(&first).map(drop))).is_err());

    vm.set_fuel(None);
    vm.run(&compile("deep = nil; gc.collect(); var isDone = fiber.done();")).unwrap();
    assert!(vm.global::<bool>("isDone").unwrap());
    vm.snapshot().expect("nothing is running");
}
