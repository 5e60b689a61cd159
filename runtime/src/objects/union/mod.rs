//! `int | str` and `list[int]`.

mod alias;
mod parameters;

pub use alias::{GENERIC_ALIAS, GenericAlias, generic_alias};

use super::set::FROZEN_SET;
use super::singleton::NONE_TYPE;
use crate::ops::AttrName;
use crate::{
    BinaryOp, Class, ClassDef, CompareOp, Header, Kind, Object, R, Ref, Set, Str, Tuple, V, binary_operators, builtins,
    name, object, ops, rich_comparisons,
};

pub static UNION: ClassDef =
    ClassDef::of::<Union>("types.UnionType").builtins(&[Union::BUILTINS, Union::OPERATORS, Union::COMPARISONS]);

#[object(UNION)]
pub struct Union {
    /// At least two, all different, and none of them a union.
    pub alternatives: Ref<Tuple>,
}

/// `left | right` for classes.
pub fn union(left: &V, right: &V) -> R<V> {
    let mut alternatives = Vec::<V>::new();
    for operand in [left, right] {
        let is_alias = |value: &V| value.downcast::<GenericAlias>().is_some();
        let added = match operand.downcast::<Union>() {
            Some(union) => union.alternatives.items(),
            None if operand.is_none() => &[NONE_TYPE.class().to_value()],
            None if operand.kind() == Kind::Class || is_alias(operand) => std::slice::from_ref(operand),
            None => return Ok(V::NOT_IMPLEMENTED),
        };
        for new in added {
            let comparable = alternatives.iter().filter(|old| old.is(new) || (is_alias(old) && is_alias(new)));
            if ops::position(comparable, new)?.is_none() {
                alternatives.push(new.clone());
            }
        }
    }
    Ok(match &*alternatives {
        [only] => only.clone(),
        _ => Ref::new(Union { header: Header::new(), alternatives: Tuple::from_vec(alternatives) }).into(),
    })
}

fn operate(_: BinaryOp, left: &V, right: &V) -> R<V> {
    union(left, right)
}

/// How a union or an alias shows one of its parts: a class by its name, and anything else by its `repr`.
fn describe(part: &V) -> R<String> {
    let is_alias = ops::find_attr(part, name!("__origin__"))?.and(ops::find_attr(part, name!("__args__"))?).is_some();
    if !is_alias
        && let Some(qualname) = ops::find_attr(part, name!("__qualname__"))?
        && let Some(module) = ops::find_attr(part, name!("__module__"))?.and_then(V::non_none)
    {
        let (module, qualname) = (ops::str(&module)?, ops::str(&qualname)?);
        return Ok(if module.bytes() == b"builtins" { qualname.to_string() } else { format!("{module}.{qualname}") });
    }
    Ok(ops::repr(part)?.to_string())
}

impl Union {
    fn as_set(&self) -> R<V> {
        let set = Set::with_class(FROZEN_SET.class());
        set.update(self.alternatives.as_value()).map(|()| set.into())
    }
}

fn compare(op: CompareOp, left: &Union, right: &V) -> R<V> {
    right
        .downcast::<Union>()
        .map_or(Ok(V::NOT_IMPLEMENTED), |right| ops::compare(op, &left.as_set()?, &right.as_set()?))
}

rich_comparisons!(Union, &Union, compare; Eq __eq__ Ne __ne__);
binary_operators!(Union, operate; Or __or__ __ror__);

#[builtins]
impl Union {
    fn __repr__(&self) -> R<String> {
        let is_none = |part: &V| part.downcast::<Class>().is_some_and(|class| class.is(&NONE_TYPE));
        let parts =
            self.alternatives.items().iter().map(|part| if is_none(part) { Ok("None".into()) } else { describe(part) });
        Ok(parts.collect::<R<Vec<_>>>()?.join(" | "))
    }

    fn __hash__(&self) -> R<i64> {
        ops::hash(&self.as_set()?)
    }

    fn __getattribute__(this: &V, name: AttrName) -> R<V> {
        if Str::equals(&name, name!("__module__")) {
            return Ok(this.class().module().into());
        }
        ops::object_find_attr(this, &name)?.ok_or_else(|| ops::no_attribute(this, &name))
    }

    fn __getitem__(&self, given: &V) -> R<V> {
        let mut parts = parameters::substitute(&self.borrowed(), &self.alternatives, given)?.into_iter();
        let first = parts.next().unwrap_or_default();
        parts.try_fold(first, |union, part| ops::binary(BinaryOp::Or, &union, &part))
    }

    #[getter]
    fn __args__(&self) -> &Tuple {
        &self.alternatives
    }

    #[getter]
    fn __parameters__(&self) -> R<Ref<Tuple>> {
        parameters::collect(&self.alternatives).map(Tuple::from_vec)
    }
}
