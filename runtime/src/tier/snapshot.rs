//! What compiled code has done with the interpreter's frames at one point, and how to get them back.

use std::ptr::NonNull;

use brevi_bytecode::Label;

use super::helpers;
use crate::class::{Shape, storage};
use crate::interpreter::Unit;
use crate::objects::adapters::{Enumerate, Zip};
use crate::objects::iterator::{ListIterator, RangeIterator, TupleIterator};
use crate::objects::object::Instance;
use crate::{Borrowed, Cell, Function, Header, Method, Object, Range, Ref, Tuple, V, heap, name, ops};

/// An index into [`Snapshot::values`].
pub type ValueIndex = u32;

/// The words of a state are the thread's depth on entry, those that the recipes take, and after a call its
/// result.
pub struct Snapshot {
    /// Each comes after those that it is built from. Some may be in no frame, and are only waiting to be released.
    pub values: Vec<Recipe>,
    /// Outermost first. Each but the last is in the middle of the instruction that called the next.
    pub frames: Vec<FrameState>,
    /// If the last frame's instruction has already been performed, its result.
    pub outcome: Option<ValueIndex>,
}

pub struct FrameState {
    /// The group keeps it.
    pub unit: NonNull<Unit>,
    pub function: ValueIndex,
    pub at: Label,
    /// The locals and temporaries, with the instruction's operands still in them.
    pub registers: Box<[ValueIndex]>,
    /// If the frame is calling `__init__`, the instance that is the result.
    pub constructing: Option<ValueIndex>,
}

pub enum Recipe {
    /// The word of an immediate, or of an object that the group keeps.
    Constant(u64),
    /// A value. The code may own a reference to it.
    Word {
        is_owned: bool,
    },
    Int,
    /// An unsigned int, from its low and high words.
    Wide,
    Float,
    Bool,
    /// An object that was never allocated.
    Virtual(Blueprint, Box<[ValueIndex]>),
}

/// The kinds of object that compiled code can keep as loose fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Blueprint {
    /// The items.
    Tuple,
    /// The slots, all of them inline. The group keeps the shape.
    Instance(NonNull<Shape>),
    /// The content.
    Cell,
    /// The unit, then the cells.
    Function,
    /// The function and the receiver.
    Method,
    /// The start, stop and step.
    Range,
    /// The next item, the stop and the step.
    RangeIterator,
    /// An exact builtin sequence and the next index, which is negative once it has ended.
    SequenceIterator,
    /// The iterator and the next count.
    Enumerate,
    /// The iterators.
    Zip,
}

impl Blueprint {
    /// Those that compiled code has a helper build, by their place in this list.
    pub const BUILT_BY_HELPER: [Blueprint; 7] = [
        Blueprint::Function,
        Blueprint::Method,
        Blueprint::Range,
        Blueprint::RangeIterator,
        Blueprint::SequenceIterator,
        Blueprint::Enumerate,
        Blueprint::Zip,
    ];

    /// Runs no Python code.
    pub(super) fn build(self, fields: &[V]) -> V {
        let int = |index: usize| fields[index].as_int().and_then(|int| int.fit::<i64>()).expect("the field is a word");
        match self {
            Blueprint::Tuple => Tuple::from_slice(fields).into(),
            Blueprint::Instance(shape) => {
                // SAFETY: the shape is of a plain instance, with room for the fields, and they are all written.
                unsafe {
                    let instance = heap::create(shape.as_ref(), Instance { header: Header::new() }, 0);
                    storage::fill(&instance.header, fields);
                    instance.into()
                }
            }
            Blueprint::Cell => Cell::new(fields[0].clone()).into(),
            Blueprint::Function => {
                let unit: Ref<Unit> = fields[0].clone().into_ref().expect("the first field is the unit");
                Function::new(unit, Tuple::from_slice(&fields[1..])).into()
            }
            Blueprint::Method => Method::new(fields[0].clone(), fields[1].clone()).into(),
            Blueprint::Range => Range::new(fields[0].clone(), fields[1].clone(), fields[2].clone()).into(),
            Blueprint::RangeIterator => RangeIterator::new(int(0), int(1), int(2)).into(),
            Blueprint::SequenceIterator => sequence_iterator(&fields[0], int(1)),
            Blueprint::Enumerate => Enumerate::new(fields[0].clone(), int(1)).into(),
            Blueprint::Zip => Zip::new(fields).into(),
        }
    }
}

fn sequence_iterator(sequence: &V, index: i64) -> V {
    match (usize::try_from(index), sequence.downcast(), sequence.downcast()) {
        (Err(_), ..) => TupleIterator::new(Tuple::empty(), 0).into(),
        (Ok(index), Some(list), _) => ListIterator::new(Object::to_ref(list), index).into(),
        (Ok(index), _, Some(tuple)) => TupleIterator::new(Object::to_ref(tuple), index).into(),
        (Ok(index), ..) => {
            let seek = |iterator: &V| ops::call_method(iterator, name!("__setstate__"), &[index.into()]).map(drop);
            let iterator = ops::iter(sequence)
                .and_then(|iterator| (if index > 0 { seek(&iterator) } else { Ok(()) }).map(|()| iterator));
            iterator.expect("a builtin sequence's iterator can be positioned")
        }
    }
}

/// Where compiled code has left one word of a state.
#[derive(Clone, Copy, Debug)]
pub enum Location {
    /// An index into the activation's record.
    Slot(u32),
    Constant(u64),
}

impl Snapshot {
    /// Every value, each with a reference of its own. `words` starts after the depth.
    pub(super) fn rebuild(&self, mut words: impl Iterator<Item = u64>) -> Vec<V> {
        let mut word = || words.next().expect("the state has a word for each recipe");
        // SAFETY: the group, the code's own reference, or whatever the code borrowed it from keeps the value alive.
        let value = |bits| unsafe { Borrowed::from_bits(bits) }.to_value();
        let mut values: Vec<V> = Vec::with_capacity(self.values.len());
        for recipe in &self.values {
            values.push(match recipe {
                Recipe::Constant(bits) => value(*bits),
                Recipe::Word { .. } => value(word()),
                Recipe::Int => V::int(word() as i64),
                Recipe::Wide => helpers::box_wide(word(), word()),
                Recipe::Float => V::float(f64::from_bits(word())),
                Recipe::Bool => V::bool(word() != 0),
                Recipe::Virtual(blueprint, fields) => {
                    let fields: smallvec::SmallVec<[_; 8]> =
                        fields.iter().map(|&field| values[field as usize].borrowed()).collect();
                    blueprint.build(Borrowed::values(&fields))
                }
            });
        }
        values
    }

    /// Gives up the references that the code owned, now that `values` has its own.
    pub(super) fn release_owned(&self, values: &[V]) {
        for (_, value) in
            self.values.iter().zip(values).filter(|(recipe, _)| matches!(recipe, Recipe::Word { is_owned: true }))
        {
            // SAFETY: the code owned this reference, and has ended.
            drop(unsafe { V::from_bits(value.bits()) });
        }
    }
}
