//! `date`, and the struct that it shares with `datetime`.

use brevi_runtime::objects::struct_sequence;
use brevi_runtime::objects::tuple::TUPLE;
use brevi_runtime::{
    BinaryOp, Bytes, Class, ClassDef, CompareOp, Header, Object, R, Ref, Str, Tuple, V, bail, binary_operators,
    builtins, error, name, object, ops, rich_comparisons, system,
};

use super::civil::{Clock, DAY, Day, SECOND, UNIX_EPOCH};
use super::delta::Delta;
use super::moment::DATETIME;
use super::{local, text};

pub static DATE: ClassDef = ClassDef::of::<Moment>("datetime.date")
    .subclassable()
    .builtins(&[Moment::BUILTINS, Moment::COMPARISONS, Moment::OPERATORS])
    .setup(|class| {
        class.dict().set_str(name!("min"), Moment::midnight(class, Day::FIRST));
        class.dict().set_str(name!("max"), Moment::midnight(class, Day::LAST));
        class.dict().set_str(name!("resolution"), Delta::new(DAY));
    });
static ISO_WEEK: ClassDef =
    ClassDef::of::<Tuple>("datetime.IsoCalendarDate").bases(&[&TUPLE]).builtins(&[IsoWeek::BUILTINS]);

/// A plain date is at midnight, and in no zone.
#[object(DATE)]
pub struct Moment {
    #[untraced]
    pub date: Day,
    #[untraced]
    pub clock: Clock,
    pub zone: V,
}

impl Moment {
    pub fn midnight(class: &Class, date: Day) -> V {
        Ref::with_class(class, Moment { header: Header::new(), date, clock: Clock::default(), zone: V::NONE }).into()
    }

    /// An instance of `class`, made by its own constructor if it is a subclass.
    fn on(class: &Class, date: Day) -> R<V> {
        if class.is_builtin() {
            Ok(Moment::midnight(class, date))
        } else {
            ops::call(&class.borrowed(), &date.fields())
        }
    }

    /// The value, if it is a `datetime`.
    pub fn with_clock(value: &V) -> Option<&Moment> {
        let has_clock = |class: &Class| class.is(&DATETIME) || !class.is(&DATE) && class.is_subclass(DATETIME.class());
        value.downcast::<Moment>().filter(|moment| has_clock(moment.class()))
    }

    pub fn changed_date(&self, year: Option<i32>, month: Option<i32>, day: Option<i32>) -> R<Day> {
        let old = self.date;
        Day::new(year.unwrap_or(old.year.into()), month.unwrap_or(old.month.into()), day.unwrap_or(old.day.into()))
    }
}

/// The day that a constructor's arguments give.
pub fn from_arguments(year: Option<&V>, month: Option<&V>, day: Option<&V>) -> R<Day> {
    let field = |value: Option<&V>, name: &str, position: u8| match value {
        Some(value) => ops::to_machine_int::<i32>(value, "int"),
        None => Err(error!(TypeError, "function missing required argument '{name}' (pos {position})")),
    };
    Day::new(field(year, "year", 1)?, field(month, "month", 2)?, field(day, "day", 3)?)
}

/// The state in a pickle, which is passed as a constructor's first argument.
pub fn pickled<const N: usize>(first: Option<&V>) -> Option<[u8; N]> {
    first?.downcast::<Bytes>()?.bytes().try_into().ok()
}

pub fn struct_time(date: Day, clock: Clock, is_summer: i64) -> V {
    let day_of_year = date.ordinal() - Day { month: 1, day: 1, ..date }.ordinal() + 1;
    let rest = [clock.hour.into(), clock.minute.into(), clock.second.into(), date.weekday(), day_of_year, is_summer];
    let fields = date.fields().into_iter().chain(rest.map(V::int));
    struct_sequence::new(&crate::time::calendar::STRUCT_TIME, fields).into()
}

fn operate(op: BinaryOp, left: &V, right: &V) -> R<V> {
    if Moment::with_clock(left).or(Moment::with_clock(right)).is_some() {
        return Ok(V::NOT_IMPLEMENTED);
    }
    let later = |start: &Moment, days: i64| Moment::on(start.class(), Day::reached(start.date.ordinal() + days)?);
    match (op, left.downcast::<Moment>(), right.downcast::<Moment>(), right.downcast::<Delta>()) {
        (BinaryOp::Add, Some(start), _, Some(delta)) => later(start, delta.days),
        (BinaryOp::Add, None, Some(_), _) => operate(op, right, left),
        (BinaryOp::Sub, Some(start), _, Some(delta)) => later(start, -delta.days),
        (BinaryOp::Sub, Some(end), Some(start), _) => {
            Ok(Delta::new((end.date.ordinal() - start.date.ordinal()) * DAY).into())
        }
        _ => Ok(V::NOT_IMPLEMENTED),
    }
}

fn compare(op: CompareOp, this: &Moment, other: &V) -> R<V> {
    Ok(other
        .downcast::<Moment>()
        .map_or(V::NOT_IMPLEMENTED, |other| ops::satisfies(op, Some(this.date.cmp(&other.date))).into()))
}

rich_comparisons!(Moment, &Moment, compare);
binary_operators!(Moment, operate; Add __add__ __radd__, Sub __sub__ __rsub__);

#[builtins]
impl Moment {
    fn __new__(class: &Class, #[keyword] year: Option<&V>, month: Option<&V>, day: Option<&V>) -> R<V> {
        let date =
            pickled(year).filter(|_| month.is_none()).map_or_else(|| from_arguments(year, month, day), Day::from_state);
        date.map(|date| Moment::midnight(class, date))
    }

    /// Through `time.time`, which programs replace to freeze the date.
    fn today(class: &Class) -> R<V> {
        let now = ops::call(&system::import_from("time", "time")?, &[])?;
        ops::call_method(&class.borrowed(), name!("fromtimestamp"), &[now])
    }

    fn fromtimestamp(class: &Class, timestamp: &V) -> R<V> {
        let (utc, _) = local::split(timestamp, f64::floor)?;
        let wall = local::offset_at(utc)? + utc;
        Moment::on(class, Day::from_ordinal(wall.div_euclid(DAY / SECOND) + UNIX_EPOCH)?)
    }

    fn fromordinal(class: &Class, ordinal: i32) -> R<V> {
        if ordinal < 1 {
            bail!(ValueError, "ordinal must be >= 1");
        }
        Moment::on(class, Day::from_ordinal(ordinal.into())?)
    }

    fn fromisoformat(class: &Class, text: &V) -> R<V> {
        Moment::on(class, text::Parser::new(text)?.date()?)
    }

    fn fromisocalendar(class: &Class, #[keyword] year: i32, week: i32, day: i32) -> R<V> {
        let ordinal = Day::ordinal_in_week(year, week, day).map_err(|mistake| error!(ValueError, "{mistake}"))?;
        Moment::on(class, Day::from_ordinal(ordinal)?)
    }

    fn replace(&self, #[keyword] year: Option<i32>, month: Option<i32>, day: Option<i32>) -> R<V> {
        self.changed_date(year, month, day).map(|date| Moment::midnight(self.class(), date))
    }

    fn __hash__(&self) -> i64 {
        ops::hash_bytes(&self.date.state())
    }

    fn __reduce__(&self) -> V {
        (self.class(), (&self.date.state()[..],)).into()
    }

    fn __repr__(&self) -> String {
        format!("{}({}, {}, {})", self.class().display_name(), self.date.year, self.date.month, self.date.day)
    }

    fn __str__(this: &V) -> R<V> {
        ops::call_method(this, name!("isoformat"), &[])
    }

    fn __format__(this: &V, spec: &Str) -> R<V> {
        text::format(this, spec)
    }

    fn isoformat(&self) -> String {
        self.date.to_string()
    }

    fn strftime(&self, #[keyword] format: &Str) -> R<V> {
        let fields = ops::call_method(&self.borrowed(), name!("timetuple"), &[])?;
        text::strftime(format, fields, self.clock, &self.zone, &self.borrowed())
    }

    fn ctime(&self) -> String {
        let (Day { year, month, day }, Clock { hour, minute, second, .. }) = (self.date, self.clock);
        let weekday = &"MonTueWedThuFriSatSun"[3 * self.weekday() as usize..][..3];
        let month = &"JanFebMarAprMayJunJulAugSepOctNovDec"[3 * usize::from(month - 1)..][..3];
        format!("{weekday} {month} {day:2} {hour:02}:{minute:02}:{second:02} {year:04}")
    }

    fn timetuple(&self) -> V {
        struct_time(self.date, Clock::default(), -1)
    }

    fn toordinal(&self) -> i64 {
        self.date.ordinal()
    }

    fn weekday(&self) -> i64 {
        self.date.weekday()
    }

    fn isoweekday(&self) -> i64 {
        self.date.weekday() + 1
    }

    fn isocalendar(&self) -> Ref<Tuple> {
        let (year, week, weekday) = self.date.iso_week();
        Tuple::with_class(ISO_WEEK.class(), [year.into(), week.into(), weekday.into()].into_iter())
    }

    #[getter]
    fn year(&self) -> u16 {
        self.date.year
    }

    #[getter]
    fn month(&self) -> u8 {
        self.date.month
    }

    #[getter]
    fn day(&self) -> u8 {
        self.date.day
    }
}

struct IsoWeek;

#[builtins]
impl IsoWeek {
    fn __repr__(this: &Tuple) -> R<String> {
        let field = |index: usize| ops::repr(&this.items().get(index).into());
        Ok(format!("datetime.IsoCalendarDate(year={}, week={}, weekday={})", field(0)?, field(1)?, field(2)?))
    }

    /// The class is private, so it is pickled as a plain tuple.
    fn __reduce__(this: &Tuple) -> V {
        (TUPLE.class(), (Tuple::from_slice(this.items()),)).into()
    }

    #[getter]
    fn year(this: &Tuple) -> Option<&V> {
        this.items().first()
    }

    #[getter]
    fn week(this: &Tuple) -> Option<&V> {
        this.items().get(1)
    }

    #[getter]
    fn weekday(this: &Tuple) -> Option<&V> {
        this.items().get(2)
    }
}
