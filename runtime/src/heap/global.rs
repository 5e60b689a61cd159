//! Rust's allocator, which holds the buffers of lists, dicts and large objects.
//!
//! It counts the bytes in large buffers, so that a small cycle that holds a lot of memory is collected soon.

use std::alloc::{GlobalAlloc, Layout};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use mimalloc::MiMalloc;

use crate::vm::{self, Interrupt};

/// Smaller buffers are in proportion to the objects that own them, which the pages already count.
const COUNTED_SIZE: usize = 512;

pub(super) static BUFFER_BYTES: AtomicUsize = AtomicUsize::new(0);
/// Passing this many bytes asks for a collection.
pub(super) static BUFFER_LIMIT: AtomicUsize = AtomicUsize::new(8 << 20);

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[inline(always)]
fn grew(memory: *mut u8, size: usize) -> *mut u8 {
    if size >= COUNTED_SIZE && !memory.is_null() && BUFFER_BYTES.fetch_add(size, Relaxed) > BUFFER_LIMIT.load(Relaxed) {
        vm::interrupt(Interrupt::Collect);
    }
    memory
}

#[inline(always)]
fn shrank(size: usize) {
    if size >= COUNTED_SIZE {
        BUFFER_BYTES.fetch_sub(size, Relaxed);
    }
}

// SAFETY: every call goes to mimalloc unchanged.
unsafe impl GlobalAlloc for Counting {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise.
        grew(unsafe { MiMalloc.alloc(layout) }, layout.size())
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise.
        grew(unsafe { MiMalloc.alloc_zeroed(layout) }, layout.size())
    }

    #[inline]
    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        shrank(layout.size());
        // SAFETY: the caller's promise.
        unsafe { MiMalloc.dealloc(memory, layout) }
    }

    #[inline]
    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller's promise.
        let moved = unsafe { MiMalloc.realloc(memory, layout, size) };
        if !moved.is_null() {
            shrank(layout.size());
        }
        grew(moved, size)
    }
}

unsafe extern "C" {
    fn mi_manage_os_memory(start: *mut u8, size: usize, committed: bool, pinned: bool, zeroed: bool, node: i32)
    -> bool;
    safe fn mi_collect(force: bool);
}

/// Gives the allocator its first memory in ordinary pages. Left to itself it asks for huge ones, which make a large
/// heap faster, but cost a small program several megabytes and the time to clear them. Call it before allocating.
pub fn start_small() {
    const SIZE: usize = 96 << 20;
    if let Some(start) = crate::stack::map(SIZE) {
        // SAFETY: the mapping is new, zeroed, and used for nothing else.
        unsafe {
            libc::madvise(start.as_ptr().cast(), SIZE, libc::MADV_NOHUGEPAGE);
            mi_manage_os_memory(start.as_ptr(), SIZE, true, false, true, -1);
        }
    }
}

/// Returns to the system what the calling thread has freed.
pub fn trim() {
    mi_collect(true);
}
