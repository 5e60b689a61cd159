//! The part that all codecs share: calling the error handler and going on where it says.

use std::ops::Range;

use brevi_text::utf8;

use super::handler::Handler;
use super::registry;
use crate::objects::str::Builder;
use crate::{Bytes, Kind, Object, R, Raised, Str, Tuple, V, args, bail, error, exc, ops};

/// A decoding in progress.
pub struct Decoder<'a> {
    pub out: Builder,
    encoding: &'a str,
    data: &'a [u8],
    errors: &'a str,
    /// The data as `bytes`, made once for all the exceptions.
    object: Option<V>,
}

impl<'a> Decoder<'a> {
    pub fn new(encoding: &'a str, data: &'a [u8], errors: &'a str) -> Decoder<'a> {
        Decoder { out: Builder::new(), encoding, data, errors, object: None }
    }

    /// Lets the error handler deal with undecodable bytes, and returns where to go on from.
    pub fn recover(&mut self, bad: Range<usize>, reason: &str) -> R<usize> {
        let standard = Handler::named(self.errors);
        if let Some(handler) = standard
            && let Some(resume) = handler.interpret(self.data, bad.clone(), self.encoding, &mut self.out)?
        {
            return Ok(resume);
        }
        let object = self.object.get_or_insert_with(|| self.data.into()).clone();
        let parts = [self.encoding.into(), object, bad.start.into(), bad.end.into(), reason.into()];
        let exception = ops::call(&exc::UnicodeDecodeError.class().borrowed(), &parts)?;
        if standard.is_some() {
            return Err(error::raise_value(exception));
        }
        let complaint = "decoding error handler must return (str, int) tuple";
        let (text, resume) = call_handler(self.errors, &exception, self.data.len(), &[Kind::Str], complaint)?;
        self.out.extend_from_slice(text.downcast().map_or(&[], Str::bytes));
        Ok(resume)
    }
}

/// Writes a code point, and says whether the codec has it.
type Put<'a> = dyn FnMut(u32, &mut Vec<u8>) -> R<bool> + 'a;

/// How a codec describes itself in errors.
pub struct Encoder {
    pub encoding: &'static str,
    pub reason: &'static str,
    /// The size of a code unit.
    pub unit: usize,
}

impl Encoder {
    #[inline]
    pub fn encode(&self, text: &Str, errors: &str, put: &mut impl FnMut(u32, &mut Vec<u8>) -> R<bool>) -> R<Builder> {
        let (mut out, mut at) = (Builder::new(), 0);
        out.try_reserve(text.len() * self.unit)?;
        while at < text.size() {
            let (c, size) = utf8::decode(text.bytes(), at);
            at = if put(c, &mut out)? { at + size } else { self.recover(text, at, errors, put, &mut out)? };
        }
        Ok(out)
    }

    /// Deals with the unencodable run that starts at byte `start`, and returns the byte to go on from.
    fn recover(&self, text: &Str, mut start: usize, errors: &str, put: &mut Put<'_>, out: &mut Vec<u8>) -> R<usize> {
        let (bytes, mut spare) = (text.bytes(), Vec::new());
        let mut end = start + utf8::width(bytes[start]);
        while self.unit == 1 && end < bytes.len() && !put(utf8::decode(bytes, end).0, &mut spare)? {
            end += utf8::width(bytes[end]);
        }
        let Some(handler) = Handler::named(errors) else {
            let exception = self.exception(text, start..end)?;
            let complaint = "encoding error handler must return (str/bytes, int) tuple";
            let (substitute, resume) =
                call_handler(errors, &exception, text.len(), &[Kind::Str, Kind::Bytes], complaint)?;
            let is_written = match substitute.downcast::<Str>() {
                Some(substitute) => self.write_text(substitute.bytes(), put, out)?,
                None => self.write_bytes(substitute.downcast().map_or(&[], Bytes::bytes), out),
            };
            return if is_written { Ok(text.offset(resume)) } else { Err(error::raise_value(exception)) };
        };
        let first = start;
        while start < end {
            let (c, size) = utf8::decode(bytes, start);
            spare.clear();
            let is_written = handler.substitute(c, self.encoding, &mut spare)?
                && if handler.gives_bytes() {
                    self.write_bytes(&spare, out)
                } else {
                    self.write_text(&spare, put, out)?
                };
            if !is_written {
                // CPython's table-driven codec reports the whole run, and the others what is left of it.
                let start = if self.encoding == "charmap" { first } else { start };
                return Err(self.exception(text, start..end).map_or_else(|raised: Raised| raised, error::raise_value));
            }
            start += size;
        }
        Ok(end)
    }

    fn write_text(&self, text: &[u8], put: &mut Put<'_>, out: &mut Vec<u8>) -> R<bool> {
        let is_allowed = text.is_ascii() || !self.encoding.starts_with("utf");
        utf8::code_points(text).try_fold(is_allowed, |so_far, c| Ok(so_far && put(c, out)?))
    }

    fn write_bytes(&self, bytes: &[u8], out: &mut Vec<u8>) -> bool {
        out.extend_from_slice(bytes);
        bytes.len().is_multiple_of(self.unit)
    }

    fn exception(&self, text: &Str, bad: Range<usize>) -> R<V> {
        let (start, end) = (text.index_at(bad.start), text.index_at(bad.end));
        let parts = [self.encoding.into(), text.to_value(), start.into(), end.into(), self.reason.into()];
        ops::call(&exc::UnicodeEncodeError.class().borrowed(), &parts)
    }
}

/// What a registered handler gives: a substitute of one of these kinds, and a position in an input of length `len`.
fn call_handler(errors: &str, exception: &V, len: usize, kinds: &[Kind], complaint: &str) -> R<(V, usize)> {
    let result = ops::call(&registry::lookup_error(errors)?, args![exception])?;
    let (substitute, position) = match result.downcast().map(Tuple::items) {
        Some([substitute, position]) if kinds.contains(&substitute.kind()) => (substitute, position),
        _ => bail!(TypeError, "{complaint}"),
    };
    match ops::from_end(ops::to_machine_int(position, "ssize_t")?, len) {
        position if position <= len => Ok((substitute.clone(), position)),
        position => bail!(IndexError, "position {} from error handler out of bounds", position as isize),
    }
}
