//! Unary and binary operators.

use crate::objects::complex::{self, Parts};
use crate::objects::sequence::Repeats;
use crate::objects::{float, int};
use crate::{BinaryOp, Builtin, Complex, Kind, List, R, Raised, Special, Str, Tuple, UnaryOp, V, args, error};

/// The result for two immediate ints, if it is an int that fits in a word and nothing is raised.
#[inline(always)]
pub fn small_int_binary(op: BinaryOp, left: i64, right: i64) -> Option<i64> {
    match op {
        BinaryOp::Add => Some(left + right),
        BinaryOp::Sub => Some(left - right),
        BinaryOp::Mul => left.checked_mul(right),
        BinaryOp::FloorDiv => (right != 0).then(|| num_integer::Integer::div_floor(&left, &right)),
        BinaryOp::Mod => (right != 0).then(|| num_integer::Integer::mod_floor(&left, &right)),
        BinaryOp::Pow => left.checked_pow(right.try_into().ok()?),
        BinaryOp::LShift => (0..63).contains(&right).then(|| left.checked_mul(1 << right))?,
        BinaryOp::RShift => (right >= 0).then(|| left >> right.min(63)),
        BinaryOp::And => Some(left & right),
        BinaryOp::Or => Some(left | right),
        BinaryOp::Xor => Some(left ^ right),
        BinaryOp::TrueDiv | BinaryOp::MatMul => None,
    }
}

/// The result for two floats, for the common operators, if it is a float and nothing is raised.
#[inline(always)]
pub fn float_binary(op: BinaryOp, left: f64, right: f64) -> Option<f64> {
    match op {
        BinaryOp::Add => Some(left + right),
        BinaryOp::Sub => Some(left - right),
        BinaryOp::Mul => Some(left * right),
        BinaryOp::TrueDiv => (right != 0.0).then(|| left / right),
        BinaryOp::Pow => Some(float_power(left, right)).filter(|power| power.is_finite()),
        _ => None,
    }
}

/// C's `pow`, bit for bit.
#[inline]
pub fn float_power(base: f64, exponent: f64) -> f64 {
    // `pow` is within 0.52 units in the last place, so it agrees with the rounded square unless that was nearly a tie.
    if exponent == 2.0 && (1e-100..1e100).contains(&base.abs()) {
        let square = base * base;
        let (error, unit) = (base.mul_add(base, -square).abs(), square - square.next_down());
        if error < 0.45 * unit {
            return square;
        }
    }
    base.powf(exponent)
}

/// An immediate float, or an immediate int that a float holds exactly.
#[inline(always)]
pub fn small_real(value: &V) -> Option<f64> {
    value
        .as_small_float()
        .or_else(|| value.as_small_int().filter(|int| int.unsigned_abs() <= 1 << 53).map(|int| int as f64))
}

/// The result when the operands are immediate numbers and nothing unusual happens.
#[inline(always)]
pub fn immediate_binary(op: BinaryOp, left: &V, right: &V) -> Option<V> {
    if let (Some(left), Some(right)) = (left.as_small_int(), right.as_small_int())
        && op != BinaryOp::TrueDiv
    {
        return small_int_binary(op, left, right).map(V::int);
    }
    float_binary(op, small_real(left)?, small_real(right)?).map(V::float)
}

#[inline]
pub fn binary(op: BinaryOp, left: &V, right: &V) -> R<V> {
    immediate_binary(op, left, right).map_or_else(|| object_binary(op, false, left, right), Ok)
}

/// `left op= right`.
#[inline]
pub fn in_place(op: BinaryOp, left: &V, right: &V) -> R<V> {
    immediate_binary(op, left, right).map_or_else(|| object_binary(op, true, left, right), Ok)
}

/// An operator, after [`immediate_binary`] has declined.
#[inline(never)]
pub fn object_binary(op: BinaryOp, in_place: bool, left: &V, right: &V) -> R<V> {
    if let Some(result) = plain_binary(op, in_place, left, right) {
        return result;
    }
    let operator = Special::operator(op);
    let mut augmented = in_place.then(|| left.class().special(operator.in_place)).flatten();
    if let Some(method) = augmented.take_if(|method| !is_sequence_method(op, left, method))
        && let Some(result) = attempt(&method, left, right)?
    {
        return Ok(result);
    }
    let forward = augmented.or_else(|| left.class().special(operator.left));
    match try_both_ways(op, forward, operator.right, left, right)? {
        Some(result) => Ok(result),
        None => Err(unsupported(op, in_place, left, right)),
    }
}

/// The operators of exact builtin types that are worth reaching without their methods.
#[inline(always)]
fn plain_binary(op: BinaryOp, in_place: bool, left: &V, right: &V) -> Option<R<V>> {
    use BinaryOp::{Add, And, FloorDiv, MatMul, Mod, Mul, Or, Pow, Sub, TrueDiv, Xor};
    use Kind::{Bool, Float, Int, Native, SmallInt};
    let real = |value: &V| value.as_float().or_else(|| value.as_small_int().map(|int| int as f64));
    let parts = |value: &V| value.downcast().map(Complex::parts).or_else(|| real(value).map(Parts::from));
    Some(match (op, left.exact_kind(), right.exact_kind()) {
        (MatMul, ..) => return None,
        (And | Or | Xor, Bool, Bool) => {
            Ok(V::bool(small_int_binary(op, left.as_bool()?.into(), right.as_bool()?.into())? != 0))
        }
        (_, SmallInt | Int | Bool, SmallInt | Int | Bool) => {
            int::arithmetic::binary(op, left.as_int()?, right.as_int()?)
        }
        (Add | Sub | Mul | TrueDiv | FloorDiv | Mod | Pow, SmallInt | Float, SmallInt | Float) => {
            float::binary(op, real(left)?, real(right)?)
        }
        (Add | Sub | Mul | TrueDiv | Pow, SmallInt | Float | Native, SmallInt | Float | Native) => {
            complex::binary(op, parts(left)?, parts(right)?)
        }
        (Add, Kind::Str, Kind::Str) => Str::concat([left.downcast()?, right.downcast()?].into_iter()).map(V::from),
        (Add, Kind::Tuple, Kind::Tuple) => Ok(left.downcast::<Tuple>()?.concat(right.downcast()?).into()),
        (Add, Kind::List, Kind::List) if in_place => left.downcast::<List>()?.extend(right).map(|()| left.clone()),
        (Add, Kind::List, Kind::List) => left.downcast::<List>()?.concat(right.downcast()?).map(V::from),
        (Mul, Kind::List, SmallInt) if !in_place => {
            left.downcast::<List>()?.repeat(Repeats(right.as_small_int()?.max(0) as usize)).map(V::from)
        }
        _ => return None,
    })
}

/// The rest of an operator, after the first method that it tries has returned `NotImplemented`. For a number on the
/// left, whose own method can only decline, that is the right operand's.
pub fn after_declining(op: BinaryOp, in_place: bool, left: &V, right: &V) -> R<V> {
    let operator = Special::operator(op);
    let was_augmented = in_place && left.class().special(operator.in_place).is_some();
    let forward = left.class().special(operator.left).filter(|_| was_augmented);
    let result =
        if left.exact_kind().is_atom() { None } else { try_both_ways(op, forward, operator.right, left, right)? };
    result.ok_or_else(|| unsupported(op, in_place, left, right))
}

/// `divmod(left, right)`.
pub fn divmod(left: &V, right: &V) -> R<V> {
    if let (Some(left), Some(right)) = (left.as_small_int(), right.as_small_int().filter(|&int| int != 0)) {
        return Ok(num_integer::Integer::div_mod_floor(&left, &right).into());
    }
    try_both_ways(BinaryOp::Mod, left.class().special(Special::DivMod), Special::RDivMod, left, right)?.ok_or_else(
        || {
            error!(
                TypeError,
                "unsupported operand type(s) for divmod(): '{}' and '{}'",
                left.class_name(),
                right.class_name()
            )
        },
    )
}

#[inline]
fn attempt(method: &V, receiver: &V, other: &V) -> R<Option<V>> {
    Ok(Some(super::call_unbound(method, args![receiver, other])?).filter(|result| !result.is_not_implemented()))
}

/// A builtin sequence's concatenation and repetition raise rather than decline, so they are tried last.
fn is_sequence_method(op: BinaryOp, receiver: &V, method: &V) -> bool {
    matches!(op, BinaryOp::Add | BinaryOp::Mul)
        && matches!(receiver.kind(), Kind::Str | Kind::Bytes | Kind::ByteArray | Kind::Tuple | Kind::List)
        && method.downcast::<Builtin>().is_some()
}

fn try_both_ways(op: BinaryOp, forward: Option<V>, reflected: Special, left: &V, right: &V) -> R<Option<V>> {
    let (left_class, right_class) = (left.class(), right.class());
    let backward = (!std::ptr::eq(left_class, right_class)).then(|| right_class.special(reflected)).flatten();
    let is_backward_first = backward.as_ref().is_some_and(|backward| {
        let is_override = || left_class.special(reflected).is_none_or(|inherited| !inherited.is(backward));
        (right_class.is_subclass(left_class) && is_override())
            || (forward.as_ref().is_some_and(|forward| is_sequence_method(op, left, forward))
                && !is_sequence_method(op, right, backward))
    });
    let mut attempts = [(forward, left, right), (backward, right, left)];
    if is_backward_first {
        attempts.reverse();
    }
    for (method, receiver, other) in &attempts {
        if let Some(method) = method
            && let Some(result) = attempt(method, receiver, other)?
        {
            return Ok(Some(result));
        }
    }
    Ok(None)
}

#[cold]
fn unsupported(op: BinaryOp, in_place: bool, left: &V, right: &V) -> Raised {
    let suffix = match (in_place, op) {
        (true, _) => "=",
        (false, BinaryOp::Pow) => " or pow()",
        (false, _) => "",
    };
    let is_print =
        op == BinaryOp::RShift && left.downcast::<Builtin>().is_some_and(|builtin| builtin.name() == "print");
    let hint = if is_print && !in_place { ". Did you mean \"print(<message>, file=<output_stream>)\"?" } else { "" };
    let (symbol, left, right) = (Special::operator(op).symbol, left.class_name(), right.class_name());
    error!(TypeError, "unsupported operand type(s) for {symbol}{suffix}: '{left}' and '{right}'{hint}")
}

pub fn unary(op: UnaryOp, value: &V) -> R<V> {
    let (special, symbol) = match (op, value.as_small_int(), value.as_small_float()) {
        (UnaryOp::Not, ..) => return super::truth(value).map(|truth| V::bool(!truth)),
        (UnaryOp::Neg, Some(int), _) => return Ok(V::int(-int)),
        (UnaryOp::Neg, _, Some(float)) => return Ok(V::float(-float)),
        (UnaryOp::Neg, ..) => (Special::Neg, '-'),
        (UnaryOp::Pos, ..) => (Special::Pos, '+'),
        (UnaryOp::Invert, ..) => (Special::Invert, '~'),
    };
    super::call_special(special, args![value])?
        .ok_or_else(|| error!(TypeError, "bad operand type for unary {symbol}: '{}'", value.class_name()))
}

#[inline]
pub fn abs(value: &V) -> R<V> {
    match (value.as_small_int(), value.as_small_float()) {
        (Some(int), _) => Ok(V::int(int.abs())),
        (_, Some(float)) => Ok(V::float(float.abs())),
        _ => super::call_special(Special::Abs, args![value])?
            .ok_or_else(|| error!(TypeError, "bad operand type for abs(): '{}'", value.class_name())),
    }
}
