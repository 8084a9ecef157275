//! The hash table behind a map.
//!
//! ```text
//! header | extent | key value key value ... | buckets
//! ```
//!
//! The entries are in the order in which they were added, and a removed one has an absent key.
//! There are twice as many buckets as entries, probed linearly. A full bucket holds an entry's
//! index in its low bits, and the top bits of the key's hash above that, so a probe seldom reads
//! a key that is not the one it wants.

use cheney_gc::raw::{Layout, Object, Word};

use super::array::FIRST;
use super::{Hasher, kind, text};

const EMPTY: u32 = 0;
/// Unlike a full bucket's, its top bit is clear.
const REMOVED: u32 = 1;

/// The layout for a capacity, which is a power of two.
pub fn layout(capacity: usize) -> Option<Layout> {
    Layout::long(kind::TABLE.descriptor(), capacity.checked_mul(2)?, capacity.checked_mul(8)?)
}

/// A table. Its methods need it to be current.
#[derive(Clone, Copy)]
pub struct Table {
    object: Object,
    /// The number of buckets, less one.
    mask: u32,
}

/// Where a key was found.
#[derive(Clone, Copy)]
pub struct Found {
    bucket: *mut u32,
    /// The slot of the key. The value's is the next.
    pub key: *mut Word,
}

impl Found {
    #[inline(always)]
    pub fn value(self) -> *mut Word {
        self.key.wrapping_add(1)
    }

    /// # Safety
    /// The table is current.
    pub unsafe fn free_bucket(self) {
        // SAFETY: the bucket is one of the table's.
        unsafe { *self.bucket = REMOVED }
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
    pub fn capacity(self) -> usize {
        (self.mask as usize).div_ceil(2)
    }

    /// The slot of an entry's key. The value's is the next.
    #[inline(always)]
    pub fn key(self, entry: usize) -> *mut Word {
        self.object.word(FIRST + 2 * entry)
    }

    #[inline(always)]
    fn bucket(self, position: u32) -> *mut u32 {
        let buckets = self.object.word(FIRST + self.mask as usize + 1).cast::<u32>();
        buckets.wrapping_add((position & self.mask) as usize)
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
                if *bucket ^ hash <= self.mask {
                    let key = self.key((*bucket & self.mask) as usize);
                    if matches(*key) {
                        return Some(Found { bucket, key });
                    }
                } else if *bucket == EMPTY {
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
    pub unsafe fn find(self, key: Word, hasher: &Hasher) -> Option<Found> {
        // SAFETY: as the caller promises; and the table's keys are current too.
        unsafe {
            let Some(object) = key.object() else {
                return self.probe(hasher.immediate(key), |other| other == key);
            };
            let hash = Some(hasher.known(object)).filter(|&hash| hash != 0)?;
            let same_text = |other: Object| {
                kind::is_text(object.header())
                    && kind::is_text(other.header())
                    && text::are_equal(object, other)
            };
            self.probe(hash, |other| other == key || other.object().is_some_and(same_text))
        }
    }

    /// Gives an entry a bucket.
    ///
    /// # Safety
    /// The table is current, and the entry is within its capacity and has never had a bucket.
    #[inline(always)]
    pub unsafe fn index(self, entry: usize, hash: u32) {
        let mut position = hash;
        // SAFETY: each entry fills one bucket at most, so at least half of them are empty.
        unsafe {
            while *self.bucket(position) > REMOVED {
                position = position.wrapping_add(1);
            }
            *self.bucket(position) = hash & !self.mask | entry as u32;
        }
    }
}
