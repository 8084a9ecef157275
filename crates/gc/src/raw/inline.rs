//! What machine code may do to a heap without calling it.
//!
//! The constants are offsets in bytes from the start of a [`RawHeap`], each of one 64-bit word on a
//! 64-bit machine. All those words may change in any call that can collect, and `ROOT_TABLE` also in one
//! that makes a root handle. Nothing else moves an object. Below, `object` and `slot` are
//! addresses, comparisons are unsigned, and *bail* means: change nothing more, and take the slow
//! path.
//!
//! # Allocating
//!
//! ```text
//! object = heap[FREE]
//! if object + bytes > heap[LIMIT]: bail
//! heap[FREE] = object + bytes
//! ```
//!
//! `bytes` is at most [`MAX_INLINE_BYTES`] for each object. Write every word before the heap is
//! next called, with zero in the header's upper half. Until then, writes to the object need no
//! barrier.
//!
//! # Writing to an object
//!
//! While [`RawHeap::logs_writes`], this barrier comes before *every* write: of a reference, a number,
//! raw bytes, or the header's lower half (word 0). One entry covers `count` words from word
//! `first`.
//!
//! ```text
//! if (upper half of the header, as an i32) > 0:        it has a replica
//!     entry = heap[LOG_NEXT]
//!     if entry >= heap[LOG_END]: bail
//!     entry[0] = object: u64, entry[8] = first: u32, entry[12] = count: u32
//!     heap[LOG_NEXT] = entry + 16
//! ```
//!
//! An entry for a word that is then not written does no harm, and the order of an entry and its
//! write does not matter. So an operation logs all its writes before it makes the first. Only a
//! collection makes a replica, so the test can be hoisted as far as the last call that can collect.
//!
//! In every heap, this barrier comes before a write of what may be a reference. In a semispace
//! heap, `YOUNG_BYTES` is zero.
//!
//! ```text
//! young(word) = word - heap[YOUNG_FIRST] < heap[YOUNG_BYTES]        wrapping
//!
//! if young(value) and not young(slot | TAG) and not young(*slot):
//!     entry = heap[REMEMBERED_NEXT]
//!     if entry >= heap[REMEMBERED_END]: bail
//!     *entry = slot
//!     heap[REMEMBERED_NEXT] = entry + 8
//! ```
//!
//! # Root handles
//!
//! Root handle `n` is at `heap[ROOT_TABLE] + 8 * n`. A write to one is never logged. Writing a reference
//! needs the test for `young` above, and other writes need no barrier.
//!
//! # Hashes
//!
//! If the upper half of the header is negative as an `i32`, it is the object's hash. Otherwise the
//! object has no hash yet, or its replica has it: call [`RawHeap::hash`]. Never write that half.

use std::mem::offset_of;

use super::{Client, RawHeap, Word, os};
use crate::Collection;

pub const FREE: usize = offset_of!(RawHeap, free);
pub const LIMIT: usize = offset_of!(RawHeap, limit);
pub const YOUNG_FIRST: usize = offset_of!(RawHeap, remembered.young.first);
pub const YOUNG_BYTES: usize = offset_of!(RawHeap, remembered.young.bytes);
pub const REMEMBERED_NEXT: usize = offset_of!(RawHeap, remembered.slots.next);
pub const REMEMBERED_END: usize = offset_of!(RawHeap, remembered.slots.nearly_full);
pub const LOG_NEXT: usize = offset_of!(RawHeap, log.spans.next);
pub const LOG_END: usize = offset_of!(RawHeap, log.spans.nearly_full);
pub const ROOT_TABLE: usize = offset_of!(RawHeap, root_table.start);

/// No object of this size is a large one, however low the memory limit.
pub const MAX_INLINE_BYTES: usize = 1016;

/// The slow paths that machine code calls.
impl RawHeap {
    #[inline]
    pub fn has_room_to_bump(&self, bytes: usize) -> bool {
        self.free + bytes <= self.limit
    }

    /// Collects if need be, so that `bytes`, at most a few kilobytes, can be bumped and no
    /// collection is wanted. Returns false on failure, and leaves the error to the next
    /// [`RawHeap::allocate`].
    #[must_use]
    pub fn make_room_to_bump(&mut self, bytes: usize, client: &mut dyn Client) -> bool {
        if self.intercepts_allocations() || self.apply_test_aids(client).is_err() {
            return false;
        }
        if self.wants_collection() {
            self.collect(Collection::Minor, client);
        }
        if bytes > self.end - self.free && self.collect_to_bump(bytes, client).is_err() {
            self.fail_soon_if_full();
            return false;
        }
        self.set_limit();
        if self.config.stress > 0 {
            self.limit = self.free + bytes;
            os::asan_unpoison(self.free, bytes);
        }
        self.has_room_to_bump(bytes)
    }

    /// Adds a slot to the remembered set, even if that is nearly full.
    ///
    /// # Safety
    /// `slot` is a root handle's, or belongs to a current object that is not young.
    pub unsafe fn remember_slot(&mut self, slot: *mut Word) {
        self.remember(slot);
    }

    /// What `heap[ROOT_TABLE]` holds.
    #[inline]
    pub fn root_table_address(&self) -> usize {
        self.root_table.start
    }
}
