//! The Python methods of `int` and `bool`.

use num_bigint::{BigInt, Sign};

use super::{BOOL, INT, Int, IntRef, arithmetic, text};
use crate::objects::buffer;
use crate::objects::bytes::BYTES;
use crate::{
    BinaryOp, Bytes, Class, CompareOp, Def, Kind, Nullable, Object, R, Ref, Special, Str, V, args, bail,
    binary_operators, builtins, error, exc, name, ops, rich_comparisons, warning,
};

pub(super) const INT_METHODS: &[&[Def]] = &[Int::BUILTINS, Int::OPERATORS, Int::COMPARISONS];
pub(super) const BOOL_METHODS: &[&[Def]] = &[Bool::BUILTINS, Bool::OPERATORS];

/// `int(value)`.
#[inline]
pub fn convert(value: &V) -> R<V> {
    match (value.exact_kind(), value.as_float()) {
        (Kind::SmallInt | Kind::Int, _) => Ok(value.clone()),
        (Kind::Float, Some(float)) => crate::objects::float::truncate(float),
        _ => match value.exact::<Str>() {
            Some(digits) => text::parse(value, digits.bytes(), 10),
            None => convert_object(value),
        },
    }
}

fn convert_object(value: &V) -> R<V> {
    if let Some(result) = ops::call_special(Special::Int, args![value])? {
        let int = result.as_int().map(IntRef::to_value);
        let int = int.ok_or_else(|| error!(TypeError, "__int__ returned non-int (type {})", result.class_name()))?;
        return warning::check_exact("__int__", &result, &INT).map(|()| int);
    }
    if ops::has_index(value) {
        return ops::index(value);
    }
    if let Some(truncate) = ops::find_special(value, name!("__trunc__"))? {
        warning::warn(&exc::DeprecationWarning, "The delegation of int() to __trunc__ is deprecated.")?;
        let result = ops::call(&truncate, &[])?;
        if !ops::has_index(&result) {
            bail!(TypeError, "__trunc__ returned non-Integral (type {})", result.class_name());
        }
        return ops::index(&result);
    }
    parse(value, 10)?.ok_or_else(|| {
        let given = value.class_name();
        error!(TypeError, "int() argument must be a string, a bytes-like object or a real number, not '{given}'")
    })
}

/// `None` if the value is neither text nor bytes.
fn parse(value: &V, base: u32) -> R<Option<V>> {
    if let Some(digits) = value.downcast::<Str>() {
        return text::parse(value, digits.bytes(), base).map(Some);
    }
    numeral_bytes(value)?.map(|digits| text::parse(digits.as_value(), digits.bytes(), base)).transpose()
}

/// The content of a bytes-like object that may spell a number.
pub(crate) fn numeral_bytes(value: &V) -> R<Option<Ref<Bytes>>> {
    buffer::is_bytes_like(value).then(|| Ok(Bytes::new(&buffer::to_vec(value)?))).transpose()
}

fn to_bytes_object(value: &V) -> R<Ref<Bytes>> {
    if let Some(bytes) = value.exact::<Bytes>() {
        return Ok(bytes.to_ref());
    }
    let refuse = || error!(TypeError, "cannot convert '{}' object to bytes", value.class_name());
    if (ops::has_index(value) || value.kind() == Kind::Str) && value.class().lookup(name!("__bytes__")).is_none() {
        return Err(refuse());
    }
    ops::call(&BYTES.class().borrowed(), args![value])?.into_ref().map_err(|_| refuse())
}

/// The receiver of a method, as an exact `int`.
fn exact(this: &V) -> R<V> {
    if this.exact_kind() == Kind::Int { Ok(this.clone()) } else { receiver(this).map(IntRef::to_value) }
}

fn receiver(this: &V) -> R<IntRef<'_>> {
    this.as_int()
        .ok_or_else(|| error!(TypeError, "descriptor requires a 'int' object but received a '{}'", this.class_name()))
}

fn is_little_endian(order: Option<&Str>) -> R<bool> {
    match order.map(Str::bytes) {
        None | Some(b"big") => Ok(false),
        Some(b"little") => Ok(true),
        Some(_) => bail!(ValueError, "byteorder must be either 'little' or 'big'"),
    }
}

fn operate(op: BinaryOp, left: &V, right: &V) -> R<V> {
    left.as_int()
        .zip(right.as_int())
        .map_or(Ok(V::NOT_IMPLEMENTED), |(left, right)| arithmetic::binary(op, left, right))
}

fn compare(op: CompareOp, left: IntRef<'_>, right: &V) -> R<V> {
    Ok(right.as_int().map_or(V::NOT_IMPLEMENTED, |right| ops::satisfies(op, Some(left.cmp(&right))).into()))
}

rich_comparisons!(Int, IntRef<'_>, compare);
binary_operators!(Int, operate;
    Add __add__ __radd__, Sub __sub__ __rsub__, Mul __mul__ __rmul__, TrueDiv __truediv__ __rtruediv__,
    FloorDiv __floordiv__ __rfloordiv__, Mod __mod__ __rmod__, LShift __lshift__ __rlshift__,
    RShift __rshift__ __rrshift__, And __and__ __rand__, Or __or__ __ror__, Xor __xor__ __rxor__,
);

#[builtins]
impl Int {
    fn __new__(class: &Class, x: Option<&V>, #[keyword] base: Option<&V>) -> R<V> {
        let value = match (x, base) {
            (None, None) => V::int(0),
            (Some(x), None) => convert(x)?,
            (None, Some(_)) => bail!(TypeError, "int() missing string argument"),
            (Some(x), Some(base)) => {
                let Some(base @ (0 | 2..=36)) = ops::index(base)?.as_small_int() else {
                    bail!(ValueError, "int() base must be >= 2 and <= 36, or 0");
                };
                let is_text = matches!(x.kind(), Kind::Str | Kind::Bytes) || x.downcast::<crate::ByteArray>().is_some();
                let parsed = if is_text { parse(x, base as u32)? } else { None };
                parsed.ok_or_else(|| error!(TypeError, "int() can't convert non-string with explicit base"))?
            }
        };
        if class.is(&BOOL) {
            bail!(TypeError, "int.__new__(bool) is not safe, use bool.__new__()");
        }
        Ok(if class.is(&INT) { value } else { Int::with_class(class, receiver(&value)?).into() })
    }

    #[name("__int__")]
    #[name("__index__")]
    #[name("__pos__")]
    #[name("__trunc__")]
    #[name("__floor__")]
    #[name("__ceil__")]
    #[name("conjugate")]
    fn same(this: &V) -> R<V> {
        exact(this)
    }

    fn __repr__(this: IntRef<'_>) -> R<Ref<Str>> {
        this.repr()
    }

    fn __format__(this: &V, spec: &Str) -> R<Ref<Str>> {
        text::format(this, receiver(this)?, spec)
    }

    fn __hash__(this: IntRef<'_>) -> i64 {
        ops::hash_int(this)
    }

    fn __bool__(this: IntRef<'_>) -> bool {
        this != IntRef::Word(0)
    }

    fn __float__(this: IntRef<'_>) -> R<f64> {
        this.to_f64()
    }

    fn __neg__(this: IntRef<'_>) -> V {
        this.negated()
    }

    fn __abs__(this: IntRef<'_>) -> V {
        this.abs()
    }

    fn __invert__(this: IntRef<'_>) -> R<V> {
        arithmetic::binary(BinaryOp::Sub, IntRef::Word(-1), this)
    }

    fn __divmod__(this: &V, other: &V) -> R<V> {
        let Some((left, right)) = this.as_int().zip(other.as_int()) else { return Ok(V::NOT_IMPLEMENTED) };
        arithmetic::divmod(left, right).map(V::from)
    }

    fn __rdivmod__(this: &V, other: &V) -> R<V> {
        Int::__divmod__(other, this)
    }

    fn __pow__(this: &V, other: &V, modulus: Nullable<&V>) -> R<V> {
        match (this.as_int(), other.as_int(), modulus.map(V::as_int)) {
            (_, _, None) => operate(BinaryOp::Pow, this, other),
            (Some(base), Some(exponent), Some(Some(modulus))) => arithmetic::modular_power(base, exponent, modulus),
            _ => Ok(V::NOT_IMPLEMENTED),
        }
    }

    fn __rpow__(this: &V, other: &V, modulus: Nullable<&V>) -> R<V> {
        Int::__pow__(other, this, modulus)
    }

    fn __round__(this: IntRef<'_>, digits: Option<&V>) -> R<V> {
        Ok(match digits.map(|digits| crate::objects::slice::bound(&ops::index(digits)?)).transpose()?.flatten() {
            Some(digits @ ..0) => arithmetic::round(this, digits.unsigned_abs() as u64),
            _ => this.to_value(),
        })
    }

    fn __getnewargs__(this: IntRef<'_>) -> (V,) {
        (this.to_value(),)
    }

    /// The size that CPython reports, with its digits of 30 bits.
    fn __sizeof__(this: IntRef<'_>) -> u64 {
        24 + 4 * this.bit_length().div_ceil(30).max(1)
    }

    fn bit_length(this: IntRef<'_>) -> u64 {
        this.bit_length()
    }

    fn bit_count(this: IntRef<'_>) -> u64 {
        match this {
            IntRef::Word(word) => word.unsigned_abs().count_ones().into(),
            IntRef::Big(big) => big.magnitude().count_ones(),
        }
    }

    fn as_integer_ratio(this: IntRef<'_>) -> (V, i64) {
        (this.to_value(), 1)
    }

    fn to_bytes(
        this: IntRef<'_>,
        #[keyword]
        #[default(1)]
        length: isize,
        byteorder: Option<&Str>,
        #[keyword_only]
        #[default(false)]
        signed: bool,
    ) -> R<Ref<Bytes>> {
        let is_little = is_little_endian(byteorder)?;
        let Ok(length) = usize::try_from(length) else { bail!(ValueError, "length argument must be non-negative") };
        if this.is_negative() && !signed {
            bail!(OverflowError, "can't convert negative int to unsigned");
        }
        let digits: &[u8] = match this {
            IntRef::Word(word) => &word.to_le_bytes(),
            IntRef::Big(big) => &big.to_signed_bytes_le(),
        };
        let fill = if this.is_negative() { 0xff } else { 0 };
        let (kept, lost) = digits.split_at(length.min(digits.len()));
        let loses_sign = signed && kept.last().is_some_and(|top| (top ^ fill) & 0x80 != 0);
        if loses_sign || lost.iter().any(|&byte| byte != fill) {
            bail!(OverflowError, "int too big to convert");
        }
        Bytes::build(length, |bytes| {
            bytes[..kept.len()].copy_from_slice(kept);
            bytes[kept.len()..].fill(fill);
            if !is_little {
                bytes.reverse();
            }
        })
    }

    fn from_bytes(
        class: &Class,
        #[keyword] bytes: &V,
        byteorder: Option<&Str>,
        #[keyword_only]
        #[default(false)]
        signed: bool,
    ) -> R<V> {
        let (is_little, source) = (is_little_endian(byteorder)?, to_bytes_object(bytes)?);
        let bytes = source.bytes();
        let value = if bytes.len() < size_of::<i128>() {
            let top = if is_little { bytes.last() } else { bytes.first() };
            let sign = -i128::from(signed && top.is_some_and(|&top| top >= 0x80));
            let append = |word: i128, &byte: &u8| word << 8 | i128::from(byte);
            V::from(if is_little { bytes.iter().rfold(sign, append) } else { bytes.iter().fold(sign, append) })
        } else {
            V::from(match (signed, is_little) {
                (true, true) => BigInt::from_signed_bytes_le(bytes),
                (true, false) => BigInt::from_signed_bytes_be(bytes),
                (false, true) => BigInt::from_bytes_le(Sign::Plus, bytes),
                (false, false) => BigInt::from_bytes_be(Sign::Plus, bytes),
            })
        };
        if class.is(&INT) { Ok(value) } else { ops::call(&class.borrowed(), &[value]) }
    }

    #[getter]
    #[name("real")]
    #[name("numerator")]
    fn whole(this: &V) -> R<V> {
        exact(this)
    }

    #[getter]
    fn imag(_this: &V) -> i64 {
        0
    }

    #[getter]
    fn denominator(_this: &V) -> i64 {
        1
    }
}

struct Bool;

fn operate_on_bools(op: BinaryOp, left: &V, right: &V) -> R<V> {
    let result = operate(op, left, right)?;
    Ok(if left.as_bool().and(right.as_bool()).is_some() { V::bool(result.as_small_int() == Some(1)) } else { result })
}

binary_operators!(Bool, operate_on_bools; And __and__ __rand__, Or __or__ __ror__, Xor __xor__ __rxor__);

#[builtins]
impl Bool {
    fn __new__(_class: &Class, #[default(false)] x: bool) -> bool {
        x
    }

    fn __repr__(this: bool) -> &'static Str {
        if this { name!("True") } else { name!("False") }
    }
}
