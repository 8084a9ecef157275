//! The instruction set, file format, verifier and text form of Cheney's bytecode.

#![forbid(unsafe_code)]

mod definition;
mod error;
mod file;
mod instruction;
mod program;
mod verify;

pub use error::Error;
pub use file::{FORMAT_VERSION, MAGIC, decode, encode, is_bytecode};
pub use instruction::Instruction;
pub use program::{
    Class, Function, FunctionKind, MAX_CAPTURES, MAX_STACK, Module, Position, Program, TryKind,
    TryRange, Variable,
};
pub use verify::{Verified, verify};
