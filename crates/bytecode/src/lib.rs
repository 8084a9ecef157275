//! The instruction set, file format, verifier and text form of Cheney's bytecode.
//!
//! A compiler fills in a [`Program`], and [`verify`] turns it into the [`Verified`] that the VM
//! loads. [`encode`] and [`decode`] carry that to and from a `.bc` file, and [`disassemble`] and
//! [`assemble`] to and from text. Both ways in verify what they read.
//!
//! ```
//! use cheney_bytecode::{Instruction, assemble, decode, encode};
//!
//! let program = assemble("number 6 \n number 7 \n multiply \n return")?;
//! let program = decode(&encode(&program))?;
//! let script = &program.program().modules[0].functions[0];
//! assert_eq!(script.code[2], Instruction::Multiply);
//! assert_eq!(program.depths(0, 0), [1, 2, 3, 2]);
//! # Ok::<(), cheney_bytecode::Error>(())
//! ```
//!
//! A program, its modules and their functions may gain fields, so each starts from its default.
//! `cheney_vm::Program::from_bytes` takes the bytes that this makes:
//!
//! ```
//! use cheney_bytecode::{Function, Instruction, Module, Program, decode, encode, verify};
//!
//! let mut script = Function::default();
//! script.code = vec![Instruction::String(1), Instruction::Return];
//! let mut module = Module::default();
//! module.strings = vec!["".into(), "hello".into()]; // The script's name is string 0.
//! module.functions.push(script);
//! let mut program = Program::default();
//! program.modules.push(module);
//!
//! let program = verify(program)?;
//! let bytes = encode(&program);
//! assert_eq!(decode(&bytes)?.program(), program.program());
//! assert_eq!((program.max_depth(0, 0), program.max_depth(0, 1)), (2, 0));
//! # Ok::<(), cheney_bytecode::Error>(())
//! ```

#![forbid(unsafe_code)]

mod definition;
mod error;
mod file;
mod instruction;
mod program;
#[cfg(test)]
mod tests;
mod text;
mod verify;

pub use error::Error;
pub use file::{MAGIC, decode, encode, is_bytecode};
pub use instruction::Instruction;
pub use program::{
    Class, Function, FunctionKind, MAX_CAPTURES, MAX_NAME, MAX_STACK, Module, Position, Program,
    StatementStart, TryKind, TryRange, Variable,
};
pub use text::{assemble, disassemble};
pub use verify::{Verified, verify};

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
