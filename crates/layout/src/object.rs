//! What all objects have in common. Nothing here is particular to Lox.
//!
//! ```text
//! short:       header | slots...
//! long:        header | extent | slot | slot | raw bytes...
//! WordIndex      0        1       2      3      4...
//! SlotIndex                       0      1
//!
//! header word: hash:32 | descriptor:24 | slots:7 | 1     127 slots means "long"
//! extent:      large:1 | slots:31 | raw bytes:32
//! ```
//!
//! The header's low bit is 1 so that the collector can tell it from a forwarding address.

use core::ops::Add;

/// The size of a word in bytes.
pub const WORD: usize = 8;

/// The bits that a reference has above its 48-bit address. They make it a NaN that arithmetic never
/// produces, and make references the largest signed words, so that one comparison finds them.
pub const TAG: u64 = 0x7FFF << 48;

/// The number that names a type of object. The collector's client decides what each one means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Descriptor(pub u32);

impl Descriptor {
    /// The number of descriptors that a header can tell apart.
    pub const LIMIT: usize = 1 << (u32::BITS - Header::DESCRIPTOR_SHIFT);

    /// The descriptor as an index into a table.
    #[inline(always)]
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

/// The lower half of a header word. It is never zero. Headers are ordered by their descriptors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct Header(pub u32);

impl Header {
    /// The number of bits below the descriptor.
    pub const DESCRIPTOR_SHIFT: u32 = 8;
    /// An object is long if its header has all these bits set.
    pub const LONG_BITS: u32 = (1 << Header::DESCRIPTOR_SHIFT) - 1;
    /// The most slots that a short object has.
    pub const MAX_SLOTS: usize = (Header::LONG_BITS >> 1) as usize - 1;
    /// On a little-endian machine, the byte offset of the header word's upper half. That half holds
    /// the object's hash, or the number of its replica.
    pub const UPPER_HALF_OFFSET: usize = WORD / 2;

    /// The header of an object that has this number of slots and no raw bytes.
    #[inline(always)]
    pub const fn short(descriptor: Descriptor, slots: usize) -> Header {
        debug_assert!(slots <= Header::MAX_SLOTS);
        Header(descriptor.0 << Header::DESCRIPTOR_SHIFT | (slots as u32) << 1 | 1)
    }

    /// The header of an object whose size is in its extent.
    #[inline(always)]
    pub const fn long(descriptor: Descriptor) -> Header {
        Header(descriptor.0 << Header::DESCRIPTOR_SHIFT | Header::LONG_BITS)
    }

    /// The object's type.
    #[inline(always)]
    pub const fn descriptor(self) -> Descriptor {
        Descriptor(self.0 >> Header::DESCRIPTOR_SHIFT)
    }

    /// Whether the object has an extent.
    #[inline(always)]
    pub const fn is_long(self) -> bool {
        self.short_slots() == Header::MAX_SLOTS + 1
    }

    /// The number of slots, if the object is short.
    #[inline(always)]
    pub const fn short_slots(self) -> usize {
        (self.0 as u8 >> 1) as usize
    }

    /// The word that holds the object's first slot.
    #[inline(always)]
    pub const fn first_slot(self) -> WordIndex {
        // Not a cast: rustc 1.95 can drop a comparison that is both cast and branched on.
        if self.is_long() { WordIndex::FIRST_LONG_SLOT } else { WordIndex::FIRST_SHORT_SLOT }
    }
}

/// The second word of a long object, which gives its size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extent(pub u64);

impl Extent {
    /// The flag of an object that lives outside the spaces, and is never moved.
    pub const LARGE: u64 = 1 << 63;
    /// The most slots that a long object has. It is also the mask that removes the flag from them.
    pub const MAX_SLOTS: u32 = i32::MAX as u32;
    /// On a little-endian machine, the byte offset in an object of the flag and the number of slots.
    pub const SLOTS_OFFSET: usize = WordIndex::EXTENT.0 * WORD + WORD / 2;

    /// The extent of an object that is not large.
    #[inline(always)]
    pub const fn new(slots: u32, raw_bytes: u32) -> Extent {
        Extent((slots as u64) << 32 | raw_bytes as u64)
    }

    /// The number of slots.
    #[inline(always)]
    pub const fn slots(self) -> u32 {
        ((self.0 & !Extent::LARGE) >> 32) as u32
    }

    /// The number of raw bytes.
    #[inline(always)]
    pub const fn raw_bytes(self) -> u32 {
        self.0 as u32
    }
}

/// A word of an object, counted from its header.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct WordIndex(pub usize);

#[allow(missing_docs, reason = "the module's drawing shows them")]
impl WordIndex {
    pub const HEADER: WordIndex = WordIndex(0);
    pub const EXTENT: WordIndex = WordIndex(1);
    pub const FIRST_SHORT_SLOT: WordIndex = WordIndex(1);
    pub const FIRST_LONG_SLOT: WordIndex = WordIndex(2);
}

impl Add<usize> for WordIndex {
    type Output = WordIndex;

    #[inline(always)]
    fn add(self, words: usize) -> WordIndex {
        WordIndex(self.0 + words)
    }
}

/// A slot of an object, counted from its first slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SlotIndex(pub usize);
