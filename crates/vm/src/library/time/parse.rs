//! Reading a time from its text, one field at a time.

use jiff::fmt::strtime::{BrokenDownTime, Meridiem};
use jiff::tz::{Offset, TimeZone};

use super::fields::{Field, Fields, Reason};
use super::moment::{Moment, zone_named};
use super::pieces::{Piece, Pieces};

/// Reads RFC 3339, or a plain date.
pub(super) fn standard(text: &str, zone: TimeZone) -> Result<Moment, Reason> {
    let format = standard_format(text).ok_or(
        "without a format it must be RFC 3339, as in \"2024-03-01T14:30:00Z\", \
         or an ISO date, as in \"2024-03-01\"",
    )?;
    by_format(text, &format, if text.ends_with(['Z', 'z']) { TimeZone::UTC } else { zone })
}

/// The format for a text that has the shape of RFC 3339 or of a plain date.
fn standard_format(text: &str) -> Option<String> {
    let shape: String = text.chars().map(|it| if it.is_ascii_digit() { '0' } else { it }).collect();
    let mut rest = shape.strip_prefix("0000-00-00")?.chars();
    let Some(separator) = rest.next() else { return Some("%F".to_owned()) };
    let end = rest.as_str().strip_prefix("00:00:00").filter(|_| "Tt ".contains(separator))?;
    match end.strip_prefix(".0").map_or(end, |fraction| fraction.trim_start_matches('0')) {
        utc @ ("Z" | "z") => Some(format!("%F{separator}%T%.f{utc}")),
        "+00:00" | "-00:00" => Some(format!("%F{separator}%T%.f%:z")),
        _ => None,
    }
}

/// Reads a time in a format. An offset or a zone in the text overrules `zone`.
pub(super) fn by_format(text: &str, format: &str, zone: TimeZone) -> Result<Moment, Reason> {
    let mut reader = Reader { rest: text, ..Reader::default() };
    reader.read(format)?;
    if !reader.rest.is_empty() {
        return Err(format!("{:?} is left over", reader.rest).into());
    }
    let Reader { fields, timestamp, offset, zone: named, .. } = reader;
    let zone = offset.map(TimeZone::fixed).or(named.clone()).unwrap_or(zone);
    let moment = match timestamp {
        None => Moment::of_local(fields.local_time()?, &zone),
        Some(timestamp) => timestamp.with_fields(fields, &zone)?,
    };
    match named.zip(offset) {
        Some((named, offset)) if moment.offset_in(&named) != offset => {
            Err(format!("its zone's offset is {} then, not {offset}", moment.offset_in(&named))
                .into())
        }
        _ => Ok(moment),
    }
}

/// What `%s` has read.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Timestamp {
    seconds: i64,
    /// Whether a minus sign applies to the fraction too, as in `-1.25` and `-0.5`.
    has_negative_fraction: bool,
}

impl Timestamp {
    fn with_fields(self, fields: Fields, zone: &TimeZone) -> Result<Moment, Reason> {
        let nanoseconds = fields.get(Field::Nanosecond).unwrap_or(0);
        let moment = match self.has_negative_fraction {
            true => Moment { seconds: -self.seconds, nanoseconds }.negated(),
            false => Moment { seconds: self.seconds, nanoseconds },
        };
        // The fraction is checked as it was written.
        let local = Moment { nanoseconds, ..moment }.local(moment.offset_in(zone));
        fields.check(local.ok_or("it is not between the years -9999 and 9999")?)?;
        Ok(moment)
    }
}

#[derive(Default)]
struct Reader<'t> {
    /// The text that has yet to be read.
    rest: &'t str,
    fields: Fields,
    timestamp: Option<Timestamp>,
    offset: Option<Offset>,
    zone: Option<TimeZone>,
}

impl<'t> Reader<'t> {
    fn read(&mut self, format: &str) -> Result<(), Reason> {
        let mut pieces = Pieces(format);
        while let Some(piece) = pieces.next() {
            let before = self.rest.len();
            match piece.code {
                Some('D') => self.read("%m/%d/%y")?,
                Some('F') => self.read("%Y-%m-%d")?,
                Some('R') => self.read("%H:%M")?,
                Some('T') => self.read("%H:%M:%S")?,
                Some('s') => self.timestamp(pieces.starts_with_fraction())?,
                _ => self.piece(piece)?,
            }
            // jiff reads nine digits of a fraction. Any more are finer than a time's number can hold.
            if piece.is_fraction() && self.rest.len() < before && !pieces.starts_with_number() {
                self.digits();
            }
        }
        Ok(())
    }

    fn digits(&mut self) -> &'t str {
        let count = self.rest.bytes().take_while(u8::is_ascii_digit).count();
        let (digits, rest) = self.rest.split_at(count);
        self.rest = rest;
        digits
    }

    fn timestamp(&mut self, has_fraction: bool) -> Result<(), Reason> {
        let text = self.rest.trim_ascii_start();
        let is_negative = text.starts_with('-');
        self.rest = text.strip_prefix(['-', '+']).unwrap_or(text);
        let size: i64 = self.digits().parse().map_err(|_| "%s expects a count of seconds")?;
        let seconds = if is_negative { -size } else { size };
        let timestamp = Timestamp { seconds, has_negative_fraction: is_negative && has_fraction };
        set_once(&mut self.timestamp, timestamp, "counts of seconds")
    }

    /// Reads plain text or one field with jiff, and keeps the value.
    fn piece(&mut self, piece: Piece) -> Result<(), Reason> {
        let (parts, length) = BrokenDownTime::parse_prefix(piece.text, self.rest)?;
        let (text, rest) = self.rest.split_at(length);
        self.rest = rest;
        let Some(code) = piece.code else { return Ok(()) };
        require_whole_year(piece, text)?;
        if let Some((field, value)) = field_in(&parts, code) {
            self.fields.add(field, value);
        }
        if let Some(offset) = parts.offset() {
            set_once(&mut self.offset, offset, "offsets")?;
        }
        if let Some(name) = parts.iana_time_zone() {
            let zone = zone_named(name).ok_or_else(|| format!("there is no zone {name:?}"))?;
            set_once(&mut self.zone, zone, "zones")?;
        }
        Ok(())
    }
}

fn set_once<T: PartialEq>(place: &mut Option<T>, value: T, plural: &str) -> Result<(), Reason> {
    if place.as_ref().is_some_and(|earlier| *earlier != value) {
        return Err(format!("it has two different {plural}").into());
    }
    *place = Some(value);
    Ok(())
}

/// Refuses a year with too few digits, which would turn `24` into the year 24. A field that asks
/// for no zeros, or for a width, is taken at its word.
fn require_whole_year(field: Piece, text: &str) -> Result<(), Reason> {
    let (wanted, advice) = match field.code {
        Some('Y') => (4, ". For a year of two digits, use %y"),
        Some('G') => (4, ". For a year of two digits, use %g"),
        Some('y' | 'g') => (2, ""),
        _ => return Ok(()),
    };
    let is_free = matches!(field.flag(), Some('-' | '_')) || field.width().is_some();
    if is_free || text.bytes().filter(u8::is_ascii_digit).count() == wanted {
        return Ok(());
    }
    Err(format!("{} expects {wanted} digits, not {:?}{advice}", field.text, text.trim()).into())
}

/// The field that a code stands for, and the value that jiff has read for it.
fn field_in(parts: &BrokenDownTime, code: char) -> Option<(Field, i32)> {
    Some(match code {
        'Y' => (Field::Year, parts.year()?.into()),
        'C' => (Field::Century, (parts.year()? / 100).into()),
        'y' => (Field::YearOfCentury, (parts.year()? % 100).into()),
        'G' => (Field::IsoYear, parts.iso_week_year()?.into()),
        'g' => (Field::IsoYearOfCentury, (parts.iso_week_year()? % 100).into()),
        'm' | 'B' | 'b' | 'h' => (Field::Month, parts.month()?.into()),
        'd' | 'e' => (Field::Day, parts.day()?.into()),
        'j' => (Field::DayOfYear, parts.day_of_year()?.into()),
        'V' => (Field::IsoWeek, parts.iso_week()?.into()),
        'U' => (Field::SundayWeek, parts.sunday_based_week()?.into()),
        'W' => (Field::MondayWeek, parts.monday_based_week()?.into()),
        'A' | 'a' | 'u' | 'w' => (Field::Weekday, parts.weekday()?.to_monday_zero_offset().into()),
        'H' | 'k' => (Field::Hour, parts.hour()?.into()),
        'I' | 'l' => (Field::HourOfHalfDay, (parts.hour()? % 12).into()),
        'p' | 'P' => (Field::HalfDay, if parts.meridiem()? == Meridiem::PM { 1 } else { 0 }),
        'M' => (Field::Minute, parts.minute()?.into()),
        'S' => (Field::Second, parts.second()?.into()),
        'f' | 'N' => (Field::Nanosecond, parts.subsec_nanosecond()?),
        _ => return None,
    })
}
