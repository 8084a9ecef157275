//! Cancelling the host's call or task: its `finally` blocks run, innermost first, and no `catch`.
//!
//! The blocks are interpreted one operation at a time, so that the cancellation continues however a
//! block exits. Neither an error nor a `return` in a block can keep the program running.

use std::any::Any;

use super::driver::{Control, Outcome};
use crate::machine::Machine;
use crate::runtime::cleanup::{Block, Cancellation};
use crate::runtime::code::Family;
use crate::runtime::stack::Frame;
use crate::runtime::{Cause, Fault, Result, Slot, TaskState};

/// How control left a `finally` block.
enum Exit {
    /// It rethrew or failed, so the running frame is still at one of its operations.
    Threw,
    /// It jumped or returned, perhaps into another block.
    Jumped,
    /// It returned from the host's call.
    Finished,
}

impl Machine {
    /// Ends a task that is not running, after its `finally` blocks.
    pub fn close_task(&mut self, task: Slot, state: &mut dyn Any) -> Result<()> {
        let stopped = self.task_state(self.get(task))?;
        if !matches!(stopped, TaskState::Paused | TaskState::Suspended) {
            return self.cancel_task(task);
        }
        let mut ending = Fault::new(Cause::Closed, "");
        self.run_in_task(task, None, state, |machine, task, state| {
            machine.restore_task(task)?;
            // A block that was paused is finished first. One that waits for an answer can't go on.
            if stopped == TaskState::Paused {
                machine.cancellation = Some(Cancellation::new(ending.clone()));
            }
            ending = machine.cancel(ending.clone(), state);
            Ok(Control::Stop(Outcome::Paused))
        })?;
        if ending.cause == Cause::Closed { Ok(()) } else { Err(ending) }
    }

    /// Runs the `finally` blocks of the host's innermost call or task, whose frames must be on the
    /// stack, and drops those frames. Returns the fault that ends the call: a limit that a block
    /// reached, or else the last error that escaped a block, or else `fault`.
    #[cold]
    pub(super) fn cancel(&mut self, mut fault: Fault, state: &mut dyn Any) -> Fault {
        fault.trace.get_or_insert_with(|| self.trace());
        self.collect_at_ending(Some(&fault));
        self.halted = None;
        // A block's position on the stack would not survive a pause. The caller restores the pause.
        self.fuel.replace_pause(None);
        self.fuel.is_cancellation_due = false;
        let was_deferred = self.cancellation.replace(Cancellation::new(fault)).is_some();
        let running = if was_deferred { self.outermost_running_block() } else { None };
        let boundary = self.realm.stack.innermost_host_boundary();
        let limit = self.run_blocks(running, state).err();
        let cancellation = self.cancellation.take().expect("it lasts until here");
        let mut fault = limit.unwrap_or(cancellation.fault);
        fault.trace.get_or_insert_with(|| self.trace());
        self.abandon_segments_from(boundary);
        self.halt(fault)
    }

    fn run_blocks(&mut self, mut running: Option<Block>, state: &mut dyn Any) -> Result<()> {
        loop {
            let block = if running.is_some() { running } else { self.enter_next_block()? };
            if block.is_none() {
                return Ok(());
            }
            let cancellation = self.cancellation_mut();
            cancellation.block = block;
            cancellation.failed_writes = 0;
            running = match self.finish_block(state)? {
                Exit::Threw => None,
                Exit::Jumped => self.running_block_in(self.running_frame()),
                Exit::Finished => return Ok(()),
            };
        }
    }

    /// Goes to the innermost `finally` around the running operation, with an empty pending throw.
    fn enter_next_block(&mut self) -> Result<Option<Block>> {
        let frames = self.realm.stack.frames_above_host();
        let Some((frame, slot)) = self.innermost_finally(frames) else { return Ok(None) };
        self.find_top();
        let nil = self.nil();
        let pending = self.push_pending(nil, nil)?;
        self.enter_catcher(frame, slot, pending)?;
        Ok(self.block_starting_at(frame))
    }

    fn finish_block(&mut self, state: &mut dyn Any) -> Result<Exit> {
        while self.is_within_cleanup(self.running_frame()) {
            self.find_top();
            if self.operation().family() == Family::Rethrow && self.rethrows_nothing() {
                return Ok(Exit::Threw);
            }
            let fault = match if self.is_safepoint_due() {
                self.safepoint()
            } else {
                self.run_one_operation(state)
            } {
                Ok(Control::Continue) => continue,
                Ok(Control::Stop(_)) => return Ok(Exit::Finished),
                Err(fault) => fault,
            };
            let Err(fault) = self.catch(fault) else { continue };
            if fault.cause == Cause::Runtime {
                self.cancellation_mut().fault = fault;
            } else if !self.cancels(&fault) {
                return Err(fault);
            }
            return Ok(Exit::Threw);
        }
        Ok(Exit::Jumped)
    }

    fn running_frame(&self) -> Frame {
        self.realm.stack.frames().next().expect("something is running")
    }

    fn cancellation_mut(&mut self) -> &mut Cancellation {
        self.cancellation.as_mut().expect("a call is being cancelled")
    }
}
