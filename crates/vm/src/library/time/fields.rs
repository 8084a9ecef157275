//! The values that a text gives for the fields of a format, and the local time that they mean.
//!
//! Some of the fields determine the time. Then every field is checked against it, so none is
//! ignored.

use jiff::civil::{Date, DateTime, Time, Weekday};
use jiff::fmt::strtime::BrokenDownTime;

/// Why a text is not a time.
pub(super) type Reason = Box<dyn std::error::Error>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Field {
    Year,
    Century,
    YearOfCentury,
    IsoYear,
    IsoYearOfCentury,
    Month,
    Day,
    DayOfYear,
    IsoWeek,
    SundayWeek,
    MondayWeek,
    /// From 0 for Monday.
    Weekday,
    Hour,
    /// From 0 to 11.
    HourOfHalfDay,
    /// 0 for AM, and 1 for PM.
    HalfDay,
    Minute,
    Second,
    Nanosecond,
}

impl Field {
    fn name(self) -> &'static str {
        match self {
            Field::Year | Field::YearOfCentury => "year",
            Field::Century => "century",
            Field::IsoYear | Field::IsoYearOfCentury => "ISO year",
            Field::Month => "month",
            Field::Day => "day",
            Field::DayOfYear => "day of the year",
            Field::IsoWeek | Field::SundayWeek | Field::MondayWeek => "week",
            Field::Weekday => "weekday",
            Field::Hour | Field::HourOfHalfDay => "hour",
            Field::HalfDay => "AM or PM",
            Field::Minute => "minute",
            Field::Second => "second",
            Field::Nanosecond => "fraction of a second",
        }
    }

    fn value_at(self, time: DateTime) -> i32 {
        let week_from = |first: Weekday| {
            (i32::from(time.day_of_year()) + 6 - i32::from(time.weekday().since(first))) / 7
        };
        match self {
            Field::Year => time.year().into(),
            Field::Century => (time.year() / 100).into(),
            Field::YearOfCentury => (time.year() % 100).into(),
            Field::IsoYear => time.iso_week_date().year().into(),
            Field::IsoYearOfCentury => (time.iso_week_date().year() % 100).into(),
            Field::Month => time.month().into(),
            Field::Day => time.day().into(),
            Field::DayOfYear => time.day_of_year().into(),
            Field::IsoWeek => time.iso_week_date().week().into(),
            Field::SundayWeek => week_from(Weekday::Sunday),
            Field::MondayWeek => week_from(Weekday::Monday),
            Field::Weekday => time.weekday().to_monday_zero_offset().into(),
            Field::Hour => time.hour().into(),
            Field::HourOfHalfDay => (time.hour() % 12).into(),
            Field::HalfDay => (time.hour() / 12).into(),
            Field::Minute => time.minute().into(),
            Field::Second => time.second().into(),
            Field::Nanosecond => time.subsec_nanosecond(),
        }
    }
}

/// Each field that was read, with its value. A field may come more than once.
#[derive(Default)]
pub(super) struct Fields(Vec<(Field, i32)>);

impl Fields {
    pub fn add(&mut self, field: Field, value: i32) {
        self.0.push((field, value));
    }

    pub fn get(&self, wanted: Field) -> Option<i32> {
        self.0.iter().find(|&&(field, _)| field == wanted).map(|&(_, value)| value)
    }

    fn has(&self, field: Field) -> bool {
        self.get(field).is_some()
    }

    /// Fails unless every field has the value that it has at `time`.
    pub fn check(&self, time: DateTime) -> Result<(), Reason> {
        let agrees = |&(field, value): &(Field, i32)| {
            // Beside AM or PM, `%H` is often written for `%I`.
            let is_of_half_day =
                field == Field::Hour && self.has(Field::HalfDay) && (1..=12).contains(&value);
            field.value_at(time) == value
                || is_of_half_day && i32::from(time.hour()) % 12 == value % 12
        };
        match self.0.iter().find(|it| !agrees(it)) {
            None => Ok(()),
            Some((field, _)) => {
                Err(format!("its {} doesn't agree with the rest, which gives {time}", field.name())
                    .into())
            }
        }
    }

    /// The first local time that has these fields.
    pub fn local_time(&self) -> Result<DateTime, Reason> {
        let time = self.date()?.to_datetime(self.time_of_day()?);
        self.check(time).map(|()| time)
    }

    /// A year from all its digits, or else from its last two.
    fn year(&self, whole: Field, of_century: Field) -> Option<i16> {
        let year = match (self.get(whole), self.get(Field::Century), self.get(of_century)) {
            (Some(year), ..) => year,
            (None, Some(century), Some(year)) => 100 * century + year,
            // As POSIX says.
            (None, None, Some(year)) => year + if year < 69 { 2000 } else { 1900 },
            (None, _, None) => return None,
        };
        Some(year as i16)
    }

    /// The date that the fields name. jiff is given just one way to name the day. A week, a month,
    /// a year or a century by itself means its first day.
    fn date(&self) -> Result<Date, Reason> {
        let small = |field| self.get(field).map(|value| value as i8);
        let year = self.year(Field::Year, Field::YearOfCentury);
        let iso_year = self.year(Field::IsoYear, Field::IsoYearOfCentury);
        let century = self.get(Field::Century).filter(|_| iso_year.is_none());
        let year = year.or(century.map(|century| 100 * century as i16));
        if let (Some(year), Some(month), Some(day)) = (year, small(Field::Month), small(Field::Day))
        {
            return Ok(Date::new(year, month, day)?);
        }
        let weekday = small(Field::Weekday).map(Weekday::from_monday_zero_offset).transpose()?;
        let mut parts = BrokenDownTime::default();
        parts.set_year(year)?;
        if year.is_some() && self.has(Field::DayOfYear) {
            parts.set_day_of_year(self.get(Field::DayOfYear).map(|day| day as i16))?;
        } else if iso_year.is_some() && self.has(Field::IsoWeek) {
            parts.set_iso_week_year(iso_year)?;
            parts.set_iso_week(small(Field::IsoWeek))?;
            parts.set_weekday(weekday.or(Some(Weekday::Monday)));
        } else if year.is_none() {
            return Err("the format must give the year, or %G and %V".into());
        } else if weekday.is_none()
            && small(Field::SundayWeek).or(small(Field::MondayWeek)) == Some(0)
        {
            parts.set_day_of_year(Some(1))?;
        } else if self.has(Field::SundayWeek) {
            parts.set_sunday_based_week(small(Field::SundayWeek))?;
            parts.set_weekday(weekday.or(Some(Weekday::Sunday)));
        } else if self.has(Field::MondayWeek) {
            parts.set_monday_based_week(small(Field::MondayWeek))?;
            parts.set_weekday(weekday.or(Some(Weekday::Monday)));
        } else if self.has(Field::IsoWeek) {
            return Err("the ISO week %V needs the ISO year %G".into());
        } else if self.has(Field::Day) {
            return Err("a day needs its month".into());
        } else if weekday.is_some() {
            return Err("a weekday needs its week or its date".into());
        } else {
            parts.set_month(small(Field::Month).or(Some(1)))?;
            parts.set_day(Some(1))?;
        }
        Ok(parts.to_date()?)
    }

    fn time_of_day(&self) -> Result<Time, Reason> {
        let hour =
            match (self.get(Field::Hour), self.get(Field::HourOfHalfDay), self.get(Field::HalfDay))
            {
                (Some(hour), _, Some(half)) | (None, Some(hour), Some(half)) => {
                    Some(12 * half + hour % 12)
                }
                (hour, None, None) | (hour @ Some(_), Some(_), None) => hour,
                (None, Some(_), None) => {
                    return Err("an hour from 1 to 12 needs %p, for AM or PM".into());
                }
                (None, None, Some(_)) => return Err("AM or PM needs an hour".into()),
            };
        let mut parts = BrokenDownTime::default();
        parts.set_hour(hour.map(|hour| hour as i8))?;
        parts.set_minute(self.get(Field::Minute).map(|minute| minute as i8))?;
        parts.set_second(self.get(Field::Second).map(|second| second as i8))?;
        parts.set_subsec_nanosecond(self.get(Field::Nanosecond))?;
        Ok(parts.to_time()?)
    }
}
