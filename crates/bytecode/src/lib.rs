//! The instruction set, file format, verifier and text form of Cheney's bytecode.

#![forbid(unsafe_code)]

mod instruction;
mod program;

pub use instruction::Instruction;
pub use program::{
    Class, Function, FunctionKind, MAX_CAPTURES, MAX_STACK, Module, Position, Program, TryKind,
    TryRange, Variable,
};
