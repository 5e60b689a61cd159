//! Primitive IR to machine code, through Cranelift.
