//! Pretenuring: allocating in the old space while nearly all new objects survive.
//!
//! Copying such objects out of the nursery is wasted work. So the heap then bumps through a
//! *window* at the end of the old space, which is as long as the nursery. The next collection makes
//! the window's objects old by moving the old space's `free` pointer past them. Meanwhile nothing
//! is young, so the remembered set stays empty too.
//!
//! After a run of windows the nursery is used once, to see whether its objects still survive.

use super::RawHeap;

/// The share of a nursery that must survive. Garbage in the old space brings the next major
/// collection nearer, which costs more than the copying that was saved.
const MIN_SURVIVING_PERCENT: usize = 80;
/// The most windows in a run. This bounds the garbage that a change in the program can tenure.
const MAX_RUN: u32 = 16;

#[derive(Debug, Default)]
pub(super) struct Pretenuring {
    /// Whether `RawHeap::free` is in a window.
    pub(super) is_on: bool,
    /// The bytes in the window, as of the last [`RawHeap::pause_allocation`].
    pub(super) used: usize,
    /// The length of the latest run, and how many of its windows are left.
    run: u32,
    left: u32,
}

impl Pretenuring {
    pub(super) fn stop(&mut self) {
        self.run = 0;
        self.left = 0;
    }
}

impl RawHeap {
    /// After a minor collection, starts a longer run if nearly all of the nursery has survived.
    pub(super) fn note_survival(&mut self, allocated: usize, survived: usize) {
        let length = self.nursery.capacity().min(self.sizing.nursery_in_use);
        // A nursery that is still growing, or was collected early, says little.
        if self.nursery.capacity() < self.sizing.max_nursery || allocated < length / 8 {
            return;
        }
        let pretenuring = &mut self.pretenuring;
        if survived < allocated / 100 * MIN_SURVIVING_PERCENT {
            return pretenuring.stop();
        }
        pretenuring.run = (2 * pretenuring.run).clamp(1, MAX_RUN);
        pretenuring.left = pretenuring.run;
    }

    /// At the end of a collection, opens a window if the run has one left. An observer is there to
    /// see objects being promoted, so it gets none.
    pub(super) fn open_window(&mut self) {
        let is_due = self.pretenuring.left > 0 || self.pretenures_for_test();
        self.pretenuring.is_on = is_due && self.is_generational() && self.observer.is_none();
        self.pretenuring.left = self.pretenuring.left.saturating_sub(1);
    }

    /// Makes the objects in the window old, and returns their size. Allocation must be paused.
    pub(super) fn close_window(&mut self) -> usize {
        if std::mem::take(&mut self.pretenuring.is_on) {
            self.free = self.nursery.free;
        }
        self.active.free += self.pretenuring.used;
        std::mem::take(&mut self.pretenuring.used)
    }
}
