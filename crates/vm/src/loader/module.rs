//! Loading modules, and linking their functions and strings.

use std::sync::Arc;

use cheney_bytecode::{self as bytecode, Instruction, Position, Variable, Verified};
use cheney_gc::raw::{Descriptor, Layout, RootTable};
use indexmap::IndexMap;

use crate::runtime::descriptors::Entry;
use crate::runtime::program::{Function, Globals, Module};
use crate::runtime::{Result, Runtime, Slot};

/// An estimate of the memory that `program` takes.
pub(crate) fn program_bytes(program: &Verified) -> usize {
    program.program().modules.iter().map(bytecode_bytes).sum()
}

/// An estimate of the memory that a module's bytecode takes.
fn bytecode_bytes(module: &bytecode::Module) -> usize {
    let function = |function: &bytecode::Function| {
        size_of::<bytecode::Function>()
            + function.code.len() * (size_of::<Instruction>() + size_of::<u16>())
            + function.positions.len() * size_of::<Position>()
            + function.variables.len() * size_of::<Variable>()
    };
    size_of::<bytecode::Module>()
        + module.source.as_ref().map_or(0, |source| source.len())
        + module.strings.iter().map(|string| 48 + string.len()).sum::<usize>()
        + size_of_val(&*module.numbers)
        + module.functions.iter().map(function).sum::<usize>()
}

impl Module {
    /// Marks a newly loaded module as a prelude: the current one, or the copy in a saved state.
    pub(crate) fn mark_as_library(&mut self) {
        self.is_library = true;
        self.globals = Some(Globals::default());
        // Bytecode has no flag for this function, so stored preludes identify it only by name.
        let functions = &self.source().functions;
        self.host_catcher = functions.iter().position(|it| &**self.string(it.name) == "_then");
    }
}

impl Runtime {
    /// Pushes the top level of a program, as a function of no arguments. It uses the main globals.
    pub fn load(&mut self, program: &Arc<Verified>) -> Result<Slot> {
        let (object, module) = self.push_entry_module(program)?;
        let script = self.push_script(module)?;
        Ok(self.collapse(object, script))
    }

    /// Pushes a program's entry module, with globals of its own, and then its top level.
    pub fn load_as_module(&mut self, program: &Arc<Verified>) -> Result<(Slot, Slot)> {
        let (object, module) = self.push_own_module(program)?;
        Ok((object, self.push_script(module)?))
    }

    /// Pushes a program's entry module, with globals of its own.
    pub(super) fn push_own_module(
        &mut self,
        program: &Arc<Verified>,
    ) -> Result<(Slot, Descriptor)> {
        let (object, module) = self.push_entry_module(program)?;
        self.realm.descriptors.module_mut(module).globals = Some(Globals::default());
        Ok((object, module))
    }

    pub(crate) fn push_entry_module(
        &mut self,
        program: &Arc<Verified>,
    ) -> Result<(Slot, Descriptor)> {
        let held = program_bytes(program);
        self.push_module(program, 0, None, held)
    }

    /// Pushes the object of a new module, which is charged for `held` bytes besides its tables.
    pub(super) fn push_module(
        &mut self,
        program: &Arc<Verified>,
        index: usize,
        entry: Option<Descriptor>,
        held: usize,
    ) -> Result<(Slot, Descriptor)> {
        let source = &program.program().modules[index];
        let (strings, functions) = (source.strings.len(), source.functions.len());
        let bytes = held + size_of::<Module>() + 2 * RootTable::COST + 16 * strings + 8 * functions;
        let layout = |descriptor| Layout::new(descriptor, 0, 0);
        self.push_unique(layout, bytes, |runtime, descriptor, slot| {
            let object = runtime.new_prepaid_root()?;
            runtime.set_root(object, slot);
            Ok(Entry::Module(Box::new(Module {
                program: program.clone(),
                index,
                is_library: false,
                host_catcher: None,
                is_host_defined: false,
                object,
                host_type: None,
                home: None,
                version: 0,
                entry: entry.unwrap_or(descriptor),
                imports: IndexMap::default(),
                globals: entry.map(|_| Globals::default()),
                awaited: Vec::new(),
                literals: vec![None; strings],
                variables: vec![None; strings],
                functions: vec![None; functions],
            })))
        })
    }

    /// Pushes the top level of a reachable module.
    pub(crate) fn push_script(&mut self, module: Descriptor) -> Result<Slot> {
        let function = self.link_function(module, 0)?;
        self.push_closure(function, self.top())
    }

    /// Finds or loads module `index` of the importer's program, and tells whether this call loaded
    /// it.
    pub(crate) fn import(
        &mut self,
        importer: Descriptor,
        index: usize,
    ) -> Result<(Descriptor, bool)> {
        let descriptors = &self.realm.descriptors;
        let entry = descriptors.module(importer).entry;
        if let Some(&module) = descriptors.module(entry).imports.get(&index) {
            return Ok((module, false));
        }
        let program = descriptors.module(entry).program.clone();
        let (object, module) = self.push_module(&program, index, Some(entry), 0)?;
        self.realm.descriptors.module_mut(entry).imports.insert(index, module);
        self.pop_to(object);
        Ok((module, true))
    }

    /// The descriptor of a function of a reachable module.
    pub(crate) fn link_function(&mut self, module: Descriptor, index: u32) -> Result<Descriptor> {
        let (loaded, index) = (self.realm.descriptors.module(module), index as usize);
        if let Some(function) = loaded.functions[index] {
            return Ok(function);
        }
        let function = Function::new(module, index, &loaded.source().functions[index]);
        let entry = |_: &mut Runtime, _| Ok(Entry::Function(Box::new(function)));
        let function = self.new_descriptor(size_of::<Function>(), entry)?;
        self.realm.descriptors.module_mut(module).functions[index] = Some(function);
        Ok(function)
    }

    /// Copies a string constant of `module`, which must be reachable, into the heap behind a root
    /// handle.
    pub(crate) fn link_literal(&mut self, module: Descriptor, index: u32) -> Result<()> {
        let loaded = self.realm.descriptors.module(module);
        if loaded.literals[index as usize].is_some() {
            return Ok(());
        }
        let text = loaded.string(index).clone();
        let value = self.text(&text)?;
        if text.len() != 1 {
            self.charge_to(module, RootTable::COST)?;
            let root = self.new_sealed_root(value)?;
            self.realm.descriptors.module_mut(module).literals[index as usize] = Some(root);
        }
        self.pop_to(value);
        Ok(())
    }
}
