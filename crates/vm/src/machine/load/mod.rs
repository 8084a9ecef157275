//! The loader: from a verified program to modules, globals and functions that are ready to run.
//!
//! All of it is lazy. A module is loaded when it is imported, a function is linked and translated
//! when it is first called, and a part of the library is made when it is first named.

mod builtins;
mod function;
mod globals;
mod initializer;
mod module;

pub(super) use builtins::{Builtins, Namespace};
pub(super) use function::Function;
pub(super) use globals::Globals;
pub(super) use initializer::Initializer;
pub(super) use module::Module;
