//! `dict.keys()`, `dict.values()` and `dict.items()`.

use super::{Dict, DictIterator, Part};
use crate::objects::mapping_proxy::MappingProxy;
use crate::objects::sequence;
use crate::{
    BinaryOp, Class, ClassDef, CompareOp, Def, Header, Kind, Object, R, Ref, Set, Str, Tuple, V, binary_operators,
    builtins, object, ops, rich_comparisons,
};

const SET_LIKE: &[&[Def]] = &[DictView::BUILTINS, DictView::SET_LIKE, DictView::OPERATORS, DictView::COMPARISONS];

pub static DICT_KEYS: ClassDef = ClassDef::of::<DictView>("dict_keys").unhashable().builtins(SET_LIKE);
pub static DICT_VALUES: ClassDef = ClassDef::of::<DictView>("dict_values").builtins(&[DictView::BUILTINS]);
pub static DICT_ITEMS: ClassDef = ClassDef::of::<DictView>("dict_items").unhashable().builtins(SET_LIKE);

#[object(DICT_KEYS)]
pub struct DictView {
    pub dict: Ref<Dict>,
    #[untraced]
    pub part: Part,
}

impl DictView {
    #[inline]
    pub fn new(dict: &Dict, part: Part) -> Ref<DictView> {
        DictView::with_class([&DICT_KEYS, &DICT_VALUES, &DICT_ITEMS][part as usize].class(), dict, part)
    }

    #[inline]
    pub fn with_class(class: &Class, dict: &Dict, part: Part) -> Ref<DictView> {
        Ref::with_class(class, DictView { header: Header::new(), dict: dict.to_ref(), part })
    }

    /// Runs no Python code.
    pub fn to_vec(&self) -> Vec<V> {
        let mut items = Vec::with_capacity(self.dict.len());
        items.extend(self.dict.positions().map(|position| self.part.at(&self.dict, position)));
        items
    }
}

fn set_like(value: &V) -> Option<&DictView> {
    value.downcast::<DictView>().filter(|view| view.part != Part::Values)
}

/// The keys of an exact dict are taken from the dict itself, which sizes the set as CPython does.
fn to_set(iterable: &V) -> R<Ref<Set>> {
    let keys = iterable.downcast::<DictView>().filter(|view| view.part == Part::Keys && view.dict.is_exact());
    let set = Set::new();
    set.update(keys.map_or(iterable, |keys| keys.dict.as_value())).map(|()| set)
}

/// Whether the answer to `item in container` is `wanted` for every item.
fn all_membership(items: &V, container: &V, wanted: bool) -> R<bool> {
    let iterator = ops::iter(items)?;
    while let Some(item) = ops::next(&iterator)? {
        if ops::contains(container, &item)? != wanted {
            return Ok(false);
        }
    }
    Ok(true)
}

fn intersect(left: &V, right: &V) -> R<Ref<Set>> {
    let (mut view, mut other) = if set_like(left).is_some() { (left, right) } else { (right, left) };
    let len = ops::len(view)?;
    if let Some(set) = other.exact::<Set>().filter(|set| !set.is_frozen() && len <= set.len()) {
        return set.intersection(view);
    }
    if set_like(other).is_some_and(|other| other.dict.len() > len) {
        (view, other) = (other, view);
    }
    let common = Set::new();
    ops::for_each(other, |item| if ops::contains(view, &item)? { common.add(&item) } else { Ok(()) })?;
    Ok(common)
}

/// The items that differ. The values of those in common need not be hashable.
fn differing_items(left: &Dict, right: &Dict) -> R<Ref<Set>> {
    let (unmatched, different) = (left.copy(), Set::new());
    for (key, value) in right.items() {
        match unmatched.get(&key)? {
            Some(own) if ops::equals(&own, &value)? => drop(unmatched.remove(&key)?),
            _ => different.add(&(key, value).into())?,
        }
    }
    unmatched.items().try_for_each(|item| different.add(&item.into()))?;
    Ok(different)
}

fn operate(op: BinaryOp, left: &V, right: &V) -> R<V> {
    let [left_items, right_items] = [left, right].map(|it| set_like(it).filter(|view| view.part == Part::Items));
    Ok(V::from(match (op, left_items.zip(right_items)) {
        (BinaryOp::And, _) => intersect(left, right)?,
        (BinaryOp::Xor, Some((left, right))) => differing_items(&left.dict, &right.dict)?,
        _ => {
            let set = to_set(left)?;
            set.combine_in_place(op, right)?;
            set
        }
    }))
}

fn compare(op: CompareOp, left: &V, right: &V) -> R<V> {
    if right.kind() != Kind::Set && set_like(right).is_none() {
        return Ok(V::NOT_IMPLEMENTED);
    }
    let sizes = Some(ops::len(left)?.cmp(&ops::len(right)?));
    Ok(V::bool(match op {
        CompareOp::Ne => ops::satisfies(op, sizes) || !all_membership(left, right, true)?,
        CompareOp::Gt | CompareOp::Ge => ops::satisfies(op, sizes) && all_membership(right, left, true)?,
        _ => ops::satisfies(op, sizes) && all_membership(left, right, true)?,
    }))
}

rich_comparisons!(DictView, &V, compare);
binary_operators!(DictView, operate; And __and__ __rand__, Or __or__ __ror__, Xor __xor__ __rxor__, Sub __sub__ __rsub__);

#[builtins]
impl DictView {
    fn __len__(&self) -> usize {
        self.dict.len()
    }

    fn __iter__(&self) -> Ref<DictIterator> {
        DictIterator::new(&self.dict, self.part)
    }

    fn __reversed__(&self) -> Ref<DictIterator> {
        DictIterator::reversed(&self.dict, self.part)
    }

    fn __repr__(this: &V) -> R<Ref<Str>> {
        sequence::show_once(this, "...", || {
            sequence::show(&format!("{}([", this.class_name()), ops::collect(this)?, "])")
        })
    }

    #[getter]
    fn mapping(&self) -> Ref<MappingProxy> {
        MappingProxy::new(self.dict.to_value())
    }
}

#[builtins(SET_LIKE)]
impl DictView {
    fn __contains__(&self, item: &V) -> R<bool> {
        match (self.part, item.downcast().map(Tuple::items)) {
            (Part::Keys, _) => self.dict.contains(item),
            (_, Some([key, value])) => self.dict.get(key)?.map_or(Ok(false), |own| ops::equals(&own, value)),
            _ => Ok(false),
        }
    }

    fn isdisjoint(this: &V, other: &V) -> R<bool> {
        let is_searchable = other.exact::<Set>().is_some() || set_like(other).is_some();
        if is_searchable && ops::len(other)? > ops::len(this)? {
            return all_membership(this, other, false);
        }
        all_membership(other, this, false)
    }
}
