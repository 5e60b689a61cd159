//! Operations on open descriptors.

use brevi_runtime::objects::struct_sequence::new;
use brevi_runtime::{Buffer, Bytes, Nullable, R, Ref, V, bail, builtins, name, ops, struct_sequence};

use crate::syscall::{self, check, filled, retry};

struct_sequence!(pub TERMINAL_SIZE = "os.terminal_size" [columns lines]);

/// Reads flags with one `fcntl` command, and sets or clears `flag` in them with the other.
fn flag(fd: i32, [get, set]: [i32; 2], flag: i32, change: Option<bool>) -> R<bool> {
    // SAFETY: see the module's header.
    let flags = check(unsafe { libc::fcntl(fd, get) })?;
    if let Some(is_on) = change {
        // SAFETY: see the module's header.
        check(unsafe { libc::fcntl(fd, set, if is_on { flags | flag } else { flags & !flag }) })?;
    }
    Ok(flags & flag != 0)
}

const DESCRIPTOR_FLAGS: [i32; 2] = [libc::F_GETFD, libc::F_SETFD];
const STATUS_FLAGS: [i32; 2] = [libc::F_GETFL, libc::F_SETFL];

/// The bytes that `fill` puts in a space of `length`.
fn gather(length: isize, fill: impl FnOnce(&mut [u8]) -> R<std::io::Result<isize>>) -> R<Ref<Bytes>> {
    let mut space = crate::io::zeroed(length.try_into().map_err(|_| std::io::Error::from_raw_os_error(libc::EINVAL))?)?;
    let count = fill(&mut space)??;
    Ok(Bytes::new(&space[..count as usize]))
}

pub struct Descriptors;

#[builtins]
impl Descriptors {
    fn close(#[keyword] fd: i32) -> R<()> {
        Ok(syscall::close(fd)?)
    }

    fn closerange(low: i32, high: i32) {
        (low.max(0)..high).for_each(|fd| drop(syscall::close(fd)));
    }

    fn read(fd: i32, length: isize) -> R<Ref<Bytes>> {
        gather(length, |space| syscall::read(fd, space))
    }

    fn pread(fd: i32, length: isize, offset: i64) -> R<Ref<Bytes>> {
        // SAFETY: the pointer and the length are one slice's.
        gather(length, |space| retry(|| unsafe { libc::pread(fd, space.as_mut_ptr().cast(), space.len(), offset) }))
    }

    fn write(fd: i32, data: Buffer) -> R<isize> {
        Ok(syscall::write(fd, &data)??)
    }

    fn pwrite(fd: i32, data: Buffer, offset: i64) -> R<isize> {
        let data = &*data;
        // SAFETY: the pointer and the length are one slice's.
        Ok(retry(|| unsafe { libc::pwrite(fd, data.as_ptr().cast(), data.len(), offset) })??)
    }

    fn sendfile(#[keyword] out_fd: i32, in_fd: i32, offset: Nullable<i64>, #[default(0)] count: usize) -> R<isize> {
        let mut offset = offset;
        let offset = offset.as_mut().map_or(std::ptr::null_mut(), std::ptr::from_mut);
        // SAFETY: see the module's header.
        Ok(retry(|| unsafe { libc::sendfile(out_fd, in_fd, offset, count) })??)
    }

    fn urandom(size: isize) -> R<Ref<Bytes>> {
        if size < 0 {
            bail!(ValueError, "negative argument not allowed");
        }
        gather(size, |mut space| {
            while !space.is_empty() {
                // SAFETY: the pointer and the length are one slice's.
                let count = retry(|| unsafe { libc::getrandom(space.as_mut_ptr().cast(), space.len(), 0) })??;
                space = &mut space[count as usize..];
            }
            Ok(Ok(size))
        })
    }

    fn lseek(fd: i32, position: i64, how: i32) -> R<i64> {
        Ok(syscall::seek(fd, position, how)?)
    }

    #[name("fsync")]
    #[name("fdatasync")]
    fn fsync(#[keyword] fd: &V) -> R<()> {
        let fd = if ops::has_index(fd) { fd.clone() } else { ops::call_method(fd, name!("fileno"), &[])? };
        let fd = ops::to_machine_int(&fd, "int")?;
        // SAFETY: see the module's header.
        Ok(retry(|| unsafe { libc::fsync(fd) })?.map(drop)?)
    }

    fn dup(fd: i32) -> R<i32> {
        // SAFETY: see the module's header.
        Ok(check(unsafe { libc::fcntl(fd, libc::F_DUPFD_CLOEXEC, 0) })?)
    }

    fn dup2(#[keyword] fd: i32, fd2: i32, #[default(true)] inheritable: bool) -> R<i32> {
        // SAFETY: see the module's header.
        Ok(check(unsafe { if inheritable { libc::dup2(fd, fd2) } else { libc::dup3(fd, fd2, libc::O_CLOEXEC) } })?)
    }

    fn pipe() -> R<(i32, i32)> {
        Descriptors::pipe2(libc::O_CLOEXEC)
    }

    fn pipe2(flags: i32) -> R<(i32, i32)> {
        // SAFETY: see the module's header.
        Ok(unsafe { filled(|ends: *mut [i32; 2]| libc::pipe2(ends.cast(), flags)) }?.into())
    }

    fn isatty(fd: i32) -> bool {
        syscall::is_terminal(fd)
    }

    fn device_encoding(#[keyword] fd: i32) -> Option<&'static str> {
        syscall::is_terminal(fd).then_some("UTF-8")
    }

    fn get_terminal_size(#[default(1)] fd: i32) -> R<V> {
        // SAFETY: see the module's header.
        let size = unsafe { filled(|size: *mut libc::winsize| libc::ioctl(fd, libc::TIOCGWINSZ, size)) }?;
        Ok(new(&TERMINAL_SIZE, [size.ws_col.into(), size.ws_row.into()]).into())
    }

    fn get_inheritable(fd: i32) -> R<bool> {
        flag(fd, DESCRIPTOR_FLAGS, libc::FD_CLOEXEC, None).map(|closes| !closes)
    }

    fn set_inheritable(fd: i32, inheritable: bool) -> R<()> {
        flag(fd, DESCRIPTOR_FLAGS, libc::FD_CLOEXEC, Some(!inheritable)).map(drop)
    }

    fn get_blocking(fd: i32) -> R<bool> {
        flag(fd, STATUS_FLAGS, libc::O_NONBLOCK, None).map(|returns| !returns)
    }

    fn set_blocking(fd: i32, blocking: bool) -> R<()> {
        flag(fd, STATUS_FLAGS, libc::O_NONBLOCK, Some(!blocking)).map(drop)
    }
}
