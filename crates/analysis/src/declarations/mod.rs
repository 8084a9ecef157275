//! What a program can use without defining it, as plain data. The library and a host are both
//! described in this way, and a host's description can be kept in a file.

#[cfg(feature = "json")]
mod json;

use std::collections::BTreeMap;

#[cfg(feature = "json")]
use serde::{Deserialize, Serialize};

/// Declarations, by name.
pub type Names = BTreeMap<String, Declaration>;

/// All that the library, or a host, gives to scripts.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Declarations {
    /// The names that every module sees.
    pub builtins: Names,
    /// The names that only the entry module sees.
    pub globals: Names,
    /// The types of the values that those hold or give, each with its methods and properties.
    pub types: Names,
}

impl Declarations {
    /// Whether no name is declared.
    pub fn is_empty(&self) -> bool {
        self.builtins.is_empty() && self.globals.is_empty()
    }

    /// Adds other declarations, which replace any of the same names.
    pub fn extend(&mut self, other: Declarations) {
        self.builtins.extend(other.builtins);
        self.globals.extend(other.globals);
        self.types.extend(other.types);
    }
}

/// What a declared name stands for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "json", derive(Deserialize, Serialize), serde(rename_all = "lowercase"))]
pub enum DeclarationKind {
    /// A value or a property.
    #[default]
    Value,
    /// A function or a method.
    Function,
    /// A module, which has just its members.
    Module,
    /// A type. As a name it is called to make a value, and its members are static.
    Class,
}

/// A function, value, module or type that no source defines.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "json", derive(Deserialize, Serialize), serde(default, deny_unknown_fields))]
pub struct Declaration {
    /// What it is.
    pub kind: DeclarationKind,
    /// The parameters, if they are known. `name?` may be left out, and `...name` takes any number.
    #[cfg_attr(feature = "json", serde(skip_serializing_if = "Option::is_none"))]
    pub parameters: Option<Vec<String>>,
    /// The types that a call may give, or that a value may have. With none, it may be anything.
    #[cfg_attr(feature = "json", serde(skip_serializing_if = "Vec::is_empty"))]
    pub gives: Vec<String>,
    /// Whether a call does nothing but give its result.
    #[cfg_attr(feature = "json", serde(skip))]
    pub is_pure: bool,
    /// What it does, for users.
    #[cfg_attr(feature = "json", serde(skip_serializing_if = "String::is_empty"))]
    pub help: String,
    /// The members of a module or a type.
    #[cfg_attr(feature = "json", serde(skip_serializing_if = "BTreeMap::is_empty"))]
    pub members: Names,
}

impl Declaration {
    /// A function whose parameters have these names, as far as they go.
    pub fn function(arity: Arity, names: &[&str]) -> Declaration {
        let name = |index: usize| names.get(index).copied().unwrap_or("value");
        let mut parameters: Vec<_> = (0..arity.least).map(|index| name(index).to_owned()).collect();
        match arity.most {
            Some(most) => {
                parameters.extend((arity.least..most).map(|index| format!("{}?", name(index))));
            }
            None => parameters.push(format!("...{}", names.get(arity.least).unwrap_or(&"more"))),
        }
        let kind = DeclarationKind::Function;
        Declaration { kind, parameters: Some(parameters), ..Declaration::default() }
    }

    /// How many arguments a call takes, if that is known.
    pub fn arity(&self) -> Option<Arity> {
        let parameters = self.parameters.as_ref()?;
        let is_rest = |name: &String| name.starts_with("...");
        let least = parameters.iter().filter(|name| !is_rest(name) && !name.ends_with('?')).count();
        let most = (!parameters.iter().any(is_rest)).then_some(parameters.len());
        Some(Arity { least, most })
    }
}

/// How many arguments a function takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Arity {
    /// The fewest.
    pub least: usize,
    /// The most, if there is a limit.
    pub most: Option<usize>,
}

impl Arity {
    /// The arity that the VM writes as the fewest and the most, where 255 means any number.
    pub fn from_bytes((least, most): (u8, u8)) -> Arity {
        let has_limit = most < u8::MAX || least == most;
        Arity { least: least.into(), most: has_limit.then_some(most.into()) }
    }

    /// Whether a call may pass this many arguments.
    pub fn allows(self, count: usize) -> bool {
        self.least <= count && self.most.is_none_or(|most| count <= most)
    }
}

/// Such as `1 or 2 arguments`.
impl std::fmt::Display for Arity {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match (self.least, self.most) {
            (0, Some(0)) => write!(formatter, "no arguments"),
            (1, Some(1)) => write!(formatter, "1 argument"),
            (1, None) => write!(formatter, "at least 1 argument"),
            (least, None) => write!(formatter, "at least {least} arguments"),
            (least, Some(most)) if least == most => write!(formatter, "{least} arguments"),
            (least, Some(most)) if least + 1 == most => {
                write!(formatter, "{least} or {most} arguments")
            }
            (least, Some(most)) => write!(formatter, "{least} to {most} arguments"),
        }
    }
}
