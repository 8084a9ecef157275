//! How the Cheney virtual machine lays out values and objects in memory.
//!
//! A [`value`] is one 64-bit word: a double, a reference, `nil`, `true` or `false`. A reference leads
//! to an [`object`], which is a header, then slots that the collector traces, then raw bytes that it
//! only copies. That is all the collector knows, so it uses only the `object` module.
//!
//! The header's descriptor says what an object is. The lowest descriptors are the fixed [`kind`]s.
//! The VM hands out the others while a program runs, one for each function, class and shape.
//!
//! The remaining modules draw each kind that machine code reads or writes, and name its words. A kind
//! that only the runtime touches, such as a weak reference, is drawn in its own file in `cheney-vm`.
//!
//! This crate is a part of `cheney-vm`, and its items may change in any release.

#![no_std]
#![forbid(unsafe_code)]

#[allow(missing_docs, reason = "each constant is named for its kind")]
pub mod kind;
pub mod object;
pub mod value;
#[allow(missing_docs, reason = "each module's drawing shows its words")]
mod words;

pub use words::{
    array, bound, bytes, closure, fiber, instance, list, map, range, table, text, variable_box,
};
