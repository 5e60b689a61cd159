//! The fast path of each Python operation, as IR.

mod arithmetic;
mod attributes;
mod builtins;
mod calls;
mod compare;
mod instance_check;
mod items;
mod iteration;
mod methods;
mod numeric;
mod variables;
mod wide;

use brevi_bytecode::{Instr, Intrinsic, Label, Reg};
use brevi_ir::{Type, Value};
use brevi_runtime::Kind;
use brevi_runtime::interpreter::step::Mark;

use crate::machine::memory::QUIET;
use crate::machine::{Flow, Hold, Kinds, NodeId, Path, Translator, Walk, helper};

impl Translator<'_> {
    /// Translates the current instruction, and queues the paths that go on from it.
    pub(crate) fn instruction(&mut self, walk: &mut Walk) -> Flow<()> {
        let (instr, prepared) = (self.step().instr, self.unit().prepared());
        let body = prepared.body();
        let mut operands = Vec::new();
        body.for_each_read(instr, |src| operands.push(src));
        let operands = self.read_all(&operands);
        let results = match (instr, operands.as_slice()) {
            (Instr::Move { .. }, &[value]) => vec![value],
            (Instr::LoadConst { constant, .. }, _) => {
                vec![self.constant(&self.unit().code.tables().constants[constant.0 as usize])]
            }
            (Instr::Clear { reg }, _) => {
                self.write(reg, NodeId::UNBOUND);
                vec![]
            }
            (Instr::CheckBound { local }, _) => {
                let local = self.register(local);
                self.guard_bound(local).map(|()| vec![])?
            }

            (Instr::LoadGlobal { name, .. }, _) => vec![self.load_global(prepared.name(name))?],
            (Instr::StoreGlobal { name, .. }, &[value]) => {
                self.store_global(prepared.name(name), value).map(|()| vec![])?
            }
            (Instr::MakeCell { local }, _) => self.make_cell(local).map(|()| vec![])?,
            (Instr::LoadCell { cell, .. }, _) => vec![self.load_cell(cell)?],
            (Instr::StoreCell { cell, .. }, &[value]) => self.store_cell(cell, value).map(|()| vec![])?,
            (Instr::LoadCellObject { cell, .. }, _) => vec![self.cell(cell)],
            (Instr::MakeFunction { child, .. }, _) => vec![self.make_function(child)],
            (Instr::SetFunctionPart { part, function, .. }, &[value]) => {
                let function = self.register(function);
                let args = [self.immediate(part as u8), self.word(function), self.word(value)];
                self.note_effect();
                self.call_helper(helper!(set_function_part), &args, None, QUIET);
                vec![]
            }

            (Instr::Unary { op, .. }, &[value]) => vec![self.unary(op, value)?],
            (Instr::Binary { op, in_place, dst, left: src, .. }, &[left, right]) => {
                vec![self.binary(op, in_place, left, right, src.is_taken() || src.reg() == dst)?]
            }
            (Instr::Compare { op, .. }, &[left, right]) => vec![self.compare(op, left, right)?],

            (Instr::LoadAttr { name, .. }, &[object]) => vec![self.load_attr(object, prepared.name(name))?],
            (Instr::StoreAttr { name, .. }, &[object, value]) => {
                self.store_attr(object, prepared.name(name), value).map(|_| vec![])?
            }
            (Instr::LoadMethod { callee, name, .. }, &[object]) => {
                self.load_method(callee, object, prepared.name(name))?.into()
            }
            (Instr::LoadSuperMethod { callee, name, .. }, parts) => {
                self.load_super_method(callee, parts, prepared.name(name))?.into()
            }
            (Instr::GetItem { .. }, &[object, key]) => vec![self.get_item(object, key)?],
            (Instr::SetItem { .. }, &[object, key, value]) => self.set_item(object, key, value).map(|_| vec![])?,
            (Instr::GetSlice { .. }, &[object, start, stop]) => vec![self.get_slice(object, start, stop)?],

            (Instr::BuildTuple { .. }, items) if items.len() <= Self::MOST_FIELDS => vec![self.tuple(items)],
            (Instr::BuildList { .. }, items) => {
                let array = self.value_array(items);
                self.note_effect();
                let list = self.call_helper(helper!(new_list), &array, Some(Type::I64), QUIET);
                vec![self.boxed(list, Kinds::of(Kind::List), Hold::Owned)]
            }
            (Instr::ListAppend { list, .. }, &[value]) => {
                let list = self.register(list);
                self.append_to_list(list, value);
                vec![]
            }
            (Instr::Unpack { targets, .. }, &[source]) => self.unpack(source, body.targets(targets).len())?,
            (Instr::UnpackStarred { targets, .. }, &[source]) => {
                self.unpack_anything(source, body.targets(targets).len())
            }
            (Instr::Format { conversion, .. }, values) => {
                let conversion = self.immediate(conversion as u8);
                vec![self.perform(helper!(format), &[conversion], values, Kinds::any_of(&[Kind::Str, Kind::Instance]))]
            }
            (Instr::Call { method, keywords, callee, .. }, [target, args @ ..]) => {
                vec![self.call(callee.reg(), *target, args, method, keywords)?]
            }
            (Instr::Intrinsic { op, .. }, args) => vec![self.intrinsic(op, args)],
            (Instr::GetIter { .. }, &[iterable]) => vec![self.get_iter(iterable)?],
            (Instr::EnterWith { is_async, .. }, manager) => {
                let is_async = self.immediate(u8::from(is_async));
                let pair = self.perform(helper!(enter_with), &[is_async], manager, Kinds::of(Kind::Tuple));
                self.tuple_items(pair, 2)
            }

            (Instr::Jump { target }, _) => return self.jump(walk, target),
            (Instr::Loop { header }, _) => {
                self.poll();
                return self.jump(walk, header);
            }
            (Instr::JumpIf { when, target, .. }, &[value]) => {
                let seen = self.seen(0, value)?;
                let truth = self.truth(value, seen)?;
                return self.branch(walk, truth, when, target, |t, holds| t.learn_truth(value, holds));
            }
            (Instr::JumpIfCompare { op, when, target, .. }, &[left, right]) => {
                let result = self.compare(op, left, right)?;
                let truth = self.truth_of_result(result)?;
                let operands = self.read_operands(instr);
                return self.branch(walk, truth, when, target, |t, holds| {
                    t.learn_comparison(op, operands[0], operands[1], holds)
                });
            }
            (Instr::ForNext { dst, iterator, done }, _) => return self.for_next(walk, dst, iterator, done),
            (Instr::Return { .. }, &[value]) => return self.leave_frame(walk, value),
            (Instr::Yield { value: src, .. }, &[value]) => {
                return self.give_frame_back(Some((value, src.is_taken().then(|| src.reg()))));
            }
            (Instr::Delegate { .. }, _) => return self.give_frame_back(None),
            _ => return self.hand_over(),
        };
        self.complete(&results);
        self.go_on(walk);
        Ok(())
    }

    /// Ids may change when a callee is inlined, so operands are read again afterwards.
    fn read_operands(&mut self, instr: Instr) -> Vec<NodeId> {
        let mut operands = Vec::new();
        self.unit().prepared().body().for_each_read(instr, |src| operands.push(src));
        self.read_all(&operands)
    }

    /// Empties the operands that the instruction takes, and writes its results.
    fn complete(&mut self, results: &[NodeId]) {
        let (instr, body) = (self.step().instr, self.unit().prepared().body());
        body.for_each_read(instr, |src| {
            if src.is_taken() {
                self.write(src.reg(), NodeId::UNBOUND);
            }
        });
        let mut results = results.iter();
        body.for_each_result(instr, |reg: Reg| {
            self.write(reg, *results.next().expect("there is a value for each result"))
        });
    }

    fn jump(&mut self, walk: &mut Walk, target: Label) -> Flow<()> {
        self.go_to(walk, target);
        Ok(())
    }

    /// The paths on which the instruction jumps and falls through. A way that it has never gone is an exit.
    fn split_as_seen(&mut self, jumps: Value) -> [Option<Path>; 2] {
        let (has_jumped, has_fallen) = (self.step().has(Mark::Jumped), self.step().has(Mark::FellThrough));
        if !self.is_profiled() || (has_jumped && has_fallen) || self.b.as_bool_constant(jumps).is_some() {
            return self.split(jumps);
        }
        if !has_jumped && !has_fallen {
            return self.give_up().unwrap_or_default();
        }
        let goes_as_before = if has_jumped { jumps } else { self.b.not(jumps) };
        self.guard(goes_as_before);
        let path = Some(self.suspend());
        if has_jumped { [path, None] } else { [None, path] }
    }

    /// `learn` is told the truth of the condition on each path.
    fn branch(
        &mut self,
        walk: &mut Walk,
        truth: Value,
        when: bool,
        target: Label,
        learn: impl Fn(&mut Self, bool),
    ) -> Flow<()> {
        let (jumps, next) = (if when { truth } else { self.b.not(truth) }, Label(self.state.frame().at.0 + 1));
        for (path, (holds, label)) in self.split_as_seen(jumps).into_iter().zip([(when, target), (!when, next)]) {
            if let Some(path) = path {
                self.resume(path);
                learn(self, holds);
                self.complete(&[]);
                self.go_to(walk, label);
            }
        }
        Ok(())
    }

    fn intrinsic(&mut self, op: Intrinsic, args: &[NodeId]) -> NodeId {
        let kinds = match op {
            Intrinsic::BuildDict => Kinds::of(Kind::Dict),
            Intrinsic::BuildSet => Kinds::of(Kind::Set),
            Intrinsic::BuildSlice => Kinds::of(Kind::Slice),
            Intrinsic::Concat => Kinds::of(Kind::Str),
            Intrinsic::ListToTuple => Kinds::of(Kind::Tuple),
            _ if !op.has_result() => Kinds::of(Kind::None),
            _ => Kinds::ANY,
        };
        let ([array, len], op_word, target) =
            (self.value_array(args), self.immediate(op as u8), self.helper(helper!(intrinsic)));
        if matches!(op, Intrinsic::BuildSlice | Intrinsic::Concat) || (op == Intrinsic::BuildDict && args.is_empty()) {
            return self.call_quietly(target, &[op_word, array, len], QUIET, kinds);
        }
        self.call_python(target, &[op_word, array, len], args, kinds)
    }
}
