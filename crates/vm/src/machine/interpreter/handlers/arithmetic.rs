//! Arithmetic, and comparisons whose result is a value.

use cheney_gc::raw::Word;

use super::*;
use crate::machine::code::Source;
use crate::machine::object::{kind, text};
use crate::machine::value::{Bits, whole};

/// Finishes with a result that was computed from unchecked operands. If either was not a number
/// it is NaN, so one test covers both; the slow path tells a real NaN from a type error.
#[inline(always)]
unsafe fn give_number<F: Operands>(registers: &mut Registers, result: f64) -> Option<Flow> {
    require(!result.is_nan())?;
    registers.accumulator = result;
    let word = Word(result.to_bits());
    // SAFETY: the contract. A number needs no barrier.
    unsafe {
        let operation = registers.operation();
        match F::FORM.target {
            Source::Global => registers.heap().set_cell_plain(operation.assigned_global(), word),
            _ => *registers.slot(operation.target()) = word,
        }
    }
    Some(Flow::Next)
}

/// Both operands, if both are numbers other than NaN.
#[inline(always)]
pub(super) unsafe fn ordered<F: Operands>(registers: &Registers) -> Option<(f64, f64)> {
    // SAFETY: the contract.
    let (left, right) = unsafe { registers.numbers::<F>() };
    require(!(left.is_nan() | right.is_nan()))?;
    Some((left, right))
}

/// Whether the operands are equal, unless finding out would cost fuel.
#[inline(always)]
pub(super) unsafe fn are_equal<F: Operands>(registers: &Registers) -> Option<bool> {
    // SAFETY: the contract. Strings are compared only if both are short, and so plain texts.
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
                // The objects of a host type with an equality of its own are long.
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

    /// Only for integers and a positive divisor.
    fn Modulo(r) {
        let (left, right) = r.numbers::<F>();
        let (left, right) = (whole(left)?, whole(right)?);
        require(right > 0)?;
        let remainder = match u64::try_from(left) {
            Ok(left) => (left % right as u64) as i64,
            Err(_) => right - 1 - (!left as u64 % right as u64) as i64,
        };
        give_number::<F>(r, remainder as f64)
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
