//! Instructions and terminators, and the one place that lists their operands.

use smallvec::SmallVec;

use crate::{
    BinaryOp, Block, CheckedOp, Effects, FloatCondition, IntCondition, Place, Region, Regions, State, Type, UnaryOp,
    Value,
};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Param,
    /// The bits of an integer, a float or a `Bool` (0 or 1).
    Constant(u64),
    /// A word of the link table, which never changes while the code runs.
    Link(u32),
    RecordAddress,
    ScratchAddress,
    Unary(UnaryOp, Value),
    Binary(BinaryOp, Value, Value),
    IntCompare(IntCondition, Value, Value),
    FloatCompare(FloatCondition, Value, Value),
    /// The condition, the result if it holds and the result if it does not.
    Select(Value, Value, Value),
    /// Leaves on signed overflow.
    Checked {
        op: CheckedOp,
        a: Value,
        b: Value,
        exit: Exit,
    },
    Load(Place),
    Store(Place, Value),
    Call(Box<Call>),
    /// Leaves unless `condition == expect`.
    Guard {
        condition: Value,
        expect: bool,
        exit: Exit,
    },
}

/// A call in the C convention.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Call {
    pub target: Value,
    pub args: SmallVec<[Value; 6]>,
    pub result: Option<Type>,
    pub effects: Effects,
    /// What the callee finds in the record.
    pub state: Option<State>,
}

/// Puts `state` in the record, then returns what the exit routine makes of it and of `reason`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Exit {
    pub state: State,
    pub reason: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Terminator {
    /// The block is unfinished or unreachable.
    #[default]
    Open,
    Jump(Edge),
    /// Takes the first edge if the condition holds.
    Branch(Value, [Edge; 2]),
    Return(Value),
    Exit(Exit),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edge {
    pub block: Block,
    pub args: SmallVec<[Value; 4]>,
}

impl Edge {
    pub fn new(block: Block, args: &[Value]) -> Self {
        Self { block, args: args.into() }
    }
}

/// Defines a visitor once for shared and for mutable references. The values of states are not operands.
macro_rules! operand_visitors {
    ($name:ident $(, $mutable:tt)?) => {
        impl Op {
            pub fn $name(&$($mutable)? self, mut visit: impl FnMut(&$($mutable)? Value)) {
                match self {
                    Op::Param | Op::Constant(_) | Op::Link(_) | Op::RecordAddress | Op::ScratchAddress => {}
                    Op::Unary(_, a) | Op::Load(Place { address: a, .. }) | Op::Guard { condition: a, .. } => visit(a),
                    Op::Binary(_, a, b)
                    | Op::IntCompare(_, a, b)
                    | Op::FloatCompare(_, a, b)
                    | Op::Checked { a, b, .. }
                    | Op::Store(Place { address: a, .. }, b) => [a, b].into_iter().for_each(visit),
                    Op::Select(condition, a, b) => [condition, a, b].into_iter().for_each(visit),
                    Op::Call(call) => {
                        visit(&$($mutable)? call.target);
                        for arg in &$($mutable)? call.args {
                            visit(arg);
                        }
                    }
                }
            }
        }

        impl Terminator {
            pub fn $name(&$($mutable)? self, mut visit: impl FnMut(&$($mutable)? Value)) {
                match self {
                    Terminator::Open | Terminator::Exit(_) => {}
                    Terminator::Return(value) => visit(value),
                    Terminator::Jump(Edge { args, .. }) => args.into_iter().for_each(visit),
                    Terminator::Branch(condition, [Edge { args: a, .. }, Edge { args: b, .. }]) => {
                        visit(condition);
                        a.into_iter().chain(b).for_each(visit);
                    }
                }
            }
        }
    };
}
operand_visitors!(for_each_operand);
operand_visitors!(for_each_operand_mut, mut);

impl Op {
    /// Whether the value belongs to no block. There is one of each, it can be used anywhere, and back ends compute
    /// it afresh at each use, so it never holds a register.
    pub fn is_floating(&self) -> bool {
        matches!(self, Op::Constant(_) | Op::Link(_) | Op::RecordAddress | Op::ScratchAddress)
    }

    pub fn state(&self) -> Option<State> {
        match self {
            Op::Checked { exit, .. } | Op::Guard { exit, .. } => Some(exit.state),
            Op::Call(call) => call.state,
            _ => None,
        }
    }

    /// Whether the instruction must run even if nothing uses its result.
    pub fn has_effect(&self) -> bool {
        match self {
            Op::Checked { .. } | Op::Guard { .. } | Op::Store(..) => true,
            Op::Load(place) => place.region == Region::VOLATILE,
            Op::Call(call) => !call.effects.pure,
            _ => false,
        }
    }

    pub fn writes(&self) -> Regions {
        match self {
            Op::Store(place, _) => Regions::NONE.with(place.region),
            Op::Call(call) => call.effects.writes.without(Region::IMMUTABLE),
            _ => Regions::NONE,
        }
    }
}

impl Terminator {
    pub fn is_open(&self) -> bool {
        matches!(self, Self::Open)
    }

    pub fn state(&self) -> Option<State> {
        if let Self::Exit(exit) = self { Some(exit.state) } else { None }
    }

    pub fn edges(&self) -> &[Edge] {
        match self {
            Self::Jump(edge) => std::slice::from_ref(edge),
            Self::Branch(_, edges) => edges,
            _ => &[],
        }
    }

    pub fn edges_mut(&mut self) -> &mut [Edge] {
        match self {
            Self::Jump(edge) => std::slice::from_mut(edge),
            Self::Branch(_, edges) => edges,
            _ => &mut [],
        }
    }
}
