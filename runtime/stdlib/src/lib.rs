//! Rust versions of the modules that CPython writes in C.
