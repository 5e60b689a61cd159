//! Ints to and from text, within the limit on decimal digits.

use std::cell::Cell;

use brevi_text::format::{Integer, Spec, write_decimal};
use brevi_text::parse::{self, IntError};

use super::IntRef;
use crate::{Locked, R, Raised, Ref, Str, V, bail, error, ops};

pub const DEFAULT_MAX_STR_DIGITS: usize = 4300;
static MAX_STR_DIGITS: Locked<Cell<usize>> = Locked::new(Cell::new(DEFAULT_MAX_STR_DIGITS));

/// `sys.get_int_max_str_digits()`. Zero is no limit.
pub fn max_str_digits() -> usize {
    MAX_STR_DIGITS.get()
}

/// The limit is zero or at least 640, which the caller checks.
pub fn set_max_str_digits(limit: usize) {
    MAX_STR_DIGITS.set(limit);
}

#[cold]
fn too_many_digits(detail: &str) -> Raised {
    error!(
        ValueError,
        "Exceeds the limit ({} digits) for integer string conversion{detail}; \
         use sys.set_int_max_str_digits() to increase the limit",
        max_str_digits()
    )
}

/// `int(source, base)`, where `text` is the content of `source`.
pub(super) fn parse(source: &V, text: &[u8], base: u32) -> R<V> {
    let is_readable = source.downcast::<Str>().is_some() || text.is_ascii();
    match if is_readable { parse::int(text, base, max_str_digits()) } else { Err(IntError::Invalid) } {
        Ok(parse::Int::Small(small)) => Ok(V::int(small)),
        Ok(parse::Int::Big(big)) => Ok(big.into()),
        Err(IntError::TooManyDigits(count)) => Err(too_many_digits(&format!(": value has {count} digits"))),
        Err(IntError::Invalid) => {
            bail!(ValueError, "invalid literal for int() with base {base}: {:.200}", ops::repr(source)?)
        }
    }
}

impl IntRef<'_> {
    /// Raises `ValueError` if writing it in decimal would pass the limit.
    pub fn check_decimal_digits(self) -> R<()> {
        let (IntRef::Big(big), limit @ 1..) = (self, max_str_digits() as u64) else { return Ok(()) };
        // A digit takes between three and four bits, so the power is rarely worked out.
        let bound = || num_traits::Pow::pow(num_bigint::BigUint::from(10u8), limit);
        if big.bits() > 3 * limit && (big.bits() > 4 * limit || *big.magnitude() >= bound()) {
            return Err(too_many_digits(""));
        }
        Ok(())
    }

    pub fn repr(self) -> R<Ref<Str>> {
        match self {
            IntRef::Word(word) => {
                let mut buffer = itoa::Buffer::new();
                let digits =
                    if let Ok(small) = i64::try_from(word) { buffer.format(small) } else { buffer.format(word) };
                Ok(Str::from_counted(digits.as_bytes(), digits.len()))
            }
            IntRef::Big(big) => {
                self.check_decimal_digits()?;
                let mut out = Vec::new();
                write_decimal(big, &mut out);
                Ok(Str::from_counted(&out, out.len()))
            }
        }
    }

    /// What `bin`, `oct` and `hex` give.
    pub fn with_prefix(self, prefix: &str, radix: u32) -> Ref<Str> {
        let mut out = Vec::with_capacity(72);
        out.extend(self.is_negative().then_some(b'-'));
        out.extend_from_slice(prefix.as_bytes());
        match self {
            IntRef::Word(word) => word.write_magnitude(radix, &mut out),
            IntRef::Big(big) => big.write_magnitude(radix, &mut out),
        }
        Str::from_counted(&out, out.len())
    }
}

/// The `__format__` of a number, given how to write it to a spec that is not empty.
pub(crate) fn format_number(
    number: &V,
    spec: &Str,
    write: impl FnOnce(&Spec, &mut Vec<u8>) -> R<brevi_text::Result<()>>,
) -> R<Ref<Str>> {
    if spec.is_empty() {
        return ops::str(number);
    }
    let raise = |failure| error::raise_text_error(failure, &number.class_name());
    let mut out = Vec::with_capacity(32);
    write(&Spec::parse(spec.bytes()).map_err(raise)?, &mut out)?.map_err(raise)?;
    Ok(Str::from_bytes(&out))
}

pub(super) fn format(number: &V, value: IntRef<'_>, spec: &Str) -> R<Ref<Str>> {
    format_number(number, spec, |spec, out| {
        if matches!(spec.kind.and_then(char::from_u32), None | Some('d' | 'n')) {
            value.check_decimal_digits()?;
        }
        Ok(match value {
            IntRef::Word(word) => spec.format_int(&word, out),
            IntRef::Big(big) => spec.format_int(big, out),
        })
    })
}
