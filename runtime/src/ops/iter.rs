//! Iteration.

use crate::objects::dict::{DictView, Part};
use crate::objects::iterator::{ItemIterator, ListIterator, RangeIterator, TupleIterator};
use crate::{
    Catch, Dict, Generator, Kind, List, Object, R, Range, Set, Special, Tuple, V, args, bail, error, exc, name, vm,
};

pub fn iter(iterable: &V) -> R<V> {
    if let Some(list) = iterable.exact::<List>() {
        return Ok(ListIterator::new(list.to_ref(), 0).into());
    } else if let Some(tuple) = iterable.exact::<Tuple>() {
        return Ok(TupleIterator::new(tuple.to_ref(), 0).into());
    } else if let Some((start, stop, step)) = iterable.exact().and_then(Range::small) {
        return Ok(RangeIterator::new(start, stop, step).into());
    }
    let class = iterable.class();
    if iterable.kind() == Kind::Generator && class.is(&crate::objects::generator::GENERATOR) {
        return Ok(iterable.clone());
    }
    match class.special(Special::Iter) {
        Some(method) if !method.is_none() => {
            let iterator = super::call_unbound(&method, args![iterable])?;
            if !is_iterator(&iterator) {
                bail!(TypeError, "iter() returned non-iterator of type '{}'", iterator.class_name());
            }
            Ok(iterator)
        }
        None if is_iterable(iterable) => Ok(ItemIterator::new(iterable.clone()).into()),
        _ => bail!(TypeError, "'{}' object is not iterable", iterable.class_name()),
    }
}

/// Whether [`iter`] would try, so that a caller can word the error itself.
pub fn is_iterable(value: &V) -> bool {
    value.class().special(Special::Iter).is_some() || value.class().special(Special::GetItem).is_some()
}

pub fn is_iterator(value: &V) -> bool {
    value.class().special(Special::Next).is_some()
}

/// The next item, or `None` at the end.
#[inline]
pub fn next(iterator: &V) -> R<Option<V>> {
    if let Some(iterator) = iterator.downcast::<ListIterator>() {
        Ok(iterator.step())
    } else if let Some(iterator) = iterator.downcast::<RangeIterator>() {
        Ok(iterator.step())
    } else if let Some(iterator) = iterator.downcast::<TupleIterator>() {
        Ok(iterator.step())
    } else if let Some(generator) = iterator.downcast::<Generator>() {
        generator.next()
    } else if let Some(next) = iterator.class().native_next() {
        // A Rust iterator raises `StopIteration` only to carry a value, or when a function that it calls does.
        next(iterator).or_else(|raised| raised.catch(&exc::StopIteration).map(|_| None))
    } else {
        next_in_python(iterator)
    }
}

#[inline(never)]
fn next_in_python(iterator: &V) -> R<Option<V>> {
    let Some(method) = iterator.class().special(Special::Next) else {
        bail!(TypeError, "'{}' object is not an iterator", iterator.class_name());
    };
    super::call_unbound(&method, args![iterator]).or_catch(&exc::StopIteration)
}

/// What `__next__` gives for a step of a Rust iterator.
#[inline]
pub fn or_stop_iteration(step: R<Option<V>>) -> R<V> {
    step?.ok_or_else(|| error::raise_args(&exc::StopIteration, &[]))
}

#[inline]
pub fn for_each(iterable: &V, mut each: impl FnMut(V) -> R<()>) -> R<()> {
    let (iterator, list, tuple) = match iterable.exact_kind() {
        Kind::List | Kind::Tuple => (V::NONE, iterable.downcast::<List>(), iterable.downcast::<Tuple>()),
        _ => (iter(iterable)?, None, None),
    };
    for index in 0.. {
        let item = match (list, tuple) {
            (Some(list), _) => list.get(index),
            (_, Some(tuple)) => tuple.items().get(index).cloned(),
            _ => vm::poll().and_then(|()| next(&iterator))?,
        };
        let Some(item) = item else { break };
        each(item)?;
    }
    Ok(())
}

/// Whether the value is one of the builtin collections that [`collect`] copies without running Python code.
pub fn runs_no_python(iterable: &V) -> bool {
    matches!(iterable.exact_kind(), Kind::List | Kind::Tuple | Kind::Dict | Kind::Set | Kind::Range | Kind::Str)
        || iterable.exact::<DictView>().is_some()
}

pub fn collect(iterable: &V) -> R<Vec<V>> {
    if let Some(list) = iterable.exact::<List>() {
        return Ok(list.to_vec());
    } else if let Some(tuple) = iterable.exact::<Tuple>() {
        return Ok(tuple.items().to_vec());
    } else if let Some(set) = iterable.exact::<Set>() {
        return Ok(set.to_vec());
    } else if let Some(view) = iterable.exact::<DictView>() {
        return Ok(view.to_vec());
    } else if let Some(dict) = iterable.exact::<Dict>() {
        return Ok(DictView::new(dict, Part::Keys).to_vec());
    }
    let mut items = Vec::new();
    let expected =
        if iterable.kind() == Kind::Range { Some(super::len(iterable)?) } else { super::plain_len(iterable) };
    items.try_reserve_exact(expected.unwrap_or(0))?;
    for_each(iterable, |item| {
        items.try_reserve(1)?;
        items.push(item);
        Ok(())
    })?;
    Ok(items)
}

/// `tuple(iterable)`.
pub fn to_tuple(iterable: &V) -> R<crate::Ref<Tuple>> {
    iterable.exact::<Tuple>().map_or_else(|| collect(iterable).map(Tuple::from_vec), |tuple| Ok(tuple.to_ref()))
}

/// `operator.length_hint`.
pub fn length_hint(value: &V, default: usize) -> R<usize> {
    if value.class().special(Special::Len).is_some()
        && let Some(len) = super::len(value).or_catch(&exc::TypeError)?
    {
        return Ok(len);
    }
    let Some(method) = super::find_special(value, name!("__length_hint__"))? else { return Ok(default) };
    let hint = super::call(&method, &[]).or_catch(&exc::TypeError)?.filter(|hint| !hint.is_not_implemented());
    let Some(hint) = hint else { return Ok(default) };
    match hint.as_int() {
        None => bail!(TypeError, "__length_hint__ must be an integer, not {}", hint.class_name()),
        Some(int) if int.is_negative() => bail!(ValueError, "__length_hint__() should return >= 0"),
        Some(_) => super::to_machine_int(&hint, "ssize_t"),
    }
}

/// The items for `count` targets, of which the one at `star` takes a list of the surplus.
pub fn unpack(source: &V, count: usize, star: Option<usize>) -> R<smallvec::SmallVec<[V; 8]>> {
    if !is_iterable(source) {
        bail!(TypeError, "cannot unpack non-iterable {} object", source.class_name());
    }
    let (iterator, mut items) = (iter(source)?, smallvec::SmallVec::new());
    let too_few = |got: usize| match star {
        None => error!(ValueError, "not enough values to unpack (expected {count}, got {got})"),
        Some(_) => error!(ValueError, "not enough values to unpack (expected at least {}, got {got})", count - 1),
    };
    while items.len() < star.unwrap_or(count) {
        items.push(next(&iterator)?.ok_or_else(|| too_few(items.len()))?);
    }
    if star.is_none() {
        if next(&iterator)?.is_some() {
            bail!(ValueError, "too many values to unpack (expected {count})");
        }
        return Ok(items);
    }
    let mut surplus = collect(&iterator)?;
    let kept =
        surplus.len().checked_sub(count - items.len() - 1).ok_or_else(|| too_few(items.len() + surplus.len()))?;
    let after = surplus.split_off(kept);
    items.push(List::new(surplus).into());
    items.extend(after);
    Ok(items)
}
