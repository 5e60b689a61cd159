//! Helpers that perform a whole instruction, and may run any Python code.
//!
//! Each returns what `exit::deliver` needs to finish the instruction: its result, a tuple of them if it has several,
//! or `None`.

use brevi_bytecode::{Conversion, Instr, Intrinsic};

use super::Values;
use crate::interpreter::step::Step;
use crate::interpreter::{Unit, intrinsics, rare};
use crate::{Args, BinaryOp, Borrowed, CompareOp, R, Str, Tuple, UnaryOp, V, ops};

pub extern "C" fn unary(op: UnaryOp, value: Borrowed) -> R<V> {
    ops::unary(op, &value)
}

pub extern "C" fn binary(op: BinaryOp, left: Borrowed, right: Borrowed) -> R<V> {
    ops::binary(op, &left, &right)
}

pub extern "C" fn in_place(op: BinaryOp, left: Borrowed, right: Borrowed) -> R<V> {
    ops::in_place(op, &left, &right)
}

pub extern "C" fn compare(op: CompareOp, left: Borrowed, right: Borrowed) -> R<V> {
    ops::compare(op, &left, &right)
}

pub extern "C" fn truth(value: Borrowed) -> R<V> {
    ops::truth(&value).map(V::bool)
}

pub extern "C" fn load_global(step: &Step, unit: &Unit, name: &Str) -> R<V> {
    step.cached_global().map_or_else(|| step.load_global(unit, name), Ok)
}

pub extern "C" fn store_global(step: &Step, unit: &Unit, name: &Str, value: Borrowed) -> R<V> {
    step.store_global(unit, name, value.to_value());
    Ok(V::NONE)
}

pub extern "C" fn load_attr(step: &Step, object: Borrowed, name: &Str) -> R<V> {
    step.load_attr(&object, name)
}

pub extern "C" fn store_attr(step: &Step, object: Borrowed, name: &Str, value: Borrowed) -> R<V> {
    step.store_attr(&object, name, value.to_value()).map(V::from)
}

pub extern "C" fn super_method(parts: Values, name: &Str) -> R<V> {
    rare::super_method(parts.get(), name).map(V::from)
}

pub extern "C" fn get_item(object: Borrowed, key: Borrowed) -> R<V> {
    ops::get_item(&object, &key)
}

pub extern "C" fn set_item(object: Borrowed, key: Borrowed, value: Borrowed) -> R<V> {
    ops::set_item(&object, &key, value.to_value()).map(V::from)
}

pub extern "C" fn get_slice(object: Borrowed, start: Borrowed, stop: Borrowed) -> R<V> {
    ops::get_slice(&object, &start, &stop)
}

pub extern "C" fn unpack(step: &Step, source: Borrowed, count: usize) -> R<V> {
    let star = if let Instr::UnpackStarred { star, .. } = step.instr { Some(star.into()) } else { None };
    ops::unpack(&source, count, star).map(|items| Tuple::from_exact(items.into_iter()).into())
}

pub extern "C" fn format(conversion: Conversion, value: Borrowed, spec: Borrowed) -> R<V> {
    rare::format(conversion, &value, &spec)
}

pub extern "C" fn intrinsic(op: Intrinsic, args: Values) -> R<V> {
    intrinsics::perform(op, args.get())
}

pub extern "C" fn call(callee: Borrowed, args: Values, names: Option<&Tuple>) -> R<V> {
    ops::call_with(&callee, Args::with_names(args.get(), names))
}

/// As [`call`], where the first argument is a receiver that may be the unbound marker.
pub extern "C" fn call_method(callee: Borrowed, args: Values, names: Option<&Tuple>) -> R<V> {
    let args = args.get();
    ops::call_with(&callee, Args::with_names(&args[usize::from(args[0].is_unbound())..], names))
}

pub extern "C" fn get_iter(iterable: Borrowed) -> R<V> {
    ops::iter(&iterable)
}

/// The unbound marker at the end.
pub extern "C" fn next(iterator: Borrowed) -> R<V> {
    ops::next(&iterator).map(|item| item.unwrap_or(V::UNBOUND))
}

pub extern "C" fn enter_with(is_async: bool, manager: Borrowed) -> R<V> {
    rare::enter_with(is_async, &manager).map(|(entered, exit)| (exit, entered).into())
}
