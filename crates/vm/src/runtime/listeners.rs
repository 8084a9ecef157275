//! Listeners, which tools and the host attach to be told of allocations and collections.

use std::panic::{AssertUnwindSafe, catch_unwind};

use cheney_gc::raw::{Object, RawHeap};
use cheney_gc::{Collection, Report};

use super::realm::Realm;

pub(crate) trait HeapListener: Send {
    /// Called when an object has been allocated, before it is filled. Unless the heap has an
    /// observer, most allocations skip this call.
    fn allocated(&mut self, _: Object, _: &Realm) {}

    /// Whether to make a major collection soon, now that an allocation has brought the size of all
    /// objects to `in_use`.
    fn wants_major(&self, _in_use: usize) -> bool {
        false
    }

    /// Called before a collection that a script or the host asked for.
    fn requested(&mut self) {}

    /// Called before the last collection, when the outermost call is about to return or fail.
    fn ending(&mut self, _is_out_of_memory: bool) {}

    fn before_collection(&mut self, _: Collection, _: &Realm, _: &RawHeap) {}

    fn after_collection(&mut self, _: &Report, _: &Realm, _: &RawHeap) {}
}

impl<F: FnMut(&Report) + Send> HeapListener for F {
    fn after_collection(&mut self, report: &Report, _: &Realm, _: &RawHeap) {
        self(report);
    }
}

#[derive(Default)]
pub(crate) struct Listeners {
    all: Vec<Box<dyn HeapListener>>,
    /// Whether a listener needs every object and slot. That rules out machine code, which optimises
    /// some away.
    pub see_every_object: bool,
    /// Whether a listener is waiting for a major collection at the next safepoint.
    pub is_major_due: bool,
}

impl Listeners {
    pub fn add(&mut self, listener: impl HeapListener + 'static) {
        self.all.push(Box::new(listener));
    }

    /// Tells of an object that has been allocated, and has yet to be filled.
    #[inline(always)]
    pub fn allocated(&mut self, object: Object, realm: &Realm, heap: &RawHeap) {
        self.notify(|listener| listener.allocated(object, realm));
        self.is_major_due |= self.all.iter().any(|listener| listener.wants_major(heap.in_use()));
    }

    #[inline(always)]
    pub fn notify(&mut self, call: impl Fn(&mut dyn HeapListener)) {
        if !self.all.is_empty() {
            self.notify_each(&call);
        }
    }

    /// Drops any listener that panics, because the runtime can't unwind in the middle of a
    /// collection.
    #[cold]
    fn notify_each(&mut self, call: &dyn Fn(&mut dyn HeapListener)) {
        self.all.retain_mut(|listener| {
            catch_unwind(AssertUnwindSafe(|| call(&mut **listener))).is_ok()
        });
    }
}
