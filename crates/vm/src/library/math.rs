//! `math`.

use std::f64::consts;

use super::table::builtins;
use crate::machine::Machine;
use crate::runtime::{Arguments, NumericFunction, Result, Slot};

builtins! {
    pub(super) static GLOBALS {
        /// Functions of numbers.
        math -> Module, Pure = Namespace(MEMBERS);
    }

    static MEMBERS {
        /// The ratio of a circle's circumference to its diameter.
        pi -> Number, Pure = Constant(consts::PI);
        /// The base of the natural logarithm.
        e -> Number, Pure = Constant(consts::E);
        /// Positive infinity.
        inf -> Number, Pure = Constant(f64::INFINITY);
        /// Gives the absolute value.
        abs(x) -> Number, Pure, Abs = Numeric(|x, _| x.abs());
        /// Gives the least argument, or NaN if any is NaN.
        min(x, y, ...more) -> Number, Pure, Min = Native(min);
        /// Gives the greatest argument, or NaN if any is NaN.
        max(x, y, ...more) -> Number, Pure, Max = Native(max);
        /// Rounds down to a whole number.
        floor(x) -> Number, Pure, Floor = Numeric(|x, _| x.floor());
        /// Rounds up to a whole number.
        ceil(x) -> Number, Pure, Ceil = Numeric(|x, _| x.ceil());
        /// Rounds to the nearest whole number, and halves away from zero.
        round(x) -> Number, Pure, Round = Numeric(|x, _| x.round());
        /// Rounds towards zero.
        trunc(x) -> Number, Pure, Trunc = Numeric(|x, _| x.trunc());
        /// Gives the square root.
        sqrt(x) -> Number, Pure, Sqrt = Numeric(|x, _| x.sqrt());
        /// Gives x to the power y.
        pow(x, y) -> Number, Pure = Numeric(f64::powf);
        /// Gives e to the power x.
        exp(x) -> Number, Pure = Numeric(|x, _| x.exp());
        /// Gives the natural logarithm.
        log(x) -> Number, Pure = Numeric(|x, _| x.ln());
        /// Gives the sine of an angle in radians.
        sin(x) -> Number, Pure = Numeric(|x, _| x.sin());
        /// Gives the cosine of an angle in radians.
        cos(x) -> Number, Pure = Numeric(|x, _| x.cos());
        /// Gives the tangent of an angle in radians.
        tan(x) -> Number, Pure = Numeric(|x, _| x.tan());
        /// Gives the angle of the point (x, y), in radians.
        atan2(y, x) -> Number, Pure = Numeric(f64::atan2);
        /// Tells whether a number is NaN.
        isNan(x) -> Bool, Pure = Native(is_nan);
        /// Gives a number from 0 up to, but not including, 1.
        random() -> Number, Edits = Native(random);
        /// Restarts the sequence of random numbers.
        seed(n) -> Nil, Edits = Native(seed);
    }
}

/// Checks the arguments of a `Numeric` builtin, and calls its function.
pub(super) fn call_numeric(
    machine: &Machine,
    arguments: Arguments,
    function: NumericFunction,
) -> Result<Slot> {
    let x = machine.number_argument(arguments, 0)?;
    let y = if arguments.count() == 1 { x } else { machine.number_argument(arguments, 1)? };
    Ok(machine.number(function(x, y)))
}

fn min(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    extreme(machine, arguments, f64::lt)
}

fn max(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    extreme(machine, arguments, f64::gt)
}

/// Gives the first argument that no other `beats`, or NaN if any argument is NaN.
#[inline]
fn extreme(machine: &Machine, arguments: Arguments, beats: fn(&f64, &f64) -> bool) -> Result<Slot> {
    let mut best = machine.number_argument(arguments, 0)?;
    for index in 1..arguments.count() {
        let number = machine.number_argument(arguments, index)?;
        if beats(&number, &best) || number.is_nan() {
            best = number;
        }
    }
    Ok(machine.number(best))
}

fn is_nan(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    Ok(machine.boolean(machine.number_argument(arguments, 0)?.is_nan()))
}

fn random(machine: &mut Machine, _: Arguments) -> Result<Slot> {
    let fraction = machine.world.random.fraction();
    Ok(machine.number(fraction))
}

fn seed(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let number = machine.number_argument(arguments, 0)?;
    // A whole number gives the same sequence as it does when the host passes it to `Builder::seed`.
    let whole = number as u64;
    machine.world.random.restart(if whole as f64 == number { whole } else { number.to_bits() });
    Ok(machine.nil())
}
