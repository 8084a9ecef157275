//! Turning the ticks of a profiler's timer into deadlines.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use super::Count;

/// A tick is noticed only when a slice ends, so slices are this short while a profiler waits for one.
pub(super) const PROFILED_SLICE: Count = 2048;
/// A stop comes a random amount of fuel after its tick is noticed, up to this much. A fixed delay
/// could land on the same operation of a loop every time.
const MAX_DELAY: u64 = 256;

#[derive(Debug)]
pub(crate) struct StopPlanner {
    ticks: Arc<AtomicU32>,
    random_state: u64,
}

impl StopPlanner {
    pub fn new(ticks: Arc<AtomicU32>) -> StopPlanner {
        StopPlanner { ticks, random_state: 0 }
    }

    /// Chooses a deadline shortly after `used`, if the timer has ticked.
    pub(super) fn plan(&mut self, used: Count) -> Option<Count> {
        let has_ticked = self.ticks.load(Ordering::Relaxed) > 0;
        has_ticked.then(|| used + Count::from(self.draw(MAX_DELAY)))
    }

    /// A random number below `bound`, from Knuth's linear congruential generator.
    pub(super) fn draw(&mut self, bound: u64) -> u64 {
        const MULTIPLIER: u64 = 6_364_136_223_846_793_005;
        self.random_state = self.random_state.wrapping_mul(MULTIPLIER).wrapping_add(1);
        ((self.random_state >> 32) * bound) >> 32
    }
}
