//! The count of a search's work.
//!
//! A search borrows the text from the heap, so it can't spend fuel as it goes. It counts steps
//! here, stops when the fuel left would not pay for them, and is paid for afterwards.

use std::sync::atomic::{AtomicBool, Ordering};

/// A step is about as much work as an automaton does for one byte.
const STEPS_PER_UNIT: u64 = 64;

/// The steps between checks of the interrupt flag.
const STRIDE: u64 = 1 << 16;

/// Why a search has no answer yet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// The fuel has run out, or the host has interrupted.
    Limit,
    /// The search must be run again after [`Matcher::add_threads`](crate::Matcher::add_threads).
    NeedsThreads,
}

/// The outcome of work that may be stopped.
pub type Metered<T> = Result<T, Stop>;

/// Counts one search's work, and stops the search at a limit.
pub struct Meter<'a> {
    steps: u64,
    next_check: u64,
    /// The first count that the fuel does not cover.
    limit: u64,
    interrupt: &'a AtomicBool,
}

impl Meter<'_> {
    /// A meter that stops when `fuel` would not pay for more, or when `interrupt` is set.
    #[inline]
    pub fn new(fuel: Option<u64>, interrupt: &AtomicBool) -> Meter<'_> {
        let limit = fuel.unwrap_or(u64::MAX).saturating_add(1).saturating_mul(STEPS_PER_UNIT);
        Meter { steps: 0, next_check: limit.min(STRIDE), limit, interrupt }
    }

    #[inline]
    pub(crate) fn add(&mut self, steps: usize) -> Metered<()> {
        self.steps += steps as u64;
        if self.steps < self.next_check { Ok(()) } else { self.check() }
    }

    #[cold]
    fn check(&mut self) -> Metered<()> {
        if self.steps >= self.limit || self.interrupt.load(Ordering::Relaxed) {
            return Err(Stop::Limit);
        }
        self.next_check = self.limit.min(self.steps + STRIDE);
        Ok(())
    }

    /// The fuel that the work so far costs.
    #[inline]
    pub fn fuel(&self) -> usize {
        usize::try_from(self.steps / STEPS_PER_UNIT).unwrap_or(usize::MAX)
    }
}
