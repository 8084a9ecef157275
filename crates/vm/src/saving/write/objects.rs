//! Writing the contents of an object.

use super::{Hop, Writer};
use crate::runtime::object::bound::Bound;
use crate::runtime::object::{Edge, Map, kind};
use crate::runtime::{Result, Val, View};
use crate::saving::format::{BoundKind, COUNT_LIMIT, NameKind, Tag};
use crate::saving::names::Named;

impl<'m> Writer<'m> {
    #[inline]
    pub(super) fn contents(&mut self, object: Val<'m>) -> Result<()> {
        match object.header() {
            Some(kind::MAP) => self.entries(object.as_map().expect("the header is a map's")),
            Some(kind::FIBER | kind::TASK) => self.fiber(object),
            Some(kind::BOUND) => self.bound_method(object),
            _ => self.children(object),
        }
    }

    #[inline]
    pub(super) fn children(&mut self, object: Val<'m>) -> Result<()> {
        object.try_for_each_child(|edge, child| self.value(child, || Hop::Child(edge)))
    }

    /// Writes a map with its gaps and its count of additions. A suspended loop over the map holds a
    /// position, and detects new keys by that count, so both must survive.
    fn entries(&mut self, map: Map<'m>) -> Result<()> {
        let positions = map.positions().end;
        self.out.wide(map.additions().0.wrapping_sub(positions as u64) % COUNT_LIMIT);
        for position in 0..positions {
            let Some((key, value)) = map.entry(position) else {
                self.out.code(Tag::Gap);
                continue;
            };
            self.value_or_key::<true>(key, || Hop::Child(Edge::Key))?;
            self.value(value, || Hop::Child(Edge::Entry(key)))?;
        }
        Ok(())
    }

    #[inline(never)]
    fn bound_method(&mut self, object: Val<'m>) -> Result<()> {
        self.children(object)?;
        let receiver = object.receiver();
        let name = match object.as_bound().expect("the header is a bound method's") {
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
