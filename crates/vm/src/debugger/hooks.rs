//! The hooks by which the lower layers call the debugger. Without the `debugger` feature,
//! `absent.rs` has an empty twin of each.

use std::any::Any;

use cheney_bytecode::StatementStart;
use cheney_gc::raw::Descriptor;

use super::Debugging;
use crate::interpreter::Control;
use crate::machine::Machine;
use crate::runtime::code::Family;
use crate::runtime::{Fault, Result, Runtime};

impl Debugging {
    #[inline(always)]
    pub fn is_on(&self) -> bool {
        self.0.is_some()
    }

    /// The statements that need markers in `function`, which is about to be translated.
    pub fn statements(runtime: &mut Runtime, function: Descriptor) -> Vec<StatementStart> {
        let Some(session) = &mut runtime.debugging.0 else { return Vec::new() };
        let function = runtime.realm.descriptors.function(function);
        let module = runtime.realm.descriptors.module(function.module);
        session.modules.get(module, &session.settings).places.starts(function.index)
    }

    /// Sets the traps of a function that has just been translated.
    pub fn note_translation(runtime: &mut Runtime, function: Descriptor) {
        if runtime.debugging.is_on() {
            runtime.set_traps_in(function);
        }
    }

    /// Removes the debugger's traps until the program next runs, so that its code can be copied.
    pub fn lift_traps(runtime: &mut Runtime) {
        if let Some(session) = &mut runtime.debugging.0 {
            session.traps_every_marker = None;
            runtime.remove_all_traps();
        }
    }
}

impl Machine {
    /// Does one turn of the driver's loop: a safepoint, or handlers and then a slow path. A slice of
    /// fuel ends in a slow path, so even a tight loop soon notices a pause or a new breakpoint.
    pub fn run_under_debugger(&mut self, state: &mut dyn Any) -> Result<Control> {
        self.follow_control()?;
        if self.is_safepoint_due() {
            return self.safepoint();
        }
        self.run_handlers();
        self.find_top();
        let is_trapped = self.operation().is_trapped();
        if is_trapped {
            self.reach_trap(state)?;
        }
        if self.operation().family() == Family::Throw {
            self.reach_throw(state)?;
        }
        if is_trapped { self.run_one_operation(state) } else { self.outlined_slow_path(state) }
    }

    /// Stops for `fault` if the settings ask for that. Returns the fault to unwind.
    pub fn show_to_debugger(&mut self, fault: Fault, state: &mut dyn Any) -> Fault {
        self.reach_fault(&fault, state).err().unwrap_or(fault)
    }
}
