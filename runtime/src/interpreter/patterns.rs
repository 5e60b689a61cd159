//! The tests that `match` makes of its subject.

use crate::objects::object::OBJECT;
use crate::{Class, ClassFlags, Object, R, Ref, Set, Str, Tuple, V, args, bail, name, ops};

/// The subject's length if its class has the flag, or -1. A pattern that fits any length does not ask for it.
pub(super) fn len_if(subject: &V, flag: u32, measures: &V) -> R<V> {
    match subject.class().has(flag) {
        true if measures.is(&V::TRUE) => ops::len(subject).map(V::from),
        true => Ok(V::int(0)),
        false => Ok(V::int(-1)),
    }
}

pub(super) fn values_of(subject: &V, keys: &Tuple) -> R<Option<Ref<Tuple>>> {
    let (seen, absent) = (Set::new(), ops::call(&OBJECT.class().borrowed(), &[])?);
    let mut values = Vec::with_capacity(keys.len());
    for key in keys.items() {
        if seen.contains(key)? {
            bail!(ValueError, "mapping pattern checks duplicate key ({})", ops::repr(key)?);
        }
        seen.add(key)?;
        match ops::call_method(subject, name!("get"), args![key, absent])? {
            value if value.is(&absent) => return Ok(None),
            value => values.push(value),
        }
    }
    Ok(Some(Tuple::from_vec(values)))
}

pub(super) fn attributes_of(subject: &V, class: &V, positional: usize, keywords: &Tuple) -> R<Option<Ref<Tuple>>> {
    let Some(pattern) = class.downcast::<Class>() else { bail!(TypeError, "called match pattern must be a type") };
    if !ops::is_instance(subject, class)? {
        return Ok(None);
    }
    let declared = if positional > 0 { ops::find_attr(class, name!("__match_args__"))? } else { None };
    let matches_itself = positional > 0 && declared.is_none() && pattern.has(ClassFlags::MATCH_SELF);
    let declared = match &declared {
        None => &[][..],
        Some(declared) => match declared.exact::<Tuple>() {
            Some(declared) => declared.items(),
            None => {
                bail!(TypeError, "{}.__match_args__ must be a tuple (got {})", pattern.name(), declared.class_name())
            }
        },
    };
    let allowed = declared.len() + usize::from(matches_itself);
    if positional > allowed {
        let s = if allowed == 1 { "" } else { "s" };
        bail!(TypeError, "{}() accepts {allowed} positional sub-pattern{s} ({positional} given)", pattern.name());
    }
    let names = || declared.iter().take(positional).chain(keywords.items());
    let mut values = Vec::from_iter(matches_itself.then(|| subject.clone()));
    for (index, name) in names().enumerate() {
        let Some(text) = name.exact::<Str>() else {
            bail!(TypeError, "__match_args__ elements must be strings (got {})", name.class_name());
        };
        if ops::position(names().take(index), name)?.is_some() {
            bail!(TypeError, "{}() got multiple sub-patterns for attribute {}", pattern.name(), ops::repr(name)?);
        }
        let Some(value) = ops::find_attr(subject, text)? else { return Ok(None) };
        values.push(value);
    }
    Ok(Some(Tuple::from_vec(values)))
}
