//! Finding the moment at which most is alive.
//!
//! Only a major collection tells how much is alive, but that is never more than all objects take.
//! So one is asked for whenever they take an eighth more than the best report so far, and no peak
//! that is larger than that can pass unseen.

use std::sync::{Arc, Mutex, PoisonError};

use cheney_gc::{Collection, Report};
use cheney_vm::inspect::{Listener, Moment, Reason};

use super::HeapReport;

/// The growth that is too small to look at, however small the heap.
const LEAST_GROWTH: usize = 64 << 10;

/// The report on the fullest moment so far.
#[derive(Clone, Default)]
pub(super) struct Fullest(Arc<Mutex<Option<HeapReport>>>);

impl Fullest {
    pub fn replace(&self, report: Option<HeapReport>) -> Option<HeapReport> {
        std::mem::replace(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner), report)
    }
}

pub(super) struct AtPeak {
    fullest: Fullest,
    /// The bytes that were alive in `fullest`.
    live: usize,
}

impl AtPeak {
    pub fn new(fullest: Fullest) -> AtPeak {
        AtPeak { fullest, live: 0 }
    }
}

impl Listener for AtPeak {
    fn wants_major(&self, in_use: usize) -> bool {
        in_use.saturating_sub(self.live) > (self.live / 8).max(LEAST_GROWTH)
    }

    fn after(&mut self, report: &Report, moment: &Moment) {
        // A report is costly, so the next one waits for half of the growth that prompts a
        // collection. Waiting for all of it would let the collections come ever closer together.
        let is_last = matches!(moment.reason, Reason::Ending | Reason::OutOfMemory);
        let margin = if is_last { 0 } else { self.live / 16 };
        if report.kind == Collection::Major && report.after >= self.live + margin {
            self.live = report.after;
            // The old report goes first, as each is several times the size of the heap.
            self.fullest.replace(None);
            self.fullest.replace(Some(HeapReport::of_peak(moment)));
        }
    }
}
