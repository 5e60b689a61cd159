//! `_codecs`: the registry and the codecs of [`brevi_runtime::codecs`], and the rarer ones that only Python reaches.

mod charmap;
mod escape;
mod utf7;

use brevi_runtime::codecs::{self, ByteOrder, Codec, Wide, registry};
use brevi_runtime::{Buffer, Bytes, Dict, Module, Nullable, R, Ref, Str, V, builtins};

pub fn init(module: &Module) -> R<()> {
    [Functions::BUILTINS, Functions::FIXED_ORDER].into_iter().for_each(|table| module.add_functions(table));
    Ok(())
}

/// The output, and how much of the input it took.
type Encoded = R<(Ref<Bytes>, usize)>;
type Decoded = R<(Ref<Str>, usize)>;

fn handler(errors: Option<&str>) -> &str {
    errors.unwrap_or("strict")
}

fn encode_with(codec: Codec, text: &Str, errors: Option<&str>) -> Encoded {
    Ok((codec.encode(text, handler(errors))?, text.len()))
}

fn byte_order(sign: i32) -> Option<ByteOrder> {
    (sign != 0).then_some(if sign < 0 { ByteOrder::Little } else { ByteOrder::Big })
}

fn decode_reporting_order(wide: Wide, data: &[u8], errors: Option<&str>, sign: i32, is_final: bool) -> R<V> {
    let mut order = byte_order(sign);
    let (text, taken) = wide.decode(data, handler(errors), &mut order, is_final)?;
    Ok((text, taken, order.map_or(0, |order| if order == ByteOrder::Little { -1 } else { 1 })).into())
}

/// A bytes-like object, or text as UTF-8.
fn text_or_bytes(value: &V) -> R<Buffer> {
    match value.downcast() {
        Some(text) => Buffer::new(codecs::encode_utf8(text, "strict")?.as_value()),
        None => Buffer::new(value),
    }
}

struct Functions;

#[builtins]
impl Functions {
    fn register(search_function: &V) -> R<()> {
        registry::register(search_function)
    }

    fn unregister(search_function: &V) -> R<()> {
        registry::unregister(search_function)
    }

    fn lookup(encoding: &str) -> R<V> {
        registry::lookup(encoding)
    }

    fn register_error(errors: &str, handler: &V) -> R<()> {
        registry::register_error(errors, handler)
    }

    fn lookup_error(name: &str) -> R<V> {
        registry::lookup_error(name)
    }

    fn encode(#[keyword] obj: &V, #[default("utf-8")] encoding: &str, errors: Option<&str>) -> R<V> {
        registry::encode(&registry::lookup(encoding)?, obj, encoding, handler(errors))
    }

    fn decode(#[keyword] obj: &V, #[default("utf-8")] encoding: &str, errors: Option<&str>) -> R<V> {
        registry::decode(&registry::lookup(encoding)?, obj, encoding, handler(errors))
    }

    fn utf_8_encode(text: &Str, errors: Nullable<&str>) -> Encoded {
        encode_with(Codec::Utf8, text, errors)
    }

    fn utf_8_decode(data: Buffer, errors: Nullable<&str>, #[default(false)] is_final: bool) -> Decoded {
        codecs::decode_utf8(&data, handler(errors), is_final)
    }

    fn ascii_encode(text: &Str, errors: Nullable<&str>) -> Encoded {
        encode_with(Codec::Ascii, text, errors)
    }

    fn ascii_decode(data: Buffer, errors: Nullable<&str>) -> Decoded {
        Ok((Codec::Ascii.decode(&data, handler(errors))?, data.len()))
    }

    fn latin_1_encode(text: &Str, errors: Nullable<&str>) -> Encoded {
        encode_with(Codec::Latin1, text, errors)
    }

    fn latin_1_decode(data: Buffer, errors: Nullable<&str>) -> Decoded {
        Ok((Codec::Latin1.decode(&data, handler(errors))?, data.len()))
    }

    fn utf_16_encode(text: &Str, errors: Nullable<&str>, #[default(0)] byteorder: i32) -> Encoded {
        encode_with(Codec::Wide(Wide::Utf16, byte_order(byteorder)), text, errors)
    }

    fn utf_32_encode(text: &Str, errors: Nullable<&str>, #[default(0)] byteorder: i32) -> Encoded {
        encode_with(Codec::Wide(Wide::Utf32, byte_order(byteorder)), text, errors)
    }

    fn utf_16_decode(data: Buffer, errors: Nullable<&str>, #[default(false)] is_final: bool) -> Decoded {
        Wide::Utf16.decode(&data, handler(errors), &mut None, is_final)
    }

    fn utf_32_decode(data: Buffer, errors: Nullable<&str>, #[default(false)] is_final: bool) -> Decoded {
        Wide::Utf32.decode(&data, handler(errors), &mut None, is_final)
    }

    fn utf_16_ex_decode(
        data: Buffer,
        errors: Nullable<&str>,
        #[default(0)] byteorder: i32,
        #[default(false)] is_final: bool,
    ) -> R<V> {
        decode_reporting_order(Wide::Utf16, &data, errors, byteorder, is_final)
    }

    fn utf_32_ex_decode(
        data: Buffer,
        errors: Nullable<&str>,
        #[default(0)] byteorder: i32,
        #[default(false)] is_final: bool,
    ) -> R<V> {
        decode_reporting_order(Wide::Utf32, &data, errors, byteorder, is_final)
    }

    fn utf_7_encode(text: &Str, _errors: Nullable<&str>) -> (Vec<u8>, usize) {
        (utf7::encode(text), text.len())
    }

    fn utf_7_decode(data: Buffer, errors: Nullable<&str>, #[default(false)] is_final: bool) -> Decoded {
        utf7::decode(&data, handler(errors), is_final)
    }

    fn charmap_build(map: &Str) -> R<Ref<Dict>> {
        charmap::invert(map)
    }

    fn charmap_encode(text: &Str, errors: Nullable<&str>, mapping: Nullable<&V>) -> Encoded {
        let Some(mapping) = mapping else { return encode_with(Codec::Latin1, text, errors) };
        Ok((charmap::encode(text, handler(errors), mapping)?, text.len()))
    }

    fn charmap_decode(data: Buffer, errors: Nullable<&str>, mapping: Nullable<&V>) -> Decoded {
        let Some(mapping) = mapping else { return Functions::latin_1_decode(data, errors) };
        Ok((charmap::decode(&data, handler(errors), mapping)?, data.len()))
    }

    fn unicode_escape_encode(text: &Str, _errors: Nullable<&str>) -> (Vec<u8>, usize) {
        (escape::encode(text.code_points(), false), text.len())
    }

    fn unicode_escape_decode(data: &V, errors: Nullable<&str>, #[default(true)] is_final: bool) -> Decoded {
        escape::decode_text(&text_or_bytes(data)?, handler(errors), false, is_final)
    }

    fn raw_unicode_escape_encode(text: &Str, _errors: Nullable<&str>) -> (Vec<u8>, usize) {
        (escape::encode_raw(text), text.len())
    }

    fn raw_unicode_escape_decode(data: &V, errors: Nullable<&str>, #[default(true)] is_final: bool) -> Decoded {
        escape::decode_text(&text_or_bytes(data)?, handler(errors), true, is_final)
    }

    fn escape_encode(data: &Bytes, _errors: Nullable<&str>) -> (Vec<u8>, usize) {
        (escape::encode(data.bytes().iter().map(|&byte| byte.into()), true), data.len())
    }

    fn escape_decode(data: &V, errors: Nullable<&str>) -> R<(Vec<u8>, usize)> {
        let data = text_or_bytes(data)?;
        Ok((escape::decode_bytes(&data, handler(errors))?, data.len()))
    }

    fn readbuffer_encode(data: &V, _errors: Nullable<&str>) -> Encoded {
        text_or_bytes(data).map(|data| (Bytes::new(&data), data.len()))
    }
}

macro_rules! fixed_order {
    ($($encode:ident, $decode:ident: $wide:ident, $order:ident;)*) => {
        #[builtins(FIXED_ORDER)]
        impl Functions {$(
            fn $encode(text: &Str, errors: Nullable<&str>) -> Encoded {
                encode_with(Codec::Wide(Wide::$wide, Some(ByteOrder::$order)), text, errors)
            }

            fn $decode(data: Buffer, errors: Nullable<&str>, #[default(false)] is_final: bool) -> Decoded {
                Wide::$wide.decode(&data, handler(errors), &mut Some(ByteOrder::$order), is_final)
            }
        )*}
    };
}

fixed_order! {
    utf_16_le_encode, utf_16_le_decode: Utf16, Little;
    utf_16_be_encode, utf_16_be_decode: Utf16, Big;
    utf_32_le_encode, utf_32_le_decode: Utf32, Little;
    utf_32_be_encode, utf_32_be_decode: Utf32, Big;
}
