//! The generational barrier and its remembered set.
//!
//! A minor collection does not scan old objects, so it must be told where they refer to young ones.
//! The invariant: every slot outside the nursery that refers into the nursery is in the remembered
//! set, or in a fresh large object. The set holds slots, not objects, so one store into a huge list
//! is cheap.

use super::buffer::Buffer;
use super::log::Span;
use super::space::Region;
use super::{RawHeap, WORD, Word};

/// A write of fewer slots is remembered slot by slot.
const SHORTEST_SPAN: usize = 16;
/// Adding a span searches the others, so beyond this many spans writes go slot by slot too.
const SOFT_SPAN_LIMIT: usize = 32;
/// The spans above the soft limit are for writes that find the slot buffer full.
const MAX_SPANS: usize = 2 * SOFT_SPAN_LIMIT;

/// The slots outside the nursery that may refer into it.
#[derive(Debug, Default)]
pub(super) struct RememberedSet {
    /// The nursery. Empty for a semispace heap, whose barrier therefore does nothing.
    pub(super) young: Region,
    /// The addresses of single slots.
    pub(super) slots: Buffer<usize>,
    /// Slots that were written together, as when a list's items move along.
    pub(super) spans: Vec<Span>,
    /// A slot was lost because the set was full. Only a major collection is then safe.
    pub(super) overflowed: bool,
}

impl RememberedSet {
    /// The memory budgeted for the set. An incremental heap gives half of it to the write log.
    pub(super) const fn cost(nursery: usize) -> usize {
        nursery / 4
    }

    /// Makes a set that takes `bytes`, and is nearly full at `max_soft_limit` slots or sooner.
    pub(super) fn new(young: Region, bytes: usize, max_soft_limit: usize) -> Option<RememberedSet> {
        let capacity = bytes / WORD;
        let slots = Buffer::new((capacity * 3 / 4).min(max_soft_limit), capacity)?;
        Some(RememberedSet { young, slots, spans: Vec::new(), overflowed: false })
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

    /// Records `span` as one entry, unless it is short or the set already has `max_spans` spans.
    fn try_add_span(&mut self, span: Span, max_spans: usize) -> bool {
        if span.words().len() < SHORTEST_SPAN {
            return false;
        }
        if span.merge_into(&mut self.spans).is_some() {
            return true;
        }
        let has_room = self.spans.len() < max_spans && self.spans.try_reserve(1).is_ok();
        if has_room {
            self.spans.push(span);
        }
        has_room
    }

    /// Whether storing `value` makes an old-to-young reference that the set lacks. A slot that
    /// already holds a young reference is in the set.
    #[inline(always)]
    unsafe fn must_remember(&self, slot: *mut Word, value: Word) -> bool {
        let young = self.young;
        // SAFETY: `slot` is valid, as the caller is about to store to it.
        young.is_target_of(value) && !young.holds(slot) && !young.is_target_of(unsafe { *slot })
    }

    /// Stores `value` and returns true, unless that would add to a set that is nearly full.
    ///
    /// # Safety
    /// `slot` is a root handle's or a current object's, and `value` is current.
    #[inline(always)]
    pub(super) unsafe fn try_store(&mut self, slot: *mut Word, value: Word) -> bool {
        // SAFETY: `slot` is writable, as its owner has not moved. Only a heap with a nursery has
        // slots to remember, and its buffer was made by `Buffer::new`.
        unsafe {
            if self.must_remember(slot, value) && !self.slots.try_push(slot.expose_provenance()) {
                return false;
            }
            *slot = value;
        }
        true
    }
}

impl RawHeap {
    /// Stores `value` through the barrier, even if the remembered set is nearly full.
    ///
    /// # Safety
    /// As for [`RememberedSet::try_store`].
    #[inline(always)]
    pub(super) unsafe fn store_and_remember(&mut self, slot: *mut Word, value: Word) {
        // SAFETY: `slot` belongs to a root handle or to an object that has not moved.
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
    /// `span` covers only slots of a current object.
    pub(super) unsafe fn remember_span(&mut self, span: Span) {
        let young = self.remembered.young;
        if young.is_empty()
            || young.holds(span.object.place(0))
            || self.remembered.try_add_span(span, SOFT_SPAN_LIMIT)
        {
            return;
        }
        for slot in span.words().map(|index| span.object.place(index)) {
            // SAFETY: `slot` lies in `span`, and so inside a current object.
            if young.is_target_of(unsafe { *slot }) {
                let set = &mut self.remembered;
                if set.slots.room() == 0 && set.try_add_span(span, MAX_SPANS) {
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

    /// Whether to collect at the next safepoint: a buffer is nearly full, or a step is due.
    #[inline(always)]
    pub fn wants_collection(&self) -> bool {
        self.remembered.slots.is_nearly_full()
            || self.log.spans.is_nearly_full()
            || self.pace.is_step_due
    }
}
