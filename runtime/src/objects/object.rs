//! `object`.

use super::module::MODULE;
use crate::class::{Attributes, Hook, storage};
use crate::ops::{self, AttrName};
use crate::stack::Depth;
use crate::{
    Args, Class, ClassDef, ClassFlags, CompareOp, Dict, Header, Kind, Object, R, Ref, Special, Str, V, args, bail,
    builtins, name, object,
};

pub static OBJECT: ClassDef =
    ClassDef::of::<Instance>("object").subclassable().builtins(&[Instance::BUILTINS, Instance::PICKLING]);

#[object(OBJECT, Instance)]
pub struct Instance {}

/// `object.__new__`.
#[inline]
pub(crate) fn new_instance(class: &Class, args: Args<'_>) -> R<V> {
    if !args.values().is_empty() && !class.traits().has_init {
        bail!(TypeError, "{}() takes no arguments", class.display_name());
    }
    if class.has(ClassFlags::ABSTRACT) {
        let names = ops::collect(&ops::get_attr(&class.borrowed(), name!("__abstractmethods__"))?)?;
        let mut names = names.iter().map(|name| Ok(ops::str(name)?.to_string())).collect::<R<Vec<_>>>()?;
        names.sort();
        let s = if names.len() > 1 { "s" } else { "" };
        bail!(
            TypeError,
            "Can't instantiate abstract class {} with abstract method{s} {}",
            class.name(),
            names.join(", ")
        );
    }
    Ok(Ref::with_class(class, Instance { header: Header::new() }).into())
}

/// Adds what `dir` lists for a class and its ancestors.
pub(crate) fn add_class_names(class: &V, names: &Dict) -> R<()> {
    let _depth = Depth::enter(" in dir()")?;
    if let Some(namespace) = ops::find_attr(class, name!("__dict__"))? {
        names.merge(&namespace)?;
    }
    let bases = ops::find_attr(class, name!("__bases__"))?;
    bases.map_or(Ok(()), |bases| ops::for_each(&bases, |base| add_class_names(&base, names)))
}

/// `object.__setattr__` must not be a way around `type.__setattr__`.
fn check_not_class(this: &V, method: &str) -> R<()> {
    if this.kind() == Kind::Class {
        bail!(TypeError, "can't apply this {method} to {} object", this.class_name());
    }
    Ok(())
}

#[builtins]
impl Instance {
    fn __new__(class: &Class, args: Args) -> R<V> {
        if !args.values().is_empty() && !class.inherits(Special::New, &OBJECT) {
            bail!(TypeError, "object.__new__() takes exactly one argument (the type to instantiate)");
        }
        new_instance(class, args)
    }

    fn __init__(this: &V, args: Args) -> R<()> {
        let class = this.class();
        match () {
            () if args.values().is_empty() => Ok(()),
            () if !class.inherits(Special::Init, &OBJECT) => {
                bail!(TypeError, "object.__init__() takes exactly one argument (the instance to initialize)")
            }
            () if class.inherits(Special::New, &OBJECT) => {
                bail!(TypeError, "{}.__init__() takes exactly one argument (the instance to initialize)", class.name())
            }
            () => Ok(()),
        }
    }

    fn __repr__(this: &V) -> String {
        format!("<{} object at {:#x}>", this.class().full_name(), this.bits())
    }

    fn __str__(this: &V) -> R<V> {
        let _depth = Depth::enter(" while calling a Python object")?;
        Ok(ops::call_special(Special::Repr, args![this])?.unwrap_or_default())
    }

    fn __format__(this: &V, spec: &Str) -> R<Ref<Str>> {
        if !spec.is_empty() {
            bail!(TypeError, "unsupported format string passed to {}.__format__", this.class_name());
        }
        ops::str(this)
    }

    fn __hash__(this: &V) -> i64 {
        ops::hash_address(this.bits())
    }

    fn __eq__(this: &V, other: &V) -> V {
        if this.is(other) { V::TRUE } else { V::NOT_IMPLEMENTED }
    }

    fn __ne__(this: &V, other: &V) -> R<V> {
        let _depth = Depth::enter(" while calling a Python object")?;
        let is_equal = ops::call_special(Special::comparison(CompareOp::Eq).0, args![this, other])?.unwrap_or_default();
        Ok(if is_equal.is_not_implemented() { is_equal } else { V::bool(!ops::truth(&is_equal)?) })
    }

    #[name("__lt__")]
    #[name("__le__")]
    #[name("__gt__")]
    #[name("__ge__")]
    fn unordered(_this: &V, _other: &V) -> V {
        V::NOT_IMPLEMENTED
    }

    fn __getattribute__(this: &V, name: AttrName) -> R<V> {
        ops::object_find_attr(this, &name)?.ok_or_else(|| ops::no_attribute(this, &name))
    }

    fn __setattr__(this: &V, name: AttrName, value: V) -> R<()> {
        check_not_class(this, "__setattr__")?;
        ops::object_assign_attr(this, &name, Some(value))
    }

    fn __delattr__(this: &V, name: AttrName) -> R<()> {
        check_not_class(this, "__delattr__")?;
        ops::object_assign_attr(this, &name, None)
    }

    fn __init_subclass__(class: &Class, args: Args) -> R<()> {
        match args.only_positional(&format!("{}.__init_subclass__", class.qualname()))?.len() {
            0 => Ok(()),
            given => bail!(TypeError, "{}.__init_subclass__() takes no arguments ({given} given)", class.qualname()),
        }
    }

    fn __subclasshook__(_class: &Class, _args: Args) -> V {
        V::NOT_IMPLEMENTED
    }

    fn __dir__(this: &V) -> R<Vec<V>> {
        let own = ops::find_attr(this, name!("__dict__"))?.and_then(|own| own.into_ref::<Dict>().ok());
        let names = own.map_or_else(Dict::new, |own| own.copy());
        if let Some(class) = ops::find_attr(this, name!("__class__"))? {
            add_class_names(&class, &names)?;
        }
        Ok(names.keys().collect())
    }

    fn __sizeof__(this: &V) -> usize {
        this.header().map_or(size_of::<V>(), crate::heap::capacity)
    }

    #[getter]
    fn __class__(this: &V) -> &Class {
        this.class()
    }

    #[setter]
    fn set___class__(this: &V, value: Option<&V>) -> R<()> {
        let Some(value) = value else { bail!(TypeError, "can't delete __class__ attribute") };
        let Some(new) = value.downcast::<Class>() else {
            bail!(TypeError, "__class__ must be set to a class, not '{}' object", value.class_name());
        };
        let is_mutable = |class: &Class| !class.is_builtin() || class.is(&MODULE);
        let Some(header) = this.header().filter(|_| is_mutable(this.class()) && is_mutable(new)) else {
            bail!(TypeError, "__class__ assignment only supported for mutable types or ModuleType subclasses");
        };
        this.class().check_same_layout(new, "__class__")?;
        storage::dict(header);
        // SAFETY: an instance of a derived class owns a reference to it, which it gives up here.
        let old = (header.exact_kind() == Kind::Instance).then(|| unsafe { V::from_bits(header.shape().class_word()) });
        let has_dict = header.shape().attributes() == Attributes::Dict;
        header.set_shape(if has_dict { new.dict_shape() } else { new.instance_shape() });
        header.set_exact_kind(header.shape().exact_kind());
        if header.exact_kind() == Kind::Instance {
            new.header.retain();
        }
        let changes_lookups = this.kind() == Kind::Class || new.special(Special::Get).is_some();
        if changes_lookups || (this.kind() == Kind::Module && new.get_hook() == Hook::Custom) {
            OBJECT.class().changed();
        }
        drop(old);
        Ok(())
    }
}
