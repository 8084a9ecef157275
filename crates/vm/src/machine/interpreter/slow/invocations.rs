//! Calls by name: of a method, of a superclass's method, or of what a member holds.

use std::any::Any;

use cheney_bytecode::Instruction;
use cheney_gc::raw::Word;

use super::members::Member;
use super::site::Origin;
use crate::library;
use crate::machine::descriptors::Entry;
use crate::machine::interpreter::Family;
use crate::machine::interpreter::driver::Step;
use crate::machine::object::{Place, class};
use crate::machine::value::Bits;
use crate::machine::{Machine, Result, Slot};

impl Machine {
    pub(super) fn invoke_member(&mut self, state: &mut dyn Any) -> Result<Step> {
        self.invoke_named(self.place_callee(), &self.name(), self.operation().count, state)
    }

    /// Invokes a member, and caches it if the current operation is a script's invocation.
    pub(in crate::machine::interpreter) fn invoke_named(
        &mut self,
        base: Slot,
        name: &str,
        count: u8,
        state: &mut dyn Any,
    ) -> Result<Step> {
        let member = self.find_member(base, name)?;
        let key = self.cache_key(base);
        let method = match member {
            Member::Method(method) => method,
            Member::Prelude(index) => {
                self.prelude_method(&library::methods(self.get(base))[index], count)?
            }
            Member::Native(cell) | Member::Constant(cell)
                if matches!(self.cell(cell).entry(), Some(Entry::Native(_))) =>
            {
                let native = self.native_in(cell);
                let family = self.family_for_native(native, count, Family::InvokeNative);
                self.remember(family, key, Word(native.0.into()));
                return self.call_native(native, base, count, state);
            }
            _ => return self.invoke_value(base, member, count, state),
        };
        let entry = self.cached_entry(method, count)?;
        self.remember_among(Family::Invoke, Family::InvokeAny, key, entry.word());
        self.enter_method(base, method, count)
    }

    /// Calls what a field, a module's global or a property holds.
    fn invoke_value(
        &mut self,
        base: Slot,
        member: Member,
        count: u8,
        state: &mut dyn Any,
    ) -> Result<Step> {
        let key = self.cache_key(base);
        match member {
            Member::Field(Place::Inline(slot)) => {
                self.remember(Family::InvokeField, key, Word::from_count(1 + slot))
            }
            Member::Global(cell) => self.remember(Family::InvokeMember, key, Word(cell.0.into())),
            _ => {}
        }
        let callee = self.push_member(base, member, state)?;
        self.get(callee).store(base);
        if let Some(class) = self.get(base).as_class() {
            self.construction(class.info.descriptor, count)?;
        }
        self.call_value(base, count, state)
    }

    /// For `super.name(...)` on a method's own `this`.
    pub(super) fn invoke_own_super(&mut self) -> Result<Step> {
        let (base, count, origin) = (self.right_operand(), self.operation().count, self.origin());
        let Instruction::GetCapture(index) =
            self.instruction(Origin { index: origin.index - 1, ..origin })
        else {
            unreachable!("the translator saw the superclass come from a capture");
        };
        self.get(self.local(0)).store(base);
        let superclass = self.capture(class::CAPTURES + index as usize).push();
        let method = self.find_super(base, superclass)?;
        let entry = self.cached_entry(method, count)?;
        // Then every `this` that the running method can have descends from the superclass too.
        let classes = self.get(self.left_operand()).as_class().zip(self.get(superclass).as_class());
        if classes.is_some_and(|(class, superclass)| class.inherits(superclass)) {
            self.remember(Family::InvokeSuper, self.cache_key(self.left_operand()), entry.word());
        }
        self.enter_method(base, method, count)
    }

    pub(super) fn invoke_any_super(&mut self) -> Result<Step> {
        let (base, count) = (self.right_operand(), self.operation().count);
        self.enter_method(base, self.find_super(base, base + 1 + count.into())?, count)
    }

    pub(super) fn call_to_string(&mut self, state: &mut dyn Any) -> Result<Step> {
        let base = self.place_callee();
        if !self.has_member(base, "toString") {
            return self.deliver(base);
        }
        let member = self.find_member(base, "toString")?;
        let method = self.push_member(base, member, state)?;
        self.call_value(self.collapse(base, method), 0, state)
    }

    /// Whether an instance or a host object has a field or a method.
    pub fn has_member(&self, receiver: Slot, name: &str) -> bool {
        let value = self.get(receiver);
        matches!(value.entry(), Some(Entry::Host(host)) if host.methods.contains_key(name))
            || value
                .as_instance()
                .is_some_and(|it| it.find(name).is_some() || it.class().method(name).is_some())
    }
}
