//! What `value.name` means.

use std::any::Any;

use cheney_gc::raw::{Cell, Descriptor, Word};

use crate::library;
use crate::machine::descriptors::Entry;
use crate::machine::interpreter::driver::Step;
use crate::machine::interpreter::{Family, Operation};
use crate::machine::object::array::FIRST;
use crate::machine::object::{Method, Place};
use crate::machine::value::Bits;
use crate::machine::{Builtin, Cause, Fault, Machine, Name, Result, Slot, View};

/// What a name was found to be.
#[derive(Clone, Copy)]
pub(super) enum Member {
    Field(Place),
    Method(Method),
    /// A module's global.
    Global(Cell),
    /// A member of a part of the library, which never changes.
    Constant(Cell),
    /// A native method.
    Native(Cell),
    /// A method of the prelude, by its index in the receiver's table.
    Prelude(usize),
    /// A host type's function that gives the property.
    Getter(Cell),
}

fn undefined_property(name: &str) -> Fault {
    Fault::runtime(format!("Undefined property '{name}'."))
}

impl Machine {
    pub(super) fn find_member(&mut self, receiver: Slot, name: &str) -> Result<Member> {
        let value = self.get(receiver);
        let found = match value.entry() {
            Some(Entry::Shape(_)) => {
                let instance = self.instance_at(receiver);
                let method = || instance.class().method(name).map(Member::Method);
                instance.find(name).map(Member::Field).or_else(method)
            }
            Some(Entry::Module(module)) => {
                let globals = module.globals.as_ref().filter(|_| !name.starts_with('_'));
                globals.and_then(|globals| globals.declared(name)).map(Member::Global)
            }
            Some(&Entry::Namespace(namespace)) => {
                let definition =
                    namespace.members.iter().find(|definition| definition.name == name);
                let cell =
                    definition.map(|definition| self.defined(Some(namespace.name), definition));
                cell.transpose()?.map(Member::Constant)
            }
            Some(Entry::Host(host)) => match (host.methods.get(name), host.getters.get(name)) {
                (Some(method), _) => Some(Member::Native(self.host_member(method.clone())?)),
                (None, Some(getter)) => Some(Member::Getter(self.host_member(getter.clone())?)),
                (None, None) => None,
            },
            _ => self.find_library_method(receiver, name)?,
        };
        found.ok_or_else(|| self.missing_member(receiver, name))
    }

    fn find_library_method(&mut self, receiver: Slot, name: &str) -> Result<Option<Member>> {
        let methods = library::methods(self.get(receiver));
        let Some(index) = methods.iter().position(|definition| definition.name == name) else {
            return Ok(None);
        };
        if let Builtin::PreludeMethod(..) = methods[index].builtin {
            return Ok(Some(Member::Prelude(index)));
        }
        let owner = self.get(receiver).type_name().to_owned();
        Ok(Some(Member::Native(self.defined(Some(&owner), &methods[index])?)))
    }

    /// The names of a value's fields, methods and members, in no order.
    pub fn member_names(&self, receiver: Slot) -> Box<dyn Iterator<Item = &str> + '_> {
        let value = self.get(receiver);
        match value.entry() {
            Some(Entry::Shape(_)) => {
                let instance = self.instance_at(receiver);
                Box::new(
                    instance.fields().map(|(name, _)| name).chain(instance.class().method_names()),
                )
            }
            Some(Entry::Module(module)) => {
                let names = module.globals.iter().flat_map(|globals| globals.iter());
                Box::new(names.map(|(name, _)| name).filter(|name| !name.starts_with('_')))
            }
            Some(Entry::Namespace(namespace)) => {
                Box::new(namespace.members.iter().map(|it| it.name))
            }
            Some(Entry::Host(host)) => {
                Box::new(host.methods.keys().chain(host.getters.keys()).map(|name| &**name))
            }
            _ => Box::new(library::methods(value).iter().map(|it| it.name)),
        }
    }

    #[cold]
    fn missing_member(&self, receiver: Slot, name: &str) -> Fault {
        let view = self.get(receiver).view();
        let mut fault = match view {
            View::Module(module) if name.starts_with('_') => {
                Fault::runtime(format!("'{name}' is private to module '{module}'."))
            }
            View::Module(module) => {
                Fault::runtime(format!("Module '{module}' has no member '{name}'."))
            }
            View::Instance(_)
            | View::Host(_)
            | View::List(_)
            | View::Map(_)
            | View::Range(_)
            | View::Fiber
            | View::WeakRef => undefined_property(name),
            _ => Fault::runtime("Only instances have properties."),
        };
        fault = fault.suggesting(name, self.member_names(receiver));
        let habit = || match (view, name) {
            (View::List(_) | View::Map(_) | View::Text(_), "length" | "size" | "count") => {
                Some("Did you mean 'len()'?".to_owned())
            }
            (View::List(_), "append" | "add") => Some("Did you mean 'push'?".to_owned()),
            (View::Map(_), _) => Some(format!("To read an entry, write [\"{name}\"].")),
            (View::Nil | View::Bool(_), _) => {
                Some(format!("The value is {}.", self.get(receiver).described()))
            }
            _ => None,
        };
        fault.hint = fault.hint.take().or_else(habit);
        fault
    }

    /// Pushes the value of a member, binding it if it is a method.
    pub(super) fn push_member(
        &mut self,
        receiver: Slot,
        member: Member,
        state: &mut dyn Any,
    ) -> Result<Slot> {
        match member {
            Member::Field(place) => Ok(self.instance_at(receiver).at(place).push()),
            Member::Global(cell) | Member::Constant(cell) => Ok(self.cell(cell).push()),
            Member::Method(method) => self.bind_method(receiver, method),
            Member::Native(cell) => self.bind_native(receiver, self.cell(cell).push()),
            Member::Prelude(index) => self.bind_prelude(receiver, index),
            Member::Getter(cell) => self.run_accessor(cell, receiver, None, state),
        }
    }

    /// Runs a host type's getter or setter.
    fn run_accessor(
        &mut self,
        cell: Cell,
        receiver: Slot,
        value: Option<Slot>,
        state: &mut dyn Any,
    ) -> Result<Slot> {
        let base = self.get(receiver).push();
        let count = value.map(|value| self.get(value).push()).map_or(0, |_| 1);
        self.spend(1)?;
        self.run_native(self.native_in(cell), base, count, state).map_err(|fault| {
            match fault.cause {
                Cause::Suspend => Fault::runtime("A property can't suspend a task."),
                _ => fault,
            }
        })
    }

    pub(super) fn native_in(&self, cell: Cell) -> Descriptor {
        self.cell(cell).descriptor().expect("the cell was known to hold a native function")
    }

    /// Pushes `receiver.name`.
    pub fn get_property(
        &mut self,
        receiver: Slot,
        name: &str,
        state: &mut dyn Any,
    ) -> Result<Slot> {
        let member = self.find_member(receiver, name)?;
        self.push_member(receiver, member, state)
    }

    /// Does `receiver.name = value`.
    pub fn set_property(
        &mut self,
        receiver: Slot,
        name: &Name,
        value: Slot,
        state: &mut dyn Any,
    ) -> Result<()> {
        match self.get(receiver).entry() {
            Some(Entry::Shape(_)) => self.set_field(receiver, name, value).map(drop),
            Some(Entry::Host(host)) => {
                let Some(setter) = host.setters.get(name) else {
                    let fault = Fault::runtime(format!(
                        "Can't set '{name}' on {}.",
                        self.get(receiver).described()
                    ));
                    return Err(fault.suggesting(name, host.setters.keys().map(|name| &**name)));
                };
                let cell = self.host_member(setter.clone())?;
                self.run_accessor(cell, receiver, Some(value), state).map(drop)
            }
            _ => {
                let mut fault = Fault::runtime("Only instances have fields.");
                let is_map = self.get(receiver).as_map().is_some();
                fault.hint =
                    is_map.then(|| format!("To store an entry, write [\"{name}\"] = value."));
                Err(fault)
            }
        }
    }

    /// What a cache holds for a field of the instance in a slot, and whether it is inline.
    fn field_constant(&self, instance: Slot, place: Place) -> (Word, bool) {
        match place {
            Place::Inline(slot) => (Word::from_count(1 + slot), true),
            Place::Overflow(slot) => {
                let last = self.instance_at(instance).shape.capacity();
                (Operation::from_halves(last, 2 * (FIRST + slot).0 as u32), false)
            }
        }
    }

    pub(super) fn get_member(&mut self, state: &mut dyn Any) -> Result<Step> {
        let receiver = self.left_operand();
        let member = self.find_member(receiver, &self.name())?;
        let key = self.cache_key(receiver);
        match member {
            Member::Field(place) => {
                let (constant, is_inline) = self.field_constant(receiver, place);
                let family = if is_inline { Family::GetField } else { Family::GetOverflow };
                self.remember_among(family, Family::GetAnyField, key, constant);
            }
            Member::Global(cell) | Member::Constant(cell) => {
                self.remember(Family::GetMember, key, Word(cell.0.into()))
            }
            _ => {}
        }
        let value = self.push_member(receiver, member, state)?;
        self.deliver(value)
    }

    pub(super) fn set_member(&mut self, state: &mut dyn Any) -> Result<Step> {
        let (receiver, value, name) = (self.left_operand(), self.right_operand(), self.name());
        if self.get(receiver).as_instance().is_none() {
            self.set_property(receiver, &name, value, state)?;
            return self.advance();
        }
        // The old shape stays alive, as the new one's parent.
        let before = self.cache_key(receiver);
        let place = self.set_field(receiver, &name, value)?;
        let (after, (constant, is_inline)) =
            (self.cache_key(receiver), self.field_constant(receiver, place));
        let (family, constant) = match (before == after, is_inline) {
            (true, true) => (Family::SetField, constant),
            (true, false) => (Family::SetOverflow, constant),
            (false, true) => (Family::AddField, Operation::from_halves(constant.count(), after.0)),
            (false, false) => return self.advance(),
        };
        self.remember_among(family, Family::SetAnyField, before, constant);
        self.advance()
    }

    /// A method of a superclass, for a receiver that must descend from it: that is what keeps the
    /// method's code alive while it runs.
    pub(super) fn find_super(&self, receiver: Slot, superclass: Slot) -> Result<Method> {
        let class = self
            .get(superclass)
            .as_class()
            .ok_or_else(|| Fault::runtime("Superclass must be a class."))?;
        if !self
            .get(receiver)
            .as_instance()
            .is_some_and(|instance| instance.class().inherits(class))
        {
            return Err(Fault::runtime(format!("'this' must be an instance of {}.", class.name())));
        }
        let name = self.name();
        class
            .method(&name)
            .ok_or_else(|| undefined_property(&name).suggesting(&name, class.method_names()))
    }

    pub(super) fn get_super(&mut self) -> Result<Step> {
        let receiver = self.left_operand();
        let bound = self.bind_method(receiver, self.find_super(receiver, self.right_operand())?)?;
        self.deliver(bound)
    }
}
