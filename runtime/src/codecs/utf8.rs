//! UTF-8, which differs from `str`'s own encoding only in refusing surrogates.

use brevi_text::utf8;

use super::{Decoder, Encoder};
use crate::{Bytes, R, Ref, Str};

pub fn encode_utf8(text: &Str, errors: &str) -> R<Ref<Bytes>> {
    if text.is_ascii() || !utf8::has_surrogates(text.bytes()) {
        return Bytes::build(text.size(), |own| own.copy_from_slice(text.bytes()));
    }
    Encoder { encoding: "utf-8", reason: "surrogates not allowed", unit: 1 }
        .encode(text, errors, &mut |c, out| Ok((!utf8::is_surrogate(c)).then(|| utf8::push(c, out)).is_some()))
        .map(|out| out.to_bytes())
}

/// The text, and how many bytes it took. Unless `is_final`, an unfinished character at the end is left over.
#[inline]
pub fn decode_utf8(data: &[u8], errors: &str, is_final: bool) -> R<(Ref<Str>, usize)> {
    if data.is_ascii() {
        Ok((Str::from_counted(data, data.len()), data.len()))
    } else if simdutf8::basic::from_utf8(data).is_ok() {
        Ok((Str::from_counted(data, utf8::count(data)), data.len()))
    } else {
        decode_in_pieces(data, errors, is_final)
    }
}

fn decode_in_pieces(data: &[u8], errors: &str, is_final: bool) -> R<(Ref<Str>, usize)> {
    let (mut decoder, mut at) = (Decoder::new("utf-8", data, errors), 0);
    while let Err(invalid) = simdutf8::compat::from_utf8(&data[at..]) {
        let start = at + invalid.valid_up_to();
        decoder.out.extend_from_slice(&data[at..start]);
        // A later piece could finish a surrogate, which `surrogatepass` accepts.
        let is_unfinished = invalid.error_len().is_none() || matches!(data[start..], [0xED, 0xA0..=0xBF]);
        if is_unfinished && !is_final {
            return Ok((decoder.out.to_str(), start));
        }
        at = match (invalid.error_len(), data[start]) {
            (None, _) => decoder.recover(start..data.len(), "unexpected end of data")?,
            (Some(len), 0xC2..=0xF4) => decoder.recover(start..start + len, "invalid continuation byte")?,
            (Some(len), _) => decoder.recover(start..start + len, "invalid start byte")?,
        };
    }
    decoder.out.extend_from_slice(&data[at..]);
    Ok((decoder.out.to_str(), data.len()))
}
