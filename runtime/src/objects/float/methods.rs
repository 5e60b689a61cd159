//! The Python methods of `float`.

use brevi_text::hex_float;
use num_bigint::BigInt;

use super::{FLOAT, Float, arithmetic, truncate};
use crate::objects::protocol::{optional_argument, positional_for};
use crate::objects::{int, slice};
use crate::{
    Args, BinaryOp, Class, CompareOp, Def, FromArg, Kind, Nullable, Object, Parameter, R, Ref, Str, V, bail,
    binary_operators, builtins, error, ops, rich_comparisons,
};

pub(super) const METHODS: &[&[Def]] = &[Float::BUILTINS, Float::OPERATORS, Float::COMPARISONS];

/// A receiver: an actual float, with no conversion.
struct This(f64);

impl FromArg<'_> for This {
    #[inline(always)]
    fn from_arg(value: &V, parameter: Parameter) -> R<This> {
        value.as_float().map(This).ok_or_else(|| parameter.mismatch("float", value))
    }
}

/// `float(value)`.
pub fn convert(value: &V) -> R<V> {
    if value.exact_kind() == Kind::Float {
        return Ok(value.clone());
    } else if let Some(int) = value.as_small_int() {
        return Ok(V::float(int as f64));
    } else if value.exact_kind() != Kind::Str
        && let Some(float) = ops::try_f64(value)?
    {
        return Ok(V::float(float));
    }
    let parsed = if let Some(text) = value.downcast::<Str>() {
        brevi_text::parse::float(text.bytes())
    } else if let Some(bytes) = int::numeral_bytes(value)? {
        Some(bytes.bytes()).filter(|bytes| bytes.is_ascii()).and_then(brevi_text::parse::float)
    } else {
        bail!(TypeError, "float() argument must be a string or a real number, not '{}'", value.class_name());
    };
    match parsed {
        Some(float) => Ok(V::float(float)),
        None => bail!(ValueError, "could not convert string to float: {}", ops::repr(value)?),
    }
}

/// The value of a float or an int, which are all that a float's operators accept.
#[inline]
pub fn operand(value: &V) -> R<Option<f64>> {
    value.as_float().map(Ok).or_else(|| value.as_int().map(|int| int.to_f64())).transpose()
}

fn operands(left: &V, right: &V) -> R<Option<(f64, f64)>> {
    Ok(operand(left)?.zip(operand(right)?))
}

fn operate(op: BinaryOp, left: &V, right: &V) -> R<V> {
    operands(left, right)?.map_or(Ok(V::NOT_IMPLEMENTED), |(left, right)| arithmetic::binary(op, left, right))
}

fn compare(op: CompareOp, This(left): This, right: &V) -> R<V> {
    let order = match (right.as_float(), right.as_int()) {
        (Some(right), _) => left.partial_cmp(&right),
        (_, Some(right)) => right.compare_to_float(left).map(std::cmp::Ordering::reverse),
        _ => return Ok(V::NOT_IMPLEMENTED),
    };
    Ok(ops::satisfies(op, order).into())
}

fn written(value: f64, write: fn(f64, &mut Vec<u8>)) -> Ref<Str> {
    let mut out = Vec::with_capacity(32);
    write(value, &mut out);
    Str::from_counted(&out, out.len())
}

rich_comparisons!(Float, This, compare);
binary_operators!(Float, operate;
    Add __add__ __radd__, Sub __sub__ __rsub__, Mul __mul__ __rmul__, TrueDiv __truediv__ __rtruediv__,
    FloorDiv __floordiv__ __rfloordiv__, Mod __mod__ __rmod__,
);

#[builtins]
impl Float {
    fn __new__(class: &Class, args: Args) -> R<V> {
        let value = optional_argument(positional_for(class, args)?, "float")?.map_or(Ok(V::float(0.0)), convert)?;
        Ok(if class.is(&FLOAT) { value } else { Float::with_class(class, ops::to_f64(&value)?).into() })
    }

    #[name("__float__")]
    #[name("__pos__")]
    #[name("conjugate")]
    fn same(this: &V) -> R<V> {
        if this.exact_kind() == Kind::Float { Ok(this.clone()) } else { ops::to_f64(this).map(V::float) }
    }

    fn __repr__(this: This) -> Ref<Str> {
        written(this.0, brevi_text::float::repr)
    }

    fn __format__(this: &V, spec: &Str) -> R<Ref<Str>> {
        int::format_number(this, spec, |spec, out| Ok(spec.format_float(ops::to_f64(this)?, out)))
    }

    fn __hash__(this: &V) -> R<i64> {
        Ok(ops::hash_float(ops::to_f64(this)?, this))
    }

    fn __bool__(this: This) -> bool {
        this.0 != 0.0
    }

    fn __neg__(this: This) -> f64 {
        -this.0
    }

    fn __abs__(this: This) -> f64 {
        this.0.abs()
    }

    #[name("__int__")]
    #[name("__trunc__")]
    fn truncated(this: This) -> R<V> {
        truncate(this.0)
    }

    fn __floor__(this: This) -> R<V> {
        truncate(this.0.floor())
    }

    fn __ceil__(this: This) -> R<V> {
        truncate(this.0.ceil())
    }

    fn __round__(this: This, digits: Nullable<&V>) -> R<V> {
        let Some(digits) = digits else { return truncate(this.0.round_ties_even()) };
        let digits = slice::bound(&ops::index(digits)?)?.unwrap_or_default();
        Ok(brevi_text::float::round(this.0, digits as i64)?.into())
    }

    fn __divmod__(this: &V, other: &V) -> R<V> {
        match operands(this, other)? {
            None => Ok(V::NOT_IMPLEMENTED),
            Some((_, 0.0)) => bail!(ZeroDivisionError, "float divmod()"),
            Some((left, right)) => Ok(arithmetic::divmod(left, right).into()),
        }
    }

    fn __rdivmod__(this: &V, other: &V) -> R<V> {
        Float::__divmod__(other, this)
    }

    fn __pow__(this: &V, other: &V, modulus: Nullable<&V>) -> R<V> {
        if modulus.is_some() {
            bail!(TypeError, "pow() 3rd argument not allowed unless all arguments are integers");
        }
        operate(BinaryOp::Pow, this, other)
    }

    fn __rpow__(this: &V, other: &V, modulus: Nullable<&V>) -> R<V> {
        Float::__pow__(other, this, modulus)
    }

    fn __getnewargs__(this: This) -> (f64,) {
        (this.0,)
    }

    fn __getformat__(_class: &Class, kind: &str) -> R<&'static str> {
        if !matches!(kind, "double" | "float") {
            bail!(ValueError, "__getformat__() argument 1 must be 'double' or 'float'");
        }
        Ok(if cfg!(target_endian = "little") { "IEEE, little-endian" } else { "IEEE, big-endian" })
    }

    fn is_integer(this: This) -> bool {
        this.0.fract() == 0.0
    }

    fn as_integer_ratio(this: This) -> R<(BigInt, BigInt)> {
        match this.0 {
            0.0 => return Ok((0.into(), 1.into())),
            value if value.is_nan() => bail!(ValueError, "cannot convert NaN to integer ratio"),
            value if value.is_infinite() => bail!(OverflowError, "cannot convert Infinity to integer ratio"),
            _ => {}
        }
        let (mantissa, exponent, sign) = num_traits::Float::integer_decode(this.0);
        let zeros = mantissa.trailing_zeros();
        let (odd, exponent) = ((mantissa >> zeros) as i64 * i64::from(sign), i32::from(exponent) + zeros as i32);
        Ok((BigInt::from(odd) << exponent.max(0), BigInt::from(1) << (-exponent).max(0)))
    }

    fn hex(this: This) -> Ref<Str> {
        written(this.0, hex_float::write)
    }

    fn fromhex(class: &Class, text: &V) -> R<V> {
        let text =
            text.downcast::<Str>().ok_or_else(|| error!(TypeError, "bad argument type for built-in operation"))?;
        let value = V::float(hex_float::parse(text.bytes())?);
        if class.is(&FLOAT) { Ok(value) } else { ops::call(&class.borrowed(), &[value]) }
    }

    #[getter]
    fn real(this: &V) -> R<V> {
        Float::same(this)
    }

    #[getter]
    fn imag(_this: &V) -> f64 {
        0.0
    }
}
