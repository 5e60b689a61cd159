//! `float`. Most are immediate; this is the box for the rest and for instances of subclasses.

mod arithmetic;
mod methods;

pub use arithmetic::{binary, divmod, ldexp, truncate};
pub use methods::{convert, operand};

use crate::class::ClassFlags;
use crate::{Class, ClassDef, Header, Ref, V, object};

pub static FLOAT: ClassDef =
    ClassDef::of::<Float>("float").subclassable().flags(ClassFlags::MATCH_SELF).builtins(methods::METHODS);

#[object(FLOAT, Float)]
pub struct Float {
    value: f64,
}

impl Float {
    pub const VALUE_OFFSET: usize = std::mem::offset_of!(Float, value);

    #[inline(always)]
    pub fn value(&self) -> f64 {
        self.value
    }

    /// An instance of a subclass.
    pub fn with_class(class: &Class, value: f64) -> Ref<Float> {
        Ref::with_class(class, Float { header: Header::new(), value })
    }
}

#[inline(never)]
pub(crate) fn boxed(value: f64) -> V {
    Ref::new(Float { header: Header::new(), value }).into()
}
