//! `str.translate` and `str.maketrans`.

use brevi_text::utf8;

use super::Builder;
use crate::{Catch, Dict, Kind, R, Ref, Str, V, bail, builtins, exc, ops};

/// Writes what the table makes of a code point.
fn write_translation(c: u32, table: &V, out: &mut Vec<u8>) -> R<()> {
    let entry = match table.exact::<Dict>() {
        Some(dict) => dict.get(&c.into())?,
        None => ops::get_item(table, &c.into()).or_catch(&exc::LookupError)?,
    };
    match entry {
        None => utf8::push(c, out),
        Some(entry) if entry.is_none() => {}
        Some(entry) => match (entry.downcast::<Str>(), entry.as_int().map(|int| int.fit())) {
            (Some(text), _) => out.extend_from_slice(text.bytes()),
            (_, Some(Some(c @ ..=utf8::MAX_CODE_POINT))) => utf8::push(c, out),
            (_, Some(_)) => bail!(ValueError, "character mapping must be in range(0x110000)"),
            _ => bail!(TypeError, "character mapping must return integer, None or str"),
        },
    }
    Ok(())
}

#[builtins(TRANSLATION)]
impl Str {
    fn translate(&self, table: &V) -> R<Ref<Str>> {
        const UNKNOWN: u8 = 0xFF;
        const DELETED: u8 = 0xFE;
        // What the table has said about ASCII, where that is one byte or none.
        let (mut known, mut out) = ([UNKNOWN; 128], Builder::new());
        out.reserve(self.size());
        for c in self.code_points() {
            match known.get(c as usize) {
                Some(&byte @ ..0x80) => out.push(byte),
                Some(&DELETED) => {}
                _ => {
                    let start = out.len();
                    write_translation(c, table, &mut out)?;
                    match (known.get_mut(c as usize), &out[start..]) {
                        (Some(slot), []) => *slot = DELETED,
                        (Some(slot), &[byte]) => *slot = byte,
                        _ => {}
                    }
                }
            }
        }
        Ok(out.to_str())
    }

    fn maketrans(x: &V, y: Option<&Str>, z: Option<&Str>) -> R<Ref<Dict>> {
        let table = Dict::new();
        match (x.exact::<Dict>(), x.downcast::<Str>(), y) {
            (Some(entries), _, None) => {
                for (key, value) in entries.items() {
                    match key.downcast::<Str>() {
                        Some(text) if text.len() == 1 => table.set(&utf8::decode(text.bytes(), 0).0.into(), value)?,
                        Some(_) => bail!(ValueError, "string keys in translate table must be of length 1"),
                        None if matches!(key.kind(), Kind::SmallInt | Kind::Int | Kind::Bool) => {
                            table.set(&key, value)?
                        }
                        None => bail!(TypeError, "keys in translate table must be strings or integers"),
                    }
                }
            }
            (None, _, None) => bail!(TypeError, "if you give only one argument to maketrans it must be a dict"),
            (_, None, Some(_)) => {
                bail!(TypeError, "first maketrans argument must be a string if there is a second argument")
            }
            (_, Some(from), Some(to)) => {
                if from.len() != to.len() {
                    bail!(ValueError, "the first two maketrans arguments must have equal length");
                }
                from.code_points()
                    .zip(to.code_points())
                    .try_for_each(|(from, to)| table.set(&from.into(), to.into()))?;
                z.into_iter().flat_map(Str::code_points).try_for_each(|c| table.set(&c.into(), V::NONE))?;
            }
        }
        Ok(table)
    }
}
