//! The tables whose entries the text names by value.

use std::collections::HashMap;
use std::hash::Hash;

/// A table of constants that can be searched by value. A value maps to its first entry.
#[derive(Default)]
pub(super) struct Pool<T> {
    pub(super) entries: Vec<T>,
    first: HashMap<T, u32>,
}

impl<T: Clone + Eq + Hash> Pool<T> {
    /// Adds an entry, even if it repeats one, and returns the index of the first with its value.
    pub(super) fn push(&mut self, value: T) -> u32 {
        // No table of 2^32 entries can be indexed by bytecode; the verifier refuses this index.
        let index = u32::try_from(self.entries.len()).unwrap_or(u32::MAX);
        self.entries.push(value.clone());
        *self.first.entry(value).or_insert(index)
    }

    pub(super) fn find(&self, value: &T) -> Option<u32> {
        self.first.get(value).copied()
    }

    /// The index of the first entry with this value, which is added if there is none.
    pub(super) fn intern(&mut self, value: T) -> u32 {
        self.find(&value).unwrap_or_else(|| self.push(value))
    }
}
