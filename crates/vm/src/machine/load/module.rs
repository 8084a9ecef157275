//! Loaded modules.

use std::sync::Arc;

use cheney_bytecode::{self as bytecode, Instruction, Position, Variable, Verified};
use cheney_gc::raw::{Cell, Cells, Descriptor, Layout, Tracer};
use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::{Function, Globals};
use crate::machine::descriptors::Entry;
use crate::machine::{Machine, Name, Result, Slot};

/// One module of one loading of a program. The modules of a loading live and die together, with
/// all their functions.
#[derive(Clone)]
pub(in crate::machine) struct Module {
    pub program: Arc<Verified>,
    pub index: usize,
    pub is_library: bool,
    pub object: Cell,
    /// The program's entry module. Only that one fills `imports`.
    entry: Descriptor,
    imports: IndexMap<usize, Descriptor, RandomState>,
    /// Its globals, unless it uses the machine's main ones.
    pub globals: Option<Globals>,
    /// The main globals that it named before they were defined.
    pub awaited: Vec<Name>,
    /// By the index of a string: its copy in the heap, and the global of that name.
    literals: Vec<Option<Cell>>,
    pub(super) variables: Vec<Option<Cell>>,
    functions: Vec<Option<Descriptor>>,
}

impl Module {
    pub fn source(&self) -> &bytecode::Module {
        &self.program.program().modules[self.index]
    }

    pub fn string(&self, index: u32) -> &Name {
        &self.source().strings[index as usize]
    }

    pub fn literals(&self) -> impl Iterator<Item = Cell> {
        self.literals.iter().flatten().copied()
    }

    pub fn cells(&self) -> impl Iterator<Item = Cell> {
        let globals = self.globals.iter().flat_map(Globals::cells);
        self.literals().chain(globals).chain([self.object])
    }

    pub fn trace(&self, tracer: &mut dyn Tracer) {
        self.cells().for_each(|cell| tracer.cell(cell));
        let kept = self.functions.iter().flatten().chain(self.imports.values());
        kept.chain([&self.entry]).for_each(|&kept| tracer.descriptor(kept));
    }
}

/// The names and functions of a class's own methods.
type Methods = Vec<(Name, Descriptor)>;

/// About how much memory a module's bytecode takes.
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

impl Machine {
    /// Pushes the top level of a program, as a function of no arguments. It uses the main globals.
    pub fn load(&mut self, program: &Arc<Verified>) -> Result<Slot> {
        let held = program.program().modules.iter().map(bytecode_bytes).sum();
        let (object, module) = self.push_module(program, 0, None, held)?;
        let script = self.push_script(module)?;
        Ok(self.collapse(object, script))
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
        let bytes = held + size_of::<Module>() + 2 * Cells::COST + 16 * strings + 8 * functions;
        let layout = |descriptor| Layout::new(descriptor, 0, 0);
        self.push_unique(layout, bytes, |machine, descriptor, slot| {
            let object = machine.new_prepaid_cell()?;
            machine.set_cell(object, slot);
            Ok(Entry::Module(Box::new(Module {
                program: program.clone(),
                index,
                is_library: false,
                object,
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
    pub(in crate::machine) fn push_script(&mut self, module: Descriptor) -> Result<Slot> {
        let function = self.link_function(module, 0)?;
        self.push_closure(function, self.top())
    }

    /// The module that a running one imports, and whether it has only now been loaded.
    pub(in crate::machine) fn import(
        &mut self,
        importer: Descriptor,
        index: usize,
    ) -> Result<(Descriptor, bool)> {
        let descriptors = &self.roots.descriptors;
        let entry = descriptors.module(importer).entry;
        if let Some(&module) = descriptors.module(entry).imports.get(&index) {
            return Ok((module, false));
        }
        let program = descriptors.module(entry).program.clone();
        let (object, module) = self.push_module(&program, index, Some(entry), 0)?;
        self.roots.descriptors.module_mut(entry).imports.insert(index, module);
        self.pop_to(object);
        Ok((module, true))
    }

    /// The descriptor of a function of a reachable module.
    pub(in crate::machine) fn link_function(
        &mut self,
        module: Descriptor,
        index: u32,
    ) -> Result<Descriptor> {
        let (loaded, index) = (self.roots.descriptors.module(module), index as usize);
        if let Some(function) = loaded.functions[index] {
            return Ok(function);
        }
        let function = Function::new(module, index, &loaded.source().functions[index]);
        let entry = |_: &mut Machine, _| Ok(Entry::Function(Box::new(function)));
        let function = self.new_descriptor(size_of::<Function>(), entry)?;
        self.roots.descriptors.module_mut(module).functions[index] = Some(function);
        Ok(function)
    }

    /// The name of a class of a reachable module, its number of captures, and its methods.
    pub(in crate::machine) fn link_class(
        &mut self,
        module: Descriptor,
        index: usize,
    ) -> Result<(Name, usize, Methods)> {
        let loaded = self.roots.descriptors.module(module);
        let (program, source) = (loaded.program.clone(), loaded.index);
        let source = &program.program().modules[source];
        let class = &source.classes[index];
        let name = |index: u32| source.strings[index as usize].clone();
        let methods = class.methods.iter().map(|&method| {
            Ok((name(source.functions[method as usize].name), self.link_function(module, method)?))
        });
        Ok((name(class.name), class.captures as usize, methods.collect::<Result<_>>()?))
    }

    /// The cell that holds a string constant of a reachable module.
    pub(super) fn link_literal(&mut self, module: Descriptor, index: u32) -> Result<Cell> {
        let loaded = self.roots.descriptors.module(module);
        if let Some(cell) = loaded.literals[index as usize] {
            return Ok(cell);
        }
        let text = loaded.string(index).clone();
        let value = self.text(&text)?;
        let cell = match *text.as_bytes() {
            [character] => Cell(character.into()),
            _ => {
                self.charge_to(module, Cells::COST)?;
                let cell = self.new_prepaid_cell()?;
                self.set_cell(cell, value);
                self.roots.descriptors.module_mut(module).literals[index as usize] = Some(cell);
                cell
            }
        };
        self.pop_to(value);
        Ok(cell)
    }
}
