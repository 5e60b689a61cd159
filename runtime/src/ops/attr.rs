//! Getting, setting and deleting attributes, with the descriptor protocol.

use crate::class::{Attributes, Hook, storage};
use crate::objects::descriptor::{Accessor, ClassMethod, Member, Property, StaticMethod};
use crate::objects::exception::classes::attribute_error;
use crate::{
    Args, Builtin, Catch, Class, FromArg, Kind, Method, Module, Object, Parameter, R, Raised, Ref, Special, Str, V,
    args, bail, error, exc,
};

/// A builtin's parameter that names an attribute. It is interned.
pub struct AttrName(Ref<Str>);

impl FromArg<'_> for AttrName {
    #[inline]
    fn from_arg(value: &V, _: Parameter) -> R<AttrName> {
        match value.downcast::<Str>() {
            Some(name) => Ok(AttrName(name.interned())),
            None => bail!(TypeError, "attribute name must be string, not '{}'", value.class_name()),
        }
    }
}

impl std::ops::Deref for AttrName {
    type Target = Str;

    fn deref(&self) -> &Str {
        &self.0
    }
}

pub fn get_attr(object: &V, name: &Str) -> R<V> {
    let found = lookup(object, &name.interned()).inspect_err(|raised| name_culprit(raised, object, name))?;
    found.ok_or_else(|| no_attribute(object, name))
}

/// Fills in `name` and `obj` of an `AttributeError` that a hook raised without them.
#[cold]
fn name_culprit(raised: &Raised, object: &V, name: &Str) {
    let exception = raised.exception();
    if raised.matches(&exc::AttributeError) && (0..2).all(|index| storage::member(&*exception, index).is_none()) {
        storage::set_member(&*exception, 0, name.to_value());
        storage::set_member(&*exception, 1, object.clone());
    }
}

/// As [`get_attr`], with `None` in place of an `AttributeError`.
pub fn find_attr(object: &V, name: &Str) -> R<Option<V>> {
    Ok(lookup(object, &name.interned()).or_catch(&exc::AttributeError)?.flatten())
}

/// `None` stands for the ordinary error, which is costly to make and often not wanted.
fn lookup(object: &V, name: &Str) -> R<Option<V>> {
    let found = match (object.class().get_hook(), object.downcast::<Class>()) {
        (Hook::Object, _) => object_find_attr(object, name),
        (Hook::Type, Some(class)) => class_find_attr(class, name),
        _ => super::call_special(Special::GetAttribute, args![object, name]),
    };
    if matches!(found, Ok(Some(_))) {
        return found;
    }
    let found = match (found, object.downcast::<Module>()) {
        (Ok(None), Some(module)) => module.find_dynamic_attr(name),
        (found, _) => found,
    };
    match object.class().special(Special::GetAttr) {
        Some(fallback) => match found.or_catch(&exc::AttributeError)?.flatten() {
            None => super::call_unbound(&fallback, args![object, name]).map(Some),
            found => Ok(found),
        },
        None => found,
    }
}

#[cold]
pub fn no_attribute(object: &V, name: &Str) -> Raised {
    let message = match (object.downcast::<Class>(), object.downcast::<Module>()) {
        (Some(class), _) => format!("type object '{}' has no attribute '{name}'", class.display_name()),
        (_, Some(module)) => module.describe_missing(name),
        _ => format!("'{}' object has no attribute '{name}'", object.class_name()),
    };
    attribute_error(&message, object, name)
}

pub fn is_data_descriptor(attribute: &V) -> bool {
    let class = attribute.class();
    attribute.kind() != Kind::Function
        && (class.special(Special::Set).is_some() || class.special(Special::Delete).is_some())
}

/// Whether it wins over an instance's own attribute when reading.
pub fn overrides_instance(attribute: &V) -> bool {
    is_data_descriptor(attribute) && attribute.class().special(Special::Get).is_some()
}

/// `object.__getattribute__`. `name` is interned.
pub fn object_find_attr(object: &V, name: &Str) -> R<Option<V>> {
    let inherited = object.class().lookup(name);
    if !inherited.as_ref().is_some_and(overrides_instance)
        && let Some(header) = object.header()
    {
        if header.shape().attributes() == Attributes::Dict {
            storage::reshape(header);
        }
        let own =
            object.downcast::<Class>().map_or_else(|| storage::get(header, name), |class| class.dict().get_str(name));
        if own.is_some() {
            return Ok(own);
        }
    }
    inherited.map(|attribute| bind(&attribute, object)).transpose()
}

/// `type.__getattribute__`. `name` is interned.
pub fn class_find_attr(class: &Class, name: &Str) -> R<Option<V>> {
    let inherited = class.class().lookup(name);
    if !inherited.as_ref().is_some_and(overrides_instance)
        && let Some(own) = class.lookup(name)
    {
        return bind_to_class(&own, class).map(Some);
    }
    inherited.map(|attribute| bind(&attribute, &class.borrowed())).transpose()
}

/// The function to call with `object` first, if that is what `object.name(...)` does. It runs no Python code.
pub fn find_method(object: &V, name: &Str) -> Option<V> {
    let class = object.class();
    let is_plain = class.get_hook() == Hook::Object && object.kind() != Kind::Class;
    let method = class.lookup(name).filter(|method| is_plain && super::takes_receiver(method))?;
    object.header().and_then(|header| storage::get(header, &name.interned())).is_none().then_some(method)
}

/// A bound method looked up on the class alone, as special methods are.
pub fn find_special(object: &V, name: &Str) -> R<Option<V>> {
    object.class().lookup(name).map(|method| bind(&method, object)).transpose()
}

/// What an attribute of the object's class becomes when it is read from the object.
#[inline]
pub fn bind(attribute: &V, instance: &V) -> R<V> {
    descriptor_get(attribute, Some(instance), instance.class())
}

/// What an attribute of a class becomes when it is read from that class.
#[inline]
pub fn bind_to_class(attribute: &V, class: &Class) -> R<V> {
    descriptor_get(attribute, None, class)
}

pub fn descriptor_get(attribute: &V, instance: Option<&V>, class: &Class) -> R<V> {
    match attribute.exact_kind() {
        Kind::Function => {
            return Ok(instance.map_or(attribute.clone(), |it| Method::new(attribute.clone(), it.clone()).into()));
        }
        Kind::Builtin => {
            return Ok(attribute.downcast::<Builtin>().expect("its kind says so").descriptor_get(instance, class));
        }
        Kind::Native | Kind::Instance => {}
        _ => return Ok(attribute.clone()),
    }
    // These are told apart here, and not left to `__get__`, because that cannot take `None` for an instance.
    if let Some(instance) = instance {
        if let Some(property) = attribute.exact::<Property>() {
            return property.get(instance);
        } else if let Some(member) = attribute.exact::<Member>() {
            return member.get(instance);
        } else if let Some(accessor) = attribute.exact::<Accessor>() {
            return accessor.get(instance);
        }
    }
    if let Some(method) = attribute.exact::<StaticMethod>() {
        return Ok(method.function());
    } else if let Some(method) = attribute.exact::<ClassMethod>() {
        return method.bind(class);
    }
    match attribute.class().special(Special::Get) {
        Some(get) => super::call_hook(&get, Args::new(args![attribute, instance.unwrap_or(&V::NONE), class])),
        None => Ok(attribute.clone()),
    }
}

pub fn set_attr(object: &V, name: &Str, value: V) -> R<()> {
    assign_attr(object, &name.interned(), Some(value))
}

pub fn delete_attr(object: &V, name: &Str) -> R<()> {
    assign_attr(object, &name.interned(), None)
}

fn assign_attr(object: &V, name: &Str, value: Option<V>) -> R<()> {
    match (object.class().set_hook(), object.downcast::<Class>(), value) {
        (Hook::Object, None, value) => object_assign_attr(object, name, value),
        (Hook::Type, Some(class), value) => class_assign_attr(class, name, value),
        (_, _, Some(value)) => super::call_special(Special::SetAttr, args![object, name, value]).map(drop),
        (_, _, None) => super::call_special(Special::DelAttr, args![object, name]).map(drop),
    }
}

fn descriptor_assign(descriptor: &V, instance: &V, value: Option<V>) -> R<()> {
    let (special, done) = match value {
        Some(value) => (Special::Set, super::call_special(Special::Set, args![descriptor, instance, value])?),
        None => (Special::Delete, super::call_special(Special::Delete, args![descriptor, instance])?),
    };
    done.map(drop).ok_or_else(|| error!(AttributeError, "{}", special.name()))
}

/// `object.__setattr__`, or `__delattr__` with no value. `name` is interned.
pub fn object_assign_attr(object: &V, name: &Str, value: Option<V>) -> R<()> {
    let inherited = object.class().lookup(name);
    if let Some(descriptor) = inherited.as_ref().filter(|attribute| is_data_descriptor(attribute)) {
        return descriptor_assign(descriptor, object, value);
    }
    let is_done = match (object.header(), value) {
        (Some(header), Some(value)) => storage::set(header, name, value),
        (Some(header), None) => storage::delete(header, name)?,
        (None, _) => false,
    };
    match () {
        () if is_done => Ok(()),
        () if inherited.is_some() && object.shape().attributes() == Attributes::None => {
            bail!(AttributeError, "'{}' object attribute '{name}' is read-only", object.class_name())
        }
        () => bail!(AttributeError, "'{}' object has no attribute '{name}'", object.class_name()),
    }
}

/// `type.__setattr__`, or `__delattr__` with no value. `name` is interned.
pub fn class_assign_attr(class: &Class, name: &Str, value: Option<V>) -> R<()> {
    class.check_mutable(name)?;
    match (class.class().lookup(name).filter(is_data_descriptor), value) {
        (Some(descriptor), value) => descriptor_assign(&descriptor, &class.borrowed(), value)?,
        (None, Some(value)) => class.define(name, value),
        (None, None) if class.undefine(name) => {}
        (None, None) => return Err(no_attribute(&class.borrowed(), name)),
    }
    Ok(())
}
