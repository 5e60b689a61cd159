//! `int | str` and `list[int]`.

use crate::{R, V};

/// `left | right` for classes.
pub fn union(_left: &V, _right: &V) -> R<V> {
    todo!()
}

/// `origin[arguments]`.
pub fn generic_alias(_origin: &V, _arguments: &V) -> V {
    todo!()
}
