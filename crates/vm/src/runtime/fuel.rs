//! Fuel: the count of a program's work, by which it is stopped, paused and interrupted.
//!
//! Calls, backward jumps and entering a `catch` cost one unit. Other work costs by its size. The
//! interpreter is handed a slice at a time to keep in a register, and the limits are looked at only
//! when a slice runs out. So is the interrupt flag, and also after each slow path. How fuel is
//! sliced never changes a count.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::stops::Stops;
use super::{Cause, Fault, Result, Runtime};

/// Slices start short, so that the guard on the native stack gets an early look, and double.
const FIRST_SLICE: i64 = 16;
pub(crate) const LONGEST_SLICE: i64 = 16_384;
/// A unit may pay for a pass through a whole function, so a long one makes slices shorter. A slice
/// then pays for about this many operations at most.
const OPERATIONS_PER_SLICE: usize = 1 << 24;

/// A count of all the fuel used. It is so wide that no run of a host's charges can overflow it.
pub(crate) type Count = i128;

/// The bytes of text that one unit pays to copy, compare or search.
pub(crate) const BYTES_PER_UNIT: usize = cheney_layout::text::SHORT;
/// The values that one unit pays to copy or compare.
pub(crate) const VALUES_PER_UNIT: usize = 16;

#[derive(Debug)]
pub(crate) struct Fuel {
    /// What is left of the slice. It is negative only while a pause or a stop is due.
    pub(crate) slice: i64,
    /// All that has been handed out in slices.
    granted: Count,
    next_slice: i64,
    /// The count past which the program fails.
    end: Option<Count>,
    /// The count past which the innermost task pauses, if it can just now.
    pause: Option<Count>,
    /// Whether the end holds even while no script is running.
    pub(crate) binds_host: bool,
    /// Where a profiler wants the program to stop.
    stops: Option<Box<Stops>>,
    interrupt: Arc<AtomicBool>,
    /// If the host has asked for one, a flag by which another thread makes the task pause.
    pause_flag: Option<Arc<AtomicBool>>,
    /// Whether that flag, and not the end of its fuel, is why the task is to pause.
    is_pause_requested: bool,
    /// Whether a deferred cancellation is waiting for the driver.
    pub(crate) is_cancellation_due: bool,
    /// The count past which the JIT wants to see what the interpreter is running.
    next_sample: Option<Count>,
    is_sample_due: bool,
}

/// What a limit for one piece of work has displaced.
#[derive(Clone, Copy)]
pub(crate) struct Budget {
    outer_end: Option<Count>,
}

impl Default for Fuel {
    fn default() -> Fuel {
        let interrupt = Arc::default();
        Fuel {
            slice: 0,
            granted: 0,
            next_slice: FIRST_SLICE,
            end: None,
            pause: None,
            binds_host: false,
            stops: None,
            interrupt,
            pause_flag: None,
            is_pause_requested: false,
            is_cancellation_due: false,
            next_sample: None,
            is_sample_due: false,
        }
    }
}

impl Fuel {
    pub(crate) fn used(&self) -> Count {
        self.granted - Count::from(self.slice)
    }

    /// The count after so much more.
    pub(crate) fn after(&self, amount: u64) -> Count {
        self.used() + Count::from(amount)
    }

    fn cut_slice(&mut self) {
        let used = self.used();
        let to_end = self.end.map_or(Count::MAX, |end| (end - used).max(0));
        let to_pause = self.pause.map_or(Count::MAX, |pause| (pause - used).max(-1));
        let to_end = self.next_sample.map_or(to_end, |sample| to_end.min((sample - used).max(0)));
        let to_stop = self.stops.as_mut().map_or(Count::MAX, |stops| stops.longest_slice(used));
        self.slice = to_end.min(to_pause).min(to_stop).min(self.next_slice.into()) as i64;
        self.granted = used + Count::from(self.slice);
    }

    #[inline(always)]
    pub(crate) fn is_interrupted(&self) -> bool {
        self.is_flagged() || self.is_cancellation_due
    }

    /// Whether another thread has set a flag that [`Runtime::poll_interrupt`] has yet to clear.
    #[inline(always)]
    pub fn is_flagged(&self) -> bool {
        self.interrupt.load(Ordering::Relaxed)
            || self.pause_flag.as_ref().is_some_and(|flag| flag.load(Ordering::Relaxed))
    }

    /// Whether the task is to pause once this operation is over.
    fn is_pause_due(&self) -> bool {
        self.pause.is_some_and(|pause| self.used() > pause)
    }

    /// Whether another thread has asked for that pause, so that a read should not go on waiting.
    pub fn is_pause_requested(&self) -> bool {
        self.is_pause_requested && self.is_pause_due()
    }

    /// Sets the count past which to pause, and gives the one before.
    pub(crate) fn replace_pause(&mut self, pause: Option<Count>) -> Option<Count> {
        let before = std::mem::replace(&mut self.pause, pause);
        self.is_pause_requested = false;
        if before != pause {
            self.cut_slice();
        }
        before
    }
}

impl Fuel {
    #[inline(always)]
    pub(crate) fn is_sample_due(&self) -> bool {
        self.is_sample_due
    }

    /// Makes a sample due once so much more fuel has been used.
    pub(crate) fn plan_sample(&mut self, interval: u64) {
        self.next_sample = Some(self.after(interval));
        self.is_sample_due = false;
        self.cut_slice();
    }

    /// Starts a whole slice for machine code that needs so much, as far as the limits allow. No unit
    /// is long enough to need a shorter one.
    ///
    /// Only a sample that falls in machine code is put off, by `interval`. If each slice put off the
    /// next one, short slices would hide what is still interpreted.
    pub(crate) fn top_up(&mut self, needed: u64, interval: u64) {
        self.is_sample_due = false;
        if self.next_sample.is_none_or(|sample| sample < self.after(needed)) {
            self.next_sample = Some(self.after(interval.max(needed)));
        }
        let usual = std::mem::replace(&mut self.next_slice, LONGEST_SLICE);
        self.cut_slice();
        self.next_slice = usual;
    }
}

impl Runtime {
    /// Pays for work. A long operation calls this as it goes, which lets an interrupt stop it.
    #[inline]
    pub fn spend(&mut self, units: usize) -> Result<()> {
        self.spend_any(units as u64)
    }

    /// Like [`Runtime::spend`], for an amount that the host chose.
    #[inline]
    pub fn spend_any(&mut self, units: u64) -> Result<()> {
        if units > self.fuel.slice.max(0) as u64 {
            return self.refuel(units);
        }
        self.fuel.slice -= units as i64;
        Ok(())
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
    pub(crate) fn fit_slices_to_code(&mut self) {
        let affordable = OPERATIONS_PER_SLICE / self.realm.descriptors.longest_code.max(1);
        self.fuel.next_slice = self.fuel.next_slice.min(affordable.max(1) as i64);
        self.fuel.cut_slice();
    }

    /// Pays more than the slice has left, and starts the next.
    #[cold]
    fn refuel(&mut self, units: u64) -> Result<()> {
        self.fuel.granted += Count::from(units);
        if self.fuel.next_sample.is_some_and(|sample| self.fuel.used() > sample) {
            self.fuel.next_sample = None;
            self.fuel.is_sample_due = true;
        }
        self.fuel.next_slice = (2 * self.fuel.next_slice).min(LONGEST_SLICE);
        self.fit_slices_to_code();
        self.heap.tick();
        // What the host does on its own account is counted, but is never refused.
        if !self.is_running() && !self.fuel.binds_host {
            return Ok(());
        }
        if self.fuel.end.is_some_and(|end| self.fuel.used() > end) {
            return Err(self.halt(Fault::new(Cause::OutOfFuel, "Out of fuel.")));
        }
        self.poll_interrupt()
    }

    /// Fails if another thread has asked for a stop, and clears the request.
    pub fn poll_interrupt(&mut self) -> Result<()> {
        if self.fuel.is_interrupted() { self.heed_flags() } else { Ok(()) }
    }

    #[cold]
    fn heed_flags(&mut self) -> Result<()> {
        if self.fuel.interrupt.swap(false, Ordering::Relaxed) {
            self.stop_or_defer(Fault::new(Cause::Interrupted, "Interrupted."))?;
        }
        if self.fuel.pause_flag.as_ref().is_some_and(|flag| flag.swap(false, Ordering::Relaxed)) {
            self.fuel.replace_pause(self.fuel.pause.map(|_| self.fuel.used() - 1));
            self.fuel.is_pause_requested = true;
        }
        Ok(())
    }

    /// Goes back to the limit before a budget. A script that only the budget halted may carry on.
    pub fn end_budget(&mut self, budget: Budget) {
        self.fuel.end = budget.outer_end;
        self.fuel.cut_slice();
        if budget.outer_end.is_none_or(|end| self.fuel.used() <= end) {
            self.halted.take_if(|fault| fault.cause == Cause::OutOfFuel);
        }
    }
}

/// For the host.
impl Fuel {
    pub fn pause_flag(&mut self) -> Arc<AtomicBool> {
        self.pause_flag.get_or_insert_default().clone()
    }

    /// The flag that another thread sets to stop the program.
    pub fn interrupt_flag(&self) -> &Arc<AtomicBool> {
        &self.interrupt
    }

    /// Allows so much more fuel from now on, or any amount.
    pub fn allow(&mut self, fuel: Option<u64>) {
        self.end = fuel.map(|fuel| self.after(fuel));
        self.cut_slice();
    }

    /// Allows no more than so much fuel until [`Runtime::end_budget`].
    pub fn begin_budget(&mut self, fuel: u64) -> Budget {
        let outer_end = self.end;
        self.end = Some(self.after(fuel).min(outer_end.unwrap_or(Count::MAX)));
        self.cut_slice();
        Budget { outer_end }
    }

    pub fn left(&self) -> Option<u64> {
        self.end.map(|end| (end - self.used()).max(0) as u64)
    }

    /// The count, as the host is told it.
    pub fn spent(&self) -> u64 {
        self.used().min(1 << 62) as u64
    }
}

/// For the profiler.
impl Fuel {
    pub(crate) fn set_stops(&mut self, stops: Option<Stops>) {
        self.stops = stops.map(Box::new);
        self.cut_slice();
    }

    pub(crate) fn is_stop_due(&self) -> bool {
        self.stops.as_ref().and_then(|stops| stops.next).is_some_and(|next| self.used() > next)
    }

    /// Makes a stop due at once, or else forgets the one that was planned.
    pub(crate) fn set_stop_due(&mut self, is_due: bool) {
        let next = is_due.then(|| self.used() - 1);
        self.stops.iter_mut().for_each(|stops| stops.next = next);
        self.cut_slice();
    }

    /// A random number below a small bound.
    pub(crate) fn draw(&mut self, bound: u64) -> u64 {
        self.stops.as_mut().map_or(0, |stops| stops.draw(bound))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn machine_code_skips_only_the_samples_that_fall_in_it() {
        let mut fuel = Fuel::default();
        fuel.plan_sample(5000);
        fuel.granted += 2000;
        fuel.top_up(10, 5000);
        assert_eq!(fuel.next_sample, Some(5000));
        fuel.slice = 9;
        fuel.top_up(10, 5000);
        assert_eq!(fuel.next_sample, Some(2 * 5000 - 9));
    }
}
