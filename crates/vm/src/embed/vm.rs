//! The VM, its limits and its heap.

use std::any::Any;
use std::fmt;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use atomic_waker::AtomicWaker;
use cheney_gc::Collection;

use super::{Builder, Context, GcStats, Result};
use crate::census::Probe;
use crate::interpreter::uses_sibling_calls;
use crate::library;
use crate::machine::Machine;
use crate::runtime::Description;

/// A heap, and the globals of the programs that have run in it.
///
/// It can be sent to another thread, and it keeps working after any error.
pub struct Vm {
    pub(crate) machine: Machine,
    /// Follows allocations for `vm trace` and `vm heap`, once one of them has attached it.
    pub(crate) probe: Option<Probe>,
    /// The state that a call gets when the host lends none.
    nothing: (),
    /// How an interrupt wakes [`Vm::drive`] while that awaits a native function's future.
    pub(super) waker: Arc<AtomicWaker>,
}

impl Vm {
    /// A VM with the default limits, and no access to the outside world.
    pub fn new() -> Result<Vm> {
        Vm::builder().build()
    }

    /// Starts to describe a VM.
    pub fn builder() -> Builder {
        Builder::default()
    }

    pub(super) fn around(machine: Machine) -> Vm {
        Vm { machine, probe: None, nothing: (), waker: Arc::default() }
    }

    /// Lends `state` to the calls made through the returned context. Native functions reach it by
    /// [`Context::state`], which finds it by its type, so that type can hold no borrows.
    #[inline]
    pub fn lend<'a, S: Any>(&'a mut self, state: &'a mut S) -> Context<'a> {
        Context::new(&mut self.machine, state)
    }

    /// The VM as a native function sees it, with no state lent. With this, a helper that takes a
    /// `&mut Context` works both outside a call and within one.
    #[inline]
    pub fn context(&mut self) -> Context<'_> {
        Context::new(&mut self.machine, &mut self.nothing)
    }

    /// Gives editors the help for something that is registered, and the names of its parameters.
    /// Scripts see neither. `Vm::declarations` writes them out, and fails if a signature doesn't fit.
    ///
    /// | Signature | Describes |
    /// | --- | --- |
    /// | `heal(target, points)` | A function |
    /// | `GRAVITY`, `world` | A value, a global or a module |
    /// | `world.spawn(kind)`, `Monster.hit(points)` | A member of a module or of a type |
    /// | `nearest(x, y) -> Monster` | A function whose Rust type doesn't say what it gives |
    pub fn describe(&mut self, signature: &str, help: &str) {
        self.machine.describe_builtin(Description::new(signature, help));
    }

    /// Writes out whatever scripts have printed that is still in a buffer.
    pub fn flush(&mut self) -> Result<()> {
        Ok(library::flush(&mut self.machine)?)
    }

    /// Sets the fuel that is left to `fuel`, or with `None` removes the limit.
    pub fn set_fuel(&mut self, fuel: Option<u64>) {
        self.machine.fuel.allow(fuel);
    }

    /// The fuel that is left, if there is a limit.
    pub fn fuel_left(&self) -> Option<u64> {
        self.machine.fuel.left()
    }

    /// All the fuel that this VM has used. It is counted with or without a limit, up to `u64::MAX`.
    pub fn fuel_used(&self) -> u64 {
        self.machine.fuel.spent()
    }

    /// A way to stop this VM from another thread.
    pub fn interrupter(&self) -> Interrupter {
        Interrupter {
            flag: self.machine.fuel.signals.interrupt_flag().clone(),
            waker: self.waker.clone(),
        }
    }

    /// For the `vm` command: a flag that another thread sets to make the running task pause. It is
    /// cleared when it is seen, even if no task can pause just then.
    #[doc(hidden)]
    pub fn pause_flag(&mut self) -> Arc<AtomicBool> {
        self.machine.fuel.signals.pause_flag()
    }

    /// For the `vm` command: an [`Interrupter`] that sets the [pause flag](Self::pause_flag)
    /// instead.
    #[doc(hidden)]
    pub fn pauser(&mut self) -> Interrupter {
        Interrupter { flag: self.pause_flag(), waker: self.waker.clone() }
    }

    /// Collects the whole heap now, and drops the host objects that have died.
    pub fn collect_garbage(&mut self) {
        self.machine.collect(Collection::Major);
    }

    /// Lets the collector take steps for up to about `time`, as at the end of a frame, so that later
    /// pauses have less to do. It returns early if there is nothing to do, and tells whether work
    /// remains. A [`Collector`](super::Collector) that is not taking steps does nothing.
    pub fn collect_while_idle(&mut self, time: std::time::Duration) -> bool {
        self.machine.collect_while_idle(time)
    }

    /// What the collector has done so far.
    pub fn gc_stats(&self) -> GcStats {
        GcStats(self.machine.gc_stats())
    }

    /// For the tests: checks the whole heap.
    #[doc(hidden)]
    pub fn verify_heap(&mut self) -> Result<(), String> {
        self.machine.verify_heap()
    }

    /// For the tests: makes the Nth allocation from now fail.
    #[doc(hidden)]
    pub fn fail_allocation(&mut self, countdown: Option<u64>) {
        self.machine.fail_allocation(countdown);
    }
}

impl fmt::Debug for Vm {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Vm").field("fuel_used", &self.fuel_used()).finish_non_exhaustive()
    }
}

/// Stops a VM from any thread.
#[derive(Clone, Debug)]
pub struct Interrupter {
    flag: Arc<AtomicBool>,
    waker: Arc<AtomicWaker>,
}

// A waker is taken out before it is woken, so its panic leaves nothing half done.
impl UnwindSafe for Interrupter {}
impl RefUnwindSafe for Interrupter {}

impl Interrupter {
    #[cfg(feature = "debugger")]
    pub(super) fn with_flag(flag: Arc<AtomicBool>) -> Interrupter {
        Interrupter { flag, waker: Arc::default() }
    }

    /// Makes the running call fail with [`ErrorKind::Interrupted`](super::ErrorKind::Interrupted),
    /// or the next call if none is running. It stops one call only.
    ///
    /// It wakes a [`Vm::drive`] that is waiting. Otherwise it takes no lock and allocates nothing,
    /// so a signal handler may call it.
    pub fn interrupt(&self) {
        self.flag.store(true, Ordering::Relaxed);
        self.waker.wake();
    }

    /// Takes back an interrupt that has not yet stopped anything.
    pub fn clear(&self) {
        self.flag.store(false, Ordering::Relaxed);
    }
}

/// For the tests: the name of the interpreter's back end, `"tail-call"` or `"match"`.
#[doc(hidden)]
pub fn dispatch() -> &'static str {
    if uses_sibling_calls() { "tail-call" } else { "match" }
}
