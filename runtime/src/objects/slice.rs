//! `slice`, and how bounds select the items of a sequence.

use std::ops::Range;

use crate::{
    BinaryOp, Class, ClassDef, CompareOp, Header, Object, R, Ref, Special, Str, Tuple, V, bail, builtins, object, ops,
    rich_comparisons,
};

pub static SLICE: ClassDef =
    ClassDef::of::<Slice>("slice").unhashable().builtins(&[Slice::BUILTINS, Slice::COMPARISONS]);

#[object(SLICE, Slice)]
pub struct Slice {
    pub start: V,
    pub stop: V,
    pub step: V,
}

/// A slice's bounds as machine integers. Working them out can run Python code, so it comes before taking a length.
#[derive(Clone, Copy)]
pub struct Bounds {
    start: Option<isize>,
    stop: Option<isize>,
    step: isize,
}

/// The `len` indices from `start`, `step` apart.
#[derive(Clone, Copy)]
pub struct Selection {
    pub start: isize,
    pub stop: isize,
    pub step: isize,
    pub len: usize,
}

impl Slice {
    pub fn new(start: V, stop: V, step: V) -> Ref<Slice> {
        Ref::new(Slice { header: Header::new(), start, stop, step })
    }

    pub fn bounds(&self) -> R<Bounds> {
        let step = bound(&self.step)?.unwrap_or(1).max(-isize::MAX);
        if step == 0 {
            bail!(ValueError, "slice step cannot be zero");
        }
        Ok(Bounds { start: bound(&self.start)?, stop: bound(&self.stop)?, step })
    }
}

/// `None`, or an index clamped to the machine's range.
#[inline]
pub fn bound(value: &V) -> R<Option<isize>> {
    if let Some(small) = value.as_small_int() {
        return Ok(Some(small as isize));
    }
    if value.is_none() {
        return Ok(None);
    }
    if value.as_int().is_none() && value.class().special(Special::Index).is_none() {
        bail!(TypeError, "slice indices must be integers or None or have an __index__ method");
    }
    let index = ops::index(value)?;
    let index = index.as_int().expect("an index is an int");
    Ok(Some(index.fit().unwrap_or(if index.is_negative() { isize::MIN } else { isize::MAX })))
}

impl Bounds {
    /// `[start:stop]`, if both are `None` or immediate ints.
    #[inline(always)]
    pub fn simple(start: &V, stop: &V) -> Option<Bounds> {
        let bound =
            |value: &V| if value.is_none() { Some(None) } else { value.as_small_int().map(|n| Some(n as isize)) };
        Some(Bounds { start: bound(start)?, stop: bound(stop)?, step: 1 })
    }

    #[inline(always)]
    pub fn within(self, len: usize) -> Selection {
        let (len, step) = (len as isize, self.step);
        let (low, high) = if step > 0 { (0, len) } else { (-1, len - 1) };
        let clamp = |index: isize| if index < 0 { (index + len).max(low) } else { index.min(high) };
        let (first, last) = if step > 0 { (low, high) } else { (high, low) };
        let (start, stop) = (self.start.map_or(first, clamp), self.stop.map_or(last, clamp));
        let span = (if step > 0 { stop - start } else { start - stop }).max(0) as usize;
        Selection { start, stop, step, len: if step == 1 { span } else { span.div_ceil(step.unsigned_abs()) } }
    }
}

impl Selection {
    /// The indices, if the step is 1.
    #[inline(always)]
    pub fn contiguous(self) -> Option<Range<usize>> {
        (self.step == 1).then(|| self.start as usize..self.start as usize + self.len)
    }

    /// Copies the selected items of `source` to `target`, which is as long as the selection.
    pub fn gather<T: Copy>(self, source: &[T], target: &mut [T]) {
        if self.step == -1 && self.len > 0 {
            target.copy_from_slice(&source[self.start as usize + 1 - self.len..][..self.len]);
            target.reverse();
        } else {
            target.iter_mut().zip(self.indices()).for_each(|(slot, index)| *slot = source[index]);
        }
    }

    pub fn indices(self) -> impl ExactSizeIterator<Item = usize> + DoubleEndedIterator + Clone {
        (0..self.len).map(move |count| (self.start + count as isize * self.step) as usize)
    }
}

impl Slice {
    /// `slice.indices`: the start, stop and step within `len`, as ints of any size.
    pub fn exact_indices(&self, len: &V) -> R<[V; 3]> {
        let index = |value: &V| match value {
            _ if value.is_none() => Ok(None),
            _ if ops::has_index(value) => ops::index(value).map(Some),
            _ => bound(value).map(|_| None),
        };
        let (zero, step) = (V::int(0), index(&self.step)?.unwrap_or(V::int(1)));
        if step.is(&zero) {
            bail!(ValueError, "slice step cannot be zero");
        }
        let is_backward = ops::less_than(&step, &zero)?;
        let low = V::int(-i64::from(is_backward));
        let high = ops::binary(BinaryOp::Add, len, &low)?;
        let clamp = |value: &V, default: &V| -> R<V> {
            let Some(mut index) = index(value)? else { return Ok(default.clone()) };
            if ops::less_than(&index, &zero)? {
                index = ops::binary(BinaryOp::Add, &index, len)?;
            }
            let above = if ops::less_than(&index, &low)? { &low } else { &index };
            Ok(if ops::less_than(&high, above)? { &high } else { above }.clone())
        };
        let (first, last) = if is_backward { (&high, &low) } else { (&low, &high) };
        Ok([clamp(&self.start, first)?, clamp(&self.stop, last)?, step])
    }

    fn parts(&self) -> [&V; 3] {
        [&self.start, &self.stop, &self.step]
    }
}

fn compare(op: CompareOp, left: &Slice, right: &V) -> R<V> {
    let Some(right) = right.downcast::<Slice>() else { return Ok(V::NOT_IMPLEMENTED) };
    ops::compare_sequences(op, left.parts().into_iter(), right.parts().into_iter())
}

rich_comparisons!(Slice, &Slice, compare);

#[builtins]
impl Slice {
    fn __new__(_class: &Class, first: V, stop: Option<V>, step: Option<V>) -> Ref<Slice> {
        match stop {
            Some(stop) => Slice::new(first, stop, step.into()),
            None => Slice::new(V::NONE, first, V::NONE),
        }
    }

    fn __repr__(&self) -> R<Ref<Str>> {
        super::sequence::show("slice(", self.parts(), ")")
    }

    fn __reduce__(&self) -> V {
        (self.class(), (&self.start, &self.stop, &self.step)).into()
    }

    fn indices(&self, len: &V) -> R<Ref<Tuple>> {
        let len = ops::index(len)?;
        if ops::less_than(&len, &V::int(0))? {
            bail!(ValueError, "length should not be negative");
        }
        self.exact_indices(&len).map(Tuple::from_array)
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
