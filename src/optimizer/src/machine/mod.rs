//! The abstract machine that the translator runs, and the IR that keeps the real one in step with it.

mod boxing;
mod counting;
mod entry;
mod exits;
mod facts;
mod forks;
mod lattice;
pub mod memory;
mod merge;
mod state;
mod virtuals;
mod walk;

use brevi_bytecode::{Instr, Reg, Src};
use brevi_ir::{Builder, Function, Type, Value};
use brevi_runtime::class::Shape;
use brevi_runtime::interpreter::Unit;
use brevi_runtime::interpreter::step::{Mark, Step};
use brevi_runtime::tier::assumptions::Assumption;
use brevi_runtime::tier::{Cause, Group, Helper, Link, Request, Speculation, Start};
use brevi_runtime::{Borrowed, Class, Object, Ref, V};
use rustc_hash::FxHashMap;

pub use forks::{Dead, Flow, Path};
pub use lattice::{Kinds, Range};
pub use merge::Plans;
pub use state::{Boxed, Hold, Node, NodeId, ShapeRef, State, Wide};
pub use walk::Walk;

/// Names a function of the runtime's `helpers`.
macro_rules! helper {
    ($name:ident) => {
        brevi_runtime::tier::Helper {
            name: stringify!($name),
            address: brevi_runtime::tier::helpers::$name as *const () as usize,
        }
    };
}
pub(crate) use helper;

/// Past this many IR values, the back end would take longer than the code is likely to save.
const MOST_VALUES: usize = 30_000;
/// The most frames that a group has at once.
pub const DEEPEST_INLINING: usize = 6;

pub struct Translator<'a> {
    pub b: Builder,
    /// The state on the path that is being emitted.
    pub state: State,
    pub request: &'a Request<'a>,
    plans: &'a mut Plans,
    group: Group,
    links: FxHashMap<u64, u32>,
    reasons: FxHashMap<(*const Step, u8), u32>,
    /// Nodes that are the same on every path, with their words.
    constants: Vec<Node>,
    constant_ids: FxHashMap<u64, NodeId>,
    next_node: u32,
    /// The thread's depth on entry.
    depth: Value,
    /// Tells apart the copies of a loop that inlining and peeling make.
    context: Vec<usize>,
    /// While edges are being joined, there is no instruction to exit to.
    is_merging: bool,
    must_restart: bool,
    /// For code that takes over a frame: the registers whose words it leaves behind there.
    inherited: Vec<bool>,
    pub loop_depth: usize,
    /// The units in the group.
    pub members: Vec<Ref<Unit>>,
    /// How many IR values are in the first iterations of loops.
    peeled_values: usize,
    /// The functions that a `LoadMethod` can have put in a register, by the frame's level.
    pub method_candidates: FxHashMap<(usize, Reg), Vec<V>>,
}

pub enum Outcome {
    Done(Box<Function>, Group),
    TryAgain,
    TooLarge,
}

/// Bodies that keep their variables in a mapping gain nothing from being compiled.
pub fn is_compilable(unit: &Unit) -> bool {
    const MOST_REGISTERS: usize = 500;
    let uses_mapping = |step: &Step| {
        matches!(step.instr, Instr::LoadName { .. } | Instr::StoreName { .. } | Instr::LoadNameOrCell { .. })
    };
    unit.prepared().owning_registers <= MOST_REGISTERS && !unit.prepared().steps.iter().any(uses_mapping)
}

impl<'a> Translator<'a> {
    pub fn new(request: &'a Request<'a>, plans: &'a mut Plans) -> Translator<'a> {
        let code = &request.unit.code.bytecode;
        let (name, parameters) = match request.start {
            Start::Function => (code.qualname.to_string(), 3),
            Start::Loop(at) | Start::Resume(at) => {
                (format!("{}:{}", code.qualname, code.body().spans[at.0 as usize].line), 2)
            }
        };
        let b = Builder::new(name, &[Type::I64; 3][..parameters], Type::I64);
        let mut translator = Translator {
            depth: b.param(0),
            b,
            state: State::default(),
            request,
            plans,
            group: Group::default(),
            links: FxHashMap::default(),
            reasons: FxHashMap::default(),
            constants: Vec::new(),
            constant_ids: FxHashMap::default(),
            next_node: 0,
            context: Vec::new(),
            is_merging: false,
            must_restart: false,
            inherited: Vec::new(),
            loop_depth: 0,
            members: vec![request.unit.to_ref()],
            peeled_values: 0,
            method_candidates: FxHashMap::default(),
        };
        let unbound = translator.constant(&V::UNBOUND);
        debug_assert!(unbound == NodeId::UNBOUND);
        translator
    }

    pub fn finish(self) -> Outcome {
        match (self.is_too_large(), self.plans.is_frugal) {
            (true, true) => Outcome::TooLarge,
            (true, false) => {
                self.plans.is_frugal = true;
                Outcome::TryAgain
            }
            _ if self.must_restart => Outcome::TryAgain,
            _ => {
                let function = self.b.finish();
                let size = function.size();
                Outcome::Done(Box::new(function), Group { size, ..self.group })
            }
        }
    }

    fn is_too_large(&self) -> bool {
        self.b.function.values.len() > MOST_VALUES
    }

    /// How many IR values there are. A loop proper must be able to inline all that its first iteration did, so that
    /// does not count.
    pub fn emitted(&self) -> usize {
        self.b.function.values.len() - self.peeled_values
    }

    /// Whether code may be copied, by inlining or peeling.
    pub fn may_grow(&self) -> bool {
        !self.plans.is_frugal && self.request.speculation != Speculation::Provisional
    }

    /// The unit of the innermost frame.
    pub fn unit(&self) -> &'a Unit {
        // SAFETY: `members` keeps every frame's unit for as long as the translator lives.
        unsafe { self.state.frame().unit.as_ref() }
    }

    /// The instruction that is being translated.
    pub fn step(&self) -> &'a Step {
        self.unit().prepared().step(self.state.frame().at)
    }

    /// Whether the current instruction's profile is to be trusted.
    pub fn is_profiled(&self) -> bool {
        self.request.speculation == Speculation::Profiled && !self.step().has(Mark::Unpredictable)
    }

    /// Whether the current instruction may guess about values as well as types: that an index is in range, say.
    pub fn is_optimistic(&self) -> bool {
        !self.step().has(Mark::Failed)
    }

    pub fn read(&mut self, src: Src) -> NodeId {
        self.register(src.reg())
    }

    pub fn read_all(&mut self, srcs: &[Src]) -> Vec<NodeId> {
        srcs.iter().map(|&src| self.read(src)).collect()
    }

    pub fn register(&mut self, reg: Reg) -> NodeId {
        let registers = &self.state.frame().registers;
        match registers.get(reg.index()) {
            Some(&node) => node,
            None => self.constant(&self.unit().code.tables().constants[reg.index() - registers.len()]),
        }
    }

    pub fn write(&mut self, reg: Reg, node: NodeId) {
        self.state.frame_mut().registers[reg.index()] = node;
    }

    pub fn link(&mut self, link: Link) -> Value {
        let index = *self.links.entry(link.bind()).or_insert_with(|| {
            let index = (Group::RESERVED_WORDS + self.group.links.len()) as u32;
            self.b.function.link_names.insert(index, link.to_string());
            self.group.links.push(link);
            index
        });
        self.b.link(index)
    }

    pub fn helper(&mut self, helper: Helper) -> Value {
        self.link(Link::Helper(helper))
    }

    pub fn object_link(&mut self, object: &impl Object) -> Value {
        self.link(Link::Object(object.to_value()))
    }

    pub fn step_link(&mut self) -> Value {
        self.link(Link::Step(self.unit().to_value(), self.step().into()))
    }

    pub fn assume(&mut self, assumption: Assumption) {
        if !self.group.assumptions.contains(&assumption) {
            self.group.assumptions.push(assumption);
        }
    }

    /// From here on the code may rely on the class's attributes as they are now.
    pub fn assume_class(&mut self, class: &Class) {
        self.object_link(class);
        self.assume(Assumption::Class(class.address()));
    }

    /// Keeps the shape alive, and its class unchanged.
    pub fn assume_shape(&mut self, shape: &Shape) -> ShapeRef {
        self.assume_class(shape.class());
        ShapeRef::new(shape)
    }

    /// The value of a node that is a constant object or singleton.
    pub fn known_value(&self, id: NodeId) -> Option<V> {
        let Node::Boxed(Boxed { constant: Some(bits), .. }) = *self.node(id) else { return None };
        // SAFETY: the links keep every constant.
        Some(unsafe { Borrowed::from_bits(bits) }.to_value())
    }

    fn reason(&mut self, cause: Cause) -> u32 {
        let (step, reasons) = (self.step(), &mut self.group.reasons);
        *self.reasons.entry((step, cause as u8)).or_insert_with(|| {
            reasons.push(brevi_runtime::tier::Reason::new(cause, step));
            reasons.len() as u32 - 1
        })
    }
}
