//! `bits`: operations on unsigned 32-bit values.

use super::arguments::is_whole;
use super::table::builtins;
use crate::machine::Machine;
use crate::runtime::{Arguments, Result, Slot};

builtins! {
    pub(super) static GLOBALS {
        /// Operations on unsigned 32-bit values.
        bits -> Module, Pure = Namespace(MEMBERS);
    }

    static MEMBERS {
        /// Gives the bits that are set in both.
        band(x, y) -> Number, Pure, BitAnd =
            Native(|machine, arguments| combine(machine, arguments, |x, y| x & y));
        /// Gives the bits that are set in either.
        bor(x, y) -> Number, Pure, BitOr =
            Native(|machine, arguments| combine(machine, arguments, |x, y| x | y));
        /// Gives the bits that are set in just one.
        bxor(x, y) -> Number, Pure, BitXor =
            Native(|machine, arguments| combine(machine, arguments, |x, y| x ^ y));
        /// Inverts all 32 bits.
        bnot(x) -> Number, Pure, BitNot = Native(invert);
        /// Shifts left by n bits.
        shl(x, n) -> Number, Pure, ShiftLeft =
            Native(|machine, arguments| shift(machine, arguments, u32::checked_shl));
        /// Shifts right by n bits, with zeros coming in.
        shr(x, n) -> Number, Pure, ShiftRight =
            Native(|machine, arguments| shift(machine, arguments, u32::checked_shr));
        /// Shifts right by n bits, as a signed value.
        sar(x, n) -> Number, Pure, ShiftSigned = Native(shift_signed);
        /// Gives the low 32 bits of the product.
        mul(x, y) -> Number, Pure, BitMultiply =
            Native(|machine, arguments| combine(machine, arguments, u32::wrapping_mul));
    }
}

/// The low 32 bits of a whole number, in two's complement.
#[inline]
fn operand(machine: &Machine, arguments: Arguments, index: usize) -> Result<u32> {
    const MODULUS: f64 = (1_u64 << 32) as f64;
    let number = machine.number_where(arguments, index, "a whole number", is_whole)?;
    let in_range = if number.abs() < i64::MAX as f64 { number } else { number % MODULUS };
    Ok(in_range as i64 as u32)
}

fn invert(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    Ok(machine.number((!operand(machine, arguments, 0)?).into()))
}

#[inline]
fn combine(machine: &Machine, arguments: Arguments, function: fn(u32, u32) -> u32) -> Result<Slot> {
    let result = function(operand(machine, arguments, 0)?, operand(machine, arguments, 1)?);
    Ok(machine.number(result.into()))
}

#[inline]
fn shift(
    machine: &Machine,
    arguments: Arguments,
    function: fn(u32, u32) -> Option<u32>,
) -> Result<Slot> {
    let value = operand(machine, arguments, 0)?;
    let distance = machine.count_argument(arguments, 1)?.min(32) as u32;
    Ok(machine.number(function(value, distance).unwrap_or(0).into()))
}

/// Shifts right, copying the sign bit. No other function of `bits` can give a negative number.
fn shift_signed(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let value = operand(machine, arguments, 0)?.cast_signed();
    Ok(machine.number((value >> machine.count_argument(arguments, 1)?.min(31)).into()))
}
