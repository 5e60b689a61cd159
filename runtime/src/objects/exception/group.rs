//! Exception groups and `except*`.

use crate::{R, V};

/// `Intrinsic::SplitExceptionGroup`.
pub fn split_for_handler(_exception: &V, _classes: &V) -> R<(V, V)> {
    todo!()
}

/// `Intrinsic::MergeExceptionGroups`.
pub fn merge_after_handlers(_original: &V, _raised: &[V]) -> R<V> {
    todo!()
}
