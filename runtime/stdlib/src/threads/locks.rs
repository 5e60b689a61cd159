//! `lock` and `RLock`. The interpreter lock guards their state, so taking a free one is a store.

use std::cell::Cell;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::{Duration, Instant};

use brevi_runtime::{Args, Class, ClassDef, Header, Object, R, Ref, V, bail, builtins, object, ops, thread};

use super::ident;
use crate::signal;

pub const LONGEST_TIMEOUT: f64 = 9_223_372_036.0;

pub static LOCK: ClassDef = ClassDef::of::<Lock>("_thread.lock").weakrefs().builtins(&[Lock::BUILTINS]);
pub static REENTRANT_LOCK: ClassDef =
    ClassDef::of::<ReentrantLock>("_thread.RLock").subclassable().weakrefs().builtins(&[ReentrantLock::BUILTINS]);

#[derive(Default)]
pub(super) struct Gate {
    /// 1 while it is held. Waiters sleep on this word.
    held: AtomicU32,
    waiters: Cell<u32>,
}

impl Gate {
    /// A signal may be delivered to another thread, so the main one looks for them this often.
    const NAP: Duration = Duration::from_millis(50);

    fn is_held(&self) -> bool {
        self.held.load(Relaxed) != 0
    }

    pub fn acquire(&self, blocking: bool, timeout: f64) -> R<bool> {
        match timeout {
            -1.0 => {}
            _ if timeout.is_nan() => bail!(ValueError, "Invalid value NaN (not a number)"),
            _ if !blocking => bail!(ValueError, "can't specify a timeout for a non-blocking call"),
            ..0.0 => bail!(ValueError, "timeout value must be positive"),
            _ if timeout > LONGEST_TIMEOUT => bail!(OverflowError, "timestamp too large to convert to C _PyTime_t"),
            _ => {}
        }
        let deadline = (self.is_held() && timeout >= 0.0).then(|| Instant::now() + Duration::from_secs_f64(timeout));
        while self.is_held() {
            let left = deadline.map_or(Gate::NAP, |deadline| deadline.saturating_duration_since(Instant::now()));
            if !blocking || left.is_zero() {
                return Ok(false);
            }
            self.sleep(left.min(Gate::NAP));
            signal::run_handlers()?;
        }
        self.held.store(1, Relaxed);
        Ok(true)
    }

    fn sleep(&self, most: Duration) {
        let (word, most) = (self.held.as_ptr(), libc::timespec { tv_sec: 0, tv_nsec: most.subsec_nanos().into() });
        self.waiters.update(|count| count + 1);
        // SAFETY: the word and the time outlive the call.
        thread::blocking(|| unsafe {
            libc::syscall(libc::SYS_futex, word, libc::FUTEX_WAIT | libc::FUTEX_PRIVATE_FLAG, 1, &most)
        });
        self.waiters.update(|count| count - 1);
    }

    pub fn release(&self) {
        self.held.store(0, Relaxed);
        if self.waiters.get() > 0 {
            // SAFETY: the word outlives the call.
            unsafe {
                libc::syscall(libc::SYS_futex, self.held.as_ptr(), libc::FUTEX_WAKE | libc::FUTEX_PRIVATE_FLAG, 1)
            };
        }
    }

    fn describe(&self) -> &'static str {
        if self.is_held() { "locked" } else { "unlocked" }
    }
}

#[object(LOCK)]
pub struct Lock {
    #[untraced]
    gate: Gate,
}

impl Lock {
    pub fn new() -> Ref<Lock> {
        Ref::new(Lock { header: Header::new(), gate: Gate::default() })
    }
}

#[builtins]
impl Lock {
    #[name("acquire")]
    #[name("acquire_lock")]
    #[name("__enter__")]
    fn acquire(
        &self,
        #[keyword]
        #[default(true)]
        blocking: bool,
        #[default(-1.0)] timeout: f64,
    ) -> R<bool> {
        self.gate.acquire(blocking, timeout)
    }

    #[name("release")]
    #[name("release_lock")]
    fn release(&self) -> R<()> {
        if !self.gate.is_held() {
            bail!(RuntimeError, "release unlocked lock");
        }
        self.gate.release();
        Ok(())
    }

    fn __exit__(&self, _exception: &[V]) -> R<()> {
        self.release()
    }

    #[name("locked")]
    #[name("locked_lock")]
    fn locked(&self) -> bool {
        self.gate.is_held()
    }

    #[name("_at_fork_reinit")]
    pub fn reset(&self) {
        self.gate.release();
    }

    fn __repr__(&self) -> String {
        format!("<{} _thread.lock object at {:#x}>", self.gate.describe(), self.address())
    }
}

#[object(REENTRANT_LOCK)]
pub struct ReentrantLock {
    #[untraced]
    gate: Gate,
    owner: Cell<u64>,
    count: Cell<u64>,
}

#[builtins]
impl ReentrantLock {
    fn __new__(class: &Class, _args: Args) -> Ref<ReentrantLock> {
        let (gate, owner, count) = Default::default();
        Ref::with_class(class, ReentrantLock { header: Header::new(), gate, owner, count })
    }

    #[name("acquire")]
    #[name("__enter__")]
    fn acquire(
        &self,
        #[keyword]
        #[default(true)]
        blocking: bool,
        #[default(-1.0)] timeout: f64,
    ) -> R<bool> {
        let is_acquired = self._is_owned() || self.gate.acquire(blocking, timeout)?;
        if is_acquired {
            self.owner.set(ident());
            self.count.update(|count| count + 1);
        }
        Ok(is_acquired)
    }

    fn release(&self) -> R<()> {
        if self._is_owned() && self.count.get() > 1 {
            self.count.update(|count| count - 1);
            return Ok(());
        }
        self._release_save().map(drop)
    }

    fn __exit__(&self, _exception: &[V]) -> R<()> {
        self.release()
    }

    fn _is_owned(&self) -> bool {
        self.owner.get() == ident()
    }

    fn _recursion_count(&self) -> u64 {
        if self._is_owned() { self.count.get() } else { 0 }
    }

    fn _release_save(&self) -> R<(u64, u64)> {
        if !self._is_owned() {
            bail!(RuntimeError, "cannot release un-acquired lock");
        }
        self.gate.release();
        Ok((self.count.take(), self.owner.take()))
    }

    fn _acquire_restore(&self, state: &V) -> R<()> {
        let state = ops::unpack(state, 2, None)?;
        let (count, owner) =
            (ops::to_machine_int(&state[0], "unsigned long")?, ops::to_machine_int(&state[1], "unsigned long")?);
        self.gate.acquire(true, -1.0)?;
        self.count.set(count);
        self.owner.set(owner);
        Ok(())
    }

    fn _at_fork_reinit(&self) {
        self.gate.release();
        self.count.take();
        self.owner.take();
    }

    fn __repr__(&self) -> String {
        let (state, class) = (self.gate.describe(), self.class().display_name());
        format!(
            "<{state} {class} object owner={} count={} at {:#x}>",
            self.owner.get(),
            self.count.get(),
            self.address()
        )
    }
}
