//! The generational barrier and its remembered set.
//!
//! A minor collection does not look at old objects, so it must be told where they refer to young
//! ones. The invariant: every slot outside the nursery that refers into it is in the set, or in
//! a fresh large object. The set holds slots, not objects, so one store into a huge list is cheap.

use super::buffer::Buffer;
use super::log::Span;
use super::space::Region;
use super::{RawHeap, WORD, Word};

/// A write of fewer slots is remembered slot by slot.
const SHORTEST_SPAN: usize = 16;
/// Each new span is looked for among the others, so past this many a write goes slot by slot too.
const USUAL_SPANS: usize = 32;
/// The rest are for writes that fill the set, which by then has asked for a collection.
const MOST_SPANS: usize = 2 * USUAL_SPANS;

/// The slots outside the nursery that may refer into it.
#[derive(Debug, Default)]
pub(super) struct Remembered {
    /// The nursery. Empty for a semispace heap, whose barrier therefore does nothing.
    pub(super) young: Region,
    /// The addresses of single slots.
    pub(super) slots: Buffer<usize>,
    /// Slots that were written together, as when a list's items move along.
    pub(super) spans: Vec<Span>,
    /// A slot did not fit. Only a major collection, which needs no set, is then safe.
    pub(super) overflowed: bool,
}

impl Remembered {
    /// The bytes that the set for a nursery takes. In an incremental heap, the log has half of them.
    pub(super) const fn cost(nursery: usize) -> usize {
        nursery / 4
    }

    /// A set that takes `bytes`, and is nearly full at `most_usual` slots or sooner.
    pub(super) fn new(young: Region, bytes: usize, most_usual: usize) -> Option<Remembered> {
        let capacity = bytes / WORD;
        let slots = Buffer::new((capacity * 3 / 4).min(most_usual), capacity)?;
        Some(Remembered { young, slots, spans: Vec::new(), overflowed: false })
    }

    pub(super) fn clear(&mut self) {
        self.slots.truncate(0);
        self.spans.clear();
        self.overflowed = false;
    }

    /// The addresses of all the slots. Some may come more than once.
    pub(super) fn all(&self) -> impl Iterator<Item = *mut Word> {
        let single = self.slots.entries().iter().copied();
        let spanned = |span: &Span| {
            let object = span.object;
            span.words().map(move |index| object.place(index))
        };
        single.map(std::ptr::with_exposed_provenance_mut).chain(self.spans.iter().flat_map(spanned))
    }

    /// Remembers a span as one, unless it is short or that would make more than `most`.
    fn try_add_span(&mut self, span: Span, most: usize) -> bool {
        if span.words().len() < SHORTEST_SPAN {
            return false;
        }
        if span.merge_into(&mut self.spans).is_some() {
            return true;
        }
        let has_room = self.spans.len() < most && self.spans.try_reserve(1).is_ok();
        if has_room {
            self.spans.push(span);
        }
        has_room
    }

    /// Whether a store would make a reference from old to young that the set doesn't know of.
    /// A slot that holds a young reference already is known.
    #[inline(always)]
    unsafe fn must_learn(&self, slot: *mut Word, value: Word) -> bool {
        let young = self.young;
        // SAFETY: the caller is about to store to the slot.
        young.is_target_of(value) && !young.holds(slot) && !young.is_target_of(unsafe { *slot })
    }

    /// Stores, unless that would add to a set that is nearly full. Tells whether it stored.
    ///
    /// # Safety
    /// The slot is a cell or belongs to a current object, and the value is current.
    #[inline(always)]
    pub(super) unsafe fn try_store(&mut self, slot: *mut Word, value: Word) -> bool {
        // SAFETY: as the caller promises. Only a heap with a nursery has anything to learn, and
        // its set has room.
        unsafe {
            if self.must_learn(slot, value) && !self.slots.try_push(slot.expose_provenance()) {
                return false;
            }
            *slot = value;
        }
        true
    }
}

impl RawHeap {
    /// Stores, even if the set is nearly full.
    ///
    /// # Safety
    /// As for [`Remembered::try_store`].
    #[inline(always)]
    pub(super) unsafe fn store_and_remember(&mut self, slot: *mut Word, value: Word) {
        // SAFETY: as the caller promises.
        unsafe {
            if !self.remembered.try_store(slot, value) {
                self.remember(slot);
                *slot = value;
            }
        }
    }

    #[inline(never)]
    pub(super) fn remember(&mut self, slot: *mut Word) {
        self.remembered.overflowed |= !self.remembered.slots.push(slot.expose_provenance());
        self.set_limit();
    }

    /// Remembers slots that have been written together, whatever they now hold.
    ///
    /// # Safety
    /// They are slots of a current object.
    pub(super) unsafe fn remember_span(&mut self, span: Span) {
        let young = self.remembered.young;
        if young.is_empty()
            || young.holds(span.object.place(0))
            || self.remembered.try_add_span(span, USUAL_SPANS)
        {
            return;
        }
        for slot in span.words().map(|index| span.object.place(index)) {
            // SAFETY: as the caller promises.
            if young.is_target_of(unsafe { *slot }) {
                let set = &mut self.remembered;
                if set.slots.room() == 0 && set.try_add_span(span, MOST_SPANS) {
                    return;
                }
                self.remember(slot);
            }
        }
    }

    /// Whether a current object is sure to refer to nothing young.
    pub(super) fn is_clean(&self, object: super::Object) -> bool {
        let set = &self.remembered;
        set.slots.entries().is_empty()
            && set.spans.is_empty()
            && !set.young.holds(object.place(0))
            && self.large.fresh().next().is_none()
    }

    /// Whether the client should collect at its next safe point, as a buffer is nearly full or
    /// a step is due.
    #[inline(always)]
    pub fn wants_collection(&self) -> bool {
        self.remembered.slots.is_nearly_full()
            || self.log.spans.is_nearly_full()
            || self.pace.is_step_due
    }
}
