//! The methods of bigints. They are those of numbers, so a script need not ask which it has.

use super::number::{base_argument, places_argument, radix_text, scale};
use super::scratch::with_scratch;
use super::table::builtins;
use crate::machine::Machine;
use crate::runtime::{Arguments, Result, Slot};

builtins! {
    pub(super) static METHODS {
        /// Gives the text with 0 to 100 digits after the point.
        toFixed(digits) -> String, Pure = Native(to_fixed);
        /// Gives the digits of a whole number in a base from 2 to 36.
        toRadix(base) -> String, Pure = Native(to_radix);
    }
}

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
