//! Which descriptors are alive, and the freeing of those that are not.
//!
//! A program can make millions of classes, so no step of the collector may visit them all. A cycle
//! traces each descriptor once, and again only if it has changed. At the flip the unmarked ones
//! become *dead*, which hides them, and later steps free them a few at a time.

use cheney_gc::raw::{Descriptor, Freed, RootTable, Tracer};

use super::{Descriptors, Entry, Record};
use crate::runtime::client::Dead;
use crate::runtime::code::Callee;
use crate::runtime::object::kind;
use crate::runtime::program::Globals;

/// The budget, in bytes of copying, that it takes to look at an entry and to free one.
const VISIT_COST: usize = 4;
const FREE_COST: usize = 128;

/// What the collector knows of one entry.
#[derive(Clone, Copy)]
pub(super) struct Stamp {
    /// The last marking that reached the entry, or that was finished when the entry was made.
    marking: u32,
    /// Whether the entry has not changed since it was traced.
    is_unchanged: bool,
}

#[derive(Clone, Default)]
pub(super) struct Lifetimes {
    /// The numbers, which wrap, of the latest marking and of the latest that was finished.
    latest: u32,
    finished: u32,
    /// How many entries there are, and how many of them the latest marking has reached.
    count: usize,
    marked: usize,
    /// The entries that have changed since they were traced.
    changed: Vec<Descriptor>,
    /// The entries below this index may be dead.
    unswept: usize,
    /// A dead entry may still name these, so they are reused only once all the dead are freed.
    freed: Vec<Descriptor>,
}

impl Lifetimes {
    /// Counts a new entry, and gives its stamp.
    pub(super) fn add(&mut self) -> Stamp {
        self.count += 1;
        Stamp { marking: self.finished, is_unchanged: false }
    }

    #[inline]
    pub(super) fn is_alive(&self, stamp: Stamp) -> bool {
        stamp.marking.wrapping_sub(self.finished) as i32 >= 0
    }
}

impl Descriptors {
    pub fn start_marking(&mut self) {
        let lifetimes = &mut self.lifetimes;
        lifetimes.latest = lifetimes.latest.wrapping_add(1);
        lifetimes.marked = 0;
        lifetimes.changed.clear();
    }

    /// Notes that `descriptor` is marked, and traces what it keeps alive.
    pub fn trace(&mut self, descriptor: Descriptor, tracer: &mut dyn Tracer) {
        let Some(record) = &mut self.records[descriptor.index()] else { return };
        if record.stamp.marking != self.lifetimes.latest {
            self.lifetimes.marked += 1;
        }
        record.stamp = Stamp { marking: self.lifetimes.latest, is_unchanged: true };
        match &record.entry {
            Entry::Function(function) => tracer.descriptor(function.module),
            Entry::Class(class) => class.trace(tracer),
            Entry::Shape(shape) => shape.trace(tracer),
            Entry::Module(module) => module.trace(tracer),
            Entry::Namespace(_) | Entry::Native(_) | Entry::Host(_) => {}
        }
    }

    /// The write barrier for descriptors: notes that `descriptor` may keep more alive than it did.
    #[inline]
    pub fn note_change(&mut self, descriptor: Descriptor) {
        if let Some(record) = &mut self.records[descriptor.index()]
            && std::mem::take(&mut record.stamp.is_unchanged)
        {
            self.lifetimes.changed.push(descriptor);
        }
    }

    pub fn take_changed(&mut self) -> Option<Descriptor> {
        self.lifetimes.changed.pop()
    }

    /// Ends a marking, which makes the entries that it did not reach dead. Returns the bytes to
    /// refund.
    pub fn sweep(&mut self) -> usize {
        let lifetimes = &mut self.lifetimes;
        lifetimes.finished = lifetimes.latest;
        let has_dead = lifetimes.marked < lifetimes.count;
        lifetimes.unswept = if has_dead { self.records.len() } else { 0 };
        if has_dead { self.clear_caches() } else { 0 }
    }

    /// Frees dead entries until `budget` is spent.
    pub fn free_dead(
        &mut self,
        mut budget: usize,
        root_table: &mut RootTable,
        globals: &mut Globals,
        dead: &mut Dead,
    ) -> Freed {
        let mut released = 0;
        while self.lifetimes.unswept > kind::COUNT {
            if budget == 0 {
                return Freed { released, is_all: false };
            }
            self.lifetimes.unswept -= 1;
            budget = budget.saturating_sub(VISIT_COST);
            let index = self.lifetimes.unswept;
            let is_dead = |record: &mut Record| !self.lifetimes.is_alive(record.stamp);
            if let Some(record) = self.records[index].take_if(is_dead) {
                budget = budget.saturating_sub(FREE_COST);
                released += self.free(Descriptor(index as u32), record, root_table, globals, dead);
            }
        }
        self.free.append(&mut self.lifetimes.freed);
        Freed { released, is_all: true }
    }

    /// Returns the bytes to refund.
    fn free(
        &mut self,
        descriptor: Descriptor,
        record: Record,
        root_table: &mut RootTable,
        globals: &mut Globals,
        dead: &mut Dead,
    ) -> usize {
        self.callees[descriptor.index()] = Callee::NONE;
        self.lifetimes.count -= 1;
        self.lifetimes.freed.push(descriptor);
        match record.entry {
            Entry::Function(function) => {
                if let Some(code) = &function.code {
                    self.by_address.remove(&code.entry().address());
                }
            }
            Entry::Class(class) => root_table.free(class.object),
            Entry::Shape(shape) => self.forget_shape(descriptor, &shape),
            Entry::Module(module) => {
                module.root_handles().for_each(|root| root_table.free(root));
                return record.cost + globals.release(&module.awaited, root_table);
            }
            Entry::Native(native) => dead.push(Box::new(native)),
            Entry::Host(host) => dead.push(Box::new(host)),
            Entry::Namespace(_) => {}
        }
        record.cost
    }
}
