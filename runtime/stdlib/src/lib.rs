//! Rust versions of the modules that CPython writes in C.

pub mod builtins;

use brevi_runtime::{Module, R};

/// Fills a new module.
pub type Init = fn(&Module) -> R<()>;

/// Every module written in Rust, sorted by name.
pub static MODULES: &[(&str, Init)] = &[
    // Names that start with an underscore.

    // The others.
    ("builtins", builtins::init),
];
