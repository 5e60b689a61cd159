//! `_opcode`, which `dis` imports. Brevi's bytecode is not CPython's, so there is nothing for it to describe.

use brevi_runtime::{Args, Module, R, bail, builtins};

pub fn init(module: &Module) -> R<()> {
    module.add_functions(Opcode::BUILTINS);
    Ok(())
}

struct Opcode;

#[builtins]
impl Opcode {
    fn stack_effect(_args: Args) -> R<()> {
        bail!(NotImplementedError, "Brevi does not use CPython's bytecode")
    }

    fn get_specialization_stats() {}
}
