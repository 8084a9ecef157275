//! The current operation: its operands, where it is, and moving on from it.

use cheney_slots as slots;

use crate::interpreter::driver::Control;
use crate::machine::Machine;
use crate::runtime::code::Location;
use crate::runtime::program::Located;
use crate::runtime::{Result, Slot};

impl Machine {
    /// Finds the current operation's function and module. That is too slow for the busiest slow
    /// paths.
    pub(crate) fn here(&self) -> Located<'_> {
        self.realm.descriptors.locate(self.realm.stack.ip).expect("a script is running")
    }

    /// A slot of the running frame.
    #[inline(always)]
    pub(crate) fn local(&self, slot: slots::Slot) -> Slot {
        self.realm.stack.base.plus(slot)
    }

    /// A slot that holds the operand at `location`. A constant or a global is pushed.
    #[inline(always)]
    fn operand(&self, location: Location) -> Slot {
        match location {
            Location::Slot(slot) => self.local(slot),
            Location::Constant(word) => self.immediate(word),
            Location::RootHandle(root) => self.root_value(root).push(),
        }
    }

    #[inline(always)]
    pub(super) fn left_operand(&self) -> Slot {
        self.operand(self.operation().left(self.operation().op().form()))
    }

    #[inline(always)]
    pub(super) fn right_operand(&self) -> Slot {
        self.operand(self.operation().right(self.operation().op().form()))
    }

    /// The base of the operation's call, or the first slot of its row.
    #[inline(always)]
    pub(super) fn operation_base(&self) -> Slot {
        self.local(self.operation().base())
    }

    /// Copies a call's callee or receiver to the base of the new frame, and returns the base.
    #[inline(always)]
    pub(super) fn place_callee(&self) -> Slot {
        let (operation, base) = (self.operation(), self.operation_base());
        match operation.left(operation.op().form()) {
            Location::RootHandle(root) => self.root_value(root).store(base),
            _ => self.get(self.local(operation.left_slot())).store(base),
        }
        base
    }

    /// Moves to the next operation.
    #[allow(unsafe_code)]
    #[inline(always)]
    pub(crate) fn advance(&mut self) -> Result<Control> {
        let stack = &mut self.realm.stack;
        // SAFETY: only an operation that falls through is advanced from, and none is the last.
        stack.ip = unsafe { stack.ip.add(1) };
        Ok(Control::Continue)
    }

    /// Puts `result` in the target slot, and moves to the next operation.
    #[inline(always)]
    pub(crate) fn deliver(&mut self, result: Slot) -> Result<Control> {
        self.get(result).store(self.local(self.operation().target()));
        self.advance()
    }

    /// Takes the operation's jump, which costs fuel if it is backward.
    #[allow(unsafe_code)]
    pub(super) fn jump(&mut self, is_backward: bool) -> Result<Control> {
        self.spend(is_backward.into())?;
        let stack = &mut self.realm.stack;
        // SAFETY: only the slow paths of jumps come here.
        stack.ip = unsafe { stack.ip.jump_target() };
        Ok(Control::Continue)
    }
}
