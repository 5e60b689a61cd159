//! The matcher under `_sre`.
//!
//! The code list from Python's `re._compiler` is checked and read into a tree (`tree`). On first use for a kind of
//! subject, the tree is translated to byte-level instructions (`translate`), with the bytes that may come next at
//! each one (`lookahead`) and a way to skip to likely starts (`prefilter`). A backtracking machine (`machine`) runs
//! them on a heap stack. `tests/cpython.rs` compares the results with CPython's.

mod byte_set;
pub mod case;
mod class;
mod instr;
mod lookahead;
mod machine;
mod opcode;
mod prefilter;
mod translate;
mod tree;

use std::ops::Range;
use std::sync::OnceLock;

use instr::{Encoding, LAST_INDEX, Translation, UNSET, mark_register};
use machine::Machine;
pub use machine::Scratch;
use tree::Tree;

/// `_sre.MAGIC`: the version of the code format.
pub const MAGIC: u32 = 20_220_615;
/// `_sre.MAXREPEAT`, which stands for no limit.
pub const MAX_REPEAT: u32 = u32::MAX;
/// `_sre.MAXGROUPS`.
pub const MAX_GROUPS: usize = i32::MAX as usize / 2;

/// A compiled pattern.
pub struct Program {
    tree: Tree,
    translations: [OnceLock<Box<Translation>>; 2],
}

/// The code list is not one that `re._compiler` could have written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InvalidCode;

impl std::fmt::Display for InvalidCode {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("invalid SRE code")
    }
}

impl std::error::Error for InvalidCode {}

#[derive(Clone, Copy, Debug)]
pub enum Subject<'a> {
    /// One byte to a character: bytes, or text known to be ASCII.
    Bytes(&'a [u8]),
    /// Text as `brevi_text` defines it.
    Utf8(&'a [u8]),
}

/// Where to match. Positions are byte offsets on character boundaries; nothing matches if `pos` is past `endpos`.
#[derive(Clone, Copy, Debug)]
pub struct Input<'a> {
    pub subject: Subject<'a>,
    pub pos: usize,
    pub endpos: usize,
    /// Refuse an empty match at `pos`. Set it when the previous match was empty.
    pub must_advance: bool,
}

impl<'a> Input<'a> {
    /// The whole subject.
    pub fn new(subject: Subject<'a>) -> Self {
        Self { subject, pos: 0, endpos: usize::MAX, must_advance: false }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Match,
    FullMatch,
    Search,
}

impl Program {
    /// `groups` does not count the whole match.
    pub fn new(code: &[u32], groups: usize) -> Result<Self, InvalidCode> {
        Ok(Self { tree: Tree::read(code, groups)?, translations: Default::default() })
    }

    pub fn groups(&self) -> usize {
        self.tree.groups
    }

    #[inline]
    pub fn run<'s>(&self, mode: Mode, input: Input<'_>, scratch: &'s mut Scratch) -> Option<Match<'s>> {
        let (encoding, text) = match input.subject {
            Subject::Bytes(text) => (Encoding::Bytes, text),
            Subject::Utf8(text) => (Encoding::Utf8, text),
        };
        let text = &text[..input.endpos.min(text.len())];
        if text.len().checked_sub(input.pos)? < self.tree.min_length {
            return None;
        }
        let code =
            self.translations[encoding as usize].get_or_init(|| translate::translate(&self.tree, encoding).into());
        let empty_refused_at = input.must_advance.then_some(input.pos);
        let found = match encoding {
            Encoding::Bytes => Machine::<false>::new(code, text, mode, empty_refused_at, scratch).find(input.pos),
            Encoding::Utf8 => Machine::<true>::new(code, text, mode, empty_refused_at, scratch).find(input.pos),
        };
        found.map(|span| Match { span, registers: scratch.registers() })
    }
}

/// A match, borrowed from the scratch state. Positions are byte offsets.
#[derive(Clone, Debug)]
pub struct Match<'s> {
    span: Range<usize>,
    registers: &'s [usize],
}

impl Match<'_> {
    #[inline]
    pub fn span(&self) -> Range<usize> {
        self.span.clone()
    }

    /// The span of a group, if it took part. `index` is at most `Program::groups`; 0 is the whole match.
    #[inline]
    pub fn group(&self, index: usize) -> Option<Range<usize>> {
        index.checked_sub(1).map_or(Some(self.span()), |group| captured(self.registers, group as u32))
    }

    /// `Match.lastindex`.
    #[inline]
    pub fn last_index(&self) -> Option<usize> {
        Some(self.registers[LAST_INDEX]).filter(|&index| index != UNSET)
    }
}

/// What a group, counted from zero, holds.
#[inline]
fn captured(registers: &[usize], group: u32) -> Option<Range<usize>> {
    let (start, end) = (registers[mark_register(2 * group)], registers[mark_register(2 * group + 1)]);
    (start <= end && end != UNSET).then_some(start..end)
}
