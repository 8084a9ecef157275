//! The Cheney virtual machine's compiler from slot code to machine code.
//!
//! A [`Program`] tells it about the running program, and an [`Abi`] tells it where the VM keeps its
//! state. It returns machine code and side tables, and never runs anything.
//!
//! The stages are `builder`, `passes`, `frames`, `lower` and `backend`, in that order.
//!
//! This crate is a part of `cheney-vm`, and its items may change in any release.

#![forbid(unsafe_code)]

pub mod abi;
mod backend;
mod builder;
mod compiler;
mod feedback;
mod flow;
mod frames;
pub mod helpers;
mod ir;
mod lower;
mod output;
mod passes;
mod program;

pub use abi::{Abi, Options};
pub use builder::{MAX_INLINED, Size};
pub use compiler::{Compiler, Job};
pub use feedback::{Feedback, Kinds, SeenHeaders, SeenSuspensions};
pub use flow::Flow;
pub use output::{
    CallPoint, Compiled, Exit, Guard, Reason, Representation, Request, Reservation, Safepoint,
    Source,
};
pub use program::{
    BitOperator, Builtin, Callee, Construction, Field, Function, Global, Intrinsic, Known, Member,
    Program, Routine, Site, Stored, Tag, Target, Work,
};
