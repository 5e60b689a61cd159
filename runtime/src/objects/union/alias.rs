//! `types.GenericAlias`.

use super::{describe, operate, parameters};
use crate::objects::protocol::Shared;
use crate::ops::AttrName;
use crate::{
    Args, Catch, Class, ClassDef, CompareOp, Field, Header, List, Object, R, Ref, Tuple, V, args, bail,
    binary_operators, builtins, exc, name, object, ops, rich_comparisons, system,
};

pub static GENERIC_ALIAS: ClassDef = ClassDef::of::<GenericAlias>("types.GenericAlias")
    .subclassable()
    .weakrefs()
    .builtins(&[GenericAlias::BUILTINS, GenericAlias::OPERATORS, GenericAlias::COMPARISONS]);

/// The attributes that are the alias's own. All others are its origin's.
const OWN_ATTRIBUTES: [&str; 11] = [
    "__class__",
    "__origin__",
    "__args__",
    "__unpacked__",
    "__parameters__",
    "__typing_unpacked_tuple_args__",
    "__mro_entries__",
    "__reduce_ex__",
    "__reduce__",
    "__copy__",
    "__deepcopy__",
];

#[object(GENERIC_ALIAS)]
pub struct GenericAlias {
    origin: V,
    arguments: Ref<Tuple>,
    /// Whether it is `*origin[arguments]`.
    is_starred: bool,
}

/// `origin[arguments]`.
pub fn generic_alias(origin: &V, arguments: &V) -> V {
    GenericAlias::__new__(GENERIC_ALIAS.class(), origin.clone(), arguments).into()
}

impl GenericAlias {
    fn with(&self, arguments: Ref<Tuple>, is_starred: bool) -> V {
        Ref::new(GenericAlias { header: Header::new(), origin: self.origin.clone(), arguments, is_starred }).into()
    }
}

fn compare(op: CompareOp, left: &GenericAlias, right: &V) -> R<V> {
    let Some(right) = right.downcast::<GenericAlias>() else { return Ok(V::NOT_IMPLEMENTED) };
    let parts = |alias: &GenericAlias| V::from((alias.is_starred, &alias.origin, &*alias.arguments));
    ops::compare(op, &parts(left), &parts(right))
}

rich_comparisons!(GenericAlias, &GenericAlias, compare; Eq __eq__ Ne __ne__);
binary_operators!(GenericAlias, operate; Or __or__ __ror__);

#[builtins]
impl GenericAlias {
    fn __new__(class: &Class, origin: V, arguments: &V) -> Ref<GenericAlias> {
        let arguments = parameters::as_tuple(arguments);
        Ref::with_class(class, GenericAlias { header: Header::new(), origin, arguments, is_starred: false })
    }

    fn __repr__(&self) -> R<String> {
        let show = |part: &V| if part.is(&V::ELLIPSIS) { Ok("...".to_owned()) } else { describe(part) };
        let arguments = self.arguments.items().iter().map(show).collect::<R<Vec<_>>>()?.join(", ");
        let arguments = if self.arguments.is_empty() { "()" } else { &arguments };
        Ok(format!("{}{}[{arguments}]", if self.is_starred { "*" } else { "" }, show(&self.origin)?))
    }

    fn __hash__(&self) -> R<i64> {
        Ok(ops::hash(&self.origin)? ^ ops::hash(self.arguments.as_value())?)
    }

    fn __call__(&self, args: Args) -> R<V> {
        let instance = ops::call_with(&self.origin, args)?;
        let marked = ops::set_attr(&instance, name!("__orig_class__"), self.to_value());
        marked.or_catch(&exc::AttributeError).or_catch(&exc::TypeError)?;
        Ok(instance)
    }

    fn __getattribute__(&self, name: AttrName) -> R<V> {
        if !OWN_ATTRIBUTES.iter().any(|own| own.as_bytes() == name.bytes()) {
            return ops::get_attr(&self.origin, &name);
        }
        ops::object_find_attr(&self.borrowed(), &name)?.ok_or_else(|| ops::no_attribute(&self.borrowed(), &name))
    }

    fn __getitem__(&self, given: &V) -> R<V> {
        let arguments = parameters::substitute(&self.borrowed(), &self.arguments, given)?;
        Ok(self.with(Tuple::from_vec(arguments), self.is_starred))
    }

    fn __iter__(&self) -> Ref<AliasIterator> {
        Ref::new(AliasIterator { header: Header::new(), alias: Field::new(Some(self.to_ref())) })
    }

    fn __mro_entries__(&self, _bases: &V) -> (&V,) {
        (&self.origin,)
    }

    fn __instancecheck__(&self, _instance: &V) -> R<V> {
        bail!(TypeError, "isinstance() argument 2 cannot be a parameterized generic")
    }

    fn __subclasscheck__(&self, _class: &V) -> R<V> {
        bail!(TypeError, "issubclass() argument 2 cannot be a parameterized generic")
    }

    fn __reduce__(&self) -> R<V> {
        if self.is_starred {
            let plain = self.with(self.arguments.clone(), false);
            return Ok((system::builtin(name!("next"))?, (ops::iter(&plain)?,)).into());
        }
        Ok((self.class(), (&self.origin, &*self.arguments)).into())
    }

    fn __dir__(&self) -> R<Ref<List>> {
        let names = List::new(ops::collect(&ops::call(&system::builtin(name!("dir"))?, args![self.origin])?)?);
        for own in OWN_ATTRIBUTES.map(V::from) {
            if ops::position(names.iter(), &own)?.is_none() {
                names.push(own);
            }
        }
        Ok(names)
    }

    #[getter]
    fn __origin__(&self) -> &V {
        &self.origin
    }

    #[getter]
    fn __args__(&self) -> &Tuple {
        &self.arguments
    }

    #[getter]
    fn __unpacked__(&self) -> bool {
        self.is_starred
    }

    #[getter]
    fn __parameters__(&self) -> R<Ref<Tuple>> {
        parameters::collect(&self.arguments).map(Tuple::from_vec)
    }

    #[getter]
    fn __typing_unpacked_tuple_args__(&self) -> Option<&Tuple> {
        let is_tuple = self.origin.downcast::<Class>().is_some_and(|class| class.is(Tuple::DEF));
        (self.is_starred && is_tuple).then_some(&self.arguments)
    }
}

static ALIAS_ITERATOR: ClassDef =
    ClassDef::of::<AliasIterator>("generic_alias_iterator").builtins(&[AliasIterator::BUILTINS, Shared::ITERATOR]);

/// Gives the starred form of an alias, once.
#[object(ALIAS_ITERATOR)]
struct AliasIterator {
    alias: Field<Option<Ref<GenericAlias>>>,
}

#[builtins]
impl AliasIterator {
    fn __next__(&self) -> R<Option<V>> {
        Ok(self.alias.take().map(|alias| alias.with(alias.arguments.clone(), true)))
    }

    fn __reduce__(&self) -> R<V> {
        let rest = self.alias.get().map_or_else(|| Tuple::empty().into(), V::from);
        Ok((system::builtin(name!("iter"))?, (rest,)).into())
    }
}
