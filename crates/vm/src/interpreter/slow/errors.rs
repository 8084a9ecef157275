//! Throwing, catching and unwinding.

use std::any::Any;

use cheney_bytecode::TryKind;
use cheney_gc::raw::SlotIndex;

use crate::interpreter::driver::Control;
use crate::machine::Machine;
use crate::runtime::object::kind;
use crate::runtime::stack::{Frame, Starter};
use crate::runtime::{Cause, ErrorClass, Fault, Result, Slot};

/// Where a throw goes.
#[derive(Clone, Copy)]
struct Catcher {
    /// The frame, at the first operation of its `catch` or `finally`.
    frame: Frame,
    slot: Slot,
    kind: TryKind,
}

impl Machine {
    fn find_catcher(&self) -> Option<Catcher> {
        let catcher = self.realm.stack.frames_above_host().find_map(|frame| {
            let at = self.realm.descriptors.locate(frame.ip)?;
            let catch = at.slot_code().catch_for(at.index)?;
            let frame = Frame { ip: at.function.code().at(catch.to), ..frame };
            let is_for_host = at.module.host_catcher == Some(at.function.index);
            let kind = if is_for_host { TryKind::Finally } else { catch.kind };
            Some(Catcher { frame, slot: frame.base.plus(catch.slot), kind })
        });
        // Nothing outside the block that a cancellation is running may catch its errors.
        catcher.filter(|catcher| self.is_within_cleanup(catcher.frame))
    }

    /// Ends the fibers and tasks of the boundaries from `first` on, which are about to be dropped.
    fn finish_fibers_from(&mut self, first: usize) {
        for index in first..self.realm.stack.boundaries.len() {
            let boundary = self.realm.stack.boundaries[index];
            if boundary.starter != Starter::Host {
                self.finish_fiber(Slot(boundary.base.0 - 1));
            }
        }
    }

    /// Drops the boundary at the index `first` and all the frames above it, if it is still there.
    #[cold]
    pub(in crate::interpreter) fn abandon_segments_from(&mut self, first: usize) {
        if first < self.realm.stack.boundaries.len() {
            self.finish_fibers_from(first);
            self.realm.stack.boundaries.truncate(first + 1);
            self.realm.stack.leave_segment();
        }
    }

    /// Goes to the `catch` or `finally` for `fault`. If there is none, it drops the frames of the
    /// host's call and returns the fault.
    #[cold]
    pub(in crate::interpreter) fn unwind(
        &mut self,
        fault: Fault,
        state: &mut dyn Any,
    ) -> Result<()> {
        let Err(fault) = self.catch(fault) else { return Ok(()) };
        let is_cleaning_up = self.cancellation.as_ref().is_some_and(|it| it.block.is_some());
        if self.cancels(&fault) && !is_cleaning_up {
            return Err(self.cancel(fault, state));
        }
        self.collect_at_ending(Some(&fault));
        self.abandon_segments_from(self.realm.stack.innermost_host_boundary());
        Err(self.halt(fault))
    }

    /// Goes to the `catch` or `finally` for `fault`, or returns the fault with its trace.
    pub(crate) fn catch(&mut self, mut fault: Fault) -> Result<()> {
        fault.trace.get_or_insert_with(|| self.trace());
        if fault.cause == Cause::Runtime && self.find_catcher().is_some() {
            let Err(worse) = self.throw_fault(&mut fault) else { return Ok(()) };
            fault = worse;
            fault.trace.get_or_insert_with(|| self.trace());
        }
        Err(fault)
    }

    /// The innermost `finally` in `frames`: its frame, and the slot for its pending throw.
    pub(in crate::interpreter) fn innermost_finally(
        &self,
        mut frames: impl Iterator<Item = Frame>,
    ) -> Option<(Frame, Slot)> {
        frames.find_map(|frame| {
            let at = self.realm.descriptors.locate(frame.ip)?;
            let finally = at.slot_code().finally_for(at.index)?;
            let frame = Frame { ip: at.function.code().at(finally.to), ..frame };
            Some((frame, frame.base.plus(finally.slot)))
        })
    }

    /// Drops the frames above `frame`, and continues there with `caught` copied to `slot`.
    pub(in crate::interpreter) fn enter_catcher(
        &mut self,
        frame: Frame,
        slot: Slot,
        caught: Slot,
    ) -> Result<()> {
        self.spend(1)?;
        self.finish_fibers_from(frame.boundaries);
        self.realm.stack.return_to(frame);
        self.get(caught).store(slot);
        Ok(())
    }

    /// Whether the current `Rethrow` has the empty pending throw that a cancellation leaves.
    pub(in crate::interpreter) fn rethrows_nothing(&mut self) -> bool {
        let top = self.top();
        let pending = self.get(self.left_operand());
        let is_empty =
            pending.object_with(kind::PENDING).is_some() && pending.part(SlotIndex(1)).is_nil();
        self.pop_to(top);
        is_empty
    }

    /// Throws `fault` as a value: the original if a script threw it beneath a native function, or
    /// else a new `Error`.
    fn throw_fault(&mut self, fault: &mut Fault) -> Result<Control> {
        self.spend(std::mem::take(&mut fault.unpaid))?;
        let value = match fault.thrown.as_ref().and_then(|thrown| self.held(thrown)) {
            Some(thrown) => thrown.push(),
            None => {
                let error = self.push_blank_error(fault.class)?;
                let message = self.text(&fault.message)?;
                self.set_field(error, &"message".into(), message)?;
                if let ErrorClass::Io { kind } = fault.class {
                    let kind = self.text(kind)?;
                    self.set_field(error, &"kind".into(), kind)?;
                }
                error
            }
        };
        let origin = self.push_origin(fault.clone())?;
        self.throw(value, Some(origin))
    }

    /// Pushes an instance of one of the library's classes of error, with no fields.
    pub(crate) fn push_blank_error(&mut self, class: ErrorClass) -> Result<Slot> {
        let class = self.prelude_item(class.name())?;
        self.runtime.push_instance(self.superclass_in(class)?)
    }

    /// Whether a value is an instance of `Error`.
    pub fn is_error(&mut self, value: Slot) -> Result<bool> {
        if self.get(value).as_instance().is_none() {
            return Ok(false);
        }
        let class = self.prelude_item("Error")?;
        let is_error = self.is_instance(value, class)?;
        self.pop_to(class);
        Ok(is_error)
    }

    /// Throws a value. If nothing catches it, it becomes a fault.
    fn throw(&mut self, value: Slot, mut origin: Option<Slot>) -> Result<Control> {
        if self.is_error(value)? {
            origin = Some(self.origin_of_error(value, origin)?);
        }
        let Some(catcher) = self.find_catcher() else { return Err(self.uncaught(value, origin)?) };
        let caught = match catcher.kind {
            TryKind::Catch => value,
            TryKind::Finally | TryKind::Match => {
                let origin = origin.map_or_else(|| self.origin_here(), Ok)?;
                self.push_pending(value, origin)?
            }
        };
        self.enter_catcher(catcher.frame, catcher.slot, caught)?;
        Ok(Control::Continue)
    }

    /// The fault by which a thrown value reaches the host.
    pub(crate) fn uncaught(&mut self, value: Slot, origin: Option<Slot>) -> Result<Fault> {
        let first = origin.and_then(|origin| self.fault_in(origin)).cloned();
        let mut fault = first.unwrap_or_else(|| Fault::runtime(""));
        let message = (self.library().uncaught_message)(self, value)?;
        // The script may have changed the error's message since it was first thrown.
        if message != fault.message {
            fault.book_message = None;
        }
        fault.message = message;
        fault.thrown = Some(self.hold(value)?);
        Ok(fault)
    }

    /// The fault for the value in `outcome`, if that is a pending throw.
    pub fn fault_if_thrown(&mut self, outcome: Slot) -> Result<Option<Fault>> {
        let Some([thrown, origin]) = self.unpack_pending(outcome) else { return Ok(None) };
        self.uncaught(thrown, Some(origin)).map(Some)
    }

    /// Pushes the thrown value and the origin, if `pending` holds a pending throw.
    fn unpack_pending(&self, pending: Slot) -> Option<[Slot; 2]> {
        let pending = self.get(pending);
        pending.object_with(kind::PENDING)?;
        Some([0, 1].map(|slot| pending.part(SlotIndex(slot)).push()))
    }

    pub(super) fn throw_operand(&mut self) -> Result<Control> {
        self.throw(self.left_operand(), None)
    }

    pub(super) fn rethrow(&mut self) -> Result<Control> {
        let pending = self.left_operand();
        let [thrown, origin] = self
            .unpack_pending(pending)
            .ok_or_else(|| self.expected("a pending throw", pending))?;
        if self.get(origin).as_fiber().is_some() {
            return self.continue_closing();
        }
        self.throw(thrown, Some(origin))
    }
}
