//! Global variables.
//!
//! A global is a cell, which code names by number. One that a script has not defined starts with
//! the builtin of that name, if there is one, so redefining a builtin disturbs no other module.

use cheney_gc::raw::{Cell, Cells, Descriptor, Tracer};
use foldhash::fast::RandomState;
use indexmap::IndexMap;

use crate::machine::descriptors::Entry;
use crate::machine::fault::MOST_CANDIDATES;
use crate::machine::value::ABSENT;
use crate::machine::{Fault, Machine, Name, Result, Slot};

#[derive(Clone, Copy)]
struct Variable {
    cell: Cell,
    /// Whether a script or the host has defined it.
    is_declared: bool,
    /// How many loaded modules named it before it had a value. When the last of them has gone
    /// and it still has none, it is dropped.
    awaited_by: u32,
}

/// The main globals, or those of an imported module.
#[derive(Clone, Default)]
pub(in crate::machine) struct Globals {
    /// Ordered, so that collections copy in the same order on every run.
    variables: IndexMap<Name, Variable, RandomState>,
}

fn cost(name: &str) -> usize {
    Cells::COST + 2 * size_of::<(Name, Variable)>() + 48 + name.len()
}

impl Globals {
    pub fn cells(&self) -> impl Iterator<Item = Cell> {
        self.variables.values().map(|variable| variable.cell)
    }

    pub fn trace(&self, tracer: &mut dyn Tracer) {
        self.cells().for_each(|cell| tracer.cell(cell));
    }

    /// The cell of a global that has been defined.
    pub fn declared(&self, name: &str) -> Option<Cell> {
        self.variables.get(name).filter(|found| found.is_declared).map(|found| found.cell)
    }

    /// The globals that have been defined, in no order.
    pub fn iter(&self) -> impl Iterator<Item = (&str, Cell)> {
        let declared = self.variables.iter().filter(|(_, variable)| variable.is_declared);
        declared.map(|(name, variable)| (&**name, variable.cell))
    }

    /// Every global, and whether it has been defined, in the order in which they are traced.
    pub fn all(&self) -> impl Iterator<Item = (&str, Cell, bool)> {
        self.variables.iter().map(|(name, variable)| (&**name, variable.cell, variable.is_declared))
    }

    /// Forgets that a dead module awaited some names, and gives the charged bytes released.
    pub fn release(&mut self, awaited: &[Name], cells: &mut Cells) -> usize {
        let mut released = 0;
        for name in awaited {
            let Some(variable) = self.variables.get_mut(name) else { continue };
            variable.awaited_by -= 1;
            if variable.awaited_by == 0 && cells.get(variable.cell) == ABSENT {
                cells.free(variable.cell);
                self.variables.swap_remove(name);
                released += cost(name);
            }
        }
        released
    }
}

impl Machine {
    /// The globals that a module uses, or the main ones.
    pub(in crate::machine) fn globals_of(&self, module: Option<Descriptor>) -> &Globals {
        let own = module.and_then(|module| self.roots.descriptors.module(module).globals.as_ref());
        own.unwrap_or(&self.roots.globals)
    }

    fn globals_mut(&mut self, module: Option<Descriptor>) -> &mut Globals {
        let descriptors = &mut self.roots.descriptors;
        let own = module.and_then(|module| descriptors.module_mut(module).globals.as_mut());
        own.unwrap_or(&mut self.roots.globals)
    }

    /// Finds or makes a global. If it has no value, it must be given one or be awaited before
    /// anything can collect.
    fn variable(&mut self, module: Option<Descriptor>, name: &str) -> Result<&mut Variable> {
        if !self.globals_of(module).variables.contains_key(name) {
            let cell = self.new_cell(cost(name))?;
            let variable = Variable { cell, is_declared: false, awaited_by: 0 };
            self.globals_mut(module).variables.insert(name.into(), variable);
            if let Some(module) =
                module.filter(|&it| self.roots.descriptors.module(it).globals.is_some())
            {
                self.roots.descriptors.add_cost(module, cost(name));
            }
        }
        Ok(self.globals_mut(module).variables.get_mut(name).expect("it was just made"))
    }

    /// The cell of a global that a reachable module names.
    pub(super) fn link_global(&mut self, module: Descriptor, index: u32) -> Result<Cell> {
        let loaded = self.roots.descriptors.module(module);
        if let Some(cell) = loaded.variables[index as usize] {
            return Ok(cell);
        }
        let (name, uses_main) = (loaded.string(index).clone(), loaded.globals.is_none());
        let cell = self.variable(Some(module), &name)?.cell;
        if uses_main && self.cell(cell).is_absent() {
            self.variable(None, &name)?.awaited_by += 1;
            self.roots.descriptors.module_mut(module).awaited.push(name.clone());
        }
        self.roots.descriptors.module_mut(module).variables[index as usize] = Some(cell);
        self.fall_back_on_builtin(module, &name, cell)?;
        Ok(cell)
    }

    /// Gives a global with no value that of the builtin of its name. Tells whether it has a value.
    pub(in crate::machine) fn fall_back_on_builtin(
        &mut self,
        module: Descriptor,
        name: &str,
        cell: Cell,
    ) -> Result<bool> {
        let for_library = self.roots.descriptors.module(module).is_library;
        if self.cell(cell).is_absent()
            && let Some(builtin) = self.builtin(name, for_library)?
        {
            self.set_cell(cell, builtin);
            self.pop_to(builtin);
        }
        Ok(!self.cell(cell).is_absent())
    }

    pub(in crate::machine) fn declare(
        &mut self,
        module: Option<Descriptor>,
        name: &str,
        value: Slot,
    ) -> Result<()> {
        let variable = self.variable(module, name)?;
        variable.is_declared = true;
        let cell = variable.cell;
        self.set_cell(cell, value);
        Ok(())
    }

    pub(in crate::machine) fn undefined_variable<'a>(
        &'a self,
        module: Option<Descriptor>,
        name: &str,
        locals: impl Iterator<Item = &'a str>,
    ) -> Fault {
        let globals = self.globals_of(module).all().take(MOST_CANDIDATES);
        let globals = globals.filter_map(|(name, _, is_declared)| is_declared.then_some(name));
        Fault::runtime(format!("Undefined variable '{name}'."))
            .suggesting(name, locals.chain(self.builtin_names()).chain(globals))
    }

    /// Defines a main global.
    pub fn set_global(&mut self, name: &str, value: Slot) -> Result<()> {
        self.declare(None, name, value)
    }

    /// Pushes what a name means at the top level of a program: a main global, or a builtin.
    pub fn global(&mut self, name: &str) -> Result<Slot> {
        let variable = self.roots.globals.variables.get(name).map(|found| self.cell(found.cell));
        if let Some(value) = variable.filter(|value| !value.is_absent()) {
            return Ok(value.push());
        }
        self.builtin(name, false)?
            .ok_or_else(|| self.undefined_variable(None, name, [].into_iter()))
    }

    /// The names of the main globals that have been defined, in no order.
    pub fn global_names(&self) -> impl Iterator<Item = &str> {
        self.roots.globals.iter().map(|(name, _)| name)
    }

    /// Makes every global that only stood in for a builtin take a new builtin's value.
    pub(super) fn update_stand_ins(&mut self, name: &str, value: Slot) {
        let imported = self.roots.descriptors.entries().filter_map(|entry| match entry {
            Entry::Module(module) if !module.is_library => module.globals.as_ref(),
            _ => None,
        });
        let named = imported.chain([&self.roots.globals]).filter_map(|it| it.variables.get(name));
        let stand_ins: Vec<Cell> = named.filter(|it| !it.is_declared).map(|it| it.cell).collect();
        stand_ins.into_iter().for_each(|cell| self.set_cell(cell, value));
    }
}
