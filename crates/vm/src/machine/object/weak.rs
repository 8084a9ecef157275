//! Weak references. Their layout is the collector's.

use cheney_gc::raw::{RawHeap, Word};

use super::kind;
use crate::machine::value::NIL;
use crate::machine::{Machine, Result, Slot, Val};

impl<'m> Val<'m> {
    /// If this is a weak reference, its target, which is `nil` once it has been collected.
    pub fn weak_target(self) -> Option<Val<'m>> {
        let object = self.object_with(kind::WEAK)?;
        // SAFETY: the header says that it is one, and the collector keeps its target current.
        Some(unsafe { self.roots.val(RawHeap::weak_target(object)) })
    }
}

impl Machine {
    pub fn weak_ref(&mut self, target: Slot) -> Result<Slot> {
        self.reserve_watch()?;
        let layout = RawHeap::weak_layout(kind::WEAK.descriptor());
        let object = self.allocate(layout).inspect_err(|_| self.heap.cancel_watch())?;
        // SAFETY: the object was just made with that layout, and the target comes from a root.
        unsafe {
            self.heap.make_weak(object, self.word(target), NIL);
            Ok(self.roots.stack.push(Word::reference(object)))
        }
    }
}
