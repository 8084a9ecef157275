//! How long after a tokio timeout a script that spins inside a callback is stopped.

use std::time::{Duration, Instant};

use cheney_vm::{Call, Value, Vm};

use crate::Result;

const TRIALS: usize = 101;
const TIMEOUT: Duration = Duration::from_millis(5);
const SLICE: u64 = 10_000;

pub fn lateness() -> Result<String> {
    let mut vm = Vm::new()?;
    vm.register("emit", |handler: Value| Call::new(handler, ()))?;
    let spin: Value = vm.eval("fun () => emit(fun () { while (true) {} })")?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build()?;

    let mut delays = Vec::new();
    for _ in 0..TRIALS {
        let (task, start) = (vm.spawn(&spin, ())?, Instant::now());
        let driving =
            async { tokio::time::timeout(TIMEOUT, vm.drive::<()>(&task, SLICE, &mut ())).await };
        if let Ok(ending) = runtime.block_on(driving) {
            return Err(format!("an endless loop ended with {ending:?}").into());
        }
        delays.push(start.elapsed() - TIMEOUT);
    }
    delays.sort();
    let (median, longest) = (delays[TRIALS / 2], delays[TRIALS - 1]);
    Ok(format!(
        "| From a tokio timeout to the end of a callback that spins, median and longest of {TRIALS} | {median:.1?}, {longest:.1?} |"
    ))
}
