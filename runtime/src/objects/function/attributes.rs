//! The attributes of `function`.

use super::Method;
use crate::interpreter::Unit;
use crate::objects::code::constant_value;
use crate::{
    Args, Cell, Class, Code, Dict, Function, Kind, Nullable, Object, R, Ref, Str, Tuple, V, bail, builtins, error, ops,
};

fn expect<T: Object>(value: Option<V>, attribute: &str, kind: &str) -> R<Ref<T>> {
    value
        .and_then(|value| value.into_ref().ok())
        .ok_or_else(|| error!(TypeError, "{attribute} must be set to a {kind} object"))
}

#[builtins]
impl Function {
    fn __new__(
        _class: &Class,
        #[keyword] code: Ref<Code>,
        globals: Ref<Dict>,
        name: Nullable<&Str>,
        argdefs: Nullable<Ref<Tuple>>,
        closure: Nullable<Ref<Tuple>>,
    ) -> R<Ref<Function>> {
        let (closure, wanted) = (closure.unwrap_or_else(Tuple::empty), code.bytecode.captures.len());
        if closure.len() != wanted {
            bail!(ValueError, "{} requires closure of length {wanted}, not {}", code.bytecode.name, closure.len());
        }
        if let Some(other) = closure.items().iter().find(|item| item.downcast::<Cell>().is_none()) {
            bail!(TypeError, "arg 5 (closure) expected cell, found {}", other.class_name());
        }
        let function = Function::new(Unit::new(code, globals), closure);
        name.inspect(|&name| function.details().name.set(name));
        function.set_defaults(argdefs);
        Ok(function)
    }

    fn __call__(&self, args: Args) -> R<V> {
        self.call(args)
    }

    fn __get__(&self, instance: V, _class: Option<&V>) -> V {
        instance.non_none().map_or_else(|| self.to_value(), |instance| Method::new(self.to_value(), instance).into())
    }

    fn __repr__(&self) -> R<String> {
        Ok(format!("<function {} at {:#x}>", ops::str(&self.qualname())?, self.address()))
    }

    #[getter]
    fn __name__(&self) -> V {
        self.name()
    }

    #[setter]
    fn set___name__(&self, value: Option<V>) -> R<()> {
        expect::<Str>(value, "__name__", "string").map(|name| self.details().name.set(name))
    }

    #[getter]
    fn __qualname__(&self) -> V {
        self.qualname()
    }

    #[setter]
    fn set___qualname__(&self, value: Option<V>) -> R<()> {
        expect::<Str>(value, "__qualname__", "string").map(|name| self.details().qualname.set(name))
    }

    #[getter]
    fn __doc__(&self) -> Option<V> {
        self.detail(|details| &details.doc).or_else(|| self.code().bytecode.doc.as_ref().map(constant_value))
    }

    #[setter]
    fn set___doc__(&self, value: Option<V>) {
        self.details().doc.set(value);
    }

    #[getter]
    fn __module__(&self) -> V {
        self.detail(|details| &details.module).unwrap_or_else(|| self.unit.get().module.clone())
    }

    #[setter]
    fn set___module__(&self, value: Option<V>) {
        self.details().module.set(value);
    }

    #[getter]
    fn __code__(&self) -> Ref<Code> {
        self.code()
    }

    #[setter]
    fn set___code__(&self, value: Option<V>) -> R<()> {
        let code = expect::<Code>(value, "__code__", "code")?;
        let (own, new) = (self.closure.len(), code.bytecode.captures.len());
        if own != new {
            bail!(ValueError, "{}() requires a code object with {own} free vars, not {new}", ops::str(&self.name())?);
        }
        let (details, old) = (self.details(), self.unit.get());
        details.name.set(self.name());
        details.qualname.set(self.qualname());
        details.doc.set(self.__doc__());
        details.module.set(self.__module__());
        self.changed();
        self.unit.set(Unit::new(code, old.globals.clone()));
        details.retired.borrow_mut().extend(old.tiering.has_compiled_code().then_some(old));
        Ok(())
    }

    #[getter]
    fn __defaults__(&self) -> Option<Ref<Tuple>> {
        self.defaults()
    }

    #[setter]
    fn set___defaults__(&self, value: Nullable<V>) -> R<()> {
        value.map(|value| expect(Some(value), "__defaults__", "tuple")).transpose().map(|new| self.set_defaults(new))
    }

    #[getter]
    fn __kwdefaults__(&self) -> Option<Ref<Dict>> {
        self.keyword_defaults()
    }

    #[setter]
    fn set___kwdefaults__(&self, value: Nullable<V>) -> R<()> {
        value
            .map(|value| expect(Some(value), "__kwdefaults__", "dict"))
            .transpose()
            .map(|new| self.set_keyword_defaults(new))
    }

    #[getter]
    fn __annotations__(&self) -> R<V> {
        let held = self.details().annotations.get();
        if held.kind() == Kind::Dict {
            return Ok(held);
        }
        let annotations = Dict::new();
        let pairs = held.downcast().map_or(&[][..], Tuple::items).chunks_exact(2);
        pairs.into_iter().try_for_each(|pair| annotations.set(&pair[0], pair[1].clone()))?;
        self.set_annotations(annotations.to_value());
        Ok(annotations.into())
    }

    #[setter]
    fn set___annotations__(&self, value: Nullable<V>) -> R<()> {
        let annotations = value.map(|value| expect::<Dict>(Some(value), "__annotations__", "dict")).transpose()?;
        self.set_annotations(annotations.into());
        Ok(())
    }

    #[getter]
    fn __closure__(&self) -> Option<&Tuple> {
        (!self.closure.is_empty()).then_some(&self.closure)
    }

    #[getter]
    fn __globals__(&self) -> Ref<Dict> {
        self.unit.get().globals.clone()
    }

    #[getter]
    fn __builtins__(&self) -> Ref<Dict> {
        self.unit.get().builtins.clone()
    }
}
