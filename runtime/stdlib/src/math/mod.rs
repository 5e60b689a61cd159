//! `math`. The elementary functions are the C library's, as CPython's are, and `pymath` has those that CPython writes
//! itself.

pub mod complex;
mod integers;

use std::f64::consts;

use brevi_runtime::objects::{float, slice};
use brevi_runtime::{BinaryOp, IntRef, Module, R, Raised, Str, V, bail, builtins, error, name, ops};
use pymath::math;

pub fn init(module: &Module) -> R<()> {
    [Math::ELEMENTARY, Math::BUILTINS, integers::Integers::BUILTINS]
        .into_iter()
        .for_each(|defs| module.add_functions(defs));
    add_constants(module);
    Ok(())
}

fn add_constants(module: &Module) {
    let constants =
        [("pi", consts::PI), ("e", consts::E), ("tau", consts::TAU), ("inf", f64::INFINITY), ("nan", f64::NAN)];
    constants.into_iter().for_each(|(name, value)| module.add(name, value));
}

#[cold]
fn raise(failure: pymath::Error) -> Raised {
    match failure {
        pymath::Error::EDOM => error!(ValueError, "math domain error"),
        pymath::Error::ERANGE => error!(OverflowError, "math range error"),
    }
}

// Rust links a `cbrt` of its own, which rounds differently, so glibc's is reached by its other name.
// SAFETY: this is its C signature, and it is defined for all arguments.
unsafe extern "C" {
    #[cfg_attr(target_env = "gnu", link_name = "cbrtf64")]
    #[cfg_attr(not(target_env = "gnu"), link_name = "cbrt")]
    safe fn cube_root(x: f64) -> f64;
}

struct Math;

/// A function with a quick form takes its result if that is finite, and leaves the special cases to `pymath`.
macro_rules! elementary {
    ($($name:ident($($argument:ident),+) $(= $quick:path)?),+ $(,)?) => {
        #[builtins(ELEMENTARY)]
        impl Math {$(
            fn $name($($argument: f64),+) -> R<f64> {
                elementary!(@quick ($($argument),+) $($quick)?);
                math::$name($($argument),+).map_err(raise)
            }
        )+}
    };
    (@quick $arguments:tt) => {};
    (@quick ($($argument:ident),+) $quick:path) => {
        let result = $quick($($argument),+);
        if result.is_finite() {
            return Ok(result);
        }
    };
}

elementary!(
    sqrt(x) = f64::sqrt,
    sin(x) = f64::sin,
    cos(x) = f64::cos,
    tan(x) = f64::tan,
    exp(x) = f64::exp,
    fabs(x) = f64::abs,
    tanh(x) = f64::tanh,
    pow(x, y) = f64::powf,
    atan2(y, x) = f64::atan2,
    copysign(x, y) = f64::copysign,
    asin(x),
    acos(x),
    atan(x),
    sinh(x),
    cosh(x),
    asinh(x),
    acosh(x),
    atanh(x),
    exp2(x),
    expm1(x),
    log1p(x),
    cbrt(x) = cube_root,
    erf(x),
    erfc(x),
    gamma(x),
    lgamma(x),
    fmod(x, y),
    remainder(x, y),
);

/// An int too large for a float still has a logarithm.
#[inline]
fn logarithm(value: &V, log: impl Fn(f64) -> f64) -> R<f64> {
    if let Some(IntRef::Big(big)) = value.as_int()
        && let Some(scale @ 1..) = big.bits().checked_sub(f64::MAX_EXP as u64 - 1)
    {
        // The lowest bit stands for all those shifted out, so that the conversion rounds as it would have.
        let top = (big >> scale) | num_bigint::BigInt::from(u8::from(big.trailing_zeros() < Some(scale)));
        let top = ops::to_f64(&top.into())?;
        let (whole, (fraction, exponent)) = (float::ldexp(top, scale.min(2) as i32), math::frexp(top));
        return match () {
            () if top < 0.0 => Err(raise(pymath::Error::EDOM)),
            () if scale == 1 && whole.is_finite() => Ok(log(whole)),
            () => Ok(log(fraction) + log(2.0) * (scale + exponent as u64) as f64),
        };
    }
    let real = ops::to_f64(value)?;
    if real <= 0.0 { Err(raise(pymath::Error::EDOM)) } else { Ok(log(real)) }
}

#[inline]
fn round_to_int(value: &V, method: &Str, round: impl Fn(f64) -> f64) -> R<V> {
    if value.as_small_int().is_some() {
        return Ok(value.clone());
    } else if value.as_small_float().is_none()
        && let Some(method) = ops::find_special(value, method)?
    {
        return ops::call(&method, &[]);
    }
    float::truncate(round(ops::to_f64(value)?))
}

type Coordinates = smallvec::SmallVec<[f64; 4]>;

#[builtins]
impl Math {
    fn floor(x: &V) -> R<V> {
        round_to_int(x, name!("__floor__"), f64::floor)
    }

    fn ceil(x: &V) -> R<V> {
        round_to_int(x, name!("__ceil__"), f64::ceil)
    }

    fn trunc(x: &V) -> R<V> {
        if x.as_small_float().is_none() && x.class().lookup(name!("__trunc__")).is_none() {
            bail!(TypeError, "type {} doesn't define __trunc__ method", x.class_name());
        }
        round_to_int(x, name!("__trunc__"), |real| real)
    }

    fn log(x: &V, base: Option<&V>) -> R<V> {
        let natural = logarithm(x, f64::ln)?;
        base.map_or(Ok(natural.into()), |base| float::binary(BinaryOp::TrueDiv, natural, logarithm(base, f64::ln)?))
    }

    fn log2(x: &V) -> R<f64> {
        logarithm(x, f64::log2)
    }

    fn log10(x: &V) -> R<f64> {
        logarithm(x, f64::log10)
    }

    fn degrees(x: f64) -> f64 {
        x * (180.0 / consts::PI)
    }

    fn radians(x: f64) -> f64 {
        x * (consts::PI / 180.0)
    }

    fn isfinite(x: f64) -> bool {
        x.is_finite()
    }

    fn isinf(x: f64) -> bool {
        x.is_infinite()
    }

    fn isnan(x: f64) -> bool {
        x.is_nan()
    }

    fn isclose(#[keyword] a: f64, b: f64, #[keyword_only] rel_tol: Option<f64>, abs_tol: Option<f64>) -> R<bool> {
        math::isclose(a, b, rel_tol, abs_tol).map_err(|_| error!(ValueError, "tolerances must be non-negative"))
    }

    fn frexp(x: f64) -> (f64, i32) {
        math::frexp(x)
    }

    fn ldexp(x: f64, i: &V) -> R<f64> {
        if i.as_int().is_none() {
            bail!(TypeError, "Expected an int as second argument to ldexp.");
        }
        math::ldexp(x, slice::bound(i)?.unwrap_or(0).clamp(i32::MIN as isize, i32::MAX as isize) as i32).map_err(raise)
    }

    fn modf(x: f64) -> (f64, f64) {
        math::modf(x)
    }

    fn nextafter(x: f64, y: f64) -> f64 {
        math::nextafter(x, y, None)
    }

    fn ulp(x: f64) -> f64 {
        math::ulp(x)
    }

    fn hypot(coordinates: &[V]) -> R<f64> {
        Ok(math::hypot(&coordinates.iter().map(ops::to_f64).collect::<R<Coordinates>>()?))
    }

    fn dist(p: &V, q: &V) -> R<f64> {
        let (p, q) = (ops::to_tuple(p)?, ops::to_tuple(q)?);
        if p.len() != q.len() {
            bail!(ValueError, "both points must have the same number of dimensions");
        }
        let offsets = p.items().iter().zip(q.items()).map(|(from, to)| Ok(ops::to_f64(from)? - ops::to_f64(to)?));
        Ok(math::hypot(&offsets.collect::<R<Coordinates>>()?))
    }

    fn fsum(seq: &V) -> R<f64> {
        let (iterator, mut outcome) = (ops::iter(seq)?, Ok(()));
        let next = || ops::next(&iterator)?.as_ref().map(ops::to_f64).transpose();
        let sum = math::fsum(std::iter::from_fn(|| next().map_err(|raised| outcome = Err(raised)).ok()?).fuse());
        outcome?;
        sum.map_err(|failure| match failure {
            pymath::Error::EDOM => error!(ValueError, "-inf + inf in fsum"),
            pymath::Error::ERANGE => error!(OverflowError, "intermediate overflow in fsum"),
        })
    }

    fn prod(iterable: &V, #[keyword_only] start: Option<V>) -> R<V> {
        let mut product = start.unwrap_or(V::int(1));
        ops::for_each(iterable, |item| ops::binary(BinaryOp::Mul, &product, &item).map(|next| product = next))?;
        Ok(product)
    }
}
