//! Finding an attribute along a class's MRO, through caches that its version validates.

use std::cell::Cell;
use std::ptr::NonNull;

use super::{Class, Special, TYPE};
use crate::heap::flag;
use crate::identity::Id;
use crate::native::{Builtin, NextFn};
use crate::objects::module::MODULE;
use crate::objects::object::OBJECT;
use crate::objects::tuple::TUPLE;
use crate::{Borrowed, Def, Kind, Locked, Object, Ref, Str, V};

/// Where a class's dict keeps an attribute. It is valid until the version of the class that found it changes.
pub type Entry = NonNull<V>;

/// Who implements `__getattribute__`, or `__setattr__` and `__delattr__`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Hook {
    Object,
    Type,
    Custom,
}

/// Facts about a class that hot paths ask for.
#[derive(Clone, Copy)]
pub struct Traits {
    /// Whether `__new__` is `object`'s, and makes a plain instance.
    pub has_plain_new: bool,
    /// Any other `__new__` that is written in Rust and accepts this class.
    pub native_new: Option<&'static Def>,
    /// Whether `__init__` is not `object`'s.
    pub has_init: bool,
    /// Whether the `__class__` of an instance is sure to be this class.
    pub reports_own_class: bool,
    pub hashes_by_identity: bool,
    /// Whether instances are tuples that compare and hash as any other.
    pub is_plain_tuple: bool,
}

/// What a class has worked out since it last changed.
pub(super) struct Resolved {
    /// Borrowed from the dicts along the MRO. Zero is "not looked up", and the unbound marker is "absent".
    specials: [Cell<u64>; Special::COUNT],
    get_hook: Cell<Option<Hook>>,
    set_hook: Cell<Option<Hook>>,
    native_next: Cell<Option<Option<NextFn>>>,
    traits: Cell<Option<Traits>>,
}

impl Default for Resolved {
    fn default() -> Resolved {
        Resolved {
            specials: [const { Cell::new(0) }; Special::COUNT],
            get_hook: Cell::default(),
            set_hook: Cell::default(),
            native_next: Cell::default(),
            traits: Cell::default(),
        }
    }
}

impl Resolved {
    pub(super) fn clear(&self) {
        self.specials.iter().for_each(|special| special.set(0));
        self.get_hook.take();
        self.set_hook.take();
        self.native_next.take();
        self.traits.take();
    }
}

#[derive(Clone, Copy)]
struct Cached {
    version: Id,
    /// The name may have been freed and its address reused, which the hash tells.
    hash: u32,
    name: usize,
    entry: Option<Entry>,
}

const CACHE_SIZE: usize = 1024;
static CACHE: Locked<[Cell<Cached>; CACHE_SIZE]> =
    Locked::new([const { Cell::new(Cached { version: Id::NONE, hash: 0, name: 0, entry: None }) }; CACHE_SIZE]);

impl Class {
    /// The attribute as a dict along the MRO holds it, with no descriptor applied.
    #[inline]
    pub fn lookup(&self, name: &Str) -> Option<V> {
        // SAFETY: the entry was found for the current version.
        self.entry(name).map(|entry| unsafe { entry.as_ref() }.clone())
    }

    #[inline]
    pub fn entry(&self, name: &Str) -> Option<Entry> {
        let hash = name.hash() as u32;
        let place = &CACHE[(self.version().index() ^ hash as usize) % CACHE_SIZE];
        let cached = place.get();
        if cached.version == self.version() && cached.name == name.address() && cached.hash == hash {
            return cached.entry;
        }
        let entry = self.search(name).map(|(_, entry)| entry);
        if name.header.has(flag::INTERNED) {
            place.set(Cached { version: self.version(), hash, name: name.address(), entry });
        }
        entry
    }

    /// The first class in the MRO that defines the name, and its entry.
    pub fn search(&self, name: &Str) -> Option<(Ref<Class>, Entry)> {
        self.search_from(0, name)
    }

    /// As [`Class::search`], among the classes that follow `after`.
    pub fn search_after(&self, after: &Class, name: &Str) -> Option<(Ref<Class>, Entry)> {
        let position = self.mro.borrow().iter().position(|class| class.address() == after.address())?;
        self.search_from(position + 1, name)
    }

    fn search_from(&self, start: usize, name: &Str) -> Option<(Ref<Class>, Entry)> {
        let ancestors = (start..).map_while(|index| self.mro.borrow().get(index).cloned());
        ancestors.into_iter().find_map(|class| class.dict().entry_of_str(name).map(|entry| (class, entry)))
    }

    #[inline(always)]
    pub fn special(&self, special: Special) -> Option<V> {
        let bits = match self.resolved.specials[special as usize].get() {
            0 => self.resolve(special),
            bits => bits,
        };
        // SAFETY: the table is cleared by any change to a name that starts with two underscores.
        unsafe { Borrowed::from_bits(bits) }.to_value().bound()
    }

    #[cold]
    fn resolve(&self, special: Special) -> u64 {
        let bits = self.lookup(special.name()).unwrap_or(V::UNBOUND).bits();
        self.resolved.specials[special as usize].set(bits);
        bits
    }

    /// Whether the special method is the one that a builtin class defines.
    pub fn inherits(&self, special: Special, from: &'static super::ClassDef) -> bool {
        self.special(special).is_some_and(|method| method.downcast::<Builtin>().is_some_and(|own| own.belongs_to(from)))
    }

    #[inline(always)]
    pub fn get_hook(&self) -> Hook {
        self.resolved.get_hook.get().unwrap_or_else(|| self.resolve_hooks().0)
    }

    #[inline(always)]
    pub fn set_hook(&self) -> Hook {
        self.resolved.set_hook.get().unwrap_or_else(|| self.resolve_hooks().1)
    }

    #[cold]
    fn resolve_hooks(&self) -> (Hook, Hook) {
        let hook = |special| match () {
            () if self.inherits(special, &OBJECT) || self.inherits(special, &MODULE) => Hook::Object,
            () if self.inherits(special, &TYPE) => Hook::Type,
            () => Hook::Custom,
        };
        let get = hook(Special::GetAttribute);
        let set = Some(hook(Special::SetAttr)).filter(|&set| set == hook(Special::DelAttr)).unwrap_or(Hook::Custom);
        self.resolved.get_hook.set(Some(get));
        self.resolved.set_hook.set(Some(set));
        (get, set)
    }

    #[inline(always)]
    pub fn traits(&self) -> Traits {
        self.resolved.traits.get().unwrap_or_else(|| self.resolve_traits())
    }

    #[cold]
    fn resolve_traits(&self) -> Traits {
        use Special::{Eq, Ge, Gt, Hash, Init, Le, Lt, Ne, New};
        let (new, class) =
            (self.special(New).and_then(|new| new.into_ref::<Builtin>().ok()), crate::name!("__class__"));
        let is_sound =
            |new: &Ref<Builtin>| new.def.signature.role == crate::Role::New && new.accepts_class(&self.borrowed());
        let traits = Traits {
            has_plain_new: self.inherits(New, &OBJECT) && self.def.kind() == Kind::Instance,
            native_new: new.filter(is_sound).map(|new| new.def),
            has_init: !self.inherits(Init, &OBJECT),
            reports_own_class: self.get_hook() != Hook::Custom && self.entry(class) == OBJECT.class().entry(class),
            hashes_by_identity: self.inherits(Hash, &OBJECT),
            is_plain_tuple: self.def.kind() == Kind::Tuple
                && [Lt, Le, Eq, Ne, Gt, Ge, Hash].iter().all(|&it| self.inherits(it, &TUPLE)),
        };
        self.resolved.traits.set(Some(traits));
        traits
    }

    /// The Rust form of `__next__`, which ends without raising `StopIteration`.
    #[inline(always)]
    pub fn native_next(&self) -> Option<NextFn> {
        self.resolved.native_next.get().unwrap_or_else(|| self.resolve_next())
    }

    #[cold]
    fn resolve_next(&self) -> Option<NextFn> {
        let next = self.special(Special::Next).and_then(|method| method.downcast::<Builtin>()?.def.next);
        self.resolved.native_next.set(Some(next));
        next
    }
}
