//! A unit: code bound to its globals, with the caches, profile and machine code that go with that pair.

use std::cell::{Cell, OnceCell};

use brevi_bytecode::{Body, ChildId, CodeFlags, Instr, Label, Reg};

use super::step::Step;
use super::{Frame, frame, run};
use crate::identity::{self, Id};
use crate::stack::Depth;
use crate::tier::{self, Tiering};
use crate::{
    ClassDef, Code, Dict, Function, Generator, Header, Module, Object, R, Ref, Str, Trace, V, name, object, system, vm,
};

static UNIT: ClassDef = ClassDef::of::<Unit>("unit");

/// Runs a function, given the table that this is the first word of and a value for every parameter. It borrows them,
/// except for those that it [consumes](Prepared::consumes).
pub type EntryFn = unsafe extern "C" fn(table: *const EntryTable, function: &Function, parameters: *const V) -> R<V>;

/// The start of a link table.
#[repr(C)]
pub struct EntryTable {
    pub entry: EntryFn,
}

static INTERPRETED: EntryTable = EntryTable { entry: enter_uncompiled };

#[object(UNIT)]
pub struct Unit {
    pub table: Cell<*const EntryTable>,
    /// How many positional arguments fill the parameters exactly, or `u32::MAX` if some must be bound another way.
    pub arity: u32,
    #[untraced]
    pub id: Id,
    is_resumable: bool,
    names_are_globals: bool,
    pub code: Ref<Code>,
    pub globals: Ref<Dict>,
    pub builtins: Ref<Dict>,
    /// `__module__` for its functions.
    pub module: V,
    prepared: OnceCell<Prepared>,
    pub tiering: Tiering,
}

/// What is made when a unit first runs.
#[derive(Trace)]
pub struct Prepared {
    #[untraced]
    pub steps: Box<[Step]>,
    /// Counts starts of a generator or body, as a `yield` counts resumptions.
    #[untraced]
    pub(crate) start: Step,
    pub parameters: usize,
    /// A bit for each of the first parameters that the body assigns or deletes.
    rebound_parameters: u64,
    pub owning_registers: usize,
    pub registers: usize,
    /// These three point into the code object, which the unit keeps.
    #[untraced]
    body: *const Body,
    #[untraced]
    pub(super) constants: *const V,
    #[untraced]
    names: *const Ref<Str>,
    children: Box<[OnceCell<Ref<Unit>>]>,
}

impl Prepared {
    /// Whether a call hands over its reference to this argument, so that rebinding the parameter can free it.
    #[inline(always)]
    pub fn consumes(&self, parameter: usize) -> bool {
        self.rebound_parameters.unbounded_shr(parameter as u32) & 1 != 0
    }

    #[inline(always)]
    pub fn body(&self) -> &Body {
        // SAFETY: the unit keeps the code.
        unsafe { &*self.body }
    }

    #[inline(always)]
    pub fn name(&self, name: brevi_bytecode::NameId) -> &Str {
        // SAFETY: the unit keeps the code, and the bytecode's indices are verified.
        unsafe { &*self.names.add(name.0 as usize) }
    }

    #[inline(always)]
    pub fn step(&self, at: Label) -> &Step {
        &self.steps[at.0 as usize]
    }
}

impl Unit {
    pub fn new(code: Ref<Code>, globals: Ref<Dict>) -> Ref<Unit> {
        Unit::with_globals(code, globals, false)
    }

    /// For code whose namespace is its globals.
    pub(super) fn for_module(code: Ref<Code>, globals: Ref<Dict>) -> Ref<Unit> {
        let is_plain = globals.is_exact();
        Unit::with_globals(code, globals, is_plain)
    }

    fn with_globals(code: Ref<Code>, globals: Ref<Dict>, names_are_globals: bool) -> Ref<Unit> {
        let own = globals.get_str(name!("__builtins__"));
        let own = own.and_then(|own| own.downcast().map(Module::dict).or_else(|| own.into_ref().ok()));
        let (flags, signature) = (code.bytecode.flags, code.bytecode.signature);
        let is_simple = signature.keyword_only == 0 && !flags.any(CodeFlags::VARARGS | CodeFlags::VARKEYWORDS);
        Ref::new(Unit {
            header: Header::new(),
            table: Cell::new(&INTERPRETED),
            arity: if is_simple { signature.positional.into() } else { u32::MAX },
            id: Id::fresh(),
            is_resumable: flags.any(CodeFlags::RESUMABLE),
            names_are_globals,
            code,
            builtins: own.unwrap_or_else(|| system::builtins().to_ref()),
            module: globals.get_str(name!("__name__")).unwrap_or_default(),
            globals,
            prepared: OnceCell::new(),
            tiering: Tiering::new(),
        })
    }

    #[inline(always)]
    pub fn prepared(&self) -> &Prepared {
        self.prepared.get_or_init(|| self.prepare())
    }

    #[cold]
    fn prepare(&self) -> Prepared {
        let (code, tables) = (&self.code.bytecode, self.code.tables());
        let body = code.body();
        let adapt = |&instr: &Instr| match instr {
            _ if !self.names_are_globals => instr,
            Instr::LoadName { dst, name } => Instr::LoadGlobal { dst, name },
            Instr::StoreName { name, value } => Instr::StoreGlobal { name, value },
            Instr::DeleteName { name } => Instr::DeleteGlobal { name },
            _ => instr,
        };
        let collectors =
            [CodeFlags::VARARGS, CodeFlags::VARKEYWORDS].iter().filter(|&&flag| code.flags.any(flag)).count();
        let parameters = usize::from(code.signature.positional) + usize::from(code.signature.keyword_only) + collectors;
        let mut rebound_parameters = 0;
        let mut rebind =
            |reg: Reg| rebound_parameters |= u64::from(reg.index() < parameters).unbounded_shl(reg.0.into());
        for &instr in body.instrs.iter().filter(|_| parameters > 0) {
            match instr {
                Instr::Clear { reg } | Instr::MakeCell { local: reg } => rebind(reg),
                _ => body.for_each_result(instr, &mut rebind),
            }
        }
        Prepared {
            steps: body.instrs.iter().map(adapt).map(Step::new).collect(),
            start: Step::new(Instr::Jump { target: Label(0) }),
            parameters,
            rebound_parameters,
            owning_registers: body.owning_registers(),
            registers: body.owning_registers() + usize::from(body.constant_registers),
            body,
            constants: tables.constants.as_ptr(),
            names: tables.names.as_ptr(),
            children: body.children.iter().map(|_| OnceCell::new()).collect(),
        }
    }

    /// The unit that every function made from this inner definition shares.
    pub fn child(&self, id: ChildId) -> &Ref<Unit> {
        self.prepared().children[id.0 as usize]
            .get_or_init(|| Unit::new(self.code.child(id).clone(), self.globals.clone()))
    }

    #[inline(always)]
    pub fn takes_exactly(&self, count: usize) -> bool {
        self.arity as usize == count
    }

    pub fn has_run(&self) -> bool {
        self.prepared.get().is_some()
    }

    /// Whether calling it makes a generator or coroutine.
    pub fn is_resumable(&self) -> bool {
        self.is_resumable
    }

    #[inline(always)]
    pub(crate) fn is_compiled(&self) -> bool {
        !std::ptr::eq(self.table.get(), &INTERPRETED)
    }

    pub(crate) fn use_interpreter(&self) {
        self.table.set(&INTERPRETED);
    }

    /// Runs the function with a borrowed value for every parameter.
    #[inline(always)]
    pub(crate) fn enter(&self, function: &Function, parameters: &[V]) -> R<V> {
        let mut consumed = self.prepared().rebound_parameters;
        while consumed != 0 {
            parameters[consumed.trailing_zeros() as usize].clone().into_bits();
            consumed &= consumed - 1;
        }
        // SAFETY: there is a value for every parameter, with a reference for each that is consumed.
        unsafe { self.jump_in(function, parameters.as_ptr()) }
    }

    /// # Safety
    /// As [`EntryFn`] requires.
    #[inline(always)]
    unsafe fn jump_in(&self, function: &Function, parameters: *const V) -> R<V> {
        let table = self.table.get();
        // SAFETY: the unit keeps its tables.
        unsafe { ((*table).entry)(table, function, parameters) }
    }

    /// A reference to one of the parameters that an [`EntryFn`] was given.
    ///
    /// # Safety
    /// It is asked for only once.
    #[inline(always)]
    unsafe fn take_parameter(&self, parameters: *const V, index: usize) -> V {
        // SAFETY: the caller's promise.
        unsafe {
            if self.prepared().consumes(index) {
                parameters.add(index).read()
            } else {
                (*parameters.add(index)).clone()
            }
        }
    }

    /// Runs the function with the `count` values that `parameter` gives, which runs no Python code.
    #[inline(always)]
    pub(crate) fn enter_with(&self, function: &Function, count: usize, mut parameter: impl FnMut(usize) -> V) -> R<V> {
        if self.is_resumable {
            return Ok(Generator::create(function, self, parameter));
        }
        let has_code = self.is_compiled() || (self.tiering.count_call() && tier::warm_function(self));
        if !has_code {
            return frame::run_new(function, self, parameter, run::poll_and_execute);
        }
        let stack = &vm().thread.registers;
        let first = stack.get();
        // SAFETY: the headroom of the register stack holds any frame, and these are reserved until they are dropped.
        unsafe {
            (0..count).for_each(|index| first.add(index).write(parameter(index)));
            stack.set(first.add(count));
            let result = self.jump_in(function, first);
            for index in (0..count).filter(|&index| !self.prepared().consumes(index)) {
                first.add(index).drop_in_place();
            }
            stack.set(first);
            result
        }
    }
}

unsafe extern "C" fn enter_uncompiled(_: *const EntryTable, function: &Function, parameters: *const V) -> R<V> {
    // SAFETY: the unit is borrowed only until the frame has its own reference; there is a value for every parameter.
    unsafe {
        let unit = function.peek_unit();
        if unit.is_resumable {
            return Ok(Generator::create(function, unit, |index| unit.take_parameter(parameters, index)));
        }
        if unit.tiering.count_call() && tier::warm_function(unit) {
            return unit.jump_in(function, parameters);
        }
        interpret_entry(function, parameters)
    }
}

/// Runs a function in the interpreter even if it has been compiled: for a compiled prologue that cannot go on.
///
/// # Safety
/// As [`EntryFn`] requires.
#[inline]
pub unsafe extern "C" fn interpret_entry(function: &Function, parameters: *const V) -> R<V> {
    // SAFETY: the unit is borrowed only until the frame has its own reference, and each parameter is taken once.
    unsafe {
        let unit = function.peek_unit();
        let parameter = |index| unit.take_parameter(parameters, index);
        match Depth::enter("") {
            Ok(_depth) => Frame::run_on_stack(function, unit, parameter, run::poll_and_execute),
            Err(raised) => {
                drop((0..unit.prepared().parameters).map(parameter).collect::<Vec<_>>());
                Err(raised)
            }
        }
    }
}

impl Drop for Unit {
    fn drop(&mut self) {
        identity::forget(self.id);
    }
}
