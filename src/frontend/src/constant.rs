//! Python's operators on constants. `None` leaves an operation to run time.

use std::hash::{Hash, Hasher};

use brevi_bytecode::Constant;
use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{ToPrimitive, Zero};
use ruff_python_ast::{Operator, UnaryOp};

// CPython's limits on the size of a folded result.
const MAX_INT_BITS: u64 = 128;
const MAX_TUPLE_LENGTH: usize = 256;
const MAX_TEXT_LENGTH: usize = 4096;
const MAX_NESTED_ITEMS: usize = 1024;

pub(crate) fn integer(value: BigInt) -> Constant {
    value.to_i64().map_or(Constant::BigInt(value), Constant::Int)
}

pub(crate) fn text(value: &str) -> Constant {
    Constant::Str(value.as_bytes().into())
}

pub(crate) fn truth(value: &Constant) -> bool {
    match value {
        Constant::None => false,
        Constant::Ellipsis | Constant::BigInt(_) => true,
        Constant::Bool(value) => *value,
        Constant::Int(value) => *value != 0,
        Constant::Float(value) => *value != 0.0,
        Constant::Complex(real, imaginary) => *real != 0.0 || *imaginary != 0.0,
        Constant::Str(bytes) | Constant::Bytes(bytes) => !bytes.is_empty(),
        Constant::Tuple(items) | Constant::FrozenSet(items) => !items.is_empty(),
    }
}

pub(crate) fn unary(op: UnaryOp, value: Constant) -> Option<Constant> {
    Some(match (op, &value) {
        (UnaryOp::Not, _) => Constant::Bool(!truth(&value)),
        (UnaryOp::USub, Constant::Float(value)) => Constant::Float(-value),
        (UnaryOp::USub, Constant::Complex(real, imaginary)) => Constant::Complex(-real, -imaginary),
        (UnaryOp::UAdd, Constant::Float(_) | Constant::Complex(..)) => value,
        (UnaryOp::USub, _) => integer(-as_integer(&value)?),
        (UnaryOp::UAdd, _) => integer(as_integer(&value)?),
        (UnaryOp::Invert, _) => integer(!as_integer(&value)?),
    })
}

pub(crate) fn binary(op: Operator, left: &Constant, right: &Constant) -> Option<Constant> {
    use Constant::{Bool, Bytes, Complex, Str, Tuple};
    match (op, left, right) {
        (Operator::BitAnd, Bool(left), Bool(right)) => Some(Bool(left & right)),
        (Operator::BitOr, Bool(left), Bool(right)) => Some(Bool(left | right)),
        (Operator::BitXor, Bool(left), Bool(right)) => Some(Bool(left ^ right)),
        (Operator::Add, Str(left), Str(right)) => Some(Str([&**left, right].concat().into())),
        (Operator::Add, Bytes(left), Bytes(right)) => Some(Bytes([&**left, right].concat().into())),
        (Operator::Add, Tuple(left), Tuple(right)) => Some(Tuple([&**left, right].concat().into())),
        (Operator::Mult, sequence @ (Str(_) | Bytes(_) | Tuple(_)), count)
        | (Operator::Mult, count, sequence @ (Str(_) | Bytes(_) | Tuple(_))) => {
            repeat(sequence, as_integer(count)?.to_u16()?.into())
        }
        (_, Complex(..), _) | (_, _, Complex(..)) => {
            let ((a, b), (c, d)) = (as_complex(left)?, as_complex(right)?);
            match op {
                Operator::Add => Some(Complex(a + c, b + d)),
                Operator::Sub => Some(Complex(a - c, b - d)),
                _ => None,
            }
        }
        _ => match (as_integer(left), as_integer(right)) {
            (Some(left), Some(right)) if op != Operator::Div => integer_binary(op, left, right).map(integer),
            _ => float_binary(op, as_float(left)?, as_float(right)?).map(Constant::Float),
        },
    }
}

pub(crate) fn item(sequence: &Constant, index: &Constant) -> Option<Constant> {
    let index = as_integer(index)?.to_isize()?;
    let position = |length: usize| if index < 0 { length.checked_add_signed(index) } else { Some(index as usize) };
    match sequence {
        Constant::Tuple(items) => items.get(position(items.len())?).cloned(),
        Constant::Bytes(bytes) => Some(Constant::Int((*bytes.get(position(bytes.len())?)?).into())),
        Constant::Str(text) if text.is_ascii() => Some(Constant::Str([*text.get(position(text.len())?)?].into())),
        _ => None,
    }
}

fn integer_binary(op: Operator, left: BigInt, right: BigInt) -> Option<BigInt> {
    let small_right = || right.to_u8().map(u64::from);
    Some(match op {
        Operator::Add => left + right,
        Operator::Sub => left - right,
        Operator::BitAnd => left & right,
        Operator::BitOr => left | right,
        Operator::BitXor => left ^ right,
        Operator::Mult if left.bits() + right.bits() <= MAX_INT_BITS => left * right,
        Operator::FloorDiv if !right.is_zero() => left.div_floor(&right),
        Operator::Mod if !right.is_zero() => left.mod_floor(&right),
        Operator::Pow if left.bits() * small_right()? <= MAX_INT_BITS => left.pow(right.to_u32()?),
        Operator::LShift if left.bits() + small_right()? <= MAX_INT_BITS => left << small_right()?,
        Operator::RShift => left >> right.to_u32()?,
        _ => return None,
    })
}

fn float_binary(op: Operator, left: f64, right: f64) -> Option<f64> {
    match op {
        Operator::Add => Some(left + right),
        Operator::Sub => Some(left - right),
        Operator::Mult => Some(left * right),
        Operator::Div if right != 0.0 => Some(left / right),
        Operator::Pow if left > 0.0 => Some(left.powf(right)).filter(|power| power.is_normal()),
        _ => None,
    }
    // A NaN has an identity of its own, which merging constants would lose.
    .filter(|result| !result.is_nan())
}

fn repeat(sequence: &Constant, count: usize) -> Option<Constant> {
    fn nested_items(value: &Constant) -> usize {
        if let Constant::Tuple(items) = value { items.len() + items.iter().map(nested_items).sum::<usize>() } else { 0 }
    }
    Some(match sequence {
        Constant::Str(text) if text.len() * count <= MAX_TEXT_LENGTH => Constant::Str(text.repeat(count).into()),
        Constant::Bytes(bytes) if bytes.len() * count <= MAX_TEXT_LENGTH => Constant::Bytes(bytes.repeat(count).into()),
        Constant::Tuple(items)
            if items.len() * count <= MAX_TUPLE_LENGTH && nested_items(sequence) * count <= MAX_NESTED_ITEMS =>
        {
            Constant::Tuple(items.iter().cycle().take(items.len() * count).cloned().collect())
        }
        _ => return None,
    })
}

fn as_integer(value: &Constant) -> Option<BigInt> {
    match value {
        Constant::Bool(value) => Some(u8::from(*value).into()),
        Constant::Int(value) => Some((*value).into()),
        Constant::BigInt(value) => Some(value.clone()),
        _ => None,
    }
}

/// Only for the integers that a float holds exactly.
fn as_float(value: &Constant) -> Option<f64> {
    match value {
        Constant::Float(value) => Some(*value),
        _ => as_integer(value).filter(|value| value.bits() <= f64::MANTISSA_DIGITS.into())?.to_f64(),
    }
}

fn as_complex(value: &Constant) -> Option<(f64, f64)> {
    if let Constant::Complex(real, imaginary) = value {
        Some((*real, *imaginary))
    } else {
        Some((as_float(value)?, 0.0))
    }
}

/// What values have in common when Python finds them equal: a number loses its type.
pub(crate) fn equality_key(value: Constant) -> Exact {
    Exact(as_complex(&value).map_or(value, |(real, imaginary)| Constant::Complex(real + 0.0, imaginary + 0.0)))
}

/// A constant as a key, equal only to one that could stand in for it: `0.0` is neither `-0.0` nor `0`.
pub(crate) struct Exact(pub Constant);

impl PartialEq for Exact {
    fn eq(&self, other: &Exact) -> bool {
        fn same(left: &Constant, right: &Constant) -> bool {
            use Constant::{Complex, Float, FrozenSet, Tuple};
            match (left, right) {
                (Float(a), Float(b)) => a.to_bits() == b.to_bits(),
                (Complex(a, b), Complex(c, d)) => a.to_bits() == c.to_bits() && b.to_bits() == d.to_bits(),
                (Tuple(a), Tuple(b)) | (FrozenSet(a), FrozenSet(b)) => {
                    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same(a, b))
                }
                _ => left == right,
            }
        }
        same(&self.0, &other.0)
    }
}

impl Eq for Exact {}

impl Hash for Exact {
    fn hash<H: Hasher>(&self, state: &mut H) {
        fn feed(value: &Constant, state: &mut impl Hasher) {
            std::mem::discriminant(value).hash(state);
            match value {
                Constant::None | Constant::Ellipsis => {}
                Constant::Bool(value) => value.hash(state),
                Constant::Int(value) => value.hash(state),
                Constant::BigInt(value) => value.hash(state),
                Constant::Float(value) => value.to_ne_bytes().hash(state),
                Constant::Complex(real, imaginary) => (real.to_ne_bytes(), imaginary.to_ne_bytes()).hash(state),
                Constant::Str(bytes) | Constant::Bytes(bytes) => bytes.hash(state),
                Constant::Tuple(items) | Constant::FrozenSet(items) => items.iter().for_each(|item| feed(item, state)),
            }
        }
        feed(&self.0, state);
    }
}
