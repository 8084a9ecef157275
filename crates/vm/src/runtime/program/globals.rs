//! Global variables. Each is a root handle, which code refers to by number.

use cheney_gc::raw::{Descriptor, RootHandle, RootTable, Tracer};
use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::declarations::{Declaration, Kind};
use crate::runtime::Name;
use crate::runtime::value::ABSENT;

#[derive(Clone, Copy)]
pub(crate) struct Variable {
    pub root: RootHandle,
    /// Whether a script or the host has defined the global. If not, it may hold the builtin of that
    /// name.
    pub is_declared: bool,
    /// How many loaded modules named the global before it had a value. If it still has none when
    /// the last of them is freed, it is dropped.
    pub awaited_by: u32,
    /// The checksum of the initialiser in the global's declaration, by which a reload notices an
    /// edit.
    pub initializer: Option<u32>,
}

/// The main globals, or those of an imported module.
#[derive(Clone, Default)]
pub(crate) struct Globals {
    /// Ordered, so that collections copy in the same order on every run.
    pub variables: IndexMap<Name, Variable, RandomState>,
    /// The modules and classes whose code a reload has replaced, and that were still in use then.
    pub retired: Vec<Descriptor>,
}

impl Variable {
    /// The bytes that a global with this name is charged.
    pub fn cost(name: &str) -> usize {
        RootTable::COST + 2 * size_of::<(Name, Variable)>() + 48 + name.len()
    }
}

impl Globals {
    pub fn root_handles(&self) -> impl Iterator<Item = RootHandle> {
        self.variables.values().map(|variable| variable.root)
    }

    pub fn trace(&self, tracer: &mut dyn Tracer) {
        self.root_handles().for_each(|root| tracer.root_handle(root));
        self.retired.iter().for_each(|&retired| tracer.descriptor(retired));
    }

    /// The root handle of the global `name`, if it has been defined.
    pub fn declared(&self, name: &str) -> Option<RootHandle> {
        self.variables.get(name).filter(|found| found.is_declared).map(|found| found.root)
    }

    /// Records the initialiser of a declaration in `module`, if its global has been made.
    pub fn note_declaration(
        &mut self,
        module: &cheney_bytecode::Module,
        declaration: &Declaration,
    ) {
        if let Some(variable) = self.variables.get_mut(&declaration.name) {
            let is_variable = declaration.kind == Kind::Variable;
            variable.initializer = is_variable.then(|| declaration.checksum(module));
        }
    }

    /// The globals that have been defined, in no order.
    pub fn iter(&self) -> impl Iterator<Item = (&str, RootHandle)> {
        let declared = self.variables.iter().filter(|(_, variable)| variable.is_declared);
        declared.map(|(name, variable)| (&**name, variable.root))
    }

    /// Every global, and whether it has been defined, in the order in which they are traced.
    pub fn all(&self) -> impl Iterator<Item = (&str, RootHandle, bool)> {
        self.variables.iter().map(|(name, variable)| (&**name, variable.root, variable.is_declared))
    }

    /// Notes that a module which awaited these names has been freed, and returns the bytes to
    /// refund.
    pub fn release(&mut self, awaited: &[Name], root_table: &mut RootTable) -> usize {
        let mut released = 0;
        for name in awaited {
            let Some(variable) = self.variables.get_mut(name) else { continue };
            variable.awaited_by -= 1;
            if variable.awaited_by == 0 && root_table.get(variable.root) == ABSENT {
                root_table.free(variable.root);
                self.variables.swap_remove(name);
                released += Variable::cost(name);
            }
        }
        released
    }
}
