//! Methods that many builtin classes have in common.

use super::object::OBJECT;
use crate::{Args, Class, R, Special, V, bail, builtins};

/// The arguments of a constructor that takes no keywords itself, but leaves them to a subclass's `__init__`.
#[inline]
pub fn positional_for<'a>(class: &Class, args: Args<'a>) -> R<&'a [V]> {
    if args.has_keywords() && class.inherits(Special::Init, &OBJECT) {
        return args.only_positional(&class.def().class().name());
    }
    Ok(args.positional())
}

/// The argument of a constructor that takes at most one.
#[inline]
pub fn optional_argument<'a>(positional: &'a [V], callee: &str) -> R<Option<&'a V>> {
    if positional.len() > 1 {
        bail!(TypeError, "{callee} expected at most 1 argument, got {}", positional.len());
    }
    Ok(positional.first())
}

/// Holds tables that any class can list among its own.
pub struct Shared;

#[builtins(ITERATOR)]
impl Shared {
    fn __iter__(this: &V) -> &V {
        this
    }
}

#[builtins(GENERIC)]
impl Shared {
    fn __class_getitem__(class: &Class, arguments: &V) -> V {
        super::union::generic_alias(&class.into(), arguments)
    }
}

/// Makes `$owner::COMPARISONS`: the six rich comparisons, which call `$compare(op, this, other) -> R<V>`.
#[macro_export]
macro_rules! rich_comparisons {
    ($owner:ty, $receiver:ty, $compare:expr) => {
        $crate::rich_comparisons!(
            $owner, $receiver, $compare; Lt __lt__ Le __le__ Eq __eq__ Ne __ne__ Gt __gt__ Ge __ge__
        );
    };
    ($owner:ty, $receiver:ty, $compare:expr; $($op:ident $name:ident)+) => {
        #[$crate::builtins(COMPARISONS)]
        impl $owner {$(
            fn $name(this: $receiver, other: &$crate::V) -> $crate::R<$crate::V> {
                $compare($crate::CompareOp::$op, this, other)
            }
        )+}
    };
}

/// Makes `$owner::OPERATORS`: for each operator a method and its reflection, which call
/// `$apply(op, left, right) -> R<V>`.
#[macro_export]
macro_rules! binary_operators {
    ($owner:ty, $apply:expr; $($op:ident $forward:ident $reflected:ident),+ $(,)?) => {
        #[$crate::builtins(OPERATORS)]
        impl $owner {$(
            fn $forward(this: &$crate::V, other: &$crate::V) -> $crate::R<$crate::V> {
                $apply($crate::BinaryOp::$op, this, other)
            }

            fn $reflected(this: &$crate::V, other: &$crate::V) -> $crate::R<$crate::V> {
                $apply($crate::BinaryOp::$op, other, this)
            }
        )+}
    };
}
