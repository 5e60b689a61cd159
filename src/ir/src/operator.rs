//! The arithmetic operators: their names, types and meaning on constants.

use crate::Type::{self, Bool, F64, I64};
use crate::named_enum;

named_enum! {
    UnaryOp {
        Clz = "clz",
        Popcount = "popcount",
        Not = "not",
        FNeg = "fneg",
        FAbs = "fabs",
        Sqrt = "sqrt",
        Floor = "floor",
        Ceil = "ceil",
        Trunc = "trunc",
        /// Ties go to the even neighbour.
        Nearest = "nearest",
        IntToFloat = "int_to_float",
        /// Truncates and saturates; a NaN gives 0.
        FloatToInt = "float_to_int",
        FloatToBits = "float_to_bits",
        BitsToFloat = "bits_to_float",
        BoolToInt = "bool_to_int",
    }
}

named_enum! {
    /// Integers wrap, and shift counts are taken modulo 64. The client must rule out a zero divisor, and
    /// `i64::MIN / -1`.
    BinaryOp {
        Add = "add",
        Sub = "sub",
        Mul = "mul",
        And = "and",
        Or = "or",
        Xor = "xor",
        Shl = "shl",
        Shr = "shr",
        Sar = "sar",
        Rotl = "rotl",
        Rotr = "rotr",
        SDiv = "sdiv",
        SRem = "srem",
        UDiv = "udiv",
        URem = "urem",
        UMulHi = "umulhi",
        SMulHi = "smulhi",
        /// Back ends fuse each overflow test with the matching wrapping operation, if that comes next.
        AddOverflows = "add_overflows",
        SubOverflows = "sub_overflows",
        MulOverflows = "mul_overflows",
        FAdd = "fadd",
        FSub = "fsub",
        FMul = "fmul",
        FDiv = "fdiv",
        Copysign = "copysign",
    }
}

named_enum! {
    CheckedOp { Add = "checked_add", Sub = "checked_sub", Mul = "checked_mul", }
}

named_enum! {
    IntCondition {
        Eq = "eq", Ne = "ne", Lt = "lt", Le = "le", Gt = "gt", Ge = "ge",
        ULt = "ult", ULe = "ule", UGt = "ugt", UGe = "uge",
    }
}

named_enum! {
    /// Only `Ne` holds when an operand is a NaN.
    FloatCondition { Eq = "feq", Ne = "fne", Lt = "flt", Le = "fle", Gt = "fgt", Ge = "fge", }
}

/// The bits of a computed NaN are the processor's choice, so they are left to run time.
fn unless_nan(result: f64) -> Option<u64> {
    (!result.is_nan()).then(|| result.to_bits())
}

impl UnaryOp {
    /// The types of the operand and of the result.
    pub fn signature(self) -> (Type, Type) {
        match self {
            Self::Clz | Self::Popcount => (I64, I64),
            Self::Not => (Bool, Bool),
            Self::FNeg | Self::FAbs | Self::Sqrt | Self::Floor | Self::Ceil | Self::Trunc | Self::Nearest => (F64, F64),
            Self::IntToFloat | Self::BitsToFloat => (I64, F64),
            Self::FloatToInt | Self::FloatToBits => (F64, I64),
            Self::BoolToInt => (Bool, I64),
        }
    }

    pub fn evaluate(self, bits: u64) -> Option<u64> {
        let float = f64::from_bits(bits);
        match self {
            Self::Clz => Some(bits.leading_zeros().into()),
            Self::Popcount => Some(bits.count_ones().into()),
            Self::Not => Some(bits ^ 1),
            Self::FNeg => Some((-float).to_bits()),
            Self::FAbs => Some(float.abs().to_bits()),
            Self::Sqrt => unless_nan(float.sqrt()),
            Self::Floor => unless_nan(float.floor()),
            Self::Ceil => unless_nan(float.ceil()),
            Self::Trunc => unless_nan(float.trunc()),
            Self::Nearest => unless_nan(float.round_ties_even()),
            Self::IntToFloat => Some((bits as i64 as f64).to_bits()),
            Self::FloatToInt => Some(float as i64 as u64),
            Self::FloatToBits | Self::BitsToFloat | Self::BoolToInt => Some(bits),
        }
    }
}

impl BinaryOp {
    /// The types of both operands and of the result. [Bitwise](Self::is_bitwise) operators also take `Bool`s.
    pub fn signature(self) -> (Type, Type) {
        match self {
            Self::FAdd | Self::FSub | Self::FMul | Self::FDiv | Self::Copysign => (F64, F64),
            Self::AddOverflows | Self::SubOverflows | Self::MulOverflows => (I64, Bool),
            _ => (I64, I64),
        }
    }

    pub fn is_bitwise(self) -> bool {
        matches!(self, Self::And | Self::Or | Self::Xor)
    }

    pub fn is_division(self) -> bool {
        matches!(self, Self::SDiv | Self::SRem | Self::UDiv | Self::URem)
    }

    pub(crate) fn is_commutative(self) -> bool {
        self.is_bitwise() || matches!(self, Self::Add | Self::Mul | Self::UMulHi | Self::SMulHi)
    }

    pub fn evaluate(self, a: u64, b: u64) -> Option<u64> {
        let (signed_a, signed_b) = (a as i64, b as i64);
        let (float_a, float_b) = (f64::from_bits(a), f64::from_bits(b));
        Some(match self {
            Self::Add => a.wrapping_add(b),
            Self::Sub => a.wrapping_sub(b),
            Self::Mul => a.wrapping_mul(b),
            Self::And => a & b,
            Self::Or => a | b,
            Self::Xor => a ^ b,
            Self::Shl => a.wrapping_shl(b as u32),
            Self::Shr => a.wrapping_shr(b as u32),
            Self::Sar => signed_a.wrapping_shr(b as u32) as u64,
            Self::Rotl => a.rotate_left(b as u32),
            Self::Rotr => a.rotate_right(b as u32),
            Self::SDiv => signed_a.checked_div(signed_b)? as u64,
            Self::SRem => signed_a.checked_rem(signed_b)? as u64,
            Self::UDiv => a.checked_div(b)?,
            Self::URem => a.checked_rem(b)?,
            Self::UMulHi => ((u128::from(a) * u128::from(b)) >> 64) as u64,
            Self::SMulHi => ((i128::from(signed_a) * i128::from(signed_b)) >> 64) as u64,
            Self::AddOverflows => signed_a.checked_add(signed_b).is_none().into(),
            Self::SubOverflows => signed_a.checked_sub(signed_b).is_none().into(),
            Self::MulOverflows => signed_a.checked_mul(signed_b).is_none().into(),
            Self::FAdd => unless_nan(float_a + float_b)?,
            Self::FSub => unless_nan(float_a - float_b)?,
            Self::FMul => unless_nan(float_a * float_b)?,
            Self::FDiv => unless_nan(float_a / float_b)?,
            Self::Copysign => float_a.copysign(float_b).to_bits(),
        })
    }
}

impl CheckedOp {
    pub fn wrapping(self) -> BinaryOp {
        match self {
            Self::Add => BinaryOp::Add,
            Self::Sub => BinaryOp::Sub,
            Self::Mul => BinaryOp::Mul,
        }
    }

    pub fn overflows(self) -> BinaryOp {
        match self {
            Self::Add => BinaryOp::AddOverflows,
            Self::Sub => BinaryOp::SubOverflows,
            Self::Mul => BinaryOp::MulOverflows,
        }
    }
}

impl IntCondition {
    /// The condition that holds exactly when this one does not.
    pub fn negated(self) -> Self {
        match self {
            Self::Eq => Self::Ne,
            Self::Ne => Self::Eq,
            Self::Lt => Self::Ge,
            Self::Le => Self::Gt,
            Self::Gt => Self::Le,
            Self::Ge => Self::Lt,
            Self::ULt => Self::UGe,
            Self::ULe => Self::UGt,
            Self::UGt => Self::ULe,
            Self::UGe => Self::ULt,
        }
    }

    /// The same condition with the operands exchanged.
    pub fn swapped(self) -> Self {
        match self {
            Self::Eq | Self::Ne => self,
            Self::Lt => Self::Gt,
            Self::Le => Self::Ge,
            Self::Gt => Self::Lt,
            Self::Ge => Self::Le,
            Self::ULt => Self::UGt,
            Self::ULe => Self::UGe,
            Self::UGt => Self::ULt,
            Self::UGe => Self::ULe,
        }
    }

    pub fn evaluate(self, a: u64, b: u64) -> bool {
        match self {
            Self::Eq => a == b,
            Self::Lt => (a as i64) < b as i64,
            Self::ULt => a < b,
            Self::Gt | Self::UGt => self.swapped().evaluate(b, a),
            _ => !self.negated().evaluate(a, b),
        }
    }
}

impl FloatCondition {
    pub fn evaluate(self, a: f64, b: f64) -> bool {
        match self {
            Self::Eq => a == b,
            Self::Ne => a != b,
            Self::Lt => a < b,
            Self::Le => a <= b,
            Self::Gt => a > b,
            Self::Ge => a >= b,
        }
    }
}
