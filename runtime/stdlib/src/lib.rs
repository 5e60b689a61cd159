//! Rust versions of the modules that CPython writes in C.

mod array;
mod binascii;
pub mod builtins;
mod codecs;
mod hashes;
mod json;
mod sre;
mod string;
mod structs;
mod unicodedata;
mod zlib;

use brevi_runtime::{Module, R};

/// Fills a new module.
pub type Init = fn(&Module) -> R<()>;

/// Every module written in Rust, sorted by name.
pub static MODULES: &[(&str, Init)] = &[
    // Names that start with an underscore.
    ("_blake2", hashes::init_blake2),
    ("_codecs", codecs::init),
    ("_json", json::init),
    ("_md5", hashes::init_md5),
    ("_sha1", hashes::init_sha1),
    ("_sha256", hashes::init_sha256),
    ("_sha3", hashes::init_sha3),
    ("_sha512", hashes::init_sha512),
    ("_sre", sre::init),
    ("_string", string::init),
    ("_struct", structs::init),
    // The others.
    ("array", array::init),
    ("binascii", binascii::init),
    ("builtins", builtins::init),
    ("unicodedata", unicodedata::init),
    ("zlib", zlib::init),
];
