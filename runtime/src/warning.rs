//! Issuing a warning from Rust.

use crate::{ClassDef, Object, R, ops, system};

/// `warnings.warn(message, category)`, as from the running Python code. It fails if the filters make it an error.
#[cold]
pub fn warn(category: &'static ClassDef, message: &str) -> R<()> {
    ops::call(&system::import_from("_warnings", "warn")?, &[message.into(), category.class().to_value()]).map(drop)
}
