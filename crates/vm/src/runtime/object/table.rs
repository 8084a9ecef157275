//! The hash table behind a map. [`cheney_layout::table`] draws its layout.
//!
//! There are twice as many buckets as entries, probed linearly. A full bucket holds an entry's
//! index in its low bits, and the top bits of the key's hash above that, so a probe seldom reads
//! a key that is not the one it wants.

use cheney_gc::raw::{Layout, Object, RawHeap, WORD, Word, WordIndex};
pub use cheney_layout::table::*;

use super::array::FIRST;
use super::{Hasher, kind, text};
use crate::runtime::value::{ABSENT, NIL};

const BUCKET: usize = size_of::<u32>();
const EMPTY: u32 = 0;
/// Marks the bucket of a removed entry. Unlike a full bucket, it has its top bit clear.
const REMOVED: u32 = 1;

/// The layout for a capacity, which is a power of two.
pub fn layout(capacity: usize) -> Option<Layout> {
    Layout::long(
        kind::TABLE.descriptor(),
        capacity.checked_mul(ENTRY_SLOTS)?,
        capacity.checked_mul(WORD)?,
    )
}

/// The raw words of a new table whose entries have these hashes, as [`Table::index`] would leave them.
pub fn buckets(hashes: impl Iterator<Item = u32>, capacity: usize) -> Option<Vec<u64>> {
    let (mut buckets, mask) = (vec![EMPTY; 2 * capacity], u32::try_from(2 * capacity - 1).ok()?);
    for (entry, hash) in (0..).zip(hashes) {
        let mut positions = (0..=mask).map(|step| (hash.wrapping_add(step) & mask) as usize);
        let free = positions.find(|&position| buckets[position] == EMPTY)?;
        buckets[free] = hash & !mask | entry;
    }
    Some(buckets.chunks(2).map(|pair| u64::from(pair[1]) << 32 | u64::from(pair[0])).collect())
}

/// A table. Its methods need it to be current.
#[derive(Clone, Copy)]
pub struct Table {
    object: Object,
    /// The number of buckets, less one.
    mask: u32,
}

/// Where a key was found. Its methods need the table to be current.
#[derive(Clone, Copy)]
pub struct Found {
    table: Table,
    position: u32,
    entry: usize,
}

impl Found {
    #[inline(always)]
    pub unsafe fn value(self) -> Word {
        // SAFETY: the entry is one of the table's.
        unsafe { *self.table.key(self.entry).add(1) }
    }

    /// The object and the word that hold the value.
    #[inline(always)]
    pub(super) fn place_of_value(self) -> (Object, WordIndex) {
        (self.table.object, word_of_value(self.entry))
    }

    pub unsafe fn remove(self, heap: &mut RawHeap) {
        let key = word_of_key(self.entry);
        // SAFETY: the bucket and the entry are the table's, and neither value is a reference.
        unsafe {
            self.table.set_bucket(heap, self.position, REMOVED);
            let edit = heap.edit(self.table.object, key, 2);
            edit.set(key, ABSENT);
            edit.set(key + 1, NIL);
        }
    }
}

impl Table {
    /// # Safety
    /// The object is a current table.
    #[inline(always)]
    pub unsafe fn new(object: Object) -> Table {
        // SAFETY: a table is long.
        Table { object, mask: unsafe { object.long_layout().slots() } as u32 - 1 }
    }

    #[inline(always)]
    pub fn object(self) -> Object {
        self.object
    }

    #[inline(always)]
    pub fn capacity(self) -> usize {
        (self.mask as usize).div_ceil(2)
    }

    /// The address of an entry's key. The value's is the next.
    #[inline(always)]
    pub fn key(self, entry: usize) -> *const Word {
        self.object.word(word_of_key(entry))
    }

    /// Where a bucket is, in bytes from the table's start.
    #[inline(always)]
    fn offset_of_bucket(self, position: u32) -> usize {
        (FIRST.0 + self.mask as usize + 1) * WORD + (position & self.mask) as usize * BUCKET
    }

    #[inline(always)]
    unsafe fn bucket(self, position: u32) -> u32 {
        let start = self.object.word(WordIndex::HEADER).cast::<u32>();
        // SAFETY: the caller's table is current, and any position is masked to one of its buckets.
        unsafe { *start.byte_add(self.offset_of_bucket(position)) }
    }

    #[inline(always)]
    unsafe fn set_bucket(self, heap: &mut RawHeap, position: u32, bucket: u32) {
        let offset = self.offset_of_bucket(position);
        // SAFETY: the caller's table is current, and the offset is masked to one of its buckets.
        let bytes = unsafe { heap.bytes_mut(self.object, offset..offset + BUCKET) };
        bytes.copy_from_slice(&bucket.to_ne_bytes());
    }

    /// # Safety
    /// The table is current.
    #[inline(always)]
    pub unsafe fn probe(self, hash: u32, matches: impl Fn(Word) -> bool) -> Option<Found> {
        let mut position = hash;
        // SAFETY: a full bucket names an entry of this table. At least half the buckets are
        // empty, so the loop ends.
        unsafe {
            loop {
                let bucket = self.bucket(position);
                if bucket ^ hash <= self.mask {
                    let entry = (bucket & self.mask) as usize;
                    if matches(*self.key(entry)) {
                        return Some(Found { table: self, position, entry });
                    }
                } else if bucket == EMPTY {
                    return None;
                }
                position = position.wrapping_add(1);
            }
        }
    }

    /// Looks for a key, which must not be `-0`.
    ///
    /// # Safety
    /// The table and the key are current.
    #[inline(always)]
    pub unsafe fn find(self, key: Word, hasher: &Hasher, heap: &RawHeap) -> Option<Found> {
        // SAFETY: the table and the key are current.
        unsafe {
            let hash =
                key.object().map_or_else(|| hasher.immediate(key), |it| hasher.known(heap, it));
            (hash != 0).then(|| self.find_hashed(key, hash))?
        }
    }

    /// Like [`Table::find`], given the key's hash.
    ///
    /// # Safety
    /// The table and the key are current.
    #[inline(always)]
    pub unsafe fn find_hashed(self, key: Word, hash: u32) -> Option<Found> {
        // SAFETY: the table and the key are current, and so are the table's keys. Bytes are
        // compared only if both headers say that the objects have some.
        unsafe {
            let same_bytes = |(object, other): (Object, Object)| {
                kind::is_compared_by_bytes(object.header())
                    && kind::is_compared_by_bytes(other.header())
                    && kind::is_text(object.header()) == kind::is_text(other.header())
                    && text::are_equal(object, other)
            };
            self.probe(hash, |other| {
                other == key || key.object().zip(other.object()).is_some_and(same_bytes)
            })
        }
    }

    /// Gives an entry a bucket.
    ///
    /// # Safety
    /// The table is current, and the entry is within its capacity and has never had a bucket.
    #[inline(always)]
    pub unsafe fn index(self, heap: &mut RawHeap, entry: usize, hash: u32) {
        let mut position = hash;
        // SAFETY: each entry fills one bucket at most, so at least half of them are empty.
        unsafe {
            while self.bucket(position) > REMOVED {
                position = position.wrapping_add(1);
            }
            self.set_bucket(heap, position, hash & !self.mask | entry as u32);
        }
    }
}
