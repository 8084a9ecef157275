//! Writing to objects. This file has every way to do it.
//!
//! An [`Object`] can only be read. Writing needs a [`Fresh`], which allocation returns, or an
//! [`Edit`], which the heap returns once it has logged the write. There are two write barriers. The
//! log records every write to an object that has a replica, and the remembered set records young
//! references stored in old objects. No write ever collects.
//!
//! A method whose name starts with `try_` makes no calls, and refuses if a buffer is nearly full.
//! The others never fail, but the client should soon check [`RawHeap::wants_collection`].

use std::ops::Range;
use std::slice;

use super::log::Span;
use super::{Header, Layout, Object, RawHeap, WORD, Word, WordIndex};

/// The object that was allocated last. Until the heap is next asked for memory or to collect, any
/// current word may be written to its slots, and anything to its raw bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fresh(pub(super) Object);

impl Fresh {
    #[inline(always)]
    pub fn object(self) -> Object {
        self.0
    }

    #[inline(always)]
    pub fn reference(self) -> Word {
        Word::reference(self.0)
    }

    /// The next object, when one [`RawHeap::bump`] took the room for several.
    #[inline(always)]
    pub fn after(self, layout: Layout) -> Fresh {
        Fresh(Object::at(self.0.address() + layout.bytes()))
    }

    /// The address of a word, for writing.
    #[inline(always)]
    pub fn word(self, index: WordIndex) -> *mut Word {
        self.0.place(index.0)
    }

    /// # Safety
    /// The object is still fresh and has that word. If it is a slot, the value is current.
    #[inline(always)]
    pub unsafe fn set(self, index: WordIndex, value: Word) {
        // SAFETY: the word lies within the object, and a fresh object needs no barrier.
        unsafe { self.word(index).write(value) }
    }

    /// Writes the header, and the extent of a long object.
    ///
    /// # Safety
    /// `layout.bytes()` were just taken here.
    #[inline(always)]
    pub unsafe fn write_header(self, layout: Layout) {
        // SAFETY: the allocation has room for the header and the extent of `layout`.
        unsafe { self.0.write_header(layout) }
    }
}

/// Permission to change some words of an object, until the heap next collects. A reference must
/// still go through [`RawHeap::try_store_in`].
#[derive(Clone, Copy, Debug)]
pub struct Edit(Span);

impl Edit {
    /// The address of one of the words, for writing anything but a reference.
    #[inline(always)]
    pub fn word(self, index: WordIndex) -> *mut Word {
        debug_assert!(self.0.words().contains(&index.0));
        self.0.object.place(index.0)
    }

    /// # Safety
    /// The edit covers `index`. If that word is a slot, `value` is not a reference.
    #[inline(always)]
    pub unsafe fn set(self, index: WordIndex, value: Word) {
        // SAFETY: the edit has logged this word, and only references need the remembered set.
        unsafe { self.word(index).write(value) }
    }

    /// # Safety
    /// The edit covers the header, and the new one gives the object the same size. The object
    /// is short or has a slot, since writes to large objects of bytes alone are not logged.
    #[inline(always)]
    pub unsafe fn set_header(self, header: Header) {
        debug_assert_eq!(self.0.first, 0);
        // SAFETY: the edit has logged the header, and the object's size does not change.
        unsafe { self.0.object.set_header(header) }
    }
}

/// Each of these methods requires a current object that has the words named, and current values.
impl RawHeap {
    /// Logs that `count` words from `first` on are going to change.
    #[inline(always)]
    pub unsafe fn edit(&mut self, object: Object, first: WordIndex, count: usize) -> Edit {
        let span = Span::new(object, first, count);
        // SAFETY: the object is current.
        unsafe {
            debug_assert!(span.words().end <= object.layout().words());
            if object.has_replica() {
                self.log_now(span);
            }
        }
        Edit(span)
    }

    #[cold]
    fn log_now(&mut self, span: Span) {
        self.log.add(span);
        self.set_limit();
    }

    #[inline(always)]
    pub unsafe fn try_edit(
        &mut self,
        object: Object,
        first: WordIndex,
        count: usize,
    ) -> Option<Edit> {
        let span = Span::new(object, first, count);
        // SAFETY: the object is current, and the log has room whenever there are replicas.
        unsafe {
            debug_assert!(span.words().end <= object.layout().words());
            if object.has_replica() {
                std::hint::cold_path();
                return self.log.spans.try_push(span).then_some(Edit(span));
            }
        }
        Some(Edit(span))
    }

    /// Stores any value to a slot.
    #[inline(always)]
    pub unsafe fn store(&mut self, object: Object, index: WordIndex, value: Word) {
        // SAFETY: `index` is a slot of a current object, and the store passes both barriers.
        unsafe {
            debug_assert!(object.layout().has_slot_at(index));
            let slot = self.edit(object, index, 1).word(index);
            self.store_and_remember(slot, value);
        }
    }

    /// Like [`RawHeap::store`], but returns false if a barrier's buffer is nearly full.
    #[inline(always)]
    #[must_use]
    pub unsafe fn try_store(&mut self, object: Object, index: WordIndex, value: Word) -> bool {
        // SAFETY: `index` is a slot of a current object, and the edit covers that slot.
        unsafe {
            let Some(edit) = self.try_edit(object, index, 1) else { return false };
            self.try_store_in(edit, index, value)
        }
    }

    /// Stores any value to a slot that `edit` covers, unless the remembered set is nearly full.
    #[inline(always)]
    #[must_use]
    pub unsafe fn try_store_in(&mut self, edit: Edit, index: WordIndex, value: Word) -> bool {
        // SAFETY: an edit lasts only until the next collection, so its object is current.
        unsafe {
            debug_assert!(edit.0.object.layout().has_slot_at(index));
            self.remembered.try_store(edit.word(index), value)
        }
    }

    /// Stores a raw word, or stores to a slot a value that is not a reference.
    #[inline(always)]
    pub unsafe fn store_plain(&mut self, object: Object, index: WordIndex, value: Word) {
        // SAFETY: the object is current and has this word, and `value` needs no remembering.
        unsafe { self.edit(object, index, 1).set(index, value) }
    }

    /// Replaces an object's header. The requirements of [`Edit::set_header`] apply.
    #[inline(always)]
    pub unsafe fn set_header(&mut self, object: Object, header: Header) {
        // SAFETY: the edit covers the header, and `header` keeps the object's size.
        unsafe { self.edit(object, WordIndex::HEADER, 1).set_header(header) }
    }

    /// Borrows raw bytes for writing. `bytes` is counted from the object's start.
    #[inline(always)]
    pub unsafe fn bytes_mut(&mut self, object: Object, bytes: Range<usize>) -> &mut [u8] {
        let first = bytes.start / WORD;
        // SAFETY: the range lies in a current object, and the borrow prevents collections.
        unsafe {
            self.edit(object, WordIndex(first), bytes.end.div_ceil(WORD) - first);
            slice::from_raw_parts_mut(object.place(0).cast::<u8>().add(bytes.start), bytes.len())
        }
    }

    /// Lets `write` put any values in `count` slots. The barriers record them as one span.
    #[inline]
    pub unsafe fn write_slots(
        &mut self,
        object: Object,
        first: WordIndex,
        count: usize,
        write: impl FnOnce(&mut [Word]),
    ) {
        // SAFETY: the slots lie within a current object, and both barriers record the span.
        unsafe {
            let Edit(span) = self.edit(object, first, count);
            write(slice::from_raw_parts_mut(object.place(first.0), count));
            self.remember_span(span);
        }
    }

    /// Copies slots from one object to another, or within one.
    pub unsafe fn copy_slots(
        &mut self,
        (source, from): (Object, WordIndex),
        (target, to): (Object, WordIndex),
        count: usize,
    ) {
        // SAFETY: both runs of slots lie within current objects, and `copy_from` allows overlap.
        unsafe {
            let Edit(span) = self.edit(target, to, count);
            target.place(to.0).copy_from(source.word(from), count);
            if !self.is_clean(source) {
                self.remember_span(span);
            }
        }
    }

    /// Puts one value in `count` slots.
    #[inline]
    pub unsafe fn fill_slots(
        &mut self,
        object: Object,
        first: WordIndex,
        count: usize,
        value: Word,
    ) {
        // SAFETY: the slots lie within a current object, and are remembered if `value` is young.
        unsafe {
            let Edit(span) = self.edit(object, first, count);
            slice::from_raw_parts_mut(object.place(first.0), count).fill(value);
            if self.remembered.young.is_target_of(value) {
                self.remember_span(span);
            }
        }
    }

    /// An object's hash, which travels with it. It is zero until it is set.
    #[inline(always)]
    pub unsafe fn hash(&self, object: Object) -> u32 {
        // SAFETY: the object is current.
        unsafe { *self.hash_holder(object).upper_half() }
    }

    /// The hash must have its top bit set.
    #[inline(always)]
    pub unsafe fn set_hash(&self, object: Object, hash: u32) {
        debug_assert!((hash as i32) < 0);
        // SAFETY: the object is current, and no Rust reference ever covers a header.
        unsafe { *self.hash_holder(object).upper_half() = hash }
    }
}
