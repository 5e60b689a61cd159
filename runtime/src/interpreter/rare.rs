//! The instructions that do enough work, or run seldom enough, to stay out of the interpreter's loop.

use brevi_bytecode::{Conversion, FunctionPart, Instr, Reg};

use super::run::with_operands;
use super::step::Step;
use super::{Frame, Registers, intrinsics};
use crate::objects::exception::classes::name_error;
use crate::objects::generator::{self, Resumed};
use crate::objects::supers::SUPER;
use crate::{Cell, Class, Exception, Function, Kind, List, Object, R, Special, Str, V, args, bail, error, ops, vm};

/// Gives the value that the frame yields, if it is now suspended.
#[inline(never)]
pub(super) fn perform(frame: &Frame, step: &Step) -> R<Option<V>> {
    let (prepared, regs) = (frame.unit.prepared(), frame.registers());
    let body = prepared.body();
    match step.instr {
        Instr::DeleteGlobal { name } => {
            frame.unit.globals.remove_str(prepared.name(name)).ok_or_else(|| name_error(prepared.name(name)))?;
        }
        Instr::LoadName { dst, name } => regs.set(dst, frame.load_name(prepared.name(name))?),
        Instr::StoreName { name, value } => {
            ops::set_item(&frame.namespace(), &prepared.name(name).borrowed(), regs.own(value))?
        }
        Instr::DeleteName { name } => frame.delete_name(prepared.name(name))?,
        Instr::MakeCell { local } => regs.set(local, Cell::new(regs.replace(local, V::UNBOUND)).into()),
        Instr::DeleteCell { cell } => {
            frame.cell(cell).content.replace(V::UNBOUND).bound().ok_or_else(|| frame.empty_cell(cell))?;
        }
        Instr::LoadNameOrCell { dst, cell } => regs.set(dst, frame.load_name_or_cell(cell)?),
        Instr::LoadCellObject { dst, cell } => regs.set(dst, frame.cell(cell).to_value()),

        Instr::Unary { op, dst, value } => {
            step.note(0, &regs.read(value));
            let result = ops::unary(op, &regs.own(value))?;
            regs.set(dst, result);
        }
        Instr::LoadSuperMethod { callee, parts, name } => {
            let parts = body.srcs(parts);
            step.note(0, &regs.read(parts[2]));
            step.note_callee(&regs.read(parts[1]));
            let (found, receiver) = with_operands(regs, parts, |parts| super_method(parts, prepared.name(name)))?;
            regs.release_all(parts);
            regs.set(callee, found);
            regs.set(Reg(callee.0 + 1), receiver);
        }
        Instr::GetSlice { dst, object, start, stop } => {
            step.note(0, &regs.read(object));
            let slice = ops::get_slice(&regs.read(object), &regs.read(start), &regs.read(stop))?;
            regs.release_all(&[object, start, stop]);
            regs.set(dst, slice);
        }
        Instr::BuildList { dst, items } => {
            let list = List::new(body.srcs(items).iter().map(|&item| regs.own(item)).collect());
            regs.set(dst, list.into());
        }
        Instr::UnpackStarred { source, targets, star } => {
            unpack(regs, regs.own(source), body.targets(targets), Some(star.into()))?
        }
        Instr::Format { conversion, dst, value, spec } => {
            let text = format(conversion, &regs.own(value), &regs.own(spec))?;
            regs.set(dst, text);
        }
        Instr::MakeFunction { dst, child } => regs.set(dst, frame.make_function(child).into()),
        Instr::SetFunctionPart { part, function, value } => {
            set_function_part(part, &regs.get(function), regs.own(value))
        }
        Instr::Intrinsic { op, dst, args } => {
            let result = with_operands(regs, body.srcs(args), |args| intrinsics::perform(op, args))?;
            regs.release_all(body.srcs(args));
            regs.set(dst, result);
        }

        Instr::Raise { exception } => return Err(error::raise_value(regs.own(exception))),
        Instr::RaiseFrom { exception, cause } => {
            let exception = Exception::from_operand(regs.own(exception), "exceptions")?;
            let cause = regs.own(cause).non_none().map(|cause| Exception::from_operand(cause, "exception causes"));
            exception.set_cause(cause.transpose()?.into());
            return Err(error::raise(exception));
        }
        Instr::RaiseHandled {} => {
            return Err(
                error::handled().map_or_else(|| error!(RuntimeError, "No active exception to reraise"), error::restore)
            );
        }
        Instr::Reraise { exception } => {
            return Err(error::restore(regs.own(exception).into_ref().expect("a handler received it")));
        }
        Instr::PushHandled { saved, exception } => regs.set(saved, vm().thread.handled.replace(regs.own(exception))),
        Instr::PopHandled { saved } => vm().thread.handled.set(regs.own(saved)),
        Instr::EnterWith { is_async, exit, dst, manager } => {
            let (entered, bound_exit) = enter_with(is_async, &regs.own(manager))?;
            regs.set(exit, bound_exit);
            regs.set(dst, entered);
        }
        Instr::Delegate { dst, iterator } => match generator::send_to(&regs.get(iterator), V::NONE)? {
            Resumed::Yielded(value) => return Ok(Some(frame.suspend(value))),
            Resumed::Returned(result) => {
                regs.set(iterator, V::UNBOUND);
                regs.set(dst, result);
            }
        },
        instr => unreachable!("{instr:?} is in the main loop"),
    }
    Ok(None)
}

#[inline(never)]
pub(crate) fn unpack(
    regs: Registers,
    source: V,
    targets: impl ExactSizeIterator<Item = Reg>,
    star: Option<usize>,
) -> R<()> {
    let items = match source.exact::<List>() {
        Some(list) if star.is_none() && list.len() == targets.len() => list.iter().collect(),
        _ => ops::unpack(&source, targets.len(), star)?,
    };
    drop(source);
    targets.zip(items).for_each(|(target, item)| regs.set(target, item));
    Ok(())
}

pub(crate) fn format(conversion: Conversion, value: &V, spec: &V) -> R<V> {
    let converted = match conversion {
        Conversion::None => None,
        Conversion::Str => Some(ops::str(value)?),
        Conversion::Repr => Some(ops::repr(value)?),
        Conversion::Ascii => Some(ops::ascii(value)?),
    };
    ops::format(converted.as_ref().map_or(value, |text| text.as_value()), spec.downcast()).map(V::from)
}

pub(crate) fn set_function_part(part: FunctionPart, function: &V, value: V) {
    let function = function.downcast::<Function>().expect("the front end made a function");
    match part {
        FunctionPart::Defaults => function.set_defaults(value.into_ref().ok()),
        FunctionPart::KeywordDefaults => function.set_keyword_defaults(value.into_ref().ok()),
        FunctionPart::Annotations => function.set_annotations(value),
    }
}

/// What `__enter__` returned, and the bound `__exit__`.
pub(crate) fn enter_with(is_async: bool, manager: &V) -> R<(V, V)> {
    let (enter, exit, protocol) = match is_async {
        true => (Special::AEnter, Special::AExit, "asynchronous context manager protocol"),
        false => (Special::Enter, Special::Exit, "context manager protocol"),
    };
    let Some(method) = manager.class().special(enter) else {
        bail!(TypeError, "'{}' object does not support the {protocol}", manager.class_name());
    };
    let Some(bound_exit) = ops::find_special(manager, exit.name())? else {
        bail!(
            TypeError,
            "'{}' object does not support the {protocol} (missed {} method)",
            manager.class_name(),
            exit.name()
        );
    };
    Ok((ops::call_unbound(&method, args![manager])?, bound_exit))
}

/// What `super().name` finds for instances of `class` in a method of `after`, if it takes the instance first.
pub fn inherited_method(class: &Class, after: &Class, name: &Str) -> Option<V> {
    // SAFETY: the entry was just found.
    class.search_after(after, name).map(|(_, entry)| unsafe { entry.as_ref() }.clone()).filter(ops::takes_receiver)
}

/// The callee of `super().name(...)`, and its receiver or the unbound marker.
pub(crate) fn super_method(parts: &[V], name: &Str) -> R<(V, V)> {
    let [callable, after, receiver] = parts else { unreachable!("the instruction has three parts") };
    if !callable.is(&SUPER.class().borrowed()) {
        return Ok((ops::get_attr(&ops::call(callable, &[])?, name)?, V::UNBOUND));
    }
    let after_class = after.downcast::<Class>().filter(|_| receiver.kind() != Kind::Class);
    match after_class.and_then(|after| inherited_method(receiver.class(), after, name)) {
        Some(method) => Ok((method, receiver.clone())),
        None => Ok((ops::get_attr(&ops::call(callable, args![after, receiver])?, name)?, V::UNBOUND)),
    }
}
