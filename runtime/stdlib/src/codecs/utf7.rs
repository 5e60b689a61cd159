//! UTF-7 (RFC 2152): ASCII, with runs of UTF-16 in base 64 that start with `+`.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use brevi_runtime::codecs::Decoder;
use brevi_runtime::{R, Ref, Str};
use brevi_text::utf8;

use crate::binascii::base64_digit;

fn is_direct(c: u32) -> bool {
    matches!(u8::try_from(c), Ok(b'\t' | b'\n' | b'\r' | b' '..=b'*' | b','..=b'[' | b']'..=b'}'))
}

pub fn encode(text: &Str) -> Vec<u8> {
    let (mut out, mut rest) = (Vec::new(), text.code_points().peekable());
    while let Some(&c) = rest.peek() {
        if is_direct(c) || c == u32::from(b'+') {
            out.push(c as u8);
            out.extend((!is_direct(c)).then_some(b'-'));
            rest.next();
            continue;
        }
        let mut units = Vec::new();
        while let Some(c) = rest.next_if(|&c| !is_direct(c)) {
            match char::from_u32(c) {
                Some(c) => units.extend(c.encode_utf16(&mut [0; 2]).iter().flat_map(|unit| unit.to_be_bytes())),
                None => units.extend((c as u16).to_be_bytes()),
            }
        }
        out.push(b'+');
        out.extend(STANDARD_NO_PAD.encode(units).bytes());
        out.extend(
            rest.peek()
                .is_none_or(|&next| next == u32::from(b'-') || base64_digit(next as u8).is_some())
                .then_some(b'-'),
        );
    }
    out
}

pub fn decode(data: &[u8], errors: &str, is_final: bool) -> R<(Ref<Str>, usize)> {
    let (mut decoder, mut at) = (Decoder::new("utf7", data, errors), 0);
    while let Some((&byte, rest)) = data[at..].split_first() {
        if byte != b'+' {
            decoder.out.extend(Some(byte).filter(u8::is_ascii));
            at = if byte.is_ascii() { at + 1 } else { decoder.recover(at..at + 1, "unexpected special character")? };
            continue;
        }
        let (mut units, mut bits, mut count, mut end) = (Vec::new(), 0u32, 0, at + 1);
        for digit in rest.iter().map_while(|&byte| base64_digit(byte)) {
            (bits, count, end) = (bits << 6 | u32::from(digit), count + 6, end + 1);
            if count >= 16 {
                count -= 16;
                units.push((bits >> count) as u16);
                bits &= (1 << count) - 1;
            }
        }
        let next = data.get(end);
        if next.is_none() && !is_final {
            break;
        }
        let is_cut = matches!(units.last(), Some(0xD800..0xDC00));
        let complaint = match next {
            None if is_cut || count >= 6 || bits != 0 => Some("unterminated shift sequence"),
            Some(&next) if end == at + 1 && next != b'-' => Some("ill-formed sequence"),
            _ if count >= 6 => Some("partial character in shift sequence"),
            _ => (bits != 0).then_some("non-zero padding bits in shift sequence"),
        };
        if is_cut && (complaint.is_some() || !next.is_some_and(u8::is_ascii)) {
            units.pop();
        }
        for c in char::decode_utf16(units) {
            utf8::push(c.map_or_else(|lone| lone.unpaired_surrogate().into(), u32::from), &mut decoder.out);
        }
        decoder.out.extend((rest.first() == Some(&b'-')).then_some(b'+'));
        at = match complaint {
            Some(reason) => decoder.recover(at..data.len().min(end + 1), reason)?,
            None => end + usize::from(next == Some(&b'-')),
        };
    }
    Ok((decoder.out.to_str(), at))
}
