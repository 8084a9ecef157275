//! The references that Cheney's loop does not find by itself, as they lie outside to-space: in root
//! slots and root handles, in large objects, and in what the client keeps for a descriptor.

use super::cheney::Copier;
use super::depth_first::forward_deeply;
use super::from_space::Condemned;
use super::space::objects_between;
use super::{Client, Descriptor, Marks, Object, RootHandle, RootTable, Tracer, Word};
use crate::{Collection, CopyOrder, Event, Observer};

/// One stop-the-world collection: a [`Copier`], and the tables that lead it to more objects.
///
/// Its unsafe methods have the same requirement as [`Copier`]'s.
pub(super) struct Pass<'a, O: ?Sized> {
    pub(super) copier: Copier<'a, Condemned<'a>, O>,
    pub(super) kind: Collection,
    pub(super) order: CopyOrder,
    /// Whether there is so much to copy that it won't stay in cache.
    pub(super) prefetches: bool,
    pub(super) root_table: &'a mut RootTable,
    pub(super) marks: &'a mut Marks,
}

impl<O: Observer + ?Sized> Pass<'_, O> {
    /// Forwards the client's roots. A minor collection has two more kinds: the remembered slots,
    /// and the large objects that were filled without the barrier.
    pub(super) unsafe fn forward_roots(
        &mut self,
        client: &mut dyn Client,
        remembered: impl Iterator<Item = *mut Word>,
    ) {
        client.trace_roots(self.kind, self);
        if self.kind == Collection::Minor {
            // SAFETY: a minor collection moves neither remembered slots nor large objects.
            unsafe {
                remembered.for_each(|slot| self.forward(slot));
                for index in 0.. {
                    let Some(object) = self.copier.from.large.fresh().nth(index) else { break };
                    self.scan_large(object);
                }
            }
        }
        self.trace_descriptors(client);
    }

    /// Runs Cheney's loop. A major collection stops at an object with an unmarked descriptor.
    pub(super) unsafe fn scan(&mut self) {
        let marks = &*self.marks;
        // SAFETY: the loop passes `is_marked` only whole copies, whose headers can be read.
        unsafe {
            let is_marked = |object: Object| marks.is_marked(object.header().descriptor());
            match (self.kind, self.prefetches) {
                (Collection::Minor, _) => self.copier.scan::<false>(|_| true),
                (_, false) => self.copier.scan::<false>(is_marked),
                (_, true) => self.copier.scan::<true>(is_marked),
            }
        }
    }

    /// After the loop has stopped, traces the descriptor that it stopped at, or else scans one grey
    /// large object. Returns false if there was neither.
    pub(super) unsafe fn follow_an_outside_edge(&mut self, client: &mut dyn Client) -> bool {
        if self.kind == Collection::Minor {
            // Any large object that is waiting belongs to an incremental cycle.
            return false;
        }
        // SAFETY: a whole copy is at `scan` if that is below `free`. Large objects never move.
        unsafe {
            if self.copier.scan < self.copier.free {
                self.descriptor(Object::at(self.copier.scan).header().descriptor());
            } else if let Some(object) = self.copier.from.large.take_grey() {
                self.scan_large(object);
            } else {
                return false;
            }
        }
        self.trace_descriptors(client);
        true
    }

    fn trace_descriptors(&mut self, client: &mut dyn Client) {
        while self.kind == Collection::Major
            && let Some(descriptor) = self.marks.take_untraced()
        {
            client.trace_descriptor(descriptor, self);
        }
    }

    #[inline(always)]
    unsafe fn forward(&mut self, slot: *mut Word) {
        // SAFETY: the caller's slot holds a word that was current before the flip.
        unsafe {
            match self.order {
                CopyOrder::BreadthFirst => self.copier.forward(slot),
                CopyOrder::DepthFirst => self.forward_deeply(slot),
            }
        }
    }

    #[cold]
    unsafe fn forward_deeply(&mut self, slot: *mut Word) {
        // SAFETY: `slot` holds a word that was current before the flip. Forwarding it leaves only
        // whole, black copies from `scan` to `free`.
        unsafe {
            forward_deeply(&mut self.copier, slot);
            for object in objects_between(self.copier.scan, self.copier.free) {
                self.descriptor(object.header().descriptor());
            }
        }
        self.copier.scan = self.copier.free;
    }

    unsafe fn scan_large(&mut self, object: Object) {
        // SAFETY: the caller's object is large and not yet swept, so it is still in place.
        let layout = unsafe {
            object.slots().for_each(|slot| self.forward(slot));
            object.layout()
        };
        self.descriptor(layout.header().descriptor());
        let (object, bytes) = (object.address(), layout.bytes());
        self.copier.observer.observe(Event::Scanned { object, bytes });
    }
}

impl<O: Observer + ?Sized> Tracer for Pass<'_, O> {
    fn slots(&mut self, slots: &mut [Word]) {
        for slot in slots {
            // SAFETY: a `Client` traces only current words, and each slot once.
            unsafe { self.forward(slot) }
        }
    }

    fn root_handle(&mut self, root: RootHandle) {
        if self.kind == Collection::Major && self.root_table.mark_traced(root) {
            // SAFETY: root handles hold only current words, and this one is not yet forwarded.
            unsafe { self.forward(self.root_table.slot(root)) }
        }
    }

    fn descriptor(&mut self, descriptor: Descriptor) {
        if self.kind == Collection::Major {
            self.marks.mark(descriptor);
        }
    }
}
