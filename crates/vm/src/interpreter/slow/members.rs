//! Finding what `value.name` means.

use super::messages::{Access, missing_super_method};
use crate::machine::Machine;
use crate::runtime::descriptors::Entry;
use crate::runtime::object::{Member, Method};
use crate::runtime::{Builtin, Fault, Operator, Result, Slot, Type};

impl Machine {
    pub(super) fn find_member(
        &mut self,
        receiver: Slot,
        name: &str,
        access: Access,
    ) -> Result<Member> {
        match self.optional_member(receiver, name)? {
            // A host's object may answer to any name, but not to a reserved one.
            found @ (None | Some(Member::Unknown(_))) if access == Access::Call => {
                self.find_reserved_method(receiver, name)?.or(found)
            }
            found => found,
        }
        .ok_or_else(|| self.missing_member(receiver, name, access))
    }

    /// Fails if `name` is reserved for the methods of another type.
    fn find_reserved_method(&mut self, receiver: Slot, name: &str) -> Result<Option<Member>> {
        match (self.library().reserved_method)(Type::of(self.get(receiver)), name) {
            Some(method) => Ok(Some(Member::Native(self.defined(None, method)?))),
            None => (self.library().reserved_misuse)(self, receiver, name).map_or(Ok(None), Err),
        }
    }

    pub(super) fn optional_member(&mut self, receiver: Slot, name: &str) -> Result<Option<Member>> {
        let value = self.get(receiver);
        Ok(match value.entry() {
            Some(Entry::Shape(shape)) if let Some(number) = shape.number_in_dictionary(name) => {
                let instance = self.instance_at(receiver);
                let method = || instance.class().method(name).map(Member::Method);
                instance
                    .dictionary_value(number)
                    .map(|_| Member::InDictionary(number))
                    .or_else(method)
            }
            Some(Entry::Shape(_) | Entry::Module(_)) => {
                value.descriptor().and_then(|it| self.realm.descriptors.member(it, name))
            }
            Some(&Entry::Namespace(namespace)) => {
                let definition =
                    namespace.members.iter().find(|definition| definition.name == name);
                let root =
                    definition.map(|definition| self.defined(Some(namespace.name), definition));
                root.transpose()?.map(Member::Constant)
            }
            Some(Entry::Host(host)) => match (host.methods.get(name), host.getters.get(name)) {
                (Some(method), _) => {
                    Some(Member::Native(self.runtime.host_member(method.clone())?))
                }
                (None, Some(getter)) => {
                    Some(Member::Getter(self.runtime.host_member(getter.clone())?))
                }
                (None, None) if host.has(Operator::Property) => {
                    Some(Member::Unknown(self.text(name)?))
                }
                (None, None) => None,
            },
            _ => self.find_library_method(receiver, name)?,
        })
    }

    fn find_library_method(&mut self, receiver: Slot, name: &str) -> Result<Option<Member>> {
        let methods = self.get(receiver).library_methods();
        let Some(index) = methods.iter().position(|definition| definition.name == name) else {
            return Ok(None);
        };
        if let Builtin::PreludeMethod(..) = methods[index].builtin {
            return Ok(Some(Member::Prelude(index)));
        }
        let owner = self.get(receiver).type_name().to_owned();
        let root = self.defined(Some(&owner), &methods[index])?;
        Ok(Some(match methods[index].builtin {
            Builtin::Getter(_) => Member::Getter(root),
            _ => Member::Native(root),
        }))
    }

    /// Whether an instance or a host object has a field or a method.
    pub fn has_member(&self, receiver: Slot, name: &str) -> bool {
        let value = self.get(receiver);
        matches!(value.entry(), Some(Entry::Host(host)) if host.methods.contains_key(name))
            || value
                .as_instance()
                .is_some_and(|it| it.field(name).is_some() || it.class().method(name).is_some())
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
            _ => Box::new(value.library_methods().iter().map(|it| it.name)),
        }
    }

    /// Finds the current operation's method in `superclass`. The receiver must descend from that
    /// class, because the receiver is what keeps the method's code alive while it runs.
    pub(super) fn find_super(&self, receiver: Slot, superclass: Slot) -> Result<Method> {
        let class =
            self.get(superclass).as_class().ok_or_else(|| self.not_a_superclass(superclass))?;
        if !self
            .get(receiver)
            .as_instance()
            .is_some_and(|instance| instance.class().inherits(class))
        {
            return Err(Fault::runtime(format!("'this' must be an instance of {}.", class.name())));
        }
        let name = self.here().name();
        class.method(name).ok_or_else(|| {
            missing_super_method(class.name(), name).suggesting(name, class.method_names())
        })
    }
}
