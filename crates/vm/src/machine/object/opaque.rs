//! Opaque objects: the library's own, whose slots mean nothing to the machine.
//!
//! ```text
//! opaque:  header | extent | slots...
//! data:    header | index in the side table
//! ```
//!
//! An opaque object that needs a Rust value keeps a *data* object in one of its slots.

use cheney_gc::raw::{Header, Layout, SlotIndex, Word};

use super::array::FIRST;
use super::{HostData, kind};
use crate::machine::value::{Bits, NIL};
use crate::machine::{Machine, Result, Slot, Val};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum OpaqueKind {
    Regex,
    Match,
    OpenFile,
}

impl OpaqueKind {
    fn header(self) -> Header {
        match self {
            OpaqueKind::Regex => kind::REGEX,
            OpaqueKind::Match => kind::MATCH,
            OpaqueKind::OpenFile => kind::OPEN_FILE,
        }
    }

    /// What `type` gives.
    pub fn name(self) -> &'static str {
        kind::name(self.header().descriptor())
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Opaque<'m> {
    val: Val<'m>,
    pub kind: OpaqueKind,
}

impl<'m> Opaque<'m> {
    /// How many slots it has.
    #[cfg(feature = "regex")]
    pub fn len(self) -> usize {
        // SAFETY: an opaque object is a current object.
        self.val.word().object().map_or(0, |object| unsafe { object.layout().slots() })
    }

    /// A slot that it must have.
    #[inline]
    pub fn get(self, index: usize) -> Val<'m> {
        self.val.part(SlotIndex(index))
    }
}

impl<'m> Val<'m> {
    #[inline]
    pub fn as_opaque(self) -> Option<Opaque<'m>> {
        let kind = match self.header()? {
            kind::REGEX => OpaqueKind::Regex,
            kind::MATCH => OpaqueKind::Match,
            kind::OPEN_FILE => OpaqueKind::OpenFile,
            _ => return None,
        };
        Some(Opaque { val: self, kind })
    }
}

impl Machine {
    #[inline]
    pub fn opaque_at(&self, slot: Slot) -> Opaque<'_> {
        self.get(slot).as_opaque().expect("the slot was known to hold an opaque object")
    }

    /// Pushes an opaque object of the values in some slots, and then of some numbers or `nil`s.
    #[inline]
    pub fn opaque(
        &mut self,
        kind: OpaqueKind,
        parts: &[Slot],
        numbers: impl ExactSizeIterator<Item = Option<f64>>,
    ) -> Result<Slot> {
        let slots = parts.len() + numbers.len();
        let fresh = self.allocate_sized(Layout::long(kind.header().descriptor(), slots, 0))?;
        let numbers = numbers.map(|number| number.map_or(NIL, Word::number));
        let words = parts.iter().map(|&part| self.word(part)).chain(numbers);
        // SAFETY: the object was just made with that many slots, which may hold any values.
        unsafe {
            (0..slots).zip(words).for_each(|(index, word)| fresh.set(FIRST + index, word));
            Ok(self.realm.stack.push(fresh.reference()))
        }
    }

    /// Pushes an object that holds a Rust value, which owns so many bytes.
    pub fn data(&mut self, data: Box<dyn HostData>, owned: usize) -> Result<Slot> {
        let size = size_of_val(&*data);
        self.push_owner(Some(Layout::short(kind::DATA)), data, size, owned)
    }
}
