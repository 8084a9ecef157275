//! The library's and the host's declarations, numbered and tied to their types.

use std::collections::BTreeMap;
use std::ops::Index;

use foldhash::HashMap;

use crate::declarations::{Arity, Declaration, DeclarationKind, Declarations, Names};
use crate::value::{Certainty, Type, Value};

type Table = BTreeMap<String, DeclaredId>;

/// A declaration's place in its [`Environment`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DeclaredId(u32);

/// A declaration, in its place among the others.
#[derive(Debug)]
pub struct Declared {
    /// Its own name, without its owner's.
    pub name: String,
    /// The module or type that it is a member of.
    pub owner: Option<DeclaredId>,
    /// All that was declared of it, except for the members.
    pub declaration: Declaration,
    /// The members of a module or a type.
    pub members: Table,
    /// Whether it is a type, whose members are those of its values.
    pub is_type: bool,
    pub(crate) arity: Option<Arity>,
    /// What a call gives, or for a value, the value itself.
    pub(crate) gives: Value,
}

/// The VM's advice on wrong names, so that a warning gives the hint that the error would.
#[derive(Clone, Copy, Debug)]
pub struct Advice {
    /// Lox's word for a word of another language, such as `nil` for `null`.
    pub word_for: fn(&str) -> Option<&'static str>,
    /// Given a type and a method of another language, the library's method.
    pub method_for: fn(&str, &str) -> Option<&'static str>,
    /// A sentence that offers the closest of some names, if one is close.
    pub nearest: fn(&str, &mut dyn Iterator<Item = &str>) -> Option<String>,
}

/// The types that the language's own syntax makes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct BasicTypes {
    pub bool: Type,
    pub number: Type,
    pub string: Type,
    pub list: Type,
    pub map: Type,
    pub range: Type,
    pub error: Type,
}

/// What a program can use without defining it.
#[derive(Debug)]
pub struct Environment {
    declared: Vec<Declared>,
    builtins: Table,
    globals: Table,
    /// The members of all modules and types, by name.
    members: HashMap<String, Vec<DeclaredId>>,
    pub(crate) types: BasicTypes,
    /// Whether a host defines any names, so that any value may be one of its objects.
    pub has_host: bool,
    pub(crate) advice: Advice,
}

impl Environment {
    /// Joins the two sets of declarations. A host's name hides the library's.
    pub fn new(library: Declarations, host: Declarations, advice: Advice) -> Environment {
        let has_host = !host.is_empty();
        let mut builder = Builder::default();
        builder.add_types(library.types);
        let types = builder.basic_types();
        let mut builtins = builder.add_names(library.builtins, Certainty::Certain);
        builder.add_types(host.types);
        // On another day, the host may register nil for a value, or put anything in a global.
        builtins.extend(builder.add_names(host.builtins, Certainty::OrNil));
        let globals = builder.add_names(host.globals, Certainty::Likely);

        let declared = builder.declared;
        let mut members: HashMap<_, Vec<_>> = HashMap::default();
        let hidden =
            |owner: &Declared, id| !owner.is_type && builtins.get(&owner.name) != Some(&id);
        for (owner, index) in declared.iter().zip(0..) {
            for (name, &member) in
                owner.members.iter().filter(|_| !hidden(owner, DeclaredId(index)))
            {
                members.entry(name.clone()).or_default().push(member);
            }
        }
        Environment { declared, builtins, globals, members, types, has_host, advice }
    }

    /// What a name means in a file that doesn't define it.
    pub fn find(&self, name: &str, is_entry: bool) -> Option<DeclaredId> {
        self.globals.get(name).filter(|_| is_entry).or_else(|| self.builtins.get(name)).copied()
    }

    /// All that a file can use without defining it.
    pub fn names(&self, is_entry: bool) -> impl Iterator<Item = DeclaredId> {
        self.globals.values().filter(move |_| is_entry).chain(self.builtins.values()).copied()
    }

    /// The members of this name, of any module or type.
    pub fn members_named(&self, name: &str) -> &[DeclaredId] {
        self.members.get(name).map_or(&[], Vec::as_slice)
    }

    /// The methods and properties of all the types.
    pub fn members_of_types(&self) -> impl Iterator<Item = DeclaredId> {
        let types = self.declared.iter().filter(|declared| declared.is_type);
        types.flat_map(|declared| declared.members.values().copied())
    }

    /// A member of a declared module or class, or of a value of a declared type.
    pub(crate) fn member(&self, receiver: Type, name: &str) -> Option<DeclaredId> {
        let (Type::Object(owner) | Type::Declared(owner)) = receiver else { return None };
        self[owner].members.get(name).copied()
    }

    /// What reading a declared name gives.
    pub(crate) fn value_of(&self, id: DeclaredId) -> Value {
        match self[id].declaration.kind {
            DeclarationKind::Value => self[id].gives,
            _ => Value::certain(Type::Declared(id)),
        }
    }

    /// Whether lists, maps and strings all have a method of this name.
    pub(crate) fn is_on_all_collections(&self, name: &str) -> bool {
        let BasicTypes { list, map, string, .. } = self.types;
        [list, map, string].into_iter().all(|collection| self.member(collection, name).is_some())
    }
}

impl Index<DeclaredId> for Environment {
    type Output = Declared;

    fn index(&self, id: DeclaredId) -> &Declared {
        &self.declared[id.0 as usize]
    }
}

#[derive(Default)]
struct Builder {
    declared: Vec<Declared>,
    types: Table,
}

impl Builder {
    /// All the types are entered before their members, which may give any of them.
    fn add_types(&mut self, types: Names) {
        let mut pending = Vec::new();
        for (name, mut declaration) in types {
            let members = std::mem::take(&mut declaration.members);
            let id = self.add(name.clone(), declaration, None, Certainty::Certain);
            self.declared[id.0 as usize].is_type = true;
            self.types.insert(name, id);
            pending.push((id, members));
        }
        for (id, members) in pending {
            self.add_members(id, members, Certainty::Certain);
        }
    }

    fn basic_types(&self) -> BasicTypes {
        let named = |name| Type::Object(self.types[name]);
        BasicTypes {
            bool: named("bool"),
            number: named("number"),
            string: named("string"),
            list: named("list"),
            map: named("map"),
            range: named("range"),
            error: named("Error"),
        }
    }

    fn add_names(&mut self, names: Names, of_values: Certainty) -> Table {
        let add = |(name, it): (String, _)| (name.clone(), self.add(name, it, None, of_values));
        names.into_iter().map(add).collect()
    }

    fn add_members(&mut self, owner: DeclaredId, members: Names, of_values: Certainty) {
        for (name, member) in members {
            let id = self.add(name.clone(), member, Some(owner), of_values);
            self.declared[owner.0 as usize].members.insert(name, id);
        }
    }

    /// `of_values` is how far the declared type of a value, as against a result, can be trusted.
    fn add(
        &mut self,
        name: String,
        mut declaration: Declaration,
        owner: Option<DeclaredId>,
        of_values: Certainty,
    ) -> DeclaredId {
        let id = DeclaredId(self.declared.len() as u32);
        let members = std::mem::take(&mut declaration.members);
        let alternatives = declaration.gives.iter().map(|name| self.value_named(name));
        let mut gives = alternatives.reduce(Value::or).unwrap_or(Value::UNKNOWN);
        if declaration.kind == DeclarationKind::Value {
            gives = gives.at_most(of_values);
        }
        self.declared.push(Declared {
            name,
            owner,
            arity: declaration.arity(),
            gives,
            declaration,
            members: Table::new(),
            is_type: false,
        });
        self.add_members(id, members, of_values);
        id
    }

    fn value_named(&self, name: &str) -> Value {
        match (name, self.types.get(name)) {
            ("nil", _) => Value::NIL,
            ("position", None) => Value::certain(Type::Position),
            // An error is an instance, so it may have fields that are not declared.
            ("Error" | "IoError", Some(&id)) => Value::certain(Type::Object(id)).as_guess(),
            (_, Some(&id)) => Value::certain(Type::Object(id)),
            (_, None) => Value::UNKNOWN,
        }
    }
}
