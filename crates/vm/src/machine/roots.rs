//! The roots.
//!
//! The roots are the operand stack's slots, and this short list beside them: the main globals,
//! the builtins, the one-character strings, the host's handles, and the host's running functions.
//! Everything else is reached from those, through objects and their descriptors. A frame needs no
//! root for its code: slot 0 holds its closure, or an instance of its class.

use cheney_gc::Collection;
use cheney_gc::raw::{Descriptor, Tracer, Word};

use super::Options;
use super::descriptors::Descriptors;
use super::handles::Handles;
use super::load::{Builtins, Globals};
use super::object::{HostTable, character_cells};
use super::stack::Stack;
use super::value::{NIL, Val};

pub(super) struct Roots {
    pub stack: Stack,
    pub descriptors: Descriptors,
    pub globals: Globals,
    pub builtins: Builtins,
    pub handles: Handles,
    pub hosts: HostTable,
    /// The host's functions that are running.
    pub running: Vec<Descriptor>,
}

impl Roots {
    pub fn new(options: Options) -> Roots {
        Roots {
            stack: Stack::default(),
            descriptors: Descriptors::new(options.fusion),
            globals: Globals::default(),
            builtins: Builtins::default(),
            handles: Handles::new(),
            hosts: HostTable::default(),
            running: Vec::new(),
        }
    }

    /// # Safety
    /// The word is current, and stays so for as long as `self` is borrowed.
    #[inline(always)]
    pub unsafe fn val(&self, word: Word) -> Val<'_> {
        // SAFETY: as the caller promises.
        unsafe { Val::new(word, self) }
    }

    /// Shows the roots. The barrier tells a minor collection of the cells that it needs.
    pub fn trace(&mut self, kind: Collection, tracer: &mut dyn Tracer) {
        self.stack.trace(kind, tracer);
        if kind == Collection::Major {
            self.globals.trace(tracer);
            self.builtins.trace(tracer);
            self.handles.trace(tracer);
            character_cells().for_each(|cell| tracer.cell(cell));
            self.running.iter().for_each(|&native| tracer.descriptor(native));
        }
    }

    /// Empties the slots that the translator has put off writing. What an earlier value left in
    /// them is always safe to trace, but must not be kept alive for long.
    pub fn clear_unwritten_slots(&mut self) {
        for frame in self.stack.frames() {
            let Some((function, index)) = self.descriptors.locate(frame.ip) else { continue };
            let site = self.descriptors.function(function).code().sites[index];
            for slot in site.unwritten_slots(frame.ip.operation().right) {
                // SAFETY: the value is no reference.
                unsafe { self.stack.write(frame.base + slot, NIL) };
            }
        }
    }
}
