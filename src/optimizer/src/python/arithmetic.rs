//! Unary and binary operators.

use brevi_bytecode::{BinaryOp, UnaryOp};
use brevi_ir::{BinaryOp as Primitive, CheckedOp, Effects, FloatCondition, IntCondition, Type, Value};
use brevi_runtime::interpreter::step::Mark;
use brevi_runtime::{Kind, Special};

use crate::machine::memory::QUIET;
use crate::machine::{Flow, Hold, Kinds, Node, NodeId, Range, Translator, helper};

type Int = (Value, Range);

impl Translator<'_> {
    pub(super) fn unary(&mut self, op: UnaryOp, operand: NodeId) -> Flow<NodeId> {
        let seen = self.seen(0, operand)?;
        let special = match op {
            UnaryOp::Not => {
                // The helper's result would be the truth itself, which an exit would take for the instruction's.
                return match self.plain_truth(operand, seen) {
                    Some(truth) => truth.map(|truth| self.b.not(truth)).map(|negated| self.bool(negated)),
                    None => Ok(self.generic_unary(op, operand, Kinds::of(Kind::Bool))),
                };
            }
            UnaryOp::Neg => Special::Neg,
            UnaryOp::Pos => Special::Pos,
            UnaryOp::Invert => Special::Invert,
        };
        if seen.is_within(Kinds::REALS) && !(op == UnaryOp::Invert && seen.has(Kind::Float)) && self.is_optimistic() {
            return self.by_kind(operand, seen, &|t, kind| Ok(t.real_unary(op, operand, kind)));
        }
        let generic = |t: &mut Self| Ok(t.generic_unary(op, operand, Kinds::ANY));
        self.call_special(0, seen, special, &[operand], &generic)
    }

    fn generic_unary(&mut self, op: UnaryOp, operand: NodeId, kinds: Kinds) -> NodeId {
        let op = self.immediate(op as u8);
        self.perform(helper!(unary), &[op], &[operand], kinds)
    }

    fn real_unary(&mut self, op: UnaryOp, operand: NodeId, kind: Kind) -> NodeId {
        if kind == Kind::Float {
            let value = self.real(operand);
            let value = if op == UnaryOp::Neg { self.b.fneg(value) } else { value };
            return self.float(value);
        }
        let (int, start) = (self.int_parts(operand), -i64::from(op == UnaryOp::Invert));
        let start = (self.b.iconst(start), Range::exactly(start));
        let (value, range) = if op == UnaryOp::Pos { int } else { self.checked(CheckedOp::Sub, start, int) };
        self.int(value, range)
    }

    /// `is_left_dying` says that the instruction empties or overwrites the left operand's register.
    pub(super) fn binary(
        &mut self,
        op: BinaryOp,
        in_place: bool,
        left: NodeId,
        right: NodeId,
        is_left_dying: bool,
    ) -> Flow<NodeId> {
        let (first, second) = (self.seen(0, left)?, self.seen(1, right)?);
        let both = first | second;
        if both.is_within(Kinds::NUMBERS) && op != BinaryOp::MatMul {
            return self.number_binary(op, [left, right], [first, second]);
        }
        if both.is(Kind::Str) && op == BinaryOp::Add {
            return self.concatenate(left, right, is_left_dying);
        }
        let generic = |t: &mut Self| {
            let op = t.immediate(op as u8);
            Ok(t.perform(if in_place { helper!(in_place) } else { helper!(binary) }, &[op], &[left, right], Kinds::ANY))
        };
        self.call_operator(op, in_place, [left, right], [first, second], &generic)
    }

    fn number_binary(&mut self, op: BinaryOp, [left, right]: [NodeId; 2], [first, second]: [Kinds; 2]) -> Flow<NodeId> {
        let both = first | second;
        if both.has(Kind::Int) || self.step().has(Mark::Overflowed) {
            if !both.has(Kind::Float)
                && let Some(result) = self.wide_binary(op, [left, right], [first, second])?
            {
                return Ok(result);
            }
            self.guard_numbers(left, first)?;
            self.guard_numbers(right, second)?;
            return Ok(self.atom_binary(op, left, right));
        }
        let is_real = |kinds: Kinds| kinds.is(Kind::Float);
        if is_real(first) || is_real(second) {
            let (a, b) = (self.guard_real(left, first)?, self.guard_real(right, second)?);
            return Ok(self.float_binary(op, a, b).unwrap_or_else(|| self.atom_binary(op, left, right)));
        }
        self.by_kind(left, first, &|t, first| {
            t.by_kind(right, second, &|t, second| {
                let result = if first == Kind::Float || second == Kind::Float {
                    let (a, b) = (t.real(left), t.real(right));
                    t.float_binary(op, a, b)
                } else {
                    t.int_binary(op, left, right)
                };
                Ok(result.unwrap_or_else(|| t.atom_binary(op, left, right)))
            })
        })
    }

    /// Exits unless the value is an exact number, without telling which kind.
    pub(super) fn guard_numbers(&mut self, id: NodeId, seen: Kinds) -> Flow<()> {
        match seen.first() {
            _ if self.kinds(id).is_within(Kinds::NUMBERS) => Ok(()),
            Some(only) if seen.count() == 1 && only != Kind::Int => self.guard_kind(id, only),
            _ if seen.is_within(Kinds::INTS) => {
                let shape = self.assume_shape(brevi_runtime::objects::int::INT.shape());
                self.guard_shape(id, shape)
            }
            _ => self.by_kind(id, seen, &|t, _| Ok(t.none())).map(drop),
        }
    }

    /// An operand that has been a float, a small int or a bool, as a float.
    pub(super) fn guard_real(&mut self, id: NodeId, seen: Kinds) -> Flow<Value> {
        let converted = self.by_kind(id, seen, &|t, _| {
            let value = t.real(id);
            Ok(t.float(value))
        })?;
        Ok(self.real(converted))
    }

    /// Leaves an operator on exact numbers to the runtime, which runs no Python code for them.
    fn atom_binary(&mut self, op: BinaryOp, left: NodeId, right: NodeId) -> NodeId {
        let both = self.kinds(left) | self.kinds(right);
        let kinds = match op {
            BinaryOp::Pow => Kinds::NUMBERS | Kinds::of(Kind::Native),
            BinaryOp::TrueDiv => Kinds::of(Kind::Float),
            _ if both.is_within(Kinds::INTS) => Kinds::INTS,
            _ => Kinds::NUMBERS,
        };
        let args = [self.immediate(op as u8), self.word(left), self.word(right)];
        let result = self.try_helper(helper!(atom_binary), &args, QUIET);
        self.note_effect();
        self.boxed(result, kinds, Hold::Owned)
    }

    fn concatenate(&mut self, left: NodeId, right: NodeId, is_left_dying: bool) -> Flow<NodeId> {
        self.guard_kind(left, Kind::Str)?;
        self.guard_kind(right, Kind::Str)?;
        let is_owned = matches!(self.node(left), Node::Boxed(boxed) if boxed.hold.is_owning());
        let words = [self.word(left), self.word(right)];
        let result = if is_left_dying && is_owned && left != right && self.is_held_once(left) {
            let result = self.try_helper(helper!(str_append), &words, QUIET);
            self.forget(left);
            result
        } else {
            let op = self.immediate(BinaryOp::Add as u8);
            self.try_helper(helper!(atom_binary), &[op, words[0], words[1]], QUIET)
        };
        self.note_effect();
        Ok(self.boxed(result, Kinds::of(Kind::Str), Hold::Owned))
    }

    fn float_binary(&mut self, op: BinaryOp, a: Value, b: Value) -> Option<NodeId> {
        let value = match op {
            BinaryOp::Add => self.b.fadd(a, b),
            BinaryOp::Sub => self.b.fsub(a, b),
            BinaryOp::Mul => self.b.fmul(a, b),
            BinaryOp::TrueDiv => {
                let zero = self.b.fconst(0.0);
                let is_divisor = self.b.fcmp(FloatCondition::Ne, b, zero);
                self.guard(is_divisor);
                self.b.fdiv(a, b)
            }
            BinaryOp::Pow if self.is_optimistic() => {
                let power = self.call_helper(helper!(float_power), &[a, b], Some(Type::F64), Effects::PURE);
                self.guard_finite(power)
            }
            _ => return None,
        };
        Some(self.float(value))
    }

    /// Python raises, or gives a complex number, only where C gives an infinity or a NaN.
    pub(super) fn guard_finite(&mut self, value: Value) -> Value {
        let (magnitude, infinity) = (self.b.fabs(value), self.b.fconst(f64::INFINITY));
        let is_finite = self.b.fcmp(FloatCondition::Lt, magnitude, infinity);
        self.guard(is_finite);
        value
    }

    pub(super) fn int_binary(&mut self, op: BinaryOp, left: NodeId, right: NodeId) -> Option<NodeId> {
        const POSITIVE: Range = Range { low: 1, high: i64::MAX };
        let bitwise = [(BinaryOp::And, Primitive::And), (BinaryOp::Or, Primitive::Or), (BinaryOp::Xor, Primitive::Xor)];
        let bitwise = bitwise.into_iter().find_map(|(own, primitive)| (own == op).then_some(primitive));
        if let (Some(primitive), &Node::Bool(a), &Node::Bool(b)) = (bitwise, self.node(left), self.node(right)) {
            let truth = self.b.binary(primitive, a, b);
            return Some(self.bool(truth));
        }
        let (a, b) = (self.int_parts(left), self.int_parts(right));
        let may_guess = |t: &Self, int: Int, bounds: Range| t.is_optimistic() || int.1.is_within(bounds);
        let (value, range) = match op {
            _ if let Some(primitive) = bitwise => (self.b.binary(primitive, a.0, b.0), bitwise_range(op, a.1, b.1)),
            BinaryOp::Add => self.checked(CheckedOp::Add, a, b),
            BinaryOp::Sub => self.checked(CheckedOp::Sub, a, b),
            BinaryOp::Mul => self.checked(CheckedOp::Mul, a, b),
            BinaryOp::FloorDiv | BinaryOp::Mod if may_guess(self, b, POSITIVE) => {
                let divisor = self.guard_range(right, POSITIVE);
                self.divide(op == BinaryOp::Mod, a, divisor)
            }
            BinaryOp::TrueDiv if self.is_optimistic() => {
                let [a, b] = [left, right].map(|operand| self.guard_range(operand, Range::EXACT_FLOAT).0);
                let (a, b) = (self.b.int_to_float(a), self.b.int_to_float(b));
                return self.float_binary(op, a, b);
            }
            BinaryOp::Pow if (1..=4).contains(&b.1.low) && b.1.low == b.1.high => {
                (1..b.1.low).fold(a, |power, _| self.checked(CheckedOp::Mul, power, a))
            }
            BinaryOp::LShift if self.is_optimistic() => {
                let (count, counts) = self.guard_range(right, Range { low: 0, high: 62 });
                let one = self.b.iconst(1);
                let factor = (self.b.shl(one, count), Range { low: 1 << counts.low, high: 1 << counts.high });
                match product_range(a.1, factor.1) {
                    Some(range) => (self.b.shl(a.0, count), range),
                    None => self.checked(CheckedOp::Mul, a, factor),
                }
            }
            BinaryOp::RShift if may_guess(self, b, Range { low: 0, high: 63 }) => {
                let (count, counts) = self.guard_range(right, Range { low: 0, high: 63 });
                let ends =
                    [counts.low, counts.high].map(|count| Range { low: a.1.low >> count, high: a.1.high >> count });
                (self.b.sar(a.0, count), ends[0].hull(ends[1]))
            }
            _ => return None,
        };
        Some(self.int(value, range))
    }

    /// Exits on overflow, unless the ranges rule that out.
    pub(super) fn checked(&mut self, op: CheckedOp, (a, first): Int, (b, second): Int) -> Int {
        let ([low, high], [least, most]) =
            ([first.low, first.high].map(i128::from), [second.low, second.high].map(i128::from));
        let ends = match op {
            CheckedOp::Add => [low + least, high + most, low + least, high + most],
            CheckedOp::Sub => [low - most, high - least, low - most, high - least],
            CheckedOp::Mul => [low * least, low * most, high * least, high * most],
        };
        if let Some(range) = Range::spanning(&ends) {
            return (self.b.binary(op.wrapping(), a, b), range);
        }
        let exit = self.guard_exit();
        let clamped =
            Range::spanning(&ends.map(|end| end.clamp(i64::MIN.into(), i64::MAX.into()))).expect("they were clamped");
        (self.b.checked(op, a, b, exit), clamped)
    }

    /// Floor division, or its remainder, by a positive divisor.
    pub(super) fn divide(&mut self, wants_remainder: bool, (a, range): Int, (b, divisors): Int) -> Int {
        let value = match self.b.as_int_constant(b).filter(|&divisor| divisor > 0 && divisor.count_ones() == 1) {
            Some(power) if wants_remainder => self.b.binary_imm(Primitive::And, a, power - 1),
            Some(power) => self.b.binary_imm(Primitive::Sar, a, power.ilog2().into()),
            None if range.low >= 0 => {
                self.b.binary(if wants_remainder { Primitive::URem } else { Primitive::UDiv }, a, b)
            }
            None => {
                // For a negative dividend, floor(a / b) is !(!a / b).
                let sign = self.b.binary_imm(Primitive::Sar, a, 63);
                let magnitude = self.b.xor(a, sign);
                let quotient = self.b.udiv(magnitude, b);
                let quotient = self.b.xor(quotient, sign);
                let whole = self.b.mul(quotient, b);
                if wants_remainder { self.b.sub(a, whole) } else { quotient }
            }
        };
        let quotients =
            Range { low: range.low.div_euclid(divisors.low).min(0), high: range.high.max(0) / divisors.low };
        (value, if wants_remainder { Range { low: 0, high: divisors.high - 1 } } else { quotients })
    }

    pub(super) fn is_zero(&mut self, value: Value) -> Value {
        self.b.icmp_imm(IntCondition::Eq, value, 0)
    }
}

fn product_range(a: Range, b: Range) -> Option<Range> {
    let ([low, high], [least, most]) = ([a.low, a.high].map(i128::from), [b.low, b.high].map(i128::from));
    Range::spanning(&[low * least, low * most, high * least, high * most])
}

fn bitwise_range(op: BinaryOp, a: Range, b: Range) -> Range {
    let masks = [a, b].into_iter().filter(|range| op == BinaryOp::And && range.low >= 0);
    if let Some(high) = masks.map(|range| range.high).min() {
        return Range { low: 0, high };
    }
    // Every bit above the highest significant one is a copy of the sign.
    let both = a.hull(b);
    let high = (u64::MAX.checked_shr(both.high.max(!both.low).leading_zeros()).unwrap_or(0)) as i64;
    Range { low: if both.low < 0 { !high } else { 0 }, high }
}
