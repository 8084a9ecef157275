//! The one thread of the process that compiles. It keeps Cranelift's time, and its deep recursion,
//! away from the host's threads.

use std::mem::ManuallyDrop;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::OnceLock;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use cheney_jit::{Compiled, Compiler, Job, Options};

use super::executable::Executable;
use super::layout::layout;

const STACK: usize = 16 << 20;

pub(super) struct Order {
    pub job: Job,
    pub number: u32,
    pub options: Options,
    pub reply: Sender<Finished>,
}

pub(super) struct Finished {
    pub number: u32,
    pub result: Result<(Executable, Compiled), String>,
    pub time: Duration,
}

/// Hands the thread an order, and tells whether there is such a thread.
pub(super) fn submit(order: Order) -> bool {
    static ORDERS: OnceLock<Option<Sender<Order>>> = OnceLock::new();
    let orders = ORDERS.get_or_init(|| {
        let (orders, received) = mpsc::channel();
        let thread = std::thread::Builder::new().name("cheney-jit".into()).stack_size(STACK);
        thread.spawn(move || work(&received)).ok().map(|_| orders)
    });
    orders.as_ref().is_some_and(|orders| orders.send(order).is_ok())
}

fn work(orders: &Receiver<Order>) {
    let mut compiler = None;
    for Order { job, number, options, reply } in orders {
        let started = Instant::now();
        // A compiler that has panicked is dropped, and the next order gets a new one.
        let result = catch_unwind(AssertUnwindSafe(|| {
            let mut own = compiler.take().map_or_else(new_compiler, Ok)?;
            let compiled = own.compile(job, number, options);
            #[cfg(test)]
            let compiled = tests::spoil(compiled);
            compiler = Some(own);
            let mut compiled = compiled?;
            Ok((map(&std::mem::take(&mut compiled.code))?, compiled))
        }));
        let result = result.unwrap_or_else(|_| Err("the compiler panicked".to_owned()));
        // The machine may have gone.
        let _ = reply.send(Finished { number, result, time: started.elapsed() });
    }
}

fn map(code: &[u8]) -> Result<Executable, String> {
    Executable::new(code).map_err(|error| format!("no executable memory: {error}"))
}

fn new_compiler() -> Result<Compiler, String> {
    // Any unit of any machine may call these, so they stay for as long as the process does.
    Compiler::new(layout().clone(), |code| Ok(ManuallyDrop::new(map(code)?).addresses().start))
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::Compiled;
    use crate::{Jit, Program, Vm};

    /// No input is known that makes Cranelift fail, so the first job is refused and the second panics.
    pub fn spoil(compiled: Result<Compiled, String>) -> Result<Compiled, String> {
        static JOBS: AtomicUsize = AtomicUsize::new(0);
        match JOBS.fetch_add(1, Ordering::Relaxed) {
            0 => Err("it was refused".to_owned()),
            1 => panic!("it is broken"),
            _ => compiled,
        }
    }

    #[test]
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    fn a_function_whose_compiling_fails_is_interpreted_and_the_next_is_compiled() {
        let mut vm = Vm::builder().jit(Jit::Eager).build().unwrap();
        for (step, counts) in [(1, (1, 0)), (2, (2, 0)), (3, (2, 1))] {
            let source = format!("fun hot(n) {{ return n + {step}; }}");
            vm.run(&Program::compile("test", &source).unwrap()).unwrap();
            let hot = vm.global::<crate::Value>("hot").unwrap();
            (0..9).for_each(|n| assert_eq!(vm.call::<u32>(&hot, (n,)).unwrap(), n + step));
            assert_eq!((vm.jit_stats().failed(), vm.jit_stats().compiled()), counts);
        }
    }
}
