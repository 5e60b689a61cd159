//! `repr` and `ascii` of strings and bytes.

use crate::{unicode, utf8};

/// `repr(text)`.
pub fn str(text: &[u8], out: &mut Vec<u8>) {
    quoted(text, out, |at| utf8::decode(text, at), unicode::is_printable);
}

/// `ascii(text)`.
pub fn ascii(text: &[u8], out: &mut Vec<u8>) {
    quoted(text, out, |at| utf8::decode(text, at), |_| false);
}

/// `repr(data)`, with its `b` prefix.
pub fn bytes(data: &[u8], out: &mut Vec<u8>) {
    out.push(b'b');
    quoted(data, out, |at| (data[at].into(), 1), |_| false);
}

/// What `ascii(object)` does to the object's `repr`.
pub fn escape_non_ascii(text: &[u8], out: &mut Vec<u8>) {
    for c in utf8::code_points(text) {
        if c < 0x80 { out.push(c as u8) } else { escape(c, out) }
    }
}

/// Writes `c` as `\xNN`, `\uNNNN` or `\UNNNNNNNN`.
pub fn escape(c: u32, out: &mut Vec<u8>) {
    let (letter, digits) = match c {
        ..0x100 => (b'x', 2),
        0x100..0x1_0000 => (b'u', 4),
        _ => (b'U', 8),
    };
    out.extend_from_slice(&[b'\\', letter]);
    out.extend((0..digits).rev().map(|digit| b"0123456789abcdef"[(c >> (4 * digit)) as usize & 15]));
}

/// `keep` says which code points, beyond printable ASCII, stand for themselves.
fn quoted(text: &[u8], out: &mut Vec<u8>, decode: impl Fn(usize) -> (u32, usize), keep: impl Fn(u32) -> bool) {
    let quote = if text.contains(&b'\'') && !text.contains(&b'"') { b'"' } else { b'\'' };
    out.reserve(text.len() + 2);
    out.push(quote);
    let (mut copied, mut at) = (0, 0);
    while let Some(&byte) = text.get(at) {
        if matches!(byte, b' '..=b'~') && byte != quote && byte != b'\\' {
            at += 1;
            continue;
        }
        let (c, length) = decode(at);
        if c < 0x80 || !keep(c) {
            out.extend_from_slice(&text[copied..at]);
            copied = at + length;
            match byte {
                b'\t' => out.extend_from_slice(b"\\t"),
                b'\n' => out.extend_from_slice(b"\\n"),
                b'\r' => out.extend_from_slice(b"\\r"),
                b'\\' | b'\'' => out.extend_from_slice(&[b'\\', byte]),
                _ => escape(c, out),
            }
        }
        at += length;
    }
    out.extend_from_slice(&text[copied..]);
    out.push(quote);
}
