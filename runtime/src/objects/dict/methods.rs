//! The Python methods of `dict`.

use super::{DICT, Dict, DictIterator, DictView, Part};
use crate::objects::protocol::{Shared, optional_argument};
use crate::objects::sequence;
use crate::{
    Args, Class, CompareOp, Def, Kind, Object, R, Ref, Set, Special, Str, V, args, bail, builtins, error, name, ops,
    rich_comparisons,
};

pub(super) const METHODS: &[&[Def]] = &[Dict::BUILTINS, Dict::COMPARISONS, Shared::GENERIC];

impl Dict {
    /// Adds the items of a mapping, or the pairs of an iterable.
    pub fn update(&self, source: &V) -> R<()> {
        let may_have_keys = !matches!(source.exact_kind(), Kind::List | Kind::Tuple | Kind::Generator);
        if source.kind() == Kind::Dict || (may_have_keys && ops::find_attr(source, name!("keys"))?.is_some()) {
            return self.merge(source);
        }
        let mut index = 0;
        ops::for_each(source, |pair| {
            if pair.exact_kind() != Kind::Tuple && !ops::is_iterable(&pair) {
                bail!(TypeError, "cannot convert dictionary update sequence element #{index} to a sequence");
            }
            let pair = ops::to_tuple(&pair)?;
            let [key, value] = pair.items() else {
                bail!(
                    ValueError,
                    "dictionary update sequence element #{index} has length {}; 2 is required",
                    pair.len()
                );
            };
            index += 1;
            self.set(key, value.clone())
        })
    }

    /// What `dict(*args, **keywords)` adds. `callee` is for the error.
    pub fn update_from_args(&self, args: Args<'_>, callee: &str) -> R<()> {
        optional_argument(args.positional(), callee)?.map_or(Ok(()), |source| self.update(source))?;
        args.keywords().try_for_each(|(name, value)| self.set(&name.borrowed(), value.clone()))
    }

    /// `self[key]`, which asks a subclass's `__missing__` for an absent key.
    #[inline]
    pub fn subscript(&self, key: &V) -> R<V> {
        match self.get(key)? {
            Some(value) => Ok(value),
            None => self.missing(key),
        }
    }

    fn missing(&self, key: &V) -> R<V> {
        let Some(hook) = self.class().special(Special::Missing) else { return Err(error::key_error(key)) };
        // The hook may be `dict.__getitem__` itself.
        let _depth = (hook.kind() == crate::Kind::Builtin)
            .then(|| crate::stack::Depth::enter(" while calling a Python object"))
            .transpose()?;
        ops::call_unbound(&hook, args![self, key])
    }

    pub fn equals(&self, other: &Dict) -> R<bool> {
        if self.len() != other.len() {
            return Ok(false);
        }
        for position in self.positions() {
            let (hash, key, value) = (self.hash_at(position), self.key_at(position), self.value_at(position));
            match other.find(hash, &key)? {
                Some(found) if ops::equals(&value, &other.value_at(found))? => {}
                _ => return Ok(false),
            }
        }
        Ok(true)
    }

    /// `dict.__repr__`.
    pub fn repr(&self) -> R<Ref<Str>> {
        sequence::show_once(&self.borrowed(), "{...}", || {
            sequence::show_with("{", self.items(), "}", |(key, value), out| {
                sequence::write_repr(&key, out)?;
                out.extend_from_slice(b": ");
                sequence::write_repr(&value, out)
            })
        })
    }
}

fn compare(op: CompareOp, left: &Dict, right: &V) -> R<V> {
    right.downcast().map_or(Ok(V::NOT_IMPLEMENTED), |right| Ok(V::bool(left.equals(right)? == (op == CompareOp::Eq))))
}

rich_comparisons!(Dict, &Dict, compare; Eq __eq__ Ne __ne__);

#[builtins]
impl Dict {
    fn __new__(class: &Class, _args: Args) -> Ref<Dict> {
        Dict::with_class(class)
    }

    fn __init__(&self, args: Args) -> R<()> {
        self.update_from_args(args, "dict")
    }

    fn __repr__(&self) -> R<Ref<Str>> {
        self.repr()
    }

    fn __len__(&self) -> usize {
        self.len()
    }

    fn __iter__(&self) -> Ref<DictIterator> {
        DictIterator::new(self, Part::Keys)
    }

    fn __reversed__(&self) -> Ref<DictIterator> {
        DictIterator::reversed(self, Part::Keys)
    }

    fn __contains__(&self, key: &V) -> R<bool> {
        self.contains(key)
    }

    fn __getitem__(&self, key: &V) -> R<V> {
        self.subscript(key)
    }

    fn __setitem__(&self, key: &V, value: V) -> R<()> {
        self.set(key, value)
    }

    fn __delitem__(&self, key: &V) -> R<()> {
        self.remove(key)?.map(drop).ok_or_else(|| error::key_error(key))
    }

    fn __or__(this: &V, other: &V) -> R<V> {
        let (Some(left), Kind::Dict) = (this.downcast::<Dict>(), other.kind()) else { return Ok(V::NOT_IMPLEMENTED) };
        let merged = left.shallow_copy()?;
        merged.merge(other).map(|()| merged.into())
    }

    fn __ror__(this: &V, other: &V) -> R<V> {
        Dict::__or__(other, this)
    }

    fn __ior__(&self, other: &V) -> R<&Dict> {
        self.update(other).map(|()| self)
    }

    fn __sizeof__(&self) -> usize {
        size_of::<Dict>() + self.table().size()
    }

    #[name("get")]
    fn get_or(&self, key: &V, default: Option<&V>) -> R<V> {
        Ok(self.get(key)?.unwrap_or_else(|| default.into()))
    }

    fn setdefault(&self, key: &V, default: Option<&V>) -> R<V> {
        let hash = ops::hash(key)?;
        Ok(self.find(hash, key)?.map(|position| self.value_at(position)).unwrap_or_else(|| {
            self.push_new(hash, key.clone(), default.into());
            default.into()
        }))
    }

    fn pop(&self, key: &V, default: Option<&V>) -> R<V> {
        let removed = if self.is_empty() { None } else { self.remove(key)? };
        removed.or_else(|| default.cloned()).ok_or_else(|| error::key_error(key))
    }

    fn popitem(&self) -> R<(V, V)> {
        self.pop_last().ok_or_else(|| error!(KeyError, "popitem(): dictionary is empty"))
    }

    #[name("keys")]
    fn keys_view(&self) -> Ref<DictView> {
        DictView::new(self, Part::Keys)
    }

    #[name("values")]
    fn values_view(&self) -> Ref<DictView> {
        DictView::new(self, Part::Values)
    }

    #[name("items")]
    fn items_view(&self) -> Ref<DictView> {
        DictView::new(self, Part::Items)
    }

    #[name("update")]
    fn update_with(&self, args: Args) -> R<()> {
        self.update_from_args(args, "update")
    }

    #[name("clear")]
    fn remove_all(&self) {
        self.clear();
    }

    #[name("copy")]
    fn shallow_copy(&self) -> R<Ref<Dict>> {
        let copy = Dict::new();
        if self.is_empty() { Ok(copy) } else { copy.merge(&self.borrowed()).map(|()| copy) }
    }

    fn fromkeys(class: &Class, iterable: &V, value: Option<&V>) -> R<V> {
        let result = if class.is(&DICT) { Dict::new().into() } else { ops::call(&class.borrowed(), &[])? };
        let add = |dict: &Dict, (hash, key): (i64, V)| dict.set_hashed(hash, &key, value.into());
        match (result.exact::<Dict>(), iterable.exact::<Dict>(), iterable.exact::<Set>()) {
            (Some(dict), Some(keys), _) => {
                keys.positions().try_for_each(|at| add(dict, (keys.hash_at(at), keys.key_at(at))))?
            }
            (Some(dict), _, Some(keys)) => keys.entries().try_for_each(|entry| add(dict, entry))?,
            _ => ops::for_each(iterable, |key| ops::set_item(&result, &key, value.into()))?,
        }
        Ok(result)
    }
}
