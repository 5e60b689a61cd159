//! The Python methods of `range`. They work on ints of any size.

use super::Range;
use crate::objects::iterator::RangeIterator;
use crate::objects::protocol::Shared;
use crate::objects::sequence;
use crate::{
    BinaryOp, Class, ClassDef, CompareOp, Def, Field, Header, Kind, Object, R, Ref, Slice, Str, V, bail, builtins,
    name, object, ops, rich_comparisons, system,
};

pub(super) const METHODS: &[&[Def]] = &[Range::BUILTINS, Range::COMPARISONS];

static LONG_RANGE_ITERATOR: ClassDef =
    ClassDef::of::<LongRangeIterator>("longrange_iterator").builtins(&[LongRangeIterator::BUILTINS, Shared::ITERATOR]);

fn is_negative(int: &V) -> bool {
    int.as_int().is_some_and(|int| int.is_negative())
}

fn is_zero(int: &V) -> bool {
    int.as_small_int() == Some(0)
}

fn negated(int: &V) -> R<V> {
    ops::unary(crate::UnaryOp::Neg, int)
}

impl Range {
    /// How many items there are, as an int.
    pub fn length(&self) -> R<V> {
        let overshoot = ops::binary(BinaryOp::Sub, &self.start, &self.stop)?;
        let length = negated(&ops::binary(BinaryOp::FloorDiv, &overshoot, &self.step)?)?;
        Ok(if is_negative(&length) { V::int(0) } else { length })
    }

    /// The item at an index, which may be out of range.
    fn at(&self, index: &V) -> R<V> {
        ops::binary(BinaryOp::Add, &self.start, &ops::binary(BinaryOp::Mul, index, &self.step)?)
    }

    fn index_of(&self, wanted: &V) -> R<Option<V>> {
        if !matches!(wanted.exact_kind(), Kind::SmallInt | Kind::Int | Kind::Bool) {
            let (iterator, mut index) = (self.__iter__(), 0);
            while let Some(item) = ops::next(&iterator)? {
                if ops::equals(&item, wanted)? {
                    return Ok(Some(V::int(index)));
                }
                index += 1;
            }
            return Ok(None);
        }
        let offset = ops::binary(BinaryOp::Sub, wanted, &self.start)?;
        let index = ops::binary(BinaryOp::FloorDiv, &offset, &self.step)?;
        let is_before_stop = ops::plain_order(wanted, &self.stop)
            .flatten()
            .is_some_and(|order| if is_negative(&self.step) { order.is_gt() } else { order.is_lt() });
        let is_on_step = is_zero(&ops::binary(BinaryOp::Mod, &offset, &self.step)?);
        Ok((is_before_stop && is_on_step && !is_negative(&index)).then_some(index))
    }

    /// The length, start and step, with `None` for those that make no difference to the items.
    fn identity(&self) -> R<V> {
        let length = self.length()?;
        let (has_start, has_step) = (!is_zero(&length), !matches!(length.as_small_int(), Some(0 | 1)));
        Ok((length, has_start.then_some(&self.start), has_step.then_some(&self.step)).into())
    }
}

fn compare(op: CompareOp, left: &Range, right: &V) -> R<V> {
    let Some(right) = right.downcast::<Range>() else { return Ok(V::NOT_IMPLEMENTED) };
    ops::compare(op, &left.identity()?, &right.identity()?)
}

rich_comparisons!(Range, &Range, compare; Eq __eq__ Ne __ne__);

#[builtins]
impl Range {
    fn __new__(_class: &Class, first: &V, stop: Option<&V>, step: Option<&V>) -> R<Ref<Range>> {
        let first = ops::index(first)?;
        let Some(stop) = stop else { return Ok(Range::new(V::int(0), first, V::int(1))) };
        let (stop, step) = (ops::index(stop)?, step.map_or(Ok(V::int(1)), ops::index)?);
        if is_zero(&step) {
            bail!(ValueError, "range() arg 3 must not be zero");
        }
        Ok(Range::new(first, stop, step))
    }

    fn __repr__(&self) -> R<Ref<Str>> {
        let shown = if self.step.as_small_int() == Some(1) { 2 } else { 3 };
        sequence::show("range(", [&self.start, &self.stop, &self.step].into_iter().take(shown), ")")
    }

    fn __hash__(&self) -> R<i64> {
        ops::hash(&self.identity()?)
    }

    fn __len__(&self) -> R<isize> {
        ops::to_machine_int(&self.length()?, "ssize_t")
    }

    fn __bool__(&self) -> R<bool> {
        Ok(!is_zero(&self.length()?))
    }

    fn __iter__(&self) -> V {
        match self.small() {
            Some((start, stop, step)) => RangeIterator::new(start, stop, step).into(),
            None => Ref::new(LongRangeIterator { header: Header::new(), rest: Field::new(self.to_ref()) }).into(),
        }
    }

    fn __reversed__(&self) -> R<V> {
        let last = self.at(&ops::binary(BinaryOp::Sub, &self.length()?, &V::int(1))?)?;
        Ok(Range::new(last, self.at(&V::int(-1))?, negated(&self.step)?).__iter__())
    }

    fn __contains__(&self, item: &V) -> R<bool> {
        Ok(self.index_of(item)?.is_some())
    }

    fn __getitem__(&self, key: &V) -> R<V> {
        let length = self.length()?;
        if let Some(slice) = key.downcast::<Slice>() {
            let [start, stop, step] = slice.exact_indices(&length)?;
            let step = ops::binary(BinaryOp::Mul, &step, &self.step)?;
            return Ok(Range::new(self.at(&start)?, self.at(&stop)?, step).into());
        } else if !ops::has_index(key) {
            bail!(TypeError, "range indices must be integers or slices, not {}", key.class_name());
        }
        let index = ops::index(key)?;
        let index = if is_negative(&index) { ops::binary(BinaryOp::Add, &index, &length)? } else { index };
        if is_negative(&index) || !ops::less_than(&index, &length)? {
            bail!(IndexError, "range object index out of range");
        }
        self.at(&index)
    }

    fn __reduce__(&self) -> V {
        (self.class(), (&self.start, &self.stop, &self.step)).into()
    }

    fn count(&self, item: &V) -> R<i64> {
        if item.as_int().is_some() && item.exact_kind().is_atom() {
            return Ok(self.index_of(item)?.is_some().into());
        }
        let mut count = 0;
        ops::for_each(&self.borrowed(), |own| ops::equals(&own, item).map(|is_equal| count += i64::from(is_equal)))?;
        Ok(count)
    }

    fn index(&self, item: &V) -> R<V> {
        match self.index_of(item)? {
            Some(index) => Ok(index),
            None if item.as_int().is_some() => bail!(ValueError, "{} is not in range", ops::repr(item)?),
            None => bail!(ValueError, "sequence.index(x): x not in sequence"),
        }
    }

    #[getter]
    fn start(&self) -> &V {
        &self.start
    }

    #[getter]
    fn stop(&self) -> &V {
        &self.stop
    }

    #[getter]
    fn step(&self) -> &V {
        &self.step
    }
}

/// Iterates over a range whose bounds are not all immediate.
#[object(LONG_RANGE_ITERATOR)]
struct LongRangeIterator {
    rest: Field<Ref<Range>>,
}

#[builtins]
impl LongRangeIterator {
    fn __next__(&self) -> R<Option<V>> {
        let rest = self.rest.get();
        let (low, high) = if is_negative(&rest.step) { (&rest.stop, &rest.start) } else { (&rest.start, &rest.stop) };
        if !ops::less_than(low, high)? {
            return Ok(None);
        }
        self.rest.set(Range::new(rest.at(&V::int(1))?, rest.stop.clone(), rest.step.clone()));
        Ok(Some(rest.start.clone()))
    }

    fn __length_hint__(&self) -> R<V> {
        self.rest.get().length()
    }

    fn __reduce__(&self) -> R<V> {
        Ok((system::builtin(name!("iter"))?, (self.rest.get(),)).into())
    }
}
