//! What stands in for a module's `__spec__` and `__loader__` until `importlib` is loaded.
//!
//! A stand-in answers the common questions itself. Any other use loads `importlib`, which replaces the stand-ins of
//! all modules, and is forwarded to the real object.

use std::cell::Cell;

use brevi_runtime::ops::AttrName;
use brevi_runtime::{ClassDef, Dict, Field, Header, Module, Object, R, Ref, Str, V, args, builtins, name, object, ops};

use super::machinery;

static SPEC: ClassDef = ClassDef::of::<Spec>("_frozen_importlib.ModuleSpec").builtins(&[Spec::BUILTINS]);
static LOADER: ClassDef =
    ClassDef::of::<Loader>("_frozen_importlib_external.SourceFileLoader").builtins(&[Loader::BUILTINS]);

#[object(SPEC)]
pub struct Spec {
    pub name: Ref<Str>,
    /// A Rust module has none.
    pub file: Option<Ref<Str>>,
    /// A package's `__path__`.
    locations: Option<V>,
    is_initializing: Cell<bool>,
    real: Field<Option<V>>,
}

#[object(LOADER)]
struct Loader {
    spec: Ref<Spec>,
}

impl Spec {
    pub fn new(name: &Str, file: Option<Ref<Str>>, locations: Option<V>) -> Ref<Spec> {
        let (is_initializing, real) = Default::default();
        Ref::new(Spec { header: Header::new(), name: name.to_exact(), file, locations, is_initializing, real })
    }

    pub fn loader(&self) -> V {
        Ref::new(Loader { header: Header::new(), spec: self.to_ref() }).into()
    }

    /// Sets the attributes that importing gives a module.
    pub fn attach(&self, module: &Module) -> R<()> {
        let globals = module.dict();
        globals.set_str(name!("__package__"), self.parent());
        globals.set_str(name!("__loader__"), self.loader());
        globals.set_str(name!("__spec__"), self);
        self.locations.iter().for_each(|locations| globals.set_str(name!("__path__"), locations));
        if let Some(file) = &self.file {
            globals.set_str(name!("__file__"), file.clone());
            globals.set_str(name!("__cached__"), V::NONE);
        }
        if machinery::is_loaded() { replace_stand_ins(&globals) } else { Ok(()) }
    }

    pub fn initializing(&self, run: impl FnOnce() -> R<()>) -> R<()> {
        let mark = |is_initializing: bool| {
            self.is_initializing.set(is_initializing);
            self.real.get().map_or(Ok(()), |real| ops::set_attr(&real, name!("_initializing"), is_initializing.into()))
        };
        mark(true)?;
        let outcome = run();
        mark(false).and(outcome)
    }

    fn parent(&self) -> Ref<Str> {
        let dot = self.name.bytes().iter().rposition(|&byte| byte == b'.');
        if self.locations.is_some() { self.name.clone() } else { self.name.slice_bytes(0..dot.unwrap_or(0)) }
    }

    fn origin(&self) -> V {
        self.file.clone().map_or_else(|| "built-in".into(), V::from)
    }

    fn real(&self) -> R<V> {
        let machinery = machinery::load()?;
        if let Some(real) = self.real.get() {
            return Ok(real);
        }
        let loader = match &self.file {
            Some(file) => ops::call_method(&machinery.external, name!("SourceFileLoader"), args![self.name, file])?,
            None => ops::get_attr(&machinery.core, name!("BuiltinImporter"))?,
        };
        let real = ops::call_method(&machinery.core, name!("ModuleSpec"), args![self.name, loader])?;
        ops::set_attr(&real, name!("origin"), self.origin())?;
        ops::set_attr(&real, name!("submodule_search_locations"), self.locations.clone().into())?;
        ops::set_attr(&real, name!("_set_fileattr"), self.file.is_some().into())?;
        ops::set_attr(&real, name!("_initializing"), self.is_initializing.get().into())?;
        self.real.set(real.clone());
        Ok(real)
    }
}

pub fn replace_stand_ins(globals: &Dict) -> R<()> {
    if let Some(spec) = globals.get_str(name!("__spec__")).as_ref().and_then(V::downcast::<Spec>) {
        globals.set_str(name!("__spec__"), spec.real()?);
    }
    if let Some(loader) = globals.get_str(name!("__loader__")).as_ref().and_then(V::downcast::<Loader>) {
        globals.set_str(name!("__loader__"), loader.real()?);
    }
    Ok(())
}

#[builtins]
impl Spec {
    fn __getattribute__(&self, name: AttrName) -> R<V> {
        Ok(match name.bytes() {
            _ if self.real.get().is_some() => ops::get_attr(&self.real()?, &name)?,
            b"name" => self.name.clone().into(),
            b"parent" => self.parent().into(),
            b"origin" => self.origin(),
            b"has_location" => self.file.is_some().into(),
            b"submodule_search_locations" => self.locations.clone().into(),
            b"_initializing" => self.is_initializing.get().into(),
            _ => ops::get_attr(&self.real()?, &name)?,
        })
    }

    fn __setattr__(&self, name: AttrName, value: V) -> R<()> {
        ops::set_attr(&self.real()?, &name, value)
    }

    fn __repr__(&self) -> R<Ref<Str>> {
        ops::repr(&self.real()?)
    }

    fn __eq__(&self, other: &V) -> R<bool> {
        ops::equals(&self.real()?, other)
    }
}

impl Loader {
    fn real(&self) -> R<V> {
        ops::get_attr(&self.spec.real()?, name!("loader"))
    }
}

#[builtins]
impl Loader {
    fn __getattribute__(&self, name: AttrName) -> R<V> {
        ops::get_attr(&self.real()?, &name)
    }

    fn __repr__(&self) -> R<Ref<Str>> {
        ops::repr(&self.real()?)
    }

    fn __eq__(&self, other: &V) -> R<bool> {
        ops::equals(&self.real()?, other)
    }
}
