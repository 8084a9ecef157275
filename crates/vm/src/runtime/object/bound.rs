//! Bound methods. [`cheney_layout::bound`] draws their layout.

use cheney_gc::raw::{Descriptor, Word};
pub(super) use cheney_layout::bound::*;

use super::{Method, kind};
use crate::runtime::value::{Bits, NIL};
use crate::runtime::{Definition, Result, Runtime, Slot, Val, View};

/// What a bound method calls.
#[derive(Clone, Copy)]
pub(crate) enum Bound<'m> {
    Method(Method),
    Native(Val<'m>),
    Prelude(&'static Definition),
}

impl<'m> Bound<'m> {
    pub(crate) fn view(self, bound: Val<'m>) -> View<'m> {
        match self {
            Bound::Method(method) => bound.view_function(method.function),
            Bound::Native(native) => native.view(),
            Bound::Prelude(definition) => View::Native(definition.name),
        }
    }
}

impl<'m> Val<'m> {
    pub(crate) fn as_bound(self) -> Option<Bound<'m>> {
        self.object_with(kind::BOUND)?;
        let (function, owner) = (self.part_at(FUNCTION), self.part_at(OWNER));
        Some(if function.word().object().is_some() {
            Bound::Native(function)
        } else if owner.is_nil() {
            Bound::Prelude(&self.receiver().library_methods()[function.word().count()])
        } else {
            let descriptor = |part: Val| Descriptor(part.word().count() as u32);
            Bound::Method(Method { function: descriptor(function), owner: descriptor(owner) })
        })
    }

    /// The receiver of a bound method.
    pub(crate) fn receiver(self) -> Val<'m> {
        self.part_at(RECEIVER)
    }
}

impl Runtime {
    /// Binds a method of the receiver's class, or of one of its ancestors.
    pub(crate) fn bind_method(&mut self, receiver: Slot, method: Method) -> Result<Slot> {
        let [function, owner] = [method.function, method.owner]
            .map(|descriptor| self.immediate(Word::from_count(descriptor.index())));
        // SAFETY: the two counts are a method's descriptors, which the receiver's class keeps
        // alive.
        unsafe { self.push_record(kind::BOUND, &[receiver, function, owner]) }
    }

    pub(crate) fn bind_native(&mut self, receiver: Slot, native: Slot) -> Result<Slot> {
        // SAFETY: the code that calls a bound method checks the function's type.
        unsafe { self.push_record(kind::BOUND, &[receiver, native, self.immediate(NIL)]) }
    }

    /// Binds the prelude method at an index in the receiver's table.
    pub(crate) fn bind_prelude(&mut self, receiver: Slot, index: usize) -> Result<Slot> {
        let index = self.immediate(Word::from_count(index));
        // SAFETY: the index is checked when it is used.
        unsafe { self.push_record(kind::BOUND, &[receiver, index, self.immediate(NIL)]) }
    }
}
