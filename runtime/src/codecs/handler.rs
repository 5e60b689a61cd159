//! What the standard error handlers put in place of text or bytes that a codec refuses.

use std::io::Write;
use std::ops::Range;

use brevi_text::{repr, utf8};

use super::{ByteOrder, Codec};
use crate::{Object, R, Str, V, args, bail, ops, system};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Handler {
    Strict,
    Ignore,
    Replace,
    XmlCharRefReplace,
    BackslashReplace,
    NameReplace,
    SurrogateEscape,
    SurrogatePass,
}

impl Handler {
    pub fn named(name: &str) -> Option<Handler> {
        Some(match name {
            "strict" => Handler::Strict,
            "ignore" => Handler::Ignore,
            "replace" => Handler::Replace,
            "xmlcharrefreplace" => Handler::XmlCharRefReplace,
            "backslashreplace" => Handler::BackslashReplace,
            "namereplace" => Handler::NameReplace,
            "surrogateescape" => Handler::SurrogateEscape,
            "surrogatepass" => Handler::SurrogatePass,
            _ => return None,
        })
    }

    /// Whether a substitute is bytes that are already encoded, rather than ASCII text.
    pub fn gives_bytes(self) -> bool {
        matches!(self, Handler::SurrogateEscape | Handler::SurrogatePass)
    }

    /// Writes the substitute for a code point that cannot be encoded, and says whether there is one.
    pub fn substitute(self, c: u32, encoding: &str, out: &mut Vec<u8>) -> R<bool> {
        match self {
            Handler::Ignore => {}
            Handler::Replace => out.push(b'?'),
            Handler::XmlCharRefReplace => write!(out, "&#{c};").expect("a vector takes everything"),
            Handler::BackslashReplace => repr::escape(c, out),
            Handler::NameReplace => {
                let lookup = system::import_from("unicodedata", "name")?;
                match ops::call(&lookup, args![Str::from_code_point(c), V::NONE])?.downcast::<Str>() {
                    Some(name) => write!(out, "\\N{{{name}}}").expect("a vector takes everything"),
                    None => repr::escape(c, out),
                }
            }
            Handler::SurrogateEscape if (0xDC80..0xDD00).contains(&c) => out.push(c as u8),
            Handler::SurrogatePass if utf8::is_surrogate(c) => match Codec::named(encoding) {
                Some(Codec::Utf8) => utf8::push(c, out),
                Some(Codec::Wide(wide, order)) => wide.write_unit(c, order.unwrap_or(ByteOrder::NATIVE), out),
                _ => return Ok(false),
            },
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// Writes the text that stands for undecodable bytes, if there is any, and says where to go on from.
    pub fn interpret(self, data: &[u8], bad: Range<usize>, encoding: &str, out: &mut Vec<u8>) -> R<Option<usize>> {
        let bytes = &data[bad.clone()];
        match self {
            Handler::Strict => return Ok(None),
            Handler::Ignore => {}
            Handler::Replace => utf8::push(char::REPLACEMENT_CHARACTER.into(), out),
            Handler::BackslashReplace => bytes.iter().for_each(|&byte| repr::escape(byte.into(), out)),
            Handler::SurrogateEscape => {
                let count = bytes.iter().take(4).take_while(|byte| !byte.is_ascii()).count();
                bytes[..count].iter().for_each(|&byte| utf8::push(0xDC00 | u32::from(byte), out));
                return Ok((count > 0).then_some(bad.start + count));
            }
            Handler::SurrogatePass => {
                let Some((c, size)) = encoded_surrogate(&data[bad.start..], encoding) else { return Ok(None) };
                utf8::push(c, out);
                return Ok(Some(bad.start + size));
            }
            Handler::XmlCharRefReplace | Handler::NameReplace => {
                bail!(TypeError, "don't know how to handle UnicodeDecodeError in error callback")
            }
        }
        Ok(Some(bad.end))
    }
}

/// The surrogate that `data` starts with, and its size.
fn encoded_surrogate(data: &[u8], encoding: &str) -> Option<(u32, usize)> {
    let found = match (Codec::named(encoding)?, data) {
        (Codec::Utf8, [0xED, 0x80..0xC0, 0x80..0xC0, ..]) => utf8::decode(data, 0),
        (Codec::Wide(wide, order), _) => (wide.read_unit(data, order.unwrap_or(ByteOrder::NATIVE))?, wide.unit()),
        _ => return None,
    };
    utf8::is_surrogate(found.0).then_some(found)
}
