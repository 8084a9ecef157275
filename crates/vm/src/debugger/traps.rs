//! Keeping the traps on markers in line with the breakpoints and the step under way.

use std::sync::{Arc, Weak};

use cheney_bytecode::{self as bytecode, Verified};
use cheney_gc::raw::Descriptor;
use cheney_slots::{Operation, OperationIndex};
use foldhash::HashMap;

use super::control::Settings;
use super::places::Place;
use super::{BreakpointId, Places};
use crate::runtime::program::{Located, Module};
use crate::runtime::{Cause, Fault, Result, Runtime};

/// What the debugger has worked out about each module, by its program's address and its index there.
#[derive(Default)]
pub(super) struct Modules {
    known: HashMap<(usize, usize), KnownModule>,
    /// The number of modules at which to look for those whose programs have been freed.
    next_sweep: usize,
}

pub(super) struct KnownModule {
    /// This also stops another program from taking the same address.
    program: Weak<Verified>,
    pub places: Places,
    pub breakpoints: HashMap<Place, Vec<BreakpointId>>,
}

impl KnownModule {
    fn resolve(&mut self, module: &bytecode::Module, settings: &Settings) {
        self.breakpoints.clear();
        for (&id, breakpoint) in &settings.breakpoints {
            for place in self.places.resolve(module, &breakpoint.target) {
                self.breakpoints.entry(place).or_default().push(id);
            }
        }
    }

    /// The statement that starts at an operation, if that is a marker.
    pub fn place_of(&self, at: Located) -> Option<Place> {
        self.places.at(at.function.index, at.slot_code(), at.index)
    }
}

impl Modules {
    pub fn get(&mut self, module: &Module, settings: &Settings) -> &KnownModule {
        self.get_or_add(module, settings, || match module.is_library {
            true => Places::default(),
            false => Places::of(&module.program, module.index),
        })
    }

    /// Records that no program stops in `module`, which is new.
    pub fn exclude(&mut self, module: &Module) {
        self.get_or_add(module, &Settings::default(), Places::default);
    }

    fn get_or_add(
        &mut self,
        module: &Module,
        settings: &Settings,
        find_places: impl FnOnce() -> Places,
    ) -> &KnownModule {
        if self.known.len() > self.next_sweep {
            self.known.retain(|_, known| known.program.strong_count() > 0);
            self.next_sweep = 2 * self.known.len() + 16;
        }
        self.known.entry((Arc::as_ptr(&module.program).addr(), module.index)).or_insert_with(|| {
            let program = Arc::downgrade(&module.program);
            let mut known =
                KnownModule { program, places: find_places(), breakpoints: HashMap::default() };
            known.resolve(module.source(), settings);
            known
        })
    }

    fn resolve(&mut self, settings: &Settings) {
        for (&(_, index), known) in &mut self.known {
            if let Some(program) = known.program.upgrade() {
                known.resolve(&program.program().modules[index], settings);
            }
        }
    }
}

impl Runtime {
    /// Takes up what the host has asked through its control, and sets the traps that follow.
    pub(super) fn follow_control(&mut self) -> Result<()> {
        let session = self.session_mut();
        if session.is_program_aside {
            // The frontend is out while it handles a stop, and not while a condition is tested.
            let is_cancelled = session.frontend.is_none() && session.control.take_pause();
            return match is_cancelled {
                true => Err(Fault::new(Cause::Interrupted, "Interrupted.")),
                false => Ok(()),
            };
        }
        session.stepping.is_pausing |= session.control.take_pause();
        if let Some(settings) = session.control.take_settings() {
            session.modules.resolve(&settings);
            session.hits.retain(|id, _| settings.breakpoints.contains_key(id));
            session.settings = settings;
            session.traps_every_marker = None;
        }
        let wanted = Some(session.stepping.is_under_way());
        if std::mem::replace(&mut session.traps_every_marker, wanted) != wanted {
            for function in self.realm.descriptors.translated() {
                self.set_traps_in(function);
            }
        }
        Ok(())
    }

    pub(super) fn set_traps_in(&mut self, function: Descriptor) {
        let (session, descriptors) = (self.debugging.session_mut(), &mut self.realm.descriptors);
        let traps_every_marker = session.traps_every_marker == Some(true);
        let module = descriptors.module(descriptors.function(function).module);
        let known = session.modules.get(module, &session.settings);
        let function = descriptors.function_mut(function);
        let slot_code = function.code().slots.clone();
        for (index, _) in slot_code.iter().filter(|&(_, operation)| operation == Operation::MARKER)
        {
            let place = known.places.at(function.index, &slot_code, index);
            let has_breakpoint = place.is_some_and(|place| known.breakpoints.contains_key(&place));
            function.code_mut().set_trap(index, traps_every_marker || has_breakpoint);
        }
    }

    pub(super) fn remove_all_traps(&mut self) {
        for function in self.realm.descriptors.translated() {
            let code = self.realm.descriptors.function_mut(function).code_mut();
            (0..code.len() as u32).for_each(|index| code.set_trap(OperationIndex(index), false));
        }
    }
}
