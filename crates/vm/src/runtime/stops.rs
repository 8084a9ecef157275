//! Stopping the program for a profiler, by cutting a slice of fuel short.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use super::fuel::Count;

/// A tick is noticed when a slice ends, so slices are short while there is a profiler.
const SLICE: Count = 2048;
/// A stop comes up to this much fuel after that. A fixed amount could keep step with a loop.
const LONGEST_DELAY: u64 = 256;

#[derive(Debug)]
pub(crate) struct Stops {
    ticks: Arc<AtomicU32>,
    /// The count past which the program is to stop.
    pub next: Option<Count>,
    state: u64,
}

impl Stops {
    pub fn new(ticks: Arc<AtomicU32>) -> Stops {
        Stops { ticks, next: None, state: 0 }
    }

    /// The longest slice that may start at a count. It is negative if a stop is due.
    pub fn longest_slice(&mut self, used: Count) -> Count {
        if self.next.is_none() && self.ticks.load(Ordering::Relaxed) > 0 {
            self.next = Some(used + Count::from(self.draw(LONGEST_DELAY)));
        }
        self.next.map_or(SLICE, |next| (next - used).max(-1))
    }

    /// A number below a small bound, from Knuth's linear congruential generator.
    pub fn draw(&mut self, bound: u64) -> u64 {
        self.state = self.state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        ((self.state >> 32) * bound) >> 32
    }
}
