//! Helpers that run no Python code and drop no value, so that calling them disturbs nothing.
//!
//! Those that return an `Option` give null, having done nothing, when the case is not that simple.

use std::ptr::NonNull;

use brevi_bytecode::FunctionPart;

use super::Values;
use crate::heap::flag;
use crate::interpreter::rare;
use crate::interpreter::step::Step;
use crate::objects::dict::DictIterator;
use crate::{
    BinaryOp, Borrowed, ByteArray, Class, CompareOp, Dict, Header, IntRef, Kind, List, Raised, Set, Str, Tuple, V, ops,
};

/// For an operation whose only effect is its result: the interpreter will raise the same exception again.
fn unless_raised<T>(result: Result<T, Raised>) -> Option<T> {
    result.map_err(Raised::take).ok()
}

/// A value that its container keeps alive.
fn lent(value: V) -> Borrowed<'static> {
    // SAFETY: the container has a reference of its own.
    unsafe { Borrowed::from_bits(value.bits()) }
}

pub extern "C" fn new_list(items: Values) -> V {
    List::new(items.get().to_vec()).into()
}

/// Makes room for one more item.
pub extern "C" fn list_reserve(list: &List) {
    // SAFETY: nothing is dropped.
    unsafe { list.items_mut() }.reserve(1);
}

pub extern "C" fn bytes_reserve(bytes: &ByteArray) {
    // SAFETY: the borrow ends here.
    unsafe { bytes.bytes_mut() }.reserve(1);
}

/// The dict for `**kwargs`, from distinct names and their values.
pub extern "C" fn new_keywords(pairs: Values) -> V {
    let dict = Dict::with_capacity(pairs.get().len() / 2);
    pairs
        .get()
        .chunks_exact(2)
        .for_each(|pair| dict.set_str(pair[0].downcast().expect("keywords are strings"), &pair[1]));
    dict.into()
}

/// An operator on exact numbers, strings or bytes.
pub extern "C" fn atom_binary(op: BinaryOp, left: Borrowed, right: Borrowed) -> Option<V> {
    unless_raised(ops::binary(op, &left, &right))
}

/// `left + right` for exact strings. It takes over `left` if it succeeds.
pub extern "C" fn str_append(left: Borrowed, right: &Str) -> Option<V> {
    // SAFETY: the caller gives up its reference, unless it is handed back below.
    let mut text = std::mem::ManuallyDrop::new(unsafe { V::from_bits(left.bits()) });
    unless_raised(Str::append(&mut text, right)).map(|()| std::mem::ManuallyDrop::into_inner(text))
}

pub extern "C" fn str_equals(left: &Str, right: &Str) -> u64 {
    left.equals(right).into()
}

/// Whether the value is an exact int that fits in an unsigned word.
pub extern "C" fn fits_word(value: Borrowed) -> u64 {
    let is_int = matches!(value.exact_kind(), Kind::SmallInt | Kind::Int);
    (is_int && value.as_int().and_then(IntRef::fit::<u64>).is_some()).into()
}

pub extern "C" fn low_word(value: Borrowed) -> u64 {
    value.as_int().and_then(IntRef::fit).unwrap_or(0)
}

pub extern "C" fn wide_remainder(low: u64, high: u64, divisor: u64) -> u64 {
    (u128::from(high) << 64 | u128::from(low)).checked_rem(divisor.into()).unwrap_or(0) as u64
}

pub extern "C" fn float_power(base: f64, exponent: f64) -> f64 {
    ops::float_power(base, exponent)
}

pub extern "C" fn sin(angle: f64) -> f64 {
    angle.sin()
}

pub extern "C" fn cos(angle: f64) -> f64 {
    angle.cos()
}

pub extern "C" fn exp(power: f64) -> f64 {
    power.exp()
}

pub extern "C" fn log(value: f64) -> f64 {
    value.ln()
}

/// A rich comparison of numbers, strings, bytes or, for equality, tuples of those.
pub extern "C" fn plain_compare(op: CompareOp, left: Borrowed, right: Borrowed) -> Option<V> {
    match op {
        CompareOp::Eq | CompareOp::Ne => {
            ops::plain_equals(&left, &right).map(|is_equal| is_equal == (op == CompareOp::Eq))
        }
        _ => ops::plain_order(&left, &right).map(|order| ops::satisfies(op, order)),
    }
    .map(V::bool)
}

pub extern "C" fn plain_item(sequence: Borrowed, index: i64) -> Option<V> {
    ops::plain_item(&sequence, index)
}

pub extern "C" fn plain_slice(sequence: Borrowed, start: Borrowed, stop: Borrowed) -> Option<V> {
    ops::plain_slice(&sequence, &start, &stop)
}

/// The unbound marker if the key is absent.
pub extern "C" fn dict_get(dict: &Dict, key: Borrowed) -> Option<Borrowed<'static>> {
    Some(lent(dict.find_plain(&key)?.1.map_or(V::UNBOUND, |position| dict.value_at(position))))
}

/// Steps a forward iterator over a dict, and gives the entry's key, which its value follows.
pub extern "C" fn dict_step(iterator: &DictIterator) -> Option<NonNull<V>> {
    iterator.step_in_place()
}

/// Returns the old value, or `None` if there was none.
pub extern "C" fn dict_set(dict: &Dict, key: Borrowed, value: Borrowed) -> Option<V> {
    Some(match dict.find_plain(&key).filter(|_| !dict.header.has(flag::WATCHED))? {
        (_, Some(position)) => dict.replace_at(position, value.to_value()),
        (hash, None) => {
            dict.push_new(hash, key.to_value(), value.to_value());
            V::NONE
        }
    })
}

/// `item in container`, for an exact dict, set, tuple, list or string.
pub extern "C" fn plain_contains(container: Borrowed, item: Borrowed) -> Option<V> {
    let matches = |own: &V| if own.is(&item) { Some(true) } else { ops::plain_equals(own, &item) };
    let search = |items: &[V]| items.iter().map(matches).find(|found| *found != Some(false)).unwrap_or(Some(false));
    let is_in = match container.exact_kind() {
        Kind::Dict => container.downcast::<Dict>()?.find_plain(&item)?.1.is_some(),
        Kind::Set => container.downcast::<Set>()?.contains_plain(&item)?,
        Kind::Tuple => search(container.downcast::<Tuple>()?.items())?,
        // SAFETY: no Python code runs.
        Kind::List => search(unsafe { container.downcast::<List>()?.items() })?,
        Kind::Str => match (container.downcast::<Str>()?.bytes(), item.exact::<Str>()?.bytes()) {
            (text, [byte]) => text.contains(byte),
            (text, part) => memchr::memmem::find(text, part).is_some(),
        },
        _ => return None,
    };
    Some(V::bool(is_in))
}

/// `isinstance`, for a class whose metaclass is `type`.
pub extern "C" fn plain_is_instance(value: Borrowed, class: &Class) -> Option<V> {
    let is_instance = value.class().is_subclass(class);
    (is_instance || value.class().traits().reports_own_class).then(|| V::bool(is_instance))
}

pub extern "C" fn find_method(step: &Step, object: Borrowed, name: &Str) -> Option<Borrowed<'static>> {
    step.find_method(&object, name).map(lent)
}

/// A slot that is not at a fixed offset.
pub extern "C" fn slot_address(object: &Header, index: usize) -> *const V {
    std::ptr::from_ref(crate::class::storage::slot(object, index)).cast()
}

pub extern "C" fn set_function_part(part: FunctionPart, function: Borrowed, value: Borrowed) {
    rare::set_function_part(part, &function, value.to_value());
}
