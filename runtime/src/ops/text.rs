//! `repr`, `str`, `ascii` and `format`.

use std::cell::RefCell;

use crate::objects::str::{Builder, format};
use crate::stack::Depth;
use crate::{Kind, Locked, Object, R, Ref, Special, Str, V, args, error};

fn text_from(special: Special, value: &V, doing: &'static str) -> R<Ref<Str>> {
    let _depth = Depth::enter(doing)?;
    let result = super::call_special(special, args![value])?.unwrap_or_default();
    result
        .into_ref()
        .map_err(|result| error!(TypeError, "{} returned non-string (type {})", special.name(), result.class_name()))
}

pub fn repr(value: &V) -> R<Ref<Str>> {
    if matches!(value.exact_kind(), Kind::SmallInt | Kind::Float) {
        return format_plain(value, &[]);
    }
    text_from(Special::Repr, value, " while getting the repr of an object")
}

#[inline]
pub fn str(value: &V) -> R<Ref<Str>> {
    match value.exact::<Str>() {
        Some(text) => Ok(text.to_ref()),
        None if format::is_plain(value) => format_plain(value, &[]),
        None => text_from(Special::Str, value, " while getting the str of an object"),
    }
}

fn format_plain(value: &V, spec: &[u8]) -> R<Ref<Str>> {
    let mut out = Builder::new();
    format::write_plain(value, spec, &mut out).map(|()| out.to_str())
}

pub fn ascii(value: &V) -> R<Ref<Str>> {
    let mut escaped = Vec::new();
    brevi_text::repr::escape_non_ascii(repr(value)?.bytes(), &mut escaped);
    Ok(Str::from_bytes(&escaped))
}

/// `format(value, spec)`, with `None` for an empty spec.
pub fn format(value: &V, spec: Option<&Str>) -> R<Ref<Str>> {
    if spec.is_none_or(Str::is_empty) && value.exact_kind().is_atom() {
        return str(value);
    }
    if format::is_plain(value) {
        return format_plain(value, spec.map_or(&[], Str::bytes));
    }
    let spec = spec.map_or_else(Str::empty, Object::to_ref);
    let result = super::call_special(Special::Format, args![value, spec])?.unwrap_or_default();
    result.into_ref().map_err(|result| error!(TypeError, "__format__ must return a str, not {}", result.class_name()))
}

/// Marks a container as being shown by this thread, so that one that contains itself can show `...`.
pub struct Showing((u64, std::thread::ThreadId));

static SHOWING: Locked<RefCell<Vec<(u64, std::thread::ThreadId)>>> = Locked::new(RefCell::new(Vec::new()));

impl Showing {
    /// `None` if it is already being shown.
    pub fn enter(container: &V) -> Option<Showing> {
        let (key, mut showing) = ((container.bits(), std::thread::current().id()), SHOWING.borrow_mut());
        (!showing.contains(&key)).then(|| {
            showing.push(key);
            Showing(key)
        })
    }
}

impl Drop for Showing {
    fn drop(&mut self) {
        let mut showing = SHOWING.borrow_mut();
        if let Some(index) = showing.iter().rposition(|key| *key == self.0) {
            showing.remove(index);
        }
    }
}
