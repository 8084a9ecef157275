//! The runtime's side of a collection: it reports its roots, and frees what dead objects owned.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};

use cheney_gc::raw::{Client, Descriptor, Freed, Marks, RawHeap, RootTable, Tracer};
use cheney_gc::{Collection, Report};

use super::listeners::Listeners;
use super::realm::Realm;
use crate::jit::Tiering;

/// The host's functions and types that died in this collection. They are dropped once it is over.
pub(crate) type Dead = Vec<Box<dyn Any + Send>>;

fn drop_each<T>(values: Vec<T>) {
    for value in values {
        // The panic hook has already reported a destructor's panic, and no caller could handle it.
        let _ = catch_unwind(AssertUnwindSafe(|| drop(value)));
    }
}

/// The parts of the runtime that a collection reads or changes.
pub(crate) struct HeapClient<'a> {
    pub realm: &'a mut Realm,
    pub listeners: &'a mut Listeners,
    pub dead: &'a mut Dead,
    pub tiering: &'a mut Tiering,
}

// SAFETY: the stack's slots hold only current words, because each collection forwards those below
// the top and clears the rest. Every other reference that the runtime keeps is in a root handle.
unsafe impl Client for HeapClient<'_> {
    fn trace_roots(&mut self, kind: Collection, tracer: &mut dyn Tracer) {
        self.realm.trace_roots(kind, tracer);
    }

    fn start_marking(&mut self) {
        self.realm.descriptors.start_marking();
    }

    fn trace_descriptor(&mut self, descriptor: Descriptor, tracer: &mut dyn Tracer) {
        self.realm.descriptors.trace(descriptor, tracer);
        self.tiering.trace(descriptor, tracer);
    }

    fn take_changed_descriptor(&mut self) -> Option<Descriptor> {
        self.realm.descriptors.take_changed()
    }

    fn start_logging(&mut self) -> usize {
        self.tiering.note_logging()
    }

    fn root_replica_bytes(&mut self) -> usize {
        self.realm.stack.replica_bytes()
    }

    fn replicate_roots(&mut self, tracer: &mut dyn Tracer) -> Option<usize> {
        self.realm.stack.replicate_some(tracer)
    }

    fn adopt_replicas(&mut self) {
        self.realm.stack.adopt_replica();
    }

    fn forget_replicas(&mut self) {
        self.realm.stack.forget_replica();
    }

    fn sweep(&mut self, marks: &Marks, root_table: &mut RootTable) -> usize {
        let realm = &mut *self.realm;
        let released = realm.descriptors.sweep()
            + realm.roots.handles.sweep(root_table)
            + realm.stack.shrink();
        released + self.tiering.sweep(marks)
    }

    fn free_dead(&mut self, root_table: &mut RootTable, budget: usize) -> Freed {
        let Realm { descriptors, roots, .. } = &mut *self.realm;
        descriptors.free_dead(budget, root_table, &mut roots.globals, self.dead)
    }

    fn finalise(&mut self, token: u32) {
        self.realm.hosts.remove(token);
    }

    fn take_released(&mut self) -> usize {
        self.realm.hosts.take_released()
    }

    fn prepare(&mut self, _: Collection) {
        self.realm.stack.clear_above_top();
        self.realm.clear_dead_slots();
        self.realm.stack.trim_replica();
    }

    fn finish(&mut self) {
        self.realm.stack.raise_watermark();
        drop_each(std::mem::take(self.dead));
        drop_each(self.realm.hosts.take_dead());
    }

    fn before_collection(&mut self, kind: Collection, heap: &RawHeap) {
        self.listeners.notify(|listener| listener.before_collection(kind, self.realm, heap));
    }

    fn after_collection(&mut self, report: &Report, heap: &RawHeap) {
        self.listeners.notify(|listener| listener.after_collection(report, self.realm, heap));
    }
}
