//! The roots, and all else outside the heap that a collection must know of.
//!
//! The roots are the operand stack's slots, and this short list beside them: the main globals,
//! the builtins, the one-character strings, the host's handles, and the host's running functions.
//! Everything else is reached from those, through objects and their descriptors. A frame needs no
//! root for its code: slot 0 holds its closure, or an instance of its class.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};

use cheney_gc::raw::{Cells, Client, Descriptor, Marks, Object, RawHeap, Tracer, Word};
use cheney_gc::{Collection, Report};

use super::Options;
use super::census::Probe;
use super::descriptors::Descriptors;
use super::handles::Handles;
use super::load::{Builtins, Globals};
use super::object::{HostTable, character_cells};
use super::stack::Stack;
use super::value::{NIL, Val};

/// Something that follows the machine's use of memory.
pub(super) trait Watcher: Send {
    /// An object was made. Its contents are not yet there. Unless the heap has an observer, most
    /// objects are made without this being called.
    fn allocated(&mut self, _: Object, _: &Roots) {}

    fn before_collection(&mut self, _: Collection, _: &Roots, _: &RawHeap) {}

    fn after_collection(&mut self, _: &Report, _: &Roots, _: &RawHeap) {}
}

impl<F: FnMut(&Report) + Send> Watcher for F {
    fn after_collection(&mut self, report: &Report, _: &Roots, _: &RawHeap) {
        self(report);
    }
}

pub(super) struct Roots {
    pub stack: Stack,
    pub descriptors: Descriptors,
    pub globals: Globals,
    pub builtins: Builtins,
    pub handles: Handles,
    pub hosts: HostTable,
    /// The host's functions that are running.
    pub running: Vec<Descriptor>,
    pub watchers: Vec<Box<dyn Watcher>>,
    /// The watcher that inspection tools attach.
    pub probe: Option<Probe>,
    /// The host's values that died in this collection. Their destructors run once it is over.
    dead: Vec<Box<dyn Any + Send>>,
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
            watchers: Vec::new(),
            probe: None,
            dead: Vec::new(),
        }
    }

    /// # Safety
    /// The word is current, and stays so for as long as `self` is borrowed.
    #[inline(always)]
    pub unsafe fn val(&self, word: Word) -> Val<'_> {
        // SAFETY: as the caller promises.
        unsafe { Val::new(word, self) }
    }

    #[inline(always)]
    pub fn allocated(&mut self, object: Object) {
        if !self.watchers.is_empty() {
            self.tell_watchers(|watcher, roots| watcher.allocated(object, roots));
        }
    }

    /// A watcher that panics is dropped: the machine is in no state to unwind.
    #[cold]
    fn tell_watchers(&mut self, tell: impl Fn(&mut dyn Watcher, &Roots)) {
        let mut watchers = std::mem::take(&mut self.watchers);
        watchers.retain_mut(|watcher| {
            catch_unwind(AssertUnwindSafe(|| tell(&mut **watcher, self))).is_ok()
        });
        self.watchers = watchers;
    }

    /// Empties the slots that the translator has put off writing. What an earlier value left in
    /// them is always safe to trace, but must not be kept alive for long.
    fn clear_unwritten_slots(&mut self) {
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

// SAFETY: the stack's slots hold only current words, since those above the top are cleared at
// each collection. Each cell has one owner, which is a root here or a descriptor; a descriptor
// shows its cells when it is marked, and frees them when it is not.
unsafe impl Client for Roots {
    fn trace_roots(&mut self, kind: Collection, tracer: &mut dyn Tracer) {
        tracer.slots(self.stack.roots(kind));
        if kind == Collection::Major {
            self.globals.trace(tracer);
            self.builtins.trace(tracer);
            self.handles.trace(tracer);
            character_cells().for_each(|cell| tracer.cell(cell));
            self.running.iter().for_each(|&native| tracer.descriptor(native));
        }
    }

    fn trace_descriptor(&mut self, descriptor: Descriptor, tracer: &mut dyn Tracer) {
        self.descriptors.trace(descriptor, tracer);
    }

    fn sweep(&mut self, marks: &Marks, cells: &mut Cells) -> usize {
        self.descriptors.sweep(marks, cells, &mut self.globals, &mut self.dead)
            + self.handles.sweep(cells)
            + self.hosts.take_released()
            + self.stack.shrink()
    }

    fn died(&mut self, token: u32) {
        self.dead.extend(self.hosts.remove(token));
    }

    fn before_collection(&mut self, kind: Collection, heap: &RawHeap) {
        self.stack.clear_above_top();
        if kind == Collection::Major {
            self.clear_unwritten_slots();
        }
        self.tell_watchers(|watcher, roots| watcher.before_collection(kind, roots, heap));
    }

    fn after_collection(&mut self, report: &Report, heap: &RawHeap) {
        self.stack.raise_watermark();
        for value in std::mem::take(&mut self.dead) {
            // The panic hook has reported it, and there is no caller to whom it could belong.
            let _ = catch_unwind(AssertUnwindSafe(|| drop(value)));
        }
        self.tell_watchers(|watcher, roots| watcher.after_collection(report, roots, heap));
    }
}

impl super::Machine {
    /// Has a function told of each collection once it is over.
    pub fn on_collection(&mut self, listener: impl FnMut(&Report) + Send + 'static) {
        self.roots.watchers.push(Box::new(listener));
    }
}
