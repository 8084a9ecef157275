//! What the collector asks of the program whose objects it keeps.

use super::{Cell, Cells, Descriptor, RawHeap, Word};
use crate::{Collection, Report};

/// The owner of a heap's roots.
///
/// # Safety
/// The words that it shows to a [`Tracer`] are current, and in one collection it shows each slot
/// at most once. It never again uses a reference that it did not show.
pub unsafe trait Client {
    /// Shows every root. A minor collection needs no cells or descriptors, nor slots that have
    /// not changed since the last collection. A step needs only cells and descriptors.
    fn trace_roots(&mut self, kind: Collection, tracer: &mut dyn Tracer);

    /// Shows what a descriptor keeps alive. A major collection asks once for each that is marked,
    /// and a cycle asks again before it flips.
    fn trace_descriptor(&mut self, _: Descriptor, _: &mut dyn Tracer) {}

    /// In a cycle: copies a few more root slots into replicas that the client keeps, and shows it
    /// those. Gives how many of them had not changed since the last collection, or else `None` if
    /// every root slot has a replica that is up to date.
    fn replicate_roots(&mut self, _: &mut dyn Tracer) -> Option<usize> {
        unimplemented!("this client can't have an incremental heap");
    }

    /// At a cycle's flip: puts the replicas in place of the root slots.
    fn adopt_replicas(&mut self) {}

    /// Drops the replicas of the root slots.
    fn forget_replicas(&mut self) {}

    /// Frees what the unmarked descriptors held, after a major collection. Gives the number of
    /// charged bytes that this released.
    fn sweep(&mut self, _: &Marks, _: &mut Cells) -> usize {
        0
    }

    /// Learns that the object which was watched with this token has died.
    fn died(&mut self, _token: u32) {}

    /// Gives the number of charged bytes that deaths have released since it was last asked.
    fn take_released(&mut self) -> usize {
        0
    }

    /// Makes the roots ready. This counts as part of the pause.
    fn prepare(&mut self, _: Collection) {}

    /// Does what had to wait for the heap to be whole again. This too counts as part of the pause.
    fn finish(&mut self) {}

    /// Looks at the heap just before it is collected. Looking is not counted.
    fn before_collection(&mut self, _: Collection, _: &RawHeap) {}

    /// Looks at the heap just after it was collected.
    fn after_collection(&mut self, _: &Report, _: &RawHeap) {}
}

/// What a client shows its roots to.
pub trait Tracer {
    fn slots(&mut self, slots: &mut [Word]);

    fn cell(&mut self, cell: Cell);

    /// Keeps a descriptor alive, as an object that has it does.
    fn descriptor(&mut self, descriptor: Descriptor);
}

/// The descriptors that a major collection has met.
#[derive(Clone, Debug, Default)]
pub struct Marks {
    /// Zero if unmarked. Otherwise the next in the chain of those whose client has yet to be
    /// asked about them, plus two, or one at the end of the chain.
    links: Vec<u32>,
    first_unasked: Option<Descriptor>,
}

impl Marks {
    /// Descriptors beyond those that the client declared are never freed, so count as marked.
    #[inline(always)]
    pub fn is_marked(&self, descriptor: Descriptor) -> bool {
        self.links.get(descriptor.index()).is_none_or(|&link| link != 0)
    }

    pub(super) fn mark(&mut self, descriptor: Descriptor) {
        if !self.is_marked(descriptor) {
            let next = self.first_unasked.replace(descriptor);
            self.links[descriptor.index()] = next.map_or(1, |next| next.0 + 2);
        }
    }

    pub(super) fn take_unasked(&mut self) -> Option<Descriptor> {
        let descriptor = self.first_unasked?;
        self.first_unasked = self.links[descriptor.index()].checked_sub(2).map(Descriptor);
        Some(descriptor)
    }

    pub(super) fn clear(&mut self) {
        self.links.fill(0);
        self.first_unasked = None;
    }

    pub(super) fn declared(&self) -> u32 {
        self.links.len() as u32
    }

    pub(super) fn declare(&mut self, count: usize) -> Option<()> {
        self.links.try_reserve(count.saturating_sub(self.links.len())).ok()?;
        self.links.resize(count.max(self.links.len()), 0);
        Some(())
    }
}
