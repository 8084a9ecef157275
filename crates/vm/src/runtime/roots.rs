//! The roots beside the operand stack.
//!
//! The roots are the stack's slots and the fields of [`Roots`]. Everything else is reached from
//! those, through objects and their descriptors. A frame needs no root for its code, because slot 0
//! holds its closure or an instance of its class.

use cheney_gc::raw::{Descriptor, Tracer};

use super::Library;
use super::handles::Handles;
use super::object::character_roots;
use super::program::{Builtins, Globals, History};

pub(crate) struct Roots {
    /// The main program's globals.
    pub globals: Globals,
    /// The programs that have run in those globals.
    pub programs: History,
    pub builtins: Builtins,
    /// The values that the host holds.
    pub handles: Handles,
    /// The host's functions that are running.
    pub running: Vec<Descriptor>,
    /// The descriptors that a reload in progress would need in order to roll back.
    pub pinned: Vec<Descriptor>,
}

impl Roots {
    pub fn new(library: &'static Library) -> Roots {
        Roots {
            globals: Globals::default(),
            programs: History::default(),
            builtins: Builtins::new(library),
            handles: Handles::new(),
            running: Vec::new(),
            pinned: Vec::new(),
        }
    }

    /// A copy for a fork, in which nothing is running.
    pub fn fork(&self) -> Roots {
        Roots {
            globals: self.globals.clone(),
            programs: self.programs.clone(),
            builtins: self.builtins.clone(),
            handles: self.handles.fork(),
            running: Vec::new(),
            pinned: Vec::new(),
        }
    }

    /// Reports all these roots, and the root handles of the one-character strings.
    pub fn trace(&mut self, tracer: &mut dyn Tracer) {
        self.globals.trace(tracer);
        self.builtins.trace(tracer);
        self.handles.trace(tracer);
        character_roots().for_each(|root| tracer.root_handle(root));
        self.running.iter().chain(&self.pinned).for_each(|&kept| tracer.descriptor(kept));
    }
}
