//! The sixteen bytes that start every object.
//!
//! ```text
//! | count: u32 | kind | exact kind | flags | bin | shape: *Shape |
//! ```

use std::cell::Cell;

use super::Kind;
use crate::class::Shape;
use crate::{Borrowed, Object};

pub(crate) mod flag {
    /// Survived a collection.
    pub const OLD: u8 = 1;
    /// During a collection: not yet shown to be reachable.
    pub const SUSPECT: u8 = 2;
    pub const WEAKLY_REFERENCED: u8 = 4;
    pub const FINALIZED: u8 = 8;
    /// Its attributes have already come back from a `__dict__` once.
    pub const RESHAPED: u8 = 16;
    /// A string in the intern table.
    pub const INTERNED: u8 = 32;
    /// A string with a table of character offsets.
    pub const INDEXED: u8 = 64;
    /// A dict that has global cells, or a function that compiled code makes assumptions about.
    pub const WATCHED: u8 = 128;
}

#[repr(C)]
pub struct Header {
    pub(super) count: Cell<u32>,
    pub(super) kind: Cell<Kind>,
    exact_kind: Cell<Kind>,
    flags: Cell<u8>,
    pub(super) bin: Cell<u8>,
    /// In a free cell: the next free cell.
    pub(super) shape: Cell<*const Shape>,
}

impl Header {
    pub const COUNT_OFFSET: usize = std::mem::offset_of!(Header, count);
    pub const KIND_OFFSET: usize = std::mem::offset_of!(Header, kind);
    pub const EXACT_KIND_OFFSET: usize = std::mem::offset_of!(Header, exact_kind);
    pub const SHAPE_OFFSET: usize = std::mem::offset_of!(Header, shape);

    /// The placeholder in a struct that is about to be moved to the heap.
    #[inline(always)]
    pub const fn new() -> Header {
        Header::of(Kind::Free, Kind::Free, 0, std::ptr::null())
    }

    #[inline(always)]
    pub(super) const fn of(kind: Kind, exact_kind: Kind, bin: u8, shape: *const Shape) -> Header {
        Header {
            count: Cell::new(!matches!(kind, Kind::Free) as u32),
            kind: Cell::new(kind),
            exact_kind: Cell::new(exact_kind),
            flags: Cell::new(0),
            bin: Cell::new(bin),
            shape: Cell::new(shape),
        }
    }

    #[inline(always)]
    pub fn kind(&self) -> Kind {
        self.kind.get()
    }

    #[inline(always)]
    pub fn exact_kind(&self) -> Kind {
        self.exact_kind.get()
    }

    #[inline(always)]
    pub fn count(&self) -> u32 {
        self.count.get()
    }

    #[inline(always)]
    pub fn shape(&self) -> &Shape {
        // SAFETY: a class owns its shapes, and is immortal or owned by its instances.
        unsafe { &*self.shape.get() }
    }

    /// The caller moves the attributes to match, and the reference to the class if that changes.
    #[inline(always)]
    pub(crate) fn set_shape(&self, shape: &Shape) {
        self.shape.set(shape);
    }

    pub(crate) fn set_exact_kind(&self, kind: Kind) {
        self.exact_kind.set(kind);
    }

    #[inline(always)]
    pub fn downcast<T: Object>(&self) -> Option<&T> {
        let matches = self.kind() == T::KIND && (T::KIND != Kind::Native || self.shape().def().is_stored_as::<T>());
        // SAFETY: each core kind has one struct, and a native object's class names its struct.
        matches.then(|| unsafe { &*std::ptr::from_ref(self).cast() })
    }

    #[inline(always)]
    pub fn exact<T: Object>(&self) -> Option<&T> {
        if matches!(T::KIND, Kind::Native | Kind::Instance) {
            return self.downcast().filter(|_| self.exact_kind() == T::KIND);
        }
        // SAFETY: an exact kind other than `Instance` is also the object's kind.
        (self.exact_kind() == T::KIND).then(|| unsafe { &*std::ptr::from_ref(self).cast() })
    }

    #[inline(always)]
    pub fn borrowed(&self) -> Borrowed<'_> {
        // SAFETY: a header's address is its object's word.
        unsafe { Borrowed::from_bits(std::ptr::from_ref(self) as u64) }
    }

    #[inline(always)]
    pub(crate) fn retain(&self) {
        debug_assert!(self.kind() != Kind::Free, "a freed object was used");
        self.count.set(self.count.get().wrapping_add(1));
    }

    /// Returns whether that was the last reference.
    #[inline(always)]
    pub(crate) fn release(&self) -> bool {
        debug_assert!(self.kind() != Kind::Free && self.count() > 0, "an object was freed twice");
        self.count.set(self.count.get().wrapping_sub(1));
        self.count.get() == 0
    }

    #[inline(always)]
    pub(crate) fn has(&self, flags: u8) -> bool {
        self.flags.get() & flags != 0
    }

    #[inline(always)]
    pub(crate) fn set(&self, flags: u8) {
        self.flags.set(self.flags.get() | flags);
    }

    #[inline(always)]
    pub(crate) fn unset(&self, flags: u8) {
        self.flags.set(self.flags.get() & !flags);
    }
}

impl Default for Header {
    fn default() -> Header {
        Header::new()
    }
}
