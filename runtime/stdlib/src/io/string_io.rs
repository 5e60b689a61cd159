//! `StringIO`.

use std::cell::{Cell, RefCell, RefMut};

use brevi_runtime::class::storage;
use brevi_runtime::{Args, Class, ClassDef, Header, Nullable, Object, R, Ref, Str, V, bail, builtins, object, ops};
use brevi_text::utf8;

use super::base::{IoBase, TEXT_BASE};
use super::limit;
use super::newlines::{Endings, Newline};

pub static STRING_IO: ClassDef =
    ClassDef::of::<StringIo>("_io.StringIO").subclassable().bases(&[&TEXT_BASE]).builtins(&[StringIo::BUILTINS]);

#[object(STRING_IO)]
pub struct StringIo {
    #[untraced]
    contents: RefCell<Contents>,
    is_closed: Cell<bool>,
}

#[derive(Default)]
struct Contents {
    text: Vec<u8>,
    /// In characters, as is the position.
    length: usize,
    position: usize,
    /// Where in `text` the position is, or the end if it is past that.
    offset: usize,
    newline: Newline,
    endings: Endings,
}

impl Contents {
    fn offset_of(&self, position: usize) -> usize {
        match position {
            _ if position >= self.length => self.text.len(),
            _ if self.length == self.text.len() => position,
            _ => utf8::offset(&self.text, position),
        }
    }

    fn move_to(&mut self, position: usize) {
        (self.position, self.offset) = (position, self.offset_of(position));
    }

    fn read(&mut self, most: Option<usize>, is_one_line: bool) -> Ref<Str> {
        let rest = &self.text[self.offset..];
        let rest = most.map_or(rest, |most| &rest[..utf8::offset(rest, most)]);
        let piece = Str::from_bytes(
            &rest[..is_one_line.then(|| self.newline.line_length(rest)).flatten().unwrap_or(rest.len())],
        );
        self.position += piece.len();
        self.offset += piece.size();
        piece
    }

    fn write(&mut self, text: &[u8], length: usize) -> R<()> {
        if text.is_empty() {
            return Ok(());
        }
        let gap = self.position.saturating_sub(self.length);
        self.text.try_reserve(gap.saturating_add(text.len()))?;
        if self.position >= self.length {
            self.text.resize(self.offset + gap, 0);
            self.text.extend_from_slice(text);
        } else {
            let end = self.offset + utf8::offset(&self.text[self.offset..], length);
            self.text.splice(self.offset..end, text.iter().copied());
        }
        self.offset += gap + text.len();
        self.position += length;
        self.length = self.length.max(self.position);
        Ok(())
    }
}

impl StringIo {
    fn contents(&self) -> R<RefMut<'_, Contents>> {
        if self.is_closed.get() {
            bail!(ValueError, "I/O operation on closed file");
        }
        Ok(self.contents.borrow_mut())
    }

    pub fn write_text(&self, text: &Str) -> R<()> {
        let contents = &mut *self.contents()?;
        let translated = match contents.newline {
            newline @ Newline::Only(_) => newline.for_writing(text.bytes()),
            newline => contents.endings.read(text.bytes(), newline, true),
        };
        contents.write(&translated, text.len() + translated.len() - text.size())
    }
}

#[builtins]
impl StringIo {
    fn __new__(class: &Class, _args: Args) -> Ref<StringIo> {
        Ref::with_class(
            class,
            StringIo { header: Header::new(), contents: RefCell::default(), is_closed: Cell::new(false) },
        )
    }

    fn __init__(&self, #[keyword] initial_value: Nullable<&V>, #[default("\n".into())] newline: V) -> R<()> {
        if !newline.is_none() && newline.downcast::<Str>().is_none() {
            bail!(TypeError, "newline must be str or None, not {}", newline.class_name());
        }
        let Some(newline) = Newline::named(newline.downcast()) else {
            bail!(ValueError, "illegal newline value: {}", ops::repr(&newline)?)
        };
        self.contents.replace(Contents { newline, ..Contents::default() });
        self.is_closed.set(false);
        let Some(initial) = initial_value else { return Ok(()) };
        let Some(text) = initial.downcast() else {
            bail!(TypeError, "initial_value must be str or None, not {}", initial.class_name())
        };
        self.write_text(text).map(|()| self.contents.borrow_mut().move_to(0))
    }

    fn __next__(&self) -> R<Option<V>> {
        if !self.class().is_builtin() {
            return IoBase::__next__(&self.borrowed());
        }
        self.readline(None).map(|line| (!line.is_empty()).then(|| line.into()))
    }

    fn __getstate__(&self) -> R<V> {
        let (newline, attributes) =
            (self.contents()?.newline, storage::existing_dict(&self.header).map(|dict| dict.copy()));
        Ok((self.getvalue()?, newline.name(), self.tell()?, attributes).into())
    }

    fn __setstate__(&self, state: &V) -> R<()> {
        let state = ops::unpack(state, 4, None)?;
        let text = ops::str(&state[0])?;
        self.__init__(None, state[1].clone())?;
        self.contents()?.write(text.bytes(), text.len())?;
        self.seek(ops::to_machine_int(&state[2], "ssize_t")?, 0)?;
        super::bytes_io::restore_attributes(&self.header, &state[3])
    }

    fn getvalue(&self) -> R<Ref<Str>> {
        self.contents().map(|contents| Str::from_counted(&contents.text, contents.length))
    }

    fn read(&self, size: Option<&V>) -> R<Ref<Str>> {
        limit(size).and_then(|most| Ok(self.contents()?.read(most, false)))
    }

    fn readline(&self, size: Option<&V>) -> R<Ref<Str>> {
        limit(size).and_then(|most| Ok(self.contents()?.read(most, true)))
    }

    fn write(&self, text: &V) -> R<usize> {
        let Some(text) = text.downcast::<Str>() else {
            bail!(TypeError, "string argument expected, got '{}'", text.class_name())
        };
        self.write_text(text).map(|()| text.len())
    }

    fn seek(&self, position: isize, #[default(0)] whence: i32) -> R<usize> {
        let mut contents = self.contents()?;
        let position = match (whence, position) {
            (0, ..0) => bail!(ValueError, "Negative seek position {position}"),
            (0, _) => position as usize,
            (1, 0) => contents.position,
            (2, 0) => contents.length,
            (1 | 2, _) => bail!(OSError, "Can't do nonzero cur-relative seeks"),
            _ => bail!(ValueError, "Invalid whence ({whence}, should be 0, 1 or 2)"),
        };
        contents.move_to(position);
        Ok(position)
    }

    fn tell(&self) -> R<usize> {
        self.contents().map(|contents| contents.position)
    }

    fn truncate(&self, size: Nullable<isize>) -> R<usize> {
        let contents = &mut *self.contents()?;
        let size = match size {
            Some(size @ ..0) => bail!(ValueError, "Negative size value {size}"),
            _ => size.map_or(contents.position, isize::cast_unsigned),
        };
        contents.text.truncate(contents.offset_of(size));
        (contents.length, contents.offset) = (contents.length.min(size), contents.offset.min(contents.text.len()));
        Ok(size)
    }

    #[name("readable")]
    #[name("writable")]
    #[name("seekable")]
    fn is_able(&self) -> R<bool> {
        self.contents().map(|_| true)
    }

    fn close(&self) {
        self.is_closed.set(true);
        self.contents.take();
    }

    #[getter]
    fn closed(&self) -> bool {
        self.is_closed.get()
    }

    #[getter]
    fn line_buffering(&self) -> R<bool> {
        self.contents().map(|_| false)
    }

    #[getter]
    fn newlines(&self) -> R<V> {
        self.contents().map(|contents| contents.endings.seen(contents.newline))
    }
}
