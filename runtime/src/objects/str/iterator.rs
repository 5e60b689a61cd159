//! The iterator over a string's characters.

use std::cell::Cell;

use crate::objects::iterator::reduce_indexed;
use crate::{ClassDef, Field, Header, Object, R, Ref, Str, V, builtins, name, object, system};

pub static STR_ITERATOR: ClassDef = ClassDef::of::<StrIterator>("str_iterator").builtins(&[StrIterator::BUILTINS]);
pub static ASCII_ITERATOR: ClassDef =
    ClassDef::of::<StrIterator>("str_ascii_iterator").builtins(&[StrIterator::BUILTINS]);

#[object(STR_ITERATOR)]
pub struct StrIterator {
    /// Dropped at the end.
    pub text: Field<Option<Ref<Str>>>,
    /// In bytes.
    pub offset: Cell<usize>,
}

impl StrIterator {
    pub fn new(text: &Str) -> Ref<StrIterator> {
        let class = if text.is_ascii() { &ASCII_ITERATOR } else { &STR_ITERATOR }.class();
        let (text, offset) = (Field::new(Some(text.to_ref())), Cell::new(0));
        Ref::with_class(class, StrIterator { header: Header::new(), text, offset })
    }

    #[inline(always)]
    pub fn step(&self) -> Option<V> {
        // SAFETY: the borrow ends before the field is set.
        let (text, offset) = (unsafe { self.text.peek() }.as_ref()?, self.offset.get());
        if offset == text.size() {
            self.text.set(None);
            return None;
        }
        let character = text.char_at_offset(offset);
        self.offset.set(offset + character.size());
        Some(character.into())
    }
}

#[builtins]
impl StrIterator {
    fn __iter__(this: &V) -> &V {
        this
    }

    fn __next__(&self) -> R<Option<V>> {
        Ok(self.step())
    }

    fn __length_hint__(&self) -> usize {
        self.text.get().map_or(0, |text| text.len() - text.index_at(self.offset.get()))
    }

    fn __reduce__(&self) -> R<V> {
        match self.text.get() {
            Some(text) => reduce_indexed(text.to_value(), text.index_at(self.offset.get())),
            None => Ok((system::builtin(name!("iter"))?, ("",)).into()),
        }
    }

    fn __setstate__(&self, index: isize) {
        self.text.get().inspect(|text| self.offset.set(text.offset((index.max(0) as usize).min(text.len()))));
    }
}
