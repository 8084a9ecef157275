//! Stands in for the debugger when the `debugger` feature is off. Each hook of `hooks.rs` does nothing.

use std::any::Any;

use cheney_bytecode::StatementStart;
use cheney_gc::raw::Descriptor;

use crate::interpreter::Control;
use crate::machine::Machine;
use crate::runtime::{Fault, Result, Runtime};

#[derive(Default)]
pub(crate) struct Debugging {}

impl Debugging {
    pub fn is_on(&self) -> bool {
        false
    }

    pub fn statements(_: &mut Runtime, _function: Descriptor) -> Vec<StatementStart> {
        Vec::new()
    }

    pub fn note_translation(_: &mut Runtime, _function: Descriptor) {}

    pub fn lift_traps(_: &mut Runtime) {}
}

impl Machine {
    pub fn run_under_debugger(&mut self, _: &mut dyn Any) -> Result<Control> {
        unreachable!("no debugger can be attached")
    }

    pub fn show_to_debugger(&mut self, fault: Fault, _: &mut dyn Any) -> Fault {
        fault
    }
}
