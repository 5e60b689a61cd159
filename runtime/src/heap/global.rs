//! Rust's allocator, which holds the buffers of lists, dicts and large objects.
//!
//! It counts the bytes in large buffers, so that a small cycle that holds a lot of memory is collected soon.

use std::alloc::{GlobalAlloc, Layout};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use mimalloc::MiMalloc;

use crate::vm::{self, Interrupt};

/// Smaller buffers are in proportion to the objects that own them, which the pages already count.
const COUNTED_SIZE: usize = 512;
pub(super) const HUGE_PAGE: usize = 2 << 20;
/// From this size, two more system calls cost nothing beside filling the block.
const DOUBTFUL_SIZE: usize = 64 << 20;

pub(super) static BUFFER_BYTES: AtomicUsize = AtomicUsize::new(0);
/// Passing this many bytes asks for a collection.
pub(super) static BUFFER_LIMIT: AtomicUsize = AtomicUsize::new(8 << 20);

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[inline(always)]
fn grew(memory: *mut u8, size: usize) -> *mut u8 {
    if size >= COUNTED_SIZE && !memory.is_null() {
        if BUFFER_BYTES.fetch_add(size, Relaxed) > BUFFER_LIMIT.load(Relaxed) {
            vm::interrupt(Interrupt::Collect);
        }
        if size >= 4 * HUGE_PAGE {
            prefer_huge_pages(memory, size);
        }
    }
    memory
}

#[inline(always)]
fn shrank(size: usize) {
    if size >= COUNTED_SIZE {
        BUFFER_BYTES.fetch_sub(size, Relaxed);
    }
}

/// Whether the system could ever back a block of this size. mimalloc maps memory without reserving it, so it grants
/// any request, and the process would be killed on touching the block. `malloc` asks the kernel in this way.
#[inline(always)]
fn can_back(size: usize) -> bool {
    #[cold]
    fn kernel_grants(size: usize) -> bool {
        let (access, flags) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
        // SAFETY: the mapping is new, and is removed untouched.
        unsafe {
            let trial = libc::mmap(std::ptr::null_mut(), size, access, flags, -1, 0);
            trial != libc::MAP_FAILED && libc::munmap(trial, size) == 0
        }
    }
    size < DOUBTFUL_SIZE || kernel_grants(size)
}

// SAFETY: every call that is not refused goes to mimalloc unchanged.
unsafe impl GlobalAlloc for Counting {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if !can_back(layout.size()) {
            return std::ptr::null_mut();
        }
        // SAFETY: the caller's promise.
        grew(unsafe { MiMalloc.alloc(layout) }, layout.size())
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        if !can_back(layout.size()) {
            return std::ptr::null_mut();
        }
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
        if !can_back(size) {
            return std::ptr::null_mut();
        }
        // SAFETY: the caller's promise.
        let moved = unsafe { MiMalloc.realloc(memory, layout, size) };
        if !moved.is_null() {
            shrank(layout.size());
        }
        grew(moved, size)
    }
}

unsafe extern "C" {
    safe fn mi_collect(force: bool);
}

/// Huge pages make a large heap faster, but cost a small program several megabytes and the time to clear them. So
/// mimalloc is built not to ask for them, and this module asks where they pay. Built that way, mimalloc also forbids
/// them to the process and its children, which this undoes.
pub fn allow_huge_pages() {
    // SAFETY: the call takes no pointer.
    unsafe { libc::prctl(libc::PR_SET_THP_DISABLE, 0, 0, 0, 0) };
}

#[cold]
fn prefer_huge_pages(memory: *mut u8, size: usize) {
    let skipped = memory.align_offset(HUGE_PAGE);
    // SAFETY: the range lies within the buffer, and the advice does not change its contents.
    unsafe { libc::madvise(memory.add(skipped).cast(), (size - skipped) / HUGE_PAGE * HUGE_PAGE, libc::MADV_HUGEPAGE) };
}

/// Returns to the system what the calling thread has freed.
pub fn trim() {
    mi_collect(true);
}
