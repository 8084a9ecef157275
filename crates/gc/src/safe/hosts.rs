//! The side table of host values, which stay where they are and have destructors.
//!
//! A collection only notes which values have died. They are dropped afterwards, when the heap is
//! consistent again, so a destructor may panic without harm.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use crate::OutOfMemory;

/// What an entry is charged beyond its value, allowing for the table's spare room.
const ENTRY_COST: usize = 2 * size_of::<Entry>();

/// The charge for a value of `size` bytes that owns `owned_bytes` more.
pub(super) fn charge(size: usize, owned_bytes: usize) -> usize {
    owned_bytes.saturating_add(size + ENTRY_COST)
}

#[derive(Default)]
struct Entry {
    value: Option<Box<dyn Any>>,
    charge: usize,
    /// The next entry in the dead list or the free list, so that a collection need not allocate.
    next: Option<u32>,
}

#[derive(Default)]
pub(super) struct Hosts {
    entries: Vec<Entry>,
    first_dead: Option<u32>,
    first_free: Option<u32>,
    /// The charges of dead values that are yet to be refunded.
    released: usize,
}

impl Hosts {
    /// Returns the token of a free entry, which stays free until [`Hosts::fill`].
    pub(super) fn reserve(&mut self) -> Result<u32, OutOfMemory> {
        if let Some(token) = self.first_free {
            return Ok(token);
        }
        let token = u32::try_from(self.entries.len()).map_err(|_| OutOfMemory::TooLarge)?;
        self.entries.try_reserve(1).map_err(|_| OutOfMemory::System)?;
        self.entries.push(Entry::default());
        Ok(*self.first_free.insert(token))
    }

    /// Fills the entry that was just reserved.
    pub(super) fn fill(&mut self, token: u32, value: Box<dyn Any>, charge: usize) {
        debug_assert_eq!(self.first_free, Some(token));
        let entry = &mut self.entries[token as usize];
        self.first_free = entry.next;
        *entry = Entry { value: Some(value), charge, next: None };
    }

    pub(super) fn get(&self, token: u32) -> Option<&dyn Any> {
        self.entries[token as usize].value.as_deref()
    }

    pub(super) fn get_mut(&mut self, token: u32) -> Option<&mut dyn Any> {
        self.entries[token as usize].value.as_deref_mut()
    }

    pub(super) fn charge_of(&self, token: u32) -> usize {
        self.entries[token as usize].charge
    }

    pub(super) fn set_charge(&mut self, token: u32, charge: usize) {
        self.entries[token as usize].charge = charge;
    }

    pub(super) fn note_death(&mut self, token: u32) {
        let entry = &mut self.entries[token as usize];
        entry.next = self.first_dead.replace(token);
        self.released += entry.charge;
    }

    /// Takes the charges of the values that have died since the last call.
    pub(super) fn take_released(&mut self) -> usize {
        std::mem::take(&mut self.released)
    }

    pub(super) fn has_dead(&self) -> bool {
        self.first_dead.is_some()
    }

    /// Drops the dead values. If a destructor panics, the rest wait for the next call.
    pub(super) fn drop_dead(&mut self) {
        while let Some(token) = self.first_dead {
            let entry = &mut self.entries[token as usize];
            self.first_dead = entry.next;
            entry.next = self.first_free.replace(token);
            drop(entry.value.take());
        }
    }
}

/// Drops every value, and then resumes the first panic. A second one, while the first unwound,
/// would abort the process.
impl Drop for Hosts {
    fn drop(&mut self) {
        let mut first_panic = None;
        for entry in self.entries.drain(..) {
            first_panic = first_panic.or(catch_unwind(AssertUnwindSafe(|| drop(entry))).err());
        }
        if let Some(panic) = first_panic.filter(|_| !std::thread::panicking()) {
            resume_unwind(panic);
        }
    }
}
