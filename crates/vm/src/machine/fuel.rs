//! Fuel: the count of a program's work, by which it is stopped, paused and interrupted.
//!
//! Calls, backward jumps and entering a handler cost one unit. Other work costs by its size. The
//! interpreter is handed a slice at a time to keep in a register, and the limits are looked at only
//! when a slice runs out. So is the interrupt flag, and also after each slow path. How fuel is
//! sliced never changes a count.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::{Cause, Fault, Machine, Result};

/// Slices start short, so that the guard on the native stack gets an early look, and double.
const FIRST_SLICE: i64 = 16;
const LONGEST_SLICE: i64 = 16_384;
/// A unit may pay for a pass through a whole function, so a long one makes slices shorter. A slice
/// then pays for about this many operations at most.
const OPERATIONS_PER_SLICE: usize = 1 << 24;

/// Counts stop here, so that nothing a host charges can make them overflow.
const GREATEST_COUNT: i64 = 1 << 62;
const GREATEST_CHARGE: u64 = 1 << 61;

/// The bytes of text that one unit pays to copy, compare or search.
pub(crate) const BYTES_PER_UNIT: usize = 64;
/// The values that one unit pays to copy or compare.
pub(super) const VALUES_PER_UNIT: usize = 16;

#[derive(Debug)]
pub(super) struct Fuel {
    /// What is left of the slice. It is negative only while a pause is due.
    pub(super) slice: i64,
    /// All that has been handed out in slices.
    granted: i64,
    next_slice: i64,
    /// The count past which the program fails.
    end: Option<i64>,
    /// The count past which the innermost task pauses, if it can just now.
    pause: Option<i64>,
    interrupt: Arc<AtomicBool>,
}

impl Default for Fuel {
    fn default() -> Fuel {
        let interrupt = Arc::default();
        Fuel { slice: 0, granted: 0, next_slice: FIRST_SLICE, end: None, pause: None, interrupt }
    }
}

impl Fuel {
    fn used(&self) -> i64 {
        self.granted - self.slice
    }

    /// The count after so much more.
    pub(super) fn after(&self, amount: u64) -> i64 {
        self.used().saturating_add_unsigned(amount)
    }

    fn cut_slice(&mut self) {
        let used = self.used().min(GREATEST_COUNT);
        let nearest = self.end.unwrap_or(i64::MAX).max(used).min(self.pause.unwrap_or(i64::MAX));
        self.slice = self.next_slice.min(nearest - used);
        self.granted = used + self.slice;
    }

    #[inline(always)]
    pub(super) fn is_interrupted(&self) -> bool {
        self.interrupt.load(Ordering::Relaxed)
    }

    /// Sets the count past which to pause, and gives the one before.
    pub(super) fn replace_pause(&mut self, pause: Option<i64>) -> Option<i64> {
        let before = std::mem::replace(&mut self.pause, pause);
        if before != pause {
            self.cut_slice();
        }
        before
    }
}

impl Machine {
    /// Pays for work. A long operation calls this as it goes, which lets an interrupt stop it.
    #[inline]
    pub fn spend(&mut self, units: usize) -> Result<()> {
        self.fuel.slice -= (units as u64).min(GREATEST_CHARGE) as i64;
        if self.fuel.slice < 0 && units > 0 { self.refuel() } else { Ok(()) }
    }

    /// Pays to copy, compare or search text. Short text is free.
    #[inline]
    pub fn spend_on_bytes(&mut self, bytes: usize) -> Result<()> {
        self.spend(bytes / BYTES_PER_UNIT)
    }

    /// Pays to copy or compare values. A few are free.
    #[inline]
    pub fn spend_on_values(&mut self, values: usize) -> Result<()> {
        self.spend(values / VALUES_PER_UNIT)
    }

    /// Makes the slice that is under way, and the next, suit the longest function.
    pub(super) fn fit_slices_to_code(&mut self) {
        let affordable = OPERATIONS_PER_SLICE / self.roots.descriptors.longest_code.max(1);
        self.fuel.next_slice = self.fuel.next_slice.min(affordable.max(1) as i64);
        self.fuel.cut_slice();
    }

    #[cold]
    fn refuel(&mut self) -> Result<()> {
        self.fuel.next_slice = (2 * self.fuel.next_slice).min(LONGEST_SLICE);
        self.fit_slices_to_code();
        // What the host does on its own account is counted, but is never refused.
        if !self.is_running() {
            return Ok(());
        }
        if self.fuel.end.is_some_and(|end| self.fuel.used() > end) {
            return Err(self.halt(Fault::new(Cause::OutOfFuel, "Out of fuel.")));
        }
        self.poll_interrupt()
    }

    /// Fails if another thread has asked for a stop, and clears the request.
    pub fn poll_interrupt(&mut self) -> Result<()> {
        if self.fuel.is_interrupted() && self.fuel.interrupt.swap(false, Ordering::Relaxed) {
            return Err(self.halt(Fault::new(Cause::Interrupted, "Interrupted.")));
        }
        Ok(())
    }

    /// The flag that another thread sets to stop the program.
    pub fn interrupt_flag(&self) -> &Arc<AtomicBool> {
        &self.fuel.interrupt
    }

    /// Allows so much more fuel from now on, or any amount.
    pub fn set_fuel(&mut self, fuel: Option<u64>) {
        self.fuel.end = fuel.map(|fuel| self.fuel.after(fuel));
        self.fuel.cut_slice();
    }

    pub fn fuel_left(&self) -> Option<u64> {
        self.fuel.end.map(|end| (end - self.fuel.used()).max(0) as u64)
    }

    pub fn fuel_used(&self) -> u64 {
        self.fuel.used() as u64
    }
}
