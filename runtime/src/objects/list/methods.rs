//! The Python methods of `list`.

use std::ops::Range;

use super::List;
use crate::objects::adapters::Reversed;
use crate::objects::iterator::ListIterator;
use crate::objects::protocol::{Shared, optional_argument};
use crate::objects::sequence::{self, Limit, Repeats, Subscript};
use crate::objects::slice::{Bounds, Selection};
use crate::{
    Args, Class, CompareOp, Def, Nullable, Object, R, Ref, Special, Str, V, bail, builtins, error, ops,
    rich_comparisons,
};

pub(super) const METHODS: &[&[Def]] = &[List::BUILTINS, List::COMPARISONS, Shared::GENERIC];

impl List {
    pub fn concat(&self, other: &List) -> R<Ref<List>> {
        let mut items = Vec::new();
        items.try_reserve_exact(self.len() + other.len())?;
        // SAFETY: cloning runs no Python code.
        [self, other].iter().for_each(|list| items.extend_from_slice(unsafe { list.items() }));
        Ok(List::new(items))
    }

    pub fn repeat(&self, count: Repeats) -> R<Ref<List>> {
        // SAFETY: repeating runs no Python code.
        count.of(unsafe { self.items() }).map(List::new)
    }

    /// Takes out the item, if there is one at the index.
    #[inline]
    pub fn remove_at(&self, index: usize) -> Option<V> {
        // SAFETY: nothing is dropped here.
        let items = unsafe { self.items_mut() };
        let item = (index < items.len()).then(|| items.remove(index));
        self.release_spare_room();
        item
    }

    /// An index past the end appends.
    pub fn insert_at(&self, index: usize, value: V) {
        // SAFETY: nothing is dropped here.
        let items = unsafe { self.items_mut() };
        items.insert(index.min(items.len()), value);
    }

    #[inline]
    fn release_spare_room(&self) {
        const WORTH_RELEASING: usize = 1024;
        // SAFETY: nothing is dropped here.
        let items = unsafe { self.items_mut() };
        if items.capacity() > WORTH_RELEASING && items.len() < items.capacity() / 4 {
            items.shrink_to(items.len() * 2);
        }
    }

    fn select(&self, selection: Selection) -> Vec<V> {
        // SAFETY: cloning runs no Python code.
        let items = unsafe { self.items() };
        match selection.contiguous() {
            Some(range) => items[range].to_vec(),
            None => selection.indices().map(|index| items[index].clone()).collect(),
        }
    }

    /// Puts `new` in place of the range, and returns what was there.
    fn splice(&self, range: Range<usize>, mut new: Vec<V>) -> Vec<V> {
        // SAFETY: the old items are moved out, and nothing is dropped here.
        let items = unsafe { self.items_mut() };
        if range.len() == new.len() {
            items[range].swap_with_slice(&mut new);
            return new;
        }
        let old = items.splice(range, new).collect();
        self.release_spare_room();
        old
    }

    fn assign_slice(&self, bounds: Bounds, source: &V) -> R<()> {
        if !ops::is_iterable(source) {
            match bounds.within(0).step {
                1 => bail!(TypeError, "can only assign an iterable"),
                _ => bail!(TypeError, "must assign iterable to extended slice"),
            }
        }
        let mut new = ops::collect(source)?;
        let selection = bounds.within(self.len());
        if let Some(range) = selection.contiguous() {
            self.splice(range, new);
            return Ok(());
        }
        if new.len() != selection.len {
            let (given, wanted) = (new.len(), selection.len);
            bail!(ValueError, "attempt to assign sequence of size {given} to extended slice of size {wanted}");
        }
        // SAFETY: the old items go to `new`, which is dropped after the borrow ends.
        let items = unsafe { self.items_mut() };
        selection.indices().zip(&mut new).for_each(|(index, value)| std::mem::swap(&mut items[index], value));
        Ok(())
    }

    /// Returns the items that were taken out.
    fn delete_slice(&self, selection: Selection) -> Vec<V> {
        if let Some(range) = selection.contiguous() {
            return self.splice(range, Vec::new());
        }
        // SAFETY: the items are moved out, and only unbound markers are dropped here.
        let items = unsafe { self.items_mut() };
        let removed = selection.indices().map(|index| std::mem::replace(&mut items[index], V::UNBOUND)).collect();
        items.retain(|item| !item.is_unbound());
        removed
    }
}

fn compare(op: CompareOp, left: &List, right: &V) -> R<V> {
    match right.downcast::<List>() {
        None => Ok(V::NOT_IMPLEMENTED),
        Some(right) if matches!(op, CompareOp::Eq | CompareOp::Ne) && left.len() != right.len() => {
            Ok(V::bool(op == CompareOp::Ne))
        }
        Some(right) => ops::compare_sequences(op, left.iter(), right.iter()),
    }
}

rich_comparisons!(List, &List, compare);

#[builtins]
impl List {
    fn __new__(class: &Class, _args: Args) -> Ref<List> {
        List::with_class(class, Vec::new())
    }

    fn __init__(&self, args: Args) -> R<()> {
        // Keywords are for a subclass's own `__new__`.
        let has_own_new = args.has_keywords() && !self.class().inherits(Special::New, List::DEF);
        let iterable =
            optional_argument(if has_own_new { args.positional() } else { args.only_positional("list")? }, "list")?;
        self.clear();
        iterable.map_or(Ok(()), |iterable| self.extend(iterable))
    }

    fn __repr__(&self) -> R<Ref<Str>> {
        sequence::show_once(&self.borrowed(), "[...]", || sequence::show("[", self.iter(), "]"))
    }

    fn __len__(&self) -> usize {
        self.len()
    }

    fn __iter__(&self) -> Ref<ListIterator> {
        ListIterator::new(self.to_ref(), 0)
    }

    fn __reversed__(&self) -> Ref<Reversed> {
        Reversed::of_list(self)
    }

    fn __contains__(&self, item: &V) -> R<bool> {
        Ok(ops::position(self.iter(), item)?.is_some())
    }

    fn __getitem__(&self, key: &V) -> R<V> {
        match Subscript::parse(key, "list")? {
            Subscript::Index(index) => {
                self.get(ops::from_end(index, self.len())).ok_or_else(|| error!(IndexError, "list index out of range"))
            }
            Subscript::Slice(bounds) => Ok(self.select(bounds.within(self.len())).into()),
        }
    }

    fn __setitem__(&self, key: &V, value: V) -> R<()> {
        match Subscript::parse(key, "list")? {
            Subscript::Index(index) => match self.replace(ops::from_end(index, self.len()), value) {
                Ok(_) => Ok(()),
                Err(_) => bail!(IndexError, "list assignment index out of range"),
            },
            Subscript::Slice(bounds) => self.assign_slice(bounds, &value),
        }
    }

    fn __delitem__(&self, key: &V) -> R<()> {
        match Subscript::parse(key, "list")? {
            Subscript::Index(index) if self.remove_at(ops::from_end(index, self.len())).is_some() => {}
            Subscript::Index(_) => bail!(IndexError, "list assignment index out of range"),
            Subscript::Slice(bounds) => drop(self.delete_slice(bounds.within(self.len()))),
        }
        Ok(())
    }

    fn __add__(&self, other: &V) -> R<Ref<List>> {
        match other.downcast() {
            Some(other) => self.concat(other),
            None => bail!(TypeError, "can only concatenate list (not \"{}\") to list", other.class_name()),
        }
    }

    fn __iadd__(&self, other: &V) -> R<&List> {
        self.extend(other).map(|()| self)
    }

    #[name("__mul__")]
    #[name("__rmul__")]
    fn multiplied(&self, count: Repeats) -> R<Ref<List>> {
        self.repeat(count)
    }

    fn __imul__(&self, count: Repeats) -> R<&List> {
        self.replace_all(self.repeat(count)?.replace_all(Vec::new()));
        Ok(self)
    }

    /// The size that CPython reports for this many slots.
    fn __sizeof__(&self) -> usize {
        // SAFETY: the borrow ends here.
        40 + unsafe { self.items_mut() }.capacity() * size_of::<V>()
    }

    fn append(&self, object: V) {
        self.push(object);
    }

    #[name("extend")]
    fn extend_with(&self, iterable: &V) -> R<()> {
        self.extend(iterable)
    }

    fn insert(&self, index: isize, object: V) {
        self.insert_at(if index < 0 { self.len().saturating_add_signed(index) } else { index as usize }, object);
    }

    #[name("pop")]
    fn pop_at(&self, index: Option<isize>) -> R<V> {
        let item = index.map_or_else(|| self.pop(), |index| self.remove_at(ops::from_end(index as i64, self.len())));
        item.ok_or_else(|| match self.len() {
            0 => error!(IndexError, "pop from empty list"),
            _ => error!(IndexError, "pop index out of range"),
        })
    }

    fn remove(&self, value: &V) -> R<()> {
        let Some(index) = ops::position(self.iter(), value)? else {
            bail!(ValueError, "list.remove(x): x not in list")
        };
        self.remove_at(index);
        Ok(())
    }

    fn clear(&self) {
        self.replace_all(Vec::new());
    }

    fn copy(&self) -> Vec<V> {
        self.to_vec()
    }

    fn index(&self, value: &V, start: Option<Limit>, stop: Option<Limit>) -> R<usize> {
        match sequence::find(|index| self.get(index), self.len(), value, (start, stop))? {
            Some(index) => Ok(index),
            None => bail!(ValueError, "{} is not in list", ops::repr(value)?),
        }
    }

    fn count(&self, value: &V) -> R<usize> {
        sequence::count(self.iter(), value)
    }

    fn reverse(&self) {
        // SAFETY: nothing is dropped here.
        unsafe { self.items_mut() }.reverse();
    }

    fn sort(&self, #[keyword_only] key: Nullable<&V>, #[default(0)] reverse: i32) -> R<()> {
        // The list looks empty meanwhile, so nothing that a comparison does can reach the items.
        let mut items = self.replace_all(Vec::new());
        let outcome = super::sort(&mut items, key, reverse != 0);
        let intruders = self.replace_all(items);
        if outcome.is_ok() && intruders.capacity() != 0 {
            bail!(ValueError, "list modified during sort");
        }
        outcome
    }
}
