//! `time`: clocks and sleeping.

pub mod calendar;

use brevi_runtime::objects::namespace::Namespace;
use brevi_runtime::{Module, R, Ref, V, bail, builtins, ops, thread};

use crate::syscall::filled;
use crate::{add_constants, signal};

const BILLION: i64 = 1_000_000_000;

pub fn init(module: &Module) -> R<()> {
    module.add_functions(Clocks::BUILTINS);
    module.add_functions(Clocks::READINGS);
    add_constants!(module: CLOCK_REALTIME CLOCK_MONOTONIC CLOCK_MONOTONIC_RAW CLOCK_PROCESS_CPUTIME_ID CLOCK_THREAD_CPUTIME_ID CLOCK_BOOTTIME);
    calendar::init(module);
    Ok(())
}

struct Clocks;

macro_rules! clocks {
    ($($seconds:ident $nanoseconds:ident: $clock:ident,)*) => {
        /// The name of each clock, and the system's for it.
        const CLOCKS: &[(&str, &str, i32)] = &[$((stringify!($seconds), stringify!($clock), libc::$clock)),*];

        #[builtins(READINGS)]
        impl Clocks {
            $(fn $seconds() -> R<f64> {
                Clocks::clock_gettime(libc::$clock)
            }

            fn $nanoseconds() -> R<i64> {
                Clocks::clock_gettime_ns(libc::$clock)
            })*
        }
    };
}
clocks! {
    time time_ns: CLOCK_REALTIME,
    monotonic monotonic_ns: CLOCK_MONOTONIC,
    perf_counter perf_counter_ns: CLOCK_MONOTONIC,
    process_time process_time_ns: CLOCK_PROCESS_CPUTIME_ID,
    thread_time thread_time_ns: CLOCK_THREAD_CPUTIME_ID,
}

#[builtins]
impl Clocks {
    fn clock_gettime_ns(clock: i32) -> R<i64> {
        // SAFETY: a time is plain integers.
        let now = unsafe { filled(|now| libc::clock_gettime(clock, now)) }?;
        Ok(now.tv_sec * BILLION + now.tv_nsec)
    }

    fn clock_gettime(clock: i32) -> R<f64> {
        Clocks::clock_gettime_ns(clock).map(|nanoseconds| nanoseconds as f64 / 1e9)
    }

    fn clock_getres(clock: i32) -> R<f64> {
        // SAFETY: a time is plain integers.
        let step = unsafe { filled(|step| libc::clock_getres(clock, step)) }?;
        Ok(step.tv_sec as f64 + step.tv_nsec as f64 * 1e-9)
    }

    fn get_clock_info(name: &str) -> R<Ref<Namespace>> {
        let Some(&(_, constant, clock)) = CLOCKS.iter().find(|(known, ..)| *known == name) else {
            bail!(ValueError, "unknown clock")
        };
        Ok(Namespace::new([
            ("implementation", format!("clock_gettime({constant})").into()),
            ("monotonic", (clock != libc::CLOCK_REALTIME).into()),
            ("adjustable", (clock == libc::CLOCK_REALTIME).into()),
            ("resolution", Clocks::clock_getres(clock)?.into()),
        ]))
    }

    fn sleep(seconds: &V) -> R<()> {
        let nanoseconds = (to_seconds(seconds)? * 1e9).ceil();
        if nanoseconds < 0.0 {
            bail!(ValueError, "sleep length must be non-negative");
        } else if nanoseconds >= i64::MAX as f64 {
            bail!(OverflowError, "timestamp too large to convert to C _PyTime_t");
        }
        let end = Clocks::monotonic_ns()?.saturating_add(nanoseconds as i64);
        let end = libc::timespec { tv_sec: end / BILLION, tv_nsec: end % BILLION };
        // SAFETY: the time outlives the call.
        let sleep =
            || unsafe { libc::clock_nanosleep(libc::CLOCK_MONOTONIC, libc::TIMER_ABSTIME, &end, std::ptr::null_mut()) };
        while thread::blocking(sleep) == libc::EINTR {
            signal::run_handlers()?;
        }
        Ok(())
    }
}

fn to_seconds(value: &V) -> R<f64> {
    match value.as_float() {
        Some(seconds) if seconds.is_nan() => bail!(ValueError, "Invalid value NaN (not a number)"),
        Some(seconds) => Ok(seconds),
        None => ops::to_f64(&ops::index(value)?),
    }
}
