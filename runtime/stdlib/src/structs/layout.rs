//! A parsed `struct` format, and moving values in and out of it.

use std::ops::Range;

use brevi_runtime::buffer::{Element, Item};
use brevi_runtime::{Buffer, Bytes, Kind, R, Raised, Ref, Tuple, V, bail, ops};
use brevi_text::search;

use super::refuse;

#[derive(Default)]
pub struct Layout {
    runs: Vec<Run>,
    pub size: usize,
    /// How many values it holds.
    count: usize,
    is_native: bool,
    is_swapped: bool,
}

/// `count` values of `size` bytes each.
struct Run {
    code: u8,
    form: Form,
    offset: usize,
    size: usize,
    count: usize,
}

#[derive(Clone, Copy)]
enum Form {
    Element(Element),
    Half,
    String,
    Pascal,
}

impl Layout {
    pub fn parse(format: &[u8]) -> R<Layout> {
        if format.contains(&0) {
            return Err(refuse("embedded null character"));
        }
        let (order, mut rest) = match format {
            [order @ (b'@' | b'=' | b'<' | b'>' | b'!'), rest @ ..] => (*order, rest),
            _ => (b'@', format),
        };
        let is_swapped = if cfg!(target_endian = "little") { matches!(order, b'>' | b'!') } else { order == b'<' };
        let mut layout = Layout { is_native: order == b'@', is_swapped, ..Layout::default() };
        loop {
            let start = rest.iter().take_while(|byte| matches!(byte, b' ' | b'\t'..=b'\r')).count();
            let (digits, after) =
                rest[start..].split_at(rest[start..].iter().take_while(|byte| byte.is_ascii_digit()).count());
            let append = |sum: usize, digit: &u8| sum.checked_mul(10)?.checked_add((digit - b'0').into());
            let count = if digits.is_empty() { 1 } else { digits.iter().try_fold(0, append).ok_or_else(too_long)? };
            match after.split_first() {
                Some((&code, after)) => {
                    layout.push(code, count)?;
                    rest = after;
                }
                None if digits.is_empty() => return Ok(layout),
                None => return Err(refuse("repeat count given without format specifier")),
            }
        }
    }

    fn push(&mut self, code: u8, repeat: usize) -> R<()> {
        let element = match code {
            b'l' if !self.is_native => Some(Element::I32),
            b'L' if !self.is_native => Some(Element::U32),
            b'n' | b'N' | b'P' if !self.is_native => None,
            _ => Element::native(code),
        };
        let (form, size, count) = match (code, element) {
            (b's' | b'x', _) => (Form::String, repeat, 1),
            (b'p', _) => (Form::Pascal, repeat, 1),
            (b'e', _) => (Form::Half, 2, repeat),
            (_, Some(element)) => (Form::Element(element), element.size(), repeat),
            (_, None) => return Err(refuse("bad char in struct format")),
        };
        let is_aligned = self.is_native && matches!(form, Form::Element(_) | Form::Half);
        let offset = self.size.next_multiple_of(if is_aligned { size } else { 1 });
        self.size = offset.saturating_add(size.saturating_mul(count));
        isize::try_from(self.size).map_err(|_| too_long())?;
        if code != b'x' && count > 0 {
            self.count += count;
            self.runs.push(Run { code, form, offset, size, count });
        }
        Ok(())
    }

    #[inline]
    pub fn check_count(&self, values: &[V], function: &str) -> R<()> {
        if values.len() == self.count {
            return Ok(());
        }
        Err(refuse(format_args!("{function} expected {} items for packing (got {})", self.count, values.len())))
    }

    /// The bytes that the layout takes at `offset` in a buffer of `len` bytes.
    #[inline]
    pub fn span(&self, offset: isize, len: usize, is_packing: bool) -> R<Range<usize>> {
        let (start, size) = (ops::from_end(offset as i64, len), self.size);
        if start <= len && size <= len - start {
            return Ok(start..start + size);
        }
        let (function, verb) = if is_packing { ("pack_into", "pack") } else { ("unpack_from", "unpack") };
        Err(refuse(if offset >= 0 {
            format!(
                "{function} requires a buffer of at least {} bytes for {verb}ing {size} bytes at offset {offset} \
                 (actual buffer size is {len})",
                start + size
            )
        } else if offset.unsigned_abs() < size {
            format!(
                "{} to {verb} {size} bytes at offset {offset}",
                if is_packing { "no space" } else { "not enough data" }
            )
        } else {
            format!("offset {offset} out of range for {len}-byte buffer")
        }))
    }

    /// Writes all of `target`. There is a value for each field.
    pub fn pack(&self, values: &[V], target: &mut [u8]) -> R<()> {
        target.fill(0);
        let mut values = values.iter();
        for run in &self.runs {
            for (index, value) in values.by_ref().take(run.count).enumerate() {
                let slot = &mut target[run.offset + index * run.size..][..run.size];
                let item = match run.form {
                    Form::Element(element) => self.item(run.code, element, value)?,
                    Form::Half => half(float(value)?)?,
                    Form::String | Form::Pascal => {
                        pack_string(run.code, value, slot)?;
                        continue;
                    }
                };
                if self.is_swapped { item.swapped() } else { item }.store(slot);
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn item(&self, code: u8, element: Element, value: &V) -> R<Item> {
        match element {
            Element::Bool => Ok(Item::new([ops::truth(value)?.into()])),
            Element::Char => match value.downcast().map(Bytes::bytes) {
                Some(&[byte]) => Ok(Item::new([byte])),
                _ => Err(refuse("char format requires a bytes object of length 1")),
            },
            Element::F32 | Element::F64 => {
                let float = float(value)?;
                if element == Element::F32 && !self.is_native && float.is_finite() && (float as f32).is_infinite() {
                    bail!(OverflowError, "float too large to pack with f format");
                }
                Ok(element.of_float(float))
            }
            _ if !ops::has_index(value) => Err(refuse("required argument is not an integer")),
            _ => element.of_index(value)?.map_or_else(|| self.out_of_range(code, element, value), Ok),
        }
    }

    /// The error, which in CPython depends on the C type that the value passes through. Only a pointer forgives a sign.
    #[cold]
    fn out_of_range(&self, code: u8, element: Element, value: &V) -> R<Item> {
        let bits = 8 * element.size() as u32;
        let (low, high) =
            if element.is_signed() { (-1i128 << (bits - 1), (1i128 << (bits - 1)) - 1) } else { (0, (1 << bits) - 1) };
        let name = match code {
            b'b' => Some("byte"),
            b'B' => Some("ubyte"),
            b'h' if !self.is_swapped => Some("short"),
            b'H' if !self.is_swapped => Some("ushort"),
            _ => None,
        };
        let carrier = if element.is_signed() || name.is_some() || code == b'P' { Element::I64 } else { Element::U64 };
        Err(match carrier.of_index(value)? {
            Some(item) if code == b'P' => return Ok(item),
            None if code == b'P' || (bits == 64 && self.is_swapped) => refuse("int too large to convert"),
            None => refuse("argument out of range"),
            Some(_) => {
                let name = name.map_or_else(|| format!("'{}'", char::from(code)), str::to_owned);
                refuse(format_args!("{name} format requires {low} <= number <= {high}"))
            }
        })
    }

    pub fn unpack(&self, data: &[u8]) -> Ref<Tuple> {
        let (mut run, mut index) = (0, 0);
        Tuple::from_exact((0..self.count).map(|_| {
            let Run { form, offset, size, count, .. } = self.runs[run];
            let bytes = &data[offset + index * size..][..size];
            (run, index) = if index + 1 == count { (run + 1, 0) } else { (run, index + 1) };
            let ordered = || if self.is_swapped { Item::of_bytes(bytes).swapped() } else { Item::of_bytes(bytes) };
            match (form, bytes) {
                (Form::Element(element), _) if self.is_swapped => element.read(ordered().bytes()),
                (Form::Element(element), _) => element.read(bytes),
                (Form::Half, _) => {
                    half::f16::from_ne_bytes([ordered().bytes()[0], ordered().bytes()[1]]).to_f64().into()
                }
                (Form::Pascal, [len, rest @ ..]) => rest[..rest.len().min((*len).into())].into(),
                (Form::String | Form::Pascal, _) => bytes.into(),
            }
        }))
    }
}

fn too_long() -> Raised {
    refuse("total struct size too long")
}

#[inline]
fn float(value: &V) -> R<f64> {
    ops::to_f64(value).map_err(|raised| {
        raised.take();
        refuse("required argument is not a float")
    })
}

fn half(float: f64) -> R<Item> {
    // Going through `f32` with a sticky last bit rounds once, as if straight from `f64`.
    let near = float as f32;
    let toward_zero = near.to_bits() - u32::from(f64::from(near).abs() > float.abs());
    let half =
        half::f16::from_f32(f32::from_bits(toward_zero | u32::from(f64::from(near) != float && !float.is_nan())));
    if half.is_infinite() && float.is_finite() {
        bail!(OverflowError, "float too large to pack with e format");
    }
    Ok(Item::new(half.to_ne_bytes()))
}

fn pack_string(code: u8, value: &V, slot: &mut [u8]) -> R<()> {
    if !matches!(value.kind(), Kind::Bytes | Kind::ByteArray) {
        return Err(refuse(format_args!("argument for '{}' must be a bytes object", char::from(code))));
    }
    let (prefix, body) = slot.split_at_mut(usize::from(code == b'p').min(slot.len()));
    // A `bytearray` can be the target itself.
    let bytes =
        if value.kind() == Kind::Bytes { Buffer::new(value)? } else { Buffer::new(&Buffer::new(value)?[..].into())? };
    let len = bytes.len().min(body.len());
    search::copy(&mut body[..len], &bytes[..len]);
    prefix.fill(len.min(255) as u8);
    Ok(())
}
