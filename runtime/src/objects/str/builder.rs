//! Building text of unknown length without allocating anything but the result.

use std::cell::Cell;
use std::ops::{Deref, DerefMut};

use crate::{Bytes, Locked, Ref, Str};

static SPARE: Locked<Cell<Vec<u8>>> = Locked::new(Cell::new(Vec::new()));

/// A vector of bytes whose memory the next builder reuses.
pub struct Builder(Vec<u8>);

impl Builder {
    const LARGEST_KEPT: usize = 1 << 18;

    #[inline(always)]
    #[expect(clippy::new_without_default, reason = "it takes the spare memory, which a default should not")]
    pub fn new() -> Builder {
        Builder(SPARE.take())
    }

    /// The contents are valid in `str`'s encoding.
    #[inline]
    pub fn to_str(&self) -> Ref<Str> {
        Str::from_bytes(self)
    }

    #[inline]
    pub fn to_bytes(&self) -> Ref<Bytes> {
        Bytes::new(self)
    }
}

impl Str {
    /// The text that `write` appends to an empty vector.
    #[inline]
    pub fn written(write: impl FnOnce(&mut Vec<u8>)) -> Ref<Str> {
        let mut out = Builder::new();
        write(&mut out);
        out.to_str()
    }
}

impl Deref for Builder {
    type Target = Vec<u8>;

    #[inline(always)]
    fn deref(&self) -> &Vec<u8> {
        &self.0
    }
}

impl DerefMut for Builder {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Vec<u8> {
        &mut self.0
    }
}

impl Drop for Builder {
    #[inline(always)]
    fn drop(&mut self) {
        if self.0.capacity() <= Builder::LARGEST_KEPT {
            self.0.clear();
            SPARE.set(std::mem::take(&mut self.0));
        }
    }
}
