//! Making system calls: with other threads running, and again after a signal whose handler did not raise.

use std::io;
use std::mem::MaybeUninit;

use brevi_runtime::{R, thread};

/// The result of a call that returns -1 for a failure.
pub fn check<T: PartialEq + From<i8>>(result: T) -> io::Result<T> {
    if result == T::from(-1) { Err(io::Error::last_os_error()) } else { Ok(result) }
}

/// For a call that can block. The outer failure is a signal handler's.
pub fn retry<T: PartialEq + From<i8>>(mut call: impl FnMut() -> T) -> R<io::Result<T>> {
    loop {
        match thread::blocking(|| check(call())) {
            Err(failure) if failure.kind() == io::ErrorKind::Interrupted => crate::signal::run_handlers()?,
            result => return Ok(result),
        }
    }
}

pub fn read(descriptor: i32, space: &mut [u8]) -> R<io::Result<isize>> {
    // SAFETY: the pointer and the length are one slice's.
    retry(|| unsafe { libc::read(descriptor, space.as_mut_ptr().cast(), space.len()) })
}

pub fn write(descriptor: i32, bytes: &[u8]) -> R<io::Result<isize>> {
    // SAFETY: the pointer and the length are one slice's.
    retry(|| unsafe { libc::write(descriptor, bytes.as_ptr().cast(), bytes.len()) })
}

pub fn seek(descriptor: i32, offset: i64, whence: i32) -> io::Result<i64> {
    // SAFETY: the call takes no pointer.
    check(unsafe { libc::lseek(descriptor, offset, whence) })
}

pub fn close(descriptor: i32) -> io::Result<()> {
    // SAFETY: Python code may close any descriptor, and Brevi keeps none of its own open while it runs.
    check(unsafe { libc::close(descriptor) }).map(drop)
}

pub fn is_terminal(descriptor: i32) -> bool {
    // SAFETY: the call takes no pointer.
    unsafe { libc::isatty(descriptor) == 1 }
}

pub fn fstat(descriptor: i32) -> io::Result<libc::stat> {
    // SAFETY: `stat` is plain integers.
    unsafe { filled(|status| libc::fstat(descriptor, status)) }
}

/// The struct that `call` writes, unless it returns -1.
///
/// # Safety
/// A `T` may be all zeros.
pub unsafe fn filled<T>(call: impl FnOnce(*mut T) -> i32) -> io::Result<T> {
    let mut result = MaybeUninit::zeroed();
    // SAFETY: the caller's promise.
    check(call(result.as_mut_ptr())).map(|_| unsafe { result.assume_init() })
}
