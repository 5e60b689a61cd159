//! `time`, and the attributes that `datetime` has too.

use brevi_runtime::{
    Class, ClassDef, CompareOp, Header, Object, R, Ref, Str, Tuple, V, bail, builtins, name, object, ops,
    rich_comparisons,
};

use super::civil::Clock;
use super::delta::Delta;
use super::{date, text, zone};

pub static TIME: ClassDef = ClassDef::of::<Time>("datetime.time")
    .subclassable()
    .builtins(&[Time::BUILTINS, Time::COMPARISONS, Time::CLOCK])
    .setup(|class| {
        class.dict().set_str(name!("min"), Time::create(class, Clock::default(), V::NONE));
        class.dict().set_str(name!("max"), Time::create(class, Clock::LAST, V::NONE));
        class.dict().set_str(name!("resolution"), Delta::new(1));
    });

/// Makes `$owner::CLOCK` for a `$holder` with a `clock` and a `zone`. `$asked(this)` is what the zone is asked about.
macro_rules! clock_attributes {
    ($owner:ty, $holder:ty, $asked:expr) => {
        clock_attributes!($owner, $holder, $asked; hour minute second microsecond fold);
    };
    ($owner:ty, $holder:ty, $asked:expr; $($field:ident)*) => {
        #[builtins(CLOCK)]
        impl $owner {
            $(
                #[getter]
                fn $field(this: $holder) -> V {
                    this.clock.$field.into()
                }
            )*

            #[getter]
            fn tzinfo(this: $holder) -> V {
                this.zone.clone()
            }

            fn utcoffset(this: $holder) -> R<Option<Ref<Delta>>> {
                zone::ask(&this.zone, name!("utcoffset"), &$asked(this))
            }

            fn dst(this: $holder) -> R<Option<Ref<Delta>>> {
                zone::ask(&this.zone, name!("dst"), &$asked(this))
            }

            fn tzname(this: $holder) -> R<V> {
                zone::name(&this.zone, &$asked(this))
            }
        }
    };
}
pub(super) use clock_attributes;

#[object(TIME)]
pub struct Time {
    #[untraced]
    pub clock: Clock,
    pub zone: V,
}

impl Time {
    pub fn create(class: &Class, clock: Clock, zone: V) -> V {
        Ref::with_class(class, Time { header: Header::new(), clock, zone }).into()
    }
}

/// The result of `__reduce_ex__`.
pub fn reduced(class: &Class, state: &[u8], zone: &V) -> V {
    (class, if zone.is_none() { V::from((state,)) } else { (state, zone).into() }).into()
}

/// The zone that follows the state in a pickle.
pub fn pickled_zone(zone: Option<&V>) -> R<V> {
    zone::checked(zone.into()).or_else(|raised| {
        raised.take();
        bail!(TypeError, "bad tzinfo state arg")
    })
}

/// Compares two readings of clocks, given how far each is ahead of UTC. `kind` names them in an error.
pub fn compare_readings(op: CompareOp, [left, right]: [i64; 2], offsets: [Option<i64>; 2], kind: &str) -> R<bool> {
    let order = match offsets {
        [None, None] => Some(left.cmp(&right)),
        [Some(left_ahead), Some(right_ahead)] => Some((left - left_ahead).cmp(&(right - right_ahead))),
        _ if matches!(op, CompareOp::Eq | CompareOp::Ne) => None,
        _ => bail!(TypeError, "can't compare offset-naive and offset-aware {kind}"),
    };
    Ok(ops::satisfies(op, order))
}

fn compare(op: CompareOp, this: &Time, other: &V) -> R<V> {
    let Some(other) = other.downcast::<Time>() else { return Ok(V::NOT_IMPLEMENTED) };
    let offset = |time: &Time| if this.zone.is(&other.zone) { Ok(None) } else { zone::offset(&time.zone, &V::NONE) };
    let readings = [this, other].map(|time| time.clock.since_midnight());
    compare_readings(op, readings, [offset(this)?, offset(other)?], "times").map(V::bool)
}

fn no_date(_: &Time) -> V {
    V::NONE
}

rich_comparisons!(Time, &Time, compare);
clock_attributes!(Time, &Time, no_date);

#[builtins]
impl Time {
    fn __new__(
        class: &Class,
        #[keyword] hour: Option<&V>,
        minute: Option<&V>,
        second: Option<i32>,
        microsecond: Option<i32>,
        tzinfo: Option<V>,
        #[keyword_only] fold: Option<i32>,
    ) -> R<V> {
        if let Some(mut state) = date::pickled::<6>(hour) {
            let fold = state[0] >> 7;
            state[0] &= 0x7f;
            return Ok(Time::create(class, Clock::from_state(state, fold)?, pickled_zone(minute)?));
        }
        let number = |value: Option<&V>| value.map(|value| ops::to_machine_int(value, "int")).transpose();
        let clock = Clock::default().with([number(hour)?, number(minute)?, second, microsecond, fold])?;
        Ok(Time::create(class, clock, zone::checked(tzinfo.into())?))
    }

    fn fromisoformat(class: &Class, text: &V) -> R<V> {
        let (clock, zone) = text::Parser::new(text)?.time()?;
        let [hour, minute, second, microsecond] = clock.fields();
        ops::call(&class.borrowed(), &[hour, minute, second, microsecond, zone])
    }

    fn replace(
        &self,
        #[keyword] hour: Option<i32>,
        minute: Option<i32>,
        second: Option<i32>,
        microsecond: Option<i32>,
        tzinfo: Option<V>,
        #[keyword_only] fold: Option<i32>,
    ) -> R<V> {
        let clock = self.clock.with([hour, minute, second, microsecond, fold])?;
        Ok(Time::create(self.class(), clock, zone::checked(tzinfo.unwrap_or_else(|| self.zone.clone()))?))
    }

    fn __hash__(&self) -> R<i64> {
        match zone::offset(&self.zone, &V::NONE)? {
            Some(ahead) => Delta::new(self.clock.since_midnight() - ahead).__hash__(),
            None => Ok(ops::hash_bytes(&self.clock.state())),
        }
    }

    #[name("__reduce__")]
    #[name("__reduce_ex__")]
    fn reduce(&self, #[default(2)] protocol: i32) -> V {
        let mut state = self.clock.state();
        state[0] |= self.clock.fold_bit(protocol);
        reduced(self.class(), &state, &self.zone)
    }

    fn __repr__(&self) -> R<String> {
        let [fold, zone] = text::keyword_arguments(self.clock, &self.zone)?;
        Ok(format!("{}({}{zone}{fold})", self.class().display_name(), text::clock_arguments(self.clock)))
    }

    fn __str__(this: &V) -> R<V> {
        ops::call_method(this, name!("isoformat"), &[])
    }

    fn __format__(this: &V, spec: &Str) -> R<V> {
        text::format(this, spec)
    }

    fn isoformat(
        &self,
        #[keyword]
        #[default("auto")]
        timespec: &str,
    ) -> R<String> {
        text::iso_clock(self.clock, timespec, &self.zone, &V::NONE)
    }

    fn strftime(&self, #[keyword] format: &Str) -> R<V> {
        let Clock { hour, minute, second, .. } = self.clock;
        let fields = [1900, 1, 1, hour.into(), minute.into(), second.into(), 0, 1, -1].map(V::int);
        text::strftime(format, Tuple::from_array(fields).into(), self.clock, &self.zone, &V::NONE)
    }
}
