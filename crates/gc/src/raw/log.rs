//! The log of writes to objects that have a replica.

use super::buffer::Buffer;
use super::{Object, WORD, WordIndex};

/// A run of words in one object. Machine code writes spans, so the layout is fixed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub(super) struct Span {
    pub(super) object: Object,
    pub(super) first: u32,
    pub(super) count: u32,
}

impl Span {
    /// The casts are lossless, as no object has 2³² words.
    #[inline(always)]
    pub(super) fn new(object: Object, first: WordIndex, count: usize) -> Span {
        Span { object, first: first.0 as u32, count: count as u32 }
    }

    pub(super) fn words(self) -> std::ops::Range<usize> {
        self.first as usize..self.first as usize + self.count as usize
    }

    /// Whether the two spans' words overlap or nearly touch. Their objects are not compared.
    pub(super) fn is_beside(self, other: Span) -> bool {
        const GAP: usize = 4;
        let (own, others) = (self.words(), other.words());
        own.start <= others.end + GAP && others.start <= own.end + GAP
    }

    /// Widens the last span of the same object in `spans` to cover this one too. Returns the words
    /// that it gained, or `None` if there is no such span.
    pub(super) fn merge_into(self, spans: &mut [Span]) -> Option<usize> {
        let span = spans.iter_mut().rfind(|span| span.object == self.object)?;
        let end = (span.first + span.count).max(self.first + self.count);
        span.first = span.first.min(self.first);
        let before = std::mem::replace(&mut span.count, end - span.first);
        Some((span.count - before) as usize)
    }

    /// The budget that replaying `words` uses, in bytes of copying.
    pub(super) fn work(words: usize) -> usize {
        (words + 4) * WORD
    }
}

/// How far back a log that has almost no room looks for a span to widen.
const MERGE_DISTANCE: usize = 8;

#[derive(Debug, Default)]
pub(super) struct Log {
    /// This buffer is allocated only while there are replicas.
    pub(super) spans: Buffer<Span>,
    /// A write did not fit, or a step lacked memory, so the replicas can't be trusted.
    pub(super) overflowed: bool,
}

impl Log {
    /// Logs a write that can't wait for a collection. Long runs of such writes touch few objects,
    /// so once the log is almost full, their spans are widened in place of adding entries.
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
