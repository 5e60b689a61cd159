//! The three formatting languages: format specs, `%` templates and `str.format` templates.

mod number;
pub mod percent;
mod spec;
pub mod template;

pub use number::{Integer, write_decimal};
pub use spec::{Align, Sign, Spec};

use crate::{Error, Result, unicode, utf8};

/// Takes `byte` off the front of `rest`, if it is there.
fn eat(rest: &mut &[u8], byte: u8) -> bool {
    rest.strip_prefix(&[byte]).map(|after| *rest = after).is_some()
}

/// Takes a run of decimal digits, of any script, off the front of `rest`.
fn eat_number(rest: &mut &[u8]) -> Result<Option<usize>> {
    let mut number = None;
    while let Some(&lead) = rest.first() {
        let digit = match lead {
            b'0'..=b'9' => Some(lead - b'0'),
            0x80.. => unicode::decimal_value(utf8::decode(rest, 0).0),
            _ => None,
        };
        let Some(digit) = digit else { break };
        let longer = append_digit(number.unwrap_or(0), digit);
        number = Some(longer.ok_or_else(|| Error::value("Too many decimal digits in format string"))?);
        *rest = &rest[utf8::width(lead)..];
    }
    Ok(number)
}

/// Fails past `sys.maxsize`.
fn append_digit(number: usize, digit: u8) -> Option<usize> {
    number.checked_mul(10)?.checked_add(digit.into()).filter(|&sum| isize::try_from(sum).is_ok())
}
