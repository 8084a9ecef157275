//! Closures, the cells that they share, and the objects that stand for native functions.
//!
//! ```text
//! closure:  header | captures...     the descriptor is the function's
//! cell:     header | value
//! native:   header                   the descriptor is the native function's
//! ```

use std::sync::Arc;

use cheney_gc::raw::{Descriptor, Layout, SlotIndex, WordIndex};

use super::kind;
use crate::machine::descriptors::Entry;
use crate::machine::{Machine, Native, Result, Slot};

/// The word of a cell that holds its value.
pub const VALUE: WordIndex = WordIndex(1);

/// The word of a closure that holds its first capture.
pub fn first_capture(captures: u32) -> WordIndex {
    Layout::new(Descriptor(0), captures as usize, 0).map_or(WordIndex::HEADER, Layout::first_slot)
}

impl Machine {
    /// Pushes a closure over the values from a slot on. Its function must be reachable.
    pub(in crate::machine) fn push_closure(
        &mut self,
        function: Descriptor,
        captures: Slot,
    ) -> Result<Slot> {
        let count = self.roots.descriptors.function(function).captures;
        let closure = self.push_object(Layout::new(function, count, 0))?;
        for index in 0..count {
            // SAFETY: a capture may be any value.
            unsafe { self.set_part(closure, SlotIndex(index), captures + index) };
        }
        Ok(closure)
    }

    /// Pushes a cell that holds a value.
    pub(in crate::machine) fn push_cell_object(&mut self, value: Slot) -> Result<Slot> {
        // SAFETY: a cell may hold any value.
        unsafe { self.push_record(kind::CELL, &[value]) }
    }

    /// Stores to the cell that must be in a slot.
    pub(in crate::machine) fn set_cell_object(&mut self, cell: Slot, value: Slot) {
        let cell = self.get(cell).object_with(kind::CELL).expect("the slot holds a cell");
        // SAFETY: both come from roots, and a cell may hold any value.
        unsafe { self.heap.store(cell, VALUE, self.word(value)) }
    }

    /// Pushes a native function.
    pub fn push_native(&mut self, native: Arc<Native>) -> Result<Slot> {
        let bytes = size_of::<Native>() + native.name.len();
        let layout = |descriptor| Layout::new(descriptor, 0, 0);
        Ok(self.push_unique(layout, bytes, |_, _, _| Ok(Entry::Native(native)))?.0)
    }
}
