//! What the dominating guards and branches say about conditions.

use super::scoped_map::ScopedMap;
use crate::IntCondition::{self, Eq, Ge, Gt, Le, Lt, Ne, UGe, UGt, ULe, ULt};
use crate::{BinaryOp, Function, Op, UnaryOp, Value};

pub(super) struct Facts(ScopedMap<Subject, u64>);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Subject {
    /// The bits of a value.
    Value(Value),
    /// The truth of an `Eq`, `Lt` or `ULt`.
    Compare(IntCondition, Value, Value),
}

impl Facts {
    pub fn new() -> Self {
        Self(ScopedMap::new())
    }

    pub fn enter(&mut self) {
        self.0.enter();
    }

    pub fn leave(&mut self) {
        self.0.leave();
    }

    pub fn learn(&mut self, function: &Function, condition: Value, holds: bool) {
        if self.0.get(&Subject::Value(condition)).is_some() {
            return;
        }
        self.0.insert(Subject::Value(condition), holds.into());
        match (function.op(condition), holds) {
            (&Op::Unary(UnaryOp::Not, inner), _) => self.learn(function, inner, !holds),
            (&Op::Binary(BinaryOp::And, a, b), true) | (&Op::Binary(BinaryOp::Or, a, b), false) => {
                self.learn(function, a, holds);
                self.learn(function, b, holds);
            }
            (&Op::IntCompare(compare, a, b), _) => {
                let compare = if holds { compare } else { compare.negated() };
                let implied: &[IntCondition] = match compare {
                    Lt => &[Le, Ne],
                    Gt => &[Ge, Ne],
                    ULt => &[ULe, Ne],
                    UGt => &[UGe, Ne],
                    _ => &[],
                };
                for &compare in implied.iter().chain([&compare]) {
                    let (subject, truth) = canonical(compare, a, b);
                    self.0.insert(subject, truth.into());
                }
                if let (Eq, Some(bits)) = (compare, function.as_constant(b)) {
                    self.0.insert(Subject::Value(a), bits);
                }
            }
            _ => {}
        }
    }

    pub fn decide(&self, function: &Function, condition: Value) -> Option<bool> {
        match (self.bits(function, condition), function.op(condition)) {
            (Some(bits), _) => Some(bits != 0),
            (None, &Op::IntCompare(compare, a, b)) => {
                let (subject, truth) = canonical(compare, a, b);
                let known = self.0.get(&subject).map(|bits| (bits != 0) == truth);
                known.or_else(|| Some(compare.evaluate(self.bits(function, a)?, self.bits(function, b)?)))
            }
            _ => None,
        }
    }

    fn bits(&self, function: &Function, value: Value) -> Option<u64> {
        function.as_constant(value).or_else(|| self.0.get(&Subject::Value(value)))
    }
}

/// The comparison holds exactly when the subject has the returned truth.
fn canonical(compare: IntCondition, a: Value, b: Value) -> (Subject, bool) {
    match compare {
        Eq | Ne => (Subject::Compare(Eq, a.min(b), a.max(b)), compare == Eq),
        Lt | ULt => (Subject::Compare(compare, a, b), true),
        Ge | UGe => (Subject::Compare(compare.negated(), a, b), false),
        Gt | Le | UGt | ULe => canonical(compare.swapped(), b, a),
    }
}
