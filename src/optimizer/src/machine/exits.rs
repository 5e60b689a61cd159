//! Guards, the snapshots that they exit to, and calls that can run Python code.

use std::mem::offset_of;
use std::rc::Rc;

use brevi_ir::{BinaryOp, Effects, Exit, IntCondition, Region, Type, Value, Width};
use brevi_runtime::interpreter::Activation;
use brevi_runtime::tier::{Cause, FrameState, Group, Helper, Recipe, Snapshot, Speculation, Start, ValueIndex};
use brevi_runtime::vm::Vm;
use rustc_hash::FxHashMap;

use super::memory::{QUIET, WORD};
use super::{Boxed, Dead, Flow, Hold, Kinds, Node, NodeId, Translator, helper};

/// A snapshot in the making.
#[derive(Default)]
struct Description {
    recipes: Vec<Recipe>,
    words: Vec<Value>,
    indices: FxHashMap<NodeId, ValueIndex>,
}

impl Translator<'_> {
    fn describe(&self, id: NodeId, description: &mut Description) -> ValueIndex {
        if let Some(&index) = description.indices.get(&id) {
            return index;
        }
        let (recipe, word) = match *self.node(id) {
            Node::Boxed(Boxed { constant: Some(bits), hold: Hold::Kept, .. }) => (Recipe::Constant(bits), None),
            Node::Boxed(Boxed { word, hold, .. }) => (Recipe::Word { is_owned: hold.is_owning() }, Some(word)),
            Node::Int { value, .. } => (Recipe::Int, Some(value)),
            Node::Wide(wide) => {
                description.words.push(wide.low);
                (Recipe::Wide, Some(wide.high))
            }
            Node::Float { value, .. } => (Recipe::Float, Some(value)),
            Node::Bool(value) => (Recipe::Bool, Some(value)),
            Node::Virtual(blueprint, ref fields) => (
                Recipe::Virtual(blueprint, fields.iter().map(|&field| self.describe(field, description)).collect()),
                None,
            ),
        };
        description.words.extend(word);
        description.recipes.push(recipe);
        description.indices.insert(id, description.recipes.len() as ValueIndex - 1);
        description.recipes.len() as ValueIndex - 1
    }

    /// The state exactly as it is now.
    fn snapshot(&mut self) -> brevi_ir::State {
        let mut description = Description { words: vec![self.depth], ..Description::default() };
        let mut describe = |id: NodeId| self.describe(id, &mut description);
        let frames = (self.state.frames.iter())
            .map(|frame| FrameState {
                unit: frame.unit,
                function: describe(frame.function),
                at: frame.at,
                registers: frame.registers.iter().map(|&id| describe(id)).collect(),
                constructing: (frame.constructing != NodeId::UNBOUND).then(|| describe(frame.constructing)),
            })
            .collect();
        let outcome = self.state.outcome.map(&mut describe);
        for (&id, _) in
            self.state.nodes.iter().filter(|(_, node)| matches!(node, Node::Boxed(boxed) if boxed.hold.is_owning()))
        {
            describe(id);
        }
        self.add_state(Rc::new(Snapshot { values: description.recipes, frames, outcome }), description.words)
    }

    fn add_state(&mut self, snapshot: Rc<Snapshot>, words: Vec<Value>) -> brevi_ir::State {
        self.group.snapshots.push(snapshot);
        self.b.state(words)
    }

    /// A state that the interpreter can go on from. Guards share one for as long as the code has had no effect, since
    /// the interpreter can simply do the work in between again.
    pub fn checkpoint(&mut self) -> brevi_ir::State {
        if self.state.checkpoint.is_none() {
            self.state.checkpoint = Some((self.snapshot(), 0));
        }
        self.state.checkpoint.expect("it was just set").0
    }

    /// The code has changed memory or what it owns, so earlier states no longer describe it.
    pub fn note_effect(&mut self) {
        self.state.checkpoint = None;
    }

    /// An old checkpoint keeps old values alive, so it is given up after a while.
    pub(super) fn age_checkpoint(&mut self) {
        const OLDEST: u32 = 16;
        self.state.checkpoint =
            self.state.checkpoint.map(|(state, age)| (state, age + 1)).filter(|&(_, age)| age < OLDEST);
    }

    fn exit(&mut self, cause: Cause) -> Exit {
        Exit { state: self.checkpoint(), reason: self.reason(cause) }
    }

    pub fn guard_exit(&mut self) -> Exit {
        self.exit(Cause::Guard)
    }

    /// Exits unless the condition holds.
    pub fn guard(&mut self, condition: Value) {
        if self.b.as_bool_constant(condition) == Some(true) {
            return;
        }
        let exit = self.guard_exit();
        self.b.guard(condition, true, exit);
        self.stress(exit);
    }

    /// Under stress, takes the exit every so often.
    pub(super) fn stress(&mut self, exit: Exit) {
        if self.request.is_stressed {
            let survives = self.call_helper(helper!(survives_stress), &[], Some(Type::I64), QUIET);
            let survives = self.b.icmp_imm(IntCondition::Ne, survives, 0);
            self.b.guard(survives, true, exit);
        }
    }

    /// Exits unless the condition holds, without counting it against the code.
    pub fn hand_over_unless(&mut self, condition: Value) {
        let exit = self.exit(Cause::Handover);
        self.b.guard(condition, true, exit);
    }

    /// Ends a path that is not expected to run.
    pub fn give_up<T>(&mut self) -> Flow<T> {
        let exit = self.guard_exit();
        self.b.exit(exit);
        Err(Dead)
    }

    /// Ends a path at an instruction that is left to the interpreter.
    pub fn hand_over<T>(&mut self) -> Flow<T> {
        self.note_effect();
        let exit = self.exit(Cause::Handover);
        self.b.exit(exit);
        Err(Dead)
    }

    fn may_stay(&mut self) -> Value {
        let record = self.b.record_address();
        let table = self.b.load(Width::U8, record, offset_of!(Activation, table) as i32, Region::VOLATILE);
        self.has_tag(table, 1, 0)
    }

    /// At the start of an instruction: lets the finalisers run that the last one's releases have put off.
    pub(super) fn leave_if_told(&mut self) {
        if std::mem::take(&mut self.state.may_have_to_leave) {
            let may_stay = self.may_stay();
            self.hand_over_unless(may_stay);
        }
    }

    /// Makes the group's frames visible. Code that calls nothing never pays for this.
    fn link_record(&mut self) {
        let frames = self.state.frames.len();
        if self.state.linked_frames.is_none() {
            let record = self.b.record_address();
            self.store_vm(offset_of!(Vm, thread.top), record);
        }
        if self.state.linked_frames != Some(frames) {
            let own = frames - usize::from(self.request.start != Start::Function);
            let depth = self.b.binary_imm(BinaryOp::Add, self.depth, own as i64);
            self.store_vm(offset_of!(Vm, thread.depth), depth);
        }
    }

    pub(super) fn unlink_record(&mut self) {
        if self.state.may_be_linked {
            let record = self.b.record_address();
            let back = self.load(record, offset_of!(Activation, back), Region::VOLATILE);
            self.store_vm(offset_of!(Vm, thread.top), back);
            self.store_vm(offset_of!(Vm, thread.depth), self.depth);
        }
    }

    /// Where to go when a call made in `state` gives `result` and the code cannot go on.
    fn exit_after_call(&mut self, state: brevi_ir::State, result: Value) -> Exit {
        let words = self.b.function.states[state].iter().copied().chain([result]).collect();
        let snapshot = self.group.snapshots[state.as_u32() as usize].clone();
        Exit { state: self.add_state(snapshot, words), reason: self.reason(Cause::Call) }
    }

    fn result_of_call(&mut self, result: Value, kinds: Kinds) -> NodeId {
        self.note_effect();
        let node = self.boxed(result, kinds, Hold::Owned);
        self.state.outcome = Some(node);
        node
    }

    /// A call that performs the current instruction and may do anything. `borrowed` are the values that it is lent.
    pub fn call_python(&mut self, target: Value, args: &[Value], borrowed: &[NodeId], kinds: Kinds) -> NodeId {
        self.protect_borrowed(borrowed);
        self.link_record();
        (self.state.linked_frames, self.state.may_be_linked) = (Some(self.state.frames.len()), true);
        let state = self.snapshot();
        let result = self.b.call(target, args, Some(Type::I64), Effects::ANY, Some(state));
        let exit = self.exit_after_call(state, result);
        for condition in [self.b.icmp_imm(IntCondition::Ne, result, 0), self.may_stay()] {
            self.b.guard(condition, true, exit);
        }
        self.state.may_have_to_leave = false;
        self.forget_shapes(|_| true);
        self.result_of_call(result, kinds)
    }

    /// As [`Self::call_python`] for a helper, whose arguments are `leading` and then the values.
    pub fn perform(&mut self, helper: Helper, leading: &[Value], values: &[NodeId], kinds: Kinds) -> NodeId {
        let args: Vec<_> = leading.iter().copied().chain(self.words(values)).collect();
        let target = self.helper(helper);
        self.call_python(target, &args, values, kinds)
    }

    /// A call that performs the current instruction, and may raise, but runs no Python code and drops nothing.
    pub fn call_quietly(&mut self, target: Value, args: &[Value], effects: Effects, kinds: Kinds) -> NodeId {
        let state = self.snapshot();
        let result = self.b.call(target, args, Some(Type::I64), effects, None);
        let null = self.b.iconst(0);
        let (exit, has_result) = (self.exit_after_call(state, null), self.b.ne(result, null));
        self.b.guard(has_result, true, exit);
        self.result_of_call(result, kinds)
    }

    pub fn forget_shapes(&mut self, is_stale: impl Fn(super::ShapeRef) -> bool) {
        for node in self.state.nodes.values_mut() {
            if let Node::Boxed(boxed) = node {
                boxed.shape.take_if(|&mut shape| is_stale(shape));
            }
        }
    }

    /// At a backward jump. The helper makes the code leave if anything has run, so nothing known is lost here.
    pub fn poll(&mut self) {
        let waiting = self.load_vm(Width::U32, offset_of!(Vm, interrupts));
        let is_waiting = self.b.icmp_imm(IntCondition::Ne, waiting, 0);
        self.when(is_waiting, true, |t| {
            t.link_record();
            let (state, target, record) = (t.snapshot(), t.helper(helper!(poll)), t.b.record_address());
            let result = t.b.call(target, &[record], Some(Type::I64), QUIET, Some(state));
            let (exit, may_stay) = (t.exit_after_call(state, result), t.may_stay());
            t.b.guard(may_stay, true, exit);
        });
        (self.state.linked_frames, self.state.may_be_linked) = (None, true);
        self.burn_fuel();
    }

    /// Provisional code counts its entries and iterations, and retires when it has had its share.
    pub(super) fn burn_fuel(&mut self) {
        if self.request.speculation == Speculation::Provisional {
            let table = self.b.param(0);
            let fuel = self.load(table, Group::FUEL_WORD * WORD, Region::VOLATILE);
            let fuel = self.b.binary_imm(BinaryOp::Sub, fuel, 1);
            self.b.store(Width::I64, table, (Group::FUEL_WORD * WORD) as i32, Region::VOLATILE, fuel);
            let (has_fuel, exit) = (self.b.icmp_imm(IntCondition::Gt, fuel, 0), self.exit(Cause::Retired));
            self.b.guard(has_fuel, true, exit);
        }
    }
}
