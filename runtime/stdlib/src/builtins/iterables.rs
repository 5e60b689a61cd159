//! The builtin functions that step through iterables.

use brevi_runtime::objects::adapters::CallableIterator;
use brevi_runtime::objects::list;
use brevi_runtime::objects::protocol::Shared;
use brevi_runtime::{
    Args, BinaryOp, Catch, ClassDef, CompareOp, Field, Header, Kind, Nullable, R, Ref, Special, Str, V, args, bail,
    builtins, error, exc, interpreter, name, object, ops, vm,
};

pub struct Iterables;

/// Whether the truth of some item is `wanted`.
#[inline]
fn some_item_is(iterable: &V, wanted: bool) -> R<bool> {
    let iterator = ops::iter(iterable)?;
    while let Some(item) = ops::next(&iterator)? {
        if ops::truth(&item)? == wanted {
            return Ok(true);
        }
        vm::poll()?;
    }
    Ok(false)
}

#[inline(always)]
fn beats(op: CompareOp, challenger: &V, best: &V) -> R<bool> {
    if let (Some(challenger), Some(best)) = (challenger.as_small_int(), best.as_small_int()) {
        return Ok(ops::satisfies(op, Some(challenger.cmp(&best))));
    } else if let (Some(challenger), Some(best)) = (challenger.as_small_float(), best.as_small_float()) {
        return Ok(ops::satisfies(op, challenger.partial_cmp(&best)));
    }
    ops::compare_bool(op, challenger, best)
}

/// `min` or `max`: the first item that no later one beats by `op`.
#[inline(always)]
fn extreme(name: &str, op: CompareOp, given: &[V], key: Option<&V>, default: Option<&V>) -> R<V> {
    if let ([first, second], None, None) = (given, key, default) {
        return Ok(if beats(op, second, first)? { second } else { first }.clone());
    }
    let (mut best, mut best_key) = (V::UNBOUND, V::UNBOUND);
    let mut consider = |item: V| {
        let item_key = key.map(|key| ops::call(key, args![item])).transpose()?;
        let (challenger, holder) = item_key.as_ref().map_or((&item, &best), |item_key| (item_key, &best_key));
        if best.is_unbound() || beats(op, challenger, holder)? {
            (best, best_key) = (item, item_key.into());
        }
        Ok(())
    };
    match given {
        [] => bail!(TypeError, "{name} expected at least 1 argument, got 0"),
        [iterable] => ops::for_each(iterable, consider)?,
        _ if default.is_some() => {
            bail!(TypeError, "Cannot specify a default for {name}() with multiple positional arguments")
        }
        _ => given.iter().cloned().try_for_each(&mut consider)?,
    }
    best.bound().or_else(|| default.cloned()).ok_or_else(|| error!(ValueError, "{name}() arg is an empty sequence"))
}

#[builtins]
impl Iterables {
    fn iter(object: &V, sentinel: Option<V>) -> R<V> {
        match sentinel {
            None => ops::iter(object),
            Some(_) if !ops::is_callable(object) => bail!(TypeError, "iter(v, w): v must be callable"),
            Some(sentinel) => Ok(CallableIterator::new(object.clone(), sentinel).into()),
        }
    }

    fn next(iterator: &V, default: Option<&V>) -> R<V> {
        match default {
            Some(default) => Ok(ops::next(iterator)?.unwrap_or_else(|| default.clone())),
            // The method itself, since the `StopIteration` that it raises may carry a value.
            None => ops::call_special(Special::Next, args![iterator])?
                .ok_or_else(|| error!(TypeError, "'{}' object is not an iterator", iterator.class_name())),
        }
    }

    fn all(iterable: &V) -> R<bool> {
        some_item_is(iterable, false).map(|found| !found)
    }

    fn any(iterable: &V) -> R<bool> {
        some_item_is(iterable, true)
    }

    fn min(given: &[V], key: Nullable<&V>, default: Option<&V>) -> R<V> {
        extreme("min", CompareOp::Lt, given, key, default)
    }

    fn max(given: &[V], key: Nullable<&V>, default: Option<&V>) -> R<V> {
        extreme("max", CompareOp::Gt, given, key, default)
    }

    fn sum(iterable: &V, #[keyword] start: Option<V>) -> R<V> {
        let mut total = start.unwrap_or(V::int(0));
        match total.kind() {
            Kind::Str => bail!(TypeError, "sum() can't sum strings [use ''.join(seq) instead]"),
            Kind::Bytes => bail!(TypeError, "sum() can't sum bytes [use b''.join(seq) instead]"),
            Kind::ByteArray => bail!(TypeError, "sum() can't sum bytearray [use b''.join(seq) instead]"),
            _ => {}
        }
        ops::for_each(iterable, |item| ops::binary(BinaryOp::Add, &total, &item).map(|sum| total = sum))?;
        Ok(total)
    }

    fn sorted(args: Args) -> R<Vec<V>> {
        let [iterable] = args.positional() else {
            bail!(TypeError, "sorted expected 1 argument, got {}", args.positional().len());
        };
        let (mut items, mut key, mut reverse) = (ops::collect(iterable)?, None, 0);
        for (name, value) in args.keywords() {
            match name.bytes() {
                b"key" => key = Some(value).filter(|key| !key.is_none()),
                b"reverse" => reverse = ops::to_machine_int::<i32>(value, "int")?,
                _ => bail!(TypeError, "'{name}' is an invalid keyword argument for sort()"),
            }
        }
        list::sort(&mut items, key, reverse != 0).map(|()| items)
    }

    fn aiter(iterable: &V) -> R<V> {
        let Some(iterator) = ops::call_special(Special::AIter, args![iterable])? else {
            bail!(TypeError, "'{}' object is not an async iterable", iterable.class_name());
        };
        if iterator.class().special(Special::ANext).is_none() {
            bail!(TypeError, "aiter() returned not an async iterator of type '{}'", iterator.class_name());
        }
        Ok(iterator)
    }

    fn anext(iterator: &V, default: Option<V>) -> R<V> {
        let Some(awaitable) = ops::call_special(Special::ANext, args![iterator])? else {
            bail!(TypeError, "'{}' object is not an async iterator", iterator.class_name());
        };
        let Some(default) = default else { return Ok(awaitable) };
        Ok(Ref::new(NextOrDefault { header: Header::new(), awaitable, steps: Field::default(), default }).into())
    }
}

static NEXT_OR_DEFAULT: ClassDef =
    ClassDef::of::<NextOrDefault>("anext_awaitable").builtins(&[NextOrDefault::BUILTINS, Shared::ITERATOR]);

/// Awaits the next item of an asynchronous iterator, and gives a default if there is none.
#[object(NEXT_OR_DEFAULT)]
struct NextOrDefault {
    awaitable: V,
    /// The awaitable's iterator, once it has started.
    steps: Field<Option<V>>,
    default: V,
}

impl NextOrDefault {
    fn forward(&self, method: &Str, args: &[V]) -> R<V> {
        let start = || {
            let steps = interpreter::await_iterator(&self.awaitable, 0)?;
            // A coroutine is not itself an iterator.
            if ops::is_iterator(&steps) { Ok(steps) } else { ops::call_method(&steps, name!("__await__"), &[]) }
        };
        let steps = self.steps.get().map_or_else(start, Ok)?;
        self.steps.set(Some(steps.clone()));
        let result = ops::call_method(&steps, method, args).or_catch(&exc::StopAsyncIteration)?;
        result.ok_or_else(|| error::raise_call(exc::StopIteration.class(), args![self.default]))
    }
}

#[builtins]
impl NextOrDefault {
    fn __await__(this: &V) -> &V {
        this
    }

    fn __next__(&self) -> R<Option<V>> {
        self.forward(name!("__next__"), &[]).map(Some)
    }

    fn send(&self, value: &V) -> R<V> {
        if value.is_none() { self.forward(name!("__next__"), &[]) } else { self.forward(name!("send"), args![value]) }
    }

    fn throw(&self, exception: &[V]) -> R<V> {
        self.forward(name!("throw"), exception)
    }

    fn close(&self) -> R<V> {
        self.forward(name!("close"), &[])
    }
}
