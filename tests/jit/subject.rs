//! A VM whose function `hot` has been compiled.

use std::io::{self, Write};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use std::{env, thread};

use cheney_vm::{Builder, Error, ErrorKind, Jit, Program, Result, Value, Vm};

pub const MODES: [Jit; 2] = [Jit::On, Jit::Eager];

/// Only a JIT that never compiles comes near this, even in a debug build on a busy machine.
const PATIENCE: Duration = Duration::from_secs(300);

/// An error's kind, message and trace.
pub type Failure = (ErrorKind, String);

pub fn setting(name: &str, default: u64) -> u64 {
    env::var(name).map_or(default, |text| text.parse().expect("it is a whole number"))
}

pub fn failure(error: Error) -> Failure {
    (error.kind(), format!("{}\n{}", error.message(), error.trace()))
}

/// Runs some source, which declares `hot(n)`, and then heats that.
pub fn heated(jit: Jit, builder: Builder, source: &str) -> Vm {
    let mut vm = builder.jit(jit).build().unwrap();
    run(&mut vm, source);
    heat(&mut vm, jit);
    vm
}

pub fn run(vm: &mut Vm, source: &str) -> Value {
    vm.run(&Program::compile("test", source).unwrap()).unwrap()
}

/// Calls `hot(20)` a few times, and if the JIT is on, until it has compiled something more.
pub fn heat(vm: &mut Vm, jit: Jit) {
    let (before, started) = (vm.jit_stats().compiled(), Instant::now());
    loop {
        for _ in 0..if jit == Jit::On { 500 } else { 4 } {
            hot(vm, 20.0).unwrap();
        }
        if jit == Jit::Off || vm.jit_stats().compiled() > before {
            return;
        }
        assert!(started.elapsed() < PATIENCE, "nothing was compiled");
        thread::sleep(Duration::from_millis(2));
    }
}

pub fn hot(vm: &mut Vm, n: f64) -> Result<f64> {
    let function: Value = vm.global("hot")?;
    vm.call(&function, (n,))
}

/// How many exits `jit_stress` has forced. It grows only while machine code runs.
pub fn forced_exits(vm: &Vm) -> u64 {
    vm.jit_stats().exits().find(|&(reason, _)| reason == "a test").map_or(0, |(_, count)| count)
}

/// Text that a VM writes and a test reads.
#[derive(Clone, Default)]
pub struct Written(Arc<Mutex<Vec<u8>>>);

impl Written {
    pub fn text(&self) -> String {
        String::from_utf8(self.0.lock().unwrap().clone()).unwrap()
    }
}

impl Write for Written {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
