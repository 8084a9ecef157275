//! Naming the roots.

use std::sync::Arc;

use cheney_bytecode::FunctionKind;
use cheney_gc::raw::{RootHandle, Word};
use cheney_slots::{self as slots, Operand};

use super::objects::{Taker, start_of};
use super::{Group, Kind, Root, Value};
use crate::runtime::Slot;
use crate::runtime::code::word_of;
use crate::runtime::descriptors::Entry;
use crate::runtime::object::character_roots;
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
        realm
            .roots
            .builtins
            .root_handles()
            .for_each(|root| self.add_root(root, "(builtin)", Group::Vm));
        realm
            .roots
            .handles
            .root_handles()
            .for_each(|root| self.add_root(root, "(host's handle)", Group::Host));
        character_roots().for_each(|root| self.add_constant(root));
        for entry in realm.descriptors.entries() {
            match entry {
                Entry::Module(module) => self.add_module(module),
                Entry::Class(class) => self.add_root(class.object, "(class)", Group::Vm),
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
        let in_root =
            |root: Option<RootHandle>| self.heap.root_value(root.expect("its function is linked"));
        let word = match value {
            Operand::Slot(other) if other == slot => return,
            Operand::Slot(other) => self.realm.stack.read(frame.base.plus(other)),
            Operand::Constant(constant) => word_of(constant),
            Operand::Global(name) => in_root(at.module.global_root(name)),
            Operand::String(index) => in_root(at.module.string_root(index)),
        };
        // SAFETY: the word was just read from a stack slot or a root handle, or is a constant, so
        // any reference in it is current.
        unsafe { self.realm.stack.write(frame.base.plus(slot), word) }
    }

    /// A module's root handles keep their values alive for as long as the module lives.
    fn add_module(&mut self, module: &Module) {
        match &module.globals {
            Some(globals) if module.is_library => {
                globals.root_handles().for_each(|root| self.add_root(root, "(library)", Group::Vm));
            }
            Some(globals) => self.add_globals(globals, Some(&module.source().name)),
            None => {}
        }
        module.literals().for_each(|root| self.add_constant(root));
        self.add_root(module.object, "(module)", Group::Vm);
    }

    fn add_globals(&mut self, globals: &Globals, file: Option<&Arc<str>>) {
        for (name, root, is_declared) in globals.all() {
            if is_declared {
                let root = Root { frame: file.cloned(), ..self.root(root, name, Group::Global) };
                self.census.roots.push(root);
            } else {
                self.add_root(root, name, Group::Vm);
            }
        }
    }

    /// Marks a constant, and forgets its line: whichever line was running when it was made is
    /// irrelevant.
    fn add_constant(&mut self, root: RootHandle) {
        if let Some(index) = self.value_in_root(self.heap.root_value(root)).object() {
            let object = &mut self.census.objects[index];
            object.kind = Kind::Constant;
            object.line = None;
            self.add_root(root, "(constant)", Group::Vm);
        }
    }

    fn add_root(&mut self, root: RootHandle, name: &str, group: Group) {
        if self.heap.root_value(root).object().is_some() {
            self.census.roots.push(self.root(root, name, group));
        }
    }

    fn root(&self, root: RootHandle, name: &str, group: Group) -> Root {
        let value = self.value_in_root(self.heap.root_value(root));
        Root {
            name: name.into(),
            group,
            frame: None,
            address: self.heap.root_address(root).addr(),
            value,
        }
    }

    fn value_in_root(&self, word: Word) -> Value {
        // SAFETY: the collector updates the stack slots and root handles that are in use, and it
        // can't run while the heap is borrowed.
        self.value(unsafe { self.realm.val(word) })
    }
}
