//! Numbers from text, as `int()`, `float()` and `complex()` read them.
//!
//! A `bytes` argument may be passed as text once it is known to be ASCII; any other is invalid. Most messages quote
//! the argument's `repr`, so the caller words them.

use std::borrow::Cow;

use num_bigint::{BigInt, Sign};
use num_traits::ToPrimitive;

use crate::{unicode, utf8};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Int {
    Small(i64),
    /// Outside the range of `i64`.
    Big(BigInt),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IntError {
    /// "invalid literal for int() with base ..."
    Invalid,
    /// "Exceeds the limit ...", with the number of digits found.
    TooManyDigits(usize),
}

/// `int(text, base)`, for a base of 0 or 2 to 36. `max_digits` is `sys.get_int_max_str_digits()`.
pub fn int(text: &[u8], base: u32, max_digits: usize) -> Result<Int, IntError> {
    if base == 10 && (1..=18).contains(&text.len()) && text.iter().all(u8::is_ascii_digit) {
        return Ok(Int::Small(text.iter().fold(0, |sum, byte| sum * 10 + i64::from(byte - b'0'))));
    }
    let text = to_ascii(text);
    let (negative, text) = split_sign(trim(&text));
    let must_be_zero = base == 0 && text.starts_with(b"0") && prefix_base(text).is_none();
    let (radix, text) = match prefix_base(text) {
        Some(radix) if base == 0 || base == radix => (radix, text[2..].strip_prefix(b"_").unwrap_or(&text[2..])),
        _ => (if base == 0 { 10 } else { base }, text),
    };
    let value = |&byte: &u8| char::from(byte).to_digit(radix);
    let (number, rest) = text.split_at(text.iter().take_while(|&byte| *byte == b'_' || value(byte).is_some()).count());
    if number.split(|&byte| byte == b'_').any(<[u8]>::is_empty) {
        return Err(IntError::Invalid);
    }
    let digits = || number.iter().filter_map(value);
    if max_digits != 0 && number.len() > max_digits && !radix.is_power_of_two() && digits().count() > max_digits {
        return Err(IntError::TooManyDigits(digits().count()));
    }
    if !rest.is_empty() || must_be_zero && digits().any(|digit| digit != 0) {
        return Err(IntError::Invalid);
    }
    if let Some(small) = digits().try_fold(0i64, |sum, digit| sum.checked_mul(radix.into())?.checked_add(digit.into()))
    {
        return Ok(Int::Small(if negative { -small } else { small }));
    }
    let digits: Vec<u8> = digits().map(|digit| digit as u8).collect();
    let big = BigInt::from_radix_be(if negative { Sign::Minus } else { Sign::Plus }, &digits, radix);
    big.map(|big| big.to_i64().map_or(Int::Big(big), Int::Small)).ok_or(IntError::Invalid)
}

fn prefix_base(text: &[u8]) -> Option<u32> {
    match text {
        [b'0', b'x' | b'X', ..] => Some(16),
        [b'0', b'o' | b'O', ..] => Some(8),
        [b'0', b'b' | b'B', ..] => Some(2),
        _ => None,
    }
}

/// `float(text)`.
pub fn float(text: &[u8]) -> Option<f64> {
    plain_float(trim(text)).or_else(|| plain_float(trim(&without_underscores(to_ascii(text))?)))
}

/// Rust's grammar for floats is Python's, less the spaces and underscores.
fn plain_float(text: &[u8]) -> Option<f64> {
    str::from_utf8(text).ok()?.parse().ok()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ComplexError {
    /// "could not convert string to complex: ..."
    Underscore,
    /// "complex() arg is a malformed string"
    Malformed,
}

/// `complex(text)`, as its real and imaginary parts.
pub fn complex(text: &[u8]) -> Result<(f64, f64), ComplexError> {
    let text = without_underscores(to_ascii(text)).ok_or(ComplexError::Underscore)?;
    let parts = match trim(&text) {
        [b'(', inner @ .., b')'] => complex_parts(trim(inner)),
        bare => complex_parts(bare),
    };
    parts.ok_or(ComplexError::Malformed)
}

fn complex_parts(text: &[u8]) -> Option<(f64, f64)> {
    let [text @ .., b'j' | b'J'] = text else { return Some((plain_float(text)?, 0.0)) };
    let sign = text.windows(2).rposition(|pair| matches!(pair[1], b'+' | b'-') && !matches!(pair[0], b'e' | b'E'));
    let (real, imaginary) = text.split_at(sign.map_or(0, |before| before + 1));
    let imaginary = match imaginary {
        b"" | b"+" => 1.0,
        b"-" => -1.0,
        _ => plain_float(imaginary)?,
    };
    Some((if real.is_empty() { 0.0 } else { plain_float(real)? }, imaginary))
}

/// Replaces Unicode digits and spaces with ASCII ones, and other code points with one that no number contains.
fn to_ascii(text: &[u8]) -> Cow<'_, [u8]> {
    let convert = |c| match c {
        ..0x80 => c as u8,
        _ if unicode::is_space(c) => b' ',
        _ => unicode::decimal_value(c).map_or(b'?', |digit| b'0' + digit),
    };
    if text.is_ascii() { text.into() } else { utf8::code_points(text).map(convert).collect() }
}

/// Fails unless each underscore stands between two digits.
fn without_underscores(mut text: Cow<'_, [u8]>) -> Option<Cow<'_, [u8]>> {
    if text.contains(&b'_') {
        let is_digit = |at: usize| text.get(at).is_some_and(u8::is_ascii_digit);
        if !memchr::memchr_iter(b'_', &text).all(|at| is_digit(at.wrapping_sub(1)) && is_digit(at + 1)) {
            return None;
        }
        text.to_mut().retain(|&byte| byte != b'_');
    }
    Some(text)
}

/// Unlike `trim_ascii`, this takes a vertical tab for a space.
pub(crate) fn trim(mut text: &[u8]) -> &[u8] {
    while let [b' ' | b'\t'..=b'\r', rest @ ..] | [rest @ .., b' ' | b'\t'..=b'\r'] = text {
        text = rest;
    }
    text
}

/// Whether `text` starts with a minus, and what follows its sign.
pub(crate) fn split_sign(text: &[u8]) -> (bool, &[u8]) {
    match text {
        [sign @ (b'+' | b'-'), rest @ ..] => (*sign == b'-', rest),
        _ => (false, text),
    }
}
