//! Switching between fibers, and stopping and continuing tasks.

use std::any::Any;

use crate::interpreter::dispatch::launch;
use crate::interpreter::driver::{Control, Outcome};
use crate::machine::Machine;
use crate::runtime::descriptors::Entry;
use crate::runtime::object::bound::Bound;
use crate::runtime::object::fiber::State;
use crate::runtime::stack::{Boundary, Starter};
use crate::runtime::{Body, Fault, Result, Slot};

impl Machine {
    /// Puts the frames of `fiber` back on the stack, just above its slot. Returns the first slot
    /// above them, to which `value` is copied.
    #[inline]
    fn enter_fiber(&mut self, fiber: Slot, value: Option<Slot>) -> Result<Slot> {
        let saved = self.fiber_at(fiber);
        let (slots, calls) = (saved.saved_slots(), saved.saved_calls());
        let above = fiber + 1 + slots;
        self.reserve_stack(above, calls.max(1))?;
        if let Some(value) = value {
            self.get(value).store(above);
        }
        self.realm.stack.enter_segment(Starter::Fiber, fiber + 1, launch());
        self.restore_frames(fiber);
        Ok(above)
    }

    #[inline]
    pub(super) fn resume_fiber(
        &mut self,
        fiber: Slot,
        given: Option<Slot>,
        state: &mut dyn Any,
    ) -> Result<Control> {
        let value = given.unwrap_or_else(|| self.nil());
        match self.fiber_state(fiber) {
            State::Waiting => {
                let value = self.enter_fiber(fiber, Some(value))?;
                self.deliver(value)
            }
            State::New => self.start_fiber(fiber, value, given.is_some(), state),
            State::Done => Err(Fault::runtime("Can't resume a finished fiber.")),
            _ => Err(Fault::runtime("Can't resume a running fiber.")),
        }
    }

    fn start_fiber(
        &mut self,
        fiber: Slot,
        value: Slot,
        is_given: bool,
        state: &mut dyn Any,
    ) -> Result<Control> {
        // A chain of fibers that each start with the next one's `resume` would recurse on the
        // native stack.
        if let Some(Bound::Native(native)) = self.fiber_at(fiber).slot(0).as_bound()
            && matches!(native.entry(), Some(Entry::Native(native)) if matches!(native.body, Body::Resume))
        {
            return Err(Fault::runtime(
                "A fiber can't start with another's resume; wrap that in a function.",
            ));
        }
        let value = self.enter_fiber(fiber, Some(value))?;
        self.get(value).push();
        self.call_value(fiber + 1, self.takes_first_value(fiber + 1, is_given).into(), state)
    }

    #[inline]
    pub(super) fn yield_fiber(&mut self, base: Slot, value: Slot) -> Result<Control> {
        let boundary = self.realm.stack.innermost_boundary();
        let depth = self.realm.stack.calls.len();
        if boundary.starter != Starter::Fiber {
            return Err(Fault::runtime(match self.interpreter.host_calls {
                1 => "Can't yield outside a fiber.",
                _ => "Can't yield beneath a native function's call back into script.",
            }));
        }
        self.spend_on_frames(boundary, base)?;
        self.reserve_frames(boundary, base, depth)?;
        self.save_frames(base, State::Waiting);
        self.deliver(value)
    }

    /// Closes the fiber in the slot after `base`.
    pub(super) fn close_fiber(&mut self, base: Slot) -> Result<Control> {
        if self.get(base + 1).as_fiber().is_none() {
            return Err(Fault::runtime("Only a fiber can be closed."));
        }
        self.get(base + 1).store(base);
        match self.fiber_state(base) {
            State::Waiting => {
                self.enter_fiber(base, None)?;
                self.continue_closing()
            }
            State::New | State::Done => {
                self.finish_fiber(base);
                self.deliver(self.nil())
            }
            _ => Err(Fault::runtime("Can't close a running fiber.")),
        }
    }

    /// Goes to the running fiber's innermost `finally`, or ends the fiber if there is none. The
    /// block gets a pending throw whose origin is the fiber, so its `Rethrow` comes back here.
    pub(super) fn continue_closing(&mut self) -> Result<Control> {
        let (stack, boundary) = (&self.realm.stack, self.realm.stack.innermost_boundary());
        if boundary.starter != Starter::Fiber {
            return Err(Fault::runtime("Can't close a fiber from outside it."));
        }
        let frames = stack.frames().take_while(|it| it.boundaries == stack.boundaries.len());
        let Some((frame, slot)) = self.innermost_finally(frames) else {
            self.get(self.nil()).store(boundary.base);
            return self.finish_segment();
        };
        let pending = self.runtime.push_pending(self.nil(), Slot(boundary.base.0 - 1))?;
        self.enter_catcher(frame, slot, pending)?;
        Ok(Control::Continue)
    }

    /// Pays to copy the frames above a boundary, with their slots up to `top`.
    fn spend_on_frames(&mut self, boundary: Boundary, top: Slot) -> Result<()> {
        self.runtime.spend_on_values(
            top.0 - boundary.base.0 + self.realm.stack.calls.len() - boundary.depth,
        )
    }

    /// Ends the innermost segment, whose bottom frame has returned.
    #[inline]
    pub(in crate::interpreter) fn finish_segment(&mut self) -> Result<Control> {
        let Boundary { starter, base, .. } = self.realm.stack.innermost_boundary();
        if starter != Starter::Host {
            self.finish_fiber(Slot(base.0 - 1));
        }
        self.realm.stack.leave_segment();
        match starter {
            Starter::Fiber => self.deliver(base),
            Starter::Host | Starter::Task => {
                Ok(Control::Stop(Outcome::Done(self.get(base).push())))
            }
        }
    }

    /// Moves the running task into the heap, with its slots up to `top`. Each fiber that the task
    /// is in the middle of resuming goes with it.
    pub(in crate::interpreter) fn stop_task(
        &mut self,
        top: Slot,
        outcome: Outcome,
    ) -> Result<Control> {
        let task = self.realm.stack.innermost_host_boundary();
        let boundaries = &self.realm.stack.boundaries;
        if boundaries[task].starter != Starter::Task {
            return Err(Fault::runtime(match self.interpreter.host_calls {
                1 => "Can't suspend outside a task.",
                _ => "Can't suspend beneath a native function's call back into script.",
            }));
        }
        if self.cancellation.is_some() {
            return Err(Fault::runtime("Can't suspend a task that is being cancelled."));
        }
        let (segments, bottom) = ((task..boundaries.len()).rev(), boundaries[task]);
        // The host chooses when to pause, so a pause must not change the fuel that a program uses.
        if matches!(outcome, Outcome::Suspended) {
            self.spend_on_frames(bottom, top)?;
        }
        // All that can fail comes first, so that a failure leaves every frame on the stack.
        let (mut end, mut depth) = (top, self.realm.stack.calls.len());
        for segment in segments.clone() {
            let boundary = self.realm.stack.boundaries[segment];
            self.reserve_frames(boundary, end, depth)?;
            end = boundary.base;
            depth = boundary.depth - 1;
        }
        // The state for a segment that is the task, and for one that is a fiber which it holds.
        let mut states = match outcome {
            Outcome::Suspended => [State::Waiting, State::HeldWaiting],
            _ => [State::Paused, State::HeldPaused],
        };
        end = top;
        for segment in segments {
            let base = self.realm.stack.innermost_boundary().base;
            self.save_frames(end, states[usize::from(segment != task)]);
            end = base;
            states = [State::Resuming, State::HeldResuming];
        }
        Ok(Control::Stop(outcome))
    }

    /// Undoes [`Machine::stop_task`], once the task's own boundary has been made. Returns the state
    /// that its innermost segment had.
    pub(in crate::interpreter) fn restore_task(&mut self, task: Slot) -> Result<State> {
        let mut stopped = self.fiber_at(task).state();
        self.restore_frames(task);
        while matches!(stopped, State::Resuming | State::HeldResuming) {
            let fiber = Slot(self.top().0 - 1);
            stopped = self.fiber_at(fiber).state();
            self.enter_fiber(fiber, None)?;
        }
        Ok(stopped)
    }

    /// Restores a task, and goes on from where it stopped.
    pub(in crate::interpreter) fn continue_task(
        &mut self,
        task: Slot,
        answer: Result<Slot>,
        state: &mut dyn Any,
    ) -> Result<Control> {
        match self.restore_task(task)? {
            State::New => self.call_value(task + 1, (self.top().0 - task.0 - 2) as u8, state),
            State::Waiting | State::HeldWaiting => self.deliver(answer?),
            _ => Ok(Control::Continue),
        }
    }
}
