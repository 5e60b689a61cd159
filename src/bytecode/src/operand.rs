//! What instructions are made of.

use serde::{Deserialize, Serialize};

/// A register that an instruction writes, or works on in place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Reg(pub u16);

impl Reg {
    /// The most registers that a frame can have.
    pub const LIMIT: usize = 1 << 15;

    #[inline(always)]
    pub fn index(self) -> usize {
        self.0.into()
    }
}

/// A register that an instruction reads, and whether this read empties it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Src(pub(crate) u16);

impl Src {
    /// Reads the register and leaves it as it is.
    pub fn borrow(reg: Reg) -> Src {
        Src(reg.0 << 1)
    }

    /// Moves the value out. Only temporaries are taken, and an instruction that takes one reads it only once.
    pub fn take(reg: Reg) -> Src {
        Src(reg.0 << 1 | 1)
    }

    #[inline(always)]
    pub fn reg(self) -> Reg {
        Reg(self.0 >> 1)
    }

    #[inline(always)]
    pub fn is_taken(self) -> bool {
        self.0 & 1 != 0
    }
}

/// A run of operands in [`Body::lists`](crate::Body::lists). Read it with [`Body::srcs`](crate::Body::srcs).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Srcs(pub u32);

/// A run of result registers, stored like [`Srcs`] and never marked as taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Targets(pub u32);

/// The index of an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Label(pub u32);

/// An index into [`Body::names`](crate::Body::names).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct NameId(pub u32);

/// An index into [`Body::constants`](crate::Body::constants).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ConstId(pub u32);

/// An index into [`Body::children`](crate::Body::children).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ChildId(pub u32);

/// Where a frame finds the cell of a shared variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum CellSlot {
    /// In one of its own locals, put there by `MakeCell`.
    Own(Reg),
    /// At this index in its function's closure.
    Free(u16),
}

/// One field of an instruction, for code that treats all instructions alike.
#[derive(Debug)]
pub enum Operand<'a> {
    Write(&'a mut Reg),
    InPlace(&'a mut Reg),
    Read(&'a mut Src),
    ReadList(&'a mut Srcs),
    WriteList(&'a mut Targets),
    Jump(&'a mut Label),
    Name(&'a mut NameId),
    Const(&'a mut ConstId),
    Child(&'a mut ChildId),
    Cell(&'a mut CellSlot),
    /// An operator, a flag or a count.
    Immediate(&'a dyn std::fmt::Debug),
}
