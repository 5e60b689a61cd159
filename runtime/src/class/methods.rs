//! The attributes of `type`.

use super::{Class, ClassFlags, TYPE, create};
use crate::objects::mapping_proxy::MappingProxy;
use crate::objects::union;
use crate::{Args, Dict, List, Object, R, Ref, Str, Tuple, V, bail, builtins, error, name, ops};

impl Class {
    pub(crate) fn check_mutable(&self, attribute: impl std::fmt::Display) -> R<()> {
        if self.is_builtin() {
            bail!(TypeError, "cannot set '{attribute}' attribute of immutable type '{}'", self.display_name());
        }
        Ok(())
    }

    fn check_assignment(&self, attribute: &str, value: Option<V>) -> R<V> {
        self.check_mutable(attribute)?;
        value.ok_or_else(|| {
            error!(TypeError, "cannot delete '{attribute}' attribute of immutable type '{}'", self.name())
        })
    }

    fn check_text(&self, attribute: &str, value: Option<V>) -> R<Ref<Str>> {
        self.check_assignment(attribute, value)?.into_ref().map_err(|value| {
            error!(TypeError, "can only assign string to {}.{attribute}, not '{}'", self.name(), value.class_name())
        })
    }

    fn assign_or_delete(&self, name: &Str, value: Option<V>) -> R<()> {
        self.check_mutable(name)?;
        match value {
            Some(value) => self.define(name, value),
            None if self.undefine(name) => {}
            None => bail!(AttributeError, "{name}"),
        }
        Ok(())
    }

    fn update_descendants(&self) -> R<()> {
        create::update_mro(self)?;
        self.subclasses().iter().try_for_each(|subclass| subclass.update_descendants())
    }
}

fn tuple_of(classes: Vec<Ref<Class>>) -> Ref<Tuple> {
    Tuple::from_exact(classes.into_iter().map(V::from))
}

#[builtins]
impl Class {
    fn __new__(class: &Class, args: Args) -> R<V> {
        fn argument<T: Object>(value: &V, position: usize) -> R<&T> {
            let (expected, given) = (T::DEF.name, value.class_name());
            value
                .downcast()
                .ok_or_else(|| error!(TypeError, "type.__new__() argument {position} must be {expected}, not {given}"))
        }
        let [name, bases, namespace] = args.positional() else {
            bail!(TypeError, "type.__new__() takes exactly 3 arguments ({} given)", args.positional().len());
        };
        create::new_class(
            class,
            argument(name, 1)?,
            argument(bases, 2)?,
            argument(namespace, 3)?,
            &args.keywords_dict(),
        )
    }

    fn __init__(&self, args: Args) -> R<()> {
        match args.positional().len() {
            1 if args.has_keywords() => bail!(TypeError, "type.__init__() takes no keyword arguments"),
            1 | 3 => Ok(()),
            _ => bail!(TypeError, "type.__init__() takes 1 or 3 arguments"),
        }
    }

    fn __call__(&self, args: Args) -> R<V> {
        ops::instantiate(self, args)
    }

    fn __repr__(&self) -> String {
        format!("<class '{}'>", self.full_name())
    }

    fn __getattribute__(&self, name: ops::AttrName) -> R<V> {
        ops::class_find_attr(self, &name)?.ok_or_else(|| ops::no_attribute(&self.borrowed(), &name))
    }

    fn __setattr__(&self, name: ops::AttrName, value: V) -> R<()> {
        ops::class_assign_attr(self, &name, Some(value))
    }

    fn __delattr__(&self, name: ops::AttrName) -> R<()> {
        ops::class_assign_attr(self, &name, None)
    }

    fn __prepare__(_class: &Class, _args: Args) -> Ref<Dict> {
        Dict::new()
    }

    fn __instancecheck__(&self, instance: &V) -> R<bool> {
        ops::is_real_instance(instance, &self.borrowed())
    }

    fn __subclasscheck__(&self, subclass: &V) -> R<bool> {
        ops::is_real_subclass(subclass, &self.borrowed())
    }

    fn __subclasses__(&self) -> Ref<List> {
        List::new(self.subclasses().into_iter().map(V::from).collect())
    }

    #[name("mro")]
    fn computed_mro(&self) -> R<Ref<List>> {
        Ok(List::new(create::linearize(self)?.into_iter().map(V::from).collect()))
    }

    fn __dir__(&self) -> R<Vec<V>> {
        let names = Dict::new();
        crate::objects::object::add_class_names(&self.borrowed(), &names)?;
        Ok(names.keys().collect())
    }

    fn __or__(this: &V, other: &V) -> R<V> {
        union::union(this, other)
    }

    fn __ror__(this: &V, other: &V) -> R<V> {
        union::union(other, this)
    }

    #[getter]
    fn __name__(&self) -> Ref<Str> {
        Str::intern(&self.name.borrow())
    }

    #[setter]
    fn set___name__(&self, value: Option<V>) -> R<()> {
        *self.name.borrow_mut() = create::checked_name(&*self.check_text("__name__", value)?)?.into();
        Ok(())
    }

    #[getter]
    fn __qualname__(&self) -> Ref<Str> {
        Str::new(&self.qualname.borrow())
    }

    #[setter]
    fn set___qualname__(&self, value: Option<V>) -> R<()> {
        *self.qualname.borrow_mut() = self.check_text("__qualname__", value)?.to_string().into();
        Ok(())
    }

    #[getter]
    fn __module__(&self) -> R<V> {
        self.module().ok_or_else(|| error!(AttributeError, "__module__"))
    }

    #[setter]
    fn set___module__(&self, value: Option<V>) -> R<()> {
        self.check_assignment("__module__", value).map(|value| self.define(name!("__module__"), value))
    }

    #[getter]
    fn __doc__(&self) -> R<V> {
        match self.dict().get_str(name!("__doc__")) {
            Some(doc) if !self.is_builtin() => ops::bind_to_class(&doc, self),
            _ => Ok(V::NONE),
        }
    }

    #[setter]
    fn set___doc__(&self, value: Option<V>) -> R<()> {
        self.check_assignment("__doc__", value).map(|value| self.define(name!("__doc__"), value))
    }

    #[getter]
    fn __text_signature__(&self) -> Option<&'static str> {
        // `inspect.signature` falls back on this one for any class without a constructor.
        self.is(&crate::objects::object::OBJECT).then_some("()")
    }

    #[getter]
    fn __dict__(&self) -> Ref<MappingProxy> {
        MappingProxy::new(self.dict().to_value())
    }

    #[getter]
    fn __mro__(&self) -> Option<Ref<Tuple>> {
        // It is empty while a metaclass's `mro` is first computing it.
        Some(tuple_of(self.mro())).filter(|mro| !mro.is_empty())
    }

    #[getter]
    fn __base__(&self) -> Option<Ref<Class>> {
        self.base()
    }

    #[getter]
    fn __bases__(&self) -> Ref<Tuple> {
        tuple_of(self.bases())
    }

    #[setter]
    fn set___bases__(&self, value: Option<V>) -> R<()> {
        let (value, name) = (self.check_assignment("__bases__", value)?, self.name());
        let Some(bases) = value.downcast::<Tuple>() else {
            bail!(TypeError, "can only assign tuple to {name}.__bases__, not {}", value.class_name());
        };
        if bases.is_empty() {
            bail!(TypeError, "can only assign non-empty tuple to {name}.__bases__, not ()");
        }
        let bases = create::classes(bases.items())?;
        if bases.iter().any(|base| base.is_subclass(self) || create::extends(base, self)) {
            bail!(TypeError, "a __bases__ item causes an inheritance cycle");
        }
        let (base, old_base) = (create::best_base(&bases)?.to_ref(), self.base().expect("only `object` has no base"));
        old_base.check_same_layout(&base, "__bases__")?;
        let old_bases = self.set_bases(bases);
        self.base.set(Some(base));
        self.update_descendants().inspect_err(|_| {
            self.set_bases(old_bases);
            self.base.set(Some(old_base));
            error::preserving(|| self.update_descendants().map_err(error::Raised::take).ok());
        })
    }

    #[getter]
    fn __abstractmethods__(&self) -> R<V> {
        let own = self.dict().get_str(name!("__abstractmethods__")).filter(|_| !self.is(&TYPE));
        own.ok_or_else(|| error!(AttributeError, "__abstractmethods__"))
    }

    #[setter]
    fn set___abstractmethods__(&self, value: Option<V>) -> R<()> {
        let is_abstract = value.as_ref().map_or(Ok(false), ops::truth)?;
        self.assign_or_delete(name!("__abstractmethods__"), value)?;
        self.set_flag(ClassFlags::ABSTRACT, is_abstract);
        Ok(())
    }

    #[getter]
    fn __annotations__(&self) -> R<V> {
        if self.is_builtin() {
            bail!(AttributeError, "type object '{}' has no attribute '__annotations__'", self.display_name());
        }
        if let Some(annotations) = self.dict().get_str(name!("__annotations__")) {
            return ops::bind_to_class(&annotations, self);
        }
        let annotations = Dict::new();
        self.define(name!("__annotations__"), annotations.clone());
        Ok(annotations.into())
    }

    #[setter]
    fn set___annotations__(&self, value: Option<V>) -> R<()> {
        self.assign_or_delete(name!("__annotations__"), value)
    }

    #[getter]
    fn __flags__(&self) -> u32 {
        const IMMUTABLE: u32 = 1 << 8;
        let private = ClassFlags::WEAKREFS | ClassFlags::UNHASHABLE;
        self.flags.get() & !private | if self.is_builtin() { IMMUTABLE } else { 0 }
    }

    #[getter]
    fn __basicsize__(&self) -> usize {
        self.def.size() + size_of::<V>() * usize::from(self.declared)
    }

    #[getter]
    fn __itemsize__(&self) -> usize {
        match self.def.kind() {
            crate::Kind::Tuple => size_of::<V>(),
            crate::Kind::Int => size_of::<u32>(),
            crate::Kind::Bytes => 1,
            _ => 0,
        }
    }

    #[getter]
    fn __dictoffset__(&self) -> i64 {
        -i64::from(self.has(ClassFlags::ATTRIBUTES))
    }

    #[getter]
    fn __weakrefoffset__(&self) -> usize {
        if self.has(ClassFlags::WEAKREFS) { self.def.size() } else { 0 }
    }
}

impl Class {
    /// Whether an instance of this class could be taken for one of `new`. `attribute` is what is being assigned.
    pub(crate) fn check_same_layout(&self, new: &Class, attribute: &str) -> R<()> {
        let slots = |class: &Class| -> Vec<(usize, usize)> {
            let values = class.mro().into_iter().flat_map(|class| class.dict().values().collect::<Vec<_>>());
            let mut slots: Vec<_> =
                values.filter_map(|value| value.downcast::<crate::objects::descriptor::Member>()?.key()).collect();
            slots.sort_unstable();
            slots
        };
        let is_same = self.def.has_layout_of(new.def)
            && self.declared == new.declared
            && [ClassFlags::ATTRIBUTES, ClassFlags::WEAKREFS].iter().all(|&flag| self.has(flag) == new.has(flag))
            && (self.declared == 0 || slots(self) == slots(new));
        if !is_same {
            let (new, old) = (new.display_name(), self.display_name());
            bail!(TypeError, "{attribute} assignment: '{new}' object layout differs from '{old}'");
        }
        Ok(())
    }
}
