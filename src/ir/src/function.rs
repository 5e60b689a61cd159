//! Functions, and the tables that own their values, blocks and frame states.

use std::collections::BTreeMap;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use rustc_hash::FxHashMap;

use crate::{Op, Terminator, named_enum};

/// A function in SSA form. Its parameters are those of [`Function::ENTRY`]; the first is the link table.
#[derive(Clone, Debug)]
pub struct Function {
    pub name: String,
    pub result: Type,
    pub values: PrimaryMap<Value, ValueData>,
    pub blocks: PrimaryMap<Block, BlockData>,
    pub states: PrimaryMap<State, Vec<Value>>,
    /// The size of the buffer at [`Op::ScratchAddress`].
    pub scratch_words: u32,
    /// The size of the [`record`]. Lowering makes room for the spill slots.
    pub record_words: u32,
    /// Comments for the text form, by index in the link table.
    pub link_names: BTreeMap<u32, String>,
    /// Comments for the text form.
    pub state_names: BTreeMap<State, String>,
    floating: FxHashMap<(Op, Type), Value>,
}

/// An instruction and its result, a block parameter or a [floating](Op::is_floating) value.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(u32);
entity_impl!(Value, "v");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Block(u32);
entity_impl!(Block, "b");

/// A list of values that an exit or a callee can read from the [`record`]. Their meaning is the client's.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct State(u32);
entity_impl!(State, "s");

named_enum! {
    Type { I64 = "i64", F64 = "f64", Bool = "bool", }
}

#[derive(Clone, Debug)]
pub struct ValueData {
    pub op: Op,
    /// `None` for an instruction without a result.
    pub ty: Option<Type>,
}

#[derive(Clone, Debug, Default)]
pub struct BlockData {
    pub params: Vec<Value>,
    pub body: Vec<Value>,
    pub terminator: Terminator,
    /// Rarely run: placed out of line, and its calls do not disturb the registers of other blocks.
    pub cold: bool,
}

/// The fixed words of the link table, an array that holds every address that the code needs.
pub mod link {
    /// The address of the code itself.
    pub const CODE: u32 = 0;
    /// `extern "C" fn(record: *mut u64, reason: u64) -> R`, where `R` is the function's result.
    pub const EXIT: u32 = 1;
    pub const FIRST_FREE: u32 = 2;
}

/// The words of the record that each activation keeps on the stack.
///
/// ```text
/// | 0: client | 1: client | 2: current state | 3..: spill slots |
/// ```
pub mod record {
    pub const STATE: u32 = 2;
    pub const FIRST_SLOT: u32 = 3;
}

impl Function {
    pub const ENTRY: Block = Block(0);

    /// A function with an open entry block that has no parameters yet.
    pub(crate) fn new(name: String, result: Type) -> Self {
        Self {
            name,
            result,
            values: PrimaryMap::new(),
            blocks: PrimaryMap::from_iter([BlockData::default()]),
            states: PrimaryMap::new(),
            scratch_words: 0,
            record_words: record::FIRST_SLOT,
            link_names: BTreeMap::new(),
            state_names: BTreeMap::new(),
            floating: FxHashMap::default(),
        }
    }

    pub fn params(&self) -> &[Value] {
        &self.blocks[Self::ENTRY].params
    }

    pub fn op(&self, value: Value) -> &Op {
        &self.values[value].op
    }

    /// The type of a value. Panics for an instruction without a result.
    pub fn ty(&self, value: Value) -> Type {
        self.values[value].ty.unwrap_or_else(|| panic!("{value} has no result"))
    }

    /// The bits of a constant of any type.
    pub fn as_constant(&self, value: Value) -> Option<u64> {
        if let Op::Constant(bits) = *self.op(value) { Some(bits) } else { None }
    }

    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.floating(Op::Constant(bits), ty)
    }

    pub fn int(&mut self, value: i64) -> Value {
        self.constant(Type::I64, value as u64)
    }

    pub fn add_param(&mut self, block: Block, ty: Type) -> Value {
        let param = self.values.push(ValueData { op: Op::Param, ty: Some(ty) });
        self.blocks[block].params.push(param);
        param
    }

    /// The number of instructions in all blocks.
    pub fn size(&self) -> usize {
        self.blocks.values().map(|block| block.body.len() + usize::from(!block.terminator.is_open())).sum()
    }

    /// The block that defines each value. Floating and deleted values have none.
    pub(crate) fn homes(&self) -> SecondaryMap<Value, PackedOption<Block>> {
        let mut homes = SecondaryMap::with_capacity(self.values.len());
        for (block, data) in &self.blocks {
            for &value in data.params.iter().chain(&data.body) {
                homes[value] = block.into();
            }
        }
        homes
    }

    /// The states that a block's instructions and terminator name, with repeats.
    pub fn states_in(&self, block: Block) -> impl Iterator<Item = State> {
        let data = &self.blocks[block];
        data.body.iter().filter_map(|&value| self.op(value).state()).chain(data.terminator.state())
    }

    pub(crate) fn floating(&mut self, op: Op, ty: Type) -> Value {
        let entry = self.floating.entry((op, ty));
        *entry.or_insert_with_key(|(op, _)| self.values.push(ValueData { op: op.clone(), ty: Some(ty) }))
    }

    /// Adds an instruction to the end of a block.
    pub(crate) fn append(&mut self, block: Block, op: Op) -> Value {
        let ty = self.result_type(&op);
        let value = self.values.push(ValueData { op, ty });
        self.blocks[block].body.push(value);
        value
    }

    /// The type that an instruction yields.
    pub(crate) fn result_type(&self, op: &Op) -> Option<Type> {
        match op {
            Op::Unary(op, _) => Some(op.signature().1),
            Op::Binary(op, a, _) if op.is_bitwise() => self.values[*a].ty,
            Op::Binary(op, ..) => Some(op.signature().1),
            Op::IntCompare(..) | Op::FloatCompare(..) => Some(Type::Bool),
            Op::Select(_, a, _) => self.values[*a].ty,
            Op::Checked { .. } => Some(Type::I64),
            Op::Load(place) => Some(place.width.ty()),
            Op::Call(call) => call.result,
            Op::Store(..) | Op::Guard { .. } => None,
            Op::Param | Op::Constant(_) | Op::Link(_) | Op::RecordAddress | Op::ScratchAddress => {
                unreachable!("{op:?} is not an instruction")
            }
        }
    }
}
