//! The translator: from stack code to slot code.
//!
//! It goes through a function once, keeping a picture of the stack in which pushing a local, a
//! constant or a global only makes a note (`operands.rs`). Whatever uses the note reads the value
//! from where it is.

mod calls;
mod flow;
mod operands;
mod picture;
mod rules;
mod translator;
mod tries;

pub use translator::{Operators, translate, translate_to_resume};
