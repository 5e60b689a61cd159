//! How `pickle` and `copy` take an ordinary object apart: `__reduce_ex__`, `__reduce__` and `__getstate__`.

use super::object::{Instance, OBJECT};
use crate::class::storage;
use crate::{
    Builtin, Dict, Kind, List, Object, R, Ref, Special, Str, Tuple, V, args, bail, builtins, error, name, ops, system,
};

#[builtins(PICKLING)]
impl Instance {
    fn __reduce__(this: &V) -> R<V> {
        reduce_in_python(this, 0)
    }

    fn __reduce_ex__(this: &V, protocol: i32) -> R<V> {
        match () {
            () if !is_inherited(this, name!("__reduce__")) => ops::call_method(this, name!("__reduce__"), &[]),
            () if protocol < 2 => reduce_in_python(this, protocol),
            () => reduce_to_new(this),
        }
    }

    fn __getstate__(this: &V) -> R<V> {
        state(this)
    }
}

/// Whether the object's class has the method from `object`.
fn is_inherited(object: &V, method: &Str) -> bool {
    object
        .class()
        .lookup(method)
        .is_none_or(|found| found.downcast::<Builtin>().is_some_and(|it| it.belongs_to(&OBJECT)))
}

fn reduce_in_python(object: &V, protocol: i32) -> R<V> {
    ops::call(&system::import_from("copyreg", "_reduce_ex")?, args![object, V::from(protocol)])
}

/// The form for protocol 2 and later, which rebuilds the object through `__new__`.
fn reduce_to_new(object: &V) -> R<V> {
    let (class, given) = (object.class(), new_arguments(object)?);
    let is_container = matches!(object.kind(), Kind::List | Kind::Dict);
    let hides_fields = object.kind() != Kind::Instance && !is_container && given.is_none();
    let cannot_be_made = object.kind() != Kind::Instance && class.inherits(Special::New, &OBJECT);
    let has_default_state = is_inherited(object, name!("__getstate__"));
    if cannot_be_made || (hides_fields && has_default_state) {
        bail!(TypeError, "cannot pickle '{}' object", class.display_name());
    }
    let (maker, arguments) = match given.unwrap_or_else(|| (Tuple::empty(), None)) {
        (positional, Some(keywords)) if !keywords.is_empty() => {
            ("__newobj_ex__", V::from((class, positional, keywords)))
        }
        (positional, _) => ("__newobj__", Tuple::from_array([class.to_value()]).concat(&positional).into()),
    };
    let state = ops::call_method(object, name!("__getstate__"), &[])?;
    let items = (object.kind() == Kind::List).then(|| ops::iter(object)).transpose()?;
    let pairs = (object.kind() == Kind::Dict).then(|| ops::iter(&ops::call_method(object, name!("items"), &[])?));
    Ok((system::import_from("copyreg", maker)?, arguments, state, items, pairs.transpose()?).into())
}

type NewArguments = (Ref<Tuple>, Option<Ref<Dict>>);

fn new_arguments(object: &V) -> R<Option<NewArguments>> {
    let ask = |name| ops::find_special(object, name)?.map(|method| ops::call(&method, &[])).transpose();
    let Some(both) = ask(name!("__getnewargs_ex__"))? else {
        let positional = ask(name!("__getnewargs__"))?.map(|it| expect(it, "__getnewargs__ should return a tuple"));
        return Ok(positional.transpose()?.map(|positional| (positional, None)));
    };
    let both: Ref<Tuple> = expect(both, "__getnewargs_ex__ should return a tuple")?;
    let [positional, keywords] = both.items() else {
        bail!(ValueError, "__getnewargs_ex__ should return a tuple of len 2, not {}", both.len());
    };
    let positional =
        expect(positional.clone(), "first item of the tuple returned by __getnewargs_ex__ must be a tuple")?;
    let keywords = expect(keywords.clone(), "second item of the tuple returned by __getnewargs_ex__ must be a dict")?;
    Ok(Some((positional, Some(keywords))))
}

fn expect<T: Object>(value: V, rule: &str) -> R<Ref<T>> {
    value.into_ref().map_err(|value| error!(TypeError, "{rule}, not '{}'", value.class_name()))
}

/// The attributes or `None`, paired with the slots if any are set.
fn state(object: &V) -> R<V> {
    let attributes = object.header().and_then(storage::dict).filter(|dict| !dict.is_empty()).map(|dict| dict.copy());
    let names = match object.class().dict().get_str(name!("__slotnames__")) {
        Some(names) => names,
        None if object.class().is_builtin() => V::NONE,
        None => ops::call(&system::import_from("copyreg", "_slotnames")?, args![object.class()])?,
    };
    let slots = Dict::new();
    if let Some(names) = names.non_none() {
        let names: Ref<List> = expect(names, "__slotnames__ should be a list or None")?;
        for name in names.iter() {
            let name: Ref<Str> = expect(name, "attribute name must be string")?;
            ops::find_attr(object, &name)?.into_iter().for_each(|value| slots.set_str(&name, value));
        }
    }
    Ok(if slots.is_empty() { attributes.into() } else { (attributes, slots).into() })
}
