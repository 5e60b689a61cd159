//! The interpreter's loop, with the common instructions inline.

use brevi_bytecode::{Instr, Label, Reg, Src};

use super::step::{Mark, Step};
use super::{Frame, Prepared, Registers, rare, variables};
use crate::objects::iterator::{ListIterator, RangeIterator};
use crate::objects::traceback::Traceback;
use crate::{
    Args, BinaryOp, Borrowed, Builtin, CompareOp, Function, Kind, List, R, Raised, Str, Tuple, V, error, ops, tier, vm,
};

/// Runs the frame from its current instruction until it returns, yields or lets an exception out.
#[inline(never)]
pub(crate) fn execute(frame: &Frame) -> R<V> {
    loop {
        let result = match (vm().counts_steps.get(), vm().profiles.get()) {
            (false, false) => run::<false, false>(frame),
            (false, true) => run::<false, true>(frame),
            (true, _) => run_counted(frame),
        };
        match result {
            Ok(value) => return Ok(value),
            Err(raised) => unwind(frame, raised)?,
        }
    }
}

#[inline(never)]
fn run_counted(frame: &Frame) -> R<V> {
    run::<true, true>(frame)
}

#[inline(always)]
pub(super) fn poll_and_execute(frame: &Frame) -> R<V> {
    match vm::poll() {
        Ok(()) => execute(frame),
        Err(raised) => raise_in(frame, raised),
    }
}

/// As [`execute`], from a place where compiled code can take over. `site` keeps its count and its code.
#[inline(always)]
pub(super) fn run_from(frame: &Frame, site: &Step) -> R<V> {
    match tier::try_enter(frame, site) {
        Ok(Some(yielded)) => Ok(yielded),
        Ok(None) => poll_and_execute(frame),
        Err(raised) => raise_in(frame, raised),
    }
}

/// Runs the frame as if its current instruction had raised.
#[inline(never)]
pub(crate) fn raise_in(frame: &Frame, raised: Raised) -> R<V> {
    unwind(frame, raised)?;
    execute(frame)
}

/// Adds the frame to the traceback, and moves it to its handler if it has one.
#[inline(never)]
fn unwind(frame: &Frame, raised: Raised) -> R<()> {
    let (exception, at, body) = (raised.take(), frame.position(), frame.unit.prepared().body());
    let is_reraise = matches!(frame.step().instr, Instr::Reraise { .. } | Instr::RaiseHandled {});
    if !is_reraise {
        exception.traceback.set(Traceback::new(exception.traceback.take(), frame.object(), at));
    }
    if let Some(object) = frame.object.get() {
        // A clean-up's re-raise has an empty span, and the frame keeps the line that the exception came from.
        let span = body.spans[at.0 as usize];
        match object.raised_at.get() {
            Some(origin) if is_reraise && (span.line, span.column) == (span.end_line, span.end_column) => {
                frame.jump(origin)
            }
            _ => object.raised_at.set(Some(at)),
        }
    }
    let handler = body.handler_at(at);
    let first = handler.map_or(body.locals.len() as u16, |handler| handler.exception.0);
    (first..body.owning_registers() as u16)
        .rev()
        .for_each(|temporary| frame.registers().set(Reg(temporary), V::UNBOUND));
    let Some(handler) = handler else { return Err(error::restore(exception)) };
    frame.registers().set(handler.exception, exception.into());
    frame.jump(handler.target);
    Ok(())
}

#[inline(always)]
fn run<const IS_COUNTED: bool, const PROFILES: bool>(frame: &Frame) -> R<V> {
    let (prepared, regs) = (frame.unit.prepared(), frame.registers());
    let step_at = |label: Label| prepared.steps.as_ptr().wrapping_add(label.0 as usize);
    let mut current = frame.step.get();
    loop {
        frame.step.set(current);
        // SAFETY: jumps are verified, and the last instruction does not fall through.
        let step = unsafe { &*current };
        if IS_COUNTED {
            vm().steps.update(|steps| steps + 1);
        }
        let profile = PROFILES.then_some(step);
        macro_rules! jump {
            ($target:expr) => {{
                current = $target;
                continue;
            }};
        }
        macro_rules! branch {
            ($is_taken:expr, $target:expr) => {
                if $is_taken {
                    profile.inspect(|step| step.mark(Mark::Jumped));
                    jump!(step_at($target));
                }
                profile.inspect(|step| step.mark(Mark::FellThrough));
            };
        }
        match step.instr {
            Instr::Move { dst, src } => regs.set(dst, regs.own(src)),
            Instr::LoadConst { dst, constant } => {
                regs.set(dst, frame.unit.code.tables().constants[constant.0 as usize].clone())
            }
            Instr::Clear { reg } => regs.set(reg, V::UNBOUND),
            Instr::CheckBound { local } => {
                if regs.get(local).is_unbound() {
                    return Err(variables::unbound_local(frame, local));
                }
            }
            Instr::LoadGlobal { dst, name } => {
                let value =
                    step.cached_global().map_or_else(|| step.load_global(&frame.unit, prepared.name(name)), Ok)?;
                regs.set(dst, value);
            }
            Instr::StoreGlobal { name, value } => step.store_global(&frame.unit, prepared.name(name), regs.own(value)),
            Instr::LoadCell { dst, cell } => {
                regs.set(dst, frame.cell(cell).get().ok_or_else(|| frame.empty_cell(cell))?)
            }
            Instr::StoreCell { cell, value } => frame.cell(cell).set(regs.own(value)),

            Instr::Binary { op, dst, left, right, .. } => {
                match immediate_binary(profile, op, &regs.read(left), &regs.read(right)) {
                    Some(result) => regs.set(dst, result),
                    None => binary(step, regs)?,
                }
            }
            Instr::Compare { op, dst, left, right } => {
                let result = match immediate_compare(profile, op, &regs.read(left), &regs.read(right)) {
                    Some(truth) => V::bool(truth),
                    None => compare(step, regs, op, left, right)?,
                };
                regs.set(dst, result);
            }

            Instr::LoadAttr { dst, object, name } => {
                let held = regs.read(object);
                let value = step.inline_slot(&held).and_then(|slot| slot.get().bound());
                let value = value.map_or_else(|| step.load_attr(&held, prepared.name(name)), Ok)?;
                regs.release(object);
                regs.set(dst, value);
            }
            Instr::StoreAttr { object, name, value } => {
                let held = regs.read(object);
                match step.inline_slot(&held) {
                    Some(slot) => slot.set(regs.own(value)),
                    None => {
                        if let Some(value) = step.add_attr(&held, regs.own(value)) {
                            step.store_attr(&held, prepared.name(name), value)?;
                        }
                    }
                }
                regs.release(object);
            }
            Instr::LoadMethod { callee, receiver, object, name } => {
                let (found, takes_receiver) = step.load_method(&regs.read(object), prepared.name(name))?;
                let object = regs.own(object);
                regs.set(callee, found);
                regs.set(receiver, if takes_receiver { object } else { V::UNBOUND });
            }
            Instr::GetItem { dst, object, key } => {
                let (held, index) = (regs.read(object), regs.read(key));
                let listed =
                    held.exact::<List>().zip(index.as_small_int()).and_then(|(list, index)| list.get(index as usize));
                let item = match listed {
                    Some(item) => {
                        profile.inspect(|step| step.note_kinds(Kind::List, Kind::SmallInt));
                        item
                    }
                    None => get_item(step, regs, object, key)?,
                };
                regs.release(object);
                regs.set(dst, item);
            }
            Instr::SetItem { object, key, value } => {
                let (held, index) = (regs.read(object), regs.read(key));
                match held
                    .exact::<List>()
                    .zip(index.as_small_int())
                    .filter(|&(list, index)| (index as usize) < list.len())
                {
                    Some((list, index)) => {
                        profile.inspect(|step| step.note_kinds(Kind::List, Kind::SmallInt));
                        drop(list.replace(index as usize, regs.own(value)));
                    }
                    None => set_item(step, regs, object, key, value)?,
                }
                regs.release(object);
            }

            Instr::BuildTuple { dst, items } => {
                let tuple = Tuple::from_exact(prepared.body().srcs(items).iter().map(|&item| regs.own(item)));
                regs.set(dst, tuple.into());
            }
            Instr::ListAppend { list, value } => {
                regs.get(list).downcast::<List>().expect("the front end made a list").push(regs.own(value));
            }
            Instr::Unpack { source, targets } => {
                let (held, targets) = (regs.own(source), prepared.body().targets(targets));
                profile.inspect(|step| step.note(0, &held));
                match held.exact::<Tuple>().filter(|tuple| tuple.len() == targets.len()) {
                    Some(tuple) => targets.zip(tuple.items()).for_each(|(target, item)| regs.set(target, item.clone())),
                    None => rare::unpack(regs, held, targets, None)?,
                }
            }
            Instr::Call { dst, .. } => {
                let result = call(step, regs, prepared)?;
                regs.set(dst, result);
            }

            Instr::Jump { target } => jump!(step_at(target)),
            Instr::Loop { header } => {
                vm::poll()?;
                if PROFILES && tier::is_warm(step) {
                    frame.step.set(step_at(header));
                    if let Some(yielded) = tier::enter_warm(frame, step)? {
                        return Ok(yielded);
                    }
                    jump!(frame.step.get());
                }
                jump!(step_at(header));
            }
            Instr::JumpIf { when, value, target } => {
                let truth = match regs.read(value).as_bool() {
                    Some(truth) => {
                        profile.inspect(|step| step.note_kinds(Kind::Bool, Kind::Bool));
                        truth
                    }
                    None => truth(step, regs, value)?,
                };
                branch!(truth == when, target);
            }
            Instr::JumpIfCompare { op, when, left, right, target } => {
                let truth = match immediate_compare(profile, op, &regs.read(left), &regs.read(right)) {
                    Some(truth) => truth,
                    None => ops::truth(&compare(step, regs, op, left, right)?)?,
                };
                branch!(truth == when, target);
            }
            Instr::ForNext { dst, iterator, done } => {
                let held = regs.get(iterator);
                profile.inspect(|step| step.note(0, &held));
                let item = match (held.downcast::<RangeIterator>(), held.downcast::<ListIterator>()) {
                    (Some(range), _) => range.step(),
                    (_, Some(list)) => list.step(),
                    _ => next_item(&held)?,
                };
                let has_ended = item.is_none();
                regs.set(if has_ended { iterator } else { dst }, item.unwrap_or(V::UNBOUND));
                branch!(has_ended, done);
            }
            Instr::GetIter { dst, iterable } => {
                let iterable = regs.own(iterable);
                profile.inspect(|step| step.note(0, &iterable));
                let iterator = ops::iter(&iterable)?;
                drop(iterable);
                regs.set(dst, iterator);
            }
            Instr::Return { value } => return Ok(regs.own(value)),
            Instr::Yield { value, .. } => return Ok(frame.suspend(regs.own(value))),
            _ => {
                if let Some(yielded) = rare::perform(frame, step)? {
                    return Ok(yielded);
                }
            }
        }
        current = current.wrapping_add(1);
    }
}

#[inline(always)]
fn immediate_binary(profile: Option<&Step>, op: BinaryOp, left: &V, right: &V) -> Option<V> {
    if let (Some(left), Some(right)) = (left.as_small_int(), right.as_small_int()) {
        profile.inspect(|step| step.note_kinds(Kind::SmallInt, Kind::SmallInt));
        return V::small_int(if op == BinaryOp::Add { left + right } else { ops::small_int_binary(op, left, right)? });
    }
    let result = ops::float_binary(op, left.as_small_float()?, right.as_small_float()?)?;
    profile.inspect(|step| step.note_kinds(Kind::Float, Kind::Float));
    V::small_float(result)
}

#[inline(never)]
fn binary(step: &Step, regs: Registers) -> R<()> {
    let Instr::Binary { op, in_place, dst, left, right } = step.instr else { unreachable!() };
    let (first, second) = (regs.read(left), regs.read(right));
    step.note(0, &first);
    step.note(1, &second);
    let has_large_operand = (first.exact_kind() == Kind::Int) | (second.exact_kind() == Kind::Int);
    let is_left_dying = left.is_taken() || left.reg() == dst;
    let result = match (op, first.exact_kind(), second.exact::<Str>()) {
        (BinaryOp::Add, Kind::Str, Some(suffix)) if is_left_dying => {
            // SAFETY: appending runs no Python code, and tells a suffix that is the same string.
            Str::append(unsafe { regs.borrow_mut(left.reg()) }, suffix)?;
            regs.replace(left.reg(), V::UNBOUND)
        }
        _ if in_place => ops::in_place(op, &first, &second)?,
        _ => ops::binary(op, &first, &second)?,
    };
    if has_large_operand || result.exact_kind() == Kind::Int {
        step.note_large_ints([&first, &second, &result]);
    }
    regs.release_all(&[left, right]);
    regs.set(dst, result);
    Ok(())
}

#[inline(always)]
fn immediate_compare(profile: Option<&Step>, op: CompareOp, left: &V, right: &V) -> Option<bool> {
    if op as u8 > CompareOp::Ge as u8 {
        let is_identity = matches!(op, CompareOp::Is | CompareOp::IsNot) && !left.is_object() && !right.is_object();
        return is_identity.then(|| left.is(right) == (op == CompareOp::Is));
    }
    if let (Some(left), Some(right)) = (left.as_small_int(), right.as_small_int()) {
        profile.inspect(|step| step.note_kinds(Kind::SmallInt, Kind::SmallInt));
        return Some(ops::satisfies(op, Some(left.cmp(&right))));
    }
    let order = left.as_small_float()?.partial_cmp(&right.as_small_float()?);
    profile.inspect(|step| step.note_kinds(Kind::Float, Kind::Float));
    Some(ops::satisfies(op, order))
}

#[inline(never)]
fn compare(step: &Step, regs: Registers, op: CompareOp, left: Src, right: Src) -> R<V> {
    let (first, second) = (regs.read(left), regs.read(right));
    let result = if matches!(op, CompareOp::Is | CompareOp::IsNot) {
        V::bool(first.is(&second) == (op == CompareOp::Is))
    } else {
        step.note(0, &first);
        step.note(1, &second);
        ops::compare(op, &first, &second)?
    };
    regs.release_all(&[left, right]);
    Ok(result)
}

#[inline(never)]
fn truth(step: &Step, regs: Registers, value: Src) -> R<bool> {
    step.note(0, &regs.read(value));
    ops::truth(&regs.read(value)).inspect(|_| regs.release(value))
}

#[inline(never)]
fn next_item(iterator: &V) -> R<Option<V>> {
    ops::next(iterator)
}

#[inline(never)]
fn get_item(step: &Step, regs: Registers, object: Src, key: Src) -> R<V> {
    step.note_subscript(&regs.read(object), &regs.read(key));
    ops::get_item(&regs.read(object), &regs.read(key)).inspect(|_| regs.release(key))
}

#[inline(never)]
fn set_item(step: &Step, regs: Registers, object: Src, key: Src, value: Src) -> R<()> {
    step.note_subscript(&regs.read(object), &regs.read(key));
    ops::set_item(&regs.read(object), &regs.read(key), regs.own(value)).map(|()| regs.release(key))
}

#[inline(never)]
fn call(step: &Step, regs: Registers, prepared: &Prepared) -> R<V> {
    let Instr::Call { method, keywords, callee, args, .. } = step.instr else { unreachable!() };
    let (target, all) = (regs.read(callee), prepared.body().srcs(args));
    let has_receiver = method && !regs.read(all[0]).is_unbound();
    let srcs = &all[usize::from(method && !has_receiver)..];
    if let Some(function) = target.downcast::<Function>() {
        // SAFETY: the callee takes its own reference before any Python code runs.
        let unit = unsafe { function.peek_unit() };
        if step.first.get().key != unit.id && !has_receiver && vm().profiles.get() {
            step.note_callee(&target);
        }
        if !keywords && unit.takes_exactly(srcs.len()) {
            return unit
                .enter_with(function, srcs.len(), |index| regs.own(srcs[index]))
                .inspect(|_| regs.release(callee));
        }
    } else if vm().profiles.get() {
        step.note_call(&target, has_receiver, srcs.iter().map(|&src| regs.read(src)));
    }
    let result = with_operands(regs, srcs, |values| {
        let args = match values.split_last().filter(|_| keywords) {
            Some((names, values)) => Args::with_names(values, names.downcast()),
            None => Args::new(values),
        };
        match target.downcast::<Builtin>() {
            Some(builtin) if builtin.is_unbound_function() => builtin.def.invoke(args),
            _ => ops::call_with(&target, args),
        }
    })?;
    regs.release(callee);
    regs.release_all(srcs);
    Ok(result)
}

/// Lends the operands as a slice, which lies on the register stack.
#[inline(always)]
pub(super) fn with_operands<T>(regs: Registers, srcs: &[Src], use_them: impl FnOnce(&[V]) -> T) -> T {
    let stack = &vm().thread.registers;
    let first = stack.replace(stack.get().wrapping_add(srcs.len()));
    // SAFETY: the headroom holds any list, the space is reserved, and the registers keep the values alive.
    let result = unsafe {
        for (index, &src) in srcs.iter().enumerate() {
            first.add(index).cast::<Borrowed<'_>>().write(regs.read(src));
        }
        use_them(std::slice::from_raw_parts(first, srcs.len()))
    };
    stack.set(first);
    result
}
