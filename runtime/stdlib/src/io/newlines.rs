//! The `newline` argument of text streams, and `IncrementalNewlineDecoder`.

use std::borrow::Cow;
use std::cell::Cell;

use brevi_runtime::{
    Args, BinaryOp, Class, ClassDef, Field, Header, R, Ref, Str, Tuple, V, bail, builtins, name, object, ops,
};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Newline {
    /// `None`: any ending is read as `\n`.
    #[default]
    Translated,
    /// `""`: any ending ends a line, and is kept.
    Any,
    Only(&'static [u8]),
}

impl Newline {
    pub fn named(name: Option<&Str>) -> Option<Newline> {
        match name.map(Str::bytes) {
            None => Some(Newline::Translated),
            Some(b"") => Some(Newline::Any),
            Some(name) => [&b"\n"[..], b"\r", b"\r\n"].into_iter().find(|ending| *ending == name).map(Newline::Only),
        }
    }

    pub fn name(self) -> V {
        match self {
            Newline::Translated => V::NONE,
            Newline::Any => "".into(),
            Newline::Only(ending) => Str::from_bytes(ending).into(),
        }
    }

    /// The length of the first line, if it ends.
    #[inline]
    pub fn line_length(self, text: &[u8]) -> Option<usize> {
        match self {
            Newline::Translated => memchr::memchr(b'\n', text).map(|index| index + 1),
            Newline::Only(&[ending]) => memchr::memchr(ending, text).map(|index| index + 1),
            Newline::Only(ending) => memchr::memmem::find(text, ending).map(|index| index + ending.len()),
            Newline::Any => memchr::memchr2(b'\n', b'\r', text)
                .map(|index| index + 1 + usize::from(text[index..].starts_with(b"\r\n"))),
        }
    }

    /// The text with the endings that writing gives it.
    #[inline]
    pub fn for_writing(self, text: &[u8]) -> Cow<'_, [u8]> {
        match self {
            Newline::Only(ending @ [b'\r', ..]) => {
                text.split(|&byte| byte == b'\n').collect::<Vec<_>>().join(ending).into()
            }
            _ => text.into(),
        }
    }
}

/// Follows the line endings of text that arrives in pieces.
#[derive(Clone, Copy, Default)]
pub struct Endings {
    /// Whether the last piece ended in a `\r`, which waits to see whether `\n` follows.
    pub holds_return: bool,
    /// A bit for each of [`Endings::KINDS`].
    seen: u8,
}

impl Endings {
    const KINDS: [&str; 3] = ["\r", "\n", "\r\n"];

    pub fn read<'a>(&mut self, piece: &'a [u8], newline: Newline, is_final: bool) -> Cow<'a, [u8]> {
        if matches!(newline, Newline::Only([_])) || (piece.is_empty() && !is_final) {
            return piece.into();
        } else if !self.holds_return && memchr::memchr(b'\r', piece).is_none() {
            self.seen |= u8::from(memchr::memchr(b'\n', piece).is_some()) << 1;
            return piece.into();
        }
        let mut text = [if self.holds_return { &b"\r"[..] } else { b"" }, piece].concat();
        self.holds_return = text.pop_if(|last| *last == b'\r' && !is_final).is_some();
        let (mut translated, mut rest) = (Vec::with_capacity(text.len()), &text[..]);
        while let Some(length) = Newline::Any.line_length(rest) {
            let kind = Self::KINDS.iter().rposition(|kind| rest[..length].ends_with(kind.as_bytes())).unwrap_or(0);
            self.seen |= 1 << kind;
            translated.extend(&rest[..length - Self::KINDS[kind].len()]);
            translated.push(b'\n');
            rest = &rest[length..];
        }
        translated.extend(rest);
        if newline == Newline::Translated { translated } else { text }.into()
    }

    /// The attribute `newlines`.
    pub fn seen(self, newline: Newline) -> V {
        let kinds = Self::KINDS
            .iter()
            .enumerate()
            .filter(|(bit, _)| self.seen >> bit & 1 != 0 && !matches!(newline, Newline::Only(_)));
        let mut kinds: Vec<V> = kinds.map(|(_, kind)| (*kind).into()).collect();
        if kinds.len() > 1 { Tuple::from_vec(kinds).into() } else { kinds.pop().into() }
    }
}

pub static NEWLINE_DECODER: ClassDef = ClassDef::of::<NewlineDecoder>("_io.IncrementalNewlineDecoder")
    .subclassable()
    .builtins(&[NewlineDecoder::BUILTINS]);

#[object(NEWLINE_DECODER)]
pub struct NewlineDecoder {
    decoder: Field,
    newline: Cell<Newline>,
    endings: Cell<Endings>,
}

impl NewlineDecoder {
    fn ask(&self, method: &Str, args: &[V]) -> R<Option<V>> {
        self.decoder.get().non_none().map(|decoder| ops::call_method(&decoder, method, args)).transpose()
    }
}

#[builtins]
impl NewlineDecoder {
    fn __new__(class: &Class, _args: Args) -> Ref<NewlineDecoder> {
        let (decoder, newline, endings) = Default::default();
        Ref::with_class(class, NewlineDecoder { header: Header::new(), decoder, newline, endings })
    }

    fn __init__(&self, #[keyword] decoder: V, translate: bool, _errors: Option<&V>) {
        self.decoder.set(decoder);
        self.newline.set(if translate { Newline::Translated } else { Newline::Any });
        self.endings.take();
    }

    fn decode(&self, #[keyword] input: &V, #[default(false)] r#final: bool) -> R<Ref<Str>> {
        let text = self.ask(name!("decode"), &[input.clone(), r#final.into()])?.unwrap_or_else(|| input.clone());
        let Some(text) = text.downcast::<Str>() else {
            bail!(TypeError, "decoder should return a string result, not '{}'", text.class_name());
        };
        let mut endings = self.endings.get();
        let text = Str::from_bytes(&endings.read(text.bytes(), self.newline.get(), r#final));
        self.endings.set(endings);
        Ok(text)
    }

    fn getstate(&self) -> R<(V, V)> {
        let state = ops::unpack(&self.ask(name!("getstate"), &[])?.unwrap_or_else(|| (&b""[..], 0).into()), 2, None)?;
        let flags = ops::binary(BinaryOp::Add, &state[1], &state[1])?;
        Ok((state[0].clone(), ops::binary(BinaryOp::Add, &flags, &self.endings.get().holds_return.into())?))
    }

    fn setstate(&self, state: &V) -> R<()> {
        let state = ops::unpack(state, 2, None)?;
        let flags: u64 = ops::to_machine_int(&state[1], "unsigned long")?;
        self.endings.update(|endings| Endings { holds_return: flags & 1 != 0, ..endings });
        self.ask(name!("setstate"), &[(&state[0], flags >> 1).into()]).map(drop)
    }

    fn reset(&self) -> R<()> {
        self.endings.take();
        self.ask(name!("reset"), &[]).map(drop)
    }

    #[getter]
    fn newlines(&self) -> V {
        self.endings.get().seen(self.newline.get())
    }
}
