//! The two ways to count within an object.
//!
//! ```text
//!              header | extent | slot | slot | raw bytes
//! WordIndex      0        1       2      3      4...
//! SlotIndex                       0      1
//! ```

use std::ops::Add;

/// A word of an object, counted from its header.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct WordIndex(pub usize);

impl WordIndex {
    pub const HEADER: WordIndex = WordIndex(0);
}

impl Add<usize> for WordIndex {
    type Output = WordIndex;

    #[inline(always)]
    fn add(self, words: usize) -> WordIndex {
        WordIndex(self.0 + words)
    }
}

/// A slot of an object, counted from its first. [`super::Layout::word_of`] says where it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SlotIndex(pub usize);
