//! The methods of bigints. They are those of numbers, so a script need not ask which it has.

use super::definitions::native;
use super::number::{base_argument, places_argument, radix_text, scale};
use super::scratch::with_scratch;
use crate::machine::Machine;
use crate::runtime::{Arguments, Definition, Result, Slot};

pub(super) static METHODS: [Definition; 2] =
    [native("toFixed", 1, 1, to_fixed), native("toRadix", 1, 1, to_radix)];

fn to_fixed(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let places = places_argument(machine, arguments)?;
    with_scratch(machine, |machine, scratch| {
        scratch.copy_digits(machine, arguments.this())?;
        if places > 0 {
            scratch.write(machine, &format!(".{}", "0".repeat(places.into())))?;
        }
        scratch.finish(machine)
    })
}

fn to_radix(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let base = base_argument(machine, arguments)?;
    with_scratch(machine, |machine, scratch| {
        scratch.copy_digits(machine, arguments.this())?;
        // A decimal digit is less than four binary ones, and each is held again as text.
        let most = 4 * scratch.text.len();
        scratch.take(machine, most)?;
        let mut digits = scratch.vector(machine, most)?;
        for decimal in scratch.text.chars().filter_map(|it| it.to_digit(10)) {
            machine.spend_on_values(digits.len())?;
            scale(&mut digits, base, 10, decimal.into());
        }
        radix_text(machine, scratch.text.starts_with('-'), &digits)
    })
}
