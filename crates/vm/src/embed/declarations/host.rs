//! Describes what a host has registered, from the values themselves and their Rust types.

use cheney_analysis::{Arity, Declaration, DeclarationKind, Declarations, Names};

use super::library;
use crate::runtime::descriptors::Entry;
use crate::runtime::{Description, Gives, HostType, Native, Runtime, Use, Val, View, Wanted};

/// A description, with the name of the type whose [`Members`](crate::Members) gave it.
type Owned = (Option<String>, Description);

/// A VM's declarations, and the help that is still to be added to them.
pub(in crate::embed) fn host_declarations(runtime: &Runtime) -> (Declarations, Vec<Owned>) {
    let mut outline = Outline { runtime, types: Names::new(), descriptions: Vec::new() };
    for host in runtime.host_types() {
        outline.add_type(host);
    }
    let builtins = outline.values(runtime.registered(), true);
    let globals = outline.values(runtime.globals_in(None), false);
    let Outline { types, mut descriptions, .. } = outline;
    let own = runtime.realm.roots.builtins.descriptions.iter();
    descriptions.extend(own.map(|description| (None, description.clone())));
    (Declarations { builtins, globals, types }, descriptions)
}

struct Outline<'m> {
    runtime: &'m Runtime,
    types: Names,
    descriptions: Vec<Owned>,
}

impl<'m> Outline<'m> {
    /// Only an outermost module has its members listed, because a module may contain itself.
    fn values(
        &mut self,
        values: impl IntoIterator<Item = (&'m str, Val<'m>)>,
        are_outermost: bool,
    ) -> Names {
        let mut names = Names::new();
        for (name, value) in values {
            let declaration = match value.entry() {
                Some(Entry::Native(native)) => self.function(native, 0),
                Some(Entry::Module(_)) if are_outermost => self.module(value),
                _ => Declaration { gives: type_of(value), ..Declaration::default() },
            };
            names.insert(name.to_owned(), declaration);
        }
        names
    }

    fn module(&mut self, module: Val<'m>) -> Declaration {
        let members = self.values(self.runtime.globals_in(Some(module)), false);
        let Some(host) = module.as_host_class() else {
            return Declaration {
                kind: DeclarationKind::Module,
                members,
                ..Declaration::default()
            };
        };
        let constructors = host.overloads.iter().filter(|it| it.used_for == Use::Construction);
        let longest = constructors.clone().max_by_key(|it| it.arity.1);
        let least = constructors.map(|it| it.arity.0).min();
        let parameters = longest.zip(least).and_then(|(longest, least)| {
            with_parameters((least, longest.arity.1), longest.wanted).parameters
        });
        Declaration {
            kind: DeclarationKind::Class,
            parameters,
            gives: vec![host.name.clone()],
            members,
            ..Declaration::default()
        }
    }

    /// `receivers` is how many of the Rust function's parameters a script doesn't pass.
    fn function(&mut self, native: &Native, receivers: usize) -> Declaration {
        if let Some(definition) = native.definition {
            return library::declaration(definition);
        }
        let wanted = native.signature.and_then(|signature| signature.wanted.get(receivers..));
        let gives = self.result_of(native);
        Declaration { gives, ..with_parameters(native.arity, wanted.unwrap_or_default()) }
    }

    fn result_of(&mut self, native: &Native) -> Vec<String> {
        let gives = native.signature.map_or(Gives::ANY, |signature| signature.gives);
        let Some(name) = gives.name else { return Vec::new() };
        if let Some(outline) = gives.outline.filter(|_| !self.types.contains_key(name)) {
            self.add_type(&outline());
        }
        let mut names = vec![name.to_owned()];
        if gives.may_be_nil && name != "nil" {
            names.push("nil".to_owned());
        }
        names
    }

    fn add_type(&mut self, host: &HostType) {
        if self.types.contains_key(&host.name) {
            return;
        }
        // The type is entered first, since its own methods may give it.
        let mut declaration = Declaration { kind: DeclarationKind::Class, ..Default::default() };
        self.types.insert(host.name.clone(), declaration.clone());
        let members = &mut declaration.members;
        for name in host.setters.keys() {
            members.insert(name.to_string(), Declaration::default());
        }
        for (name, method) in &host.methods {
            members.insert(name.to_string(), self.function(method, 1));
        }
        for (name, getter) in &host.getters {
            let gives = self.result_of(getter);
            members.insert(name.to_string(), Declaration { gives, ..Declaration::default() });
        }
        self.types.insert(host.name.clone(), declaration);
        let owned = |description: &Description| (Some(host.name.clone()), description.clone());
        self.descriptions.extend(host.descriptions.iter().map(owned));
    }
}

/// A function whose parameters are named for their types, until the host names them.
fn with_parameters(arity: (u8, u8), wanted: &[Wanted]) -> Declaration {
    let names = wanted.iter().map(|wanted| match wanted {
        Wanted::Any => "value",
        Wanted::Bool => "bool",
        Wanted::Number => "number",
        Wanted::Text => "string",
        Wanted::List => "list",
        Wanted::Bytes => "bytes",
        Wanted::Map => "map",
        Wanted::Host(_) => "object",
    });
    Declaration::function(Arity::from_bytes(arity), &names.collect::<Vec<_>>())
}

/// The type of a value, unless that says nothing of its members. A `nil` holds the place of
/// something else.
fn type_of(value: Val) -> Vec<String> {
    if value.is_absent() {
        return Vec::new();
    }
    match value.view() {
        View::Nil | View::Instance(_) | View::Class(_) | View::Function(_) | View::Module(_) => {
            Vec::new()
        }
        _ => vec![value.type_name().to_owned()],
    }
}
