//! Conversions between Python values and the Rust types in a builtin's signature.

use num_bigint::BigInt;

use super::Signature;
use crate::{Bytes, IntRef, List, Object, R, Raised, Ref, Str, Tuple, V, error, ops};

/// An optional parameter for which Python's `None` means "not given".
pub type Nullable<T> = Option<T>;

/// Which argument is being converted, for the error message.
#[derive(Clone, Copy)]
pub enum Parameter {
    Receiver(&'static Signature),
    At(&'static Signature, usize),
}

impl Parameter {
    #[cold]
    pub fn mismatch(self, expected: &str, value: &V) -> Raised {
        let given = value.class_name();
        let (signature, index) = match self {
            Parameter::At(signature, index) => (signature, index),
            Parameter::Receiver(signature) if signature.is_slot() => {
                let name = signature.name;
                return error!(
                    TypeError,
                    "descriptor '{name}' requires a '{expected}' object but received a '{given}'"
                );
            }
            Parameter::Receiver(Signature { name, .. }) => {
                return error!(
                    TypeError,
                    "descriptor '{name}' for '{expected}' objects doesn't apply to a '{given}' object"
                );
            }
        };
        let (name, given) = (signature.name, if value.is_none() { "None" } else { &given });
        let which = match index {
            _ if index >= signature.positional_only => format!(" '{}'", signature.parameters[index]),
            _ if signature.parameters.len() == 1 => String::new(),
            _ => format!(" {}", index + 1),
        };
        error!(TypeError, "{name}() argument{which} must be {expected}, not {given}")
    }
}

pub trait FromArg<'a>: Sized {
    fn from_arg(value: &'a V, parameter: Parameter) -> R<Self>;
}

impl<'a> FromArg<'a> for &'a V {
    #[inline(always)]
    fn from_arg(value: &'a V, _: Parameter) -> R<&'a V> {
        Ok(value)
    }
}

impl FromArg<'_> for V {
    #[inline(always)]
    fn from_arg(value: &V, _: Parameter) -> R<V> {
        Ok(value.clone())
    }
}

impl<'a, T: Object> FromArg<'a> for &'a T {
    #[inline(always)]
    fn from_arg(value: &'a V, parameter: Parameter) -> R<&'a T> {
        value.downcast().ok_or_else(|| parameter.mismatch(T::DEF.name, value))
    }
}

impl<T: Object> FromArg<'_> for Ref<T> {
    #[inline(always)]
    fn from_arg(value: &V, parameter: Parameter) -> R<Ref<T>> {
        <&T>::from_arg(value, parameter).map(Object::to_ref)
    }
}

impl<'a> FromArg<'a> for &'a str {
    #[inline]
    fn from_arg(value: &'a V, parameter: Parameter) -> R<&'a str> {
        <&Str>::from_arg(value, parameter)?.to_str()
    }
}

/// An actual `int`, with no `__index__`.
impl<'a> FromArg<'a> for IntRef<'a> {
    #[inline(always)]
    fn from_arg(value: &'a V, parameter: Parameter) -> R<IntRef<'a>> {
        value.as_int().ok_or_else(|| parameter.mismatch("int", value))
    }
}

/// Anything, by its truth.
impl FromArg<'_> for bool {
    #[inline(always)]
    fn from_arg(value: &V, _: Parameter) -> R<bool> {
        ops::truth(value)
    }
}

/// A real number, through `__float__` or `__index__`.
impl FromArg<'_> for f64 {
    #[inline(always)]
    fn from_arg(value: &V, _: Parameter) -> R<f64> {
        ops::to_f64(value)
    }
}

macro_rules! integers {
    ($($ty:ty: $c_name:literal),*) => {$(
        /// Through `__index__`.
        impl FromArg<'_> for $ty {
            #[inline(always)]
            fn from_arg(value: &V, _: Parameter) -> R<$ty> {
                ops::to_machine_int(value, $c_name)
            }
        }

        impl From<$ty> for V {
            #[inline(always)]
            fn from(value: $ty) -> V {
                i64::try_from(value).map_or_else(|_| V::from(value as i128), V::int)
            }
        }
    )*};
}
integers!(i64: "long", isize: "ssize_t", usize: "size_t", u64: "unsigned long", i32: "int", u32: "unsigned int");
integers!(i16: "short", u16: "unsigned short", i8: "char", u8: "unsigned char");

/// What a builtin can return.
pub trait IntoResult {
    fn into_result(self) -> R<V>;
}

impl<T: Into<V>> IntoResult for T {
    #[inline(always)]
    fn into_result(self) -> R<V> {
        Ok(self.into())
    }
}

impl<T: Into<V>> IntoResult for R<T> {
    #[inline(always)]
    fn into_result(self) -> R<V> {
        self.map(Into::into)
    }
}

macro_rules! conversions {
    ($($value:ident: $ty:ty => $conversion:expr;)*) => {$(
        impl From<$ty> for V {
            #[inline(always)]
            fn from($value: $ty) -> V {
                $conversion
            }
        }
    )*};
}

conversions! {
    _unit: () => V::NONE;
    value: bool => V::bool(value);
    value: f64 => V::float(value);
    value: i128 => crate::objects::int::from_word(value);
    value: BigInt => crate::objects::int::from_big(value);
    value: &V => value.clone();
    text: &str => Str::new(text).into();
    text: String => Str::new(&text).into();
    bytes: &[u8] => Bytes::new(bytes).into();
    bytes: Vec<u8> => Bytes::new(&bytes).into();
    items: Vec<V> => List::new(items).into();
}

impl<T: Object> From<&T> for V {
    #[inline(always)]
    fn from(object: &T) -> V {
        object.to_value()
    }
}

impl<T: Into<V>> From<Option<T>> for V {
    #[inline(always)]
    fn from(value: Option<T>) -> V {
        value.map_or(V::NONE, Into::into)
    }
}

macro_rules! tuples {
    ($(($($item:ident),+))*) => {$(
        impl<$($item: Into<V>),+> From<($($item,)+)> for V {
            #[inline]
            #[allow(non_snake_case)]
            fn from(($($item,)+): ($($item,)+)) -> V {
                Tuple::from_array([$($item.into()),+]).into()
            }
        }
    )*};
}
tuples!((A)(A, B)(A, B, C)(A, B, C, D)(A, B, C, D, E)(A, B, C, D, E, F));
