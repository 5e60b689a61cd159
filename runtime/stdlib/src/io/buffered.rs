//! The buffer behind `BufferedReader`, `BufferedWriter` and `BufferedRandom`.
//!
//! Invariant: on a stream that can seek, it holds bytes that were read ahead or bytes that wait to be written, never
//! both. So the position is the raw stream's, less the former, plus the latter.

use std::cell::{Cell, RefCell, RefMut};

use brevi_runtime::{
    Buffer, ByteArray, Bytes, Class, ClassDef, Field, Header, Object, R, Raised, Ref, V, bail, error, exc, name,
    object, ops, system,
};

use super::base::{self, BUFFERED_BASE};
use super::file::FileIo;
use super::{call, is_closed, plain, set_wrapped};
use crate::threads;

const fn class(name: &'static str) -> ClassDef {
    ClassDef::of::<Buffered>(name).subclassable()
}

pub static READER: ClassDef = class("_io.BufferedReader").bases(&[&BUFFERED_BASE]).builtins(&[
    Buffered::BUILTINS,
    Buffered::DELEGATED,
    Buffered::READING,
]);
pub static WRITER: ClassDef = class("_io.BufferedWriter").bases(&[&BUFFERED_BASE]).builtins(&[
    Buffered::BUILTINS,
    Buffered::DELEGATED,
    Buffered::WRITING,
]);
pub static RANDOM: ClassDef = class("_io.BufferedRandom").bases(&[&BUFFERED_BASE]).builtins(&[
    Buffered::BUILTINS,
    Buffered::DELEGATED,
    Buffered::READING,
    Buffered::WRITING,
]);

#[object(READER)]
pub struct Buffered {
    /// `None` before `__init__`, and Python's `None` after `detach`.
    pub(super) raw: Field<Option<V>>,
    pub(super) capacity: Cell<usize>,
    /// Borrowed for as long as a method runs, Python code included, so it serves as the stream's lock.
    #[untraced]
    state: RefCell<State>,
    holder: Cell<u64>,
    pub is_wrapped: Cell<bool>,
}

#[derive(Default)]
pub struct State {
    read_ahead: Vec<u8>,
    consumed: usize,
    unwritten: Vec<u8>,
}

/// The stream, while one thread has the use of it.
pub struct Session<'a> {
    pub raw: V,
    capacity: usize,
    state: RefMut<'a, State>,
}

impl Buffered {
    pub fn allocate(class: &Class) -> Ref<Buffered> {
        let (raw, capacity, state, holder, is_wrapped) = Default::default();
        Ref::with_class(class, Buffered { header: Header::new(), raw, capacity, state, holder, is_wrapped })
    }

    pub fn attach(&self, raw: V, capacity: usize) -> R<()> {
        *self.lock()? = State::default();
        set_wrapped(&raw, true);
        self.capacity.set(capacity);
        self.raw.set(raw);
        Ok(())
    }

    pub fn raw(&self) -> R<V> {
        let raw = self.raw.get().ok_or_else(|| error!(ValueError, "I/O operation on uninitialized object"))?;
        raw.non_none().ok_or_else(|| error!(ValueError, "raw stream has been detached"))
    }

    fn lock(&self) -> R<RefMut<'_, State>> {
        loop {
            if let Ok(state) = self.state.try_borrow_mut() {
                self.holder.set(threads::ident());
                return Ok(state);
            } else if self.holder.get() == threads::ident() || !threads::is_running(self.holder.get()) {
                bail!(RuntimeError, "reentrant call inside {}", ops::repr(&self.borrowed())?);
            }
            threads::pause();
        }
    }

    /// `action` names what is refused if the stream is closed.
    pub fn session(&self, action: &str) -> R<Session<'_>> {
        let (state, raw) = (self.lock()?, self.raw()?);
        if is_closed(&raw)? {
            bail!(ValueError, "{action} of closed file");
        }
        Ok(Session { raw, capacity: self.capacity.get(), state })
    }

    pub fn can_write(&self) -> bool {
        !std::ptr::eq(self.class().def(), &READER)
    }

    pub fn flush_writes(&self) -> R<()> {
        if self.can_write() { self.session("flush")?.flush() } else { Ok(()) }
    }
}

impl Drop for Buffered {
    fn drop(&mut self) {
        self.raw.get().inspect(|raw| set_wrapped(raw, false));
    }
}

fn view_of(bytes: V) -> R<V> {
    ops::call(&system::builtin(name!("memoryview"))?, &[bytes])
}

/// The count that a raw stream's `method` gave, which must be at most `most`.
fn checked_count(count: V, method: &str, most: usize) -> R<Option<usize>> {
    let Some(count) = count.non_none() else { return Ok(None) };
    match ops::to_machine_int::<isize>(&count, "ssize_t")? {
        count if (0..=most as isize).contains(&count) => Ok(Some(count as usize)),
        count => {
            bail!(OSError, "raw {method}() returned invalid length {count} (should have been between 0 and {most})")
        }
    }
}

fn read_raw(raw: &V, space: &mut [u8]) -> R<Option<usize>> {
    if let Some(file) = plain::<FileIo>(raw, name!("readinto")) {
        return file.read_into(space);
    }
    let array = V::from(ByteArray::new(base::zeroed(space.len())?));
    let count =
        checked_count(ops::call_method(raw, name!("readinto"), &[view_of(array.clone())?])?, "readinto", space.len())?;
    space.iter_mut().zip(&*Buffer::new(&array)?).for_each(|(slot, byte)| *slot = *byte);
    Ok(count)
}

/// Writes until all is written or the raw stream would block, and counts the bytes in `written` even if it fails.
fn write_raw(raw: &V, bytes: &[u8], written: &mut usize) -> R<()> {
    while let rest @ [_, ..] = &bytes[*written..] {
        let count = match plain::<FileIo>(raw, name!("write")) {
            Some(file) => file.write_bytes(rest)?,
            None => {
                checked_count(ops::call_method(raw, name!("write"), &[view_of(rest.into())?])?, "write", rest.len())?
            }
        };
        let Some(count) = count else { break };
        *written += count;
    }
    Ok(())
}

fn would_block(accepted: usize) -> Raised {
    let args = [libc::EAGAIN.into(), "write could not complete without blocking".into(), accepted.into()];
    error::raise_call(exc::BlockingIOError.class(), &args)
}

impl Session<'_> {
    pub fn ahead(&self) -> &[u8] {
        &self.state.read_ahead[self.state.consumed..]
    }

    /// How far the stream's position is past the raw stream's.
    pub fn lead(&self) -> i64 {
        self.state.unwritten.len() as i64 - self.ahead().len() as i64
    }

    fn take(&mut self, count: usize) -> &[u8] {
        let (start, count) = (self.state.consumed, count.min(self.ahead().len()));
        self.state.consumed += count;
        &self.state.read_ahead[start..start + count]
    }

    /// Reads ahead, unless something is left from before. `None` if that would block.
    pub fn fill(&mut self) -> R<Option<usize>> {
        if !self.ahead().is_empty() {
            return Ok(Some(self.ahead().len()));
        }
        self.flush()?;
        let State { read_ahead, consumed, .. } = &mut *self.state;
        read_ahead.try_reserve(self.capacity.saturating_sub(read_ahead.len()))?;
        read_ahead.resize(self.capacity, 0);
        let count = read_raw(&self.raw, read_ahead);
        read_ahead.truncate(*count.as_ref().unwrap_or(&None).as_ref().unwrap_or(&0));
        *consumed = 0;
        count
    }

    /// Gives what is at hand, or else what one raw read does.
    pub fn read_some(&mut self, space: &mut [u8]) -> R<Option<usize>> {
        if self.ahead().is_empty() && space.len() >= self.capacity {
            self.flush()?;
            return read_raw(&self.raw, space);
        }
        Ok(self.fill()?.map(|_| {
            let bytes = self.take(space.len());
            space[..bytes.len()].copy_from_slice(bytes);
            bytes.len()
        }))
    }

    pub fn read_fully(&mut self, space: &mut [u8]) -> R<Option<usize>> {
        let mut filled = 0;
        while filled < space.len() {
            match self.read_some(&mut space[filled..])? {
                None if filled == 0 => return Ok(None),
                None | Some(0) => break,
                Some(count) => filled += count,
            }
        }
        Ok(Some(filled))
    }

    pub fn read(&mut self, size: usize) -> R<V> {
        if size <= self.ahead().len() {
            return Ok(self.take(size).into());
        }
        let mut bytes = base::zeroed(size)?;
        Ok(self.read_fully(&mut bytes)?.map(|count| &bytes[..count]).into())
    }

    pub fn read_all(&mut self) -> R<V> {
        self.flush()?;
        let rest = call(&self.raw, name!("readall"))?;
        match rest.downcast::<Bytes>() {
            None if !rest.is_none() => bail!(TypeError, "readall() should return bytes"),
            _ if self.ahead().is_empty() => Ok(rest),
            bytes => Ok([self.take(usize::MAX), bytes.map_or(&[], Bytes::bytes)].concat().into()),
        }
    }

    pub fn read_line(&mut self, most: usize) -> R<Ref<Bytes>> {
        let mut line = Vec::new();
        while line.len() < most && self.fill()?.is_some_and(|count| count > 0) {
            let end = memchr::memchr(b'\n', self.ahead()).map(|index| index + 1);
            let piece = self.take(end.unwrap_or(usize::MAX).min(most - line.len()));
            if end.is_some() && line.is_empty() {
                return Ok(Bytes::new(piece));
            }
            line.extend(piece);
            if end.is_some() {
                break;
            }
        }
        Ok(Bytes::new(&line))
    }

    pub fn write(&mut self, bytes: &[u8]) -> R<()> {
        self.rewind()?;
        let mut written = 0;
        if self.state.unwritten.len() + bytes.len() > self.capacity && self.try_flush()? && bytes.len() > self.capacity
        {
            write_raw(&self.raw, bytes, &mut written)?;
        }
        let accepted = bytes.len().min(written + self.capacity.saturating_sub(self.state.unwritten.len()));
        self.state.unwritten.extend(&bytes[written..accepted]);
        if accepted < bytes.len() { Err(would_block(accepted)) } else { Ok(()) }
    }

    /// Returns whether everything was written.
    fn try_flush(&mut self) -> R<bool> {
        let mut written = 0;
        let outcome = write_raw(&self.raw, &self.state.unwritten, &mut written);
        self.state.unwritten.drain(..written);
        outcome.map(|()| self.state.unwritten.is_empty())
    }

    pub fn flush(&mut self) -> R<()> {
        if self.try_flush()? { Ok(()) } else { Err(would_block(0)) }
    }

    /// Gives back to the raw stream what was read ahead.
    pub fn rewind(&mut self) -> R<()> {
        if self.ahead().is_empty() { Ok(()) } else { self.seek(0, libc::SEEK_CUR).map(drop) }
    }

    pub fn seek(&mut self, offset: i64, whence: i32) -> R<i64> {
        self.flush()?;
        let offset = if whence == libc::SEEK_CUR { offset.saturating_add(self.lead()) } else { offset };
        let position = checked_position(&ops::call_method(&self.raw, name!("seek"), &[offset.into(), whence.into()])?)?;
        self.take(usize::MAX);
        Ok(position)
    }
}

pub fn checked_position(position: &V) -> R<i64> {
    match ops::to_machine_int(position, "long")? {
        position @ 0.. => Ok(position),
        position => bail!(OSError, "Raw stream returned invalid position {position}"),
    }
}
