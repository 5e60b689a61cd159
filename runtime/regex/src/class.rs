//! Tests of one character: as the pattern states them (`Class`), and made fast for one encoding (`Table`).

use brevi_text::{case, unicode, utf8};

use crate::byte_set::{ByteSet, END};
use crate::case::Fold;
use crate::instr::Encoding;
use crate::opcode;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Class {
    pub items: Vec<Item>,
    pub fold: Fold,
    /// Negates the test of each case variant, as `[^...]` does.
    pub negated: bool,
    /// Negates the whole test. This differs from `negated` under `Fold::Locale`.
    pub inverted: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Item {
    Range(u32, u32),
    /// Also holds the characters whose upper case is in the range.
    FoldedRange(u32, u32),
    Category(u32),
    /// One bit for each character from zero up.
    Bitmap(Box<[u32]>),
}

impl Class {
    pub fn new(items: Vec<Item>, fold: Fold) -> Self {
        Self { items, fold, negated: false, inverted: false }
    }

    pub fn inverted(self) -> Self {
        Self { inverted: true, ..self }
    }

    fn contains(&self, c: u32) -> bool {
        let holds = |c| self.items.iter().any(|item| item.contains(c)) != self.negated;
        let upper = || u8::try_from(c).map_or(c, |byte| byte.to_ascii_uppercase().into());
        (holds(self.fold.lower(c)) || self.fold == Fold::Locale && holds(upper())) != self.inverted
    }

    /// The answer for every non-ASCII character, where it is plainly the same for all.
    fn beyond_ascii(&self) -> Option<bool> {
        let only_ascii = |item: &Item| match item {
            Item::Range(_, last) => *last < 0x80,
            Item::Bitmap(words) => words[4..].iter().all(|&word| word == 0),
            Item::Category(category) => *category < opcode::CATEGORY_UNI_DIGIT && category.is_multiple_of(2),
            Item::FoldedRange(..) => false,
        };
        (self.fold != Fold::Unicode && self.items.iter().all(only_ascii)).then_some(self.negated != self.inverted)
    }
}

impl Item {
    fn contains(&self, c: u32) -> bool {
        match *self {
            Self::Range(first, last) => (first..=last).contains(&c),
            Self::FoldedRange(first, last) => [c, case::first_upper(c)].iter().any(|c| (first..=last).contains(c)),
            Self::Category(category) => in_category(category & !1, c) == category.is_multiple_of(2),
            Self::Bitmap(ref words) => words.get(c as usize / 32).is_some_and(|word| word >> (c % 32) & 1 != 0),
        }
    }
}

fn in_category(category: u32, c: u32) -> bool {
    match category {
        opcode::CATEGORY_DIGIT => c < 0x80 && unicode::is_decimal(c),
        opcode::CATEGORY_SPACE => matches!(c, 0x09..=0x0D | 0x20),
        opcode::CATEGORY_WORD | opcode::CATEGORY_LOC_WORD => c < 0x80 && is_word(c),
        opcode::CATEGORY_LINEBREAK => c == b'\n'.into(),
        opcode::CATEGORY_UNI_DIGIT => unicode::is_decimal(c),
        opcode::CATEGORY_UNI_SPACE => unicode::is_space(c),
        opcode::CATEGORY_UNI_WORD => is_word(c),
        _ => unicode::is_line_break(c),
    }
}

#[inline]
pub fn is_word(c: u32) -> bool {
    unicode::is_alnum(c) || c == b'_'.into()
}

pub struct Table {
    /// The bytes that are a whole character of the class.
    whole: [bool; 256],
    /// The bytes that a character of the class may start with.
    pub first: ByteSet,
    /// The byte that ends a run, if only one does.
    stop: Option<u8>,
    beyond_ascii: Option<bool>,
    pub class: Class,
}

impl Table {
    pub fn new(class: &Class, encoding: Encoding) -> Self {
        let (limit, beyond_ascii) = match encoding {
            Encoding::Bytes => (0x100, Some(false)),
            Encoding::Utf8 => (0x80, class.beyond_ascii()),
        };
        let whole = std::array::from_fn(|byte| byte < limit && class.contains(byte as u32));
        let leads = if beyond_ascii == Some(false) { ByteSet::EMPTY } else { ByteSet::NON_ASCII };
        let first = ByteSet::of((0..limit).filter(|&byte| whole[byte])) | leads;
        let stop = ByteSet::ALL.without(first | ByteSet::of([END])).single().filter(|_| beyond_ascii.is_some());
        Self { whole, first, stop, beyond_ascii, class: class.clone() }
    }

    /// Whether every character of the class is one byte long.
    #[inline]
    pub fn is_narrow(&self) -> bool {
        self.beyond_ascii == Some(false)
    }

    /// Steps over one character of the class.
    #[inline(always)]
    pub fn step<const UTF8: bool>(&self, text: &[u8], at: usize) -> Option<usize> {
        let byte = *text.get(at)?;
        if self.whole[usize::from(byte)] {
            Some(at + 1)
        } else if UTF8 && byte >= 0x80 {
            self.step_wide(text, at)
        } else {
            None
        }
    }

    fn step_wide(&self, text: &[u8], at: usize) -> Option<usize> {
        let (c, length) = utf8::decode(text, at);
        self.beyond_ascii.unwrap_or_else(|| self.class.contains(c)).then_some(at + length)
    }

    /// Steps over exactly `count` characters of the class.
    #[inline(always)]
    pub fn step_exactly<const UTF8: bool>(&self, text: &[u8], at: usize, count: u32) -> Option<usize> {
        (0..count).try_fold(at, |at, _| self.step::<UTF8>(text, at))
    }

    /// Steps over as many characters of the class as there are, up to `limit`.
    #[inline(always)]
    pub fn scan<const UTF8: bool>(&self, text: &[u8], mut at: usize, limit: usize) -> usize {
        if limit < text.len() - at {
            for _ in 0..limit {
                let Some(next) = self.step::<UTF8>(text, at) else { break };
                at = next;
            }
        } else if let Some(stop) = self.stop {
            at = memchr::memchr(stop, &text[at..]).map_or(text.len(), |length| at + length);
        } else {
            while let Some(next) = self.step::<UTF8>(text, at) {
                at = next;
            }
        }
        at
    }
}
