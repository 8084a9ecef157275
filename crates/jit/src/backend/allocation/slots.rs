//! Spill slots, which are words of the native frame.

use std::ops::Range;

use cheney_layout::object::WORD;

use crate::backend::{Address, Code, Register};

/// Values share a slot if they are never live in the same block. That keeps frames small, so that
/// a deep recursion stays in machine code.
pub struct Slots {
    stack: Register,
    first_word: u32,
    /// The slot of each value that has needed one.
    chosen: Vec<Option<u32>>,
    /// For each slot, the spans of its values.
    tenants: Vec<Vec<Range<u32>>>,
}

impl Slots {
    pub fn new(code: &Code, stack: Register) -> Slots {
        let chosen = vec![None; code.registers];
        Slots { stack, first_word: code.frame_words, chosen, tenants: Vec::new() }
    }

    /// The slot of a value that lives within `span`.
    pub fn of(&mut self, value: Register, span: &Range<u32>) -> Address {
        let slot = *self.chosen[value.index()].get_or_insert_with(|| {
            let is_apart = |other: &Range<u32>| other.end <= span.start || span.end <= other.start;
            let free = self.tenants.iter().position(|spans| spans.iter().rev().all(is_apart));
            let slot = free.unwrap_or(self.tenants.len());
            self.tenants.resize_with(self.tenants.len().max(slot + 1), Vec::new);
            self.tenants[slot].push(span.clone());
            slot as u32
        });
        self.stack.at((self.first_word + slot) as i32 * WORD as i32)
    }

    pub fn frame_words(&self) -> u32 {
        self.first_word + self.tenants.len() as u32
    }
}
