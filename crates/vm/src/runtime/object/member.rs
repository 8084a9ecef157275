//! Members: what a name can mean on a value.

use cheney_gc::raw::{Descriptor, RootHandle};

use super::{Method, Place};
use crate::runtime::descriptors::{Descriptors, Entry};

/// What a name was found to be.
#[derive(Clone, Copy)]
pub(crate) enum Member {
    Field(Place),
    /// The field in an instance's dictionary whose key has this number.
    InDictionary(usize),
    Method(Method),
    /// A module's global.
    Global(RootHandle),
    /// A member of a part of the library, which never changes.
    Constant(RootHandle),
    /// A native method.
    Native(RootHandle),
    /// A method of the prelude, by its index in the receiver's table.
    Prelude(usize),
    /// A host type's function that gives the property.
    Getter(RootHandle),
    /// A name that is left to a host type's fallback. The slot holds it as a string.
    Unknown(crate::runtime::Slot),
}

impl Descriptors {
    /// What `name` means for every instance of the shape `owner`, or for the module `owner`. Once a
    /// name has a meaning, that never changes, so it can be cached.
    pub(crate) fn member(&self, owner: Descriptor, name: &str) -> Option<Member> {
        match self.get(owner)? {
            Entry::Shape(shape) => {
                let method = || self.class(shape.class).methods.get(name).map(Member::Method);
                // Some instances have that name in their dictionaries, and others may not.
                let is_uncertain = shape.number_in_dictionary(name).is_some();
                shape
                    .find(name, self)
                    .map(Member::Field)
                    .or_else(|| method().filter(|_| !is_uncertain))
            }
            Entry::Module(module) => module.member(name).map(Member::Global),
            _ => None,
        }
    }
}
