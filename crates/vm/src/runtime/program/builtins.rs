//! The builtins: what the host has registered, and what has been made of the library.

use std::any::TypeId;

use cheney_gc::raw::{Descriptor, RootHandle, Tracer};
use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexMap;

use crate::runtime::{Definition, Description, Library, Name};

/// A part of the library that scripts see as an object, such as `math`.
#[derive(Clone, Copy)]
pub(crate) struct Namespace {
    pub name: &'static str,
    pub members: &'static [Definition],
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Key {
    /// The address of a [`Definition`], or of a host type's function.
    Address(usize),
    /// A function or class of the prelude.
    Prelude(&'static str),
    /// The string that `type()` gives.
    TypeName(&'static str),
    /// The class of the host's records that have this name.
    Record(&'static str),
    /// The map from the name of each record class to that class.
    RecordClasses,
    /// The map of the values that the host keeps by name.
    KeptValues,
    /// The map from recently used patterns to their compiled forms.
    #[cfg(feature = "regex")]
    RegexCache,
}

impl Key {
    pub fn of(definition: &'static Definition) -> Key {
        Key::Address(std::ptr::from_ref(definition).addr())
    }
}

/// The builtins that exist so far. All of them are roots.
#[derive(Clone)]
pub(crate) struct Builtins {
    pub library: &'static Library,
    pub registered: IndexMap<Name, RootHandle, RandomState>,
    /// A digest of each registered value as it was at registration, by the value's root handle.
    pub digests: HashMap<RootHandle, u64>,
    pub made: IndexMap<Key, RootHandle, RandomState>,
    pub host_types: HashMap<TypeId, Descriptor>,
    pub prelude: Option<Descriptor>,
    pub descriptions: Vec<Description>,
}

impl Builtins {
    pub fn new(library: &'static Library) -> Builtins {
        let (registered, digests, made, host_types, descriptions) = Default::default();
        Builtins { library, registered, digests, made, host_types, prelude: None, descriptions }
    }

    pub fn root_handles(&self) -> impl Iterator<Item = RootHandle> {
        self.registered.values().chain(self.made.values()).copied()
    }

    pub fn trace(&self, tracer: &mut dyn Tracer) {
        self.root_handles().for_each(|root| tracer.root_handle(root));
        self.host_types.values().chain(&self.prelude).for_each(|&kept| tracer.descriptor(kept));
    }
}
