//! Applies a format spec to numbers.
//!
//! A number is written straight to the output, then grouped and padded where it lies.

use num_bigint::BigInt;
use num_traits::{Signed, ToPrimitive};

use super::spec::{Align, Sign, Spec, insert_fill};
use crate::error::reserve;
use crate::float::{Conversion, Notation};
use crate::{Error, Result, utf8};

/// A representation of `int`: `i64`, `i128` or `BigInt`.
///
/// The caller enforces `sys.get_int_max_str_digits()`.
pub trait Integer: ToPrimitive + Signed {
    /// Writes the digits in lower case. The radix is 2, 8, 10 or 16.
    fn write_magnitude(&self, radix: u32, out: &mut Vec<u8>);
}

macro_rules! machine_integer {
    ($($type:ty),*) => {$(
        impl Integer for $type {
            #[inline]
            fn write_magnitude(&self, radix: u32, out: &mut Vec<u8>) {
                let magnitude = self.unsigned_abs();
                if radix == 10 {
                    return out.extend_from_slice(itoa::Buffer::new().format(magnitude).as_bytes());
                }
                let bits = radix.ilog2();
                let digit = |place| b"0123456789abcdef"[((magnitude >> (place * bits)) as u32 & (radix - 1)) as usize];
                out.extend((0..(magnitude | 1).ilog2() / bits + 1).rev().map(digit));
            }
        }
    )*};
}
machine_integer!(i64, i128);

impl Integer for BigInt {
    fn write_magnitude(&self, radix: u32, out: &mut Vec<u8>) {
        out.extend_from_slice(self.magnitude().to_str_radix(radix).as_bytes());
    }
}

/// `repr(value)`.
#[inline]
pub fn write_decimal(value: &impl Integer, out: &mut Vec<u8>) {
    if value.is_negative() {
        out.push(b'-');
    }
    value.write_magnitude(10, out);
}

impl Spec {
    pub fn format_int(&self, value: &impl Integer, out: &mut Vec<u8>) -> Result<()> {
        match self.letter() {
            None | Some('b' | 'c' | 'd' | 'n' | 'o' | 'x' | 'X') => {}
            Some('e' | 'E' | 'f' | 'F' | 'g' | 'G' | '%') => {
                let x = value.to_f64().filter(|x| x.is_finite());
                return self.format_float(x.ok_or_else(|| Error::overflow("int too large to convert to float"))?, out);
            }
            _ => return Err(self.unknown_code()),
        }
        if self.precision.is_some() {
            Err(Error::value("Precision not allowed in integer format specifier"))
        } else if self.no_negative_zero {
            Err(Error::value("Negative zero coercion (z) not allowed in integer format specifier"))
        } else if self.letter() == Some('c') {
            self.write_character(value.to_i64(), out)
        } else {
            self.write_int(value, out)
        }
    }

    fn write_character(&self, value: Option<i64>, out: &mut Vec<u8>) -> Result<()> {
        if self.sign.is_some() {
            return Err(Error::value("Sign not allowed with integer format specifier 'c'"));
        }
        if self.alternate {
            return Err(Error::value("Alternate form (#) not allowed with integer format specifier 'c'"));
        }
        let value = value.ok_or_else(|| Error::overflow("Python int too large to convert to C long"))?;
        let c = u32::try_from(value).ok().filter(|&c| c <= utf8::MAX_CODE_POINT);
        let start = out.len();
        utf8::push(c.ok_or_else(|| Error::overflow("%c arg not in range(0x110000)"))?, out);
        self.pad(out, start, start, self.number_align())
    }

    /// Here the precision, which only `%` templates allow, is the least number of digits.
    pub(super) fn write_int(&self, value: &impl Integer, out: &mut Vec<u8>) -> Result<()> {
        let (radix, prefix, group): (_, &[u8], _) = match self.letter() {
            Some('b') => (2, b"0b", 4),
            Some('o') => (8, b"0o", 4),
            Some('x' | 'X') => (16, b"0x", 4),
            _ => (10, b"", 3),
        };
        let start = out.len();
        out.extend(self.sign_byte(value.is_negative()));
        if self.alternate {
            out.extend_from_slice(prefix);
        }
        let digits = out.len();
        value.write_magnitude(radix, out);
        if let Some(precision) = self.precision {
            insert_fill(out, digits, b'0'.into(), precision.saturating_sub(out.len() - digits))?;
        }
        if self.letter() == Some('X') {
            out[start..].make_ascii_uppercase();
        }
        self.group(out, start, digits..out.len(), group)?;
        self.pad(out, start, digits, self.number_align())
    }

    pub fn format_float(&self, x: f64, out: &mut Vec<u8>) -> Result<()> {
        let untyped = matches!(self.letter(), None | Some('\0'));
        let conversion = Conversion { notation: self.notation()?, alternate: self.alternate, point_zero: untyped };
        let percentage = self.letter() == Some('%');
        let start = out.len();
        let digits = self.write_float(if percentage { x * 100.0 } else { x }, conversion, out)?;
        if percentage {
            out.push(b'%');
        }
        self.group_float(out, start, digits)?;
        self.pad(out, start, digits, self.number_align())
    }

    pub fn format_complex(&self, real: f64, imaginary: f64, out: &mut Vec<u8>) -> Result<()> {
        if self.letter() == Some('%') {
            return Err(self.unknown_code());
        }
        let conversion = Conversion { notation: self.notation()?, alternate: self.alternate, point_zero: false };
        if self.fill() == b'0'.into() {
            return Err(Error::value("Zero padding is not allowed in complex format specifier"));
        }
        if self.align == Some(Align::AfterSign) {
            return Err(Error::value("'=' alignment flag is not allowed in complex format specifier"));
        }
        let write_part = |x, sign, out: &mut Vec<u8>| {
            let start = out.len();
            let digits = Self { sign, ..*self }.write_float(x, conversion, out)?;
            self.group_float(out, start, digits)
        };
        let untyped = matches!(self.letter(), None | Some('\0'));
        let start = out.len();
        if untyped && real.to_bits() == 0 {
            write_part(imaginary, self.sign, out)?;
            out.push(b'j');
        } else {
            out.extend(untyped.then_some(b'('));
            write_part(real, self.sign, out)?;
            write_part(imaginary, Some(Sign::Plus), out)?;
            out.extend_from_slice(if untyped { b"j)" } else { b"j" });
        }
        self.pad(out, start, start, self.number_align())
    }

    fn notation(&self) -> Result<Notation> {
        let precision = self.precision.unwrap_or(6);
        let notation = match self.letter() {
            None | Some('\0') => self.precision.map_or(Notation::Shortest, Notation::General),
            Some('f' | 'F' | '%') => Notation::Fixed(precision),
            Some('e' | 'E') => Notation::Exponent(precision),
            Some('g' | 'G' | 'n') => Notation::General(precision),
            _ => return Err(self.unknown_code()),
        };
        if i32::try_from(precision).is_ok() { Ok(notation) } else { Err(Error::value("precision too big")) }
    }

    /// Returns where the digits start.
    fn write_float(&self, x: f64, conversion: Conversion, out: &mut Vec<u8>) -> Result<usize> {
        reserve(out, self.precision.unwrap_or(0))?;
        let start = out.len();
        out.extend(self.sign_byte(x.is_sign_negative() && !x.is_nan()));
        let mut digits = out.len();
        conversion.write_magnitude(x, out);
        let is_zero = |text: &[u8]| text.iter().take_while(|&&byte| byte != b'e').all(|byte| b"0.".contains(byte));
        if self.no_negative_zero && is_zero(&out[digits..]) {
            let sign = self.sign_byte(false);
            out.splice(start..digits, sign);
            digits = start + usize::from(sign.is_some());
        }
        if matches!(self.letter(), Some('E' | 'F' | 'G')) {
            out[digits..].make_ascii_uppercase();
        }
        Ok(digits)
    }

    fn sign_byte(&self, negative: bool) -> Option<u8> {
        match self.sign {
            _ if negative => Some(b'-'),
            Some(Sign::Plus) => Some(b'+'),
            Some(Sign::Space) => Some(b' '),
            Some(Sign::Minus) | None => None,
        }
    }

    fn number_align(&self) -> Align {
        self.align.unwrap_or(if self.zero_pad { Align::AfterSign } else { Align::Right })
    }

    fn group_float(&self, out: &mut Vec<u8>, start: usize, digits: usize) -> Result<()> {
        let whole = out[digits..].iter().take_while(|byte| byte.is_ascii_digit()).count();
        self.group(out, start, digits..digits + whole, 3)
    }

    /// Puts separators among `digits`, within the number `out[start..]`. Padding zeros are grouped too.
    fn group(&self, out: &mut Vec<u8>, start: usize, digits: std::ops::Range<usize>, size: usize) -> Result<()> {
        let Some(separator) = self.grouping.filter(|_| !digits.is_empty()) else { return Ok(()) };
        let mut count = digits.len();
        if self.fill() == b'0'.into() && self.number_align() == Align::AfterSign {
            let room = self.width.saturating_sub(out.len() - start - count);
            count = count.max(room - room.saturating_sub(1) / (size + 1));
        }
        let separators = (count - 1) / size;
        insert_fill(out, digits.start, b'0'.into(), count + separators - digits.len())?;
        let mut to = digits.start;
        for index in 0..count {
            if index > 0 && (count - index).is_multiple_of(size) {
                out[to] = separator;
                to += 1;
            }
            out[to] = out[digits.start + separators + index];
            to += 1;
        }
        Ok(())
    }
}
