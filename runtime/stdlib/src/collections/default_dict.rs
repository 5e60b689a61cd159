//! `collections.defaultdict`.

use brevi_runtime::class::storage;
use brevi_runtime::objects::dict::DICT;
use brevi_runtime::objects::protocol::Shared;
use brevi_runtime::objects::sequence;
use brevi_runtime::{
    Args, BinaryOp, ClassDef, Dict, Kind, Object, R, Tuple, V, args, bail, binary_operators, builtins, error, name, ops,
};

pub static DEFAULT_DICT: ClassDef = ClassDef::of::<Dict>("collections.defaultdict")
    .bases(&[&DICT])
    .subclassable()
    .members(&["default_factory"])
    .builtins(&[DefaultDict::BUILTINS, DefaultDict::OPERATORS, Shared::GENERIC]);

const FACTORY: usize = 0;

struct DefaultDict;

fn check(this: &V) -> R<&Dict> {
    let dict = this.downcast::<Dict>().filter(|dict| std::ptr::eq(dict.class().def(), &DEFAULT_DICT));
    dict.ok_or_else(|| {
        error!(
            TypeError,
            "descriptor requires a 'collections.defaultdict' object but received a '{}'",
            this.class_name()
        )
    })
}

fn factory(this: &V) -> R<V> {
    check(this).map(|dict| storage::member(dict, FACTORY))
}

fn merged(_: BinaryOp, left: &V, right: &V) -> R<V> {
    if left.kind() != Kind::Dict || right.kind() != Kind::Dict {
        return Ok(V::NOT_IMPLEMENTED);
    }
    let model = if left.class().is_subclass(DEFAULT_DICT.class()) { left } else { right };
    let result = ops::call(&model.class().borrowed(), args![factory(model)?, left])?;
    check(&result)?.merge(right)?;
    Ok(result)
}

binary_operators!(DefaultDict, merged; Or __or__ __ror__);

#[builtins]
impl DefaultDict {
    fn __init__(this: &V, args: Args) -> R<()> {
        let (factory, rest) = args.split_first().map_or((V::NONE, args), |(factory, rest)| (factory.clone(), rest));
        if !factory.is_none() && !ops::is_callable(&factory) {
            bail!(TypeError, "first argument must be callable or None");
        }
        storage::set_member(check(this)?, FACTORY, factory);
        check(this)?.update_from_args(rest, "dict")
    }

    fn __missing__(this: &V, key: &V) -> R<V> {
        let value = ops::call(&factory(this)?.non_none().ok_or_else(|| error::key_error(key))?, &[])?;
        match this.downcast::<Dict>().filter(|dict| dict.class().is(&DEFAULT_DICT)) {
            Some(dict) => dict.set(key, value.clone())?,
            None => ops::set_item(this, key, value.clone())?,
        }
        Ok(value)
    }

    fn __repr__(this: &V) -> R<V> {
        let (items, factory) = (check(this)?.repr()?, factory(this)?);
        let factory = sequence::show_once(&factory, "...", || ops::repr(&factory))?;
        Ok(format!("{}({factory}, {items})", this.class().name()).into())
    }

    #[name("copy")]
    #[name("__copy__")]
    fn copy(this: &V) -> R<V> {
        ops::call(&this.class().borrowed(), args![factory(this)?, this])
    }

    fn __reduce__(this: &V) -> R<V> {
        let arguments = Tuple::from_exact(factory(this)?.non_none().into_iter());
        Ok((this.class(), arguments, (), (), ops::iter(&ops::call_method(this, name!("items"), &[])?)?).into())
    }
}
