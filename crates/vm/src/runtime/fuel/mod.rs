//! Fuel: a counter of the program's work, and the deadlines for safepoints that are set on it.
//!
//! Calls, backward jumps and entering a `catch` cost one unit. Other work costs by its size. The
//! interpreter keeps a *slice* of fuel in a register, and no slice runs past a deadline, so the
//! deadlines need checking only when a slice runs out. Signals from other threads are checked then
//! too, and after each slow path. How fuel is sliced never changes a count.

mod deadlines;
mod signals;
mod stop_planner;

use deadlines::{Deadline, Deadlines};
use signals::Signals;
use stop_planner::PROFILED_SLICE;
pub(crate) use stop_planner::StopPlanner;

use super::{Cause, Fault, Result, Runtime};

/// Slices start short, so that the native stack's guard is checked early, and then double.
const FIRST_SLICE: i64 = 16;
pub(crate) const LONGEST_SLICE: i64 = 16_384;
/// The most operations that one slice should pay for. One unit may pay for a pass through a whole
/// function, so a program with long functions gets shorter slices.
const OPERATIONS_PER_SLICE: usize = 1 << 24;

/// A total of fuel used. It is wide enough that a host's charges can't overflow it.
pub(crate) type Count = i128;

/// The bytes of text that one unit pays to copy, compare or search.
pub(crate) const BYTES_PER_UNIT: usize = cheney_layout::text::SHORT;
/// The values that one unit pays to copy or compare.
pub(crate) const VALUES_PER_UNIT: usize = 16;

#[derive(Debug)]
pub(crate) struct Fuel {
    /// What is left of the current slice. It is negative only while a pause or a stop is due.
    pub slice: i64,
    /// The sum of all slices so far, including the current one.
    granted: Count,
    /// The length of the next slice, unless a deadline shortens it.
    next_slice: i64,
    deadlines: Deadlines,
    pub signals: Signals,
    /// Present while a profiler is running.
    stop_planner: Option<Box<StopPlanner>>,
    /// Whether the limit applies even while no script is running.
    pub limits_host: bool,
    /// Whether a signal, and not the end of the task's fuel, set the deadline for its pause.
    is_pause_requested: bool,
    /// Whether a deferred cancellation is waiting for the driver.
    pub is_cancellation_due: bool,
    is_sample_due: bool,
}

/// A temporary limit. It remembers the limit that it replaced.
#[derive(Clone, Copy)]
pub(crate) struct Budget {
    outer_limit: Option<Count>,
}

impl Default for Fuel {
    fn default() -> Fuel {
        Fuel {
            slice: 0,
            granted: 0,
            next_slice: FIRST_SLICE,
            deadlines: Deadlines::default(),
            signals: Signals::default(),
            stop_planner: None,
            limits_host: false,
            is_pause_requested: false,
            is_cancellation_due: false,
            is_sample_due: false,
        }
    }
}

/// The counter.
impl Fuel {
    pub fn used(&self) -> Count {
        self.granted - Count::from(self.slice)
    }

    /// The fuel used, as it is reported to the host.
    pub fn spent(&self) -> u64 {
        u64::try_from(self.used()).unwrap_or(u64::MAX)
    }

    /// What the count will be once `amount` more has been used.
    pub fn after(&self, amount: u64) -> Count {
        self.used() + Count::from(amount)
    }

    /// Whether a signal or a deferred cancellation is waiting for a safepoint.
    #[inline(always)]
    pub fn is_interrupted(&self) -> bool {
        self.signals.is_raised() || self.is_cancellation_due
    }

    fn has_passed(&self, deadline: Deadline) -> bool {
        self.deadlines[deadline].is_some_and(|count| self.used() > count)
    }

    fn set_deadline(&mut self, deadline: Deadline, count: Option<Count>) {
        self.deadlines[deadline] = count;
        self.start_slice(self.next_slice);
    }

    /// Replaces the current slice by one of `length`, or less if a deadline is nearer. The count
    /// stays the same.
    fn start_slice(&mut self, length: i64) {
        let used = self.used();
        let mut length = Count::from(length);
        if let Some(planner) = &mut self.stop_planner
            && self.deadlines[Deadline::ProfilerStop].is_none()
        {
            self.deadlines[Deadline::ProfilerStop] = planner.plan(used);
            length = length.min(PROFILED_SLICE);
        }
        self.slice = self.deadlines.clamp_slice(used, length) as i64;
        self.granted = used + Count::from(self.slice);
    }
}

/// The limit.
impl Fuel {
    /// Allows `fuel` more units from now on. `None` removes the limit.
    pub fn allow(&mut self, fuel: Option<u64>) {
        self.set_deadline(Deadline::Limit, fuel.map(|fuel| self.after(fuel)));
    }

    /// Allows at most `fuel` more units until [`Runtime::end_budget`].
    pub fn begin_budget(&mut self, fuel: u64) -> Budget {
        let outer_limit = self.deadlines[Deadline::Limit];
        let limit = self.after(fuel).min(outer_limit.unwrap_or(Count::MAX));
        self.set_deadline(Deadline::Limit, Some(limit));
        Budget { outer_limit }
    }

    pub fn left(&self) -> Option<u64> {
        self.deadlines[Deadline::Limit].map(|limit| (limit - self.used()).max(0) as u64)
    }
}

/// A task's pause.
impl Fuel {
    /// Whether another thread has asked the task to pause, so that a read should stop waiting.
    pub fn is_pause_requested(&self) -> bool {
        self.is_pause_requested && self.has_passed(Deadline::Pause)
    }

    /// Sets the count past which the task pauses, and returns the previous one.
    #[inline]
    pub fn replace_pause(&mut self, pause: Option<Count>) -> Option<Count> {
        let previous = self.deadlines[Deadline::Pause];
        self.is_pause_requested = false;
        if previous != pause {
            self.set_deadline(Deadline::Pause, pause);
        }
        previous
    }
}

/// The JIT's sample.
impl Fuel {
    #[inline(always)]
    pub fn is_sample_due(&self) -> bool {
        self.is_sample_due
    }

    /// Makes a sample due once `interval` more fuel has been used.
    pub fn plan_sample(&mut self, interval: u64) {
        self.is_sample_due = false;
        self.set_deadline(Deadline::JitSample, Some(self.after(interval)));
    }

    /// Starts the longest slice that the deadlines allow, for machine code that needs `needed`
    /// units. Compiled functions are never long enough to call for a shorter slice.
    ///
    /// The next sample is deferred, by `interval`, only if it falls within `needed`. If every call
    /// deferred it, frequent calls would hide the code that is still interpreted.
    pub fn top_up(&mut self, needed: u64, interval: u64) {
        self.is_sample_due = false;
        if self.deadlines[Deadline::JitSample].is_none_or(|sample| sample < self.after(needed)) {
            self.deadlines[Deadline::JitSample] = Some(self.after(interval.max(needed)));
        }
        self.start_slice(LONGEST_SLICE);
    }
}

/// An attempt's overdraft.
impl Fuel {
    /// Whether `units` can be spent on top of the slice, with nothing falling due but a sample.
    pub(super) fn allows_overdraft(&self, units: u64) -> bool {
        let count = self.granted + Count::from(units);
        let is_due = |deadline| self.deadlines[deadline].is_some_and(|due| count > due);
        !self.is_interrupted()
            && ![Deadline::Limit, Deadline::Pause, Deadline::ProfilerStop].into_iter().any(is_due)
    }

    /// Counts an overdraft as used. It ends the slice, so that a safepoint soon follows.
    #[cold]
    pub(super) fn pay_overdraft(&mut self, units: u64) {
        self.granted = self.used() + Count::from(units);
        self.slice = 0;
    }
}

/// The profiler's stop.
impl Fuel {
    pub fn set_stop_planner(&mut self, planner: Option<StopPlanner>) {
        self.stop_planner = planner.map(Box::new);
        self.set_deadline(Deadline::ProfilerStop, None);
    }

    pub fn is_stop_due(&self) -> bool {
        self.has_passed(Deadline::ProfilerStop)
    }

    /// Makes a stop due at once, or else cancels the one that was planned.
    pub fn set_stop_due(&mut self, is_due: bool) {
        let stop = (is_due && self.stop_planner.is_some()).then(|| self.used() - 1);
        self.set_deadline(Deadline::ProfilerStop, stop);
    }

    /// A random number below `bound`, which must fit in 32 bits.
    pub fn draw(&mut self, bound: u64) -> u64 {
        self.stop_planner.as_mut().map_or(0, |planner| planner.draw(bound))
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

    /// Shortens the current slice and the next one to suit the longest translated function.
    pub(crate) fn fit_slices_to_code(&mut self) {
        let affordable = OPERATIONS_PER_SLICE / self.realm.descriptors.longest_code.max(1);
        self.fuel.next_slice = self.fuel.next_slice.min(affordable.max(1) as i64);
        self.fuel.start_slice(self.fuel.next_slice);
    }

    /// Pays more `units` than the slice has left, starts the next slice, and checks the deadlines.
    #[cold]
    fn refuel(&mut self, units: u64) -> Result<()> {
        if self.is_attempting() {
            return self.overdraw(units);
        }
        self.fuel.granted += Count::from(units);
        if self.fuel.has_passed(Deadline::JitSample) {
            self.fuel.deadlines[Deadline::JitSample] = None;
            self.fuel.is_sample_due = true;
        }
        self.fuel.next_slice = (2 * self.fuel.next_slice).min(LONGEST_SLICE);
        self.fit_slices_to_code();
        self.heap.tick();
        // Work that the host does outside any script is counted, but is never refused.
        if !self.is_running() && !self.fuel.limits_host {
            return Ok(());
        }
        if self.fuel.has_passed(Deadline::Limit) {
            return Err(self.halt(Fault::new(Cause::OutOfFuel, "Out of fuel.")));
        }
        self.poll_interrupt()
    }

    /// Handles and clears any signal from another thread. An interrupt makes it fail.
    pub fn poll_interrupt(&mut self) -> Result<()> {
        if self.fuel.is_interrupted() { self.handle_signals() } else { Ok(()) }
    }

    #[cold]
    fn handle_signals(&mut self) -> Result<()> {
        self.refuse_attempt()?;
        if self.fuel.signals.take_interrupt() {
            self.stop_or_defer(Fault::new(Cause::Interrupted, "Interrupted."))?;
        }
        if self.fuel.signals.take_pause() {
            let can_pause = self.fuel.deadlines[Deadline::Pause].is_some();
            self.fuel.replace_pause(can_pause.then(|| self.fuel.used() - 1));
            self.fuel.is_pause_requested = true;
        }
        Ok(())
    }

    /// Restores the limit that `budget` replaced. A script that only the budget halted may go on.
    pub fn end_budget(&mut self, budget: Budget) {
        self.fuel.set_deadline(Deadline::Limit, budget.outer_limit);
        if !self.fuel.has_passed(Deadline::Limit) {
            self.halted.take_if(|fault| fault.cause == Cause::OutOfFuel);
        }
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
        assert_eq!(fuel.deadlines[Deadline::JitSample], Some(5000));
        fuel.slice = 9;
        fuel.top_up(10, 5000);
        assert_eq!(fuel.deadlines[Deadline::JitSample], Some(2 * 5000 - 9));
    }
}
