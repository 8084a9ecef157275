//! Weak references. Their layout is the collector's.

use cheney_gc::raw::RawHeap;

use super::kind;
use crate::runtime::value::NIL;
use crate::runtime::{Result, Runtime, Slot, Val};

impl Runtime {
    /// If a slot holds a weak reference, its target, which is `nil` once it has been collected.
    pub fn weak_target(&self, weak: Slot) -> Option<Val<'_>> {
        let object = self.get(weak).object_with(kind::WEAK)?;
        // SAFETY: the header says that it is one, and the heap gives a current word.
        Some(unsafe { self.realm.val(self.heap.weak_target(object, NIL)) })
    }

    pub fn weak_ref(&mut self, target: Slot) -> Result<Slot> {
        self.reserve_weak_entry()?;
        let layout = RawHeap::weak_layout(kind::WEAK.descriptor());
        let fresh = self.allocate(layout).inspect_err(|_| self.heap.cancel_weak_entry())?;
        // SAFETY: the object was just made with that layout, and the target comes from a root.
        unsafe {
            self.heap.make_weak(fresh, self.word(target), NIL);
            Ok(self.realm.stack.push(fresh.reference()))
        }
    }
}
