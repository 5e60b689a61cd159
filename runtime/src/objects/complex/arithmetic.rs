//! Arithmetic on complex numbers, with CPython's roundings.

use crate::{BinaryOp, Complex, R, V, bail};

/// The real and imaginary parts of a number.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Parts(pub f64, pub f64);

impl From<f64> for Parts {
    fn from(real: f64) -> Parts {
        Parts(real, 0.0)
    }
}

impl From<Parts> for V {
    #[inline]
    fn from(Parts(real, imag): Parts) -> V {
        Complex::new(real, imag).into()
    }
}

const ONE: Parts = Parts(1.0, 0.0);

#[inline]
pub fn binary(op: BinaryOp, left: Parts, right: Parts) -> R<V> {
    Ok(V::from(match op {
        BinaryOp::Add => Parts(left.0 + right.0, left.1 + right.1),
        BinaryOp::Sub => Parts(left.0 - right.0, left.1 - right.1),
        BinaryOp::Mul => left.times(right),
        BinaryOp::TrueDiv => match left.over(right) {
            Some(quotient) => quotient,
            None => bail!(ZeroDivisionError, "complex division by zero"),
        },
        BinaryOp::Pow => match left.power(right) {
            Some(power) if power.is_infinite() => bail!(OverflowError, "complex exponentiation"),
            Some(power) => power,
            None => bail!(ZeroDivisionError, "0.0 to a negative or complex power"),
        },
        _ => return Ok(V::NOT_IMPLEMENTED),
    }))
}

impl Parts {
    pub fn is_finite(self) -> bool {
        self.0.is_finite() && self.1.is_finite()
    }

    pub fn is_infinite(self) -> bool {
        self.0.is_infinite() || self.1.is_infinite()
    }

    /// `None` if it overflows.
    pub fn magnitude(self) -> Option<f64> {
        Some(self.0.hypot(self.1)).filter(|length| length.is_finite() || !self.is_finite())
    }

    #[inline]
    fn times(self, other: Parts) -> Parts {
        Parts(self.0 * other.0 - self.1 * other.1, self.0 * other.1 + self.1 * other.0)
    }

    /// Smith's division, which scales by the divisor's larger part. `None` if the divisor is zero.
    pub fn over(self, Parts(real, imag): Parts) -> Option<Parts> {
        if real.abs() >= imag.abs() {
            let ratio = imag / real;
            let scale = real + imag * ratio;
            (real != 0.0).then(|| Parts((self.0 + self.1 * ratio) / scale, (self.1 - self.0 * ratio) / scale))
        } else {
            let ratio = real / imag;
            let scale = real * ratio + imag;
            Some(Parts((self.0 * ratio + self.1) / scale, (self.1 * ratio - self.0) / scale))
        }
    }

    /// `None` for zero to a negative or complex power.
    fn power(self, Parts(real, imag): Parts) -> Option<Parts> {
        const MOST_MULTIPLIED: f64 = 100.0;
        if imag == 0.0 && real.fract() == 0.0 && real.abs() <= MOST_MULTIPLIED {
            let product = self.whole_power(real.abs() as u32);
            return if real > 0.0 { Some(product) } else { ONE.over(product) };
        }
        if self == Parts::from(0.0) {
            return (!(imag != 0.0 || real < 0.0)).then_some(Parts::from(0.0));
        }
        let (radius, angle) = (self.0.hypot(self.1), self.1.atan2(self.0));
        let (mut length, mut phase) = (radius.powf(real), angle * real);
        if imag != 0.0 {
            length /= (angle * imag).exp();
            phase += imag * radius.ln();
        }
        Some(Parts(length * phase.cos(), length * phase.sin()))
    }

    fn whole_power(mut self, mut exponent: u32) -> Parts {
        let mut result = ONE;
        while exponent != 0 {
            if exponent & 1 != 0 {
                result = result.times(self);
            }
            (self, exponent) = (self.times(self), exponent >> 1);
        }
        result
    }
}
