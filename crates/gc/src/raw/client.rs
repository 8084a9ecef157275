//! What the collector asks of the program whose objects it keeps.

use super::{Descriptor, RawHeap, RootHandle, RootTable, Word};
use crate::{Collection, Report};

/// The owner of a heap's roots.
///
/// # Safety
/// Every word that the client passes to a [`Tracer`] is current, and it passes each slot at most
/// once in a collection. After a collection, it never uses a reference that it did not trace.
pub unsafe trait Client {
    /// Passes every root to `tracer`. A minor collection needs no root handles or descriptors, nor
    /// slots unchanged since the last collection. A step needs only root handles and descriptors.
    fn trace_roots(&mut self, kind: Collection, tracer: &mut dyn Tracer);

    /// Called when a major collection or a cycle begins, and no descriptor is marked.
    fn start_marking(&mut self) {}

    /// Traces what a descriptor keeps alive. It is called for each descriptor that is marked.
    fn trace_descriptor(&mut self, _: Descriptor, _: &mut dyn Tracer) {}

    /// During a cycle, gives a descriptor that may keep more alive than when it was last traced.
    fn take_changed_descriptor(&mut self) -> Option<Descriptor> {
        None
    }

    /// Called once if [`RawHeap::logs_writes`] becomes true. The client must never again run code
    /// that writes without logging. Returns the charged bytes that this released.
    fn start_logging(&mut self) -> usize {
        0
    }

    /// The memory that replicas of all the root slots would take. The heap charges for it.
    fn root_replica_bytes(&mut self) -> usize {
        0
    }

    /// During a cycle, copies a few more root slots into replicas that the client keeps, and traces
    /// those replicas. Returns how many of the slots were unchanged since the last collection, or
    /// `None` if every root slot has an up-to-date replica.
    fn replicate_roots(&mut self, _: &mut dyn Tracer) -> Option<usize> {
        unimplemented!("this client can't have an incremental heap");
    }

    /// At a cycle's flip: puts the replicas in place of the root slots.
    fn adopt_replicas(&mut self) {}

    /// Drops the replicas of the root slots, and frees their memory.
    fn forget_replicas(&mut self) {}

    /// Once marking is over, stops using the unmarked descriptors. What they held may be freed now,
    /// or be left to [`Client::free_dead`]. Returns the charged bytes that this released.
    fn sweep(&mut self, _: &Marks, _: &mut RootTable) -> usize {
        0
    }

    /// Frees what the last sweep left, for about as long as it takes to copy `budget` bytes.
    fn free_dead(&mut self, _: &mut RootTable, _budget: usize) -> Freed {
        Freed { released: 0, is_all: true }
    }

    /// Called when the object that was registered for finalisation with this token has died.
    fn finalise(&mut self, _token: u32) {}

    /// Returns the charged bytes that finalisation has released since the last call.
    fn take_released(&mut self) -> usize {
        0
    }

    /// Makes the roots ready for tracing. The time counts as part of the pause.
    fn prepare(&mut self, _: Collection) {}

    /// Runs once the heap is consistent again. The time counts as part of the pause.
    fn finish(&mut self) {}

    /// Lets the client inspect the heap before a collection. The time is not counted in the pause.
    fn before_collection(&mut self, _: Collection, _: &RawHeap) {}

    /// Lets the client inspect the heap after a collection.
    fn after_collection(&mut self, _: &Report, _: &RawHeap) {}
}

/// The outcome of [`Client::free_dead`].
#[derive(Clone, Copy, Debug)]
pub struct Freed {
    /// The charged bytes that were released.
    pub released: usize,
    /// Whether nothing is left to free.
    pub is_all: bool,
}

/// The visitor to which a client passes its roots.
pub trait Tracer {
    fn slots(&mut self, slots: &mut [Word]);

    fn root_handle(&mut self, root: RootHandle);

    /// Keeps a descriptor alive, as an object that has it does.
    fn descriptor(&mut self, descriptor: Descriptor);
}

/// The mark bits of descriptors, and a worklist of the marked ones that are yet to be traced.
#[derive(Clone, Debug, Default)]
pub struct Marks {
    /// For each descriptor: 0 if unmarked, 1 if last in the worklist, or else the index of the next
    /// descriptor in the worklist plus 2.
    links: Vec<u32>,
    first_untraced: Option<Descriptor>,
}

impl Marks {
    /// Descriptors beyond those that the client declared are never freed, so count as marked.
    #[inline(always)]
    pub fn is_marked(&self, descriptor: Descriptor) -> bool {
        self.links.get(descriptor.index()).is_none_or(|&link| link != 0)
    }

    pub(super) fn mark(&mut self, descriptor: Descriptor) {
        if !self.is_marked(descriptor) {
            let next = self.first_untraced.replace(descriptor);
            self.links[descriptor.index()] = next.map_or(1, |next| next.0 + 2);
        }
    }

    pub(super) fn take_untraced(&mut self) -> Option<Descriptor> {
        let descriptor = self.first_untraced?;
        self.first_untraced = self.links[descriptor.index()].checked_sub(2).map(Descriptor);
        Some(descriptor)
    }

    pub(super) fn clear(&mut self) {
        self.links.fill(0);
        self.first_untraced = None;
    }

    pub(super) fn marked(&self) -> impl Iterator<Item = Descriptor> {
        (0..self.links.len() as u32).map(Descriptor).filter(|&it| self.is_marked(it))
    }

    pub(super) fn declare(&mut self, count: usize) -> Option<()> {
        self.links.try_reserve(count.saturating_sub(self.links.len())).ok()?;
        self.links.resize(count.max(self.links.len()), 0);
        Some(())
    }
}
