//! What the language itself needs from `sys` and `builtins`.

use crate::{Dict, Exception, Immortal, R, Str, V, error, interpreter, name, ops};

/// The original `sys.modules`.
pub fn modules() -> &'static Dict {
    static MODULES: Immortal<Dict> = Immortal::new();
    MODULES.get_or_init(Dict::new)
}

/// The namespace of the `builtins` module.
pub fn builtins() -> &'static Dict {
    static BUILTINS: Immortal<Dict> = Immortal::new();
    BUILTINS.get_or_init(Dict::new)
}

/// The namespace of the `sys` module.
pub fn sys() -> &'static Dict {
    static SYS: Immortal<Dict> = Immortal::new();
    SYS.get_or_init(Dict::new)
}

pub fn builtin(name: &Str) -> R<V> {
    builtins().get_str(name).ok_or_else(|| error!(NameError, "name '{name}' is not defined"))
}

/// An attribute of `sys` that the language relies on.
pub fn sys_attr(name: &Str) -> R<V> {
    sys().get_str(name).ok_or_else(|| error!(RuntimeError, "lost sys.{name}"))
}

/// Imports a module by its absolute name, as an `import` statement in the running code would, and returns it.
pub fn import(name: &str) -> R<V> {
    let name = Str::intern(name);
    interpreter::import(name.as_value(), &V::from((name!("__doc__"),)), &V::int(0))
}

/// `from module import name`.
pub fn import_from(module: &str, name: &str) -> R<V> {
    ops::get_attr(&import(module)?, &Str::intern(name))
}

pub(crate) fn report_unraisable(exception: &Exception, source: &V) {
    crate::vm().hooks.report_unraisable.get()(exception, source);
}
