//! `float.hex` and `float.fromhex`.

use std::io::Write;

use crate::parse::{split_sign, trim};
use crate::{Error, Result, float};

pub fn write(x: f64, out: &mut Vec<u8>) {
    if !x.is_finite() {
        return float::repr(x, out);
    }
    let sign = if x.is_sign_negative() { "-" } else { "" };
    match float::decompose(x) {
        (0, _) => write!(out, "{sign}0x0.0p+0"),
        (bits, exponent) => write!(out, "{sign}0x{}.{:013x}p{:+}", bits >> 52, bits & ((1 << 52) - 1), exponent + 52),
    }
    .expect("a Vec accepts every write");
}

pub fn parse(text: &[u8]) -> Result<f64> {
    let (negative, text) = split_sign(trim(text));
    let magnitude = if text.eq_ignore_ascii_case(b"inf") || text.eq_ignore_ascii_case(b"infinity") {
        f64::INFINITY
    } else if text.eq_ignore_ascii_case(b"nan") {
        f64::NAN
    } else {
        let (mantissa, exponent) =
            scan(text).ok_or_else(|| Error::value("invalid hexadecimal floating-point string"))?;
        compose(mantissa, exponent)
            .ok_or_else(|| Error::overflow("hexadecimal value too large to represent as a float"))?
    };
    Ok(if negative { -magnitude } else { magnitude })
}

/// Reads `mantissa * 2^exponent`. Digits that do not fit set the mantissa's lowest bit, which is enough to round by.
fn scan(text: &[u8]) -> Option<(u64, i64)> {
    let text = text.strip_prefix(b"0x").or(text.strip_prefix(b"0X")).unwrap_or(text);
    let mut parts = text.splitn(2, |byte| matches!(byte, b'p' | b'P'));
    let coefficient = parts.next()?;
    let (negative, digits) = split_sign(parts.next().unwrap_or(b"0"));
    let add_digit = |sum: i64, &byte: &u8| Some((sum * 10 + i64::from(char::from(byte).to_digit(10)?)).min(1 << 56));
    let mut exponent = digits.iter().try_fold(0, add_digit)? * if negative { -1 } else { 1 };
    let (mut mantissa, mut after_point) = (0u64, false);
    for &byte in coefficient {
        if byte == b'.' && !after_point {
            after_point = true;
            continue;
        }
        let digit = u64::from(char::from(byte).to_digit(16)?);
        if mantissa >> 60 == 0 {
            mantissa = mantissa << 4 | digit;
        } else {
            mantissa |= u64::from(digit != 0);
            exponent += 4;
        }
        exponent -= 4 * i64::from(after_point);
    }
    (!digits.is_empty() && coefficient.len() > usize::from(after_point)).then_some((mantissa, exponent))
}

/// The nearest double, or `None` on overflow.
fn compose(mantissa: u64, exponent: i64) -> Option<f64> {
    let top = exponent + i64::from(64 - mantissa.leading_zeros());
    if mantissa == 0 || top < -1074 {
        return Some(0.0);
    }
    if top > 1024 {
        return None;
    }
    let last_place = (top - 53).max(-1074);
    let wide = u128::from(mantissa);
    let rounded = match last_place - exponent {
        shift @ ..=0 => wide << -shift,
        shift => (wide + ((1 << (shift - 1)) - 1) + (wide >> shift & 1)) >> shift,
    };
    // The mantissa's leading bit carries into the exponent field.
    Some(f64::from_bits((((last_place + 1074) as u64) << 52) + rounded as u64)).filter(|x| x.is_finite())
}
