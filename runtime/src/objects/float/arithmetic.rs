//! Arithmetic on floats.

use num_bigint::BigInt;
use num_traits::FromPrimitive;

use crate::objects::complex::{self, Parts};
use crate::{BinaryOp, R, V, bail, error, exc};

// SAFETY: this is its C signature, and it is defined for all arguments.
unsafe extern "C" {
    pub safe fn ldexp(value: f64, exponent: i32) -> f64;
}

pub fn binary(op: BinaryOp, left: f64, right: f64) -> R<V> {
    Ok(V::float(match op {
        BinaryOp::Add => left + right,
        BinaryOp::Sub => left - right,
        BinaryOp::Mul => left * right,
        BinaryOp::TrueDiv if right == 0.0 => bail!(ZeroDivisionError, "float division by zero"),
        BinaryOp::TrueDiv => left / right,
        BinaryOp::FloorDiv if right == 0.0 => bail!(ZeroDivisionError, "float floor division by zero"),
        BinaryOp::FloorDiv => divmod(left, right).0,
        BinaryOp::Mod if right == 0.0 => bail!(ZeroDivisionError, "float modulo"),
        BinaryOp::Mod => divmod(left, right).1,
        BinaryOp::Pow => return power(left, right),
        _ => return Ok(V::NOT_IMPLEMENTED),
    }))
}

/// `left // right` and `left % right`. `right` is not zero.
#[inline]
pub fn divmod(left: f64, right: f64) -> (f64, f64) {
    let mut remainder = left % right;
    let mut quotient = (left - remainder) / right;
    if remainder == 0.0 {
        remainder = 0.0f64.copysign(right);
    } else if (right < 0.0) != (remainder < 0.0) {
        (quotient, remainder) = (quotient - 1.0, remainder + right);
    }
    // The quotient is a whole number but for the rounding of the division.
    let floor = quotient.floor();
    match () {
        () if quotient == 0.0 => (0.0f64.copysign(left / right), remainder),
        () if quotient - floor > 0.5 => (floor + 1.0, remainder),
        () => (floor, remainder),
    }
}

fn power(base: f64, exponent: f64) -> R<V> {
    let result = base.powf(exponent);
    match () {
        () if result.is_finite() || !base.is_finite() || !exponent.is_finite() => Ok(V::float(result)),
        () if base == 0.0 => bail!(ZeroDivisionError, "0.0 cannot be raised to a negative power"),
        () if result.is_nan() => complex::binary(BinaryOp::Pow, Parts::from(base), Parts::from(exponent)),
        () => {
            Err(error::raise_args(&exc::OverflowError, &[libc::ERANGE.into(), "Numerical result out of range".into()]))
        }
    }
}

/// `int(value)`.
#[inline]
pub fn truncate(value: f64) -> R<V> {
    #[inline(never)]
    fn large(value: f64) -> R<V> {
        match BigInt::from_f64(value) {
            Some(whole) => Ok(whole.into()),
            None if value.is_nan() => bail!(ValueError, "cannot convert float NaN to integer"),
            None => bail!(OverflowError, "cannot convert float infinity to integer"),
        }
    }
    if value.abs() < i64::MAX as f64 { Ok(V::int(value as i64)) } else { large(value) }
}
