//! The cell that holds a variable shared between scopes.

use crate::{Class, ClassDef, CompareOp, Field, Header, Object, R, Ref, V, builtins, error, object, ops};

pub static CELL: ClassDef = ClassDef::of::<Cell>("cell").unhashable().builtins(&[Cell::BUILTINS]);

#[object(CELL, Cell)]
pub struct Cell {
    /// The unbound marker when it is empty.
    pub content: Field,
}

impl Cell {
    /// `content` may be the unbound marker.
    #[inline]
    pub fn new(content: V) -> Ref<Cell> {
        Ref::new(Cell { header: Header::new(), content: Field::new(content) })
    }

    #[inline(always)]
    pub fn get(&self) -> Option<V> {
        self.content.get().bound()
    }

    #[inline(always)]
    pub fn set(&self, value: V) {
        self.content.set(value);
    }

    fn compare(&self, op: CompareOp, other: &V) -> R<V> {
        let Some(other) = other.downcast::<Cell>() else { return Ok(V::NOT_IMPLEMENTED) };
        ops::compare_sequences(op, self.get().into_iter(), other.get().into_iter())
    }
}

#[builtins]
impl Cell {
    fn __new__(_class: &Class, contents: Option<V>) -> Ref<Cell> {
        Cell::new(contents.unwrap_or(V::UNBOUND))
    }

    fn __eq__(&self, other: &V) -> R<V> {
        self.compare(CompareOp::Eq, other)
    }

    fn __lt__(&self, other: &V) -> R<V> {
        self.compare(CompareOp::Lt, other)
    }

    fn __le__(&self, other: &V) -> R<V> {
        self.compare(CompareOp::Le, other)
    }

    fn __repr__(&self) -> String {
        let content = self.get().map(|value| format!("{} object at {:#x}", value.class_name(), value.bits()));
        format!("<cell at {:#x}: {}>", self.address(), content.as_deref().unwrap_or("empty"))
    }

    #[getter]
    fn cell_contents(&self) -> R<V> {
        self.get().ok_or_else(|| error!(ValueError, "Cell is empty"))
    }

    #[setter]
    fn set_cell_contents(&self, value: Option<V>) {
        self.set(value.unwrap_or(V::UNBOUND));
    }
}
