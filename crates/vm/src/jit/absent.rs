//! Stands in for the JIT when the `jit` feature is off. Each hook of `hooks.rs` does nothing.

use std::any::Any;

use cheney_gc::raw::{Descriptor, Marks, RootHandle, Tracer};

use crate::interpreter::Control;
use crate::machine::Machine;
use crate::runtime::fuel::Fuel;
use crate::runtime::{Result, Runtime};

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct JitOptions {}

pub(crate) struct Tiering;

pub(crate) struct ProgramFacts;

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

    pub fn note_visible_allocations(&mut self) {}

    pub fn note_translation(_: &mut Runtime, _function: Descriptor) {}

    pub fn program_facts(_: &Runtime) -> ProgramFacts {
        ProgramFacts
    }

    pub fn set_program_facts(&mut self, _: &ProgramFacts) {}
}

impl Machine {
    pub fn trap(&mut self, _: &mut dyn Any) -> Result<Control> {
        unreachable!("only the JIT sets a trap")
    }

    pub fn sample(&mut self) {}
}
