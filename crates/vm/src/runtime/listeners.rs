//! Those who follow the machine's use of memory: tools, and the host's listeners.

use std::panic::{AssertUnwindSafe, catch_unwind};

use cheney_gc::raw::{Object, RawHeap};
use cheney_gc::{Collection, Report};

use super::realm::Realm;

pub(crate) trait HeapListener: Send {
    /// An object was made. Its contents are not yet there. Unless the heap has an observer, most
    /// objects are made without this being called.
    fn allocated(&mut self, _: Object, _: &Realm) {}

    /// The next collection is one that was asked for.
    fn requested(&mut self) {}

    /// The next collection is the last, as the outermost call is about to return or fail.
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
    /// Whether one must see every object and slot, which machine code would not make.
    pub see_every_object: bool,
}

impl Listeners {
    pub fn add(&mut self, listener: impl HeapListener + 'static) {
        self.all.push(Box::new(listener));
    }

    #[inline(always)]
    pub fn notify(&mut self, tell: impl Fn(&mut dyn HeapListener)) {
        if !self.all.is_empty() {
            self.tell_each(&tell);
        }
    }

    /// A listener that panics is dropped: the machine is in no state to unwind.
    #[cold]
    fn tell_each(&mut self, tell: &dyn Fn(&mut dyn HeapListener)) {
        self.all.retain_mut(|listener| {
            catch_unwind(AssertUnwindSafe(|| tell(&mut **listener))).is_ok()
        });
    }
}
