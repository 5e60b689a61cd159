//! Places in memory, alias classes and the effects of calls.

use std::ops::BitOr;

use crate::{Type, Value, named_enum};

/// The bytes at `address + offset`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    pub width: Width,
    pub address: Value,
    pub offset: i32,
    pub region: Region,
}

named_enum! {
    /// Narrow loads extend with zeros to an `I64`, and narrow stores truncate one.
    Width { U8 = "u8", U16 = "u16", U32 = "u32", I64 = "i64", F64 = "f64", }
}

impl Width {
    pub fn ty(self) -> Type {
        if self == Self::F64 { Type::F64 } else { Type::I64 }
    }

    pub fn bytes(self) -> u8 {
        match self {
            Self::U8 => 1,
            Self::U16 => 2,
            Self::U32 => 4,
            Self::I64 | Self::F64 => 8,
        }
    }
}

/// An alias class, below [`Region::COUNT`]: a store changes only what is loaded from the same region.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Region(pub u8);

impl Region {
    pub const COUNT: usize = 64;
    /// Accesses are never merged or dropped.
    pub const VOLATILE: Self = Self(62);
    /// No call changes it, whatever its effects. A store initialises fresh memory.
    pub const IMMUTABLE: Self = Self(63);
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Regions(pub u64);

impl Regions {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self(u64::MAX);

    pub const fn of(regions: &[Region]) -> Self {
        match regions {
            [] => Self::NONE,
            [first, rest @ ..] => Self::of(rest).with(*first),
        }
    }

    pub const fn with(self, region: Region) -> Self {
        Self(self.0 | 1 << region.0)
    }

    pub const fn without(self, region: Region) -> Self {
        Self(self.0 & !(1 << region.0))
    }

    pub const fn contains(self, region: Region) -> bool {
        self.0 >> region.0 & 1 != 0
    }

    pub fn iter(self) -> impl Iterator<Item = Region> {
        let mut rest = self.0;
        std::iter::from_fn(move || {
            let lowest = Region(rest.trailing_zeros() as u8);
            rest &= rest.checked_sub(1)?;
            Some(lowest)
        })
    }
}

impl BitOr for Regions {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// What a call may do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Effects {
    pub reads: Regions,
    pub writes: Regions,
    /// The result depends only on the arguments and on `reads`, and nothing is written. Such a call is dropped if
    /// unused, and merged with an equal one.
    pub pure: bool,
}

impl Effects {
    pub const PURE: Self = Self::pure_reading(Regions::NONE);
    pub const ANY: Self = Self::new(Regions::ALL, Regions::ALL);

    /// The effects of a call that always stays where it is, even if it writes no region.
    pub const fn new(reads: Regions, writes: Regions) -> Self {
        Self { reads, writes, pure: false }
    }

    pub const fn pure_reading(reads: Regions) -> Self {
        Self { reads, writes: Regions::NONE, pure: true }
    }
}
