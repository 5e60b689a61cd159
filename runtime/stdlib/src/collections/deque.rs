//! `collections.deque`.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;

use brevi_runtime::objects::protocol::Shared;
use brevi_runtime::objects::sequence::{self, Limit, Repeats};
use brevi_runtime::{
    Args, Class, ClassDef, ClassFlags, CompareOp, Def, Header, Nullable, Object, R, Ref, Str, Tuple, V, args, bail,
    builtins, error, exc, name, object, ops, rich_comparisons,
};

pub static DEQUE: ClassDef = ClassDef::of::<Deque>("collections.deque")
    .subclassable()
    .weakrefs()
    .unhashable()
    .flags(ClassFlags::SEQUENCE)
    .builtins(&[Deque::BUILTINS, Deque::COMPARISONS, Shared::GENERIC]);

const ITERATOR_METHODS: &[&[Def]] = &[DequeIterator::BUILTINS, Shared::ITERATOR];
pub static ITERATOR: ClassDef =
    ClassDef::of::<DequeIterator>("_collections._deque_iterator").builtins(ITERATOR_METHODS);
pub static REVERSE_ITERATOR: ClassDef =
    ClassDef::of::<DequeIterator>("_collections._deque_reverse_iterator").builtins(ITERATOR_METHODS);

#[object(DEQUE)]
pub struct Deque {
    /// No value is dropped while this is borrowed.
    items: RefCell<VecDeque<V>>,
    /// `usize::MAX` if there is none.
    limit: Cell<usize>,
    /// Counts the changes that move items.
    changes: Cell<usize>,
}

impl Deque {
    #[inline(always)]
    fn change<T>(&self, change: impl FnOnce(&mut VecDeque<V>) -> T) -> T {
        self.changes.update(|changes| changes.wrapping_add(1));
        change(&mut self.items.borrow_mut())
    }

    #[inline]
    fn get(&self, index: usize) -> Option<V> {
        self.items.borrow().get(index).cloned()
    }

    fn to_vec(&self) -> Vec<V> {
        self.items.borrow().iter().cloned().collect()
    }

    fn index_in_range(&self, key: &V) -> R<usize> {
        if !ops::has_index(key) {
            bail!(TypeError, "sequence index must be integer, not '{}'", key.class_name());
        }
        let index = ops::from_end(sequence::index_sized(key, &exc::IndexError)?, self.__len__());
        if index < self.__len__() { Ok(index) } else { bail!(IndexError, "deque index out of range") }
    }

    /// Runs a search, which raises `mutated` if its comparisons change the deque.
    fn search<T>(&self, mutated: &'static ClassDef, search: impl FnOnce(&dyn Fn(usize) -> Option<V>) -> R<T>) -> R<T> {
        let changes = self.changes.get();
        let result = search(&|index| self.get(index).filter(|_| self.changes.get() == changes))?;
        if self.changes.get() != changes {
            return Err(error::raise_message(mutated, format_args!("deque mutated during iteration")));
        }
        Ok(result)
    }

    fn add_each(&self, iterable: &V, add: fn(&Deque, V)) -> R<()> {
        let copy = iterable.is(&self.borrowed()).then(|| V::from(self.to_vec()));
        ops::for_each(copy.as_ref().unwrap_or(iterable), |item| {
            add(self, item);
            Ok(())
        })
    }
}

fn compare(op: CompareOp, left: &Deque, right: &V) -> R<V> {
    match right.downcast::<Deque>() {
        None => Ok(V::NOT_IMPLEMENTED),
        Some(right) if matches!(op, CompareOp::Eq | CompareOp::Ne) && left.__len__() != right.__len__() => {
            Ok(V::bool(op == CompareOp::Ne))
        }
        Some(right) => {
            ops::compare_sequences(op, (0..).map_while(|at| left.get(at)), (0..).map_while(|at| right.get(at)))
        }
    }
}

rich_comparisons!(Deque, &Deque, compare);

#[builtins]
impl Deque {
    fn __new__(class: &Class, _args: Args) -> Ref<Deque> {
        let (items, changes) = Default::default();
        Ref::with_class(class, Deque { header: Header::new(), items, limit: Cell::new(usize::MAX), changes })
    }

    fn __init__(&self, #[keyword] iterable: Option<&V>, maxlen: Nullable<&V>) -> R<()> {
        self.limit.set(match maxlen {
            None => usize::MAX,
            Some(limit) if limit.as_int().is_none() => bail!(TypeError, "an integer is required"),
            Some(limit) => usize::try_from(ops::to_machine_int::<isize>(limit, "ssize_t")?)
                .map_err(|_| error!(ValueError, "maxlen must be non-negative"))?,
        });
        self.clear();
        iterable.map_or(Ok(()), |iterable| self.extend(iterable))
    }

    #[inline]
    fn __len__(&self) -> usize {
        self.items.borrow().len()
    }

    fn __iter__(&self) -> Ref<DequeIterator> {
        DequeIterator::__new__(ITERATOR.class(), self, 0)
    }

    fn __reversed__(&self) -> Ref<DequeIterator> {
        DequeIterator::__new__(REVERSE_ITERATOR.class(), self, 0)
    }

    fn __repr__(&self) -> R<Ref<Str>> {
        let open = format!("{}([", self.class().name());
        let close = self.maxlen().map_or_else(|| "])".to_owned(), |limit| format!("], maxlen={limit})"));
        sequence::show_once(&self.borrowed(), "[...]", || {
            sequence::show(&open, ops::collect(&self.borrowed())?, &close)
        })
    }

    fn __contains__(&self, item: &V) -> R<bool> {
        Ok(self.search(&exc::RuntimeError, |get| ops::position((0..).map_while(get), item))?.is_some())
    }

    fn __getitem__(&self, key: &V) -> R<Option<V>> {
        self.index_in_range(key).map(|index| self.get(index))
    }

    fn __setitem__(&self, key: &V, mut value: V) -> R<()> {
        let index = self.index_in_range(key)?;
        std::mem::swap(&mut self.items.borrow_mut()[index], &mut value);
        Ok(())
    }

    fn __delitem__(&self, key: &V) -> R<()> {
        self.index_in_range(key).map(|index| drop(self.change(|items| items.remove(index))))
    }

    fn __add__(&self, other: &V) -> R<Ref<Deque>> {
        if other.downcast::<Deque>().is_none() {
            bail!(TypeError, "can only concatenate deque (not \"{}\") to deque", other.class_name());
        }
        self.copy()?.__iadd__(other)
    }

    fn __iadd__(&self, other: &V) -> R<Ref<Deque>> {
        self.extend(other).map(|()| self.to_ref())
    }

    #[name("__mul__")]
    #[name("__rmul__")]
    fn multiplied(&self, count: Repeats) -> R<Ref<Deque>> {
        self.copy()?.__imul__(count)
    }

    fn __imul__(&self, count: Repeats) -> R<Ref<Deque>> {
        let (items, limit) = (self.to_vec(), self.limit.get());
        let mut repeated = Repeats(count.0.min(limit.div_ceil(items.len().max(1)))).of(&items)?;
        repeated.drain(..repeated.len().saturating_sub(limit));
        self.change(|items| std::mem::replace(items, repeated.into()));
        Ok(self.to_ref())
    }

    fn __reduce__(&self) -> R<V> {
        let arguments = self.maxlen().map_or_else(|| Tuple::empty().into(), |limit| V::from((Tuple::empty(), limit)));
        let state = ops::call_method(&self.borrowed(), name!("__getstate__"), &[])?;
        Ok((self.class(), arguments, state, ops::iter(&self.borrowed())?).into())
    }

    fn __sizeof__(&self) -> usize {
        size_of::<Deque>() + self.items.borrow().capacity() * size_of::<V>()
    }

    #[inline]
    fn append(&self, item: V) {
        self.change(|items| {
            items.push_back(item);
            if items.len() > self.limit.get() { items.pop_front() } else { None }
        });
    }

    #[inline]
    fn appendleft(&self, item: V) {
        self.change(|items| {
            items.push_front(item);
            if items.len() > self.limit.get() { items.pop_back() } else { None }
        });
    }

    fn pop(&self) -> R<V> {
        self.change(VecDeque::pop_back).ok_or_else(|| error!(IndexError, "pop from an empty deque"))
    }

    fn popleft(&self) -> R<V> {
        self.change(VecDeque::pop_front).ok_or_else(|| error!(IndexError, "pop from an empty deque"))
    }

    fn extend(&self, iterable: &V) -> R<()> {
        self.add_each(iterable, Deque::append)
    }

    fn extendleft(&self, iterable: &V) -> R<()> {
        self.add_each(iterable, Deque::appendleft)
    }

    fn insert(&self, index: isize, item: V) -> R<()> {
        let len = self.__len__();
        if len == self.limit.get() {
            bail!(IndexError, "deque already at its maximum size");
        }
        let index = if index < 0 { len.saturating_add_signed(index) } else { len.min(index as usize) };
        self.change(|items| items.insert(index, item));
        Ok(())
    }

    fn remove(&self, value: &V) -> R<()> {
        let Some(index) = self.search(&exc::IndexError, |get| ops::position((0..).map_while(get), value))? else {
            bail!(ValueError, "{} is not in deque", ops::repr(value)?);
        };
        self.change(|items| items.remove(index));
        Ok(())
    }

    fn index(&self, value: &V, start: Option<Limit>, stop: Option<Limit>) -> R<usize> {
        match self.search(&exc::RuntimeError, |get| sequence::find(get, self.__len__(), value, (start, stop)))? {
            Some(index) => Ok(index),
            None => bail!(ValueError, "{} is not in deque", ops::repr(value)?),
        }
    }

    fn count(&self, value: &V) -> R<usize> {
        self.search(&exc::RuntimeError, |get| sequence::count((0..).map_while(get), value))
    }

    fn clear(&self) {
        if self.__len__() > 0 {
            self.change(std::mem::take);
        }
    }

    fn reverse(&self) {
        self.change(|items| items.make_contiguous().reverse());
    }

    fn rotate(&self, #[default(1)] n: isize) {
        if self.__len__() > 1 {
            self.change(|items| items.rotate_right(n.rem_euclid(items.len() as isize) as usize));
        }
    }

    #[name("copy")]
    #[name("__copy__")]
    fn copy(&self) -> R<Ref<Deque>> {
        if self.is_exact() {
            let (items, limit) = (self.items.clone(), self.limit.clone());
            return Ok(Ref::new(Deque { header: Header::new(), items, limit, changes: Cell::new(0) }));
        }
        let copy = match self.maxlen() {
            None => ops::call(&self.class().borrowed(), args![self])?,
            Some(limit) => ops::call(&self.class().borrowed(), args![self, V::from(limit)])?,
        };
        copy.into_ref().map_err(|copy| {
            error!(TypeError, "{}() must return a deque, not {}", self.class().name(), copy.class_name())
        })
    }

    #[getter]
    fn maxlen(&self) -> Option<usize> {
        Some(self.limit.get()).filter(|&limit| limit != usize::MAX)
    }
}

#[object(ITERATOR)]
pub struct DequeIterator {
    deque: Ref<Deque>,
    remaining: Cell<usize>,
    /// The deque's count of changes, which must stay as it is.
    changes: usize,
    is_reversed: bool,
}

#[builtins]
impl DequeIterator {
    fn __new__(class: &Class, deque: &Deque, #[default(0)] index: usize) -> Ref<DequeIterator> {
        let (remaining, changes) = (Cell::new(deque.__len__().saturating_sub(index)), deque.changes.get());
        let (deque, is_reversed) = (deque.to_ref(), class.is(&REVERSE_ITERATOR));
        Ref::with_class(class, DequeIterator { header: Header::new(), deque, remaining, changes, is_reversed })
    }

    fn __next__(&self) -> R<Option<V>> {
        if self.deque.changes.get() != self.changes {
            self.remaining.set(0);
            bail!(RuntimeError, "deque mutated during iteration");
        }
        let Some(after) = self.remaining.get().checked_sub(1) else { return Ok(None) };
        self.remaining.set(after);
        Ok(self.deque.get(if self.is_reversed { after } else { self.deque.__len__() - 1 - after }))
    }

    fn __length_hint__(&self) -> usize {
        self.remaining.get()
    }

    fn __reduce__(&self) -> V {
        (self.class(), (&*self.deque, self.deque.__len__().saturating_sub(self.remaining.get()))).into()
    }
}
