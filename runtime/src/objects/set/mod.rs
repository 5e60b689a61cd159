//! `set` and `frozenset`. They probe and grow exactly as CPython's do, because their order shows in output.

mod algebra;
mod methods;

use std::cell::{Cell, UnsafeCell};

pub use methods::{SET_ITERATOR, SetIterator};

use crate::class::ClassFlags;
use crate::{Class, ClassDef, Dict, Header, Object, R, Ref, Trace, V, Visitor, object, ops};

pub static SET: ClassDef = ClassDef::of::<Set>("set")
    .subclassable()
    .weakrefs()
    .unhashable()
    .flags(ClassFlags::MATCH_SELF)
    .builtins(methods::SET_METHODS);
pub static FROZEN_SET: ClassDef = ClassDef::of::<Set>("frozenset")
    .subclassable()
    .weakrefs()
    .flags(ClassFlags::MATCH_SELF)
    .builtins(methods::FROZEN_SET_METHODS);

const SMALLEST: usize = 8;
/// How many neighbours are tried before jumping.
const LINEAR_PROBES: usize = 9;
/// The hash of a slot whose key was removed. No value has it.
const VACATED: i64 = -1;

/// An empty or vacated slot has the unbound marker for its key.
#[derive(Clone)]
struct Slot {
    hash: i64,
    key: V,
}

const EMPTY: Slot = Slot { hash: 0, key: V::UNBOUND };

#[object(SET, Set, manual_trace)]
pub struct Set {
    /// No slots stand for `SMALLEST` empty ones.
    slots: UnsafeCell<Box<[Slot]>>,
    len: Cell<usize>,
    /// Live and vacated slots.
    filled: Cell<usize>,
    /// A set: where `pop` resumes. A frozenset: its hash, or 0.
    pub(crate) memo: Cell<usize>,
}

/// The slots that a hash visits.
#[inline(always)]
fn probe(hash: i64, mask: usize) -> impl FnMut() -> usize {
    let (mut start, mut step, mut perturbation) = (hash as usize & mask, 0, hash as usize);
    move || {
        if step > LINEAR_PROBES || (step > 0 && start + LINEAR_PROBES > mask) {
            perturbation >>= 5;
            (start, step) = (start.wrapping_mul(5).wrapping_add(1).wrapping_add(perturbation) & mask, 0);
        }
        step += 1;
        start + step - 1
    }
}

enum Search {
    Found(usize),
    /// The slot that the key would take.
    Absent(usize),
}

impl Set {
    pub const LEN_OFFSET: usize = std::mem::offset_of!(Set, len);

    pub fn new() -> Ref<Set> {
        Set::with_class(SET.class())
    }

    pub fn with_class(class: &Class) -> Ref<Set> {
        let (len, filled, memo) = Default::default();
        Ref::with_class(class, Set { header: Header::new(), slots: UnsafeCell::default(), len, filled, memo })
    }

    /// Every use of the borrow in this module ends before anything is dropped, hashed or compared in Python.
    #[inline(always)]
    #[expect(clippy::mut_from_ref, reason = "no two borrows overlap")]
    fn slots(&self) -> &mut Box<[Slot]> {
        // SAFETY: see above.
        unsafe { &mut *self.slots.get() }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len.get()
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn is_frozen(&self) -> bool {
        std::ptr::eq(self.class().def(), &FROZEN_SET)
    }

    fn mask(&self) -> usize {
        self.slots().len().max(SMALLEST) - 1
    }

    #[inline(always)]
    fn search(&self, hash: i64, key: &V) -> R<Search> {
        'restart: loop {
            let (mut next, mut vacated) = (probe(hash, self.mask()), None);
            loop {
                let index = next();
                let Some(slot) = self.slots().get(index) else { return Ok(Search::Absent(index)) };
                if slot.key.is_unbound() {
                    if slot.hash != VACATED {
                        return Ok(Search::Absent(vacated.unwrap_or(index)));
                    }
                    vacated = Some(index);
                } else if slot.hash == hash {
                    let plain = if slot.key.is(key) { Some(true) } else { ops::plain_equals(&slot.key, key) };
                    match plain.map_or_else(|| self.compare_in_python(index, key), |is_equal| Ok(Some(is_equal)))? {
                        Some(true) => return Ok(Search::Found(index)),
                        Some(false) => {}
                        None => continue 'restart,
                    }
                }
            }
        }
    }

    /// As [`Set::contains`], if that takes no Python code.
    #[inline]
    pub fn contains_plain(&self, key: &V) -> Option<bool> {
        let (hash, slots) = (ops::plain_hash(key)?, self.slots());
        let visited = std::iter::repeat_with(probe(hash, self.mask())).map_while(|index| slots.get(index));
        for slot in visited.take_while(|slot| !slot.key.is_unbound() || slot.hash == VACATED) {
            if slot.hash == hash && (slot.key.is(key) || ops::plain_equals(&slot.key, key)?) {
                return Some(true);
            }
        }
        Some(false)
    }

    /// `None` if the comparison changed the set.
    #[inline(never)]
    fn compare_in_python(&self, index: usize, key: &V) -> R<Option<bool>> {
        let state = || (self.slots().as_ptr(), self.slots().len(), self.filled.get(), self.len());
        let (held, before) = (self.slots()[index].key.clone(), state());
        let is_equal = ops::equals(&held, key)?;
        Ok((state() == before && self.slots()[index].key.is(&held)).then_some(is_equal))
    }

    #[inline]
    pub fn contains(&self, key: &V) -> R<bool> {
        self.contains_hashed(ops::hash(key)?, key)
    }

    #[inline]
    pub fn contains_hashed(&self, hash: i64, key: &V) -> R<bool> {
        Ok(matches!(self.search(hash, key)?, Search::Found(_)))
    }

    #[inline]
    pub fn add(&self, key: &V) -> R<()> {
        self.add_hashed(ops::hash(key)?, key)
    }

    #[inline]
    pub fn add_hashed(&self, hash: i64, key: &V) -> R<()> {
        let Search::Absent(index) = self.search(hash, key)? else { return Ok(()) };
        if self.slots().is_empty() {
            self.resize(0);
        }
        let old = std::mem::replace(&mut self.slots()[index], Slot { hash, key: key.clone() });
        self.len.update(|len| len + 1);
        if old.hash != VACATED {
            self.filled.update(|filled| filled + 1);
            if self.filled.get() * 5 >= self.mask() * 3 {
                self.resize(self.ample_size());
            }
        }
        Ok(())
    }

    fn ample_size(&self) -> usize {
        self.len() * if self.len() > 50_000 { 2 } else { 4 }
    }

    /// Returns whether the key was there.
    pub fn discard_hashed(&self, hash: i64, key: &V) -> R<bool> {
        let Search::Found(index) = self.search(hash, key)? else { return Ok(false) };
        self.vacate(index);
        Ok(true)
    }

    fn vacate(&self, index: usize) -> V {
        self.len.update(|len| len - 1);
        std::mem::replace(&mut self.slots()[index], Slot { hash: VACATED, key: V::UNBOUND }).key
    }

    pub fn pop(&self) -> Option<V> {
        let index = self.next_position(self.memo.get() & self.mask()).or_else(|| self.next_position(0))?;
        self.memo.set(index + 1);
        Some(self.vacate(index))
    }

    pub fn clear(&self) {
        self.len.set(0);
        self.filled.set(0);
        drop(std::mem::take(self.slots()));
    }

    /// Exchanges the contents of two different sets.
    pub fn swap(&self, other: &Set) {
        assert!(!std::ptr::eq(self, other));
        std::mem::swap(self.slots(), other.slots());
        self.len.swap(&other.len);
        self.filled.swap(&other.filled);
    }

    /// After many removals at once: shrinks if more than a quarter of the slots are vacated.
    pub fn purge(&self) {
        if self.filled.get() - self.len() > self.mask() / 4 {
            self.resize(self.ample_size());
        }
    }

    /// Rebuilds the table with more than `keys` slots.
    #[inline(never)]
    fn resize(&self, keys: usize) {
        let size = (keys + 1).next_power_of_two().max(SMALLEST);
        let old = std::mem::replace(self.slots(), (0..size).map(|_| EMPTY).collect());
        self.filled.set(self.len());
        old.into_iter().filter(|slot| !slot.key.is_unbound()).for_each(|slot| self.place(slot));
    }

    /// Puts a new key in a table that has no vacated slot.
    #[inline]
    fn place(&self, slot: Slot) {
        let slots = self.slots();
        let free =
            std::iter::repeat_with(probe(slot.hash, slots.len() - 1)).find(|&index| slots[index].key.is_unbound());
        slots[free.expect("the probe never ends")] = slot;
    }

    fn reserve(&self, more: usize) {
        if (self.filled.get() + more) * 5 >= self.mask() * 3 {
            self.resize((self.len() + more) * 2);
        }
    }

    /// Adds the items of any iterable.
    pub fn update(&self, iterable: &V) -> R<()> {
        if let Some(other) = iterable.downcast::<Set>() {
            return self.merge(other);
        }
        if let Some(dict) = iterable.exact::<Dict>() {
            self.reserve(dict.len());
            return dict.positions().try_for_each(|at| self.add_hashed(dict.hash_at(at), &dict.key_at(at)));
        }
        ops::for_each(iterable, |item| self.add(&item))
    }

    pub fn merge(&self, other: &Set) -> R<()> {
        if std::ptr::eq(self, other) || other.is_empty() {
            return Ok(());
        }
        self.reserve(other.len());
        if self.filled.get() > 0 {
            return other.entries().try_for_each(|(hash, key)| self.add_hashed(hash, &key));
        }
        if self.mask() == other.mask() && other.filled.get() == other.len() {
            *self.slots() = other.slots().clone();
        } else {
            self.resize(self.mask());
            other.entries().for_each(|(hash, key)| self.place(Slot { hash, key }));
        }
        self.len.set(other.len());
        self.filled.set(other.len());
        Ok(())
    }

    /// The first slot with a key from `position` on.
    #[inline]
    pub fn next_position(&self, position: usize) -> Option<usize> {
        let slots = self.slots();
        (position..slots.len()).find(|&index| !slots[index].key.is_unbound())
    }

    /// The hash and the key in a slot that has one.
    #[inline]
    pub fn entry_at(&self, position: usize) -> (i64, V) {
        let Slot { hash, key } = self.slots()[position].clone();
        (hash, key)
    }

    /// The set may change between steps.
    pub fn entries(&self) -> impl Iterator<Item = (i64, V)> {
        let mut next = 0;
        std::iter::from_fn(move || self.next_position(next).inspect(|at| next = at + 1).map(|at| self.entry_at(at)))
    }
}

impl Trace for Set {
    fn trace(&self, visit: &mut Visitor<'_>) {
        self.slots().iter().for_each(|slot| slot.key.trace(visit));
    }
}
