//! Turning other values into bytes, and bytes into hexadecimal.

use crate::objects::text::sized;
use crate::{Buffer, Bytes, Catch, IntRef, Kind, Object, R, Ref, Str, V, bail, buffer, codecs, error, exc, name, ops};

/// `None` for an integer outside `range(256)`.
#[inline]
fn try_byte(value: &V) -> R<Option<u8>> {
    match value.as_small_int() {
        Some(small) => Ok(small.try_into().ok()),
        None => Ok(ops::index(value)?.as_int().and_then(IntRef::fit)),
    }
}

#[inline]
pub fn to_byte(value: &V) -> R<u8> {
    try_byte(value)?.ok_or_else(|| error!(ValueError, "byte must be in range(0, 256)"))
}

pub fn zeros(len: usize) -> R<Vec<u8>> {
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(len)?;
    bytes.resize(len, 0);
    Ok(bytes)
}

/// What the value's `__bytes__` gives, if it has one.
pub fn special_bytes(value: &V) -> R<Option<Ref<Bytes>>> {
    if let Some(bytes) = value.exact::<Bytes>() {
        return Ok(Some(bytes.to_ref()));
    }
    let Some(method) = ops::find_special(value, name!("__bytes__"))? else { return Ok(None) };
    let refuse = |other: V| error!(TypeError, "__bytes__ returned non-bytes (type {})", other.class_name());
    ops::call(&method, &[])?.into_ref().map(Some).map_err(refuse)
}

/// The contents of `bytes(..)` or `bytearray(..)`, whichever `kind` names.
pub(super) fn construct(source: Option<&V>, encoding: Option<&str>, errors: Option<&str>, kind: &str) -> R<Vec<u8>> {
    match (source.and_then(V::downcast), encoding, errors) {
        (Some(text), Some(encoding), _) => {
            return Ok(codecs::encode(text, encoding, errors.unwrap_or("strict"))?.bytes().to_vec());
        }
        (Some(_), None, _) => bail!(TypeError, "string argument without an encoding"),
        (None, Some(_), _) => bail!(TypeError, "encoding without a string argument"),
        (None, None, Some(_)) => bail!(TypeError, "errors without a string argument"),
        (None, None, None) => {}
    }
    let Some(source) = source else { return Ok(Vec::new()) };
    if ops::has_index(source)
        && let Some(count) = sized(source, &exc::OverflowError).or_catch(&exc::TypeError)?
    {
        return zeros(count.try_into().map_err(|_| error!(ValueError, "negative count"))?);
    }
    from_object(source, kind)
}

/// The bytes of a bytes-like object or of an iterable of integers. `kind` is the type being made, for errors.
pub fn from_object(source: &V, kind: &str) -> R<Vec<u8>> {
    if buffer::is_bytes_like(source) {
        return buffer::to_vec(source);
    }
    if !ops::is_iterable(source) || source.kind() == Kind::Str {
        bail!(TypeError, "cannot convert '{}' object to {kind}", source.class_name());
    }
    from_integers(source, if kind == "bytes" { "bytes" } else { "byte" })
}

pub(super) fn from_integers(source: &V, noun: &str) -> R<Vec<u8>> {
    let mut bytes = Vec::with_capacity(ops::plain_len(source).unwrap_or(0));
    ops::for_each(source, |item| {
        bytes.push(try_byte(&item)?.ok_or_else(|| error!(ValueError, "{noun} must be in range(0, 256)"))?);
        Ok(())
    })?;
    Ok(bytes)
}

/// `data.hex(separator, group)`. Groups are counted from the right, or from the left if `group` is negative.
pub fn hex(data: &[u8], separator: Option<&V>, group: i32) -> R<Ref<Str>> {
    let digits = |byte: u8| [byte >> 4, byte & 15].map(|digit| b"0123456789abcdef"[usize::from(digit)]);
    let separator = separator.map(hex_separator).transpose()?;
    let (Some(separator), size @ 1..) = (separator, group.unsigned_abs() as usize) else {
        return Str::build(2 * data.len(), 2 * data.len(), |own| {
            own.as_chunks_mut().0.iter_mut().zip(data).for_each(|(pair, &byte)| *pair = digits(byte));
        });
    };
    Ok(Str::written(|out| {
        for (index, &byte) in data.iter().enumerate() {
            if index > 0 && (if group < 0 { index } else { data.len() - index }) % size == 0 {
                out.push(separator);
            }
            out.extend(digits(byte));
        }
    }))
}

fn hex_separator(value: &V) -> R<u8> {
    if ops::len(value)? != 1 {
        bail!(ValueError, "sep must be length 1.");
    }
    let first = match value.downcast::<Str>() {
        Some(text) => text.bytes().first().copied(),
        None if value.kind() == Kind::Bytes => Buffer::new(value)?.first().copied(),
        None => bail!(TypeError, "sep must be str or bytes."),
    };
    first.filter(u8::is_ascii).ok_or_else(|| error!(ValueError, "sep must be ASCII."))
}
