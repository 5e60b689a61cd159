//! The arguments of a call, which are passed without building a tuple or a dict.

use crate::{Borrowed, Dict, R, Ref, Str, Tuple, V, bail};

/// Borrowed values, of which the last are named by `names`.
#[derive(Clone, Copy)]
pub struct Args<'a> {
    values: &'a [V],
    names: Option<&'a Tuple>,
}

impl<'a> Args<'a> {
    #[inline(always)]
    pub fn new(values: &'a [V]) -> Args<'a> {
        Args { values, names: None }
    }

    /// `names` holds a distinct string for each of the last values.
    #[inline(always)]
    pub fn with_names(values: &'a [V], names: Option<&'a Tuple>) -> Args<'a> {
        debug_assert!(names.is_none_or(|names| names.len() <= values.len()));
        Args { values, names }
    }

    /// # Safety
    /// `values` points at `count` values that live for `'a`.
    #[inline(always)]
    pub unsafe fn from_raw(values: *const V, count: usize, names: Option<&'a Tuple>) -> Args<'a> {
        // SAFETY: the caller's promise.
        Args { values: unsafe { std::slice::from_raw_parts(values, count) }, names }
    }

    /// The positional values, then the keyword ones.
    #[inline(always)]
    pub fn values(self) -> &'a [V] {
        self.values
    }

    #[inline(always)]
    pub fn names(self) -> Option<&'a Tuple> {
        self.names
    }

    #[inline(always)]
    pub fn positional(self) -> &'a [V] {
        self.names.map_or(self.values, |names| &self.values[..self.values.len() - names.len()])
    }

    #[inline(always)]
    pub fn has_keywords(self) -> bool {
        self.names.is_some_and(|names| !names.is_empty())
    }

    #[inline]
    pub fn keywords(self) -> impl Iterator<Item = (&'a Str, &'a V)> {
        let names = self.names.map_or(&[][..], Tuple::items).iter();
        names.map(|name| name.downcast().expect("keywords are strings")).zip(&self.values[self.positional().len()..])
    }

    pub fn keyword(self, wanted: &str) -> Option<&'a V> {
        self.keywords().find(|(name, _)| name.bytes() == wanted.as_bytes()).map(|(_, value)| value)
    }

    pub fn keywords_dict(self) -> Ref<Dict> {
        let dict = Dict::with_capacity(self.names.map_or(0, Tuple::len));
        self.keywords().for_each(|(name, value)| dict.set_str(name, value.clone()));
        dict
    }

    /// The positional arguments of a callee that takes no others.
    pub fn only_positional(self, callee: &str) -> R<&'a [V]> {
        if self.has_keywords() {
            bail!(TypeError, "{callee}() takes no keyword arguments");
        }
        Ok(self.values)
    }

    #[inline(always)]
    pub fn split_first(self) -> Option<(&'a V, Args<'a>)> {
        let first = self.positional().first()?;
        Some((first, Args { values: &self.values[1..], names: self.names }))
    }

    /// Runs `call` with `first` in front of these arguments.
    #[inline]
    pub fn prepended<T>(self, first: &V, call: impl FnOnce(Args<'_>) -> T) -> T {
        const USUAL: usize = 6;
        let (mut few, many);
        let values = if self.values.len() < USUAL {
            few = [first.borrowed(); USUAL];
            // Each by its own test, so that this does not become a call to `memcpy`.
            (1..USUAL).for_each(|index| few[index] = self.values.get(index - 1).unwrap_or(first).borrowed());
            &few[..=self.values.len()]
        } else {
            many = std::iter::once(first).chain(self.values).map(V::borrowed).collect::<Vec<_>>();
            &many
        };
        call(Args { values: Borrowed::values(values), names: self.names })
    }
}
