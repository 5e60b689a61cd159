//! Iterators over a dict's keys, values and items, in either direction.

use std::cell::Cell;

use super::Dict;
use crate::objects::protocol::Shared;
use crate::{ClassDef, Def, Field, Header, Object, R, Raised, Ref, V, builtins, error, name, object, system};

const METHODS: &[&[Def]] = &[DictIterator::BUILTINS, Shared::ITERATOR];

const fn iterator_class(name: &'static str) -> ClassDef {
    ClassDef::of::<DictIterator>(name).builtins(METHODS)
}

pub static DICT_KEY_ITERATOR: ClassDef = iterator_class("dict_keyiterator");
pub static DICT_VALUE_ITERATOR: ClassDef = iterator_class("dict_valueiterator");
pub static DICT_ITEM_ITERATOR: ClassDef = iterator_class("dict_itemiterator");
static REVERSE_KEY_ITERATOR: ClassDef = iterator_class("dict_reversekeyiterator");
static REVERSE_VALUE_ITERATOR: ClassDef = iterator_class("dict_reversevalueiterator");
static REVERSE_ITEM_ITERATOR: ClassDef = iterator_class("dict_reverseitemiterator");

/// What a view or an iterator takes from each entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Keys,
    Values,
    Items,
}

impl Part {
    #[inline(always)]
    pub fn at(self, dict: &Dict, position: usize) -> V {
        match self {
            Part::Keys => dict.key_at(position),
            Part::Values => dict.value_at(position),
            Part::Items => (dict.key_at(position), dict.value_at(position)).into(),
        }
    }
}

#[object(DICT_KEY_ITERATOR)]
pub struct DictIterator {
    /// Dropped at the end, so that the iterator stays ended.
    pub dict: Field<Option<Ref<Dict>>>,
    /// Where the search for the next entry starts, or in reverse, ends.
    pub position: Cell<usize>,
    /// The dict's length, which must not change.
    pub len: Cell<usize>,
    pub remaining: Cell<usize>,
    #[untraced]
    pub part: Part,
    pub is_reversed: bool,
}

impl DictIterator {
    #[inline]
    pub fn new(dict: &Dict, part: Part) -> Ref<DictIterator> {
        let class = [&DICT_KEY_ITERATOR, &DICT_VALUE_ITERATOR, &DICT_ITEM_ITERATOR][part as usize];
        DictIterator::starting(class, dict, part, false)
    }

    pub fn reversed(dict: &Dict, part: Part) -> Ref<DictIterator> {
        let class = [&REVERSE_KEY_ITERATOR, &REVERSE_VALUE_ITERATOR, &REVERSE_ITEM_ITERATOR][part as usize];
        DictIterator::starting(class, dict, part, true)
    }

    #[inline]
    fn starting(class: &'static ClassDef, dict: &Dict, part: Part, is_reversed: bool) -> Ref<DictIterator> {
        let iterator = DictIterator {
            header: Header::new(),
            dict: Field::new(Some(dict.to_ref())),
            position: Cell::new(if is_reversed { dict.end() } else { dict.first_position() }),
            len: Cell::new(dict.len()),
            remaining: Cell::new(dict.len()),
            part,
            is_reversed,
        };
        Ref::with_class(class.class(), iterator)
    }

    #[inline]
    pub fn step(&self) -> R<Option<V>> {
        // SAFETY: the borrow is not used once the field has been set.
        let Some(dict) = (unsafe { self.dict.peek() }) else { return Ok(None) };
        if dict.len() != self.len.get() {
            return Err(self.resized());
        }
        let from = self.position.get();
        let found = if self.is_reversed { dict.previous_position(from) } else { dict.next_position(from) };
        let Some((position, remaining)) = found.zip(self.remaining.get().checked_sub(1)) else {
            self.dict.set(None);
            return found.map_or(Ok(None), |_| Err(error!(RuntimeError, "dictionary keys changed during iteration")));
        };
        self.position.set(position + usize::from(!self.is_reversed));
        self.remaining.set(remaining);
        Ok(Some(self.part.at(dict, position)))
    }

    /// A forward step that gives where the key and the value are. It does nothing at the end or after a change.
    #[inline]
    pub(crate) fn step_in_place(&self) -> Option<std::ptr::NonNull<V>> {
        // SAFETY: the field is not set here.
        let dict = unsafe { self.dict.peek() }.as_ref().filter(|dict| dict.len() == self.len.get())?;
        let (position, remaining) = (dict.next_position(self.position.get())?, self.remaining.get().checked_sub(1)?);
        self.position.set(position + 1);
        self.remaining.set(remaining);
        Some((&dict.table().entries()[position].key).into())
    }

    #[cold]
    fn resized(&self) -> Raised {
        self.len.set(usize::MAX);
        error!(RuntimeError, "dictionary changed size during iteration")
    }
}

#[builtins]
impl DictIterator {
    fn __next__(&self) -> R<Option<V>> {
        self.step()
    }

    fn __length_hint__(&self) -> usize {
        self.dict.get().filter(|dict| dict.len() == self.len.get()).map_or(0, |_| self.remaining.get())
    }

    fn __reduce__(&self) -> R<V> {
        let saved = (self.dict.get(), self.position.get(), self.remaining.get());
        let rest = std::iter::from_fn(|| self.step().transpose()).collect::<R<Vec<V>>>();
        self.dict.set(saved.0);
        self.position.set(saved.1);
        self.remaining.set(saved.2);
        Ok((system::builtin(name!("iter"))?, (rest?,)).into())
    }
}
