//! What the checks can know of a value, and what they are told of the names outside a program.

use std::collections::BTreeMap;
use std::sync::Arc;

/// What an expression is certain to evaluate to.
#[derive(Clone, Debug, Default)]
pub enum StaticType {
    /// Anything.
    #[default]
    Unknown,
    /// Anything that came from the host, whose members need not be like the library's.
    Foreign,
    /// A function or a class, with the fewest and the most arguments that it takes.
    Function(u8, u8),
    /// A host function, with the fewest and the most arguments that it takes.
    ForeignFunction(u8, u8),
    /// A function of the library.
    Builtin {
        /// The fewest and the most arguments that it takes.
        arity: (u8, u8),
        /// What a call gives.
        returns: Returns,
        /// Whether a call does nothing but give its result.
        is_pure: bool,
    },
    /// A module, or a value of a built-in type, which has just these members.
    Object(Arc<Members>),
    /// What `indexOf` gives: a position, or `nil`.
    Position,
}

impl StaticType {
    /// For a function, the fewest and the most arguments that it takes.
    pub(super) fn arity(&self) -> Option<(u8, u8)> {
        match *self {
            StaticType::Function(least, most) | StaticType::ForeignFunction(least, most) => {
                Some((least, most))
            }
            StaticType::Builtin { arity, .. } => Some(arity),
            _ => None,
        }
    }

    /// The type of a member, if this is an object that has it.
    pub(super) fn member(&self, name: &str) -> Option<&StaticType> {
        match self {
            StaticType::Object(members) => members.names.get(name),
            _ => None,
        }
    }
}

/// The result of a function of the library, as far as the checks can use it.
#[derive(Clone, Copy, Debug)]
pub enum Returns {
    /// Anything.
    Unknown,
    /// A list.
    List,
    /// A map.
    Map,
    /// A string.
    String,
    /// A position, or `nil`.
    Position,
}

/// What has some members.
#[derive(Clone, Debug)]
pub enum Owner {
    /// The module of this name.
    Module(String),
    /// The built-in type of this name, whose members are methods.
    Type(&'static str),
}

/// The members of a module or of a built-in type.
#[derive(Clone, Debug)]
pub struct Members {
    /// Whose members they are.
    pub owner: Owner,
    /// Each member's type, by name.
    pub names: BTreeMap<String, StaticType>,
}

/// Makes a hint for a name that was not found, given the names that exist.
type Advice = fn(&str, &mut dyn Iterator<Item = &str>) -> Option<String>;

/// What a program can use without defining it.
#[derive(Clone, Debug)]
pub struct Environment {
    /// The names that every module sees.
    pub builtins: BTreeMap<String, StaticType>,
    /// The names that only the entry module sees.
    pub globals: BTreeMap<String, StaticType>,
    /// Whether the host defines any names, so that any value may be a host object.
    pub has_host: bool,
    /// The type of a list literal.
    pub list: StaticType,
    /// The type of a map literal.
    pub map: StaticType,
    /// The type of a string literal.
    pub string: StaticType,
    /// The hint for a variable that doesn't exist.
    pub variable_advice: Advice,
    /// The hint for a member that doesn't exist.
    pub member_advice: fn(&str, &Members) -> Option<String>,
}
