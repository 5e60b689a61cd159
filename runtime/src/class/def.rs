//! The static description of a builtin class, from which the class is made on first use.

use std::cell::Cell;

use super::{Class, ClassFlags, Shape};
use crate::objects::object::OBJECT;
use crate::{Buffer, Def, Header, Immortal, Kind, Object, R, V, Visitor};

pub struct ClassDef {
    /// With its module unless that is `builtins`, as in `collections.deque`.
    pub name: &'static str,
    pub(crate) layout: Layout,
    pub(super) bases: &'static [&'static ClassDef],
    pub(super) flags: u32,
    pub(super) builtins: &'static [&'static [Def]],
    pub(super) members: &'static [&'static str],
    pub(super) readonly: &'static [&'static str],
    pub(super) setup: Option<fn(&Class)>,
    pub(crate) export: Option<fn(&V) -> R<Buffer>>,
    pub(super) class: Immortal<Class>,
    shape: Cell<*const Shape>,
}

/// The struct that instances are stored as.
pub(crate) struct Layout {
    /// The class that `#[object]` names for the struct.
    owner: &'static ClassDef,
    kind: Kind,
    pub size: usize,
    pub drop: Option<unsafe fn(&Header)>,
    pub trace: unsafe fn(&Header, &mut Visitor<'_>),
}

// SAFETY: only the thread that holds the interpreter lock touches the cell.
unsafe impl Sync for ClassDef {}

impl ClassDef {
    /// A class whose instances are stored as a `T`. Several classes may share a struct.
    pub const fn of<T: Object>(name: &'static str) -> ClassDef {
        unsafe fn drop<T>(header: &Header) {
            // SAFETY: the object is a `T` that is never used again.
            unsafe { std::ptr::from_ref(header).cast::<T>().cast_mut().drop_in_place() }
        }
        unsafe fn trace<T: Object>(header: &Header, visit: &mut Visitor<'_>) {
            // SAFETY: the object is a `T`.
            unsafe { &*std::ptr::from_ref(header).cast::<T>() }.trace(visit);
        }
        let drop = if std::mem::needs_drop::<T>() { Some(drop::<T> as _) } else { None };
        ClassDef {
            name,
            layout: Layout { owner: T::DEF, kind: T::KIND, size: size_of::<T>(), drop, trace: trace::<T> },
            bases: &[],
            flags: 0,
            builtins: &[],
            members: &[],
            readonly: &[],
            setup: None,
            export: None,
            class: Immortal::new(),
            shape: Cell::new(std::ptr::null()),
        }
    }

    /// In place of `object`. The first base's struct is this class's own, or has no fields.
    pub const fn bases(mut self, bases: &'static [&'static ClassDef]) -> ClassDef {
        self.bases = bases;
        self
    }

    pub const fn subclassable(self) -> ClassDef {
        self.flags(ClassFlags::SUBCLASSABLE)
    }

    /// Instances take any attribute, and have a `__dict__`.
    pub const fn attributes(self) -> ClassDef {
        self.flags(ClassFlags::ATTRIBUTES)
    }

    pub const fn weakrefs(self) -> ClassDef {
        self.flags(ClassFlags::WEAKREFS)
    }

    /// Sets `__hash__` to `None`.
    pub const fn unhashable(self) -> ClassDef {
        self.flags(ClassFlags::UNHASHABLE)
    }

    pub const fn flags(mut self, flags: u32) -> ClassDef {
        self.flags |= flags;
        self
    }

    /// The tables that `#[builtins]` made.
    pub const fn builtins(mut self, tables: &'static [&'static [Def]]) -> ClassDef {
        self.builtins = tables;
        self
    }

    /// Writable attributes that read as `None` until they are set. They follow those of the first base, and Rust
    /// reaches them by index through [`storage::member`](super::storage::member).
    pub const fn members(mut self, names: &'static [&'static str]) -> ClassDef {
        self.members = names;
        self
    }

    /// The getters that are to be `member_descriptor`s. `types` finds that class through one of them.
    pub const fn readonly(mut self, names: &'static [&'static str]) -> ClassDef {
        self.readonly = names;
        self
    }

    /// Runs once the methods are in the class's dict, to add other attributes with [`Class::define`].
    pub const fn setup(mut self, setup: fn(&Class)) -> ClassDef {
        self.setup = Some(setup);
        self
    }

    /// Instances are bytes-like: `export` is given one, and lends its memory.
    pub const fn buffer(mut self, export: fn(&V) -> R<Buffer>) -> ClassDef {
        self.export = Some(export);
        self
    }

    #[inline(always)]
    pub fn class(&'static self) -> &'static Class {
        self.class.get().unwrap_or_else(|| Class::from_def(self))
    }

    /// The shape of a new instance.
    #[inline(always)]
    pub fn shape(&'static self) -> &'static Shape {
        // SAFETY: a builtin class and its shapes are immortal.
        unsafe { self.shape.get().as_ref() }.unwrap_or_else(|| self.first_shape())
    }

    #[cold]
    fn first_shape(&'static self) -> &'static Shape {
        let shape = self.class().instance_shape();
        self.shape.set(shape);
        shape
    }

    pub fn kind(&self) -> Kind {
        self.layout.kind
    }

    /// The size of the struct, after which come the items or the attributes.
    pub fn size(&self) -> usize {
        self.layout.size
    }

    #[inline(always)]
    pub fn is_stored_as<T: Object>(&self) -> bool {
        std::ptr::eq(self.layout.owner, T::DEF)
    }

    pub(crate) fn has_layout_of(&self, other: &ClassDef) -> bool {
        std::ptr::eq(self.layout.owner, other.layout.owner)
    }

    pub(super) fn first_base(&self) -> Option<&'static ClassDef> {
        self.bases.first().copied().or_else(|| (!std::ptr::eq(self, &OBJECT)).then_some(&OBJECT))
    }

    /// Whether this class is what its kind means, so that fast paths may assume its behaviour.
    pub(super) fn is_exact(&self) -> bool {
        self.bases.is_empty() && self.kind() != Kind::Instance
    }

    pub(super) fn defines(&self, name: &str) -> bool {
        self.builtins.iter().copied().flatten().any(|def| def.signature.name == name)
            || self.bases.iter().any(|base| base.defines(name))
    }
}
