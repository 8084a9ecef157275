//! The methods that ask what kind of characters a string has.

use unicode_properties::{GeneralCategoryGroup, UnicodeGeneralCategory};

use crate::machine::Machine;
use crate::runtime::{Arguments, Result, Slot};

/// The most characters that are tested between checks of the fuel and the interrupt.
const PIECE: usize = 4096;

pub(super) fn is_digit(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    is_all(machine, arguments, |character| character.is_ascii_digit())
}

pub(super) fn is_space(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    is_all(machine, arguments, char::is_whitespace)
}

/// A combining mark counts, since it is part of the letter before it.
pub(super) fn is_alpha(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    is_all(machine, arguments, |character| {
        let is_mark = || character.general_category_group() == GeneralCategoryGroup::Mark;
        character.is_alphabetic() || !character.is_ascii() && is_mark()
    })
}

#[inline]
fn is_all(
    machine: &mut Machine,
    arguments: Arguments,
    test: impl Fn(char) -> bool,
) -> Result<Slot> {
    let (mut start, length) = (0, machine.text_at(arguments.this()).size().bytes);
    while start < length {
        let mut rest = machine.text_at(arguments.this()).as_str()[start..].chars();
        let mut tested = 0;
        let holds = rest.by_ref().take(PIECE).inspect(|_| tested += 1).all(&test);
        start = length - rest.as_str().len();
        machine.spend_on_values(tested)?;
        if !holds {
            return Ok(machine.boolean(false));
        }
    }
    Ok(machine.boolean(length > 0))
}
