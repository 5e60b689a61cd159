//! What happens when an object's last reference goes: its finaliser, its weak references, then its contents.

use std::cell::{Cell, RefCell};
use std::ptr::NonNull;

use super::{Header, Kind, flag, pages};
use crate::class::{Special, storage};
use crate::objects::weakref;
use crate::{Dict, Generator, Int, List, Locked, Str, Tuple, V, args, error, ops, vm};

/// Past this depth, objects wait in a queue, so that a long chain does not exhaust the stack.
const DEEPEST: u32 = 200;

static TOO_DEEP: Locked<RefCell<Vec<V>>> = Locked::new(RefCell::new(Vec::new()));
static IS_BACKLOGGED: Locked<Cell<bool>> = Locked::new(Cell::new(false));
static IS_DEFERRING: Locked<Cell<bool>> = Locked::new(Cell::new(false));
static DEFERRED: Locked<RefCell<Vec<V>>> = Locked::new(RefCell::new(Vec::new()));

/// # Safety
/// The object's count has just fallen to zero.
#[inline(never)]
pub(crate) unsafe extern "C" fn destroy(cell: NonNull<Header>) {
    // SAFETY: the object is whole until it is freed below, and the kinds say which struct it is.
    unsafe {
        let header = cell.as_ref();
        match header.exact_kind() {
            Kind::Str if header.has(flag::INTERNED | flag::INDEXED) => cell.cast::<Str>().drop_in_place(),
            Kind::Str | Kind::Float | Kind::Bytes => {}
            Kind::Int => cell.cast::<Int>().drop_in_place(),
            _ => return destroy_container(cell),
        }
        pages::free(cell);
    }
}

#[inline(never)]
unsafe fn destroy_container(cell: NonNull<Header>) {
    // SAFETY: the object is whole until it is freed below.
    let header = unsafe { cell.as_ref() };
    let depth = vm().destruction_depth.get();
    if depth > DEEPEST {
        IS_BACKLOGGED.set(true);
        return TOO_DEEP.borrow_mut().push(header.borrowed().to_value());
    }
    vm().destruction_depth.set(depth + 1);
    let is_silent = matches!(header.exact_kind(), Kind::Tuple | Kind::List | Kind::Dict);
    if is_silent || !(header.has(flag::WEAKLY_REFERENCED) || needs_finalizer(header)) || take_leave(header) {
        // SAFETY: nothing refers to the object, and the kinds say which struct it is.
        unsafe {
            match header.exact_kind() {
                Kind::Tuple => cell.cast::<Tuple>().drop_in_place(),
                Kind::List => cell.cast::<List>().drop_in_place(),
                Kind::Dict => cell.cast::<Dict>().drop_in_place(),
                _ => drop(drop_contents(header)),
            }
            pages::free(cell);
        }
    }
    if IS_BACKLOGGED.get() && (depth == 0 || depth == DEEPEST / 2) {
        drain_backlog();
    }
    vm().destruction_depth.set(depth);
}

#[cold]
fn drain_backlog() {
    let next = || TOO_DEEP.borrow_mut().pop();
    while let Some(object) = next() {
        drop(object);
    }
    IS_BACKLOGGED.set(false);
}

/// Drops the object's attributes and fields, and returns its reference to its class if it has one.
///
/// # Safety
/// The object is never used again.
#[inline(always)]
pub(super) unsafe fn drop_contents(header: &Header) -> Option<V> {
    let shape = header.shape();
    // SAFETY: the caller's promise; an instance of a derived class owns a reference to it.
    unsafe {
        let class = (header.exact_kind() == Kind::Instance).then(|| V::from_bits(shape.class_word()));
        if shape.storage_size() != 0 {
            storage::drop_all(header);
        }
        if let Some(drop_fields) = shape.def().layout.drop {
            drop_fields(header);
        }
        class
    }
}

#[inline(always)]
pub(super) fn needs_finalizer(header: &Header) -> bool {
    let has_work = header.shape().has_finalizer() || header.downcast().is_some_and(Generator::needs_closing);
    has_work && !header.has(flag::FINALIZED)
}

/// Whether a program could tell when this object dies. Classes are weakly referenced, but only ever collected.
pub fn is_death_visible(header: &Header) -> bool {
    needs_finalizer(header) || (header.exact_kind() == Kind::Instance && header.has(flag::WEAKLY_REFERENCED))
}

/// Runs the Python code that the object's end calls for. Returns whether it is still dead afterwards.
#[cold]
fn take_leave(header: &Header) -> bool {
    if IS_DEFERRING.get() {
        DEFERRED.borrow_mut().push(header.borrowed().to_value());
        return false;
    }
    if needs_finalizer(header) {
        header.retain();
        finalize(header);
        if !header.release() {
            return false;
        }
    }
    if header.has(flag::WEAKLY_REFERENCED) {
        let orphans = weakref::clear(header);
        // A callback can start a collection, which must not take this object for garbage.
        header.retain();
        orphans.iter().for_each(|reference| reference.notify());
        header.release();
    }
    true
}

pub(super) fn finalize(header: &Header) {
    header.set(flag::FINALIZED);
    let object = header.borrowed();
    error::preserving(|| {
        if let Some(generator) = header.downcast::<Generator>() {
            generator.finalize();
        } else if let Some(method) = object.class().special(Special::Del)
            && let Err(raised) = ops::call_unbound(&method, args![object])
        {
            raised.report_unraisable(&method);
        }
    });
}

/// Runs `action`, keeping alive any object whose end would run Python code. Returns whether there are any.
#[inline]
pub fn deferring_finalizers(action: impl FnOnce()) -> bool {
    let was_deferring = IS_DEFERRING.replace(true);
    action();
    IS_DEFERRING.set(was_deferring);
    !DEFERRED.borrow().is_empty()
}

pub fn run_deferred_finalizers() {
    let deferred = DEFERRED.take();
    if !deferred.is_empty() {
        crate::tier::frames::note_unexpected_python();
    }
}
