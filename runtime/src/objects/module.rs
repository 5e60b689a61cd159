//! `module`. Its attributes are always in a dict, which serves as the globals of its code.

use crate::class::storage;
use crate::identity::{self, Id};
use crate::ops::{self, AttrName};
use crate::{
    Args, Builtin, Class, ClassDef, Def, Dict, Header, Object, R, Ref, Str, V, args, builtins, error, name, object,
    system,
};

pub static MODULE: ClassDef =
    ClassDef::of::<Module>("module").subclassable().attributes().weakrefs().builtins(&[Module::BUILTINS]);

#[object(MODULE, Module)]
pub struct Module {
    #[untraced]
    id: Id,
}

impl Module {
    pub fn new(name: &Str) -> Ref<Module> {
        Module::with_dict(name, Dict::new())
    }

    pub fn with_dict(name: &Str, dict: Ref<Dict>) -> Ref<Module> {
        let module = Module::allocate(MODULE.class(), dict);
        module.__init__(name, None);
        module
    }

    fn allocate(class: &Class, dict: Ref<Dict>) -> Ref<Module> {
        let module = Ref::with_class(class, Module { header: Header::new(), id: Id::fresh() });
        storage::set_dict(&module.header, dict);
        module
    }

    #[inline(always)]
    pub fn id(&self) -> Id {
        self.id
    }

    pub fn dict(&self) -> Ref<Dict> {
        storage::existing_dict(&self.header).expect("a module always has a dict")
    }

    pub fn name(&self) -> Option<Ref<Str>> {
        self.dict().get_str(name!("__name__"))?.into_ref().ok()
    }

    pub fn add(&self, name: &str, value: impl Into<V>) {
        self.dict().set_str(&Str::intern(name), value);
    }

    /// Adds the functions of a `#[builtins]` block.
    pub fn add_functions(&self, defs: &'static [Def]) {
        let name = self.name().unwrap_or_else(Str::empty);
        self.dict().reserve(defs.len());
        defs.iter().for_each(|def| self.add(def.signature.name, Builtin::of_module(def, &name)));
    }

    pub fn add_classes(&self, defs: &[&'static ClassDef]) {
        defs.iter().map(|def| def.class()).for_each(|class| self.add(&class.name(), class));
    }

    /// What the module's own `__getattr__` gives, if it has one.
    pub(crate) fn find_dynamic_attr(&self, name: &Str) -> R<Option<V>> {
        self.dict().get_str(name!("__getattr__")).map(|hook| ops::call(&hook, args![name])).transpose()
    }

    /// Whether the module's body is still running.
    pub fn is_initializing(&self) -> bool {
        let flag = || {
            let spec = self.dict().get_str(name!("__spec__")).unwrap_or_default();
            ops::find_attr(&spec, name!("_initializing"))?.map_or(Ok(false), |flag| ops::truth(&flag))
        };
        flag().map_err(error::Raised::take).unwrap_or(false)
    }

    pub(crate) fn describe_missing(&self, attribute: &Str) -> String {
        match self.name() {
            None => format!("module has no attribute '{attribute}'"),
            Some(name) if self.is_initializing() => format!(
                "partially initialized module '{name}' has no attribute '{attribute}' (most likely due to a circular import)"
            ),
            Some(name) => format!("module '{name}' has no attribute '{attribute}'"),
        }
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        identity::forget(self.id);
    }
}

#[builtins]
impl Module {
    fn __new__(class: &Class, _args: Args) -> Ref<Module> {
        Module::allocate(class, Dict::new())
    }

    fn __init__(&self, #[keyword] name: &Str, doc: Option<V>) {
        let dict = self.dict();
        dict.set_str(name!("__name__"), name);
        dict.set_str(name!("__doc__"), doc);
        [name!("__package__"), name!("__loader__"), name!("__spec__")]
            .iter()
            .for_each(|key| dict.set_str(key, V::NONE));
    }

    fn __getattribute__(&self, name: AttrName) -> R<V> {
        let found = ops::object_find_attr(&self.borrowed(), &name)?;
        let found = if found.is_some() { found } else { self.find_dynamic_attr(&name)? };
        found.ok_or_else(|| ops::no_attribute(&self.borrowed(), &name))
    }

    fn __repr__(&self) -> R<V> {
        ops::call(&system::import_from("_frozen_importlib", "_module_repr")?, args![self])
    }

    fn __dir__(&self) -> R<V> {
        let dict = self.dict();
        dict.get_str(name!("__dir__"))
            .map_or_else(|| Ok(dict.keys().collect::<Vec<_>>().into()), |hook| ops::call(&hook, &[]))
    }

    #[getter]
    fn __annotations__(&self) -> V {
        self.dict().get_str(name!("__annotations__")).unwrap_or_else(|| {
            let annotations = Dict::new();
            self.add("__annotations__", annotations.clone());
            annotations.into()
        })
    }

    #[setter]
    fn set___annotations__(&self, value: Option<V>) -> R<()> {
        match value {
            Some(value) => self.add("__annotations__", value),
            None => drop(
                self.dict()
                    .remove_str(name!("__annotations__"))
                    .ok_or_else(|| error!(AttributeError, "__annotations__"))?,
            ),
        }
        Ok(())
    }
}
