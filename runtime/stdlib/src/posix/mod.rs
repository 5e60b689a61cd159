//! `posix`, which `os` presents.
//!
//! The `unsafe` blocks here pass the system integers, C strings that a [`path::Path`] owns, and structs of plain
//! integers that outlive the call.

mod descriptors;
mod files;
mod folders;
mod path;
mod process;
mod status;
pub mod subprocess;

use std::os::unix::ffi::OsStrExt;

use brevi_runtime::{Dict, Module, R, V, exc};

use crate::add_constants;

/// Tells `os` which functions take descriptors.
const ABILITIES: &str = "FACCESSAT FCHDIR FCHMOD FCHMODAT FCHOWN FCHOWNAT FDOPENDIR FSTATAT FTRUNCATE FUTIMENS LINKAT LSTAT \
    MKDIRAT MKFIFOAT OPENAT READLINKAT RENAMEAT SYMLINKAT UNLINKAT UTIMENSAT";

pub fn init(module: &Module) -> R<()> {
    module.add_functions(descriptors::Descriptors::BUILTINS);
    module.add_functions(files::Files::BUILTINS);
    module.add_functions(folders::Folders::BUILTINS);
    module.add_functions(process::Process::BUILTINS);
    module.add_functions(process::Process::IDS);
    module.add_functions(process::Process::STATUSES);
    module.add_functions(status::Status::BUILTINS);
    module.add_classes(&[
        &status::STAT_RESULT,
        &status::STATVFS_RESULT,
        &folders::DIR_ENTRY,
        &descriptors::TERMINAL_SIZE,
    ]);
    module.add_classes(&[&process::UNAME_RESULT, &process::TIMES_RESULT]);
    module.add("error", exc::OSError.class());
    module.add("_have_functions", ABILITIES.split(' ').map(|name| format!("HAVE_{name}").into()).collect::<Vec<V>>());
    add_constants!(module: F_OK R_OK W_OK X_OK O_RDONLY O_WRONLY O_RDWR O_APPEND O_CREAT O_EXCL O_TRUNC O_NONBLOCK O_NDELAY O_NOCTTY
        O_SYNC O_DSYNC O_CLOEXEC O_DIRECTORY O_NOFOLLOW O_PATH O_TMPFILE O_ACCMODE SEEK_DATA SEEK_HOLE WNOHANG WUNTRACED WCONTINUED
        ST_RDONLY ST_NOSUID);
    module.add("EX_OK", 0);
    let exits = "USAGE DATAERR NOINPUT NOUSER NOHOST UNAVAILABLE SOFTWARE OSERR OSFILE CANTCREAT IOERR TEMPFAIL PROTOCOL NOPERM CONFIG";
    exits.split(' ').zip(64..).for_each(|(name, status): (_, i32)| module.add(&format!("EX_{name}"), status));
    let environment = Dict::new();
    module.add("environ", environment.clone());
    std::env::vars_os().try_for_each(|(name, value)| environment.set(&name.as_bytes().into(), value.as_bytes().into()))
}
