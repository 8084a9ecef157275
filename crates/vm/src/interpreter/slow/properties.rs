//! Reading and assigning `value.name`, for scripts and for the host.

use std::any::Any;

use cheney_gc::raw::{Descriptor, RootHandle};

use super::messages::Access;
use crate::machine::Machine;
use crate::runtime::descriptors::Entry;
use crate::runtime::object::Member;
use crate::runtime::{Fault, Name, Operator, Result, Slot};

impl Machine {
    /// Pushes the value of a member, binding it if it is a method.
    pub(super) fn push_member(
        &mut self,
        receiver: Slot,
        member: Member,
        state: &mut dyn Any,
    ) -> Result<Slot> {
        match member {
            Member::Field(place) => Ok(self.instance_at(receiver).at(place).push()),
            Member::InDictionary(number) => Ok(self
                .instance_at(receiver)
                .dictionary_value(number)
                .expect("it has just been found")
                .push()),
            Member::Global(root) | Member::Constant(root) => Ok(self.root_value(root).push()),
            Member::Method(method) => self.bind_method(receiver, method),
            Member::Native(root) => {
                self.runtime.bind_native(receiver, self.root_value(root).push())
            }
            Member::Prelude(index) => self.bind_prelude(receiver, index),
            Member::Getter(root) => self.run_accessor(self.native_in(root), receiver, None, state),
            Member::Unknown(name) => {
                let value = self.host_operator(Operator::Property, &[receiver, name], state)?;
                Ok(value.expect("the type has a fallback"))
            }
        }
    }

    /// Runs a host type's getter or setter.
    #[inline]
    pub(super) fn run_accessor(
        &mut self,
        native: Descriptor,
        receiver: Slot,
        value: Option<Slot>,
        state: &mut dyn Any,
    ) -> Result<Slot> {
        let base = self.get(receiver).push();
        let count = value.map(|value| self.get(value).push()).map_or(0, |_| 1);
        self.run_in_place("A property", native, base, count, state)
    }

    /// The function that assigns `receiver.name`, if that is a property of a host object.
    pub(super) fn setter(&mut self, receiver: Slot, name: &str) -> Result<Option<Descriptor>> {
        let setter = self.get(receiver).as_host().and_then(|host| host.setters.get(name)).cloned();
        let root = setter.map(|setter| self.host_member(setter)).transpose()?;
        Ok(root.map(|root| self.native_in(root)))
    }

    pub(super) fn native_in(&self, root: RootHandle) -> Descriptor {
        self.root_value(root)
            .descriptor()
            .expect("the root handle was known to hold a native function")
    }

    /// Pushes `receiver.name`.
    pub fn get_property(
        &mut self,
        receiver: Slot,
        name: &str,
        state: &mut dyn Any,
    ) -> Result<Slot> {
        let member = self.find_member(receiver, name, Access::Read)?;
        self.push_member(receiver, member, state)
    }

    /// Pushes `receiver.name`, if there is such a member.
    pub fn optional_property(
        &mut self,
        receiver: Slot,
        name: &str,
        state: &mut dyn Any,
    ) -> Result<Option<Slot>> {
        let member = self.optional_member(receiver, name)?;
        member.map(|member| self.push_member(receiver, member, state)).transpose()
    }

    /// Does `receiver.name = value`.
    pub fn set_property(
        &mut self,
        receiver: Slot,
        name: &Name,
        value: Slot,
        state: &mut dyn Any,
    ) -> Result<()> {
        if let Some(setter) = self.setter(receiver, name)? {
            return self.run_accessor(setter, receiver, Some(value), state).map(drop);
        }
        match self.get(receiver).entry() {
            Some(Entry::Shape(_)) => self.set_field(receiver, name, value).map(drop),
            Some(Entry::Host(host))
                if host.has(Operator::SetProperty)
                    && !host.getters.contains_key(name)
                    && !host.methods.contains_key(name) =>
            {
                let name = self.text(name)?;
                self.host_operator(Operator::SetProperty, &[receiver, name, value], state).map(drop)
            }
            Some(Entry::Host(host)) => {
                let object = self.get(receiver).described();
                let fault = Fault::runtime(format!("Can't set '{name}' on {object}."));
                Err(fault.suggesting(name, host.setters.keys().map(|name| &**name)))
            }
            _ => Err(self.has_no_fields(receiver, name)),
        }
    }
}
