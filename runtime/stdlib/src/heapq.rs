//! `_heapq`. The comparisons are CPython's, in its order, since they decide where equal items end up.

use brevi_runtime::objects::sequence::plain_less_than;
use brevi_runtime::{List, Module, R, V, bail, builtins, error, ops};

pub fn init(module: &Module) -> R<()> {
    module.add_functions(Functions::BUILTINS);
    Ok(())
}

const MIN: bool = false;
const MAX: bool = true;

/// A list whose length stays the same for as long as this is in use.
struct Heap<'a, const IS_MAX: bool>(&'a List);

impl<const IS_MAX: bool> Heap<'_, IS_MAX> {
    #[inline(always)]
    fn precedes(&self, first: usize, second: usize) -> R<bool> {
        let (left, right) = if IS_MAX { (second, first) } else { (first, second) };
        // SAFETY: a plain comparison runs no Python code.
        let items = unsafe { self.0.items() };
        match plain_less_than(&items[left], &items[right]) {
            Some(is_less) => Ok(is_less),
            None => self.compare_in_python(items[left].clone(), items[right].clone()),
        }
    }

    #[inline(never)]
    fn compare_in_python(&self, left: V, right: V) -> R<bool> {
        let len = self.0.len();
        let is_less = ops::less_than(&left, &right)?;
        drop((left, right));
        if self.0.len() != len {
            bail!(RuntimeError, "list changed size during iteration");
        }
        Ok(is_less)
    }

    #[inline(always)]
    fn swap(&self, first: usize, second: usize) {
        // SAFETY: nothing is dropped here.
        unsafe { self.0.items_mut() }.swap(first, second);
    }

    #[inline]
    fn rise(&self, root: usize, mut position: usize) -> R<()> {
        while position > root && self.precedes(position, (position - 1) / 2)? {
            self.swap(position, (position - 1) / 2);
            position = (position - 1) / 2;
        }
        Ok(())
    }

    /// Takes the item at `root` all the way down, which needs half the comparisons, and then lets it rise.
    fn sink(&self, root: usize) -> R<()> {
        let (len, mut position) = (self.0.len(), root);
        while position < len / 2 {
            let mut child = 2 * position + 1;
            if child + 1 < len {
                child += usize::from(!self.precedes(child, child + 1)?);
            }
            self.swap(position, child);
            position = child;
        }
        self.rise(root, position)
    }

    fn replace(&self, item: V) -> R<V> {
        let first = self.0.replace(0, item).map_err(|_| error!(IndexError, "index out of range"))?;
        self.sink(0).map(|()| first)
    }

    fn pop(&self) -> R<V> {
        let last = self.0.pop().ok_or_else(|| error!(IndexError, "index out of range"))?;
        if self.0.is_empty() { Ok(last) } else { self.replace(last) }
    }

    fn build(&self) -> R<()> {
        (0..self.0.len() / 2).rev().try_for_each(|root| self.sink(root))
    }
}

struct Functions;

#[builtins]
impl Functions {
    fn heappush(heap: &List, item: V) -> R<()> {
        heap.push(item);
        Heap::<MIN>(heap).rise(0, heap.len() - 1)
    }

    fn heappop(heap: &List) -> R<V> {
        Heap::<MIN>(heap).pop()
    }

    fn heapreplace(heap: &List, item: V) -> R<V> {
        Heap::<MIN>(heap).replace(item)
    }

    fn heappushpop(heap: &List, item: V) -> R<V> {
        match heap.get(0) {
            Some(first) if ops::less_than(&first, &item)? => Heap::<MIN>(heap).replace(item),
            _ => Ok(item),
        }
    }

    fn heapify(heap: &List) -> R<()> {
        Heap::<MIN>(heap).build()
    }

    fn _heappop_max(heap: &List) -> R<V> {
        Heap::<MAX>(heap).pop()
    }

    fn _heapreplace_max(heap: &List, item: V) -> R<V> {
        Heap::<MAX>(heap).replace(item)
    }

    fn _heapify_max(heap: &List) -> R<()> {
        Heap::<MAX>(heap).build()
    }
}
