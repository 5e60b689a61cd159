//! `isinstance` and `issubclass`.

use crate::objects::union::Union;
use crate::stack::Depth;
use crate::{Class, R, Special, Tuple, V, args, bail, name};

pub fn is_instance(value: &V, classes: &V) -> R<bool> {
    if std::ptr::from_ref(value.class()) as u64 == classes.bits() {
        return Ok(true);
    }
    if classes.exact::<Class>().is_some() {
        return is_real_instance(value, classes);
    }
    check(value, classes, Special::InstanceCheck, is_instance, is_real_instance)
}

pub fn is_subclass(class: &V, classes: &V) -> R<bool> {
    if classes.exact::<Class>().is_some() {
        return is_real_subclass(class, classes);
    }
    check(class, classes, Special::SubclassCheck, is_subclass, is_real_subclass)
}

type Test = fn(&V, &V) -> R<bool>;

fn check(subject: &V, classes: &V, hook: Special, again: Test, otherwise: Test) -> R<bool> {
    let _depth =
        Depth::enter(if hook == Special::InstanceCheck { " in __instancecheck__" } else { " in __subclasscheck__" })?;
    let union = classes.downcast::<Union>().map(|union| &*union.alternatives);
    if let Some(alternatives) = union.or(classes.downcast::<Tuple>()) {
        return alternatives.items().iter().try_fold(false, |found, class| Ok(found || again(subject, class)?));
    }
    super::call_special(hook, args![classes, subject])?
        .map_or_else(|| otherwise(subject, classes), |verdict| super::truth(&verdict))
}

/// `type.__instancecheck__`, which also believes a `__class__` attribute.
pub fn is_real_instance(value: &V, class: &V) -> R<bool> {
    if let Some(class) = class.downcast::<Class>() {
        if value.class().is_subclass(class) {
            return Ok(true);
        }
        if value.class().traits().reports_own_class {
            return Ok(false);
        }
    } else if bases(class)?.is_none() {
        bail!(TypeError, "isinstance() arg 2 must be a type, a tuple of types, or a union");
    }
    super::find_attr(value, name!("__class__"))?.map_or(Ok(false), |claimed| derives(&claimed, class))
}

/// `type.__subclasscheck__`, for which anything with a tuple of `__bases__` is a class.
pub fn is_real_subclass(class: &V, ancestor: &V) -> R<bool> {
    if class.downcast::<Class>().is_none() && bases(class)?.is_none() {
        bail!(TypeError, "issubclass() arg 1 must be a class");
    }
    if ancestor.downcast::<Class>().is_none() && bases(ancestor)?.is_none() {
        bail!(TypeError, "issubclass() arg 2 must be a class, a tuple of classes, or a union");
    }
    derives(class, ancestor)
}

fn bases(class: &V) -> R<Option<crate::Ref<Tuple>>> {
    Ok(super::find_attr(class, name!("__bases__"))?.and_then(|bases| bases.into_ref().ok()))
}

fn derives(class: &V, ancestor: &V) -> R<bool> {
    if let (Some(class), Some(ancestor)) = (class.downcast::<Class>(), ancestor.downcast()) {
        return Ok(class.is_subclass(ancestor));
    }
    let _depth = Depth::enter(" in __issubclass__")?;
    let Some(bases) = bases(class)? else { return Ok(class.is(ancestor)) };
    bases.items().iter().try_fold(class.is(ancestor), |found, base| Ok(found || derives(base, ancestor)?))
}
