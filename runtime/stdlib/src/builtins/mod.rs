//! The `builtins` module.

mod console;
mod execute;
mod iterables;
mod text;
mod values;

use brevi_runtime::objects::{
    adapters, complex, descriptor, dict, float, int, list, object, range, set, slice, supers, tuple,
};
use brevi_runtime::{ClassDef, Module, R, V, class};

static CLASSES: &[&ClassDef] = &[
    &int::BOOL,
    &descriptor::CLASS_METHOD,
    &complex::COMPLEX,
    &dict::DICT,
    &adapters::ENUMERATE,
    &adapters::FILTER,
    &float::FLOAT,
    &set::FROZEN_SET,
    &descriptor::PROPERTY,
    &int::INT,
    &list::LIST,
    &adapters::MAP,
    &object::OBJECT,
    &range::RANGE,
    &adapters::REVERSED,
    &set::SET,
    &slice::SLICE,
    &descriptor::STATIC_METHOD,
    &supers::SUPER,
    &tuple::TUPLE,
    &class::TYPE,
    &adapters::ZIP,
];

pub fn init(module: &Module) -> R<()> {
    module.add_functions(console::Console::BUILTINS);
    module.add_functions(execute::Execute::BUILTINS);
    module.add_functions(crate::import::Functions::BUILTINS);
    module.add_functions(crate::io::Open::BUILTINS);
    module.add_functions(iterables::Iterables::BUILTINS);
    module.add_functions(values::Values::BUILTINS);
    module.add("None", V::NONE);
    module.add("Ellipsis", V::ELLIPSIS);
    module.add("NotImplemented", V::NOT_IMPLEMENTED);
    module.add("False", false);
    module.add("True", true);
    module.add_classes(CLASSES);
    module.add("__debug__", crate::settings::settings().optimize == 0);
    module.add("IOError", brevi_runtime::exc::OSError.class());
    module.add("EnvironmentError", brevi_runtime::exc::OSError.class());
    module.add_classes(brevi_runtime::exc::ALL);
    text::init(module);
    Ok(())
}
