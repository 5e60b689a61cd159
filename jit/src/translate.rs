//! Translates lowered IR to Cranelift's, an instruction at a time.

use brevi_ir::{
    BackendError, BinaryOp, Block, Call, Cfg, CheckedOp, Edge, FloatCondition, Function, IntCondition, Loops, Op,
    Place, Terminator, Type, UnaryOp, Value, Width, link,
};
use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::condcodes::{CondCode, FloatCC, IntCC};
use cranelift_codegen::ir::immediates::Ieee64;
use cranelift_codegen::ir::{self, BlockArg, InstBuilder, MemFlagsData, StackSlotData, StackSlotKind, types};
use cranelift_codegen::isa::TargetIsa;
use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;

use crate::trampoline::{Signature, Trampolines};

pub(crate) fn translate(
    function: &Function,
    isa: &dyn TargetIsa,
    trampolines: &mut Trampolines,
    output: &mut ir::Function,
) -> Result<(), BackendError> {
    let params = function.params().iter().map(|&param| function.ty(param)).collect();
    output.signature = Signature { params, result: Some(function.result) }.in_convention(isa.default_call_conv());
    let cfg = Cfg::new(function);
    let mut slot =
        |words: u32| output.create_sized_stack_slot(StackSlotData::new(StackSlotKind::ExplicitSlot, 8 * words, 3));
    let mut translator = Translator {
        function,
        isa,
        trampolines,
        loops: Loops::new(&cfg),
        detours: detours(function, &cfg),
        record: slot(function.record_words),
        scratch: slot(function.scratch_words),
        call_buffer: slot(0),
        cursor: FuncCursor::new(output),
        values: SecondaryMap::with_capacity(function.values.len()),
        blocks: SecondaryMap::with_capacity(function.blocks.len()),
        signatures: FxHashMap::default(),
    };
    cfg.order().iter().for_each(|&block| translator.declare_block(block));
    cfg.order().iter().try_for_each(|&block| translator.block(block))
}

pub(crate) fn machine_type(ty: Type) -> ir::Type {
    match ty {
        Type::I64 => types::I64,
        Type::F64 => types::F64,
        Type::Bool => types::I8,
    }
}

/// The cold blocks from which control can come back to a hot one.
fn detours(function: &Function, cfg: &Cfg) -> EntitySet<Block> {
    let mut detours = EntitySet::new();
    let mut work: Vec<Block> = cfg.order().iter().copied().filter(|&block| !function.blocks[block].cold).collect();
    while let Some(block) = work.pop() {
        work.extend(cfg.predecessors(block).iter().filter(|&&from| function.blocks[from].cold && detours.insert(from)));
    }
    detours
}

struct Translator<'a> {
    function: &'a Function,
    isa: &'a dyn TargetIsa,
    trampolines: &'a mut Trampolines,
    loops: Loops,
    detours: EntitySet<Block>,
    record: ir::StackSlot,
    scratch: ir::StackSlot,
    call_buffer: ir::StackSlot,
    cursor: FuncCursor<'a>,
    values: SecondaryMap<Value, PackedOption<ir::Value>>,
    blocks: SecondaryMap<Block, PackedOption<ir::Block>>,
    signatures: FxHashMap<ir::Signature, ir::SigRef>,
}

/// The client's accesses never trap, but may be unaligned.
const ACCESS: MemFlagsData = MemFlagsData::new().with_notrap();

impl Translator<'_> {
    fn declare_block(&mut self, block: Block) {
        let data = &self.function.blocks[block];
        let output = self.new_block(data.cold && block != Function::ENTRY);
        self.blocks[block] = output.into();
        for &param in &data.params {
            let ty = machine_type(self.function.ty(param));
            self.values[param] = self.cursor.func.dfg.append_block_param(output, ty).into();
        }
    }

    fn new_block(&mut self, cold: bool) -> ir::Block {
        let block = self.cursor.func.dfg.make_block();
        self.cursor.func.layout.append_block(block);
        if cold {
            self.cursor.func.layout.set_cold(block);
        }
        block
    }

    fn block(&mut self, block: Block) -> Result<(), BackendError> {
        let function = self.function;
        self.cursor.goto_bottom(self.blocks[block].unwrap());
        let mut body = function.blocks[block].body.iter().copied().peekable();
        while let Some(value) = body.next() {
            let result = match *function.op(value) {
                Op::Binary(op, a, b) => match CheckedOp::ALL.iter().find(|checked| checked.overflows() == op) {
                    Some(&checked) => {
                        let (result, overflows) = self.checked(checked, a, b);
                        if let Some(next) =
                            body.next_if(|&next| *function.op(next) == Op::Binary(checked.wrapping(), a, b))
                        {
                            self.values[next] = result.into();
                        }
                        Some(overflows)
                    }
                    None => Some(self.binary(op, a, b)),
                },
                Op::Unary(op, a) => Some(self.unary(op, a)),
                Op::IntCompare(condition, a, b) => {
                    let [a, b] = self.operands([a, b]);
                    Some(self.cursor.ins().icmp(int_condition(condition), a, b))
                }
                Op::FloatCompare(condition, a, b) => {
                    let [a, b] = self.operands([a, b]);
                    Some(self.cursor.ins().fcmp(float_condition(condition), a, b))
                }
                Op::Select(condition, a, b) => {
                    let [condition, a, b] = self.operands([condition, a, b]);
                    Some(self.cursor.ins().select(condition, a, b))
                }
                Op::Load(place) => Some(self.load(place)),
                Op::Store(place, stored) => {
                    self.store(place, stored);
                    None
                }
                Op::Call(ref call) if call.state.is_none() => self.call(block, call)?,
                _ => return Err(BackendError(format!("{value} is not lowered"))),
            };
            self.values[value] = result.into();
        }
        self.terminator(block)
    }

    fn terminator(&mut self, block: Block) -> Result<(), BackendError> {
        match &self.function.blocks[block].terminator {
            Terminator::Jump(edge) => self.jump(edge),
            Terminator::Branch(condition, edges) => self.branch(block, *condition, edges),
            Terminator::Return(value) => {
                let value = self.operand(*value);
                self.cursor.ins().return_(&[value]);
            }
            Terminator::Open | Terminator::Exit(_) => return Err(BackendError(format!("{block} is not lowered"))),
        }
        Ok(())
    }

    fn jump(&mut self, edge: &Edge) {
        let args: Vec<_> = edge.args.iter().map(|&arg| BlockArg::Value(self.operand(arg))).collect();
        self.cursor.ins().jump(self.blocks[edge.block].unwrap(), &args);
    }

    fn branch(&mut self, block: Block, condition: Value, edges: &[Edge; 2]) {
        let is_cold = |block: Block| self.function.blocks[block].cold;
        // An edge with arguments gets a block of its own, so that its constants are made only when it is taken. So
        // does one out of a cold block, or the allocator's moves for it would be laid out among the hot blocks.
        let stubs = edges.each_ref().map(|edge| {
            let needed = !edge.args.is_empty() || (is_cold(block) && !is_cold(edge.block));
            needed.then(|| is_cold(block) || is_cold(edge.block))
        });
        let stubs = stubs.map(|stub| stub.map(|cold| self.new_block(cold)));
        let [if_true, if_false] = [0, 1].map(|side| stubs[side].unwrap_or(self.blocks[edges[side].block].unwrap()));

        // Cranelift numbers the second target straight after the branch. A cold one there keeps live ranges in one
        // piece, and is moved away only after allocation. Otherwise, the one deeper in loops keeps its loop together.
        let eagerness = |edge: &Edge| (is_cold(edge.block), self.loops.around(edge.block).count());
        if eagerness(&edges[0]) > eagerness(&edges[1]) {
            let negated = self.negated(condition);
            self.cursor.ins().brif(negated, if_false, &[], if_true, &[]);
        } else {
            let condition = self.operand(condition);
            self.cursor.ins().brif(condition, if_true, &[], if_false, &[]);
        }
        for (stub, edge) in stubs.into_iter().zip(edges) {
            if let Some(stub) = stub {
                self.cursor.goto_bottom(stub);
                self.jump(edge);
            }
        }
    }

    /// The opposite of a condition, in a form that still fuses with a branch.
    fn negated(&mut self, condition: Value) -> ir::Value {
        let condition = self.operand(condition);
        let dfg = &self.cursor.func.dfg;
        match dfg.value_def(condition).inst().map(|inst| dfg.insts[inst]) {
            Some(ir::InstructionData::IntCompare { cond, args: [a, b], .. }) => {
                self.cursor.ins().icmp(cond.complement(), a, b)
            }
            Some(ir::InstructionData::FloatCompare { cond, args: [a, b], .. }) => {
                self.cursor.ins().fcmp(cond.complement(), a, b)
            }
            _ => {
                let zero = self.cursor.ins().iconst(types::I8, 0);
                self.cursor.ins().icmp(IntCC::Equal, condition, zero)
            }
        }
    }

    fn call(&mut self, block: Block, call: &Call) -> Result<Option<ir::Value>, BackendError> {
        let params = call.args.iter().map(|&arg| self.function.ty(arg)).collect();
        let signature = Signature { params, result: call.result };
        if !self.detours.contains(block) {
            let args: Vec<_> = call.args.iter().map(|&arg| self.operand(arg)).collect();
            let target = self.operand(call.target);
            return Ok(self.call_indirect(signature.in_convention(self.isa.default_call_conv()), target, &args));
        }

        let size = &mut self.cursor.func.sized_stack_slots[self.call_buffer].size;
        *size = (*size).max(8 * (1 + call.args.len() as u32));
        for (word, &value) in (0..).zip([&call.target].into_iter().chain(&call.args)) {
            let value = self.operand(value);
            self.cursor.ins().stack_store(types::I64, value, self.call_buffer, 8 * word);
        }
        let distance = self.trampolines.distance(&signature, self.isa)?;
        let entry = self.link(link::CODE);
        let trampoline = self.cursor.ins().iadd_imm_s(entry, -(distance as i64));
        let buffer = self.cursor.ins().stack_addr(types::I64, self.call_buffer, 0);
        self.call_indirect(Signature::of_trampoline(), trampoline, &[buffer]);
        Ok(call.result.map(|ty| self.cursor.ins().stack_load(types::I64, machine_type(ty), self.call_buffer, 0)))
    }

    fn call_indirect(&mut self, signature: ir::Signature, target: ir::Value, args: &[ir::Value]) -> Option<ir::Value> {
        let entry = self.signatures.entry(signature);
        let signature = *entry.or_insert_with_key(|signature| self.cursor.func.import_signature(signature.clone()));
        let call = self.cursor.ins().call_indirect(signature, target, args);
        self.cursor.func.dfg.inst_results(call).first().copied()
    }

    /// The wrapped result, and whether it overflowed.
    fn checked(&mut self, op: CheckedOp, a: Value, b: Value) -> (ir::Value, ir::Value) {
        let constant = self.function.as_constant(b).map(|bits| bits as i64);
        let [a, b] = self.operands([a, b]);
        match (op, constant) {
            // Cranelift cannot branch on the overflow flag, and a comparison is cheaper than materialising it.
            (CheckedOp::Add | CheckedOp::Sub, Some(constant)) => {
                let adds = op == CheckedOp::Add;
                let result = if adds { self.cursor.ins().iadd(a, b) } else { self.cursor.ins().isub(a, b) };
                let wrong_way = if adds == (constant > 0) { IntCC::SignedLessThan } else { IntCC::SignedGreaterThan };
                (result, self.cursor.ins().icmp(wrong_way, result, a))
            }
            (CheckedOp::Add, _) => self.cursor.ins().sadd_overflow(a, b),
            (CheckedOp::Sub, _) => self.cursor.ins().ssub_overflow(a, b),
            (CheckedOp::Mul, _) => self.cursor.ins().smul_overflow(a, b),
        }
    }

    fn unary(&mut self, op: UnaryOp, a: Value) -> ir::Value {
        let a = self.operand(a);
        let ins = self.cursor.ins();
        match op {
            UnaryOp::Clz => ins.clz(a),
            UnaryOp::Popcount => ins.popcnt(a),
            UnaryOp::Not => ins.bxor_imm_u(a, 1),
            UnaryOp::FNeg => ins.fneg(a),
            UnaryOp::FAbs => ins.fabs(a),
            UnaryOp::Sqrt => ins.sqrt(a),
            UnaryOp::Floor => ins.floor(a),
            UnaryOp::Ceil => ins.ceil(a),
            UnaryOp::Trunc => ins.trunc(a),
            UnaryOp::Nearest => ins.nearest(a),
            UnaryOp::IntToFloat => ins.fcvt_from_sint(types::F64, a),
            UnaryOp::FloatToInt => ins.fcvt_to_sint_sat(types::I64, a),
            UnaryOp::FloatToBits => ins.bitcast(types::I64, MemFlagsData::new(), a),
            UnaryOp::BitsToFloat => ins.bitcast(types::F64, MemFlagsData::new(), a),
            UnaryOp::BoolToInt => ins.uextend(types::I64, a),
        }
    }

    fn binary(&mut self, op: BinaryOp, a: Value, b: Value) -> ir::Value {
        let [a, b] = self.operands([a, b]);
        let ins = self.cursor.ins();
        match op {
            BinaryOp::Add => ins.iadd(a, b),
            BinaryOp::Sub => ins.isub(a, b),
            BinaryOp::Mul => ins.imul(a, b),
            BinaryOp::And => ins.band(a, b),
            BinaryOp::Or => ins.bor(a, b),
            BinaryOp::Xor => ins.bxor(a, b),
            BinaryOp::Shl => ins.ishl(a, b),
            BinaryOp::Shr => ins.ushr(a, b),
            BinaryOp::Sar => ins.sshr(a, b),
            BinaryOp::Rotl => ins.rotl(a, b),
            BinaryOp::Rotr => ins.rotr(a, b),
            BinaryOp::SDiv => ins.sdiv(a, b),
            BinaryOp::SRem => ins.srem(a, b),
            BinaryOp::UDiv => ins.udiv(a, b),
            BinaryOp::URem => ins.urem(a, b),
            BinaryOp::UMulHi => ins.umulhi(a, b),
            BinaryOp::SMulHi => ins.smulhi(a, b),
            BinaryOp::AddOverflows => ins.sadd_overflow(a, b).1,
            BinaryOp::SubOverflows => ins.ssub_overflow(a, b).1,
            BinaryOp::MulOverflows => ins.smul_overflow(a, b).1,
            BinaryOp::FAdd => ins.fadd(a, b),
            BinaryOp::FSub => ins.fsub(a, b),
            BinaryOp::FMul => ins.fmul(a, b),
            BinaryOp::FDiv => ins.fdiv(a, b),
            BinaryOp::Copysign => ins.fcopysign(a, b),
        }
    }

    fn load(&mut self, Place { width, address, offset, .. }: Place) -> ir::Value {
        let address = self.operand(address);
        let ins = self.cursor.ins();
        match width {
            Width::U8 => ins.uload8(types::I64, ACCESS, address, offset),
            Width::U16 => ins.uload16(types::I64, ACCESS, address, offset),
            Width::U32 => ins.uload32(ACCESS, address, offset),
            Width::I64 | Width::F64 => ins.load(machine_type(width.ty()), ACCESS, address, offset),
        }
    }

    fn store(&mut self, Place { width, address, offset, .. }: Place, value: Value) {
        let [address, value] = self.operands([address, value]);
        let ins = self.cursor.ins();
        match width {
            Width::U8 => ins.istore8(ACCESS, value, address, offset),
            Width::U16 => ins.istore16(ACCESS, value, address, offset),
            Width::U32 => ins.istore32(ACCESS, value, address, offset),
            Width::I64 | Width::F64 => ins.store(ACCESS, value, address, offset),
        };
    }

    fn operands<const N: usize>(&mut self, values: [Value; N]) -> [ir::Value; N] {
        values.map(|value| self.operand(value))
    }

    fn operand(&mut self, value: Value) -> ir::Value {
        match (self.function.op(value), self.function.ty(value)) {
            (&Op::Constant(bits), Type::F64) => self.cursor.ins().f64const(Ieee64::with_bits(bits)),
            (&Op::Constant(bits), ty) => self.cursor.ins().iconst(machine_type(ty), bits as i64),
            (&Op::Link(index), _) => self.link(index),
            (Op::RecordAddress, _) => self.cursor.ins().stack_addr(types::I64, self.record, 0),
            (Op::ScratchAddress, _) => self.cursor.ins().stack_addr(types::I64, self.scratch, 0),
            _ => self.values[value].expect("a definition dominates its uses"),
        }
    }

    fn link(&mut self, index: u32) -> ir::Value {
        let table = self.operand(self.function.params()[0]);
        self.cursor.ins().load(types::I64, MemFlagsData::trusted(), table, 8 * index as i32)
    }
}

fn int_condition(condition: IntCondition) -> IntCC {
    match condition {
        IntCondition::Eq => IntCC::Equal,
        IntCondition::Ne => IntCC::NotEqual,
        IntCondition::Lt => IntCC::SignedLessThan,
        IntCondition::Le => IntCC::SignedLessThanOrEqual,
        IntCondition::Gt => IntCC::SignedGreaterThan,
        IntCondition::Ge => IntCC::SignedGreaterThanOrEqual,
        IntCondition::ULt => IntCC::UnsignedLessThan,
        IntCondition::ULe => IntCC::UnsignedLessThanOrEqual,
        IntCondition::UGt => IntCC::UnsignedGreaterThan,
        IntCondition::UGe => IntCC::UnsignedGreaterThanOrEqual,
    }
}

fn float_condition(condition: FloatCondition) -> FloatCC {
    match condition {
        FloatCondition::Eq => FloatCC::Equal,
        FloatCondition::Ne => FloatCC::NotEqual,
        FloatCondition::Lt => FloatCC::LessThan,
        FloatCondition::Le => FloatCC::LessThanOrEqual,
        FloatCondition::Gt => FloatCC::GreaterThan,
        FloatCondition::Ge => FloatCC::GreaterThanOrEqual,
    }
}
