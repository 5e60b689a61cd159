//! `unicodedata`. The libraries for names and normalisation know newer characters, which are kept from them.

mod table;

use brevi_runtime::{
    ClassDef, FromArg, Header, Module, Object, Parameter, R, Ref, Str, V, bail, builtins, error, object, ops,
};
use brevi_text::utf8;
use table::{Properties, Table};
use unicode_normalization::UnicodeNormalization;

static DATABASE: ClassDef = ClassDef::of::<Database>("unicodedata.UCD").builtins(&[Database::BUILTINS]);

static CURRENT: Table<Properties> = Table::new(include_bytes!("properties-14.0.0.z"), Properties::parse);
/// The version that IDNA is defined by.
static LEGACY: Table<Properties> = Table::new(include_bytes!("properties-3.2.0.z"), Properties::parse);
static DECOMPOSITIONS: Table<&str> = Table::new(include_bytes!("decompositions.z"), |description| description);

pub fn init(module: &Module) -> R<()> {
    let current = Ref::new(Database { header: Header::new(), version: "14.0.0", properties: &CURRENT });
    for name in Database::BUILTINS.iter().map(|def| def.signature.name) {
        module.add(name, ops::get_attr(current.as_value(), &Str::intern(name))?);
    }
    module.add("ucd_3_2_0", Ref::new(Database { header: Header::new(), version: "3.2.0", properties: &LEGACY }));
    module.add_classes(&[&DATABASE]);
    Ok(())
}

struct Character(u32);

impl FromArg<'_> for Character {
    fn from_arg(value: &V, parameter: Parameter) -> R<Character> {
        match value.downcast::<Str>() {
            Some(text) if text.len() == 1 => Ok(Character(utf8::decode(text.bytes(), 0).0)),
            _ => Err(parameter.mismatch("a unicode character", value)),
        }
    }
}

#[object(DATABASE)]
struct Database {
    version: &'static str,
    #[untraced]
    properties: &'static Table<Properties>,
}

impl Database {
    /// The character, unless this version leaves it unassigned or it is a surrogate.
    fn assigned(&self, c: u32) -> Option<char> {
        // Every version has all of the first blocks.
        char::from_u32(c).filter(|_| c <= 0x220 || self.properties.get(c).category != "Cn")
    }
}

fn or_default(found: Option<impl Into<V>>, default: Option<V>, complaint: &str) -> R<V> {
    found.map(Into::into).or(default).ok_or_else(|| error!(ValueError, "{complaint}"))
}

#[builtins]
impl Database {
    fn category(&self, chr: Character) -> &'static str {
        self.properties.get(chr.0).category
    }

    fn bidirectional(&self, chr: Character) -> &'static str {
        self.properties.get(chr.0).bidirectional
    }

    fn east_asian_width(&self, chr: Character) -> &'static str {
        self.properties.get(chr.0).width
    }

    fn combining(&self, chr: Character) -> u8 {
        self.properties.get(chr.0).combining
    }

    fn mirrored(&self, chr: Character) -> u8 {
        self.properties.get(chr.0).is_mirrored.into()
    }

    fn decimal(&self, chr: Character, default: Option<V>) -> R<V> {
        or_default(self.properties.get(chr.0).decimal, default, "not a decimal")
    }

    fn digit(&self, chr: Character, default: Option<V>) -> R<V> {
        or_default(self.properties.get(chr.0).digit, default, "not a digit")
    }

    fn numeric(&self, chr: Character, default: Option<V>) -> R<V> {
        or_default(self.properties.get(chr.0).numeric, default, "not a numeric character")
    }

    fn decomposition(&self, chr: Character) -> &'static str {
        self.assigned(chr.0).map_or("", |_| DECOMPOSITIONS.get(chr.0))
    }

    fn name(&self, chr: Character, default: Option<V>) -> R<V> {
        or_default(
            self.assigned(chr.0).and_then(unicode_names2::name).map(|name| name.to_string()),
            default,
            "no such name",
        )
    }

    fn lookup(&self, name: &str) -> R<Ref<Str>> {
        let found = unicode_names2::character(name).and_then(|c| self.assigned(c.into()));
        found
            .map(|c| Str::from_code_point(c.into()))
            .ok_or_else(|| error!(KeyError, "undefined character name '{name}'"))
    }

    fn normalize(&self, form: &Str, unistr: &Str) -> R<Ref<Str>> {
        let convert: fn(&str) -> String = match form.bytes() {
            _ if unistr.is_empty() => return Ok(unistr.to_ref()),
            b"NFC" => |text| text.nfc().collect(),
            b"NFD" => |text| text.nfd().collect(),
            b"NFKC" => |text| text.nfkc().collect(),
            b"NFKD" => |text| text.nfkd().collect(),
            _ => bail!(ValueError, "invalid normalization form"),
        };
        if unistr.is_ascii() {
            return Ok(unistr.to_ref());
        }
        Ok(Str::written(|out| {
            let mut run = String::new();
            for c in unistr.code_points() {
                if let Some(assigned) = self.assigned(c) {
                    run.push(assigned);
                } else {
                    out.extend_from_slice(convert(&std::mem::take(&mut run)).as_bytes());
                    utf8::push(c, out);
                }
            }
            out.extend_from_slice(convert(&run).as_bytes());
        }))
    }

    fn is_normalized(&self, form: &Str, unistr: &Str) -> R<bool> {
        Ok(self.normalize(form, unistr)?.equals(unistr))
    }

    #[getter]
    fn unidata_version(&self) -> &'static str {
        self.version
    }
}
