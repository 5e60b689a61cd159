//! Builds a function in one pass, folding constants and identities on the way.

use crate::simplify::{Simplified, simplify};
use crate::{
    BinaryOp, Block, BlockData, Call, CheckedOp, Edge, Effects, Exit, FloatCondition, Function, IntCondition, Op,
    Place, Region, State, Terminator, Type, UnaryOp, Value, Width,
};

/// Appends to one open block at a time. Blocks can be made and filled in any order; unreachable ones may stay open.
pub struct Builder {
    pub function: Function,
    current: Block,
}

macro_rules! unary_methods {
    ($($name:ident $op:ident,)*) => {$(
        pub fn $name(&mut self, a: Value) -> Value {
            self.unary(UnaryOp::$op, a)
        }
    )*};
}

macro_rules! binary_methods {
    ($general:ident, $kind:ident: $($name:ident $op:ident,)*) => {$(
        pub fn $name(&mut self, a: Value, b: Value) -> Value {
            self.$general($kind::$op, a, b)
        }
    )*};
}

impl Builder {
    /// Starts in the entry block. `params` lists every parameter, so it begins with the link table's `I64`.
    pub fn new(name: impl Into<String>, params: &[Type], result: Type) -> Self {
        assert_eq!(params.first(), Some(&Type::I64), "parameter 0 is the link table");
        let mut function = Function::new(name.into(), result);
        for &ty in params {
            function.add_param(Function::ENTRY, ty);
        }
        Self { function, current: Function::ENTRY }
    }

    pub fn finish(self) -> Function {
        self.function
    }

    pub fn param(&self, index: usize) -> Value {
        self.function.params()[index]
    }

    pub fn ty(&self, value: Value) -> Type {
        self.function.ty(value)
    }

    pub fn create_block(&mut self) -> Block {
        self.function.blocks.push(BlockData::default())
    }

    pub fn create_cold_block(&mut self) -> Block {
        self.function.blocks.push(BlockData { cold: true, ..BlockData::default() })
    }

    pub fn set_cold(&mut self, block: Block) {
        self.function.blocks[block].cold = true;
    }

    /// Edges that already lead to the block need [`Self::add_arg`].
    pub fn add_param(&mut self, block: Block, ty: Type) -> Value {
        self.function.add_param(block, ty)
    }

    /// Adds an argument to the edges from one block to another.
    pub fn add_arg(&mut self, from: Block, to: Block, arg: Value) {
        let edges = self.function.blocks[from].terminator.edges_mut();
        edges.iter_mut().filter(|edge| edge.block == to).for_each(|edge| edge.args.push(arg));
    }

    pub fn current_block(&self) -> Block {
        self.current
    }

    pub fn switch_to(&mut self, block: Block) {
        self.current = block;
    }

    pub fn is_terminated(&self) -> bool {
        !self.function.blocks[self.current].terminator.is_open()
    }

    pub fn state(&mut self, values: impl IntoIterator<Item = Value>) -> State {
        self.function.states.push(values.into_iter().collect())
    }

    pub fn iconst(&mut self, value: i64) -> Value {
        self.function.int(value)
    }

    pub fn fconst(&mut self, value: f64) -> Value {
        self.function.constant(Type::F64, value.to_bits())
    }

    pub fn bconst(&mut self, value: bool) -> Value {
        self.function.constant(Type::Bool, value.into())
    }

    pub fn as_int_constant(&self, value: Value) -> Option<i64> {
        self.as_constant(value, Type::I64).map(|bits| bits as i64)
    }

    pub fn as_bool_constant(&self, value: Value) -> Option<bool> {
        self.as_constant(value, Type::Bool).map(|bits| bits != 0)
    }

    pub fn link(&mut self, index: u32) -> Value {
        self.function.floating(Op::Link(index), Type::I64)
    }

    pub fn record_address(&mut self) -> Value {
        self.function.floating(Op::RecordAddress, Type::I64)
    }

    /// The address of the function's one scratch buffer, which grows to hold at least `words`.
    pub fn scratch_address(&mut self, words: u32) -> Value {
        self.function.scratch_words = self.function.scratch_words.max(words);
        self.function.floating(Op::ScratchAddress, Type::I64)
    }

    pub fn unary(&mut self, op: UnaryOp, a: Value) -> Value {
        self.push(Op::Unary(op, a))
    }

    pub fn binary(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        self.push(Op::Binary(op, a, b))
    }

    /// A binary operation whose right operand is an integer constant.
    pub fn binary_imm(&mut self, op: BinaryOp, a: Value, b: i64) -> Value {
        let b = self.iconst(b);
        self.binary(op, a, b)
    }

    pub fn icmp(&mut self, condition: IntCondition, a: Value, b: Value) -> Value {
        self.push(Op::IntCompare(condition, a, b))
    }

    pub fn icmp_imm(&mut self, condition: IntCondition, a: Value, b: i64) -> Value {
        let b = self.iconst(b);
        self.icmp(condition, a, b)
    }

    pub fn fcmp(&mut self, condition: FloatCondition, a: Value, b: Value) -> Value {
        self.push(Op::FloatCompare(condition, a, b))
    }

    unary_methods! {
        clz Clz, popcount Popcount, not Not, fneg FNeg, fabs FAbs, sqrt Sqrt, floor Floor, ceil Ceil, trunc Trunc,
        nearest Nearest, int_to_float IntToFloat, float_to_int FloatToInt, float_to_bits FloatToBits,
        bits_to_float BitsToFloat, bool_to_int BoolToInt,
    }

    binary_methods! { binary, BinaryOp:
        add Add, sub Sub, mul Mul, and And, or Or, xor Xor, shl Shl, shr Shr, sar Sar, rotl Rotl, rotr Rotr,
        sdiv SDiv, srem SRem, udiv UDiv, urem URem, umulhi UMulHi, smulhi SMulHi,
        fadd FAdd, fsub FSub, fmul FMul, fdiv FDiv, copysign Copysign,
    }

    binary_methods! { icmp, IntCondition:
        eq Eq, ne Ne, lt Lt, le Le, gt Gt, ge Ge, ult ULt, ule ULe, ugt UGt, uge UGe,
    }

    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.push(Op::Select(condition, if_true, if_false))
    }

    pub fn checked(&mut self, op: CheckedOp, a: Value, b: Value, exit: Exit) -> Value {
        self.push(Op::Checked { op, a, b, exit })
    }

    pub fn load(&mut self, width: Width, address: Value, offset: i32, region: Region) -> Value {
        self.push(Op::Load(Place { width, address, offset, region }))
    }

    pub fn store(&mut self, width: Width, address: Value, offset: i32, region: Region, value: Value) {
        self.push(Op::Store(Place { width, address, offset, region }, value));
    }

    /// Without a `result` type, the returned value must not be used.
    pub fn call(
        &mut self,
        target: Value,
        args: &[Value],
        result: Option<Type>,
        effects: Effects,
        state: Option<State>,
    ) -> Value {
        self.push(Op::Call(Box::new(Call { target, args: args.into(), result, effects, state })))
    }

    /// Leaves unless `condition == expect`. The block stays open even if the guard is sure to fail.
    pub fn guard(&mut self, condition: Value, expect: bool, exit: Exit) {
        if self.as_bool_constant(condition) != Some(expect) {
            self.push(Op::Guard { condition, expect, exit });
        }
    }

    pub fn jump(&mut self, block: Block, args: &[Value]) {
        self.terminate(Terminator::Jump(Edge::new(block, args)));
    }

    pub fn branch(&mut self, condition: Value, if_true: Block, if_false: Block) {
        self.branch_with(condition, if_true, &[], if_false, &[]);
    }

    pub fn branch_with(
        &mut self,
        condition: Value,
        if_true: Block,
        true_args: &[Value],
        if_false: Block,
        false_args: &[Value],
    ) {
        let edges = [Edge::new(if_true, true_args), Edge::new(if_false, false_args)];
        self.terminate(Terminator::Branch(condition, edges));
    }

    pub fn ret(&mut self, value: Value) {
        self.terminate(Terminator::Return(value));
    }

    pub fn exit(&mut self, exit: Exit) {
        self.terminate(Terminator::Exit(exit));
    }

    fn as_constant(&self, value: Value, ty: Type) -> Option<u64> {
        self.function.as_constant(value).filter(|_| self.ty(value) == ty)
    }

    fn push(&mut self, op: Op) -> Value {
        assert!(!self.is_terminated(), "{} is already terminated", self.current);
        match simplify(&mut self.function, op) {
            Simplified::Value(value) => value,
            Simplified::Op(op) => self.function.append(self.current, op),
        }
    }

    fn terminate(&mut self, terminator: Terminator) {
        assert!(!self.is_terminated(), "{} is already terminated", self.current);
        self.function.blocks[self.current].terminator = terminator;
    }
}
