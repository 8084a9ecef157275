//! Carrying out a plan, and undoing it if it fails.

use std::any::Any;

use cheney_gc::raw::{Descriptor, RootHandle};
use foldhash::HashMap;

use super::homes::Home;
use super::plan::{Action, Part, Plan, Source};
use super::retirement::Aftermath;
use crate::machine::Machine;
use crate::runtime::descriptors::Entry;
use crate::runtime::object::{Definition, Journal, Mutability};
use crate::runtime::program::Module;
use crate::runtime::{Fault, Handle, Name, Result, Runtime, Slot, Val};

pub(super) struct Update<'p> {
    plan: &'p Plan,
    /// The new module of each part that has been loaded so far.
    modules: Vec<Descriptor>,
    /// The globals that had values, and a list of those values.
    globals: Option<(Vec<RootHandle>, Slot)>,
    /// The globals that the reload defines, and that did not exist before it.
    undefined: Vec<(Home, Name)>,
    journal: Option<Journal>,
    /// The classes that have been changed, each with its earlier definition.
    classes: Vec<(Descriptor, Definition)>,
    /// Changes to classes, deferred until a script could see them, because each batch costs a pass
    /// over all classes.
    deferred: HashMap<Descriptor, Definition>,
    /// The classes that were made to hold the captures of others.
    holders: Vec<Descriptor>,
    /// The values of the latest pattern, and the code that made them.
    unpacked: Option<((Descriptor, Source), Handle)>,
}

impl<'p> Update<'p> {
    pub fn new(plan: &'p Plan) -> Update<'p> {
        Update {
            plan,
            modules: Vec::new(),
            globals: None,
            undefined: Vec::new(),
            journal: None,
            classes: Vec::new(),
            deferred: HashMap::default(),
            holders: Vec::new(),
            unpacked: None,
        }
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
                self.deferred.insert(class, Definition { module, index, ..before });
            }
            for action in part.actions.iter().filter(|action| action.defines) {
                self.expect_global(machine, part.home, module, action)?;
            }
        }

        self.save_globals(machine)?;
        let has_effects = self.plan.has_effects;
        self.journal = Some(machine.open_journal(|object: Val| {
            // The Rust values of host objects are never rolled back, wherever they are kept.
            let is_inline = object.as_host().is_some_and(|host| host.inline.is_some());
            has_effects && !is_inline && object.description().mutability != Mutability::Immutable
                || object.descriptor().is_some_and(|it| replacements.contains_key(&it))
        })?);
        machine.replace_functions(|old| replacements.get(&old).copied());
        machine.forget_caches();

        for (part, module) in self.parts() {
            for action in &part.actions {
                let top = machine.top();
                self.perform(machine, module, action, state)?;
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
    fn load(&mut self, runtime: &mut Runtime) -> Result<()> {
        let Plan { program, parts, .. } = self.plan;
        let (object, entry) = runtime.push_entry_module(program)?;
        runtime.realm.roots.pinned.push(entry);
        runtime.pop_to(object);
        for part in parts {
            let module = if part.index == 0 { entry } else { runtime.import(entry, part.index)?.0 };
            let descriptors = &mut runtime.realm.descriptors;
            let latest = part.versions.iter().map(|&it| descriptors.module(it).version).max();
            let loaded = descriptors.module_mut(module);
            loaded.globals = None;
            loaded.home = part.home;
            loaded.version = latest.unwrap_or(0).max(0) + 1;
            self.modules.push(module);
        }
        Ok(())
    }

    /// Creates the global that an action defines, and marks it provisional, so that translated code
    /// doesn't assume that it stays defined.
    fn expect_global(
        &mut self,
        runtime: &mut Runtime,
        home: Home,
        module: Descriptor,
        action: &Action,
    ) -> Result<()> {
        let declaration = &action.declaration;
        if runtime.globals_of(home).declared(&declaration.name).is_none() {
            runtime.link_global(module, declaration.name_index)?;
            let root = runtime.globals_of(home).variables[&declaration.name].root;
            if runtime.root_value(root).is_absent() {
                runtime.provisional.get_or_insert_default().insert(root);
            }
            self.undefined.push((home, declaration.name.clone()));
        }
        Ok(())
    }

    fn save_globals(&mut self, runtime: &mut Runtime) -> Result<()> {
        let imported = runtime.realm.descriptors.entries().filter_map(|entry| match entry {
            Entry::Module(module) => module.globals.as_ref(),
            _ => None,
        });
        let root_table = imported
            .chain([&runtime.realm.roots.globals])
            .flat_map(|globals| globals.root_handles());
        let root_table: Vec<RootHandle> =
            root_table.filter(|&root| !runtime.root_value(root).is_absent()).collect();
        let values = runtime.list(root_table.len())?;
        for &root in &root_table {
            let value = runtime.root_value(root).push();
            runtime.list_push(values, value)?;
            runtime.pop_to(values + 1);
        }
        self.globals = Some((root_table, values));
        Ok(())
    }

    fn perform(
        &mut self,
        machine: &mut Machine,
        module: Descriptor,
        action: &Action,
        state: &mut dyn Any,
    ) -> Result<()> {
        if action.has_effects {
            self.change_classes(machine);
        }
        let mut value = self.value_of(machine, module, action, state)?;
        if let Some(made) = machine.get(value).as_class().filter(|_| !action.classes.is_empty()) {
            let definition = made.info.definition();
            machine.realm.roots.pinned.push(definition.owner);
            self.holders.push(definition.owner);
            for &class in &action.classes {
                self.refuse_cycle(machine, class, definition, &action.declaration.name)?;
                self.deferred.insert(class, definition);
                value = machine.root_value(machine.realm.descriptors.class(class).object).push();
            }
        }
        if action.defines {
            machine.declare(Some(module), &action.declaration.name, value)?;
        }
        Ok(())
    }

    /// Pushes an action's value. The code of a pattern runs once for all of its names.
    fn value_of(
        &mut self,
        machine: &mut Machine,
        module: Descriptor,
        action: &Action,
        state: &mut dyn Any,
    ) -> Result<Slot> {
        let Some(position) = action.declaration.position() else {
            return evaluate(machine, module, action.source, state);
        };
        let code = (module, action.source);
        let earlier = self.unpacked.as_ref().filter(|(made_by, _)| *made_by == code);
        let values = match earlier.and_then(|(_, values)| machine.held(values)) {
            Some(values) => values.push(),
            None => evaluate(machine, module, action.source, state)?,
        };
        self.unpacked = Some((code, machine.hold(values)?));
        // Only hand-written code returns before it has made the list.
        let value = machine.get(values).as_list().and_then(|values| values.get(position));
        Ok(value.map_or_else(|| machine.nil(), Val::push))
    }

    fn refuse_cycle(
        &self,
        runtime: &Runtime,
        class: Descriptor,
        to_be: Definition,
        name: &str,
    ) -> Result<()> {
        let superclass = |class: &Descriptor| {
            let now = || runtime.realm.descriptors.class(*class).definition();
            self.deferred.get(class).copied().unwrap_or_else(now).superclass
        };
        let mut ancestors = std::iter::successors(to_be.superclass, superclass);
        match superclass(&class) != to_be.superclass && ancestors.any(|it| it == class) {
            true => Err(Fault::runtime(format!("This would make {name} inherit from itself."))),
            false => Ok(()),
        }
    }

    fn change_classes(&mut self, runtime: &mut Runtime) {
        let changes = Vec::from_iter(self.deferred.drain());
        let before = |&(class, _): &_| (class, runtime.realm.descriptors.class(class).definition());
        self.classes.extend(changes.iter().map(before));
        runtime.redefine(&changes);
    }

    /// Ends the update, and undoes it unless it has succeeded. This can't fail.
    pub fn finish(mut self, runtime: &mut Runtime, has_succeeded: bool) -> Aftermath {
        if !has_succeeded {
            self.undo(runtime);
        }
        if let Some(journal) = self.journal {
            runtime.close_journal(journal);
        }
        Aftermath {
            has_succeeded,
            modules: self.modules,
            classes: self.classes,
            holders: self.holders,
        }
    }

    fn undo(&mut self, runtime: &mut Runtime) {
        self.journal.iter().for_each(|journal| runtime.undo(journal));
        runtime.redefine(&self.classes);
        if let Some((root_table, values)) = &self.globals {
            for (index, &root) in root_table.iter().enumerate() {
                let value = runtime.list_at(*values).get(index).expect("each was saved").push();
                runtime.assign_global(root, value);
                runtime.pop_to(value);
            }
        }
        for (home, name) in &self.undefined {
            runtime.globals_mut(*home).variables[name].is_declared = false;
        }
        runtime.provisional.take().into_iter().flatten().for_each(|root| runtime.clear_root(root));
        for &module in &self.modules {
            runtime.realm.descriptors.module_mut(module).version = Module::ABANDONED;
        }
    }
}

/// Runs a declaration of `module`, and pushes its value.
fn evaluate(
    machine: &mut Machine,
    module: Descriptor,
    source: Source,
    state: &mut dyn Any,
) -> Result<Slot> {
    match source {
        Source::Function(index) => {
            let function = machine.link_function(module, index)?;
            let function = machine.runtime.push_closure(function, machine.top())?;
            machine.call(function, 0, state)
        }
        Source::Import(index) => {
            let (imported, is_new) = machine.import(module, index)?;
            if is_new {
                let script = machine.push_script(imported)?;
                machine.call(script, 0, state)?;
            }
            let home = machine.home_of(imported).unwrap_or(imported);
            Ok(machine.root_value(machine.realm.descriptors.module(home).object).push())
        }
    }
}
