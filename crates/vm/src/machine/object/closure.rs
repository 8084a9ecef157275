//! Closures, the cells that they share, and the objects that stand for native functions.
//!
//! ```text
//! closure:  header | captures...     the descriptor is the function's
//! cell:     header | value
//! native:   header                   the descriptor is the native function's
//! ```

use std::sync::Arc;

use cheney_gc::raw::{Descriptor, Layout};

use crate::machine::descriptors::Entry;
use crate::machine::{Machine, Native, Result, Slot};

/// The word of a cell that holds its value.
pub const VALUE: usize = 1;

/// The word of a closure that holds its first capture.
pub fn first_capture(captures: u32) -> usize {
    Layout::new(Descriptor(0), captures as usize, 0).map_or(0, Layout::first_slot)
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
        (0..count).for_each(|index| self.set_part(closure, index, captures + index));
        Ok(closure)
    }

    /// Pushes a native function.
    pub fn push_native(&mut self, native: Arc<Native>) -> Result<Slot> {
        let bytes = size_of::<Native>() + native.name.len();
        let layout = |descriptor| Layout::new(descriptor, 0, 0);
        Ok(self.push_unique(layout, bytes, |_, _, _| Ok(Entry::Native(native)))?.0)
    }
}
