//! Making, finding and assigning global variables.
//!
//! A global that no script has defined falls back on the builtin of its name, if there is one. Each
//! module has its own copy, so redefining a builtin disturbs no other module.

use cheney_gc::raw::{Descriptor, RootHandle};

use crate::runtime::descriptors::Entry;
use crate::runtime::program::declarations::declarations;
use crate::runtime::program::{Globals, Variable};
use crate::runtime::suggestion::MAX_CANDIDATES;
use crate::runtime::{Fault, Result, Runtime, Slot};

/// The Lox keyword for `name`, if that is another language's word, such as `null`.
pub(crate) fn word_for(name: &str) -> Option<&'static str> {
    Some(match name {
        "null" | "Null" | "NULL" | "None" | "none" | "Nil" | "nullptr" | "undefined" => "nil",
        "True" | "TRUE" => "true",
        "False" | "FALSE" => "false",
        "self" => "this",
        _ => return None,
    })
}

impl Runtime {
    /// The module that owns the globals that `module` uses, or `None` for the main globals.
    pub(crate) fn home_of(&self, module: Descriptor) -> Option<Descriptor> {
        let loaded = self.realm.descriptors.module(module);
        if loaded.globals.is_some() { Some(module) } else { loaded.home }
    }

    /// Whether a global has a value, and will never be without one.
    pub(super) fn is_surely_defined(&self, root: RootHandle) -> bool {
        !self.root_value(root).is_absent()
            && self.provisional.as_ref().is_none_or(|it| !it.contains(&root))
    }

    /// The globals that a module uses, or the main ones.
    pub(crate) fn globals_of(&self, module: Option<Descriptor>) -> &Globals {
        let module = module.and_then(|module| self.home_of(module));
        let own = module.and_then(|module| self.realm.descriptors.module(module).globals.as_ref());
        own.unwrap_or(&self.realm.roots.globals)
    }

    pub(crate) fn globals_mut(&mut self, module: Option<Descriptor>) -> &mut Globals {
        let module = module.and_then(|module| self.home_of(module));
        let descriptors = &mut self.realm.descriptors;
        let own = module.and_then(|module| descriptors.module_mut(module).globals.as_mut());
        own.unwrap_or(&mut self.realm.roots.globals)
    }

    /// Finds or makes a global. One with no value must be given a value, or be awaited, before
    /// anything can collect.
    fn variable(&mut self, module: Option<Descriptor>, name: &str) -> Result<&mut Variable> {
        if !self.globals_of(module).variables.contains_key(name) {
            let root = self.new_root(Variable::cost(name))?;
            let variable = Variable { root, is_declared: false, awaited_by: 0, initializer: None };
            self.globals_mut(module).variables.insert(name.into(), variable);
            if let Some(module) = module.and_then(|module| self.home_of(module)) {
                self.realm.descriptors.add_cost(module, Variable::cost(name));
            }
        }
        Ok(self.globals_mut(module).variables.get_mut(name).expect("it was just made"))
    }

    /// Finds or makes the root handle of a global that `module`, which must be reachable, names.
    pub(crate) fn link_global(&mut self, module: Descriptor, index: u32) -> Result<()> {
        let loaded = self.realm.descriptors.module(module);
        if loaded.variables[index as usize].is_some() {
            return Ok(());
        }
        let (name, uses_main) = (loaded.string(index).clone(), self.home_of(module).is_none());
        let root = self.variable(Some(module), &name)?.root;
        if uses_main && !self.is_surely_defined(root) {
            self.variable(None, &name)?.awaited_by += 1;
            self.realm.descriptors.module_mut(module).awaited.push(name.clone());
        }
        self.realm.descriptors.module_mut(module).variables[index as usize] = Some(root);
        self.fall_back_on_builtin(module, &name, root).map(drop)
    }

    /// Records what a later reload needs to know of a top level that is about to run, since its code
    /// may have been freed by then. Its globals must have been linked.
    pub(super) fn note_top_level(&mut self, module: Descriptor) {
        let loaded = self.realm.descriptors.module(module);
        let (program, index) = (loaded.program.clone(), loaded.index);
        let source = &program.program().modules[index];
        if loaded.uses_main_globals() {
            self.realm.roots.programs.add(&source.name);
        }
        for declaration in declarations(&program, index) {
            self.globals_mut(Some(module)).note_declaration(source, &declaration);
        }
    }

    /// Stores to a global and tells the JIT. Every store comes here except those that handlers
    /// make.
    #[inline]
    pub(crate) fn assign_global(&mut self, root: RootHandle, value: Slot) {
        self.tiering.note_definition(root);
        self.set_root(root, value);
    }

    /// Gives a global with no value that of the builtin of its name. Tells whether it has a value.
    pub(crate) fn fall_back_on_builtin(
        &mut self,
        module: Descriptor,
        name: &str,
        root: RootHandle,
    ) -> Result<bool> {
        let for_library = self.realm.descriptors.module(module).is_library;
        if self.root_value(root).is_absent()
            && let Some(builtin) = self.builtin(name, for_library)?
        {
            self.assign_global(root, builtin);
            self.pop_to(builtin);
        }
        Ok(!self.root_value(root).is_absent())
    }

    pub(crate) fn declare(
        &mut self,
        module: Option<Descriptor>,
        name: &str,
        value: Slot,
    ) -> Result<()> {
        self.give_global(module, name, true, value)
    }

    /// Gives a global a value. A saved state may hold a global that is not declared, because a
    /// script assigned to a builtin's name.
    pub(crate) fn give_global(
        &mut self,
        module: Option<Descriptor>,
        name: &str,
        is_declared: bool,
        value: Slot,
    ) -> Result<()> {
        let variable = self.variable(module, name)?;
        variable.is_declared |= is_declared;
        let root = variable.root;
        self.assign_global(root, value);
        Ok(())
    }

    pub(crate) fn undefined_variable<'a>(
        &'a self,
        module: Option<Descriptor>,
        name: &str,
        locals: impl Iterator<Item = &'a str>,
    ) -> Fault {
        let globals = self.globals_of(module).all().take(MAX_CANDIDATES);
        let globals = globals.filter_map(|(name, _, is_declared)| is_declared.then_some(name));
        let fault = Fault::runtime(format!("Undefined variable '{name}'."));
        if let Some(word) = word_for(name) {
            return fault.hinting(format!("Did you mean '{word}'?"));
        }
        fault.suggesting(name, locals.chain(self.builtin_names()).chain(globals))
    }

    /// Defines a main global.
    pub fn set_global(&mut self, name: &str, value: Slot) -> Result<()> {
        self.declare(None, name, value)
    }

    /// Pushes what a name means at the top level of a program: a main global, or a builtin.
    pub fn global(&mut self, name: &str) -> Result<Slot> {
        self.optional_global(name)?
            .ok_or_else(|| self.undefined_variable(None, name, [].into_iter()))
    }

    pub fn optional_global(&mut self, name: &str) -> Result<Option<Slot>> {
        let variable =
            self.realm.roots.globals.variables.get(name).map(|found| self.root_value(found.root));
        if let Some(value) = variable.filter(|value| !value.is_absent()) {
            return Ok(Some(value.push()));
        }
        self.builtin(name, false)
    }

    /// The names of the main globals that have been defined, in no order.
    pub fn global_names(&self) -> impl Iterator<Item = &str> {
        self.realm.roots.globals.iter().map(|(name, _)| name)
    }

    /// Stores a newly registered builtin in every global `name` that has not been declared, and so
    /// falls back on it.
    pub(super) fn update_builtin_fallbacks(&mut self, name: &str, value: Slot) {
        let imported = self.realm.descriptors.entries().filter_map(|entry| match entry {
            Entry::Module(module) if !module.is_library => module.globals.as_ref(),
            _ => None,
        });
        let named =
            imported.chain([&self.realm.roots.globals]).filter_map(|it| it.variables.get(name));
        let stand_ins: Vec<RootHandle> =
            named.filter(|it| !it.is_declared).map(|it| it.root).collect();
        stand_ins.into_iter().for_each(|root| self.assign_global(root, value));
    }
}
