//! Reading the contents of an object.

use cheney_bytecode::FunctionKind;
use cheney_gc::raw::Descriptor;

use super::names::push_placeholder;
use super::{Lacking, Reader};
use crate::runtime::descriptors::Entry;
use crate::runtime::object::Method;
use crate::runtime::{Builtin, Result, Slot};
use crate::saving::format::{BoundKind, COUNT_LIMIT, Tag};

/// What is yet to be read of an object other than a list or a map.
#[derive(Clone, Copy)]
pub(super) enum Contents {
    Nothing,
    /// This many fields, which go in the instance's first slots.
    Slots(u32),
    /// The fields of this layout.
    Fields(u32),
    HostSlots(u32),
    Captures,
    /// The value in a box.
    Value,
    /// A thrown value and its origin.
    Throw,
    /// A receiver and its method.
    Binding,
    Frames,
}

impl Reader<'_, '_> {
    /// Reads `count` values, and gives each to `store` with its index.
    #[inline(always)]
    fn each_value(
        &mut self,
        count: usize,
        mut store: impl FnMut(&mut crate::machine::Machine, usize, Slot),
    ) -> Result<()> {
        for index in 0..count {
            let value = self.value()?;
            store(self.machine, index, value);
            self.machine.pop_to(value);
        }
        Ok(())
    }

    #[inline(always)]
    pub(super) fn contents(&mut self, object: Slot) -> Result<()> {
        if let Some(count) = self.machine.get(object).as_list().map(|list| list.len()) {
            return self
                .each_value(count, |machine, index, item| machine.list_set(object, index, item));
        }
        if let Some(map) = self.machine.get(object).as_map() {
            return self.entries(object, map.additions().0 as usize);
        }
        match self.queue.pop_front().expect("every other object has been queued") {
            Contents::Nothing => Ok(()),
            Contents::Slots(count) => self.each_value(count as usize, |machine, index, value| {
                machine.set_field_at(object, index, value);
            }),
            what => self.rarer_contents(object, what),
        }
    }

    #[inline]
    fn entries(&mut self, map: Slot, count: usize) -> Result<()> {
        let additions = self.input.wide()?.wrapping_add(count as u64) % COUNT_LIMIT;
        for _ in 0..count {
            if self.input.skip(Tag::Gap) {
                self.machine.map_add_gap(map);
                continue;
            }
            let (key, value) = (self.value()?, self.value()?);
            let hashed = self.machine.get(key).compared_bytes().unwrap_or(0);
            self.machine.spend_on_bytes(hashed)?;
            let is_new = self.machine.map_add_new(map, key, value);
            self.input.require(is_new, "a map has a key twice, or one that is NaN")?;
            self.machine.pop_to(key);
        }
        self.machine.set_additions(map, additions);
        Ok(())
    }

    #[inline(never)]
    fn rarer_contents(&mut self, object: Slot, what: Contents) -> Result<()> {
        let count = match (what, self.machine.get(object).entry()) {
            (Contents::Fields(layout), _) => return self.fields(object, layout as usize),
            (Contents::Binding, _) => return self.binding(object),
            (Contents::Frames, _) => return self.fiber(object),
            (Contents::HostSlots(count), _) => count as usize,
            (_, Some(Entry::Function(function))) => function.captures,
            (Contents::Throw, _) => 2,
            _ => 1,
        };
        self.each_value(count, |machine, index, value| match what {
            Contents::HostSlots(_) => _ = machine.set_host_slot(object, index, value),
            _ => machine.set_capture(object, index, value),
        })
    }

    fn fields(&mut self, instance: Slot, layout: usize) -> Result<()> {
        for key in self.layouts[layout].fields.clone().iter() {
            let value = self.value()?;
            self.machine.set_field_by_key(instance, key, value)?;
            self.machine.pop_to(value);
        }
        Ok(())
    }

    fn binding(&mut self, object: Slot) -> Result<()> {
        let receiver = self.value()?;
        let bound = match self.input.code()? {
            BoundKind::Declared => self.bind_declared(receiver)?,
            BoundKind::Named => self.bind_named(receiver)?,
        };
        self.machine.rebind(object, bound);
        Ok(())
    }

    fn bind_declared(&mut self, receiver: Slot) -> Result<Slot> {
        let ((function, kind), owner) = (self.function()?, self.class()?);
        let captures = self.machine.realm.descriptors.function(function).captures;
        let fits = kind == FunctionKind::Method && self.captures_of(owner) == Some(captures);
        self.input.require(fits, "a bound method is not one of its class")?;
        let instance = self.machine.get(receiver).as_instance();
        let instance = instance.ok_or_else(|| self.input.error("a receiver is not an instance"))?;

        let class = instance.class();
        let descriptors = &self.machine.realm.descriptors;
        let ancestor = self.machine.root_value(descriptors.class(owner).object).as_class();
        let module = descriptors.function(function).module;
        if !(ancestor.is_some_and(|ancestor| class.inherits(ancestor))
            && descriptors.class(owner).definition().module == module)
        {
            [module, owner].into_iter().for_each(|code: Descriptor| self.retire(code));
        }
        self.machine.bind_method(receiver, Method { function, owner })
    }

    fn bind_named(&mut self, receiver: Slot) -> Result<Slot> {
        let (name, value) = (self.input.text()?, self.machine.get(receiver));
        let is_method = match value.entry() {
            Some(Entry::Host(host)) => host.methods.contains_key(name),
            Some(_) => false,
            // The receiver may be a bound method whose contents are yet to be read, so don't look
            // into it.
            None if value.header() == Some(crate::runtime::object::kind::BOUND) => false,
            None => value.library_methods().iter().any(|definition| {
                definition.name == name && !matches!(definition.builtin, Builtin::Getter(_))
            }),
        };
        if !is_method && self.lacking == Lacking::Placeholder {
            let native = push_placeholder(self.machine, name.to_owned())?;
            return self.machine.bind_native(receiver, native);
        }
        self.input.require(is_method, "a receiver lacks its bound method")?;
        self.machine.get_property(receiver, name, &mut ())
    }
}
