//! Stands in for the JIT when the `jit` feature is off. Each hook of `hooks.rs` and `inheritance.rs` does nothing.

use std::any::Any;

use cheney_gc::raw::{Descriptor, Marks, RootHandle, Tracer};

use crate::interpreter::Control;
use crate::machine::Machine;
use crate::runtime::fuel::Fuel;
use crate::runtime::{Arguments, Attempted, Result, Runtime};

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct JitOptions {}

pub(crate) struct Tiering;

pub(crate) struct Inheritance;

pub(crate) enum HostRoutine {}

impl HostRoutine {
    pub fn new(_: impl Fn(&mut Machine, Arguments) -> Attempted) -> Option<HostRoutine> {
        None
    }
}

impl Tiering {
    pub fn new(_: JitOptions, _: &mut Fuel) -> Tiering {
        Tiering
    }

    pub fn trace(&self, _class: Descriptor, _: &mut dyn Tracer) {}

    pub fn sweep(&mut self, _: &Marks) -> usize {
        0
    }

    pub fn note_logging(&mut self) -> usize {
        0
    }

    pub fn forget(&mut self, _why: &str) -> usize {
        0
    }

    pub fn note_definition(&mut self, _: RootHandle) {}

    pub fn note_outgrown(&mut self, _class: Descriptor, _shapes: [Descriptor; 2]) {}

    pub fn note_visible_allocations(&mut self) {}

    pub fn note_translation(_: &mut Runtime, _function: Descriptor) {}

    pub fn finish_jobs(_: &mut Runtime) {}

    pub fn bequeath(_: &Runtime) -> (Inheritance, usize) {
        (Inheritance, 0)
    }

    pub fn inherit(_: &mut Runtime, _: &Inheritance) {}
}

impl Machine {
    pub fn trap(&mut self, _: &mut dyn Any) -> Result<Control> {
        unreachable!("only the JIT sets a trap")
    }

    pub fn sample(&mut self) {}
}
