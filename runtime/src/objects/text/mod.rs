//! What `str`, `bytes` and `bytearray` share. Each algorithm works on bytes, and is written once over [`Text`].

pub(super) mod edit;
pub(super) mod percent;
pub(super) mod search;
pub(super) mod split;

use std::ops::Range;

use brevi_text::{unicode, utf8};

use crate::{Buffer, ByteArray, Bytes, FromArg, Kind, Object, Parameter, R, Raised, Str, V, bail, error, ops};

/// A receiver or an operand, whose bytes stay in place while it lives.
pub(super) trait Text<'a>: Sized {
    const IS_UNICODE: bool;

    /// `None` for a value of the wrong type.
    fn try_operand(value: &'a V) -> R<Option<Self>>;

    fn wrong_type(value: &V) -> Raised;

    fn bytes(&self) -> &[u8];

    /// In characters.
    fn len(&self) -> usize;

    /// The byte at which a character starts.
    fn offset(&self, index: usize) -> usize;

    /// The character that starts at a byte.
    fn index_at(&self, offset: usize) -> usize;

    /// These bytes, as a value of the receiver's builtin type.
    fn piece(&self, range: Range<usize>) -> V;

    /// A value of the receiver's builtin type with `size` bytes and `len` characters, all of which `fill` writes.
    fn build(&self, size: usize, len: usize, fill: impl FnOnce(&mut [u8])) -> R<V>;

    /// The size of the whitespace character that starts at this byte, or zero.
    fn space_at(bytes: &[u8], at: usize) -> usize;

    #[inline(always)]
    fn operand(value: &'a V) -> R<Self> {
        Self::try_operand(value)?.ok_or_else(|| Self::wrong_type(value))
    }

    #[inline(always)]
    fn whole(&self) -> V {
        self.piece(0..self.bytes().len())
    }

    /// Whether it is a `bytearray`.
    fn is_mutable(&self) -> bool {
        false
    }

    /// Whether each byte is a character.
    #[inline(always)]
    fn is_narrow(&self) -> bool {
        self.len() == self.bytes().len()
    }

    #[inline(always)]
    fn starts_character(byte: u8) -> bool {
        !Self::IS_UNICODE || !utf8::is_continuation(byte)
    }
}

impl<'a> Text<'a> for &'a Str {
    const IS_UNICODE: bool = true;

    #[inline(always)]
    fn try_operand(value: &'a V) -> R<Option<Self>> {
        Ok(value.downcast())
    }

    #[cold]
    fn wrong_type(value: &V) -> Raised {
        error!(TypeError, "must be str, not {}", value.class_name())
    }

    #[inline(always)]
    fn bytes(&self) -> &[u8] {
        Str::bytes(self)
    }

    #[inline(always)]
    fn len(&self) -> usize {
        Str::len(self)
    }

    #[inline(always)]
    fn offset(&self, index: usize) -> usize {
        Str::offset(self, index)
    }

    #[inline(always)]
    fn index_at(&self, offset: usize) -> usize {
        Str::index_at(self, offset)
    }

    #[inline]
    fn piece(&self, range: Range<usize>) -> V {
        self.slice_bytes(range).into()
    }

    #[inline]
    fn build(&self, size: usize, len: usize, fill: impl FnOnce(&mut [u8])) -> R<V> {
        Str::build(size, len, fill).map(V::from)
    }

    #[inline(always)]
    fn space_at(bytes: &[u8], at: usize) -> usize {
        match bytes[at] {
            b'!'..0xC2 => 0,
            byte @ ..=b' ' => matches!(byte, b'\t'..=b'\r' | 0x1C..).into(),
            _ => Some(utf8::decode(bytes, at)).filter(|&(c, _)| unicode::is_space(c)).map_or(0, |(_, size)| size),
        }
    }
}

/// `bytes` or `bytearray` as a receiver, and any bytes-like object as an operand.
pub(super) struct Binary(pub Buffer);

impl FromArg<'_> for Binary {
    #[inline(always)]
    fn from_arg(value: &V, parameter: Parameter) -> R<Binary> {
        if matches!(parameter, Parameter::Receiver(_)) && !matches!(value.kind(), Kind::Bytes | Kind::ByteArray) {
            return Err(parameter.mismatch("bytes", value));
        }
        Buffer::new(value).map(Binary)
    }
}

impl Text<'_> for Binary {
    const IS_UNICODE: bool = false;

    #[inline(always)]
    fn is_mutable(&self) -> bool {
        self.0.owner().kind() == Kind::ByteArray
    }

    #[inline(always)]
    fn try_operand(value: &V) -> R<Option<Binary>> {
        Ok(Buffer::try_new(value)?.map(Binary))
    }

    #[cold]
    fn wrong_type(value: &V) -> Raised {
        error!(TypeError, "a bytes-like object is required, not '{}'", value.class_name())
    }

    #[inline(always)]
    fn bytes(&self) -> &[u8] {
        &self.0
    }

    #[inline(always)]
    fn len(&self) -> usize {
        self.0.len()
    }

    #[inline(always)]
    fn offset(&self, index: usize) -> usize {
        index
    }

    #[inline(always)]
    fn index_at(&self, offset: usize) -> usize {
        offset
    }

    #[inline]
    fn piece(&self, range: Range<usize>) -> V {
        match self.0.owner().exact::<Bytes>() {
            Some(bytes) if range.len() == bytes.len() => bytes.to_value(),
            _ if self.is_mutable() => ByteArray::new(self.0[range].to_vec()).into(),
            _ => self.0[range].into(),
        }
    }

    #[inline]
    fn build(&self, size: usize, _: usize, fill: impl FnOnce(&mut [u8])) -> R<V> {
        if !self.is_mutable() {
            return Bytes::build(size, fill).map(V::from);
        }
        let mut bytes = super::bytes::zeros(size)?;
        fill(&mut bytes);
        Ok(ByteArray::new(bytes).into())
    }

    #[inline(always)]
    fn space_at(bytes: &[u8], at: usize) -> usize {
        matches!(bytes[at], b'\t'..=b'\r' | b' ').into()
    }
}

/// An index or a count, for which a value past the machine's range raises `class`.
#[inline]
pub fn sized(value: &V, class: &'static crate::ClassDef) -> R<i64> {
    if let Some(small) = value.as_small_int() {
        return Ok(small);
    }
    ops::index(value)?.as_int().and_then(crate::IntRef::fit).ok_or_else(|| {
        error::raise_message(class, format_args!("cannot fit '{}' into an index-sized integer", value.class_name()))
    })
}

/// The right operand of a sequence's `*`.
pub fn repetitions(count: &V) -> R<usize> {
    if !ops::has_index(count) {
        bail!(TypeError, "can't multiply sequence by non-int of type '{}'", count.class_name());
    }
    Ok(sized(count, &crate::exc::OverflowError)?.max(0) as usize)
}

/// Makes the table `SHARED`: the methods that every [`Text`] has with the same signature.
macro_rules! shared_methods {
    ($owner:ty, $text:ty) => {
        const _: () = {
            use $crate::objects::text::search::{self, Side};
            use $crate::objects::text::{edit, split};
            use $crate::{CompareOp, Nullable, R, V};

            #[$crate::builtins(SHARED)]
            impl $owner {
                fn find(this: $text, sub: &V, start: Option<&V>, end: Option<&V>) -> R<V> {
                    Ok(search::find(&this, sub, start, end, Side::Left)?.map_or(V::int(-1), V::from))
                }

                fn rfind(this: $text, sub: &V, start: Option<&V>, end: Option<&V>) -> R<V> {
                    Ok(search::find(&this, sub, start, end, Side::Right)?.map_or(V::int(-1), V::from))
                }

                fn index(this: $text, sub: &V, start: Option<&V>, end: Option<&V>) -> R<usize> {
                    search::index(&this, sub, start, end, Side::Left)
                }

                fn rindex(this: $text, sub: &V, start: Option<&V>, end: Option<&V>) -> R<usize> {
                    search::index(&this, sub, start, end, Side::Right)
                }

                fn count(this: $text, sub: &V, start: Option<&V>, end: Option<&V>) -> R<usize> {
                    search::count(&this, sub, start, end)
                }

                fn startswith(this: $text, prefix: &V, start: Option<&V>, end: Option<&V>) -> R<bool> {
                    search::has_affix(&this, prefix, start, end, Side::Left)
                }

                fn endswith(this: $text, suffix: &V, start: Option<&V>, end: Option<&V>) -> R<bool> {
                    search::has_affix(&this, suffix, start, end, Side::Right)
                }

                fn removeprefix(this: $text, prefix: $text) -> V {
                    search::remove_affix(&this, &prefix, Side::Left)
                }

                fn removesuffix(this: $text, suffix: $text) -> V {
                    search::remove_affix(&this, &suffix, Side::Right)
                }

                fn split(this: $text, #[keyword] sep: Nullable<&V>, #[default(-1)] maxsplit: isize) -> R<Vec<V>> {
                    split::from_left(&this, sep, maxsplit as usize)
                }

                fn rsplit(this: $text, #[keyword] sep: Nullable<&V>, #[default(-1)] maxsplit: isize) -> R<Vec<V>> {
                    split::from_right(&this, sep, maxsplit as usize)
                }

                fn splitlines(this: $text, #[keyword] keepends: Option<i32>) -> Vec<V> {
                    split::lines(&this, keepends.is_some_and(|keep| keep != 0))
                }

                fn partition(this: $text, sep: &V) -> R<V> {
                    split::partition(&this, sep, Side::Left)
                }

                fn rpartition(this: $text, sep: &V) -> R<V> {
                    split::partition(&this, sep, Side::Right)
                }

                fn strip(this: $text, chars: Nullable<&V>) -> R<V> {
                    split::strip(&this, chars, None)
                }

                fn lstrip(this: $text, chars: Nullable<&V>) -> R<V> {
                    split::strip(&this, chars, Some(Side::Left))
                }

                fn rstrip(this: $text, chars: Nullable<&V>) -> R<V> {
                    split::strip(&this, chars, Some(Side::Right))
                }

                fn replace(this: $text, old: $text, new: $text, #[default(-1)] count: isize) -> R<V> {
                    edit::replace(&this, &old, &new, count as usize)
                }

                fn ljust(this: $text, width: isize, fillchar: Option<&V>) -> R<V> {
                    edit::justify(&this, width, fillchar, "ljust", |_| 0)
                }

                fn rjust(this: $text, width: isize, fillchar: Option<&V>) -> R<V> {
                    edit::justify(&this, width, fillchar, "rjust", |margin| margin)
                }

                fn center(this: $text, width: isize, fillchar: Option<&V>) -> R<V> {
                    edit::justify(&this, width, fillchar, "center", |margin| margin / 2 + (margin & width as usize & 1))
                }

                fn zfill(this: $text, width: isize) -> R<V> {
                    edit::zfill(&this, width)
                }

                fn expandtabs(this: $text, #[keyword] tabsize: Option<i32>) -> R<V> {
                    edit::expand_tabs(&this, tabsize.unwrap_or(8).max(0) as usize)
                }

                #[name("__mul__")]
                #[name("__rmul__")]
                fn repeated(this: $text, count: &V) -> R<V> {
                    edit::repeat(&this, count)
                }

                fn __contains__(this: $text, item: &V) -> R<bool> {
                    search::contains(&this, item)
                }

                fn __eq__(this: &V, other: &V) -> R<V> {
                    search::compare::<$text>(CompareOp::Eq, this, other)
                }

                fn __ne__(this: &V, other: &V) -> R<V> {
                    search::compare::<$text>(CompareOp::Ne, this, other)
                }

                fn __lt__(this: &V, other: &V) -> R<V> {
                    search::compare::<$text>(CompareOp::Lt, this, other)
                }

                fn __le__(this: &V, other: &V) -> R<V> {
                    search::compare::<$text>(CompareOp::Le, this, other)
                }

                fn __gt__(this: &V, other: &V) -> R<V> {
                    search::compare::<$text>(CompareOp::Gt, this, other)
                }

                fn __ge__(this: &V, other: &V) -> R<V> {
                    search::compare::<$text>(CompareOp::Ge, this, other)
                }
            }
        };
    };
}
pub(super) use shared_methods;
