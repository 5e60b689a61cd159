//! `time`: dates, time zones and their text.

use std::ffi::{CStr, CString};

use brevi_runtime::class::storage;
use brevi_runtime::objects::struct_sequence::new;
use brevi_runtime::{
    Module, Nullable, Object, R, Ref, Str, Tuple, V, bail, builtins, codecs, ops, struct_sequence, system,
};

use super::{Clocks, to_seconds};
use crate::os_text;
use crate::syscall::filled;

struct_sequence!(pub STRUCT_TIME = "time.struct_time"
    [tm_year tm_mon tm_mday tm_hour tm_min tm_sec tm_wday tm_yday tm_isdst] + [tm_zone tm_gmtoff]);

type Conversion = unsafe extern "C" fn(*const libc::time_t, *mut libc::tm) -> *mut libc::tm;

unsafe extern "C" {
    safe fn tzset();
}

pub fn init(module: &Module) {
    module.add_functions(Calendar::BUILTINS);
    module.add_classes(&[&STRUCT_TIME]);
    module.add("_STRUCT_TM_ITEMS", 11);
    describe_zone(module);
}

/// Sets `timezone` and its kin, from a day in each half of this year.
fn describe_zone(module: &Module) {
    const YEAR: i64 = 365 * 24 * 3600 + 6 * 3600;
    let january = Clocks::time().map_or(0, |now| now as i64 / YEAR * YEAR);
    let mut halves = [january, january + YEAR / 2]
        .map(|time| convert(time, libc::localtime_r).map_or((0, V::NONE), |date| (-date.tm_gmtoff, zone(&date))));
    halves.sort_by_key(|(west, _)| -west);
    let [(standard, standard_name), (summer, summer_name)] = halves;
    module.add("timezone", standard);
    module.add("altzone", summer);
    module.add("daylight", i32::from(standard != summer));
    module.add("tzname", (standard_name, summer_name));
}

pub fn convert(time: i64, conversion: Conversion) -> std::io::Result<libc::tm> {
    // SAFETY: a `tm` may be all zeros, and both pointers outlive the call.
    unsafe { filled(|date| if conversion(&time, date).is_null() { -1 } else { 0 }) }
}

pub fn zone(date: &libc::tm) -> V {
    // SAFETY: the system has set the name to a C string of its own.
    codecs::fs_decode(unsafe { CStr::from_ptr(date.tm_zone) }.to_bytes()).into()
}

fn date_at(seconds: Option<&V>, conversion: Conversion) -> R<V> {
    let seconds = seconds.map_or_else(Clocks::time, to_seconds)?.floor();
    if seconds.abs() >= i64::MAX as f64 {
        bail!(OverflowError, "timestamp out of range for platform time_t");
    }
    let date = convert(seconds as i64, conversion)?;
    let day = [i64::from(date.tm_year) + 1900, (date.tm_mon + 1).into(), date.tm_mday.into()].map(V::from);
    let rest =
        [date.tm_hour, date.tm_min, date.tm_sec, (date.tm_wday + 6) % 7, date.tm_yday + 1, date.tm_isdst].map(V::from);
    Ok(new(&STRUCT_TIME, day.into_iter().chain(rest).chain([zone(&date), date.tm_gmtoff.into()])).into())
}

/// The date, and the name of its zone if it has one. The `tm` does not point at the name.
fn read_date(value: &V, caller: &str) -> R<(libc::tm, Option<CString>)> {
    let Some(fields) = value.downcast::<Tuple>() else { bail!(TypeError, "Tuple or struct_time argument required") };
    let numbers = fields.items().iter().map(|field| ops::to_machine_int(field, "int")).collect::<R<Vec<i32>>>()?;
    let [year, month, tm_mday, tm_hour, tm_min, tm_sec, weekday, day, tm_isdst] = numbers[..] else {
        bail!(TypeError, "{caller}(): illegal time tuple argument");
    };
    let Some(tm_year) = year.checked_sub(1900) else { bail!(OverflowError, "year out of range") };
    let extra = |index| fields.class().is(&STRUCT_TIME).then(|| storage::member(fields, index)).and_then(V::non_none);
    let (tm_mon, tm_wday, tm_yday) = (month.wrapping_sub(1), weekday.wrapping_add(1) % 7, day.wrapping_sub(1));
    let (tm_gmtoff, tm_zone) = (extra(1).and_then(|offset| offset.as_small_int()).unwrap_or(0), std::ptr::null());
    let date =
        libc::tm { tm_sec, tm_min, tm_hour, tm_mday, tm_mon, tm_year, tm_wday, tm_yday, tm_isdst, tm_gmtoff, tm_zone };
    Ok((date, extra(0).as_ref().map(os_text::to_c_string).transpose()?))
}

fn format_date(format: &Str, date: Option<&V>, caller: &str) -> R<Ref<Str>> {
    let (mut date, zone) = read_date(&date.cloned().map_or_else(|| Calendar::localtime(None), Ok)?, caller)?;
    // A zero stands for the first month or day.
    for (field, least, most, name) in [
        (&mut date.tm_mon, Some(0), 11, "month"),
        (&mut date.tm_mday, Some(1), 31, "day of month"),
        (&mut date.tm_hour, None, 23, "hour"),
        (&mut date.tm_min, None, 59, "minute"),
        (&mut date.tm_sec, None, 61, "seconds"),
        (&mut date.tm_wday, None, 6, "day of week"),
        (&mut date.tm_yday, Some(0), 365, "day of year"),
    ] {
        *field += i32::from(least == field.checked_add(1));
        if !(least.unwrap_or(0)..=most).contains(field) {
            bail!(ValueError, "{name} out of range");
        }
    }
    (date.tm_isdst, date.tm_zone) =
        (date.tm_isdst.signum(), zone.as_ref().map_or(std::ptr::null(), |zone| zone.as_ptr()));
    let format = os_text::to_c_string(&format.borrowed())?;
    let mut text = crate::io::zeroed(256 * (format.count_bytes() + 1))?;
    // SAFETY: the pointer and the length are one vector's, and the format and the zone are C strings.
    let length = unsafe { libc::strftime(text.as_mut_ptr().cast(), text.len(), format.as_ptr(), &date) };
    Ok(codecs::fs_decode(&text[..length]))
}

struct Calendar;

#[builtins]
impl Calendar {
    fn gmtime(seconds: Nullable<&V>) -> R<V> {
        date_at(seconds, libc::gmtime_r)
    }

    fn localtime(seconds: Nullable<&V>) -> R<V> {
        date_at(seconds, libc::localtime_r)
    }

    fn mktime(date: &V) -> R<f64> {
        let mut date = libc::tm { tm_wday: -1, ..read_date(date, "mktime")?.0 };
        // SAFETY: the date outlives the call.
        let seconds = unsafe { libc::mktime(&mut date) };
        if date.tm_wday == -1 {
            bail!(OverflowError, "mktime argument out of range");
        }
        Ok(seconds as f64)
    }

    fn strftime(format: &Str, date: Option<&V>) -> R<Ref<Str>> {
        format_date(format, date, "strftime")
    }

    fn asctime(date: Option<&V>) -> R<Ref<Str>> {
        format_date(&Str::new("%a %b %e %H:%M:%S %Y"), date, "asctime")
    }

    fn ctime(seconds: Nullable<&V>) -> R<Ref<Str>> {
        Calendar::asctime(Some(&Calendar::localtime(seconds)?))
    }

    fn strptime(arguments: &[V]) -> R<V> {
        ops::call(&system::import_from("_strptime", "_strptime_time")?, arguments)
    }

    fn tzset() -> R<()> {
        tzset();
        system::import("time").map(|module| module.downcast().into_iter().for_each(describe_zone))
    }
}
