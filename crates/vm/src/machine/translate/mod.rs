//! The translator: from stack code to slot code.
//!
//! Slot code has three-address operations whose operands are the very slots that the stack code
//! would use, so `a = b + c` is one operation instead of five. The translator goes through a
//! function once, keeping a picture of the stack in which pushing a local, a constant or a global
//! only makes a note (`operands.rs`). Whatever uses the note reads the value from where it is.

mod calls;
mod flow;
mod operands;
mod picture;
mod rules;
mod translator;
mod tries;

pub(super) use translator::{Catch, Link, Site, Translation, translate};
