//! The stack that Python runs on, and the limits on recursion.
//!
//! Each thread has one large mapping that is committed as it is touched. The machine's stack grows down from its top
//! and the interpreter's registers grow up from its bottom, so one comparison protects both.

use std::ptr::NonNull;

use crate::{R, Raised, error, vm};

/// What the deepest frame may still use: its registers, and Rust code that does not check.
pub const HEADROOM: usize = 4 << 20;

/// Reserves zeroed memory that costs nothing until it is used.
pub(crate) fn map(size: usize) -> Option<NonNull<u8>> {
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
    // SAFETY: a new anonymous mapping overlaps nothing.
    let start = unsafe { libc::mmap(std::ptr::null_mut(), size, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0) };
    NonNull::new(start.cast()).filter(|_| start != libc::MAP_FAILED)
}

/// Runs `body` on a stack of its own, of `size` bytes or as near as the address space allows.
/// The calling thread holds the interpreter lock.
pub fn run_on_new_stack<T>(size: usize, body: impl FnOnce() -> T) -> T {
    let mut sizes = std::iter::successors(Some(size), |size| Some(size / 4)).take_while(|&size| size > 2 * HEADROOM);
    let (start, size) = sizes
        .find_map(|size| Some((map(size)?.as_ptr(), size)))
        .unwrap_or_else(|| vm().fatal("MemoryError: there is no room for a stack"));
    let outer = vm().thread.registers.replace(start.cast());
    // SAFETY: the mapping is page-aligned and is used only here. A panic aborts, so nothing unwinds out.
    let result = unsafe {
        libc::madvise(start.cast(), size, libc::MADV_NOHUGEPAGE);
        psm::on_stack(start, size, body)
    };
    vm().thread.registers.set(outer);
    // SAFETY: the body has returned.
    unsafe { libc::munmap(start.cast(), size) };
    result
}

/// Counts one level of recursion until it is dropped.
pub struct Depth(());

impl Depth {
    /// `doing` ends the error message, as in `" in comparison"`.
    #[inline(always)]
    pub fn enter(doing: &'static str) -> R<Depth> {
        let thread = &vm().thread;
        let marker = std::mem::MaybeUninit::<u8>::uninit();
        if thread.depth.get() >= recursion_limit()
            || (marker.as_ptr() as usize) < thread.registers.get() as usize + HEADROOM
        {
            return Err(too_deep(doing));
        }
        Ok(Depth::assume())
    }

    /// For a frame that was already running, in compiled code.
    #[inline(always)]
    pub(crate) fn assume() -> Depth {
        vm().thread.depth.update(|depth| depth + 1);
        Depth(())
    }
}

impl Drop for Depth {
    #[inline(always)]
    fn drop(&mut self) {
        vm().thread.depth.update(|depth| depth - 1);
    }
}

#[cold]
fn too_deep(doing: &str) -> Raised {
    error!(RecursionError, "maximum recursion depth exceeded{doing}")
}

#[inline(always)]
pub fn recursion_limit() -> i64 {
    vm().recursion_limit.get()
}

pub fn depth() -> i64 {
    vm().thread.depth.get()
}

pub fn set_recursion_limit(limit: i64) {
    vm().recursion_limit.set(limit);
}
