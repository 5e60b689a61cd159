//! What lists, tuples and their kin share: subscripts, repetition, searching and showing.

use std::borrow::Borrow;
use std::cmp::Ordering;

use super::slice::{self, Bounds};
use crate::ops::{self, Showing};
use crate::{ClassDef, FromArg, Parameter, R, Ref, Slice, Str, Tuple, V, bail, error, exc};

pub enum Subscript {
    Index(i64),
    Slice(Bounds),
}

impl Subscript {
    /// `sequence` is the name of the class, for the error.
    #[inline]
    pub fn parse(key: &V, sequence: &str) -> R<Subscript> {
        if let Some(slice) = key.downcast::<Slice>() {
            slice.bounds().map(Subscript::Slice)
        } else if ops::has_index(key) {
            index_sized(key, &exc::IndexError).map(Subscript::Index)
        } else {
            bail!(TypeError, "{sequence} indices must be integers or slices, not {}", key.class_name())
        }
    }
}

/// Through `__index__`, raising `too_large` if it does not fit.
#[inline]
pub fn index_sized(value: &V, too_large: &'static ClassDef) -> R<i64> {
    if let Some(small) = value.as_small_int() {
        return Ok(small);
    }
    ops::index(value)?.as_int().and_then(|index| index.fit()).ok_or_else(|| {
        error::raise_message(too_large, format_args!("cannot fit '{}' into an index-sized integer", value.class_name()))
    })
}

/// How many times a sequence is to be repeated.
pub struct Repeats(pub usize);

impl Repeats {
    #[inline]
    pub fn parse(count: &V) -> R<Repeats> {
        if !ops::has_index(count) {
            bail!(TypeError, "can't multiply sequence by non-int of type '{}'", count.class_name());
        }
        Ok(Repeats(index_sized(count, &exc::OverflowError)?.max(0) as usize))
    }

    /// Runs no Python code.
    pub fn of(self, items: &[V]) -> R<Vec<V>> {
        let (mut repeated, len) = (Vec::new(), items.len().saturating_mul(self.0));
        repeated.try_reserve_exact(len)?;
        match items {
            [] => {}
            [item] => repeated.extend((0..len).map(|_| item.clone())),
            _ => (0..self.0).for_each(|_| repeated.extend_from_slice(items)),
        }
        Ok(repeated)
    }
}

impl FromArg<'_> for Repeats {
    #[inline]
    fn from_arg(value: &V, _: Parameter) -> R<Repeats> {
        Repeats::parse(value)
    }
}

/// The `start` or `stop` of an `index` method.
#[derive(Clone, Copy)]
pub struct Limit(isize);

impl FromArg<'_> for Limit {
    fn from_arg(value: &V, _: Parameter) -> R<Limit> {
        if !ops::has_index(value) {
            bail!(TypeError, "slice indices must be integers or have an __index__ method");
        }
        Ok(Limit(slice::bound(value)?.unwrap_or_default()))
    }
}

/// The `index` method of a sequence of `len` items.
#[inline]
pub fn find<T: Borrow<V>>(
    get: impl Fn(usize) -> Option<T>,
    len: usize,
    wanted: &V,
    (start, stop): (Option<Limit>, Option<Limit>),
) -> R<Option<usize>> {
    let resolve = |Limit(limit)| if limit < 0 { len.saturating_add_signed(limit) } else { limit as usize };
    let (start, stop) = (start.map_or(0, resolve), stop.map_or(usize::MAX, resolve));
    Ok(ops::position((start..stop).map_while(get), wanted)?.map(|offset| start + offset))
}

#[inline]
pub fn count<T: Borrow<V>>(mut items: impl Iterator<Item = T>, wanted: &V) -> R<usize> {
    items.try_fold(0, |count, item| Ok(count + usize::from(ops::equals(item.borrow(), wanted)?)))
}

/// `left < right`, if that can be told without running Python code. Most tuples differ in a leading int.
#[inline(always)]
pub fn plain_less_than(left: &V, right: &V) -> Option<bool> {
    let first = |value: &V| value.exact::<Tuple>()?.items().first()?.as_small_int();
    match first(left).zip(first(right)).filter(|(left, right)| left != right) {
        Some((left, right)) => Some(left < right),
        None => ops::plain_order(left, right).map(|order| order == Some(Ordering::Less)),
    }
}

/// `left < right`, for the inner loop of a sort or a search.
#[inline(always)]
pub fn less_than(left: &V, right: &V) -> R<bool> {
    plain_less_than(left, right).map_or_else(|| ops::less_than(left, right), Ok)
}

/// Appends `repr(value)`.
pub fn write_repr(value: &V, out: &mut Vec<u8>) -> R<()> {
    if let Some(int) = value.as_small_int() {
        brevi_text::format::write_decimal(&int, out);
    } else if let Some(float) = value.as_small_float() {
        brevi_text::float::repr(float, out);
    } else {
        out.extend_from_slice(ops::repr(value)?.bytes());
    }
    Ok(())
}

/// The items, as `write` shows each, between `open` and `close` and separated by commas.
pub fn show_with<T>(
    open: &str,
    items: impl IntoIterator<Item = T>,
    close: &str,
    mut write: impl FnMut(T, &mut Vec<u8>) -> R<()>,
) -> R<Ref<Str>> {
    let mut out = Vec::with_capacity(64);
    out.extend_from_slice(open.as_bytes());
    for (index, item) in items.into_iter().enumerate() {
        if index > 0 {
            out.extend_from_slice(b", ");
        }
        write(item, &mut out)?;
    }
    out.extend_from_slice(close.as_bytes());
    Ok(Str::from_bytes(&out))
}

/// The `repr`s of the items, between `open` and `close` and separated by commas.
pub fn show<T: Borrow<V>>(open: &str, items: impl IntoIterator<Item = T>, close: &str) -> R<Ref<Str>> {
    show_with(open, items, close, |item, out| write_repr(item.borrow(), out))
}

/// What `show` gives, or `cycle` if the container is already being shown.
pub fn show_once(container: &V, cycle: &str, show: impl FnOnce() -> R<Ref<Str>>) -> R<Ref<Str>> {
    Showing::enter(container).map_or_else(|| Ok(Str::new(cycle)), |_showing| show())
}
