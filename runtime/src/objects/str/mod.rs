//! `str`: UTF-8 in which a lone surrogate is encoded like any other code point, so byte order is code point order.
//!
//! ```text
//! | header | hash | size in bytes | length in code points | bytes ... |
//! ```

mod builder;
pub mod format;
mod index;
mod intern;
mod iterator;
mod methods;
mod translate;

use std::cell::Cell;
use std::fmt;
use std::ops::Range;

use brevi_text::{search, utf8};
pub use builder::Builder;
pub use iterator::StrIterator;

use crate::class::{ClassFlags, Shape};
use crate::heap::{self, flag};
use crate::{Class, ClassDef, Header, Immortal, Object, R, Ref, V, error, exc, object, ops, vm};

pub static STR: ClassDef = ClassDef::of::<Str>("str").subclassable().flags(ClassFlags::MATCH_SELF).builtins(&[
    Str::BUILTINS,
    Str::SHARED,
    Str::TRANSLATION,
]);

#[object(STR, Str)]
pub struct Str {
    /// -1 until it is known.
    hash: Cell<i64>,
    size: Cell<usize>,
    len: Cell<usize>,
}

/// The interned `&'static Str` for a literal.
#[macro_export]
macro_rules! name {
    ($text:expr) => {{
        static NAME: $crate::Immortal<$crate::Str> = $crate::Immortal::new();
        NAME.get_or_init(|| $crate::Str::intern($text))
    }};
}

#[inline]
fn count_code_points(bytes: &[u8]) -> usize {
    if bytes.is_ascii() { bytes.len() } else { utf8::count(bytes) }
}

pub(crate) fn make_characters() {
    for (byte, character) in (0u8..).zip(&vm().characters) {
        let text = Str::allocate(STR.shape(), 1, 1, 0, |bytes| bytes[0] = byte).expect("one byte fits");
        character.set(intern::adopt(text));
    }
}

impl Str {
    pub const HASH_OFFSET: usize = std::mem::offset_of!(Str, hash);
    pub const SIZE_OFFSET: usize = std::mem::offset_of!(Str, size);
    pub const LEN_OFFSET: usize = std::mem::offset_of!(Str, len);
    pub const BYTES_OFFSET: usize = size_of::<Str>();

    #[inline]
    pub fn new(text: &str) -> Ref<Str> {
        Str::from_bytes(text.as_bytes())
    }

    /// `bytes` is valid in this type's encoding.
    #[inline]
    pub fn from_bytes(bytes: &[u8]) -> Ref<Str> {
        Str::from_counted(bytes, count_code_points(bytes))
    }

    /// `bytes` is valid in this type's encoding, and holds `len` code points.
    #[inline]
    pub fn from_counted(bytes: &[u8], len: usize) -> Ref<Str> {
        match *bytes {
            [] => Str::empty(),
            [byte] => Str::ascii_char(byte),
            _ => Str::allocate(STR.shape(), bytes.len(), len, 0, |own| search::copy(own, bytes))
                .unwrap_or_else(|_| vm().fatal("MemoryError")),
        }
    }

    /// A string of `size` bytes and `len` code points, all of which `fill` writes.
    #[inline]
    pub fn build(size: usize, len: usize, fill: impl FnOnce(&mut [u8])) -> R<Ref<Str>> {
        let built = Str::allocate(STR.shape(), size, len, 0, fill)?;
        Ok(if size < 2 { Str::from_bytes(built.bytes()) } else { built })
    }

    /// An instance of `str` or of a subclass, with the same text.
    pub fn with_class(class: &Class, text: &Str) -> R<Ref<Str>> {
        if class.is(&STR) {
            return Ok(text.to_exact());
        }
        assert!(class.def().is_stored_as::<Str>());
        Str::allocate(class.instance_shape(), text.size(), text.len(), 0, |own| own.copy_from_slice(text.bytes()))
    }

    #[inline(always)]
    fn allocate(shape: &Shape, size: usize, len: usize, spare: usize, fill: impl FnOnce(&mut [u8])) -> R<Ref<Str>> {
        let fields = Str { header: Header::new(), hash: Cell::new(-1), size: Cell::new(size), len: Cell::new(len) };
        // SAFETY: the shape is a string's, and the new tail is this function's alone until `fill` has written it.
        unsafe {
            let text = heap::try_create(shape, fields, size.saturating_add(spare))?;
            fill(std::slice::from_raw_parts_mut(text.data(), size));
            Ok(text)
        }
    }

    pub fn empty() -> Ref<Str> {
        static EMPTY: Immortal<Str> = Immortal::new();
        EMPTY.get_or_init(|| intern::adopt(Str::allocate(STR.shape(), 0, 0, 0, |_| ()).expect("it is small"))).to_ref()
    }

    #[inline(always)]
    pub fn ascii_char(byte: u8) -> Ref<Str> {
        // SAFETY: the table holds strings from the start.
        unsafe { Ref::from_value(vm().characters[usize::from(byte)].get()) }
    }

    /// `code_point` is at most 0x10FFFF.
    pub fn from_code_point(code_point: u32) -> Ref<Str> {
        Str::from_counted(utf8::encode(code_point, &mut [0; 4]), 1)
    }

    pub fn format(text: fmt::Arguments<'_>) -> Ref<Str> {
        text.as_str().map_or_else(|| Str::new(&text.to_string()), Str::new)
    }

    #[inline(always)]
    fn data(&self) -> *mut u8 {
        (self.address() + Str::BYTES_OFFSET) as *mut u8
    }

    #[inline(always)]
    pub fn bytes(&self) -> &[u8] {
        // SAFETY: the bytes follow the struct, and change only while nothing else refers to the string.
        unsafe { std::slice::from_raw_parts(self.data(), self.size()) }
    }

    #[inline(always)]
    pub fn size(&self) -> usize {
        self.size.get()
    }

    /// In code points.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len.get()
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.size() == 0
    }

    #[inline(always)]
    pub fn is_ascii(&self) -> bool {
        self.size() == self.len()
    }

    #[inline(always)]
    pub fn hash(&self) -> i64 {
        if self.hash.get() == -1 {
            self.hash.set(ops::hash_text(self.bytes(), self.is_ascii()));
        }
        self.hash.get()
    }

    #[inline(always)]
    pub fn equals(&self, other: &Str) -> bool {
        std::ptr::eq(self, other) || search::equal(self.bytes(), other.bytes())
    }

    /// Fails as encoding to UTF-8 does, if there is a lone surrogate.
    #[inline]
    pub fn to_str(&self) -> R<&str> {
        if self.is_ascii() {
            // SAFETY: ASCII is UTF-8.
            return Ok(unsafe { std::str::from_utf8_unchecked(self.bytes()) });
        }
        std::str::from_utf8(self.bytes()).map_err(|invalid| {
            let start = count_code_points(&self.bytes()[..invalid.valid_up_to()]);
            let args =
                ["utf-8".into(), self.to_value(), start.into(), (start + 1).into(), "surrogates not allowed".into()];
            error::raise_call(exc::UnicodeEncodeError.class(), &args)
        })
    }

    pub fn code_points(&self) -> impl DoubleEndedIterator<Item = u32> {
        utf8::code_points(self.bytes())
    }

    pub fn is_identifier(&self) -> bool {
        brevi_text::unicode::is_identifier(self.bytes())
    }

    /// The same text as an exact `str`.
    pub fn to_exact(&self) -> Ref<Str> {
        if self.is_exact() { self.to_ref() } else { Str::from_counted(self.bytes(), self.len()) }
    }

    /// The byte at which the code point at `index` starts. The index may be the length.
    #[inline(always)]
    pub fn offset(&self, index: usize) -> usize {
        if self.is_ascii() { index } else { index::offset(self, index) }
    }

    /// The index of the code point that starts at byte `offset`.
    #[inline(always)]
    pub fn index_at(&self, offset: usize) -> usize {
        if self.is_ascii() { offset } else { index::index_at(self, offset) }
    }

    /// The text between two byte offsets that are at code points.
    #[inline]
    pub fn slice_bytes(&self, range: Range<usize>) -> Ref<Str> {
        let bytes = &self.bytes()[range];
        if bytes.len() == self.size() && self.is_exact() {
            return self.to_ref();
        }
        Str::from_counted(bytes, if self.is_ascii() { bytes.len() } else { count_code_points(bytes) })
    }

    /// The text between two indices.
    #[inline]
    pub fn slice(&self, range: Range<usize>) -> Ref<Str> {
        self.slice_bytes(self.offset(range.start)..self.offset(range.end))
    }

    /// The one code point that starts at byte `offset`.
    #[inline]
    pub fn char_at_offset(&self, offset: usize) -> Ref<Str> {
        match self.bytes()[offset] {
            byte @ ..0x80 => Str::ascii_char(byte),
            lead => Str::from_counted(&self.bytes()[offset..][..lead.leading_ones() as usize], 1),
        }
    }

    pub fn concat<'a>(parts: impl Iterator<Item = &'a Str> + Clone) -> R<Ref<Str>> {
        let (size, len) = parts.clone().fold((0, 0), |(size, len), part| (size + part.size(), len + part.len()));
        Str::build(size, len, |mut rest| {
            parts.for_each(|part| search::put(&mut rest, part.bytes()));
        })
    }

    /// `*text += suffix` for exact strings. An unshared one grows in place, so repeating this takes linear time.
    pub fn append(text: &mut V, suffix: &Str) -> R<()> {
        const WORTH_SPARE_ROOM: usize = 128;
        let own = text.exact::<Str>().expect("the caller checked");
        let (size, len) = (own.size() + suffix.size(), own.len() + suffix.len());
        let is_unshared = own.header.count() == 1 && !own.header.has(flag::INTERNED) && !std::ptr::eq(own, suffix);
        if is_unshared && Str::BYTES_OFFSET + size <= heap::capacity(&own.header) {
            // SAFETY: the cell has room, and nothing else refers to the string.
            unsafe { own.data().add(own.size()).copy_from_nonoverlapping(suffix.data(), suffix.size()) };
            own.hash.set(-1);
            own.size.set(size);
            own.len.set(len);
        } else if is_unshared && size >= WORTH_SPARE_ROOM {
            let grown = Str::allocate(STR.shape(), size, len, size / 2, |bytes| {
                bytes[..own.size()].copy_from_slice(own.bytes());
                bytes[own.size()..].copy_from_slice(suffix.bytes());
            })?;
            *text = grown.into();
        } else {
            *text = Str::concat([own, suffix].into_iter())?.into();
        }
        Ok(())
    }
}

impl Drop for Str {
    fn drop(&mut self) {
        if self.header.has(flag::INTERNED) {
            intern::forget(self);
        }
        if self.header.has(flag::INDEXED) {
            index::forget(self);
        }
    }
}

/// For messages: a lone surrogate becomes U+FFFD.
impl fmt::Display for Str {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&String::from_utf8_lossy(self.bytes()))
    }
}

impl fmt::Display for Ref<Str> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}
