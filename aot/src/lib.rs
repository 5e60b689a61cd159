//! Primitive IR to Rust, and through rustc to machine code.
