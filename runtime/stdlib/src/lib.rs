//! Rust versions of the modules that CPython writes in C.

mod abc;
mod array;
mod ast;
mod atexit;
mod binascii;
mod bisect;
pub mod builtins;
mod cache;
mod codecs;
mod collections;
mod contextvars;
mod csv;
mod datetime;
mod errno;
mod fcntl;
mod functools;
mod gc;
mod hashes;
mod heapq;
mod host;
mod import;
mod io;
mod itertools;
mod json;
mod marshal;
mod math;
mod opcode;
mod operator;
mod os_text;
mod posix;
mod program;
mod random;
mod report;
mod select;
mod settings;
mod signal;
mod socket;
mod source;
mod sre;
mod stat;
mod string;
mod structs;
mod sys;
mod syscall;
mod threads;
mod time;
mod unicodedata;
mod warnings;
mod weakref;
mod zlib;

use brevi_runtime::{Module, R};
pub use program::{Ending, Program, run};
pub use settings::Settings;
pub use threads::are_others_running;

/// Adds constants of `libc` to a module, under their own names.
macro_rules! add_constants {
    ($module:ident: $($name:ident)*) => {
        for (name, value) in [$((stringify!($name), libc::$name as i64)),*] {
            $module.add(name, value);
        }
    };
}
use add_constants;

/// Fills a new module.
pub type Init = fn(&Module) -> R<()>;

/// Every module written in Rust, sorted by name.
pub static MODULES: &[(&str, Init)] = &[
    // Names that start with an underscore.
    ("_abc", abc::init),
    ("_ast", ast::init),
    ("_bisect", bisect::init),
    ("_blake2", hashes::init_blake2),
    ("_codecs", codecs::init),
    ("_collections", collections::init),
    ("_contextvars", contextvars::init),
    ("_csv", csv::init),
    ("_datetime", datetime::init),
    ("_frozen_importlib", import::machinery::init),
    ("_frozen_importlib_external", import::machinery::init),
    ("_functools", functools::init),
    ("_heapq", heapq::init),
    ("_imp", import::imp::init),
    ("_io", io::init),
    ("_json", json::init),
    ("_md5", hashes::init_md5),
    ("_opcode", opcode::init),
    ("_operator", operator::init),
    ("_posixsubprocess", posix::subprocess::init),
    ("_queue", threads::queue::init),
    ("_random", random::init),
    ("_sha1", hashes::init_sha1),
    ("_sha256", hashes::init_sha256),
    ("_sha3", hashes::init_sha3),
    ("_sha512", hashes::init_sha512),
    ("_signal", signal::init),
    ("_socket", socket::init),
    ("_sre", sre::init),
    ("_stat", stat::init),
    ("_string", string::init),
    ("_struct", structs::init),
    ("_thread", threads::init),
    ("_warnings", warnings::init),
    ("_weakref", weakref::init),
    // The others.
    ("array", array::init),
    ("atexit", atexit::init),
    ("binascii", binascii::init),
    ("builtins", builtins::init),
    ("cmath", math::complex::init),
    ("errno", errno::init),
    ("fcntl", fcntl::init),
    ("gc", gc::init),
    ("itertools", itertools::init),
    ("marshal", marshal::init),
    ("math", math::init),
    ("posix", posix::init),
    ("select", select::init),
    ("sys", sys::init),
    ("time", time::init),
    ("unicodedata", unicodedata::init),
    ("zlib", zlib::init),
];
