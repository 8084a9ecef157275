//! Carrying out a plan, and undoing it if it fails.

use std::any::Any;

use cheney_gc::raw::{Cell, Descriptor};
use foldhash::HashMap;

use super::homes::Home;
use super::plan::{Part, Plan, Step};
use super::retirement::Aftermath;
use crate::machine::Machine;
use crate::runtime::descriptors::Entry;
use crate::runtime::object::{Definition, Journal};
use crate::runtime::program::Module;
use crate::runtime::{Fault, Name, Result, Slot, Val};

pub(super) struct Update<'p> {
    plan: &'p Plan,
    /// The new module for each part, as far as they have been loaded.
    modules: Vec<Descriptor>,
    /// The globals that had values, and a list of those values.
    globals: Option<(Vec<Cell>, Slot)>,
    /// The globals that are to be defined, and were not.
    undefined: Vec<(Home, Name)>,
    journal: Option<Journal>,
    /// What the changed classes were.
    classes: Vec<(Descriptor, Definition)>,
    /// Changes to classes that wait until a script could see them, since each costs a pass over all.
    waiting: HashMap<Descriptor, Definition>,
    /// The classes that were made to hold the captures of others.
    holders: Vec<Descriptor>,
}

impl<'p> Update<'p> {
    pub fn new(plan: &'p Plan) -> Update<'p> {
        let (modules, undefined, classes, waiting, holders) = Default::default();
        let (globals, journal) = (None, None);
        Update { plan, modules, globals, undefined, journal, classes, waiting, holders }
    }

    pub fn apply(&mut self, machine: &mut Machine, state: &mut dyn Any) -> Result<()> {
        self.load(machine)?;
        let mut replacements = HashMap::default();
        for (part, module) in self.parts() {
            for &(old, new) in &part.functions {
                replacements.insert(old, machine.link_function(module, new)?);
            }
            for &(class, index) in &part.inner_classes {
                machine.link_methods(module, index)?;
                let before = machine.realm.descriptors.class(class).definition();
                self.waiting.insert(class, Definition { module, index, ..before });
            }
            for step in part.steps.iter().filter(|step| step.defines) {
                self.expect_global(machine, part.home, module, step)?;
            }
        }

        self.save_globals(machine)?;
        let has_effects = self.plan.has_effects;
        self.journal = Some(machine.open_journal(|object: Val| {
            has_effects && object.is_mutable()
                || object.descriptor().is_some_and(|it| replacements.contains_key(&it))
        })?);
        machine.replace_functions(|old| replacements.get(&old).copied());
        machine.forget_caches();

        for (part, module) in self.parts() {
            for step in &part.steps {
                let top = machine.top();
                self.take_step(machine, module, step, state)?;
                machine.pop_to(top);
            }
        }
        self.change_classes(machine);
        Ok(())
    }

    fn parts(&self) -> impl Iterator<Item = (&'p Part, Descriptor)> + use<'p> {
        self.plan.parts.iter().zip(self.modules.clone())
    }

    /// Loads the parts' modules, as though they had been imported and had run.
    fn load(&mut self, machine: &mut Machine) -> Result<()> {
        let Plan { program, parts, .. } = self.plan;
        let (object, entry) = machine.push_entry_module(program)?;
        machine.realm.roots.pinned.push(entry);
        machine.pop_to(object);
        for part in parts {
            let module = if part.index == 0 { entry } else { machine.import(entry, part.index)?.0 };
            let descriptors = &mut machine.realm.descriptors;
            let latest = part.versions.iter().map(|&it| descriptors.module(it).version).max();
            let loaded = descriptors.module_mut(module);
            (loaded.globals, loaded.home) = (None, part.home);
            loaded.version = latest.unwrap_or(0).max(0) + 1;
            self.modules.push(module);
        }
        Ok(())
    }

    /// Makes the global that a step defines, so that code can be told that it may not last.
    fn expect_global(
        &mut self,
        machine: &mut Machine,
        home: Home,
        module: Descriptor,
        step: &Step,
    ) -> Result<()> {
        let declaration = &step.declaration;
        if machine.globals_of(home).declared(&declaration.name).is_none() {
            machine.link_global(module, declaration.name_index, false)?;
            let cell = machine.globals_of(home).variables[&declaration.name].cell;
            if machine.cell(cell).is_absent() {
                machine.provisional.get_or_insert_default().insert(cell);
            }
            self.undefined.push((home, declaration.name.clone()));
        }
        Ok(())
    }

    fn save_globals(&mut self, machine: &mut Machine) -> Result<()> {
        let imported = machine.realm.descriptors.entries().filter_map(|entry| match entry {
            Entry::Module(module) => module.globals.as_ref(),
            _ => None,
        });
        let cells =
            imported.chain([&machine.realm.roots.globals]).flat_map(|globals| globals.cells());
        let cells: Vec<Cell> = cells.filter(|&cell| !machine.cell(cell).is_absent()).collect();
        let values = machine.list(cells.len())?;
        for &cell in &cells {
            machine.runtime.list_push(values, machine.cell(cell).push())?;
            machine.pop_to(values + 1);
        }
        self.globals = Some((cells, values));
        Ok(())
    }

    fn take_step(
        &mut self,
        machine: &mut Machine,
        module: Descriptor,
        step: &Step,
        state: &mut dyn Any,
    ) -> Result<()> {
        if step.has_effects {
            self.change_classes(machine);
        }
        let mut value = step.source.push(machine, module, state)?;
        if let Some(made) = machine.get(value).as_class().filter(|_| !step.classes.is_empty()) {
            let definition = made.info.definition();
            machine.realm.roots.pinned.push(definition.owner);
            self.holders.push(definition.owner);
            for &class in &step.classes {
                self.refuse_cycle(machine, class, definition, &step.declaration.name)?;
                self.waiting.insert(class, definition);
                value = machine.cell(machine.realm.descriptors.class(class).object).push();
            }
        }
        if step.defines {
            machine.declare(Some(module), &step.declaration.name, value)?;
        }
        Ok(())
    }

    fn refuse_cycle(
        &self,
        machine: &Machine,
        class: Descriptor,
        to_be: Definition,
        name: &str,
    ) -> Result<()> {
        let superclass = |class: &Descriptor| {
            let now = || machine.realm.descriptors.class(*class).definition();
            self.waiting.get(class).copied().unwrap_or_else(now).superclass
        };
        let mut ancestors = std::iter::successors(to_be.superclass, superclass);
        match superclass(&class) != to_be.superclass && ancestors.any(|it| it == class) {
            true => Err(Fault::runtime(format!("This would make {name} inherit from itself."))),
            false => Ok(()),
        }
    }

    fn change_classes(&mut self, machine: &mut Machine) {
        let changes = Vec::from_iter(self.waiting.drain());
        let before = |&(class, _): &_| (class, machine.realm.descriptors.class(class).definition());
        self.classes.extend(changes.iter().map(before));
        machine.redefine(&changes);
    }

    /// Undoes all that has been done, unless it has succeeded. It can't fail.
    pub fn finish(mut self, machine: &mut Machine, has_succeeded: bool) -> Aftermath {
        if !has_succeeded {
            self.undo(machine);
        }
        if let Some(journal) = self.journal {
            machine.close_journal(journal);
        }
        Aftermath {
            has_succeeded,
            modules: self.modules,
            classes: self.classes,
            holders: self.holders,
        }
    }

    fn undo(&mut self, machine: &mut Machine) {
        self.journal.iter().for_each(|journal| machine.undo(journal));
        machine.redefine(&self.classes);
        if let Some((cells, values)) = &self.globals {
            for (index, &cell) in cells.iter().enumerate() {
                let value = machine.list_at(*values).get(index).expect("each was saved").push();
                machine.assign_global(cell, value);
                machine.pop_to(value);
            }
        }
        for (home, name) in &self.undefined {
            machine.globals_mut(*home).variables[name].is_declared = false;
        }
        machine.provisional.take().into_iter().flatten().for_each(|cell| machine.clear_cell(cell));
        for &module in &self.modules {
            machine.realm.descriptors.module_mut(module).version = Module::ABANDONED;
        }
    }
}
