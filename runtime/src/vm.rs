//! The interpreter's global state, at one address so that compiled code needs one link to reach it.

use std::cell::{Cell, RefCell};
use std::sync::atomic::{AtomicU32, Ordering};

use crate::heap::{FreeLists, collector};
use crate::thread::{self, ThreadState};
use crate::{Exception, Field, R, Root, Trace, V, Version, Visitor};

#[repr(C)]
pub struct Vm {
    /// The [`Interrupt`]s that are waiting. Loops and calls poll it.
    pub interrupts: AtomicU32,
    pub(crate) destruction_depth: Cell<u32>,
    /// The state of the thread that holds the interpreter lock.
    pub thread: ThreadState,
    pub allocations: Cell<u64>,
    /// How many instructions have been interpreted, while `counts_steps` is set.
    pub(crate) steps: Cell<u64>,
    pub(crate) counts_steps: Cell<bool>,
    /// Whether sites record what they see, which is of no use if nothing is ever compiled.
    pub(crate) profiles: Cell<bool>,
    /// How often a loop or a `yield` is passed before its code is compiled.
    pub(crate) warm_count: Cell<u64>,
    pub free_lists: FreeLists,
    /// The string of each ASCII character. No other exact `str` equals one of these.
    pub characters: [Field; 128],
    pub version: Cell<Version>,
    pub hooks: Hooks,
    pub recursion_limit: Cell<i64>,
    pub(crate) roots: RefCell<Vec<&'static Root>>,
}

/// What the layers above the object model provide to it.
pub struct Hooks {
    /// Runs the Python handlers of the signals that have arrived.
    pub handle_signals: Cell<fn() -> R<()>>,
    /// Writes out what the standard streams hold, before the process dies.
    pub flush_output: Cell<fn()>,
    /// Reports an exception that has no caller to go to, with the object that raised it.
    pub report_unraisable: Cell<fn(&Exception, &V)>,
}

// SAFETY: `interrupts` is atomic, and only the thread that holds the interpreter lock touches the rest.
unsafe impl Sync for Vm {}

const DEFAULT_RECURSION_LIMIT: i64 = 1000;

static VM: Vm = Vm {
    interrupts: AtomicU32::new(0),
    destruction_depth: Cell::new(0),
    thread: ThreadState::new(),
    allocations: Cell::new(0),
    steps: Cell::new(0),
    counts_steps: Cell::new(false),
    profiles: Cell::new(false),
    warm_count: Cell::new(i64::MAX as u64),
    free_lists: FreeLists::new(),
    characters: [const { Field::new(V::NONE) }; 128],
    version: Cell::new(Version::NEWEST),
    hooks: Hooks {
        handle_signals: Cell::new(|| Ok(())),
        flush_output: Cell::new(|| ()),
        report_unraisable: Cell::new(|_, _| ()),
    },
    recursion_limit: Cell::new(DEFAULT_RECURSION_LIMIT),
    roots: RefCell::new(Vec::new()),
};

#[inline(always)]
pub fn vm() -> &'static Vm {
    &VM
}

/// Prepares the runtime and runs `body` as the main thread. `hash_seed` is `PYTHONHASHSEED`. Call it once.
pub fn start<T>(version: Version, hash_seed: Option<u32>, body: impl FnOnce() -> T) -> T {
    const MAIN_STACK: usize = 4 << 30;
    VM.version.set(version);
    crate::ops::seed_hashes(hash_seed);
    crate::objects::str::make_characters();
    crate::stack::run_on_new_stack(MAIN_STACK, body)
}

impl Vm {
    /// Ends the process when not even an exception can be made.
    #[cold]
    pub fn fatal(&self, message: &str) -> ! {
        self.hooks.flush_output.replace(|| ())();
        eprintln!("{message}");
        std::process::exit(1)
    }
}

impl Trace for Vm {
    fn trace(&self, visit: &mut Visitor<'_>) {
        self.characters.trace(visit);
        self.roots.borrow().iter().for_each(|root| root.trace(visit));
        thread::for_each(|thread| thread.trace(visit));
    }
}

/// A reason for running code to pause at its next loop or call.
#[derive(Clone, Copy)]
pub enum Interrupt {
    Collect = 1,
    Signal = 2,
    SwitchThread = 4,
    /// The background compiler has finished something.
    Install = 8,
}

/// Safe to call from any thread and from a signal handler.
pub fn interrupt(reason: Interrupt) {
    VM.interrupts.fetch_or(reason as u32, Ordering::Release);
}

#[inline(always)]
pub fn poll() -> R<()> {
    if VM.interrupts.load(Ordering::Relaxed) == 0 { Ok(()) } else { serve_interrupts() }
}

#[cold]
fn serve_interrupts() -> R<()> {
    let waiting = VM.interrupts.swap(0, Ordering::Acquire);
    let is_waiting = |reason: Interrupt| waiting & reason as u32 != 0;
    if is_waiting(Interrupt::Install) {
        crate::tier::install_finished();
    }
    if is_waiting(Interrupt::Collect) {
        collector::collect_due();
    }
    if is_waiting(Interrupt::SwitchThread) || is_waiting(Interrupt::Signal) {
        crate::tier::frames::note_unexpected_python();
    }
    if is_waiting(Interrupt::SwitchThread) {
        thread::pass_lock();
    }
    if is_waiting(Interrupt::Signal) { VM.hooks.handle_signals.get()() } else { Ok(()) }
}
