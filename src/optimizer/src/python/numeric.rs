//! `abs`, `min`, `max`, rounding and the commonest functions of `math`, on unboxed numbers.

use brevi_bytecode::CompareOp;
use brevi_ir::{CheckedOp, Effects, FloatCondition, Type, UnaryOp, Value};
use brevi_runtime::Kind;
use brevi_runtime::tier::Helper;

use crate::machine::{Flow, Kinds, Node, NodeId, Range, Translator, helper};

impl Translator<'_> {
    pub(super) fn absolute(&mut self, value: NodeId, kind: Kind) -> NodeId {
        if kind == Kind::Float {
            let value = self.real(value);
            let magnitude = self.b.fabs(value);
            return self.float(magnitude);
        }
        let (int, zero) = (self.int_parts(value), self.b.iconst(0));
        let (negated, is_negative) =
            (self.checked(CheckedOp::Sub, (zero, Range::exactly(0)), int), self.b.lt(int.0, zero));
        let magnitude = self.b.select(is_negative, negated.0, int.0);
        self.int(magnitude, Range { low: 0, high: int.1.high.max(negated.1.high) })
    }

    /// `min` or `max`: the first of the values that no later one beats by `op`.
    pub(super) fn extreme(
        &mut self,
        op: CompareOp,
        best: NodeId,
        best_kinds: Kinds,
        rest: &[NodeId],
        kinds: &[Kinds],
    ) -> Flow<NodeId> {
        let Some((&rival, later)) = rest.split_first() else { return Ok(best) };
        let winner = self.by_kind(best, best_kinds, &|t, first| {
            t.by_kind(rival, kinds[0], &|t, second| {
                let wins = t.compare_kinds(op, [rival, best], [second, first]);
                match (t.node(rival).clone(), t.node(best).clone()) {
                    (Node::Int { value: a, range, .. }, Node::Int { value: b, range: other, .. }) => {
                        let pick = if op == CompareOp::Lt { i64::min } else { i64::max };
                        let value = t.b.select(wins, a, b);
                        Ok(t.int(value, Range { low: pick(range.low, other.low), high: pick(range.high, other.high) }))
                    }
                    _ => t.either(|t| t.split(wins), |_| Ok(rival), |_| Ok(best)),
                }
            })
        })?;
        let winners = if matches!(self.node(winner), Node::Int { .. }) {
            Kinds::of(Kind::SmallInt)
        } else {
            (best_kinds | kinds[0]) & self.kinds(winner)
        };
        self.extreme(op, winner, winners, later, &kinds[1..])
    }

    /// A real as an int, with floats rounded by `rounding`.
    pub(super) fn round(&mut self, value: NodeId, seen: Kinds, rounding: UnaryOp) -> Flow<NodeId> {
        const LIMIT: i64 = 1 << 61;
        self.by_kind(value, seen, &|t, kind| {
            if kind != Kind::Float {
                let (int, range) = t.int_parts(value);
                return Ok(t.int(int, range));
            }
            let (real, limit) = (t.real(value), t.b.fconst(LIMIT as f64));
            let magnitude = t.b.fabs(real);
            let fits = t.b.fcmp(FloatCondition::Lt, magnitude, limit);
            t.guard(fits);
            let whole = if rounding == UnaryOp::Trunc { real } else { t.b.unary(rounding, real) };
            let int = t.b.float_to_int(whole);
            Ok(t.int(int, Range { low: -LIMIT, high: LIMIT }))
        })
    }

    pub(super) fn math(&mut self, name: &str, value: Value) -> Value {
        let call = |t: &mut Self, helper: Helper| t.call_helper(helper, &[value], Some(Type::F64), Effects::PURE);
        let result = match name {
            "fabs" => return self.b.fabs(value),
            "sqrt" => {
                let zero = self.b.fconst(0.0);
                let has_root = self.b.fcmp(FloatCondition::Ge, value, zero);
                self.guard(has_root);
                return self.b.sqrt(value);
            }
            "sin" => call(self, helper!(sin)),
            "cos" => call(self, helper!(cos)),
            "exp" => call(self, helper!(exp)),
            _ => call(self, helper!(log)),
        };
        self.guard_finite(result)
    }
}
