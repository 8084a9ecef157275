//! The log of writes to objects that have a replica.

use super::buffer::Buffer;
use super::{Object, WORD, WordIndex};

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

    /// Whether no more than a few words would lie between the two, in one object.
    pub(super) fn is_beside(self, other: Span) -> bool {
        const GAP: usize = 4;
        let (own, others) = (self.words(), other.words());
        own.start <= others.end + GAP && others.start <= own.end + GAP
    }

    /// Widens the last of some spans that is of the same object, to cover this one too. If there
    /// was one, gives the words that it gained.
    pub(super) fn merge_into(self, spans: &mut [Span]) -> Option<usize> {
        let span = spans.iter_mut().rfind(|span| span.object == self.object)?;
        let end = (span.first + span.count).max(self.first + self.count);
        span.first = span.first.min(self.first);
        let before = std::mem::replace(&mut span.count, end - span.first);
        Some((span.count - before) as usize)
    }

    /// What replaying so many words counts as, in bytes of copying.
    pub(super) fn work(words: usize) -> usize {
        (words + 4) * WORD
    }
}

/// How far back a log that has almost no room looks for a span to widen.
const MERGE_DISTANCE: usize = 8;

#[derive(Debug, Default)]
pub(super) struct Log {
    /// It has room only while there are replicas.
    pub(super) spans: Buffer<Span>,
    /// A write did not fit, or a step lacked memory, so the replicas can't be trusted.
    pub(super) overflowed: bool,
}

impl Log {
    /// Logs a write that can't wait for a collection. A long loop of those is over a few objects,
    /// so once the log has almost no room it widens their spans.
    #[cold]
    pub(super) fn add(&mut self, span: Span) {
        if self.spans.room() < 2 * MERGE_DISTANCE {
            let spans = self.spans.entries_mut();
            let first = spans.len().saturating_sub(MERGE_DISTANCE);
            if span.merge_into(&mut spans[first..]).is_some() {
                return;
            }
        }
        self.overflowed |= !self.spans.push(span);
    }
}
