//! The contents of a slot.

use super::Object;

/// A reference to an object, or 64 bits that the collector leaves alone.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(transparent)]
pub struct Word(pub u64);

impl Word {
    pub(super) const TAG: u64 = cheney_layout::object::TAG;

    /// What dead memory is filled with. As a header it is a broken heart, and as a slot a
    /// reference, and both lead to an address that is never mapped.
    pub(super) const POISON: Word = Word(Word::TAG | 0xDE8);

    #[inline(always)]
    pub fn reference(object: Object) -> Word {
        Word(object.address() as u64 | Word::TAG)
    }

    /// The object that this word refers to, if any. References are the largest signed words,
    /// so one comparison finds them.
    #[inline(always)]
    pub fn object(self) -> Option<Object> {
        (self.0 as i64 >= Word::TAG as i64).then(|| Object::at((self.0 - Word::TAG) as usize))
    }
}
