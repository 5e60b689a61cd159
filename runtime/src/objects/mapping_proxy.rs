//! `mappingproxy`: a read-only view of a mapping.

use super::protocol::Shared;
use super::sequence;
use crate::{
    BinaryOp, Class, ClassDef, ClassFlags, Header, Kind, R, Ref, Special, Str, V, bail, binary_operators, builtins,
    name, object, ops, rich_comparisons,
};

pub static MAPPING_PROXY: ClassDef = ClassDef::of::<MappingProxy>("mappingproxy")
    .flags(ClassFlags::MAPPING)
    .unhashable()
    .builtins(&[MappingProxy::BUILTINS, MappingProxy::OPERATORS, MappingProxy::COMPARISONS, Shared::GENERIC]);

#[object(MAPPING_PROXY)]
pub struct MappingProxy {
    mapping: V,
}

impl MappingProxy {
    pub fn new(mapping: V) -> Ref<MappingProxy> {
        Ref::new(MappingProxy { header: Header::new(), mapping })
    }
}

fn unwrapped(value: &V) -> &V {
    value.downcast::<MappingProxy>().map_or(value, |proxy| &proxy.mapping)
}

fn compare(op: crate::CompareOp, left: &MappingProxy, right: &V) -> R<V> {
    ops::compare(op, &left.mapping, right)
}

fn operate(op: BinaryOp, left: &V, right: &V) -> R<V> {
    ops::binary(op, unwrapped(left), unwrapped(right))
}

rich_comparisons!(MappingProxy, &MappingProxy, compare);
binary_operators!(MappingProxy, operate; Or __or__ __ror__);

#[builtins]
impl MappingProxy {
    fn __new__(_class: &Class, #[keyword] mapping: V) -> R<Ref<MappingProxy>> {
        if mapping.class().special(Special::GetItem).is_none() || matches!(mapping.kind(), Kind::List | Kind::Tuple) {
            bail!(TypeError, "mappingproxy() argument must be a mapping, not {}", mapping.class_name());
        }
        Ok(MappingProxy::new(mapping))
    }

    fn __repr__(&self) -> R<Ref<Str>> {
        sequence::show("mappingproxy(", [&self.mapping], ")")
    }

    fn __str__(&self) -> R<Ref<Str>> {
        ops::str(&self.mapping)
    }

    fn __len__(&self) -> R<usize> {
        ops::len(&self.mapping)
    }

    fn __iter__(&self) -> R<V> {
        ops::iter(&self.mapping)
    }

    fn __reversed__(&self) -> R<V> {
        ops::call_method(&self.mapping, name!("__reversed__"), &[])
    }

    fn __contains__(&self, key: &V) -> R<bool> {
        ops::contains(&self.mapping, key)
    }

    fn __getitem__(&self, key: &V) -> R<V> {
        ops::get_item(&self.mapping, key)
    }

    fn __ior__(&self, _other: &V) -> R<V> {
        bail!(TypeError, "'|=' is not supported by mappingproxy; use '|' instead")
    }

    fn get(&self, key: V, default: Option<V>) -> R<V> {
        ops::call_method(&self.mapping, name!("get"), &[key, default.into()])
    }

    fn keys(&self) -> R<V> {
        ops::call_method(&self.mapping, name!("keys"), &[])
    }

    fn values(&self) -> R<V> {
        ops::call_method(&self.mapping, name!("values"), &[])
    }

    fn items(&self) -> R<V> {
        ops::call_method(&self.mapping, name!("items"), &[])
    }

    fn copy(&self) -> R<V> {
        ops::call_method(&self.mapping, name!("copy"), &[])
    }
}
