//! `_signal`. A signal only sets a flag; its Python handler runs when the main thread next polls.

use std::sync::atomic::{AtomicI32, AtomicU64, Ordering::SeqCst};

use brevi_runtime::vm::{self, Interrupt};
use brevi_runtime::{Builtin, Module, R, Root, V, bail, builtins, error, exc, interpreter, name, ops, thread};

use crate::syscall::{check, filled};
use crate::{add_constants, threads};

const SIGNAL_COUNT: usize = 65;

static HANDLERS: [Root; SIGNAL_COUNT] = [const { Root::new() }; SIGNAL_COUNT];
/// Bit `n - 1` is set when signal `n` has arrived.
static ARRIVED: AtomicU64 = AtomicU64::new(0);
static WAKEUP_DESCRIPTOR: AtomicI32 = AtomicI32::new(-1);

/// Makes `SIGINT` raise `KeyboardInterrupt`, and a closed pipe or a full file an error that a program can catch.
pub fn install() {
    threads::adopt_as_main();
    vm::vm().hooks.handle_signals.set(run_handlers);
    for ignored in [libc::SIGPIPE, libc::SIGXFSZ] {
        let _ = set_action(ignored, libc::SIG_IGN);
    }
    if action(libc::SIGINT).is_ok_and(|action| action.sa_sigaction == libc::SIG_DFL) {
        HANDLERS[libc::SIGINT as usize].set(Builtin::of_module(&Signals::DEFAULT[0], name!("_signal")));
        let _ = set_action(libc::SIGINT, on_signal as *const () as usize);
    }
}

pub fn init(module: &Module) -> R<()> {
    module.add_functions(Signals::BUILTINS);
    let installed = HANDLERS[libc::SIGINT as usize].get();
    module.add(
        "default_int_handler",
        installed.unwrap_or_else(|| Builtin::of_module(&Signals::DEFAULT[0], name!("_signal")).into()),
    );
    add_constants!(module: SIG_DFL SIG_IGN SIG_BLOCK SIG_UNBLOCK SIG_SETMASK ITIMER_REAL ITIMER_VIRTUAL ITIMER_PROF
        SIGHUP SIGINT SIGQUIT SIGILL SIGTRAP SIGABRT SIGIOT SIGBUS SIGFPE SIGKILL SIGUSR1 SIGSEGV SIGUSR2 SIGPIPE SIGALRM SIGTERM
        SIGSTKFLT SIGCHLD SIGCONT SIGSTOP SIGTSTP SIGTTIN SIGTTOU SIGURG SIGXCPU SIGXFSZ SIGVTALRM SIGPROF SIGWINCH SIGIO SIGPOLL
        SIGPWR SIGSYS);
    module.add("SIGRTMIN", libc::SIGRTMIN());
    module.add("SIGRTMAX", libc::SIGRTMAX());
    module.add("NSIG", SIGNAL_COUNT);
    Ok(())
}

pub extern "C" fn on_signal(number: i32) {
    ARRIVED.fetch_or(1 << (number - 1), SeqCst);
    vm::interrupt(Interrupt::Signal);
    if let descriptor @ 0.. = WAKEUP_DESCRIPTOR.load(SeqCst) {
        // SAFETY: `write` may be called in a handler, and the interrupted code gets its `errno` back.
        unsafe {
            let errno = *libc::__errno_location();
            libc::write(descriptor, [number as u8].as_ptr().cast(), 1);
            *libc::__errno_location() = errno;
        }
    }
}

pub fn run_handlers() -> R<()> {
    while let arrived @ 1.. = ARRIVED.load(SeqCst) {
        // The request stands until all are handled, since only the main thread does that and a handler may raise.
        vm::interrupt(Interrupt::Signal);
        if !threads::is_main() {
            break;
        }
        let number = arrived.trailing_zeros() as usize + 1;
        ARRIVED.fetch_and(!(1 << (number - 1)), SeqCst);
        if let Some(handler) = HANDLERS[number].get().filter(ops::is_callable) {
            ops::call(&handler, &[number.into(), interpreter::current_frame().into()])?;
        }
    }
    Ok(())
}

fn action(number: i32) -> std::io::Result<libc::sigaction> {
    // SAFETY: a `sigaction` may be all zeros.
    unsafe { filled(|action| libc::sigaction(number, std::ptr::null(), action)) }
}

pub fn set_action(number: i32, handler: libc::sighandler_t) -> std::io::Result<()> {
    // SAFETY: a `sigaction` may be all zeros, and the handler is a disposition or `on_signal`.
    check(unsafe {
        libc::sigaction(number, &libc::sigaction { sa_sigaction: handler, ..std::mem::zeroed() }, std::ptr::null_mut())
    })
    .map(drop)
}

fn handler_slot(number: i32) -> R<&'static Root> {
    HANDLERS.get(number as usize).filter(|_| number > 0).ok_or_else(|| error!(ValueError, "signal number out of range"))
}

fn check_main_thread(function: &str) -> R<()> {
    if threads::is_main() {
        Ok(())
    } else {
        bail!(ValueError, "{function} only works in main thread of the main interpreter")
    }
}

fn members(set: &libc::sigset_t) -> R<V> {
    let members = brevi_runtime::Set::new();
    // SAFETY: the set is initialised.
    let mut numbers = (1..SIGNAL_COUNT as i32).filter(|&number| unsafe { libc::sigismember(set, number) } == 1);
    numbers.try_for_each(|number| members.add(&number.into())).map(|()| members.into())
}

fn timer_seconds(timer: libc::itimerval) -> (f64, f64) {
    [timer.it_value, timer.it_interval].map(|time| time.tv_sec as f64 + time.tv_usec as f64 / 1e6).into()
}

struct Signals;

#[builtins(DEFAULT)]
impl Signals {
    fn default_int_handler(_number: &V, _frame: &V) -> R<()> {
        Err(error::raise_args(&exc::KeyboardInterrupt, &[]))
    }
}

#[builtins]
impl Signals {
    fn signal(number: i32, handler: V) -> R<V> {
        check_main_thread("signal")?;
        let previous = Signals::getsignal(number)?;
        let action = match handler.as_int().and_then(|disposition| disposition.fit()) {
            Some(disposition @ (libc::SIG_DFL | libc::SIG_IGN)) => disposition,
            _ if ops::is_callable(&handler) => on_signal as *const () as usize,
            _ => bail!(TypeError, "signal handler must be signal.SIG_IGN, signal.SIG_DFL, or a callable object"),
        };
        set_action(number, action)?;
        handler_slot(number)?.set(handler);
        Ok(previous)
    }

    fn getsignal(number: i32) -> R<V> {
        let disposition =
            || action(number).ok().map(|action| action.sa_sigaction).filter(|&action| action <= libc::SIG_IGN).into();
        Ok(handler_slot(number)?.get().unwrap_or_else(disposition))
    }

    fn raise_signal(number: i32) -> R<()> {
        // SAFETY: the call takes no pointer.
        check(unsafe { libc::raise(number) })?;
        run_handlers()
    }

    fn alarm(seconds: u32) -> u32 {
        // SAFETY: the call takes no pointer.
        unsafe { libc::alarm(seconds) }
    }

    fn pause() -> R<()> {
        // SAFETY: the call takes no pointer.
        thread::blocking(|| unsafe { libc::pause() });
        run_handlers()
    }

    fn setitimer(which: i32, seconds: f64, #[default(0.0)] interval: f64) -> R<(f64, f64)> {
        let time = |seconds: f64| (seconds * 1e6).ceil() as i64;
        let [it_value, it_interval] = [time(seconds), time(interval)]
            .map(|time| libc::timeval { tv_sec: time / 1_000_000, tv_usec: time % 1_000_000 });
        let timer = libc::itimerval { it_interval, it_value };
        // SAFETY: both timers are plain integers.
        Ok(timer_seconds(unsafe {
            filled(|old: *mut libc::itimerval| libc::syscall(libc::SYS_setitimer, which, &timer, old) as i32)
        }?))
    }

    fn getitimer(which: i32) -> R<(f64, f64)> {
        // SAFETY: a timer is plain integers.
        Ok(timer_seconds(unsafe {
            filled(|timer: *mut libc::itimerval| libc::syscall(libc::SYS_getitimer, which, timer) as i32)
        }?))
    }

    fn siginterrupt(number: i32, interrupts: bool) -> R<()> {
        let mut action = handler_slot(number).and_then(|_| Ok(action(number)?))?;
        action.sa_flags = action.sa_flags & !libc::SA_RESTART | if interrupts { 0 } else { libc::SA_RESTART };
        // SAFETY: the action is the current one, with another flag.
        Ok(check(unsafe { libc::sigaction(number, &action, std::ptr::null_mut()) }).map(drop)?)
    }

    fn strsignal(number: i32) -> R<String> {
        // SAFETY: the result is a C string that lasts until the next call.
        handler_slot(number)
            .map(|_| unsafe { std::ffi::CStr::from_ptr(libc::strsignal(number)) }.to_string_lossy().into_owned())
    }

    fn valid_signals() -> R<V> {
        // SAFETY: a set is plain integers.
        members(&unsafe { filled(|set| libc::sigfillset(set)) }?)
    }

    fn pthread_sigmask(how: i32, mask: &V) -> R<V> {
        let numbers =
            ops::collect(mask)?.iter().map(|number| ops::to_machine_int(number, "int")).collect::<R<Vec<i32>>>()?;
        // SAFETY: sets are plain integers.
        let previous = unsafe {
            let mut set = filled(|set| libc::sigemptyset(set))?;
            numbers.into_iter().try_for_each(|number| check(libc::sigaddset(&mut set, number)).map(drop))?;
            filled(|previous| libc::sigprocmask(how, &set, previous))?
        };
        run_handlers().and_then(|()| members(&previous))
    }

    fn set_wakeup_fd(descriptor: i32, #[keyword_only] _warn_on_full_buffer: Option<&V>) -> R<i32> {
        check_main_thread("set_wakeup_fd").map(|()| WAKEUP_DESCRIPTOR.swap(descriptor, SeqCst))
    }
}
