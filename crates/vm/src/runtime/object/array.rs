//! Arrays, which hold a list's items and an instance's overflow, and other plain runs of slots.

use cheney_gc::raw::{Descriptor, Fresh, Header, Layout, Object, RawHeap, SlotIndex, WordIndex};
pub use cheney_layout::array::*;

use super::kind;
use crate::runtime::descriptors::Entry;
use crate::runtime::value::NIL;
use crate::runtime::{Result, Runtime, Slot};

#[inline(always)]
pub fn layout(capacity: usize) -> Option<Layout> {
    Layout::long(kind::ARRAY.descriptor(), capacity, 0)
}

/// Makes an object whose slots are `nil`, if that needs no collection and leaves `reserved` bytes.
#[inline(always)]
pub fn try_allocate(heap: &mut RawHeap, layout: Layout, reserved: usize) -> Option<Fresh> {
    heap.has_room_to_bump(layout.bytes() + reserved).then(|| heap.try_allocate(layout, NIL))?
}

/// The object in a slot that is known to hold one.
///
/// # Safety
/// The holder is current, and that word of it is a reference.
#[inline(always)]
pub unsafe fn follow(holder: Object, index: WordIndex) -> Object {
    // SAFETY: the holder is current, so it can be read, and a reference always has an object.
    unsafe { holder.get(index).object().unwrap_unchecked() }
}

impl Runtime {
    /// Pushes a new object whose slots are `nil`.
    #[inline(always)]
    pub(crate) fn push_object(&mut self, layout: Option<Layout>) -> Result<Slot> {
        let fresh = self.allocate_sized(layout)?;
        // SAFETY: the object was just made.
        Ok(unsafe { self.realm.stack.push(fresh.reference()) })
    }

    /// Pushes a new short object that holds the values in `parts`.
    ///
    /// # Safety
    /// The values are those that the layout for `header` calls for.
    #[inline(always)]
    pub(super) unsafe fn push_record(&mut self, header: Header, parts: &[Slot]) -> Result<Slot> {
        assert_eq!(header.short_slots(), parts.len());
        let layout = Layout::short(header);
        let fresh = self.allocate(layout)?;
        // SAFETY: the object was just made with that many slots, and they are filled from roots.
        unsafe {
            for (index, &part) in parts.iter().enumerate() {
                fresh.set(layout.first_slot() + index, self.word(part));
            }
            Ok(self.realm.stack.push(fresh.reference()))
        }
    }

    /// Stores to a slot of an object.
    ///
    /// # Safety
    /// The value is one that the object's layout allows there.
    #[inline]
    pub(super) unsafe fn set_part(&mut self, holder: Slot, slot: SlotIndex, value: Slot) {
        let object = self.word(holder).object().expect("only objects have slots");
        // SAFETY: both come from roots, and the slot is checked against the layout.
        unsafe {
            let index = object.layout().word_of(slot).expect("the object has no such slot");
            self.heap.store(object, index, self.word(value));
        }
    }

    /// Pushes a thrown value and where it was thrown, to be kept while a `finally` block runs.
    pub(crate) fn push_pending(&mut self, thrown: Slot, place: Slot) -> Result<Slot> {
        // SAFETY: both slots may hold any value, because the code that reads them checks their
        // types.
        unsafe { self.push_record(kind::PENDING, &[thrown, place]) }
    }

    /// Pushes a new object with a new descriptor of its own, whose entry owns `bytes`. `make` is
    /// given the descriptor and the object's slot, and must not collect.
    pub(crate) fn push_unique(
        &mut self,
        layout: impl FnOnce(Descriptor) -> Option<Layout>,
        bytes: usize,
        make: impl FnOnce(&mut Runtime, Descriptor, Slot) -> Result<Entry>,
    ) -> Result<(Slot, Descriptor)> {
        let slot = self.push_object(layout(kind::UNNAMED))?;
        let descriptor = self.new_descriptor(bytes, |runtime, new| make(runtime, new, slot))?;
        let object = self.word(slot).object().expect("it was pushed above");
        // SAFETY: the object comes from a root, and only its descriptor changes.
        unsafe {
            let unnamed = object.header();
            self.heap.set_header(
                object,
                match unnamed.is_long() {
                    true => Header::long(descriptor),
                    false => Header::short(descriptor, unnamed.short_slots()),
                },
            );
        }
        Ok((slot, descriptor))
    }
}
