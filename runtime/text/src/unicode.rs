//! Properties of single code points, at Unicode 14.
//!
//! General categories come from a crate. The short lists here are the contributory properties that it lacks.

use unicode_general_category::{GeneralCategory as Category, get_general_category};

use crate::utf8::code_points;

fn category(c: u32) -> Category {
    char::from_u32(c).map_or(Category::Surrogate, get_general_category)
}

#[inline]
fn ascii(c: u32) -> Option<u8> {
    (c < 0x80).then_some(c as u8)
}

/// Whether `text` is not empty and passes `test` throughout: the shape of `str.isalpha` and its kin.
#[inline]
pub fn all(text: &[u8], test: impl Fn(u32) -> bool) -> bool {
    !text.is_empty() && code_points(text).all(test)
}

#[inline]
pub fn is_alpha(c: u32) -> bool {
    use Category::{LowercaseLetter, ModifierLetter, OtherLetter, TitlecaseLetter, UppercaseLetter};
    match ascii(c) {
        Some(byte) => byte.is_ascii_alphabetic(),
        None => {
            matches!(category(c), UppercaseLetter | LowercaseLetter | TitlecaseLetter | ModifierLetter | OtherLetter)
        }
    }
}

#[inline]
pub fn is_alnum(c: u32) -> bool {
    ascii(c).map_or_else(|| is_alpha(c) || is_numeric(c), |byte| byte.is_ascii_alphanumeric())
}

#[inline]
pub fn is_decimal(c: u32) -> bool {
    ascii(c).map_or_else(|| category(c) == Category::DecimalNumber, |byte| byte.is_ascii_digit())
}

#[inline]
pub fn is_digit(c: u32) -> bool {
    is_decimal(c) || c >= 0x80 && digit_value(c).is_some()
}

pub fn is_numeric(c: u32) -> bool {
    const HAN_NUMERALS: &[u32] = &[
        0x3405, 0x3483, 0x382A, 0x3B4D, 0x4E00, 0x4E03, 0x4E07, 0x4E09, 0x4E5D, 0x4E8C, 0x4E94, 0x4E96, 0x4EBF, 0x4EC0,
        0x4EDF, 0x4EE8, 0x4F0D, 0x4F70, 0x5104, 0x5146, 0x5169, 0x516B, 0x516D, 0x5341, 0x5343, 0x5344, 0x5345, 0x534C,
        0x53C1, 0x53C2, 0x53C3, 0x53C4, 0x56DB, 0x58F1, 0x58F9, 0x5E7A, 0x5EFE, 0x5EFF, 0x5F0C, 0x5F0D, 0x5F0E, 0x5F10,
        0x62FE, 0x634C, 0x67D2, 0x6F06, 0x7396, 0x767E, 0x8086, 0x842C, 0x8CAE, 0x8CB3, 0x8D30, 0x9621, 0x9646, 0x964C,
        0x9678, 0x96F6, 0xF96B, 0xF973, 0xF978, 0xF9B2, 0xF9D1, 0xF9D3, 0xF9FD, 0x20001, 0x20064, 0x200E2, 0x20121,
        0x2092A, 0x20983, 0x2098C, 0x2099C, 0x20AEA, 0x20AFD, 0x20B19, 0x22390, 0x22998, 0x23B1B, 0x2626D, 0x2F890,
    ];
    match category(c) {
        Category::DecimalNumber | Category::LetterNumber | Category::OtherNumber => true,
        Category::OtherLetter => HAN_NUMERALS.binary_search(&c).is_ok(),
        _ => false,
    }
}

pub fn decimal_value(c: u32) -> Option<u8> {
    // Unicode guarantees that decimal digits come in runs from zero to nine.
    is_decimal(c).then(|| ((0..c).rev().take_while(|&before| is_decimal(before)).count() % 10) as u8)
}

pub fn digit_value(c: u32) -> Option<u8> {
    /// Digits that are not decimal: the first and last of a run, and the value of the first.
    const RUNS: &[(u32, u32, u8)] = &[
        (0xB2, 0xB3, 2),
        (0xB9, 0xB9, 1),
        (0x1369, 0x1371, 1),
        (0x19DA, 0x19DA, 1),
        (0x2070, 0x2070, 0),
        (0x2074, 0x2079, 4),
        (0x2080, 0x2089, 0),
        (0x2460, 0x2468, 1),
        (0x2474, 0x247C, 1),
        (0x2488, 0x2490, 1),
        (0x24EA, 0x24EA, 0),
        (0x24F5, 0x24FD, 1),
        (0x24FF, 0x24FF, 0),
        (0x2776, 0x277E, 1),
        (0x2780, 0x2788, 1),
        (0x278A, 0x2792, 1),
        (0x10A40, 0x10A43, 1),
        (0x10E60, 0x10E68, 1),
        (0x11052, 0x1105A, 1),
        (0x1F100, 0x1F100, 0),
        (0x1F101, 0x1F10A, 0),
    ];
    if category(c) != Category::OtherNumber {
        return decimal_value(c);
    }
    RUNS.iter().find(|run| (run.0..=run.1).contains(&c)).map(|&(first, _, value)| value + (c - first) as u8)
}

#[inline]
pub fn is_space(c: u32) -> bool {
    matches!(c, 0x09..=0x0D | 0x1C..=0x20) || c >= 0x80 && char::from_u32(c).is_some_and(char::is_whitespace)
}

/// Whether `str.splitlines` breaks at `c`.
#[inline]
pub fn is_line_break(c: u32) -> bool {
    matches!(c, 0x0A..=0x0D | 0x1C..=0x1E | 0x85 | 0x2028 | 0x2029)
}

#[inline]
pub fn is_printable(c: u32) -> bool {
    use Category::{Control, Format, PrivateUse, Surrogate, Unassigned};
    match ascii(c) {
        Some(byte) => matches!(byte, b' '..=b'~'),
        None => !is_space(c) && !matches!(category(c), Control | Format | Surrogate | PrivateUse | Unassigned),
    }
}

pub fn is_identifier_start(c: u32) -> bool {
    c == u32::from(b'_') || assigned(c).is_some_and(unicode_ident::is_xid_start)
}

pub fn is_identifier_continue(c: u32) -> bool {
    let allowed_after_unicode_14 = matches!(c, 0x200C | 0x200D | 0x30FB | 0xFF65);
    !allowed_after_unicode_14 && assigned(c).is_some_and(unicode_ident::is_xid_continue)
}

/// `str.isidentifier`.
pub fn is_identifier(text: &[u8]) -> bool {
    let mut rest = code_points(text);
    rest.next().is_some_and(is_identifier_start) && rest.all(is_identifier_continue)
}

fn assigned(c: u32) -> Option<char> {
    char::from_u32(c).filter(|_| c < 0x80 || category(c) != Category::Unassigned)
}

#[inline]
pub fn is_lower(c: u32) -> bool {
    let other = || matches!(c, 0xAA | 0xBA | 0x2B0..=0x2B8 | 0x2C0..=0x2C1 | 0x2E0..=0x2E4 | 0x345 | 0x37A | 0x1D2C..=0x1D6A | 0x1D78 | 0x1D9B..=0x1DBF | 0x2071 | 0x207F | 0x2090..=0x209C | 0x2170..=0x217F | 0x24D0..=0x24E9 | 0x2C7C..=0x2C7D | 0xA69C..=0xA69D | 0xA770 | 0xA7F8..=0xA7F9 | 0xAB5C..=0xAB5F | 0x10780 | 0x10783..=0x10785 | 0x10787..=0x107B0 | 0x107B2..=0x107BA);
    ascii(c).map_or_else(|| category(c) == Category::LowercaseLetter || other(), |byte| byte.is_ascii_lowercase())
}

#[inline]
pub fn is_upper(c: u32) -> bool {
    let other =
        || matches!(c, 0x2160..=0x216F | 0x24B6..=0x24CF | 0x1F130..=0x1F149 | 0x1F150..=0x1F169 | 0x1F170..=0x1F189);
    ascii(c).map_or_else(|| category(c) == Category::UppercaseLetter || other(), |byte| byte.is_ascii_uppercase())
}

#[inline]
pub fn is_title(c: u32) -> bool {
    c >= 0x80 && category(c) == Category::TitlecaseLetter
}

#[inline]
pub fn is_cased(c: u32) -> bool {
    use Category::{LowercaseLetter, TitlecaseLetter, UppercaseLetter};
    let letter = || matches!(category(c), LowercaseLetter | UppercaseLetter | TitlecaseLetter);
    ascii(c).map_or_else(|| letter() || is_lower(c) || is_upper(c), |byte| byte.is_ascii_alphabetic())
}

pub(crate) fn is_case_ignorable(c: u32) -> bool {
    use Category::{EnclosingMark, Format, ModifierLetter, ModifierSymbol, NonspacingMark};
    const WITHIN_WORDS: &[u32] = &[
        0x27, 0x2E, 0x3A, 0xB7, 0x387, 0x55F, 0x5F4, 0x2018, 0x2019, 0x2024, 0x2027, 0xFE13, 0xFE52, 0xFE55, 0xFF07,
        0xFF0E, 0xFF1A,
    ];
    matches!(category(c), NonspacingMark | EnclosingMark | Format | ModifierLetter | ModifierSymbol)
        || WITHIN_WORDS.contains(&c)
}
