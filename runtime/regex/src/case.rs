//! Case, as `_sre` sees it. `re._compiler` calls these to prepare patterns that ignore case.

use brevi_text::case::{first_lower, first_upper};

pub fn ascii_tolower(c: u32) -> u32 {
    u8::try_from(c).map_or(c, |byte| byte.to_ascii_lowercase().into())
}

pub fn ascii_iscased(c: u32) -> bool {
    u8::try_from(c).is_ok_and(|byte| byte.is_ascii_alphabetic())
}

pub fn unicode_tolower(c: u32) -> u32 {
    if c < 0x80 { ascii_tolower(c) } else { first_lower(c) }
}

pub fn unicode_iscased(c: u32) -> bool {
    first_lower(c) != c || first_upper(c) != c
}

/// How an instruction ignores case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fold {
    Exact,
    Ascii,
    /// Bytes above 127 are taken to have no case, as in the C locale and in UTF-8 ones.
    Locale,
    Unicode,
}

impl Fold {
    pub(crate) fn lower(self, c: u32) -> u32 {
        match self {
            Self::Exact => c,
            Self::Ascii | Self::Locale => ascii_tolower(c),
            Self::Unicode => unicode_tolower(c),
        }
    }
}
