//! Naming the roots.

use std::sync::Arc;

use cheney_bytecode::FunctionKind;
use cheney_gc::raw::{Cell, Word};
use cheney_slots::{self as slots, Operand};

use super::objects::{Taker, start_of};
use super::{Group, Kind, Root, Value};
use crate::runtime::Slot;
use crate::runtime::code::word_of;
use crate::runtime::descriptors::Entry;
use crate::runtime::object::character_cells;
use crate::runtime::program::{Globals, Located, Module};
use crate::runtime::stack::Frame;

/// A frame's function, and the names of its slots.
#[derive(Default)]
struct Scope {
    function: Option<Arc<str>>,
    variables: Vec<Option<Arc<str>>>,
}

impl Taker<'_> {
    pub fn add_roots(&mut self) {
        let realm = self.realm;
        self.add_stack();
        self.add_globals(&realm.roots.globals, None);
        realm.roots.builtins.cells().for_each(|cell| self.add_cell(cell, "(builtin)", Group::Vm));
        realm
            .roots
            .handles
            .cells()
            .for_each(|cell| self.add_cell(cell, "(host's handle)", Group::Host));
        character_cells().for_each(|cell| self.add_constant(cell));
        for entry in realm.descriptors.entries() {
            match entry {
                Entry::Module(module) => self.add_module(module),
                Entry::Class(class) => self.add_cell(class.object, "(class)", Group::Vm),
                _ => {}
            }
        }
    }

    fn add_stack(&mut self) {
        let stack = &self.realm.stack;
        let frames: Vec<Frame> = stack.frames().collect();
        let temporary: Arc<str> = "(temporary)".into();
        for (index, &frame) in frames.iter().enumerate().rev() {
            let end = index.checked_sub(1).map_or(stack.top(), |inner| frames[inner].base);
            let slots = frame.base.0..end.min(stack.top()).0;
            let scope = self.scope(frame, slots.len()).unwrap_or_default();
            for (offset, slot) in slots.map(Slot).enumerate() {
                let Some((address, word)) = stack.look_at(slot) else { break };
                let (name, group) = match scope.variables.get(offset) {
                    Some(Some(name)) => (name.clone(), Group::Local),
                    _ if word.object().is_some() => (temporary.clone(), Group::Temporary),
                    _ => continue,
                };
                let (frame, value) = (scope.function.clone(), self.value_in_root(word));
                self.census.roots.push(Root { name, group, frame, address, value });
            }
        }
    }

    fn scope(&self, frame: Frame, slots: usize) -> Option<Scope> {
        let at = self.realm.descriptors.locate(frame.ip)?;
        let (module, source, site) = (at.module, at.source(), at.site());

        let mut variables = vec![None; slots];
        let mut name = |local: u32, name: Arc<str>| {
            let slot = at.slot_code().slot_of(local);
            if let Some(variable) = variables.get_mut(slot.0 as usize) {
                *variable = Some(name);
                self.fill_if_deferred(frame, at, slot);
            }
        };
        if source.kind == FunctionKind::Method {
            name(0, "this".into());
        }
        for variable in
            source.variables.iter().filter(|it| (it.start..it.end).contains(&site.offset))
        {
            name(variable.slot, module.string(variable.name).clone());
        }
        let function = match (source.kind, &**module.string(source.name)) {
            (FunctionKind::Script, _) => "script".into(),
            (_, "") => "<fn>()".into(),
            (_, name) => format!("{}()", start_of(name)).into(),
        };
        Some(Scope { function: Some(function), variables })
    }

    /// Writes a variable's value to its slot, if slot code has deferred that write. The value is
    /// alive anyway, so the only effect is that the variable shows up like any other root.
    fn fill_if_deferred(&self, frame: Frame, at: Located, slot: slots::Slot) {
        let is_callee = at.operation().call().is_some_and(|call| slot >= call.base);
        let Some(value) = at.site().value_of(slot).filter(|_| !is_callee) else { return };
        let in_cell = |cell: Option<Cell>| self.heap.cell(cell.expect("its function is linked"));
        let word = match value {
            Operand::Slot(other) if other == slot => return,
            Operand::Slot(other) => self.realm.stack.read(frame.base.plus(other)),
            Operand::Constant(constant) => word_of(constant),
            Operand::Global(name) => in_cell(at.module.global_cell(name)),
            Operand::String(index) => in_cell(at.module.string_cell(index)),
        };
        // SAFETY: the word was just read from a stack slot or a root handle, or is a constant, so
        // any reference in it is current.
        unsafe { self.realm.stack.write(frame.base.plus(slot), word) }
    }

    /// A module's root handles keep their values alive for as long as the module lives.
    fn add_module(&mut self, module: &Module) {
        match &module.globals {
            Some(globals) if module.is_library => {
                globals.cells().for_each(|cell| self.add_cell(cell, "(library)", Group::Vm));
            }
            Some(globals) => self.add_globals(globals, Some(&module.source().name)),
            None => {}
        }
        module.literals().for_each(|cell| self.add_constant(cell));
        self.add_cell(module.object, "(module)", Group::Vm);
    }

    fn add_globals(&mut self, globals: &Globals, file: Option<&Arc<str>>) {
        for (name, cell, is_declared) in globals.all() {
            if is_declared {
                let root = Root { frame: file.cloned(), ..self.root(cell, name, Group::Global) };
                self.census.roots.push(root);
            } else {
                self.add_cell(cell, name, Group::Vm);
            }
        }
    }

    /// Marks a constant, and forgets its line: whichever line was running when it was made is
    /// irrelevant.
    fn add_constant(&mut self, cell: Cell) {
        if let Some(index) = self.value_in_root(self.heap.cell(cell)).object() {
            let object = &mut self.census.objects[index];
            object.kind = Kind::Constant;
            object.line = None;
            self.add_cell(cell, "(constant)", Group::Vm);
        }
    }

    fn add_cell(&mut self, cell: Cell, name: &str, group: Group) {
        if self.heap.cell(cell).object().is_some() {
            self.census.roots.push(self.root(cell, name, group));
        }
    }

    fn root(&self, cell: Cell, name: &str, group: Group) -> Root {
        let value = self.value_in_root(self.heap.cell(cell));
        Root {
            name: name.into(),
            group,
            frame: None,
            address: self.heap.cell_address(cell).addr(),
            value,
        }
    }

    fn value_in_root(&self, word: Word) -> Value {
        // SAFETY: the collector updates the stack slots and root handles that are in use, and it
        // can't run while the heap is borrowed.
        self.value(unsafe { self.realm.val(word) })
    }
}
