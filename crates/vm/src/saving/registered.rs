//! Which of the values that the host has registered are the host's own, and which are stored.
//!
//! What a host registers is its configuration. A state leaves that out and knows it by name, so a
//! secret is not written to the file, and does not come back once the host has withdrawn it. But a
//! script may have put its own data in a registered list, and that must not be lost. So a digest is
//! taken when a value is registered, and the value is stored if its digest has changed since.

use std::convert::Infallible;
use std::hash::{DefaultHasher, Hash, Hasher};

use cheney_gc::raw::{Descriptor, RootHandle};
use foldhash::HashMap;

use super::format::NameKind;
use super::kept::entries_made_for;
use super::names::Named;
use crate::runtime::object::Edge;
use crate::runtime::program::Key;
use crate::runtime::{Result, Runtime, Slot, Val, View};

/// A value that the host has registered, as a builtin or as a member of a builtin module.
#[derive(Clone, Copy)]
pub(super) struct Registration<'m> {
    pub named: Named<'m>,
    pub value: Val<'m>,
    root: RootHandle,
}

impl Val<'_> {
    /// Whether it is a function, a module or an object that only the host can make again.
    pub(super) fn is_hosts_own(self) -> bool {
        self.hosts_function_name().is_some()
            || self.as_hosts_module().is_some()
            || self.as_host().is_some_and(|host| host.saving.is_none())
    }
}

/// Registers a value as a builtin, or as a member of the builtin module `owner`.
pub(crate) fn register_data(
    runtime: &mut Runtime,
    owner: Option<&str>,
    name: &str,
    value: Slot,
) -> Result<()> {
    let root = match owner {
        None => {
            runtime.register(name, value)?;
            runtime.realm.roots.builtins.registered.get(name).copied()
        }
        Some(owner) => {
            runtime.register_in(owner, name, value)?;
            hosts_module_named(runtime, owner)
                .and_then(|it| runtime.globals_of(Some(it)).declared(name))
        }
    };
    let Some(root) = root else { return Ok(()) };
    let value = runtime.get(value);
    match value.is_container().then(|| digest(runtime, value)).flatten() {
        Some(digest) => runtime.realm.roots.builtins.digests.insert(root, digest),
        None => runtime.realm.roots.builtins.digests.remove(&root),
    };
    Ok(())
}

/// What the host has registered, each module being followed by its members.
pub(super) fn all_registered(runtime: &Runtime) -> impl Iterator<Item = Registration<'_>> {
    runtime.realm.roots.builtins.registered.iter().flat_map(move |(owner, &root)| {
        let globals = runtime.root_value(root).as_hosts_module().and_then(|it| it.globals.as_ref());
        let members = globals
            .into_iter()
            .flat_map(|it| it.iter())
            .map(|(name, root)| (Named { kind: NameKind::RegisteredMember, owner, name }, root));
        let all = [(Named::new(NameKind::Registered, owner), root)].into_iter().chain(members);
        all.map(|(named, root)| Registration { named, value: runtime.root_value(root), root })
    })
}

/// Whether a script made a registered value, or has changed it. Only then is it stored.
pub(super) fn has_script_data(
    runtime: &Runtime,
    Registration { value, root, .. }: Registration,
) -> bool {
    if value.is_hosts_own() {
        return false;
    }
    let then = runtime.realm.roots.builtins.digests.get(&root).copied();
    digest(runtime, value).is_none_or(|now| value.is_container() && then != Some(now))
}

/// A hash of all that `root` leads to, or `None` if that includes a script's code or instance. If
/// `root` is a host object, its own slots are left out, because a state stores them separately.
fn digest(runtime: &Runtime, root: Val) -> Option<u64> {
    let mut hasher = DefaultHasher::new();
    let mut numbers = HashMap::default();
    let mut pending = vec![root];
    while let Some(value) = pending.pop() {
        if let Some(address) = value.address().filter(|_| value.is_container()) {
            let next = numbers.len();
            let number = *numbers.entry(address).or_insert(next);
            number.hash(&mut hasher);
            if number != next {
                continue;
            }
        }
        value.type_name().hash(&mut hasher);
        match value.view() {
            View::Bool(value) => value.hash(&mut hasher),
            View::Number(number) => number.to_bits().hash(&mut hasher),
            View::BigInt(bigint) => bigint.digits().hash(&mut hasher),
            View::Text(text) => text.as_str().hash(&mut hasher),
            View::Bytes(bytes) => bytes.hash(&mut hasher),
            View::Instance(_) if is_record(runtime, value) => {}
            View::Host(host) => {
                if let Some(saving) = &host.saving {
                    (saving.save)(value).ok().hash(&mut hasher);
                }
            }
            View::Native(name) | View::Module(name) if value.is_hosts_own() => {
                name.hash(&mut hasher);
            }
            View::Instance(_)
            | View::Class(_)
            | View::Function(_)
            | View::Native(_)
            | View::Module(_)
            | View::Fiber
            | View::WeakRef => return None,
            _ => {}
        }
        let is_root_object = value.word() == root.word() && value.as_host().is_some();
        if value.is_container() && !is_root_object {
            let Ok(()) = value.try_for_each_child::<Infallible>(|edge, child| {
                if let Edge::Field(name) = edge {
                    name.hash(&mut hasher);
                }
                pending.push(child);
                Ok(())
            });
        }
        // Hashing the backlog marks where each container ends, so nesting counts too.
        pending.len().hash(&mut hasher);
    }
    Some(hasher.finish())
}

fn is_record(runtime: &Runtime, value: Val) -> bool {
    let class = value.as_instance().map(|instance| instance.shape.class);
    entries_made_for(runtime, Key::RecordClasses).any(|(_, record)| record.descriptor() == class)
}

pub(super) fn hosts_module_named(runtime: &Runtime, name: &str) -> Option<Descriptor> {
    let module = runtime.root_value(*runtime.realm.roots.builtins.registered.get(name)?);
    module.as_hosts_module().and(module.descriptor())
}
