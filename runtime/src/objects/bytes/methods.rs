//! The methods of `bytes`, most of which `bytearray` has too.

use std::cell::Cell;

use brevi_text::search::put;
use brevi_text::{repr, utf8};

use super::{BYTES, construct, hex, special_bytes};
use crate::objects::iterator::reduce_indexed;
use crate::objects::text::{Binary, Text, edit, percent, shared_methods, sized};
use crate::{
    Buffer, ByteArray, Bytes, Class, ClassDef, Field, Header, Kind, Object, R, Ref, Slice, Str, V, args, bail,
    builtins, codecs, exc, object, ops,
};

shared_methods!(Binary, Binary);

impl Binary {
    fn all(&self, test: fn(&u8) -> bool) -> bool {
        !self.0.is_empty() && self.0.iter().all(test)
    }

    fn like(&self, bytes: &[u8]) -> R<V> {
        self.build(bytes.len(), bytes.len(), |own| own.copy_from_slice(bytes))
    }
}

/// Changes each byte to the case that it has in a title.
fn titler() -> impl FnMut(u8) -> u8 {
    let mut is_in_word = false;
    move |byte| {
        let was_in_word = std::mem::replace(&mut is_in_word, byte.is_ascii_alphabetic());
        if was_in_word { byte.to_ascii_lowercase() } else { byte.to_ascii_uppercase() }
    }
}

#[builtins]
impl Binary {
    fn __len__(this: Binary) -> usize {
        this.len()
    }

    fn __iter__(this: Binary) -> Ref<BytesIterator> {
        let class = if this.is_mutable() { &BYTE_ARRAY_ITERATOR } else { &BYTES_ITERATOR }.class();
        let (source, index) = (Field::new(this.0.owner().clone()), Cell::new(0));
        Ref::with_class(class, BytesIterator { header: Header::new(), source, index })
    }

    fn __getitem__(this: Binary, key: &V) -> R<V> {
        if let Some(slice) = key.downcast::<Slice>() {
            let selection = slice.bounds()?.within(this.len());
            return match selection.contiguous() {
                Some(range) => Ok(this.piece(range)),
                None => this.build(selection.len, selection.len, |own| selection.gather(&this.0, own)),
            };
        }
        if !ops::has_index(key) {
            let kind = if this.is_mutable() { "bytearray" } else { "byte" };
            bail!(TypeError, "{kind} indices must be integers or slices, not {}", key.class_name());
        }
        match this.0.get(ops::from_end(sized(key, &exc::IndexError)?, this.len())) {
            Some(&byte) => Ok(byte.into()),
            None => bail!(IndexError, "{}index out of range", if this.is_mutable() { "bytearray " } else { "" }),
        }
    }

    fn __add__(this: Binary, other: &V) -> R<V> {
        let Some(other) = Buffer::try_new(other)? else {
            bail!(TypeError, "can't concat {} to {}", other.class_name(), this.0.owner().class_name());
        };
        let size = this.len() + other.len();
        this.build(size, size, |mut rest| {
            put(&mut rest, &this.0);
            put(&mut rest, &other);
        })
    }

    fn __mod__(this: Binary, values: &V) -> R<V> {
        this.like(&percent::format(&this, values)?)
    }

    fn __rmod__(this: &V, template: &V) -> R<V> {
        if template.kind() != this.kind() {
            return Ok(V::NOT_IMPLEMENTED);
        }
        Binary::__mod__(Binary::operand(template)?, this)
    }

    fn join(this: Binary, iterable: &V) -> R<V> {
        edit::with_items(iterable, |items| edit::join(&this, items))
    }

    fn decode(this: Binary, #[keyword] encoding: Option<&str>, errors: Option<&str>) -> R<Ref<Str>> {
        codecs::decode(&this.0, encoding.unwrap_or("utf-8"), errors.unwrap_or("strict"))
    }

    #[name("hex")]
    fn to_hex(this: Binary, #[keyword] sep: Option<&V>, #[default(1)] bytes_per_sep: i32) -> R<Ref<Str>> {
        hex(&this.0, sep, bytes_per_sep)
    }

    fn fromhex(class: &Class, string: &Str) -> R<V> {
        let (text, mut bytes, mut at) = (string.bytes(), Vec::with_capacity(string.size() / 2), 0);
        let refuse =
            |at: usize| crate::error!(ValueError, "non-hexadecimal number found in fromhex() arg at position {at}");
        if !string.is_ascii() {
            return Err(refuse(utf8::code_points(text).take_while(|&c| c < 0x80).count()));
        }
        let digit = |at: usize| text.get(at).and_then(|&byte| char::from(byte).to_digit(16)).ok_or_else(|| refuse(at));
        while at < text.len() {
            if Binary::space_at(text, at) == 0 {
                bytes.push((digit(at)? << 4 | digit(at + 1)?) as u8);
                at += 1;
            }
            at += 1;
        }
        if class.is(&BYTES) { Ok(bytes.into()) } else { ops::call(&class.borrowed(), args![V::from(bytes)]) }
    }

    fn maketrans(frm: Buffer, to: Buffer) -> R<Ref<Bytes>> {
        if frm.len() != to.len() {
            bail!(ValueError, "maketrans arguments must have same length");
        }
        let mut table: [u8; 256] = std::array::from_fn(|byte| byte as u8);
        frm.iter().zip(&*to).for_each(|(&from, &to)| table[usize::from(from)] = to);
        Ok(Bytes::new(&table))
    }

    fn translate(this: Binary, table: &V, #[keyword] delete: Option<Buffer>) -> R<V> {
        let given = (!table.is_none()).then(|| Buffer::new(table)).transpose()?;
        let table: [u8; 256] = match given.as_deref().map(TryInto::try_into) {
            None => std::array::from_fn(|byte| byte as u8),
            Some(Ok(table)) => table,
            Some(Err(_)) => bail!(ValueError, "translation table must be 256 characters long"),
        };
        let Some(delete) = delete else { return edit::map(&this, |byte| table[usize::from(byte)]) };
        let mut is_kept = [true; 256];
        delete.iter().for_each(|&byte| is_kept[usize::from(byte)] = false);
        let kept = this.0.iter().map(|&byte| usize::from(byte)).filter(|&byte| is_kept[byte]);
        this.like(&kept.map(|byte| table[byte]).collect::<Vec<_>>())
    }

    fn lower(this: Binary) -> R<V> {
        edit::map(&this, |byte| byte.to_ascii_lowercase())
    }

    fn upper(this: Binary) -> R<V> {
        edit::map(&this, |byte| byte.to_ascii_uppercase())
    }

    fn swapcase(this: Binary) -> R<V> {
        edit::map(&this, |byte| if byte.is_ascii_alphabetic() { byte ^ 0x20 } else { byte })
    }

    fn title(this: Binary) -> R<V> {
        edit::map(&this, titler())
    }

    fn capitalize(this: Binary) -> R<V> {
        let mut is_first = true;
        edit::map(&this, |byte| {
            if std::mem::take(&mut is_first) { byte.to_ascii_uppercase() } else { byte.to_ascii_lowercase() }
        })
    }

    fn islower(this: Binary) -> bool {
        this.0.iter().any(u8::is_ascii_lowercase) && !this.0.iter().any(u8::is_ascii_uppercase)
    }

    fn isupper(this: Binary) -> bool {
        this.0.iter().any(u8::is_ascii_uppercase) && !this.0.iter().any(u8::is_ascii_lowercase)
    }

    fn istitle(this: Binary) -> bool {
        this.0.iter().any(u8::is_ascii_alphabetic) && this.0.iter().copied().map(titler()).eq(this.0.iter().copied())
    }

    fn isalpha(this: Binary) -> bool {
        this.all(u8::is_ascii_alphabetic)
    }

    fn isalnum(this: Binary) -> bool {
        this.all(u8::is_ascii_alphanumeric)
    }

    fn isdigit(this: Binary) -> bool {
        this.all(u8::is_ascii_digit)
    }

    fn isspace(this: Binary) -> bool {
        this.all(|&byte| Binary::space_at(&[byte], 0) > 0)
    }

    fn isascii(this: Binary) -> bool {
        this.0.is_ascii()
    }
}

#[builtins]
impl Bytes {
    fn __new__(
        class: &Class,
        #[keyword] source: Option<&V>,
        encoding: Option<&str>,
        errors: Option<&str>,
    ) -> R<Ref<Bytes>> {
        let copy = |bytes: &[u8]| Bytes::build_as(class, bytes.len(), |own| own.copy_from_slice(bytes));
        if let (Some(source), None, None) = (source, encoding, errors) {
            if let Some(bytes) = special_bytes(source)? {
                return if class.is(&BYTES) { Ok(bytes) } else { copy(bytes.bytes()) };
            }
            if source.kind() == Kind::ByteArray {
                return copy(&Buffer::new(source)?);
            }
        }
        copy(&construct(source, encoding, errors, "bytes")?)
    }

    fn __bytes__(&self) -> Ref<Bytes> {
        if self.is_exact() { self.to_ref() } else { Bytes::new(self.bytes()) }
    }

    #[name("__repr__")]
    fn shown(&self) -> Ref<Str> {
        Str::written(|out| repr::bytes(self.bytes(), out))
    }

    fn __str__(&self) -> Ref<Str> {
        self.shown()
    }

    fn __hash__(&self) -> i64 {
        self.hash()
    }

    fn __sizeof__(&self) -> usize {
        33 + self.len()
    }

    fn __getnewargs__(&self) -> (&[u8],) {
        (self.bytes(),)
    }
}

pub static BYTES_ITERATOR: ClassDef =
    ClassDef::of::<BytesIterator>("bytes_iterator").builtins(&[BytesIterator::BUILTINS]);
pub static BYTE_ARRAY_ITERATOR: ClassDef =
    ClassDef::of::<BytesIterator>("bytearray_iterator").builtins(&[BytesIterator::BUILTINS]);

#[object(BYTES_ITERATOR)]
pub struct BytesIterator {
    /// A `bytes` or a `bytearray`, and `None` after the end.
    pub source: Field,
    pub index: Cell<usize>,
}

impl BytesIterator {
    fn source_len(&self) -> usize {
        Buffer::try_new(&self.source.get()).ok().flatten().map_or(0, |source| source.len())
    }
}

#[builtins]
impl BytesIterator {
    fn __iter__(this: &V) -> &V {
        this
    }

    fn __next__(&self) -> R<Option<V>> {
        // SAFETY: the borrow ends before the field is set.
        let (source, index) = (unsafe { self.source.peek() }, self.index.get());
        let byte = match source.downcast::<Bytes>() {
            Some(bytes) => bytes.bytes().get(index).copied(),
            None => source.downcast::<ByteArray>().and_then(|array| array.get(index)),
        };
        if byte.is_some() {
            self.index.set(index + 1)
        } else {
            self.source.set(V::NONE)
        }
        Ok(byte.map(V::from))
    }

    fn __length_hint__(&self) -> usize {
        self.source_len().saturating_sub(self.index.get())
    }

    fn __reduce__(&self) -> R<V> {
        reduce_indexed(self.source.get(), self.index.get())
    }

    fn __setstate__(&self, index: isize) {
        self.index.set((index.max(0) as usize).min(self.source_len()));
    }
}
