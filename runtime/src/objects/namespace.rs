//! `types.SimpleNamespace`.

use crate::class::storage;
use crate::{Args, Class, ClassDef, Dict, Header, Object, R, Ref, Str, Tuple, V, bail, builtins, object, ops};

pub static NAMESPACE: ClassDef = ClassDef::of::<Namespace>("types.SimpleNamespace")
    .subclassable()
    .attributes()
    .unhashable()
    .builtins(&[Namespace::BUILTINS]);

#[object(NAMESPACE)]
pub struct Namespace {}

impl Namespace {
    pub fn new<'a>(attributes: impl IntoIterator<Item = (&'a str, V)>) -> Ref<Namespace> {
        let namespace = Ref::new(Namespace { header: Header::new() });
        for (name, value) in attributes {
            storage::set(&namespace.header, &Str::intern(name), value);
        }
        namespace
    }

    fn dict(&self) -> Ref<Dict> {
        storage::dict(&self.header).expect("a namespace takes attributes")
    }
}

#[builtins]
impl Namespace {
    fn __new__(class: &Class, _args: Args) -> Ref<Namespace> {
        Ref::with_class(class, Namespace { header: Header::new() })
    }

    fn __init__(&self, args: Args) -> R<()> {
        if !args.positional().is_empty() {
            bail!(TypeError, "no positional arguments expected");
        }
        for (name, value) in args.keywords() {
            storage::set(&self.header, &name.interned(), value.clone());
        }
        Ok(())
    }

    fn __repr__(&self) -> R<String> {
        let name = if self.class().is(&NAMESPACE) { "namespace".into() } else { self.class().name() };
        let Some(_showing) = ops::Showing::enter(&self.borrowed()) else { return Ok(format!("{name}(...)")) };
        let mut fields = Vec::new();
        for (key, value) in self.dict().items() {
            if let Some(key) = key.downcast::<Str>().filter(|key| !key.is_empty()) {
                fields.push(format!("{key}={}", ops::repr(&value)?));
            }
        }
        Ok(format!("{name}({})", fields.join(", ")))
    }

    fn __eq__(&self, other: &V) -> R<V> {
        let Some(other) = other.downcast::<Namespace>() else { return Ok(V::NOT_IMPLEMENTED) };
        ops::equals(self.dict().as_value(), other.dict().as_value()).map(V::bool)
    }

    fn __reduce__(&self) -> V {
        (self.class(), Tuple::empty(), self.dict()).into()
    }
}
