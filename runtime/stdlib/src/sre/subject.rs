//! The text or bytes that a pattern runs over, and stepping from one match to the next.

use std::cell::RefCell;
use std::ops::Range;

use brevi_regex::{Input, Match, Mode, Program, Scratch};
use brevi_runtime::{Buffer, Bytes, Locked, Object, R, Str, V, bail};

static SCRATCH: Locked<RefCell<Scratch>> = Locked::new(RefCell::new(Scratch::new()));

pub enum Subject<'a> {
    Text(&'a Str),
    Bytes(Buffer),
}

impl Subject<'_> {
    #[inline]
    pub fn new(value: &V) -> R<Subject<'_>> {
        if let Some(text) = value.downcast() {
            return Ok(Subject::Text(text));
        }
        match Buffer::try_new(value)? {
            Some(buffer) => Ok(Subject::Bytes(buffer)),
            None => bail!(TypeError, "expected string or bytes-like object, got '{}'", value.class_name()),
        }
    }

    #[inline(always)]
    pub fn is_text(&self) -> bool {
        matches!(self, Subject::Text(_))
    }

    #[inline(always)]
    pub fn bytes(&self) -> &[u8] {
        match self {
            Subject::Text(text) => text.bytes(),
            Subject::Bytes(buffer) => buffer,
        }
    }

    /// A search between two indices, which are brought into range.
    #[inline]
    pub fn cursor(&self, pos: isize, endpos: isize) -> Cursor {
        let offset = |index: isize| match self {
            _ if index <= 0 => 0,
            Subject::Text(text) if (index as usize) < text.len() => text.offset(index as usize),
            Subject::Text(text) => text.size(),
            Subject::Bytes(buffer) => buffer.len().min(index as usize),
        };
        Cursor { start: offset(pos), at: offset(pos), end: offset(endpos), must_advance: false }
    }

    /// A `bytearray` may have shrunk since the range was found.
    #[inline]
    pub fn slice(&self, range: Range<usize>) -> V {
        match self {
            Subject::Text(text) => text.slice_bytes(range).into(),
            Subject::Bytes(buffer) => match buffer.owner().exact::<Bytes>() {
                Some(bytes) if range.len() == bytes.len() => bytes.to_value(),
                _ => buffer[range.start.min(buffer.len())..range.end.min(buffer.len())].into(),
            },
        }
    }

    /// A new value of the type that [`Subject::slice`] gives.
    pub fn like(&self, bytes: &[u8]) -> V {
        if self.is_text() { Str::from_bytes(bytes).into() } else { bytes.into() }
    }
}

/// How far a search has come, in bytes.
#[derive(Clone, Copy)]
pub struct Cursor {
    pub start: usize,
    pub at: usize,
    pub end: usize,
    must_advance: bool,
}

impl Cursor {
    /// Finds the next match and lends it to `read`, which runs no Python code.
    #[inline]
    pub fn step<T>(
        &mut self,
        program: &Program,
        mode: Mode,
        subject: &Subject<'_>,
        read: impl FnOnce(&Match<'_>) -> T,
    ) -> Option<T> {
        let subject = match subject {
            Subject::Text(text) if !text.is_ascii() => brevi_regex::Subject::Utf8(text.bytes()),
            _ => brevi_regex::Subject::Bytes(subject.bytes()),
        };
        let input = Input { subject, pos: self.at, endpos: self.end, must_advance: self.must_advance };
        let mut scratch = SCRATCH.borrow_mut();
        let found = program.run(mode, input, &mut scratch)?;
        (self.at, self.must_advance) = (found.span().end, found.span().is_empty());
        Some(read(&found))
    }
}
