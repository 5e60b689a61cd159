//! The `%` operator of `str` and `bytes`.

use brevi_text::format::percent::{self, Field, Piece};
use brevi_text::{repr, utf8};

use super::Text;
use crate::objects::bytes::special_bytes;
use crate::objects::str::Builder;
use crate::{Buffer, Kind, Object, R, Special, Str, Tuple, V, args, bail, error, ops};

pub fn format<'a, T: Text<'a>>(template: &T, operand: &V) -> R<Builder> {
    let mut remaining = operand.downcast().map_or(std::slice::from_ref(operand), Tuple::items);
    let is_mapping = || {
        let is_text = matches!(operand.kind(), Kind::Bytes | Kind::ByteArray) && !T::IS_UNICODE;
        !is_text
            && !matches!(operand.kind(), Kind::Tuple | Kind::Str)
            && operand.class().special(Special::GetItem).is_some()
    };
    let mut out = Builder::new();
    for piece in percent::pieces(template.bytes()) {
        match piece? {
            Piece::Literal(literal) => out.extend_from_slice(literal),
            Piece::Field(field @ Field { key: None, .. }) => write_field(template, field, &mut remaining, &mut out)?,
            Piece::Field(field @ Field { key: Some(key), .. }) => {
                if !is_mapping() {
                    bail!(TypeError, "format requires a mapping");
                }
                let key = if T::IS_UNICODE { Str::from_bytes(key).into() } else { V::from(key) };
                write_field(template, field, &mut &[ops::get_item(operand, &key)?][..], &mut out)?;
                remaining = &[];
            }
        }
    }
    if !remaining.is_empty() && !is_mapping() {
        bail!(
            TypeError,
            "not all arguments converted during {} formatting",
            if T::IS_UNICODE { "string" } else { "bytes" }
        );
    }
    Ok(out)
}

#[inline]
fn write_field<'a, T: Text<'a>>(template: &T, mut field: Field<'_>, remaining: &mut &[V], out: &mut Vec<u8>) -> R<()> {
    let mut next =
        || remaining.split_off_first().ok_or_else(|| error!(TypeError, "not enough arguments for format string"));
    let star = |value: &V| value.as_int().map(|int| int.to_value()).ok_or_else(|| error!(TypeError, "* wants int"));
    if field.star_width {
        field.set_width(ops::to_machine_int(&star(next()?)?, "ssize_t")?);
    }
    if field.star_precision {
        field.set_precision(ops::to_machine_int(&star(next()?)?, "int")?);
    }
    let value = next()?;
    let written = match (field.conversion, T::IS_UNICODE) {
        (b's', true) => field.format_str(ops::str(value)?.bytes(), out),
        (b'r', true) => field.format_str(ops::repr(value)?.bytes(), out),
        (b'a', true) => field.format_str(ops::ascii(value)?.bytes(), out),
        (b'c', true) => field.format_str(utf8::encode(code_point(value)?, &mut [0; 4]), out),
        (b's' | b'b', false) => field.format_bytes(&bytes_operand(value)?, out),
        (b'r' | b'a', false) => {
            let mut escaped = Vec::new();
            repr::escape_non_ascii(ops::repr(value)?.bytes(), &mut escaped);
            field.format_bytes(&escaped, out)
        }
        (b'c', false) => field.format_bytes(&[byte(value)?], out),
        (b'd' | b'i' | b'u' | b'o' | b'x' | b'X', _) => match value.as_small_int() {
            Some(small) => field.format_int(&small, out),
            None => {
                let int =
                    integer(value, if field.conversion == b'i' && !T::IS_UNICODE { b'd' } else { field.conversion })?;
                field.format_int(&*int.as_int().expect("it was converted").to_big(), out)
            }
        },
        (b'e' | b'E' | b'f' | b'F' | b'g' | b'G', true) => field.format_float(ops::to_f64(value)?, out),
        (b'e' | b'E' | b'f' | b'F' | b'g' | b'G', false) => {
            let refuse = |_| error!(TypeError, "float argument required, not {}", value.class_name());
            field.format_float(ops::to_f64(value).map_err(|raised| refuse(raised.take()))?, out)
        }
        (_, true) => Err(field.unsupported_in_str(template.bytes())),
        (_, false) => Err(field.unsupported_in_bytes()),
    };
    Ok(written?)
}

fn integer(value: &V, conversion: u8) -> R<V> {
    let is_decimal = matches!(conversion, b'd' | b'i' | b'u');
    let truncated =
        if is_decimal && value.as_int().is_none() { ops::call_special(Special::Int, args![value])? } else { None };
    let value = truncated.as_ref().filter(|int| int.as_int().is_some()).unwrap_or(value);
    if !ops::has_index(value) {
        let expected = if is_decimal { "a real number" } else { "an integer" };
        bail!(TypeError, "%{} format: {expected} is required, not {}", char::from(conversion), value.class_name());
    }
    let int = ops::index(value)?;
    if is_decimal && int.as_small_int().is_none() {
        // This enforces the limit on digits.
        ops::repr(&int)?;
    }
    Ok(int)
}

/// The value of an integer, if it is below `limit`.
fn below(value: &V, limit: u32) -> R<Option<u32>> {
    Ok(ops::index(value)?.as_small_int().and_then(|int| int.try_into().ok()).filter(|&int| int < limit))
}

fn code_point(value: &V) -> R<u32> {
    match value.downcast::<Str>() {
        Some(text) if text.len() == 1 => Ok(utf8::decode(text.bytes(), 0).0),
        _ if !ops::has_index(value) => bail!(TypeError, "%c requires int or char"),
        _ => below(value, 0x11_0000)?.ok_or_else(|| error!(OverflowError, "%c arg not in range(0x110000)")),
    }
}

fn byte(value: &V) -> R<u8> {
    if matches!(value.kind(), Kind::Bytes | Kind::ByteArray)
        && let [byte] = *Buffer::new(value)?
    {
        return Ok(byte);
    }
    if !ops::has_index(value) {
        bail!(TypeError, "%c requires an integer in range(256) or a single byte");
    }
    below(value, 256)?.map(|byte| byte as u8).ok_or_else(|| error!(OverflowError, "%c arg not in range(256)"))
}

fn bytes_operand(value: &V) -> R<Buffer> {
    if matches!(value.kind(), Kind::Bytes | Kind::ByteArray) {
        return Buffer::new(value);
    }
    match special_bytes(value)? {
        Some(bytes) => Buffer::new(&bytes.borrowed()),
        None if crate::buffer::is_bytes_like(value) => Buffer::new(&crate::buffer::to_vec(value)?.into()),
        None => bail!(
            TypeError,
            "%b requires a bytes-like object, or an object that implements __bytes__, not '{}'",
            value.class_name()
        ),
    }
}
