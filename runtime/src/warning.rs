//! Issuing a warning from Rust.

use std::fmt::Display;

use crate::{ClassDef, Object, R, V, exc, ops, system};

/// `warnings.warn(message, category)`, as from the running Python code. It fails if the filters make it an error.
#[cold]
pub fn warn(category: &'static ClassDef, message: &str) -> R<()> {
    ops::call(&system::import_from("_warnings", "warn")?, &[message.into(), category.class().to_value()]).map(drop)
}

/// Warns if a conversion method, such as `__index__`, gave an instance of a subclass of `class`.
#[inline]
pub(crate) fn check_exact(method: impl Display, result: &V, class: &'static ClassDef) -> R<()> {
    if result.class().is(class) {
        return Ok(());
    }
    let (wanted, given) = (class.name, result.class_name());
    let message = format!(
        "{method} returned non-{wanted} (type {given}).  The ability to return an instance of a strict subclass of \
         {wanted} is deprecated, and may be removed in a future version of Python."
    );
    warn(&exc::DeprecationWarning, &message)
}
