//! The `builtins` module.

mod system;

use brevi_runtime::{Module, R};

pub fn init(module: &Module) -> R<()> {
    module.add_functions(system::System::BUILTINS);
    module.add_classes(brevi_runtime::exc::ALL);
    Ok(())
}
