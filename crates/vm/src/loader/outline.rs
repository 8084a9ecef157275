//! An outline of the host's builtins, for checking source text against them.

use cheney_gc::raw::RootHandle;

use crate::runtime::Runtime;
use crate::runtime::descriptors::Entry;

/// A value that the host has registered.
pub(crate) enum Registered<'m> {
    /// A native function, with the fewest and the most arguments that it takes.
    Function(u8, u8),
    /// A module that stands for no type, with its members.
    Module(Vec<(&'m str, Registered<'m>)>),
    Other,
}

impl Runtime {
    /// What the host has registered.
    pub fn registered(&self) -> impl Iterator<Item = (&str, Registered<'_>)> {
        let registered = self.realm.roots.builtins.registered.iter();
        registered.map(|(name, &root)| (&**name, self.outline(root, true)))
    }

    /// Lists the members of the outermost module only, because a module may contain itself.
    fn outline(&self, root: RootHandle, is_outermost: bool) -> Registered<'_> {
        match self.root_value(root).entry() {
            Some(Entry::Native(native)) => Registered::Function(native.arity.0, native.arity.1),
            Some(Entry::Module(module)) if is_outermost && module.host_type.is_none() => {
                let members = module.globals.iter().flat_map(|globals| globals.iter());
                Registered::Module(
                    members.map(|(name, it)| (name, self.outline(it, false))).collect(),
                )
            }
            _ => Registered::Other,
        }
    }
}
