//! The hash table behind a map. [`cheney_layout::table`] draws its layout.
//!
//! A small table has a *tag* for each entry: the top byte of its key's hash. All the tags are
//! compared at once, and growing the table copies them with no hashing.
//!
//! A larger one has twice as many buckets as entries, probed linearly. A full bucket holds an entry's
//! index in its low bits, and the top bits of the key's hash above that, so a probe seldom reads
//! a key that is not the one it wants.

use cheney_gc::raw::{Layout, Object, RawHeap, WORD, Word, WordIndex};
pub use cheney_layout::table::*;

use super::array::FIRST;
use super::{LANES, Vector, kind, text};
use crate::runtime::value::{ABSENT, NIL};

/// A small table's tags are one vector, in which an unused tag is zero.
const MAX_SMALL: usize = LANES;

const BUCKET: usize = size_of::<u32>();
const EMPTY: u32 = 0;
/// Marks the bucket of a removed entry. Unlike a full bucket, it has its top bit clear.
const REMOVED: u32 = 1;

/// The layout for a capacity, which is a power of two.
#[inline(always)]
pub fn layout(capacity: usize) -> Option<Layout> {
    Layout::long(
        kind::TABLE.descriptor(),
        capacity.checked_mul(ENTRY_SLOTS)?,
        if capacity <= MAX_SMALL { LANES } else { capacity.checked_mul(WORD)? },
    )
}

#[inline(always)]
fn tag_of(hash: u32) -> u8 {
    hash.to_be_bytes()[0]
}

/// The raw words of a new small table whose entries have these hashes.
#[cfg(feature = "jit")]
pub fn tags(hashes: impl DoubleEndedIterator<Item = u32> + ExactSizeIterator) -> Option<[u64; 2]> {
    let is_small = hashes.len() <= MAX_SMALL;
    let tags = hashes.rfold(0, |tags, hash| tags << 8 | u128::from(tag_of(hash)));
    is_small.then_some([tags as u64, (tags >> 64) as u64])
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
    /// The position of the bucket, or in a small table the hash.
    position: u32,
    entry: usize,
}

impl Found {
    #[inline(always)]
    pub unsafe fn key(self) -> Word {
        // SAFETY: the entry is one of the table's.
        unsafe { *self.table.key(self.entry) }
    }

    #[inline(always)]
    pub unsafe fn value(self) -> Word {
        // SAFETY: the entry is one of the table's.
        unsafe { *self.table.key(self.entry).add(1) }
    }

    /// The value must be current too.
    #[inline(always)]
    pub unsafe fn set_value(self, heap: &mut RawHeap, value: Word) {
        // SAFETY: the entry is one of the table's.
        unsafe { heap.store(self.table.object, word_of_value(self.entry), value) }
    }

    pub unsafe fn remove(self, heap: &mut RawHeap) {
        let key = word_of_key(self.entry);
        // SAFETY: the bucket and the entry are the table's, and neither value is a reference.
        unsafe {
            match self.table.is_small() {
                true => self.table.flip_tag(heap, self.entry, tag_of(self.position)),
                false => self.table.set_bucket(heap, self.position, REMOVED),
            }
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
        self.mask as usize / 2 + 1
    }

    /// The address of an entry's key. The value's is the next.
    #[inline(always)]
    pub fn key(self, entry: usize) -> *const Word {
        self.object.word(word_of_key(entry))
    }

    #[inline(always)]
    pub fn is_small(self) -> bool {
        (self.mask as usize) < ENTRY_SLOTS * MAX_SMALL
    }

    /// The first of the raw words, which are the tags or the buckets.
    #[inline(always)]
    pub fn first_raw_word(self) -> WordIndex {
        FIRST + self.mask as usize + 1
    }

    /// # Safety
    /// The table is current and small.
    #[inline(always)]
    pub unsafe fn tags(self) -> Vector {
        // SAFETY: a small table has two raw words.
        unsafe { self.object.word(self.first_raw_word()).cast::<Vector>().read_unaligned() }
    }

    /// Sets an entry's tag if it is unused, or clears it if it is `tag`. It writes all the tags,
    /// because the processor can't forward a narrower store to the next search's load.
    #[inline(always)]
    unsafe fn flip_tag(self, heap: &mut RawHeap, entry: usize, tag: u8) {
        let first = self.first_raw_word();
        // SAFETY: the caller's table is current and small, so it has two raw words.
        unsafe {
            let flipped = self.tags().xor(Vector::in_lane(entry, tag));
            let edit = heap.edit(self.object, first, LANES / WORD);
            edit.word(first).cast::<Vector>().write_unaligned(flipped);
        }
    }

    /// # Safety
    /// The table is current and small.
    #[inline(always)]
    unsafe fn search_tags(self, hash: u32, matches: impl Fn(Word) -> bool) -> Option<Found> {
        // SAFETY: the caller's table is current and small.
        let mut marks = unsafe { self.tags() }.places_of(tag_of(hash));
        while marks != 0 {
            let entry = marks.trailing_zeros() as usize;
            // SAFETY: a hash has its top bit set, so its tag matches only the table's own entries.
            if matches(unsafe { *self.key(entry) }) {
                return Some(Found { table: self, position: hash, entry });
            }
            marks &= marks - 1;
        }
        None
    }

    /// Where a bucket is, in bytes from the table's start.
    #[inline(always)]
    fn offset_of_bucket(self, position: u32) -> usize {
        self.first_raw_word().0 * WORD + (position & self.mask) as usize * BUCKET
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
    /// The table is current, and not small.
    #[inline(always)]
    unsafe fn probe(self, hash: u32, matches: impl Fn(Word) -> bool) -> Option<Found> {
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

    /// The first entry that may have this hash, and whose key `matches`.
    ///
    /// # Safety
    /// The table is current.
    #[inline(always)]
    pub unsafe fn search(self, hash: u32, matches: impl Fn(Word) -> bool) -> Option<Found> {
        // SAFETY: the table is current, and each way is taken for its own size of table.
        unsafe {
            if self.is_small() {
                self.search_tags(hash, matches)
            } else {
                self.probe(hash, matches)
            }
        }
    }

    /// Looks for a key that has this hash. The key must not be `-0`.
    ///
    /// # Safety
    /// The table and the key are current.
    #[inline(always)]
    pub unsafe fn find(self, key: Word, hash: u32) -> Option<Found> {
        // SAFETY: the table and the key are current, and so are the table's keys.
        unsafe { self.search(hash, |other| other == key || text::have_same_bytes(key, other)) }
    }

    /// Gives an entry a tag or a bucket.
    ///
    /// # Safety
    /// The table is current, and the entry is within its capacity and has never had either.
    #[inline(always)]
    pub unsafe fn index(self, heap: &mut RawHeap, entry: usize, hash: u32) {
        let mut position = hash;
        // SAFETY: each entry fills one bucket at most, so at least half of them are empty.
        unsafe {
            if self.is_small() {
                return self.flip_tag(heap, entry, tag_of(hash));
            }
            while self.bucket(position) > REMOVED {
                position = position.wrapping_add(1);
            }
            self.set_bucket(heap, position, hash & !self.mask | entry as u32);
        }
    }
}
