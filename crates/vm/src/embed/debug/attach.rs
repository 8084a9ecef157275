//! Attaching a host's debugger to a VM.

use std::any::Any;

use super::{Control, Resume, Stop};
use crate::debugger::{Event, Frontend};
use crate::embed::guard::{Guarded, catch_panic};
use crate::embed::{Interrupter, Vm};
use crate::machine::Machine;
use crate::runtime::{Cause, Fault, Result};

/// The host's side of a debugger. A closure from a [`Stop`] to a [`Resume`] is one.
///
/// If it panics, the host's call fails with [`ErrorKind::Panic`](crate::ErrorKind::Panic).
pub trait Debugger: Send + 'static {
    /// Called on the VM's thread when a script stops. The script waits until this returns.
    fn stopped(&mut self, stop: &mut Stop) -> Resume;

    /// Called with the message of a breakpoint that [logs](super::Breakpoint::logging).
    fn log(&mut self, _message: &str) {}
}

impl<F: FnMut(&mut Stop) -> Resume + Send + 'static> Debugger for F {
    fn stopped(&mut self, stop: &mut Stop) -> Resume {
        self(stop)
    }
}

impl<D: Debugger> Frontend for Guarded<D> {
    fn stopped(
        &mut self,
        machine: &mut Machine,
        state: &mut dyn Any,
        event: Event,
    ) -> Result<Resume> {
        let debugger: &mut D = self;
        guard(|| debugger.stopped(&mut Stop::new(machine, state, event)))
    }

    fn log(&mut self, message: &str) -> Result<()> {
        let debugger: &mut D = self;
        guard(|| debugger.log(message))
    }
}

fn guard<T>(work: impl FnOnce() -> T) -> Result<T> {
    let to_fault = |message| Fault::new(Cause::Panic, format!("The debugger panicked: {message}"));
    catch_panic(work).map_err(to_fault)
}

impl Vm {
    /// Attaches a debugger, in place of any other. At first it stops only at uncaught errors.
    ///
    /// The VM may already have run, or be a fork or a restored state. It no longer uses the JIT. A
    /// function in which a fiber or a task is waiting keeps its code, which has no places to stop.
    pub fn attach_debugger(&mut self, debugger: impl Debugger) -> Control {
        self.machine.attach_debugger(Box::new(Guarded::new(debugger)))
    }

    /// Drops the debugger, with its breakpoints. The JIT stays off.
    pub fn detach_debugger(&mut self) {
        self.machine.detach_debugger();
    }
}

impl Control {
    /// For the `vm` command: an [`Interrupter`] that pauses instead.
    #[doc(hidden)]
    pub fn pauser(&self) -> Interrupter {
        Interrupter::with_flag(self.pause.clone())
    }
}
