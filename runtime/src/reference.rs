//! Typed references to objects, and the places that hold them.

use std::cell::{Cell, UnsafeCell};
use std::marker::PhantomData;

use crate::class::Shape;
use crate::{Borrowed, Class, ClassDef, Header, Kind, Trace, V, Visitor, heap, vm};

/// A struct that lives on the Python heap. `#[object]` implements it.
///
/// Such a struct is built on the stack only to be passed at once to [`Ref::new`] or [`Ref::with_class`].
///
/// # Safety
/// The type is `repr(C)` and starts with a [`Header`].
pub unsafe trait Object: Trace + Sized + 'static {
    const KIND: Kind;
    const DEF: &'static ClassDef;

    #[inline(always)]
    fn header(&self) -> &Header {
        // SAFETY: the trait's contract.
        unsafe { &*std::ptr::from_ref(self).cast() }
    }

    #[inline(always)]
    fn borrowed(&self) -> Borrowed<'_> {
        self.header().borrowed()
    }

    #[inline(always)]
    fn to_value(&self) -> V {
        self.borrowed().to_value()
    }

    #[inline(always)]
    fn to_ref(&self) -> Ref<Self> {
        Ref(self.to_value(), PhantomData)
    }

    #[inline(always)]
    fn class(&self) -> &Class {
        self.header().shape().class()
    }

    /// Whether the object's class is the builtin one and not a subclass.
    #[inline(always)]
    fn is_exact(&self) -> bool {
        self.header().exact_kind() != Kind::Instance
    }

    #[inline(always)]
    fn address(&self) -> usize {
        std::ptr::from_ref(self) as usize
    }
}

/// An owned reference to an object known to be a `T`.
#[repr(transparent)]
pub struct Ref<T: Object>(V, PhantomData<T>);

impl<T: Object> Ref<T> {
    #[inline(always)]
    pub fn new(object: T) -> Ref<T> {
        Ref::with_shape(T::DEF.shape(), object)
    }

    /// An instance of `class`, which must be stored as a `T`. The `class` given to a `__new__` always is.
    #[inline]
    pub fn with_class(class: &Class, object: T) -> Ref<T> {
        assert!(class.def().is_stored_as::<T>(), "{} has another layout", class.name());
        Ref::with_shape(class.instance_shape(), object)
    }

    #[inline(always)]
    fn with_shape(shape: &Shape, object: T) -> Ref<T> {
        // SAFETY: the shape's class is stored as a `T`, and nothing follows the struct.
        unsafe { heap::create(shape, object, 0) }
    }

    /// # Safety
    /// The value is a `T`.
    #[inline(always)]
    pub(crate) unsafe fn from_value(value: V) -> Ref<T> {
        Ref(value, PhantomData)
    }

    #[inline(always)]
    pub fn as_value(&self) -> &V {
        &self.0
    }
}

impl<T: Object> std::ops::Deref for Ref<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        // SAFETY: the value is a counted pointer to a `T`.
        unsafe { &*(self.0.bits() as *const T) }
    }
}

impl<T: Object> Clone for Ref<T> {
    #[inline(always)]
    fn clone(&self) -> Ref<T> {
        self.to_ref()
    }
}

impl<T: Object> From<Ref<T>> for V {
    #[inline(always)]
    fn from(object: Ref<T>) -> V {
        object.0
    }
}

impl<T: Object> Trace for Ref<T> {
    fn trace(&self, visit: &mut Visitor<'_>) {
        self.0.trace(visit);
    }
}

/// A mutable field of an object. It never lends its value, since any Python code could replace it.
#[derive(Default)]
#[repr(transparent)]
pub struct Field<T = V>(UnsafeCell<T>);

impl<T> Field<T> {
    pub const fn new(value: T) -> Field<T> {
        Field(UnsafeCell::new(value))
    }

    #[inline(always)]
    pub fn get(&self) -> T
    where
        T: Clone,
    {
        // SAFETY: cloning a reference runs no Python code.
        unsafe { self.peek() }.clone()
    }

    /// Stores first and drops the old value afterwards, so that a finaliser sees the new one.
    #[inline(always)]
    pub fn set(&self, value: impl Into<T>) {
        self.replace(value.into());
    }

    #[inline(always)]
    pub fn replace(&self, value: T) -> T {
        // SAFETY: no borrow of the content outlives a method of this type.
        unsafe { self.0.get().replace(value) }
    }

    #[inline(always)]
    pub fn take(&self) -> T
    where
        T: Default,
    {
        self.replace(T::default())
    }

    /// # Safety
    /// The field is not set while the borrow lasts, so no Python code runs.
    #[inline(always)]
    pub unsafe fn peek(&self) -> &T {
        // SAFETY: the caller's promise.
        unsafe { &*self.0.get() }
    }
}

impl<T: Trace> Trace for Field<T> {
    fn trace(&self, visit: &mut Visitor<'_>) {
        // SAFETY: tracing runs no Python code.
        unsafe { self.peek() }.trace(visit);
    }
}

/// A `static` that holds a value. Every such static is a `Root`, so that the heap audit can account for it.
pub struct Root {
    value: Field,
    registered: Cell<bool>,
}

// SAFETY: only the thread that holds the interpreter lock touches Python values.
unsafe impl Sync for Root {}

impl Root {
    #[expect(clippy::new_without_default, reason = "a root is only ever a static")]
    pub const fn new() -> Root {
        Root { value: Field::new(V::UNBOUND), registered: Cell::new(false) }
    }

    pub fn get(&self) -> Option<V> {
        self.value.get().bound()
    }

    pub fn set(&'static self, value: impl Into<V>) {
        if !self.registered.replace(true) {
            vm().roots.borrow_mut().push(self);
        }
        self.value.set(value);
    }

    pub fn take(&self) -> Option<V> {
        self.value.replace(V::UNBOUND).bound()
    }

    pub fn get_or_try_init(&'static self, make: impl FnOnce() -> crate::R<V>) -> crate::R<V> {
        self.get().map_or_else(|| make().inspect(|value| self.set(value.clone())), Ok)
    }
}

impl Trace for Root {
    fn trace(&self, visit: &mut Visitor<'_>) {
        self.value.trace(visit);
    }
}

/// A `static` object that is made on first use and never replaced, and so can be lent for good.
pub struct Immortal<T>(Root, PhantomData<fn() -> T>);

impl<T: Object> Immortal<T> {
    #[expect(clippy::new_without_default, reason = "an immortal is only ever a static")]
    pub const fn new() -> Immortal<T> {
        Immortal(Root::new(), PhantomData)
    }

    #[inline(always)]
    pub fn get(&'static self) -> Option<&'static T> {
        // SAFETY: the root is set once, to a `T`.
        unsafe {
            let value = self.0.value.peek();
            (!value.is_unbound()).then(|| &*(value.bits() as *const T))
        }
    }

    #[inline(always)]
    pub fn get_or_init(&'static self, make: impl FnOnce() -> Ref<T>) -> &'static T {
        self.get().unwrap_or_else(|| self.init(make))
    }

    #[cold]
    #[inline(never)]
    fn init(&'static self, make: impl FnOnce() -> Ref<T>) -> &'static T {
        let object = make();
        if self.get().is_none() {
            self.0.set(object);
        }
        self.get().expect("the root was just set")
    }
}

/// A `static` of plain Rust state, which holds no Python value and which the interpreter lock protects.
pub struct Locked<T>(T);

// SAFETY: only the thread that holds the interpreter lock runs the code that uses these.
unsafe impl<T> Sync for Locked<T> {}

impl<T> Locked<T> {
    pub const fn new(value: T) -> Locked<T> {
        Locked(value)
    }
}

impl<T> std::ops::Deref for Locked<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        &self.0
    }
}
