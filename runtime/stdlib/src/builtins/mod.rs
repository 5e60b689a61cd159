//! The `builtins` module.

mod console;
mod execute;
mod text;

use brevi_runtime::{Module, R};

pub fn init(module: &Module) -> R<()> {
    module.add_functions(console::Console::BUILTINS);
    module.add_functions(execute::Execute::BUILTINS);
    module.add_functions(crate::import::Functions::BUILTINS);
    module.add_functions(crate::io::Open::BUILTINS);
    module.add("IOError", brevi_runtime::exc::OSError.class());
    module.add("EnvironmentError", brevi_runtime::exc::OSError.class());
    module.add_classes(brevi_runtime::exc::ALL);
    text::init(module);
    Ok(())
}
