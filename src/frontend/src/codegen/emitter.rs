//! Builds one [`Body`]: instructions, labels, handlers, temporaries and tables.

use std::rc::Rc;

use brevi_bytecode::{
    Body, ChildId, Code, ConstId, Constant, Handler, Instr, Intrinsic, Label, Local, NameId, Operand, Reg, Src, Srcs,
    Targets,
};
use ruff_python_ast::name::Name;
use ruff_text_size::TextRange;
use rustc_hash::FxHashMap;

use crate::Source;
use crate::constant::Exact;

// Every call copies the constant registers, so they are rationed.
const CONSTANT_REGISTERS_IN_LOOPS: u16 = 64;
const CONSTANT_REGISTERS_ELSEWHERE: u16 = 12;

/// Until the temporaries are counted, constant registers are numbered from here.
const FIRST_CONSTANT_REGISTER: u16 = Reg::LIMIT as u16 - 128;

/// The most locals and temporaries in a frame.
pub(super) const MAX_REGISTERS: usize = FIRST_CONSTANT_REGISTER as usize - 1;

/// Where exceptions go.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Catch {
    pub target: Label,
    pub exception: Reg,
}

/// How often the code being emitted is expected to run in one call.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Heat {
    Cold,
    Once,
    Loop,
}

#[derive(Clone, Copy, Default)]
struct LabelState {
    position: u32,
    is_used: bool,
}

pub(super) struct Emitter<'a> {
    source: &'a Source<'a>,
    /// Its labels index `labels` until [`Emitter::finish`].
    body: Body,
    labels: Vec<LabelState>,
    names: FxHashMap<Name, NameId>,
    constants: FxHashMap<Exact, ConstantUse>,
    loaded_constants: u32,
    registers_in_loops: u16,
    is_reachable: bool,
    is_too_large: bool,
    /// The first free temporary. Setting it back frees those above.
    pub top: Reg,
    /// The source of the instructions being emitted.
    pub range: TextRange,
    pub catch: Option<Catch>,
    pub heat: Heat,
}

#[derive(Default)]
struct ConstantUse {
    register: Option<u16>,
    loaded_as: Option<ConstId>,
}

impl<'a> Emitter<'a> {
    pub fn new(source: &'a Source<'a>, locals: Vec<Local>, free_names: Vec<Box<str>>, range: TextRange) -> Emitter<'a> {
        Emitter {
            source,
            top: Reg(locals.len() as u16),
            body: Body { locals, free_names, ..Body::default() },
            labels: Vec::new(),
            names: FxHashMap::default(),
            constants: FxHashMap::default(),
            loaded_constants: 0,
            registers_in_loops: 0,
            is_reachable: true,
            is_too_large: false,
            range,
            catch: None,
            heat: Heat::Once,
        }
    }

    pub fn is_reachable(&self) -> bool {
        self.is_reachable
    }

    /// Appends an instruction, unless nothing can reach it.
    pub fn emit(&mut self, instr: Instr) {
        if !self.is_reachable {
            return;
        }
        let (start, end) = (Label(self.body.instrs.len() as u32), Label(self.body.instrs.len() as u32 + 1));
        if let Some(Catch { target, exception }) = self.catch {
            self.labels[target.0 as usize].is_used = true;
            match self.body.handlers.last_mut() {
                Some(last) if last.end == start && last.target == target => last.end = end,
                _ => self.body.handlers.push(Handler { start, end, target, exception }),
            }
        }
        if let Some(target) = instr.target() {
            self.labels[target.0 as usize].is_used = true;
        }
        self.is_reachable = instr.falls_through();
        self.body.instrs.push(instr);
        self.body.spans.push(self.source.span(self.range));
    }

    pub fn label(&mut self) -> Label {
        self.labels.push(LabelState::default());
        Label(self.labels.len() as u32 - 1)
    }

    pub fn bind(&mut self, label: Label) {
        let state = &mut self.labels[label.0 as usize];
        state.position = self.body.instrs.len() as u32;
        self.is_reachable |= state.is_used;
    }

    pub fn jump(&mut self, target: Label) {
        self.emit(Instr::Jump { target });
    }

    /// A handler that keeps the temporaries now in use.
    pub fn new_catch(&mut self) -> Catch {
        let exception = self.temporary();
        self.top = exception;
        Catch { target: self.label(), exception }
    }

    /// Starts the code of a handler, with the exception in the last temporary.
    pub fn bind_catch(&mut self, catch: Catch) -> Reg {
        self.bind(catch.target);
        self.top = catch.exception;
        self.temporary()
    }

    pub fn temporary(&mut self) -> Reg {
        let reg = self.top;
        if reg.index() < MAX_REGISTERS {
            self.top.0 += 1;
            self.body.temporaries = self.body.temporaries.max(self.top.0 - self.body.locals.len() as u16);
        } else {
            self.is_too_large = true;
        }
        reg
    }

    pub fn is_local(&self, reg: Reg) -> bool {
        reg.index() < self.body.locals.len()
    }

    /// Lets the operands of the instruction that will write `dst` use it first, if it is the last temporary.
    pub fn lend(&mut self, dst: Reg) {
        if !self.is_local(dst) && dst.0 + 1 == self.top.0 {
            self.top = dst;
        }
    }

    pub fn clear(&mut self, reg: Reg) {
        self.emit(Instr::Clear { reg });
    }

    /// Drops an operand that no instruction will take.
    pub fn release(&mut self, value: Src) {
        if value.is_taken() {
            self.clear(value.reg());
        }
    }

    pub fn move_to(&mut self, dst: Reg, src: Src) {
        if dst != src.reg() {
            self.emit(Instr::Move { dst, src });
        }
    }

    /// Emits an instruction whose result goes to a new temporary.
    pub fn produce(&mut self, instr: impl FnOnce(Reg) -> Instr) -> Src {
        let dst = self.temporary();
        self.emit(instr(dst));
        Src::take(dst)
    }

    pub fn intrinsic_into(&mut self, dst: Reg, op: Intrinsic, args: &[Src]) {
        let args = self.srcs(args);
        self.emit(Instr::Intrinsic { op, dst, args });
    }

    pub fn intrinsic(&mut self, op: Intrinsic, args: &[Src]) -> Src {
        let dst = self.temporary();
        self.intrinsic_into(dst, op, args);
        Src::take(dst)
    }

    /// Emits an intrinsic that has no result.
    pub fn effect(&mut self, op: Intrinsic, args: &[Src]) {
        self.top = self.intrinsic(op, args).reg();
    }

    pub fn srcs(&mut self, list: &[Src]) -> Srcs {
        // A longer list has already run out of temporaries.
        Srcs(self.body.push_list(&list[..list.len().min(Reg::LIMIT)]))
    }

    pub fn targets(&mut self, list: &[Reg]) -> Targets {
        self.is_too_large |= list.len() > MAX_REGISTERS;
        Targets(self.srcs(&list.iter().copied().map(Src::borrow).collect::<Vec<_>>()).0)
    }

    pub fn name(&mut self, name: Name) -> NameId {
        *self.names.entry(name).or_insert_with_key(|name| {
            self.body.names.push(name.as_str().into());
            NameId(self.body.names.len() as u32 - 1)
        })
    }

    pub fn child(&mut self, code: Code) -> ChildId {
        self.body.children.push(Rc::new(code));
        ChildId(self.body.children.len() as u32 - 1)
    }

    /// A constant as an operand: in a register of its own while there are some, and otherwise in a temporary.
    pub fn constant(&mut self, value: Constant) -> Src {
        let count = self.body.constant_registers;
        let has_room = match self.heat {
            _ if value == Constant::None => true,
            Heat::Cold => false,
            Heat::Once => count - self.registers_in_loops < CONSTANT_REGISTERS_ELSEWHERE,
            Heat::Loop => self.registers_in_loops < CONSTANT_REGISTERS_IN_LOOPS,
        };
        let usage = self.constants.entry(Exact(value)).or_default();
        if usage.register.is_none() && has_room {
            usage.register = Some(count);
            self.body.constant_registers += 1;
            self.registers_in_loops += u16::from(self.heat == Heat::Loop);
        }
        match usage.register {
            Some(index) => Src::borrow(Reg(FIRST_CONSTANT_REGISTER + index)),
            None => {
                let constant = usage.id(&mut self.loaded_constants);
                self.produce(|dst| Instr::LoadConst { dst, constant })
            }
        }
    }

    pub fn load_constant(&mut self, dst: Reg, value: Constant) {
        let constant = self.constants.entry(Exact(value)).or_default().id(&mut self.loaded_constants);
        self.emit(Instr::LoadConst { dst, constant });
    }

    /// Gives labels, constants and constant registers their final numbers. `None` if the frame is too large.
    pub fn finish(self) -> Option<Body> {
        let Emitter { mut body, labels, constants, loaded_constants, is_too_large: false, .. } = self else {
            return None;
        };
        let mut constants: Vec<_> = constants.into_iter().collect();
        constants.sort_by_key(|(_, usage)| (usage.register.unwrap_or(u16::MAX), usage.loaded_as.map(|id| id.0)));
        let mut final_ids = vec![ConstId(0); loaded_constants as usize];
        for (Exact(value), usage) in constants {
            if let Some(id) = usage.loaded_as {
                final_ids[id.0 as usize] = ConstId(body.constants.len() as u32);
            }
            body.constants.push(value);
        }
        let owning = body.owning_registers() as u16;
        let relocate = |src: &mut Src| {
            if let Some(index) = src.reg().0.checked_sub(FIRST_CONSTANT_REGISTER) {
                *src = Src::borrow(Reg(owning + index));
            }
        };
        let resolve = |label: &mut Label| label.0 = labels[label.0 as usize].position;
        let mut instrs = std::mem::take(&mut body.instrs);
        for instr in &mut instrs {
            instr.for_each_operand(|operand| match operand {
                Operand::Read(src) => relocate(src),
                Operand::ReadList(list) => body.srcs_mut(*list).iter_mut().for_each(relocate),
                Operand::Const(id) => *id = final_ids[id.0 as usize],
                Operand::Jump(label) => resolve(label),
                _ => {}
            });
        }
        body.handlers.iter_mut().for_each(|handler| resolve(&mut handler.target));
        Some(Body { instrs, ..body })
    }
}

impl ConstantUse {
    fn id(&mut self, count: &mut u32) -> ConstId {
        *self.loaded_as.get_or_insert_with(|| ConstId(std::mem::replace(count, *count + 1)))
    }
}

/// The same register, read without being emptied.
pub(super) fn peek(value: Src) -> Src {
    Src::borrow(value.reg())
}
