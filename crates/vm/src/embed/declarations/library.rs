//! Describes the library from its own tables, so that the two can't come to differ.

use cheney_analysis::{Arity, Declaration, DeclarationKind, Declarations, Names};

use crate::library::LIBRARY;
use crate::runtime::{Builtin, Definition, Effects, Type};

/// The types whose values have just the methods in their tables.
const RECEIVERS: [Type; 12] = [
    Type::Bool,
    Type::Range,
    Type::Number,
    Type::BigInt,
    Type::String,
    Type::List,
    Type::Map,
    Type::Bytes,
    Type::Regex,
    Type::Match,
    Type::Fiber,
    Type::WeakRef,
];

const ERROR: &str = "Error";
const IO_ERROR: &str = "IoError";

/// The library's builtins, and the methods of its types.
pub(in crate::embed) fn library_declarations() -> Declarations {
    let with_members =
        |members| Declaration { kind: DeclarationKind::Class, members, ..Declaration::default() };
    let mut types = Names::new();
    for receiver in RECEIVERS {
        let name = name_of(receiver).expect("a receiver is one type");
        types.insert(name.to_owned(), with_members(names((LIBRARY.methods)(receiver))));
    }
    let fields = [
        ("message", "What went wrong."),
        ("trace", "The calls that were active when it was first thrown, a line for each."),
    ];
    let field = |help: &str| Declaration { help: help.to_owned(), ..Declaration::default() };
    let mut fields = Names::from(fields.map(|(name, help)| (name.to_owned(), field(help))));
    types.insert(ERROR.to_owned(), with_members(fields.clone()));
    fields.insert("kind".to_owned(), field("The cause, such as \"notFound\" or \"denied\"."));
    types.insert(IO_ERROR.to_owned(), with_members(fields));
    Declarations { builtins: names(LIBRARY.globals(false)), globals: Names::new(), types }
}

fn names<'a>(definitions: impl IntoIterator<Item = &'a Definition>) -> Names {
    let named = |definition: &Definition| (definition.name.to_owned(), declaration(definition));
    definitions.into_iter().map(named).collect()
}

pub(super) fn declaration(definition: &Definition) -> Declaration {
    let mut declaration = match definition.builtin {
        Builtin::Constant(_) | Builtin::Getter(_) => Declaration::default(),
        Builtin::Namespace(members) => Declaration {
            kind: DeclarationKind::Module,
            members: names(members),
            ..Declaration::default()
        },
        _ => Declaration::function(Arity::from_bytes(definition.arity), definition.parameters),
    };
    if definition.result == [Type::Instance] {
        declaration.kind = DeclarationKind::Class;
    }
    let name_of =
        |result| if definition.name == IO_ERROR { Some(IO_ERROR) } else { name_of(result) };
    let gives = definition.result.iter().map(|&result| name_of(result).map(str::to_owned));
    Declaration {
        gives: gives.collect::<Option<_>>().unwrap_or_default(),
        is_pure: matches!(definition.effects, Effects::Pure | Effects::Caches),
        help: definition.help.to_owned(),
        ..declaration
    }
}

/// What declarations call a type, unless its values may have any members.
fn name_of(result: Type) -> Option<&'static str> {
    Some(match result {
        Type::Nil => "nil",
        Type::Bool => "bool",
        Type::Number => "number",
        Type::Position => "position",
        Type::BigInt => "bigint",
        Type::String => "string",
        Type::List => "list",
        Type::Map => "map",
        Type::Range => "range",
        Type::Bytes => "bytes",
        Type::Regex => "regex",
        Type::Match => "match",
        Type::Fiber => "fiber",
        Type::WeakRef => "weakref",
        // The library's other classes inherit from it.
        Type::Instance => ERROR,
        Type::Any | Type::OpenFile | Type::Class | Type::Module => return None,
    })
}
