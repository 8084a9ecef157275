//! The operations on `value.name`, and what their caches remember.

use std::any::Any;

use super::messages::Access;
use crate::interpreter::driver::Control;
use crate::machine::Machine;
use crate::runtime::Result;
use crate::runtime::code::{Cache, Field};
use crate::runtime::object::Member;

impl Machine {
    pub(super) fn get_member(&mut self, state: &mut dyn Any) -> Result<Control> {
        let (receiver, name) = (self.left_operand(), self.here().name().clone());
        let member = self.find_member(receiver, &name, Access::Read)?;
        let key = self.cache_key(receiver);
        match member {
            Member::Field(place) => {
                let field = self.instance_at(receiver).shape.field_at(place);
                self.remember(key, Cache::GetField(field));
            }
            Member::InDictionary(_) => {
                if let Some(field) = self.instance_at(receiver).shape.field_in_dictionary(&name) {
                    self.remember(key, Cache::GetField(field));
                }
            }
            Member::Global(root) | Member::Constant(root) => {
                self.remember(key, Cache::GetMember(root))
            }
            Member::Getter(root) => self.remember(key, Cache::Getter(self.native_in(root))),
            _ => {}
        }
        let value = self.push_member(receiver, member, state)?;
        self.deliver(value)
    }

    pub(super) fn set_member(&mut self, state: &mut dyn Any) -> Result<Control> {
        let (receiver, value) = (self.left_operand(), self.right_operand());
        let name = self.here().name().clone();
        if self.get(receiver).as_instance().is_none() {
            if let Some(setter) = self.setter(receiver, &name)? {
                self.remember(self.cache_key(receiver), Cache::Setter(setter));
            }
            self.set_property(receiver, &name, value, state)?;
            return self.advance();
        }
        // The old shape stays alive, as the new one's parent.
        let before = self.cache_key(receiver);
        let place = self.set_field(receiver, &name, value)?;
        let shape = self.instance_at(receiver).shape;
        let is_child =
            shape.parent.as_ref().is_some_and(|(parent, _)| *parent == before.descriptor());
        let field = match place.map(|place| shape.field_at(place)) {
            field if shape.header == before => field.or_else(|| shape.field_in_dictionary(&name)),
            Some(Field::Inline(word)) if is_child => {
                Some(Field::Added { word, header: shape.header })
            }
            _ => None,
        };
        if let Some(field) = field {
            self.remember(before, Cache::SetField(field));
        }
        self.advance()
    }

    /// Reads a property at a site that has cached its getter.
    pub(super) fn call_getter(&mut self, state: &mut dyn Any) -> Result<Control> {
        let (receiver, operation) = (self.left_operand(), self.operation());
        if self.cache_key(receiver) != operation.key() {
            return self.get_member(state);
        }
        let value = self.run_accessor(operation.found().native(), receiver, None, state)?;
        self.deliver(value)
    }

    /// Assigns a property at a site that has cached its setter.
    pub(super) fn call_setter(&mut self, state: &mut dyn Any) -> Result<Control> {
        let (receiver, operation) = (self.left_operand(), self.operation());
        if self.cache_key(receiver) != operation.key() {
            return self.set_member(state);
        }
        self.run_accessor(operation.found().native(), receiver, Some(self.right_operand()), state)?;
        self.advance()
    }

    pub(super) fn get_super(&mut self) -> Result<Control> {
        let receiver = self.left_operand();
        let bound =
            self.runtime.bind_method(receiver, self.find_super(receiver, self.right_operand())?)?;
        self.deliver(bound)
    }
}
