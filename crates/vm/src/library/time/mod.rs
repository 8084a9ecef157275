//! `time`. The zones' rules are built in, so that they need no grant and are the same everywhere.
//!
//! jiff supplies the calendar, the zones' offsets, and the text of each field of a format. Putting
//! fields together is done here, because jiff lets one field overrule another in silence.

mod fields;
mod format;
mod moment;
mod parse;
mod pieces;
mod sleep;

use jiff::tz::TimeZone;

use self::moment::{Moment, zone_named};
use super::table::builtins;
use crate::machine::Machine;
use crate::runtime::{Arguments, Fault, Result, Slot};

builtins! {
    pub(super) static GLOBALS {
        /// Dates and times, as seconds since 1970.
        time -> Module, Pure = Namespace(MEMBERS);
    }

    static MEMBERS {
        /// Gives the time of day.
        now() -> Number, Io = Native(now);
        /// Waits for a number of seconds.
        sleep(seconds) -> Nil, Io = Native(sleep::sleep);
        /// Gives the time in a text, which is RFC 3339 unless a format is given.
        parse(text [, format, zone]) -> Number, Validates = Native(parse);
        /// Gives the text of a time, which is RFC 3339 unless a format is given.
        format(seconds [, format, zone]) -> String, Validates = Native(format);
    }
}

/// The most bytes in a time's text, a format or a zone's name. It bounds the work, and the result.
const LONGEST_TEXT: usize = 1024;

/// The bytes of a text or a format that a unit of fuel pays for.
const BYTES_PER_UNIT: usize = 8;

fn now(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let seconds = machine.world.grants.time_of_day.as_mut().map(|now| now());
    Ok(machine.number(seconds.ok_or_else(|| machine.not_granted(arguments, "the time of day"))?))
}

/// A copy of a short string, which is paid for.
fn short_text(machine: &mut Machine, arguments: Arguments, index: usize) -> Result<String> {
    let text = machine.text_argument(arguments, index)?.as_str();
    if text.len() > LONGEST_TEXT {
        let predicate = format!("expects at most {LONGEST_TEXT} bytes of text, not {}", text.len());
        return Err(machine.complaint(arguments, &predicate));
    }
    let text = text.to_owned();
    machine.spend(text.len() / BYTES_PER_UNIT)?;
    Ok(text)
}

/// The format and the zone. The format may be `nil`, so that a zone can be given without one.
fn options(machine: &mut Machine, arguments: Arguments) -> Result<(Option<String>, TimeZone)> {
    let format = arguments.optional(1).filter(|&format| !machine.get(format).is_nil());
    let format = format.map(|_| short_text(machine, arguments, 1)).transpose()?;
    if arguments.count() < 3 {
        return Ok((format, TimeZone::UTC));
    }
    let name = short_text(machine, arguments, 2)?;
    let zone = zone_named(&name);
    let predicate = || format!("expects a zone such as \"Europe/Oslo\", not {name:?}");
    Ok((format, zone.ok_or_else(|| machine.complaint(arguments, &predicate()))?))
}

fn parse(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let text = short_text(machine, arguments, 0)?;
    let (format, zone) = options(machine, arguments)?;
    let moment = match &format {
        Some(format) => parse::by_format(text.trim(), format.trim(), zone),
        None => parse::standard(text.trim(), zone),
    };
    let moment = moment.map_err(|reason| {
        let by = format.map(|format| format!(" in the format {format:?}")).unwrap_or_default();
        Fault::parse(format!("Can't read {text:?} as a time{by}: {reason}."))
    })?;
    Ok(machine.number(moment.to_number()))
}

fn format(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let seconds = machine.number_argument(arguments, 0)?;
    let (format, zone) = options(machine, arguments)?;
    let out_of_range = || {
        machine.wrong_number(arguments, "a time between the years -9999 and 9999", arguments.at(0))
    };
    let moment = Moment::from_number(seconds).ok_or_else(out_of_range)?;
    let text = match format {
        None => format::standard(moment, &zone).ok_or_else(out_of_range)?,
        Some(format) => {
            let local = moment.local(moment.offset_in(&zone)).ok_or_else(out_of_range)?;
            format::by_format(moment, local, &zone, &format).map_err(|error| {
                Fault::parse(format!("Can't write a time in the format {format:?}: {error}."))
            })?
        }
    };
    machine.text(&text)
}
