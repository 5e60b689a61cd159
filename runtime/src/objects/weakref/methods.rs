//! The Python methods of `weakref.ref`.

use super::{WEAK_REF, WeakRef, references_to};
use crate::objects::protocol::Shared;
use crate::{Args, Class, CompareOp, Def, Object, R, Ref, Str, V, bail, builtins, error, name, ops, rich_comparisons};

pub(super) const METHODS: &[&[Def]] = &[WeakRef::BUILTINS, WeakRef::COMPARISONS, Shared::GENERIC];

impl WeakRef {
    /// As [`WeakRef::new`], but a builtin class has only one reference without a callback to each target.
    pub fn shared(class: &Class, target: &V, callback: V) -> R<Ref<WeakRef>> {
        let is_same = |other: &Ref<WeakRef>| std::ptr::eq(other.class(), class) && other.callback.get().is_none();
        let existing =
            (class.is_builtin() && callback.is_none()).then(|| references_to(target).into_iter().find(is_same));
        existing.flatten().map_or_else(|| WeakRef::new(class, target, callback), Ok)
    }

    /// `weakref.ref(target)`.
    pub fn to(target: &V) -> R<Ref<WeakRef>> {
        WeakRef::shared(WEAK_REF.class(), target, V::NONE)
    }
}

fn target_and_callback<'a>(args: &'a [V], method: &str) -> R<(&'a V, V)> {
    match args {
        [target] => Ok((target, V::NONE)),
        [target, callback] => Ok((target, callback.clone())),
        [] => bail!(TypeError, "{method} expected at least 1 argument, got 0"),
        _ => bail!(TypeError, "{method} expected at most 2 arguments, got {}", args.len()),
    }
}

fn compare(op: CompareOp, left: &WeakRef, right: &V) -> R<V> {
    let is_reference = right.class().is_subclass(WEAK_REF.class());
    let Some(right) = right.downcast::<WeakRef>().filter(|_| is_reference) else { return Ok(V::NOT_IMPLEMENTED) };
    match left.get().zip(right.get()) {
        Some((left, right)) => ops::compare(op, &left, &right),
        None => Ok(V::bool(std::ptr::eq(left, right) == (op == CompareOp::Eq))),
    }
}

rich_comparisons!(WeakRef, &WeakRef, compare; Eq __eq__ Ne __ne__);

#[builtins]
impl WeakRef {
    fn __new__(class: &Class, args: Args) -> R<Ref<WeakRef>> {
        let (target, callback) = target_and_callback(args.positional(), "__new__")?;
        WeakRef::shared(class, target, callback)
    }

    fn __init__(&self, args: Args) -> R<()> {
        target_and_callback(args.only_positional("ref")?, "__init__").map(drop)
    }

    fn __call__(&self) -> Option<V> {
        self.get()
    }

    fn __hash__(&self) -> R<i64> {
        if let Some(hash) = self.hash.get() {
            return Ok(hash);
        }
        let target = self.get().ok_or_else(|| error!(TypeError, "weak object has gone away"))?;
        ops::hash(&target).inspect(|&hash| self.hash.set(Some(hash)))
    }

    fn __repr__(&self) -> R<String> {
        let Some(target) = self.get() else { return Ok(format!("<weakref at {:#x}; dead>", self.address())) };
        let name = ops::find_attr(&target, name!("__name__"))?.and_then(|name| name.into_ref::<Str>().ok());
        let name = name.map(|name| format!(" ({name})")).unwrap_or_default();
        Ok(format!("<weakref at {:#x}; to '{}' at {:#x}{name}>", self.address(), target.class_name(), target.bits()))
    }

    #[getter]
    fn __callback__(&self) -> V {
        self.callback.get()
    }
}
