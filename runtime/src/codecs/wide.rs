//! UTF-16 and UTF-32.

use brevi_text::utf8;

use super::{Decoder, Encoder};
use crate::{Bytes, R, Ref, Str};

const BYTE_ORDER_MARK: u32 = 0xFEFF;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wide {
    Utf16,
    Utf32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ByteOrder {
    Little,
    Big,
}

impl ByteOrder {
    pub const NATIVE: ByteOrder = if cfg!(target_endian = "little") { ByteOrder::Little } else { ByteOrder::Big };
}

impl Wide {
    /// The size of a code unit.
    pub(super) fn unit(self) -> usize {
        if self == Wide::Utf16 { 2 } else { 4 }
    }

    fn name(self, order: Option<ByteOrder>) -> &'static str {
        let names = [["utf-16", "utf-16-le", "utf-16-be"], ["utf-32", "utf-32-le", "utf-32-be"]];
        names[self as usize][order.map_or(0, |order| order as usize + 1)]
    }

    #[inline]
    pub(super) fn write_unit(self, unit: u32, order: ByteOrder, out: &mut Vec<u8>) {
        match (self, order) {
            (Wide::Utf16, ByteOrder::Little) => out.extend((unit as u16).to_le_bytes()),
            (Wide::Utf16, ByteOrder::Big) => out.extend((unit as u16).to_be_bytes()),
            (Wide::Utf32, ByteOrder::Little) => out.extend(unit.to_le_bytes()),
            (Wide::Utf32, ByteOrder::Big) => out.extend(unit.to_be_bytes()),
        }
    }

    #[inline]
    pub(super) fn read_unit(self, data: &[u8], order: ByteOrder) -> Option<u32> {
        Some(match (self, order) {
            (Wide::Utf16, ByteOrder::Little) => u16::from_le_bytes(*data.first_chunk()?).into(),
            (Wide::Utf16, ByteOrder::Big) => u16::from_be_bytes(*data.first_chunk()?).into(),
            (Wide::Utf32, ByteOrder::Little) => u32::from_le_bytes(*data.first_chunk()?),
            (Wide::Utf32, ByteOrder::Big) => u32::from_be_bytes(*data.first_chunk()?),
        })
    }

    /// With no order, writes a mark and uses the machine's.
    pub fn encode(self, text: &Str, errors: &str, stated: Option<ByteOrder>) -> R<Ref<Bytes>> {
        let order = stated.unwrap_or(ByteOrder::NATIVE);
        let encoder = Encoder { encoding: self.name(stated), reason: "surrogates not allowed", unit: self.unit() };
        let mut out = encoder.encode(text, errors, &mut |c, out| {
            match c {
                _ if utf8::is_surrogate(c) => return Ok(false),
                0x1_0000.. if self == Wide::Utf16 => {
                    self.write_unit(0xD800 | (c - 0x1_0000) >> 10, order, out);
                    self.write_unit(0xDC00 | c & 0x3FF, order, out);
                }
                _ => self.write_unit(c, order, out),
            }
            Ok(true)
        })?;
        if stated.is_none() {
            self.write_unit(BYTE_ORDER_MARK, order, &mut out);
            out.rotate_right(self.unit());
        }
        Ok(out.to_bytes())
    }

    /// The text, and how many bytes it took. If the order is not stated, a mark at the start sets it.
    pub fn decode(
        self,
        data: &[u8],
        errors: &str,
        stated: &mut Option<ByteOrder>,
        is_final: bool,
    ) -> R<(Ref<Str>, usize)> {
        let mut at = 0;
        if stated.is_none() {
            let is_marked = |&order: &ByteOrder| self.read_unit(data, order) == Some(BYTE_ORDER_MARK);
            *stated = [ByteOrder::Little, ByteOrder::Big].into_iter().find(is_marked);
            at = stated.map_or(0, |_| self.unit());
        }
        let order = stated.unwrap_or(ByteOrder::NATIVE);
        let mut decoder = Decoder::new(self.name(Some(order)), data, errors);
        while at < data.len() {
            match self.character(&data[at..], order) {
                Ok((c, size)) => {
                    utf8::push(c, &mut decoder.out);
                    at += size;
                }
                Err(Fault::Unfinished(_)) if !is_final => break,
                Err(Fault::Unfinished(reason)) => at = decoder.recover(at..data.len(), reason)?,
                Err(Fault::Invalid(reason)) => at = decoder.recover(at..at + self.unit(), reason)?,
            }
        }
        Ok((decoder.out.to_str(), at))
    }

    /// The first code point and its size.
    #[inline]
    fn character(self, data: &[u8], order: ByteOrder) -> Result<(u32, usize), Fault> {
        match (self, self.read_unit(data, order).ok_or(Fault::Unfinished("truncated data"))?) {
            (_, c @ (..0xD800 | 0xE000..=utf8::MAX_CODE_POINT)) => Ok((c, self.unit())),
            (Wide::Utf16, high @ ..0xDC00) => match self.read_unit(&data[2..], order) {
                None => Err(Fault::Unfinished("unexpected end of data")),
                Some(low @ 0xDC00..0xE000) => Ok((0x1_0000 + ((high & 0x3FF) << 10 | low & 0x3FF), 4)),
                Some(_) => Err(Fault::Invalid("illegal UTF-16 surrogate")),
            },
            (Wide::Utf16, _) => Err(Fault::Invalid("illegal encoding")),
            (Wide::Utf32, ..0xE000) => Err(Fault::Invalid("code point in surrogate code point range(0xd800, 0xe000)")),
            (Wide::Utf32, _) => Err(Fault::Invalid("code point not in range(0x110000)")),
        }
    }
}

enum Fault {
    Unfinished(&'static str),
    Invalid(&'static str),
}
