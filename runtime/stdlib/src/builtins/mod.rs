//! The `builtins` module.

mod system;
mod text;

use brevi_runtime::{Module, R};

pub fn init(module: &Module) -> R<()> {
    module.add_functions(system::System::BUILTINS);
    module.add_classes(brevi_runtime::exc::ALL);
    text::init(module);
    Ok(())
}
