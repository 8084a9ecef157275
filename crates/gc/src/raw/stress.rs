//! Aids for tests and tools, which make a heap collect or fail sooner than it would.

use super::{Client, RawHeap, os};
use crate::{Cause, Collection, OutOfMemory};

/// Under stress, a generational heap makes one collection in this many a major one.
const STRESS_MAJOR_INTERVAL: u64 = 8;
/// An incremental heap makes them rarer, as each abandons a cycle. Its other collections are steps.
const STRESS_ABANDON_INTERVAL: u64 = 509;
/// Under stress, the bytes that [`RawHeap::bump`] is sometimes allowed.
const STRESS_WINDOW: usize = 128;
/// The bytes of that window that count as one allocation.
const TYPICAL_OBJECT: usize = 24;

/// The room in a heap that starts small: about twenty objects.
const SMALL_ROOM: usize = 512;
/// After this many bytes are allocated, such a heap is sized like any other.
const END_OF_SMALL_START: u64 = 1 << 20;

#[derive(Debug, Default)]
pub(super) struct Aids {
    /// The allocations counted under stress, and the collections that stress has caused.
    allocations: u64,
    collections: u64,
    starts_small: bool,
    /// The allocations and charges left before one is made to fail.
    failure_countdown: Option<u64>,
}

/// Hashes a count, to make a choice that no loop falls into step with.
fn scramble(count: u64) -> u64 {
    count.wrapping_mul(0x9E37_79B9_7F4A_7C15)
}

impl RawHeap {
    /// Makes a heap that has an observer collect as if it had started with room for a few objects
    /// and grew slowly, so that even a small program has collections to show.
    pub fn start_small(&mut self, small: bool) {
        self.aids.starts_small = small;
    }

    pub(super) fn is_still_small(&self) -> bool {
        self.aids.starts_small && self.stats.allocated < END_OF_SMALL_START
    }

    pub(super) fn outgrows_small_start(&self, bytes: usize) -> bool {
        self.is_still_small() && {
            let room = SMALL_ROOM as u64 + self.stats.allocated / 8;
            // Steps come closer together, so that the program is seen to run between many.
            let room = if self.is_in_cycle() { room / 4 } else { room };
            let taken = self.in_use() - self.survived;
            taken > 0 && (taken + bytes) as u64 > room
        }
    }

    /// For tests: makes the Nth allocation or charge from now fail, counting from 0.
    pub fn fail_allocation(&mut self, countdown: Option<u64>) {
        self.aids.failure_countdown = countdown;
        self.set_limit();
    }

    /// Whether every allocation must take the slow path, for an observer or an injected failure.
    pub(super) fn intercepts_allocations(&self) -> bool {
        self.observer.is_some() || self.aids.failure_countdown.is_some()
    }

    fn collections(&self) -> u64 {
        self.stats.minor_collections + self.stats.major_collections + self.stats.steps
    }

    /// Before a collection, obeys [`Config::steps_after`](crate::Config::steps_after).
    pub(super) fn change_to_steps_for_test(&mut self) {
        let is_due = self.config.steps_after.is_some_and(|count| self.collections() >= count);
        if is_due && self.may_change_to_steps() {
            self.change_to_steps();
        }
    }

    /// With that setting, one collection in four is followed by pretenuring.
    pub(super) fn pretenures_for_test(&self) -> bool {
        self.config.steps_after.is_some() && scramble(self.collections()) >> 62 == 1
    }

    /// The soft limit of a barrier's buffer. Under stress it is very low, so that buffers often
    /// fill in the middle of an operation.
    pub(super) fn buffer_soft_limit(&self, unstressed: usize) -> usize {
        match self.config.stress {
            0 => unstressed,
            interval => unstressed.min(interval as usize),
        }
    }

    /// At each point that may collect, injects any failure or stress collection that is due.
    pub(super) fn apply_test_aids(&mut self, client: &mut dyn Client) -> Result<(), OutOfMemory> {
        if let Some(countdown) = self.aids.failure_countdown {
            self.fail_allocation(countdown.checked_sub(1));
            if countdown == 0 {
                return Err(OutOfMemory::System);
            }
        }
        if self.config.stress == 0 {
            return Ok(());
        }
        let left = self.limit.checked_sub(self.free).unwrap_or(STRESS_WINDOW);
        let bumped = STRESS_WINDOW.saturating_sub(left);
        self.limit = 0;
        let interval = u64::from(self.config.stress);
        let before = self.aids.allocations;
        self.aids.allocations += 1 + (bumped / TYPICAL_OBJECT) as u64;
        if self.aids.allocations / interval > before / interval {
            self.aids.collections += 1;
            let major = self.aids.collections.is_multiple_of(match self.is_incremental() {
                true => STRESS_ABANDON_INTERVAL,
                false => STRESS_MAJOR_INTERVAL,
            });
            let kind = if major { Collection::Major } else { Collection::Minor };
            self.collect_because(kind, Cause::Stress, client);
        }
        Ok(())
    }

    /// Under stress, lets the next few allocations be bumped half of the time, so that the fast
    /// path is tested too.
    pub(super) fn open_stress_window(&mut self) {
        let is_chosen = scramble(self.aids.allocations) >> 63 == 1;
        if is_chosen && !self.intercepts_allocations() && self.end - self.free >= STRESS_WINDOW {
            self.limit = self.free + STRESS_WINDOW;
            os::asan_unpoison(self.free, STRESS_WINDOW);
        }
    }
}
