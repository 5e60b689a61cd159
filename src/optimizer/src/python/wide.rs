//! Arithmetic on non-negative ints of up to 128 bits, as hashes and generators of random numbers use.

use brevi_bytecode::BinaryOp;
use brevi_ir::{BinaryOp as Primitive, Effects, IntCondition, Type, Value};
use brevi_runtime::interpreter::step::Mark;
use brevi_runtime::{IntRef, Kind};

use crate::machine::{Flow, Kinds, Node, NodeId, Range, Translator, Wide, helper};

const NATURAL: Range = Range { low: 0, high: i64::MAX };

impl Translator<'_> {
    /// An operator on ints that have not all been small. `None` if it must be left to the runtime.
    pub(super) fn wide_binary(
        &mut self,
        op: BinaryOp,
        [left, right]: [NodeId; 2],
        seen: [Kinds; 2],
    ) -> Flow<Option<NodeId>> {
        let is_supported = !matches!(op, BinaryOp::Pow | BinaryOp::TrueDiv);
        if !is_supported
            || !self.is_profiled()
            || !self.is_optimistic()
            || self.step().has(Mark::Huge)
            || (seen[0] | seen[1]).has(Kind::Bool)
        {
            return Ok(None);
        }
        let (Some(a), Some(b)) = (self.guard_wide(left, seen[0])?, self.guard_wide(right, seen[1])?) else {
            return Ok(None);
        };
        let (widest, narrowest) = (a.bits.max(b.bits), a.bits.min(b.bits));
        let bitwise = |t: &mut Self, op, bits| Wide {
            low: t.b.binary(op, a.low, b.low),
            high: t.b.binary(op, a.high, b.high),
            bits,
        };
        let result = match op {
            BinaryOp::And => bitwise(self, Primitive::And, narrowest),
            BinaryOp::Or => bitwise(self, Primitive::Or, widest),
            BinaryOp::Xor => bitwise(self, Primitive::Xor, widest),
            BinaryOp::Add if widest < 128 => {
                let (low, high) = (self.b.add(a.low, b.low), self.b.add(a.high, b.high));
                let carry = self.b.ult(low, a.low);
                let carry = self.b.bool_to_int(carry);
                Wide { low, high: self.b.add(high, carry), bits: widest + 1 }
            }
            BinaryOp::Sub if widest <= 64 => {
                let is_natural = self.b.uge(a.low, b.low);
                self.guard(is_natural);
                Wide { low: self.b.sub(a.low, b.low), ..a }
            }
            BinaryOp::Mul if widest <= 64 => {
                Wide { low: self.b.mul(a.low, b.low), high: self.b.umulhi(a.low, b.low), bits: a.bits + b.bits }
            }
            BinaryOp::Mod | BinaryOp::FloorDiv if b.bits <= 64 && (op == BinaryOp::Mod || a.bits <= 64) => {
                self.divide_wide(op, a, b)
            }
            BinaryOp::LShift | BinaryOp::RShift if matches!(self.node(right), Node::Int { .. }) => {
                match self.shift_wide(op, a, right) {
                    Some(shifted) => shifted,
                    None => return Ok(None),
                }
            }
            _ => return Ok(None),
        };
        Ok(Some(self.wide(result)))
    }

    /// Exits unless the int is not negative and, if it is boxed, fits in a word.
    fn guard_wide(&mut self, id: NodeId, seen: Kinds) -> Flow<Option<Wide>> {
        let zero = self.b.iconst(0);
        if let Some(constant) = self.known_value(id) {
            let value = constant.as_int().and_then(IntRef::fit::<u128>);
            return Ok(value.map(|value| Wide {
                low: self.b.iconst(value as i64),
                high: self.b.iconst((value >> 64) as i64),
                bits: u128::BITS - value.leading_zeros(),
            }));
        }
        Ok(Some(match *self.node(id) {
            Node::Wide(wide) => wide,
            Node::Boxed(boxed) if seen.has(Kind::Int) => {
                let fits = self.call_helper(helper!(fits_word), &[boxed.word], Some(Type::I64), Effects::PURE);
                let fits = self.b.icmp_imm(IntCondition::Ne, fits, 0);
                self.guard(fits);
                self.narrow(id, Kinds::INTS);
                Wide {
                    low: self.call_helper(helper!(low_word), &[boxed.word], Some(Type::I64), Effects::PURE),
                    high: zero,
                    bits: 64,
                }
            }
            _ => {
                self.guard_int(id)?;
                let (low, range) = self.guard_range(id, NATURAL);
                Wide { low, high: zero, bits: i64::BITS - range.high.leading_zeros() }
            }
        }))
    }

    fn wide(&mut self, wide: Wide) -> NodeId {
        match wide.bits {
            ..64 => self.int(wide.low, Range { low: 0, high: ((1u64 << wide.bits) - 1) as i64 }),
            64 => {
                let high = self.b.iconst(0);
                self.add(Node::Wide(Wide { high, ..wide }))
            }
            _ => self.add(Node::Wide(wide)),
        }
    }

    fn divide_wide(&mut self, op: BinaryOp, a: Wide, b: Wide) -> Wide {
        let is_divisor = self.b.icmp_imm(IntCondition::Ne, b.low, 0);
        self.guard(is_divisor);
        match op {
            BinaryOp::FloorDiv => Wide { low: self.b.udiv(a.low, b.low), ..a },
            _ if a.bits <= 64 => Wide { low: self.b.urem(a.low, b.low), ..b },
            _ => Wide {
                low: self.call_helper(helper!(wide_remainder), &[a.low, a.high, b.low], Some(Type::I64), Effects::PURE),
                ..b
            },
        }
    }

    fn shift_wide(&mut self, op: BinaryOp, a: Wide, count: NodeId) -> Option<Wide> {
        let (_, counts) = self.int_parts(count);
        if op == BinaryOp::RShift && counts.low == counts.high && (64..128).contains(&counts.low) {
            let low = self.b.binary_imm(Primitive::Shr, a.high, counts.low - 64);
            return Some(Wide { low, high: self.b.iconst(0), bits: a.bits.saturating_sub(counts.low as u32) });
        }
        if counts.low > 63 || (op == BinaryOp::LShift && a.bits > 64) {
            return None;
        }
        let (count, counts) = self.guard_range(count, Range { low: 0, high: 63 });
        // The bits that cross between the words move in two steps, since a shift by 64 would be a shift by 0.
        let rest = self.b.binary_imm(Primitive::Xor, count, 63);
        let cross = |t: &mut Self, shift: Primitive, word: Value| {
            let once = t.b.binary_imm(shift, word, 1);
            t.b.binary(shift, once, rest)
        };
        Some(if op == BinaryOp::LShift {
            Wide {
                low: self.b.shl(a.low, count),
                high: cross(self, Primitive::Shr, a.low),
                bits: a.bits + counts.high as u32,
            }
        } else {
            let (own, crossing) = (self.b.shr(a.low, count), cross(self, Primitive::Shl, a.high));
            Wide {
                low: self.b.or(own, crossing),
                high: self.b.shr(a.high, count),
                bits: a.bits.saturating_sub(counts.low as u32),
            }
        })
    }
}
