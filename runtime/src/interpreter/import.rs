//! The parts of the `import` statement that are not `__import__`.

use crate::{Catch, Module, Object, R, Str, V, args, bail, error, exc, name, ops, system};

/// A builtin as the running code sees it.
pub(super) fn current_builtin(name: &Str) -> Option<V> {
    super::current_unit().map_or_else(|| system::builtins().to_ref(), |unit| unit.builtins.clone()).get_str(name)
}

pub(crate) fn import(name: &V, from_list: &V, level: &V) -> R<V> {
    let import = current_builtin(name!("__import__")).ok_or_else(|| error!(ImportError, "__import__ not found"))?;
    ops::call(&import, args![name, V::from(super::current_globals()), V::NONE, from_list, level])
}

pub(super) fn import_from(module: &V, name: &Str) -> R<V> {
    if let Some(value) = ops::find_attr(module, name)? {
        return Ok(value);
    }
    let text_attr =
        |name| ops::find_attr(module, name).map(|value| value.and_then(|value| value.into_ref::<Str>().ok()));
    let (package, path) = (text_attr(name!("__name__"))?, text_attr(name!("__file__"))?);
    // In a circular import, a submodule is in `sys.modules` before it is an attribute of its package.
    if let Some(submodule) =
        package.as_ref().and_then(|package| system::modules().get_str(&Str::new(&format!("{package}.{name}"))))
    {
        return Ok(submodule);
    }
    let wanted = ops::repr(&name.borrowed())?;
    let source = ops::repr(&package.clone().map_or_else(|| V::from("<unknown module name>"), V::from))?;
    let message = match &path {
        None => format!("cannot import name {wanted} from {source} (unknown location)"),
        Some(path) if module.downcast().is_some_and(Module::is_initializing) => format!(
            "cannot import name {wanted} from partially initialized module {source} (most likely due to a circular import) ({path})"
        ),
        Some(path) => format!("cannot import name {wanted} from {source} ({path})"),
    };
    let message = V::from(message);
    Err(exc::raise_with_members(&exc::ImportError, message.clone(), &[message, package.into(), path.into()]))
}

pub(super) fn import_star(module: &V, namespace: &V) -> R<()> {
    let listed = ops::find_attr(module, name!("__all__"))?;
    let names = match &listed {
        Some(listed) => ops::collect(listed)?,
        None => match ops::get_attr(module, name!("__dict__")).or_catch(&exc::AttributeError)? {
            Some(dict) => ops::collect(&dict)?,
            None => bail!(ImportError, "from-import-* object has no __dict__ and no __all__"),
        },
    };
    for name in &names {
        let Some(text) = name.downcast::<Str>() else {
            let (role, place) = if listed.is_some() { ("Item", "__all__") } else { ("Key", "__dict__") };
            let module = ops::str(&ops::get_attr(module, name!("__name__"))?)?;
            bail!(TypeError, "{role} in {module}.{place} must be str, not {}", name.class_name());
        };
        if listed.is_some() || !text.bytes().starts_with(b"_") {
            ops::set_item(namespace, name, ops::get_attr(module, text)?)?;
        }
    }
    Ok(())
}
