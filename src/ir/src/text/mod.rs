//! The text form of a function. Printing and parsing round-trip, and keep the numbers of entities.
//!
//! ```text
//! function "first" -> i64 scratch 2 {
//!   link2 "print"
//!   s0 = [v1, 7] "line 3"
//! b0(v0: i64, v1: i64):                      ; a comment
//!   v2: bool = ne v1, 0
//!   guard v2, true, s0 reason 4
//!   v4: i64 = load i64 v1, 8, r1             ; address, offset, region
//!   v5: i64 = call link2(v4, 1.5) reads all writes [r1] state s0
//!   return v5
//! }
//! ```
//!
//! Floating values are written where they are used: `7`, `1.5`, `bits0x7ff8000000000000`, `true`, `link2`, `record`
//! and `scratch`.

mod parse;
mod print;

pub use parse::{ParseError, parse};
