//! Shapes: which attributes an object has, and where.

use std::cell::{Cell, RefCell};
use std::ptr::NonNull;

use super::{Class, ClassDef};
use crate::identity::{self, Id};
use crate::{Kind, Object, Ref, Str, Trace, Visitor};

/// An object with more attributes than this, or of a class with more shapes, keeps them in a dict.
const MOST_ATTRIBUTES: usize = 96;
const MOST_SHAPES: usize = 512;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Attributes {
    /// There is no `__dict__`.
    None,
    /// In slots, in the order of the shape's names.
    Slots,
    Dict,
}

/// Owned by its class. The slots of an object are those that `__slots__` declares, then its attributes.
pub struct Shape {
    id: Cell<Id>,
    exact_kind: Kind,
    pub(super) has_finalizer: Cell<bool>,
    attributes: Attributes,
    declared: u16,
    inline: u16,
    storage_size: u32,
    class: NonNull<Class>,
    def: &'static ClassDef,
    names: Box<[Ref<Str>]>,
    children: RefCell<Vec<NonNull<Shape>>>,
}

impl Shape {
    pub const CLASS_OFFSET: usize = std::mem::offset_of!(Shape, class);

    /// A shape with no attributes yet and `inline` slots inside the object.
    pub(super) fn empty(class: &Class, attributes: Attributes, inline: u16) -> Shape {
        let has_storage = attributes != Attributes::None || inline > 0;
        Shape {
            id: Cell::new(Id::fresh()),
            exact_kind: if class.is_builtin() && class.def.is_exact() { class.def.kind() } else { Kind::Instance },
            has_finalizer: Cell::new(class.has_finalizer()),
            attributes,
            declared: class.declared,
            inline,
            storage_size: if has_storage { 8 * (1 + u32::from(inline)) } else { 0 },
            class: class.into(),
            def: class.def,
            names: Box::new([]),
            children: RefCell::default(),
        }
    }

    /// Stands for this shape with its class as it is now: any change to the class renews it.
    #[inline(always)]
    pub fn id(&self) -> Id {
        self.id.get()
    }

    pub(super) fn renew(&self) {
        identity::forget(self.id.replace(Id::fresh()));
    }

    #[inline(always)]
    pub fn class(&self) -> &Class {
        // SAFETY: the class owns this shape.
        unsafe { self.class.as_ref() }
    }

    #[inline(always)]
    pub(crate) fn class_word(&self) -> u64 {
        self.class.as_ptr() as u64
    }

    /// The nearest builtin class.
    #[inline(always)]
    pub fn def(&self) -> &'static ClassDef {
        self.def
    }

    #[inline(always)]
    pub fn exact_kind(&self) -> Kind {
        self.exact_kind
    }

    #[inline(always)]
    pub fn has_finalizer(&self) -> bool {
        self.has_finalizer.get()
    }

    #[inline(always)]
    pub fn attributes(&self) -> Attributes {
        self.attributes
    }

    /// The bytes after the struct and its items.
    #[inline(always)]
    pub fn storage_size(&self) -> usize {
        self.storage_size as usize
    }

    #[inline(always)]
    pub fn declared_slots(&self) -> usize {
        self.declared.into()
    }

    /// Slots from this one on are in a separate buffer.
    #[inline(always)]
    pub fn inline_slots(&self) -> usize {
        self.inline.into()
    }

    #[inline(always)]
    pub fn used_slots(&self) -> usize {
        self.declared_slots() + self.names.len()
    }

    pub fn names(&self) -> &[Ref<Str>] {
        &self.names
    }

    /// `name` is interned.
    #[inline]
    pub fn slot_of(&self, name: &Str) -> Option<usize> {
        self.names.iter().position(|own| own.address() == name.address()).map(|index| self.declared_slots() + index)
    }

    /// The shape after adding an attribute, unless the object should now use a dict. `name` is interned.
    pub fn with(&self, name: &Str) -> Option<&Shape> {
        let is_child = |child: &&Shape| child.names.last().is_some_and(|last| last.address() == name.address());
        // SAFETY: the children belong to the same class, which keeps them as long as it keeps this shape.
        if let Some(child) = self.children.borrow().iter().map(|child| unsafe { child.as_ref() }).find(is_child) {
            return Some(child);
        }
        if self.names.len() >= MOST_ATTRIBUTES || self.class().shape_count() >= MOST_SHAPES {
            return None;
        }
        let mut child = Shape::empty(self.class(), Attributes::Slots, self.inline);
        child.names = self.names.iter().cloned().chain([name.to_ref()]).collect();
        let child = self.class().adopt(child);
        self.children.borrow_mut().push(child.into());
        self.class().note_slots_used(child.used_slots());
        Some(child)
    }
}

impl Trace for Shape {
    fn trace(&self, visit: &mut Visitor<'_>) {
        self.names.trace(visit);
    }
}

impl Drop for Shape {
    fn drop(&mut self) {
        identity::forget(self.id());
    }
}
