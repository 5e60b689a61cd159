//! Checks that a function is well formed. In its reachable blocks:
//!
//! - Parameter 0 is an `I64`, and no edge leads to the entry.
//! - Every block is terminated, and an edge's arguments match its target's parameters.
//! - Every value, block and state that is named exists, and a value is defined once.
//! - A definition dominates each use, including those through a state.
//! - Operands and results have the types that their instruction asks for.
//! - Regions are below [`Region::COUNT`], and a pure call writes none.

use std::fmt;

use cranelift_entity::EntitySet;

use crate::{Block, Cfg, Function, Op, Place, Region, Regions, State, Terminator, Type, Value, Visit};

/// Starts with the entity at fault.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VerifyError(pub String);

impl fmt::Display for VerifyError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for VerifyError {}

type Check = Result<(), String>;

fn require(holds: bool, fault: impl FnOnce() -> String) -> Check {
    if holds { Ok(()) } else { Err(fault()) }
}

fn at(entity: impl fmt::Display, check: Check) -> Result<(), VerifyError> {
    check.map_err(|fault| VerifyError(format!("{entity}: {fault}")))
}

pub fn verify(function: &Function) -> Result<(), VerifyError> {
    let has_table = function.params().first().is_some_and(|&table| function.values[table].ty == Some(Type::I64));
    at(Function::ENTRY, require(has_table, || "parameter 0 must be the link table, an i64".into()))?;
    for (block, data) in &function.blocks {
        for edge in data.terminator.edges() {
            at(block, require(function.blocks.is_valid(edge.block), || format!("{} does not exist", edge.block)))?;
        }
    }
    let mut verifier = Verifier { function, defined: EntitySet::new(), in_scope: EntitySet::new() };
    let mut open = Vec::new();
    for visit in Cfg::new(function).dominator_walk() {
        match visit {
            Visit::Enter(block) => {
                open.push(&function.blocks[block]);
                verifier.block(block)?;
            }
            Visit::Leave => {
                let data = open.pop().expect("the walk is balanced");
                for &value in data.params.iter().chain(&data.body) {
                    verifier.in_scope.remove(value);
                }
            }
        }
    }
    Ok(())
}

struct Verifier<'a> {
    function: &'a Function,
    defined: EntitySet<Value>,
    in_scope: EntitySet<Value>,
}

impl Verifier<'_> {
    fn block(&mut self, block: Block) -> Result<(), VerifyError> {
        let data = &self.function.blocks[block];
        for &param in &data.params {
            at(param, self.define(param))?;
        }
        for &value in &data.body {
            at(value, self.instruction(value).and_then(|()| self.define(value)))?;
        }
        at(block, self.terminator(&data.terminator))
    }

    fn define(&mut self, value: Value) -> Check {
        self.in_scope.insert(value);
        require(self.defined.insert(value), || "is defined twice".into())
    }

    fn instruction(&self, value: Value) -> Check {
        let op = self.function.op(value);
        require(!op.is_floating() && *op != Op::Param, || "is not an instruction".into())?;
        let mut operands = Ok(());
        op.for_each_operand(|&operand| operands = operands.clone().and(self.operand(operand).map(drop)));
        operands?;
        self.state(op.state())?;
        self.operand_types(op)?;
        let name = |ty: Option<Type>| ty.map_or("nothing", Type::name);
        let (declared, actual) = (self.function.values[value].ty, self.function.result_type(op));
        require(declared == actual, || format!("yields {}, not {}", name(actual), name(declared)))
    }

    fn operand_types(&self, op: &Op) -> Check {
        let both = |a, b, ty| self.typed(a, ty).and(self.typed(b, ty));
        match *op {
            Op::Unary(op, a) => self.typed(a, op.signature().0),
            Op::Binary(op, a, b) if op.is_bitwise() && self.operand(a)? == Type::Bool => self.typed(b, Type::Bool),
            Op::Binary(op, a, b) => both(a, b, op.signature().0),
            Op::IntCompare(_, a, b) | Op::Checked { a, b, .. } => both(a, b, Type::I64),
            Op::FloatCompare(_, a, b) => both(a, b, Type::F64),
            Op::Select(condition, a, b) => self.typed(condition, Type::Bool).and(self.typed(b, self.operand(a)?)),
            Op::Load(place) => self.place(place),
            Op::Store(place, stored) => self.place(place).and(self.typed(stored, place.width.ty())),
            Op::Call(ref call) => {
                self.typed(call.target, Type::I64)?;
                require(!call.effects.pure || call.effects.writes == Regions::NONE, || "a pure call writes".into())
            }
            Op::Guard { condition, .. } => self.typed(condition, Type::Bool),
            Op::Param | Op::Constant(_) | Op::Link(_) | Op::RecordAddress | Op::ScratchAddress => Ok(()),
        }
    }

    fn terminator(&self, terminator: &Terminator) -> Check {
        match *terminator {
            Terminator::Open => return Err("is not terminated".into()),
            Terminator::Jump(_) => {}
            Terminator::Branch(condition, _) => self.typed(condition, Type::Bool)?,
            Terminator::Return(value) => self.typed(value, self.function.result)?,
            Terminator::Exit(exit) => self.state(Some(exit.state))?,
        }
        for edge in terminator.edges() {
            require(edge.block != Function::ENTRY, || "leads to the entry".into())?;
            let params = &self.function.blocks[edge.block].params;
            require(params.len() == edge.args.len(), || {
                format!("passes {} arguments to {}, which takes {}", edge.args.len(), edge.block, params.len())
            })?;
            edge.args.iter().zip(params).try_for_each(|(&arg, &param)| self.typed(arg, self.function.ty(param)))?;
        }
        Ok(())
    }

    fn state(&self, state: Option<State>) -> Check {
        let Some(state) = state else { return Ok(()) };
        let values = self.function.states.get(state).ok_or_else(|| format!("{state} does not exist"))?;
        values
            .iter()
            .try_for_each(|&value| self.operand(value).map(drop))
            .map_err(|fault| format!("in {state}, {fault}"))
    }

    fn place(&self, place: Place) -> Check {
        require(usize::from(place.region.0) < Region::COUNT, || format!("region {} does not exist", place.region.0))?;
        self.typed(place.address, Type::I64)
    }

    fn typed(&self, value: Value, expected: Type) -> Check {
        let actual = self.operand(value)?;
        require(actual == expected, || format!("{} is {actual}, not {expected}", self.function.operand_text(value)))
    }

    fn operand(&self, value: Value) -> Result<Type, String> {
        let data = self.function.values.get(value).ok_or_else(|| format!("{value} does not exist"))?;
        require(data.op.is_floating() || self.in_scope.contains(value), || {
            format!("no definition of {value} dominates this use")
        })?;
        data.ty.ok_or_else(|| format!("{value} has no result"))
    }
}
