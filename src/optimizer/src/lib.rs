//! Bytecode and observed types to IR.
