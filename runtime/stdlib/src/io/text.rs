//! `TextIOWrapper`: its settings and its writing.

use std::cell::{Cell, RefCell};

use brevi_runtime::codecs::Codec;
use brevi_runtime::{
    Args, Class, ClassDef, Field, Header, Nullable, Object, R, Ref, Str, V, bail, builtins, error, name, object, ops,
};

use super::base::{TEXT_BASE, closed_error};
use super::buffered::Buffered;
use super::buffered_methods::delegate;
use super::decoding::Coder;
use super::newlines::Newline;
use super::text_reading::Reading;
use super::{DEFAULT_BUFFER_SIZE, and_finally, call, is_closed, plain, set_wrapped, unsupported};

pub static TEXT_IO: ClassDef = ClassDef::of::<TextIo>("_io.TextIOWrapper")
    .subclassable()
    .bases(&[&TEXT_BASE])
    .builtins(&[TextIo::BUILTINS, TextIo::DELEGATED, TextIo::READING]);

#[object(TEXT_IO)]
pub struct TextIo {
    /// `None` before `__init__`, and Python's `None` after `detach`.
    buffer: Field<Option<V>>,
    encoding: Field<Ref<Str>>,
    pub(super) errors: Field<Ref<Str>>,
    pub(super) coder: Field<Coder>,
    pub(super) mode: Cell<Mode>,
    /// Encoded text that the buffer has not been given yet. No borrow lasts over a call.
    #[untraced]
    pending: RefCell<Vec<u8>>,
    #[untraced]
    pub(super) reading: RefCell<Reading>,
}

#[derive(Clone, Copy, Default)]
pub struct Mode {
    pub newline: Newline,
    pub line_buffering: bool,
    pub write_through: bool,
    pub is_readable: bool,
    pub is_writable: bool,
    /// Whether text without surrogates is its own encoding.
    pub is_utf8: bool,
    pub chunk_size: usize,
}

fn newline_named(name: Option<&Str>) -> R<Newline> {
    Newline::named(name).ok_or_else(|| error!(ValueError, "illegal newline value: {}", name.unwrap_or(name!(""))))
}

/// The name of the locale's encoding, which Brevi takes to be UTF-8 everywhere.
pub fn locale_encoding() -> Ref<Str> {
    Str::new("UTF-8")
}

impl TextIo {
    /// A standard stream, made without a call.
    pub fn standard(buffer: V, encoding: &str, errors: &str, mode: Mode) -> R<Ref<TextIo>> {
        let text = TextIo::__new__(TEXT_IO.class(), Args::new(&[]));
        text.mode.set(Mode { chunk_size: DEFAULT_BUFFER_SIZE, ..mode });
        set_wrapped(&buffer, true);
        text.buffer.set(buffer);
        text.set_codec(Str::new(encoding), Str::new(errors)).map(|()| text)
    }

    pub fn buffer(&self) -> R<V> {
        let buffer = self.buffer.get().ok_or_else(|| error!(ValueError, "I/O operation on uninitialized object"))?;
        buffer.non_none().ok_or_else(|| error!(ValueError, "underlying buffer has been detached"))
    }

    pub(super) fn open_buffer(&self) -> R<V> {
        let buffer = self.buffer()?;
        if is_closed(&buffer)? { Err(closed_error()) } else { Ok(buffer) }
    }

    fn set_codec(&self, encoding: Ref<Str>, errors: Ref<Str>) -> R<()> {
        let encoding = if encoding.bytes() == b"locale" { locale_encoding() } else { encoding };
        let coder = Coder::new(&encoding, &errors)?;
        if matches!(coder, Coder::Python { .. }) && self.mode.get().is_writable && ops::truth(&self.seekable()?)? {
            coder.place_encoder(!ops::truth(&call(&self.buffer()?, name!("tell"))?)?)?;
        }
        self.mode.update(|mode| Mode { is_utf8: matches!(coder, Coder::Native(Codec::Utf8)), ..mode });
        self.coder.set(coder);
        self.encoding.set(encoding);
        self.errors.set(errors);
        Ok(())
    }

    /// Gives the buffer the text that has been written.
    pub fn pass_down(&self) -> R<()> {
        if self.pending.borrow().is_empty() {
            return Ok(());
        }
        let (buffer, mut bytes) = (self.buffer()?, self.pending.take());
        match plain::<Buffered>(&buffer, name!("write")).filter(|buffered| buffered.can_write()) {
            Some(buffered) => buffered.write_bytes(&bytes)?,
            None => drop(ops::call_method(&buffer, name!("write"), &[bytes[..].into()])?),
        }
        let mut pending = self.pending.borrow_mut();
        if pending.is_empty() && bytes.capacity() <= 4 * DEFAULT_BUFFER_SIZE {
            bytes.clear();
            *pending = bytes;
        }
        Ok(())
    }

    fn queue(&self, bytes: &[u8], chunk_size: usize) -> R<()> {
        if self.pending.borrow().len() + bytes.len() > chunk_size {
            self.pass_down()?;
        }
        self.pending.borrow_mut().extend_from_slice(bytes);
        Ok(())
    }
}

impl Drop for TextIo {
    fn drop(&mut self) {
        self.buffer.get().inspect(|buffer| set_wrapped(buffer, false));
    }
}

delegate!(TextIo.buffer: fileno isatty seekable readable writable; closed name);

#[builtins]
impl TextIo {
    pub fn __new__(class: &Class, _args: Args) -> Ref<TextIo> {
        let (buffer, mode, pending, reading) = Default::default();
        let (encoding, errors, coder) =
            (Field::new(Str::empty()), Field::new(Str::empty()), Field::new(Coder::Native(Codec::Utf8)));
        Ref::with_class(
            class,
            TextIo { header: Header::new(), buffer, encoding, errors, coder, mode, pending, reading },
        )
    }

    pub fn __init__(
        &self,
        #[keyword] buffer: V,
        encoding: Nullable<Ref<Str>>,
        errors: Nullable<Ref<Str>>,
        newline: Nullable<&Str>,
        #[default(false)] line_buffering: bool,
        #[default(false)] write_through: bool,
    ) -> R<()> {
        let (newline, can) = (newline_named(newline)?, |ability| ops::truth(&call(&buffer, ability)?));
        let (is_readable, is_writable, chunk_size) =
            (can(name!("readable"))?, can(name!("writable"))?, DEFAULT_BUFFER_SIZE);
        self.mode.set(Mode {
            newline,
            line_buffering,
            write_through,
            is_readable,
            is_writable,
            is_utf8: false,
            chunk_size,
        });
        self.reading.take();
        self.buffer.set(buffer.clone());
        let outcome =
            self.set_codec(encoding.unwrap_or_else(locale_encoding), errors.unwrap_or_else(|| Str::new("strict")));
        outcome.map(|()| set_wrapped(&buffer, true)).inspect_err(|_| self.buffer.set(None))
    }

    fn __repr__(&self) -> R<String> {
        let mut text = "<_io.TextIOWrapper".to_owned();
        for name in [name!("name"), name!("mode"), name!("encoding")] {
            if let Ok(value) = ops::get_attr(&self.borrowed(), name).map_err(|raised| raised.take()) {
                text += &format!(" {name}={}", ops::repr(&value)?);
            }
        }
        Ok(text + ">")
    }

    fn reconfigure(
        &self,
        #[keyword_only] encoding: Nullable<Ref<Str>>,
        errors: Nullable<Ref<Str>>,
        newline: Option<&V>,
        line_buffering: Nullable<bool>,
        write_through: Nullable<bool>,
    ) -> R<()> {
        let changes_codec = encoding.is_some() || errors.is_some();
        if (changes_codec || newline.is_some()) && self.reading.borrow().has_started() {
            return Err(unsupported(
                "It is not possible to set the encoding or newline of stream after the first read",
            ));
        }
        let newline = newline
            .map(|name| newline_named(name.clone().non_none().map(|name| ops::str(&name)).transpose()?.as_deref()))
            .transpose()?;
        call(&self.borrowed(), name!("flush"))?;
        if changes_codec {
            let errors =
                errors.unwrap_or_else(|| if encoding.is_some() { Str::new("strict") } else { self.errors.get() });
            self.set_codec(encoding.unwrap_or_else(|| self.encoding.get()), errors)?;
        }
        self.mode.update(|mode| Mode {
            newline: newline.unwrap_or(mode.newline),
            line_buffering: line_buffering.unwrap_or(mode.line_buffering),
            write_through: write_through.unwrap_or(mode.write_through),
            ..mode
        });
        Ok(())
    }

    pub fn write(&self, text: &Str) -> R<usize> {
        let (buffer, mode) = (self.open_buffer()?, self.mode.get());
        if !mode.is_writable {
            return Err(unsupported("not writable"));
        }
        let translated = mode.newline.for_writing(text.bytes());
        if mode.is_utf8 && (text.is_ascii() || !brevi_text::utf8::has_surrogates(text.bytes())) {
            self.queue(&translated, mode.chunk_size)?;
        } else {
            self.queue(
                self.coder.get().encode(&Str::from_bytes(&translated), &self.errors.get())?.bytes(),
                mode.chunk_size,
            )?;
        }
        let ends_line = mode.line_buffering && memchr::memchr2(b'\n', b'\r', text.bytes()).is_some();
        if ends_line || mode.write_through || self.pending.borrow().len() >= mode.chunk_size {
            self.pass_down()?;
        }
        if ends_line {
            call(&buffer, name!("flush"))?;
        }
        if mode.is_readable {
            self.reading.borrow_mut().discard();
        }
        Ok(text.len())
    }

    pub fn flush(&self) -> R<()> {
        let buffer = self.open_buffer()?;
        self.reading.borrow_mut().is_iterating = false;
        self.pass_down()?;
        plain::<Buffered>(&buffer, name!("flush"))
            .map_or_else(|| call(&buffer, name!("flush")).map(drop), Buffered::flush)
    }

    fn close(&self) -> R<()> {
        let buffer = self.buffer()?;
        if is_closed(&buffer)? {
            Ok(())
        } else {
            and_finally(call(&self.borrowed(), name!("flush")), || call(&buffer, name!("close")))
        }
    }

    fn detach(&self) -> R<V> {
        let buffer = self.buffer()?;
        call(&self.borrowed(), name!("flush"))?;
        set_wrapped(&buffer, false);
        self.buffer.set(V::NONE);
        Ok(buffer)
    }

    fn truncate(&self, position: Option<V>) -> R<V> {
        call(&self.borrowed(), name!("flush"))?;
        ops::call_method(&self.buffer()?, name!("truncate"), &[position.into()])
    }

    #[getter]
    #[name("buffer")]
    fn buffer_or_none(&self) -> Option<V> {
        self.buffer.get()
    }

    #[getter]
    fn encoding(&self) -> Ref<Str> {
        self.encoding.get()
    }

    #[getter]
    fn errors(&self) -> Ref<Str> {
        self.errors.get()
    }

    #[getter]
    fn line_buffering(&self) -> bool {
        self.mode.get().line_buffering
    }

    #[getter]
    fn write_through(&self) -> bool {
        self.mode.get().write_through
    }

    #[getter]
    fn _CHUNK_SIZE(&self) -> usize {
        self.mode.get().chunk_size
    }

    #[setter]
    fn set__CHUNK_SIZE(&self, size: isize) -> R<()> {
        if size <= 0 {
            bail!(ValueError, "a strictly positive integer is required");
        }
        self.mode.update(|mode| Mode { chunk_size: size as usize, ..mode });
        Ok(())
    }
}
