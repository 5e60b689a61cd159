//! `tzinfo` and `timezone`, and asking either about a moment.

use brevi_runtime::{
    Args, Class, ClassDef, Header, Immortal, Object, R, Raised, Ref, Str, Tuple, V, bail, builtins, error, name,
    object, ops,
};

use super::civil::{DAY, SECOND};
use super::date::Moment;
use super::delta::Delta;
use super::text;

pub static TZINFO: ClassDef = ClassDef::of::<Zone>("datetime.tzinfo").subclassable().builtins(&[Zone::BUILTINS]);
pub static TIMEZONE: ClassDef =
    ClassDef::of::<Fixed>("datetime.timezone").bases(&[&TZINFO]).builtins(&[Fixed::BUILTINS]).setup(|class| {
        const WIDEST: i64 = DAY - 60 * SECOND;
        class.dict().set_str(name!("utc"), utc());
        class.dict().set_str(name!("min"), Fixed::new(Delta::new(-WIDEST), None));
        class.dict().set_str(name!("max"), Fixed::new(Delta::new(WIDEST), None));
    });

const RANGE: &str = "offset must be a timedelta strictly between -timedelta(hours=24) and timedelta(hours=24)";

pub fn utc() -> &'static Fixed {
    static UTC: Immortal<Fixed> = Immortal::new();
    UTC.get_or_init(|| Fixed::new(Delta::new(0), None))
}

/// The value, if it is `None` or a zone.
pub fn checked(zone: V) -> R<V> {
    if !zone.is_none() && !zone.class().is_subclass(TZINFO.class()) {
        bail!(TypeError, "tzinfo argument must be None or of a tzinfo subclass, not type '{}'", zone.class_name());
    }
    Ok(zone)
}

/// What `zone.utcoffset(moment)` or `zone.dst(moment)` says. The zone may be `None`.
pub fn ask(zone: &V, method: &Str, moment: &V) -> R<Option<Ref<Delta>>> {
    if zone.is_none() {
        return Ok(None);
    }
    match ops::call_method(zone, method, std::slice::from_ref(moment))?.non_none().map(V::into_ref::<Delta>) {
        Some(Err(other)) => {
            bail!(TypeError, "tzinfo.{method}() must return None or timedelta, not '{}'", other.class_name())
        }
        Some(Ok(offset)) if offset.span().abs() >= DAY.into() => bail!(ValueError, "{RANGE}."),
        answer => Ok(answer.and_then(Result::ok)),
    }
}

/// How far the zone is ahead of UTC, if it knows.
pub fn offset(zone: &V, moment: &V) -> R<Option<i64>> {
    match zone.downcast::<Fixed>() {
        Some(fixed) => Ok(Some(fixed.ahead())),
        None => Ok(ask(zone, name!("utcoffset"), moment)?.map(|offset| offset.span() as i64)),
    }
}

pub fn name(zone: &V, moment: &V) -> R<V> {
    let name =
        if zone.is_none() { V::NONE } else { ops::call_method(zone, name!("tzname"), std::slice::from_ref(moment))? };
    if !name.is_none() && name.downcast::<Str>().is_none() {
        bail!(TypeError, "tzinfo.tzname() must return None or a string, not '{}'", name.class_name());
    }
    Ok(name)
}

/// The argument of `fromutc`.
fn moment_in<'a>(zone: &V, moment: &'a V) -> R<&'a Moment> {
    match Moment::with_clock(moment) {
        None => bail!(TypeError, "fromutc: argument must be a datetime"),
        Some(moment) if !moment.zone.is(zone) => bail!(ValueError, "fromutc: dt.tzinfo is not self"),
        Some(moment) => Ok(moment),
    }
}

fn unimplemented(method: &str) -> Raised {
    error!(NotImplementedError, "a tzinfo subclass must implement {method}()")
}

#[object(TZINFO)]
pub struct Zone {}

#[builtins]
impl Zone {
    fn __new__(class: &Class, _args: Args) -> Ref<Zone> {
        Ref::with_class(class, Zone { header: Header::new() })
    }

    fn __reduce__(this: &V) -> R<V> {
        let arguments = match ops::find_attr(this, name!("__getinitargs__"))? {
            Some(method) => ops::call(&method, &[])?,
            None => Tuple::empty().into(),
        };
        Ok((this.class(), arguments, ops::call_method(this, name!("__getstate__"), &[])?).into())
    }

    fn tzname(&self, _moment: &V) -> R<V> {
        Err(unimplemented("tzname"))
    }

    fn utcoffset(&self, _moment: &V) -> R<V> {
        Err(unimplemented("utcoffset"))
    }

    fn dst(&self, _moment: &V) -> R<V> {
        Err(unimplemented("dst"))
    }

    fn fromutc(this: &V, moment: &V) -> R<V> {
        let span = |method: &Str| match ask(this, method, moment)? {
            Some(offset) => Ok(offset.span()),
            None => Err(error!(ValueError, "fromutc: non-None {method}() result required")),
        };
        let standard = moment_in(this, moment)?.later(span(name!("utcoffset"))? - span(name!("dst"))?)?;
        match ask(this, name!("dst"), &standard)?.map(|summer| summer.span()) {
            None => bail!(ValueError, "fromutc: tz.dst() gave inconsistent results; cannot convert"),
            Some(0) => Ok(standard),
            Some(summer) => moment_in(this, &standard)?.later(summer),
        }
    }
}

#[object(TIMEZONE)]
pub struct Fixed {
    offset: Ref<Delta>,
    name: Option<Ref<Str>>,
}

impl Fixed {
    fn new(offset: Ref<Delta>, name: Option<Ref<Str>>) -> Ref<Fixed> {
        Ref::new(Fixed { header: Header::new(), offset, name })
    }

    pub fn checked(offset: Ref<Delta>, name: Option<Ref<Str>>) -> R<Ref<Fixed>> {
        if offset.span().abs() >= DAY.into() {
            bail!(ValueError, "{RANGE}, not {}.", ops::repr(offset.as_value())?);
        }
        Ok(if name.is_none() && offset.span() == 0 { utc().to_ref() } else { Fixed::new(offset, name) })
    }

    fn ahead(&self) -> i64 {
        self.offset.span() as i64
    }
}

fn check_moment(method: &str, moment: &V) -> R<()> {
    if !moment.is_none() && Moment::with_clock(moment).is_none() {
        bail!(TypeError, "{method}(dt) argument must be a datetime instance or None, not {}", moment.class_name());
    }
    Ok(())
}

#[builtins]
impl Fixed {
    fn __new__(_class: &Class, #[keyword] offset: &V, name: Option<&V>) -> R<Ref<Fixed>> {
        fn argument<T: Object>(value: &V, position: u8) -> R<Ref<T>> {
            value.clone().into_ref().map_err(|other| {
                let given = if other.is_none() { "None".into() } else { other.class_name() };
                error!(TypeError, "timezone() argument {position} must be {}, not {given}", T::DEF.name)
            })
        }
        Fixed::checked(argument(offset, 1)?, name.map(|name| argument(name, 2)).transpose()?)
    }

    fn __getinitargs__(&self) -> V {
        self.name.clone().map_or_else(|| (self.offset.clone(),).into(), |name| (self.offset.clone(), name).into())
    }

    fn __eq__(&self, other: &V) -> V {
        other.downcast::<Fixed>().map_or(V::NOT_IMPLEMENTED, |other| (self.ahead() == other.ahead()).into())
    }

    fn __hash__(&self) -> R<i64> {
        self.offset.__hash__()
    }

    fn __repr__(&self) -> R<String> {
        Ok(match (ops::repr(self.offset.as_value())?, &self.name) {
            _ if std::ptr::eq(self, utc()) => "datetime.timezone.utc".into(),
            (offset, None) => format!("datetime.timezone({offset})"),
            (offset, Some(name)) => format!("datetime.timezone({offset}, {})", ops::repr(name.as_value())?),
        })
    }

    fn __str__(&self) -> Ref<Str> {
        let offset = Some(self.ahead()).filter(|&ahead| ahead != 0);
        self.name.clone().unwrap_or_else(|| Str::new(&format!("UTC{}", text::offset(offset, ":"))))
    }

    fn tzname(&self, moment: &V) -> R<Ref<Str>> {
        check_moment("tzname", moment).map(|()| self.__str__())
    }

    fn utcoffset(&self, moment: &V) -> R<Ref<Delta>> {
        check_moment("utcoffset", moment).map(|()| self.offset.clone())
    }

    fn dst(&self, moment: &V) -> R<()> {
        check_moment("dst", moment)
    }

    fn fromutc(&self, moment: &V) -> R<V> {
        moment_in(&self.borrowed(), moment)?.later(self.offset.span())
    }
}
