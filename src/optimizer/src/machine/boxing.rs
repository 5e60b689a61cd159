//! Between unboxed numbers and the words of values.

use brevi_ir::{BinaryOp, CheckedOp, FloatCondition, Region, Type, Value, Width};
use brevi_runtime::value::encoding;
use brevi_runtime::{Float, Kind};

use super::memory::QUIET;
use super::{Boxed, Hold, Kinds, Node, NodeId, Range, Translator, helper};

impl Translator<'_> {
    /// The value's word, which the node keeps alive. A virtual object is allocated now.
    pub fn word(&mut self, id: NodeId) -> Value {
        match *self.node(id) {
            Node::Boxed(Boxed { word, .. })
            | Node::Int { word: Some(word), .. }
            | Node::Float { word: Some(word), .. } => word,
            Node::Bool(truth) => {
                let bit = self.b.bool_to_int(truth);
                let bit = self.b.binary_imm(BinaryOp::Shl, bit, encoding::TRUTH_SHIFT.into());
                self.b.binary_imm(BinaryOp::Or, bit, encoding::FALSE as i64)
            }
            Node::Int { value, range, .. } => self.box_int(id, value, range),
            Node::Wide(wide) => {
                let word = self.call_helper(helper!(box_wide), &[wide.low, wide.high], Some(Type::I64), QUIET);
                self.become_owned(id, word, Kinds::INTS, Hold::Owned)
            }
            Node::Float { value, .. } => self.box_float(id, value),
            Node::Virtual(..) => self.materialize(id),
        }
    }

    pub fn words(&mut self, ids: &[NodeId]) -> Vec<Value> {
        ids.iter().map(|&id| self.word(id)).collect()
    }

    /// Whether to exit, rather than allocate, when a number has no immediate form.
    fn expects_immediates(&self) -> bool {
        !self.is_merging && self.is_optimistic()
    }

    fn box_int(&mut self, id: NodeId, value: Value, range: Range) -> Value {
        let doubled = if !range.is_small() && self.expects_immediates() {
            let exit = self.guard_exit();
            self.b.checked(CheckedOp::Add, value, value, exit)
        } else {
            self.b.add(value, value)
        };
        let word = self.b.binary_imm(BinaryOp::Add, doubled, encoding::INT_TAG as i64);
        if range.is_small() || self.expects_immediates() {
            self.update(id, Node::Int { value, range: range.meet(Range::SMALL), word: Some(word) });
            return word;
        }
        let halved = self.b.binary_imm(BinaryOp::Sar, doubled, 1);
        let fits = self.b.eq(halved, value);
        let word = self.or_rarely(fits, word, |t| t.call_helper(helper!(box_int), &[value], Some(Type::I64), QUIET));
        self.become_owned(id, word, Kinds::INTS, Hold::Shared)
    }

    fn box_float(&mut self, id: NodeId, value: Value) -> Value {
        let bits = self.b.float_to_bits(value);
        let biased = self.b.binary_imm(BinaryOp::Add, bits, encoding::FLOAT_BIAS as i64);
        let word = self.b.binary_imm(BinaryOp::Rotl, biased, encoding::FLOAT_ROTATION.into());
        let conditions = [
            self.has_tag(word, encoding::FLOAT_MASK, encoding::FLOAT_TAG),
            self.b.fcmp(FloatCondition::Eq, value, value),
        ];
        if self.expects_immediates() {
            conditions.into_iter().for_each(|condition| self.guard(condition));
            self.update(id, Node::Float { value, word: Some(word) });
            return word;
        }
        let fits = self.b.and(conditions[0], conditions[1]);
        let word = self.or_rarely(fits, word, |t| t.call_helper(helper!(box_float), &[value], Some(Type::I64), QUIET));
        self.become_owned(id, word, Kinds::of(Kind::Float), Hold::Shared)
    }

    /// The node stays boxed from now on, so that a NaN keeps one identity.
    fn become_owned(&mut self, id: NodeId, word: Value, kinds: Kinds, hold: Hold) -> Value {
        self.note_effect();
        self.update(id, Node::Boxed(Boxed { word, kinds, hold, shape: None, constant: None }));
        word
    }

    pub(super) fn decode_float(&mut self, word: Value) -> Value {
        let biased = self.b.binary_imm(BinaryOp::Rotr, word, encoding::FLOAT_ROTATION.into());
        let bits = self.b.binary_imm(BinaryOp::Sub, biased, encoding::FLOAT_BIAS as i64);
        self.b.bits_to_float(bits)
    }

    /// A value that is known to be a float, a small int or a bool, as a float.
    pub fn real(&mut self, id: NodeId) -> Value {
        match *self.node(id) {
            Node::Float { value, .. } => value,
            Node::Boxed(Boxed { word, .. }) => {
                let is_boxed = self.is_object(word);
                let read = |t: &mut Self| t.b.load(Width::F64, word, Float::VALUE_OFFSET as i32, Region::IMMUTABLE);
                self.choose(is_boxed, read, |t| t.decode_float(word))
            }
            _ => {
                let (int, _) = self.int_parts(id);
                self.b.int_to_float(int)
            }
        }
    }
}
