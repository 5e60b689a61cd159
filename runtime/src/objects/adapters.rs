//! The builtin iterators that draw on something else: `enumerate`, `zip`, `map`, `filter`, `reversed` and
//! `iter(callable, sentinel)`.

use std::cell::Cell;

use smallvec::SmallVec;

use super::protocol::{Shared, positional_for};
use crate::{
    Args, BinaryOp, Catch, Class, ClassDef, Field, Header, Kind, List, Object, R, Raised, Ref, Special, Tuple, V, args,
    bail, builtins, error, exc, name, object, ops, system,
};

pub static ENUMERATE: ClassDef = ClassDef::of::<Enumerate>("enumerate").subclassable().builtins(&[
    Enumerate::BUILTINS,
    Shared::ITERATOR,
    Shared::GENERIC,
]);
pub static ZIP: ClassDef = ClassDef::of::<Zip>("zip").subclassable().builtins(&[Zip::BUILTINS, Shared::ITERATOR]);
pub static MAP: ClassDef = ClassDef::of::<Map>("map").subclassable().builtins(&[Map::BUILTINS, Shared::ITERATOR]);
pub static FILTER: ClassDef =
    ClassDef::of::<Filter>("filter").subclassable().builtins(&[Filter::BUILTINS, Shared::ITERATOR]);
pub static REVERSED: ClassDef = ClassDef::of::<Reversed>("reversed").subclassable().builtins(&[
    Reversed::NEW,
    Reversed::BUILTINS,
    Shared::ITERATOR,
]);
pub static LIST_REVERSE_ITERATOR: ClassDef =
    ClassDef::of::<Reversed>("list_reverseiterator").builtins(&[Reversed::BUILTINS, Shared::ITERATOR]);
pub static CALLABLE_ITERATOR: ClassDef =
    ClassDef::of::<CallableIterator>("callable_iterator").builtins(&[CallableIterator::BUILTINS, Shared::ITERATOR]);

pub type Row = SmallVec<[V; 4]>;

/// An iterator for each iterable.
pub fn iterators(iterables: &[V]) -> R<Row> {
    iterables.iter().map(ops::iter).collect()
}

/// The next item of each iterator, up to the first that has ended.
#[inline]
fn next_row(iterators: &[V]) -> R<Row> {
    let mut row = Row::new();
    for iterator in iterators {
        let Some(item) = ops::next(iterator)? else { break };
        row.push(item);
    }
    Ok(row)
}

#[object(ENUMERATE)]
pub struct Enumerate {
    pub iterator: V,
    /// An exact int.
    pub next_index: Field,
}

impl Enumerate {
    pub fn new(iterator: V, next_index: i64) -> Ref<Enumerate> {
        Ref::new(Enumerate { header: Header::new(), iterator, next_index: Field::new(V::int(next_index)) })
    }
}

#[builtins]
impl Enumerate {
    fn __new__(class: &Class, #[keyword] iterable: &V, start: Option<&V>) -> R<Ref<Enumerate>> {
        let next_index = Field::new(start.map_or(Ok(V::int(0)), ops::index)?);
        Ok(Ref::with_class(class, Enumerate { header: Header::new(), iterator: ops::iter(iterable)?, next_index }))
    }

    fn __next__(&self) -> R<Option<V>> {
        let Some(item) = ops::next(&self.iterator)? else { return Ok(None) };
        let following = ops::binary(BinaryOp::Add, &self.next_index.get(), &V::int(1))?;
        Ok(Some((self.next_index.replace(following), item).into()))
    }

    fn __reduce__(&self) -> V {
        (self.class(), (&self.iterator, self.next_index.get())).into()
    }
}

#[object(ZIP)]
pub struct Zip {
    pub iterators: Row,
    pub is_strict: Cell<bool>,
}

impl Zip {
    pub fn new(iterators: &[V]) -> Ref<Zip> {
        Ref::new(Zip {
            header: Header::new(),
            iterators: iterators.iter().cloned().collect(),
            is_strict: Cell::new(false),
        })
    }

    /// The iterator at `ended` has no more items.
    fn finish(&self, ended: usize) -> R<Option<V>> {
        let uneven = |index: usize, how: &str| -> Raised {
            let others = if index == 1 { " 1".to_owned() } else { format!("s 1-{index}") };
            error!(ValueError, "zip() argument {} is {how} than argument{others}", index + 1)
        };
        if !self.is_strict.get() {
            return Ok(None);
        } else if ended > 0 {
            return Err(uneven(ended, "shorter"));
        }
        for (index, iterator) in self.iterators.iter().enumerate().skip(1) {
            if ops::next(iterator)?.is_some() {
                return Err(uneven(index, "longer"));
            }
        }
        Ok(None)
    }
}

#[builtins]
impl Zip {
    fn __new__(class: &Class, iterables: &[V], #[default(false)] strict: bool) -> R<Ref<Zip>> {
        let zip = Zip { header: Header::new(), iterators: iterators(iterables)?, is_strict: Cell::new(strict) };
        Ok(Ref::with_class(class, zip))
    }

    fn __next__(&self) -> R<Option<V>> {
        if let [first, second] = &*self.iterators {
            let Some(first) = ops::next(first)? else { return self.finish(0) };
            return ops::next(second)?.map_or_else(|| self.finish(1), |second| Ok(Some((first, second).into())));
        }
        let row = next_row(&self.iterators)?;
        if row.is_empty() || row.len() < self.iterators.len() {
            return self.finish(row.len());
        }
        Ok(Some(Tuple::from_exact(row.into_iter()).into()))
    }

    fn __reduce__(&self) -> V {
        let (class, iterators) = (self.class(), Tuple::from_slice(&self.iterators));
        if self.is_strict.get() { (class, iterators, true).into() } else { (class, iterators).into() }
    }

    fn __setstate__(&self, is_strict: bool) {
        self.is_strict.set(is_strict);
    }
}

#[object(MAP)]
pub struct Map {
    pub function: V,
    pub iterators: Row,
}

#[builtins]
impl Map {
    fn __new__(class: &Class, args: Args) -> R<Ref<Map>> {
        let Some((function, iterables @ [_, ..])) = positional_for(class, args)?.split_first() else {
            bail!(TypeError, "map() must have at least two arguments.");
        };
        let map = Map { header: Header::new(), function: function.clone(), iterators: iterators(iterables)? };
        Ok(Ref::with_class(class, map))
    }

    fn __next__(&self) -> R<Option<V>> {
        if let [iterator] = &*self.iterators {
            return ops::next(iterator)?.map(|item| ops::call(&self.function, &[item])).transpose();
        }
        let row = next_row(&self.iterators)?;
        (row.len() == self.iterators.len()).then(|| ops::call(&self.function, &row)).transpose()
    }

    fn __reduce__(&self) -> V {
        (self.class(), Tuple::from_vec([args![self.function], &self.iterators].concat())).into()
    }
}

#[object(FILTER)]
pub struct Filter {
    pub predicate: V,
    pub iterator: V,
}

/// The next item for which the truth of the predicate, or with `None` of the item itself, is `wanted`.
#[inline]
pub fn next_matching(iterator: &V, predicate: &V, wanted: bool) -> R<Option<V>> {
    while let Some(item) = ops::next(iterator)? {
        let truth =
            if predicate.is_none() { ops::truth(&item) } else { ops::truth(&ops::call(predicate, args![item])?) };
        if truth? == wanted {
            return Ok(Some(item));
        }
    }
    Ok(None)
}

#[builtins]
impl Filter {
    fn __new__(class: &Class, args: Args) -> R<Ref<Filter>> {
        let [predicate, iterable] = positional_for(class, args)? else {
            bail!(TypeError, "filter expected 2 arguments, got {}", args.positional().len());
        };
        let filter = Filter { header: Header::new(), predicate: predicate.clone(), iterator: ops::iter(iterable)? };
        Ok(Ref::with_class(class, filter))
    }

    fn __next__(&self) -> R<Option<V>> {
        next_matching(&self.iterator, &self.predicate, true)
    }

    fn __reduce__(&self) -> V {
        (self.class(), (&self.predicate, &self.iterator)).into()
    }
}

#[object(REVERSED)]
pub struct Reversed {
    /// `None` once it has ended.
    pub sequence: Field,
    /// One more than the next index.
    pub remaining: Cell<usize>,
}

impl Reversed {
    pub fn of_list(list: &List) -> Ref<Reversed> {
        Reversed::over(LIST_REVERSE_ITERATOR.class(), list.to_value(), list.len())
    }

    fn over(class: &Class, sequence: V, len: usize) -> Ref<Reversed> {
        Ref::with_class(
            class,
            Reversed { header: Header::new(), sequence: Field::new(sequence), remaining: Cell::new(len) },
        )
    }

    fn item(&self, sequence: &V, index: usize) -> R<Option<V>> {
        match sequence.downcast::<List>() {
            Some(list) if list.is_exact() || self.class().is(&LIST_REVERSE_ITERATOR) => Ok(list.get(index)),
            _ => ops::get_item(sequence, &index.into()).or_catch(&exc::IndexError),
        }
    }
}

#[builtins(NEW)]
impl Reversed {
    fn __new__(class: &Class, sequence: &V) -> R<V> {
        let is_sequence = sequence.kind() != Kind::Dict && sequence.class().special(Special::GetItem).is_some();
        match sequence.class().lookup(name!("__reversed__")) {
            Some(method) if !method.is_none() => ops::call_unbound(&method, args![sequence]),
            None if is_sequence => Ok(Reversed::over(class, sequence.clone(), ops::len(sequence)?).into()),
            _ => bail!(TypeError, "'{}' object is not reversible", sequence.class_name()),
        }
    }
}

#[builtins]
impl Reversed {
    fn __next__(&self) -> R<Option<V>> {
        // Zeroed first, so that a failure ends the iterator.
        let index = self.remaining.replace(0).checked_sub(1);
        let item = index.map_or(Ok(None), |index| self.item(&self.sequence.get(), index));
        match (&item, index) {
            (Ok(Some(_)), Some(index)) => self.remaining.set(index),
            _ => self.sequence.set(V::NONE),
        }
        item
    }

    fn __length_hint__(&self) -> R<usize> {
        let remaining = self.remaining.get();
        Ok(if remaining == 0 || ops::len(&self.sequence.get())? < remaining { 0 } else { remaining })
    }

    fn __reduce__(&self) -> V {
        let class = if self.class().is(&LIST_REVERSE_ITERATOR) { REVERSED.class() } else { self.class() };
        match self.sequence.get().non_none() {
            Some(sequence) => (class, (sequence,), self.remaining.get() as i64 - 1).into(),
            None => (class, (Tuple::empty(),)).into(),
        }
    }

    fn __setstate__(&self, index: isize) -> R<()> {
        let len = self.sequence.get().non_none().map_or(Ok(0), |sequence| ops::len(&sequence))?;
        self.remaining.set((index.saturating_add(1).max(0) as usize).min(len));
        Ok(())
    }
}

#[object(CALLABLE_ITERATOR)]
pub struct CallableIterator {
    /// The callable and the sentinel, until that has been seen.
    source: Field<Option<(V, V)>>,
}

impl CallableIterator {
    pub fn new(callable: V, sentinel: V) -> Ref<CallableIterator> {
        Ref::new(CallableIterator { header: Header::new(), source: Field::new(Some((callable, sentinel))) })
    }
}

#[builtins]
impl CallableIterator {
    fn __next__(&self) -> R<Option<V>> {
        let Some((callable, sentinel)) = self.source.get() else { return Ok(None) };
        match ops::call(&callable, &[]).or_catch(&exc::StopIteration)? {
            Some(item) if self.source.get().is_some() && !ops::equals(&sentinel, &item)? => return Ok(Some(item)),
            _ => self.source.set(None),
        }
        Ok(None)
    }

    fn __reduce__(&self) -> R<V> {
        let arguments = self.source.get().map_or_else(|| (Tuple::empty(),).into(), V::from);
        Ok((system::builtin(name!("iter"))?, arguments).into())
    }
}
