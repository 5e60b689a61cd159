//! The instructions that the machine runs.
//!
//! Registers hold positions and counts: first `lastindex`, then the marks, then a pair for each counted repeat,
//! atomic group and look-around.

use crate::byte_set::ByteSet;
use crate::case::Fold;
use crate::class::Table;
use crate::prefilter::Prefilter;
use crate::tree::{Anchor, Greed};

/// The index of an instruction.
pub type Pc = u32;
/// The first of a pair of registers.
pub type Pair = u32;
pub type TableId = u32;

pub const UNSET: usize = usize::MAX;
pub const LAST_INDEX: usize = 0;

#[inline]
pub fn mark_register(mark: u32) -> usize {
    1 + mark as usize
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Bytes,
    Utf8,
}

pub struct Translation {
    pub instrs: Vec<Instr>,
    /// For each instruction, what must come next in the subject for it to lead anywhere.
    pub viable: Vec<ByteSet>,
    pub tables: Vec<Table>,
    /// For each `Switch`, the instruction to go to for each member of a `ByteSet`.
    pub switches: Vec<[Pc; 257]>,
    pub registers: usize,
    pub prefilter: Prefilter,
    /// The class of an unbounded run that opens the pattern. If one start fails, so do the rest within that run.
    pub leading_run: Option<TableId>,
}

#[derive(Clone, Copy, Debug)]
#[repr(u8)]
pub enum Instr {
    Accept,
    Fail,
    /// The first `length` of `bytes`; the rest are zero.
    Literal {
        length: u8,
        bytes: [u8; 8],
    },
    Class(TableId),
    Run {
        greed: Greed,
        table: TableId,
        min: u32,
        max: u32,
    },
    Anchor(Anchor),
    Mark(u32),
    Backreference {
        fold: Fold,
        group: u32,
    },
    IfCaptured {
        group: u32,
        otherwise: Pc,
    },
    Jump(Pc),
    /// Tries `first`, and `second` if that fails.
    Split {
        first: Pc,
        second: Pc,
    },
    /// Skips those of the alternatives after it that cannot take the next byte.
    Switch(u32),
    /// Clears a repeat's count, and where its last optional round began.
    StartCount(Pair),
    /// Heads a counted repeat. It is followed by a `Split` for optional rounds, a `CountRound` and the body.
    CheckCount {
        pair: Pair,
        min: u32,
        max: u32,
        exit: Pc,
    },
    CountRound(Pair),
    /// Notes the height of the stack and the position. `resume` is where a look-around goes on.
    Enter {
        pair: Pair,
        resume: Option<Pc>,
    },
    /// Forgets the choices made since `Enter`.
    Commit(Pair),
    /// Returns to the position of `Enter`.
    Rewind(Pair),
    /// Steps back by a number of characters.
    Back(u32),
}
