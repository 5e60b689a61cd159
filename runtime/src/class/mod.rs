//! Classes: their ancestry, their namespace, and the caches that depend on both.

mod builtin;
pub mod create;
mod def;
mod lookup;
mod methods;
mod shape;
mod special;
pub mod storage;

use std::cell::{Cell, OnceCell, RefCell};
use std::ops::Deref;
use std::ptr::NonNull;
use std::rc::Rc;

use rustc_hash::{FxBuildHasher, FxHashMap};

pub use def::ClassDef;
pub use lookup::{Entry, Hook, Traits};
pub use shape::{Attributes, Shape};
pub use special::{Operator, Special};

use crate::identity::{self, Id};
use crate::tier::assumptions::{self, Assumption};
use crate::{Dict, Field, Header, Kind, Locked, Object, Ref, Str, V, name, object};

pub static TYPE: ClassDef = ClassDef::of::<Class>("type").subclassable().weakrefs().builtins(&[Class::BUILTINS]);

/// Where CPython's `__flags__` has a bit for one of these, it is the same bit.
pub struct ClassFlags;

impl ClassFlags {
    pub const WEAKREFS: u32 = 1 << 3;
    pub const ATTRIBUTES: u32 = 1 << 4;
    pub const SEQUENCE: u32 = 1 << 5;
    pub const MAPPING: u32 = 1 << 6;
    /// Made by a `class` statement, and so mutable.
    pub const HEAP: u32 = 1 << 9;
    pub const SUBCLASSABLE: u32 = 1 << 10;
    pub const UNHASHABLE: u32 = 1 << 11;
    pub const ABSTRACT: u32 = 1 << 20;
    /// `case C(x)` binds the subject itself.
    pub const MATCH_SELF: u32 = 1 << 22;
    const INHERITED: u32 = Self::WEAKREFS | Self::ATTRIBUTES | Self::SEQUENCE | Self::MAPPING | Self::MATCH_SELF;
}

#[object(TYPE, Class)]
pub struct Class {
    /// Renewed by any change to this class or an ancestor.
    version: Cell<Id>,
    flags: Cell<u32>,
    /// How many slots `__slots__` and builtin members reserve, inherited ones included.
    declared: u16,
    /// The most slots that an instance has been seen to use.
    slots_used: Cell<u16>,
    #[untraced]
    def: &'static ClassDef,
    /// The base whose layout this class extends.
    base: Field<Option<Ref<Class>>>,
    bases: RefCell<Vec<Ref<Class>>>,
    mro: RefCell<Vec<Ref<Class>>>,
    dict: OnceCell<Ref<Dict>>,
    instance_shape: Cell<Option<NonNull<Shape>>>,
    #[untraced]
    resolved: Box<lookup::Resolved>,
    #[expect(clippy::vec_box, reason = "objects point at their shapes")]
    shapes: RefCell<Vec<Box<Shape>>>,
    /// Plain attributes that have been reassigned. Changing them again does not count as changing the class.
    variables: RefCell<Vec<Ref<Str>>>,
    #[untraced]
    name: RefCell<Rc<str>>,
    #[untraced]
    qualname: RefCell<Rc<str>>,
    #[untraced]
    lineage: Lineage,
}

/// A class's place in `SUBCLASSES`, which it leaves when it is dropped. It holds addresses, since by then the
/// collector may already have dropped the bases.
#[derive(Default)]
struct Lineage {
    bases: RefCell<Vec<usize>>,
}

static SUBCLASSES: Locked<RefCell<FxHashMap<usize, Vec<NonNull<Class>>>>> =
    Locked::new(RefCell::new(FxHashMap::with_hasher(FxBuildHasher)));

impl Class {
    /// A class with no ancestry yet. `base` gives it its layout.
    fn blank(name: &str, def: &'static ClassDef, base: Option<&Class>, flags: u32, new_slots: usize) -> Class {
        let name = Rc::<str>::from(name);
        let inherited = base.map_or(0, |base| base.flags.get() & ClassFlags::INHERITED);
        Class {
            header: Header::new(),
            version: Cell::new(Id::fresh()),
            flags: Cell::new(flags | inherited),
            declared: base.map_or(0, |base| base.declared) + new_slots as u16,
            slots_used: Cell::new(0),
            def,
            base: Field::new(base.map(Object::to_ref)),
            bases: RefCell::default(),
            mro: RefCell::default(),
            dict: OnceCell::new(),
            instance_shape: Cell::new(None),
            resolved: Box::default(),
            shapes: RefCell::default(),
            variables: RefCell::default(),
            name: RefCell::new(name.clone()),
            qualname: RefCell::new(name),
            lineage: Lineage::default(),
        }
    }

    /// The nearest builtin class.
    #[inline(always)]
    pub fn def(&self) -> &'static ClassDef {
        self.def
    }

    #[inline(always)]
    pub fn version(&self) -> Id {
        self.version.get()
    }

    #[inline(always)]
    pub fn has(&self, flags: u32) -> bool {
        self.flags.get() & flags != 0
    }

    pub fn set_flag(&self, flag: u32, on: bool) {
        self.flags.set(if on { self.flags.get() | flag } else { self.flags.get() & !flag });
    }

    #[inline(always)]
    pub fn is_builtin(&self) -> bool {
        !self.has(ClassFlags::HEAP)
    }

    #[inline(always)]
    pub fn is(&self, def: &'static ClassDef) -> bool {
        self.is_builtin() && std::ptr::eq(self.def, def)
    }

    pub fn name(&self) -> Rc<str> {
        self.name.borrow().clone()
    }

    pub fn qualname(&self) -> Rc<str> {
        self.qualname.borrow().clone()
    }

    /// The name as error messages give it: a builtin class has its module in front.
    pub fn display_name(&self) -> Rc<str> {
        if self.is_builtin() { self.def.name.into() } else { self.name() }
    }

    /// `__module__`.
    pub fn module(&self) -> Option<V> {
        if self.is_builtin() {
            return Some(Str::intern(self.def.name.rsplit_once('.').map_or("builtins", |(module, _)| module)).into());
        }
        self.dict().get_str(name!("__module__"))
    }

    /// `module.qualname`, or just the second for the builtins.
    pub fn full_name(&self) -> String {
        match self.module().and_then(|module| module.into_ref::<Str>().ok()) {
            Some(module) if module.bytes() != b"builtins" => format!("{}.{}", *module, self.qualname()),
            _ => self.qualname().to_string(),
        }
    }

    pub fn base(&self) -> Option<Ref<Class>> {
        self.base.get()
    }

    pub fn bases(&self) -> Vec<Ref<Class>> {
        self.bases.borrow().clone()
    }

    pub fn mro(&self) -> Vec<Ref<Class>> {
        self.mro.borrow().clone()
    }

    #[inline]
    pub fn is_subclass(&self, other: &Class) -> bool {
        std::ptr::eq(self, other) || self.mro.borrow().iter().any(|ancestor| std::ptr::eq(&**ancestor, other))
    }

    pub fn subclasses(&self) -> Vec<Ref<Class>> {
        let table = SUBCLASSES.borrow();
        // SAFETY: a class leaves the table when it is dropped.
        let listed = table.get(&self.address()).into_iter().flatten().map(|class| unsafe { class.as_ref() });
        listed.filter(|class| class.header.count() > 0).map(Object::to_ref).collect()
    }

    fn set_bases(&self, bases: Vec<Ref<Class>>) -> Vec<Ref<Class>> {
        bases.iter().for_each(|base| assumptions::invalidate(Assumption::Childless(base.address())));
        self.leave_lineage();
        let mut table = SUBCLASSES.borrow_mut();
        for base in &bases {
            table.entry(base.address()).or_default().push(self.into());
            self.lineage.bases.borrow_mut().push(base.address());
        }
        self.bases.replace(bases)
    }

    fn leave_lineage(&self) {
        let mut table = SUBCLASSES.borrow_mut();
        for base in self.lineage.bases.take() {
            // Classes mostly die young, so the search starts from the end.
            if let Some(siblings) = table.get_mut(&base)
                && let Some(index) = siblings.iter().rposition(|&class| class == NonNull::from(self))
            {
                siblings.remove(index);
            }
        }
    }

    /// How many metaclasses made by `class` statements stand above this class.
    pub(crate) fn metaclass_depth(&self) -> usize {
        std::iter::successors(Some(self.class()), |class| Some(class.class())).take_while(|c| !c.is_builtin()).count()
    }

    /// The class's own namespace. Change it only through [`Class::define`] and [`Class::undefine`].
    #[inline]
    pub fn dict(&self) -> &Dict {
        self.dict.get().map_or_else(|| self.fill_builtin_dict(), Ref::deref)
    }

    /// Binds a name in the class's own namespace.
    pub fn define(&self, name: &Str, value: impl Into<V>) {
        let (name, value) = (name.interned(), value.into());
        let old = self.dict().get_str(&name);
        let is_plain = |value: &V| value.class().special(Special::Get).is_none();
        let is_variable = !name.bytes().starts_with(b"__") && is_plain(&value) && old.as_ref().is_some_and(is_plain);
        self.dict().set_str(&name, value);
        if is_variable && self.is_variable(&name) {
            return;
        }
        self.variables.borrow_mut().retain(|variable| variable.address() != name.address());
        self.variables.borrow_mut().extend(is_variable.then(|| name.clone()));
        self.attribute_changed(&name);
    }

    /// Returns whether the name was bound.
    pub fn undefine(&self, name: &Str) -> bool {
        let old = self.dict().remove_str(name);
        self.attribute_changed(name);
        old.is_some()
    }

    fn attribute_changed(&self, name: &Str) {
        // Any class may be an instance of this one, or hold an instance that it has taken for a plain value.
        let reaches_others =
            self.def.kind() == Kind::Class || matches!(name.bytes(), b"__get__" | b"__set__" | b"__delete__");
        if reaches_others && !self.is_builtin() {
            crate::objects::object::OBJECT.class().changed()
        } else {
            self.changed()
        }
    }

    /// Whether the attribute can be reassigned without renewing the class's version.
    pub fn is_variable(&self, name: &Str) -> bool {
        self.variables.borrow().iter().any(|variable| variable.address() == name.address())
    }

    /// Invalidates everything that depends on this class or a descendant.
    pub(crate) fn changed(&self) {
        identity::forget(self.version.replace(Id::fresh()));
        self.resolved.clear();
        assumptions::invalidate(Assumption::Class(self.address()));
        if !self.shapes.borrow().is_empty() {
            let has_finalizer = self.has_finalizer();
            for shape in self.shapes.borrow().iter() {
                shape.renew();
                shape.has_finalizer.set(has_finalizer);
            }
        }
        self.subclasses().iter().for_each(|subclass| subclass.changed());
    }

    /// This looks in no builtin class's dict, which may not exist yet.
    fn has_finalizer(&self) -> bool {
        let defines = |class: &Ref<Class>| !class.is_builtin() && class.dict().get_str(Special::Del.name()).is_some();
        self.def.defines("__del__") || self.mro.borrow().iter().any(defines)
    }

    /// The shape of a new instance.
    #[inline(always)]
    pub fn instance_shape(&self) -> &Shape {
        // SAFETY: the class keeps its shapes.
        self.instance_shape.get().map_or_else(|| self.first_instance_shape(), |shape| unsafe { shape.as_ref() })
    }

    #[cold]
    fn first_instance_shape(&self) -> &Shape {
        let shape = if self.has(ClassFlags::ATTRIBUTES) {
            let expected = if self.is_builtin() { 0 } else { create::expected_attributes(self) };
            self.empty_shape((usize::from(self.declared) + expected).max(self.slots_used.get().into()))
        } else {
            self.adopt(Shape::empty(self, Attributes::None, self.declared))
        };
        self.instance_shape.set(Some(shape.into()));
        shape
    }

    /// A shape with at least this many inline slots, and any more that fit in the same cell.
    fn empty_shape(&self, slots: usize) -> &Shape {
        let words = self.def.size().div_ceil(8) + 1 + slots;
        self.adopt(Shape::empty(self, Attributes::Slots, (slots + words % 2) as u16))
    }

    /// The roomiest shape with no attributes that fits in `slots` inline slots.
    fn empty_shape_within(&self, slots: usize) -> Option<&Shape> {
        self.find_shape(|shape| {
            shape.attributes() == Attributes::Slots && shape.names().is_empty() && shape.inline_slots() <= slots
        })
    }

    pub(crate) fn dict_shape(&self) -> &Shape {
        self.find_shape(|shape| shape.attributes() == Attributes::Dict)
            .unwrap_or_else(|| self.adopt(Shape::empty(self, Attributes::Dict, self.declared)))
    }

    /// The newest shape that passes the test.
    fn find_shape(&self, test: impl Fn(&Shape) -> bool) -> Option<&Shape> {
        let found = self.shapes.borrow().iter().rfind(|shape| test(shape)).map(|shape| NonNull::from(&**shape));
        // SAFETY: the class keeps its shapes, each in a box of its own.
        found.map(|shape| unsafe { shape.as_ref() })
    }

    fn adopt(&self, shape: Shape) -> &Shape {
        self.shapes.borrow_mut().push(Box::new(shape));
        self.find_shape(|_| true).expect("it was just added")
    }

    fn shape_count(&self) -> usize {
        self.shapes.borrow().len()
    }

    /// When the estimate of an instance's size proves too low, later instances get more room.
    fn note_slots_used(&self, slots: usize) {
        const MOST_INLINE: usize = 48;
        let is_plain = !self.is_builtin() && self.def.kind() == Kind::Instance;
        if is_plain && slots <= MOST_INLINE && slots > self.slots_used.get().into() {
            self.slots_used.set(slots as u16);
            // SAFETY: the class keeps its shapes.
            let inline = self.instance_shape.get().map(|shape| unsafe { shape.as_ref() }.inline_slots());
            if inline.is_some_and(|inline| slots > inline) {
                self.instance_shape.set(None);
            }
        }
    }
}

impl Drop for Class {
    fn drop(&mut self) {
        identity::forget(self.version());
        self.leave_lineage();
        SUBCLASSES.borrow_mut().remove(&self.address());
    }
}
