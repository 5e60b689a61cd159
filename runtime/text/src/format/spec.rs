//! The format-spec mini-language: parsing, padding, and applying a spec to a string.

use super::{eat, eat_number};
use crate::error::reserve;
use crate::{Error, Result, utf8};

/// `[[fill]align][sign][z][#][0][width][grouping][.precision][type]`
///
/// The empty spec means `str(object)`, which only the caller can tell apart for `bool` and other subclasses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Spec {
    pub fill: Option<u32>,
    pub align: Option<Align>,
    pub sign: Option<Sign>,
    /// The `z` flag.
    pub no_negative_zero: bool,
    /// The `#` flag.
    pub alternate: bool,
    /// The `0` flag.
    pub zero_pad: bool,
    pub width: usize,
    /// `,` or `_`.
    pub grouping: Option<u8>,
    pub precision: Option<usize>,
    /// The presentation type. `n` follows the C locale.
    pub kind: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Align {
    Left,
    Right,
    Center,
    AfterSign,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sign {
    Plus,
    Minus,
    Space,
}

impl Align {
    fn from_byte(byte: &u8) -> Option<Self> {
        match byte {
            b'<' => Some(Self::Left),
            b'>' => Some(Self::Right),
            b'^' => Some(Self::Center),
            b'=' => Some(Self::AfterSign),
            _ => None,
        }
    }
}

impl Spec {
    pub fn parse(text: &[u8]) -> Result<Self> {
        let mut spec = Self::default();
        let Some(&lead) = text.first() else { return Ok(spec) };
        let rest = &mut &*text;
        if let Some(align) = text.get(utf8::width(lead)).and_then(Align::from_byte) {
            (spec.fill, spec.align) = (Some(utf8::decode(text, 0).0), Some(align));
            *rest = &text[utf8::width(lead) + 1..];
        } else if let Some(align) = Align::from_byte(&lead) {
            spec.align = Some(align);
            *rest = &text[1..];
        }
        let signs = [(b'+', Sign::Plus), (b'-', Sign::Minus), (b' ', Sign::Space)];
        spec.sign = signs.into_iter().find_map(|(byte, sign)| eat(rest, byte).then_some(sign));
        spec.no_negative_zero = eat(rest, b'z');
        spec.alternate = eat(rest, b'#');
        spec.zero_pad = spec.fill.is_none() && eat(rest, b'0');
        spec.width = eat_number(rest)?.unwrap_or(0);
        if rest.starts_with(b",_") || rest.starts_with(b"_,") {
            return Err(Error::value("Cannot specify both ',' and '_'."));
        }
        spec.grouping = [b',', b'_'].into_iter().find(|&byte| eat(rest, byte));
        if eat(rest, b'.') {
            spec.precision = Some(eat_number(rest)?.ok_or_else(|| Error::value("Format specifier missing precision"))?);
        }
        let mut rest = utf8::code_points(rest);
        spec.kind = rest.next();
        if rest.next().is_some() {
            return Err(Error::value([b"Invalid format specifier '", text, b"'"].concat()).naming_type());
        }
        match (spec.grouping, spec.letter()) {
            (None, _) | (_, None | Some('d' | 'e' | 'E' | 'f' | 'F' | 'g' | 'G' | '%' | '\0')) => Ok(spec),
            (Some(b'_'), Some('b' | 'o' | 'x' | 'X')) => Ok(spec),
            (Some(separator), _) => Err(spec.cannot_group(separator)),
        }
    }

    pub fn format_str(&self, text: &[u8], out: &mut Vec<u8>) -> Result<()> {
        let refuse = |what: &str| Err(Error::value(format!("{what} not allowed in string format specifier")));
        match *self {
            Self { grouping: Some(separator), kind: None, .. } => return Err(self.cannot_group(separator)),
            _ if !matches!(self.letter(), None | Some('s')) => return Err(self.unknown_code()),
            Self { sign: Some(Sign::Space), .. } => return refuse("Space"),
            Self { sign: Some(_), .. } => return refuse("Sign"),
            Self { no_negative_zero: true, .. } => return refuse("Negative zero coercion (z)"),
            Self { alternate: true, .. } => return refuse("Alternate form (#)"),
            Self { align: Some(Align::AfterSign), .. } => return refuse("'=' alignment"),
            _ => {}
        }
        let start = out.len();
        out.extend_from_slice(self.precision.map_or(text, |precision| &text[..utf8::offset(text, precision)]));
        self.pad(out, start, start, self.align.unwrap_or(Align::Left))
    }

    pub(super) fn letter(&self) -> Option<char> {
        self.kind.map(|kind| char::from_u32(kind).unwrap_or(char::REPLACEMENT_CHARACTER))
    }

    pub(super) fn fill(&self) -> u32 {
        self.fill.unwrap_or(if self.zero_pad { b'0' } else { b' ' }.into())
    }

    /// Brings `out[start..]` up to the width. Its sign and prefix end at `after_sign`.
    #[inline]
    pub(super) fn pad(&self, out: &mut Vec<u8>, start: usize, after_sign: usize, align: Align) -> Result<()> {
        if self.width == 0 {
            return Ok(());
        }
        let missing = self.width.saturating_sub(utf8::count(&out[start..]));
        match align {
            Align::Left => insert_fill(out, out.len(), self.fill(), missing),
            Align::Right => insert_fill(out, start, self.fill(), missing),
            Align::AfterSign => insert_fill(out, after_sign, self.fill(), missing),
            Align::Center => {
                insert_fill(out, start, self.fill(), missing / 2)?;
                insert_fill(out, out.len(), self.fill(), missing.div_ceil(2))
            }
        }
    }

    pub(super) fn unknown_code(&self) -> Error {
        Error::value(format!("Unknown format code '{}'", self.shown_kind())).naming_type()
    }

    fn cannot_group(&self, separator: u8) -> Error {
        Error::value(format!("Cannot specify '{}' with '{}'.", char::from(separator), self.shown_kind()))
    }

    fn shown_kind(&self) -> String {
        match self.kind.unwrap_or(b's'.into()) {
            kind @ 33..128 => char::from(kind as u8).into(),
            kind => format!("\\x{kind:x}"),
        }
    }
}

/// Inserts `count` copies of the code point `fill` at `at`.
pub(super) fn insert_fill(out: &mut Vec<u8>, at: usize, fill: u32, count: usize) -> Result<()> {
    let mut buffer = [0; 4];
    let fill = utf8::encode(fill, &mut buffer);
    let (end, added) = (out.len(), count.saturating_mul(fill.len()));
    reserve(out, added)?;
    out.resize(end + added, 0);
    out.copy_within(at..end, at + added);
    match fill {
        [byte] => out[at..at + added].fill(*byte),
        _ => out[at..at + added].chunks_exact_mut(fill.len()).for_each(|slot| slot.copy_from_slice(fill)),
    }
    Ok(())
}
