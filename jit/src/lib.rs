//! Primitive IR to machine code, through Cranelift.

mod backend;
mod trampoline;
mod translate;
mod worker;

pub use backend::{Cranelift, Effort, MachineCode, Options};
pub use worker::Worker;
