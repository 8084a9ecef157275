//! The compiler's thread, which all the VMs of a process share. It keeps the time that compiling
//! takes away from the host's threads, once a VM has done its first few jobs itself.
//!
//! A VM owns each of its jobs through a [`Ticket`], and the queue holds only weak references. So the
//! jobs of a VM that is dropped are freed with it, and are never compiled.

use std::mem::ManuallyDrop;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, Weak};
use std::time::{Duration, Instant};
use std::{fmt, io, process};

use cheney_jit::{Compiled, Compiler, Job, Options};
use once_cell::race::OnceBox;

use super::abi::abi;
use super::executable::Executable;

const STACK: usize = 16 << 20;
/// The most jobs that all the VMs of a process may have waiting.
const MAX_QUEUED: usize = 64;

pub(super) struct Submission {
    pub job: Job,
    pub number: u32,
    pub options: Options,
}

pub(super) struct Finished {
    pub result: Result<(Executable, Compiled), Failure>,
    pub time: Duration,
}

/// Why some code is left to the interpreter for good.
#[derive(Debug)]
pub(super) enum Failure {
    /// The JIT is at fault, or the processor lacks an instruction.
    Compiler(String),
    NoExecutableMemory(io::Error),
    NoThread,
    OverMemoryLimit,
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Failure::Compiler(message) => formatter.write_str(message),
            Failure::NoExecutableMemory(error) => {
                write!(formatter, "no executable memory: {error}")
            }
            Failure::NoThread => formatter.write_str("there is no thread to compile on"),
            Failure::OverMemoryLimit => formatter.write_str("no room under the memory limit"),
        }
    }
}

/// What a VM and the compiler thread share for one job.
#[derive(Default)]
struct SharedJob {
    submission: Mutex<Option<Submission>>,
    finished: Mutex<Option<Finished>>,
    has_finished: Condvar,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A VM's claim on a job that it has submitted.
pub(super) struct Ticket {
    shared: Arc<SharedJob>,
    process: u32,
}

pub(super) enum Progress {
    Pending,
    Finished(Box<Finished>),
    /// The process has forked since the job was submitted, and the thread stayed with the parent.
    Lost,
}

impl Ticket {
    /// Takes the job's result if it is ready. If `waits`, blocks until it is.
    pub fn claim(&self, waits: bool) -> Progress {
        if self.process != process::id() {
            return Progress::Lost;
        }
        let is_awaited = |finished: &mut Option<_>| waits && finished.is_none();
        let finished = self.shared.has_finished.wait_while(lock(&self.shared.finished), is_awaited);
        let finished = finished.unwrap_or_else(PoisonError::into_inner).take();
        finished.map_or(Progress::Pending, |finished| Progress::Finished(Box::new(finished)))
    }
}

/// Why a job was not queued.
pub(super) enum Rejection {
    QueueIsFull,
    NoThread,
}

/// Queues a job. If the queue is full and `waits`, it waits for room.
pub(super) fn submit(submission: Submission, waits: bool) -> Result<Ticket, Rejection> {
    Worker::of_this_process().submit(SharedJob::new(submission), waits)
}

/// Compiles a job on this thread.
pub(super) fn compile_here(submission: Submission) -> Ticket {
    let shared = Arc::new(SharedJob::new(submission));
    shared.run();
    Ticket { shared, process: process::id() }
}

struct Worker {
    process: u32,
    /// There is no queue if the system refused a thread.
    queue: Option<SyncSender<Weak<SharedJob>>>,
    /// A child of `fork()` has a copy of its parent's worker but not the thread, so starts its own.
    successor: OnceBox<Worker>,
}

impl Worker {
    /// This takes no lock, since a lock that another thread held at a `fork()` is never released.
    fn of_this_process() -> &'static Worker {
        static FIRST: OnceBox<Worker> = OnceBox::new();
        let mut worker = FIRST.get_or_init(Worker::start);
        while worker.process != process::id() || worker.successor.get().is_some() {
            worker = worker.successor.get_or_init(Worker::start);
        }
        worker
    }

    fn submit(&self, shared: SharedJob, waits: bool) -> Result<Ticket, Rejection> {
        let queue = self.queue.as_ref().ok_or(Rejection::NoThread)?;
        let shared = Arc::new(shared);
        let is_queued = match waits {
            true => queue.send(Arc::downgrade(&shared)).is_ok(),
            false => queue.try_send(Arc::downgrade(&shared)).is_ok(),
        };
        is_queued.then_some(Ticket { shared, process: self.process }).ok_or(Rejection::QueueIsFull)
    }

    fn start() -> Box<Worker> {
        let (queue, queued) = mpsc::sync_channel(MAX_QUEUED);
        let thread = std::thread::Builder::new().name("cheney-jit".into()).stack_size(STACK);
        let queue = thread.spawn(move || work(&queued)).ok().map(|_| queue);
        Box::new(Worker { process: process::id(), queue, successor: OnceBox::new() })
    }
}

fn work(queued: &Receiver<Weak<SharedJob>>) {
    queued.iter().filter_map(|shared| shared.upgrade()).for_each(|shared| shared.run());
}

impl SharedJob {
    fn new(submission: Submission) -> SharedJob {
        SharedJob { submission: Mutex::new(Some(submission)), ..SharedJob::default() }
    }

    fn run(&self) {
        let Submission { job, number, options } =
            lock(&self.submission).take().expect("it is run once");
        let started = Instant::now();
        let result = catch_unwind(AssertUnwindSafe(|| {
            let compiled = compiler()?.compile(job, number, options);
            #[cfg(test)]
            let compiled = tests::spoil(compiled);
            let mut compiled = compiled.map_err(Failure::Compiler)?;
            Ok((map(&std::mem::take(&mut compiled.code))?, compiled))
        }));
        let result =
            result.unwrap_or_else(|_| Err(Failure::Compiler("the compiler panicked".to_owned())));
        *lock(&self.finished) = Some(Finished { result, time: started.elapsed() });
        self.has_finished.notify_one();
    }
}

fn map(code: &[u8]) -> Result<Executable, Failure> {
    Executable::new(code).map_err(Failure::NoExecutableMemory)
}

fn compiler() -> Result<&'static Compiler, Failure> {
    static COMPILER: OnceBox<Compiler> = OnceBox::new();
    // Any unit of any machine may call the stubs, so they are never unmapped.
    let install = |code: &[u8]| Ok(ManuallyDrop::new(map(code)?).addresses().start);
    COMPILER.get_or_try_init(|| Compiler::new(abi(), install).map(Box::new))
}

impl From<String> for Failure {
    fn from(message: String) -> Failure {
        Failure::Compiler(message)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;
    use crate::{Jit, Program, Vm};

    /// No input is known that makes the compiler fail, so the first job is refused and the second panics.
    pub fn spoil(compiled: Result<Compiled, String>) -> Result<Compiled, String> {
        static JOBS: AtomicUsize = AtomicUsize::new(0);
        match JOBS.fetch_add(1, Ordering::Relaxed) {
            0 => Err("it was refused".to_owned()),
            1 => panic!("it is broken"),
            _ => compiled,
        }
    }

    #[test]
    fn the_queue_has_a_bound_and_holds_nothing_for_a_dropped_ticket() {
        let (queue, queued) = mpsc::sync_channel(MAX_QUEUED);
        let worker = Worker { process: 0, queue: Some(queue), successor: OnceBox::new() };
        let submit = |_| worker.submit(SharedJob::default(), false).ok();
        let mut tickets = Vec::from_iter((0..2 * MAX_QUEUED).filter_map(submit));
        assert_eq!(tickets.len(), MAX_QUEUED);
        tickets.truncate(3);
        assert_eq!(queued.try_iter().filter_map(|shared| shared.upgrade()).count(), 3);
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
