//! The Python methods of `tuple`.

use super::{TUPLE, Tuple};
use crate::objects::iterator::TupleIterator;
use crate::objects::protocol::{Shared, optional_argument, positional_for};
use crate::objects::sequence::{self, Limit, Repeats, Subscript};
use crate::{Args, Class, CompareOp, Def, Object, R, Ref, Str, V, bail, builtins, error, ops, rich_comparisons};

pub(super) const METHODS: &[&[Def]] = &[Tuple::BUILTINS, Tuple::COMPARISONS, Shared::GENERIC];

impl Tuple {
    pub fn concat(&self, other: &Tuple) -> Ref<Tuple> {
        match (self.items(), other.items()) {
            (_, []) => self.to_exact(),
            ([], _) => other.to_exact(),
            (left, right) => Tuple::from_exact(
                (0..left.len() + right.len()).map(|at| left.get(at).unwrap_or_else(|| &right[at - left.len()]).clone()),
            ),
        }
    }

    /// The same items as an exact `tuple`.
    pub fn to_exact(&self) -> Ref<Tuple> {
        if self.is_exact() { self.to_ref() } else { Tuple::from_slice(self.items()) }
    }
}

fn compare(op: CompareOp, left: &Tuple, right: &V) -> R<V> {
    right.downcast().map_or(Ok(V::NOT_IMPLEMENTED), |right| ops::compare_tuples(op, left, right))
}

rich_comparisons!(Tuple, &Tuple, compare);

#[builtins]
impl Tuple {
    fn __new__(class: &Class, args: Args) -> R<Ref<Tuple>> {
        let iterable = optional_argument(positional_for(class, args)?, "tuple")?;
        let items = iterable.map_or_else(|| Ok(Tuple::empty()), ops::to_tuple)?;
        Ok(if class.is(&TUPLE) { items } else { Tuple::with_class(class, items.items().iter().cloned()) })
    }

    fn __repr__(&self) -> R<Ref<Str>> {
        let close = if self.len() == 1 { ",)" } else { ")" };
        sequence::show_once(&self.borrowed(), "(...)", || sequence::show("(", self.items(), close))
    }

    fn __hash__(&self) -> R<i64> {
        ops::hash_items(self.items())
    }

    fn __len__(&self) -> usize {
        self.len()
    }

    fn __iter__(&self) -> Ref<TupleIterator> {
        TupleIterator::new(self.to_ref(), 0)
    }

    fn __contains__(&self, item: &V) -> R<bool> {
        Ok(ops::position(self.items().iter(), item)?.is_some())
    }

    fn __getitem__(&self, key: &V) -> R<V> {
        match Subscript::parse(key, "tuple")? {
            Subscript::Index(index) => {
                let item = self.items().get(ops::from_end(index, self.len()));
                item.cloned().ok_or_else(|| error!(IndexError, "tuple index out of range"))
            }
            Subscript::Slice(bounds) => Ok(V::from(match bounds.within(self.len()) {
                selection if selection.step == 1 && selection.len == self.len() => self.to_exact(),
                selection => Tuple::from_exact(selection.indices().map(|index| self.items()[index].clone())),
            })),
        }
    }

    fn __add__(&self, other: &V) -> R<Ref<Tuple>> {
        match other.downcast() {
            Some(other) => Ok(self.concat(other)),
            None => bail!(TypeError, "can only concatenate tuple (not \"{}\") to tuple", other.class_name()),
        }
    }

    #[name("__mul__")]
    #[name("__rmul__")]
    fn multiplied(&self, count: Repeats) -> R<Ref<Tuple>> {
        if count.0 == 1 { Ok(self.to_exact()) } else { count.of(self.items()).map(Tuple::from_vec) }
    }

    fn __getnewargs__(&self) -> (Ref<Tuple>,) {
        (self.to_exact(),)
    }

    fn __sizeof__(&self) -> usize {
        size_of::<Tuple>() + size_of_val(self.items())
    }

    fn index(&self, value: &V, start: Option<Limit>, stop: Option<Limit>) -> R<usize> {
        let found = sequence::find(|index| self.items().get(index), self.len(), value, (start, stop))?;
        found.ok_or_else(|| error!(ValueError, "tuple.index(x): x not in tuple"))
    }

    fn count(&self, value: &V) -> R<usize> {
        sequence::count(self.items().iter(), value)
    }
}
