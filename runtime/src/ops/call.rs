//! Calling things.

use crate::class::TYPE;
use crate::objects::object;
use crate::stack::Depth;
use crate::{Args, Builtin, Class, Dict, Function, Kind, Method, Object, R, Special, Str, Tuple, V, bail, name};

#[inline]
pub fn call(callee: &V, args: &[V]) -> R<V> {
    call_with(callee, Args::new(args))
}

#[inline]
pub fn call_with(callee: &V, args: Args<'_>) -> R<V> {
    if let Some(function) = callee.downcast::<Function>() {
        function.call(args)
    } else if let Some(builtin) = callee.downcast::<Builtin>() {
        builtin.call(args)
    } else {
        call_other(callee, args)
    }
}

#[inline(never)]
fn call_other(callee: &V, args: Args<'_>) -> R<V> {
    if let Some(method) = callee.downcast::<Method>() {
        return args.prepended(&method.receiver, |args| call_with(&method.function, args));
    }
    if let Some(class) = callee.exact::<Class>() {
        return instantiate(class, args);
    }
    let Some(method) = callee.class().special(Special::Call) else {
        bail!(TypeError, "'{}' object is not callable", callee.class_name());
    };
    let _depth = Depth::enter(" while calling a Python object")?;
    args.prepended(callee, |args| call_unbound_with(&method, args))
}

/// Calls what a class supplies for a protocol. Anything but a function may come straight back to the same protocol
/// with no frame in between, so it counts toward the recursion limit here.
#[inline]
pub(crate) fn call_hook(hook: &V, args: Args<'_>) -> R<V> {
    if let Some(function) = hook.downcast::<Function>() {
        return function.call(args);
    }
    let _depth = Depth::enter(" while calling a Python object")?;
    call_with(hook, args)
}

pub fn is_callable(value: &V) -> bool {
    value.class().special(Special::Call).is_some()
}

/// `callee(*args, **keywords)`.
pub fn call_with_dict(callee: &V, args: &[V], keywords: &Dict) -> R<V> {
    if keywords.is_empty() {
        return call(callee, args);
    }
    let names = Tuple::from_vec(keywords.keys().collect());
    if names.items().iter().any(|name| name.kind() != Kind::Str) {
        bail!(TypeError, "keywords must be strings");
    }
    let values: smallvec::SmallVec<[V; 8]> = args.iter().cloned().chain(keywords.values()).collect();
    call_with(callee, Args::with_names(&values, Some(&names)))
}

/// Whether finding this on a class and calling it is the same as calling it with the instance first.
#[inline(always)]
pub fn takes_receiver(attribute: &V) -> bool {
    attribute.kind() == Kind::Function || attribute.downcast().is_some_and(Builtin::is_unbound_method)
}

/// Calls something found on the class of `args[0]`, as a method of that object.
#[inline(always)]
pub fn call_unbound(method: &V, args: &[V]) -> R<V> {
    call_unbound_with(method, Args::new(args))
}

#[inline(always)]
pub fn call_unbound_with(method: &V, args: Args<'_>) -> R<V> {
    match (method.downcast::<Builtin>(), method.downcast::<Function>()) {
        (Some(builtin), _) if builtin.is_unbound_method() => builtin.def.invoke(args),
        (_, Some(function)) => function.call(args),
        _ => bind_and_call(method, args),
    }
}

#[cold]
fn bind_and_call(method: &V, args: Args<'_>) -> R<V> {
    let (receiver, rest) = args.split_first().expect("a method has a receiver");
    match super::bind(method, receiver)? {
        bound if bound.downcast::<Method>().is_some_and(|bound| bound.function.kind() == Kind::Function) => {
            call_with(&bound, rest)
        }
        bound => call_hook(&bound, rest),
    }
}

/// Calls a special method of `args[0]`, if its class has it.
#[inline]
pub fn call_special(special: Special, args: &[V]) -> R<Option<V>> {
    args[0].class().special(special).map(|method| call_unbound(&method, args)).transpose()
}

/// `object.name(*args)`.
pub fn call_method(object: &V, name: &Str, args: &[V]) -> R<V> {
    match super::find_method(object, name) {
        Some(method) => Args::new(args).prepended(object, |args| call_with(&method, args)),
        None => call(&super::get_attr(object, name)?, args),
    }
}

/// `type.__call__`.
pub fn instantiate(class: &Class, args: Args<'_>) -> R<V> {
    if class.is(&TYPE) {
        match args.values() {
            [_] if args.has_keywords() => bail!(TypeError, "type() takes no keyword arguments"),
            [value] => return Ok(value.class().to_value()),
            _ if args.positional().len() != 3 => bail!(TypeError, "type() takes 1 or 3 arguments"),
            _ => {}
        }
    }
    let traits = class.traits();
    let instance = match traits.native_new {
        _ if traits.has_plain_new => object::new_instance(class, args)?,
        Some(new) => args.prepended(&class.borrowed(), |args| new.invoke(args))?,
        None => {
            let new = super::bind_to_class(&class.special(Special::New).unwrap_or_default(), class)?;
            args.prepended(&class.borrowed(), |args| call_hook(&new, args))?
        }
    };
    let made = instance.class();
    if made.traits().has_init && made.is_subclass(class) {
        let init = made.special(Special::Init).unwrap_or_default();
        check_init_result(&args.prepended(&instance, |args| call_unbound_with(&init, args))?)?;
    }
    Ok(instance)
}

#[inline]
pub(crate) fn check_init_result(result: &V) -> R<()> {
    if !result.is_none() {
        bail!(TypeError, "__init__() should return None, not '{}'", result.class_name());
    }
    Ok(())
}

/// How an error about a call's arguments names the callee: `module.f()`.
pub fn callee_name(callee: &V) -> R<String> {
    let Some(qualname) = super::find_attr(callee, name!("__qualname__"))? else {
        return Ok(super::str(callee)?.to_string());
    };
    let module = super::find_attr(callee, name!("__module__"))?.and_then(V::non_none);
    let module = module.map(|module| super::str(&module)).transpose()?.filter(|module| module.bytes() != b"builtins");
    Ok(format!("{}{}()", module.map(|module| format!("{module}.")).unwrap_or_default(), super::str(&qualname)?))
}
