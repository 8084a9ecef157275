//! What the host has given to scripts, for checking source text against it.

use crate::runtime::descriptors::Entry;
use crate::runtime::{HostType, Runtime, Val};

impl Runtime {
    /// The builtins that the host has registered.
    pub fn registered(&self) -> impl Iterator<Item = (&str, Val<'_>)> {
        let registered = self.realm.roots.builtins.registered.iter();
        registered.map(|(name, &root)| (&**name, self.root_value(root)))
    }

    /// The globals of a module, or with `None` the main ones.
    pub fn globals_in<'m>(&'m self, module: Option<Val<'m>>) -> Vec<(&'m str, Val<'m>)> {
        let globals = match module.map(Val::entry) {
            None => Some(&self.realm.roots.globals),
            Some(Some(Entry::Module(module))) => module.globals.as_ref(),
            Some(_) => None,
        };
        let globals = globals.into_iter().flat_map(|globals| globals.iter());
        globals.map(|(name, root)| (name, self.root_value(root))).collect()
    }

    /// The host types that the VM has met.
    pub fn host_types(&self) -> impl Iterator<Item = &HostType> {
        let descriptors = self.realm.roots.builtins.host_types.values();
        descriptors.filter_map(|&descriptor| match self.realm.descriptors.get(descriptor)? {
            Entry::Host(host) => Some(&**host),
            _ => None,
        })
    }
}
