//! The records of what has been loaded: modules, functions, globals and builtins.
//!
//! Descriptors and roots own these. The loader, which makes them, is in `load`.

mod builtins;
pub(super) mod declarations;
mod function;
mod globals;
mod history;
mod module;

pub(super) use builtins::{Builtins, Key, Namespace};
pub(super) use function::{Function, Located};
pub(super) use globals::{Globals, Variable};
pub(super) use history::History;
pub(super) use module::Module;
