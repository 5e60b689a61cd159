//! Threads and the one lock that they share.
//!
//! The running thread's state lives in the [`Vm`](crate::vm::Vm), where it costs nothing to reach. A thread that gives
//! up the lock parks its state on its own stack and takes it back afterwards.

use std::cell::{Cell, RefCell};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use crate::interpreter::Activation;
use crate::vm::{Interrupt, interrupt};
use crate::{Exception, Field, Locked, Ref, Trace, V, Visitor, stack, vm};

#[repr(C)]
pub struct ThreadState {
    /// The innermost frame, interpreted or compiled.
    pub top: Cell<*const Activation>,
    /// What counts toward the recursion limit.
    pub depth: Cell<i64>,
    /// The first register that no frame is using.
    pub registers: Cell<*mut V>,
    pub(crate) raised: Field<Option<Ref<Exception>>>,
    /// The exception that the running generator, or else the thread itself, is handling.
    pub(crate) handled: Field,
    /// What the resumers of the running generators are handling, innermost first.
    pub(crate) outer_handled: Cell<*const OuterHandled>,
    /// `None`, or a dict for modules that keep state for each thread.
    pub locals: Field,
    /// `None`, or the pair that `sys.set_asyncgen_hooks` was given.
    pub(crate) async_hooks: Field,
    /// How many frames a new coroutine records as its `cr_origin`.
    pub origin_depth: Cell<u32>,
}

pub(crate) struct OuterHandled {
    pub exception: V,
    pub outer: *const OuterHandled,
}

impl ThreadState {
    pub(crate) const fn new() -> ThreadState {
        ThreadState {
            top: Cell::new(std::ptr::null()),
            depth: Cell::new(0),
            registers: Cell::new(std::ptr::null_mut()),
            raised: Field::new(None),
            handled: Field::new(V::NONE),
            outer_handled: Cell::new(std::ptr::null()),
            locals: Field::new(V::NONE),
            async_hooks: Field::new(V::NONE),
            origin_depth: Cell::new(0),
        }
    }

    /// Leaves nothing for the next thread to inherit. Dropping one value can run code that sets another.
    fn clear(&self) {
        while [&self.async_hooks, &self.locals].iter().any(|field| !field.take().is_none()) {}
        self.origin_depth.set(0);
    }

    fn swap(&self, other: &ThreadState) {
        // SAFETY: every field is a cell, and no borrow of their contents is held across a change of thread.
        unsafe { std::ptr::swap(std::ptr::from_ref(self).cast_mut(), std::ptr::from_ref(other).cast_mut()) }
    }
}

impl Trace for ThreadState {
    fn trace(&self, visit: &mut Visitor<'_>) {
        self.raised.trace(visit);
        self.handled.trace(visit);
        self.locals.trace(visit);
        self.async_hooks.trace(visit);
    }
}

/// Threads take the lock in the order in which they asked for it.
struct Queue {
    next_ticket: u64,
    serving: u64,
}

struct Lock {
    queue: Mutex<Queue>,
    turn: Condvar,
}

impl Lock {
    const fn held() -> Lock {
        Lock { queue: Mutex::new(Queue { next_ticket: 1, serving: 0 }), turn: Condvar::new() }
    }

    fn queue(&self) -> MutexGuard<'_, Queue> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn acquire(&self) {
        const SWITCH_INTERVAL: Duration = Duration::from_millis(5);
        let mut queue = self.queue();
        let ticket = queue.next_ticket;
        queue.next_ticket += 1;
        while queue.serving != ticket {
            let (guard, waited) =
                self.turn.wait_timeout(queue, SWITCH_INTERVAL).unwrap_or_else(PoisonError::into_inner);
            queue = guard;
            if waited.timed_out() && queue.serving + 1 == ticket {
                interrupt(Interrupt::SwitchThread);
            }
        }
    }

    fn release(&self) {
        self.queue().serving += 1;
        self.turn.notify_all();
    }
}

/// `None` until a second thread starts, so that a single thread never locks.
static LOCK: Locked<Cell<Option<&'static Lock>>> = Locked::new(Cell::new(None));
static PARKED: Locked<RefCell<Vec<*const ThreadState>>> = Locked::new(RefCell::new(Vec::new()));

/// Runs `call` while other threads run Python. It must touch no Python value.
#[inline]
pub fn blocking<T>(call: impl FnOnce() -> T) -> T {
    let Some(lock) = LOCK.get() else { return call() };
    let parked = ThreadState::new();
    let destruction_depth = vm().destruction_depth.take();
    parked.swap(&vm().thread);
    PARKED.borrow_mut().push(&raw const parked);
    lock.release();
    let result = call();
    lock.acquire();
    PARKED.borrow_mut().retain(|&state| state != &raw const parked);
    parked.swap(&vm().thread);
    vm().destruction_depth.set(destruction_depth);
    result
}

pub(crate) fn pass_lock() {
    blocking(|| ());
}

/// Starts a thread that runs `body` with the interpreter lock held.
pub fn spawn(body: impl FnOnce() + 'static) -> std::io::Result<std::thread::JoinHandle<()>> {
    const STACK: usize = 256 << 20;

    struct Unlocked<T>(T);
    // SAFETY: the content is not touched until the new thread holds the lock.
    unsafe impl<T> Send for Unlocked<T> {}

    let lock = LOCK.get().unwrap_or_else(|| Box::leak(Box::new(Lock::held())));
    LOCK.set(Some(lock));
    let body = Unlocked(body);
    std::thread::Builder::new().spawn(move || {
        lock.acquire();
        let body = body;
        stack::run_on_new_stack(STACK, || {
            body.0();
            vm().thread.clear();
        });
        lock.release();
    })
}

/// In the child of a `fork`, where only the calling thread exists.
pub fn forget_others() {
    LOCK.set(None);
    PARKED.borrow_mut().clear();
}

/// Visits the running thread, then those that wait.
pub fn for_each(mut visit: impl FnMut(&ThreadState)) {
    visit(&vm().thread);
    // SAFETY: a parked state stays in place until its thread has the lock again.
    PARKED.borrow().iter().for_each(|&state| visit(unsafe { &*state }));
}
