//! `mappingproxy`: a read-only view of a mapping.

use crate::{ClassDef, ClassFlags, Header, Ref, V, object};

pub static MAPPING_PROXY: ClassDef = ClassDef::of::<MappingProxy>("mappingproxy").flags(ClassFlags::MAPPING);

#[object(MAPPING_PROXY)]
pub struct MappingProxy {
    mapping: V,
}

impl MappingProxy {
    pub fn new(mapping: V) -> Ref<MappingProxy> {
        Ref::new(MappingProxy { header: Header::new(), mapping })
    }
}
