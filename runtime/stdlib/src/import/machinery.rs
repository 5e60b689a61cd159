//! Loads the host's `importlib` on demand, and notices when a program has customised it.
//!
//! It is set up to read source files only: CPython's bytecode and extension modules mean nothing to Brevi.

use brevi_runtime::{
    Dict, Immortal, List, Module, Object, R, Root, Str, Tuple, V, args, builtins, error, name, ops, system,
};

use super::spec::{self, Spec};
use crate::host::host;
use crate::os_text;

static CORE: Root = Root::new();
static EXTERNAL: Root = Root::new();
/// What `sys.meta_path` and `sys.path_hooks` held at first, under those names.
static DEFAULTS: Immortal<Dict> = Immortal::new();

pub struct Machinery {
    /// `_frozen_importlib`.
    pub core: V,
    /// `_frozen_importlib_external`.
    pub external: V,
}

pub fn is_loaded() -> bool {
    EXTERNAL.get().is_some()
}

pub fn load() -> R<Machinery> {
    super::locks::wait_for(name!("_frozen_importlib"));
    if let Some((core, external)) = CORE.get().zip(EXTERNAL.get()) {
        return Ok(Machinery { core, external });
    }
    let _loading = super::locks::Loading::start(name!("_frozen_importlib"));
    let core = run_part(name!("_frozen_importlib"), "_bootstrap")?;
    for name in [name!("sys"), name!("_imp"), name!("_thread"), name!("_warnings"), name!("_weakref")] {
        core.dict().set_str(name, super::import(name)?);
    }
    let external = run_part(name!("_frozen_importlib_external"), "_bootstrap_external")?;
    core.add("_bootstrap_external", external.clone());
    external.add("_bootstrap", core.clone());
    // `importlib.invalidate_caches` reaches the finders in this dict, and so Rust's listings too.
    let listings = Module::new(name!("listings"));
    listings.add_functions(Listings::BUILTINS);
    ops::set_item(&importer_cache(), &"/<brevi>".into(), listings.into())?;
    CORE.set(core.clone());
    EXTERNAL.set(external.clone());
    for module in system::modules().values().collect::<Vec<_>>().iter().filter_map(V::downcast::<Module>) {
        spec::replace_stand_ins(&module.dict())?;
    }
    Ok(Machinery { core: core.into(), external: external.into() })
}

fn run_part(name: &Str, stem: &str) -> R<brevi_runtime::Ref<Module>> {
    let host = host().map_err(|why| error!(ImportError, "Python's library is not available: {why}"))?;
    let file = os_text::decode(host.library.join(format!("importlib/{stem}.py")));
    let module = Module::new(name);
    Spec::new(name, Some(file.clone()), None).attach(&module)?;
    let source = std::fs::read(os_text::encode(&file)?)?;
    // Tracebacks and warnings know the import system's frames by this file name.
    let code = crate::source::compile_module(&source, &Str::new(&format!("<frozen importlib.{stem}>")))?;
    brevi_runtime::interpreter::run_code(code, module.dict(), module.dict().as_value())?;
    system::modules().set_str(name, module.clone());
    Ok(module)
}

/// The `init` of both frozen modules, which puts the real ones in `sys.modules`.
pub fn init(module: &Module) -> R<()> {
    let (machinery, name) = (load()?, module.name().unwrap_or_else(Str::empty));
    system::modules()
        .set_str(&name, if name.bytes().ends_with(b"external") { machinery.external } else { machinery.core });
    Ok(())
}

struct Listings;

#[builtins]
impl Listings {
    fn invalidate_caches() {
        super::finder::forget_listings();
    }
}

pub fn importer_cache() -> V {
    static CACHE: Immortal<Dict> = Immortal::new();
    CACHE.get_or_init(Dict::new).to_value()
}

/// A new list for `sys.meta_path`.
pub fn meta_path() -> R<V> {
    let Machinery { core, external } = load()?;
    let finders =
        [(&core, name!("BuiltinImporter")), (&core, name!("FrozenImporter")), (&external, name!("PathFinder"))];
    let finders = finders.into_iter().map(|(module, name)| ops::get_attr(module, name)).collect::<R<_>>()?;
    Ok(remember_default(name!("meta_path"), finders))
}

/// A new list for `sys.path_hooks`.
pub fn path_hooks() -> R<V> {
    let external = load()?.external;
    let sources = V::from((ops::get_attr(&external, name!("SourceFileLoader"))?, vec![V::from(".py")]));
    let folders = ops::call_method(&ops::get_attr(&external, name!("FileFinder"))?, name!("path_hook"), &[sources])?;
    // This one is loaded here, since a customised import would need the hooks in order to find it.
    let archives = match (system::modules().get_str(name!("zipimport")), super::finder::find("zipimport", None)?) {
        (Some(module), _) => Some(module),
        (None, super::Found::File { source, .. }) => {
            Some(super::load(&Spec::new(name!("zipimport"), Some(os_text::decode(source)), None))?)
        }
        (None, _) => None,
    };
    let archives = archives.map(|module| ops::get_attr(&module, name!("zipimporter"))).transpose()?;
    Ok(remember_default(name!("path_hooks"), archives.into_iter().chain([folders]).collect()))
}

fn remember_default(name: &Str, items: Vec<V>) -> V {
    DEFAULTS.get_or_init(Dict::new).set_str(name, Tuple::from_slice(&items));
    items.into()
}

pub fn is_customized() -> bool {
    [name!("meta_path"), name!("path_hooks")].into_iter().any(|name| {
        let Some(current) = system::sys().get_str(name) else { return false };
        let default = DEFAULTS.get().and_then(|defaults| defaults.get_str(name)).unwrap_or_default();
        let is_default = |(current, default): (&List, &Tuple)| {
            current.iter().map(|item| item.bits()).eq(default.items().iter().map(V::bits))
        };
        !current.downcast().zip(default.downcast()).is_some_and(is_default)
    })
}

/// Imports through `importlib`, and leaves its frames out of the traceback of a failure.
pub fn import(name: &Str) -> R<V> {
    let core = load()?.core;
    let importer = ops::get_attr(&core, name!("_gcd_import"))?;
    ops::call_method(&core, name!("_find_and_load"), args![name, importer]).inspect_err(|raised| {
        let exception = raised.exception();
        let entries = std::iter::successors(exception.traceback.get(), |entry| entry.next.get());
        let entries: Vec<_> =
            entries.filter(|entry| !entry.frame.code().filename.bytes().starts_with(b"<frozen importlib.")).collect();
        exception.traceback.set(entries.into_iter().rev().fold(None, |next, entry| {
            entry.next.set(next);
            Some(entry)
        }));
    })
}

/// The `__loader__` of a main program that is a file.
pub fn main_loader(file: &Str) -> V {
    Spec::new(name!("__main__"), Some(file.to_ref()), None).loader()
}
