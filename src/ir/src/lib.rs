//! The typed SSA IR and its language-neutral passes.
