//! The import system.
//!
//! Ordinary imports never leave Rust. The host's `importlib` is loaded when a program looks at the machinery (see
//! [`machinery`]), and does the importing only once a program has changed it or for what Rust does not read, such as
//! zip files.

pub mod finder;
pub mod imp;
pub mod locks;
pub mod machinery;
mod spec;

use std::path::Path;

use brevi_runtime::objects::exception::os::os_error;
use brevi_runtime::{
    Dict, Kind, Module, Nullable, Object, R, Raised, Ref, Str, V, args, bail, builtins, error, exc, interpreter, name,
    ops, system,
};
use finder::Found;
use spec::Spec;

use crate::host::host;
use crate::{MODULES, os_text, source};

pub struct Functions;

#[builtins]
impl Functions {
    fn __import__(
        #[keyword] name: &V,
        globals: Option<&V>,
        _locals: Option<&V>,
        fromlist: Nullable<&V>,
        #[default(0)] level: i32,
    ) -> R<V> {
        let Some(name) = name.downcast::<Str>() else { bail!(TypeError, "module name must be a string") };
        let absolute = match level {
            ..0 => bail!(ValueError, "level must be >= 0"),
            0 if name.is_empty() => bail!(ValueError, "Empty module name"),
            0 => name.to_ref(),
            _ => resolve_relative(name, globals, level)?,
        };
        let module = import(&absolute)?;
        if let Some(names) = fromlist
            && ops::truth(names)?
        {
            return import_listed(&module, names, false).map(|()| module);
        }
        match name.bytes().iter().position(|&byte| byte == b'.') {
            Some(dot) => import(&absolute.slice_bytes(0..absolute.size() - (name.size() - dot))),
            None => Ok(module),
        }
    }
}

/// The module with this absolute name.
pub fn import(name: &Str) -> R<V> {
    locks::wait_for(name);
    match system::modules().get_str(name) {
        Some(module) if module.is_none() => {
            Err(not_found(name, format!("import of {name} halted; None in sys.modules")))
        }
        Some(module) => Ok(module),
        None => find_and_load(name),
    }
}

fn resolve_relative(name: &Str, globals: Option<&V>, level: i32) -> R<Ref<Str>> {
    let missing_name = || error::key_error(&"'__name__' not in globals".into());
    let Some(globals) = globals.ok_or_else(missing_name)?.downcast::<Dict>() else {
        bail!(TypeError, "globals must be a dict")
    };
    let global = |name| globals.get_str(name).and_then(V::non_none);
    let (package, mut level) = match (global(name!("__package__")), global(name!("__spec__"))) {
        (Some(package), _) => (package, level),
        (None, Some(spec)) => (ops::get_attr(&spec, name!("parent"))?, level),
        (None, None) => {
            let is_package = global(name!("__path__")).is_some();
            (global(name!("__name__")).ok_or_else(missing_name)?, level.saturating_add((!is_package).into()))
        }
    };
    let Some(package) = package.downcast::<Str>() else { bail!(TypeError, "package must be a string") };
    let mut base = package.to_str()?;
    if global(name!("__package__")).is_none() && level > 1 && !base.contains('.') {
        (base, level) = ("", 1);
    }
    if base.is_empty() {
        bail!(ImportError, "attempted relative import with no known parent package");
    }
    for _ in 1..level {
        base = base
            .rsplit_once('.')
            .ok_or_else(|| error!(ImportError, "attempted relative import beyond top-level package"))?
            .0;
    }
    Ok(if name.is_empty() { Str::new(base) } else { Str::format(format_args!("{base}.{name}")) })
}

/// Imports the submodules that `from package import names` may mean.
fn import_listed(package: &V, names: &V, is_from_all: bool) -> R<()> {
    let has_path = match package.exact::<Module>() {
        Some(module) => module.dict().get_str(name!("__path__")).is_some(),
        None => ops::find_attr(package, name!("__path__"))?.is_some(),
    };
    if !has_path {
        return Ok(());
    }
    let package_name = || ops::str(&ops::get_attr(package, name!("__name__"))?);
    ops::for_each(names, |name| {
        let Some(name) = name.downcast::<Str>() else {
            let list = if is_from_all { format!("{}.__all__", package_name()?) } else { "``from list''".to_owned() };
            bail!(TypeError, "Item in {list} must be str, not {}", name.class_name());
        };
        if name.bytes() == b"*" {
            let all = ops::find_attr(package, name!("__all__"))?.filter(|_| !is_from_all);
            return all.map_or(Ok(()), |all| import_listed(package, &all, true));
        }
        if ops::find_attr(package, name)?.is_some() {
            return Ok(());
        }
        let submodule = Str::format(format_args!("{}.{name}", package_name()?));
        let Err(raised) = import(&submodule) else { return Ok(()) };
        let failure = raised.catch(&exc::ModuleNotFoundError)?;
        let [_, missing] = failure.members();
        let is_absent = ops::equals(&missing, submodule.as_value())? && system::modules().get_str(&submodule).is_none();
        if is_absent { Ok(()) } else { Err(error::restore(failure)) }
    })
}

fn find_and_load(name: &Str) -> R<V> {
    let text = name.to_string();
    let (parent, search_path) = match text.rsplit_once('.').filter(|(parent, _)| !parent.is_empty()) {
        None => (None, None),
        Some((parent_name, _)) => {
            let parent_name = Str::new(parent_name);
            let parent = system::modules().get_str(&parent_name).map_or_else(|| import(&parent_name), Ok)?;
            if system::modules().get_str(name).is_some() {
                return import(name);
            }
            let Some(path) = ops::find_attr(&parent, name!("__path__"))? else {
                return Err(not_found(name, format!("No module named '{name}'; '{parent_name}' is not a package")));
            };
            (Some(parent), Some(path))
        }
    };
    if machinery::is_customized() {
        return machinery::import(name);
    }
    let found = match MODULES.iter().any(|(known, _)| *known == text) {
        true => Found::Native,
        false => finder::find(&text, search_path.as_ref())?,
    };
    let spec = match found {
        Found::Native => Spec::new(name, None, None),
        Found::File { source, package } => Spec::new(
            name,
            Some(os_text::decode(source)),
            package.map(|folder| vec![V::from(os_text::decode(folder))].into()),
        ),
        Found::Unusual => return machinery::import(name),
        Found::Nothing => {
            let why = host().err().filter(|_| parent.is_none());
            let why = why.map(|why| format!(" (Python's library is not available: {why})")).unwrap_or_default();
            return Err(not_found(name, format!("No module named {}{why}", ops::repr(&name.borrowed())?)));
        }
    };
    let module = load(&spec)?;
    if let Some((parent, (_, child))) = parent.zip(text.rsplit_once('.')) {
        ops::set_attr(&parent, &Str::intern(child), module.clone())
            .or_else(|raised| raised.catch(&exc::AttributeError).map(drop))?;
    }
    Ok(module)
}

/// Makes the module, runs it, and gives whatever it left under its name in `sys.modules`.
fn load(spec: &Spec) -> R<V> {
    let (name, modules) = (&*spec.name, system::modules());
    let _loading = locks::Loading::start(name);
    let module = if spec.file.is_some() { Module::new(name) } else { new_native(name) };
    spec.attach(&module)?;
    modules.set_str(name, module.clone());
    let outcome = spec.initializing(|| match &spec.file {
        Some(file) => run_file(&module, file),
        None => initialize_native(&module),
    });
    let left = modules.remove_str(name);
    outcome?;
    let left = left.ok_or_else(|| error::key_error(&name.borrowed()))?;
    modules.set_str(name, left.clone());
    Ok(left)
}

fn run_file(module: &Module, file: &Str) -> R<()> {
    let source =
        std::fs::read(Path::new(&os_text::encode(file)?)).map_err(|failure| os_error(&failure, args![file]))?;
    let (code, globals) = (source::compile_module(&source, file)?, module.dict());
    globals.set_str(name!("__builtins__"), system::builtins());
    interpreter::run_code(code, globals.clone(), globals.as_value()).map(drop)
}

/// An empty module, except for the two whose namespaces the runtime holds.
fn new_native(name: &Str) -> Ref<Module> {
    match name.bytes() {
        b"sys" => Module::with_dict(name, system::sys().to_ref()),
        b"builtins" => Module::with_dict(name, system::builtins().to_ref()),
        _ => Module::new(name),
    }
}

fn initialize_native(module: &Module) -> R<()> {
    let name = module.name().unwrap_or_else(Str::empty);
    MODULES.iter().find(|(known, _)| known.as_bytes() == name.bytes()).map_or(Ok(()), |(_, init)| init(module))
}

fn not_found(name: &Str, message: String) -> Raised {
    let message = V::from(message);
    exc::raise_with_members(&exc::ModuleNotFoundError, message.clone(), &[message, name.to_value()])
}

fn is_text(value: &V) -> bool {
    value.kind() == Kind::Str
}
