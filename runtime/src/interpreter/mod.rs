//! The register interpreter. It runs code that is not hot, records what each site sees, and is where compiled code
//! resumes when a guard fails.

pub mod access;
mod frame;
mod import;
pub(crate) mod intrinsics;
mod patterns;
pub mod rare;
mod registers;
mod run;
pub mod step;
mod unit;
pub(crate) mod variables;

use brevi_bytecode::{CodeFlags, Instr};

pub use frame::{Activation, Frame};
pub(crate) use import::import;
pub use intrinsics::await_iterator;
pub(crate) use registers::Registers;
pub(crate) use run::{execute, raise_in};
pub use unit::{EntryFn, EntryTable, Prepared, Unit, interpret_entry};

use crate::objects::frame::FrameObject;
use crate::objects::generator::Resumed;
use crate::{Cell, Code, Dict, Function, Kind, R, Ref, Tuple, V, bail, tier, vm};

/// Runs a module's code, or whatever else `exec` is given.
pub fn run_code(code: Ref<Code>, globals: Ref<Dict>, locals: &V) -> R<V> {
    run_with_closure(code, globals, locals, Tuple::empty())
}

/// As [`run_code`], with a cell for each of the code's free variables.
pub fn run_with_closure(code: Ref<Code>, globals: Ref<Dict>, locals: &V, closure: Ref<Tuple>) -> R<V> {
    if closure.len() != code.bytecode.captures.len() || closure.items().iter().any(|cell| cell.kind() != Kind::Cell) {
        bail!(TypeError, "code object requires a closure of exactly length {}", code.bytecode.captures.len());
    }
    let unit = if locals.is(globals.as_value()) { Unit::for_module(code, globals) } else { Unit::new(code, globals) };
    run_in_namespace(&Function::new(unit, closure), locals)
}

/// Calls a function with no arguments, keeping its variables in `namespace` if it is a module or class body.
pub(crate) fn run_in_namespace(function: &Function, namespace: &V) -> R<V> {
    let unit = function.unit.get();
    if !unit.takes_exactly(0) || unit.code.bytecode.flags.any(CodeFlags::OPTIMIZED | CodeFlags::RESUMABLE) {
        return function.call(crate::Args::new(&[]));
    }
    frame::run_new(
        function,
        &unit,
        |_| V::UNBOUND,
        |frame| {
            frame.namespace.set(namespace);
            run::run_from(frame, &unit.prepared().start)
        },
    )
}

/// Runs a generator's frame from its beginning.
#[inline]
pub(crate) fn start(frame: &Frame) -> R<V> {
    run::run_from(frame, &frame.unit.prepared().start)
}

/// Runs a generator's frame on from its `yield`, which gives `sent`.
#[inline]
pub(crate) fn resume(frame: &Frame, sent: V) -> R<V> {
    let step = frame.step();
    let (Instr::Yield { dst, .. } | Instr::Delegate { dst, .. }) = step.instr else {
        unreachable!("a frame is suspended only at these");
    };
    frame.registers().set(dst, sent);
    frame.advance();
    run::run_from(frame, step)
}

/// Carries on after the iterator of the frame's `yield from` or `await` has taken a step.
#[inline]
pub(crate) fn resume_delegate(frame: &Frame, outcome: R<Resumed>) -> R<V> {
    match (outcome, frame.step().instr) {
        (Ok(Resumed::Yielded(value)), _) => Ok(frame.suspend(value)),
        (Ok(Resumed::Returned(result)), Instr::Delegate { iterator, .. }) => {
            frame.registers().set(iterator, V::UNBOUND);
            resume(frame, result)
        }
        (Err(raised), _) => raise_in(frame, raised),
        (Ok(_), instr) => unreachable!("{instr:?} has no delegate"),
    }
}

/// The innermost Python frame.
pub fn current_frame() -> Option<Ref<FrameObject>> {
    tier::frames::innermost_object(vm().thread.top.get())
}

/// The unit of the innermost Python frame. This does not make a frame object.
pub fn current_unit() -> Option<Ref<Unit>> {
    tier::frames::innermost_unit(vm().thread.top.get())
}

pub fn current_globals() -> Option<Ref<Dict>> {
    current_unit().map(|unit| unit.globals.clone())
}

/// The class and the receiver for `super()` with no arguments.
pub(crate) fn implicit_super_arguments() -> R<(V, V)> {
    let Some(frame) = current_frame() else { bail!(RuntimeError, "super(): no current frame") };
    let code = frame.code();
    if code.bytecode.signature.positional == 0 {
        bail!(RuntimeError, "super(): no arguments");
    }
    let Some(receiver) = frame.variables().swap_remove(0) else { bail!(RuntimeError, "super(): arg[0] deleted") };
    let Some(index) = code.bytecode.body().free_names.iter().position(|name| &**name == "__class__") else {
        bail!(RuntimeError, "super(): __class__ cell not found");
    };
    match Cell::get(frame.function.free_cell(index as u16)) {
        Some(class) => Ok((class, receiver)),
        None => bail!(RuntimeError, "super(): empty __class__ cell"),
    }
}
