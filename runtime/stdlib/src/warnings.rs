//! `_warnings`. The host's `warnings.py` does the filtering and showing, and is loaded for the first warning that the
//! default filters would not ignore.

use brevi_runtime::{Args, ClassDef, Dict, Module, Object, R, V, builtins, exc, interpreter, name, ops, system};

/// What the default filters ignore, but for a `DeprecationWarning` in `__main__`.
const IGNORED: [&ClassDef; 4] =
    [&exc::DeprecationWarning, &exc::PendingDeprecationWarning, &exc::ImportWarning, &exc::ResourceWarning];

/// `warnings.py` finds no `filters` here, and so keeps its own implementation.
pub fn init(module: &Module) -> R<()> {
    module.add_functions(Warnings::BUILTINS);
    Ok(())
}

fn is_ignored_by_default(category: &V) -> bool {
    let name = |globals: &Dict| globals.get_str(name!("__name__"));
    let module = interpreter::current_globals().and_then(|globals| name(&globals));
    let is_in_main =
        module.is_some_and(|module| ops::plain_equals(&module, &name!("__main__").borrowed()) == Some(true));
    IGNORED[usize::from(is_in_main)..].iter().any(|ignored| category.is(&ignored.class().borrowed()))
}

struct Warnings;

#[builtins]
impl Warnings {
    fn warn(args: Args) -> R<V> {
        let is_unfiltered = system::modules().get_str(name!("warnings")).is_none();
        if is_unfiltered && matches!(args.values(), [_, category] if is_ignored_by_default(category)) {
            return Ok(V::NONE);
        }
        ops::call_with(&system::import_from("warnings", "warn")?, args)
    }

    fn warn_explicit(args: Args) -> R<V> {
        ops::call_with(&system::import_from("warnings", "warn_explicit")?, args)
    }
}
