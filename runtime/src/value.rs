//! `V`, the one-word dynamic value. Only this module knows the encoding; compiled code gets it from [`encoding`].
//!
//! ```text
//! nnnnnnnn ... nnnnnnn1   an int of 63 bits
//! ffffffff ... ffffff10   a float, rotated so that two predictable exponent bits are the tag
//! 00000000 ... 0sss_100   None, False, True, NotImplemented, Ellipsis, or "unbound"
//! pppppppp ... ppppp000   a counted pointer to a `Header`
//! ```
//!
//! Adding one to the top four exponent bits of a float makes the middle two of them zero for zero, for infinity and
//! for every magnitude between 2^-127 and 2^129. Those floats are immediate and lose no bit. The others, and NaN
//! (which has an identity), are boxed. No value is the zero word, so `R<V>` is one register.

use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::num::NonZeroU64;
use std::ptr::NonNull;

use crate::class::Shape;
use crate::objects::{float, int, singleton};
use crate::{Class, Float, Header, Kind, Object, Ref, heap};

pub mod encoding {
    pub const INT_TAG: u64 = 1;
    pub const INT_MIN: i64 = -(1 << 62);
    pub const INT_MAX: i64 = (1 << 62) - 1;

    pub const FLOAT_MASK: u64 = 3;
    pub const FLOAT_TAG: u64 = 2;
    pub const FLOAT_BIAS: u64 = (1 << 59) + (FLOAT_TAG << 60);
    pub const FLOAT_ROTATION: u32 = 4;

    pub const POINTER_MASK: u64 = 7;

    pub const NONE: u64 = 0b00_0100;
    pub const FALSE: u64 = 0b00_1100;
    pub const TRUTH_SHIFT: u32 = 4;
    pub const TRUE: u64 = FALSE | 1 << TRUTH_SHIFT;
    pub const UNBOUND: u64 = 0b01_0100;
    pub const NOT_IMPLEMENTED: u64 = 0b10_0100;
    pub const ELLIPSIS: u64 = 0b10_1100;
}
use encoding::*;

/// An owned reference to any Python value.
#[repr(transparent)]
pub struct V(NonZeroU64, PhantomData<*const ()>);

const _: () = assert!(size_of::<crate::R<V>>() == 8);

impl V {
    pub const NONE: V = V::immediate(NONE);
    pub const FALSE: V = V::immediate(FALSE);
    pub const TRUE: V = V::immediate(TRUE);
    pub const NOT_IMPLEMENTED: V = V::immediate(NOT_IMPLEMENTED);
    pub const ELLIPSIS: V = V::immediate(ELLIPSIS);
    /// What an empty register, slot or cell holds. Python code never sees it.
    pub const UNBOUND: V = V::immediate(UNBOUND);

    #[inline(always)]
    const fn immediate(bits: u64) -> V {
        V(NonZeroU64::new(bits).expect("every tag sets a bit"), PhantomData)
    }

    /// Takes over the reference that `bits` stands for.
    ///
    /// # Safety
    /// `bits` is the word of a live value.
    #[inline(always)]
    pub unsafe fn from_bits(bits: u64) -> V {
        // SAFETY: no value is the zero word.
        V(unsafe { NonZeroU64::new_unchecked(bits) }, PhantomData)
    }

    /// The word itself, which is also the value's `id`.
    #[inline(always)]
    pub fn bits(&self) -> u64 {
        self.0.get()
    }

    #[inline(always)]
    pub fn into_bits(self) -> u64 {
        ManuallyDrop::new(self).bits()
    }

    #[inline(always)]
    pub fn is(&self, other: &V) -> bool {
        self.0 == other.0
    }

    #[inline(always)]
    pub fn is_none(&self) -> bool {
        self.bits() == NONE
    }

    #[inline(always)]
    pub fn is_unbound(&self) -> bool {
        self.bits() == UNBOUND
    }

    #[inline(always)]
    pub fn is_not_implemented(&self) -> bool {
        self.bits() == NOT_IMPLEMENTED
    }

    /// `None` if this is the unbound marker.
    #[inline(always)]
    pub fn bound(self) -> Option<V> {
        (!self.is_unbound()).then_some(self)
    }

    /// `None` if this is Python's `None`.
    #[inline(always)]
    pub fn non_none(self) -> Option<V> {
        (!self.is_none()).then_some(self)
    }

    #[inline(always)]
    pub fn bool(value: bool) -> V {
        V::immediate(FALSE | u64::from(value) << TRUTH_SHIFT)
    }

    #[inline(always)]
    pub fn as_bool(&self) -> Option<bool> {
        (self.bits() & !(1 << TRUTH_SHIFT) == FALSE).then(|| self.bits() == TRUE)
    }

    #[inline(always)]
    pub fn int(value: i64) -> V {
        V::small_int(value).unwrap_or_else(|| int::boxed(value.into()))
    }

    /// The immediate form of an int, if it has one.
    #[inline(always)]
    pub fn small_int(value: i64) -> Option<V> {
        value.checked_add(value).map(|doubled| V::immediate(doubled as u64 | INT_TAG))
    }

    /// The value of an immediate int. An exact `int` in this range is never boxed.
    #[inline(always)]
    pub fn as_small_int(&self) -> Option<i64> {
        (self.bits() & INT_TAG != 0).then(|| self.bits() as i64 >> 1)
    }

    #[inline(always)]
    pub fn float(value: f64) -> V {
        V::small_float(value).unwrap_or_else(|| float::boxed(value))
    }

    /// The immediate form of a float, if it has one.
    #[inline(always)]
    pub fn small_float(value: f64) -> Option<V> {
        let word = value.to_bits().wrapping_add(FLOAT_BIAS).rotate_left(FLOAT_ROTATION);
        (word & FLOAT_MASK == FLOAT_TAG && !value.is_nan()).then(|| V::immediate(word))
    }

    #[inline(always)]
    pub fn as_small_float(&self) -> Option<f64> {
        (self.bits() & FLOAT_MASK == FLOAT_TAG)
            .then(|| f64::from_bits(self.bits().rotate_right(FLOAT_ROTATION).wrapping_sub(FLOAT_BIAS)))
    }

    /// The value of a `float` or of an instance of a subclass.
    #[inline(always)]
    pub fn as_float(&self) -> Option<f64> {
        self.as_small_float().or_else(|| self.downcast::<Float>().map(Float::value))
    }

    #[inline(always)]
    pub fn is_object(&self) -> bool {
        self.bits() & POINTER_MASK == 0
    }

    #[inline(always)]
    pub fn header(&self) -> Option<&Header> {
        // SAFETY: a pointer word holds a count on a live object, and every object starts with its header.
        self.is_object().then(|| unsafe { &*(self.bits() as *const Header) })
    }

    /// How the value is stored: `Kind::List` for a list and for an instance of a subclass of it.
    #[inline(always)]
    pub fn kind(&self) -> Kind {
        self.header().map_or_else(|| self.immediate_kind(), Header::kind)
    }

    /// As [`V::kind`], but `Kind::Instance` for anything whose class derives from the builtin one.
    #[inline(always)]
    pub fn exact_kind(&self) -> Kind {
        self.header().map_or_else(|| self.immediate_kind(), Header::exact_kind)
    }

    #[inline(always)]
    fn immediate_kind(&self) -> Kind {
        match self.bits() {
            bits if bits & INT_TAG != 0 => Kind::SmallInt,
            bits if bits & FLOAT_MASK == FLOAT_TAG => Kind::Float,
            NONE => Kind::None,
            FALSE | TRUE => Kind::Bool,
            _ => Kind::Singleton,
        }
    }

    #[inline(always)]
    pub fn shape(&self) -> &Shape {
        self.header().map_or_else(|| self.immediate_shape(), Header::shape)
    }

    fn immediate_shape(&self) -> &'static Shape {
        match self.immediate_kind() {
            Kind::SmallInt => &int::INT,
            Kind::Float => &float::FLOAT,
            Kind::Bool => &int::BOOL,
            Kind::None => &singleton::NONE_TYPE,
            _ if self.bits() == ELLIPSIS => &singleton::ELLIPSIS,
            _ => &singleton::NOT_IMPLEMENTED_TYPE,
        }
        .shape()
    }

    #[inline(always)]
    pub fn class(&self) -> &Class {
        self.shape().class()
    }

    /// The class's name as error messages give it.
    pub fn class_name(&self) -> std::rc::Rc<str> {
        self.class().display_name()
    }

    /// The object as a `T`, whether its class is `T`'s or a subclass.
    #[inline(always)]
    pub fn downcast<T: Object>(&self) -> Option<&T> {
        self.header()?.downcast()
    }

    /// The object as a `T`, if its class overrides nothing because it is the builtin one.
    #[inline(always)]
    pub fn exact<T: Object>(&self) -> Option<&T> {
        self.header()?.exact()
    }

    #[inline(always)]
    pub fn into_ref<T: Object>(self) -> Result<Ref<T>, V> {
        // SAFETY: the value was just seen to be a `T`.
        if self.downcast::<T>().is_some() { Ok(unsafe { Ref::from_value(self) }) } else { Err(self) }
    }

    #[inline(always)]
    pub fn borrowed(&self) -> Borrowed<'_> {
        // SAFETY: `self` keeps the value alive for the lifetime.
        unsafe { Borrowed::from_bits(self.bits()) }
    }
}

impl Clone for V {
    #[inline(always)]
    fn clone(&self) -> V {
        if let Some(header) = self.header() {
            header.retain();
        }
        V(self.0, PhantomData)
    }
}

impl Drop for V {
    #[inline(always)]
    fn drop(&mut self) {
        if let Some(header) = self.header()
            && header.release()
        {
            // SAFETY: that was the last reference.
            unsafe { heap::destroy(NonNull::from(header)) }
        }
    }
}

impl Default for V {
    fn default() -> V {
        V::NONE
    }
}

impl std::fmt::Debug for V {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if self.is_unbound() {
            f.write_str("<unbound>")
        } else {
            write!(f, "<{} {:#x}>", self.class_name(), self.bits())
        }
    }
}

/// A value that something else keeps alive for `'a`, so that passing it costs no counting.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Borrowed<'a>(NonZeroU64, PhantomData<&'a V>);

impl<'a> Borrowed<'a> {
    /// # Safety
    /// `bits` is the word of a value that stays alive for `'a`.
    #[inline(always)]
    pub unsafe fn from_bits(bits: u64) -> Borrowed<'a> {
        // SAFETY: no value is the zero word.
        Borrowed(unsafe { NonZeroU64::new_unchecked(bits) }, PhantomData)
    }

    #[inline(always)]
    pub fn values<'s>(slice: &'s [Borrowed<'a>]) -> &'s [V] {
        // SAFETY: both are the same word, and nothing is dropped through a shared slice.
        unsafe { std::slice::from_raw_parts(slice.as_ptr().cast(), slice.len()) }
    }

    #[inline(always)]
    pub fn to_value(self) -> V {
        (*self).clone()
    }
}

impl std::ops::Deref for Borrowed<'_> {
    type Target = V;

    #[inline(always)]
    fn deref(&self) -> &V {
        // SAFETY: both are the same word.
        unsafe { &*std::ptr::from_ref(self).cast() }
    }
}

/// `args![a, b]` is a `&[V]` of values and objects, borrowed without counting.
#[macro_export]
macro_rules! args {
    ($($value:expr),* $(,)?) => { $crate::Borrowed::values(&[$($value.borrowed()),*]) };
}
