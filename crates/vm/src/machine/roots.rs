//! The roots.
//!
//! The roots are the operand stack's slots, and this short list beside them: the main globals,
//! the builtins, the one-character strings, the host's handles, and the host's running functions.
//! Everything else is reached from those, through objects and their descriptors. A frame needs no
//! root for its code: slot 0 holds its closure, or an instance of its class.

use cheney_gc::Collection;
use cheney_gc::raw::{Descriptor, Tracer, Word};

use super::Library;
use super::descriptors::Descriptors;
use super::handles::Handles;
use super::object::{HostTable, character_cells};
use super::program::{Builtins, Globals};
use super::stack::Stack;
use super::value::Val;

pub(super) struct Roots {
    pub stack: Stack,
    pub descriptors: Descriptors,
    pub globals: Globals,
    pub builtins: Builtins,
    pub handles: Handles,
    pub hosts: HostTable,
    /// The host's functions that are running.
    pub running: Vec<Descriptor>,
    /// What a reload that is under way may have to put back.
    pub pinned: Vec<Descriptor>,
}

impl Roots {
    pub fn new(library: &'static Library) -> Roots {
        Roots {
            stack: Stack::default(),
            descriptors: Descriptors::new(),
            globals: Globals::default(),
            builtins: Builtins::new(library),
            handles: Handles::new(),
            hosts: HostTable::default(),
            running: Vec::new(),
            pinned: Vec::new(),
        }
    }

    /// # Safety
    /// The word is current, and stays so for as long as `self` is borrowed.
    #[inline(always)]
    pub unsafe fn val(&self, word: Word) -> Val<'_> {
        // SAFETY: as the caller promises.
        unsafe { Val::new(word, self) }
    }

    /// Shows the roots. The barrier tells a minor collection of the cells that it needs, and a
    /// step is shown the stack's replica instead of the stack.
    pub fn trace(&mut self, kind: Collection, tracer: &mut dyn Tracer) {
        if kind != Collection::Step {
            self.stack.trace(kind, tracer);
        }
        if kind != Collection::Minor {
            self.globals.trace(tracer);
            self.builtins.trace(tracer);
            self.handles.trace(tracer);
            character_cells().for_each(|cell| tracer.cell(cell));
            self.running.iter().chain(&self.pinned).for_each(|&kept| tracer.descriptor(kept));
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
                let dead = located.site().put_off.iter().map(|it| it.slot);
                self.stack.clear(frame.base, dead.filter(|&slot| Some(slot) != base));
            }
        }
    }

    /// Empties every dead slot of the running frame, whose operation has not started.
    pub fn clear_before_operation(&self) {
        if let Some(located) = self.descriptors.locate(self.stack.ip) {
            self.stack.clear(self.stack.base, located.site().put_off.iter().map(|it| it.slot));
        }
    }
}
