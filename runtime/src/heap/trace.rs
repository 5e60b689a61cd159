//! Finding the objects that an object owns.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::VecDeque;

use super::{Header, Kind};
use crate::V;
use crate::class::storage;

pub type Visitor<'a> = dyn FnMut(&Header) + 'a;

/// Visits each owned reference once. Missing one only leaks a cycle, but visiting one that is not owned (or is shared
/// through an `Rc`) frees live objects. Tracing runs no Python code and allocates no object.
pub trait Trace {
    fn trace(&self, visit: &mut Visitor<'_>);
}

/// Visits what the object owns: its fields, its attributes and its class.
#[inline]
pub fn trace_object(header: &Header, visit: &mut Visitor<'_>) {
    let shape = header.shape();
    // SAFETY: the class's definition describes this object's struct.
    unsafe { (shape.def().layout.trace)(header, visit) };
    if shape.storage_size() != 0 {
        storage::trace(header, visit);
    }
    if header.exact_kind() == Kind::Instance {
        visit(&shape.class().header);
    }
}

impl Trace for V {
    #[inline(always)]
    fn trace(&self, visit: &mut Visitor<'_>) {
        if let Some(header) = self.header() {
            visit(header);
        }
    }
}

impl<T: Trace + ?Sized> Trace for Box<T> {
    fn trace(&self, visit: &mut Visitor<'_>) {
        (**self).trace(visit);
    }
}

impl<T: Trace> Trace for OnceCell<T> {
    fn trace(&self, visit: &mut Visitor<'_>) {
        self.get().into_iter().for_each(|content| content.trace(visit));
    }
}

/// Content that is being changed is in use, so leaving it out, which keeps it alive, is right.
impl<T: Trace> Trace for RefCell<T> {
    fn trace(&self, visit: &mut Visitor<'_>) {
        if let Ok(content) = self.try_borrow() {
            content.trace(visit);
        }
    }
}

impl<A: Trace, B: Trace> Trace for (A, B) {
    fn trace(&self, visit: &mut Visitor<'_>) {
        self.0.trace(visit);
        self.1.trace(visit);
    }
}

macro_rules! trace_items {
    ($([$($generics:tt)*] $ty:ty),*) => {$(
        impl<T: Trace, $($generics)*> Trace for $ty {
            fn trace(&self, visit: &mut Visitor<'_>) {
                self.iter().for_each(|item| item.trace(visit));
            }
        }
    )*};
}
trace_items!([] [T], [] Vec<T>, [] VecDeque<T>, [] Option<T>, [const N: usize] [T; N]);
trace_items!([const N: usize] smallvec::SmallVec<[T; N]>);

macro_rules! trace_nothing {
    ($($ty:ty),*) => {$(
        impl Trace for $ty {
            fn trace(&self, _: &mut Visitor<'_>) {}
        }
    )*};
}
trace_nothing!((), bool, u8, u16, u32, u64, usize, i32, i64, isize, f64, str, String, &'static str);

/// A `Copy` type cannot own a reference.
impl<T: Copy> Trace for Cell<T> {
    fn trace(&self, _: &mut Visitor<'_>) {}
}
