//! `BytesIO`. Its contents are a `bytearray`, which `getbuffer` can lend.

use std::cell::Cell;

use brevi_runtime::class::storage;
use brevi_runtime::{
    Args, Buffer, ByteArray, Bytes, Class, ClassDef, Header, Nullable, Object, R, Ref, V, args, bail, builtins, name,
    object, ops, system,
};

use super::base::{BUFFERED_BASE, closed_error};
use super::limit;

pub static BYTES_IO: ClassDef =
    ClassDef::of::<BytesIo>("_io.BytesIO").subclassable().bases(&[&BUFFERED_BASE]).builtins(&[BytesIo::BUILTINS]);

#[object(BYTES_IO)]
pub struct BytesIo {
    contents: Ref<ByteArray>,
    position: Cell<usize>,
    is_closed: Cell<bool>,
}

impl BytesIo {
    /// `action` runs no Python code.
    fn with_contents<T>(&self, action: impl FnOnce(&mut Vec<u8>) -> T) -> R<T> {
        // SAFETY: the borrow lasts only for `action`, and those that resize check for exports first.
        self.flush().map(|()| action(unsafe { self.contents.bytes_mut() }))
    }

    /// Reads up to `most` bytes, and up to where `end_in` finds an end in those.
    fn read_until(&self, most: Option<usize>, end_in: impl FnOnce(&[u8]) -> Option<usize>) -> R<Ref<Bytes>> {
        self.with_contents(|contents| {
            let rest = contents.get(self.position.get()..).unwrap_or_default();
            let rest = most.and_then(|most| rest.get(..most)).unwrap_or(rest);
            let piece = Bytes::new(&rest[..end_in(rest).unwrap_or(rest.len())]);
            self.position.update(|position| position + piece.len());
            piece
        })
    }
}

/// Adds a pickled stream's attributes to it.
pub fn restore_attributes(stream: &Header, attributes: &V) -> R<()> {
    storage::dict(stream).filter(|_| !attributes.is_none()).map_or(Ok(()), |dict| dict.merge(attributes))
}

#[builtins]
impl BytesIo {
    fn __new__(class: &Class, _args: Args) -> Ref<BytesIo> {
        let (position, is_closed) = Default::default();
        Ref::with_class(
            class,
            BytesIo { header: Header::new(), contents: ByteArray::new(Vec::new()), position, is_closed },
        )
    }

    fn __init__(&self, #[keyword] initial_bytes: Nullable<Buffer>) -> R<()> {
        self.position.set(0);
        self.truncate(None)?;
        initial_bytes.map_or(Ok(0), |bytes| self.write(bytes)).map(|_| self.position.set(0))
    }

    fn __next__(&self) -> R<Option<V>> {
        self.readline(None).map(|line| (!line.is_empty()).then(|| line.into()))
    }

    fn __getstate__(&self) -> R<V> {
        Ok((self.getvalue()?, self.position.get(), storage::existing_dict(&self.header).map(|dict| dict.copy())).into())
    }

    fn __setstate__(&self, state: &V) -> R<()> {
        let state = ops::unpack(state, 3, None)?;
        self.__init__(Some(Buffer::new(&state[0])?))?;
        self.seek(ops::to_machine_int(&state[1], "ssize_t")?, 0)?;
        restore_attributes(&self.header, &state[2])
    }

    fn getvalue(&self) -> R<Ref<Bytes>> {
        self.with_contents(|contents| Bytes::new(contents))
    }

    fn getbuffer(&self) -> R<V> {
        self.flush().and_then(|()| ops::call(&system::builtin(name!("memoryview"))?, args![self.contents]))
    }

    #[name("read")]
    #[name("read1")]
    fn read(&self, size: Option<&V>) -> R<Ref<Bytes>> {
        self.read_until(limit(size)?, |_| None)
    }

    fn readline(&self, size: Option<&V>) -> R<Ref<Bytes>> {
        self.read_until(limit(size)?, |rest| memchr::memchr(b'\n', rest).map(|index| index + 1))
    }

    fn write(&self, bytes: Buffer) -> R<usize> {
        self.contents.check_resizable()?;
        let start = self.position.get();
        self.with_contents(|contents| -> R<usize> {
            if !bytes.is_empty() {
                contents.try_reserve(start.saturating_add(bytes.len()).saturating_sub(contents.len()))?;
                contents.resize(contents.len().max(start), 0);
                let (overwriting, appended) = bytes.split_at(bytes.len().min(contents.len() - start));
                contents[start..][..overwriting.len()].copy_from_slice(overwriting);
                contents.extend_from_slice(appended);
                self.position.set(start + bytes.len());
            }
            Ok(bytes.len())
        })?
    }

    fn seek(&self, position: isize, #[default(0)] whence: i32) -> R<usize> {
        let origin = match whence {
            0 if position < 0 => bail!(ValueError, "negative seek value {position}"),
            0 => self.flush().map(|()| 0)?,
            1 => self.tell()?,
            2 => self.with_contents(|contents| contents.len())?,
            _ => bail!(ValueError, "invalid whence ({whence}, should be 0, 1 or 2)"),
        };
        let Some(position) = position.checked_add_unsigned(origin) else {
            bail!(OverflowError, "new position too large")
        };
        self.position.set(position.max(0) as usize);
        self.tell()
    }

    fn tell(&self) -> R<usize> {
        self.flush().map(|()| self.position.get())
    }

    fn truncate(&self, size: Nullable<isize>) -> R<usize> {
        self.contents.check_resizable()?;
        let size = match size {
            Some(size @ ..0) => bail!(ValueError, "negative size value {size}"),
            _ => size.map_or(self.position.get(), isize::cast_unsigned),
        };
        self.with_contents(|contents| contents.truncate(size)).map(|()| size)
    }

    fn flush(&self) -> R<()> {
        if self.is_closed.get() { Err(closed_error()) } else { Ok(()) }
    }

    #[name("readable")]
    #[name("writable")]
    #[name("seekable")]
    fn is_able(&self) -> R<bool> {
        self.flush().map(|()| true)
    }

    fn close(&self) -> R<()> {
        if !self.is_closed.get() {
            self.contents.check_resizable()?;
            self.with_contents(std::mem::take)?;
        }
        self.is_closed.set(true);
        Ok(())
    }

    #[getter]
    fn closed(&self) -> bool {
        self.is_closed.get()
    }
}
