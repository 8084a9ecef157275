//! Opaque objects, which belong to the library. The runtime gives their slots no meaning.
//!
//! ```text
//! opaque:  header | extent | slots...
//! data:    header | index in the side table
//! ```
//!
//! An opaque object that needs a Rust value keeps a *data* object in one of its slots.

use cheney_gc::raw::{Header, Layout, Object, Word};

use super::array::FIRST;
use super::{HostValue, kind};
use crate::runtime::realm::Realm;
use crate::runtime::value::{Bits, NIL};
use crate::runtime::{Result, Runtime, Slot, Val};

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

    /// The name that the builtin `type` returns.
    pub fn name(self) -> &'static str {
        kind::name(self.header().descriptor())
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Opaque<'m> {
    realm: &'m Realm,
    object: Object,
    pub kind: OpaqueKind,
}

impl<'m> Opaque<'m> {
    /// The number of slots.
    #[inline(always)]
    pub fn len(self) -> usize {
        // SAFETY: an opaque object is a current object, and a long one.
        unsafe { self.object.long_layout().slots() }
    }

    /// Panics if the object has no such slot.
    #[inline(always)]
    pub fn get(self, index: usize) -> Val<'m> {
        assert!(index < self.len());
        // SAFETY: the object is current and has that slot, and what it holds is current.
        unsafe { self.realm.val(self.object.get(FIRST + index)) }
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
        Some(Opaque { realm: self.realm(), object: self.word().object()?, kind })
    }
}

impl Runtime {
    #[inline]
    pub fn opaque_at(&self, slot: Slot) -> Opaque<'_> {
        self.get(slot).as_opaque().expect("the slot was known to hold an opaque object")
    }

    /// Pushes an opaque object that holds the values in `parts`, and then `numbers`, with `nil` for
    /// `None`.
    #[inline]
    pub fn opaque(
        &mut self,
        kind: OpaqueKind,
        parts: &[Slot],
        numbers: impl ExactSizeIterator<Item = Option<f64>>,
    ) -> Result<Slot> {
        let slots = parts.len() + numbers.len();
        let fresh = self.allocate_sized(Layout::long(kind.header().descriptor(), slots, 0))?;
        // SAFETY: the object was just made with that many slots, which may hold any values.
        unsafe {
            for (index, &part) in parts.iter().enumerate() {
                fresh.set(FIRST + index, self.word(part));
            }
            for (index, number) in (parts.len()..slots).zip(numbers) {
                fresh.set(FIRST + index, number.map_or(NIL, Word::number));
            }
            Ok(self.realm.stack.push(fresh.reference()))
        }
    }

    /// Pushes a data object for `value`, which owns `owned` bytes.
    pub fn data(&mut self, value: HostValue, owned: usize) -> Result<Slot> {
        let size = size_of_val(&*value.data);
        self.push_owner(Some(Layout::short(kind::DATA)), value, size, owned)
    }
}
