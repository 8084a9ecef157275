//! Arithmetic, and comparisons whose result is a value.

use cheney_gc::raw::Word;

use super::*;
use crate::runtime::code::Source;
use crate::runtime::object::{kind, text};
use crate::runtime::value::{Bits, modulo_by_integer};

/// Finishes with a result that was computed from unchecked operands. If either was not a number,
/// the result is NaN, so one test checks both. The slow path tells a real NaN from a type error.
#[inline(always)]
unsafe fn give_number<F: Operands>(registers: &mut Registers, result: f64) -> Option<Flow> {
    require(!result.is_nan())?;
    registers.accumulator = result;
    let word = Word(result.to_bits());
    // SAFETY: the target is a slot of the frame or a root handle in use, as the form says. Storing
    // a number needs no write barrier.
    unsafe {
        let operation = registers.operation();
        match F::FORM.target {
            Source::Global => registers.heap().set_root_plain(operation.assigned_global(), word),
            _ => *registers.slot(operation.target()) = word,
        }
    }
    Some(Flow::Next)
}

/// Both operands, if both are numbers other than NaN.
#[inline(always)]
pub(super) unsafe fn ordered<F: Operands>(registers: &Registers) -> Option<(f64, f64)> {
    // SAFETY: the handler passes valid registers, and its own form as `F`.
    let (left, right) = unsafe { registers.numbers::<F>() };
    require(!(left.is_nan() | right.is_nan()))?;
    Some((left, right))
}

/// Whether the operands are equal, unless finding out would cost fuel.
#[inline(always)]
pub(super) unsafe fn are_equal<F: Operands>(registers: &Registers) -> Option<bool> {
    // SAFETY: the operands are current values. An object is read as a string only after its header
    // is checked, and short strings are always flat.
    unsafe {
        if F::FORM.left == Source::Accumulator {
            return ordered::<F>(registers).map(|(left, right)| left == right);
        }
        let (left, right) = (registers.left::<F>(), registers.right::<F>());
        if !right.float().is_nan() {
            return Some(left.float() == right.float());
        }
        if let Some(first) = left.object() {
            let Some(second) = right.object().filter(|&second| second != first) else {
                return Some(left == right);
            };
            if !kind::is_text(first.header()) || !kind::is_text(second.header()) {
                // Bigints, and host objects with an equality of their own, have long headers and
                // are compared by value.
                require(first.header() != second.header() || !first.header().is_long())?;
                return Some(false);
            }
            if *first.word(text::SIZE) != *second.word(text::SIZE) {
                return Some(false);
            }
            require(text::size(first).bytes < text::SHORT)?;
            return Some(text::are_equal_and_short(first, second));
        }
        Some(left == right && !left.is_number())
    }
}

handlers! {
    fn Add(r) {
        let (left, right) = r.numbers::<F>();
        give_number::<F>(r, left + right)
    }

    fn Subtract(r) {
        let (left, right) = r.numbers::<F>();
        give_number::<F>(r, left - right)
    }

    fn Multiply(r) {
        let (left, right) = r.numbers::<F>();
        give_number::<F>(r, left * right)
    }

    fn Divide(r) {
        let (left, right) = r.numbers::<F>();
        give_number::<F>(r, left / right)
    }

    /// Bails out unless the divisor is an integer.
    fn Modulo(r) {
        let (left, right) = r.numbers::<F>();
        give_number::<F>(r, modulo_by_integer(left, right)?)
    }

    fn Negate(r) {
        let operand = r.left::<F>().float();
        require(!operand.is_nan())?;
        r.give(Word((-operand).to_bits()))
    }

    fn Not(r) {
        r.give(Word::boolean(r.left::<F>().is_false()))
    }

    fn Less(r) {
        let (left, right) = ordered::<F>(r)?;
        r.give(Word::boolean(left < right))
    }

    fn LessEqual(r) {
        let (left, right) = ordered::<F>(r)?;
        r.give(Word::boolean(left <= right))
    }

    fn Equal(r) {
        r.give(Word::boolean(are_equal::<F>(r)?))
    }

    fn NotEqual(r) {
        r.give(Word::boolean(!are_equal::<F>(r)?))
    }
}
