//! The classes of `None`, `NotImplemented` and `Ellipsis`, which are immediates.

use crate::{Class, ClassDef, V, builtins, object};

pub static NONE_TYPE: ClassDef = ClassDef::of::<Singleton>("NoneType").builtins(&[Singleton::BUILTINS]);
pub static ELLIPSIS: ClassDef =
    ClassDef::of::<Singleton>("ellipsis").builtins(&[Singleton::BUILTINS, Singleton::NAMED]);
pub static NOT_IMPLEMENTED_TYPE: ClassDef =
    ClassDef::of::<Singleton>("NotImplementedType").builtins(&[Singleton::BUILTINS, Singleton::NAMED]);

/// Never allocated.
#[object(NONE_TYPE, Singleton)]
pub struct Singleton {}

#[builtins]
impl Singleton {
    fn __new__(class: &Class) -> V {
        [V::ELLIPSIS, V::NOT_IMPLEMENTED]
            .into_iter()
            .find(|value| std::ptr::eq(value.class(), class))
            .unwrap_or_default()
    }

    fn __repr__(this: &V) -> &'static str {
        match this {
            _ if this.is_none() => "None",
            _ if this.is_not_implemented() => "NotImplemented",
            _ => "Ellipsis",
        }
    }

    fn __bool__(this: &V) -> bool {
        !this.is_none()
    }
}

#[builtins(NAMED)]
impl Singleton {
    fn __reduce__(this: &V) -> &'static str {
        Singleton::__repr__(this)
    }
}
