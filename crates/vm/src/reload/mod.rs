//! Reloading: giving a running program the code of its edited source.
//!
//! The new program is loaded beside the old, and its modules use the old modules' globals. No top
//! level runs. Instead a plan says which declarations to run, and which closures and classes get
//! which new code. Those objects are changed in place, so every reference to them stays valid.
//!
//! Changing a closure in place breaks the rule that slot 0 keeps a frame's code alive. So each
//! reload ends by finding the replaced code that frames and bound methods still use, and makes the
//! globals keep it alive.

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
use crate::runtime::{Fault, Result, Runtime, Slot};

/// Reloads the program that uses the main globals, or the module in a slot.
pub(crate) fn reload(
    machine: &mut Machine,
    module: Option<Slot>,
    program: &Verified,
    state: &mut dyn Any,
) -> Result<Changes> {
    if machine.provisional.is_some() {
        return Err(Fault::runtime("Can't reload in the middle of a reload."));
    }
    let home = match module.map(|module| machine.get(module)) {
        Some(module) if matches!(module.entry(), Some(Entry::Module(_))) => module.descriptor(),
        Some(other) => {
            let found = other.described();
            return Err(Fault::runtime(format!("Expected a script's module, not {found}.")));
        }
        None => None,
    };
    machine.collect(Collection::Major);
    homes::check_target(machine, home, program)?;
    let plan = plan::plan(machine, home, program)?;

    // A failed reload is undone, so every descriptor must stay alive until the reload has ended.
    let (top, pinned) = (machine.top(), machine.realm.roots.pinned.len());
    machine.runtime.realm.roots.pinned.extend(machine.runtime.realm.descriptors.all());
    machine.provisional = Some(Default::default());
    let random = machine.world.random().clone();
    let mut update = Update::new(&plan);
    let outcome = catch_unwind(AssertUnwindSafe(|| update.apply(machine, state)));
    let aftermath = update.finish(machine, matches!(outcome, Ok(Ok(()))));
    if aftermath.has_succeeded {
        note_initializers(machine, &plan);
    } else {
        *machine.world.random_mut() = random;
    }
    machine.provisional = None;
    machine.pop_to(top);
    retirement::retire(machine, &plan, &aftermath);
    machine.realm.roots.pinned.truncate(pinned);
    machine.forget_caches();
    outcome.unwrap_or_else(|panic| resume_unwind(panic)).map(|()| plan.changes)
}

/// Records the initialisers that a reload has run, for the next one to compare with.
fn note_initializers(runtime: &mut Runtime, plan: &Plan) {
    for part in &plan.parts {
        let source = &plan.program.program().modules[part.index];
        for action in part.actions.iter().filter(|action| action.defines) {
            runtime.globals_mut(part.home).note_declaration(source, &action.declaration);
        }
    }
}
