//! `list`.

mod methods;
mod sort;
mod timsort;

use std::cell::UnsafeCell;

pub use sort::sort;

use crate::class::ClassFlags;
use crate::{Class, ClassDef, Header, Ref, Trace, V, Visitor, object};

pub static LIST: ClassDef = ClassDef::of::<List>("list")
    .subclassable()
    .unhashable()
    .flags(ClassFlags::SEQUENCE | ClassFlags::MATCH_SELF)
    .builtins(methods::METHODS);

#[object(LIST, List, manual_trace)]
pub struct List {
    items: UnsafeCell<Vec<V>>,
}

impl Drop for List {
    /// From last to first, as in CPython.
    #[inline]
    fn drop(&mut self) {
        self.items.get_mut().drain(..).rev().for_each(drop);
    }
}

impl List {
    pub const VEC_OFFSET: usize = std::mem::offset_of!(List, items);

    #[inline(always)]
    pub fn new(items: Vec<V>) -> Ref<List> {
        Ref::new(List { header: Header::new(), items: UnsafeCell::new(items) })
    }

    pub fn with_class(class: &Class, items: Vec<V>) -> Ref<List> {
        Ref::with_class(class, List { header: Header::new(), items: UnsafeCell::new(items) })
    }

    /// # Safety
    /// While the borrow lasts, no Python code runs (so no value is dropped) and the list is not borrowed again.
    #[inline(always)]
    #[expect(clippy::mut_from_ref, reason = "the caller promises exclusive use")]
    pub unsafe fn items_mut(&self) -> &mut Vec<V> {
        // SAFETY: the caller's promise.
        unsafe { &mut *self.items.get() }
    }

    /// # Safety
    /// While the borrow lasts, no Python code runs and the list is not changed.
    #[inline(always)]
    pub unsafe fn items(&self) -> &[V] {
        // SAFETY: the caller's promise.
        unsafe { &*self.items.get() }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        // SAFETY: the borrow ends here.
        unsafe { self.items() }.len()
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> Option<V> {
        // SAFETY: cloning runs no Python code.
        unsafe { self.items() }.get(index).cloned()
    }

    /// Returns the old item, or gives `value` back if there is no such index.
    #[inline(always)]
    pub fn replace(&self, index: usize, value: V) -> Result<V, V> {
        // SAFETY: nothing is dropped here.
        match unsafe { self.items_mut() }.get_mut(index) {
            Some(item) => Ok(std::mem::replace(item, value)),
            None => Err(value),
        }
    }

    #[inline(always)]
    pub fn push(&self, value: V) {
        // SAFETY: nothing is dropped here.
        unsafe { self.items_mut() }.push(value);
    }

    #[inline(always)]
    pub fn pop(&self) -> Option<V> {
        // SAFETY: nothing is dropped here.
        unsafe { self.items_mut() }.pop()
    }

    /// Returns the old items.
    pub fn replace_all(&self, items: Vec<V>) -> Vec<V> {
        // SAFETY: nothing is dropped here.
        std::mem::replace(unsafe { self.items_mut() }, items)
    }

    pub fn to_vec(&self) -> Vec<V> {
        // SAFETY: cloning runs no Python code.
        unsafe { self.items() }.to_vec()
    }

    /// Follows an index, as Python's iterator does, so the list may change meanwhile.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = V> {
        (0..).map_while(|index| self.get(index))
    }

    /// Appends the items of any iterable.
    pub fn extend(&self, iterable: &V) -> crate::R<()> {
        if let Some(tuple) = iterable.exact::<crate::Tuple>() {
            // SAFETY: cloning runs no Python code.
            unsafe { self.items_mut() }.extend_from_slice(tuple.items());
        } else if let Some(other) = iterable.exact::<List>() {
            // SAFETY: cloning runs no Python code, and two borrows are made only of different lists.
            unsafe {
                self.items_mut().try_reserve(other.len())?;
                if std::ptr::eq(self, other) {
                    self.items_mut().extend_from_within(..);
                } else {
                    self.items_mut().extend_from_slice(other.items());
                }
            }
        } else if self.is_empty() && crate::ops::runs_no_python(iterable) {
            self.replace_all(crate::ops::collect(iterable)?);
        } else if iterable.bits() == crate::Object::address(self) as u64 {
            self.to_vec().into_iter().for_each(|item| self.push(item));
        } else {
            crate::ops::for_each(iterable, |item| {
                self.push(item);
                Ok(())
            })?;
        }
        Ok(())
    }
}

impl Trace for List {
    fn trace(&self, visit: &mut Visitor<'_>) {
        // SAFETY: tracing runs no Python code.
        unsafe { self.items() }.trace(visit);
    }
}
