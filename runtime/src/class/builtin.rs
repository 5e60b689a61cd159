//! Makes a builtin class from its [`ClassDef`]: the object on first use, and its dict on the first lookup.

use super::{Class, ClassDef, ClassFlags, TYPE, create};
use crate::native::Builtin;
use crate::objects::descriptor::{Accessor, Member};
use crate::{Dict, Object, Role, Str, V, heap, name};

impl Class {
    #[cold]
    pub(super) fn from_def(def: &'static ClassDef) -> &'static Class {
        let base = def.first_base().map(ClassDef::class);
        // Making `object` makes `type`, which may be the class that was asked for.
        if let Some(class) = def.class.get() {
            return class;
        }
        let name = def.name.rsplit_once('.').map_or(def.name, |(_, name)| name);
        let blank = Class::blank(name, def, base, def.flags, def.members.len());
        // SAFETY: the shape is set below, and nothing before that looks at it.
        let class = def.class.get_or_init(|| unsafe { heap::create_shapeless(blank) });
        let others = def.bases.iter().skip(1).map(|base| base.class());
        class.set_bases(base.into_iter().chain(others).map(Object::to_ref).collect());
        *class.mro.borrow_mut() = create::linearize(class).expect("builtin classes have a consistent order");
        class.header.set_shape(TYPE.shape());
        class
    }

    #[cold]
    pub(super) fn fill_builtin_dict(&self) -> &Dict {
        let defs = || self.def.builtins.iter().copied().flatten();
        let dict = self.dict.get_or_init(|| Dict::with_capacity(defs().count() + self.def.members.len() + 3));
        let add = |name: &str, value: V| dict.set_str(&Str::intern(name), value);
        for def in defs() {
            let name = def.signature.name;
            match def.signature.role {
                Role::Getter if self.def.readonly.contains(&name) => add(name, Member::readonly(self, def).into()),
                Role::Getter => {
                    let setter = defs().find(|def| def.signature.role == Role::Setter && def.signature.name == name);
                    add(name, Accessor::new(self, def, setter).into());
                }
                Role::Setter => {}
                _ => add(name, Builtin::of_class(def, self).into()),
            }
        }
        let first = usize::from(self.declared) - self.def.members.len();
        for (index, name) in self.def.members.iter().enumerate() {
            add(name, Member::new(self, Str::intern(name), first + index).into());
        }
        if self.def.flags & ClassFlags::UNHASHABLE != 0 {
            add("__hash__", V::NONE);
        }
        if self.def.flags & ClassFlags::ATTRIBUTES != 0 {
            add("__dict__", Accessor::instance_dict(self).into());
        }
        if dict.get_str(name!("__doc__")).is_none() {
            add("__doc__", V::NONE);
        }
        if let Some(setup) = self.def.setup {
            setup(self);
        }
        dict
    }
}
