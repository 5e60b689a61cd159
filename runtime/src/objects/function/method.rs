//! `method`: a callable with its first argument.

use crate::ops::{self, AttrName};
use crate::{Args, Class, ClassDef, Header, Object, R, Ref, V, bail, builtins, name, object, system};

pub static METHOD: ClassDef = ClassDef::of::<Method>("method").weakrefs().builtins(&[Method::BUILTINS]);

#[object(METHOD, Method)]
pub struct Method {
    pub function: V,
    pub receiver: V,
}

impl Method {
    #[inline]
    pub fn new(function: V, receiver: V) -> Ref<Method> {
        Ref::new(Method { header: Header::new(), function, receiver })
    }
}

#[builtins]
impl Method {
    fn __new__(_class: &Class, function: V, instance: V) -> R<Ref<Method>> {
        if !ops::is_callable(&function) {
            bail!(TypeError, "first argument must be callable");
        }
        if instance.is_none() {
            bail!(TypeError, "instance must not be None");
        }
        Ok(Method::new(function, instance))
    }

    fn __call__(this: &V, args: Args) -> R<V> {
        ops::call_with(this, args)
    }

    fn __getattribute__(&self, name: AttrName) -> R<V> {
        ops::object_find_attr(&self.borrowed(), &name)?.map_or_else(|| ops::get_attr(&self.function, &name), Ok)
    }

    fn __eq__(&self, other: &V) -> R<V> {
        let Some(other) = other.downcast::<Method>() else { return Ok(V::NOT_IMPLEMENTED) };
        Ok(V::bool(ops::equals(&self.function, &other.function)? && self.receiver.is(&other.receiver)))
    }

    fn __hash__(&self) -> R<i64> {
        Ok(ops::finish_hash(ops::hash_address(self.receiver.bits()) ^ ops::hash(&self.function)?))
    }

    fn __repr__(&self) -> R<String> {
        let name = ops::find_attr(&self.function, name!("__qualname__"))?;
        let name = if name.is_some() { name } else { ops::find_attr(&self.function, name!("__name__"))? };
        let name =
            name.and_then(|name| name.into_ref::<crate::Str>().ok()).map_or("?".to_owned(), |name| name.to_string());
        Ok(format!("<bound method {name} of {}>", ops::repr(&self.receiver)?))
    }

    fn __reduce__(&self) -> R<V> {
        Ok((system::builtin(name!("getattr"))?, (&self.receiver, ops::get_attr(&self.function, name!("__name__"))?))
            .into())
    }

    #[getter]
    fn __func__(&self) -> &V {
        &self.function
    }

    #[getter]
    fn __self__(&self) -> &V {
        &self.receiver
    }

    #[getter]
    fn __doc__(&self) -> R<V> {
        ops::get_attr(&self.function, name!("__doc__"))
    }
}
