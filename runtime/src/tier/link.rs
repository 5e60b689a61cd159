//! What compiled code reaches through its link table, in place of holding any address.

use std::fmt;
use std::ptr::NonNull;

use crate::class::Shape;
use crate::interpreter::step::Step;
use crate::objects::dict::globals::GlobalCell;
use crate::{Class, Def, Function, Object, Ref, Str, Trace, V, Visitor, vm};

/// A function of [`helpers`](super::helpers).
#[derive(Clone, Copy)]
pub struct Helper {
    pub name: &'static str,
    pub address: usize,
}

/// Each variant owns whatever keeps its address valid.
#[derive(Clone)]
pub enum Link {
    Vm,
    Helper(Helper),
    Builtin(&'static Def),
    Object(V),
    Shape(Ref<Class>, NonNull<Shape>),
    /// The cell of a variable, with the dict that owns it.
    Global(V, NonNull<GlobalCell>),
    /// Where a class keeps the attribute with this name. It holds while the class is unchanged.
    ClassEntry(Ref<Class>, Ref<Str>, NonNull<V>),
    /// An instruction, with its unit.
    Step(V, NonNull<Step>),
}

impl Link {
    /// The word that goes in the table.
    pub fn bind(&self) -> u64 {
        match self {
            Link::Vm => std::ptr::from_ref(vm()) as u64,
            Link::Helper(helper) => helper.address as u64,
            Link::Builtin(def) => def.call as usize as u64,
            Link::Object(object) => object.bits(),
            Link::Shape(_, shape) => shape.as_ptr() as u64,
            Link::Global(_, cell) => cell.as_ptr() as u64,
            Link::ClassEntry(_, _, entry) => entry.as_ptr() as u64,
            Link::Step(_, step) => step.as_ptr() as u64,
        }
    }
}

impl Trace for Link {
    fn trace(&self, visit: &mut Visitor<'_>) {
        match self {
            Link::Vm | Link::Helper(_) | Link::Builtin(_) => {}
            Link::Object(owner) | Link::Global(owner, _) | Link::Step(owner, _) => owner.trace(visit),
            Link::Shape(class, _) => class.trace(visit),
            Link::ClassEntry(class, name, _) => {
                class.trace(visit);
                name.trace(visit);
            }
        }
    }
}

/// Describes the link without any address, so that dumps are the same in every process.
impl fmt::Display for Link {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Link::Vm => f.write_str("vm"),
            Link::Helper(helper) => write!(f, "helper {}", helper.name),
            Link::Builtin(def) => write!(f, "builtin {}", def.signature.name),
            Link::Object(object) => match (object.downcast::<Class>(), object.downcast::<Function>()) {
                (Some(class), _) => write!(f, "class {}", class.qualname()),
                (_, Some(function)) => write!(f, "function {}", function.code().bytecode.qualname),
                _ => match object.exact::<Str>() {
                    Some(text) => write!(f, "str {:?}", text.to_string()),
                    None => write!(f, "a {}", object.class_name()),
                },
            },
            Link::Shape(class, shape) => {
                // SAFETY: the link holds the class, which keeps its shapes.
                let names: Vec<_> = unsafe { shape.as_ref() }.names().iter().map(|name| name.to_string()).collect();
                write!(f, "shape {}({})", class.qualname(), names.join(", "))
            }
            // SAFETY: the link holds the dict, which keeps its cells.
            Link::Global(_, cell) => write!(f, "global {}", unsafe { cell.as_ref() }.name()),
            Link::ClassEntry(class, name, _) => write!(f, "attribute {}.{name}", class.qualname()),
            // SAFETY: the link holds the unit, which keeps its steps.
            Link::Step(_, step) => write!(f, "site {}", unsafe { step.as_ref() }.instr.mnemonic()),
        }
    }
}

impl Link {
    pub fn shape(shape: &Shape) -> Link {
        Link::Shape(shape.class().to_ref(), shape.into())
    }
}

/// The offsets of the three words of a `Vec`, which Rust leaves unspecified.
#[derive(Clone, Copy)]
pub struct VecLayout {
    pub pointer: usize,
    pub len: usize,
    pub capacity: usize,
}

impl VecLayout {
    pub fn of<T: Default>() -> VecLayout {
        const { assert!(size_of::<Vec<T>>() == size_of::<[usize; 3]>()) };
        let mut sample = Vec::with_capacity(2);
        sample.push(T::default());
        // SAFETY: a `Vec` is three initialised words.
        let words = unsafe { std::ptr::from_ref(&sample).cast::<[usize; 3]>().read() };
        let offset =
            |word| size_of::<usize>() * words.iter().position(|&own| own == word).expect("a `Vec` has this word");
        VecLayout { pointer: offset(sample.as_ptr() as usize), len: offset(1), capacity: offset(sample.capacity()) }
    }
}
