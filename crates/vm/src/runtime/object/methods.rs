//! A class's table of methods. A subclass starts with a copy of its superclass's, so a lookup never
//! climbs the line of ancestors.

use cheney_gc::raw::Descriptor;
use foldhash::fast::RandomState;
use indexmap::IndexMap;

use crate::runtime::Name;

/// A method, and the class that defines it, whose captures it uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Method {
    pub function: Descriptor,
    pub owner: Descriptor,
}

pub(crate) struct Methods(IndexMap<Name, Method, RandomState>);

impl Methods {
    /// Of two of a class's own methods with one name, the later counts.
    pub(super) fn new(
        own: impl Iterator<Item = (Name, Method)>,
        inherited: Option<&Methods>,
    ) -> Methods {
        let mut table: IndexMap<_, _, _> = own.collect();
        for (name, &method) in inherited.into_iter().flat_map(|methods| &methods.0) {
            table.entry(name.clone()).or_insert(method);
        }
        Methods(table)
    }

    pub fn get(&self, name: &str) -> Option<Method> {
        self.0.get(name).copied()
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(|name| &**name)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }
}
