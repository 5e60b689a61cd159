//! The macros that turn typed Rust functions into Python builtins.
