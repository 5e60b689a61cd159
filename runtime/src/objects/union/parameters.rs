//! The type variables in the arguments of an alias or a union, and their substitution, by `typing`'s protocol.

use crate::{Kind, Object, R, Ref, Special, Tuple, V, args, bail, name, ops};

/// A tuple as it is, and anything else as a tuple of one.
pub fn as_tuple(value: &V) -> Ref<Tuple> {
    value.clone().into_ref().unwrap_or_else(|value| Tuple::from_array([value]))
}

fn nested_parameters(argument: &V) -> R<Ref<Tuple>> {
    Ok(ops::find_attr(argument, name!("__parameters__"))?
        .and_then(|it| it.into_ref().ok())
        .unwrap_or_else(Tuple::empty))
}

/// The distinct type variables, in order of appearance.
pub fn collect(arguments: &Tuple) -> R<Vec<V>> {
    let mut parameters = Vec::<V>::new();
    for argument in arguments.items().iter().filter(|argument| argument.kind() != Kind::Class) {
        let is_variable = ops::find_attr(argument, name!("__typing_subst__"))?.is_some();
        let found = if is_variable { Tuple::from_array([argument.clone()]) } else { nested_parameters(argument)? };
        for parameter in found.items() {
            if !parameters.iter().any(|known| known.is(parameter)) {
                parameters.push(parameter.clone());
            }
        }
    }
    Ok(parameters)
}

/// The subscript's items, with each `*tuple[a, b]` of fixed length spread out.
fn spread(subscript: &V) -> R<Ref<Tuple>> {
    let mut items = Vec::new();
    for item in as_tuple(subscript).items() {
        let unpacked = match item.kind() {
            Kind::Class => None,
            _ => ops::find_attr(item, name!("__typing_unpacked_tuple_args__"))?,
        };
        match unpacked.as_ref().and_then(V::downcast).map(Tuple::items) {
            Some(inner) if !inner.last().is_some_and(|last| last.is(&V::ELLIPSIS)) => items.extend_from_slice(inner),
            _ => items.push(item.clone()),
        }
    }
    Ok(Tuple::from_vec(items))
}

/// The arguments of `generic[subscript]`, given those of `generic`.
pub fn substitute(generic: &V, arguments: &Tuple, subscript: &V) -> R<Vec<V>> {
    let parameters = collect(arguments)?;
    if parameters.is_empty() {
        bail!(TypeError, "{} is not a generic class", ops::repr(generic)?);
    }
    let mut given = spread(subscript)?;
    for parameter in &parameters {
        if let Some(prepare) = ops::find_attr(parameter, name!("__typing_prepare_subst__"))?.and_then(V::non_none) {
            given = as_tuple(&ops::call(&prepare, args![generic, given])?);
        }
    }
    let (actual, expected) = (given.len(), parameters.len());
    if actual != expected {
        let (amount, generic) = (if actual > expected { "many" } else { "few" }, ops::repr(generic)?);
        bail!(TypeError, "Too {amount} arguments for {generic}; actual {actual}, expected {expected}");
    }
    let value_of = |variable: &V| parameters.iter().position(|it| it.is(variable)).map(|at| &given.items()[at]);
    let mut results = Vec::new();
    for argument in arguments.items() {
        if argument.kind() == Kind::Class {
            results.push(argument.clone());
            continue;
        }
        let is_unpacked = ops::find_attr(argument, name!("__typing_is_unpacked_typevartuple__"))?;
        let result = match ops::find_attr(argument, name!("__typing_subst__"))?.zip(value_of(argument)) {
            Some((substitute, value)) => ops::call(&substitute, args![value])?,
            None => substitute_within(argument, value_of)?,
        };
        match result.downcast::<Tuple>() {
            Some(several) if ops::truth(&is_unpacked.into())? => results.extend_from_slice(several.items()),
            _ => results.push(result),
        }
    }
    Ok(results)
}

/// Subscripts an argument that is itself generic.
fn substitute_within<'a>(argument: &V, value_of: impl Fn(&V) -> Option<&'a V>) -> R<V> {
    let (parameters, mut values) = (nested_parameters(argument)?, Vec::new());
    if parameters.is_empty() {
        return Ok(argument.clone());
    }
    for parameter in parameters.items() {
        let value = value_of(parameter).unwrap_or(parameter);
        // Only a `TypeVarTuple` is iterable.
        match value.downcast::<Tuple>().filter(|_| parameter.class().special(Special::Iter).is_some()) {
            Some(several) => values.extend_from_slice(several.items()),
            None => values.push(value.clone()),
        }
    }
    ops::get_item(argument, Tuple::from_vec(values).as_value())
}
