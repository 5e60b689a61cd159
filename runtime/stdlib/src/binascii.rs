//! `binascii`: base 64, hexadecimal, uuencoding, quoted-printable and two checksums.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD};
use brevi_runtime::objects::bytes::hex;
use brevi_runtime::{
    Buffer, Bytes, ClassDef, Exception, FromArg, Module, Parameter, R, Raised, Ref, Str, V, bail, builtins, error, exc,
};

static ERROR: ClassDef = ClassDef::of::<Exception>("binascii.Error").subclassable().bases(&[&exc::ValueError]);
static INCOMPLETE: ClassDef = ClassDef::of::<Exception>("binascii.Incomplete").subclassable().bases(&[&exc::Exception]);

pub fn init(module: &Module) -> R<()> {
    module.add_functions(Functions::BUILTINS);
    module.add_functions(crate::zlib::Checksum::BUILTINS);
    module.add_classes(&[&ERROR, &INCOMPLETE]);
    Ok(())
}

fn refuse(message: impl std::fmt::Display) -> Raised {
    error::raise_message(&ERROR, format_args!("{message}"))
}

/// Encoded data: a bytes-like object, or ASCII text.
enum Ascii<'a> {
    Text(&'a Str),
    Bytes(Buffer),
}

impl<'a> FromArg<'a> for Ascii<'a> {
    fn from_arg(value: &'a V, _: Parameter) -> R<Ascii<'a>> {
        match (value.downcast::<Str>(), Buffer::try_new(value)?) {
            (Some(text), _) if text.is_ascii() => Ok(Ascii::Text(text)),
            (Some(_), _) => bail!(ValueError, "string argument should contain only ASCII characters"),
            (_, Some(buffer)) => Ok(Ascii::Bytes(buffer)),
            _ => bail!(TypeError, "argument should be bytes, buffer or ASCII string, not '{}'", value.class_name()),
        }
    }
}

impl Ascii<'_> {
    fn bytes(&self) -> &[u8] {
        match self {
            Ascii::Text(text) => text.bytes(),
            Ascii::Bytes(buffer) => buffer,
        }
    }
}

pub fn base64_digit(byte: u8) -> Option<u8> {
    match byte {
        b'A'..=b'Z' => Some(byte - b'A'),
        b'a'..=b'z' => Some(byte - b'a' + 26),
        b'0'..=b'9' => Some(byte - b'0' + 52),
        b'+' => Some(62),
        b'/' => Some(63),
        _ => None,
    }
}

/// The bytes that digits of six bits spell. Bits that are left over are dropped.
fn from_sextets(digits: impl Iterator<Item = u8>) -> Vec<u8> {
    let (mut bits, mut count) = (0u32, 0);
    let bytes = digits.filter_map(|digit| {
        (bits, count) = (bits << 6 | u32::from(digit), count + 6);
        count = u32::checked_sub(count, 8)?;
        Some((bits >> count) as u8)
    });
    bytes.collect()
}

/// Base 64 as CPython reads it: other characters are skipped, and padding ends the data.
fn lenient_base64(text: &[u8], is_strict: bool) -> R<Vec<u8>> {
    if is_strict && text.first() == Some(&b'=') {
        return Err(refuse("Leading padding not allowed"));
    }
    let (mut digits, mut pads, mut has_padding) = (Vec::with_capacity(text.len()), 0, false);
    for (at, &byte) in text.iter().enumerate() {
        match base64_digit(byte) {
            None if byte == b'=' => {
                (has_padding, pads) = (true, pads + usize::from(digits.len() % 4 >= 2));
                if digits.len() % 4 + pads >= 4 {
                    let is_whole = !is_strict || at + 1 == text.len();
                    return is_whole
                        .then(|| from_sextets(digits.into_iter()))
                        .ok_or_else(|| refuse("Excess data after padding"));
                }
            }
            None if is_strict => return Err(refuse("Only base64 data is allowed")),
            None => {}
            Some(_) if is_strict && has_padding => return Err(refuse("Discontinuous padding not allowed")),
            Some(digit) => {
                digits.push(digit);
                pads = 0;
            }
        }
    }
    match digits.len() % 4 {
        0 => Ok(from_sextets(digits.into_iter())),
        1 => Err(refuse(format_args!(
            "Invalid base64-encoded string: number of data characters ({}) cannot be 1 more than a multiple of 4",
            digits.len()
        ))),
        _ => Err(refuse("Incorrect padding")),
    }
}

fn hex_pair(high: u8, low: u8) -> Option<u8> {
    Some((char::from(high).to_digit(16)? << 4 | char::from(low).to_digit(16)?) as u8)
}

struct Functions;

#[builtins]
impl Functions {
    fn b2a_base64(
        data: Buffer,
        #[keyword_only]
        #[default(true)]
        newline: bool,
    ) -> R<Ref<Bytes>> {
        let size = data.len().div_ceil(3) * 4;
        Bytes::build(size + usize::from(newline), |own| {
            STANDARD.encode_slice(&*data, own).expect("the output was measured");
            own[size..].fill(b'\n');
        })
    }

    fn a2b_base64(
        data: Ascii,
        #[keyword_only]
        #[default(false)]
        strict_mode: bool,
    ) -> R<Vec<u8>> {
        let line = data.bytes().strip_suffix(b"\n").filter(|_| !strict_mode).unwrap_or(data.bytes());
        STANDARD.decode(line).or_else(|_| lenient_base64(data.bytes(), strict_mode))
    }

    #[name("b2a_hex")]
    #[name("hexlify")]
    fn to_hex(#[keyword] data: Buffer, sep: Option<&V>, #[default(1)] bytes_per_sep: i32) -> R<Ref<Bytes>> {
        Ok(Bytes::new(hex(&data, sep, bytes_per_sep)?.bytes()))
    }

    #[name("a2b_hex")]
    #[name("unhexlify")]
    fn from_hex(hexstr: Ascii) -> R<Vec<u8>> {
        let (pairs, []) = hexstr.bytes().as_chunks() else { return Err(refuse("Odd-length string")) };
        pairs
            .iter()
            .map(|&[high, low]| hex_pair(high, low).ok_or_else(|| refuse("Non-hexadecimal digit found")))
            .collect()
    }

    fn b2a_uu(
        data: Buffer,
        #[keyword_only]
        #[default(false)]
        backtick: bool,
    ) -> R<Vec<u8>> {
        if data.len() > 45 {
            return Err(refuse("At most 45 bytes at once"));
        }
        let mut digits: Vec<_> = STANDARD_NO_PAD.encode(&*data).bytes().filter_map(base64_digit).collect();
        digits.resize(digits.len().next_multiple_of(4), 0);
        let character = |digit: u8| if backtick && digit == 0 { b'`' } else { b' ' + digit };
        Ok([data.len() as u8].into_iter().chain(digits).map(character).chain([b'\n']).collect())
    }

    fn a2b_uu(data: Ascii) -> R<Vec<u8>> {
        let digit = |byte: u8| if matches!(byte, b'\n' | b'\r') { 0 } else { byte.wrapping_sub(b' ') & 63 };
        let (&first, rest) = data.bytes().split_first().unwrap_or((&0, &[]));
        let len = usize::from(first.wrapping_sub(b' ') & 63);
        let (body, trailer) = rest.split_at(rest.len().min((len * 4).div_ceil(3)));
        if !body.iter().all(|byte| matches!(byte, b'\n' | b'\r' | b' '..=b'`')) {
            return Err(refuse("Illegal char"));
        }
        if !trailer.iter().all(|byte| b" `\n\r".contains(byte)) {
            return Err(refuse("Trailing garbage"));
        }
        let mut bytes = from_sextets(body.iter().map(|&byte| digit(byte)).chain([0]));
        bytes.resize(len, 0);
        Ok(bytes)
    }

    fn a2b_qp(#[keyword] data: Ascii, #[default(false)] header: bool) -> Vec<u8> {
        let (mut rest, mut out) = (data.bytes(), Vec::new());
        loop {
            let (byte, size) = match *rest {
                [] | [b'='] => return out,
                [b'=', b'\n' | b'\r', ..] => (None, memchr::memchr(b'\n', rest).map_or(rest.len(), |end| end + 1)),
                [b'=', b'=', ..] => (Some(b'='), 2),
                [b'=', high, low, ..] if let Some(byte) = hex_pair(high, low) => (Some(byte), 3),
                [b'_', ..] if header => (Some(b' '), 1),
                [byte, ..] => (Some(byte), 1),
            };
            out.extend(byte);
            rest = &rest[size..];
        }
    }

    fn b2a_qp(
        #[keyword] data: Buffer,
        #[default(false)] quotetabs: bool,
        #[default(true)] istext: bool,
        #[default(false)] header: bool,
    ) -> Vec<u8> {
        const LONGEST_LINE: usize = 76;
        let is_crlf = memchr::memchr(b'\n', &data).is_some_and(|at| data[..at].ends_with(b"\r"));
        let line_end: &[u8] = if is_crlf { b"\r\n" } else { b"\n" };
        let (mut rest, mut out, mut column) = (&*data, Vec::new(), 0);
        while let Some(&byte) = rest.split_off_first() {
            let is_quoted = match byte {
                b'_' => header,
                b'.' => column == 0 && matches!(rest, [] | [b'\n' | b'\r' | 0, ..]),
                b'\r' | b'\n' => !istext,
                b' ' | b'\t' => quotetabs || rest.is_empty(),
                _ => byte == b'=' || !byte.is_ascii_graphic(),
            };
            if !is_quoted && (byte == b'\n' || (byte == b'\r' && rest.starts_with(b"\n"))) {
                if let Some(space) = out.pop_if(|last| matches!(last, b' ' | b'\t')) {
                    out.extend(format!("={space:02X}").bytes());
                }
                out.extend(line_end);
                (rest, column) = (&rest[usize::from(byte == b'\r')..], 0);
                continue;
            }
            let width = if is_quoted { 3 } else { 1 };
            if column + width >= LONGEST_LINE && (is_quoted || !matches!(rest, [] | [b'\n', ..])) {
                out.push(b'=');
                out.extend(line_end);
                column = 0;
            }
            column += width;
            match byte {
                _ if is_quoted => out.extend(format!("={byte:02X}").bytes()),
                b' ' if header => out.push(b'_'),
                _ => out.push(byte),
            }
        }
        out
    }

    /// CRC-CCITT.
    fn crc_hqx(data: Buffer, crc: &V) -> R<u16> {
        let shift = |crc: u16, _| crc << 1 ^ if crc & 0x8000 == 0 { 0 } else { 0x1021 };
        Ok(data
            .iter()
            .fold(crate::zlib::low_bits(crc)? as u16, |crc, &byte| (0..8).fold(crc ^ u16::from(byte) << 8, shift)))
    }
}
