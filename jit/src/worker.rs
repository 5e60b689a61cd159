//! A background thread that compiles.

use std::sync::mpsc::{Sender, channel};
use std::{mem, process, ptr, thread};

use brevi_ir::{Backend, BackendError};

use crate::{Cranelift, Options};

/// Runs jobs in order on one thread, which the first job starts.
///
/// The child of a `fork` starts its own thread and back end. Jobs that were unfinished at the fork never run there.
pub struct Worker {
    options: Options,
    /// The process that has the thread, and the way to reach it.
    thread: Option<(u32, Sender<Job>)>,
}

type Job = Box<dyn FnOnce(&mut dyn Backend) + Send>;

const STACK_BYTES: usize = 16 << 20;

impl Worker {
    pub const fn new(options: Options) -> Self {
        Self { options, thread: None }
    }

    pub fn submit(&mut self, job: impl FnOnce(&mut dyn Backend) + Send + 'static) -> Result<(), BackendError> {
        self.forget_parents_thread();
        let (_, jobs) = match &self.thread {
            Some(thread) => thread,
            None => self.thread.insert((process::id(), start(self.options)?)),
        };
        jobs.send(Box::new(job)).map_err(|_| BackendError::new("the compiler's thread has stopped"))
    }

    /// A channel inherited through `fork` may be locked for ever, so it is not even dropped.
    fn forget_parents_thread(&mut self) {
        mem::forget(self.thread.take_if(|(owner, _)| *owner != process::id()));
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.forget_parents_thread();
    }
}

fn start(options: Options) -> Result<Sender<Job>, BackendError> {
    let mut backend = Cranelift::new(options)?;
    let (sender, jobs) = channel::<Job>();
    let run = move || {
        block_signals();
        jobs.into_iter().for_each(|job| job(&mut backend));
    };
    thread::Builder::new().name("brevi-jit".into()).stack_size(STACK_BYTES).spawn(run).map_err(BackendError::new)?;
    Ok(sender)
}

/// A signal delivered to this thread would fail to interrupt the program's own blocking call.
fn block_signals() {
    let mut all = mem::MaybeUninit::uninit();
    // SAFETY: `sigfillset` initialises the set before it is read, and only this thread's mask changes.
    unsafe {
        libc::sigfillset(all.as_mut_ptr());
        libc::pthread_sigmask(libc::SIG_BLOCK, all.as_ptr(), ptr::null_mut());
    }
}
