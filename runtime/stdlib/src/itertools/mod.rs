//! `itertools`.

use brevi_runtime::{Module, R};

/// Declares the classes of some iterator structs, and lists them in `CLASSES`.
macro_rules! iterator_classes {
    ($($def:ident: $ty:ident = $name:literal $(+ $extra:ident)?),+ $(,)?) => {
        $(static $def: brevi_runtime::ClassDef =
            brevi_runtime::ClassDef::of::<$ty>(concat!("itertools.", $name)).subclassable().builtins(&[
                $ty::BUILTINS,
                brevi_runtime::objects::protocol::Shared::ITERATOR,
                $(brevi_runtime::objects::protocol::Shared::$extra)?
            ]);)+

        pub static CLASSES: &[&brevi_runtime::ClassDef] = &[$(&$def),+];
    };
}

mod combinatoric;
mod infinite;
mod joining;
mod selecting;
mod splitting;

pub fn init(module: &Module) -> R<()> {
    for classes in [combinatoric::CLASSES, infinite::CLASSES, joining::CLASSES, selecting::CLASSES, splitting::CLASSES]
    {
        module.add_classes(classes);
    }
    module.add_functions(splitting::Functions::BUILTINS);
    Ok(())
}
