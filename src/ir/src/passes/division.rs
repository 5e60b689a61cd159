//! Turns division and remainder by a constant into multiplication, after Granlund and Montgomery.

use super::aliases::Aliases;
use crate::BinaryOp::{self, Add, Mul, SDiv, SMulHi, SRem, Sar, Shr, Sub, UMulHi, URem};
use crate::{Block, Function, Op, Value};

/// Returns whether anything changed.
pub fn expand_divisions(function: &mut Function) -> bool {
    let mut aliases = Aliases::default();
    let mut changed = false;
    for block in function.blocks.keys() {
        if !function.blocks[block].body.iter().any(|&value| by_constant(function, value).is_some()) {
            continue;
        }
        changed = true;
        for value in std::mem::take(&mut function.blocks[block].body) {
            match by_constant(function, value) {
                Some((op, dividend, divisor)) => {
                    aliases.replace(value, Expansion { function, block }.divide(op, dividend, divisor));
                }
                None => function.blocks[block].body.push(value),
            }
        }
    }
    aliases.apply(function);
    changed
}

fn by_constant(function: &Function, value: Value) -> Option<(BinaryOp, Value, u64)> {
    let Op::Binary(op, dividend, divisor) = *function.op(value) else { return None };
    let divisor = function.as_constant(divisor)?;
    let magnitude = if matches!(op, SDiv | SRem) { (divisor as i64).unsigned_abs() } else { divisor };
    (op.is_division() && magnitude > 1).then_some((op, dividend, divisor))
}

struct Expansion<'a> {
    function: &'a mut Function,
    block: Block,
}

impl Expansion<'_> {
    fn divide(&mut self, op: BinaryOp, n: Value, divisor: u64) -> Value {
        let signed = matches!(op, SDiv | SRem);
        let quotient = if signed { self.signed(n, divisor as i64) } else { self.unsigned(n, divisor) };
        if !matches!(op, SRem | URem) {
            return quotient;
        }
        let product = self.with_constant(Mul, quotient, divisor);
        self.binary(Sub, n, product)
    }

    fn unsigned(&mut self, n: Value, divisor: u64) -> Value {
        let (bits, divisor) = ((divisor - 1).ilog2() + 1, u128::from(divisor));
        let multiplier = (((1 << bits) - divisor) << 64) / divisor + 1;
        let high = self.with_constant(UMulHi, n, multiplier as u64);
        let rest = self.binary(Sub, n, high);
        let half = self.with_constant(Shr, rest, 1);
        let sum = self.binary(Add, high, half);
        self.with_constant(Shr, sum, (bits - 1).into())
    }

    fn signed(&mut self, n: Value, divisor: i64) -> Value {
        let magnitude = u128::from(divisor.unsigned_abs());
        let bits = (magnitude - 1).ilog2() + 1;
        let multiplier = (1 << (63 + bits)) / magnitude + 1;
        let high = self.with_constant(SMulHi, n, multiplier as u64);
        let sum = self.binary(Add, n, high);
        let floor = self.with_constant(Sar, sum, (bits - 1).into());
        let sign = self.with_constant(Sar, n, 63);
        if divisor > 0 { self.binary(Sub, floor, sign) } else { self.binary(Sub, sign, floor) }
    }

    fn with_constant(&mut self, op: BinaryOp, a: Value, constant: u64) -> Value {
        let constant = self.function.int(constant as i64);
        self.binary(op, a, constant)
    }

    fn binary(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        self.function.append(self.block, Op::Binary(op, a, b))
    }
}
