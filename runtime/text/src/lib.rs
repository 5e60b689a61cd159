//! Python's text algorithms and number formatting, on plain bytes.
//!
//! *Text* is UTF-8 in which a surrogate is encoded like any other code point: three bytes, never merged with a
//! neighbour. Functions read `&[u8]` and append to a `Vec<u8>`; none knows of Python objects. Results and error
//! messages are those of CPython 3.11, which `tests/cpython.rs` checks.

pub mod case;
mod error;
pub mod float;
pub mod format;
pub mod hex_float;
pub mod parse;
pub mod repr;
pub mod search;
pub mod unicode;
pub mod utf8;

pub use error::{Error, ErrorKind, Result};
