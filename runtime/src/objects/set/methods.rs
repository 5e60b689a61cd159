//! The Python methods of `set` and `frozenset`, and their iterator.

use std::cell::Cell;

use super::{FROZEN_SET, SET, Set, Slot};
use crate::objects::protocol::{Shared, optional_argument, positional_for};
use crate::objects::sequence;
use crate::{
    Args, BinaryOp, Class, ClassDef, CompareOp, Def, Field, Header, Kind, Object, R, Ref, Special, Str, V, bail,
    binary_operators, builtins, error, name, object, ops, rich_comparisons, system,
};

pub(super) const SET_METHODS: &[&[Def]] =
    &[Set::BUILTINS, Set::MUTABLE, Set::OPERATORS, Set::COMPARISONS, Shared::GENERIC];
pub(super) const FROZEN_SET_METHODS: &[&[Def]] =
    &[Set::BUILTINS, Set::FROZEN, Set::OPERATORS, Set::COMPARISONS, Shared::GENERIC];

pub static SET_ITERATOR: ClassDef =
    ClassDef::of::<SetIterator>("set_iterator").builtins(&[SetIterator::BUILTINS, Shared::ITERATOR]);

/// A receiver that is a `set`, and so may be changed.
struct Mutable<'a>(&'a Set);

impl<'a> crate::FromArg<'a> for Mutable<'a> {
    #[inline(always)]
    fn from_arg(value: &'a V, parameter: crate::Parameter) -> R<Mutable<'a>> {
        let set = value.downcast::<Set>().filter(|set| !set.is_frozen());
        set.map(Mutable).ok_or_else(|| parameter.mismatch("set", value))
    }
}

/// A set that is looked for stands for the frozenset of its keys.
#[inline]
fn hash_for_search(key: &V) -> R<i64> {
    match key.downcast::<Set>() {
        Some(set) if set.class().special(Special::Hash).is_some_and(|hash| hash.is_none()) => Ok(set.frozen_hash()),
        _ => ops::hash(key),
    }
}

impl Set {
    /// Runs no Python code.
    pub fn to_vec(&self) -> Vec<V> {
        let mut keys = Vec::with_capacity(self.len());
        keys.extend(self.slots().iter().filter_map(|slot| slot.key.clone().bound()));
        keys
    }

    fn combine_all(&self, op: BinaryOp, others: &[V]) -> R<Ref<Set>> {
        let Some((first, rest)) = others.split_first() else { return self.copy() };
        let result = self.combine(op, first)?;
        rest.iter().try_for_each(|other| result.combine_in_place(op, other)).map(|()| result)
    }

    fn augmented(&self, op: BinaryOp, other: &V) -> R<V> {
        if other.kind() != Kind::Set {
            return Ok(V::NOT_IMPLEMENTED);
        }
        self.combine_in_place(op, other).map(|()| self.to_value())
    }
}

fn operate(op: BinaryOp, left: &V, right: &V) -> R<V> {
    let left = left.downcast::<Set>().filter(|_| right.kind() == Kind::Set);
    left.map_or(Ok(V::NOT_IMPLEMENTED), |left| left.combine(op, right).map(V::from))
}

fn compare(op: CompareOp, left: &Set, right: &V) -> R<V> {
    let Some(right) = right.downcast::<Set>() else { return Ok(V::NOT_IMPLEMENTED) };
    let sizes_fit = ops::satisfies(op, Some(left.len().cmp(&right.len())));
    Ok(V::bool(match op {
        CompareOp::Ne => sizes_fit || !left.is_subset(right)?,
        CompareOp::Gt | CompareOp::Ge => sizes_fit && right.is_subset(left)?,
        _ => sizes_fit && left.is_subset(right)?,
    }))
}

rich_comparisons!(Set, &Set, compare);
binary_operators!(Set, operate; And __and__ __rand__, Or __or__ __ror__, Xor __xor__ __rxor__, Sub __sub__ __rsub__);

#[builtins]
impl Set {
    fn __repr__(&self) -> R<Ref<Str>> {
        let (this, name) = (self.borrowed(), self.class().name());
        sequence::show_once(&this, &format!("{name}(...)"), || match ops::collect(&this)? {
            keys if keys.is_empty() => Ok(Str::new(&format!("{name}()"))),
            keys if self.class().is(&SET) => sequence::show("{", keys, "}"),
            keys => sequence::show(&format!("{name}({{"), keys, "})"),
        })
    }

    fn __len__(&self) -> usize {
        self.len()
    }

    fn __iter__(&self) -> Ref<SetIterator> {
        SetIterator::new(self)
    }

    fn __contains__(&self, key: &V) -> R<bool> {
        self.contains_hashed(hash_for_search(key)?, key)
    }

    fn __reduce__(this: &V) -> R<V> {
        Ok((this.class(), (ops::collect(this)?,), ops::call_method(this, name!("__getstate__"), &[])?).into())
    }

    fn __sizeof__(&self) -> usize {
        size_of::<Set>() + self.slots().len() * size_of::<Slot>()
    }

    #[name("copy")]
    fn shallow_copy(&self) -> R<Ref<Set>> {
        if self.class().is(&FROZEN_SET) { Ok(self.to_ref()) } else { self.copy() }
    }

    fn union(&self, others: &[V]) -> R<Ref<Set>> {
        self.combine_all(BinaryOp::Or, others)
    }

    #[name("intersection")]
    fn intersection_with(&self, others: &[V]) -> R<Ref<Set>> {
        self.combine_all(BinaryOp::And, others)
    }

    #[name("difference")]
    fn difference_with(&self, others: &[V]) -> R<Ref<Set>> {
        self.combine_all(BinaryOp::Sub, others)
    }

    fn symmetric_difference(&self, other: &V) -> R<Ref<Set>> {
        self.combine(BinaryOp::Xor, other)
    }

    fn issubset(&self, other: &V) -> R<bool> {
        other
            .downcast()
            .map_or_else(|| Ok(self.intersection(other)?.len() == self.len()), |other| self.is_subset(other))
    }

    fn issuperset(&self, other: &V) -> R<bool> {
        other.downcast::<Set>().map_or_else(|| self.has_all_or_none(other, true), |other| other.is_subset(self))
    }

    fn isdisjoint(&self, other: &V) -> R<bool> {
        self.has_all_or_none(other, false)
    }
}

#[builtins(FROZEN)]
impl Set {
    #[name("__new__")]
    fn new_frozen(class: &Class, args: Args) -> R<Ref<Set>> {
        let Some(iterable) = optional_argument(positional_for(class, args)?, "frozenset")? else {
            return Ok(Set::with_class(class));
        };
        if let Some(same) = iterable.exact::<Set>().filter(|set| set.is_frozen() && class.is(&FROZEN_SET)) {
            return Ok(same.to_ref());
        }
        let set = Set::with_class(class);
        set.update(iterable).map(|()| set)
    }

    fn __hash__(&self) -> i64 {
        if !self.is_frozen() {
            return self.frozen_hash();
        }
        if self.memo.get() == 0 {
            self.memo.set(self.frozen_hash() as usize);
        }
        self.memo.get() as i64
    }
}

#[builtins(MUTABLE)]
impl Set {
    fn __new__(class: &Class, _args: Args) -> Ref<Set> {
        Set::with_class(class)
    }

    fn __init__(this: Mutable<'_>, iterable: Option<&V>) -> R<()> {
        this.0.clear();
        iterable.map_or(Ok(()), |iterable| this.0.update(iterable))
    }

    fn __ior__(this: Mutable<'_>, other: &V) -> R<V> {
        this.0.augmented(BinaryOp::Or, other)
    }

    fn __iand__(this: Mutable<'_>, other: &V) -> R<V> {
        this.0.augmented(BinaryOp::And, other)
    }

    fn __isub__(this: Mutable<'_>, other: &V) -> R<V> {
        this.0.augmented(BinaryOp::Sub, other)
    }

    fn __ixor__(this: Mutable<'_>, other: &V) -> R<V> {
        this.0.augmented(BinaryOp::Xor, other)
    }

    #[name("add")]
    fn add_key(this: Mutable<'_>, key: &V) -> R<()> {
        this.0.add(key)
    }

    fn discard(this: Mutable<'_>, key: &V) -> R<()> {
        this.0.discard_hashed(hash_for_search(key)?, key).map(drop)
    }

    fn remove(this: Mutable<'_>, key: &V) -> R<()> {
        if this.0.discard_hashed(hash_for_search(key)?, key)? { Ok(()) } else { Err(error::key_error(key)) }
    }

    #[name("pop")]
    fn pop_any(this: Mutable<'_>) -> R<V> {
        this.0.pop().ok_or_else(|| error!(KeyError, "pop from an empty set"))
    }

    #[name("clear")]
    fn remove_all(this: Mutable<'_>) {
        this.0.clear();
    }

    #[name("update")]
    fn union_update(this: Mutable<'_>, others: &[V]) -> R<()> {
        others.iter().try_for_each(|other| this.0.update(other))
    }

    fn intersection_update(this: Mutable<'_>, others: &[V]) -> R<()> {
        this.0.combine_all(BinaryOp::And, others).map(|common| this.0.swap(&common))
    }

    fn difference_update(this: Mutable<'_>, others: &[V]) -> R<()> {
        others.iter().try_for_each(|other| this.0.combine_in_place(BinaryOp::Sub, other))
    }

    fn symmetric_difference_update(this: Mutable<'_>, other: &V) -> R<()> {
        this.0.combine_in_place(BinaryOp::Xor, other)
    }
}

#[object(SET_ITERATOR)]
pub struct SetIterator {
    /// Dropped at the end, so that the iterator stays ended.
    set: Field<Option<Ref<Set>>>,
    position: Cell<usize>,
    /// The set's length, which must not change.
    len: Cell<usize>,
    remaining: Cell<usize>,
}

impl SetIterator {
    pub fn new(set: &Set) -> Ref<SetIterator> {
        let (position, len, remaining) = (Cell::new(0), Cell::new(set.len()), Cell::new(set.len()));
        Ref::new(SetIterator { header: Header::new(), set: Field::new(Some(set.to_ref())), position, len, remaining })
    }
}

#[builtins]
impl SetIterator {
    #[inline]
    fn __next__(&self) -> R<Option<V>> {
        // SAFETY: the borrow is not used once the field has been set.
        let Some(set) = (unsafe { self.set.peek() }) else { return Ok(None) };
        if set.len() != self.len.get() {
            self.len.set(usize::MAX);
            bail!(RuntimeError, "Set changed size during iteration");
        }
        let Some(position) = set.next_position(self.position.get()) else {
            self.set.set(None);
            return Ok(None);
        };
        self.position.set(position + 1);
        self.remaining.update(|remaining| remaining.saturating_sub(1));
        Ok(Some(set.entry_at(position).1))
    }

    fn __length_hint__(&self) -> usize {
        self.set.get().filter(|set| set.len() == self.len.get()).map_or(0, |_| self.remaining.get())
    }

    fn __reduce__(&self) -> R<V> {
        let keys = self.set.get().map_or_else(Vec::new, |set| set.to_vec());
        let rest = keys[keys.len().saturating_sub(self.remaining.get())..].to_vec();
        Ok((system::builtin(name!("iter"))?, (rest,)).into())
    }
}
