//! Comparisons, membership and truth.

use std::cmp::Ordering;

use crate::stack::Depth;
use crate::{Bytes, CompareOp, Dict, Kind, List, Object, R, Set, Special, Str, Tuple, V, args, bail, error, exc};

/// Whether operands in this order satisfy a rich comparison. `None` is the order of a NaN.
#[inline(always)]
pub fn satisfies(op: CompareOp, order: Option<Ordering>) -> bool {
    // Three bits for each operator, in the order of `CompareOp`: less, equal and greater.
    const ACCEPTED: u32 = 0b110_100_101_010_011_001;
    order.map_or(op == CompareOp::Ne, |order| ACCEPTED >> (3 * op as i32 + order as i32 + 1) & 1 != 0)
}

/// Nested tuples are looked into this far before the general path, which checks the stack, takes over.
const DEEPEST: u32 = 8;

/// The items of a tuple whose class leaves comparing and hashing alone, as a named tuple's does.
#[inline(always)]
pub fn plain_items(value: &V) -> Option<&[V]> {
    value
        .downcast::<Tuple>()
        .filter(|tuple| tuple.is_exact() || tuple.class().traits().is_plain_tuple)
        .map(Tuple::items)
}

/// The order of two exact numbers, strings or bytes, or of tuples or lists of such. The inner `None` is the order of a
/// NaN.
#[inline(always)]
pub fn plain_order(left: &V, right: &V) -> Option<Option<Ordering>> {
    order_within(left, right, DEEPEST)
}

#[inline(always)]
fn order_within(left: &V, right: &V, depth: u32) -> Option<Option<Ordering>> {
    match (left.as_small_int(), right.as_small_int()) {
        (Some(left), Some(right)) => Some(Some(left.cmp(&right))),
        _ => object_order(left, right, depth),
    }
}

fn object_order(left: &V, right: &V, depth: u32) -> Option<Option<Ordering>> {
    if let (Some(left), Some(right)) = (plain_items(left), plain_items(right)) {
        return sequence_order(left, right, depth.checked_sub(1)?);
    } else if let (Some(left), Some(right)) = (left.exact::<List>(), right.exact::<List>()) {
        // SAFETY: no Python code runs.
        return unsafe { sequence_order(left.items(), right.items(), depth.checked_sub(1)?) };
    }
    atom_order(left, right)
}

#[inline(always)]
fn sequence_order(left: &[V], right: &[V], depth: u32) -> Option<Option<Ordering>> {
    for (left, right) in left.iter().zip(right).filter(|(left, right)| !left.is(right)) {
        match order_within(left, right, depth)? {
            Some(Ordering::Equal) => {}
            order => return Some(order),
        }
    }
    Some(Some(left.len().cmp(&right.len())))
}

#[inline(always)]
fn atom_order(left: &V, right: &V) -> Option<Option<Ordering>> {
    use Kind::{Bool, Float, Int, SmallInt};
    Some(match (left.exact_kind(), right.exact_kind()) {
        (Float, Float) => left.as_float()?.partial_cmp(&right.as_float()?),
        (Kind::Str, Kind::Str) => Some(left.downcast::<Str>()?.bytes().cmp(right.downcast::<Str>()?.bytes())),
        (SmallInt | Int | Bool, SmallInt | Int | Bool) => Some(left.as_int()?.cmp(&right.as_int()?)),
        (SmallInt | Int | Bool, Float) => left.as_int()?.compare_to_float(right.as_float()?),
        (Float, SmallInt | Int | Bool) => right.as_int()?.compare_to_float(left.as_float()?).map(Ordering::reverse),
        (Kind::Bytes, Kind::Bytes) => Some(left.downcast::<Bytes>()?.bytes().cmp(right.downcast::<Bytes>()?.bytes())),
        _ => return None,
    })
}

/// Whether two values are equal, if that can be told without running Python code.
#[inline(always)]
pub fn plain_equals(left: &V, right: &V) -> Option<bool> {
    equals_within(left, right, DEEPEST)
}

#[inline(always)]
fn equals_within(left: &V, right: &V, depth: u32) -> Option<bool> {
    if left.as_small_int().is_some() && right.as_small_int().is_some() {
        return Some(left.is(right));
    }
    match (left.exact::<Str>(), right.exact::<Str>()) {
        (Some(left), Some(right)) => Some(left.equals(right)),
        _ => objects_equal(left, right, depth),
    }
}

fn objects_equal(left: &V, right: &V, depth: u32) -> Option<bool> {
    if let (Some(left), Some(right)) = (plain_items(left), plain_items(right)) {
        for (left, right) in left.iter().zip(right).filter(|(left, right)| !left.is(right)) {
            if !equals_within(left, right, depth.checked_sub(1)?)? {
                return Some(false);
            }
        }
        return Some(left.len() == right.len());
    }
    let is_plain = |value: &V| {
        use Kind::*;
        matches!(value.exact_kind(), SmallInt | Bool | None | Float | Int | Str | Bytes | Tuple)
    };
    (is_plain(left) && is_plain(right))
        .then(|| atom_order(left, right).map_or(left.is(right), |order| order == Some(Ordering::Equal)))
}

/// Equality as containers see it: an object always equals itself.
#[inline]
pub fn equals(left: &V, right: &V) -> R<bool> {
    if left.is(right) {
        return Ok(true);
    }
    plain_equals(left, right).map_or_else(|| truth(&rich_compare(CompareOp::Eq, left, right)?), Ok)
}

#[inline]
pub fn less_than(left: &V, right: &V) -> R<bool> {
    if left.as_small_int().is_some() && right.as_small_int().is_some() {
        return Ok((left.bits() as i64) < right.bits() as i64);
    }
    compare_bool(CompareOp::Lt, left, right)
}

/// The truth of `left op right`.
#[inline]
pub fn compare_bool(op: CompareOp, left: &V, right: &V) -> R<bool> {
    truth(&compare(op, left, right)?)
}

pub fn compare(op: CompareOp, left: &V, right: &V) -> R<V> {
    let plain = match op {
        CompareOp::Is | CompareOp::IsNot => Some(left.is(right) == (op == CompareOp::Is)),
        CompareOp::In | CompareOp::NotIn => Some(contains(right, left)? == (op == CompareOp::In)),
        CompareOp::Eq | CompareOp::Ne => plain_equals(left, right).map(|is_equal| is_equal == (op == CompareOp::Eq)),
        _ => plain_order(left, right).map(|order| satisfies(op, order)),
    };
    plain.map_or_else(|| rich_compare(op, left, right), |truth| Ok(V::bool(truth)))
}

#[inline(never)]
fn rich_compare(op: CompareOp, left: &V, right: &V) -> R<V> {
    let _depth = Depth::enter(" in comparison")?;
    if let (Some(left), Some(right)) = (left.exact::<Tuple>(), right.exact::<Tuple>()) {
        return compare_tuples(op, left, right);
    }
    let (forward, backward, _) = Special::comparison(op);
    let is_backward_first = !std::ptr::eq(left.class(), right.class()) && right.class().is_subclass(left.class());
    if is_backward_first && let Some(result) = attempt(backward, right, left)? {
        return Ok(result);
    }
    match attempt(forward, left, right)? {
        Some(result) => Ok(result),
        None if is_backward_first => default_comparison(op, left, right),
        None => reflected_compare(op, left, right),
    }
}

/// The rest of a rich comparison, after the left operand's method has returned `NotImplemented`.
pub fn reflected_compare(op: CompareOp, left: &V, right: &V) -> R<V> {
    attempt(Special::comparison(op).1, right, left)?.map_or_else(|| default_comparison(op, left, right), Ok)
}

fn attempt(special: Special, receiver: &V, other: &V) -> R<Option<V>> {
    Ok(super::call_special(special, args![receiver, other])?.filter(|result| !result.is_not_implemented()))
}

fn default_comparison(op: CompareOp, left: &V, right: &V) -> R<V> {
    if matches!(op, CompareOp::Eq | CompareOp::Ne) {
        return Ok(V::bool(left.is(right) == (op == CompareOp::Eq)));
    }
    let (symbol, left, right) = (Special::comparison(op).2, left.class_name(), right.class_name());
    bail!(TypeError, "'{symbol}' not supported between instances of '{left}' and '{right}'")
}

#[inline]
pub fn compare_tuples(op: CompareOp, left: &Tuple, right: &Tuple) -> R<V> {
    compare_sequences(op, left.items().iter(), right.items().iter())
}

/// Lexicographic order: the first items that differ decide, or else the lengths do.
#[inline]
pub fn compare_sequences<T: std::borrow::Borrow<V>>(
    op: CompareOp,
    mut left: impl Iterator<Item = T>,
    mut right: impl Iterator<Item = T>,
) -> R<V> {
    loop {
        let (first, second) = match (left.next(), right.next()) {
            (Some(first), Some(second)) => (first, second),
            (first, second) => return Ok(V::bool(satisfies(op, Some(first.is_some().cmp(&second.is_some()))))),
        };
        let (first, second) = (first.borrow(), second.borrow());
        if first.is(second) {
            continue;
        }
        if let (Some(first), Some(second)) = (first.as_small_int(), second.as_small_int()) {
            return Ok(V::bool(satisfies(op, Some(first.cmp(&second)))));
        }
        if !equals(first, second)? {
            return match op {
                CompareOp::Eq | CompareOp::Ne => Ok(V::bool(op == CompareOp::Ne)),
                _ => compare(op, first, second),
            };
        }
    }
}

/// `item in container`.
pub fn contains(container: &V, item: &V) -> R<bool> {
    if let Some(dict) = container.exact::<Dict>() {
        return dict.contains(item);
    } else if let Some(set) = container.exact::<Set>().filter(|_| item.kind() != Kind::Set) {
        return set.contains(item);
    } else if let Some(tuple) = container.exact::<Tuple>() {
        return position(tuple.items().iter(), item).map(|found| found.is_some());
    } else if let Some(list) = container.exact::<List>() {
        return position(list.iter(), item).map(|found| found.is_some());
    }
    if let (Some(text), Some(part)) = (container.exact::<Str>(), item.downcast::<Str>()) {
        return Ok(brevi_text::search::find(text.bytes(), part.bytes()).is_some());
    }
    match container.class().special(Special::Contains) {
        Some(method) if method.is_none() => bail!(TypeError, "'{}' object is not a container", container.class_name()),
        Some(method) => return truth(&super::call_unbound(&method, args![container, item])?),
        None => {}
    }
    let iterator = super::iter(container).map_err(|raised| match raised.catch(&exc::TypeError) {
        Ok(_) => error!(TypeError, "argument of type '{}' is not iterable", container.class_name()),
        Err(raised) => raised,
    })?;
    while let Some(candidate) = super::next(&iterator)? {
        if equals(&candidate, item)? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The index of the first item that equals `wanted`.
#[inline]
pub fn position<T: std::borrow::Borrow<V>>(items: impl Iterator<Item = T>, wanted: &V) -> R<Option<usize>> {
    for (index, item) in items.enumerate() {
        if equals(item.borrow(), wanted)? {
            return Ok(Some(index));
        }
    }
    Ok(None)
}

#[inline(always)]
pub fn truth(value: &V) -> R<bool> {
    value.as_bool().map_or_else(|| object_truth(value), Ok)
}

#[inline(never)]
fn object_truth(value: &V) -> R<bool> {
    match value.exact_kind() {
        Kind::None => return Ok(false),
        Kind::SmallInt => return Ok(value.as_small_int() != Some(0)),
        Kind::Float => return Ok(value.as_float() != Some(0.0)),
        _ => {}
    }
    if let Some(len) = super::plain_len(value) {
        return Ok(len != 0);
    }
    match super::call_special(Special::Bool, args![value])? {
        Some(result) => result
            .as_bool()
            .ok_or_else(|| error!(TypeError, "__bool__ should return bool, returned {}", result.class_name())),
        None if value.class().special(Special::Len).is_some() => Ok(super::len(value)? != 0),
        None => Ok(true),
    }
}
