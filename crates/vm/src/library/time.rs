//! `time`. The zones' rules are built in, so that they need no grant and are the same everywhere.

use std::fmt::Display;

use jiff::fmt::strtime::{BrokenDownTime, Config, PosixCustom};
use jiff::fmt::temporal::Pieces;
use jiff::tz::{TimeZone, TimeZoneDatabase};
use jiff::{Timestamp, civil};

use super::definitions::native;
use crate::machine::{Arguments, Definition, Fault, Machine, Result, Slot};

pub(super) static MEMBERS: [Definition; 3] =
    [native("now", 0, 0, now), native("parse", 1, 3, parse), native("format", 1, 3, format)];

/// The most bytes in a time's text, a format or a zone's name. It bounds the work, and the result.
const LONGEST_TEXT: usize = 1024;

/// The bytes of a text or a format that a unit of fuel pays for.
const BYTES_PER_UNIT: usize = 8;

fn now(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let seconds = machine.world.time_of_day.as_mut().map(|now| now());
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
    let zone = TimeZoneDatabase::bundled().get(&name).ok().filter(|zone| !zone.is_unknown());
    let predicate = || format!("expects a zone such as \"Europe/Oslo\", not {name:?}");
    Ok((format, zone.ok_or_else(|| machine.complaint(arguments, &predicate()))?))
}

fn parse(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let text = short_text(machine, arguments, 0)?;
    let (format, zone) = options(machine, arguments)?;
    let unreadable = |by: &str, reason: &dyn Display| {
        Fault::runtime(format!("Can't read {text:?} as a time{by}: {reason}."))
    };
    let time = match format {
        Some(format) => parse_by(&format, text.trim(), zone)
            .map_err(|error| unreadable(&format!(" in the format {format:?}"), &error))?,
        None if is_standard(text.trim()) => {
            parse_standard(text.trim(), zone).map_err(|error| unreadable("", &error))?
        }
        None => {
            let reason = "without a format it must be RFC 3339, as in \"2024-03-01T14:30:00Z\", \
                          or an ISO date, as in \"2024-03-01\"";
            return Err(unreadable("", &reason));
        }
    };
    Ok(machine.number(time.as_second() as f64 + f64::from(time.subsec_nanosecond()) / 1e9))
}

/// Whether a text has the shape of RFC 3339 or of a plain date. The parser takes much more.
fn is_standard(text: &str) -> bool {
    let shape: String = text.chars().map(|it| if it.is_ascii_digit() { '0' } else { it }).collect();
    let Some(rest) = shape.strip_prefix("0000-00-00") else { return false };
    let Some(end) = rest.strip_prefix(['T', 't', ' ']).and_then(|it| it.strip_prefix("00:00:00"))
    else {
        return rest.is_empty();
    };
    let offset = end.strip_prefix(".0").map_or(end, |fraction| fraction.trim_start_matches('0'));
    matches!(offset, "Z" | "z" | "+00:00" | "-00:00")
}

type Parsed = std::result::Result<Timestamp, jiff::Error>;

fn parse_standard(text: &str, zone: TimeZone) -> Parsed {
    let pieces = Pieces::parse(text)?;
    let local = pieces.date().to_datetime(pieces.time().unwrap_or(civil::Time::midnight()));
    pieces.to_numeric_offset().map_or(zone, TimeZone::fixed).to_timestamp(local)
}

/// An offset or a zone in the text comes before the zone that was asked for.
fn parse_by(format: &str, text: &str, zone: TimeZone) -> Parsed {
    let mut parts = BrokenDownTime::parse(format.trim(), text)?;
    if let Some(time) = parts.timestamp() {
        return Ok(time);
    }
    // A month or a year by itself means its first day.
    if parts.day().is_none() && parts.day_of_year().is_none() && parts.weekday().is_none() {
        parts.set_month(parts.month().or(Some(1)))?;
        parts.set_day(Some(1))?;
    }
    let zone = match (parts.offset(), parts.iana_time_zone()) {
        (Some(offset), _) => TimeZone::fixed(offset),
        (None, Some(name)) => TimeZoneDatabase::bundled().get(name)?,
        (None, None) => zone,
    };
    zone.to_timestamp(parts.to_datetime()?)
}

fn format(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let seconds = machine.number_argument(arguments, 0)?;
    let wanted = "a time between the years -9999 and 9999";
    let time = timestamp(seconds)
        .ok_or_else(|| machine.wrong_number(arguments, wanted, arguments.at(0)))?;
    let (format, zone) = options(machine, arguments)?;
    let text = match format {
        None if zone == TimeZone::UTC => time.to_string(),
        None => time.display_with_offset(zone.to_offset(time)).to_string(),
        Some(format) => {
            let config = Config::new().custom(PosixCustom::new());
            let parts = BrokenDownTime::from(&time.to_zoned_datetime(zone));
            parts.to_string_with_config(&config, &format).map_err(|error| {
                Fault::runtime(format!("Can't write a time in the format {format:?}: {error}."))
            })?
        }
    };
    machine.text(&text)
}

/// A number holds today's times to about a microsecond, so finer digits would be noise.
fn timestamp(seconds: f64) -> Option<Timestamp> {
    let whole = Some(seconds.floor()).filter(|whole| whole.abs() < 1e12)?;
    let microseconds = ((seconds - whole) * 1e6).round();
    Timestamp::from_microsecond(whole as i64 * 1_000_000 + microseconds as i64).ok()
}
