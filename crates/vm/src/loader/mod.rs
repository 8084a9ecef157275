//! The loader: from a verified program to modules, globals and functions that are ready to run.
//!
//! All of it is lazy. A module is loaded when it is imported, a function is linked and translated
//! when it is first called, and a part of the library is made when it is first named.

mod builtins;
mod callback;
mod class;
mod function;
pub(crate) mod globals;
mod host;
mod module;
#[cfg(feature = "compiler")]
mod outline;

#[cfg(feature = "compiler")]
pub(crate) use globals::word_for;
pub(crate) use module::program_bytes;
