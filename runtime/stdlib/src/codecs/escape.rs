//! The codecs that read and write the backslash escapes of Python's literals.

use brevi_runtime::codecs::Decoder;
use brevi_runtime::{Catch, R, Ref, Str, bail, exc, ops, system};
use brevi_text::{repr, utf8};

pub fn encode(code_points: impl Iterator<Item = u32>, escapes_quote: bool) -> Vec<u8> {
    let mut out = Vec::new();
    for c in code_points {
        match u8::try_from(c) {
            Ok(b'\t') => out.extend(*b"\\t"),
            Ok(b'\n') => out.extend(*b"\\n"),
            Ok(b'\r') => out.extend(*b"\\r"),
            Ok(b'\\') => out.extend(*b"\\\\"),
            Ok(b'\'') if escapes_quote => out.extend(*b"\\'"),
            Ok(byte @ b' '..=b'~') => out.push(byte),
            _ => repr::escape(c, &mut out),
        }
    }
    out
}

pub fn encode_raw(text: &Str) -> Vec<u8> {
    let mut out = Vec::with_capacity(text.len());
    for c in text.code_points() {
        if let Ok(byte) = u8::try_from(c) { out.push(byte) } else { repr::escape(c, &mut out) }
    }
    out
}

/// The value of the leading digits, of which at most `most` are read, and how many there are.
fn number(text: &[u8], radix: u32, most: usize) -> (u32, usize) {
    let digits = text.iter().take(most).map_while(|&byte| char::from(byte).to_digit(radix));
    digits.fold((0, 0), |(sum, count), digit| (sum * radix + digit, count + 1))
}

/// An escape that text and bytes share, given what follows the backslash: its value if it has one, and its size.
fn shared_escape(rest: &[u8]) -> Option<(Option<u32>, usize)> {
    let byte = match *rest.first()? {
        b'\n' => return Some((None, 1)),
        b'0'..=b'7' => return Some(number(rest, 8, 3)).map(|(value, size)| (Some(value), size)),
        own @ (b'\\' | b'\'' | b'"') => own,
        letter => b"\x07\x08\x0c\n\r\t\x0b"[b"abfnrtv".iter().position(|&known| known == letter)?],
    };
    Some((Some(byte.into()), 1))
}

pub fn decode_bytes(data: &[u8], errors: &str) -> R<Vec<u8>> {
    let (mut out, mut rest) = (Vec::with_capacity(data.len()), data);
    while let Some(&byte) = rest.split_off_first() {
        let size = match (byte, shared_escape(rest), rest) {
            (b'\\', _, []) => bail!(ValueError, "Trailing \\ in string"),
            (b'\\', Some((value, size)), _) => {
                out.extend(value.map(|value| value as u8));
                size
            }
            (b'\\', _, [b'x', digits @ ..]) => {
                let (value, count) = number(digits, 16, 2);
                match errors {
                    _ if count == 2 => out.push(value as u8),
                    "strict" => bail!(ValueError, "invalid \\x escape at position {}", data.len() - rest.len() - 1),
                    "replace" => out.push(b'?'),
                    "ignore" => {}
                    _ => bail!(ValueError, "decoding error; unknown error handling code: {errors}"),
                }
                1 + count
            }
            _ => {
                out.push(byte);
                0
            }
        };
        rest = &rest[size..];
    }
    Ok(out)
}

/// What a backslash starts. Sizes count the bytes after it.
enum Escape {
    Valid(Option<u32>, usize),
    Invalid(&'static str, usize),
    Unfinished(&'static str),
    /// It stands for itself, and so does the next byte.
    Literal,
}

fn text_escape(rest: &[u8], is_raw: bool) -> R<Escape> {
    let (digits, complaint) = match (rest.first(), shared_escape(rest)) {
        (None, _) => return Ok(Escape::Unfinished("\\ at end of string")),
        (Some(b'u'), _) => (4, "truncated \\uXXXX escape"),
        (Some(b'U'), _) => (8, "truncated \\UXXXXXXXX escape"),
        _ if is_raw => return Ok(Escape::Literal),
        (Some(b'x'), _) => (2, "truncated \\xXX escape"),
        (Some(b'N'), _) => return named_escape(rest),
        (_, shared) => return Ok(shared.map_or(Escape::Literal, |(value, size)| Escape::Valid(value, size))),
    };
    Ok(match number(&rest[1..], 16, digits) {
        (_, count) if count < digits && 1 + count == rest.len() => Escape::Unfinished(complaint),
        (_, count) if count < digits => Escape::Invalid(complaint, 1 + count),
        (c @ ..=utf8::MAX_CODE_POINT, _) => Escape::Valid(Some(c), 1 + digits),
        _ => Escape::Invalid(if is_raw { "\\Uxxxxxxxx out of range" } else { "illegal Unicode character" }, 1 + digits),
    })
}

fn named_escape(rest: &[u8]) -> R<Escape> {
    const MALFORMED: &str = "malformed \\N character escape";
    Ok(match (rest.get(1), rest.iter().position(|&byte| byte == b'}')) {
        (None, _) | (Some(b'{'), None) => Escape::Unfinished(MALFORMED),
        (Some(b'{'), Some(2)) => Escape::Invalid(MALFORMED, 2),
        (Some(b'{'), Some(end)) => {
            let name = String::from_utf8_lossy(&rest[2..end]).into_owned();
            let found =
                ops::call(&system::import_from("unicodedata", "lookup")?, &[name.into()]).or_catch(&exc::KeyError)?;
            match found.and_then(|found| found.downcast::<Str>()?.code_points().next()) {
                Some(c) => Escape::Valid(Some(c), end + 1),
                None => Escape::Invalid("unknown Unicode character name", end + 1),
            }
        }
        _ => Escape::Invalid(MALFORMED, 1),
    })
}

pub fn decode_text(data: &[u8], errors: &str, is_raw: bool, is_final: bool) -> R<(Ref<Str>, usize)> {
    let (mut decoder, mut at) =
        (Decoder::new(if is_raw { "rawunicodeescape" } else { "unicodeescape" }, data, errors), 0);
    while let Some((&byte, rest)) = data[at..].split_first() {
        let escape = if byte == b'\\' { text_escape(rest, is_raw)? } else { Escape::Valid(Some(byte.into()), 0) };
        at = match escape {
            Escape::Valid(value, size) => {
                value.inspect(|&c| utf8::push(c, &mut decoder.out));
                at + 1 + size
            }
            Escape::Literal => {
                [byte, rest[0]].into_iter().for_each(|byte| utf8::push(byte.into(), &mut decoder.out));
                at + 2
            }
            Escape::Unfinished(_) if !is_final => break,
            Escape::Unfinished(_) if is_raw && rest.is_empty() => {
                decoder.out.push(byte);
                at + 1
            }
            Escape::Unfinished(reason) => decoder.recover(at..data.len(), reason)?,
            Escape::Invalid(reason, size) => decoder.recover(at..at + 1 + size, reason)?,
        };
    }
    Ok((decoder.out.to_str(), at))
}
