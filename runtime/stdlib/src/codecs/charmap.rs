//! The codec behind the single-byte encodings, each of which is a table in the host's `encodings` package.

use brevi_runtime::codecs::{Decoder, Encoder};
use brevi_runtime::{Bytes, Catch, Dict, R, Ref, Str, V, bail, exc, ops};
use brevi_text::utf8;

const UNDEFINED: u32 = 0xFFFE;
const REASON: &str = "character maps to <undefined>";

/// The encoding table for a decoding table.
pub fn invert(table: &Str) -> R<Ref<Dict>> {
    let inverse = Dict::with_capacity(256);
    for (byte, c) in (0..=u8::MAX).zip(table.code_points()).filter(|&(_, c)| c != UNDEFINED) {
        inverse.set(&c.into(), byte.into())?;
    }
    Ok(inverse)
}

fn entry(mapping: &V, key: u32) -> R<Option<V>> {
    Ok(ops::get_item(mapping, &key.into()).or_catch(&exc::LookupError)?.and_then(V::non_none))
}

pub fn encode(text: &Str, errors: &str, mapping: &V) -> R<Ref<Bytes>> {
    let mut known = [None; 256];
    let mut put = |c: u32, out: &mut Vec<u8>| {
        if let Some(&Some(byte)) = known.get(c as usize) {
            out.push(byte);
            return Ok(true);
        }
        let Some(entry) = entry(mapping, c)? else { return Ok(false) };
        match (entry.as_int().map(|int| int.fit()), entry.downcast::<Bytes>()) {
            (Some(Some(byte)), _) => {
                known.get_mut(c as usize).into_iter().for_each(|slot| *slot = Some(byte));
                out.push(byte);
            }
            (Some(None), _) => bail!(TypeError, "character mapping must be in range(256)"),
            (None, Some(bytes)) => out.extend_from_slice(bytes.bytes()),
            (None, None) => {
                bail!(TypeError, "character mapping must return integer, bytes or None, not {}", entry.class_name())
            }
        }
        Ok(true)
    };
    Ok(Encoder { encoding: "charmap", reason: REASON, unit: 1 }.encode(text, errors, &mut put)?.to_bytes())
}

pub fn decode(data: &[u8], errors: &str, mapping: &V) -> R<Ref<Str>> {
    let table = mapping.exact::<Str>().map(|table| {
        let mut code_points = table.code_points();
        std::array::from_fn::<_, 256, _>(|_| code_points.next().unwrap_or(UNDEFINED))
    });
    let (mut decoder, mut at) = (Decoder::new("charmap", data, errors), 0);
    while let Some(&byte) = data.get(at) {
        let is_defined = match &table {
            Some(table) => put_code_point(table[usize::from(byte)], &mut decoder.out),
            None => entry(mapping, byte.into())?.map_or(Ok(false), |entry| put_entry(&entry, &mut decoder.out))?,
        };
        at = if is_defined { at + 1 } else { decoder.recover(at..at + 1, REASON)? };
    }
    Ok(decoder.out.to_str())
}

#[inline]
fn put_code_point(c: u32, out: &mut Vec<u8>) -> bool {
    (c != UNDEFINED).then(|| utf8::push(c, out)).is_some()
}

fn put_entry(entry: &V, out: &mut Vec<u8>) -> R<bool> {
    match (entry.as_int().map(|int| int.fit()), entry.downcast::<Str>()) {
        (Some(Some(c @ ..=utf8::MAX_CODE_POINT)), _) => Ok(put_code_point(c, out)),
        (Some(_), _) => bail!(TypeError, "character mapping must be in range(0x110000)"),
        (None, Some(text)) if text.len() == 1 => Ok(text.code_points().all(|c| put_code_point(c, out))),
        (None, Some(text)) => {
            out.extend_from_slice(text.bytes());
            Ok(true)
        }
        (None, None) => bail!(TypeError, "character mapping must return integer, None or str"),
    }
}
