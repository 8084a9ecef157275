//! Attempts: running a builtin where nothing may collect, move or fail.
//!
//! Machine code keeps references in registers, where the collector can't see them. It can still
//! call a builtin directly, as an *attempt*. During one, the runtime refuses whatever would take a
//! slow path of the heap, the stack or the fuel. The attempt is then declined, and its caller saves
//! its registers and calls the builtin again. That is sound for a builtin whose
//! [`Effects`](super::Effects) say that it has changed nothing when it fails.

use std::panic::{AssertUnwindSafe, catch_unwind};

use super::{Arguments, Cause, Fault, Result, Runtime, Slot};
use crate::machine::Machine;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Attempt {
    /// No attempt is under way.
    #[default]
    None,
    Running,
    /// The builtin has spent this much fuel beyond the slice, which no deadline forbids.
    Overdrawn(u64),
    /// The runtime has refused something, even if the builtin has gone on without it.
    Refused,
}

/// What came of an attempt at a function of the host's, which must not be called twice.
pub(crate) enum Attempted {
    /// The function has not run, and nothing has changed.
    Declined,
    Done(Slot),
    /// The function has run, and the rest of the call must wait until the heap may collect.
    Deferred(Deferred),
}

pub(crate) type Deferred = Box<dyn FnOnce(&mut Machine, Arguments) -> Result<Slot> + Send>;

impl Machine {
    /// Runs `work`, and gives its result unless it failed or was refused something. In that case
    /// it has spent no fuel.
    #[inline(always)]
    pub(crate) fn attempt(
        &mut self,
        work: impl FnOnce(&mut Machine) -> Result<Slot>,
    ) -> Option<Slot> {
        let whole = |machine: &mut Machine| {
            // A panic comes again in the second call, from where it can be resumed.
            let outcome = catch_unwind(AssertUnwindSafe(|| work(machine).ok()));
            let is_refused = machine.realm.stack.attempt == Attempt::Refused;
            outcome.ok().flatten().filter(|_| !is_refused).ok_or(())
        };
        self.attempt_once(whole).ok()
    }

    /// Like [`Machine::attempt`], for work that fails only before it has had any effect. If it
    /// panics, the caller must [abandon](Runtime::abandon_attempt) the attempt.
    #[inline(always)]
    pub(crate) fn attempt_once<T, E>(
        &mut self,
        work: impl FnOnce(&mut Machine) -> std::result::Result<T, E>,
    ) -> std::result::Result<T, E> {
        let slice = self.fuel.slice;
        self.realm.stack.attempt = Attempt::Running;
        let outcome = work(self);
        match std::mem::take(&mut self.realm.stack.attempt) {
            _ if outcome.is_err() => self.fuel.slice = slice,
            Attempt::Overdrawn(units) => self.fuel.pay_overdraft(units),
            _ => {}
        }
        outcome
    }
}

impl Runtime {
    /// Ends an attempt that a panic has cut short. What it has spent stays spent.
    #[cold]
    pub(crate) fn abandon_attempt(&mut self) {
        if let Attempt::Overdrawn(units) = std::mem::take(&mut self.realm.stack.attempt) {
            self.fuel.pay_overdraft(units);
        }
    }

    #[inline(always)]
    pub(super) fn is_attempting(&self) -> bool {
        self.realm.stack.attempt != Attempt::None
    }

    /// Fails if an attempt is under way. Whatever may collect, or may move the stack or the root
    /// handles, starts with this.
    #[inline(always)]
    pub(super) fn refuse_attempt(&mut self) -> Result<()> {
        if !self.is_attempting() {
            return Ok(());
        }
        self.realm.stack.attempt = Attempt::Refused;
        Err(Fault::new(Cause::Interrupted, String::new()))
    }

    /// Lets an attempt spend more than the slice has left, so that a long search is not done twice.
    /// It may allocate nothing afterwards, since a builtin that pays first and then builds a large
    /// result is likely to need a collection halfway.
    pub(super) fn overdraw(&mut self, units: u64) -> Result<()> {
        let total = match self.realm.stack.attempt {
            Attempt::Running => Some(units),
            Attempt::Overdrawn(before) => before.checked_add(units),
            Attempt::Refused | Attempt::None => None,
        };
        let Some(total) = total.filter(|&total| self.fuel.allows_overdraft(total)) else {
            return self.refuse_attempt();
        };
        self.realm.stack.attempt = Attempt::Overdrawn(total);
        self.heap.stop_bumping_after(0);
        Ok(())
    }
}
