//! The library's and the host's own values, which a state refers to by name and does not store.

use std::fmt;

use foldhash::HashMap;

use super::format::NameKind;
use super::kept::entries_made_for;
use super::registered::{Registration, all_registered, has_script_data};
use crate::runtime::descriptors::Entry;
use crate::runtime::program::{Key, Module};
use crate::runtime::{Body, Builtin, Definition, Runtime, Val};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Named<'a> {
    pub kind: NameKind,
    /// The module or type that it is a member of. It is empty for the other kinds.
    pub owner: &'a str,
    pub name: &'a str,
}

impl<'a> Named<'a> {
    pub fn new(kind: NameKind, name: &'a str) -> Named<'a> {
        Named { kind, owner: "", name }
    }
}

impl fmt::Display for Named<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.owner {
            "" => formatter.write_str(self.name),
            owner => write!(formatter, "{owner}.{}", self.name),
        }
    }
}

impl Definition {
    /// Whether a state refers to this builtin by name. The prelude's private functions are stored
    /// with the prelude's code instead, so that a later release need not have them.
    pub(super) fn is_saved_by_name(&self) -> bool {
        !(matches!(self.builtin, Builtin::Prelude) && self.name.starts_with('_'))
    }
}

impl<'m> Val<'m> {
    /// The module, if it is one that the host made by registering members or a type.
    pub(super) fn as_hosts_module(self) -> Option<&'m Module> {
        match self.entry()? {
            Entry::Module(module) if module.is_host_defined => Some(module),
            _ => None,
        }
    }

    /// The name of a function of the host's.
    pub(super) fn hosts_function_name(self) -> Option<&'m str> {
        match self.entry()? {
            Entry::Native(native) if matches!(native.body, Body::Host(_)) => Some(&native.name),
            _ => None,
        }
    }
}

/// The value of a library definition, if it has been made yet.
pub(super) fn made_for<'m>(
    runtime: &'m Runtime,
    definition: &'static Definition,
) -> Option<Val<'m>> {
    let key = match definition.builtin {
        Builtin::Prelude => Key::Prelude(definition.name),
        _ => Key::of(definition),
    };
    runtime.realm.roots.builtins.made.get(&key).map(|&root| runtime.root_value(root))
}

/// The names of all the objects that are saved by name, by the objects' addresses.
pub(super) fn directory(runtime: &Runtime) -> HashMap<usize, Named<'_>> {
    let mut directory = HashMap::default();
    let mut add = |named, value: Option<Val>| {
        if let Some(address) = value.and_then(Val::address) {
            directory.entry(address).or_insert(named);
        }
    };
    for global in runtime.library().globals(true) {
        if global.is_saved_by_name() {
            add(Named::new(NameKind::Library, global.name), made_for(runtime, global));
        }
        let Builtin::Namespace(members) = global.builtin else { continue };
        for member in members {
            let (kind, owner) = (NameKind::LibraryMember, global.name);
            add(Named { kind, owner, name: member.name }, made_for(runtime, member));
        }
    }
    for registration in all_registered(runtime) {
        let Registration { named, value, .. } = registration;
        if value.is_hosts_own() || (value.is_container() && !has_script_data(runtime, registration))
        {
            add(named, Some(value));
        }
    }
    for (name, class) in entries_made_for(runtime, Key::RecordClasses) {
        add(Named::new(NameKind::Record, name), Some(class));
    }
    directory
}
