//! `make_encoder`: writes a whole document into one buffer.

use brevi_runtime::objects::str::Builder;
use brevi_runtime::stack::Depth;
use brevi_runtime::{
    Builtin, Class, ClassDef, Dict, Header, Kind, List, Object, R, Ref, Str, Tuple, V, args, bail, builtins, name,
    object, ops,
};
use brevi_text::format::write_decimal;
use smallvec::SmallVec;

use super::string;

pub static ENCODER: ClassDef = ClassDef::of::<Encoder>("_json.Encoder").builtins(&[Encoder::BUILTINS]);

#[object(ENCODER)]
pub struct Encoder {
    checks_cycles: bool,
    default: V,
    string_encoder: V,
    /// If the string encoder is one of this module's: whether it writes only ASCII.
    ascii_only: Option<bool>,
    key_separator: Ref<Str>,
    item_separator: Ref<Str>,
    sorts_keys: bool,
    skips_keys: bool,
    allows_nan: bool,
}

#[builtins]
impl Encoder {
    fn __new__(
        class: &Class,
        #[keyword] markers: &V,
        default: V,
        encoder: V,
        _indent: &V,
        key_separator: Ref<Str>,
        item_separator: Ref<Str>,
        sort_keys: bool,
        skipkeys: bool,
        allow_nan: bool,
    ) -> R<Ref<Encoder>> {
        if !markers.is_none() && markers.kind() != Kind::Dict {
            bail!(TypeError, "make_encoder() argument 1 must be dict or None, not {}", markers.class_name());
        }
        let ascii_only = match encoder.downcast().map(Builtin::name) {
            Some("encode_basestring_ascii") => Some(true),
            Some("encode_basestring") => Some(false),
            _ => None,
        };
        let encoder = Encoder {
            header: Header::new(),
            checks_cycles: !markers.is_none(),
            default,
            string_encoder: encoder,
            ascii_only,
            key_separator,
            item_separator,
            sorts_keys: sort_keys,
            skips_keys: skipkeys,
            allows_nan: allow_nan,
        };
        Ok(Ref::with_class(class, encoder))
    }

    /// The chunks of the document, of which there is one.
    fn __call__(&self, #[keyword] obj: &V, _current_indent_level: isize) -> R<Vec<V>> {
        let mut writer = Writer { encoder: self, out: Builder::new(), enclosing: SmallVec::new() };
        writer.value(obj)?;
        Ok(vec![writer.out.to_str().into()])
    }
}

struct Writer<'a> {
    encoder: &'a Encoder,
    out: Builder,
    /// The identities of the values that are being written.
    enclosing: SmallVec<[u64; 16]>,
}

impl Writer<'_> {
    #[inline]
    fn value(&mut self, value: &V) -> R<()> {
        if let Some(text) = value.downcast() {
            self.string(text)
        } else if self.scalar(value)? {
            Ok(())
        } else {
            self.compound(value)
        }
    }

    #[inline]
    fn string(&mut self, text: &Str) -> R<()> {
        let Some(ascii_only) = self.encoder.ascii_only else {
            let encoded = ops::call(&self.encoder.string_encoder, args![text])?;
            let Some(encoded) = encoded.downcast::<Str>() else {
                bail!(TypeError, "encoder() must return a string, not {}", encoded.class_name());
            };
            self.out.extend_from_slice(encoded.bytes());
            return Ok(());
        };
        string::write(text, ascii_only, &mut self.out);
        Ok(())
    }

    /// Writes a number, a bool or `None`, and says whether it was one.
    #[inline]
    fn scalar(&mut self, value: &V) -> R<bool> {
        if let Some(int) = value.as_small_int() {
            write_decimal(&int, &mut self.out);
        } else if let Some(float) = value.as_float() {
            self.float(float)?;
        } else if let Some(truth) = value.as_bool() {
            self.out.extend_from_slice(if truth { b"true" } else { b"false" });
        } else if value.is_none() {
            self.out.extend_from_slice(b"null");
        } else if let Some(int) = value.as_int() {
            self.out.extend_from_slice(ops::repr(&int.to_value())?.bytes());
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    fn float(&mut self, float: f64) -> R<()> {
        match float {
            _ if float.is_finite() => brevi_text::float::repr(float, &mut self.out),
            _ if !self.encoder.allows_nan => bail!(ValueError, "Out of range float values are not JSON compliant"),
            f64::INFINITY => self.out.extend_from_slice(b"Infinity"),
            f64::NEG_INFINITY => self.out.extend_from_slice(b"-Infinity"),
            _ => self.out.extend_from_slice(b"NaN"),
        }
        Ok(())
    }

    fn compound(&mut self, value: &V) -> R<()> {
        let _depth = Depth::enter(" while encoding a JSON object")?;
        if self.encoder.checks_cycles && self.enclosing.contains(&value.bits()) {
            bail!(ValueError, "Circular reference detected");
        }
        self.enclosing.push(value.bits());
        if let Some(list) = value.exact::<List>() {
            self.array(list.iter())?;
        } else if let Some(tuple) = value.exact::<Tuple>() {
            self.array(tuple.items().iter().cloned())?;
        } else if matches!(value.kind(), Kind::List | Kind::Tuple) {
            self.array(ops::collect(value)?.into_iter())?;
        } else if let Some(dict) = value.downcast::<Dict>() {
            self.object(dict)?;
        } else {
            self.value(&ops::call(&self.encoder.default, args![value])?)?;
        }
        self.enclosing.pop();
        Ok(())
    }

    #[inline(always)]
    fn separator(&mut self, separator: &Str) {
        match *separator.bytes() {
            [only] => self.out.push(only),
            [first, second] => self.out.extend_from_slice(&[first, second]),
            ref longer => self.out.extend_from_slice(longer),
        }
    }

    fn array(&mut self, items: impl Iterator<Item = V>) -> R<()> {
        self.out.push(b'[');
        for (index, item) in items.enumerate() {
            if index > 0 {
                self.separator(&self.encoder.item_separator);
            }
            self.value(&item)?;
        }
        self.out.push(b']');
        Ok(())
    }

    /// A snapshot of the entries in the order to write them, since `default` may change the dict.
    fn entries(&self, dict: &Dict, entries: &mut SmallVec<[(V, V); 16]>) -> R<()> {
        let sorts = self.encoder.sorts_keys;
        if dict.is_exact() && (!sorts || dict.keys().all(|key| key.exact_kind() == Kind::Str)) {
            entries.reserve(dict.len());
            dict.items().for_each(|entry| entries.push(entry));
            if sorts {
                entries
                    .sort_unstable_by(|(a, _), (b, _)| a.downcast().map(Str::bytes).cmp(&b.downcast().map(Str::bytes)));
            }
            return Ok(());
        }
        let items = List::new(ops::collect(&ops::call_method(&dict.borrowed(), name!("items"), &[])?)?);
        if sorts {
            ops::call_method(items.as_value(), name!("sort"), &[])?;
        }
        for item in items.iter() {
            let Some([key, value]) = item.downcast().map(Tuple::items) else {
                bail!(ValueError, "items must return 2-tuples")
            };
            entries.push((key.clone(), value.clone()));
        }
        Ok(())
    }

    fn object(&mut self, dict: &Dict) -> R<()> {
        let (mut entries, mut is_first) = (SmallVec::new(), true);
        self.entries(dict, &mut entries)?;
        self.out.push(b'{');
        for (key, value) in &entries {
            let spelled;
            let key = match key.downcast::<Str>() {
                Some(key) => key,
                None => {
                    let start = self.out.len();
                    match self.scalar(key)? {
                        true => spelled = Str::from_bytes(&self.out[start..]),
                        false if self.encoder.skips_keys => continue,
                        false => {
                            bail!(TypeError, "keys must be str, int, float, bool or None, not {}", key.class().name())
                        }
                    }
                    self.out.truncate(start);
                    &spelled
                }
            };
            if !std::mem::take(&mut is_first) {
                self.separator(&self.encoder.item_separator);
            }
            self.string(key)?;
            self.separator(&self.encoder.key_separator);
            self.value(value)?;
        }
        self.out.push(b'}');
        Ok(())
    }
}
