//! `int` and `bool`. An int is immediate if it fits, else a boxed 128-bit word if it fits, else a `BigInt`.

pub mod arithmetic;
mod methods;
mod text;

use std::borrow::Cow;
use std::cmp::Ordering;

use num_bigint::{BigInt, Sign};
use num_traits::{FromPrimitive, ToPrimitive};

pub use methods::convert;
pub(crate) use methods::numeral_bytes;
pub(crate) use text::format_number;
pub use text::{DEFAULT_MAX_STR_DIGITS, max_str_digits, set_max_str_digits};

use crate::class::ClassFlags;
use crate::{Class, ClassDef, Header, R, Ref, V, bail, object};

pub static INT: ClassDef =
    ClassDef::of::<Int>("int").subclassable().flags(ClassFlags::MATCH_SELF).builtins(methods::INT_METHODS);
pub static BOOL: ClassDef = ClassDef::of::<Int>("bool").bases(&[&INT]).builtins(methods::BOOL_METHODS);

#[object(INT, Int)]
pub struct Int {
    #[untraced]
    digits: Digits,
}

enum Digits {
    Word(i128),
    Big(BigInt),
}

/// The value of any int. `Big` is never one that fits in a `Word`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IntRef<'a> {
    Word(i128),
    Big(&'a BigInt),
}

impl V {
    /// The value of an `int`, a `bool` or an instance of a subclass.
    #[inline(always)]
    pub fn as_int(&self) -> Option<IntRef<'_>> {
        if let Some(small) = self.as_small_int() {
            return Some(IntRef::Word(small.into()));
        }
        self.downcast().map(Int::value).or_else(|| self.as_bool().map(|truth| IntRef::Word(truth.into())))
    }
}

impl Int {
    #[inline(always)]
    pub fn value(&self) -> IntRef<'_> {
        match &self.digits {
            Digits::Word(word) => IntRef::Word(*word),
            Digits::Big(big) => IntRef::Big(big),
        }
    }

    /// An instance of a subclass, which is boxed however small.
    pub fn with_class(class: &Class, value: IntRef<'_>) -> Ref<Int> {
        let digits = match value {
            IntRef::Word(word) => Digits::Word(word),
            IntRef::Big(big) => Digits::Big(big.clone()),
        };
        Ref::with_class(class, Int { header: Header::new(), digits })
    }
}

/// The value does not fit in an immediate.
#[inline(never)]
pub(crate) fn boxed(value: i128) -> V {
    Ref::new(Int { header: Header::new(), digits: Digits::Word(value) }).into()
}

#[inline]
pub(crate) fn from_word(value: i128) -> V {
    i64::try_from(value).ok().and_then(V::small_int).unwrap_or_else(|| boxed(value))
}

pub(crate) fn from_big(value: BigInt) -> V {
    match (value.iter_u64_digits().len() <= 2).then(|| value.to_i128()).flatten() {
        Some(word) => from_word(word),
        None => Ref::new(Int { header: Header::new(), digits: Digits::Big(value) }).into(),
    }
}

impl<'a> IntRef<'a> {
    /// An exact `int`.
    pub fn to_value(self) -> V {
        match self {
            IntRef::Word(word) => from_word(word),
            IntRef::Big(big) => from_big(big.clone()),
        }
    }

    pub fn to_big(self) -> Cow<'a, BigInt> {
        match self {
            IntRef::Word(word) => Cow::Owned(word.into()),
            IntRef::Big(big) => Cow::Borrowed(big),
        }
    }

    #[inline(always)]
    pub fn fit<T: TryFrom<i128>>(self) -> Option<T> {
        match self {
            IntRef::Word(word) => word.try_into().ok(),
            IntRef::Big(_) => None,
        }
    }

    pub fn is_negative(self) -> bool {
        match self {
            IntRef::Word(word) => word < 0,
            IntRef::Big(big) => big.sign() == Sign::Minus,
        }
    }

    /// The nearest float.
    pub fn to_f64(self) -> R<f64> {
        match self {
            IntRef::Word(word) => Ok(i64::try_from(word).map_or_else(|_| word as f64, |small| small as f64)),
            IntRef::Big(big) => match big.to_f64() {
                Some(float) if float.is_finite() => Ok(float),
                _ => bail!(OverflowError, "int too large to convert to float"),
            },
        }
    }

    /// Compares exactly, without rounding the int.
    pub fn compare_to_float(self, float: f64) -> Option<Ordering> {
        match self {
            IntRef::Word(word) if word.unsigned_abs() < 1 << 53 => (word as i64 as f64).partial_cmp(&float),
            _ => match BigInt::from_f64(float) {
                Some(whole) => Some(self.to_big().as_ref().cmp(&whole)),
                None => 0.0.partial_cmp(&float),
            },
        }
    }
}

impl Ord for IntRef<'_> {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        match (self, other) {
            (IntRef::Word(left), IntRef::Word(right)) => left.cmp(right),
            (IntRef::Big(left), IntRef::Big(right)) => left.cmp(right),
            (IntRef::Big(left), IntRef::Word(_)) => left.sign().cmp(&Sign::NoSign),
            (IntRef::Word(_), IntRef::Big(right)) => Sign::NoSign.cmp(&right.sign()),
        }
    }
}

impl PartialOrd for IntRef<'_> {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}
