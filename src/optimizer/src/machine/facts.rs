//! The tests that narrow what is known of a value, as guards and as forks.

use brevi_ir::{BinaryOp, IntCondition, Region, Value, Width};
use brevi_runtime::interpreter::step::Mark;
use brevi_runtime::tier::Link;
use brevi_runtime::value::encoding;
use brevi_runtime::{Header, Kind};

use super::memory::regions;
use super::{Dead, Flow, Hold, Kinds, Node, NodeId, Path, Range, ShapeRef, Translator, Wide};

impl Translator<'_> {
    /// The kinds to compile an operand for: those that it is known to have, and of them, those that it has had.
    /// An instruction that has never run is not compiled.
    pub fn seen(&mut self, operand: usize, id: NodeId) -> Flow<Kinds> {
        match self.expected(operand, id) {
            _ if self.step().has(Mark::Unpredictable) => Ok(Kinds::ANY),
            kinds if kinds.count() > 1 && self.is_profiled() && self.step().kinds()[operand] == 0 => self.give_up(),
            kinds => Ok(kinds),
        }
    }

    /// As [`Self::seen`], for a profile that may be incomplete: with nothing to go on, the kinds that are known.
    pub fn expected(&self, operand: usize, id: NodeId) -> Kinds {
        let known = if matches!(self.node(id), Node::Int { .. }) {
            Kinds::of(Kind::SmallInt)
        } else {
            self.kinds(id) - Kinds::UNBOUND
        };
        let is_open = known.count() > 1 && self.is_profiled() && !matches!(self.node(id), Node::Virtual(..));
        Some(Kinds(self.step().kinds()[operand]) & known)
            .filter(|&seen| is_open && seen != Kinds::NOTHING)
            .unwrap_or(known)
    }

    /// Whether the value has one of these kinds. It exits unless the value's kind determines its class.
    pub fn has_kind_among(&mut self, id: NodeId, wanted: Kinds) -> Value {
        let word = self.word(id);
        self.checkpoint();
        let is_object = self.is_object(word);
        let of_object = |t: &mut Self| {
            let kind = t.b.load(Width::U8, word, Header::EXACT_KIND_OFFSET as i32, Region::IMMUTABLE);
            let [is_telling, is_wanted] = [Kinds::WITH_ONE_CLASS, wanted].map(|kinds| {
                let mask = t.b.iconst(kinds.0.into());
                let shifted = t.b.shr(mask, kind);
                t.has_tag(shifted, 1, 1)
            });
            t.guard(is_telling);
            is_wanted
        };
        self.choose(is_object, of_object, |t| {
            let tags =
                [Kind::SmallInt, Kind::Float, Kind::Bool, Kind::None].into_iter().filter(|&kind| wanted.has(kind));
            let none = t.b.bconst(false);
            tags.fold(none, |any, kind| {
                let has_tag = t.has_immediate_kind(word, kind);
                t.b.or(any, has_tag)
            })
        })
    }

    fn has_immediate_kind(&mut self, word: Value, kind: Kind) -> Value {
        match kind {
            Kind::SmallInt => self.has_tag(word, encoding::INT_TAG, encoding::INT_TAG),
            Kind::Float => self.has_tag(word, encoding::FLOAT_MASK, encoding::FLOAT_TAG),
            Kind::Bool => self.has_tag(word, !(1 << encoding::TRUTH_SHIFT), encoding::FALSE),
            _ => self.is_word(word, encoding::NONE),
        }
    }

    /// Records that the value has one of these kinds, and unboxes it if that is free.
    pub fn narrow(&mut self, id: NodeId, kinds: Kinds) {
        let Node::Boxed(mut boxed) = *self.node(id) else { return };
        boxed.kinds = boxed.kinds & kinds;
        if boxed.kinds.is_within(Kinds::IMMEDIATE) {
            boxed.hold = Hold::Kept;
        }
        let node = if boxed.kinds.is(Kind::SmallInt) {
            Node::Int {
                value: self.b.binary_imm(BinaryOp::Sar, boxed.word, 1),
                range: Range::SMALL,
                word: Some(boxed.word),
            }
        } else if boxed.kinds.is(Kind::Bool) {
            Node::Bool(self.b.icmp_imm(IntCondition::Eq, boxed.word, encoding::TRUE as i64))
        } else {
            Node::Boxed(boxed)
        };
        self.update(id, node);
    }

    pub fn narrow_range(&mut self, id: NodeId, bounds: Range) {
        if let Node::Int { value, range, word } = *self.node(id) {
            self.update(id, Node::Int { value, range: range.meet(bounds), word });
        }
    }

    pub fn has_tag(&mut self, word: Value, mask: u64, tag: u64) -> Value {
        let bits = self.b.binary_imm(BinaryOp::And, word, mask as i64);
        if mask == tag && mask.is_power_of_two() {
            return self.b.icmp_imm(IntCondition::Ne, bits, 0);
        }
        self.b.icmp_imm(IntCondition::Eq, bits, tag as i64)
    }

    pub fn is_object(&mut self, word: Value) -> Value {
        self.has_tag(word, encoding::POINTER_MASK, 0)
    }

    pub fn is_word(&mut self, word: Value, bits: u64) -> Value {
        self.b.icmp_imm(IntCondition::Eq, word, bits as i64)
    }

    fn has_exact_kind(&mut self, object: Value, kind: Kind) -> Value {
        let own = self.b.load(Width::U8, object, Header::EXACT_KIND_OFFSET as i32, Region::IMMUTABLE);
        self.b.icmp_imm(IntCondition::Eq, own, kind as i64)
    }

    /// Goes on only if the value has this kind. `fail` gets each condition that must hold.
    pub fn require_kind(&mut self, id: NodeId, kind: Kind, fail: &mut dyn FnMut(&mut Self, Value)) -> Flow<()> {
        let boxed = match *self.node(id) {
            Node::Boxed(boxed) if boxed.kinds.has(kind) => boxed,
            Node::Int { .. } if kind == Kind::SmallInt => return Ok(()),
            Node::Wide(Wide { low, high, .. }) if kind == Kind::SmallInt => {
                let top = self.b.binary_imm(BinaryOp::Shr, low, Range::SMALL.high.count_ones().into());
                let excess = self.b.or(top, high);
                let is_small = self.b.icmp_imm(IntCondition::Eq, excess, 0);
                fail(self, is_small);
                self.update(id, Node::Int { value: low, range: Range { low: 0, ..Range::SMALL }, word: None });
                return Ok(());
            }
            Node::Wide(_) if kind == Kind::Int => {
                self.word(id);
                return self.require_kind(id, kind, fail);
            }
            ref other if other.kinds().is(kind) => return Ok(()),
            _ => return self.never(fail),
        };
        let word = boxed.word;
        let condition = match kind {
            Kind::Float if self.is_optimistic() && boxed.constant.is_none() => {
                let is_immediate = self.has_immediate_kind(word, kind);
                fail(self, is_immediate);
                let value = self.decode_float(word);
                self.update(id, Node::Float { value, word: Some(word) });
                return Ok(());
            }
            _ if boxed.kinds.is(kind) => self.b.bconst(true),
            Kind::SmallInt | Kind::Bool | Kind::None => self.has_immediate_kind(word, kind),
            Kind::Float => {
                let is_object = self.is_object(word);
                self.choose(is_object, |t| t.has_exact_kind(word, kind), |t| t.has_immediate_kind(word, kind))
            }
            _ => {
                self.require_object(id, fail);
                self.has_exact_kind(word, kind)
            }
        };
        fail(self, condition);
        self.narrow(id, Kinds::of(kind));
        Ok(())
    }

    fn never(&mut self, fail: &mut dyn FnMut(&mut Self, Value)) -> Flow<()> {
        let never = self.b.bconst(false);
        fail(self, never);
        Err(Dead)
    }

    fn require_object(&mut self, id: NodeId, fail: &mut dyn FnMut(&mut Self, Value)) {
        if self.kinds(id).overlaps(Kinds::MAYBE_IMMEDIATE) {
            let word = self.word(id);
            let is_object = self.is_object(word);
            fail(self, is_object);
        }
    }

    /// Goes on only if the value has this shape. The kind is enough for the commonest builtin classes.
    fn require_shape(&mut self, id: NodeId, shape: ShapeRef, fail: &mut dyn FnMut(&mut Self, Value)) -> Flow<()> {
        let kind = shape.get().exact_kind();
        match kind {
            Kind::Str | Kind::Bytes | Kind::ByteArray | Kind::Tuple | Kind::List | Kind::Dict | Kind::Float => {
                return self.require_kind(id, kind, fail);
            }
            Kind::Int if self.kinds(id).is_within(Kinds::INTS) => return Ok(()),
            Kind::Int => {
                let word = self.word(id);
                let is_object = self.is_object(word);
                let is_int = self.choose(
                    is_object,
                    |t| t.has_exact_kind(word, kind),
                    |t| t.has_immediate_kind(word, Kind::SmallInt),
                );
                fail(self, is_int);
                self.narrow(id, Kinds::INTS);
                return Ok(());
            }
            _ if self.node(id).shape() == Some(shape) => return Ok(()),
            _ if self.node(id).shape().is_some() || !self.kinds(id).has(kind) => return self.never(fail),
            _ => {}
        }
        self.require_object(id, fail);
        let word = self.word(id);
        let (own, wanted) = (
            self.b.load(Width::I64, word, Header::SHAPE_OFFSET as i32, regions::SHAPE),
            self.link(Link::shape(shape.get())),
        );
        let is_same = self.b.eq(own, wanted);
        fail(self, is_same);
        self.narrow(id, Kinds::of(kind));
        self.update_boxed(id, |boxed| boxed.shape = Some(shape));
        Ok(())
    }

    pub fn guard_kind(&mut self, id: NodeId, kind: Kind) -> Flow<()> {
        self.require_kind(id, kind, &mut Self::guard).or_else(|Dead| self.give_up())
    }

    pub fn guard_shape(&mut self, id: NodeId, shape: ShapeRef) -> Flow<()> {
        self.require_shape(id, shape, &mut Self::guard).or_else(|Dead| self.give_up())
    }

    /// The paths on which the value has this kind, and has not.
    pub fn split_on_kind(&mut self, id: NodeId, kind: Kind) -> [Option<Path>; 2] {
        let [with, without] = self.split_by(|t, fail| t.require_kind(id, kind, fail));
        let without = without.map(|path| {
            self.resume(path);
            // An optimistic test for a float passes over the boxed ones.
            self.narrow(id, (Kinds::ANY - Kinds::of(kind)) | Kinds::of(Kind::Float) | Kinds::UNBOUND);
            self.suspend()
        });
        [with, without]
    }

    pub fn split_on_shape(&mut self, id: NodeId, shape: ShapeRef) -> [Option<Path>; 2] {
        // Both paths must agree on whether the object exists.
        if matches!(self.node(id), Node::Virtual(..)) && self.node(id).shape().is_none() {
            self.word(id);
        }
        self.split_by(|t, fail| t.require_shape(id, shape, fail))
    }

    /// Translates `case` once for each of the kinds, with the value narrowed to it. Any other kind exits.
    pub fn by_kind(
        &mut self,
        id: NodeId,
        kinds: Kinds,
        case: &dyn Fn(&mut Self, Kind) -> Flow<NodeId>,
    ) -> Flow<NodeId> {
        let Some(first) = kinds.first() else { return self.give_up() };
        let rest = kinds - Kinds::of(first);
        if rest == Kinds::NOTHING {
            self.guard_kind(id, first)?;
            return case(self, first);
        }
        self.either(|t| t.split_on_kind(id, first), |t| case(t, first), |t| t.by_kind(id, rest, case))
    }

    /// An operand that has been a small int or a bool.
    pub fn guard_int(&mut self, id: NodeId) -> Flow<(Value, Range)> {
        self.guard_kind(id, if self.kinds(id).is(Kind::Bool) { Kind::Bool } else { Kind::SmallInt })?;
        Ok(self.int_parts(id))
    }

    /// The value is known to be a small int or a bool.
    pub fn int_parts(&mut self, id: NodeId) -> (Value, Range) {
        match *self.node(id) {
            Node::Int { value, range, .. } => (value, range),
            Node::Bool(truth) => (self.b.bool_to_int(truth), Range { low: 0, high: 1 }),
            ref other => unreachable!("{other:?} is not an unboxed int"),
        }
    }

    /// Exits unless the int is within the bounds.
    pub fn guard_range(&mut self, id: NodeId, bounds: Range) -> (Value, Range) {
        let (value, range) = self.int_parts(id);
        if !range.is_within(bounds) {
            let is_within = if range.high <= bounds.high {
                self.b.icmp_imm(IntCondition::Ge, value, bounds.low)
            } else {
                let offset = self.b.binary_imm(BinaryOp::Sub, value, bounds.low);
                self.b.icmp_imm(IntCondition::ULe, offset, bounds.high.wrapping_sub(bounds.low))
            };
            self.guard(is_within);
            self.narrow_range(id, bounds);
        }
        (value, range.meet(bounds))
    }

    /// Exits if the value is the unbound marker.
    pub fn guard_bound(&mut self, id: NodeId) -> Flow<()> {
        if id == NodeId::UNBOUND {
            return self.give_up();
        }
        if self.kinds(id).overlaps(Kinds::UNBOUND) {
            let word = self.word(id);
            let is_bound = self.b.icmp_imm(IntCondition::Ne, word, encoding::UNBOUND as i64);
            self.guard(is_bound);
            self.narrow(id, Kinds::ANY);
        }
        Ok(())
    }
}
