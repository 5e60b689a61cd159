//! `%` templates, of `str` and of `bytes`.

use super::spec::insert_fill;
use super::{Align, Integer, Sign, Spec, append_digit, eat};
use crate::{Error, Result, utf8};

/// The pieces of a template. It ends after its first error.
pub fn pieces(template: &[u8]) -> Pieces<'_> {
    Pieces { length: template.len(), rest: template }
}

#[derive(Clone, Debug)]
pub struct Pieces<'a> {
    length: usize,
    rest: &'a [u8],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Piece<'a> {
    Literal(&'a [u8]),
    Field(Field<'a>),
}

/// `%[(key)][flags][width][.precision]conversion`
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Field<'a> {
    pub key: Option<&'a [u8]>,
    /// The width is `*`: pass the next argument to `set_width`.
    pub star_width: bool,
    /// The precision is `*`: pass the next argument to `set_precision`.
    pub star_precision: bool,
    /// Any byte. For one that it does not know, the caller takes the argument, then raises `unsupported_in_*`.
    pub conversion: u8,
    conversion_offset: usize,
    left: bool,
    spec: Spec,
}

impl<'a> Iterator for Pieces<'a> {
    type Item = Result<Piece<'a>>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let (literal, rest) = match self.rest {
            [] => return None,
            [b'%', b'%', rest @ ..] => (&self.rest[..1], rest),
            [b'%', rest @ ..] => {
                self.rest = rest;
                return Some(self.field().map(Piece::Field).inspect_err(|_| self.rest = &[]));
            }
            text => text.split_at(text.iter().position(|&byte| byte == b'%').unwrap_or(text.len())),
        };
        self.rest = rest;
        Some(Ok(Piece::Literal(literal)))
    }
}

impl<'a> Pieces<'a> {
    fn field(&mut self) -> Result<Field<'a>> {
        let mut field = Field::default();
        if eat(&mut self.rest, b'(') {
            let mut depth = 1isize;
            let end = self.rest.iter().position(|&byte| {
                depth += isize::from(byte == b'(') - isize::from(byte == b')');
                depth == 0
            });
            let end = end.ok_or_else(|| Error::value("incomplete format key"))?;
            (field.key, self.rest) = (Some(&self.rest[..end]), &self.rest[end + 1..]);
        }
        while let [flag, rest @ ..] = self.rest {
            match flag {
                b'-' => field.left = true,
                b'+' => field.spec.sign = Some(Sign::Plus),
                b' ' => field.spec.sign = field.spec.sign.or(Some(Sign::Space)),
                b'#' => field.spec.alternate = true,
                b'0' => field.spec.zero_pad = true,
                _ => break,
            }
            self.rest = rest;
        }
        field.star_width = eat(&mut self.rest, b'*');
        if !field.star_width {
            field.spec.width = self.number().ok_or_else(|| Error::value("width too big"))?;
        }
        if eat(&mut self.rest, b'.') {
            field.star_precision = eat(&mut self.rest, b'*');
            if !field.star_precision {
                let precision = self.number().filter(|&number| i32::try_from(number).is_ok());
                field.spec.precision = Some(precision.ok_or_else(|| Error::value("precision too big"))?);
            }
        }
        if let [b'h' | b'l' | b'L', rest @ ..] = self.rest {
            self.rest = rest;
        }
        field.conversion_offset = self.length - self.rest.len();
        field.conversion = *self.rest.split_off_first().ok_or_else(|| Error::value("incomplete format"))?;
        field.spec.kind = Some(field.conversion.into());
        Ok(field)
    }

    fn number(&mut self) -> Option<usize> {
        let mut number = 0;
        while let [digit @ b'0'..=b'9', rest @ ..] = self.rest {
            (number, self.rest) = (append_digit(number, digit - b'0')?, rest);
        }
        Some(number)
    }
}

impl Field<'_> {
    pub fn set_width(&mut self, width: isize) {
        self.left |= width < 0;
        self.spec.width = width.unsigned_abs();
    }

    pub fn set_precision(&mut self, precision: i32) {
        self.spec.precision = Some(precision.max(0) as usize);
    }

    /// For `d`, `i`, `u`, `o`, `x` and `X`.
    pub fn format_int(&self, value: &impl Integer, out: &mut Vec<u8>) -> Result<()> {
        self.number_spec().write_int(value, out)
    }

    /// For `e`, `f` and `g`, in either case.
    pub fn format_float(&self, x: f64, out: &mut Vec<u8>) -> Result<()> {
        self.number_spec().format_float(x, out)
    }

    /// For `s`, `r`, `a` and `c` in a `str` template.
    pub fn format_str(&self, text: &[u8], out: &mut Vec<u8>) -> Result<()> {
        let text = self.limit().map_or(text, |limit| &text[..utf8::offset(text, limit)]);
        self.write_padded(text, utf8::count, out)
    }

    /// For `b`, `s`, `r`, `a` and `c` in a `bytes` template.
    pub fn format_bytes(&self, data: &[u8], out: &mut Vec<u8>) -> Result<()> {
        self.write_padded(self.limit().and_then(|limit| data.get(..limit)).unwrap_or(data), <[u8]>::len, out)
    }

    pub fn unsupported_in_str(&self, template: &[u8]) -> Error {
        let c = utf8::decode(template, self.conversion_offset).0;
        let shown = if (31..127).contains(&c) { c as u8 } else { b'?' };
        unsupported(shown, c, utf8::count(&template[..self.conversion_offset]))
    }

    pub fn unsupported_in_bytes(&self) -> Error {
        if self.conversion >= 0x80 {
            // CPython passes a signed `char` to the function that builds the message.
            return Error::overflow("character argument not in range(0x110000)");
        }
        unsupported(self.conversion, self.conversion.into(), self.conversion_offset)
    }

    fn number_spec(&self) -> Spec {
        if self.left { Spec { align: Some(Align::Left), zero_pad: false, ..self.spec } } else { self.spec }
    }

    fn limit(&self) -> Option<usize> {
        self.spec.precision.filter(|_| self.conversion != b'c')
    }

    fn write_padded(&self, body: &[u8], measure: impl Fn(&[u8]) -> usize, out: &mut Vec<u8>) -> Result<()> {
        let start = out.len();
        out.extend_from_slice(body);
        if self.spec.width == 0 {
            return Ok(());
        }
        let at = if self.left { out.len() } else { start };
        insert_fill(out, at, b' '.into(), self.spec.width.saturating_sub(measure(body)))
    }
}

fn unsupported(shown: u8, c: u32, index: usize) -> Error {
    Error::value(format!("unsupported format character '{}' ({c:#x}) at index {index}", char::from(shown)))
}
