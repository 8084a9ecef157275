//! The records of what has been loaded: modules, functions, globals and builtins.
//!
//! Descriptors and roots own these records, and `loader` makes them.

mod builtins;
pub(crate) mod declarations;
mod function;
mod globals;
mod history;
mod module;

pub(crate) use builtins::{Builtins, Key, Namespace};
pub(crate) use function::{Function, Located};
pub(crate) use globals::{Globals, Variable};
pub(crate) use history::History;
pub(crate) use module::Module;
