//! Reloading: giving a running program the code of its edited source.
//!
//! The new program is loaded beside the old, and its modules use the old ones' globals. No top
//! level runs. Instead a plan says which declarations to run, and which closures and classes
//! are to have which new code. Those objects are changed in place, so every reference to them holds.
//!
//! That breaks the rule that slot 0 keeps a frame's code alive. So each reload ends by finding the
//! replaced code that frames and bound methods still have, and has the globals keep it.

mod changes;
mod homes;
mod outline;
mod plan;
mod retirement;
mod update;

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use cheney_bytecode::Verified;
use cheney_gc::Collection;

pub(crate) use changes::Changes;
use plan::Plan;
use update::Update;

use crate::machine::Machine;
use crate::runtime::descriptors::Entry;
use crate::runtime::{Fault, Result, Slot};

impl Machine {
    /// Reloads the program that uses the main globals, or the module in a slot.
    pub fn reload(
        &mut self,
        module: Option<Slot>,
        program: &Verified,
        state: &mut dyn Any,
    ) -> Result<Changes> {
        if self.provisional.is_some() {
            return Err(Fault::runtime("Can't reload in the middle of a reload."));
        }
        let home = match module.map(|module| self.get(module)) {
            Some(module) if matches!(module.entry(), Some(Entry::Module(_))) => module.descriptor(),
            Some(other) => {
                let found = other.described();
                return Err(Fault::runtime(format!("Expected a script's module, not {found}.")));
            }
            None => None,
        };
        self.collect(Collection::Major);
        self.check_target(home, program)?;
        let plan = self.plan(home, program)?;

        // Until it is over, anything may have to be put back.
        let (top, pinned) = (self.top(), self.realm.roots.pinned.len());
        self.runtime.realm.roots.pinned.extend(self.runtime.realm.descriptors.all());
        self.provisional = Some(Default::default());
        let random = self.world.random.clone();
        let mut update = Update::new(&plan);
        let outcome = catch_unwind(AssertUnwindSafe(|| update.apply(self, state)));
        let aftermath = update.finish(self, matches!(outcome, Ok(Ok(()))));
        if aftermath.has_succeeded {
            self.note_initializers(&plan);
        } else {
            self.world.random = random;
        }
        self.provisional = None;
        self.pop_to(top);
        self.retire(&plan, &aftermath);
        self.realm.roots.pinned.truncate(pinned);
        self.forget_caches();
        outcome.unwrap_or_else(|panic| resume_unwind(panic)).map(|()| plan.changes)
    }

    /// Records the initialisers that a reload has run, for the next one to compare with.
    fn note_initializers(&mut self, plan: &Plan) {
        for part in &plan.parts {
            let source = &plan.program.program().modules[part.index];
            for step in part.steps.iter().filter(|step| step.defines) {
                self.globals_mut(part.home).note_declaration(source, &step.declaration);
            }
        }
    }
}
