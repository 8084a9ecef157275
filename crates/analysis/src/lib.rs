//! Finds what the names in Lox source mean, and what its expressions give, without running it.
//!
//! A [`Program`] is made from syntax trees, which may be of half-written code, and from an
//! [`Environment`], which has the library's and the host's names. That takes three steps:
//!
//! 1. `resolve` ties each name to its [`Variable`], and lists the functions and classes.
//! 2. `classes` ties each class to its superclass.
//! 3. `infer` finds a [`Value`] for each expression: a type, and how certain that is.
//!
//! The [`warnings`] use only what is certain. An editor also uses what is merely likely, since a
//! wrong guess there costs little.
//!
//! Nothing here recurses over a tree, and each step takes time in proportion to the source.

#![forbid(unsafe_code)]

mod classes;
mod declarations;
mod environment;
mod infer;
mod members;
mod program;
mod resolve;
mod value;
mod warnings;

pub use classes::Class;
pub use declarations::{Arity, Declaration, DeclarationKind, Declarations, Names};
pub use environment::{Advice, Declared, DeclaredId, Environment};
pub use members::Target;
pub use program::{
    ClassId, File, FileId, Function, FunctionId, Program, Site, Source, Variable, VariableId,
};
pub use resolve::is_field_test;
pub use value::{Certainty, Type, Value};
pub use warnings::warnings;
