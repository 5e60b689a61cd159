//! `datetime`.

use brevi_runtime::{
    BinaryOp, Class, ClassDef, CompareOp, Header, Object, R, Ref, Str, V, bail, binary_operators, builtins, error,
    name, ops, rich_comparisons, system,
};

use super::civil::{Clock, DAY, Day, SECOND, UNIX_EPOCH};
use super::date::{self, DATE, Moment};
use super::delta::Delta;
use super::time::{self, TIME, Time, clock_attributes};
use super::{local, text, zone};

pub static DATETIME: ClassDef = ClassDef::of::<Moment>("datetime.datetime")
    .bases(&[&DATE])
    .subclassable()
    .builtins(&[DateTime::BUILTINS, DateTime::COMPARISONS, DateTime::OPERATORS, DateTime::CLOCK])
    .setup(|class| {
        class.dict().set_str(name!("min"), create(class, Day::FIRST, Clock::default(), V::NONE));
        class.dict().set_str(name!("max"), create(class, Day::LAST, Clock::LAST, V::NONE));
        class.dict().set_str(name!("resolution"), Delta::new(1));
    });

fn create(class: &Class, date: Day, clock: Clock, zone: V) -> V {
    Ref::with_class(class, Moment { header: Header::new(), date, clock, zone }).into()
}

/// Like `create`, but through the constructor of a subclass, to which CPython 3.11 passes no fold.
fn construct(class: &Class, date: Day, clock: Clock, zone: V) -> R<V> {
    if class.is(&DATETIME) {
        return Ok(create(class, date, clock, zone));
    }
    let fields: Vec<V> = date.fields().into_iter().chain(clock.fields()).chain([zone]).collect();
    ops::call(&class.borrowed(), &fields)
}

/// `seconds` are from 1970, on the result's own clock.
fn from_seconds(class: &Class, (seconds, fraction): (i64, i64), is_folded: bool, zone: V) -> R<V> {
    let date = Day::from_ordinal(seconds.div_euclid(DAY / SECOND) + UNIX_EPOCH)?;
    construct(class, date, Clock { fold: is_folded.into(), ..Clock::at(seconds * SECOND + fraction) }, zone)
}

fn from_timestamp(class: &Class, (utc, fraction): (i64, i64), zone: Option<V>) -> R<V> {
    let Some(zone) = zone::checked(zone.into())?.non_none() else {
        let (wall, is_folded) = local::to_wall(utc)?;
        return from_seconds(class, (wall, fraction), is_folded, V::NONE);
    };
    ops::call_method(&zone, name!("fromutc"), &[from_seconds(class, (utc, fraction), false, zone.clone())?])
}

impl Moment {
    /// What its own clock shows, counted from the day before the first.
    fn reading(&self) -> i64 {
        self.date.ordinal() * DAY + self.clock.since_midnight()
    }

    fn offset(&self) -> R<Option<i64>> {
        zone::offset(&self.zone, &self.borrowed())
    }

    fn offset_with_fold(&self, fold: u8) -> R<Option<i64>> {
        if fold == self.clock.fold || self.zone.is_none() {
            return self.offset();
        }
        zone::offset(&self.zone, &create(self.class(), self.date, Clock { fold, ..self.clock }, self.zone.clone()))
    }

    /// Its timestamp in whole seconds, if it is in the system's zone.
    fn local_seconds(&self) -> R<i64> {
        local::to_utc(self.reading() / SECOND - UNIX_EPOCH * (DAY / SECOND), self.clock.fold != 0)
    }

    pub fn later(&self, span: i128) -> R<V> {
        let reading = i64::try_from(i128::from(self.reading()) + span).unwrap_or(0);
        construct(self.class(), Day::reached(reading.div_euclid(DAY))?, Clock::at(reading), self.zone.clone())
    }
}

/// Two moments in one zone are compared and subtracted as their clocks read.
fn offsets(left: &Moment, right: &Moment) -> R<[Option<i64>; 2]> {
    Ok(if left.zone.is(&right.zone) { [None, None] } else { [left.offset()?, right.offset()?] })
}

fn operate(op: BinaryOp, left: &V, right: &V) -> R<V> {
    match (op, Moment::with_clock(left), Moment::with_clock(right), right.downcast::<Delta>()) {
        (BinaryOp::Add, Some(start), _, Some(delta)) => start.later(delta.span()),
        (BinaryOp::Add, None, Some(_), _) => operate(op, right, left),
        (BinaryOp::Sub, Some(start), _, Some(delta)) => start.later(-delta.span()),
        (BinaryOp::Sub, Some(end), Some(start), _) => match offsets(end, start)? {
            [Some(_), None] | [None, Some(_)] => {
                bail!(TypeError, "can't subtract offset-naive and offset-aware datetimes")
            }
            [end_ahead, start_ahead] => {
                Ok(Delta::new(end.reading() - end_ahead.unwrap_or(0) - start.reading() + start_ahead.unwrap_or(0))
                    .into())
            }
        },
        _ => Ok(V::NOT_IMPLEMENTED),
    }
}

fn compare(op: CompareOp, this: &Moment, other: &V) -> R<V> {
    let is_equality = matches!(op, CompareOp::Eq | CompareOp::Ne);
    let Some(other) = Moment::with_clock(other) else {
        return match other.downcast::<Moment>() {
            None => Ok(V::NOT_IMPLEMENTED),
            Some(_) if is_equality => Ok((op == CompareOp::Ne).into()),
            Some(_) => bail!(TypeError, "can't compare {} to {}", this.class().display_name(), other.class_name()),
        };
    };
    let offsets = offsets(this, other)?;
    // A moment whose offset depends on its fold equals none in another zone, or hashes could not agree.
    if is_equality && !this.zone.is(&other.zone) {
        for (moment, offset) in [this, other].into_iter().zip(offsets) {
            if moment.offset_with_fold(1 - moment.clock.fold)? != offset {
                return Ok((op == CompareOp::Ne).into());
            }
        }
    }
    time::compare_readings(op, [this.reading(), other.reading()], offsets, "datetimes").map(V::bool)
}

fn state(this: &Moment) -> [u8; 10] {
    let mut state = [0; 10];
    state[..4].copy_from_slice(&this.date.state());
    state[4..].copy_from_slice(&this.clock.state());
    state
}

struct DateTime;

rich_comparisons!(DateTime, &Moment, compare);
binary_operators!(DateTime, operate; Add __add__ __radd__, Sub __sub__ __rsub__);
clock_attributes!(DateTime, &Moment, Moment::to_value);

#[builtins]
impl DateTime {
    #[allow(clippy::too_many_arguments)]
    fn __new__(
        class: &Class,
        #[keyword] year: Option<&V>,
        month: Option<&V>,
        day: Option<&V>,
        hour: Option<i32>,
        minute: Option<i32>,
        second: Option<i32>,
        microsecond: Option<i32>,
        tzinfo: Option<V>,
        #[keyword_only] fold: Option<i32>,
    ) -> R<V> {
        if let Some([high, low, marked_month, day, clock @ ..]) = date::pickled::<10>(year) {
            let date = Day::from_state([high, low, marked_month & 0x7f, day])?;
            return Ok(create(class, date, Clock::from_state(clock, marked_month >> 7)?, time::pickled_zone(month)?));
        }
        let date = date::from_arguments(year, month, day)?;
        let clock = Clock::default().with([hour, minute, second, microsecond, fold])?;
        Ok(create(class, date, clock, zone::checked(tzinfo.into())?))
    }

    fn now(class: &Class, #[keyword] tz: Option<V>) -> R<V> {
        from_timestamp(class, local::now(), tz)
    }

    fn utcnow(class: &Class) -> R<V> {
        from_seconds(class, local::now(), false, V::NONE)
    }

    fn fromtimestamp(class: &Class, #[keyword] timestamp: &V, tz: Option<V>) -> R<V> {
        from_timestamp(class, local::split(timestamp, f64::round_ties_even)?, tz)
    }

    fn utcfromtimestamp(class: &Class, timestamp: &V) -> R<V> {
        from_seconds(class, local::split(timestamp, f64::round_ties_even)?, false, V::NONE)
    }

    fn fromisoformat(class: &Class, text: &V) -> R<V> {
        text::Parser::new(text)?.date_and_time().and_then(|(date, clock, zone)| construct(class, date, clock, zone))
    }

    fn strptime(class: &Class, text: &Str, format: &Str) -> R<V> {
        ops::call(&system::import_from("_strptime", "_strptime_datetime")?, &[class.into(), text.into(), format.into()])
    }

    fn combine(class: &Class, #[keyword] date: &V, time: &V, tzinfo: Option<V>) -> R<V> {
        let refuse = |position: u8, kind: &str, value: &V| {
            error!(TypeError, "combine() argument {position} must be datetime.{kind}, not {}", value.class_name())
        };
        let date = date.downcast::<Moment>().ok_or_else(|| refuse(1, "date", date))?.date;
        let time = time.downcast::<Time>().ok_or_else(|| refuse(2, "time", time))?;
        construct(class, date, time.clock, zone::checked(tzinfo.unwrap_or_else(|| time.zone.clone()))?)
    }

    #[allow(clippy::too_many_arguments)]
    fn replace(
        this: &Moment,
        #[keyword] year: Option<i32>,
        month: Option<i32>,
        day: Option<i32>,
        hour: Option<i32>,
        minute: Option<i32>,
        second: Option<i32>,
        microsecond: Option<i32>,
        tzinfo: Option<V>,
        #[keyword_only] fold: Option<i32>,
    ) -> R<V> {
        let (date, clock) =
            (this.changed_date(year, month, day)?, this.clock.with([hour, minute, second, microsecond, fold])?);
        Ok(create(this.class(), date, clock, zone::checked(tzinfo.unwrap_or_else(|| this.zone.clone()))?))
    }

    fn astimezone(this: &Moment, #[keyword] tz: Option<V>) -> R<V> {
        let target = zone::checked(tz.into())?;
        if !target.is_none() && target.is(&this.zone) {
            return Ok(this.to_value());
        }
        let ahead = this.offset()?.map_or_else(|| local::offset_at(this.local_seconds()?).map(|it| it * SECOND), Ok)?;
        let utc = this.reading() - ahead;
        let date = Day::reached(utc.div_euclid(DAY))?;
        let own_zone = || local::zone_at(utc / SECOND - UNIX_EPOCH * (DAY / SECOND)).map(V::from);
        let target = target.non_none().map_or_else(own_zone, Ok)?;
        ops::call_method(&target, name!("fromutc"), &[construct(this.class(), date, Clock::at(utc), target.clone())?])
    }

    fn timestamp(this: &Moment) -> R<V> {
        match this.offset()? {
            Some(ahead) => {
                ops::binary(BinaryOp::TrueDiv, &(this.reading() - ahead - UNIX_EPOCH * DAY).into(), &SECOND.into())
            }
            None if this.zone.is_none() => {
                Ok((this.local_seconds()? as f64 + f64::from(this.clock.microsecond) / 1e6).into())
            }
            None => bail!(TypeError, "can't subtract offset-naive and offset-aware datetimes"),
        }
    }

    fn date(this: &Moment) -> V {
        Moment::midnight(DATE.class(), this.date)
    }

    fn time(this: &Moment) -> V {
        Time::create(TIME.class(), this.clock, V::NONE)
    }

    fn timetz(this: &Moment) -> V {
        Time::create(TIME.class(), this.clock, this.zone.clone())
    }

    fn timetuple(this: &Moment) -> R<V> {
        let is_summer = DateTime::dst(this)?.map_or(-1, |summer| (summer.span() != 0).into());
        Ok(date::struct_time(this.date, this.clock, is_summer))
    }

    fn utctimetuple(this: &Moment) -> R<V> {
        let utc = this.reading() - this.offset()?.unwrap_or(0);
        Ok(date::struct_time(Day::reached(utc.div_euclid(DAY))?, Clock::at(utc), 0))
    }

    fn __hash__(this: &Moment) -> R<i64> {
        match this.offset_with_fold(0)? {
            Some(ahead) => Delta::new(this.reading() - ahead).__hash__(),
            None => Ok(ops::hash_bytes(&state(this))),
        }
    }

    #[name("__reduce__")]
    #[name("__reduce_ex__")]
    fn reduce(this: &Moment, #[default(2)] protocol: i32) -> V {
        let mut state = state(this);
        state[2] |= this.clock.fold_bit(protocol);
        time::reduced(this.class(), &state, &this.zone)
    }

    fn __repr__(this: &Moment) -> R<String> {
        let (Day { year, month, day }, clock) = (this.date, text::clock_arguments(this.clock));
        let [fold, zone] = text::keyword_arguments(this.clock, &this.zone)?;
        Ok(format!("{}({year}, {month}, {day}, {clock}{fold}{zone})", this.class().display_name()))
    }

    fn __str__(this: &V) -> R<V> {
        ops::call_method(this, name!("isoformat"), &[" ".into()])
    }

    fn isoformat(this: &Moment, #[keyword] sep: Option<&V>, #[default("auto")] timespec: &str) -> R<Ref<Str>> {
        let separator = match sep.map(|sep| sep.downcast::<Str>().filter(|text| text.len() == 1).ok_or(sep)) {
            Some(Err(other)) => {
                bail!(TypeError, "isoformat() argument 1 must be a unicode character, not {}", other.class_name())
            }
            Some(Ok(separator)) => separator.bytes(),
            None => b"T",
        };
        let clock = text::iso_clock(this.clock, timespec, &this.zone, &this.borrowed())?;
        Ok(Str::from_bytes(&[this.date.to_string().as_bytes(), separator, clock.as_bytes()].concat()))
    }
}
