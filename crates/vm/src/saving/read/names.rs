//! Finding what a state knows only by name.

use std::any::TypeId;
use std::sync::Arc;

use foldhash::HashMap;

use super::{Lacking, Reader, Refusal};
use crate::runtime::descriptors::Entry;
use crate::runtime::{
    Body, Builtin, Fault, HostData, HostType, HostTypeId, HostValue, Native, Result, Runtime, Slot,
};
use crate::saving::format::NameKind;
use crate::saving::kept::all_kept;
use crate::saving::names::Named;
use crate::saving::registered::{all_registered, hosts_module_named};

/// What a name has been found to be.
#[derive(Clone, Copy)]
pub(super) enum Found {
    /// A value, by its index in [`Reader::held`].
    Value(usize),
    Type(HostTypeId),
    /// A method, which only has to exist, or a missing type, which gets a placeholder later.
    Nothing,
}

/// The Rust value of an object whose type is missing.
struct Unread;

impl HostData for Unread {
    fn duplicate(&self) -> Result<HostValue> {
        Ok(HostValue::new(Unread))
    }
}

fn host_types_named<'m>(
    runtime: &'m Runtime,
    name: &str,
) -> impl Iterator<Item = (HostTypeId, &'m HostType)> {
    runtime.realm.roots.builtins.host_types.values().filter_map(move |&descriptor| {
        match runtime.realm.descriptors.get(descriptor)? {
            Entry::Host(host) if host.name == name => Some((HostTypeId(descriptor), &**host)),
            _ => None,
        }
    })
}

/// Pushes the value of a name, if there is one.
pub(super) fn named_value(
    runtime: &mut Runtime,
    Named { kind, owner, name }: Named,
) -> Result<Option<Slot>> {
    let root = match kind {
        NameKind::Library => {
            let mut globals = runtime.library().globals(true);
            let global = globals.find(|it| it.name == name && it.is_saved_by_name());
            global.map(|global| runtime.defined(None, global)).transpose()?
        }
        NameKind::Record => return runtime.record_class(name).map(Some),
        NameKind::LibraryMember => {
            let namespace = runtime.library().globals(false).find(|it| it.name == owner);
            let members = match namespace.map(|it| it.builtin) {
                Some(Builtin::Namespace(members)) => members,
                _ => &[],
            };
            let member = members.iter().find(|member| member.name == name);
            member.map(|member| runtime.defined(Some(owner), member)).transpose()?
        }
        NameKind::RegisteredMember => hosts_module_named(runtime, owner)
            .and_then(|it| runtime.globals_of(Some(it)).declared(name)),
        _ => runtime.realm.roots.builtins.registered.get(name).copied(),
    };
    Ok(root.map(|root| runtime.root_value(root).push()))
}

/// Pushes a placeholder for a missing function. Calling it is an error.
pub(super) fn push_placeholder(runtime: &mut Runtime, name: String) -> Result<Slot> {
    let body = Body::Library(|_, _| Err(Fault::runtime("This function is missing.")));
    runtime.push_native(Arc::new(Native {
        name: name.into(),
        arity: (0, u8::MAX),
        body,
        definition: None,
        signature: None,
        routine: None,
    }))
}

impl<'f> Reader<'_, 'f> {
    pub(super) fn names(&mut self) -> std::result::Result<(), Refusal> {
        let (functions, mut missing) = (self.hosts_functions()?, Vec::new());
        for _ in 0..self.charged_count(2 * size_of::<(Named, Found)>())? {
            let (kind, owner, name) = (self.input.code()?, self.input.text()?, self.input.text()?);
            let named = Named { kind, owner, name };
            let found = match self.look_up(named, &functions)? {
                Some(found) => found,
                None if self.lacking == Lacking::Refuse => {
                    missing.push(named.to_string());
                    continue;
                }
                None if matches!(kind, NameKind::Type | NameKind::Method) => Found::Nothing,
                None => {
                    let placeholder = push_placeholder(self.machine, named.to_string())?;
                    Found::Value(self.hold(placeholder)?)
                }
            };
            self.names.push((named, found));
        }
        missing.sort_unstable();
        missing.dedup();
        if missing.is_empty() { Ok(()) } else { Err(Refusal::Missing(missing)) }
    }

    /// The host's functions that are registered, kept or in globals, by their own names.
    fn hosts_functions(&mut self) -> Result<HashMap<String, usize>> {
        let (machine, first) = (&*self.machine, self.machine.top());
        let globals = machine.realm.roots.globals.iter().map(|(_, root)| machine.root_value(root));
        let values = all_registered(machine).map(|it| it.value).chain(globals);
        let values = values.chain(all_kept(machine).map(|it| it.1));
        let found = values.filter_map(|it| Some((it.hosts_function_name()?.to_owned(), it.push())));
        let (found, mut functions) = (Vec::from_iter(found), HashMap::default());
        for (name, function) in found.into_iter().rev() {
            functions.insert(name, self.hold(function)?);
        }
        self.machine.pop_to(first);
        Ok(functions)
    }

    fn look_up(
        &mut self,
        named: Named,
        functions: &HashMap<String, usize>,
    ) -> Result<Option<Found>> {
        let Named { kind, owner, name } = named;
        Ok(match kind {
            NameKind::Function => functions.get(name).map(|&index| Found::Value(index)),
            NameKind::Method => {
                let mut types = host_types_named(self.machine, owner);
                types.any(|(_, host)| host.methods.contains_key(name)).then_some(Found::Nothing)
            }
            NameKind::Type => {
                let mut types =
                    host_types_named(self.machine, name).filter(|it| it.1.saving.is_some());
                let (first, second) = (types.next(), types.next());
                if second.is_some() {
                    let message = format!("Can't restore the state: two types are named {name}.");
                    return Err(Fault::runtime(message));
                }
                first.map(|(host, _)| Found::Type(host))
            }
            _ => match named_value(self.machine, named).map_err(|it| self.input.blame(it))? {
                Some(value) => Some(Found::Value(self.hold(value)?)),
                None => None,
            },
        })
    }

    /// Pushes the value whose name comes next.
    pub(super) fn named(&mut self) -> Result<Slot> {
        Ok(self.name_and_value()?.1)
    }

    /// Like [`Reader::named`], but it gives the name too.
    pub(super) fn name_and_value(&mut self) -> Result<(Named<'f>, Slot)> {
        match self.names[self.input.index(self.names.len(), "name")?] {
            (named, Found::Value(index)) => Ok((named, self.item(self.held, index).push())),
            _ => Err(self.input.error("a name is not that of a value")),
        }
    }

    /// Pushes a host object, and gives the count of its slots that follow.
    pub(super) fn host_object(&mut self) -> Result<(Slot, usize)> {
        let number = self.input.index(self.names.len(), "name")?;
        let (data, slots) = (self.input.bytes()?, self.input.count()?);
        let (name, of) = match self.names[number] {
            (named, Found::Type(of)) => (named.name, of),
            (Named { kind: NameKind::Type, name, .. }, _) => {
                let of = self.placeholder_type(number, name, slots)?;
                return Ok((
                    self.machine.push_host(of, HostValue::new(Unread), 0, data.len())?,
                    slots,
                ));
            }
            _ => return Err(self.input.error("a name is not that of a type")),
        };
        let Some(Entry::Host(host)) = self.machine.realm.descriptors.get(of.0).cloned() else {
            unreachable!("the builtins keep a host type alive");
        };
        let refuse = |why: &str| format!("Can't restore an object of type {name}: {why}.");
        if slots > host.slots {
            let why = format!("it was saved with {slots} slots, and now has {}", host.slots);
            return Err(Fault::runtime(refuse(&why)));
        }
        let saving = host.saving.as_ref().expect("only such a type is found");
        let object = (saving.restore)(self.machine, of, data).map_err(|mut fault| {
            fault.message = refuse(fault.message.trim_end_matches('.'));
            fault
        });
        Ok((object?, slots))
    }

    fn placeholder_type(&mut self, number: usize, name: &str, slots: usize) -> Result<HostTypeId> {
        if let Some(&known) = self.placeholders.get(&(number, slots)) {
            return Ok(known);
        }
        let of =
            self.machine.define_host_type(HostType::new(TypeId::of::<Unread>(), name, slots))?;
        // All placeholders have the same key, and the builtins keep only the latest type of a key
        // alive.
        self.machine.realm.roots.pinned.push(of.0);
        self.placeholders.insert((number, slots), of);
        Ok(of)
    }
}
