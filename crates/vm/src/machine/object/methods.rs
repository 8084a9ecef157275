//! A class's table of methods, its own and those that it inherits.
//!
//! A small table is copied into each subclass. A large one is shared, as a layer beneath the
//! subclass's own. Each layer is more than twice the size of the one above it, so a lookup tries
//! only a few, and a long line of classes takes little more than linear time to make.

use std::sync::Arc;

use cheney_gc::raw::Descriptor;
use foldhash::fast::RandomState;
use indexmap::IndexMap;

use crate::machine::Name;

/// A layer with no more methods than this is always copied.
const SMALL: usize = 32;

/// A method, and the class that defines it, whose captures it uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::machine) struct Method {
    pub function: Descriptor,
    pub owner: Descriptor,
}

pub(in crate::machine) struct Methods {
    top: IndexMap<Name, Method, RandomState>,
    /// What `top` overrides or lacks. It is an ancestor's table, and was charged to that class.
    beneath: Option<Arc<Methods>>,
}

/// The most methods that a class with so many of its own puts in its top layer, and the number of
/// its parent's layers that it copies there.
pub(super) fn plan(own: usize, parent: Option<&Methods>) -> (usize, usize) {
    let (mut size, mut copied) = (own, 0);
    for layer in parent.into_iter().flat_map(Methods::layers) {
        if layer.top.len() > SMALL.max(2 * size) {
            break;
        }
        (size, copied) = (size + layer.top.len(), copied + 1);
    }
    (size, copied)
}

impl Methods {
    /// Of two of a class's own methods with one name, the later counts.
    pub(super) fn new(
        own: impl ExactSizeIterator<Item = (Name, Method)>,
        mut beneath: Option<&Arc<Methods>>,
    ) -> Methods {
        let (_, copied) = plan(own.len(), beneath.map(Arc::as_ref));
        let mut top: IndexMap<_, _, _> = own.collect();
        for _ in 0..copied {
            let layer = beneath.expect("the plan counted it");
            for (name, &method) in &layer.top {
                top.entry(name.clone()).or_insert(method);
            }
            beneath = layer.beneath.as_ref();
        }
        Methods { top, beneath: beneath.cloned() }
    }

    fn layers(&self) -> impl Iterator<Item = &Methods> {
        std::iter::successors(Some(self), |layer| layer.beneath.as_deref())
    }

    pub fn get(&self, name: &str) -> Option<Method> {
        self.layers().find_map(|layer| layer.top.get(name).copied())
    }

    /// Each name, once.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let all = self.layers().flat_map(|layer| &layer.top);
        all.filter(|&(name, &method)| self.get(name) == Some(method)).map(|(name, _)| &**name)
    }

    /// How many methods were put in this table when it was made.
    pub fn unshared(&self) -> usize {
        self.top.len()
    }
}
