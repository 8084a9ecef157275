//! The translator: from stack code to slot code.
//!
//! It goes through a function once, keeping a virtual stack. Pushing a local, a constant or a
//! global emits nothing: the write is *deferred*, and whatever pops the value reads it from where
//! it is. `operands.rs` *materialises* a deferred slot, by emitting its write, when that is needed.

mod calls;
mod flow;
mod markers;
mod operands;
mod rules;
mod translator;
mod tries;
mod virtual_stack;

pub use translator::{Operators, translate, translate_to_resume};
