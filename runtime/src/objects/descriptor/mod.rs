//! The builtin descriptors.

mod fields;
mod methods;
mod property;

pub use fields::{ACCESSOR, Accessor, MEMBER, Member, TUPLE_FIELD, TupleField};
pub use methods::{CLASS_METHOD, ClassMethod, STATIC_METHOD, StaticMethod};
pub use property::{PROPERTY, Property};

use crate::{R, V, name, ops};

/// Whether `function.__isabstractmethod__` is true.
fn is_abstract(function: &V) -> R<bool> {
    ops::find_attr(function, name!("__isabstractmethod__"))?.map_or(Ok(false), |flag| ops::truth(&flag))
}
