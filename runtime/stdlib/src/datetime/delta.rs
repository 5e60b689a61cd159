//! `timedelta`.

use brevi_runtime::{
    BinaryOp, Class, ClassDef, CompareOp, Header, Object, R, Ref, Tuple, V, bail, binary_operators, builtins, error,
    name, object, ops, rich_comparisons,
};

use super::civil::{Clock, DAY, SECOND};

pub static DELTA: ClassDef = ClassDef::of::<Delta>("datetime.timedelta")
    .subclassable()
    .builtins(&[Delta::BUILTINS, Delta::COMPARISONS, Delta::OPERATORS])
    .setup(|class| {
        for (name, days, rest) in
            [(name!("min"), -MOST_DAYS, 0), (name!("max"), MOST_DAYS, DAY - 1), (name!("resolution"), 0, 1)]
        {
            class.dict().set_str(name, Ref::with_class(class, Delta { header: Header::new(), days, rest }));
        }
    });

const MOST_DAYS: i64 = 999_999_999;

#[object(DELTA)]
pub struct Delta {
    #[untraced]
    pub days: i64,
    /// Microseconds, from zero up to a day.
    #[untraced]
    pub rest: i64,
}

fn too_large() -> brevi_runtime::Raised {
    error!(OverflowError, "Python int too large to convert to C int")
}

impl Delta {
    /// Any count of microseconds that fits a word is in range.
    pub fn new(span: i64) -> Ref<Delta> {
        Ref::new(Delta { header: Header::new(), days: span.div_euclid(DAY), rest: span.rem_euclid(DAY) })
    }

    fn checked(class: &Class, span: i128) -> R<Ref<Delta>> {
        let (days, rest) = match i64::try_from(span) {
            Ok(span) => (span.div_euclid(DAY), span.rem_euclid(DAY)),
            Err(_) => {
                let days = i32::try_from(span.div_euclid(DAY.into())).map_err(|_| too_large())?;
                (days.into(), span.rem_euclid(DAY.into()) as i64)
            }
        };
        if days.abs() > MOST_DAYS {
            bail!(OverflowError, "days={days}; must have magnitude <= {MOST_DAYS}");
        }
        Ok(Ref::with_class(class, Delta { header: Header::new(), days, rest }))
    }

    fn of(span: i128) -> R<V> {
        Delta::checked(DELTA.class(), span).map(V::from)
    }

    fn of_int(span: V) -> R<V> {
        Delta::of(span.as_int().and_then(|span| span.fit()).ok_or_else(too_large)?)
    }

    pub fn span(&self) -> i128 {
        i128::from(self.days) * i128::from(DAY) + i128::from(self.rest)
    }

    fn fields(&self) -> [V; 3] {
        [self.days.into(), self.seconds().into(), self.microseconds().into()]
    }

    /// This span times a fraction, to the nearest microsecond and with ties to even.
    fn scaled(&self, numerator: &V, denominator: &V) -> R<V> {
        let product = ops::binary(BinaryOp::Mul, &self.span().into(), numerator)?;
        let parts = ops::unpack(&ops::divmod(&product, denominator)?, 2, None)?;
        let quotient: i128 = parts[0].as_int().and_then(|it| it.fit()).ok_or_else(too_large)?;
        let [twice_rest, whole] =
            [ops::abs(&ops::binary(BinaryOp::Add, &parts[1], &parts[1])?)?, ops::abs(denominator)?];
        let rounds_up =
            ops::compare_bool(if quotient % 2 == 0 { CompareOp::Gt } else { CompareOp::Ge }, &twice_rest, &whole)?;
        Delta::of(quotient.saturating_add(rounds_up.into()))
    }
}

/// The numerator and denominator of an int or a float.
fn ratio(number: &V) -> R<Option<[V; 2]>> {
    if number.as_float().is_none() {
        return Ok(number.as_int().map(|int| [int.to_value(), V::int(1)]));
    }
    let parts = ops::unpack(&ops::call_method(number, name!("as_integer_ratio"), &[])?, 2, None)?;
    Ok(Some([ops::index(&parts[0])?, ops::index(&parts[1])?]))
}

fn operate(op: BinaryOp, left: &V, right: &V) -> R<V> {
    use BinaryOp::*;
    match (op, left.downcast::<Delta>(), right.downcast::<Delta>()) {
        (Add, Some(left), Some(right)) => Delta::of(left.span() + right.span()),
        (Sub, Some(left), Some(right)) => Delta::of(left.span() - right.span()),
        (TrueDiv | FloorDiv, Some(left), Some(right)) => ops::binary(op, &left.span().into(), &right.span().into()),
        (Mod, Some(left), Some(right)) => Delta::of_int(ops::binary(op, &left.span().into(), &right.span().into())?),
        (Mul, None, Some(_)) => operate(op, right, left),
        (Mul | FloorDiv, Some(left), None) if right.as_int().is_some() => {
            Delta::of_int(ops::binary(op, &left.span().into(), right)?)
        }
        (Mul | TrueDiv, Some(left), None) => match ratio(right)? {
            Some([numerator, denominator]) if op == Mul => left.scaled(&numerator, &denominator),
            Some([numerator, denominator]) => left.scaled(&denominator, &numerator),
            None => Ok(V::NOT_IMPLEMENTED),
        },
        _ => Ok(V::NOT_IMPLEMENTED),
    }
}

fn compare(op: CompareOp, this: &Delta, other: &V) -> R<V> {
    let order = other.downcast::<Delta>().map(|other| (this.days, this.rest).cmp(&(other.days, other.rest)));
    Ok(order.map_or(V::NOT_IMPLEMENTED, |order| ops::satisfies(op, Some(order)).into()))
}

rich_comparisons!(Delta, &Delta, compare);
binary_operators!(Delta, operate;
    Add __add__ __radd__, Sub __sub__ __rsub__, Mul __mul__ __rmul__, Mod __mod__ __rmod__,
    TrueDiv __truediv__ __rtruediv__, FloorDiv __floordiv__ __rfloordiv__,
);

/// The whole microseconds in an amount of some unit, and the fraction of one that is left.
fn measure(amount: &V, name: &str, unit: i64) -> R<(i128, f64)> {
    let (whole, fraction) = match (amount.as_int(), amount.as_float()) {
        (Some(int), _) => (int.fit().ok_or_else(too_large)?, 0.0),
        (_, Some(float)) if float.is_nan() => bail!(ValueError, "cannot convert float NaN to integer"),
        (_, Some(float)) if float.is_infinite() => bail!(OverflowError, "cannot convert float infinity to integer"),
        (_, Some(float)) => (float as i128, float.fract() * unit as f64),
        _ => bail!(TypeError, "unsupported type for timedelta {name} component: {}", amount.class_name()),
    };
    let whole = whole.checked_mul(unit.into()).and_then(|whole: i128| whole.checked_add((fraction as i64).into()));
    Ok((whole.ok_or_else(too_large)?, fraction.fract()))
}

#[builtins]
impl Delta {
    #[allow(clippy::too_many_arguments)]
    fn __new__(
        class: &Class,
        #[keyword] days: Option<&V>,
        seconds: Option<&V>,
        microseconds: Option<&V>,
        milliseconds: Option<&V>,
        minutes: Option<&V>,
        hours: Option<&V>,
        weeks: Option<&V>,
    ) -> R<Ref<Delta>> {
        let (mut span, mut left) = (0_i128, 0.0);
        for (amount, name, unit) in [
            (microseconds, "microseconds", 1),
            (milliseconds, "milliseconds", 1000),
            (seconds, "seconds", SECOND),
            (minutes, "minutes", 60 * SECOND),
            (hours, "hours", 3600 * SECOND),
            (days, "days", DAY),
            (weeks, "weeks", 7 * DAY),
        ] {
            let Some(amount) = amount else { continue };
            let (whole, fraction) = measure(amount, name, unit)?;
            (span, left) = (span.checked_add(whole).ok_or_else(too_large)?, left + fraction);
        }
        // A tie goes to whichever side makes the whole span even.
        let parity = f64::from((span & 1) as u8);
        let rounded = if left.fract().abs() == 0.5 { (left + parity).round_ties_even() - parity } else { left.round() };
        Delta::checked(class, span.saturating_add((rounded as i64).into()))
    }

    fn __divmod__(&self, other: &V) -> R<V> {
        let Some(other) = other.downcast::<Delta>() else { return Ok(V::NOT_IMPLEMENTED) };
        let parts = ops::unpack(&ops::divmod(&self.span().into(), &other.span().into())?, 2, None)?;
        Ok((&parts[0], Delta::of_int(parts[1].clone())?).into())
    }

    fn __neg__(&self) -> R<V> {
        Delta::of(-self.span())
    }

    fn __pos__(&self) -> R<V> {
        Delta::of(self.span())
    }

    fn __abs__(&self) -> R<V> {
        Delta::of(self.span().abs())
    }

    fn __bool__(&self) -> bool {
        self.span() != 0
    }

    pub fn __hash__(&self) -> R<i64> {
        ops::hash_items(&self.fields())
    }

    fn __reduce__(&self) -> V {
        (self.class(), Tuple::from_array(self.fields())).into()
    }

    fn __repr__(&self) -> String {
        let fields = [("days", self.days), ("seconds", self.seconds()), ("microseconds", self.microseconds())];
        let shown: Vec<_> =
            fields.iter().filter(|(_, count)| *count != 0).map(|(name, count)| format!("{name}={count}")).collect();
        format!("{}({})", self.class().display_name(), if shown.is_empty() { "0".into() } else { shown.join(", ") })
    }

    fn __str__(&self) -> String {
        let days = match self.days {
            0 => String::new(),
            days @ (1 | -1) => format!("{days} day, "),
            days => format!("{days} days, "),
        };
        let Clock { hour, minute, second, microsecond, .. } = Clock::at(self.rest);
        let fraction = if microsecond == 0 { String::new() } else { format!(".{microsecond:06}") };
        format!("{days}{hour}:{minute:02}:{second:02}{fraction}")
    }

    fn total_seconds(&self) -> R<V> {
        ops::binary(BinaryOp::TrueDiv, &self.span().into(), &SECOND.into())
    }

    #[getter]
    fn days(&self) -> i64 {
        self.days
    }

    #[getter]
    fn seconds(&self) -> i64 {
        self.rest / SECOND
    }

    #[getter]
    fn microseconds(&self) -> i64 {
        self.rest % SECOND
    }
}
