//! Turning values into machine numbers.

use crate::objects::float::FLOAT;
use crate::objects::int::INT;
use crate::warning::check_exact;
use crate::{R, Special, V, args, bail};

/// `operator.index`: an exact `int`.
pub fn index(value: &V) -> R<V> {
    if value.as_small_int().is_some() {
        return Ok(value.clone());
    }
    if let Some(int) = value.as_int() {
        return Ok(int.to_value());
    }
    let Some(result) = super::call_special(Special::Index, args![value])? else {
        bail!(TypeError, "'{}' object cannot be interpreted as an integer", value.class_name());
    };
    match result.as_int() {
        Some(int) => check_exact("__index__", &result, &INT).map(|()| int.to_value()),
        None => bail!(TypeError, "__index__ returned non-int (type {})", result.class_name()),
    }
}

#[inline]
pub fn has_index(value: &V) -> bool {
    value.as_int().is_some() || value.class().special(Special::Index).is_some()
}

/// Through `__index__`. `c_name` is the type as CPython's error names it.
#[inline(always)]
pub fn to_machine_int<T: TryFrom<i64> + TryFrom<i128>>(value: &V, c_name: &str) -> R<T> {
    #[inline(never)]
    fn convert<T: TryFrom<i128>>(value: &V, c_name: &str) -> R<T> {
        let index = index(value)?;
        let index = index.as_int().expect("an index is an int");
        match index.fit() {
            Some(fitted) => Ok(fitted),
            None if index.is_negative() && T::try_from(-1).is_err() => {
                bail!(OverflowError, "can't convert negative value to {c_name}")
            }
            None => bail!(OverflowError, "Python int too large to convert to C {c_name}"),
        }
    }
    value.as_small_int().and_then(|int| T::try_from(int).ok()).map_or_else(|| convert(value, c_name), Ok)
}

/// A real number, through `__float__` or `__index__`.
#[inline(always)]
pub fn to_f64(value: &V) -> R<f64> {
    #[inline(never)]
    fn convert(value: &V) -> R<f64> {
        match try_f64(value)? {
            Some(float) => Ok(float),
            None => bail!(TypeError, "must be real number, not {}", value.class_name()),
        }
    }
    value.as_float().or_else(|| value.as_small_int().map(|int| int as f64)).map_or_else(|| convert(value), Ok)
}

/// `None` if the value has neither `__float__` nor `__index__`.
pub fn try_f64(value: &V) -> R<Option<f64>> {
    if let Some(result) = super::call_special(Special::Float, args![value])? {
        return match result.as_float() {
            Some(float) if result.class().is(&FLOAT) => Ok(Some(float)),
            Some(float) => {
                check_exact(format!("{}.__float__", value.class_name()), &result, &FLOAT).map(|()| Some(float))
            }
            None => {
                bail!(TypeError, "{}.__float__ returned non-float (type {})", value.class_name(), result.class_name())
            }
        };
    }
    has_index(value).then(|| index(value)?.as_int().expect("an index is an int").to_f64()).transpose()
}
