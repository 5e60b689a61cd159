//! Making new text from old. Each function measures its result first, and writes it once.

use brevi_text::search::{self, put};
use smallvec::SmallVec;

use super::{Text, repetitions};
use crate::objects::str::Builder;
use crate::{Kind, List, R, Tuple, V, bail, ops};

pub fn replace<'a, T: Text<'a>>(text: &T, old: &T, new: &T, limit: usize) -> R<V> {
    let bytes = text.bytes();
    if let (&[old], &[new]) = (old.bytes(), new.bytes())
        && limit >= bytes.len()
    {
        if search::find_byte(bytes, old).is_none() {
            return Ok(text.whole());
        }
        return map(text, |byte| if byte == old { new } else { byte });
    }
    let mut places = SmallVec::<[usize; 32]>::new();
    if old.len() == 0 {
        let starts = (0..=bytes.len()).filter(|&at| bytes.get(at).is_none_or(|&byte| T::starts_character(byte)));
        places.extend(starts.take(limit));
    } else {
        search::for_each_match(bytes, old.bytes(), limit, |at| places.push(at));
    }
    if places.is_empty() {
        return Ok(text.whole());
    }
    let total = |own: usize, old: usize, new: usize| {
        (own - old * places.len()).saturating_add(new.saturating_mul(places.len()))
    };
    let size = total(bytes.len(), old.bytes().len(), new.bytes().len());
    text.build(size, total(text.len(), old.len(), new.len()), |mut rest| {
        let mut start = 0;
        for &at in &places {
            put(&mut rest, &bytes[start..at]);
            put(&mut rest, new.bytes());
            start = at + old.bytes().len();
        }
        put(&mut rest, &bytes[start..]);
    })
}

/// Changes each byte. In a `str`, `change` takes ASCII to ASCII and leaves the rest.
#[inline(always)]
pub fn map<'a>(text: &impl Text<'a>, mut change: impl FnMut(u8) -> u8) -> R<V> {
    text.build(text.bytes().len(), text.len(), |own| {
        own.iter_mut().zip(text.bytes()).for_each(|(slot, &byte)| *slot = change(byte));
    })
}

/// Lends the items that `join` is given. `join` runs no Python code.
#[inline]
pub fn with_items(iterable: &V, join: impl FnOnce(&[V]) -> R<V>) -> R<V> {
    let collected;
    join(if let Some(list) = iterable.exact::<List>() {
        // SAFETY: the caller's promise.
        unsafe { list.items() }
    } else if let Some(tuple) = iterable.exact::<Tuple>() {
        tuple.items()
    } else if ops::is_iterable(iterable) {
        collected = ops::collect(iterable)?;
        &collected
    } else {
        bail!(TypeError, "can only join an iterable");
    })
}

#[inline]
pub fn join<'a, T: Text<'a>>(separator: &T, items: &'a [V]) -> R<V> {
    let gaps = items.len().saturating_sub(1);
    let (mut size, mut len) = (separator.bytes().len().saturating_mul(gaps), separator.len().saturating_mul(gaps));
    for (index, item) in items.iter().enumerate() {
        let Some(item) = T::try_operand(item)? else {
            let expected = if T::IS_UNICODE { "str instance" } else { "a bytes-like object" };
            bail!(TypeError, "sequence item {index}: expected {expected}, {} found", item.class_name());
        };
        (size, len) = (size.saturating_add(item.bytes().len()), len.saturating_add(item.len()));
    }
    if let [only] = items
        && only.exact_kind() == Kind::Str
    {
        return Ok(only.clone());
    }
    separator.build(size, len, |mut rest| {
        let mut gap = &[][..];
        for item in items {
            put(&mut rest, gap);
            put(&mut rest, T::operand(item).expect("it was measured").bytes());
            gap = separator.bytes();
        }
    })
}

pub fn repeat<'a, T: Text<'a>>(text: &T, count: &V) -> R<V> {
    let count = repetitions(count)?;
    if count == 1 {
        return Ok(text.whole());
    }
    let len = text.len().saturating_mul(count);
    if isize::try_from(len).is_err() && !text.is_mutable() {
        let message = if T::IS_UNICODE { "string is" } else { "bytes are" };
        bail!(OverflowError, "repeated {message} too long");
    }
    text.build(text.bytes().len().saturating_mul(count), len, |own| search::fill(own, text.bytes()))
}

/// Pads to `width`. `before` says how much of the margin goes on the left.
pub fn justify<'a, T: Text<'a>>(
    text: &T,
    width: isize,
    fill: Option<&'a V>,
    method: &str,
    before: impl FnOnce(usize) -> usize,
) -> R<V> {
    let fill = fill.map(|fill| fill_character::<T>(fill, method)).transpose()?;
    let fill = fill.as_ref().map_or(&b" "[..], T::bytes);
    let margin = (width.max(0) as usize).saturating_sub(text.len());
    pad(text, 0, fill, before(margin), margin)
}

fn fill_character<'a, T: Text<'a>>(value: &'a V, method: &str) -> R<T> {
    let is_builtin = matches!(value.kind(), Kind::Str | Kind::Bytes | Kind::ByteArray);
    let name = || value.class_name();
    match T::try_operand(value)? {
        Some(fill) if is_builtin && fill.len() == 1 => Ok(fill),
        Some(_) if T::IS_UNICODE => bail!(TypeError, "The fill character must be exactly one character long"),
        None if T::IS_UNICODE => bail!(TypeError, "The fill character must be a unicode character, not {}", name()),
        _ => bail!(TypeError, "{method}() argument 2 must be a byte string of length 1, not {}", name()),
    }
}

pub fn zfill<'a>(text: &impl Text<'a>, width: isize) -> R<V> {
    let margin = (width.max(0) as usize).saturating_sub(text.len());
    pad(text, matches!(text.bytes(), [b'+' | b'-', ..]).into(), b"0", margin, margin)
}

/// Adds `margin` copies of `fill`: `before` of them at byte `at`, and the rest at the end.
fn pad<'a>(text: &impl Text<'a>, at: usize, fill: &[u8], before: usize, margin: usize) -> R<V> {
    if margin == 0 {
        return Ok(text.whole());
    }
    let size = text.bytes().len().saturating_add(margin.saturating_mul(fill.len()));
    text.build(size, text.len() + margin, |mut rest| {
        put(&mut rest, &text.bytes()[..at]);
        let (left, mut rest) = rest.split_at_mut(before * fill.len());
        search::fill(left, fill);
        put(&mut rest, &text.bytes()[at..]);
        search::fill(rest, fill);
    })
}

pub fn expand_tabs<'a, T: Text<'a>>(text: &T, tab_size: usize) -> R<V> {
    if search::find_byte(text.bytes(), b'\t').is_none() {
        return Ok(text.whole());
    }
    let (mut out, mut column) = (Builder::new(), 0);
    for &byte in text.bytes() {
        if byte != b'\t' {
            out.push(byte);
            column = if matches!(byte, b'\n' | b'\r') { 0 } else { column + usize::from(T::starts_character(byte)) };
        } else if tab_size > 0 {
            let spaces = tab_size - column % tab_size;
            out.try_reserve(spaces)?;
            out.extend(std::iter::repeat_n(b' ', spaces));
            column += spaces;
        }
    }
    let len = out.len() - (text.bytes().len() - text.len());
    text.build(out.len(), len, |own| own.copy_from_slice(&out))
}
