//! Moments in time, and their local times in a zone.

use jiff::civil::{self, DateTime};
use jiff::tz::{Offset, TimeZone, TimeZoneDatabase};
use jiff::{SignedDuration, Timestamp};

const EPOCH: DateTime = civil::datetime(1970, 1, 1, 0, 0, 0, 0);

pub(super) const NANOSECONDS_PER_SECOND: i32 = 1_000_000_000;

/// A day, which is more than any zone's offset from UTC.
const DAY_SECONDS: i64 = 86_400;

pub(super) fn zone_named(name: &str) -> Option<TimeZone> {
    TimeZoneDatabase::bundled().get(name).ok().filter(|zone| !zone.is_unknown())
}

/// A time since 1970. Unlike jiff's `Timestamp`, it reaches the last day of the year 9999, and its
/// fraction counts forward before 1970 too.
#[derive(Clone, Copy)]
pub(super) struct Moment {
    /// The whole seconds, rounded down.
    pub seconds: i64,
    pub nanoseconds: i32,
}

impl Moment {
    /// Rounds to a microsecond, which is about the precision that a number has for recent times.
    pub fn from_number(number: f64) -> Option<Moment> {
        let whole = Some(number.floor()).filter(|whole| whole.abs() < 1e12)?;
        let microseconds = ((number - whole) * 1e6).round() as i32;
        Some(Moment {
            seconds: whole as i64 + i64::from(microseconds / 1_000_000),
            nanoseconds: microseconds % 1_000_000 * 1000,
        })
    }

    /// The nearest number.
    pub fn to_number(self) -> f64 {
        if self.nanoseconds == 0 {
            return self.seconds as f64;
        }
        // Adding the fraction to the seconds would round twice.
        let total = i128::from(self.seconds) * i128::from(NANOSECONDS_PER_SECOND);
        let text = format!("{}e-9", total + i128::from(self.nanoseconds));
        text.parse().expect("it is the text of a number")
    }

    /// The moment that is as far from 1970 on the other side.
    pub fn negated(self) -> Moment {
        match self.nanoseconds {
            0 => Moment { seconds: -self.seconds, nanoseconds: 0 },
            nanoseconds => Moment {
                seconds: -self.seconds - 1,
                nanoseconds: NANOSECONDS_PER_SECOND - nanoseconds,
            },
        }
    }

    /// The moment at which a zone's clocks show `local`. If they show it twice it is the first, and
    /// if they skip it, it is read by the offset from before the change.
    ///
    /// This asks only for the offset at a moment. jiff's own search can apply a zone's latest rule
    /// to the hours before that rule began, as in America/Nuuk in October 2023.
    pub fn of_local(local: DateTime, zone: &TimeZone) -> Moment {
        let as_utc = local.with().subsec_nanosecond(0).build().expect("zero is in range");
        let as_utc = as_utc.duration_since(EPOCH).as_secs();
        let offset_at = |seconds| i64::from(zone.to_offset(timestamp(seconds)).seconds());
        let mut offsets = [-DAY_SECONDS, 0, DAY_SECONDS].map(|shift| offset_at(as_utc + shift));
        // The greatest offset gives the earliest moment.
        offsets.sort_by(|left, right| right.cmp(left));
        let shown = offsets.into_iter().find(|&offset| offset_at(as_utc - offset) == offset);
        let offset = shown.unwrap_or_else(|| offset_at(as_utc - offsets[0]));
        Moment { seconds: as_utc - offset, nanoseconds: local.subsec_nanosecond() }
    }

    pub fn offset_in(self, zone: &TimeZone) -> Offset {
        zone.to_offset(timestamp(self.seconds))
    }

    /// The zone's short name at this moment, such as `CEST`.
    pub fn abbreviation_in(self, zone: &TimeZone) -> String {
        zone.to_offset_info(timestamp(self.seconds)).abbreviation().to_owned()
    }

    /// What clocks with this offset show, if their year is from -9999 to 9999.
    pub fn local(self, offset: Offset) -> Option<DateTime> {
        let seconds = self.seconds.checked_add(offset.seconds().into())?;
        EPOCH.checked_add(SignedDuration::new(seconds, self.nanoseconds)).ok()
    }
}

/// The nearest of jiff's timestamps. No zone changes its offset in the days that they lack.
fn timestamp(seconds: i64) -> Timestamp {
    let nearest_end = if seconds < 0 { Timestamp::MIN } else { Timestamp::MAX };
    Timestamp::from_second(seconds).unwrap_or(nearest_end)
}
