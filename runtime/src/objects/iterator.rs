//! The iterators that loops step without a call: over a range, a list and a tuple.

use std::cell::Cell;

use crate::{ClassDef, Field, Header, List, R, Ref, Tuple, V, builtins, exc, name, object, ops, system};

pub static RANGE_ITERATOR: ClassDef =
    ClassDef::of::<RangeIterator>("range_iterator").builtins(&[RangeIterator::BUILTINS]);
pub static LIST_ITERATOR: ClassDef = ClassDef::of::<ListIterator>("list_iterator").builtins(&[ListIterator::BUILTINS]);
pub static TUPLE_ITERATOR: ClassDef =
    ClassDef::of::<TupleIterator>("tuple_iterator").builtins(&[TupleIterator::BUILTINS]);
pub static ITEM_ITERATOR: ClassDef = ClassDef::of::<ItemIterator>("iterator").builtins(&[ItemIterator::BUILTINS]);

/// What `__reduce__` gives for an iterator at `index` in `sequence`, which is `None` once it has ended.
pub fn reduce_indexed(sequence: V, index: usize) -> R<V> {
    let iter = system::builtin(name!("iter"))?;
    Ok(if sequence.is_none() { (iter, (Tuple::empty(),)).into() } else { (iter, (sequence,), index).into() })
}

/// The start, stop and step are in the range of immediate ints, so stepping cannot overflow.
#[object(RANGE_ITERATOR, RangeIterator)]
pub struct RangeIterator {
    pub next: Cell<i64>,
    pub stop: i64,
    pub step: i64,
}

impl RangeIterator {
    #[inline]
    pub fn new(start: i64, stop: i64, step: i64) -> Ref<RangeIterator> {
        Ref::new(RangeIterator { header: Header::new(), next: Cell::new(start), stop, step })
    }

    #[inline(always)]
    pub fn step(&self) -> Option<V> {
        let next = self.next.get();
        let is_within = if self.step > 0 { next < self.stop } else { next > self.stop };
        is_within.then(|| {
            self.next.set(next + self.step);
            V::int(next)
        })
    }
}

#[builtins]
impl RangeIterator {
    fn __iter__(this: &V) -> &V {
        this
    }

    fn __next__(&self) -> R<Option<V>> {
        Ok(self.step())
    }

    fn __length_hint__(&self) -> i128 {
        let span = (i128::from(self.stop) - i128::from(self.next.get())) * i128::from(self.step.signum());
        (span.max(0) as u128).div_ceil(self.step.unsigned_abs().into()) as i128
    }

    fn __reduce__(&self) -> R<V> {
        let rest = crate::Range::new(self.next.get().into(), self.stop.into(), self.step.into());
        Ok((system::builtin(name!("iter"))?, (rest,)).into())
    }
}

macro_rules! indexed_iterator {
    ($name:ident, $def:ident, $sequence:ty, |$items:ident, $index:ident| $get:expr) => {
        #[object($def, $name)]
        pub struct $name {
            /// Dropped at the end, so that the iterator stays ended.
            pub sequence: Field<Option<Ref<$sequence>>>,
            pub index: Cell<usize>,
        }

        impl $name {
            #[inline]
            pub fn new(sequence: Ref<$sequence>, index: usize) -> Ref<$name> {
                Ref::new($name { header: Header::new(), sequence: Field::new(Some(sequence)), index: Cell::new(index) })
            }

            #[inline(always)]
            pub fn step(&self) -> Option<V> {
                // SAFETY: the borrow ends before the field is set.
                let ($items, $index) = (unsafe { self.sequence.peek() }.as_ref()?, self.index.get());
                let item = $get;
                if item.is_some() {
                    self.index.set($index + 1)
                } else {
                    self.sequence.set(None)
                }
                item
            }
        }

        #[builtins]
        impl $name {
            fn __iter__(this: &V) -> &V {
                this
            }

            fn __next__(&self) -> R<Option<V>> {
                Ok(self.step())
            }

            fn __length_hint__(&self) -> usize {
                self.sequence.get().map_or(0, |sequence| sequence.len().saturating_sub(self.index.get()))
            }

            fn __reduce__(&self) -> R<V> {
                reduce_indexed(self.sequence.get().into(), self.index.get())
            }

            fn __setstate__(&self, index: isize) {
                self.index.set((index.max(0) as usize).min(self.sequence.get().map_or(0, |sequence| sequence.len())));
            }
        }
    };
}

indexed_iterator!(ListIterator, LIST_ITERATOR, List, |list, index| list.get(index));
indexed_iterator!(TupleIterator, TUPLE_ITERATOR, Tuple, |tuple, index| tuple.items().get(index).cloned());

/// Iterates over an object that has only `__getitem__`.
#[object(ITEM_ITERATOR)]
pub struct ItemIterator {
    sequence: Field,
    index: Cell<usize>,
}

impl ItemIterator {
    pub fn new(sequence: V) -> Ref<ItemIterator> {
        Ref::new(ItemIterator { header: Header::new(), sequence: Field::new(sequence), index: Cell::new(0) })
    }
}

#[builtins]
impl ItemIterator {
    fn __iter__(this: &V) -> &V {
        this
    }

    fn __next__(&self) -> R<Option<V>> {
        let Some(sequence) = self.sequence.get().non_none() else { return Ok(None) };
        match ops::get_item(&sequence, &self.index.get().into()) {
            Ok(item) => {
                self.index.update(|index| index + 1);
                Ok(Some(item))
            }
            Err(raised) => {
                raised.catch(&exc::IndexError).or_else(|raised| raised.catch(&exc::StopIteration))?;
                self.sequence.take();
                Ok(None)
            }
        }
    }

    fn __length_hint__(&self) -> R<V> {
        match self.sequence.get().non_none() {
            None => Ok(V::int(0)),
            Some(sequence) if sequence.class().special(crate::Special::Len).is_none() => Ok(V::NOT_IMPLEMENTED),
            Some(sequence) => Ok(ops::len(&sequence)?.saturating_sub(self.index.get()).into()),
        }
    }

    fn __reduce__(&self) -> R<V> {
        reduce_indexed(self.sequence.get(), self.index.get())
    }

    fn __setstate__(&self, index: isize) {
        self.index.set(index.max(0) as usize);
    }
}
