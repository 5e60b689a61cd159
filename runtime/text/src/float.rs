//! Floats to decimal, correctly rounded: `repr`, `round` and the `e`, `f` and `g` conversions.

use std::io::Write;
use std::iter::repeat_n;

use num_bigint::BigUint;
use num_integer::Integer;
use num_traits::{FromPrimitive, ToPrimitive};

use crate::{Error, Result};

/// No double has a non-zero decimal digit this far after its point, or after its first digit.
const EXACT_PRECISION: usize = 1100;

/// The powers of ten that a double holds exactly. Times a 53-bit mantissa, each fits in 127 bits.
const POWERS_OF_TEN: [u128; 23] = {
    let mut powers = [1; 23];
    let mut index = 1;
    while index < powers.len() {
        powers[index] = powers[index - 1] * 10;
        index += 1;
    }
    powers
};

/// `repr(x)`.
pub fn repr(x: f64, out: &mut Vec<u8>) {
    if x.is_sign_negative() && !x.is_nan() {
        out.push(b'-');
    }
    Conversion { notation: Notation::Shortest, alternate: false, point_zero: true }.write_magnitude(x, out);
}

/// `repr(complex(real, imaginary))`.
pub fn complex_repr(real: f64, imaginary: f64, out: &mut Vec<u8>) {
    crate::format::Spec::default().format_complex(real, imaginary, out).expect("the empty spec suits every value");
}

/// `round(x, digits)`.
pub fn round(x: f64, digits: i64) -> Result<f64> {
    let magnitude = x.abs();
    let rounded = match digits {
        _ if !x.is_finite() => magnitude,
        324.. => magnitude,
        ..-308 => 0.0,
        0.. => match scale(magnitude, digits as usize) {
            // Both operands are exact, so the quotient is correctly rounded.
            Some(scaled) if scaled < 1 << 53 => scaled as f64 / EXACT_FLOAT_POWERS[digits as usize],
            _ => format!("{magnitude:.*}", digits as usize).parse().expect("a formatted float parses"),
        },
        _ => round_to_tens(magnitude, digits.unsigned_abs() as u32)?,
    };
    Ok(rounded.copysign(x))
}

const EXACT_FLOAT_POWERS: [f64; 23] = {
    let mut powers = [1.0; 23];
    let mut index = 0;
    while index < powers.len() {
        powers[index] = POWERS_OF_TEN[index] as f64;
        index += 1;
    }
    powers
};

fn round_to_tens(magnitude: f64, zeros: u32) -> Result<f64> {
    let unit = BigUint::from(10u8).pow(zeros);
    let (quotient, remainder) = BigUint::from_f64(magnitude).expect("the magnitude is finite").div_rem(&unit);
    let twice = remainder << 1;
    let up = twice > unit || twice == unit && (magnitude.fract() != 0.0 || quotient.is_odd());
    let rounded = ((quotient + u8::from(up)) * unit).to_f64();
    rounded.filter(|x| x.is_finite()).ok_or_else(|| Error::overflow("rounded value too large to represent"))
}

/// The magnitude of a finite `x`, as `mantissa * 2^exponent`.
pub(crate) fn decompose(x: f64) -> (u64, i32) {
    let fraction = x.to_bits() & ((1 << 52) - 1);
    match (x.to_bits() >> 52) as i32 & 0x7FF {
        0 => (fraction, -1074),
        biased => (fraction | 1 << 52, biased - 1075),
    }
}

/// `|x| * 10^digits` rounded half to even, where machine integers suffice.
#[inline]
fn scale(x: f64, digits: usize) -> Option<u64> {
    let (mantissa, exponent) = decompose(x);
    let product = u128::from(mantissa) * POWERS_OF_TEN.get(digits)?;
    match -exponent {
        ..=0 => None,
        128.. => Some(0),
        shift => ((product + ((1 << (shift - 1)) - 1) + (product >> shift & 1)) >> shift).try_into().ok(),
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Notation {
    /// The fewest digits that read back as the same float.
    Shortest,
    /// `%.Nf`
    Fixed(usize),
    /// `%.Ne`
    Exponent(usize),
    /// `%.Ng`
    General(usize),
}

#[derive(Clone, Copy, Debug)]
pub struct Conversion {
    pub notation: Notation,
    /// The `#` flag: always write a point, and keep the trailing zeros of `General`.
    pub alternate: bool,
    /// Write `.0` after what would look like an integer.
    pub point_zero: bool,
}

impl Conversion {
    /// Writes `x` in lower case, with no sign.
    pub fn write_magnitude(self, x: f64, out: &mut Vec<u8>) {
        if !x.is_finite() {
            return out.extend_from_slice(if x.is_nan() { b"nan" } else { b"inf" });
        }
        let (x, start) = (x.abs(), out.len());
        match self.notation {
            Notation::Fixed(precision) => {
                write_fixed(x, precision, out);
                if self.alternate && precision == 0 {
                    out.push(b'.');
                }
            }
            Notation::Shortest => {
                let mut buffer = zmij::Buffer::new();
                let shortest = buffer.format_finite(x).as_bytes();
                out.extend_from_slice(shortest);
                if !(self.point_zero && (1e-4..1e15).contains(&x)) {
                    let exponent = reduce_to_digits(out, start);
                    trim_zeros(out, start);
                    self.place_point(out, start, exponent, (-4..16).contains(&exponent));
                }
            }
            Notation::Exponent(precision) => {
                let exponent = write_digits(x, precision + 1, out);
                self.place_point(out, start, exponent, false);
            }
            Notation::General(precision) => {
                let precision = precision.max(1);
                let exponent =
                    write_digits(x, if self.alternate { precision } else { precision.min(EXACT_PRECISION) }, out);
                if !self.alternate {
                    trim_zeros(out, start);
                }
                let limit = precision as i64 - i64::from(self.point_zero);
                self.place_point(out, start, exponent, (-4..limit).contains(&exponent));
            }
        }
    }

    /// Turns the digits in `out[start..]`, of which the first is worth `10^exponent`, into a number.
    fn place_point(self, out: &mut Vec<u8>, start: usize, exponent: i64, positional: bool) {
        if positional && exponent < 0 {
            out.splice(start..start, b"0.000"[..(1 - exponent) as usize].iter().copied());
            return;
        }
        let point = start + 1 + if positional { exponent as usize } else { 0 };
        if point < out.len() {
            out.insert(point, b'.');
        } else {
            out.resize(point, b'0');
            if positional && self.point_zero {
                out.extend_from_slice(b".0");
            } else if self.alternate {
                out.push(b'.');
            }
        }
        if !positional {
            out.extend_from_slice(if exponent < 0 { b"e-" } else { b"e+" });
            write_padded(exponent.unsigned_abs(), 2, out);
        }
    }
}

fn write_padded(value: u64, width: usize, out: &mut Vec<u8>) {
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(value).as_bytes();
    out.extend(repeat_n(b'0', width.saturating_sub(digits.len())));
    out.extend_from_slice(digits);
}

fn write_fixed(x: f64, precision: usize, out: &mut Vec<u8>) {
    if let Some(scaled) = scale(x, precision) {
        write_padded(scaled, precision + 1, out);
        if precision > 0 {
            out.insert(out.len() - precision, b'.');
        }
    } else {
        write!(out, "{x:.*}", precision.min(EXACT_PRECISION)).expect("a Vec accepts every write");
        out.extend(repeat_n(b'0', precision.saturating_sub(EXACT_PRECISION)));
    }
}

/// Writes `count` significant digits and returns the decimal exponent of the first.
fn write_digits(x: f64, count: usize, out: &mut Vec<u8>) -> i64 {
    if let Some((digits, exponent)) = significant_digits(x, count) {
        write_padded(digits, count, out);
        return exponent;
    }
    let start = out.len();
    write!(out, "{x:.*e}", (count - 1).min(EXACT_PRECISION)).expect("a Vec accepts every write");
    let exponent = reduce_to_digits(out, start);
    out.resize(start + count, b'0');
    exponent
}

/// The first `count` digits, rounded, and the decimal exponent of the first, where machine integers suffice.
fn significant_digits(x: f64, count: usize) -> Option<(u64, i64)> {
    let limit = *POWERS_OF_TEN.get(count)?;
    // The factor is log10(2), so this is the decimal exponent or one less.
    let estimate = (i64::from(decompose(x).1 + 52) * 78_913) >> 18;
    let at = |exponent: i64| Some((scale(x, (count as i64 - 1 - exponent).try_into().ok()?)?, exponent));
    at(estimate).and_then(|found| if u128::from(found.0) < limit { Some(found) } else { at(estimate + 1) })
}

/// Cuts the number in `out[start..]` down to its significant digits and returns the decimal exponent of the first.
fn reduce_to_digits(out: &mut Vec<u8>, start: usize) -> i64 {
    let find = |out: &[u8], wanted: u8| out[start..].iter().position(|&byte| byte == wanted);
    let mut exponent = 0;
    if let Some(at) = find(out, b'e') {
        exponent = str::from_utf8(&out[start + at + 1..]).ok().and_then(|text| text.parse().ok()).expect("an exponent");
        out.truncate(start + at);
    }
    let whole = find(out, b'.').inspect(|at| _ = out.remove(start + at)).unwrap_or(out.len() - start);
    let Some(zeros) = out[start..].iter().position(|&byte| byte != b'0') else { return 0 };
    out.drain(start..start + zeros);
    exponent + whole as i64 - zeros as i64 - 1
}

fn trim_zeros(out: &mut Vec<u8>, start: usize) {
    while out.len() > start + 1 && out.ends_with(b"0") {
        out.pop();
    }
}
