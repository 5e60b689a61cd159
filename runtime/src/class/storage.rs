//! An object's own attributes, which follow its struct and items.
//!
//! ```text
//! | header | fields | items | spill | inline slots ... |
//! ```
//!
//! `spill` is a buffer for the slots that do not fit inline, or, once `__dict__` has been asked for, that dict.
//! Only the slots that the shape counts as used are initialised.

use std::alloc::Layout;

use super::{Attributes, Shape};
use crate::heap::{self, flag};
use crate::{Bytes, Dict, Field, Header, Kind, Object, R, Ref, Str, Trace, Tuple, V, Visitor};

/// Where the storage of objects of this shape starts, unless that depends on their length.
pub fn fixed_offset(shape: &Shape) -> Option<usize> {
    let def = shape.def();
    (!matches!(def.kind(), Kind::Str | Kind::Bytes | Kind::Tuple)).then(|| def.size().next_multiple_of(8))
}

#[inline(always)]
fn offset(object: &Header) -> usize {
    if object.kind() == Kind::Instance {
        return size_of::<Header>();
    }
    let items = (object.downcast().map(Str::size))
        .or_else(|| object.downcast().map(Bytes::len))
        .or_else(|| object.downcast().map(|tuple: &Tuple| size_of_val(tuple.items())));
    (object.shape().def().size() + items.unwrap_or(0)).next_multiple_of(8)
}

#[inline(always)]
fn spill_word(object: &Header) -> *mut u64 {
    std::ptr::from_ref(object).wrapping_byte_add(offset(object)).cast_mut().cast()
}

fn spill_layout(slots: usize) -> Layout {
    Layout::array::<V>(slots.next_power_of_two().max(4)).expect("a shape has few slots")
}

/// # Safety
/// `storage` has room for the shape's storage.
#[inline(always)]
pub(crate) unsafe fn initialize(storage: std::ptr::NonNull<V>, shape: &Shape) {
    for index in 0..shape.declared_slots() {
        // SAFETY: declared slots are always inline.
        unsafe { storage.add(1 + index).write(V::UNBOUND) };
    }
}

/// # Safety
/// The object has room for this slot.
#[inline(always)]
unsafe fn slot_address(object: &Header, index: usize) -> *mut V {
    let (spill, inline) = (spill_word(object), object.shape().inline_slots());
    // SAFETY: the caller's promise.
    unsafe { if index < inline { spill.add(1 + index).cast() } else { (*spill as *mut V).add(index - inline) } }
}

/// A used slot. The borrow must end before any Python code runs, which could move the slots.
#[inline(always)]
pub(crate) fn slot(object: &Header, index: usize) -> &Field {
    assert!(index < object.shape().used_slots());
    // SAFETY: used slots are initialised, and a field is just its value.
    unsafe { &*slot_address(object, index).cast() }
}

/// A slot that the class declares, with `None` if it is empty.
pub fn member(object: &impl Object, index: usize) -> V {
    slot(object.header(), index).get().bound().unwrap_or_default()
}

pub fn set_member(object: &impl Object, index: usize, value: impl Into<V>) {
    slot(object.header(), index).set(value);
}

/// Gives the object the shape `grown`, a child of its own, and `value` for the new attribute.
#[inline]
pub(crate) fn push(object: &Header, grown: &Shape, value: V) {
    let index = object.shape().used_slots();
    debug_assert!(grown.used_slots() == index + 1);
    if let Some(spilled) = index.checked_sub(grown.inline_slots()) {
        grow_spill(object, spilled);
    }
    // SAFETY: the slot is inline or was just made room for.
    unsafe { slot_address(object, index).write(value) };
    object.set_shape(grown);
}

fn grow_spill(object: &Header, spilled: usize) {
    let (word, wanted) = (spill_word(object), spill_layout(spilled + 1));
    // SAFETY: with `spilled` slots in it, the buffer has the layout for that many; with none, there is no buffer.
    unsafe {
        let buffer = match spilled {
            0 => std::alloc::alloc(wanted),
            _ if spill_layout(spilled) == wanted => return,
            _ => std::alloc::realloc(*word as *mut u8, spill_layout(spilled), wanted.size()),
        };
        if buffer.is_null() {
            std::alloc::handle_alloc_error(wanted);
        }
        *word = buffer as u64;
    }
}

/// # Safety
/// The spilled slots have been moved out or dropped.
#[inline(always)]
unsafe fn free_spill(object: &Header) {
    let spilled = object.shape().used_slots().saturating_sub(object.shape().inline_slots());
    if spilled > 0 {
        // SAFETY: `grow_spill` allocated it with this layout.
        unsafe { std::alloc::dealloc(*spill_word(object) as *mut u8, spill_layout(spilled)) }
    }
}

/// The object's dict, if it keeps its attributes in one.
#[inline]
fn dict_field(object: &Header) -> Option<&Field<Ref<Dict>>> {
    // SAFETY: with this kind of shape, the spill word is a reference to a dict.
    (object.shape().attributes() == Attributes::Dict).then(|| unsafe { &*spill_word(object).cast() })
}

pub fn existing_dict(object: &Header) -> Option<Ref<Dict>> {
    dict_field(object).map(Field::get)
}

/// The object's `__dict__`, which from now on owns its attributes.
pub fn dict(object: &Header) -> Option<Ref<Dict>> {
    let shape = object.shape();
    if shape.attributes() != Attributes::Slots {
        return existing_dict(object);
    }
    let dict = Dict::with_capacity(shape.names().len());
    // SAFETY: each used slot is moved out once, and then the shape stops counting it.
    unsafe {
        for (index, name) in shape.names().iter().enumerate() {
            dict.set_str(name, slot_address(object, shape.declared_slots() + index).read());
        }
        free_spill(object);
        spill_word(object).cast::<Ref<Dict>>().write(dict.clone());
    }
    object.set_shape(shape.class().dict_shape());
    Some(dict)
}

/// Makes `dict` the object's `__dict__` for good. The object's class has attributes.
pub fn set_dict(object: &Header, new: Ref<Dict>) {
    let old = dict(object);
    object.set(flag::RESHAPED);
    dict_field(object).expect("the class has attributes").set(new);
    drop(old);
}

/// Moves the attributes back into slots if nothing else can see the dict, as after `vars(x)` or a copy. It does so
/// only once, so that code that keeps asking for `__dict__` does not pay each time.
pub(crate) fn reshape(object: &Header) {
    let Some(dict) = existing_dict(object).filter(|_| !object.has(flag::RESHAPED)) else { return };
    if dict.header.count() > 2 || !dict.is_exact() || dict.header.has(flag::WATCHED) {
        return;
    }
    object.set(flag::RESHAPED);
    let room = (heap::capacity(object) - offset(object)) / size_of::<V>() - 1;
    let Some(empty) = object.shape().class().empty_shape_within(room) else { return };
    let (mut shape, mut steps) = (empty, Vec::with_capacity(dict.len()));
    for (key, value) in dict.items() {
        let Some(grown) = key.exact::<Str>().and_then(|name| shape.with(&name.interned())) else { return };
        shape = grown;
        steps.push((grown, value));
    }
    // SAFETY: the spill word holds the dict, and the new shape no longer says so.
    drop(unsafe { spill_word(object).cast::<Ref<Dict>>().read() });
    object.set_shape(empty);
    steps.into_iter().for_each(|(grown, value)| push(object, grown, value));
}

/// `name` is interned.
#[inline]
pub fn get(object: &Header, name: &Str) -> Option<V> {
    match dict_field(object) {
        Some(dict) => dict.get().get_str(name),
        None => object.shape().slot_of(name).map(|index| slot(object, index).get()),
    }
}

/// `name` is interned. Returns `false` if the object takes no attributes.
pub fn set(object: &Header, name: &Str, value: V) -> bool {
    let shape = object.shape();
    if let Some(index) = shape.slot_of(name) {
        slot(object, index).set(value);
    } else if let Some(grown) = (shape.attributes() == Attributes::Slots).then(|| shape.with(name)).flatten() {
        push(object, grown, value);
    } else if let Some(dict) = dict(object) {
        dict.set_str(name, value);
    } else {
        return false;
    }
    true
}

/// `name` is interned. Returns whether the object had the attribute.
pub fn delete(object: &Header, name: &Str) -> R<bool> {
    match get(object, name).and_then(|_| dict(object)) {
        Some(dict) => Ok(dict.remove(&name.borrowed())?.is_some()),
        None => Ok(false),
    }
}

#[inline]
pub(crate) fn trace(object: &Header, visit: &mut Visitor<'_>) {
    (0..object.shape().used_slots()).for_each(|index| slot(object, index).trace(visit));
    dict_field(object).into_iter().for_each(|dict| dict.trace(visit));
}

/// # Safety
/// The object is never used again.
#[inline(always)]
pub(crate) unsafe fn drop_all(object: &Header) {
    let (shape, word) = (object.shape(), spill_word(object));
    let inline = shape.used_slots().min(shape.inline_slots());
    // SAFETY: each used slot, and the dict if there is one, is dropped once.
    unsafe {
        std::ptr::slice_from_raw_parts_mut(word.add(1).cast::<V>(), inline).drop_in_place();
        if shape.used_slots() > inline {
            std::ptr::slice_from_raw_parts_mut(*word as *mut V, shape.used_slots() - inline).drop_in_place();
            free_spill(object);
        } else if shape.attributes() == Attributes::Dict {
            word.cast::<V>().drop_in_place();
        }
    }
}

/// Initialises the slots of a new object that was given its final shape.
///
/// # Safety
/// There is a value for each used slot, they are all inline, and none holds a value yet.
pub(crate) unsafe fn fill(object: &Header, values: &[V]) {
    for (index, value) in values.iter().enumerate() {
        // SAFETY: the caller's promise.
        unsafe { slot_address(object, index).write(value.clone()) };
    }
}
