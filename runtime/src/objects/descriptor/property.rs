//! `property`.

use crate::objects::object::OBJECT;
use crate::{Args, Class, ClassDef, Field, Header, Object, R, Ref, V, args, bail, builtins, name, object, ops};

pub static PROPERTY: ClassDef = ClassDef::of::<Property>("property")
    .subclassable()
    .builtins(&[Property::BUILTINS])
    .readonly(&["fget", "fset", "fdel"]);

/// A missing function is `None`.
#[object(PROPERTY)]
pub struct Property {
    getter: Field,
    setter: Field,
    deleter: Field,
    doc: Field,
    name: Field,
    has_getter_doc: std::cell::Cell<bool>,
}

impl Property {
    pub fn getter(&self) -> V {
        self.getter.get()
    }

    pub fn setter(&self) -> V {
        self.setter.get()
    }

    #[inline]
    pub fn get(&self, instance: &V) -> R<V> {
        self.call(&self.getter, "getter", args![instance])
    }

    fn call(&self, function: &Field, role: &str, args: &[V]) -> R<V> {
        if let Some(function) = function.get().non_none() {
            return ops::call_hook(&function, crate::Args::new(args));
        }
        let name = self.name.get().non_none().map(|name| ops::repr(&name)).transpose()?;
        let name = name.map(|name| format!("{name} ")).unwrap_or_default();
        bail!(AttributeError, "property {name}of '{}' object has no {role}", args[0].class().qualname())
    }

    /// A property of the same class, with the function at `index` replaced.
    fn with(&self, index: usize, function: &V) -> R<V> {
        let doc = if self.has_getter_doc.get() { V::NONE } else { self.doc.get() };
        let mut parts = [self.getter(), self.setter(), self.deleter.get(), doc];
        if !function.is_none() {
            parts[index] = function.clone();
        }
        let copy = ops::call(&self.class().borrowed(), &parts)?;
        copy.downcast::<Property>().inspect(|copy| copy.name.set(self.name.get()));
        Ok(copy)
    }
}

#[builtins]
impl Property {
    fn __new__(class: &Class, _args: Args) -> Ref<Property> {
        let (getter, setter, deleter, doc, name, has_getter_doc) = Default::default();
        Ref::with_class(class, Property { header: Header::new(), getter, setter, deleter, doc, name, has_getter_doc })
    }

    fn __init__(&self, #[keyword] fget: Option<V>, fset: Option<V>, fdel: Option<V>, doc: crate::Nullable<V>) -> R<()> {
        let replaced = [self.getter.replace(fget.into()), self.setter.replace(fset.into())];
        if replaced.iter().any(|function| !function.is_none()) {
            // Sites have looked through this property, in whichever classes hold it.
            OBJECT.class().changed();
        }
        self.deleter.set(fdel);
        self.has_getter_doc.set(doc.is_none() && !self.getter().is_none());
        let doc = if self.has_getter_doc.get() { ops::find_attr(&self.getter(), name!("__doc__"))? } else { doc };
        if self.has_getter_doc.get() && !self.is_exact() {
            return doc.map_or(Ok(()), |doc| ops::set_attr(&self.borrowed(), name!("__doc__"), doc));
        }
        self.doc.set(doc);
        Ok(())
    }

    fn __get__(&self, instance: &V, _class: Option<&V>) -> R<V> {
        if instance.is_none() { Ok(self.to_value()) } else { self.get(instance) }
    }

    fn __set__(&self, instance: &V, value: &V) -> R<()> {
        self.call(&self.setter, "setter", args![instance, value]).map(drop)
    }

    fn __delete__(&self, instance: &V) -> R<()> {
        self.call(&self.deleter, "deleter", args![instance]).map(drop)
    }

    fn __set_name__(&self, _owner: &V, name: V) {
        self.name.set(name);
    }

    #[name("getter")]
    fn with_getter(&self, function: &V) -> R<V> {
        self.with(0, function)
    }

    #[name("setter")]
    fn with_setter(&self, function: &V) -> R<V> {
        self.with(1, function)
    }

    #[name("deleter")]
    fn with_deleter(&self, function: &V) -> R<V> {
        self.with(2, function)
    }

    #[getter]
    fn fget(&self) -> V {
        self.getter()
    }

    #[getter]
    fn fset(&self) -> V {
        self.setter()
    }

    #[getter]
    fn fdel(&self) -> V {
        self.deleter.get()
    }

    #[getter]
    fn __doc__(&self) -> V {
        self.doc.get()
    }

    #[setter]
    fn set___doc__(&self, doc: Option<V>) {
        self.doc.set(doc);
    }

    #[getter]
    fn __isabstractmethod__(&self) -> R<bool> {
        [&self.getter, &self.setter, &self.deleter]
            .iter()
            .try_fold(false, |any, part| Ok(any || super::is_abstract(&part.get())?))
    }
}
