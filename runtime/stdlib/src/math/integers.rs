//! The functions of `math` on ints.

use brevi_runtime::objects::int::arithmetic::check_size;
use brevi_runtime::{BinaryOp, FromArg, IntRef, Nullable, Parameter, R, V, bail, builtins, ops, vm};
use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{Signed, ToPrimitive};

pub struct Integers;

/// An exact int, through `__index__`.
struct Index(V);

impl FromArg<'_> for Index {
    fn from_arg(value: &V, _: Parameter) -> R<Index> {
        ops::index(value).map(Index)
    }
}

fn int(value: &V) -> IntRef<'_> {
    value.as_int().expect("it is an int")
}

fn gcd(left: &V, right: &V) -> V {
    match (left.as_small_int(), right.as_small_int()) {
        (Some(left), Some(right)) => left.gcd(&right).into(),
        _ => big_gcd(int(left).to_big().abs(), int(right).to_big().abs()).into(),
    }
}

/// Lehmer's algorithm: runs Euclid's on the leading word for as long as that is sure to give the true quotients.
/// `BigInt`'s own takes a pass over both numbers for each bit.
fn big_gcd(left: BigInt, right: BigInt) -> BigInt {
    const LEADING_BITS: u64 = 62;
    let (mut larger, mut smaller) = if left > right { (left, right) } else { (right, left) };
    while smaller.bits() > u128::BITS.into() {
        let leading = |number: &BigInt| (number >> (larger.bits() - LEADING_BITS)).to_i64().expect("it has 62 bits");
        let (mut x, mut y, mut upper, mut lower) = (leading(&larger), leading(&smaller), (1, 0), (0, 1));
        while y + lower.0 != 0 && y + lower.1 != 0 {
            let quotient = (x + upper.0) / (y + lower.0);
            if quotient != (x + upper.1) / (y + lower.1) {
                break;
            }
            (upper, lower) = (lower, (upper.0 - quotient * lower.0, upper.1 - quotient * lower.1));
            (x, y) = (y, x - quotient * y);
        }
        let combine = |(first, second): (i64, i64)| &larger * first + &smaller * second;
        (larger, smaller) =
            if upper.1 == 0 { (smaller.clone(), &larger % &smaller) } else { (combine(upper), combine(lower)) };
    }
    match smaller.to_u128().expect("it has at most 128 bits") {
        0 => larger,
        word => word.gcd(&(larger % word).to_u128().expect("a remainder is smaller")).into(),
    }
}

/// `top * (top - 1) * ...`, with `count` factors, split in halves so that large operands are of like size.
fn falling_product(top: &V, count: i64) -> R<V> {
    const WORTH_SPLITTING: i64 = 8;
    let below = |steps: i64| ops::binary(BinaryOp::Sub, top, &steps.into());
    if count <= WORTH_SPLITTING {
        return (0..count).try_fold(V::int(1), |product, step| ops::binary(BinaryOp::Mul, &product, &below(step)?));
    }
    vm::poll()?;
    check_size(count as u128)?;
    let half = count / 2;
    ops::binary(BinaryOp::Mul, &falling_product(top, half)?, &falling_product(&below(half)?, count - half)?)
}

/// `n - k`, if `k` things can be chosen from `n`.
fn surplus(n: &V, k: &V) -> R<Option<V>> {
    if let Some((name, _)) = [("n", n), ("k", k)].into_iter().find(|(_, value)| int(value).is_negative()) {
        bail!(ValueError, "{name} must be a non-negative integer");
    }
    Ok(Some(ops::binary(BinaryOp::Sub, n, k)?).filter(|surplus| !int(surplus).is_negative()))
}

fn count_of(value: &V, what: &str) -> R<i64> {
    int(value).fit().map_or_else(|| bail!(OverflowError, "{what} not exceed {}", i64::MAX), Ok)
}

#[builtins]
impl Integers {
    fn gcd(integers: &[V]) -> R<V> {
        integers.iter().try_fold(V::int(0), |divisor, next| Ok(gcd(&divisor, &ops::index(next)?)))
    }

    fn lcm(integers: &[V]) -> R<V> {
        integers.iter().try_fold(V::int(1), |multiple, next| {
            let next = int(&ops::index(next)?).abs();
            if next.as_small_int() == Some(0) {
                return Ok(next);
            }
            ops::binary(BinaryOp::Mul, &ops::binary(BinaryOp::FloorDiv, &multiple, &gcd(&multiple, &next))?, &next)
        })
    }

    fn isqrt(n: Index) -> R<V> {
        Ok(match int(&n.0) {
            negative if negative.is_negative() => bail!(ValueError, "isqrt() argument must be nonnegative"),
            IntRef::Word(word) => {
                u64::try_from(word).map_or_else(|_| word.isqrt().into(), |small| small.isqrt().into())
            }
            IntRef::Big(big) => big.sqrt().into(),
        })
    }

    fn factorial(n: Index) -> R<V> {
        if int(&n.0).is_negative() {
            bail!(ValueError, "factorial() not defined for negative values");
        }
        falling_product(&n.0, count_of(&n.0, "factorial() argument should")?)
    }

    fn perm(n: Index, k: Nullable<Index>) -> R<V> {
        let Some(Index(k)) = k else { return Integers::factorial(n) };
        surplus(&n.0, &k)?.map_or(Ok(V::int(0)), |_| falling_product(&n.0, count_of(&k, "k must")?))
    }

    fn comb(n: Index, k: Index) -> R<V> {
        let Some(rest) = surplus(&n.0, &k.0)? else { return Ok(V::int(0)) };
        let count = count_of(if int(&rest) < int(&k.0) { &rest } else { &k.0 }, "min(n - k, k) must")?;
        let step = |ways: i128, chosen: i64| {
            Some(ways.checked_mul(int(&n.0).fit::<i128>()? - i128::from(chosen))? / i128::from(chosen + 1))
        };
        match (0..count).try_fold(1, step) {
            Some(ways) => Ok(ways.into()),
            None => {
                ops::binary(BinaryOp::FloorDiv, &falling_product(&n.0, count)?, &falling_product(&count.into(), count)?)
            }
        }
    }
}
