//! Turns frame states into stores to the activation's [`record`], and exits into calls of the exit routine.
//!
//! A value that a call's state names, or that a loop's states name and the loop does not define, is *resident*: it
//! has a slot of its own, so a store that dominates a later state serves that state too. Any other value is stored
//! only on the way out, and all states share the slots for those.

use cranelift_entity::{EntitySet, PrimaryMap, SecondaryMap};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::loops::insert_preheaders;
use crate::{
    Block, BlockData, Call, Cfg, Edge, Effects, Exit, Function, Loops, Op, Place, Region, State, Terminator, Type,
    UnaryOp, Value, Visit, Width, link, record,
};

/// Where the values of each state are, in order. A state that the code does not use has none.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Layout {
    pub states: PrimaryMap<State, Vec<Location>>,
}

/// A float is kept as its bits, and a `Bool` as the word 0 or 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Location {
    /// An offset in words from the start of the record.
    Slot(u32),
    Constant(u64),
}

impl Layout {
    /// The locations for the number in word [`record::STATE`] of a record.
    pub fn locations(&self, state: u64) -> &[Location] {
        &self.states[State::from_u32(state as u32)]
    }
}

/// Afterwards the function has no states, guards, checked operations or exits, and is ready for a back end.
pub fn lower_states(function: &mut Function) -> Layout {
    let (cfg, loops) = insert_preheaders(function);
    spread_coldness(function, &cfg);
    let before_loops = plan_stores_before_loops(function, &cfg, &loops);
    let layout = assign_slots(function, &cfg, &before_loops);
    let mut lowering = Lowering {
        function,
        layout: &layout,
        stored: EntitySet::new(),
        store_log: Vec::new(),
        exits: FxHashMap::default(),
        exit_call: None,
    };
    let mut scopes = Vec::new();
    for visit in cfg.dominator_walk() {
        match visit {
            Visit::Enter(block) => {
                scopes.push(lowering.store_log.len());
                lowering.block(block, &before_loops[block]);
            }
            Visit::Leave => {
                for value in lowering.store_log.drain(scopes.pop().expect("the walk is balanced")..) {
                    lowering.stored.remove(value);
                }
            }
        }
    }
    function.states.clear();
    function.state_names.clear();
    layout
}

/// Marks blocks that exit, or that only cold blocks enter.
fn spread_coldness(function: &mut Function, cfg: &Cfg) {
    function.blocks[Function::ENTRY].cold = false;
    for &block in &cfg.order()[1..] {
        let mut entries = cfg.predecessors(block).iter().filter(|&&from| !cfg.dominates(block, from));
        let only_cold_entries = entries.all(|&from| function.blocks[from].cold);
        let data = &mut function.blocks[block];
        data.cold |= only_cold_entries || matches!(data.terminator, Terminator::Exit(_));
    }
}

/// By preheader: positions in states of the values to store there, so that they need no register in the loop.
type StoresBeforeLoops = SecondaryMap<Block, Vec<(State, usize)>>;

fn plan_stores_before_loops(function: &Function, cfg: &Cfg, loops: &Loops) -> StoresBeforeLoops {
    let homes = function.homes();
    let mut plan = StoresBeforeLoops::new();
    let mut seen_states = FxHashSet::default();
    let mut seen_values = FxHashSet::default();
    // A cold way out of a loop is not part of it, yet keeps values alive all through it.
    let mut anchors = SecondaryMap::with_default(Function::ENTRY);
    for &block in cfg.order() {
        let leads_out = function.blocks[block].cold && loops.around(block).next().is_none();
        let anchor = cfg.idom(block).filter(|_| leads_out).map_or(block, |idom| anchors[idom]);
        anchors[block] = anchor;
        let Some(innermost) = loops.around(anchor).next() else { continue };
        for state in function.states_in(block).filter(|&state| seen_states.insert((state, innermost))) {
            for (index, &value) in function.states[state].iter().enumerate() {
                if let Some(home) = homes[value].expand()
                    && seen_values.insert((value, innermost))
                    && let Some(preheader) = loops.outermost_preheader(cfg, anchor, &[home])
                {
                    plan[preheader].push((state, index));
                }
            }
        }
    }
    plan
}

fn assign_slots(function: &mut Function, cfg: &Cfg, before_loops: &StoresBeforeLoops) -> Layout {
    let mut resident = SecondaryMap::<Value, Option<u32>>::new();
    let mut first_shared = record::FIRST_SLOT;
    let mut used = EntitySet::new();
    for &block in cfg.order() {
        used.extend(function.states_in(block));
        let ops = function.blocks[block].body.iter().map(|&value| function.op(value));
        let at_calls = ops.filter(|op| matches!(op, Op::Call(_))).filter_map(Op::state);
        let at_end = before_loops[block].iter().map(|&(state, index)| &function.states[state][index]);
        for &value in at_calls.flat_map(|state| &function.states[state]).chain(at_end) {
            if resident[value].is_none() && function.as_constant(value).is_none() {
                resident[value] = Some(first_shared);
                first_shared += 1;
            }
        }
    }

    let mut layout = Layout::default();
    let mut shared = FxHashMap::default();
    let mut words = first_shared;
    for (state, values) in &function.states {
        shared.clear();
        let locate = |&value: &Value| match function.as_constant(value) {
            Some(bits) => Location::Constant(bits),
            None => Location::Slot(resident[value].unwrap_or_else(|| {
                let next = first_shared + shared.len() as u32;
                *shared.entry(value).or_insert(next)
            })),
        };
        layout.states.push(if used.contains(state) { values.iter().map(locate).collect() } else { Vec::new() });
        words = words.max(first_shared + shared.len() as u32);
    }
    function.record_words = words;
    layout
}

struct Lowering<'a> {
    function: &'a mut Function,
    layout: &'a Layout,
    /// The values that a dominating store has put in their slots, and the order in which it happened.
    stored: EntitySet<Value>,
    store_log: Vec<Value>,
    /// The block for a state and its missing values. It takes the reason.
    exits: FxHashMap<(State, Vec<(u32, Value)>), Block>,
    /// The block that calls the exit routine. It takes the reason.
    exit_call: Option<Block>,
}

impl Lowering<'_> {
    fn block(&mut self, mut block: Block, stores_at_end: &[(State, usize)]) {
        let terminator = std::mem::take(&mut self.function.blocks[block].terminator);
        for value in std::mem::take(&mut self.function.blocks[block].body) {
            match self.function.values[value].op {
                Op::Guard { condition, expect, exit } => block = self.guard(block, condition, expect, exit),
                Op::Checked { op, a, b, exit } => {
                    let overflows = self.function.append(block, Op::Binary(op.overflows(), a, b));
                    self.function.values[value].op = Op::Binary(op.wrapping(), a, b);
                    self.function.blocks[block].body.push(value);
                    block = self.guard(block, overflows, false, exit);
                }
                Op::Call(ref mut call) => {
                    if let Some(state) = call.state.take() {
                        (0..self.layout.states[state].len()).for_each(|index| self.store_once(block, state, index));
                        self.store_state_id(block, state);
                    }
                    self.function.blocks[block].body.push(value);
                }
                _ => self.function.blocks[block].body.push(value),
            }
        }
        stores_at_end.iter().for_each(|&(state, index)| self.store_once(block, state, index));
        self.function.blocks[block].terminator = match terminator {
            Terminator::Exit(exit) => Terminator::Jump(self.exit_edge(exit)),
            other => other,
        };
    }

    /// Ends `block` with a branch, and returns the block in which the code goes on.
    fn guard(&mut self, block: Block, condition: Value, expect: bool, exit: Exit) -> Block {
        let cold = self.function.blocks[block].cold;
        let next = self.function.blocks.push(BlockData { cold, ..BlockData::default() });
        let (stay, leave) = (Edge::new(next, &[]), self.exit_edge(exit));
        let edges = if expect { [stay, leave] } else { [leave, stay] };
        self.function.blocks[block].terminator = Terminator::Branch(condition, edges);
        next
    }

    fn exit_edge(&mut self, Exit { state, reason }: Exit) -> Edge {
        let indices = 0..self.layout.states[state].len();
        let mut missing: Vec<_> = indices.filter_map(|index| self.missing(state, index)).collect();
        missing.sort_unstable();
        missing.dedup();
        let key = (state, missing);
        let block = self.exits.get(&key).copied().unwrap_or_else(|| {
            let (block, reason) = self.block_taking_reason();
            key.1.iter().for_each(|&(slot, value)| self.store(block, slot, value));
            self.store_state_id(block, state);
            self.function.blocks[block].terminator = Terminator::Jump(Edge::new(self.exit_call(), &[reason]));
            self.exits.insert(key, block);
            block
        });
        Edge::new(block, &[self.function.int(reason.into())])
    }

    fn exit_call(&mut self) -> Block {
        if let Some(block) = self.exit_call {
            return block;
        }
        let (block, reason) = self.block_taking_reason();
        let call = Call {
            target: self.function.floating(Op::Link(link::EXIT), Type::I64),
            args: [self.function.floating(Op::RecordAddress, Type::I64), reason].into_iter().collect(),
            result: Some(self.function.result),
            effects: Effects::ANY,
            state: None,
        };
        let result = self.function.append(block, Op::Call(Box::new(call)));
        self.function.blocks[block].terminator = Terminator::Return(result);
        *self.exit_call.insert(block)
    }

    fn block_taking_reason(&mut self) -> (Block, Value) {
        let block = self.function.blocks.push(BlockData { cold: true, ..BlockData::default() });
        (block, self.function.add_param(block, Type::I64))
    }

    /// The slot and the value at a position in a state, if it is yet to be stored.
    fn missing(&self, state: State, index: usize) -> Option<(u32, Value)> {
        let value = self.function.states[state][index];
        match self.layout.states[state][index] {
            Location::Slot(slot) if !self.stored.contains(value) => Some((slot, value)),
            _ => None,
        }
    }

    fn store_once(&mut self, block: Block, state: State, index: usize) {
        if let Some((slot, value)) = self.missing(state, index) {
            self.store(block, slot, value);
            self.stored.insert(value);
            self.store_log.push(value);
        }
    }

    fn store_state_id(&mut self, block: Block, state: State) {
        let id = self.function.int(state.as_u32().into());
        self.store(block, record::STATE, id);
    }

    fn store(&mut self, block: Block, slot: u32, value: Value) {
        let (width, word) = match self.function.ty(value) {
            Type::I64 => (Width::I64, value),
            Type::F64 => (Width::F64, value),
            Type::Bool => (Width::I64, self.function.append(block, Op::Unary(UnaryOp::BoolToInt, value))),
        };
        let address = self.function.floating(Op::RecordAddress, Type::I64);
        let place = Place { width, address, offset: 8 * slot as i32, region: Region::VOLATILE };
        self.function.append(block, Op::Store(place, word));
    }
}
