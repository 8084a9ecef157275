//! `math`.

use std::f64::consts;

use super::definitions::native;
use crate::machine::Machine;
use crate::runtime::{Arguments, Builtin, Definition, Result, Slot};

pub(super) static MEMBERS: [Definition; 21] = [
    Definition { name: "pi", builtin: Builtin::Number(consts::PI) },
    Definition { name: "e", builtin: Builtin::Number(consts::E) },
    Definition { name: "inf", builtin: Builtin::Number(f64::INFINITY) },
    native("abs", 1, 1, |machine, arguments| unary(machine, arguments, f64::abs)),
    native("min", 2, u8::MAX, |machine, arguments| extreme(machine, arguments, f64::lt)),
    native("max", 2, u8::MAX, |machine, arguments| extreme(machine, arguments, f64::gt)),
    native("floor", 1, 1, |machine, arguments| unary(machine, arguments, f64::floor)),
    native("ceil", 1, 1, |machine, arguments| unary(machine, arguments, f64::ceil)),
    native("round", 1, 1, |machine, arguments| unary(machine, arguments, f64::round)),
    native("trunc", 1, 1, |machine, arguments| unary(machine, arguments, f64::trunc)),
    native("sqrt", 1, 1, |machine, arguments| unary(machine, arguments, f64::sqrt)),
    native("pow", 2, 2, |machine, arguments| binary(machine, arguments, f64::powf)),
    native("exp", 1, 1, |machine, arguments| unary(machine, arguments, f64::exp)),
    native("log", 1, 1, |machine, arguments| unary(machine, arguments, f64::ln)),
    native("sin", 1, 1, |machine, arguments| unary(machine, arguments, f64::sin)),
    native("cos", 1, 1, |machine, arguments| unary(machine, arguments, f64::cos)),
    native("tan", 1, 1, |machine, arguments| unary(machine, arguments, f64::tan)),
    native("atan2", 2, 2, |machine, arguments| binary(machine, arguments, f64::atan2)),
    native("isNan", 1, 1, is_nan),
    native("random", 0, 0, random),
    native("seed", 1, 1, seed),
];

#[inline]
fn unary(machine: &Machine, arguments: Arguments, function: fn(f64) -> f64) -> Result<Slot> {
    Ok(machine.number(function(machine.number_argument(arguments, 0)?)))
}

#[inline]
fn binary(machine: &Machine, arguments: Arguments, function: fn(f64, f64) -> f64) -> Result<Slot> {
    let first = machine.number_argument(arguments, 0)?;
    Ok(machine.number(function(first, machine.number_argument(arguments, 1)?)))
}

/// The first argument that no other beats, or NaN if any is.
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
    // A whole number means what it does as the host's seed.
    let whole = number as u64;
    machine.world.random.restart(if whole as f64 == number { whole } else { number.to_bits() });
    Ok(machine.nil())
}
