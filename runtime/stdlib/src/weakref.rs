//! `_weakref`.

use brevi_runtime::objects::weakref::{CALLABLE_PROXY, PROXY, WEAK_REF, WeakRef, references_to};
use brevi_runtime::{Dict, Module, Object, R, Ref, V, bail, builtins, ops};

pub fn init(module: &Module) -> R<()> {
    module.add_functions(Functions::BUILTINS);
    module.add_classes(&[&WEAK_REF, &PROXY, &CALLABLE_PROXY]);
    module.add("ref", WEAK_REF.class());
    Ok(())
}

struct Functions;

#[builtins]
impl Functions {
    fn proxy(object: &V, callback: Option<V>) -> R<Ref<WeakRef>> {
        WeakRef::shared(
            if ops::is_callable(object) { &CALLABLE_PROXY } else { &PROXY }.class(),
            object,
            callback.into(),
        )
    }

    fn getweakrefcount(object: &V) -> usize {
        references_to(object).len()
    }

    /// The shared reference and the shared proxy, then the others from the newest.
    fn getweakrefs(object: &V) -> Vec<V> {
        let mut references = references_to(object);
        references.reverse();
        references.sort_by_key(|reference| match reference.class() {
            class if !class.is_builtin() || !reference.callback.get().is_none() => 2,
            class => u8::from(!class.is(&WEAK_REF)),
        });
        references.into_iter().map(V::from).collect()
    }

    fn _remove_dead_weakref(dict: &Dict, key: &V) -> R<()> {
        let Some(position) = dict.find(ops::hash(key)?, key)? else { return Ok(()) };
        match dict.value_at(position).downcast::<WeakRef>() {
            None => bail!(TypeError, "not a weakref"),
            Some(reference) if reference.get().is_none() => drop(dict.remove_at(position)),
            Some(_) => {}
        }
        Ok(())
    }
}
