//! The driver, which alternates between handlers and slow paths, and the host's entry points to it.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use cheney_gc::Collection;

use super::dispatch::launch;
use crate::machine::Machine;
use crate::runtime::code::Op;
use crate::runtime::fuel::Count;
use crate::runtime::stack::Starter;
use crate::runtime::{Cause, Fault, Result, Slot, TaskState};

/// How deeply the host's functions may call back into script. Each such call nests the driver on
/// the native stack, and this depth fits in 256 KiB even in an unoptimised build.
const MOST_HOST_CALLS: usize = 32;

/// How a task stopped.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Outcome {
    /// It returned the value in this slot.
    Done(Slot),
    /// It used the fuel that it was given.
    Paused,
    /// A native function suspended it, and it waits for that function's result.
    Suspended,
}

/// What a native function asks of the host when it suspends its task. Only the host can read it.
pub(crate) struct Request(pub Box<dyn Any + Send>);

/// What the driver does after a slow path.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Control {
    Continue,
    /// The call or task that the host started has stopped.
    Stop(Outcome),
}

impl Machine {
    /// Calls the value in `callee` with the `count` arguments above it, which must be the topmost
    /// slots. They are popped, and on success the result is left in the callee's slot.
    pub fn call(&mut self, callee: Slot, count: u8, state: &mut dyn Any) -> Result<Slot> {
        self.call_from_host(callee, count, state, |machine, state| {
            machine.call_likely_function(callee, count, state)
        })
    }

    /// Like [`Machine::call`], for the method `name` of `receiver`.
    pub fn invoke(
        &mut self,
        receiver: Slot,
        name: &str,
        count: u8,
        state: &mut dyn Any,
    ) -> Result<Slot> {
        self.call_from_host(receiver, count, state, |machine, state| {
            machine.invoke_named(receiver, name, count, state)
        })
    }

    fn call_from_host(
        &mut self,
        base: Slot,
        count: u8,
        state: &mut dyn Any,
        start: impl FnOnce(&mut Machine, &mut dyn Any) -> Result<Control>,
    ) -> Result<Slot> {
        assert_eq!(base + 1 + usize::from(count), self.top());
        self.admit_host(base, 0).inspect_err(|_| self.pop_to(base))?;
        self.realm.stack.enter_segment(Starter::Host, base, launch());
        match self.run_for_host(None, state, start)? {
            Outcome::Done(result) => Ok(result),
            Outcome::Paused | Outcome::Suspended => unreachable!("only a task stops early"),
        }
    }

    /// The fault that a native function returns in order to suspend its task.
    pub fn suspend(&mut self, request: Request) -> Fault {
        self.interpreter.request = Some(request);
        Fault::new(Cause::Suspend, "Only a native function can suspend a task.")
    }

    /// Runs `task` until it stops or has used `fuel`. If a native function had suspended it,
    /// `answer` is that function's result, by default `nil`. A failure before the task starts
    /// leaves it unchanged. If it suspends again, its request is returned with the outcome.
    pub fn run_task(
        &mut self,
        task: Slot,
        fuel: Option<u64>,
        answer: Option<Result<Slot>>,
        state: &mut dyn Any,
    ) -> Result<(Outcome, Option<Request>)> {
        // A task that holds a finished fiber counts as finished, so that fiber is never entered.
        match self.task_state(self.get(task))? {
            TaskState::Done => return Err(Fault::runtime("Can't resume a finished task.")),
            TaskState::Running => return Err(Fault::runtime("Can't resume a running task.")),
            _ => {}
        }
        let answer = answer.unwrap_or_else(|| Ok(self.nil()));
        let outcome = self.run_in_task(task, fuel, state, |machine, task, state| {
            machine.continue_task(task, answer, state)
        });
        let request = self.interpreter.request.take();
        Ok((outcome?, request))
    }

    /// Makes a segment for a task that has stopped, and runs from what `start` does with it.
    pub(super) fn run_in_task(
        &mut self,
        task: Slot,
        fuel: Option<u64>,
        state: &mut dyn Any,
        start: impl FnOnce(&mut Machine, Slot, &mut dyn Any) -> Result<Control>,
    ) -> Result<Outcome> {
        let saved = self.fiber_at(task);
        let (slots, calls) = (saved.saved_slots(), saved.saved_calls());
        let task = self.get(task).push();
        // The first of a task's return addresses is that of its launch.
        let calls = calls.saturating_sub(1);
        self.admit_host(task + 1 + slots, calls).inspect_err(|_| self.pop_to(task))?;
        self.realm.stack.enter_segment(Starter::Task, task + 1, launch());
        let pause = fuel.map(|fuel| self.fuel.after(fuel));
        // A task is no part of the cancellation of whatever runs it.
        let outer_cancellation = self.cancellation.take();
        let was_due = std::mem::take(&mut self.fuel.is_cancellation_due);
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            self.run_for_host(pause, state, |machine, state| start(machine, task, state))
        }));
        self.cancellation = outer_cancellation;
        self.fuel.is_cancellation_due = was_due;
        outcome.unwrap_or_else(|panic| resume_unwind(panic))
    }

    /// Checks that the host may start a segment with its top frame at `base`, and reserves stack
    /// for it.
    #[cfg_attr(optimised, inline(always))]
    fn admit_host(&mut self, base: Slot, calls: usize) -> Result<()> {
        self.check_halted()?;
        self.poll_interrupt()?;
        if self.interpreter.host_calls >= MOST_HOST_CALLS {
            let message = format!(
                "Stack overflow. Native functions may call back into script only {MOST_HOST_CALLS} deep."
            );
            return Err(self.halt(Fault::new(Cause::StackOverflow, message)));
        }
        self.reserve_stack(base, calls + 1)
    }

    #[inline]
    fn run_for_host(
        &mut self,
        pause: Option<Count>,
        state: &mut dyn Any,
        start: impl FnOnce(&mut Machine, &mut dyn Any) -> Result<Control>,
    ) -> Result<Outcome> {
        let outer_pause = self.fuel.replace_pause(pause);
        let boundaries = self.realm.stack.boundaries.len();
        let running = self.realm.roots.running.len();
        let was_cancelling = self.cancellation.is_some();
        self.interpreter.host_calls += 1;
        // The host's code can panic where nothing expects it, as in the destructor of an error. A
        // host that catches that must not find frames whose slots are no longer roots.
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            let mut first = start(self, state);
            if let Ok(Control::Continue) = first {
                first = self.run_to_first_slow_path(state);
            }
            match first {
                Ok(Control::Stop(outcome)) => Ok(outcome),
                _ => self.drive(first, state),
            }
        }));
        self.interpreter.host_calls -= 1;
        if !was_cancelling {
            self.cancellation = None;
            self.fuel.is_cancellation_due = false;
        }
        self.fuel.replace_pause(outer_pause);
        if self.interpreter.host_calls == 0 {
            self.halted = None;
        }
        outcome.unwrap_or_else(|panic| {
            self.realm.roots.running.truncate(running);
            self.abandon_segments_from(boundaries - 1);
            resume_unwind(panic)
        })
    }

    /// Does the first turn of [`Machine::drive`]'s loop. Many callbacks need no slow path but the
    /// one that ends them, and so need not set up that function's large frame.
    #[inline(always)]
    fn run_to_first_slow_path(&mut self, state: &mut dyn Any) -> Result<Control> {
        if self.debugging.is_on() || self.is_safepoint_due() {
            return Ok(Control::Continue);
        }
        self.run_handlers();
        self.find_top();
        match self.operation() {
            operation if operation.is_trapped() => self.trap(state),
            operation if operation.op() == Op::FinishS => self.finish_segment(),
            _ => self.outlined_slow_path(state),
        }
    }

    /// Runs until the innermost segment that the host started returns, stops or fails.
    fn drive(&mut self, first: Result<Control>, state: &mut dyn Any) -> Result<Outcome> {
        if self.debugging.is_on() {
            return self.drive_for_debugger(first, state);
        }
        if let Some(outcome) = self.outcome_of(first, state)? {
            return Ok(outcome);
        }
        loop {
            let control = if self.is_safepoint_due() {
                self.safepoint()
            } else {
                self.run_handlers();
                self.find_top();
                match self.operation().is_trapped() {
                    true => self.trap(state),
                    false => self.slow_path(state),
                }
            };
            if let Some(outcome) = self.outcome_of(control, state)? {
                return Ok(outcome);
            }
        }
    }

    /// A loop of its own, so that [`Machine::drive`] never has to ask about a debugger again.
    #[cold]
    #[inline(never)]
    fn drive_for_debugger(
        &mut self,
        first: Result<Control>,
        state: &mut dyn Any,
    ) -> Result<Outcome> {
        let mut control = first;
        loop {
            let shown = control.map_err(|fault| self.show_to_debugger(fault, state));
            if let Some(outcome) = self.outcome_of(shown, state)? {
                return Ok(outcome);
            }
            control = self.run_under_debugger(state);
        }
    }

    /// Whether [`Machine::safepoint`] has work to do.
    #[inline(always)]
    pub(crate) fn is_safepoint_due(&self) -> bool {
        self.fuel.slice < 0
            || self.heap.wants_collection()
            || self.fuel.is_interrupted()
            || self.fuel.is_sample_due()
            || self.listeners.is_major_due
    }

    /// Runs only the current operation, whether or not it is trapped. The top of the stack must be
    /// set, and is set again afterwards.
    #[inline]
    pub(crate) fn run_one_operation(&mut self, state: &mut dyn Any) -> Result<Control> {
        let control = if self.run_one_handler() {
            Control::Continue
        } else {
            self.outlined_slow_path(state)?
        };
        if let Control::Continue = control {
            self.find_top();
        }
        Ok(control)
    }

    /// [`Machine::slow_path`] as a real call, so that only the driver's loop has an inlined copy.
    #[inline(never)]
    pub(crate) fn outlined_slow_path(&mut self, state: &mut dyn Any) -> Result<Control> {
        self.slow_path(state)
    }

    /// How the host's call ended, or `None` if it continues. A fault is unwound here.
    #[inline(always)]
    fn outcome_of(
        &mut self,
        control: Result<Control>,
        state: &mut dyn Any,
    ) -> Result<Option<Outcome>> {
        match control {
            Ok(Control::Continue) => Ok(None),
            Ok(Control::Stop(outcome)) => Ok(Some(outcome)),
            Err(fault) => self.unwind(fault, state).map(|()| None),
        }
    }

    /// Does whatever is due between two operations: an interrupt, a cancellation, a sample, a pause
    /// or a collection.
    #[cold]
    pub(crate) fn safepoint(&mut self) -> Result<Control> {
        self.find_top();
        self.realm.clear_before_operation();
        self.poll_interrupt()?;
        if let Some(deferred) = self.cancellation.as_ref().filter(|it| it.block.is_none()) {
            return Err(deferred.fault.clone());
        }
        if self.fuel.is_sample_due() {
            self.sample();
        }
        if self.fuel.is_stop_due() {
            self.walk();
            return Ok(Control::Continue);
        }
        if self.fuel.slice < 0 {
            return self.stop_task(self.top(), Outcome::Paused);
        }
        if std::mem::take(&mut self.listeners.is_major_due) {
            self.collect(Collection::Major);
        } else if self.heap.wants_collection() {
            self.collect(Collection::Minor);
        }
        Ok(Control::Continue)
    }

    /// Runs a last collection before the outermost call ends, if a listener has asked for one.
    #[cold]
    pub(super) fn collect_at_ending(&mut self, fault: Option<&Fault>) {
        let cause = fault.map(|fault| fault.cause);
        let host_may_recover = cause == Some(Cause::Runtime) && self.interpreter.host_calls > 1;
        if self.realm.stack.return_stop() > 0 && !host_may_recover {
            self.listeners.notify(|listener| listener.ending(cause == Some(Cause::OutOfMemory)));
            self.realm.stack.stop_returns_at(0);
            self.with_heap(|heap, client| heap.collect(Collection::Major, client));
        }
    }

    /// How many calls from the host are under way.
    pub fn host_calls(&self) -> usize {
        self.interpreter.host_calls
    }

    /// Sets the top of the stack to the end of the slots that the current operation needs.
    #[inline(always)]
    pub(crate) fn find_top(&self) {
        let stack = &self.realm.stack;
        stack.set_top(stack.base + self.operation().depth());
    }
}
