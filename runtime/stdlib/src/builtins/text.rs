//! The builtin functions and classes that deal in text and bytes.

use brevi_runtime::objects::{bytes, str};
use brevi_runtime::{Buffer, Kind, Module, R, Ref, Str, V, bail, buffer, builtins, ops};
use brevi_text::utf8;

pub fn init(module: &Module) {
    module.add_functions(Text::BUILTINS);
    module.add_classes(&[&str::STR, &bytes::BYTES, &bytes::BYTE_ARRAY, &buffer::MEMORY_VIEW]);
}

struct Text;

#[builtins]
impl Text {
    fn ascii(obj: &V) -> R<Ref<Str>> {
        ops::ascii(obj)
    }

    fn repr(obj: &V) -> R<Ref<Str>> {
        ops::repr(obj)
    }

    fn format(value: &V, format_spec: Option<&Str>) -> R<Ref<Str>> {
        ops::format(value, format_spec)
    }

    fn chr(i: i32) -> R<Ref<Str>> {
        match i as u32 {
            c @ ..0x80 => Ok(Str::ascii_char(c as u8)),
            c @ ..=utf8::MAX_CODE_POINT => Ok(Str::from_code_point(c)),
            _ => bail!(ValueError, "chr() arg not in range(0x110000)"),
        }
    }

    fn ord(c: &V) -> R<u32> {
        let len = match c.downcast::<Str>() {
            Some(text) if text.len() == 1 => return Ok(utf8::decode(text.bytes(), 0).0),
            Some(text) => text.len(),
            None if matches!(c.kind(), Kind::Bytes | Kind::ByteArray) => match &*Buffer::new(c)? {
                &[byte] => return Ok(byte.into()),
                bytes => bytes.len(),
            },
            None => bail!(TypeError, "ord() expected string of length 1, but {} found", c.class_name()),
        };
        bail!(TypeError, "ord() expected a character, but string of length {len} found")
    }
}
