//! `tuple`. The items follow the struct.

mod methods;

use crate::class::{ClassFlags, Shape};
use crate::{Class, ClassDef, Header, Immortal, Object, Ref, Trace, V, Visitor, heap, object};

pub static TUPLE: ClassDef = ClassDef::of::<Tuple>("tuple")
    .subclassable()
    .flags(ClassFlags::SEQUENCE | ClassFlags::MATCH_SELF)
    .builtins(methods::METHODS);

#[object(TUPLE, Tuple, manual_trace)]
pub struct Tuple {
    len: usize,
}

impl Tuple {
    pub const LEN_OFFSET: usize = std::mem::offset_of!(Tuple, len);
    pub const ITEMS_OFFSET: usize = size_of::<Tuple>();

    pub fn empty() -> Ref<Tuple> {
        static EMPTY: Immortal<Tuple> = Immortal::new();
        EMPTY.get_or_init(|| Tuple::allocate(TUPLE.shape(), std::iter::empty())).to_ref()
    }

    #[inline(always)]
    pub fn from_array<const N: usize>(items: [V; N]) -> Ref<Tuple> {
        Tuple::from_exact(items.into_iter())
    }

    #[inline]
    pub fn from_slice(items: &[V]) -> Ref<Tuple> {
        Tuple::from_exact(items.iter().cloned())
    }

    pub fn from_vec(items: Vec<V>) -> Ref<Tuple> {
        Tuple::from_exact(items.into_iter())
    }

    /// The iterator runs no Python code, so that nothing sees the tuple half made.
    #[inline(always)]
    pub fn from_exact(items: impl ExactSizeIterator<Item = V>) -> Ref<Tuple> {
        if items.len() == 0 { Tuple::empty() } else { Tuple::allocate(TUPLE.shape(), items) }
    }

    /// As [`Tuple::from_exact`], for `tuple` or a subclass.
    #[inline]
    pub fn with_class(class: &Class, items: impl ExactSizeIterator<Item = V>) -> Ref<Tuple> {
        assert!(class.def().is_stored_as::<Tuple>());
        if class.is(&TUPLE) { Tuple::from_exact(items) } else { Tuple::allocate(class.instance_shape(), items) }
    }

    #[inline(always)]
    fn allocate(shape: &Shape, mut items: impl ExactSizeIterator<Item = V>) -> Ref<Tuple> {
        let len = items.len();
        // SAFETY: the shape is a tuple's, and every item is written before the tuple is returned.
        unsafe {
            let tuple = heap::create(shape, Tuple { header: Header::new(), len }, len * size_of::<V>());
            (0..len).for_each(|index| tuple.first().add(index).write(items.next().unwrap_or_default()));
            tuple
        }
    }

    #[inline(always)]
    fn first(&self) -> *mut V {
        (self.address() + Tuple::ITEMS_OFFSET) as *mut V
    }

    #[inline(always)]
    pub fn items(&self) -> &[V] {
        // SAFETY: the items follow the struct and never change.
        unsafe { std::slice::from_raw_parts(self.first(), self.len) }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }
}

impl Trace for Tuple {
    fn trace(&self, visit: &mut Visitor<'_>) {
        self.items().trace(visit);
    }
}

impl Drop for Tuple {
    #[inline(always)]
    fn drop(&mut self) {
        // Finalisers can see that CPython goes from last to first.
        for index in (0..self.len).rev() {
            // SAFETY: the tuple owns its items, and is not used again.
            unsafe { self.first().add(index).drop_in_place() }
        }
    }
}
