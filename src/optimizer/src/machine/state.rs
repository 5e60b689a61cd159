//! What the translator knows at one point of one path.

use std::collections::BTreeMap;
use std::ptr::NonNull;

use brevi_bytecode::Label;
use brevi_ir::Value;
use brevi_runtime::class::Shape;
use brevi_runtime::interpreter::Unit;
use brevi_runtime::tier::{Blueprint, Link};
use brevi_runtime::{Kind, V};
use smallvec::SmallVec;

use super::{Kinds, Range, Translator};

/// One Python value. Registers that hold the same value hold the same id, so copying one costs nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum NodeId {
    Constant(u32),
    Local(u32),
}

impl NodeId {
    pub const UNBOUND: NodeId = NodeId::Constant(0);
}

/// `word` is a number's immediate form, once it is known to have one.
#[derive(Clone, Debug, PartialEq)]
pub enum Node {
    Int {
        value: Value,
        range: Range,
        word: Option<Value>,
    },
    Wide(Wide),
    Float {
        value: Value,
        word: Option<Value>,
    },
    Bool(Value),
    Boxed(Boxed),
    /// An object that nothing else can see yet, so it need not exist. These never form a cycle.
    Virtual(Blueprint, SmallVec<[NodeId; 4]>),
}

/// An int from zero up to, but not including, two to the power `bits`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Wide {
    pub low: Value,
    pub high: Value,
    pub bits: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Boxed {
    pub word: Value,
    pub kinds: Kinds,
    pub hold: Hold,
    /// Forgotten whenever it could change.
    pub shape: Option<ShapeRef>,
    pub constant: Option<u64>,
}

/// Why a value is still alive. However many registers hold it, the code owns at most one reference.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Hold {
    /// Something keeps it for the whole activation: the caller, the links, or an immutable object that is kept.
    Kept,
    /// A mutable object refers to it. That is good until something is released or Python code runs.
    Borrowed,
    /// The code owns a reference, and expects that others do.
    Shared,
    /// The code owns a reference, quite possibly the only one.
    Owned,
}

impl Hold {
    pub fn is_owning(self) -> bool {
        self >= Hold::Shared
    }
}

/// A shape that the group's links keep alive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ShapeRef(pub NonNull<Shape>);

impl ShapeRef {
    pub(super) fn new(shape: &Shape) -> ShapeRef {
        ShapeRef(shape.into())
    }

    pub fn get(self) -> &'static Shape {
        // SAFETY: the links hold the shape's class, and the translator does not outlive them.
        unsafe { self.0.as_ref() }
    }
}

#[derive(Clone)]
pub struct Frame {
    pub unit: NonNull<Unit>,
    pub function: NodeId,
    pub at: Label,
    pub registers: Vec<NodeId>,
    /// The instance whose `__init__` this frame is calling, or unbound.
    pub constructing: NodeId,
}

#[derive(Clone, Default)]
pub struct State {
    pub(super) nodes: BTreeMap<NodeId, Node>,
    pub frames: Vec<Frame>,
    /// Values that the current instructions are in the middle of using.
    pub(super) stack: Vec<NodeId>,
    /// The current instruction's result, once it has had an effect and so cannot be run again.
    pub outcome: Option<NodeId>,
    /// A state that the interpreter can run again from, because nothing has had an effect since, and its age.
    pub(super) checkpoint: Option<(brevi_ir::State, u32)>,
    /// With how many frames the record was last linked, if that is known.
    pub(super) linked_frames: Option<usize>,
    pub(super) may_be_linked: bool,
    /// Whether a release may have found a finaliser since the code last looked.
    pub(super) may_have_to_leave: bool,
}

impl State {
    pub fn frame(&self) -> &Frame {
        self.frames.last().expect("a live path has a frame")
    }

    pub fn frame_mut(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("a live path has a frame")
    }

    /// In an order that depends only on the frames' units and the stack's height.
    pub(super) fn roots(&self) -> impl Iterator<Item = NodeId> {
        let frames = self
            .frames
            .iter()
            .flat_map(|frame| [frame.function, frame.constructing].into_iter().chain(frame.registers.iter().copied()));
        frames.chain(self.stack.iter().copied()).chain(self.outcome)
    }

    pub(super) fn roots_mut(&mut self) -> impl Iterator<Item = &mut NodeId> {
        let frames = self
            .frames
            .iter_mut()
            .flat_map(|frame| [&mut frame.function, &mut frame.constructing].into_iter().chain(&mut frame.registers));
        frames.chain(&mut self.stack).chain(&mut self.outcome)
    }

    /// The nodes that neither a root nor `also` leads to, oldest first.
    pub(super) fn orphans(&self, also: &[NodeId]) -> Vec<NodeId> {
        let mut unreached: Vec<_> = self.nodes.keys().map(|&id| (id, true)).collect();
        let mut work: Vec<_> =
            self.roots().chain(also.iter().copied()).filter(|id| matches!(id, NodeId::Local(_))).collect();
        while let Some(id) = work.pop() {
            if let Ok(index) = unreached.binary_search_by_key(&id, |&(id, _)| id)
                && std::mem::take(&mut unreached[index].1)
                && let Node::Virtual(_, fields) = &self.nodes[&id]
            {
                work.extend(fields);
            }
        }
        unreached.into_iter().filter_map(|(id, is_unreached)| is_unreached.then_some(id)).collect()
    }

    /// Sorts orphans as counting would free them: each when the last of the others that hold it lets go.
    pub(super) fn in_order_of_death(&self, orphans: Vec<NodeId>) -> Vec<NodeId> {
        let fields = |id: NodeId| self.nodes[&id].fields_in_order_of_death();
        let mut holders: BTreeMap<_, usize> = orphans.iter().map(|&id| (id, 1)).collect();
        for field in orphans.iter().flat_map(|&id| fields(id)) {
            holders.entry(field).and_modify(|count| *count += 1);
        }
        // What others hold is let go first, so that it dies with them.
        let mut work = orphans;
        work.reverse();
        work.sort_by_key(|id| holders[id] > 1);
        let mut order = Vec::new();
        while let Some(id) = work.pop() {
            match holders.get_mut(&id) {
                Some(1) => {
                    holders.remove(&id);
                    order.push(id);
                    work.extend(fields(id).rev());
                }
                Some(count) => *count -= 1,
                None => {}
            }
        }
        order.extend(holders.into_keys());
        order
    }
}

impl Node {
    /// A tuple lets go of its items last to first.
    pub(super) fn fields_in_order_of_death(&self) -> impl DoubleEndedIterator<Item = NodeId> {
        let (forwards, backwards): (&[NodeId], &[NodeId]) = match self {
            Node::Virtual(Blueprint::Tuple, items) => (&[], items),
            Node::Virtual(_, fields) => (fields, &[]),
            _ => (&[], &[]),
        };
        forwards.iter().chain(backwards.iter().rev()).copied()
    }
}

impl Translator<'_> {
    pub fn node(&self, id: NodeId) -> &Node {
        self.node_in(&self.state, id)
    }

    pub(super) fn node_in<'s>(&'s self, state: &'s State, id: NodeId) -> &'s Node {
        match id {
            NodeId::Constant(index) => &self.constants[index as usize],
            NodeId::Local(_) => state.nodes.get(&id).expect("a node is not used after it is swept"),
        }
    }

    pub(super) fn fresh_id(&mut self) -> NodeId {
        self.next_node += 1;
        NodeId::Local(self.next_node)
    }

    pub fn add(&mut self, node: Node) -> NodeId {
        let id = self.fresh_id();
        self.state.nodes.insert(id, node);
        id
    }

    /// Nothing is learnt about a constant, since it is shared with other paths.
    pub fn update(&mut self, id: NodeId, node: Node) {
        if let Some(own) = self.state.nodes.get_mut(&id) {
            *own = node;
        }
    }

    pub fn update_boxed(&mut self, id: NodeId, change: impl FnOnce(&mut Boxed)) {
        if let Some(Node::Boxed(boxed)) = self.state.nodes.get_mut(&id) {
            change(boxed);
        }
    }

    pub fn constant(&mut self, value: &V) -> NodeId {
        if let Some(&known) = self.constant_ids.get(&value.bits()) {
            return known;
        }
        let word =
            if value.is_object() { self.link(Link::Object(value.clone())) } else { self.b.iconst(value.bits() as i64) };
        let node = if let Some(int) = value.as_small_int() {
            Node::Int { value: self.b.iconst(int), range: Range::exactly(int), word: Some(word) }
        } else if let Some(float) = value.as_small_float() {
            Node::Float { value: self.b.fconst(float), word: Some(word) }
        } else if let Some(truth) = value.as_bool() {
            Node::Bool(self.b.bconst(truth))
        } else {
            let kinds = if value.is_unbound() { Kinds::UNBOUND } else { Kinds::of(value.exact_kind()) };
            Node::Boxed(Boxed { word, kinds, hold: Hold::Kept, shape: None, constant: Some(value.bits()) })
        };
        let id = NodeId::Constant(self.constants.len() as u32);
        self.constants.push(node);
        self.constant_ids.insert(value.bits(), id);
        id
    }

    pub fn none(&mut self) -> NodeId {
        self.constant(&V::NONE)
    }

    pub fn int(&mut self, value: Value, range: Range) -> NodeId {
        match self.b.as_int_constant(value).map(|int| (int, V::small_int(int))) {
            Some((_, Some(small))) => self.constant(&small),
            Some((int, None)) => self.add(Node::Int { value, range: Range::exactly(int), word: None }),
            None => self.add(Node::Int { value, range, word: None }),
        }
    }

    pub fn float(&mut self, value: Value) -> NodeId {
        self.add(Node::Float { value, word: None })
    }

    pub fn bool(&mut self, value: Value) -> NodeId {
        match self.b.as_bool_constant(value) {
            Some(truth) => self.constant(&V::bool(truth)),
            None => self.add(Node::Bool(value)),
        }
    }

    pub fn boxed(&mut self, word: Value, kinds: Kinds, hold: Hold) -> NodeId {
        let id = self.add(Node::Boxed(Boxed { word, kinds, hold, shape: None, constant: None }));
        self.narrow(id, kinds);
        id
    }

    pub fn virtual_object(&mut self, blueprint: Blueprint, fields: &[NodeId]) -> NodeId {
        self.add(Node::Virtual(blueprint, fields.into()))
    }

    /// The fields of a virtual object of this kind.
    pub fn fields(&self, id: NodeId, wanted: Blueprint) -> Option<SmallVec<[NodeId; 4]>> {
        match self.node(id) {
            Node::Virtual(blueprint, fields) if *blueprint == wanted => Some(fields.clone()),
            _ => None,
        }
    }

    pub fn kinds(&self, id: NodeId) -> Kinds {
        self.node(id).kinds()
    }

    /// How a value that an immutable part of `container` refers to is held.
    pub fn hold_through(&self, container: NodeId) -> Hold {
        if matches!(self.node(container), Node::Boxed(Boxed { hold: Hold::Kept, .. })) {
            Hold::Kept
        } else {
            Hold::Borrowed
        }
    }
}

impl Node {
    pub fn kinds(&self) -> Kinds {
        match self {
            Node::Int { range, .. } if range.is_small() => Kinds::of(Kind::SmallInt),
            Node::Int { .. } | Node::Wide(_) => Kinds::INTS,
            Node::Float { .. } => Kinds::of(Kind::Float),
            Node::Bool(_) => Kinds::of(Kind::Bool),
            Node::Boxed(boxed) => boxed.kinds,
            Node::Virtual(blueprint, _) => match blueprint {
                Blueprint::Tuple => Kinds::of(Kind::Tuple),
                Blueprint::Instance(_) => Kinds::of(Kind::Instance),
                Blueprint::Cell => Kinds::of(Kind::Cell),
                Blueprint::Function => Kinds::of(Kind::Function),
                Blueprint::Method => Kinds::of(Kind::Method),
                Blueprint::Range => Kinds::of(Kind::Range),
                Blueprint::RangeIterator => Kinds::of(Kind::RangeIterator),
                Blueprint::SequenceIterator => Kinds::any_of(&[Kind::ListIterator, Kind::TupleIterator, Kind::Native]),
                Blueprint::Enumerate | Blueprint::Zip => Kinds::of(Kind::Native),
            },
        }
    }

    pub fn shape(&self) -> Option<ShapeRef> {
        match *self {
            Node::Boxed(Boxed { shape, .. }) => shape,
            Node::Virtual(Blueprint::Instance(shape), _) => Some(ShapeRef(shape)),
            _ => None,
        }
    }
}
