//! Turns low-level code into machine code. It knows nothing of Lox.
//!
//! A script waits in the interpreter for its code, so this is built to be quick: each stage is one
//! pass. A [`Writer`] makes [`Code`] that has any number of virtual registers. Then:
//!
//! 1. `order` drops what is unused, and puts the cold blocks after the hot ones.
//! 2. `liveness` finds where each virtual register is used, and where it dies.
//! 3. `allocation` rewrites the code with the processor's registers.
//! 4. `emission` adds the native frame, and has `x86_64` or `aarch64` encode each instruction.

mod aarch64;
mod allocation;
mod code;
mod emission;
mod liveness;
mod order;
mod target;
#[cfg(test)]
mod tests;
mod text;
mod writer;
mod x86_64;

pub use code::{
    Address, Class, Code, Condition, Convention, FloatOp, IntegerOp, Label, Op, Operand, Register,
    Relation, SideExit, UnaryOp, Width,
};
pub use target::{FRAME, FUEL, MACHINE, STACK};
pub use writer::Writer;

use target::{HOST, Target};

/// Makes position-independent code for this processor. `show` is given the code once it has its
/// registers.
pub fn compile(code: Code, show: impl FnOnce(&Code)) -> Result<Vec<u8>, String> {
    let allocated = allocated_for(HOST, code)?;
    show(&allocated);
    (HOST.emit)(&allocated)
}

fn allocated_for(target: &Target, mut code: Code) -> Result<Code, String> {
    order::remove_unused(&mut code);
    let order = order::Order::of(&code);
    let liveness = liveness::Liveness::of(&code, &order)?;
    Ok(allocation::allocate(&code, &order, &liveness, target))
}
