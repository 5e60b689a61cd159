//! Cutting text into pieces, and trimming it.

use std::ops::Range;

use brevi_text::{search, utf8};

use super::Text;
use super::search::Side;
use crate::{Kind, R, V, bail};

/// Room for the fields of a typical line, so that the list seldom grows.
const USUAL_PIECES: usize = 8;

#[inline]
fn separator<'a, T: Text<'a>>(value: &'a V, expected: &str) -> R<T> {
    if T::IS_UNICODE && value.kind() != Kind::Str {
        bail!(TypeError, "must be {expected}, not {}", value.class_name());
    }
    let separator = T::operand(value)?;
    if separator.len() == 0 {
        bail!(ValueError, "empty separator");
    }
    Ok(separator)
}

/// Where the whitespace that starts at `at` ends.
#[inline(always)]
fn skip_spaces<'a, T: Text<'a>>(bytes: &[u8], mut at: usize) -> usize {
    while at < bytes.len()
        && let size @ 1.. = T::space_at(bytes, at)
    {
        at += size;
    }
    at
}

/// Where the character that ends at `end` starts.
#[inline(always)]
fn previous<'a, T: Text<'a>>(bytes: &[u8], end: usize) -> usize {
    if T::IS_UNICODE { utf8::previous(bytes, end) } else { end - 1 }
}

/// Where the run of whitespace, or of anything else, that ends at `end` starts.
#[inline(always)]
fn skip_back<'a, T: Text<'a>>(bytes: &[u8], mut end: usize, over_spaces: bool) -> usize {
    while end > 0 && (T::space_at(bytes, previous::<T>(bytes, end)) > 0) == over_spaces {
        end = previous::<T>(bytes, end);
    }
    end
}

pub fn from_left<'a, T: Text<'a>>(text: &T, sep: Option<&'a V>, limit: usize) -> R<Vec<V>> {
    let (bytes, mut start) = (text.bytes(), 0);
    let mut pieces = Vec::with_capacity(USUAL_PIECES.min(limit.saturating_add(1)));
    if let Some(sep) = sep {
        let sep = separator::<T>(sep, "str or None")?;
        search::for_each_match(bytes, sep.bytes(), limit, |at| {
            pieces.push(text.piece(start..at));
            start = at + sep.bytes().len();
        });
        pieces.push(text.piece(start..bytes.len()));
        return Ok(pieces);
    }
    loop {
        start = skip_spaces::<T>(bytes, start);
        if start == bytes.len() {
            return Ok(pieces);
        }
        let mut end = if pieces.len() == limit { bytes.len() } else { start + 1 };
        while end < bytes.len() && T::space_at(bytes, end) == 0 {
            end += 1;
        }
        pieces.push(text.piece(start..end));
        start = end;
    }
}

pub fn from_right<'a, T: Text<'a>>(text: &T, sep: Option<&'a V>, limit: usize) -> R<Vec<V>> {
    let (bytes, mut end, mut pieces) = (text.bytes(), text.bytes().len(), Vec::new());
    if let Some(sep) = sep {
        let sep = separator::<T>(sep, "str or None")?;
        while pieces.len() < limit
            && let Some(at) = search::rfind(&bytes[..end], sep.bytes())
        {
            pieces.push(text.piece(at + sep.bytes().len()..end));
            end = at;
        }
        pieces.push(text.piece(0..end));
    } else {
        while let word_end @ 1.. = skip_back::<T>(bytes, end, true) {
            end = if pieces.len() == limit { 0 } else { skip_back::<T>(bytes, word_end, false) };
            pieces.push(text.piece(end..word_end));
        }
    }
    pieces.reverse();
    Ok(pieces)
}

pub fn lines<'a, T: Text<'a>>(text: &T, keep_ends: bool) -> Vec<V> {
    let (bytes, mut start, mut lines) = (text.bytes(), 0, Vec::new());
    while start < bytes.len() {
        let found = next_line_break::<T>(bytes, start).unwrap_or(bytes.len()..bytes.len());
        lines.push(text.piece(start..if keep_ends { found.end } else { found.start }));
        start = found.end;
    }
    lines
}

fn next_line_break<'a, T: Text<'a>>(bytes: &[u8], mut at: usize) -> Option<Range<usize>> {
    const CHUNK: usize = 16;
    // A break starts with a control character or a byte that is not ASCII; testing a whole chunk vectorises.
    let may_break = |byte: u8| (byte as i8) < b' ' as i8;
    loop {
        while let Some(chunk) = bytes[at..].first_chunk::<CHUNK>()
            && !chunk.iter().fold(false, |any, &byte| any | may_break(byte))
        {
            at += CHUNK;
        }
        at += bytes[at..].iter().position(|&byte| may_break(byte))?;
        let size = match bytes[at..] {
            [b'\r', b'\n', ..] => 2,
            [b'\r' | b'\n', ..] => 1,
            [0x0B | 0x0C | 0x1C..=0x1E, ..] if T::IS_UNICODE => 1,
            [0xC2, 0x85, ..] if T::IS_UNICODE => 2,
            [0xE2, 0x80, 0xA8 | 0xA9, ..] if T::IS_UNICODE => 3,
            _ => {
                at += 1;
                continue;
            }
        };
        return Some(at..at + size);
    }
}

pub fn partition<'a, T: Text<'a>>(text: &T, sep: &'a V, side: Side) -> R<V> {
    let (sep, size) = (separator::<T>(sep, "str")?, text.bytes().len());
    let (start, end) = match side.find(text.bytes(), sep.bytes()) {
        Some(at) => (at, at + sep.bytes().len()),
        None if side == Side::Left => (size, size),
        None => (0, 0),
    };
    Ok((text.piece(0..start), text.piece(start..end), text.piece(end..size)).into())
}

/// Trims one side, or both.
#[inline]
pub fn strip<'a, T: Text<'a>>(text: &T, chars: Option<&'a V>, only: Option<Side>) -> R<V> {
    let (bytes, left, right) = (text.bytes(), only != Some(Side::Right), only != Some(Side::Left));
    let Some(chars) = chars else {
        let end = if right { skip_back::<T>(bytes, bytes.len(), true) } else { bytes.len() };
        return Ok(text.piece(if left { skip_spaces::<T>(&bytes[..end], 0) } else { 0 }..end));
    };
    if T::IS_UNICODE && chars.kind() != Kind::Str {
        let side = only.map_or("", |side| if side == Side::Left { "l" } else { "r" });
        bail!(TypeError, "{side}strip arg must be None or str");
    }
    let chars = T::operand(chars)?;
    let is_trimmed = |character: Range<usize>| search::find(chars.bytes(), &bytes[character]).is_some();
    let width = |at: usize| if T::IS_UNICODE { utf8::width(bytes[at]) } else { 1 };
    let (mut start, mut end) = (0, bytes.len());
    while left && start < end && is_trimmed(start..start + width(start)) {
        start += width(start);
    }
    while right && start < end && is_trimmed(previous::<T>(bytes, end)..end) {
        end = previous::<T>(bytes, end);
    }
    Ok(text.piece(start..end))
}
