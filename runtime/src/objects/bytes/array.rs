//! The methods that only `bytearray` has.

use std::ops::Range;

use brevi_text::search;

use super::convert::from_integers;
use super::{construct, from_object, to_byte};
use crate::objects::slice::Selection;
use crate::objects::text::{repetitions, sized};
use crate::{
    Args, Buffer, ByteArray, Class, Kind, Object, R, Ref, Slice, Str, V, bail, buffer, builtins, codecs, error, exc,
    name, ops,
};

impl ByteArray {
    /// Lends the vector to `change`, which runs no Python code and keeps the length unless nothing is exported.
    #[inline(always)]
    fn edit<T>(&self, change: impl FnOnce(&mut Vec<u8>) -> T) -> T {
        // SAFETY: no caller in this file runs Python code or borrows the array again in `change`.
        change(unsafe { self.bytes_mut() })
    }

    /// Replaces a range with bytes that are not this array's own.
    pub fn splice(&self, range: Range<usize>, new: &[u8]) -> R<()> {
        if range.len() != new.len() {
            self.check_resizable()?;
        }
        self.edit(|bytes| splice(bytes, range, new))
    }

    /// Lends the contents of a bytes-like object, through a copy if they might be this array's.
    #[inline]
    fn with_contents(&self, source: &V, read: impl FnOnce(&[u8]) -> R<()>) -> R<()> {
        let is_separate = matches!(source.kind(), Kind::Bytes | Kind::ByteArray) && !source.is(&self.borrowed());
        if is_separate { read(&Buffer::new(source)?) } else { read(&buffer::to_vec(source)?) }
    }

    #[inline]
    fn push_all(&self, new: &[u8]) -> R<()> {
        self.splice(self.len()..self.len(), new)
    }

    fn position(&self, index: i64) -> R<usize> {
        let index = ops::from_end(index, self.len());
        if index < self.len() { Ok(index) } else { bail!(IndexError, "bytearray index out of range") }
    }

    fn remove_at(&self, index: usize) -> R<u8> {
        self.check_resizable().map(|()| self.edit(|bytes| bytes.remove(index)))
    }

    fn assign_slice(&self, slice: &Slice, value: &V) -> R<()> {
        let bounds = slice.bounds()?;
        let assign = |new: &[u8]| {
            let selection = bounds.within(self.len());
            match selection.contiguous() {
                Some(range) => self.splice(range, new),
                None if new.is_empty() => self.delete_slice(slice),
                None if new.len() == selection.len => {
                    self.edit(|bytes| selection.indices().zip(new).for_each(|(index, &byte)| bytes[index] = byte));
                    Ok(())
                }
                None => {
                    let (given, wanted) = (new.len(), selection.len);
                    bail!(ValueError, "attempt to assign bytes of size {given} to extended slice of size {wanted}")
                }
            }
        };
        if buffer::is_bytes_like(value) {
            return self.with_contents(value, assign);
        }
        if ops::has_index(value) || matches!(value.kind(), Kind::Str | Kind::Float) {
            bail!(TypeError, "can assign only bytes, buffers, or iterables of ints in range(0, 256)");
        }
        assign(&from_object(value, "bytearray")?)
    }

    fn delete_slice(&self, slice: &Slice) -> R<()> {
        let selection = slice.bounds()?.within(self.len());
        if let Some(range) = selection.contiguous() {
            return self.splice(range, &[]);
        }
        self.check_resizable().map(|()| self.edit(|bytes| delete_selected(bytes, selection, 1)))
    }

    fn reduce(&self, protocol: i32) -> R<V> {
        let (state, bytes) =
            (ops::call_method(&self.borrowed(), name!("__getstate__"), &[])?, self.edit(|bytes| bytes.clone()));
        Ok(match protocol {
            _ if bytes.is_empty() => (self.class(), crate::Tuple::empty(), state).into(),
            ..3 => (self.class(), (codecs::Codec::Latin1.decode(&bytes, "strict")?, "latin-1"), state).into(),
            _ => (self.class(), (bytes,), state).into(),
        })
    }
}

/// Replaces a range of a vector, which stays where it is unless it grows.
#[inline]
pub fn splice(bytes: &mut Vec<u8>, range: Range<usize>, new: &[u8]) -> R<()> {
    let old_len = bytes.len();
    bytes.try_reserve(new.len().saturating_sub(range.len()))?;
    if range.end == old_len {
        bytes.truncate(range.start);
        bytes.extend_from_slice(new);
        return Ok(());
    }
    let (new_len, new_end) = (old_len - range.len() + new.len(), range.start + new.len());
    if new_len != old_len {
        bytes.resize(new_len.max(old_len), 0);
        bytes.copy_within(range.end..old_len, new_end);
        bytes.truncate(new_len);
    }
    bytes[range.start..new_end].copy_from_slice(new);
    Ok(())
}

/// Deletes the selected items, each of `size` bytes.
pub fn delete_selected(bytes: &mut Vec<u8>, selection: Selection, size: usize) {
    let mut indices = selection.indices();
    let Some(first) = indices.next() else { return };
    let last = indices.next_back().unwrap_or(first);
    let (span, step) = (first.min(last)..=first.max(last), selection.step.unsigned_abs());
    let mut is_selected =
        (0..).map(|at| at / size).map(|item| span.contains(&item) && (item - span.start()) % step == 0);
    bytes.retain(|_| is_selected.next() == Some(false));
}

fn index_key(key: &V) -> R<i64> {
    if !ops::has_index(key) {
        bail!(TypeError, "bytearray indices must be integers or slices, not {}", key.class_name());
    }
    sized(key, &exc::IndexError)
}

#[builtins]
impl ByteArray {
    fn __new__(class: &Class, _args: Args) -> Ref<ByteArray> {
        ByteArray::with_class(class, Vec::new())
    }

    fn __init__(&self, #[keyword] source: Option<&V>, encoding: Option<&str>, errors: Option<&str>) -> R<()> {
        let contents = construct(source, encoding, errors, "bytearray")?;
        self.check_resizable().map(|()| self.edit(|bytes| *bytes = contents))
    }

    #[name("__repr__")]
    #[name("__str__")]
    fn shown(&self) -> Ref<Str> {
        Str::written(|out| {
            out.extend_from_slice(self.class().name().as_bytes());
            out.push(b'(');
            let start = out.len();
            self.edit(|bytes| brevi_text::repr::bytes(bytes, out));
            // Unlike `bytes`, it escapes a single quote even between double ones.
            if out.get(start + 1) == Some(&b'"') {
                for byte in out.split_off(start) {
                    out.extend((byte == b'\'').then_some(b'\\').into_iter().chain([byte]));
                }
            }
            out.push(b')');
        })
    }

    fn __setitem__(&self, key: &V, value: &V) -> R<()> {
        if let Some(slice) = key.downcast() {
            return self.assign_slice(slice, value);
        }
        let (index, byte) = (index_key(key)?, to_byte(value)?);
        self.position(index).map(|index| self.edit(|bytes| bytes[index] = byte))
    }

    fn __delitem__(&self, key: &V) -> R<()> {
        match key.downcast() {
            Some(slice) => self.delete_slice(slice),
            None => self.remove_at(self.position(index_key(key)?)?).map(drop),
        }
    }

    fn __iadd__(&self, other: &V) -> R<&ByteArray> {
        if !buffer::is_bytes_like(other) {
            bail!(TypeError, "can't concat {} to {}", other.class_name(), self.class().display_name());
        }
        self.with_contents(other, |new| self.push_all(new)).map(|()| self)
    }

    fn __imul__(&self, count: &V) -> R<&ByteArray> {
        let count = repetitions(count)?;
        let mut repeated = super::zeros(self.len().saturating_mul(count))?;
        self.edit(|bytes| search::fill(&mut repeated, bytes));
        self.splice(0..self.len(), &repeated).map(|()| self)
    }

    fn __alloc__(&self) -> usize {
        self.edit(|bytes| bytes.capacity() + usize::from(bytes.capacity() > 0))
    }

    fn __sizeof__(&self) -> usize {
        56 + self.__alloc__()
    }

    fn __reduce__(&self) -> R<V> {
        self.reduce(2)
    }

    fn __reduce_ex__(&self, #[default(0)] proto: i32) -> R<V> {
        self.reduce(proto)
    }

    fn append(&self, item: &V) -> R<()> {
        let byte = to_byte(item)?;
        self.check_resizable().map(|()| self.edit(|bytes| bytes.push(byte)))
    }

    fn extend(&self, iterable: &V) -> R<()> {
        if buffer::is_bytes_like(iterable) {
            return self.with_contents(iterable, |new| self.push_all(new));
        }
        if !ops::is_iterable(iterable) {
            bail!(TypeError, "can't extend bytearray with {}", iterable.class_name());
        }
        self.push_all(&from_integers(iterable, "byte")?)
    }

    fn insert(&self, index: isize, item: &V) -> R<()> {
        let (byte, len) = (to_byte(item)?, self.len());
        let index = if index < 0 { len.saturating_add_signed(index) } else { len.min(index as usize) };
        self.splice(index..index, &[byte])
    }

    fn pop(&self, #[default(-1)] index: isize) -> R<u8> {
        match ops::from_end(index as i64, self.len()) {
            _ if self.is_empty() => bail!(IndexError, "pop from empty bytearray"),
            index if index < self.len() => self.remove_at(index),
            _ => bail!(IndexError, "pop index out of range"),
        }
    }

    fn remove(&self, value: &V) -> R<()> {
        let byte = to_byte(value)?;
        let index = self.edit(|bytes| search::find_byte(bytes, byte));
        self.remove_at(index.ok_or_else(|| error!(ValueError, "value not found in bytearray"))?).map(drop)
    }

    fn clear(&self) -> R<()> {
        self.splice(0..self.len(), &[])
    }

    fn copy(&self) -> Ref<ByteArray> {
        ByteArray::new(self.edit(|bytes| bytes.clone()))
    }

    fn reverse(&self) {
        self.edit(|bytes| bytes.reverse());
    }
}
