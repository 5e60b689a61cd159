//! `_thread`.

mod local;
mod locks;
pub mod queue;

pub use locks::LONGEST_TIMEOUT;

use std::cell::{Cell, RefCell};
use std::time::Duration;

use brevi_runtime::{
    Dict, Locked, Module, Object, R, Ref, Tuple, V, bail, builtins, error, exc, name, ops, struct_sequence, thread, vm,
};
use locks::Lock;

use crate::io::streams;
use crate::report::{self, unraisable};
use crate::signal;

static MAIN: Locked<Cell<u64>> = Locked::new(Cell::new(0));
/// The threads that have been started and have not ended.
static OTHERS: Locked<RefCell<Vec<u64>>> = Locked::new(RefCell::new(Vec::new()));
static STACK_SIZE: Locked<Cell<usize>> = Locked::new(Cell::new(0));

struct_sequence!(HOOK_ARGS = "_thread._ExceptHookArgs" [exc_type exc_value exc_traceback thread]);

pub fn init(module: &Module) -> R<()> {
    module.add_functions(Threads::BUILTINS);
    module.add_classes(&[&locks::REENTRANT_LOCK, &local::LOCAL, &HOOK_ARGS]);
    module.add("LockType", locks::LOCK.class());
    module.add("error", exc::RuntimeError.class());
    module.add("TIMEOUT_MAX", locks::LONGEST_TIMEOUT);
    Ok(())
}

#[inline]
pub fn ident() -> u64 {
    // SAFETY: the call takes no argument.
    unsafe { libc::pthread_self() }
}

pub fn is_main() -> bool {
    MAIN.get() == ident()
}

pub fn is_running(thread: u64) -> bool {
    MAIN.get() == thread || OTHERS.borrow().contains(&thread)
}

/// Whether a thread besides the main one has not ended.
pub fn are_others_running() -> bool {
    !OTHERS.borrow().is_empty()
}

/// At the start, and in the child of a `fork`.
pub fn adopt_as_main() {
    MAIN.set(ident());
    OTHERS.borrow_mut().clear();
}

/// Lets other threads run for a moment, while waiting for something that is rarely contended.
pub fn pause() {
    thread::blocking(|| std::thread::sleep(Duration::from_micros(50)));
}

/// What belongs to the running thread, and goes when it ends.
pub fn own_values() -> Ref<Dict> {
    vm().thread.locals.get().into_ref().unwrap_or_else(|_| {
        let values = Dict::new();
        vm().thread.locals.set(values.clone());
        values
    })
}

fn run(function: V, positional: Ref<Tuple>, keywords: Ref<Dict>) {
    let outcome = ops::call_with_dict(&function, positional.items(), &keywords).map(drop);
    if let Err(raised) = outcome.or_else(|raised| raised.catch(&exc::SystemExit).map(drop)) {
        unraisable::report(&raised.take(), Some("Exception ignored in thread started by"), &function);
    }
    let sentinel = own_values().remove_str(name!("sentinel"));
    drop((function, positional, keywords, vm().thread.locals.take()));
    OTHERS.borrow_mut().retain(|&thread| thread != ident());
    sentinel.as_ref().and_then(V::downcast::<Lock>).inspect(|sentinel| sentinel.reset());
}

struct Threads;

#[builtins]
impl Threads {
    #[name("start_new_thread")]
    #[name("start_new")]
    fn start_new_thread(function: V, positional: V, keywords: Option<V>) -> R<u64> {
        use std::os::unix::thread::JoinHandleExt;
        if !ops::is_callable(&function) {
            bail!(TypeError, "first arg must be callable");
        }
        let positional = positional.into_ref().map_err(|_| error!(TypeError, "2nd arg must be a tuple"))?;
        let keywords = keywords
            .map_or_else(|| Ok(Dict::new()), V::into_ref)
            .map_err(|_| error!(TypeError, "optional 3rd arg must be a dictionary"))?;
        let started = thread::spawn(move || run(function, positional, keywords));
        let ident = started.map_err(|_| error!(RuntimeError, "can't start new thread"))?.as_pthread_t();
        OTHERS.borrow_mut().push(ident);
        Ok(ident)
    }

    #[name("allocate_lock")]
    #[name("allocate")]
    fn allocate_lock() -> Ref<Lock> {
        Lock::new()
    }

    /// A lock that is released when this thread ends.
    fn _set_sentinel() -> Ref<Lock> {
        let sentinel = Lock::new();
        own_values().set_str(name!("sentinel"), sentinel.clone());
        sentinel
    }

    fn get_ident() -> u64 {
        ident()
    }

    fn get_native_id() -> i32 {
        // SAFETY: the call takes no argument.
        unsafe { libc::gettid() }
    }

    fn _count() -> usize {
        OTHERS.borrow().len()
    }

    /// The size is only remembered: every thread gets a large stack that costs nothing until it is used.
    fn stack_size(#[default(0)] size: isize) -> R<usize> {
        match size {
            ..=-1 => bail!(ValueError, "size must be 0 or a positive value"),
            1..0x8000 => bail!(ValueError, "size not valid: {size} bytes"),
            _ => Ok(STACK_SIZE.replace(size as usize)),
        }
    }

    #[name("exit")]
    #[name("exit_thread")]
    fn exit() -> R<()> {
        Err(error::raise_args(&exc::SystemExit, &[]))
    }

    fn interrupt_main(#[default(libc::SIGINT)] number: i32) -> R<()> {
        if !(1..=libc::SIGRTMAX()).contains(&number) {
            bail!(ValueError, "signal number out of range");
        }
        signal::on_signal(number);
        Ok(())
    }

    fn _excepthook(described: &Tuple) -> R<()> {
        let [class, exception, _, thread] = described.items() else {
            bail!(TypeError, "_thread.excepthook argument type must be ExceptHookArgs")
        };
        if !class.is(&exc::SystemExit.class().borrowed()) {
            let name = ops::find_attr(thread, name!("name"))?.unwrap_or_else(|| ident().into());
            streams::write_error(&format!("Exception in thread {}:\n{}", ops::str(&name)?, report::render(exception)));
        }
        Ok(())
    }
}
