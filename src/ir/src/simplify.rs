//! Constant folding and algebraic identities, one instruction at a time. The builder and value numbering share it.
//!
//! Canonical forms: a constant is the right operand, `x - c` is `x + -c`, and `rotr x, c` is a `rotl`.

use crate::BinaryOp::{self, Add, And, Mul, Or, Rotl, Rotr, Sar, Shl, Shr, Sub, Xor};
use crate::{CheckedOp, Function, IntCondition, Op, Type, UnaryOp, Value};

pub(crate) enum Simplified {
    /// The instruction is not needed: this is its result.
    Value(Value),
    Op(Op),
}

pub(crate) fn simplify(function: &mut Function, mut op: Op) -> Simplified {
    loop {
        match rewrite(function, &op) {
            Some(Simplified::Op(simpler)) => op = simpler,
            Some(value) => return value,
            None => return Simplified::Op(op),
        }
    }
}

fn value(value: Value) -> Option<Simplified> {
    Some(Simplified::Value(value))
}

fn op(op: Op) -> Option<Simplified> {
    Some(Simplified::Op(op))
}

fn boolean(f: &mut Function, holds: bool) -> Option<Simplified> {
    value(f.constant(Type::Bool, holds.into()))
}

fn rewrite(f: &mut Function, instruction: &Op) -> Option<Simplified> {
    match *instruction {
        Op::Unary(operator, a) => unary(f, operator, a),
        Op::Binary(operator, a, b) => binary(f, operator, a, b),
        Op::IntCompare(condition, a, b) => compare(f, condition, a, b),
        Op::FloatCompare(condition, a, b) => {
            let (a, b) = (f64::from_bits(f.as_constant(a)?), f64::from_bits(f.as_constant(b)?));
            boolean(f, condition.evaluate(a, b))
        }
        Op::Select(_, a, b) if a == b => value(a),
        Op::Select(condition, a, b) => match *f.op(condition) {
            Op::Constant(holds) => value(if holds != 0 { a } else { b }),
            Op::Unary(UnaryOp::Not, condition) => op(Op::Select(condition, b, a)),
            _ => None,
        },
        Op::Checked { op: operator, a, b, exit } => match (operator, f.as_constant(a), f.as_constant(b)) {
            (_, Some(x), Some(y)) if operator.overflows().evaluate(x, y) == Some(0) => {
                op(Op::Binary(operator.wrapping(), a, b))
            }
            (CheckedOp::Add | CheckedOp::Mul, Some(_), None) => op(Op::Checked { op: operator, a: b, b: a, exit }),
            (CheckedOp::Add | CheckedOp::Sub, _, Some(0)) | (CheckedOp::Mul, _, Some(1)) => value(a),
            (CheckedOp::Mul, _, Some(0)) => value(b),
            _ => None,
        },
        Op::Guard { condition, expect, exit } => match *f.op(condition) {
            Op::Unary(UnaryOp::Not, condition) => op(Op::Guard { condition, expect: !expect, exit }),
            _ => None,
        },
        Op::Load(mut place) | Op::Store(mut place, _) => {
            let (Add, base, addend) = with_constant(f, place.address)? else { return None };
            place.offset = place.offset.checked_add(i32::try_from(addend as i64).ok()?)?;
            place.address = base;
            op(if let Op::Store(_, stored) = *instruction { Op::Store(place, stored) } else { Op::Load(place) })
        }
        _ => None,
    }
}

/// Matches `operator x, constant`.
fn with_constant(f: &Function, value: Value) -> Option<(BinaryOp, Value, u64)> {
    let Op::Binary(operator, x, constant) = *f.op(value) else { return None };
    Some((operator, x, f.as_constant(constant)?))
}

fn unary(f: &mut Function, operator: UnaryOp, a: Value) -> Option<Simplified> {
    use UnaryOp::{BitsToFloat, FNeg, FloatToBits, Not};
    match (operator, f.op(a)) {
        (_, &Op::Constant(bits)) => value(f.constant(operator.signature().1, operator.evaluate(bits)?)),
        (Not, &Op::IntCompare(condition, x, y)) => op(Op::IntCompare(condition.negated(), x, y)),
        (Not, &Op::Unary(Not, x))
        | (FNeg, &Op::Unary(FNeg, x))
        | (BitsToFloat, &Op::Unary(FloatToBits, x))
        | (FloatToBits, &Op::Unary(BitsToFloat, x)) => value(x),
        _ => None,
    }
}

fn binary(f: &mut Function, operator: BinaryOp, a: Value, b: Value) -> Option<Simplified> {
    match (f.as_constant(a), f.as_constant(b)) {
        (Some(x), Some(y)) => {
            let ty = f.result_type(&Op::Binary(operator, a, b))?;
            value(f.constant(ty, operator.evaluate(x, y)?))
        }
        (Some(_), None) if operator.is_commutative() => op(Op::Binary(operator, b, a)),
        (None, Some(constant)) => binary_with_constant(f, operator, a, constant),
        _ => match (operator, f.op(a)) {
            (And | Or, _) if a == b => value(a),
            (Sub | Xor, _) if a == b => value(f.constant(f.ty(a), 0)),
            (Sub, &Op::Binary(Add, x, y)) | (Add, &Op::Binary(Sub, x, y)) if y == b => value(x),
            (Rotr, &Op::Binary(Rotl, x, y)) | (Rotl, &Op::Binary(Rotr, x, y)) if y == b => value(x),
            _ => None,
        },
    }
}

fn binary_with_constant(f: &mut Function, operator: BinaryOp, a: Value, c: u64) -> Option<Simplified> {
    let ty = f.ty(a);
    let with = |f: &mut Function, operator, x, constant| op(Op::Binary(operator, x, f.constant(ty, constant)));
    let possible = possible_bits(f, a, KNOWN_BITS_DEPTH);
    match (operator, c) {
        (Add | Or | Xor | Shl | Shr | Sar | Rotl, 0) | (Mul | BinaryOp::SDiv | BinaryOp::UDiv, 1) => value(a),
        (Mul, 0) | (BinaryOp::SRem | BinaryOp::URem, 1) => value(f.int(0)),
        (Shl | Shr | Sar | Rotl, 64..) => with(f, operator, a, c % 64),
        (Sub, _) => with(f, Add, a, c.wrapping_neg()),
        (Rotr, _) => with(f, Rotl, a, c.wrapping_neg() % 64),
        (Mul, _) if c.is_power_of_two() => with(f, Shl, a, c.ilog2().into()),
        (BinaryOp::UDiv, _) if c.is_power_of_two() => with(f, Shr, a, c.ilog2().into()),
        (BinaryOp::URem, _) if c.is_power_of_two() => with(f, And, a, c - 1),
        (Xor, 1) if ty == Type::Bool => op(Op::Unary(UnaryOp::Not, a)),
        (And, _) if possible & c == 0 => value(f.constant(ty, 0)),
        (And, _) if possible & !c == 0 => value(a),
        (Or, _) if possible & !c == 0 => value(f.constant(ty, c)),
        _ => match (operator, with_constant(f, a)?) {
            (Add | Mul | And | Or | Xor, (inner, x, d)) if inner == operator => {
                with(f, operator, x, operator.evaluate(c, d)?)
            }
            (Rotl, (Rotl, x, d)) => with(f, Rotl, x, c.wrapping_add(d) % 64),
            (Shl | Shr | Sar, (inner, x, d)) if inner == operator && d < 64 - c => with(f, operator, x, c + d),
            (Shl, (Shr | Sar, x, d)) if c == d => with(f, And, x, u64::MAX << c),
            (And, (Or | Xor, x, d)) if c & d == 0 => with(f, And, x, c),
            (And, (Or, _, d)) if c & !d == 0 => value(f.constant(ty, c)),
            (And, (Add, x, d)) if possible_bits(f, x, KNOWN_BITS_DEPTH) & up_to_highest(c) == 0 => {
                value(f.constant(ty, c & d))
            }
            _ => None,
        },
    }
}

fn compare(f: &mut Function, condition: IntCondition, a: Value, b: Value) -> Option<Simplified> {
    use IntCondition::{Eq, Ne};
    match (f.as_constant(a), f.as_constant(b)) {
        (Some(x), Some(y)) => boolean(f, condition.evaluate(x, y)),
        _ if a == b => boolean(f, condition.evaluate(0, 0)),
        (Some(_), None) => op(Op::IntCompare(condition.swapped(), b, a)),
        (None, Some(c)) if matches!(condition, Eq | Ne) => {
            if c & !possible_bits(f, a, KNOWN_BITS_DEPTH) != 0 {
                return boolean(f, condition == Ne);
            }
            // A `Bool` that was turned into one of two constants is tested directly.
            let (flag, if_true, if_false) = match *f.op(a) {
                Op::Unary(UnaryOp::BoolToInt, flag) => (flag, 1, 0),
                Op::Select(flag, x, y) => (flag, f.as_constant(x)?, f.as_constant(y)?),
                _ => return None,
            };
            match (condition.evaluate(if_true, c), condition.evaluate(if_false, c)) {
                (true, false) => value(flag),
                (false, true) => op(Op::Unary(UnaryOp::Not, flag)),
                (always, _) => boolean(f, always),
            }
        }
        _ => None,
    }
}

const KNOWN_BITS_DEPTH: u32 = 3;

fn up_to_highest(bits: u64) -> u64 {
    u64::MAX.checked_shr(bits.leading_zeros()).unwrap_or(0)
}

/// A superset of the bits that can be set in a value.
fn possible_bits(f: &Function, value: Value, depth: u32) -> u64 {
    let of = |operand| if depth == 0 { u64::MAX } else { possible_bits(f, operand, depth - 1) };
    let from_lowest = |bits: u64| bits | bits.wrapping_neg();
    match *f.op(value) {
        Op::Constant(bits) => bits,
        _ if f.values[value].ty == Some(Type::Bool) => 1,
        Op::Unary(UnaryOp::BoolToInt, _) => 1,
        Op::Load(place) => u64::MAX >> (64 - 8 * place.width.bytes()),
        Op::Binary(And, a, b) => of(a) & of(b),
        Op::Binary(Or | Xor, a, b) | Op::Select(_, a, b) => of(a) | of(b),
        Op::Binary(Add | Sub, a, b) | Op::Checked { op: CheckedOp::Add | CheckedOp::Sub, a, b, .. } => {
            from_lowest(of(a) | of(b))
        }
        Op::Binary(shift @ (Shl | Shr), a, count) => {
            f.as_constant(count).and_then(|count| shift.evaluate(of(a), count)).unwrap_or(u64::MAX)
        }
        _ => u64::MAX,
    }
}
