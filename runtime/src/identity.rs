//! Ids that let a site remember what it has seen without keeping it alive.
//!
//! An id is never reused, so comparing ids is safe after their subjects have died. The subjects that sites have
//! recorded can be looked up again, by the optimizer, for as long as they live unchanged.

use std::cell::{Cell, RefCell};
use std::ptr::NonNull;

use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::class::Shape;
use crate::{Header, Locked, V};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Id(u32);

static LAST: Locked<Cell<u32>> = Locked::new(Cell::new(0));
static SUBJECTS: Locked<RefCell<FxHashMap<Id, Subject>>> =
    Locked::new(RefCell::new(FxHashMap::with_hasher(FxBuildHasher)));

impl Id {
    /// The id of nothing.
    pub const NONE: Id = Id(0);

    pub(crate) fn fresh() -> Id {
        LAST.set(LAST.get().checked_add(1).unwrap_or_else(|| crate::vm().fatal("classes have changed too often")));
        Id(LAST.get())
    }

    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }

    /// The shape with this id, which lives as long as its class.
    pub fn shape(self) -> Option<NonNull<Shape>> {
        match SUBJECTS.borrow().get(&self)? {
            Subject::Shape(shape) => Some(*shape),
            Subject::Object(_) => None,
        }
    }

    /// The class, module or unit with this id.
    pub fn object(self) -> Option<V> {
        let Subject::Object(header) = *SUBJECTS.borrow().get(&self)? else { return None };
        // SAFETY: an object forgets its id when it is dropped.
        let header = unsafe { header.as_ref() };
        (header.count() > 0).then(|| header.borrowed().to_value())
    }
}

#[derive(Clone, Copy)]
enum Subject {
    Shape(NonNull<Shape>),
    Object(NonNull<Header>),
}

pub(crate) fn record_shape(shape: &Shape) -> Id {
    SUBJECTS.borrow_mut().insert(shape.id(), Subject::Shape(shape.into()));
    shape.id()
}

/// The object calls [`forget`] before it is freed.
pub(crate) fn record_object(id: Id, object: &Header) -> Id {
    SUBJECTS.borrow_mut().insert(id, Subject::Object(object.into()));
    id
}

pub(crate) fn forget(id: Id) {
    SUBJECTS.borrow_mut().remove(&id);
}

pub(crate) fn is_recorded(id: Id) -> bool {
    SUBJECTS.borrow().contains_key(&id)
}
