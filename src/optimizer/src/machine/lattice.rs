//! What can be known of a value without knowing the value: its possible kinds, and an int's range.

use std::ops::{BitAnd, BitOr, Sub};

use brevi_runtime::Kind;
use brevi_runtime::value::encoding;

/// The exact kinds that a value may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kinds(pub(super) u32);

impl Kinds {
    pub const NOTHING: Kinds = Kinds(0);
    /// The marker in an empty register, slot or cell.
    pub const UNBOUND: Kinds = Kinds::of(Kind::Free);
    pub const ANY: Kinds = Kinds((Kind::Instance.bit() << 1) - 1 - Kinds::UNBOUND.0);
    pub const INTS: Kinds = Kinds::any_of(&[Kind::SmallInt, Kind::Int]);
    pub const REALS: Kinds = Kinds::any_of(&[Kind::SmallInt, Kind::Bool, Kind::Float]);
    pub const NUMBERS: Kinds = Kinds(Kinds::REALS.0 | Kinds::INTS.0);
    /// Destroying one of these releases nothing else.
    pub const ATOMS: Kinds = Kinds((Kind::ByteArray.bit() << 1) - 1);
    pub const IMMEDIATE: Kinds = Kinds::any_of(&[Kind::Free, Kind::SmallInt, Kind::Bool, Kind::None, Kind::Singleton]);
    pub const MAYBE_IMMEDIATE: Kinds = Kinds(Kinds::IMMEDIATE.0 | Kind::Float.bit());

    /// Those that [`Kind::only_class`] knows.
    pub const WITH_ONE_CLASS: Kinds = Kinds((Kind::Dict.bit() << 1) - 1 - Kind::Free.bit() - Kind::Singleton.bit());

    pub const fn of(kind: Kind) -> Kinds {
        Kinds(kind.bit())
    }

    pub const fn any_of(kinds: &[Kind]) -> Kinds {
        match kinds {
            [] => Kinds::NOTHING,
            [first, rest @ ..] => Kinds(first.bit() | Kinds::any_of(rest).0),
        }
    }

    pub fn has(self, kind: Kind) -> bool {
        self.0 & kind.bit() != 0
    }

    pub fn is(self, kind: Kind) -> bool {
        self.0 == kind.bit()
    }

    pub fn is_within(self, other: Kinds) -> bool {
        self.0 & !other.0 == 0
    }

    pub fn overlaps(self, other: Kinds) -> bool {
        self.0 & other.0 != 0
    }

    pub fn count(self) -> u32 {
        self.0.count_ones()
    }

    pub fn first(self) -> Option<Kind> {
        Kind::ALL.get(self.0.trailing_zeros() as usize).copied()
    }
}

impl BitOr for Kinds {
    type Output = Kinds;

    fn bitor(self, other: Kinds) -> Kinds {
        Kinds(self.0 | other.0)
    }
}

impl BitAnd for Kinds {
    type Output = Kinds;

    fn bitand(self, other: Kinds) -> Kinds {
        Kinds(self.0 & other.0)
    }
}

impl Sub for Kinds {
    type Output = Kinds;

    fn sub(self, other: Kinds) -> Kinds {
        Kinds(self.0 & !other.0)
    }
}

/// Inclusive bounds on an int.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub low: i64,
    pub high: i64,
}

impl Range {
    pub const WORD: Range = Range { low: i64::MIN, high: i64::MAX };
    pub const SMALL: Range = Range { low: encoding::INT_MIN, high: encoding::INT_MAX };
    /// No container is larger than the address space.
    pub const LENGTH: Range = Range { low: 0, high: 1 << 56 };
    pub const BYTE: Range = Range { low: 0, high: 255 };
    /// The ints that a float holds exactly.
    pub const EXACT_FLOAT: Range = Range { low: -(1 << 53), high: 1 << 53 };

    pub fn exactly(int: i64) -> Range {
        Range { low: int, high: int }
    }

    /// The least range with all of these, if it fits in a word.
    pub fn spanning(ends: &[i128]) -> Option<Range> {
        Some(Range { low: (*ends.iter().min()?).try_into().ok()?, high: (*ends.iter().max()?).try_into().ok()? })
    }

    pub fn is_within(self, other: Range) -> bool {
        other.low <= self.low && self.high <= other.high
    }

    pub fn is_small(self) -> bool {
        self.is_within(Range::SMALL)
    }

    pub fn hull(self, other: Range) -> Range {
        Range { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    /// If they have nothing in common the path is dead, and any range will do.
    pub fn meet(self, other: Range) -> Range {
        Some(Range { low: self.low.max(other.low), high: self.high.min(other.high) })
            .filter(|it| it.low <= it.high)
            .unwrap_or(other)
    }

    /// One of a few ranges, so that a loop's ranges settle soon.
    pub fn widened(self) -> Range {
        let low = [0, -Range::LENGTH.high, Range::SMALL.low].into_iter().find(|&low| low <= self.low);
        let high = [u32::MAX.into(), Range::LENGTH.high, Range::SMALL.high].into_iter().find(|&high| self.high <= high);
        Range { low: low.unwrap_or(i64::MIN), high: high.unwrap_or(i64::MAX) }
    }
}
