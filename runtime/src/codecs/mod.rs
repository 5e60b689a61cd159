//! Encoding and decoding text. The common codecs and the standard error handlers run no Python; any other name goes
//! through the [`registry`] to the host's `encodings` package.

pub mod handler;
mod recover;
pub mod registry;
mod utf8;
mod wide;

pub use recover::{Decoder, Encoder};
pub use utf8::{decode_utf8, encode_utf8};
pub use wide::{ByteOrder, Wide};

use crate::{Buffer, Bytes, Kind, Object, R, Raised, Ref, Str, V, bail, error};

/// A codec that is written in Rust.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Codec {
    Utf8,
    Ascii,
    Latin1,
    /// With no byte order, the text starts with a mark that gives it.
    Wide(Wide, Option<ByteOrder>),
}

impl Codec {
    #[inline]
    pub fn named(name: &str) -> Option<Codec> {
        if name == "utf-8" { Some(Codec::Utf8) } else { Codec::with_any_spelling(name) }
    }

    fn with_any_spelling(name: &str) -> Option<Codec> {
        let mut spelling = [0; 12];
        let spelling = spelling.get_mut(..name.len())?;
        for (slot, byte) in spelling.iter_mut().zip(name.bytes()) {
            *slot = if matches!(byte, b'_' | b' ') { b'-' } else { byte.to_ascii_lowercase() };
        }
        Some(match &*spelling {
            b"utf-8" | b"utf8" => Codec::Utf8,
            b"ascii" | b"us-ascii" => Codec::Ascii,
            b"latin-1" | b"latin1" | b"iso-8859-1" | b"iso8859-1" => Codec::Latin1,
            b"utf-16" | b"utf16" => Codec::Wide(Wide::Utf16, None),
            b"utf-16-le" | b"utf-16le" => Codec::Wide(Wide::Utf16, Some(ByteOrder::Little)),
            b"utf-16-be" | b"utf-16be" => Codec::Wide(Wide::Utf16, Some(ByteOrder::Big)),
            b"utf-32" | b"utf32" => Codec::Wide(Wide::Utf32, None),
            b"utf-32-le" | b"utf-32le" => Codec::Wide(Wide::Utf32, Some(ByteOrder::Little)),
            b"utf-32-be" | b"utf-32be" => Codec::Wide(Wide::Utf32, Some(ByteOrder::Big)),
            _ => return None,
        })
    }

    /// CPython reaches the codecs with a stated byte order through its registry, which names them in errors.
    fn blame(self, raised: Raised, doing: &str, encoding: &str) -> Raised {
        if matches!(self, Codec::Wide(_, Some(_))) { registry::blame(raised, doing, encoding) } else { raised }
    }

    pub fn encode(self, text: &Str, errors: &str) -> R<Ref<Bytes>> {
        let (encoding, reason, limit) = match self {
            Codec::Utf8 => return encode_utf8(text, errors),
            Codec::Wide(wide, order) => return wide.encode(text, errors, order),
            _ if text.is_ascii() => return Ok(Bytes::new(text.bytes())),
            Codec::Ascii => ("ascii", "ordinal not in range(128)", 0x80),
            Codec::Latin1 => ("latin-1", "ordinal not in range(256)", 0x100),
        };
        Encoder { encoding, reason, unit: 1 }
            .encode(text, errors, &mut |c, out| Ok((c < limit).then(|| out.push(c as u8)).is_some()))
            .map(|out| out.to_bytes())
    }

    pub fn decode(self, data: &[u8], errors: &str) -> R<Ref<Str>> {
        match self {
            Codec::Utf8 => decode_utf8(data, errors, true).map(|(text, _)| text),
            Codec::Wide(wide, mut order) => wide.decode(data, errors, &mut order, true).map(|(text, _)| text),
            _ if data.is_ascii() => Ok(Str::from_counted(data, data.len())),
            Codec::Latin1 => {
                Ok(Str::written(|out| data.iter().for_each(|&byte| brevi_text::utf8::push(byte.into(), out))))
            }
            Codec::Ascii => {
                let (mut decoder, mut at) = (Decoder::new("ascii", data, errors), 0);
                while let Some(&byte) = data.get(at) {
                    if byte.is_ascii() {
                        decoder.out.push(byte);
                        at += 1;
                    } else {
                        at = decoder.recover(at..at + 1, "ordinal not in range(128)")?;
                    }
                }
                Ok(decoder.out.to_str())
            }
        }
    }
}

/// `text.encode(encoding, errors)`.
pub fn encode(text: &Str, encoding: &str, errors: &str) -> R<Ref<Bytes>> {
    if let Some(codec) = Codec::named(encoding) {
        return codec.encode(text, errors).map_err(|raised| codec.blame(raised, "encoding", encoding));
    }
    let codec = registry::lookup_text(encoding, "codecs.encode()")?;
    let encoded = registry::encode(&codec, &text.borrowed(), encoding, errors)?;
    match encoded.into_ref() {
        Ok(bytes) => Ok(bytes),
        Err(array) if array.kind() == Kind::ByteArray => Ok(Bytes::new(&Buffer::new(&array)?)),
        Err(other) => bail!(
            TypeError,
            "'{encoding}' encoder returned '{}' instead of 'bytes'; use codecs.encode() to encode to arbitrary types",
            other.class_name()
        ),
    }
}

/// `data.decode(encoding, errors)`.
pub fn decode(data: &[u8], encoding: &str, errors: &str) -> R<Ref<Str>> {
    if let Some(codec) = Codec::named(encoding) {
        return codec.decode(data, errors).map_err(|raised| codec.blame(raised, "decoding", encoding));
    }
    if data.is_empty() {
        return Ok(Str::empty());
    }
    let codec = registry::lookup_text(encoding, "codecs.decode()")?;
    registry::decode(&codec, &V::from(data), encoding, errors)?.into_ref().map_err(|other| {
        error!(
            TypeError,
            "'{encoding}' decoder returned '{}' instead of 'str'; use codecs.decode() to decode to arbitrary types",
            other.class_name()
        )
    })
}

/// `os.fsencode`.
pub fn fs_encode(text: &Str) -> R<Ref<Bytes>> {
    encode_utf8(text, "surrogateescape")
}

/// `os.fsdecode`.
pub fn fs_decode(data: &[u8]) -> Ref<Str> {
    decode_utf8(data, "surrogateescape", true).expect("every byte that UTF-8 refuses can be escaped").0
}
