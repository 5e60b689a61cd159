//! `range`.

mod methods;

use crate::class::ClassFlags;
use crate::{ClassDef, Header, Ref, V, object};

pub static RANGE: ClassDef = ClassDef::of::<Range>("range").flags(ClassFlags::SEQUENCE).builtins(methods::METHODS);

/// Each field is an exact int, and `step` is not zero.
#[object(RANGE, Range)]
pub struct Range {
    pub start: V,
    pub stop: V,
    pub step: V,
}

impl Range {
    pub fn new(start: V, stop: V, step: V) -> Ref<Range> {
        Ref::new(Range { header: Header::new(), start, stop, step })
    }

    /// The start, stop and step, if they are all immediate.
    #[inline]
    pub fn small(&self) -> Option<(i64, i64, i64)> {
        Some((self.start.as_small_int()?, self.stop.as_small_int()?, self.step.as_small_int()?))
    }
}
