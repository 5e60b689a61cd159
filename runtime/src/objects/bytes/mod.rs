//! `bytes` and `bytearray`.

mod array;
mod convert;
mod methods;

use std::cell::{Cell, UnsafeCell};

pub use array::{delete_selected, splice};
use convert::construct;
pub use convert::{from_object, hex, special_bytes, to_byte, zeros};
pub use methods::BytesIterator;

use super::text::Binary;
use crate::class::ClassFlags;
use crate::{Buffer, Class, ClassDef, Header, Object, R, Ref, V, bail, heap, object, ops, vm};

pub static BYTES: ClassDef = ClassDef::of::<Bytes>("bytes").subclassable().flags(ClassFlags::MATCH_SELF).builtins(&[
    Bytes::BUILTINS,
    Binary::BUILTINS,
    Binary::SHARED,
]);
pub static BYTE_ARRAY: ClassDef = ClassDef::of::<ByteArray>("bytearray")
    .subclassable()
    .unhashable()
    .buffer(ByteArray::export)
    .builtins(&[ByteArray::BUILTINS, Binary::BUILTINS, Binary::SHARED])
    .flags(ClassFlags::MATCH_SELF);

/// The bytes follow the struct.
#[object(BYTES, Bytes)]
pub struct Bytes {
    /// -1 until it is known.
    hash: Cell<i64>,
    len: usize,
}

impl Bytes {
    pub const LEN_OFFSET: usize = std::mem::offset_of!(Bytes, len);
    pub const BYTES_OFFSET: usize = size_of::<Bytes>();

    #[inline]
    pub fn new(bytes: &[u8]) -> Ref<Bytes> {
        Bytes::build(bytes.len(), |own| brevi_text::search::copy(own, bytes))
            .unwrap_or_else(|_| vm().fatal("MemoryError"))
    }

    /// `len` bytes, all of which `fill` writes.
    #[inline]
    pub fn build(len: usize, fill: impl FnOnce(&mut [u8])) -> R<Ref<Bytes>> {
        Bytes::build_as(BYTES.class(), len, fill)
    }

    #[inline]
    pub fn build_as(class: &Class, len: usize, fill: impl FnOnce(&mut [u8])) -> R<Ref<Bytes>> {
        assert!(class.def().is_stored_as::<Bytes>());
        // SAFETY: the class is stored as this struct, and the new tail is ours until `fill` has written it.
        unsafe {
            let new = heap::try_create(
                class.instance_shape(),
                Bytes { header: Header::new(), hash: Cell::new(-1), len },
                len,
            )?;
            fill(std::slice::from_raw_parts_mut((new.address() + Bytes::BYTES_OFFSET) as *mut u8, len));
            Ok(new)
        }
    }

    #[inline(always)]
    pub fn bytes(&self) -> &[u8] {
        // SAFETY: the bytes follow the struct and never change.
        unsafe { std::slice::from_raw_parts((self.address() + Bytes::BYTES_OFFSET) as *const u8, self.len) }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    #[inline]
    pub fn hash(&self) -> i64 {
        if self.hash.get() == -1 {
            self.hash.set(ops::hash_bytes(self.bytes()));
        }
        self.hash.get()
    }
}

#[object(BYTE_ARRAY, ByteArray)]
pub struct ByteArray {
    #[untraced]
    bytes: UnsafeCell<Vec<u8>>,
    /// How many views borrow the bytes, which must then stay where they are.
    pub exports: Cell<usize>,
}

impl ByteArray {
    pub const VEC_OFFSET: usize = std::mem::offset_of!(ByteArray, bytes);
    pub const EXPORTS_OFFSET: usize = std::mem::offset_of!(ByteArray, exports);

    pub fn new(bytes: Vec<u8>) -> Ref<ByteArray> {
        ByteArray::with_class(BYTE_ARRAY.class(), bytes)
    }

    pub fn with_class(class: &Class, bytes: Vec<u8>) -> Ref<ByteArray> {
        Ref::with_class(
            class,
            ByteArray { header: Header::new(), bytes: UnsafeCell::new(bytes), exports: Cell::new(0) },
        )
    }

    /// # Safety
    /// No Python code runs, and no other borrow of these bytes is made, while this one lasts.
    #[inline(always)]
    #[expect(clippy::mut_from_ref, reason = "the caller promises exclusive use")]
    pub unsafe fn bytes_mut(&self) -> &mut Vec<u8> {
        // SAFETY: the caller's promise.
        unsafe { &mut *self.bytes.get() }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        // SAFETY: the borrow ends here.
        unsafe { self.bytes_mut() }.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> Option<u8> {
        // SAFETY: the borrow ends here.
        unsafe { self.bytes_mut() }.get(index).copied()
    }

    #[inline]
    fn export(this: &V) -> R<Buffer> {
        let array = this.downcast::<ByteArray>().expect("the class is stored as this struct");
        // SAFETY: the borrow ends here, and whatever resizes the vector first calls `check_resizable`.
        Ok(unsafe { Buffer::export(this, array.bytes_mut().as_mut_slice(), &array.exports) })
    }

    pub fn check_resizable(&self) -> R<()> {
        if self.exports.get() > 0 {
            bail!(BufferError, "Existing exports of data: object cannot be re-sized");
        }
        Ok(())
    }
}
