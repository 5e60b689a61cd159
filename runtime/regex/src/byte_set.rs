//! Sets of what may come next in a subject: any of the bytes, or its end.

use std::ops::{BitAnd, BitOr};

/// The member that stands for the end of the subject.
pub const END: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ByteSet([u64; 5]);

impl ByteSet {
    pub const EMPTY: Self = Self([0; 5]);
    pub const ALL: Self = Self([!0, !0, !0, !0, 1]);
    pub const NON_ASCII: Self = Self([0, 0, !0, !0, 0]);

    #[inline]
    pub fn contains(&self, member: usize) -> bool {
        self.0[member / 64] >> (member % 64) & 1 != 0
    }

    pub fn members(self) -> impl Iterator<Item = usize> {
        self.0.into_iter().enumerate().flat_map(|(index, mut word)| {
            std::iter::from_fn(move || {
                let bit = (word != 0).then(|| word.trailing_zeros())?;
                word &= word - 1;
                Some(index * 64 + bit as usize)
            })
        })
    }

    /// The only member, if there is just one and it is a byte.
    pub fn single(self) -> Option<u8> {
        let mut members = self.members();
        members.next().filter(|_| members.next().is_none())?.try_into().ok()
    }

    pub fn without(self, other: Self) -> Self {
        Self(std::array::from_fn(|index| self.0[index] & !other.0[index]))
    }

    pub fn of(members: impl IntoIterator<Item = usize>) -> Self {
        let mut set = Self::EMPTY;
        members.into_iter().for_each(|member| set.0[member / 64] |= 1 << (member % 64));
        set
    }
}

impl BitOr for ByteSet {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(std::array::from_fn(|index| self.0[index] | other.0[index]))
    }
}

impl BitAnd for ByteSet {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(std::array::from_fn(|index| self.0[index] & other.0[index]))
    }
}
