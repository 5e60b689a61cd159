//! Where objects live: allocation, destruction, the cycle collector and the audit of reference counts.

pub mod audit;
pub mod collector;
mod destroy;
pub mod exit;
mod global;
mod header;
mod kind;
mod pages;
mod trace;

use std::ptr::NonNull;

pub(crate) use destroy::destroy;
pub use destroy::{deferring_finalizers, is_death_visible, run_deferred_finalizers};
pub use global::{allow_huge_pages, trim};
pub use header::Header;
pub(crate) use header::flag;
pub use kind::Kind;
pub use pages::{Bin, FreeLists, allocations};
pub(crate) use pages::{capacity, refill};
pub use trace::{Trace, Visitor, trace_object};

use crate::class::{Shape, storage};
use crate::{Object, R, Ref, V, vm};

/// Moves `object` to the heap, with room for `tail` more bytes after it.
///
/// # Safety
/// The shape's class is stored as a `T`. The caller fills the tail before anything can read it.
#[inline(always)]
pub(crate) unsafe fn create<T: Object>(shape: &Shape, object: T, tail: usize) -> Ref<T> {
    // SAFETY: the caller's promise.
    unsafe { try_create(shape, object, tail) }.unwrap_or_else(|_| out_of_memory())
}

/// As [`create`], for a tail whose size the program chose.
///
/// # Safety
/// As [`create`].
#[inline(always)]
pub(crate) unsafe fn try_create<T: Object>(shape: &Shape, object: T, tail: usize) -> R<Ref<T>> {
    let body = size_of::<T>().saturating_add(tail).saturating_add(7) & !7;
    // Here the size of the cell does not wait for anything to be read from the shape.
    let is_bare = T::KIND.never_has_attributes() && shape.exact_kind() == T::KIND;
    // SAFETY: the caller's promise.
    unsafe {
        if is_bare {
            return place(shape, T::KIND, object, body).map(|cell| Ref::from_value(V::from_bits(cell.as_ptr() as u64)));
        }
        let cell = place(shape, shape.exact_kind(), object, body.saturating_add(shape.storage_size()))?;
        if shape.storage_size() != 0 {
            storage::initialize(cell.byte_add(body).cast(), shape);
        }
        if shape.exact_kind() == Kind::Instance {
            shape.class().header.retain();
        }
        Ok(Ref::from_value(V::from_bits(cell.as_ptr() as u64)))
    }
}

/// # Safety
/// `size` is at least that of the struct.
#[inline(always)]
unsafe fn place<T: Object>(shape: &Shape, exact_kind: Kind, object: T, size: usize) -> R<NonNull<Header>> {
    // The struct is not dropped where it stands, since its items are not there.
    let object = std::mem::ManuallyDrop::new(object);
    let (cell, bin) = pages::allocate(size, exact_kind.is_atom()).ok_or_else(crate::error::out_of_memory)?;
    // SAFETY: the cell is fresh, aligned and large enough.
    unsafe {
        cell.cast().write(object);
        cell.write(Header::of(T::KIND, exact_kind, bin.0, shape));
    }
    Ok(cell)
}

/// The first class cannot be given a shape until it exists.
///
/// # Safety
/// The caller sets the shape before the object is used.
pub(crate) unsafe fn create_shapeless<T: Object>(object: T) -> Ref<T> {
    let (cell, bin) = pages::allocate(size_of::<T>(), false).unwrap_or_else(|| out_of_memory());
    // SAFETY: the cell is fresh, aligned and large enough.
    unsafe {
        cell.cast::<T>().write(object);
        cell.write(Header::of(T::KIND, T::KIND, bin.0, std::ptr::null()));
        Ref::from_value(V::from_bits(cell.as_ptr() as u64))
    }
}

/// The first word of the header of a new object, for compiled code that allocates inline.
pub fn first_word(shape: &Shape, bin: Bin) -> u64 {
    let header = Header::of(shape.def().kind(), shape.exact_kind(), bin.0, shape);
    // SAFETY: the first eight bytes of a header are initialised integers.
    unsafe { NonNull::from(&header).cast().read() }
}

#[cold]
fn out_of_memory() -> ! {
    vm().fatal("MemoryError: the system has no memory left")
}
