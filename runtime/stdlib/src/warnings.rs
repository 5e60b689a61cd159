//! `_warnings`: filtering warnings. The host's `warnings.py` is loaded only to show one.

use std::cell::Cell;

use brevi_runtime::objects::frame::FrameObject;
use brevi_runtime::{
    Class, Dict, Immortal, List, Locked, Module, Nullable, Object, R, Ref, Str, Tuple, V, args, bail, builtins, error,
    exc, interpreter, name, ops, system,
};

/// Changes with the filters, which makes every registry of warnings already shown stale.
static FILTERS_VERSION: Locked<Cell<i64>> = Locked::new(Cell::new(0));

pub fn init(module: &Module) -> R<()> {
    module.add_functions(Warnings::BUILTINS);
    module.add("filters", defaults().get_str(name!("filters")));
    module.add("_onceregistry", defaults().get_str(name!("onceregistry")));
    module.add("_defaultaction", defaults().get_str(name!("defaultaction")));
    Ok(())
}

fn defaults() -> &'static Dict {
    static DEFAULTS: Immortal<Dict> = Immortal::new();
    DEFAULTS.get_or_init(|| {
        let ignored =
            [&exc::DeprecationWarning, &exc::PendingDeprecationWarning, &exc::ImportWarning, &exc::ResourceWarning];
        let filters = List::new(vec![("default", (), exc::DeprecationWarning.class(), "__main__", 0).into()]);
        ignored.into_iter().for_each(|category| filters.push(("ignore", (), category.class(), (), 0).into()));
        let defaults = Dict::new();
        defaults.set_str(name!("filters"), filters);
        defaults.set_str(name!("onceregistry"), Dict::new());
        defaults.set_str(name!("defaultaction"), "default");
        defaults
    })
}

/// An attribute of `warnings`, which a program may have replaced.
fn setting(name: &Str) -> R<V> {
    let own = system::modules().get_str(name!("warnings")).map(|module| ops::find_attr(&module, name)).transpose()?;
    Ok(own.flatten().or_else(|| defaults().get_str(name)).unwrap_or_default())
}

/// A filter's pattern is `None`, a string or a regular expression.
fn matches(pattern: &V, text: &V) -> R<bool> {
    match pattern.exact::<Str>() {
        _ if pattern.is_none() => Ok(true),
        Some(_) => ops::equals(pattern, text),
        None => ops::truth(&ops::call_method(pattern, name!("match"), args![text])?),
    }
}

fn action_for(text: &V, category: &V, module: &V, line: i64) -> R<Ref<Str>> {
    for (index, filter) in ops::collect(&setting(name!("filters"))?)?.iter().enumerate() {
        let Some([action, message, class, place, at]) = filter.downcast().map(Tuple::items) else {
            bail!(ValueError, "_warnings.filters item {index} isn't a 5-tuple");
        };
        let is_on_line = [0, line].contains(&ops::to_machine_int(at, "ssize_t")?);
        if is_on_line && ops::is_subclass(category, class)? && matches(message, text)? && matches(place, module)? {
            return ops::str(action);
        }
    }
    ops::str(&setting(name!("defaultaction"))?)
}

fn is_recorded(registry: &Dict, key: &V) -> R<bool> {
    if registry.get_str(name!("version")).and_then(|version| version.as_small_int()) != Some(FILTERS_VERSION.get()) {
        registry.clear();
        registry.set_str(name!("version"), FILTERS_VERSION.get());
    }
    registry.get(key)?.map_or(Ok(false), |flag| ops::truth(&flag))
}

fn is_warning(class: &Class) -> bool {
    class.is_subclass(exc::Warning.class())
}

/// The frame that a warning is about. Those of the import system do not count.
fn blamed_frame(level: isize) -> Option<Ref<FrameObject>> {
    let frames = std::iter::successors(interpreter::current_frame(), |frame| frame.back()).enumerate();
    let mut frames = frames
        .filter(|(depth, frame)| *depth == 0 || !frame.code().filename.bytes().starts_with(b"<frozen importlib."));
    frames.nth(level.max(1) as usize - 1).map(|(_, frame)| frame)
}

struct Warnings;

#[builtins]
impl Warnings {
    fn warn(
        #[keyword] message: &V,
        category: Nullable<V>,
        #[default(1)] stacklevel: isize,
        source: Option<V>,
    ) -> R<()> {
        let category =
            category.filter(|_| !is_warning(message.class())).unwrap_or_else(|| exc::UserWarning.class().into());
        if !category.downcast().is_some_and(is_warning) {
            bail!(TypeError, "category must be a Warning subclass, not '{}'", category.class_name());
        }
        let (globals, filename, line) = match blamed_frame(stacklevel) {
            Some(frame) => (frame.globals(), frame.code().filename.clone(), frame.line().into()),
            None => (system::sys().to_ref(), Str::new("sys"), 1),
        };
        let registry = globals.get_str(name!("__warningregistry__")).unwrap_or_else(|| Dict::new().into());
        globals.set_str(name!("__warningregistry__"), &registry);
        let module = globals.get_str(name!("__name__")).unwrap_or_else(|| "<string>".into());
        Warnings::warn_explicit(message, category, &filename, line, Some(module), registry.downcast(), None, source)
    }

    fn warn_explicit(
        #[keyword] message: &V,
        category: V,
        filename: &Str,
        lineno: i64,
        module: Nullable<V>,
        registry: Nullable<&Dict>,
        _module_globals: Option<&V>,
        source: Option<V>,
    ) -> R<()> {
        let module = module.unwrap_or_else(|| {
            Str::from_bytes(filename.bytes().strip_suffix(b".py").unwrap_or(filename.bytes())).into()
        });
        let (text, category, warning) = match is_warning(message.class()) {
            true => (ops::str(message)?.into(), message.class().to_value(), message.clone()),
            false => (message.clone(), category.clone(), ops::call(&category, args![message])?),
        };
        let key = V::from((&text, &category, lineno));
        if registry.map_or(Ok(false), |registry| is_recorded(registry, &key))? {
            return Ok(());
        }
        let (action, once) = (action_for(&text, &category, &module, lineno)?, setting(name!("onceregistry"))?);
        let wider = match action.bytes() {
            b"error" => return Err(error::raise_value(warning)),
            b"ignore" => return Ok(()),
            b"always" | b"default" => None,
            b"once" => registry.or(once.downcast()).map(|registry| (registry, V::from((&text, &category)))),
            b"module" => registry.map(|registry| (registry, V::from((&text, &category, 0)))),
            _ => bail!(RuntimeError, "Unrecognized action ('{action}') in warnings.filters"),
        };
        registry.filter(|_| action.bytes() != b"always").map_or(Ok(()), |registry| registry.set(&key, V::TRUE))?;
        if let Some((registry, key)) = wider {
            if is_recorded(registry, &key)? {
                return Ok(());
            }
            registry.set(&key, V::TRUE)?;
        }
        let parts = [warning, category, filename.to_value(), lineno.into(), V::NONE, V::NONE, source.into()];
        let described = ops::call(&system::import_from("warnings", "WarningMessage")?, &parts)?;
        ops::call(&system::import_from("warnings", "_showwarnmsg")?, &[described]).map(drop)
    }

    fn _filters_mutated() {
        FILTERS_VERSION.update(|version| version + 1);
    }
}
