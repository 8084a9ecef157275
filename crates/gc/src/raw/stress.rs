//! Aids for tests and tools, which make a heap collect or fail sooner than it would.

use super::{Client, RawHeap, os};
use crate::{Collection, OutOfMemory};

/// Under stress, a generational heap makes one collection in this many a major one.
const STRESS_MAJOR_INTERVAL: u64 = 8;
/// An incremental heap does so more seldom, as each abandons a cycle. The rest are steps.
const STRESS_ABANDON_INTERVAL: u64 = 509;
/// Under stress, the room that [`RawHeap::bump`] is sometimes given, and how much of it counts as
/// one allocation.
const STRESS_WINDOW: usize = 128;
const TYPICAL_OBJECT: usize = 24;

/// The room in a heap that starts small: about twenty objects.
const SMALL_ROOM: usize = 512;
/// Once so much has been allocated, such a heap is sized like any other.
const END_OF_SMALL_START: u64 = 1 << 20;

#[derive(Debug, Default)]
pub(super) struct Aids {
    /// Those that stress has counted, and the collections that it has made.
    allocations: u64,
    collections: u64,
    starts_small: bool,
    /// The allocations and charges left before one is made to fail.
    failure_countdown: Option<u64>,
}

impl RawHeap {
    /// Makes a heap that has an observer collect as if it had started with room for a few objects,
    /// and grew slowly, so that there is something to watch even in a small program.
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

    /// Whether someone must see every allocation, so that [`RawHeap::bump`] may make none.
    pub(super) fn is_watched(&self) -> bool {
        self.observer.is_some() || self.aids.failure_countdown.is_some()
    }

    /// The entries at which a barrier's buffer is nearly full. Under stress that is very few, so that
    /// buffers often fill in the middle of an operation.
    pub(super) fn usual_writes(&self, unstressed: usize) -> usize {
        match self.config.stress {
            0 => unstressed,
            interval => unstressed.min(interval as usize),
        }
    }

    /// Does what the aids ask for at each point that may collect.
    pub(super) fn provoke(&mut self, client: &mut dyn Client) -> Result<(), OutOfMemory> {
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
        let (interval, before) = (u64::from(self.config.stress), self.aids.allocations);
        self.aids.allocations += 1 + (bumped / TYPICAL_OBJECT) as u64;
        if self.aids.allocations / interval > before / interval {
            self.aids.collections += 1;
            let major = self.aids.collections.is_multiple_of(match self.is_incremental() {
                true => STRESS_ABANDON_INTERVAL,
                false => STRESS_MAJOR_INTERVAL,
            });
            self.collect(if major { Collection::Major } else { Collection::Minor }, client);
        }
        Ok(())
    }

    /// Under stress, after an allocation: lets the next few be bumped, half of the time, so that
    /// the code which does so is tested too. The choice follows no pattern that a loop could.
    pub(super) fn open_stress_window(&mut self) {
        let is_chosen = self.aids.allocations.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 63 == 1;
        if is_chosen && !self.is_watched() && self.end - self.free >= STRESS_WINDOW {
            self.limit = self.free + STRESS_WINDOW;
            os::permit(self.free, STRESS_WINDOW);
        }
    }
}
