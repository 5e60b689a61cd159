//! Unions, intersections and differences. Each visits and inserts keys in CPython's order, which decides the result's.

use super::Set;
use crate::{BinaryOp, Dict, Object, R, Ref, V, ops};

impl Set {
    /// An empty `set` or `frozenset`, whichever this is or derives from.
    fn blank(&self) -> Ref<Set> {
        Set::with_class(self.class().def().class())
    }

    fn like(&self, iterable: &V) -> R<Ref<Set>> {
        let set = self.blank();
        set.update(iterable).map(|()| set)
    }

    pub fn copy(&self) -> R<Ref<Set>> {
        self.like(&self.borrowed())
    }

    /// A new set: `self op other`, for `|`, `&`, `-` or `^` and any iterable.
    pub fn combine(&self, op: BinaryOp, other: &V) -> R<Ref<Set>> {
        let result = match op {
            BinaryOp::And => return self.intersection(other),
            BinaryOp::Sub => return self.difference(other),
            BinaryOp::Xor => {
                let result = self.like(other)?;
                return result.toggle_all(&self.borrowed()).map(|()| result);
            }
            _ => self.copy()?,
        };
        if !other.is(&self.borrowed()) {
            result.update(other)?;
        }
        Ok(result)
    }

    /// `self op= other`, for `|`, `&`, `-` or `^` and any iterable.
    pub fn combine_in_place(&self, op: BinaryOp, other: &V) -> R<()> {
        match op {
            BinaryOp::And => self.intersection(other).map(|common| self.swap(&common)),
            BinaryOp::Sub | BinaryOp::Xor if other.is(&self.borrowed()) => {
                self.clear();
                Ok(())
            }
            BinaryOp::Sub => self.discard_all(other),
            BinaryOp::Xor => self.toggle_all(other),
            _ => self.update(other),
        }
    }

    pub fn intersection(&self, other: &V) -> R<Ref<Set>> {
        let common = self.blank();
        let keep_if_in = |set: &Set, hash, key: V| {
            if set.contains_hashed(hash, &key)? { common.add_hashed(hash, &key) } else { Ok(()) }
        };
        match other.downcast::<Set>() {
            Some(other) if std::ptr::eq(self, other) => common.merge(self)?,
            Some(other) => {
                let (larger, smaller) = if other.len() > self.len() { (other, self) } else { (self, other) };
                smaller.entries().try_for_each(|(hash, key)| keep_if_in(larger, hash, key))?;
            }
            None => {
                let iterator = ops::iter(other)?;
                while let Some(key) = ops::next(&iterator)? {
                    keep_if_in(self, ops::hash(&key)?, key)?;
                    if !common.is_empty() && common.len() >= self.len() {
                        break;
                    }
                }
            }
        }
        Ok(common)
    }

    fn difference(&self, other: &V) -> R<Ref<Set>> {
        let (set, dict) = (other.downcast::<Set>(), other.exact::<Dict>());
        if set.map(Set::len).or(dict.map(Dict::len)).is_none_or(|len| self.len() / 4 > len) {
            let rest = self.copy()?;
            return rest.discard_all(other).map(|()| rest);
        }
        let rest = self.blank();
        for (hash, key) in self.entries() {
            let is_excluded = match (set, dict) {
                (Some(set), _) => set.contains_hashed(hash, &key)?,
                (_, Some(dict)) => dict.find(hash, &key)?.is_some(),
                _ => false,
            };
            if !is_excluded {
                rest.add_hashed(hash, &key)?;
            }
        }
        Ok(rest)
    }

    fn discard_all(&self, other: &V) -> R<()> {
        let discard = |(hash, key): (i64, V)| self.discard_hashed(hash, &key).map(drop);
        match other.downcast::<Set>() {
            Some(set) if set.len() / 8 > self.len() => self.intersection(other)?.entries().try_for_each(discard)?,
            Some(set) => set.entries().try_for_each(discard)?,
            None => ops::for_each(other, |key| discard((ops::hash(&key)?, key)))?,
        }
        self.purge();
        Ok(())
    }

    fn toggle_all(&self, other: &V) -> R<()> {
        let toggle = |(hash, key): (i64, V)| {
            if self.discard_hashed(hash, &key)? { Ok(()) } else { self.add_hashed(hash, &key) }
        };
        match (other.downcast::<Set>(), other.exact::<Dict>()) {
            (Some(set), _) => set.entries().try_for_each(toggle),
            (_, Some(dict)) => dict.positions().map(|at| (dict.hash_at(at), dict.key_at(at))).try_for_each(toggle),
            _ => self.like(other)?.entries().try_for_each(toggle),
        }
    }

    pub fn is_subset(&self, other: &Set) -> R<bool> {
        Ok(self.len() <= other.len() && other.all_membership(self, true)?)
    }

    /// Whether the answer to `key in self` is `wanted` for each of the keys.
    fn all_membership(&self, keys: &Set, wanted: bool) -> R<bool> {
        for (hash, key) in keys.entries() {
            if self.contains_hashed(hash, &key)? != wanted {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// As `all_membership`, for any iterable.
    pub(super) fn has_all_or_none(&self, keys: &V, wanted: bool) -> R<bool> {
        if let Some(keys) = keys.exact::<Set>() {
            let (larger, smaller) = if !wanted && keys.len() > self.len() { (keys, self) } else { (self, keys) };
            return larger.all_membership(smaller, wanted);
        }
        let iterator = ops::iter(keys)?;
        while let Some(key) = ops::next(&iterator)? {
            if self.contains(&key)? != wanted {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The hash of a frozenset of these keys, which does not depend on their order.
    pub(super) fn frozen_hash(&self) -> i64 {
        let shuffle = |hash: u64| (hash ^ 89_869_747 ^ (hash << 16)).wrapping_mul(3_644_798_167);
        let live = self.slots().iter().filter(|slot| !slot.key.is_unbound());
        let size = (self.len() as u64 + 1).wrapping_mul(1_927_868_237);
        let mixed = live.fold(size, |mixed, slot| mixed ^ shuffle(slot.hash as u64));
        let hash = (mixed ^ (mixed >> 11) ^ (mixed >> 25)).wrapping_mul(69_069).wrapping_add(907_133_923) as i64;
        if hash == -1 { 590_923_713 } else { hash }
    }
}
