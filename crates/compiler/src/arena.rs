//! Flat storage with typed indexes. A tree kept this way is dropped without recursion.

use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

/// The index of a `T` in its [`Arena`].
pub struct Id<T>(u32, PhantomData<T>);

impl<T> Id<T> {
    /// The limit on a file's size keeps every index within 32 bits.
    pub const fn new(index: usize) -> Self {
        Self(index as u32, PhantomData)
    }

    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

impl<T> Clone for Id<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Id<T> {}

/// A run of consecutive items in an [`Arena`].
pub struct List<T> {
    start: Id<T>,
    length: u32,
}

impl<T> List<T> {
    pub fn len(self) -> usize {
        self.length as usize
    }

    pub fn is_empty(self) -> bool {
        self.length == 0
    }

    /// The first `count` items, or all if there are fewer, and the rest.
    pub fn split(self, count: usize) -> (Self, Self) {
        let count = count.min(self.len());
        let rest =
            Self { start: Id::new(self.start.index() + count), length: self.length - count as u32 };
        let length = count as u32;
        (Self { length, ..self }, rest)
    }

    pub fn split_first(self) -> Option<(Id<T>, Self)> {
        (!self.is_empty()).then(|| (self.start, self.split(1).1))
    }

    pub fn ids(self) -> impl DoubleEndedIterator<Item = Id<T>> {
        (self.start.index()..self.start.index() + self.len()).map(Id::new)
    }
}

impl<T> Clone for List<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for List<T> {}

impl<T> Default for List<T> {
    fn default() -> Self {
        Self { start: Id::new(0), length: 0 }
    }
}

pub struct Arena<T>(Vec<T>);

impl<T> Arena<T> {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn add(&mut self, item: T) -> Id<T> {
        self.0.push(item);
        Id::new(self.0.len() - 1)
    }

    /// Moves in the items of `scratch`.
    pub fn add_all(&mut self, scratch: &mut Vec<T>) -> List<T> {
        let first = self.len();
        self.0.append(scratch);
        self.since(first)
    }

    /// The items added since the arena had `length` items.
    pub fn since(&self, length: usize) -> List<T> {
        List { start: Id::new(length), length: (self.len() - length) as u32 }
    }
}

impl<T> Default for Arena<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Index<Id<T>> for Arena<T> {
    type Output = T;

    fn index(&self, id: Id<T>) -> &T {
        &self.0[id.index()]
    }
}

impl<T> IndexMut<Id<T>> for Arena<T> {
    fn index_mut(&mut self, id: Id<T>) -> &mut T {
        &mut self.0[id.index()]
    }
}
