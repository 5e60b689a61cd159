//! `str.format`, and applying a format spec to the commonest values without a method call.

use brevi_text::format::template::{self, Accessor, Key};
use brevi_text::format::{Spec, write_decimal};

use super::Builder;
use crate::{Args, Kind, R, Ref, Str, V, bail, error, ops};

/// Whether [`write_plain`] can format the value.
#[inline(always)]
pub fn is_plain(value: &V) -> bool {
    matches!(value.exact_kind(), Kind::Str | Kind::SmallInt | Kind::Float)
}

/// Formats a `str`, an immediate `int` or a `float`.
pub fn write_plain(value: &V, spec: &[u8], out: &mut Vec<u8>) -> R<()> {
    let text = || value.downcast().map_or(&[][..], Str::bytes);
    if spec.is_empty() {
        match (value.as_small_int(), value.as_float()) {
            (Some(int), _) => write_decimal(&int, out),
            (_, Some(float)) => brevi_text::float::repr(float, out),
            _ => out.extend_from_slice(text()),
        }
        return Ok(());
    }
    let written = Spec::parse(spec).and_then(|spec| match (value.as_small_int(), value.as_float()) {
        (Some(int), _) => spec.format_int(&int, out),
        (_, Some(float)) => spec.format_float(float, out),
        _ => spec.format_str(text(), out),
    });
    written.map_err(|failure| error::raise_text_error(failure, &value.class_name()))
}

/// Appends `format(value, spec)`.
#[inline]
pub fn write(value: &V, spec: &[u8], out: &mut Vec<u8>) -> R<()> {
    if is_plain(value) {
        return write_plain(value, spec, out);
    }
    ops::format(value, Some(&Str::from_bytes(spec))).map(|text| out.extend_from_slice(text.bytes()))
}

/// Where a template's fields get their values.
#[derive(Clone, Copy)]
pub(super) enum Source<'a> {
    Arguments(Args<'a>),
    Mapping(&'a V),
}

pub(super) fn fill_template(template: &Str, source: Source<'_>) -> R<Ref<Str>> {
    const DEEPEST: u32 = 2;
    let mut out = Builder::new();
    Filler { source, numbering: Numbering::Undecided }.fill(template.bytes(), DEEPEST, &mut out)?;
    Ok(out.to_str())
}

#[derive(Clone, Copy)]
enum Numbering {
    Undecided,
    Manual,
    Automatic { last: usize },
}

struct Filler<'a> {
    source: Source<'a>,
    numbering: Numbering,
}

impl Filler<'_> {
    fn fill(&mut self, text: &[u8], depth: u32, out: &mut Vec<u8>) -> R<()> {
        if depth == 0 {
            bail!(ValueError, "Max string recursion exceeded");
        }
        for piece in template::pieces(text) {
            let piece = piece?;
            out.extend_from_slice(piece.literal);
            let Some(field) = piece.field else { continue };
            let value = self.value(field.name)?;
            let value = match field.conversion.map(|c| (u8::try_from(c), c)) {
                None => value,
                Some((Ok(b's'), _)) => ops::str(&value)?.into(),
                Some((Ok(b'r'), _)) => ops::repr(&value)?.into(),
                Some((Ok(b'a'), _)) => ops::ascii(&value)?.into(),
                Some((_, other)) => return Err(template::unknown_conversion(other).into()),
            };
            let mut expanded = Vec::new();
            if field.nested {
                self.fill(field.spec, depth - 1, &mut expanded)?;
            }
            write(&value, if field.nested { &expanded } else { field.spec }, out)?;
        }
        Ok(())
    }

    fn value(&mut self, name: &[u8]) -> R<V> {
        let (first, accessors) = template::split_name(name)?;
        let mut value = match (self.numbered(first)?, self.source) {
            (Key::Index(index), Source::Arguments(args)) => {
                (args.positional().get(index).cloned()).ok_or_else(|| {
                    error!(IndexError, "Replacement index {index} out of range for positional args tuple")
                })?
            }
            (Key::Index(_), Source::Mapping(_)) => bail!(ValueError, "Format string contains positional fields"),
            (Key::Name(name), Source::Arguments(args)) => match args.keywords().find(|(own, _)| own.bytes() == name) {
                Some((_, value)) => value.clone(),
                None => return Err(error::key_error(&Str::from_bytes(name).into())),
            },
            (Key::Name(name), Source::Mapping(mapping)) => ops::get_item(mapping, &Str::from_bytes(name).into())?,
        };
        for accessor in accessors {
            value = match accessor? {
                Accessor::Attribute(name) => ops::get_attr(&value, &Str::intern_bytes(name))?,
                Accessor::Item(Key::Index(index)) => ops::get_item(&value, &index.into())?,
                Accessor::Item(Key::Name(name)) => ops::get_item(&value, &Str::from_bytes(name).into())?,
            };
        }
        Ok(value)
    }

    /// Gives an empty name the next number.
    fn numbered<'k>(&mut self, key: Key<'k>) -> R<Key<'k>> {
        let next = match (key, self.numbering) {
            (Key::Name([]), Numbering::Undecided) => 0,
            (Key::Name([]), Numbering::Automatic { last }) => last + 1,
            (Key::Name([]), Numbering::Manual) => {
                bail!(ValueError, "cannot switch from manual field specification to automatic field numbering")
            }
            (Key::Name(_), _) => return Ok(key),
            (Key::Index(_), Numbering::Automatic { .. }) => {
                bail!(ValueError, "cannot switch from automatic field numbering to manual field specification")
            }
            (Key::Index(_), _) => {
                self.numbering = Numbering::Manual;
                return Ok(key);
            }
        };
        self.numbering = Numbering::Automatic { last: next };
        Ok(Key::Index(next))
    }
}
