//! `_stat`: the tests of a file's mode. The host's `stat.py` has the constants and `filemode`.

use brevi_runtime::{Module, R, builtins};

pub fn init(module: &Module) -> R<()> {
    module.add_functions(Stat::BUILTINS);
    Ok(())
}

struct Stat;

macro_rules! kinds {
    ($($test:ident: $kind:ident),*) => {
        #[builtins]
        impl Stat {
            fn S_IMODE(mode: u32) -> u32 {
                mode & 0o7777
            }

            fn S_IFMT(mode: u32) -> u32 {
                mode & libc::S_IFMT
            }

            $(fn $test(mode: u32) -> bool {
                Stat::S_IFMT(mode) == libc::$kind
            })*
        }
    };
}
kinds!(S_ISDIR: S_IFDIR, S_ISCHR: S_IFCHR, S_ISBLK: S_IFBLK, S_ISREG: S_IFREG, S_ISFIFO: S_IFIFO, S_ISLNK: S_IFLNK, S_ISSOCK: S_IFSOCK);
