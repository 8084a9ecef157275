//! The realm: all of a program's state that lies outside the heap.
//!
//! The realm has the roots, which lead into the heap, and the two tables that objects refer to by
//! index. That is all that a [`Val`] needs, so values can be read even while the collector has
//! borrowed the heap.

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
    /// What the objects' headers stand for. An entry lives for as long as it is reachable.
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
        stack.margin = self.stack.margin;
        stack.charged = self.stack.charged;
        Ok(Realm {
            stack,
            roots: self.roots.fork(),
            descriptors: self.descriptors.fork(),
            hosts: self.hosts.fork()?,
        })
    }

    /// # Safety
    /// The word is current, and stays so for as long as `self` is borrowed.
    #[inline(always)]
    pub unsafe fn val(&self, word: Word) -> Val<'_> {
        // SAFETY: the `Val` borrows `self`, and the caller keeps the word current for that long.
        unsafe { Val::new(word, self) }
    }

    /// Wraps a word that is not a reference.
    pub fn immediate(&self, word: Word) -> Val<'_> {
        assert!(word.object().is_none());
        // SAFETY: a word that is not a reference can't be stale.
        unsafe { self.val(word) }
    }

    /// Reports the roots to the collector. A minor collection learns of changed root handles from
    /// the write barrier, and an incremental step traces the stack's replica instead of the stack.
    pub(super) fn trace_roots(&mut self, kind: Collection, tracer: &mut dyn Tracer) {
        if kind != Collection::Step {
            self.stack.trace(kind, tracer);
        }
        if kind != Collection::Minor {
            self.roots.trace(tracer);
        }
    }

    /// Empties the dead slots of the frames that have run since the last collection. An old value
    /// in a dead slot is safe to trace, but would be kept alive for no reason.
    pub fn clear_dead_slots(&self) {
        self.clear_dead_slots_from(self.stack.clean_calls, false);
    }

    /// Empties the dead slots of the frames that have at least `depth` return addresses below them.
    /// `is_at_call` says that the running frame is at a call, which saves finding its function.
    pub(super) fn clear_dead_slots_from(&self, depth: usize, is_at_call: bool) {
        let mut boundaries = is_at_call.then_some(self.stack.boundaries.len());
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
