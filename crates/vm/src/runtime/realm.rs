//! The realm: all of a program's state that lies outside the heap.
//!
//! It has the roots, which lead into the heap, and the two tables that objects lead out to. A value
//! can be looked at with nothing more, even while the collector has the heap borrowed.

use cheney_gc::Collection;
use cheney_gc::raw::{Tracer, Word};

use super::descriptors::Descriptors;
use super::object::HostTable;
use super::roots::Roots;
use super::stack::Stack;
use super::value::Val;
use super::{Library, Result};

pub(crate) struct Realm {
    pub stack: Stack,
    pub roots: Roots,
    /// What the objects' headers stand for. An entry lives while something leads to it.
    pub descriptors: Descriptors,
    /// The Rust values that objects own. Each dies with its object.
    pub hosts: HostTable,
}

impl Realm {
    pub fn new(library: &'static Library) -> Realm {
        Realm {
            stack: Stack::default(),
            roots: Roots::new(library),
            descriptors: Descriptors::new(),
            hosts: HostTable::default(),
        }
    }

    /// A copy for a fork, with an empty stack.
    pub fn fork(&self) -> Result<Realm> {
        let mut stack = Stack::default();
        (stack.margin, stack.charged) = (self.stack.margin, self.stack.charged);
        let (roots, descriptors) = (self.roots.fork(), self.descriptors.fork());
        Ok(Realm { stack, roots, descriptors, hosts: self.hosts.fork()? })
    }

    /// # Safety
    /// The word is current, and stays so for as long as `self` is borrowed.
    #[inline(always)]
    pub unsafe fn val(&self, word: Word) -> Val<'_> {
        // SAFETY: as the caller promises.
        unsafe { Val::new(word, self) }
    }

    /// Looks at a word that is no reference.
    pub fn immediate(&self, word: Word) -> Val<'_> {
        assert!(word.object().is_none());
        // SAFETY: what is no reference is always current.
        unsafe { self.val(word) }
    }

    /// Shows the roots. The barrier tells a minor collection of the cells that it needs, and a
    /// step is shown the stack's replica instead of the stack.
    pub fn trace_roots(&mut self, kind: Collection, tracer: &mut dyn Tracer) {
        if kind != Collection::Step {
            self.stack.trace(kind, tracer);
        }
        if kind != Collection::Minor {
            self.roots.trace(tracer);
        }
    }

    /// Empties the dead slots of the frames that have run since the last collection. What an earlier
    /// value left in one is always safe to trace, but must not be kept alive.
    pub fn clear_dead_slots(&self) {
        self.clear_dead_slots_from(self.stack.clean_calls);
    }

    /// The same, for the frames with at least so many return addresses below them.
    pub fn clear_dead_slots_from(&self, depth: usize) {
        let mut boundaries = None;
        for frame in self.stack.frames().take_while(|frame| frame.depth >= depth) {
            // A frame that called the one above it is at a call, which lists its own dead slots.
            if boundaries.replace(frame.boundaries) == Some(frame.boundaries) {
                self.stack.clear_below_call(frame);
            } else if let Some(located) = self.descriptors.locate(frame.ip) {
                // A call that is under way has already put its callee in its base.
                let base = located.operation().call().map(|call| call.base);
                let dead = located.site().deferred.iter().map(|it| it.slot);
                self.stack.clear(frame.base, dead.filter(|&slot| Some(slot) != base));
            }
        }
    }

    /// Empties every dead slot of the running frame, whose operation has not started.
    pub fn clear_before_operation(&self) {
        if let Some(located) = self.descriptors.locate(self.stack.ip) {
            self.stack.clear(self.stack.base, located.site().deferred.iter().map(|it| it.slot));
        }
    }
}
