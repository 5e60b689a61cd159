//! What a code generator offers to the rest of the system.

use std::fmt;

use crate::Function;

/// Turns lowered IR into machine code that follows the C convention and lives as long as the process.
pub trait Backend: Send {
    fn compile(&mut self, function: &Function) -> Result<CodeAddress, BackendError>;
}

/// The entry of a compiled function. It must be in word [`crate::link::CODE`] of the table that the code is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CodeAddress(pub usize);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BackendError(pub String);

impl BackendError {
    pub fn new(cause: impl fmt::Display) -> Self {
        Self(cause.to_string())
    }
}

impl fmt::Display for BackendError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for BackendError {}
