//! `str.format` templates and their field names. Each iterator ends after its first error.

use super::{eat, eat_number};
use crate::{Error, Result, utf8};

/// The pieces of a template, split as `string.Formatter.parse` splits them.
pub fn pieces(template: &[u8]) -> Pieces<'_> {
    Pieces(template)
}

#[derive(Clone, Debug)]
pub struct Pieces<'a>(&'a [u8]);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Piece<'a> {
    pub literal: &'a [u8],
    pub field: Option<Field<'a>>,
}

/// `{name!conversion:spec}`
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Field<'a> {
    pub name: &'a [u8],
    /// Any code point; see `unknown_conversion`.
    pub conversion: Option<u32>,
    pub spec: &'a [u8],
    /// The spec is itself a template.
    pub nested: bool,
}

impl<'a> Iterator for Pieces<'a> {
    type Item = Result<Piece<'a>>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        (!self.0.is_empty()).then(|| self.piece().inspect_err(|_| self.0 = &[]))
    }
}

impl<'a> Pieces<'a> {
    fn piece(&mut self) -> Result<Piece<'a>> {
        let text = self.0;
        let literal = take_until(&mut self.0, |byte| matches!(byte, b'{' | b'}'));
        let Some(&brace) = self.0.split_off_first() else { return Ok(Piece { literal, field: None }) };
        if eat(&mut self.0, brace) {
            Ok(Piece { literal: &text[..=literal.len()], field: None })
        } else if brace == b'}' || self.0.is_empty() {
            Err(Error::value(format!("Single '{}' encountered in format string", char::from(brace))))
        } else {
            Ok(Piece { literal, field: Some(self.field()?) })
        }
    }

    fn field(&mut self) -> Result<Field<'a>> {
        let mut in_index = false;
        let name = take_until(&mut self.0, |byte| {
            in_index = byte == b'[' || in_index && byte != b']';
            !in_index && matches!(byte, b'{' | b'}' | b':' | b'!')
        });
        let mut field = Field { name, ..Field::default() };
        match self.0.split_off_first() {
            None => return Err(Error::value("expected '}' before end of string")),
            Some(b'{') => return Err(Error::value("unexpected '{' in field name")),
            Some(b'}') => return Ok(field),
            Some(b'!') => {
                let mut rest = utf8::code_points(self.0);
                let missing = || Error::value("end of string while looking for conversion specifier");
                field.conversion = Some(rest.next().ok_or_else(missing)?).filter(|&c| c != 0);
                self.0 = rest.as_bytes();
                match self.0.split_off_first() {
                    Some(b'}') => return Ok(field),
                    None | Some(b':') => {}
                    Some(_) => return Err(Error::value("expected ':' after conversion specifier")),
                }
            }
            Some(_) => {}
        }
        let mut depth = 1isize;
        field.spec = take_until(&mut self.0, |byte| {
            field.nested |= byte == b'{';
            depth += isize::from(byte == b'{') - isize::from(byte == b'}');
            depth == 0
        });
        if eat(&mut self.0, b'}') { Ok(field) } else { Err(Error::value("unmatched '{' in format spec")) }
    }
}

/// The error for a conversion other than `r`, `s` and `a`.
pub fn unknown_conversion(c: u32) -> Error {
    Error::value(match c {
        33..127 => format!("Unknown conversion specifier {}", char::from(c as u8)),
        _ => format!("Unknown conversion specifier \\x{c:x}"),
    })
}

/// What picks an argument or an item. An empty name picks the next argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Key<'a> {
    Index(usize),
    Name(&'a [u8]),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Accessor<'a> {
    Attribute(&'a [u8]),
    Item(Key<'a>),
}

/// Splits a field name such as `0.rows[2]` into its argument and the accessors that follow.
pub fn split_name(mut name: &[u8]) -> Result<(Key<'_>, Accessors<'_>)> {
    Ok((key(take_until(&mut name, starts_accessor))?, Accessors(name)))
}

#[derive(Clone, Debug)]
pub struct Accessors<'a>(&'a [u8]);

impl<'a> Iterator for Accessors<'a> {
    type Item = Result<Accessor<'a>>;

    fn next(&mut self) -> Option<Self::Item> {
        let opener = *self.0.split_off_first()?;
        Some(self.accessor(opener).inspect_err(|_| self.0 = &[]))
    }
}

impl<'a> Accessors<'a> {
    fn accessor(&mut self, opener: u8) -> Result<Accessor<'a>> {
        let accessor = match opener {
            b'.' => Accessor::Attribute(take_until(&mut self.0, starts_accessor)),
            b'[' => {
                let text = take_until(&mut self.0, |byte| byte == b']');
                if !eat(&mut self.0, b']') {
                    return Err(Error::value("Missing ']' in format string"));
                }
                Accessor::Item(key(text)?)
            }
            _ => return Err(Error::value("Only '.' or '[' may follow ']' in format field specifier")),
        };
        match accessor {
            Accessor::Attribute([]) | Accessor::Item(Key::Name([])) => {
                Err(Error::value("Empty attribute in format string"))
            }
            _ => Ok(accessor),
        }
    }
}

fn starts_accessor(byte: u8) -> bool {
    matches!(byte, b'.' | b'[')
}

fn key(text: &[u8]) -> Result<Key<'_>> {
    let mut rest = text;
    Ok(eat_number(&mut rest)?.filter(|_| rest.is_empty()).map_or(Key::Name(text), Key::Index))
}

fn take_until<'a>(rest: &mut &'a [u8], mut stop: impl FnMut(u8) -> bool) -> &'a [u8] {
    let taken;
    (taken, *rest) = rest.split_at(rest.iter().position(|&byte| stop(byte)).unwrap_or(rest.len()));
    taken
}
