//! Reading and writing JSON's strings.

use brevi_runtime::objects::str::Builder;
use brevi_runtime::{Object, R, Raised, Ref, Str, V, args, error, ops, system};
use brevi_text::utf8;

/// Raises `JSONDecodeError` at a character's index.
#[cold]
pub fn decode_error(message: &str, text: &Str, index: isize) -> Raised {
    let exception = system::import_from("json.decoder", "JSONDecodeError")
        .and_then(|class| ops::call(&class, args![V::from(message), text, V::from(index)]));
    exception.map_or_else(|raised| raised, error::raise_value)
}

/// The first byte from `at` on that is a quote, a backslash or a control character, or the end. With `ascii_only`, any
/// byte past `~` counts too.
#[inline(always)]
pub fn next_special(bytes: &[u8], mut at: usize, ascii_only: bool) -> usize {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    // Each test sets the top bit of the lowest byte that passes it. Higher bytes may be wrong, and are never used.
    let below = |word: u64, limit: u8| word.wrapping_sub(ONES * u64::from(limit)) & !word;
    let equal = |word: u64, byte: u8| below(word ^ (ONES * u64::from(byte)), 1);
    while let Some(&chunk) = bytes[at..].first_chunk() {
        let word = u64::from_le_bytes(chunk);
        let high = if ascii_only { word | equal(word, 0x7F) } else { 0 };
        let found = (below(word, b' ') | equal(word, b'"') | equal(word, b'\\') | high) & (ONES << 7);
        if found != 0 {
            return at + found.trailing_zeros() as usize / 8;
        }
        at += 8;
    }
    let is_special = |&byte: &u8| matches!(byte, ..b' ' | b'"' | b'\\') || (ascii_only && byte > b'~');
    bytes[at..].iter().position(is_special).map_or(bytes.len(), |found| at + found)
}

/// The string whose contents start at byte `start`, and the byte after its closing quote.
#[inline]
pub fn scan(text: &Str, start: usize, strict: bool) -> R<(Ref<Str>, usize)> {
    let end = next_special(text.bytes(), start, false);
    if text.bytes().get(end) == Some(&b'"') {
        return Ok((text.slice_bytes(start..end), end + 1));
    }
    scan_escaped(text, start, strict)
}

fn scan_escaped(text: &Str, start: usize, strict: bool) -> R<(Ref<Str>, usize)> {
    let (bytes, mut out, mut at) = (text.bytes(), Builder::new(), start);
    let fail = |message, at: usize, shift: isize| decode_error(message, text, text.index_at(at) as isize + shift);
    // The digits of the escape whose backslash is at `at`. Something must follow them.
    let unit = |at: usize| {
        let digits = bytes.get(at + 2..at + 6).filter(|_| at + 6 < bytes.len());
        let sum =
            |digits: &[u8]| digits.iter().try_fold(0, |sum, &digit| Some(sum << 4 | char::from(digit).to_digit(16)?));
        digits.and_then(sum).ok_or_else(|| fail("Invalid \\uXXXX escape", at, 1))
    };
    loop {
        let special = next_special(bytes, at, false);
        out.extend_from_slice(&bytes[at..special]);
        at = special;
        let (c, size) = match bytes[at..] {
            [] | [b'\\'] => return Err(fail("Unterminated string starting at", start, -1)),
            [b'"', ..] => return Ok((out.to_str(), at + 1)),
            [b'\\', b'u', ..] => match unit(at)? {
                high @ 0xD800..0xDC00
                    if at + 12 < bytes.len()
                        && bytes[at + 6..].starts_with(b"\\u")
                        && let low @ 0xDC00..0xE000 = unit(at + 6)? =>
                {
                    (0x1_0000 + ((high & 0x3FF) << 10 | low & 0x3FF), 12)
                }
                c => (c, 6),
            },
            [b'\\', letter, ..] => match SHORT_ESCAPES.iter().find(|(own, _)| *own == letter) {
                Some(&(_, byte)) => (byte.into(), 2),
                None => return Err(fail("Invalid \\escape", at, 0)),
            },
            [_, ..] if strict => return Err(fail("Invalid control character at", at, 0)),
            [control, ..] => (control.into(), 1),
        };
        utf8::push(c, &mut out);
        at += size;
    }
}

/// Each letter that can follow a backslash, and what it stands for.
const SHORT_ESCAPES: [(u8, u8); 8] =
    [(b'"', b'"'), (b'n', b'\n'), (b'\\', b'\\'), (b't', b'\t'), (b'r', b'\r'), (b'/', b'/'), (b'b', 8), (b'f', 12)];

#[inline]
pub fn write(text: &Str, ascii_only: bool, out: &mut Vec<u8>) {
    let (bytes, mut at) = (text.bytes(), 0);
    out.reserve(bytes.len() + 2);
    out.push(b'"');
    loop {
        let special = next_special(bytes, at, ascii_only);
        out.extend_from_slice(&bytes[at..special]);
        if special == bytes.len() {
            return out.push(b'"');
        }
        let (c, size) = utf8::decode(bytes, special);
        write_escape(c, out);
        at = special + size;
    }
}

fn write_escape(c: u32, out: &mut Vec<u8>) {
    if let Some(&(letter, _)) = SHORT_ESCAPES.iter().find(|(_, byte)| u32::from(*byte) == c) {
        out.extend([b'\\', letter]);
    } else if let Some(beyond) = c.checked_sub(0x1_0000) {
        write_escape(0xD800 | beyond >> 10, out);
        write_escape(0xDC00 | beyond & 0x3FF, out);
    } else {
        out.extend(*b"\\u");
        out.extend([12, 8, 4, 0].map(|shift| b"0123456789abcdef"[(c >> shift & 15) as usize]));
    }
}
