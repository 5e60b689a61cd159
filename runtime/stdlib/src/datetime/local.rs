//! The system's own time zone, and timestamps. Times here are seconds from 1970, in UTC or on the wall clock.

use brevi_runtime::{R, Ref, V, bail, error, ops};

use super::civil::SECOND;
use super::delta::Delta;
use super::zone::Fixed;
use crate::time::calendar;

/// No clock has been put back by more than this.
const WIDEST_FOLD: i64 = 86_400;

/// The whole seconds of a timestamp, and its microseconds as `round` has them.
pub fn split(timestamp: &V, round: fn(f64) -> f64) -> R<(i64, i64)> {
    let too_large = || error!(OverflowError, "timestamp out of range for platform time_t");
    match timestamp.as_float() {
        None => Ok((ops::index(timestamp)?.as_int().and_then(|int| int.fit()).ok_or_else(too_large)?, 0)),
        Some(float) if float.is_nan() => bail!(ValueError, "Invalid value NaN (not a number)"),
        Some(float) if float.abs() >= i64::MAX as f64 => Err(too_large()),
        Some(float) => {
            let fraction = round(float.fract() * 1e6) as i64;
            Ok((float as i64 + fraction.div_euclid(SECOND), fraction.rem_euclid(SECOND)))
        }
    }
}

pub fn now() -> (i64, i64) {
    let span = std::time::UNIX_EPOCH.elapsed().unwrap_or_default();
    (span.as_secs() as i64, span.subsec_micros().into())
}

pub fn offset_at(utc: i64) -> R<i64> {
    Ok(calendar::convert(utc, libc::localtime_r)?.tm_gmtoff)
}

pub fn zone_at(utc: i64) -> R<Ref<Fixed>> {
    let date = calendar::convert(utc, libc::localtime_r)?;
    Fixed::checked(Delta::new(date.tm_gmtoff * SECOND), calendar::zone(&date).into_ref().ok())
}

/// The time on the wall, and whether it has shown that before.
pub fn to_wall(utc: i64) -> R<(i64, bool)> {
    let offset = offset_at(utc)?;
    let put_back = offset_at(utc - WIDEST_FOLD)? - offset;
    Ok((utc + offset, put_back > 0 && offset_at(utc - put_back)? == offset + put_back))
}

/// A time that the wall shows twice, or never, is read with the offset before the change unless `is_folded`.
pub fn to_utc(wall: i64, is_folded: bool) -> R<i64> {
    let guess = wall - offset_at(wall)?;
    let (before, after) = (offset_at(guess - WIDEST_FOLD)?, offset_at(guess + WIDEST_FOLD)?);
    let (preferred, other) = if is_folded { (after, before) } else { (before, after) };
    for offset in [preferred, other] {
        if offset_at(wall - offset)? == offset {
            return Ok(wall - offset);
        }
    }
    Ok(wall - preferred)
}
