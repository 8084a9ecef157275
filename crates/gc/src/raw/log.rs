//! The log of writes to objects that have a replica.

use super::buffer::Buffer;
use super::{Object, WordIndex};

/// Some neighbouring words of one object. Machine code writes these, so the layout is fixed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub(super) struct Span {
    pub(super) object: Object,
    pub(super) first: u32,
    pub(super) count: u32,
}

impl Span {
    /// No object has 2³² words.
    #[inline(always)]
    pub(super) fn new(object: Object, first: WordIndex, count: usize) -> Span {
        Span { object, first: first.0 as u32, count: count as u32 }
    }

    pub(super) fn words(self) -> std::ops::Range<usize> {
        self.first as usize..self.first as usize + self.count as usize
    }

    /// Widens the last of some spans that is of the same object, to cover this one too. Tells
    /// whether there was one.
    pub(super) fn merge_into(self, spans: &mut [Span]) -> bool {
        let Some(span) = spans.iter_mut().rfind(|span| span.object == self.object) else {
            return false;
        };
        let end = (span.first + span.count).max(self.first + self.count);
        span.first = span.first.min(self.first);
        span.count = end - span.first;
        true
    }
}

/// How far back a log that is nearly full looks for a span to widen.
const MERGE_DISTANCE: usize = 8;

#[derive(Debug, Default)]
pub(super) struct Log {
    /// It has room only while there are replicas.
    pub(super) spans: Buffer<Span>,
    /// A write did not fit, so the replicas can't be trusted.
    pub(super) overflowed: bool,
}

impl Log {
    /// Logs a write that can't wait for a collection. A long loop of those is over a few objects,
    /// so once the log is nearly full it widens their spans.
    #[cold]
    pub(super) fn add(&mut self, span: Span) {
        if self.spans.is_nearly_full() {
            let spans = self.spans.entries_mut();
            let first = spans.len().saturating_sub(MERGE_DISTANCE);
            if span.merge_into(&mut spans[first..]) {
                return;
            }
        }
        self.overflowed |= !self.spans.push(span);
    }
}
