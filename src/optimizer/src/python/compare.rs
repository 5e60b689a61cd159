//! Comparisons, membership and truth.

use brevi_bytecode::CompareOp;
use brevi_ir::{Effects, FloatCondition, IntCondition, Region, Type, Value};
use brevi_runtime::tier::Blueprint;
use brevi_runtime::value::encoding;
use brevi_runtime::{Kind, Special, Str};

use crate::machine::memory::QUIET;
use crate::machine::{Flow, Hold, Kinds, Node, NodeId, Range, Translator, helper};

const BOOL: Kinds = Kinds::of(Kind::Bool);
/// Comparing these takes no Python code.
const ORDERED: Kinds = Kinds::any_of(&[Kind::SmallInt, Kind::Bool, Kind::Float, Kind::Int, Kind::Str, Kind::Bytes]);
const SIZED: Kinds =
    Kinds::any_of(&[Kind::Str, Kind::Bytes, Kind::ByteArray, Kind::Tuple, Kind::List, Kind::Dict, Kind::Set]);

fn conditions(op: CompareOp) -> (IntCondition, FloatCondition) {
    match op {
        CompareOp::Lt => (IntCondition::Lt, FloatCondition::Lt),
        CompareOp::Le => (IntCondition::Le, FloatCondition::Le),
        CompareOp::Eq => (IntCondition::Eq, FloatCondition::Eq),
        CompareOp::Ne => (IntCondition::Ne, FloatCondition::Ne),
        CompareOp::Gt => (IntCondition::Gt, FloatCondition::Gt),
        CompareOp::Ge => (IntCondition::Ge, FloatCondition::Ge),
        _ => unreachable!("{op:?} is not a rich comparison"),
    }
}

impl Translator<'_> {
    pub(super) fn compare(&mut self, op: CompareOp, left: NodeId, right: NodeId) -> Flow<NodeId> {
        if matches!(op, CompareOp::Is | CompareOp::IsNot) {
            let is_same = self.is_same(left, right);
            return Ok(self.bool_or_negation(is_same, op == CompareOp::Is));
        }
        let (first, second) = (self.seen(0, left)?, self.seen(1, right)?);
        let generic = |t: &mut Self| {
            let kinds = if matches!(op, CompareOp::In | CompareOp::NotIn) { BOOL } else { Kinds::ANY };
            let op = t.immediate(op as u8);
            Ok(t.perform(helper!(compare), &[op], &[left, right], kinds))
        };
        if matches!(op, CompareOp::In | CompareOp::NotIn) {
            return match self.contains(right, second, left, first)? {
                Some(is_in) => Ok(self.bool_or_negation(is_in, op == CompareOp::In)),
                None => generic(self),
            };
        }
        let (both, is_equality) = (first | second, matches!(op, CompareOp::Eq | CompareOp::Ne));
        let inline = if is_equality { Kinds::REALS | Kinds::any_of(&[Kind::Str, Kind::None]) } else { Kinds::REALS };
        let plain = if is_equality { ORDERED | Kinds::any_of(&[Kind::None, Kind::Tuple]) } else { ORDERED };
        if both.is_within(inline)
            && first.count() * second.count() <= 4
            && (self.is_optimistic() || !both.has(Kind::Float))
        {
            return self.by_kind(left, first, &|t, first| {
                t.by_kind(right, second, &|t, second| {
                    let holds = t.compare_kinds(op, [left, right], [first, second]);
                    Ok(t.bool(holds))
                })
            });
        }
        if both.is_within(plain) && (self.is_optimistic() || !both.has(Kind::Tuple)) {
            let args = [self.immediate(op as u8), self.word(left), self.word(right)];
            let result = self.try_helper(helper!(plain_compare), &args, QUIET);
            return Ok(self.boxed(result, BOOL, Hold::Kept));
        }
        self.call_comparison(op, [left, right], [first, second], &generic)
    }

    pub(super) fn bool_or_negation(&mut self, truth: Value, is_as_is: bool) -> NodeId {
        let truth = if is_as_is { truth } else { self.b.not(truth) };
        self.bool(truth)
    }

    pub(super) fn is_same(&mut self, left: NodeId, right: NodeId) -> Value {
        let is_virtual = |id| matches!(self.node(id), Node::Virtual(..));
        if left == right || is_virtual(left) || is_virtual(right) || !self.kinds(left).overlaps(self.kinds(right)) {
            return self.b.bconst(left == right);
        }
        if let (NodeId::Constant(_), NodeId::Constant(_)) = (left, right) {
            return self.b.bconst(false);
        }
        let (left, right) = (self.word(left), self.word(right));
        self.b.eq(left, right)
    }

    /// The operands have been narrowed to these kinds, which are reals or, for equality, strings or `None`.
    pub(super) fn compare_kinds(&mut self, op: CompareOp, [left, right]: [NodeId; 2], kinds: [Kind; 2]) -> Value {
        let (on_ints, on_floats) = conditions(op);
        let is_equal = match kinds {
            [Kind::SmallInt | Kind::Bool, Kind::SmallInt | Kind::Bool] => {
                let (a, b) = (self.int_parts(left).0, self.int_parts(right).0);
                return self.b.icmp(on_ints, a, b);
            }
            _ if Kinds::any_of(&kinds).is_within(Kinds::REALS) => {
                for (operand, _) in [left, right].into_iter().zip(kinds).filter(|&(_, kind)| kind == Kind::SmallInt) {
                    self.guard_range(operand, Range::EXACT_FLOAT);
                }
                let (a, b) = (self.real(left), self.real(right));
                return self.b.fcmp(on_floats, a, b);
            }
            [Kind::Str, Kind::Str] => self.strings_equal(left, right),
            [first, second] => self.b.bconst(first == second),
        };
        if op == CompareOp::Eq { is_equal } else { self.b.not(is_equal) }
    }

    fn strings_equal(&mut self, left: NodeId, right: NodeId) -> Value {
        let is_short =
            |id| self.known_value(id).is_some_and(|text| text.downcast::<Str>().is_some_and(|text| text.size() <= 1));
        // The empty string and each ASCII character exist only once.
        let has_one_form = is_short(left) || is_short(right);
        let (is_same, words) = (self.is_same(left, right), [self.word(left), self.word(right)]);
        if has_one_form {
            return is_same;
        }
        self.choose(
            is_same,
            |t| t.b.bconst(true),
            |t| {
                let sizes = words.map(|text| t.load(text, Str::SIZE_OFFSET, Region::IMMUTABLE));
                let (is_as_long, is_long) = (t.b.eq(sizes[0], sizes[1]), t.b.icmp_imm(IntCondition::UGt, sizes[0], 1));
                let could_be = t.b.and(is_as_long, is_long);
                let compare = |t: &mut Self| {
                    let is_equal = t.call_helper(helper!(str_equals), &words, Some(Type::I64), Effects::PURE);
                    t.b.icmp_imm(IntCondition::Ne, is_equal, 0)
                };
                t.choose(could_be, compare, |t| t.b.bconst(false))
            },
        )
    }

    /// `item in container`, if it can be done with no Python code.
    fn contains(&mut self, container: NodeId, containers: Kinds, item: NodeId, items: Kinds) -> Flow<Option<Value>> {
        if let Some(range) = self.fields(container, Blueprint::Range).filter(|_| items.is(Kind::SmallInt)) {
            let [start, stop, step] = [self.guard_int(range[0])?, self.guard_int(range[1])?, self.guard_int(range[2])?];
            if step.1 == Range::exactly(1) {
                let (value, _) = self.guard_int(item)?;
                let (is_past_start, is_before_stop) = (self.b.ge(value, start.0), self.b.lt(value, stop.0));
                return Ok(Some(self.b.and(is_past_start, is_before_stop)));
            }
        }
        let searchable = Kinds::any_of(&[Kind::Dict, Kind::Set, Kind::Tuple, Kind::List, Kind::Str]);
        if !containers.is_within(searchable) || !self.is_optimistic() {
            return Ok(None);
        }
        let args = [self.word(container), self.key_word(item)];
        let result = self.try_helper(helper!(plain_contains), &args, QUIET);
        Ok(Some(self.is_word(result, encoding::TRUE)))
    }

    /// The truth of an operand, for an instruction whose outcome that is.
    pub(super) fn truth(&mut self, value: NodeId, seen: Kinds) -> Flow<Value> {
        self.plain_truth(value, seen).unwrap_or_else(|| Ok(self.generic_truth(value)))
    }

    /// The truth of a value that has no profile, and is probably a bool.
    pub(super) fn truth_of_result(&mut self, result: NodeId) -> Flow<Value> {
        if self.kinds(result).count() == 1 {
            return self.truth(result, self.kinds(result));
        }
        let truth = self.either(
            |t| t.split_on_kind(result, Kind::Bool),
            |_| Ok(result),
            |t| {
                let truth = t.generic_truth(result);
                Ok(t.bool(truth))
            },
        )?;
        let Node::Bool(truth) = *self.node(truth) else { unreachable!("both sides give a bool") };
        Ok(truth)
    }

    fn generic_truth(&mut self, value: NodeId) -> Value {
        let result = self.perform(helper!(truth), &[], &[value], BOOL);
        let word = self.word(result);
        self.is_word(word, encoding::TRUE)
    }

    /// The truth of operand 0, if none of the kinds and shapes that it has had take any Python code.
    pub(super) fn plain_truth(&mut self, value: NodeId, seen: Kinds) -> Option<Flow<Value>> {
        let always_true = Kinds::any_of(&[Kind::Int, Kind::Function, Kind::Method, Kind::Builtin, Kind::Generator]);
        let objects = seen & Kinds::any_of(&[Kind::Instance, Kind::Native]);
        let shapes = if objects == Kinds::NOTHING { Vec::new() } else { self.operand_shapes(0, value)? };
        let has_test = |shape: &crate::machine::ShapeRef| {
            [Special::Bool, Special::Len].iter().any(|&test| shape.get().class().special(test).is_some())
        };
        let simple = seen - objects;
        if !simple.is_within(Kinds::REALS | SIZED | always_true | Kinds::of(Kind::None))
            || simple.count() > 4
            || shapes.iter().any(has_test)
        {
            return None;
        }
        Some(
            self.truth_by_kind(value, simple, &shapes)
                .map(|truth| self.int_parts(truth).0)
                .map(|bit| self.b.icmp_imm(IntCondition::Ne, bit, 0)),
        )
    }

    fn truth_by_kind(&mut self, value: NodeId, kinds: Kinds, shapes: &[crate::machine::ShapeRef]) -> Flow<NodeId> {
        let of_kind = |t: &mut Self, kind| {
            let truth = t.truth_of_kind(value, kind);
            Ok(t.bool(truth))
        };
        match kinds.first() {
            _ if shapes.is_empty() => self.by_kind(value, kinds, &of_kind),
            Some(kind) => self.either(
                |t| t.split_on_kind(value, kind),
                |t| of_kind(t, kind),
                |t| t.truth_by_kind(value, kinds - Kinds::of(kind), shapes),
            ),
            None => self.by_shape(value, shapes, &|t, _| of_kind(t, Kind::Instance), None),
        }
    }

    fn truth_of_kind(&mut self, value: NodeId, kind: Kind) -> Value {
        let count = match (kind, self.node(value)) {
            (_, &Node::Bool(truth)) => return truth,
            (Kind::Float, _) => {
                let (value, zero) = (self.real(value), self.b.fconst(0.0));
                return self.b.fcmp(FloatCondition::Ne, value, zero);
            }
            (Kind::SmallInt, _) => self.int_parts(value).0,
            _ if SIZED.has(kind) => self.len(value, kind),
            _ => return self.b.bconst(kind != Kind::None),
        };
        self.b.icmp_imm(IntCondition::Ne, count, 0)
    }

    pub(super) fn learn_truth(&mut self, value: NodeId, holds: bool) {
        if holds && self.state.outcome.is_none() {
            self.narrow(value, Kinds::ANY - Kinds::of(Kind::None));
        }
    }

    /// Narrows the operands on a path where the comparison has come out one way.
    pub(super) fn learn_comparison(&mut self, op: CompareOp, left: NodeId, right: NodeId, holds: bool) {
        let none = Kinds::of(Kind::None);
        match (op, self.node(left), self.node(right)) {
            (CompareOp::Is | CompareOp::IsNot, ..) if self.kinds(right) == none => {
                self.narrow(left, if holds == (op == CompareOp::Is) { none } else { Kinds::ANY - none });
            }
            (CompareOp::Is | CompareOp::IsNot | CompareOp::In | CompareOp::NotIn, ..) => {}
            (_, &Node::Int { range: first, .. }, &Node::Int { range: second, .. }) => {
                let condition = if holds { conditions(op).0 } else { conditions(op).0.negated() };
                self.narrow_range(left, bounds_from(condition, second));
                self.narrow_range(right, bounds_from(condition.swapped(), first));
            }
            _ => {}
        }
    }
}

/// What `x condition y` says about `x`, given the range of `y`.
fn bounds_from(condition: IntCondition, other: Range) -> Range {
    match condition {
        IntCondition::Lt => Range { high: other.high.saturating_sub(1), ..Range::WORD },
        IntCondition::Le => Range { high: other.high, ..Range::WORD },
        IntCondition::Gt => Range { low: other.low.saturating_add(1), ..Range::WORD },
        IntCondition::Ge => Range { low: other.low, ..Range::WORD },
        IntCondition::Eq => other,
        _ => Range::WORD,
    }
}
