//! The buffer protocol: borrowing the memory of `bytes`, `bytearray`, `memoryview` and any other exporter.
//!
//! A class exports by giving [`ClassDef::buffer`](crate::ClassDef::buffer) a function that calls [`Buffer::export`].
//! Invariant: an exporter neither moves nor resizes its memory while its count of exports is above zero. Python code
//! can still overwrite the contents, so nothing unsafe may rest on two reads agreeing.

mod element;
mod view;

use std::cell::Cell;
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;

pub use element::{Element, Item};
pub use view::{MEMORY_VIEW, MemoryView};

use crate::{Bytes, FromArg, Kind, Parameter, R, Trace, V, bail};

/// Contiguous bytes that stay where they are for as long as this lives. As a parameter, any bytes-like object.
#[derive(Trace)]
pub struct Buffer {
    owner: V,
    #[untraced]
    memory: NonNull<[u8]>,
    /// A field of the owner.
    #[untraced]
    exports: Option<NonNull<Cell<usize>>>,
    pub is_read_only: bool,
    /// The items' `struct` code.
    pub format: u8,
}

impl Buffer {
    #[inline]
    pub fn new(value: &V) -> R<Buffer> {
        match Buffer::try_new(value)? {
            Some(buffer) => Ok(buffer),
            None => bail!(TypeError, "a bytes-like object is required, not '{}'", value.class_name()),
        }
    }

    /// `None` if the value's class exports no buffer.
    #[inline]
    pub fn try_new(value: &V) -> R<Option<Buffer>> {
        if let Some(bytes) = value.downcast::<Bytes>() {
            let memory = bytes.bytes().into();
            return Ok(Some(Buffer { owner: value.clone(), memory, exports: None, is_read_only: true, format: b'B' }));
        }
        value.class().def().export.map(|export| export(value)).transpose()
    }

    /// Writable bytes of `owner`, counted in `exports` while the buffer lives.
    ///
    /// # Safety
    /// `exports` is a field of `owner`, which keeps `memory` valid while it is above zero.
    #[inline]
    pub unsafe fn export(owner: &V, memory: *mut [u8], exports: &Cell<usize>) -> Buffer {
        exports.update(|count| count + 1);
        let memory = NonNull::new(memory).expect("a slice is not null");
        Buffer { owner: owner.clone(), memory, exports: Some(exports.into()), is_read_only: false, format: b'B' }
    }

    #[inline(always)]
    pub fn owner(&self) -> &V {
        &self.owner
    }

    #[inline(always)]
    pub fn memory(&self) -> *mut [u8] {
        self.memory.as_ptr()
    }

    #[inline(always)]
    fn exports(&self) -> Option<&Cell<usize>> {
        // SAFETY: the count is a field of the owner, which `self` keeps alive.
        self.exports.map(|exports| unsafe { exports.as_ref() })
    }
}

impl Deref for Buffer {
    type Target = [u8];

    #[inline(always)]
    fn deref(&self) -> &[u8] {
        // SAFETY: the module's invariant.
        unsafe { self.memory.as_ref() }
    }
}

impl Clone for Buffer {
    fn clone(&self) -> Buffer {
        self.exports().inspect(|exports| exports.update(|count| count + 1));
        Buffer { owner: self.owner.clone(), ..*self }
    }
}

impl Drop for Buffer {
    #[inline(always)]
    fn drop(&mut self) {
        self.exports().inspect(|exports| exports.update(|count| count - 1));
    }
}

impl FromArg<'_> for Buffer {
    #[inline]
    fn from_arg(value: &V, _: Parameter) -> R<Buffer> {
        Buffer::new(value)
    }
}

/// A [`Buffer`] that can be written. It may overlap another buffer of the same object.
pub struct BufferMut(Buffer);

impl BufferMut {
    /// `None` if the value is read-only or not bytes-like.
    pub fn try_new(value: &V) -> R<Option<BufferMut>> {
        Ok(Buffer::try_new(value)?.filter(|buffer| !buffer.is_read_only).map(BufferMut))
    }
}

impl Deref for BufferMut {
    type Target = [u8];

    #[inline(always)]
    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl DerefMut for BufferMut {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [u8] {
        // SAFETY: the module's invariant, and the exporter allows writing.
        unsafe { self.0.memory.as_mut() }
    }
}

impl FromArg<'_> for BufferMut {
    fn from_arg(value: &V, parameter: Parameter) -> R<BufferMut> {
        BufferMut::try_new(value)?.ok_or_else(|| parameter.mismatch("read-write bytes-like object", value))
    }
}

pub fn is_bytes_like(value: &V) -> bool {
    value.kind() == Kind::Bytes || value.class().def().export.is_some()
}

/// A copy of the contents of a bytes-like object, which need not be contiguous.
pub fn to_vec(value: &V) -> R<Vec<u8>> {
    value.downcast().map_or_else(|| Buffer::new(value).map(|buffer| buffer.to_vec()), MemoryView::to_vec)
}
