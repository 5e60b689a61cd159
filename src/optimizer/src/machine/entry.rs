//! How a group's code starts and finishes.

use std::mem::offset_of;

use brevi_bytecode::{Label, Reg};
use brevi_ir::{BinaryOp, Effects, IntCondition, Op, Region, Type, Value, Width};
use brevi_runtime::interpreter::{Activation, Frame};
use brevi_runtime::tier::{Blueprint, Start};
use brevi_runtime::value::encoding;
use brevi_runtime::vm::Vm;
use brevi_runtime::{Kind, stack};

use super::memory::WORD;
use super::{DEEPEST_INLINING, Dead, Flow, Hold, Kinds, NodeId, Translator, Walk, helper};

impl Translator<'_> {
    pub fn translate(&mut self) {
        let (table, record) = (self.b.param(0), self.b.record_address());
        let top = self.load_vm(Width::I64, offset_of!(Vm, thread.top));
        self.store(record, offset_of!(Activation, back), Region::VOLATILE, top);
        self.store(record, offset_of!(Activation, table), Region::VOLATILE, table);
        self.depth = self.load_vm(Width::I64, offset_of!(Vm, thread.depth));
        // Near the recursion limit the interpreter takes over, so inlined calls need no check of their own.
        let deepest = self.b.binary_imm(BinaryOp::Add, self.depth, DEEPEST_INLINING as i64);
        let limit = self.load_vm(Width::I64, offset_of!(Vm, recursion_limit));
        let has_depth = self.b.le(deepest, limit);
        match self.request.start {
            Start::Function => self.enter_call(has_depth),
            Start::Loop(at) | Start::Resume(at) => self.enter_frame(at, has_depth),
        }
        self.burn_fuel();
        self.walk_frame();
    }

    fn enter_call(&mut self, has_depth: Value) {
        let (function, parameters, record) = (self.b.param(1), self.b.param(2), self.b.record_address());
        let registers = self.load_vm(Width::I64, offset_of!(Vm, thread.registers));
        let floor = self.b.binary_imm(BinaryOp::Add, registers, stack::HEADROOM as i64);
        let interrupts = self.load_vm(Width::U32, offset_of!(Vm, interrupts));
        let interpreted = self.b.create_cold_block();
        for condition in [has_depth, self.b.ugt(record, floor), self.b.icmp_imm(IntCondition::Eq, interrupts, 0)] {
            let next = self.b.create_block();
            self.b.branch(condition, next, interpreted);
            self.b.switch_to(next);
        }
        let body = self.b.current_block();
        self.b.switch_to(interpreted);
        let result = self.call_helper(helper!(interpret), &[function, parameters], Some(Type::I64), Effects::ANY);
        self.b.ret(result);
        self.b.switch_to(body);

        let unit = self.request.unit;
        let function = self.boxed(function, Kinds::of(Kind::Function), Hold::Kept);
        let parameters = (0..unit.prepared().parameters)
            .map(|index| {
                let word = self.load(parameters, index * WORD, Region::VOLATILE);
                self.boxed(word, Kinds::ANY, if unit.prepared().consumes(index) { Hold::Shared } else { Hold::Kept })
            })
            .collect();
        self.push_frame(unit, function, Label(0), parameters);
    }

    /// The code takes over the references in the frame's registers, and leaves their words behind.
    fn enter_frame(&mut self, at: Label, has_depth: Value) {
        let (frame, record, unit) = (self.b.param(1), self.b.record_address(), self.request.unit);
        self.store(frame, offset_of!(Frame, taken_over_by), Region::VOLATILE, record);
        let body = unit.prepared().body();
        let occupied = body.occupied_temporaries();
        let mut bound = None;
        body.for_each_with_bound_locals(unit.prepared().parameters, |label, _, locals| {
            bound = bound.take().or((label == at).then(|| locals.clone()))
        });
        let registers = self.frame_registers();
        let registers: Vec<_> = (0..unit.prepared().owning_registers as u16)
            .map(Reg)
            .map(|reg| {
                let is_local = reg.index() < body.locals.len();
                if !is_local && !occupied.contains(at, reg) {
                    return NodeId::UNBOUND;
                }
                let is_bound = is_local && bound.as_ref().is_some_and(|bound| bound.contains(reg));
                let word = self.load(registers, reg.index() * WORD, Region::VOLATILE);
                self.boxed(word, if is_bound { Kinds::ANY } else { Kinds::ANY | Kinds::UNBOUND }, Hold::Owned)
            })
            .collect();
        self.inherited = registers.iter().map(|&id| id != NodeId::UNBOUND).collect();
        let function = self.load(frame, offset_of!(Frame, function), Region::IMMUTABLE);
        let function = self.boxed(function, Kinds::of(Kind::Function), Hold::Kept);
        self.push_frame(unit, function, at, registers);
        let interrupts = self.load_vm(Width::U32, offset_of!(Vm, interrupts));
        for condition in [has_depth, self.b.icmp_imm(IntCondition::Eq, interrupts, 0)] {
            self.hand_over_unless(condition);
        }
    }

    fn frame_registers(&mut self) -> Value {
        self.load(self.b.param(1), offset_of!(Frame, registers), Region::IMMUTABLE)
    }

    /// The `Return` instruction.
    pub fn leave_frame(&mut self, walk: &mut Walk, result: NodeId) -> Flow<()> {
        if self.state.frames.len() > 1 {
            // Nothing holds this tuple, so the next sweep lets go of the variables as the frame would, first to last.
            let mut variables = self.state.frames.pop().expect("there are several").registers;
            variables.reverse();
            self.virtual_object(Blueprint::Tuple, &variables);
            self.state.outcome = Some(result);
            walk.returns.push(self.suspend());
            return Ok(());
        }
        if self.request.start != Start::Function {
            return self.give_frame_back(None);
        }
        let result = self.give(result);
        self.unlink_record();
        self.release_everything();
        self.b.ret(result);
        Err(Dead)
    }

    /// Returns to the interpreter at the current instruction. With a value, the frame is suspended there and yields it.
    pub fn give_frame_back(&mut self, yielded: Option<(NodeId, Option<Reg>)>) -> Flow<()> {
        let wanted: Vec<_> =
            self.state.frame().registers.iter().copied().chain(yielded.map(|(value, _)| value)).collect();
        self.words(&wanted);
        if let Some((_, Some(taken))) = yielded {
            self.write(taken, NodeId::UNBOUND);
        }
        let (frame, registers) = (self.b.param(1), self.frame_registers());
        for (index, id) in self.state.frame().registers.clone().into_iter().enumerate() {
            let word = self.give(id);
            let is_in_place = matches!(self.b.function.op(word), Op::Load(place) if place.address == registers && place.offset as usize == index * WORD);
            if !is_in_place && (id != NodeId::UNBOUND || self.inherited[index]) {
                self.store(registers, index * WORD, Region::VOLATILE, word);
            }
        }
        let result = match yielded {
            Some((value, _)) => {
                let yes = self.b.iconst(1);
                self.b.store(Width::U8, frame, offset_of!(Frame, is_suspended) as i32, Region::VOLATILE, yes);
                self.give(value)
            }
            None => self.b.iconst(encoding::UNBOUND as i64),
        };
        let step = self.step_link();
        self.store(frame, offset_of!(Frame, step), Region::VOLATILE, step);
        let null = self.b.iconst(0);
        self.store(frame, offset_of!(Frame, taken_over_by), Region::VOLATILE, null);
        self.unlink_record();
        // What is left are the parts that helpers copied into objects, none of which can be the last reference.
        self.release_everything();
        self.b.ret(result);
        Err(Dead)
    }
}
