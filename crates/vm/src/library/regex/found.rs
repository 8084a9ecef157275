//! Matches.
//!
//! A match is an opaque object of its regex, its text, and the offsets in bytes at which each
//! group starts and ends. Strings and positions are made only when they are asked for.

use std::ops::Range;

use cheney_regex::UNSET;

use super::Subject;
use super::store::compiled_of;
use crate::library::number_text;
use crate::library::table::builtins;
use crate::machine::Machine;
use crate::runtime::{Arguments, Fault, Opaque, OpaqueKind, Result, Slot, Text, View};

builtins! {
    pub(in crate::library) static MEMBERS {
        /// The text that was matched.
        text -> String, Pure =
            Getter(|machine, arguments| push_group(machine, arguments.this(), 0));
        /// The position at which the match starts.
        start -> Number, Pure =
            Getter(|machine, arguments| position(machine, arguments, |whole| whole.start));
        /// The position just after the match.
        end -> Number, Pure =
            Getter(|machine, arguments| position(machine, arguments, |whole| whole.end));
        /// Gives a group's text, or nil if it took no part.
        group(numberOrName) -> String | Nil, Pure = Native(group);
        /// Gives a list of the groups from 1 on.
        groups() -> List, Pure = Native(groups);
    }
}

const REGEX: usize = 0;
const TEXT: usize = 1;
const OFFSETS: usize = 2;

/// Pushes the match that a regex has just found.
pub(super) fn push_match(machine: &mut Machine, Subject { regex, text }: Subject) -> Result<Slot> {
    let offsets = std::mem::take(&mut compiled_of(machine.opaque_at(regex)).offsets);
    let numbers = offsets.iter().map(|&offset| (offset != UNSET).then_some(offset.into()));
    let paid = machine.spend_on_values(offsets.len());
    let found = paid.and_then(|()| machine.opaque(OpaqueKind::Match, &[regex, text], numbers));
    compiled_of(machine.opaque_at(regex)).offsets = offsets;
    found
}

/// Where a group is in bytes, if it took part.
#[inline(always)]
pub(super) fn bounds_of(found: Opaque, group: usize) -> Option<Range<usize>> {
    let start = found.get(OFFSETS + 2 * group).as_number()?;
    let end = found.get(OFFSETS + 2 * group + 1).as_number()?;
    Some(start as u32 as usize..end as u32 as usize)
}

fn searched(found: Opaque<'_>) -> Text<'_> {
    found.get(TEXT).as_text().expect("a match is in a string")
}

/// All that was matched.
pub(super) fn matched(found: Opaque<'_>) -> &str {
    &searched(found).as_str()[bounds_of(found, 0).unwrap_or_default()]
}

/// The groups, counting the whole match as one.
fn group_count(found: Opaque) -> usize {
    (found.len() - OFFSETS) / 2
}

fn push_group(machine: &mut Machine, found: Slot, group: usize) -> Result<Slot> {
    let found = machine.opaque_at(found);
    let Some(bounds) = bounds_of(found, group) else { return Ok(machine.nil()) };
    let text = found.get(TEXT).push();
    let part = machine.substring(text, bounds)?;
    Ok(machine.collapse(text, part))
}

fn position(
    machine: &mut Machine,
    arguments: Arguments,
    side: fn(Range<usize>) -> usize,
) -> Result<Slot> {
    let found = machine.opaque_at(arguments.this());
    let offset = side(bounds_of(found, 0).unwrap_or_default());
    Ok(machine.number(searched(found).position(offset) as f64))
}

fn group(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let found = machine.opaque_at(arguments.this());
    let group = match machine.get(arguments.at(0)).view() {
        View::Number(number) if number == number as usize as f64 => {
            let has_it = (number as usize) < group_count(found);
            has_it.then_some(number as usize).ok_or_else(|| no_group(&number_text(number)))?
        }
        View::Text(name) => {
            let (group, length) = (named(found, name.as_str()), name.size().bytes);
            machine.spend_on_bytes(length)?;
            group?
        }
        _ => {
            return Err(machine.wrong_number(
                arguments,
                "a group's number or name",
                arguments.at(0),
            ));
        }
    };
    push_group(machine, arguments.this(), group)
}

fn named(found: Opaque, name: &str) -> Result<usize> {
    let compiled = compiled_of(found.get(REGEX).as_opaque().expect("a match has a regex"));
    compiled.matcher.group_named(name).ok_or_else(|| {
        let fault = no_group(&format!("'{}'", &name[..name.floor_char_boundary(64)]));
        fault.suggesting(name, compiled.matcher.group_names())
    })
}

fn no_group(name: &str) -> Fault {
    Fault::runtime(format!("The pattern has no group {name}."))
}

fn groups(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let count = group_count(machine.opaque_at(arguments.this()));
    machine.spend(count - 1)?;
    let text = machine.opaque_at(arguments.this()).get(TEXT).push();
    machine.list_of(count - 1, |machine, index| {
        match bounds_of(machine.opaque_at(arguments.this()), index + 1) {
            Some(bounds) => machine.substring(text, bounds),
            None => Ok(machine.nil()),
        }
    })
}
