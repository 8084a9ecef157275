//! Arrays, which hold a list's items and an instance's overflow, and other plain runs of slots.

use cheney_gc::raw::{Descriptor, Header, Layout, Object, Word};

use super::kind;
use crate::machine::descriptors::Entry;
use crate::machine::{Machine, Result, Slot};

/// The first slot of an array, or of any long object.
pub const FIRST: usize = 2;

#[inline(always)]
pub fn layout(capacity: usize) -> Option<Layout> {
    Layout::long(kind::ARRAY.descriptor(), capacity, 0)
}

/// The object in a slot that is known to hold one.
///
/// # Safety
/// The holder is current, and that word of it is a reference.
#[inline(always)]
pub unsafe fn follow(holder: Object, index: usize) -> Object {
    // SAFETY: as the caller promises.
    unsafe { (*holder.word(index)).object().unwrap_unchecked() }
}

impl Machine {
    /// Pushes a new object whose slots are `nil`.
    #[inline]
    pub(in crate::machine) fn push_object(&mut self, layout: Option<Layout>) -> Result<Slot> {
        let object = self.allocate_sized(layout)?;
        // SAFETY: the object was just made.
        Ok(unsafe { self.roots.stack.push(Word::reference(object)) })
    }

    /// Pushes a new short object with the values in some slots.
    #[inline]
    pub(in crate::machine) fn push_record(
        &mut self,
        header: Header,
        parts: &[Slot],
    ) -> Result<Slot> {
        assert_eq!(header.short_slots(), parts.len());
        let object = self.allocate(Layout::short(header))?;
        // SAFETY: the object was just made with that many slots, and they are filled from roots.
        unsafe {
            for (index, &part) in parts.iter().enumerate() {
                object.word(1 + index).write(self.word(part));
            }
            Ok(self.roots.stack.push(Word::reference(object)))
        }
    }

    /// Stores to a slot of an object, through the write barrier.
    #[inline]
    pub(in crate::machine) fn set_part(&mut self, holder: Slot, slot: usize, value: Slot) {
        let object = self.word(holder).object().expect("only objects have slots");
        // SAFETY: both come from roots, and the slot is checked against the layout.
        unsafe {
            let layout = object.layout();
            assert!(slot < layout.slots());
            self.store(object, layout.first_slot() + slot, self.word(value));
        }
    }

    /// Pushes a new object that has a new descriptor to itself. `make` is given that descriptor
    /// and the object's slot, and must not collect.
    pub(in crate::machine) fn push_unique(
        &mut self,
        layout: impl FnOnce(Descriptor) -> Option<Layout>,
        bytes: usize,
        make: impl FnOnce(&mut Machine, Descriptor, Slot) -> Result<Entry>,
    ) -> Result<(Slot, Descriptor)> {
        let slot = self.push_object(layout(kind::UNNAMED))?;
        let descriptor = self.new_descriptor(bytes, |machine, new| make(machine, new, slot))?;
        let object = self.word(slot).object().expect("it was pushed above");
        // SAFETY: the object comes from a root, and only its descriptor changes.
        unsafe {
            let unnamed = object.header();
            object.set_header(match unnamed.is_long() {
                true => Header::long(descriptor),
                false => Header::short(descriptor, unnamed.short_slots()),
            });
        }
        Ok((slot, descriptor))
    }
}
