//! `make_scanner`: reads one JSON value.

use std::hash::BuildHasher;

use brevi_runtime::objects::float::FLOAT;
use brevi_runtime::objects::int::INT;
use brevi_runtime::stack::Depth;
use brevi_runtime::{
    Class, ClassDef, Dict, Field, Header, Object, R, Raised, Ref, Str, V, args, bail, builtins, error, exc, name,
    object, ops,
};
use brevi_text::{parse, search};
use smallvec::SmallVec;

use super::string;

pub static SCANNER: ClassDef = ClassDef::of::<Scanner>("_json.Scanner").builtins(&[Scanner::BUILTINS]);

const KEY_SLOTS: usize = 256;
const LONGEST_KEPT_KEY: usize = 64;

#[object(SCANNER)]
pub struct Scanner {
    strict: bool,
    object_hook: V,
    object_pairs_hook: V,
    parse_float: V,
    parse_int: V,
    parse_constant: V,
    /// Recent keys, by a hash of their text, so that a repeated key is neither allocated nor hashed again.
    keys: Box<[Field<Option<Ref<Str>>>; KEY_SLOTS]>,
}

#[builtins]
impl Scanner {
    fn __new__(class: &Class, #[keyword] context: &V) -> R<Ref<Scanner>> {
        let setting = |name| ops::get_attr(context, name);
        let scanner = Scanner {
            header: Header::new(),
            strict: ops::truth(&setting(name!("strict"))?)?,
            object_hook: setting(name!("object_hook"))?,
            object_pairs_hook: setting(name!("object_pairs_hook"))?,
            parse_float: setting(name!("parse_float"))?,
            parse_int: setting(name!("parse_int"))?,
            parse_constant: setting(name!("parse_constant"))?,
            keys: Box::new([const { Field::new(None) }; KEY_SLOTS]),
        };
        Ok(Ref::with_class(class, scanner))
    }

    fn __call__(&self, #[keyword] string: &V, idx: isize) -> R<(V, usize)> {
        let text = super::text_argument(string)?;
        let Ok(index) = usize::try_from(idx) else { bail!(ValueError, "idx cannot be negative") };
        if index >= text.len() {
            return Err(no_value(index));
        }
        let mut reader = Reader { scanner: self, text, bytes: text.bytes(), at: text.offset(index) };
        Ok((reader.value()?, text.index_at(reader.at)))
    }
}

/// The host's package turns this into "Expecting value".
#[cold]
fn no_value(index: usize) -> Raised {
    error::raise_call(exc::StopIteration.class(), &[index.into()])
}

struct Reader<'a> {
    scanner: &'a Scanner,
    text: &'a Str,
    bytes: &'a [u8],
    at: usize,
}

impl Reader<'_> {
    #[inline]
    fn value(&mut self) -> R<V> {
        match self.bytes.get(self.at) {
            Some(b'"') => self.string().map(V::from),
            Some(b'{') => self.object(),
            Some(b'[') => self.array(),
            Some(b'n') if self.eat(b"null") => Ok(V::NONE),
            Some(b't') if self.eat(b"true") => Ok(V::TRUE),
            Some(b'f') if self.eat(b"false") => Ok(V::FALSE),
            _ => self.number(),
        }
    }

    #[inline(always)]
    fn eat(&mut self, word: &[u8]) -> bool {
        let is_next = self.bytes[self.at..].starts_with(word);
        self.at += if is_next { word.len() } else { 0 };
        is_next
    }

    #[inline(always)]
    fn skip_spaces(&mut self) {
        while let Some(b' ' | b'\n' | b'\t' | b'\r') = self.bytes.get(self.at) {
            self.at += 1;
        }
    }

    /// Takes a delimiter if it is next, and the spaces before it.
    #[inline(always)]
    fn eat_delimiter(&mut self, delimiter: u8) -> bool {
        self.skip_spaces();
        self.eat(&[delimiter])
    }

    /// Takes a delimiter and the spaces around it.
    #[inline(always)]
    fn expect(&mut self, delimiter: u8, complaint: &str) -> R<()> {
        if !self.eat_delimiter(delimiter) {
            return Err(self.error(complaint));
        }
        self.skip_spaces();
        Ok(())
    }

    #[cold]
    fn error(&self, message: &str) -> Raised {
        string::decode_error(message, self.text, self.text.index_at(self.at) as isize)
    }

    #[inline]
    fn string(&mut self) -> R<Ref<Str>> {
        let (string, end) = string::scan(self.text, self.at + 1, self.scanner.strict)?;
        self.at = end;
        Ok(string)
    }

    #[inline]
    fn key(&mut self) -> R<Ref<Str>> {
        if self.bytes.get(self.at) != Some(&b'"') {
            return Err(self.error("Expecting property name enclosed in double quotes"));
        }
        let span = self.at + 1..string::next_special(self.bytes, self.at + 1, false);
        if self.bytes.get(span.end) != Some(&b'"') || span.len() > LONGEST_KEPT_KEY {
            return self.string();
        }
        self.at = span.end + 1;
        let spelling = &self.bytes[span.clone()];
        let slot = &self.scanner.keys[rustc_hash::FxBuildHasher.hash_one(spelling) as usize % KEY_SLOTS];
        // A key that recurs is interned, so that the program's own constants find it by identity.
        let known = slot.take().filter(|known| search::equal(known.bytes(), spelling));
        let key = known.map_or_else(|| self.text.slice_bytes(span), |known| known.interned());
        slot.set(key.clone());
        Ok(key)
    }

    fn object(&mut self) -> R<V> {
        let _depth = Depth::enter(" while decoding a JSON object from a unicode string")?;
        let mut pairs = SmallVec::<[(Ref<Str>, V); 16]>::new();
        self.at += 1;
        if !self.eat_delimiter(b'}') {
            loop {
                let key = self.key()?;
                self.expect(b':', "Expecting ':' delimiter")?;
                pairs.push((key, self.value()?));
                if self.eat_delimiter(b'}') {
                    break;
                }
                self.expect(b',', "Expecting ',' delimiter")?;
            }
        }
        let Scanner { object_hook, object_pairs_hook, .. } = self.scanner;
        if !object_pairs_hook.is_none() {
            return ops::call(object_pairs_hook, &[pairs.into_iter().map(V::from).collect::<Vec<_>>().into()]);
        }
        let dict = Dict::with_capacity(pairs.len());
        pairs.drain(..).for_each(|(key, value)| dict.set_str(&key, value));
        if object_hook.is_none() { Ok(dict.into()) } else { ops::call(object_hook, args![dict]) }
    }

    fn array(&mut self) -> R<V> {
        let _depth = Depth::enter(" while decoding a JSON array from a unicode string")?;
        let mut items = Vec::new();
        self.at += 1;
        if !self.eat_delimiter(b']') {
            loop {
                items.push(self.value()?);
                if self.eat_delimiter(b']') {
                    break;
                }
                self.expect(b',', "Expecting ',' delimiter")?;
            }
        }
        Ok(items.into())
    }

    #[inline(always)]
    fn digits_end(&self, from: usize) -> usize {
        from + self.bytes[from..].iter().take_while(|byte| byte.is_ascii_digit()).count()
    }

    fn number(&mut self) -> R<V> {
        const MOST_WORD_DIGITS: usize = 18;
        let (bytes, start) = (self.bytes, self.at);
        let digits = start + usize::from(bytes.get(start) == Some(&b'-'));
        let whole_end = match bytes.get(digits) {
            Some(b'0') => digits + 1,
            Some(b'1'..=b'9') => self.digits_end(digits),
            _ => return self.constant(),
        };
        self.at = whole_end;
        if let [b'.', b'0'..=b'9', ..] = bytes[self.at..] {
            self.at = self.digits_end(self.at + 1);
        }
        if let [b'e' | b'E', b'0'..=b'9', ..] | [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] = bytes[self.at..] {
            self.at = self.digits_end(self.at + 2);
        }
        let (is_int, Scanner { parse_int, parse_float, .. }) = (self.at == whole_end, self.scanner);
        if is_int && whole_end - digits <= MOST_WORD_DIGITS && parse_int.is(&INT.class().borrowed()) {
            let magnitude = bytes[digits..whole_end].iter().fold(0, |sum, digit| sum * 10 + i64::from(digit - b'0'));
            return Ok(V::int(if digits > start { -magnitude } else { magnitude }));
        }
        if !is_int && parse_float.is(&FLOAT.class().borrowed()) {
            return Ok(parse::float(&bytes[start..self.at]).expect("a JSON number is a float literal").into());
        }
        ops::call(if is_int { parse_int } else { parse_float }, args![self.text.slice_bytes(start..self.at)])
    }

    #[cold]
    fn constant(&mut self) -> R<V> {
        match ["NaN", "Infinity", "-Infinity"].into_iter().find(|word| self.eat(word.as_bytes())) {
            Some(word) => ops::call(&self.scanner.parse_constant, &[word.into()]),
            None => Err(no_value(self.text.index_at(self.at))),
        }
    }
}
