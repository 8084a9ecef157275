//! Sets of bytes.

use std::ops::{BitOr, RangeInclusive};

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct ByteSet([u64; 4]);

impl ByteSet {
    pub const ALL: ByteSet = ByteSet([u64::MAX; 4]);

    #[inline(always)]
    pub fn has(&self, byte: u8) -> bool {
        self.0[usize::from(byte / 64)] >> (byte % 64) & 1 == 1
    }

    pub fn meets(self, other: ByteSet) -> bool {
        self.0.iter().zip(other.0).any(|(ours, theirs)| ours & theirs != 0)
    }

    /// Tells whether the byte is new.
    #[inline]
    pub fn insert(&mut self, byte: u8) -> bool {
        let is_new = !self.has(byte);
        self.0[usize::from(byte / 64)] |= 1 << (byte % 64);
        is_new
    }

    pub fn of(ranges: impl IntoIterator<Item = RangeInclusive<u8>>) -> ByteSet {
        let mut set = ByteSet::default();
        ranges.into_iter().flatten().for_each(|byte| _ = set.insert(byte));
        set
    }

    pub fn without(self, other: ByteSet) -> ByteSet {
        ByteSet(std::array::from_fn(|word| self.0[word] & !other.0[word]))
    }
}

impl BitOr for ByteSet {
    type Output = ByteSet;

    fn bitor(self, other: ByteSet) -> ByteSet {
        ByteSet(std::array::from_fn(|word| self.0[word] | other.0[word]))
    }
}
