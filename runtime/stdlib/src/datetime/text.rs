//! Dates and times as text.

use brevi_runtime::{Kind, R, Raised, Str, V, bail, error, name, ops, system};
use brevi_text::utf8;

use super::civil::{Clock, Day, SECOND};
use super::delta::Delta;
use super::zone::{self, Fixed};

/// As `+HH:MM`, with seconds and a fraction only if it has them.
pub fn offset(ahead: Option<i64>, separator: &str) -> String {
    let Some(ahead) = ahead else { return String::new() };
    let (sign, Clock { hour, minute, second, microsecond, .. }) =
        (if ahead < 0 { '-' } else { '+' }, Clock::at(ahead.abs()));
    let minutes = format!("{sign}{hour:02}{separator}{minute:02}");
    match (second, microsecond) {
        (0, 0) => minutes,
        (_, 0) => format!("{minutes}{separator}{second:02}"),
        _ => format!("{minutes}{separator}{second:02}.{microsecond:06}"),
    }
}

/// `moment` is what the zone is asked about.
pub fn iso_clock(clock: Clock, precision: &str, zone: &V, moment: &V) -> R<String> {
    let length = match precision {
        "hours" => 2,
        "minutes" => 5,
        "auto" if clock.microsecond == 0 => 8,
        "seconds" => 8,
        "milliseconds" => 12,
        "auto" | "microseconds" => 15,
        _ => bail!(ValueError, "Unknown timespec value"),
    };
    let mut text = format!("{:02}:{:02}:{:02}.{:06}", clock.hour, clock.minute, clock.second, clock.microsecond);
    text.truncate(length);
    Ok(text + &offset(zone::offset(zone, moment)?, ":"))
}

/// The arguments in a `repr`, up to the zone.
pub fn clock_arguments(clock: Clock) -> String {
    match clock {
        Clock { hour, minute, second: 0, microsecond: 0, .. } => format!("{hour}, {minute}"),
        Clock { hour, minute, second, microsecond: 0, .. } => format!("{hour}, {minute}, {second}"),
        Clock { hour, minute, second, microsecond, .. } => format!("{hour}, {minute}, {second}, {microsecond}"),
    }
}

/// The `fold` and `tzinfo` arguments in a `repr`.
pub fn keyword_arguments(clock: Clock, zone: &V) -> R<[String; 2]> {
    let zone = if zone.is_none() { String::new() } else { format!(", tzinfo={}", ops::repr(zone)?) };
    Ok([if clock.fold == 0 { "" } else { ", fold=1" }.into(), zone])
}

/// Fills in the directives that `time.strftime` lacks, and leaves it the rest.
pub fn strftime(format: &Str, fields: V, clock: Clock, zone: &V, moment: &V) -> R<V> {
    let (mut rest, mut filled) = (format.bytes(), Vec::with_capacity(format.size()));
    while let [first, tail @ ..] = rest {
        let (piece, tail) = if *first == b'%' { rest.split_at(rest.len().min(2)) } else { (&rest[..1], tail) };
        match piece {
            b"%f" => filled.extend(format!("{:06}", clock.microsecond).bytes()),
            b"%z" => filled.extend(offset(zone::offset(zone, moment)?, "").bytes()),
            b"%Z" => {
                for &byte in zone::name(zone, moment)?.downcast().map_or(&[][..], Str::bytes) {
                    filled.extend(std::iter::repeat_n(byte, if byte == b'%' { 2 } else { 1 }));
                }
            }
            _ => filled.extend_from_slice(piece),
        }
        rest = tail;
    }
    ops::call(&system::import_from("time", "strftime")?, &[Str::from_bytes(&filled).into(), fields])
}

/// `__format__`.
pub fn format(this: &V, spec: &Str) -> R<V> {
    if spec.is_empty() {
        ops::str(this).map(V::from)
    } else {
        ops::call_method(this, name!("strftime"), &[spec.into()])
    }
}

/// Reads ISO 8601. A step gives `None` for bad form; ranges are checked once the whole text is known to be good.
pub struct Parser<'a> {
    source: &'a V,
    rest: &'a [u8],
}

/// The hour, minute, second and microsecond, and the offset.
type Reading = ([i32; 4], Option<i64>);

impl<'a> Parser<'a> {
    pub fn new(source: &'a V) -> R<Parser<'a>> {
        match source.downcast::<Str>() {
            Some(text) if source.kind() == Kind::Str => Ok(Parser { source, rest: text.bytes() }),
            _ => bail!(TypeError, "fromisoformat: argument must be str"),
        }
    }

    pub fn date(mut self) -> R<Day> {
        self.day().filter(|_| self.rest.is_empty()).ok_or_else(|| self.invalid())?()
    }

    pub fn time(mut self) -> R<(Clock, V)> {
        self.eat(b'T');
        let (fields, offset) = self.reading().ok_or_else(|| self.invalid())?;
        let zone = zone_at(offset)?;
        Ok((clock_of(fields)?, zone))
    }

    pub fn date_and_time(mut self) -> R<(Day, Clock, V)> {
        let (date, time) = self.rest.split_at_checked(date_length(self.rest)).ok_or_else(|| self.invalid())?;
        self.rest = date;
        let day = self.day().filter(|_| self.rest.is_empty()).ok_or_else(|| self.invalid())?;
        let Some(&separator) = time.first() else { return Ok((day()?, Clock::default(), V::NONE)) };
        self.rest = time.get(utf8::width(separator)..).unwrap_or_default();
        let (fields, offset) = self.reading().ok_or_else(|| self.invalid())?;
        let zone = zone_at(offset)?;
        Ok((day()?, clock_of(fields)?, zone))
    }

    fn invalid(&self) -> Raised {
        ops::repr(self.source)
            .map_or_else(|raised| raised, |shown| error!(ValueError, "Invalid isoformat string: {shown}"))
    }

    fn eat(&mut self, byte: u8) -> bool {
        self.rest.strip_prefix(&[byte]).map(|rest| self.rest = rest).is_some()
    }

    fn number(&mut self, digits: usize) -> Option<i32> {
        let digits = self.rest.split_off(..digits).filter(|digits| digits.iter().all(u8::is_ascii_digit))?;
        Some(digits.iter().fold(0, |number, digit| number * 10 + i32::from(digit - b'0')))
    }

    /// The result checks the day's range.
    fn day(&mut self) -> Option<impl FnOnce() -> R<Day> + use<>> {
        let (year, has_dashes, is_week, middle) = (self.number(4)?, self.eat(b'-'), self.eat(b'W'), self.number(2)?);
        let last = match () {
            () if is_week && self.rest.is_empty() => 1,
            () if has_dashes && !self.eat(b'-') => return None,
            () => self.number(if is_week { 1 } else { 2 })?,
        };
        let ordinal = if is_week { Some(Day::ordinal_in_week(year, middle, last).ok()?) } else { None };
        Some(move || ordinal.map_or_else(|| Day::new(year, middle, last), Day::from_ordinal))
    }

    fn clock(&mut self) -> Option<[i32; 4]> {
        let mut fields = [self.number(2)?, 0, 0, 0];
        let has_colons = self.rest.starts_with(b":");
        for field in &mut fields[1..3] {
            if !if has_colons { self.eat(b':') } else { self.rest.first().is_some_and(u8::is_ascii_digit) } {
                break;
            }
            *field = self.number(2)?;
        }
        if self.eat(b'.') || self.eat(b',') {
            let digits = self.rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
            let kept = digits.clamp(1, 6);
            fields[3] = self.number(kept)? * 10_i32.pow(6 - kept as u32);
            self.rest = &self.rest[digits - kept..];
        }
        Some(fields)
    }

    fn reading(&mut self) -> Option<Reading> {
        let fields = self.clock()?;
        let offset = match self.rest.split_off_first() {
            None => None,
            Some(b'Z') => Some(0),
            Some(sign @ (b'+' | b'-')) => {
                let [hours, minutes, seconds, fraction] = self.clock()?.map(i64::from);
                let seconds = (hours * 60 + minutes) * 60 + seconds;
                let ahead = if seconds == 0 { 0 } else { seconds * SECOND + fraction };
                Some(if *sign == b'-' { -ahead } else { ahead })
            }
            Some(_) => return None,
        };
        self.rest.is_empty().then_some((fields, offset))
    }
}

fn zone_at(offset: Option<i64>) -> R<V> {
    offset.map(|ahead| Fixed::checked(Delta::new(ahead), None)).transpose().map(V::from)
}

fn clock_of([hour, minute, second, microsecond]: [i32; 4]) -> R<Clock> {
    Clock::default().with([hour, minute, second, microsecond, 0].map(Some))
}

/// Where the date ends. Any character may follow it, so a week with no day is told apart by what comes later.
fn date_length(text: &[u8]) -> usize {
    match text.get(4..).unwrap_or_default() {
        [b'-', b'W', _, _, b'-', _, b'0'..=b'9', ..] => 8,
        [b'-', b'W', _, _, b'-', ..] => 10,
        [b'-', b'W', ..] => 8,
        [b'-', ..] => 10,
        [b'W', _, _, rest @ ..] => match rest.iter().take_while(|byte| byte.is_ascii_digit()).count() {
            digits @ ..=1 => 7 + digits,
            digits => 8 - digits % 2,
        },
        _ => 8,
    }
}
