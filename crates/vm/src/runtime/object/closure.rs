//! Closures, the boxes that they share, and the objects that stand for native functions.
//! [`cheney_layout::closure`] draws their layout.

use std::sync::Arc;

use cheney_gc::raw::{Descriptor, Header, Layout, SlotIndex, WordIndex};
pub use cheney_layout::variable_box::*;

use super::kind;
use crate::runtime::descriptors::Entry;
use crate::runtime::{Native, Result, Runtime, Slot};

/// The header of a function's closures.
pub fn header(function: Descriptor, captures: u32) -> Header {
    Layout::new(function, captures as usize, 0).map_or(Header::long(function), Layout::header)
}

/// The word of a closure that holds its first capture.
pub fn first_capture(captures: u32) -> WordIndex {
    Layout::new(Descriptor(0), captures as usize, 0).map_or(WordIndex::HEADER, Layout::first_slot)
}

impl Runtime {
    /// Pushes a closure over the values in the slots from `captures` on. The function must be
    /// reachable.
    pub(crate) fn push_closure(&mut self, function: Descriptor, captures: Slot) -> Result<Slot> {
        let count = self.realm.descriptors.function(function).captures;
        let closure = self.push_object(Layout::new(function, count, 0))?;
        for index in 0..count {
            // SAFETY: a capture may be any value.
            unsafe { self.set_part(closure, SlotIndex(index), captures + index) };
        }
        Ok(closure)
    }

    /// Pushes a box that holds a value.
    pub(crate) fn push_box(&mut self, value: Slot) -> Result<Slot> {
        // SAFETY: a box may hold any value.
        unsafe { self.push_record(kind::BOX, &[value]) }
    }

    /// Stores `value` in the box `holder`.
    pub(crate) fn set_box(&mut self, holder: Slot, value: Slot) {
        let holder = self.get(holder).object_with(kind::BOX).expect("the slot holds a box");
        // SAFETY: both come from roots, and a box may hold any value.
        unsafe { self.heap.store(holder, VALUE, self.word(value)) }
    }

    /// Pushes a native function.
    pub fn push_native(&mut self, native: Arc<Native>) -> Result<Slot> {
        let bytes = size_of::<Native>() + native.name.len();
        let layout = |descriptor| Layout::new(descriptor, 0, 0);
        Ok(self.push_unique(layout, bytes, |_, _, _| Ok(Entry::Native(native)))?.0)
    }
}
