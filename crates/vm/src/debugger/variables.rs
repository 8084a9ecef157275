//! The variables that a frame can see, by name.

use std::convert::Infallible;

use cheney_bytecode::{FunctionKind, Instruction};
use cheney_gc::raw::Descriptor;
use cheney_slots::{self as slots, Operand};
use foldhash::HashSet;

use super::Activation;
use crate::runtime::code::word_of;
use crate::runtime::object::{Edge, closure, kind};
use crate::runtime::program::Located;
use crate::runtime::{Fault, Name, Result, Runtime, Slot, Val};

/// A local, a capture or a global.
pub(crate) struct Binding {
    pub name: Name,
    /// A slot that was pushed for the variable's value, or for its box if it has one.
    pub held: Slot,
    /// The variable's own slot, if it may be assigned there.
    home: Option<Slot>,
}

impl<'m> Val<'m> {
    pub(crate) fn is_box(self) -> bool {
        self.object_with(kind::BOX).is_some()
    }

    /// The variable in a box. Any other value is itself.
    pub(crate) fn unboxed(self) -> Val<'m> {
        if self.is_box() { self.part_at(closure::VALUE) } else { self }
    }
}

impl Runtime {
    /// Pushes the locals that are in scope and not shadowed, in the order of their declarations.
    pub(crate) fn push_locals(&self, frame: Activation) -> Vec<Binding> {
        let at = self.locate_activation(frame);
        let offset = at.site().offset;
        let variables = at.source().variables.iter();
        let mut locals =
            Vec::from_iter(variables.filter(|local| (local.start..local.end).contains(&offset)));
        locals.sort_by_key(|local| local.slot);
        let mut seen = HashSet::default();
        let visible = locals.iter().rev().filter(|local| seen.insert(at.module.string(local.name)));
        let bind = |local: &&cheney_bytecode::Variable| {
            let slot = at.slot_code().slot_of(local.slot);
            let held = self.push_slot(frame, at, slot)?;
            // Slot 0 keeps the frame's code alive, and code never reads a deferred slot.
            let is_assignable = local.slot != 0 && at.site().is_live(slot);
            let home = frame.stack_slot(slot).filter(|_| is_assignable);
            Some(Binding { name: at.module.string(local.name).clone(), held, home })
        };
        let mut bindings = Vec::from_iter(visible.filter_map(bind));
        bindings.reverse();
        bindings
    }

    /// Pushes the variables of enclosing functions that the frame's function, or its class, uses.
    pub(crate) fn push_captures(&self, frame: Activation) -> Vec<Binding> {
        let at = self.locate_activation(frame);
        let (source, code) = (at.source(), at.slot_code());
        let is_function = source.kind == FunctionKind::Function;
        // Only a method that uses a capture is given the class that holds them.
        let owner = if is_function { Some(slots::Slot(0)) } else { code.class_place() };
        let Some(owner) = owner.and_then(|slot| self.push_slot(frame, at, slot)) else {
            return Vec::new();
        };
        let mut bindings = Vec::new();
        // A local function that calls itself doesn't capture itself, but reads its slot 0.
        if is_function && source.code.contains(&Instruction::GetLocal(0)) {
            let name = at.module.string(source.name).clone();
            bindings.push(Binding { name, held: owner, home: None });
        }
        let Ok(()) = self.get(owner).try_for_each_child(|edge, value| {
            if let Edge::Capture(Some(name)) | Edge::ClassCapture { name: Some(name), .. } = edge {
                bindings.push(Binding { name: name.into(), held: value.push(), home: None });
            }
            Ok::<(), Infallible>(())
        });
        bindings
    }

    /// Pushes the globals that have been defined where `module` finds its globals.
    pub(crate) fn push_globals(&self, module: Descriptor) -> Vec<Binding> {
        let globals = self.globals_of(Some(module)).iter();
        let values = globals.map(|(name, root)| (name, self.root_value(root)));
        let defined = values.filter(|(_, value)| !value.is_absent());
        let bind = |(name, value): (&str, Val)| Binding {
            name: name.into(),
            held: value.push(),
            home: None,
        };
        defined.map(bind).collect()
    }

    /// Pushes what the stack code has in `slot`, unless the frame is not using that slot.
    fn push_slot(&self, frame: Activation, at: Located, slot: slots::Slot) -> Option<Slot> {
        if at.operation().call().is_some_and(|call| slot >= call.base) {
            return None;
        }
        Some(match at.site().value_of(slot)? {
            Operand::Slot(slot) => self.value_in(frame, slot).push(),
            Operand::Constant(constant) => self.immediate(word_of(constant)),
            Operand::Global(name) => self.root_value(at.module.global_root(name)?).push(),
            Operand::String(index) => self.root_value(at.module.string_root(index)?).push(),
        })
    }

    pub(crate) fn assign_binding(&mut self, binding: &Binding, value: Slot) -> Result<()> {
        match binding.home {
            _ if self.get(binding.held).is_box() => self.set_box(binding.held, value),
            Some(home) => self.get(value).store(home),
            None => return Err(Fault::unassignable(&binding.name)),
        }
        Ok(())
    }
}

impl Fault {
    pub(crate) fn unassignable(name: &str) -> Fault {
        Fault::runtime(format!("Can't assign '{name}' from here."))
    }
}
