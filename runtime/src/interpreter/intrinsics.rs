//! The operations of `Instr::Intrinsic`, which every tier performs by calling this.

use brevi_bytecode::{CodeFlags, Intrinsic};

use super::{import, patterns};
use crate::objects::exception::group;
use crate::{
    Dict, Exception, Generator, List, Object, R, Set, Slice, Special, Str, Tuple, V, args, bail, error, exc, name, ops,
    system,
};

/// An operand whose type the front end guarantees.
fn known<T: Object>(operand: &V) -> &T {
    operand.downcast().expect("the front end built this operand")
}

pub(crate) fn perform(op: Intrinsic, args: &[V]) -> R<V> {
    use Intrinsic::*;
    Ok(match (op, args) {
        (BuildDict, _) => {
            let dict = Dict::with_capacity(args.len() / 2);
            args.chunks_exact(2).try_for_each(|pair| dict.set(&pair[0], pair[1].clone()))?;
            dict.into()
        }
        (BuildSet, _) => {
            let set = Set::new();
            args.iter().try_for_each(|item| set.add(item))?;
            set.into()
        }
        (BuildSlice, [start, stop, step]) => Slice::new(start.clone(), stop.clone(), step.clone()).into(),
        (Concat, _) => Str::concat(args.iter().map(known))?.into(),
        (ListToTuple, [list]) => Tuple::from_vec(known::<List>(list).replace_all(Vec::new())).into(),
        (ListExtend, [_, items]) if !ops::is_iterable(items) => {
            bail!(TypeError, "Value after * must be an iterable, not {}", items.class_name())
        }
        (ListExtend, [list, items]) => known::<List>(list).extend(items)?.into(),
        (SetAdd, [set, item]) => known::<Set>(set).add(item)?.into(),
        (SetUpdate, [set, items]) => known::<Set>(set).update(items)?.into(),
        (DictUpdate, [_, mapping]) if !has_keys(mapping)? => {
            bail!(TypeError, "'{}' object is not a mapping", mapping.class_name())
        }
        (DictUpdate, [dict, mapping]) => known::<Dict>(dict).merge(mapping)?.into(),
        (KeywordsUpdate, [dict, mapping, callee]) => update_keywords(known(dict), mapping, callee)?.into(),
        (CallSpread, [callee, positional, keywords]) => call_spread(callee, positional, keywords)?,
        (DeleteAttr, [object, name]) => ops::delete_attr(object, known(name))?.into(),
        (DeleteItem, [object, key]) => ops::delete_item(object, key)?.into(),
        (Import, [name, from_list, level]) => import::import(name, from_list, level)?,
        (ImportFrom, [module, name]) => import::import_from(module, known(name))?,
        (ImportStar, [module]) => import::import_star(module, &current_namespace()?)?.into(),
        (LoadBuildClass, []) => import::current_builtin(name!("__build_class__"))
            .ok_or_else(|| error!(NameError, "__build_class__ not found"))?,
        (LoadAssertionError, []) => exc::AssertionError.class().to_value(),
        (SetupAnnotations, []) => {
            let (namespace, key) = (current_namespace()?, name!("__annotations__").borrowed());
            if let Err(raised) = ops::get_item(&namespace, &key) {
                raised.catch(&exc::KeyError)?;
                ops::set_item(&namespace, &key, Dict::new().into())?;
            }
            V::NONE
        }
        (Display, [value]) => ops::call(&system::sys_attr(name!("displayhook"))?, args![value]).map(drop)?.into(),
        (ExceptionMatches, [exception, classes]) => known::<Exception>(exception).is_caught_by(classes)?.into(),
        (SplitExceptionGroup, [exception, classes]) => {
            let (matched, rest) = group::split_for_handler(exception, classes)?;
            if !matched.is_none() {
                crate::vm().thread.handled.set(&matched);
            }
            (matched, rest).into()
        }
        (MergeExceptionGroups, [original, raised]) => {
            group::merge_after_handlers(original, &known::<List>(raised).to_vec())?
        }
        (ExitWith, [exit, exception]) => ops::call(
            exit,
            args![exception.class(), exception, V::from(known::<Exception>(exception).traceback.get())],
        )?,
        (GetYieldFromIter, [iterable]) => yield_from_iterator(iterable)?,
        (GetAwaitable, [value, origin]) => await_iterator(value, origin.as_small_int().unwrap_or(0))?,
        (GetAsyncIter, [iterable]) => async_iterator(iterable)?,
        (GetAsyncNext, [iterator]) => async_next(iterator)?,
        (IsStopAsyncIteration, [exception]) => exception.class().is_subclass(exc::StopAsyncIteration.class()).into(),
        (MatchSequence, [subject, measures]) => patterns::len_if(subject, crate::ClassFlags::SEQUENCE, measures)?,
        (MatchMapping, [subject, measures]) => patterns::len_if(subject, crate::ClassFlags::MAPPING, measures)?,
        (MatchKeys, [subject, keys]) => patterns::values_of(subject, known(keys))?.into(),
        (MatchClass, [subject, class, count, names]) => {
            patterns::attributes_of(subject, class, count.as_small_int().unwrap_or(0) as usize, known(names))?.into()
        }
        _ => unreachable!("{op:?} does not take {} operands", args.len()),
    })
}

fn current_namespace() -> R<V> {
    super::current_frame().expect("an instruction is running").locals()
}

fn has_keys(mapping: &V) -> R<bool> {
    Ok(mapping.downcast::<Dict>().is_some() || ops::find_attr(mapping, name!("keys"))?.is_some())
}

fn update_keywords(keywords: &Dict, mapping: &V, callee: &V) -> R<()> {
    if !has_keys(mapping)? {
        bail!(
            TypeError,
            "{} argument after ** must be a mapping, not {}",
            ops::callee_name(callee)?,
            mapping.class_name()
        );
    }
    if keywords.is_empty() {
        return keywords.merge(mapping);
    }
    let more = Dict::new();
    more.merge(mapping)?;
    more.items().try_for_each(|(key, value)| {
        if keywords.contains(&key)? {
            bail!(
                TypeError,
                "{} got multiple values for keyword argument '{}'",
                ops::callee_name(callee)?,
                ops::str(&key)?
            );
        }
        keywords.set(&key, value)
    })
}

fn call_spread(callee: &V, positional: &V, keywords: &V) -> R<V> {
    if !ops::is_iterable(positional) {
        bail!(
            TypeError,
            "{} argument after * must be an iterable, not {}",
            ops::callee_name(callee)?,
            positional.class_name()
        );
    }
    let positional = ops::to_tuple(positional)?;
    match keywords.downcast() {
        Some(keywords) => ops::call_with_dict(callee, positional.items(), keywords),
        None => ops::call(callee, positional.items()),
    }
}

fn has_flags(value: &V, flags: u32) -> bool {
    value.downcast::<Generator>().is_some_and(|generator| generator.flags().any(flags))
}

const AWAITABLE: u32 = CodeFlags::COROUTINE | CodeFlags::ITERABLE_COROUTINE;

fn yield_from_iterator(iterable: &V) -> R<V> {
    if !has_flags(iterable, CodeFlags::COROUTINE) {
        return if has_flags(iterable, CodeFlags::GENERATOR) { Ok(iterable.clone()) } else { ops::iter(iterable) };
    }
    if !super::current_unit().is_some_and(|unit| unit.code.bytecode.flags.any(AWAITABLE)) {
        bail!(TypeError, "cannot 'yield from' a coroutine object in a non-coroutine generator");
    }
    Ok(iterable.clone())
}

/// The iterator that `await value` drives. `origin` is as for `Intrinsic::GetAwaitable`.
pub fn await_iterator(value: &V, origin: i64) -> R<V> {
    if has_flags(value, AWAITABLE) {
        if has_flags(value, CodeFlags::COROUTINE) && known::<Generator>(value).delegate().is_some() {
            bail!(RuntimeError, "coroutine is being awaited already");
        }
        return Ok(value.clone());
    }
    match ops::call_special(Special::Await, args![value])? {
        Some(iterator) if has_flags(&iterator, AWAITABLE) => bail!(TypeError, "__await__() returned a coroutine"),
        Some(iterator) if ops::is_iterator(&iterator) => Ok(iterator),
        Some(other) => bail!(TypeError, "__await__() returned non-iterator of type '{}'", other.class_name()),
        None if origin == 0 => bail!(TypeError, "object {} can't be used in 'await' expression", value.class_name()),
        None => {
            let (method, class) = (if origin == 1 { "__aenter__" } else { "__aexit__" }, value.class_name());
            bail!(TypeError, "'async with' received an object from {method} that does not implement __await__: {class}")
        }
    }
}

fn async_iterator(iterable: &V) -> R<V> {
    match ops::call_special(Special::AIter, args![iterable])? {
        Some(iterator) if iterator.class().special(Special::ANext).is_some() => Ok(iterator),
        Some(other) => {
            bail!(
                TypeError,
                "'async for' received an object from __aiter__ that does not implement __anext__: {}",
                other.class_name()
            )
        }
        None => bail!(TypeError, "'async for' requires an object with __aiter__ method, got {}", iterable.class_name()),
    }
}

fn async_next(iterator: &V) -> R<V> {
    let Some(awaitable) = ops::call_special(Special::ANext, args![iterator])? else {
        bail!(TypeError, "'async for' requires an iterator with __anext__ method, got {}", iterator.class_name());
    };
    await_iterator(&awaitable, 0).map_err(|raised| {
        raised.caused(|| {
            error!(TypeError, "'async for' received an invalid object from __anext__: {}", awaitable.class_name())
        })
    })
}
