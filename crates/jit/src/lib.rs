//! The Cheney virtual machine's compiler from slot code to machine code.
//!
//! It knows the VM only through a [`Program`], which answers questions, and a [`Layout`], which says
//! where things are. It gives back bytes and maps, and never runs anything.
//!
//! This crate is a part of `cheney-vm`, and its items may change in any release.

#![forbid(unsafe_code)]

mod build;
mod compiler;
mod feedback;
mod flow;
mod frames;
pub mod helpers;
mod ir;
pub mod layout;
mod lower;
mod output;
mod passes;
mod program;

pub use build::{LARGEST_INLINED, Size};
pub use compiler::{Compiler, Job};
pub use feedback::{Kinds, Observed, SeenHeaders};
pub use flow::Flow;
pub use layout::{Layout, Options};
pub use output::{CallPoint, Compiled, Exit, Guard, Held, Need, Reason, Request, Service, Source};
pub use program::{
    BitOperator, Callee, Construction, Field, Function, Global, Intrinsic, Known, Member, Program,
    Site, Stored, Target,
};
