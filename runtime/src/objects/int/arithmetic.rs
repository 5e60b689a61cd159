//! Arithmetic on ints: in 128 bits where that is enough, and otherwise on borrowed `BigInt`s.

use num_bigint::{BigInt, BigUint};
use num_integer::Integer;
use num_traits::{Pow, Signed, ToPrimitive, Zero};

use super::IntRef::{self, Big, Word};
use crate::objects::float;
use crate::{BinaryOp, R, V, bail, error};

const ZERO: IntRef<'_> = Word(0);

pub fn binary(op: BinaryOp, left: IntRef<'_>, right: IntRef<'_>) -> R<V> {
    match op {
        BinaryOp::TrueDiv => return true_divide(left, right).map(V::float),
        BinaryOp::FloorDiv if right == ZERO => bail!(ZeroDivisionError, "integer division or modulo by zero"),
        BinaryOp::Mod if right == ZERO => bail!(ZeroDivisionError, "integer modulo by zero"),
        BinaryOp::LShift | BinaryOp::RShift if right.is_negative() => bail!(ValueError, "negative shift count"),
        BinaryOp::Pow if right.is_negative() => return float::binary(op, left.to_f64()?, right.to_f64()?),
        _ => {}
    }
    let word = match (op, left, right) {
        (_, Word(left), Word(right)) => word_binary(op, left, right),
        (BinaryOp::And, Big(big), Word(mask @ 0..)) | (BinaryOp::And, Word(mask @ 0..), Big(big)) => {
            Some(low_bits(big) & mask)
        }
        (BinaryOp::Mod, Big(big), Word(modulus)) => (big % modulus).to_i128().map(|rest| toward(modulus, rest)),
        _ => None,
    };
    word.map_or_else(|| big_binary(op, left, right), |word| Ok(word.into()))
}

#[inline]
fn word_binary(op: BinaryOp, left: i128, right: i128) -> Option<i128> {
    match op {
        BinaryOp::Add => left.checked_add(right),
        BinaryOp::Sub => left.checked_sub(right),
        BinaryOp::Mul => left.checked_mul(right),
        BinaryOp::FloorDiv => word_divmod(left, right).map(|(quotient, _)| quotient),
        BinaryOp::Mod => word_divmod(left, right).map(|(_, remainder)| remainder),
        BinaryOp::Pow => left.checked_pow(right.try_into().ok()?),
        BinaryOp::LShift => left.checked_shl(right.try_into().ok()?).filter(|shifted| shifted >> right == left),
        BinaryOp::RShift => Some(left >> right.min(127)),
        BinaryOp::And => Some(left & right),
        BinaryOp::Or => Some(left | right),
        BinaryOp::Xor => Some(left ^ right),
        BinaryOp::TrueDiv | BinaryOp::MatMul => None,
    }
}

#[inline]
fn word_divmod(left: i128, right: i128) -> Option<(i128, i128)> {
    // Dividing one word is many times faster than dividing two.
    let narrow =
        i64::try_from(left).ok().zip(i64::try_from(right).ok()).and_then(|(left, right)| left.checked_div(right));
    let quotient = narrow.map(i128::from).or_else(|| left.checked_div(right))?;
    let truncated = left - quotient * right;
    let remainder = toward(right, truncated);
    Some((quotient - i128::from(remainder != truncated), remainder))
}

/// Gives a remainder the sign of its modulus.
#[inline]
fn toward(modulus: i128, remainder: i128) -> i128 {
    if remainder != 0 && (remainder ^ modulus) < 0 { remainder + modulus } else { remainder }
}

/// The last 128 bits of the two's complement.
fn low_bits(big: &BigInt) -> i128 {
    let low = big.iter_u64_digits().take(2).zip([0, 64]).map(|(digit, at)| u128::from(digit) << at).sum::<u128>();
    (if big.is_negative() { low.wrapping_neg() } else { low }) as i128
}

fn big_binary(op: BinaryOp, left: IntRef<'_>, right: IntRef<'_>) -> R<V> {
    match (op, left, right) {
        (BinaryOp::Mul, Big(big), Word(word)) | (BinaryOp::Mul, Word(word), Big(big)) => return Ok((big * word).into()),
        (BinaryOp::FloorDiv, Big(big), Word(word @ 1..)) if !big.is_negative() => return Ok((big / word).into()),
        _ => {}
    }
    let (first, second) = (&*left.to_big(), &*right.to_big());
    Ok(V::from(match op {
        BinaryOp::Add => first + second,
        BinaryOp::Sub => first - second,
        BinaryOp::Mul => first * second,
        BinaryOp::FloorDiv => big_divmod(first, second).0,
        BinaryOp::Mod => big_divmod(first, second).1,
        BinaryOp::And => first & second,
        BinaryOp::Or => first | second,
        BinaryOp::Xor => first ^ second,
        BinaryOp::RShift => first >> right.fit().unwrap_or(u64::MAX).min(first.bits()),
        BinaryOp::LShift if first.is_zero() => BigInt::ZERO,
        BinaryOp::LShift => {
            let count = right.fit::<u128>().filter(|count| count / 30 < 1 << 61);
            first << check_size(count.ok_or_else(|| error!(OverflowError, "too many digits in integer"))?)?
        }
        BinaryOp::Pow => {
            check_size(u128::from(first.bits().saturating_sub(1)).saturating_mul(right.fit().unwrap_or(u128::MAX)))?;
            Pow::pow(first, second.magnitude())
        }
        BinaryOp::TrueDiv | BinaryOp::MatMul => return Ok(V::NOT_IMPLEMENTED),
    }))
}

/// Raises `MemoryError` if an int of this many bits cannot be allocated, where `BigInt` would abort.
pub fn check_size(bits: u128) -> R<usize> {
    const SURE_TO_FIT: usize = 1 << 28;
    let bits = usize::try_from(bits).unwrap_or(usize::MAX);
    if bits > SURE_TO_FIT {
        std::hint::black_box(&mut Vec::<u8>::new()).try_reserve_exact(bits / 8)?;
    }
    Ok(bits)
}

pub fn divmod(left: IntRef<'_>, right: IntRef<'_>) -> R<(V, V)> {
    if right == ZERO {
        bail!(ZeroDivisionError, "integer division or modulo by zero");
    }
    if let (Word(left), Word(right)) = (left, right)
        && let Some((quotient, remainder)) = word_divmod(left, right)
    {
        return Ok((quotient.into(), remainder.into()));
    }
    let (quotient, remainder) = big_divmod(&left.to_big(), &right.to_big());
    Ok((quotient.into(), remainder.into()))
}

/// Floor division. `BigInt` divides long operands recursively, which is slow when the quotient is a single word.
fn big_divmod(left: &BigInt, right: &BigInt) -> (BigInt, BigInt) {
    let dropped = right.bits().saturating_sub(64);
    if dropped == 0 || left.is_negative() || right.is_negative() || left.bits() > right.bits() + 60 {
        return left.div_mod_floor(right);
    }
    let top = |int: &BigInt| (int >> dropped).to_u128().expect("at most 124 bits are left");
    // Rounding the divisor up makes this too small, by at most one.
    let quotient = top(left) / (top(right) + 1);
    let remainder = left - right * quotient;
    if remainder >= *right { ((quotient + 1).into(), remainder - right) } else { (quotient.into(), remainder) }
}

/// The float nearest to the exact quotient.
fn true_divide(left: IntRef<'_>, right: IntRef<'_>) -> R<f64> {
    const PRECISION: i64 = f64::MANTISSA_DIGITS as i64;
    const LOWEST: i64 = f64::MIN_EXP as i64;
    if right == ZERO {
        bail!(ZeroDivisionError, "division by zero");
    }
    let (left_bits, right_bits) = (left.bit_length() as i64, right.bit_length() as i64);
    if left == ZERO {
        return Ok(if right.is_negative() { -0.0 } else { 0.0 });
    } else if left_bits.max(right_bits) <= PRECISION {
        return Ok(left.to_f64()? / right.to_f64()?);
    }
    // Scaled so that the quotient has two or three bits more than the result keeps.
    let scale = (left_bits - right_bits).max(LOWEST) - PRECISION - 2;
    let dividend = left.to_big().magnitude() << (-scale).max(0);
    let (quotient, remainder) = dividend.div_rem(&(right.to_big().magnitude() << scale.max(0)));
    let quotient = quotient.to_u64().expect("it has at most 56 bits") | u64::from(!remainder.is_zero());
    let surplus = i64::from(u64::BITS - quotient.leading_zeros()).max(LOWEST - scale) - PRECISION;
    let rounded = (quotient + (1 << (surplus - 1)) - 1 + (quotient >> surplus & 1)) >> surplus;
    let magnitude = float::ldexp(rounded as f64, (scale + surplus).min(i32::MAX.into()) as i32);
    if magnitude.is_infinite() {
        bail!(OverflowError, "integer division result too large for a float");
    }
    Ok(if left.is_negative() == right.is_negative() { magnitude } else { -magnitude })
}

/// `pow(base, exponent, modulus)`.
pub fn modular_power(base: IntRef<'_>, exponent: IntRef<'_>, modulus: IntRef<'_>) -> R<V> {
    if modulus == ZERO {
        bail!(ValueError, "pow() 3rd argument cannot be 0");
    }
    if let (Word(base), Some(exponent), Some(modulus)) = (base, exponent.fit(), modulus.fit::<u64>()) {
        let base = base.rem_euclid(modulus.into()) as u64;
        return Ok(V::from(
            match u32::try_from(modulus) {
                Ok(_) => power(base, exponent, |left, right| left * right % modulus),
                Err(_) => power(base, exponent, |left, right| (left as u128 * right as u128 % modulus as u128) as u64),
            } % modulus,
        ));
    }
    let (mut base, modulus) = (base.to_big(), modulus.to_big());
    if exponent.is_negative() {
        let Some(inverse) = base.modinv(&modulus) else {
            bail!(ValueError, "base is not invertible for the given modulus");
        };
        base = std::borrow::Cow::Owned(inverse);
    }
    Ok(base.modpow(&exponent.to_big().abs(), &modulus).into())
}

#[inline]
fn power(mut base: u64, mut exponent: u128, multiply: impl Fn(u64, u64) -> u64) -> u64 {
    let mut result = 1;
    while exponent != 0 {
        if exponent & 1 != 0 {
            result = multiply(result, base);
        }
        (base, exponent) = (multiply(base, base), exponent >> 1);
    }
    result
}

/// To the nearest multiple of `10 ** places`, ties going to the even one.
pub(super) fn round(value: IntRef<'_>, places: u64) -> V {
    if places > value.bit_length() {
        return V::int(0);
    }
    let unit = BigInt::from(Pow::pow(BigUint::from(10u8), places));
    let (quotient, remainder) = value.to_big().div_mod_floor(&unit);
    let is_up = (remainder * 2u8 + u8::from(quotient.is_odd())) > unit;
    ((quotient + u8::from(is_up)) * unit).into()
}

impl IntRef<'_> {
    pub fn bit_length(self) -> u64 {
        match self {
            Word(word) => (u128::BITS - word.unsigned_abs().leading_zeros()).into(),
            Big(big) => big.bits(),
        }
    }

    pub fn negated(self) -> V {
        self.fit().and_then(i128::checked_neg).map_or_else(|| (-&*self.to_big()).into(), V::from)
    }

    pub fn abs(self) -> V {
        if self.is_negative() { self.negated() } else { self.to_value() }
    }
}
