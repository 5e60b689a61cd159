//! Making, changing and removing files by name.

use std::os::unix::ffi::OsStrExt;

use brevi_runtime::{BinaryOp, Nullable, R, Ref, Str, Tuple, V, bail, builtins, ops};

use super::path::{Path, Target, base, link_flags};
use crate::os_text;

fn timespec(time: &V, is_in_nanoseconds: bool) -> R<libc::timespec> {
    const BILLION: i64 = 1_000_000_000;
    if let Some(seconds) = time.as_float().filter(|_| !is_in_nanoseconds) {
        return Ok(libc::timespec {
            tv_sec: seconds.floor() as i64,
            tv_nsec: ((seconds - seconds.floor()) * 1e9) as i64,
        });
    }
    let unit = V::int(if is_in_nanoseconds { BILLION } else { 1 });
    let part = |op| ops::to_machine_int(&ops::binary(op, &ops::index(time)?, &unit)?, "long");
    Ok(libc::timespec { tv_sec: part(BinaryOp::FloorDiv)?, tv_nsec: part(BinaryOp::Mod)? })
}

pub struct Files;

#[builtins]
impl Files {
    fn fspath(#[keyword] path: &V) -> R<V> {
        os_text::fspath(path)
    }

    fn getcwd() -> R<Ref<Str>> {
        Ok(os_text::decode(std::env::current_dir()?))
    }

    fn getcwdb() -> R<V> {
        Ok(std::env::current_dir()?.as_os_str().as_bytes().into())
    }

    #[name("chdir")]
    #[name("fchdir")]
    fn chdir(#[keyword] path: Target) -> R<()> {
        // SAFETY: see the module's header.
        unsafe { path.call(|name| libc::chdir(name), |fd| libc::fchdir(fd)) }.map(drop)
    }

    fn open(
        #[keyword] path: Path,
        flags: i32,
        #[default(0o777)] mode: u32,
        #[keyword_only] dir_fd: Nullable<i32>,
    ) -> R<i32> {
        // SAFETY: see the module's header.
        path.call(|name| unsafe { libc::openat(base(dir_fd), name, flags | libc::O_CLOEXEC, mode) })
    }

    fn mkdir(#[keyword] path: Path, #[default(0o777)] mode: u32, #[keyword_only] dir_fd: Nullable<i32>) -> R<()> {
        // SAFETY: see the module's header.
        path.call(|name| unsafe { libc::mkdirat(base(dir_fd), name, mode) }).map(drop)
    }

    fn mkfifo(#[keyword] path: Path, #[default(0o666)] mode: u32, #[keyword_only] dir_fd: Nullable<i32>) -> R<()> {
        // SAFETY: see the module's header.
        path.call(|name| unsafe { libc::mkfifoat(base(dir_fd), name, mode) }).map(drop)
    }

    fn rmdir(#[keyword] path: Path, #[keyword_only] dir_fd: Nullable<i32>) -> R<()> {
        // SAFETY: see the module's header.
        path.call(|name| unsafe { libc::unlinkat(base(dir_fd), name, libc::AT_REMOVEDIR) }).map(drop)
    }

    #[name("unlink")]
    #[name("remove")]
    fn unlink(#[keyword] path: Path, #[keyword_only] dir_fd: Nullable<i32>) -> R<()> {
        // SAFETY: see the module's header.
        path.call(|name| unsafe { libc::unlinkat(base(dir_fd), name, 0) }).map(drop)
    }

    #[name("rename")]
    #[name("replace")]
    fn rename(
        #[keyword] src: Path,
        dst: Path,
        #[keyword_only] src_dir_fd: Nullable<i32>,
        dst_dir_fd: Nullable<i32>,
    ) -> R<()> {
        // SAFETY: see the module's header.
        src.call_with(&dst, |from, to| unsafe { libc::renameat(base(src_dir_fd), from, base(dst_dir_fd), to) })
    }

    fn link(
        #[keyword] src: Path,
        dst: Path,
        #[keyword_only] src_dir_fd: Nullable<i32>,
        dst_dir_fd: Nullable<i32>,
        #[default(true)] follow_symlinks: bool,
    ) -> R<()> {
        let flags = if follow_symlinks && src_dir_fd.or(dst_dir_fd).is_some() { libc::AT_SYMLINK_FOLLOW } else { 0 };
        // SAFETY: see the module's header.
        src.call_with(&dst, |from, to| unsafe { libc::linkat(base(src_dir_fd), from, base(dst_dir_fd), to, flags) })
    }

    fn symlink(
        #[keyword] src: Path,
        dst: Path,
        _target_is_directory: Option<&V>,
        #[keyword_only] dir_fd: Nullable<i32>,
    ) -> R<()> {
        // SAFETY: see the module's header.
        src.call_with(&dst, |from, to| unsafe { libc::symlinkat(from, base(dir_fd), to) })
    }

    fn readlink(#[keyword] path: Path, #[keyword_only] dir_fd: Nullable<i32>) -> R<V> {
        let mut target = [0; libc::PATH_MAX as usize];
        // SAFETY: the pointer and the length are one array's.
        let length = path
            .call(|name| unsafe { libc::readlinkat(base(dir_fd), name, target.as_mut_ptr().cast(), target.len()) })?;
        Ok(path.in_kind(&target[..length as usize]))
    }

    #[name("chmod")]
    #[name("fchmod")]
    fn chmod(
        #[keyword] path: Target,
        mode: u32,
        #[keyword_only] dir_fd: Nullable<i32>,
        #[default(true)] follow_symlinks: bool,
    ) -> R<()> {
        if !follow_symlinks {
            bail!(NotImplementedError, "chmod: follow_symlinks unavailable on this platform");
        }
        // SAFETY: see the module's header.
        unsafe { path.call(|name| libc::fchmodat(base(dir_fd), name, mode, 0), |fd| libc::fchmod(fd, mode)) }.map(drop)
    }

    #[name("chown")]
    #[name("fchown")]
    fn chown(
        #[keyword] path: Target,
        uid: i64,
        gid: i64,
        #[keyword_only] dir_fd: Nullable<i32>,
        #[default(true)] follow_symlinks: bool,
    ) -> R<()> {
        let (uid, gid, flags) = (uid as u32, gid as u32, link_flags(follow_symlinks));
        // SAFETY: see the module's header.
        unsafe {
            path.call(|name| libc::fchownat(base(dir_fd), name, uid, gid, flags), |fd| libc::fchown(fd, uid, gid))
        }
        .map(drop)
    }

    #[name("truncate")]
    #[name("ftruncate")]
    fn truncate(#[keyword] path: Target, length: i64) -> R<()> {
        // SAFETY: see the module's header.
        unsafe { path.call(|name| libc::truncate(name, length), |fd| libc::ftruncate(fd, length)) }.map(drop)
    }

    fn utime(
        #[keyword] path: Target,
        times: Nullable<&V>,
        #[keyword_only] ns: Option<&V>,
        dir_fd: Nullable<i32>,
        #[default(true)] follow_symlinks: bool,
    ) -> R<()> {
        let times = match times.or(ns).map(|pair| pair.exact().map(Tuple::items)) {
            _ if times.and(ns).is_some() => {
                bail!(ValueError, "utime: you may specify either 'times' or 'ns' but not both")
            }
            None => [libc::timespec { tv_sec: 0, tv_nsec: libc::UTIME_NOW }; 2],
            Some(Some([accessed, modified])) => [timespec(accessed, ns.is_some())?, timespec(modified, ns.is_some())?],
            Some(_) if ns.is_some() => bail!(TypeError, "utime: 'ns' must be a tuple of two ints"),
            Some(_) => bail!(TypeError, "utime: 'times' must be either a tuple of two ints or None"),
        };
        let (times, flags) = (times.as_ptr(), link_flags(follow_symlinks));
        // SAFETY: see the module's header.
        unsafe { path.call(|name| libc::utimensat(base(dir_fd), name, times, flags), |fd| libc::futimens(fd, times)) }
            .map(drop)
    }

    fn umask(mask: u32) -> u32 {
        // SAFETY: see the module's header.
        unsafe { libc::umask(mask) }
    }
}
