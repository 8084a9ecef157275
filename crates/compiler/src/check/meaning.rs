//! What the checks can know of a value, and what they are told of the names outside a program.

use std::collections::BTreeMap;
use std::sync::Arc;

/// What an expression is certain to evaluate to.
#[derive(Clone, Debug, Default)]
pub enum Meaning {
    /// Anything.
    #[default]
    Unknown,
    /// Anything that came from the host, whose members need not be like the library's.
    Foreign,
    /// A function or a class, with the fewest and the most arguments that it takes.
    Function(u8, u8),
    /// A host function, with the fewest and the most arguments that it takes.
    ForeignFunction(u8, u8),
    /// A module, or a value of a built-in type, which has just these members.
    Object(Arc<Members>),
    /// What `indexOf` gives: a position, or `nil`.
    Position,
}

/// The members of a module or of a built-in type.
#[derive(Clone, Debug, Default)]
pub struct Members {
    /// The owner, worded to start a message: `Module 'math'`, `A list`.
    pub owner: String,
    /// Whether the owner is a module. If not, the members are methods.
    pub is_module: bool,
    /// Each member's meaning, by name.
    pub names: BTreeMap<String, Meaning>,
}

/// Makes a hint for a name that was not found, given the names that exist.
type Advice = fn(&str, &mut dyn Iterator<Item = &str>) -> Option<String>;

/// What a program can use without defining it.
#[derive(Clone, Debug)]
pub struct Surroundings {
    /// The names that every module sees.
    pub builtins: BTreeMap<String, Meaning>,
    /// The names that only the entry module sees.
    pub globals: BTreeMap<String, Meaning>,
    /// Whether the host defines any names, so that any value may be a host object.
    pub has_host: bool,
    /// The meaning of a list literal.
    pub list: Meaning,
    /// The meaning of a map literal.
    pub map: Meaning,
    /// The meaning of a string literal.
    pub string: Meaning,
    /// The hint for a variable that doesn't exist.
    pub variable_advice: Advice,
    /// The hint for a member that doesn't exist.
    pub member_advice: fn(&str, &Members) -> Option<String>,
}
