//! The methods that `str` does not share with `bytes`.

use brevi_text::format::Spec;
use brevi_text::{case, repr, unicode, utf8};

use super::format::{Source, fill_template};
use super::{Builder, StrIterator};
use crate::objects::slice::Selection;
use crate::objects::text::{edit, percent, shared_methods, sized};
use crate::{Args, Buffer, Bytes, Class, Kind, Object, R, Ref, Slice, Str, V, bail, builtins, codecs, error, exc, ops};

shared_methods!(Str, &Str);

impl Str {
    fn select(&self, selection: Selection) -> R<Ref<Str>> {
        if let Some(range) = selection.contiguous() {
            return Ok(self.slice(range));
        }
        let bytes = self.bytes();
        if self.is_ascii() {
            return Str::build(selection.len, selection.len, |own| selection.gather(bytes, own));
        }
        if selection.len == 0 {
            return Ok(Str::empty());
        }
        let (start, step) = (selection.start as usize, selection.step.unsigned_abs());
        Ok(Str::written(|out| {
            let push = |c| utf8::push(c, out);
            if selection.step > 0 {
                utf8::code_points(&bytes[self.offset(start)..]).step_by(step).take(selection.len).for_each(push);
            } else {
                let before = utf8::code_points(&bytes[..self.offset(start + 1)]);
                before.rev().step_by(step).take(selection.len).for_each(push);
            }
        }))
    }

    /// A change of case, which for ASCII text goes byte by byte.
    #[inline(always)]
    fn recase(&self, ascii: impl Fn(&u8) -> u8, general: fn(&[u8], &mut Vec<u8>)) -> R<V> {
        if self.is_ascii() { edit::map(&self, |byte| ascii(&byte)) } else { Ok(self.mapped(general).into()) }
    }

    #[inline]
    fn mapped(&self, write: fn(&[u8], &mut Vec<u8>)) -> Ref<Str> {
        Str::written(|out| write(self.bytes(), out))
    }
}

#[builtins]
impl Str {
    fn __new__(
        class: &Class,
        #[keyword] object: Option<&V>,
        encoding: Option<&str>,
        errors: Option<&str>,
    ) -> R<Ref<Str>> {
        let text = match object {
            None => Str::empty(),
            Some(object) if encoding.is_none() && errors.is_none() => ops::str(object)?,
            Some(object) if object.kind() == Kind::Str => bail!(TypeError, "decoding str is not supported"),
            Some(object) => match Buffer::try_new(object)? {
                Some(data) => codecs::decode(&data, encoding.unwrap_or("utf-8"), errors.unwrap_or("strict"))?,
                None => bail!(TypeError, "decoding to str: need a bytes-like object, {} found", object.class_name()),
            },
        };
        if class.is(&super::STR) { Ok(text) } else { Str::with_class(class, &text) }
    }

    fn __repr__(&self) -> Ref<Str> {
        self.mapped(repr::str)
    }

    fn __str__(&self) -> Ref<Str> {
        self.to_exact()
    }

    fn __hash__(&self) -> i64 {
        self.hash()
    }

    fn __len__(&self) -> usize {
        self.len()
    }

    fn __sizeof__(&self) -> usize {
        match self.code_points().max().unwrap_or(0) {
            ..0x80 => 49 + self.len(),
            0x80..0x100 => 73 + self.len(),
            0x100..0x1_0000 => 74 + 2 * self.len(),
            _ => 76 + 4 * self.len(),
        }
    }

    fn __getnewargs__(&self) -> (Ref<Str>,) {
        (self.to_exact(),)
    }

    fn __iter__(&self) -> Ref<StrIterator> {
        StrIterator::new(self)
    }

    fn __getitem__(&self, key: &V) -> R<Ref<Str>> {
        if let Some(slice) = key.downcast::<Slice>() {
            return self.select(slice.bounds()?.within(self.len()));
        }
        if !ops::has_index(key) {
            bail!(TypeError, "string indices must be integers, not '{}'", key.class_name());
        }
        match ops::from_end(sized(key, &exc::IndexError)?, self.len()) {
            index if index < self.len() => Ok(self.char_at_offset(self.offset(index))),
            _ => bail!(IndexError, "string index out of range"),
        }
    }

    fn __add__(&self, other: &V) -> R<Ref<Str>> {
        match other.downcast() {
            Some(other) => Str::concat([self, other].into_iter()),
            None => bail!(TypeError, "can only concatenate str (not \"{}\") to str", other.class_name()),
        }
    }

    fn __mod__(&self, values: &V) -> R<Ref<Str>> {
        percent::format(&self, values).map(|out| out.to_str())
    }

    fn __rmod__(this: &V, template: &V) -> R<V> {
        template.downcast::<Str>().map_or(Ok(V::NOT_IMPLEMENTED), |template| template.__mod__(this).map(V::from))
    }

    fn __format__(&self, format_spec: &Str) -> R<Ref<Str>> {
        if format_spec.is_empty() {
            return ops::str(&self.borrowed());
        }
        let mut out = Builder::new();
        (Spec::parse(format_spec.bytes()).and_then(|spec| spec.format_str(self.bytes(), &mut out)))
            .map_err(|failure| error::raise_text_error(failure, &self.class().display_name()))?;
        Ok(out.to_str())
    }

    #[name("format")]
    fn format_with(&self, args: Args) -> R<Ref<Str>> {
        fill_template(self, Source::Arguments(args))
    }

    fn format_map(&self, mapping: &V) -> R<Ref<Str>> {
        fill_template(self, Source::Mapping(mapping))
    }

    fn join(&self, iterable: &V) -> R<V> {
        edit::with_items(iterable, |items| edit::join(&self, items))
    }

    fn encode(&self, #[keyword] encoding: Option<&str>, errors: Option<&str>) -> R<Ref<Bytes>> {
        codecs::encode(self, encoding.unwrap_or("utf-8"), errors.unwrap_or("strict"))
    }

    fn lower(&self) -> R<V> {
        self.recase(u8::to_ascii_lowercase, case::lower)
    }

    fn upper(&self) -> R<V> {
        self.recase(u8::to_ascii_uppercase, case::upper)
    }

    fn casefold(&self) -> R<V> {
        self.recase(u8::to_ascii_lowercase, case::casefold)
    }

    fn swapcase(&self) -> Ref<Str> {
        self.mapped(case::swapcase)
    }

    fn title(&self) -> Ref<Str> {
        self.mapped(case::title)
    }

    fn capitalize(&self) -> Ref<Str> {
        self.mapped(case::capitalize)
    }

    fn islower(&self) -> bool {
        case::is_lower(self.bytes())
    }

    fn isupper(&self) -> bool {
        case::is_upper(self.bytes())
    }

    fn istitle(&self) -> bool {
        case::is_title(self.bytes())
    }

    fn isalpha(&self) -> bool {
        unicode::all(self.bytes(), unicode::is_alpha)
    }

    fn isalnum(&self) -> bool {
        unicode::all(self.bytes(), unicode::is_alnum)
    }

    fn isdecimal(&self) -> bool {
        unicode::all(self.bytes(), unicode::is_decimal)
    }

    fn isdigit(&self) -> bool {
        unicode::all(self.bytes(), unicode::is_digit)
    }

    fn isnumeric(&self) -> bool {
        unicode::all(self.bytes(), unicode::is_numeric)
    }

    fn isspace(&self) -> bool {
        unicode::all(self.bytes(), unicode::is_space)
    }

    fn isprintable(&self) -> bool {
        self.code_points().all(unicode::is_printable)
    }

    fn isascii(&self) -> bool {
        self.is_ascii()
    }

    fn isidentifier(&self) -> bool {
        self.is_identifier()
    }
}
