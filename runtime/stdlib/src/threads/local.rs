//! `_local`: an object with a `__dict__` for each thread, swapped in before every access.

use brevi_runtime::class::{Special, storage};
use brevi_runtime::objects::object::OBJECT;
use brevi_runtime::ops::AttrName;
use brevi_runtime::{Args, Class, ClassDef, Dict, Header, Object, R, Ref, Tuple, V, bail, builtins, name, object, ops};

use super::{ident, own_values};

pub static LOCAL: ClassDef =
    ClassDef::of::<Local>("_thread._local").subclassable().attributes().weakrefs().builtins(&[Local::BUILTINS]);
static LEASE: ClassDef = ClassDef::of::<Lease>("_thread._localdummy").builtins(&[Lease::BUILTINS]);

#[object(LOCAL)]
pub struct Local {
    /// The attributes of each thread, by its id.
    dicts: Ref<Dict>,
    positional: Ref<Tuple>,
    keywords: Ref<Dict>,
}

/// Held by a thread, whose attributes it removes when the thread ends.
#[object(LEASE)]
struct Lease {
    dicts: Ref<Dict>,
    thread: u64,
}

#[builtins]
impl Lease {
    fn __del__(&self) -> R<()> {
        self.dicts.remove(&self.thread.into()).map(drop)
    }
}

impl Local {
    fn add_thread(&self) -> R<()> {
        let dict = Dict::new();
        self.dicts.set(&ident().into(), dict.clone().into())?;
        storage::set_dict(&self.header, dict);
        if super::is_main() {
            return Ok(());
        }
        let lease = Ref::new(Lease { header: Header::new(), dicts: self.dicts.clone(), thread: ident() });
        own_values().set(&self.dicts.address().into(), lease.into())
    }

    fn switch(&self) -> R<()> {
        if let Some(dict) = self.dicts.get(&ident().into())?.and_then(|dict| dict.into_ref().ok()) {
            storage::set_dict(&self.header, dict);
            return Ok(());
        }
        self.add_thread()?;
        if self.class().inherits(Special::Init, &OBJECT) {
            return Ok(());
        }
        let init = ops::find_special(&self.borrowed(), name!("__init__"))?.unwrap_or_default();
        ops::call_with_dict(&init, self.positional.items(), &self.keywords).map(drop)
    }
}

#[builtins]
impl Local {
    fn __new__(class: &Class, args: Args) -> R<Ref<Local>> {
        if !args.values().is_empty() && class.inherits(Special::Init, &OBJECT) {
            bail!(TypeError, "Initialization arguments are not supported");
        }
        let (positional, keywords) = (Tuple::from_slice(args.positional()), args.keywords_dict());
        let local = Ref::with_class(class, Local { header: Header::new(), dicts: Dict::new(), positional, keywords });
        local.add_thread().map(|()| local)
    }

    fn __getattribute__(&self, name: AttrName) -> R<V> {
        self.switch()?;
        ops::object_find_attr(&self.borrowed(), &name)?.ok_or_else(|| ops::no_attribute(&self.borrowed(), &name))
    }

    fn __setattr__(&self, name: AttrName, value: V) -> R<()> {
        self.switch().and_then(|()| ops::object_assign_attr(&self.borrowed(), &name, Some(value)))
    }

    fn __delattr__(&self, name: AttrName) -> R<()> {
        self.switch().and_then(|()| ops::object_assign_attr(&self.borrowed(), &name, None))
    }
}
