//! The verifier: the only way from a [`Program`] to the [`Verified`] that the VM loads.

mod declarations;
mod fault;
mod operands;
mod stack;
mod tries;

use std::sync::Arc;

pub(crate) use fault::{Fault, Part};

use crate::{Error, Program};

/// A program that has passed [`verify`], with the stack depths found on the way. Clones share it.
#[derive(Clone, Debug)]
pub struct Verified(Arc<Contents>);

#[derive(Debug)]
struct Contents {
    program: Program,
    /// By module, then by function.
    frames: Vec<Vec<stack::Frame>>,
}

impl Verified {
    /// The program.
    pub fn program(&self) -> &Program {
        &self.0.program
    }

    /// The depth of the stack before each instruction of a function, counting slot 0 and the
    /// parameters. It is 0 for an unreachable instruction. The slice is empty if there is no such
    /// module or function.
    pub fn depths(&self, module: usize, function: usize) -> &[u16] {
        self.frame(module, function).map_or(&[], |frame| &frame.depths)
    }

    /// The greatest of a function's [`depths`](Self::depths): the slots that its frame needs. If
    /// there is no such module or function, it is 0.
    pub fn max_depth(&self, module: usize, function: usize) -> u32 {
        self.frame(module, function).map_or(0, |frame| frame.max_depth)
    }

    fn frame(&self, module: usize, function: usize) -> Option<&stack::Frame> {
        self.0.frames.get(module)?.get(function)
    }
}

/// Checks, in linear time, all that the VM takes on trust: indexes, declarations, jump targets,
/// stack depths and `try` ranges. Every NaN among the numbers becomes the one canonical NaN.
///
/// # Errors
///
/// The first broken rule, with its module, function and instruction.
pub fn verify(program: Program) -> Result<Verified, Error> {
    verify_and_locate(program).map_err(|(error, _)| error)
}

/// As [`verify`], but an error comes with the index of its module and the fault there.
pub(crate) fn verify_and_locate(
    mut program: Program,
) -> Result<Verified, (Error, Option<(usize, Fault)>)> {
    if program.modules.is_empty() {
        return Err((Error::new("Invalid bytecode: there is no module."), None));
    }
    let frames = (0..program.modules.len())
        .map(|index| {
            check_module(&program, index)
                .map_err(|fault| (fault.to_error(&program, index), Some((index, fault))))
        })
        .collect::<Result<_, _>>()?;
    canonicalise_nans(&mut program);
    Ok(Verified(Arc::new(Contents { program, frames })))
}

fn check_module(program: &Program, index: usize) -> Result<Vec<stack::Frame>, Fault> {
    let module = &program.modules[index];
    declarations::check(module)?;
    let later_modules = index + 1..program.modules.len();
    let check_code = |function| {
        operands::check(module, function, &later_modules)?;
        stack::check(function, &tries::floors(function)?)
    };
    (module.functions.iter().enumerate())
        .map(|(index, function)| check_code(function).map_err(|fault| fault.in_function(index)))
        .collect()
}

/// The VM keeps other values in the bits of NaNs, so a chosen NaN could forge a pointer.
fn canonicalise_nans(program: &mut Program) {
    // Rust doesn't promise the bits of `f64::NAN`.
    const CANONICAL_NAN: f64 = f64::from_bits(0x7ff8_0000_0000_0000);
    for module in &mut program.modules {
        for number in module.numbers.iter_mut().filter(|number| number.is_nan()) {
            *number = CANONICAL_NAN;
        }
    }
}
