//! Operators on instances: dispatch on their shapes, and direct calls of their special methods.

use brevi_bytecode::{BinaryOp, CompareOp};
use brevi_ir::IntCondition;
use brevi_runtime::interpreter::access::Route;
use brevi_runtime::interpreter::step::Mark;
use brevi_runtime::objects::object::OBJECT;
use brevi_runtime::value::encoding;
use brevi_runtime::{Class, Kind, Special, V, ops};

use crate::machine::{Flow, Kinds, NodeId, ShapeRef, Translator};

/// The most shapes or callees that one site is compiled for.
pub(super) const MOST_CASES: usize = 4;
const OBJECTS: Kinds = Kinds::any_of(&[Kind::Instance, Kind::Native]);

/// Translates an instruction in full generality.
pub(super) type Generic<'g, 'a> = &'g dyn Fn(&mut Translator<'a>) -> Flow<NodeId>;

impl<'a> Translator<'a> {
    /// The shapes that an operand has had, if they are few.
    pub(super) fn operand_shapes(&mut self, operand: u16, id: NodeId) -> Option<Vec<ShapeRef>> {
        if let Some(shape) = self.node(id).shape() {
            return Some(vec![shape]);
        }
        if !self.is_profiled() || self.step().has(Mark::Megamorphic) {
            return None;
        }
        let seen = self.step().accesses().filter(|access| access.route == Route::Operand && access.index == operand);
        // SAFETY: a recorded shape is alive, and assuming it keeps it so.
        let shapes: Vec<_> = seen
            .filter_map(|access| access.key.shape())
            .map(|shape| self.assume_shape(unsafe { shape.as_ref() }))
            .collect();
        (1..=MOST_CASES).contains(&shapes.len()).then_some(shapes)
    }

    /// Translates `case` once for each shape. Any other takes `otherwise`, or exits.
    pub(super) fn by_shape(
        &mut self,
        id: NodeId,
        shapes: &[ShapeRef],
        case: &dyn Fn(&mut Self, ShapeRef) -> Flow<NodeId>,
        otherwise: Option<Generic<'_, 'a>>,
    ) -> Flow<NodeId> {
        match (shapes, otherwise) {
            ([], Some(otherwise)) => otherwise(self),
            ([], None) => self.give_up(),
            (&[only], None) => self.guard_shape(id, only).and_then(|()| case(self, only)),
            (&[first, ref rest @ ..], _) => self.either(
                |t| t.split_on_shape(id, first),
                |t| case(t, first),
                |t| t.by_shape(id, rest, case, otherwise),
            ),
        }
    }

    /// As [`Self::by_shape`] for an operand that has only been an object of a few shapes; otherwise `generic`.
    fn by_operand_shape(
        &mut self,
        operand: u16,
        id: NodeId,
        seen: Kinds,
        case: &dyn Fn(&mut Self, ShapeRef) -> Flow<NodeId>,
        generic: Generic<'_, 'a>,
    ) -> Flow<NodeId> {
        match seen.is_within(OBJECTS).then(|| self.operand_shapes(operand, id)).flatten() {
            Some(shapes) => self.by_shape(id, &shapes, case, (!self.is_optimistic()).then_some(generic)),
            None => generic(self),
        }
    }

    /// Calls a special method of `args[0]`, which is this operand, where its result is the instruction's.
    pub(super) fn call_special(
        &mut self,
        operand: u16,
        seen: Kinds,
        special: Special,
        args: &[NodeId],
        generic: Generic<'_, 'a>,
    ) -> Flow<NodeId> {
        let case = |t: &mut Self, shape: ShapeRef| match method_of(shape.get().class(), special) {
            Some(method) => t.call_known(&method, args, None),
            None => generic(t),
        };
        self.by_operand_shape(operand, args[0], seen, &case, generic)
    }

    /// Calls a method that may decline. If it does, the interpreter tries the other operand.
    fn call_declinable(&mut self, method: &V, args: [NodeId; 2]) -> Flow<NodeId> {
        let result = self.call_known(method, &args, None)?;
        if self.kinds(result).has(Kind::Singleton) {
            self.state.outcome = Some(result);
            let word = self.word(result);
            let has_answered = self.b.icmp_imm(IntCondition::Ne, word, encoding::NOT_IMPLEMENTED as i64);
            self.guard(has_answered);
        }
        Ok(result)
    }

    /// Runs `then` once the right operand is known not to be of a subclass that would go first.
    fn unless_subclass(
        &mut self,
        class: &Class,
        right: NodeId,
        seen: Kinds,
        then: Generic<'_, 'a>,
        generic: Generic<'_, 'a>,
    ) -> Flow<NodeId> {
        if seen.is_within(Kinds::REALS) {
            self.guard_numbers(right, seen)?;
            return then(self);
        }
        if let Some(kind) =
            seen.first().filter(|_| seen.count() == 1 && !seen.overlaps(OBJECTS | Kinds::of(Kind::Singleton)))
        {
            self.guard_kind(right, kind)?;
            return then(self);
        }
        let case = |t: &mut Self, shape: ShapeRef| {
            let other = shape.get().class();
            if std::ptr::eq(other, class) || !other.is_subclass(class) { then(t) } else { generic(t) }
        };
        self.by_operand_shape(1, right, seen, &case, generic)
    }

    pub(super) fn call_operator(
        &mut self,
        op: BinaryOp,
        in_place: bool,
        [left, right]: [NodeId; 2],
        [first, second]: [Kinds; 2],
        generic: Generic<'_, 'a>,
    ) -> Flow<NodeId> {
        let operator = Special::operator(op);
        if !self.is_optimistic() {
            return generic(self);
        }
        if first.is_within(Kinds::REALS) {
            // A number declines anything that is not one.
            let case = |t: &mut Self, shape: ShapeRef| match python_method_of(shape.get().class(), operator.right) {
                Some(method) if shape.get().def().kind() == Kind::Instance => {
                    t.guard_numbers(left, first)?;
                    t.call_declinable(&method, [right, left])
                }
                _ => generic(t),
            };
            return self.by_operand_shape(1, right, second, &case, generic);
        }
        let case = |t: &mut Self, shape: ShapeRef| {
            let class = shape.get().class();
            let is_augmented = in_place && class.special(operator.in_place).is_some();
            match python_method_of(class, if is_augmented { operator.in_place } else { operator.left }) {
                Some(method) if is_augmented => t.call_declinable(&method, [left, right]),
                Some(method) => {
                    t.unless_subclass(class, right, second, &|t| t.call_declinable(&method, [left, right]), generic)
                }
                None => generic(t),
            }
        };
        self.by_operand_shape(0, left, first, &case, generic)
    }

    pub(super) fn call_comparison(
        &mut self,
        op: CompareOp,
        [left, right]: [NodeId; 2],
        [first, second]: [Kinds; 2],
        generic: Generic<'_, 'a>,
    ) -> Flow<NodeId> {
        let by_identity = |class: &Class| class.inherits(Special::Eq, &OBJECT) && class.inherits(Special::Ne, &OBJECT);
        let case = |t: &mut Self, shape: ShapeRef| {
            let class = shape.get().class();
            if let Some(method) = python_method_of(class, Special::comparison(op).0).filter(|_| t.is_optimistic()) {
                return t.unless_subclass(
                    class,
                    right,
                    second,
                    &|t| t.call_declinable(&method, [left, right]),
                    generic,
                );
            }
            if !matches!(op, CompareOp::Eq | CompareOp::Ne) || !by_identity(class) {
                return generic(t);
            }
            let identity = |t: &mut Self, other: ShapeRef| {
                if !by_identity(other.get().class()) {
                    return generic(t);
                }
                let is_same = t.is_same(left, right);
                Ok(t.bool_or_negation(is_same, op == CompareOp::Eq))
            };
            t.by_operand_shape(1, right, second, &identity, generic)
        };
        self.by_operand_shape(0, left, first, &case, generic)
    }
}

fn method_of(class: &Class, special: Special) -> Option<V> {
    class.special(special).filter(ops::takes_receiver)
}

fn python_method_of(class: &Class, special: Special) -> Option<V> {
    class.special(special).filter(|method| method.kind() == Kind::Function)
}
