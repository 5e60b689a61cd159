//! `dict`.

pub mod globals;
mod iterator;
mod methods;
mod table;
mod view;

use std::cell::UnsafeCell;
use std::ptr::NonNull;

pub use iterator::{DICT_ITEM_ITERATOR, DICT_KEY_ITERATOR, DICT_VALUE_ITERATOR, DictIterator, Part};
use table::{Entry, Table};
pub use view::{DICT_ITEMS, DICT_KEYS, DICT_VALUES, DictView};

use crate::class::ClassFlags;
use crate::heap::flag;
use crate::{Class, ClassDef, Header, Object, R, Ref, Str, Trace, V, Visitor, object, ops};

pub static DICT: ClassDef = ClassDef::of::<Dict>("dict")
    .subclassable()
    .unhashable()
    .flags(ClassFlags::MAPPING | ClassFlags::MATCH_SELF)
    .builtins(methods::METHODS);

/// A *position* counts entries in insertion order, removed ones included. It holds until the next insertion.
#[object(DICT, Dict, manual_trace)]
pub struct Dict {
    table: UnsafeCell<Table>,
}

impl Dict {
    /// Of a `u32`.
    pub const LEN_OFFSET: usize = std::mem::offset_of!(Dict, table) + Table::LEN_OFFSET;

    #[inline]
    pub fn new() -> Ref<Dict> {
        Dict::from_table(Table::new())
    }

    #[inline]
    pub fn with_capacity(entries: usize) -> Ref<Dict> {
        Dict::from_table(Table::with_capacity(entries))
    }

    pub fn with_class(class: &Class) -> Ref<Dict> {
        Ref::with_class(class, Dict { header: Header::new(), table: UnsafeCell::new(Table::new()) })
    }

    #[inline(always)]
    fn from_table(table: Table) -> Ref<Dict> {
        Ref::new(Dict { header: Header::new(), table: UnsafeCell::new(table) })
    }

    /// An exact `dict` with the same items.
    pub fn copy(&self) -> Ref<Dict> {
        Dict::from_table(self.table().clone())
    }

    /// Every use of the borrow in this module ends before anything is dropped, hashed or compared in Python.
    #[inline(always)]
    #[expect(clippy::mut_from_ref, reason = "no two borrows overlap")]
    fn table(&self) -> &mut Table {
        // SAFETY: see above.
        unsafe { &mut *self.table.get() }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.table().len()
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The position of the key, whose hash is `hash`.
    #[inline(always)]
    pub fn find(&self, hash: i64, key: &V) -> R<Option<usize>> {
        self.find_without_python(hash, key).map_or_else(|| self.find_with_python(hash, key), Ok)
    }

    #[inline(always)]
    fn find_without_python(&self, hash: i64, key: &V) -> Option<Option<usize>> {
        let table = self.table();
        let mut probe = table.probe(hash);
        while let Some((position, entry)) = table.candidate(&mut probe) {
            if entry.key.is(key) || (entry.hash == hash && ops::plain_equals(&entry.key, key)?) {
                return Some(Some(position));
            }
        }
        Some(None)
    }

    /// As [`Dict::find`] with the key's hash, if neither takes any Python code.
    #[inline(always)]
    pub fn find_plain(&self, key: &V) -> Option<(i64, Option<usize>)> {
        let hash = ops::plain_hash(key)?;
        Some((hash, self.find_without_python(hash, key)?))
    }

    /// `__eq__` can change the dict, and then the search starts again.
    #[inline(never)]
    fn find_with_python(&self, hash: i64, key: &V) -> R<Option<usize>> {
        let mut probe = self.table().probe(hash);
        while let Some((position, entry)) = self.table().candidate(&mut probe) {
            if entry.hash != hash {
                continue;
            }
            let (held, generation) = (entry.key.clone(), self.table().generation());
            let is_equal = ops::equals(&held, key)?;
            let is_still_there = self.table().entries().get(position).is_some_and(|entry| entry.key.is(&held));
            if !is_still_there || generation != self.table().generation() {
                probe = self.table().probe(hash);
            } else if is_equal {
                return Ok(Some(position));
            }
        }
        Ok(None)
    }

    /// Finds a string by its text alone, so it runs no Python code.
    #[inline(always)]
    fn find_str(&self, key: &Str) -> Option<usize> {
        let (table, hash) = (self.table(), key.hash());
        let mut probe = table.probe(hash);
        let is_it = |entry: &Entry| entry.hash == hash && entry.key.downcast().is_some_and(|own| key.equals(own));
        std::iter::from_fn(|| table.candidate(&mut probe)).find(|(_, entry)| is_it(entry)).map(|(position, _)| position)
    }

    #[inline(always)]
    pub fn value_at(&self, position: usize) -> V {
        self.table().entries()[position].value.clone()
    }

    #[inline(always)]
    pub fn get(&self, key: &V) -> R<Option<V>> {
        Ok(self.find(ops::hash(key)?, key)?.map(|position| self.value_at(position)))
    }

    #[inline]
    pub fn get_str(&self, key: &Str) -> Option<V> {
        self.find_str(key).map(|position| self.value_at(position))
    }

    /// Where the value is kept, until the next insertion or removal.
    #[inline]
    pub(crate) fn entry_of_str(&self, key: &Str) -> Option<NonNull<V>> {
        self.find_str(key).map(|position| NonNull::from(&mut self.table().entry_mut(position).value))
    }

    #[inline]
    pub fn contains(&self, key: &V) -> R<bool> {
        Ok(self.find(ops::hash(key)?, key)?.is_some())
    }

    #[inline]
    pub fn set(&self, key: &V, value: V) -> R<()> {
        self.set_hashed(ops::hash(key)?, key, value)
    }

    #[inline(always)]
    pub fn set_hashed(&self, hash: i64, key: &V, value: V) -> R<()> {
        match self.find(hash, key)? {
            Some(position) => drop(self.replace_at(position, value)),
            None => self.push_new(hash, key.clone(), value),
        }
        Ok(())
    }

    pub fn set_str(&self, key: &Str, value: impl Into<V>) {
        match self.find_str(key) {
            Some(position) => drop(self.replace_at(position, value.into())),
            None => self.push_new(key.hash(), key.to_value(), value.into()),
        }
    }

    /// Returns the old value.
    #[inline(always)]
    pub fn replace_at(&self, position: usize, value: V) -> V {
        let entry = self.table().entry_mut(position);
        let old = std::mem::replace(&mut entry.value, value);
        if self.header.has(flag::WATCHED) && !old.is(&entry.value) {
            globals::rebound(self, &entry.key.clone());
        }
        old
    }

    /// Adds a key that `find` has just shown to be absent.
    #[inline]
    pub fn push_new(&self, hash: i64, key: V, value: V) {
        if self.table().room() == 0 {
            self.resize((2 * self.len()).max(1));
        }
        let watched = self.header.has(flag::WATCHED).then(|| key.clone());
        self.table().push(Entry { hash, key, value });
        if let Some(key) = watched {
            globals::rebound(self, &key);
        }
    }

    pub fn reserve(&self, more: usize) {
        if self.table().room() < more {
            self.resize(self.len() + more.max(self.len()));
        }
    }

    fn resize(&self, capacity: usize) {
        self.table().resize(capacity);
        if self.header.has(flag::WATCHED) {
            globals::moved(self);
        }
    }

    pub fn remove(&self, key: &V) -> R<Option<V>> {
        Ok(self.find(ops::hash(key)?, key)?.map(|position| self.remove_at(position).1))
    }

    pub fn remove_str(&self, key: &Str) -> Option<V> {
        self.find_str(key).map(|position| self.remove_at(position).1)
    }

    /// Takes out the key and value at the position of a live entry.
    pub fn remove_at(&self, position: usize) -> (V, V) {
        self.removed(self.table().remove(position))
    }

    pub fn pop_last(&self) -> Option<(V, V)> {
        self.table().pop().map(|entry| self.removed(entry))
    }

    fn removed(&self, entry: Entry) -> (V, V) {
        if self.header.has(flag::WATCHED) {
            globals::rebound(self, &entry.key);
        }
        (entry.key, entry.value)
    }

    pub fn clear(&self) {
        let old = std::mem::replace(self.table(), Table::new());
        if self.header.has(flag::WATCHED) {
            old.entries().iter().for_each(|entry| globals::rebound(self, &entry.key));
        }
    }

    /// One past the last position.
    #[inline(always)]
    pub fn end(&self) -> usize {
        self.table().entries().len()
    }

    /// The first live position, or the end. Emptying a dict from the front takes linear time in all.
    #[inline]
    pub fn first_position(&self) -> usize {
        self.table().first_position()
    }

    /// Makes the entry at a live position the last.
    #[inline]
    pub fn move_to_back(&self, position: usize) {
        if self.previous_position(self.end()) != Some(position) {
            let (hash, (key, value)) = (self.hash_at(position), self.remove_at(position));
            self.push_new(hash, key, value);
        }
    }

    /// Makes the entry at a live position the first.
    pub fn move_to_front(&self, position: usize) {
        self.table().move_to_front(position);
        if self.header.has(flag::WATCHED) {
            globals::moved(self);
        }
    }

    /// The first live position from `position` on.
    #[inline(always)]
    pub fn next_position(&self, position: usize) -> Option<usize> {
        let entries = self.table().entries();
        (position..entries.len()).find(|&position| !entries[position].key.is_unbound())
    }

    /// The last live position before `position`.
    pub fn previous_position(&self, position: usize) -> Option<usize> {
        let entries = self.table().entries();
        entries[..position.min(entries.len())].iter().rposition(|entry| !entry.key.is_unbound())
    }

    #[inline(always)]
    pub fn key_at(&self, position: usize) -> V {
        self.table().entries()[position].key.clone()
    }

    #[inline(always)]
    pub fn hash_at(&self, position: usize) -> i64 {
        self.table().entries()[position].hash
    }

    /// The live positions. The dict may change between steps.
    #[inline]
    pub fn positions(&self) -> impl Iterator<Item = usize> {
        let mut next = 0;
        std::iter::from_fn(move || self.next_position(next).inspect(|position| next = position + 1))
    }

    #[inline]
    pub fn items(&self) -> impl Iterator<Item = (V, V)> {
        self.positions().map(|position| (self.key_at(position), self.value_at(position)))
    }

    #[inline]
    pub fn keys(&self) -> impl Iterator<Item = V> {
        self.positions().map(|position| self.key_at(position))
    }

    #[inline]
    pub fn values(&self) -> impl Iterator<Item = V> {
        self.positions().map(|position| self.value_at(position))
    }

    /// Adds the items of a dict, or of anything else with `keys` and `__getitem__`.
    pub fn merge(&self, mapping: &V) -> R<()> {
        let Some(other) = Dict::plain(mapping) else {
            let keys = ops::collect(&ops::call_method(mapping, crate::name!("keys"), &[])?)?;
            return keys.iter().try_for_each(|key| self.set(key, ops::get_item(mapping, key)?));
        };
        if self.end() == 0 && !self.header.has(flag::WATCHED) {
            *self.table() = other.table().clone();
            return Ok(());
        }
        self.reserve(other.len());
        let end = other.end();
        for position in other.positions() {
            self.set_hashed(other.hash_at(position), &other.key_at(position), other.value_at(position))?;
            if other.end() != end {
                crate::bail!(RuntimeError, "dict mutated during update");
            }
        }
        Ok(())
    }

    /// The value as a dict whose entries can be read directly, because its class does not change how it iterates.
    pub fn plain(value: &V) -> Option<&Dict> {
        value.downcast::<Dict>().filter(|dict| dict.is_exact() || dict.class().inherits(crate::Special::Iter, &DICT))
    }
}

impl Trace for Dict {
    fn trace(&self, visit: &mut Visitor<'_>) {
        for entry in self.table().entries() {
            entry.key.trace(visit);
            entry.value.trace(visit);
        }
        if self.header.has(flag::WATCHED) {
            globals::trace(self, visit);
        }
    }
}

impl Drop for Dict {
    #[inline]
    fn drop(&mut self) {
        if self.header.has(flag::WATCHED) {
            globals::forget(self);
        }
    }
}
