//! Finding one text in another, and comparing them.

use std::ops::Range;

use brevi_text::{search, utf8};

use super::Text;
use crate::objects::bytes::to_byte;
use crate::objects::slice::bound;
use crate::{CompareOp, Kind, R, Tuple, V, bail, error, ops};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Left,
    Right,
}

impl Side {
    /// The occurrence nearest to this side.
    #[inline(always)]
    pub fn find(self, haystack: &[u8], needle: &[u8]) -> Option<usize> {
        if self == Side::Left { search::find(haystack, needle) } else { search::rfind(haystack, needle) }
    }

    #[inline(always)]
    fn has(self, text: &[u8], affix: &[u8]) -> bool {
        if self == Side::Left { search::starts_with(text, affix) } else { search::ends_with(text, affix) }
    }
}

/// The bytes that `start` and `end` select. `None` if the start is past the end, where not even "" is found.
#[inline(always)]
fn window<'a>(text: &impl Text<'a>, start: Option<&V>, end: Option<&V>) -> R<Option<Range<usize>>> {
    let Some(start) = start else { return Ok(Some(0..text.bytes().len())) };
    let len = text.len();
    let position = |index: isize| if index < 0 { len.saturating_add_signed(index) } else { index as usize };
    let start = bound(start)?.map_or(0, position);
    let end = end.map(bound).transpose()?.flatten().map_or(len, position).min(len);
    Ok((start <= end).then(|| text.offset(start)..text.offset(end)))
}

/// Lends the bytes to look for. In bytes, an int stands for one byte.
#[inline(always)]
fn with_needle<'a, T: Text<'a>, U>(value: &'a V, look: impl FnOnce(&[u8]) -> U) -> R<U> {
    let (operand, byte) = (T::try_operand(value)?, &mut [0]);
    let needle = match &operand {
        Some(operand) => operand.bytes(),
        None if T::IS_UNICODE => return Err(T::wrong_type(value)),
        None if ops::has_index(value) => {
            byte[0] = to_byte(value)?;
            byte
        }
        None => bail!(TypeError, "argument should be integer or bytes-like object, not '{}'", value.class_name()),
    };
    Ok(look(needle))
}

#[inline]
pub fn find<'a, T: Text<'a>>(text: &T, sub: &'a V, start: Option<&V>, end: Option<&V>, side: Side) -> R<Option<usize>> {
    let window = window(text, start, end)?;
    with_needle::<T, _>(sub, |needle| {
        let window = window?;
        Some(text.index_at(window.start + side.find(&text.bytes()[window], needle)?))
    })
}

pub fn index<'a, T: Text<'a>>(text: &T, sub: &'a V, start: Option<&V>, end: Option<&V>, side: Side) -> R<usize> {
    let part = if T::IS_UNICODE { "substring" } else { "subsection" };
    find(text, sub, start, end, side)?.ok_or_else(|| error!(ValueError, "{part} not found"))
}

pub fn count<'a, T: Text<'a>>(text: &T, sub: &'a V, start: Option<&V>, end: Option<&V>) -> R<usize> {
    let haystack = window(text, start, end)?.map(|window| &text.bytes()[window]);
    with_needle::<T, _>(sub, |needle| match (haystack, needle) {
        (None, _) => 0,
        (Some(haystack), []) => 1 + if text.is_narrow() { haystack.len() } else { utf8::count(haystack) },
        (Some(haystack), _) => search::count(haystack, needle),
    })
}

#[inline]
pub fn contains<'a, T: Text<'a>>(text: &T, item: &'a V) -> R<bool> {
    if T::IS_UNICODE && item.kind() != Kind::Str {
        bail!(TypeError, "'in <string>' requires string as left operand, not {}", item.class_name());
    }
    if !T::IS_UNICODE && ops::has_index(item) {
        return Ok(search::find_byte(text.bytes(), to_byte(item)?).is_some());
    }
    Ok(search::find(text.bytes(), T::operand(item)?.bytes()).is_some())
}

#[inline(always)]
pub fn has_affix<'a, T: Text<'a>>(text: &T, affix: &'a V, start: Option<&V>, end: Option<&V>, side: Side) -> R<bool> {
    let part = window(text, start, end)?.map(|window| &text.bytes()[window]);
    let has = |affix: T| part.is_some_and(|part| side.has(part, affix.bytes()));
    if let Some(affix) = T::try_operand(affix)? {
        return Ok(has(affix));
    }
    let method = if side == Side::Left { "startswith" } else { "endswith" };
    let Some(alternatives) = affix.downcast::<Tuple>() else {
        let kind = if T::IS_UNICODE { "str" } else { "bytes" };
        bail!(TypeError, "{method} first arg must be {kind} or a tuple of {kind}, not {}", affix.class_name());
    };
    for affix in alternatives.items() {
        if T::IS_UNICODE && affix.kind() != Kind::Str {
            bail!(TypeError, "tuple for {method} must only contain str, not {}", affix.class_name());
        }
        if has(T::operand(affix)?) {
            return Ok(true);
        }
    }
    Ok(false)
}

pub fn remove_affix<'a, T: Text<'a>>(text: &T, affix: &T, side: Side) -> V {
    let size = text.bytes().len();
    let removed = if side.has(text.bytes(), affix.bytes()) { affix.bytes().len() } else { 0 };
    text.piece(if side == Side::Left { removed..size } else { 0..size - removed })
}

pub fn compare<'a, T: Text<'a>>(op: CompareOp, left: &'a V, right: &'a V) -> R<V> {
    // `bytes` leaves other buffers to the other operand, and `bytearray` takes them all.
    if left.kind() == Kind::Bytes && right.kind() != Kind::Bytes {
        return Ok(V::NOT_IMPLEMENTED);
    }
    let Some(right) = T::try_operand(right).or_else(|raised| raised.catch(&crate::exc::Exception).map(|_| None))?
    else {
        return Ok(V::NOT_IMPLEMENTED);
    };
    Ok(ops::satisfies(op, Some(T::operand(left)?.bytes().cmp(right.bytes()))).into())
}
