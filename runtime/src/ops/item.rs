//! Subscripts and lengths.

use crate::class::TYPE;
use crate::objects::slice::Bounds;
use crate::objects::union;
use crate::{
    ByteArray, Bytes, Class, Dict, Kind, List, Object, R, Set, Slice, Special, Str, Tuple, V, args, bail, error, name,
};

/// The length of an exact builtin container.
#[inline(always)]
pub fn plain_len(value: &V) -> Option<usize> {
    match value.header()?.exact_kind() {
        Kind::List => value.downcast().map(List::len),
        Kind::Tuple => value.downcast().map(Tuple::len),
        Kind::Str => value.downcast().map(Str::len),
        Kind::Dict => value.downcast().map(Dict::len),
        Kind::Set => value.downcast().map(Set::len),
        Kind::Bytes => value.downcast().map(Bytes::len),
        Kind::ByteArray => value.downcast().map(ByteArray::len),
        _ => None,
    }
}

#[inline]
pub fn len(value: &V) -> R<usize> {
    plain_len(value).map_or_else(|| object_len(value), Ok)
}

#[inline(never)]
fn object_len(value: &V) -> R<usize> {
    let Some(result) = super::call_special(Special::Len, args![value])? else {
        bail!(TypeError, "object of type '{}' has no len()", value.class_name());
    };
    let result = super::index(&result)?;
    let len = result.as_int().expect("an index is an int");
    match len.fit::<isize>() {
        _ if len.is_negative() => bail!(ValueError, "__len__() should return >= 0"),
        Some(len) => Ok(len as usize),
        None => bail!(OverflowError, "cannot fit 'int' into an index-sized integer"),
    }
}

/// Counts a negative index from the end. The result may still be out of range.
#[inline(always)]
pub fn from_end(index: i64, len: usize) -> usize {
    if index < 0 { len.wrapping_add(index as usize) } else { index as usize }
}

/// The item of an exact builtin sequence, if the index is in range.
#[inline(always)]
pub fn plain_item(sequence: &V, index: i64) -> Option<V> {
    if let Some(list) = sequence.exact::<List>() {
        list.get(from_end(index, list.len()))
    } else if let Some(tuple) = sequence.exact::<Tuple>() {
        tuple.items().get(from_end(index, tuple.len())).cloned()
    } else if let Some(text) = sequence.exact::<Str>() {
        let index = from_end(index, text.len());
        (index < text.len()).then(|| text.char_at_offset(text.offset(index)).into())
    } else if let Some(bytes) = sequence.exact::<Bytes>() {
        bytes.bytes().get(from_end(index, bytes.len())).map(|&byte| byte.into())
    } else {
        sequence.exact::<ByteArray>().and_then(|bytes| bytes.get(from_end(index, bytes.len()))).map(V::from)
    }
}

#[inline]
pub fn get_item(object: &V, key: &V) -> R<V> {
    if let Some(dict) = object.exact::<Dict>() {
        return dict.get(key)?.ok_or_else(|| error::key_error(key));
    }
    key.as_small_int().and_then(|index| plain_item(object, index)).map_or_else(|| object_get_item(object, key), Ok)
}

#[inline(never)]
fn object_get_item(object: &V, key: &V) -> R<V> {
    if let Some(item) = super::call_special(Special::GetItem, args![object, key])? {
        return Ok(item);
    }
    let Some(class) = object.downcast::<Class>() else {
        bail!(TypeError, "'{}' object is not subscriptable", object.class_name());
    };
    if class.is(&TYPE) {
        return Ok(union::generic_alias(object, key));
    }
    match super::find_attr(object, name!("__class_getitem__"))?.and_then(V::non_none) {
        Some(method) => super::call(&method, args![key]),
        None => bail!(TypeError, "type '{}' is not subscriptable", class.display_name()),
    }
}

/// `object[start:stop]`.
pub fn get_slice(object: &V, start: &V, stop: &V) -> R<V> {
    plain_slice(object, start, stop)
        .map_or_else(|| get_item(object, Slice::new(start.clone(), stop.clone(), V::NONE).as_value()), Ok)
}

/// A slice of an exact builtin sequence, by bounds that are `None` or immediate ints.
#[inline]
pub fn plain_slice(object: &V, start: &V, stop: &V) -> Option<V> {
    let range = Bounds::simple(start, stop)?.within(plain_len(object)?).contiguous()?;
    if let Some(text) = object.exact::<Str>() {
        Some(text.slice(range).into())
    } else if let Some(list) = object.exact::<List>() {
        // SAFETY: cloning runs no Python code.
        Some(List::new(unsafe { list.items() }[range].to_vec()).into())
    } else if let Some(tuple) = object.exact::<Tuple>() {
        Some(if range.len() == tuple.len() {
            tuple.to_value()
        } else {
            Tuple::from_slice(&tuple.items()[range]).into()
        })
    } else {
        object.exact::<Bytes>().map(|bytes| Bytes::new(&bytes.bytes()[range]).into())
    }
}

#[inline]
pub fn set_item(object: &V, key: &V, mut value: V) -> R<()> {
    if let Some(dict) = object.exact::<Dict>() {
        return dict.set(key, value);
    }
    if let (Some(list), Some(index)) = (object.exact::<List>(), key.as_small_int()) {
        match list.replace(from_end(index, list.len()), value) {
            Ok(_) => return Ok(()),
            Err(unused) => value = unused,
        }
    }
    match super::call_special(Special::SetItem, args![object, key, value])? {
        Some(_) => Ok(()),
        None => bail!(TypeError, "'{}' object does not support item assignment", object.class_name()),
    }
}

pub fn delete_item(object: &V, key: &V) -> R<()> {
    if super::call_special(Special::DelItem, args![object, key])?.is_some() {
        return Ok(());
    }
    let is_sequence = object.class().special(Special::Len).is_some() && super::has_index(key);
    let verb = if is_sequence { "doesn't" } else { "does not" };
    bail!(TypeError, "'{}' object {verb} support item deletion", object.class_name())
}
