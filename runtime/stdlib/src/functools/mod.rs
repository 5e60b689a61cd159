//! `_functools`.

mod cache;
mod partial;

use brevi_runtime::objects::sequence;
use brevi_runtime::{
    Catch, ClassDef, CompareOp, Dict, Header, Module, R, Ref, Str, V, args, bail, builtins, error, exc, object, ops,
    rich_comparisons,
};

pub fn init(module: &Module) -> R<()> {
    module.add_functions(Functions::BUILTINS);
    module.add_classes(&[&partial::PARTIAL, &cache::CACHED]);
    Ok(())
}

/// The `repr` of an object that looks like the call that made it, or `cycle` from inside itself.
pub fn show_call(object: &V, callee: &str, cycle: &str, positional: &[V], keywords: &Dict) -> R<Ref<Str>> {
    let named = keywords.items().map(|(name, value)| (Some(name), value));
    let arguments = positional.iter().map(|value| (None, value.clone())).chain(named);
    sequence::show_once(object, cycle, || {
        sequence::show_with(&format!("{callee}("), arguments, ")", |(name, value), out| {
            if let Some(name) = name {
                out.extend_from_slice(ops::str(&name)?.bytes());
                out.push(b'=');
            }
            sequence::write_repr(&value, out)
        })
    })
}

struct Functions;

#[builtins]
impl Functions {
    fn reduce(function: &V, iterable: &V, initial: Option<V>) -> R<V> {
        let Some(iterator) = ops::iter(iterable).or_catch(&exc::TypeError)? else {
            bail!(TypeError, "reduce() arg 2 must support iteration");
        };
        let mut total = initial;
        while let Some(item) = ops::next(&iterator)? {
            total = Some(if let Some(total) = total { ops::call(function, &[total, item])? } else { item });
        }
        total.ok_or_else(|| error!(TypeError, "reduce() of empty iterable with no initial value"))
    }

    fn cmp_to_key(#[keyword] mycmp: V) -> Ref<Key> {
        Ref::new(Key { header: Header::new(), compare: mycmp, object: None })
    }
}

static KEY: ClassDef =
    ClassDef::of::<Key>("functools.KeyWrapper").unhashable().builtins(&[Key::BUILTINS, Key::COMPARISONS]);

/// Without an object, the key function. With one, the key that it gives.
#[object(KEY)]
struct Key {
    compare: V,
    object: Option<V>,
}

fn compare(op: CompareOp, left: &Key, right: &V) -> R<V> {
    let Some(right) = right.downcast::<Key>() else { bail!(TypeError, "other argument must be K instance") };
    let (Some(first), Some(second)) = (&left.object, &right.object) else { bail!(AttributeError, "object") };
    ops::compare(op, &ops::call(&left.compare, args![first, second])?, &V::int(0))
}

rich_comparisons!(Key, &Key, compare);

#[builtins]
impl Key {
    fn __call__(&self, #[keyword] obj: V) -> Ref<Key> {
        Ref::new(Key { header: Header::new(), compare: self.compare.clone(), object: Some(obj) })
    }

    #[getter]
    fn obj(&self) -> Option<V> {
        self.object.clone()
    }
}
