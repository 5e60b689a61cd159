//! Days of the calendar and times on a clock. Spans and instants are counts of microseconds.

use std::fmt;

use brevi_runtime::{R, V, bail, error};

pub const SECOND: i64 = 1_000_000;
pub const DAY: i64 = 86_400 * SECOND;
/// The ordinal of 1970-01-01.
pub const UNIX_EPOCH: i64 = 719_163;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Day {
    pub year: u16,
    pub month: u8,
    pub day: u8,
}

impl Day {
    pub const FIRST: Day = Day { year: 1, month: 1, day: 1 };
    pub const LAST: Day = Day { year: 9999, month: 12, day: 31 };

    pub fn new(year: i32, month: i32, day: i32) -> R<Day> {
        if !(1..=9999).contains(&year) {
            bail!(ValueError, "year {year} is out of range");
        } else if !(1..=12).contains(&month) {
            bail!(ValueError, "month must be in 1..12");
        } else if !(1..=datealgo::days_in_month(year, month as u8).into()).contains(&day) {
            bail!(ValueError, "day is out of range for month");
        }
        Ok(Day { year: year as u16, month: month as u8, day: day as u8 })
    }

    /// For an ordinal that the program gave, whose year is named if it is out of range.
    pub fn from_ordinal(ordinal: i64) -> R<Day> {
        const CYCLE: i64 = 146_097;
        let days = ordinal - UNIX_EPOCH;
        let (year, month, day) = datealgo::rd_to_date(days.rem_euclid(CYCLE) as i32);
        let year = i32::try_from(i64::from(year) + 400 * days.div_euclid(CYCLE));
        Day::new(year.map_err(|_| std::io::Error::from_raw_os_error(libc::EOVERFLOW))?, month.into(), day.into())
    }

    /// For the result of arithmetic.
    pub fn reached(ordinal: i64) -> R<Day> {
        let is_valid = (1..=Day::LAST.ordinal()).contains(&ordinal);
        if is_valid { Day::from_ordinal(ordinal) } else { Err(error!(OverflowError, "date value out of range")) }
    }

    /// The ordinal of a day of an ISO week, or what is wrong with it.
    pub fn ordinal_in_week(year: i32, week: i32, weekday: i32) -> Result<i64, String> {
        if !(1..=9999).contains(&year) {
            Err(format!("Year is out of range: {year}"))
        } else if !(1..=datealgo::isoweeks_in_year(year).into()).contains(&week) {
            Err(format!("Invalid week: {week}"))
        } else if !(1..=7).contains(&weekday) {
            Err(format!("Invalid day: {weekday} (range is [1, 7])"))
        } else {
            Ok(i64::from(datealgo::isoweekdate_to_rd((year, week as u8, weekday as u8))) + UNIX_EPOCH)
        }
    }

    pub fn ordinal(self) -> i64 {
        i64::from(datealgo::date_to_rd((self.year.into(), self.month, self.day))) + UNIX_EPOCH
    }

    /// Monday is 0.
    pub fn weekday(self) -> i64 {
        (self.ordinal() + 6) % 7
    }

    pub fn iso_week(self) -> (i32, u8, u8) {
        datealgo::rd_to_isoweekdate((self.ordinal() - UNIX_EPOCH) as i32)
    }

    pub fn fields(self) -> [V; 3] {
        [self.year.into(), self.month.into(), self.day.into()]
    }

    /// As it is pickled and hashed.
    pub fn state(self) -> [u8; 4] {
        let [high, low] = self.year.to_be_bytes();
        [high, low, self.month, self.day]
    }

    pub fn from_state([high, low, month, day]: [u8; 4]) -> R<Day> {
        Day::new(u16::from_be_bytes([high, low]).into(), month.into(), day.into())
    }
}

impl fmt::Display for Day {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:04}-{:02}-{:02}", self.year, self.month, self.day)
    }
}

#[derive(Clone, Copy, Default)]
pub struct Clock {
    pub hour: u8,
    pub minute: u8,
    pub second: u8,
    /// 1 for the second time that a clock shows this, after it was put back.
    pub fold: u8,
    pub microsecond: u32,
}

impl Clock {
    pub const LAST: Clock = Clock { hour: 23, minute: 59, second: 59, fold: 0, microsecond: 999_999 };

    /// This clock with some of its hour, minute, second, microsecond and fold changed.
    pub fn with(self, changes: [Option<i32>; 5]) -> R<Clock> {
        let field = |index: usize, old: u32, name: &str, most: u32| match changes[index] {
            Some(new) if new as u32 > most => Err(error!(ValueError, "{name} must be in 0..{most}")),
            new => Ok(new.map_or(old, |new| new as u32)),
        };
        Ok(Clock {
            hour: field(0, self.hour.into(), "hour", 23)? as u8,
            minute: field(1, self.minute.into(), "minute", 59)? as u8,
            second: field(2, self.second.into(), "second", 59)? as u8,
            microsecond: field(3, self.microsecond, "microsecond", 999_999)?,
            fold: match changes[4] {
                None => self.fold,
                Some(fold @ 0..=1) => fold as u8,
                Some(_) => bail!(ValueError, "fold must be either 0 or 1"),
            },
        })
    }

    /// What the clock shows at an instant.
    pub fn at(instant: i64) -> Clock {
        let within = instant.rem_euclid(DAY);
        let (seconds, microsecond) = (within / SECOND, (within % SECOND) as u32);
        Clock {
            hour: (seconds / 3600) as u8,
            minute: (seconds / 60 % 60) as u8,
            second: (seconds % 60) as u8,
            fold: 0,
            microsecond,
        }
    }

    pub fn since_midnight(self) -> i64 {
        let seconds = (i64::from(self.hour) * 60 + i64::from(self.minute)) * 60 + i64::from(self.second);
        seconds * SECOND + i64::from(self.microsecond)
    }

    pub fn fields(self) -> [V; 4] {
        [self.hour.into(), self.minute.into(), self.second.into(), self.microsecond.into()]
    }

    /// As it is pickled and hashed, without the fold.
    pub fn state(self) -> [u8; 6] {
        let [_, high, middle, low] = self.microsecond.to_be_bytes();
        [self.hour, self.minute, self.second, high, middle, low]
    }

    pub fn from_state([hour, minute, second, high, middle, low]: [u8; 6], fold: u8) -> R<Clock> {
        let microsecond = i32::from_be_bytes([0, high, middle, low]);
        Clock::default().with([hour.into(), minute.into(), second.into(), microsecond, fold.into()].map(Some))
    }

    /// The bit that a pickle of this protocol sets in one byte of the state.
    pub fn fold_bit(self, protocol: i32) -> u8 {
        if protocol > 3 { self.fold << 7 } else { 0 }
    }
}
