//! Slot code: the three-address form in which Cheney runs a function.
//!
//! Its operands are the very slots that the stack code would use, so `a = b + c` is one
//! [`Operation`] instead of five instructions. [`translate`] makes a function's [`Code`], which
//! never changes afterwards. The interpreter packs it, operation for operation, and the compiler to
//! machine code reads it. Each operation has a [`Site`], which says where in the bytecode it came
//! from and which slots are live.
//!
//! This crate is a part of `cheney-vm`. Any of its items may change in any release.
//!
//! ```
//! use cheney_slots::{Arithmetic, Operation, translate};
//!
//! let program = cheney_bytecode::assemble("get_global x \n number 7 \n multiply \n return")?;
//! let code = translate(&program, 0, 0, |_| true);
//! assert!(matches!(
//!     code.operations(),
//!     [Operation::Arithmetic { operator: Arithmetic::Multiply, .. }, Operation::Return { .. }]
//! ));
//! # Ok::<(), cheney_bytecode::Error>(())
//! ```

#![forbid(unsafe_code)]

mod check;
mod code;
mod effects;
mod operand;
mod operation;
mod stop;
mod text;
mod translate;

pub use code::{Catch, Code, Deferred, Site, WINDOW};
pub use operand::{
    CaptureIndex, ClassIndex, Constant, FunctionIndex, ModuleIndex, Number, Operand,
    OperationIndex, Place, Row, Slot, StringIndex,
};
pub use operation::{Arithmetic, Call, Comparison, Iteration, Jump, Operation};
pub use stop::{Phase, Resumption, Stop, Stopped};
pub use text::disassemble;
pub use translate::{Operators, translate, translate_to_resume};
