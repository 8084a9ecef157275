//! The handlers that switch fibers, as machine code calls them.

use cheney_gc::raw::Word;

use super::handlers::{resume, return_with, suspend};
use super::registers::{Registers, object, require};
use crate::machine::Machine;
use crate::runtime::code::{Family, Ip};

/// Valid [`Registers`]. Each method that succeeds leaves them at the next operation to run.
pub(crate) struct Switch(Registers);

impl Switch {
    /// # Safety
    /// These make valid registers, for as long as the switch is used.
    #[inline(always)]
    pub unsafe fn new(
        machine: *mut Machine,
        ip: Ip,
        (frame, calls, fuel): (*mut Word, *mut Ip, i64),
    ) -> Switch {
        Switch(Registers { ip, frame, machine, fuel, calls, accumulator: f64::NAN })
    }

    #[inline(always)]
    pub fn ip(&self) -> Ip {
        self.0.ip
    }

    /// The running frame, where its next return address goes, and the rest of the slice of fuel.
    #[inline(always)]
    pub fn position(&self) -> (*mut Word, *mut Ip, i64) {
        (self.0.frame, self.0.calls, self.0.fuel)
    }

    /// # Safety
    /// The operation is a call, whose first two slots hold a fiber and the value to resume it with.
    #[inline(always)]
    pub unsafe fn resume(&mut self) -> Option<()> {
        // SAFETY: those slots are in the frame, and a call is never the last operation of its code.
        unsafe {
            let base = self.0.base();
            resume(&mut self.0, object(*base)?, *base.add(1))?;
            self.0.ip = self.0.ip.add(1);
        }
        Some(())
    }

    /// # Safety
    /// The operation is a call, whose second slot holds the value to yield.
    #[inline(always)]
    pub unsafe fn suspend(&mut self) -> Option<()> {
        // SAFETY: that slot is in the frame, and a call is never the last operation of its code.
        unsafe {
            let value = *self.0.base().add(1);
            suspend(&mut self.0, value)?;
            self.0.ip = self.0.ip.add(1);
        }
        Some(())
    }

    /// Runs the operation if it is a plain return, as it often is after a call that yields.
    ///
    /// # Safety
    /// The running frame's caller is above the watermark.
    #[inline(always)]
    pub unsafe fn try_return(&mut self) -> Option<()> {
        // SAFETY: the operand is decoded by the operation's own form, and is current.
        unsafe {
            let operation = self.0.operation();
            require(operation.family() == Family::Return && !operation.is_trapped())?;
            self.return_with(self.0.read(operation.left(operation.op().form())), self.0.fuel);
        }
        Some(())
    }

    /// Returns from the running frame, which has left `fuel`.
    ///
    /// # Safety
    /// The result is current, and the frame's caller is above the watermark.
    #[inline(always)]
    pub unsafe fn return_with(&mut self, result: Word, fuel: i64) {
        self.0.fuel = fuel;
        // SAFETY: the caller is at a call, which is never the last operation of its code.
        unsafe {
            return_with(&mut self.0, result);
            self.0.ip = self.0.ip.add(1);
        }
    }
}
