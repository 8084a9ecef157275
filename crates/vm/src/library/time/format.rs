//! The text of a time.

use jiff::civil::DateTime;
use jiff::fmt::strtime::{BrokenDownTime, Config, PosixCustom};
use jiff::tz::{Offset, TimeZone};

use super::moment::Moment;
use super::pieces::{Piece, Pieces};

/// A moment in RFC 3339, if its year is in range.
///
/// That has no seconds in an offset, and some zones had them before 1972. So the offset is rounded
/// first and the local time follows from it, which keeps the moment exact.
pub(super) fn standard(moment: Moment, zone: &TimeZone) -> Option<String> {
    if *zone == TimeZone::UTC {
        return Some(format!("{}Z", moment.local(Offset::UTC)?));
    }
    let minutes = (f64::from(moment.offset_in(zone).seconds()) / 60.0).round() as i32;
    let local = moment.local(Offset::from_seconds(60 * minutes).ok()?)?;
    let sign = if minutes < 0 { '-' } else { '+' };
    Some(format!("{local}{sign}{:02}:{:02}", minutes.abs() / 60, minutes.abs() % 60))
}

/// A moment in a format. `local` is its time in `zone`.
pub(super) fn by_format(
    moment: Moment,
    local: DateTime,
    zone: &TimeZone,
    format: &str,
) -> Result<String, jiff::Error> {
    let config = Config::new().custom(PosixCustom::new());
    let mut parts = BrokenDownTime::from(local);
    parts.set_offset(Some(moment.offset_in(zone)));
    parts.set_iana_time_zone(zone.iana_name().map(str::to_owned));
    let (mut text, mut pieces) = (String::new(), Pieces(format));
    while let Some(piece) = pieces.next() {
        match piece.code {
            None => text.push_str(piece.text),
            Some('s') if moment.seconds < 0 && pieces.starts_with_fraction() => {
                let size = moment.negated();
                text += &padded(piece, "-", size.seconds.unsigned_abs());
                parts.set_subsec_nanosecond(Some(size.nanoseconds))?;
            }
            Some('s') => {
                let sign = if moment.seconds < 0 { "-" } else { "" };
                text += &padded(piece, sign, moment.seconds.unsigned_abs());
            }
            // jiff would put every abbreviation in capitals, Guam's `ChST` included.
            Some('Z') => match piece.flag() {
                Some('^') => text += &moment.abbreviation_in(zone).to_uppercase(),
                Some('#') => text += &moment.abbreviation_in(zone).to_lowercase(),
                _ => text += &moment.abbreviation_in(zone),
            },
            Some(_) => {
                parts.format_with_config(&config, piece.text, &mut text)?;
                parts.set_subsec_nanosecond(Some(moment.nanoseconds))?;
            }
        }
    }
    Ok(text)
}

/// An integer, brought up to a field's width as its flag says.
fn padded(field: Piece, sign: &str, size: u64) -> String {
    let width = usize::from(field.width().unwrap_or(0));
    match field.flag() {
        Some('-') => format!("{sign}{size}"),
        Some('0') => format!("{sign}{size:0digits$}", digits = width.saturating_sub(sign.len())),
        _ => format!("{:>width$}", format!("{sign}{size}")),
    }
}
