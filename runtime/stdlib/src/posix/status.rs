//! What the system knows about a file.

use brevi_runtime::objects::struct_sequence::new;
use brevi_runtime::{Nullable, R, V, builtins, struct_sequence};

use super::path::{Path, Target, base, link_flags};
use crate::syscall;

struct_sequence!(pub STAT_RESULT = "os.stat_result"
    [st_mode st_ino st_dev st_nlink st_uid st_gid st_size st_atime st_mtime st_ctime]
    + [st_atime st_mtime st_ctime st_atime_ns st_mtime_ns st_ctime_ns st_blksize st_blocks st_rdev]);
struct_sequence!(pub STATVFS_RESULT = "os.statvfs_result"
    [f_bsize f_frsize f_blocks f_bfree f_bavail f_files f_ffree f_favail f_flag f_namemax] + [f_fsid]);

fn stat_result(status: &libc::stat) -> V {
    let times = [
        (status.st_atime, status.st_atime_nsec),
        (status.st_mtime, status.st_mtime_nsec),
        (status.st_ctime, status.st_ctime_nsec),
    ];
    let identity = [status.st_mode.into(), status.st_ino.into(), status.st_dev.into(), status.st_nlink.into()];
    let fields = (identity.into_iter())
        .chain([status.st_uid.into(), status.st_gid.into(), status.st_size.into()])
        .chain(times.map(|(seconds, _)| seconds.into()))
        .chain(times.map(|(seconds, nanoseconds)| (seconds as f64 + nanoseconds as f64 * 1e-9).into()))
        .chain(
            times.map(|(seconds, nanoseconds)| (i128::from(seconds) * 1_000_000_000 + i128::from(nanoseconds)).into()),
        )
        .chain([status.st_blksize.into(), status.st_blocks.into(), status.st_rdev.into()]);
    new(&STAT_RESULT, fields).into()
}

pub struct Status;

#[builtins]
impl Status {
    pub fn stat(
        #[keyword] path: Target,
        #[keyword_only] dir_fd: Nullable<i32>,
        #[default(true)] follow_symlinks: bool,
    ) -> R<V> {
        // SAFETY: see the module's header.
        unsafe {
            let mut space = std::mem::zeroed();
            let status = &raw mut space;
            path.call(
                |name| libc::fstatat(base(dir_fd), name, status, link_flags(follow_symlinks)),
                |fd| libc::fstat(fd, status),
            )?;
            Ok(stat_result(&*status))
        }
    }

    fn lstat(#[keyword] path: Path, #[keyword_only] dir_fd: Nullable<i32>) -> R<V> {
        Status::stat(Target::Path(path), dir_fd, false)
    }

    fn fstat(#[keyword] fd: i32) -> R<V> {
        Ok(stat_result(&syscall::fstat(fd)?))
    }

    #[name("statvfs")]
    #[name("fstatvfs")]
    fn statvfs(#[keyword] path: Target) -> R<V> {
        // SAFETY: see the module's header.
        let disk = unsafe {
            let mut space = std::mem::zeroed();
            let disk = &raw mut space;
            path.call(|name| libc::statvfs(name, disk), |fd| libc::fstatvfs(fd, disk)).map(|_| *disk)?
        };
        let blocks = [disk.f_bsize, disk.f_frsize, disk.f_blocks, disk.f_bfree, disk.f_bavail];
        let files = [disk.f_files, disk.f_ffree, disk.f_favail, disk.f_flag, disk.f_namemax, disk.f_fsid];
        Ok(new(&STATVFS_RESULT, blocks.into_iter().chain(files).map(V::from)).into())
    }

    fn access(
        #[keyword] path: Path,
        mode: i32,
        #[keyword_only] dir_fd: Nullable<i32>,
        #[default(false)] effective_ids: bool,
        #[default(true)] follow_symlinks: bool,
    ) -> R<bool> {
        let flags = link_flags(follow_symlinks) | if effective_ids { libc::AT_EACCESS } else { 0 };
        // SAFETY: see the module's header.
        path.call(|name| i32::from(unsafe { libc::faccessat(base(dir_fd), name, mode, flags) } == 0))
            .map(|is_allowed| is_allowed == 1)
    }
}
