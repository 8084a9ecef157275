//! Writing the contents of an object.

use super::{Step, Writer, parts};
use crate::runtime::descriptors::Entry;
use crate::runtime::object::bound::Bound;
use crate::runtime::object::{Map, kind};
use crate::runtime::{Result, Val, View};
use crate::saving::format::{BoundKind, COUNT_LIMIT, NameKind, Tag};
use crate::saving::names::Named;

impl<'m> Writer<'m> {
    #[inline]
    pub(super) fn contents(&mut self, object: Val<'m>) -> Result<()> {
        if let Some(list) = object.as_list() {
            let mut items = list.iter().enumerate();
            items.try_for_each(|(index, item)| self.value(item, || Step::Item(index)))
        } else if let Some(map) = object.as_map() {
            self.entries(map)
        } else if let Some(instance) = object.as_instance() {
            let mut fields = instance.stored_fields();
            fields.try_for_each(|(name, value)| self.value(value, || Step::Field(name)))
        } else {
            self.rarer_contents(object)
        }
    }

    /// A loop over a map knows its place by a position, and notices a new key by the count of
    /// additions, so those are kept as they are.
    fn entries(&mut self, map: Map<'m>) -> Result<()> {
        let positions = map.positions().end;
        self.out.wide(map.additions().0.wrapping_sub(positions as u64) % COUNT_LIMIT);
        for position in 0..positions {
            let Some((key, value)) = map.entry(position) else {
                self.out.code(Tag::Gap);
                continue;
            };
            self.value_or_key::<true>(key, || Step::Part("a key"))?;
            self.value(value, || Step::Entry(key))?;
        }
        Ok(())
    }

    #[inline(never)]
    fn rarer_contents(&mut self, object: Val<'m>) -> Result<()> {
        match (object.entry(), object.header()) {
            (Some(Entry::Function(function)), _) => {
                let module = self.runtime.realm.descriptors.module(function.module);
                let names = &module.source().functions[function.index].capture_names;
                parts(object, function.captures).try_for_each(|(index, capture)| {
                    let name = || names.get(index).map(|&name| &**module.string(name));
                    self.value(capture, || Step::Capture(name()))
                })
            }
            (Some(Entry::Host(_)), _) => self.slots(object),
            (_, Some(kind::BOX)) => {
                parts(object, 1).try_for_each(|it| self.value(it.1, || Step::Unseen))
            }
            (_, Some(kind::PENDING)) => parts(object, 2)
                .try_for_each(|it| self.value(it.1, || Step::Part("what was thrown"))),
            _ => match object.as_bound() {
                Some(bound) => self.bound(object.receiver(), bound),
                None => self.fiber(object),
            },
        }
    }

    pub(super) fn slots(&mut self, object: Val<'m>) -> Result<()> {
        let mut slots = object.host_slots().enumerate();
        slots.try_for_each(|(index, value)| self.value(value, || Step::Slot(index)))
    }

    fn bound(&mut self, receiver: Val<'m>, bound: Bound<'m>) -> Result<()> {
        self.value(receiver, || Step::Part("its receiver"))?;
        let name = match bound {
            Bound::Method(method) => {
                let function = self.runtime.realm.descriptors.function(method.function);
                self.runnable.add_function(function, 0);
                let (module, owner) =
                    (self.tables.module(function.module), self.tables.class(method.owner));
                self.out.code(BoundKind::Declared).integer(module).integer(function.index);
                self.out.integer(owner);
                return Ok(());
            }
            Bound::Prelude(definition) => definition.name,
            Bound::Native(native) => {
                let View::Native(name) = native.view() else {
                    unreachable!("it is a native function")
                };
                name.strip_prefix(receiver.type_name())
                    .and_then(|it| it.strip_prefix('.'))
                    .unwrap_or(name)
            }
        };
        if let Some(host) = receiver.as_host() {
            self.tables.name(Named { kind: NameKind::Method, owner: &host.name, name });
        }
        self.out.code(BoundKind::Named).text(name);
        Ok(())
    }
}
