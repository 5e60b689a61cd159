//! `_imp`: what `importlib` needs from the interpreter. Brevi has Rust modules, but no frozen ones or extensions.

use brevi_runtime::{Module, R, Str, V, bail, builtins, name, ops};

use crate::MODULES;

pub fn init(module: &Module) -> R<()> {
    module.add_functions(Imp::BUILTINS);
    module.add("check_hash_based_pycs", "default");
    Ok(())
}

struct Imp;

#[builtins]
impl Imp {
    /// `importlib` holds this lock only over steps that the interpreter lock already makes safe for Brevi's finders.
    #[name("acquire_lock")]
    #[name("release_lock")]
    fn use_lock() {}

    fn lock_held() -> bool {
        false
    }

    fn is_builtin(name: &Str) -> i32 {
        MODULES.iter().any(|(known, _)| known.as_bytes() == name.bytes()).into()
    }

    fn create_builtin(spec: &V) -> R<V> {
        Ok(super::new_native(&*ops::str(&ops::get_attr(spec, name!("name"))?)?).into())
    }

    fn exec_builtin(module: &Module) -> R<i32> {
        super::initialize_native(module).map(|()| 0)
    }

    fn is_frozen(_name: &Str) -> bool {
        false
    }

    fn find_frozen(_name: &Str, #[keyword_only] _withdata: Option<&V>) {}

    fn _frozen_module_names() -> Vec<V> {
        Vec::new()
    }

    fn extension_suffixes() -> Vec<V> {
        Vec::new()
    }

    fn create_dynamic(_spec: &V, _file: Option<&V>) -> R<()> {
        bail!(ImportError, "Brevi cannot load CPython's extension modules")
    }

    fn source_hash(#[keyword] key: i64, source: &V) -> R<Vec<u8>> {
        let hash = xxhash_rust::xxh3::xxh3_64_with_seed(&brevi_runtime::Buffer::new(source)?, key as u64);
        Ok(hash.to_le_bytes().to_vec())
    }
}
