//! Primitive IR to Rust, and through rustc to machine code.

mod emit;
mod expression;
mod rustc;
mod structure;

pub use emit::{ENTRY_SYMBOL, PRELUDE, emit, emit_function};
pub use rustc::Rustc;
