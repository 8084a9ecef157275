//! What the checks can know of a value, and what they are told of the names outside a program.

use std::collections::BTreeMap;
use std::sync::Arc;

/// What an expression is certain to give.
#[derive(Clone, Debug, Default)]
pub enum Meaning {
    /// Anything.
    #[default]
    Unknown,
    /// Anything that came from the host, whose members need not be like the library's.
    Foreign,
    /// A function or a class, with the fewest and the most arguments that it takes.
    Function(u8, u8),
    /// A function of the host's, likewise.
    ForeignFunction(u8, u8),
    /// A module, or a value of a built-in type, which has just these members.
    Object(Arc<Members>),
    /// What `indexOf` gives: a position, or `nil`.
    Position,
}

/// Some names, and their meanings.
#[derive(Clone, Debug, Default)]
pub struct Members {
    /// What has them, as a sentence starts: `Module 'math'`, `A list`.
    pub owner: String,
    /// Whether it is a module. If not, the names are methods.
    pub is_module: bool,
    /// The names.
    pub names: BTreeMap<String, Meaning>,
}

/// Advice on a name that was not found, given the names that there are.
type Advice = fn(&str, &mut dyn Iterator<Item = &str>) -> Option<String>;

/// What a program can use without defining it.
#[derive(Clone, Debug)]
pub struct Surroundings {
    /// The names that every module sees.
    pub builtins: BTreeMap<String, Meaning>,
    /// Those that only the entry sees.
    pub globals: BTreeMap<String, Meaning>,
    /// Whether a host has names here, so that any value may be an object of its own.
    pub has_host: bool,
    /// What a list is.
    pub list: Meaning,
    /// What a map is.
    pub map: Meaning,
    /// What a string is.
    pub string: Meaning,
    /// The hint for a variable that doesn't exist.
    pub variable_advice: Advice,
    /// The hint for a member that doesn't exist.
    pub member_advice: fn(&str, &Members) -> Option<String>,
}
