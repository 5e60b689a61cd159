//! `_abc`: the registries and caches of abstract base classes.

use std::cell::{Cell, RefCell};

use brevi_runtime::objects::set::FROZEN_SET;
use brevi_runtime::objects::weakref::WeakRef;
use brevi_runtime::{
    Class, ClassDef, ClassFlags, Header, List, Locked, Module, Object, R, Ref, Set, Trace, V, Visitor, args, bail,
    builtins, error, name, object, ops,
};
use rustc_hash::FxHashMap;

pub fn init(module: &Module) -> R<()> {
    module.add_functions(Functions::BUILTINS);
    Ok(())
}

static ABC_DATA: ClassDef = ClassDef::of::<AbcData>("_abc._abc_data");

/// Counts registrations, each of which can turn any "no" into a "yes".
static REGISTRATIONS: Locked<Cell<u64>> = Locked::new(Cell::new(0));

/// Classes by their address, held weakly. The dead are swept out whenever the table is full.
#[derive(Default)]
struct WeakClasses(RefCell<FxHashMap<u64, Ref<WeakRef>>>);

impl WeakClasses {
    #[inline]
    fn contains(&self, class: &V) -> bool {
        self.0.borrow().get(&class.bits()).is_some_and(|reference| reference.get().is_some())
    }

    /// Dropping a reference that has no callback runs no Python code.
    fn insert(&self, class: &V) -> R<()> {
        let (reference, mut table) = (WeakRef::to(class)?, self.0.borrow_mut());
        if table.len() == table.capacity() {
            table.retain(|_, reference| reference.get().is_some());
        }
        table.insert(class.bits(), reference);
        Ok(())
    }

    fn live(&self) -> Vec<V> {
        self.0.borrow().values().filter_map(|reference| reference.get()).collect()
    }

    fn to_set(&self) -> R<Ref<Set>> {
        let set = Set::new();
        self.live().iter().try_for_each(|class| set.add(WeakRef::to(class)?.as_value())).map(|()| set)
    }

    fn clear(&self) {
        self.0.take();
    }
}

impl Trace for WeakClasses {
    fn trace(&self, visit: &mut Visitor<'_>) {
        self.0.borrow().values().for_each(|reference| reference.trace(visit));
    }
}

/// An abstract class's `_abc_impl`.
#[object(ABC_DATA)]
struct AbcData {
    registry: WeakClasses,
    subclasses: WeakClasses,
    strangers: WeakClasses,
    /// The count of registrations at which `strangers` was right.
    strangers_as_of: Cell<u64>,
}

impl AbcData {
    #[inline]
    fn of(abc: &V) -> R<Ref<AbcData>> {
        let own = abc.downcast::<Class>().and_then(|class| class.lookup(name!("_abc_impl")));
        let data = own.map_or_else(|| ops::get_attr(abc, name!("_abc_impl")), Ok)?;
        data.into_ref().map_err(|_| error!(TypeError, "_abc_impl is set to a wrong type"))
    }

    #[inline]
    fn cached(&self, class: &V) -> Option<bool> {
        if self.subclasses.contains(class) {
            return Some(true);
        }
        (self.strangers_as_of.get() == REGISTRATIONS.get() && self.strangers.contains(class)).then_some(false)
    }

    fn decide(&self, abc: &V, class: &Class) -> R<bool> {
        let verdict = ops::call_method(abc, name!("__subclasshook__"), args![class])?;
        if let Some(verdict) = verdict.as_bool() {
            return Ok(verdict);
        } else if !verdict.is_not_implemented() {
            bail!(AssertionError, "__subclasshook__ must return either False, True, or NotImplemented");
        }
        let any_claims = |candidates: Vec<V>| {
            candidates
                .iter()
                .try_fold(false, |found, other| R::Ok(found || ops::is_subclass(&class.borrowed(), other)?))
        };
        if abc.downcast().is_some_and(|abc| class.is_subclass(abc)) || any_claims(self.registry.live())? {
            return Ok(true);
        }
        match ops::call_method(abc, name!("__subclasses__"), &[])?.downcast::<List>() {
            Some(derived) => any_claims(derived.to_vec()),
            None => bail!(TypeError, "__subclasses__() must return a list"),
        }
    }
}

fn is_abstract(value: &V) -> R<bool> {
    ops::truth(&ops::find_attr(value, name!("__isabstractmethod__"))?.into())
}

fn abstract_methods(abc: &Class) -> R<Ref<Set>> {
    let names = Set::with_class(FROZEN_SET.class());
    for (name, value) in abc.dict().copy().items() {
        if is_abstract(&value)? {
            names.add(&name)?;
        }
    }
    for base in abc.bases() {
        let Some(inherited) = ops::find_attr(base.as_value(), name!("__abstractmethods__"))? else { continue };
        ops::for_each(&inherited, |name| {
            let method = name.downcast().map_or(Ok(None), |name| ops::find_attr(&abc.borrowed(), name))?;
            if is_abstract(&method.into())? { names.add(&name) } else { Ok(()) }
        })?;
    }
    Ok(names)
}

/// Makes a class match one kind of pattern: `flag` is `SEQUENCE` or `MAPPING`.
fn set_collection_flag(class: &Class, flag: u32) {
    class.set_flag(ClassFlags::SEQUENCE | ClassFlags::MAPPING, false);
    class.set_flag(flag, true);
}

fn spread_collection_flag(class: &Class, flag: u32) {
    if !class.is_builtin() && !class.has(flag) {
        set_collection_flag(class, flag);
        class.subclasses().iter().for_each(|subclass| spread_collection_flag(subclass, flag));
    }
}

fn collection_flags() -> impl Iterator<Item = u32> {
    [ClassFlags::SEQUENCE, ClassFlags::MAPPING].into_iter()
}

struct Functions;

#[builtins]
impl Functions {
    fn get_cache_token() -> u64 {
        REGISTRATIONS.get()
    }

    fn _abc_init(abc: &Class) -> R<()> {
        ops::set_attr(&abc.borrowed(), name!("__abstractmethods__"), abstract_methods(abc)?.into())?;
        let (registry, subclasses, strangers, strangers_as_of) = Default::default();
        let data = Ref::new(AbcData { header: Header::new(), registry, subclasses, strangers, strangers_as_of });
        ops::set_attr(&abc.borrowed(), name!("_abc_impl"), data.into())?;
        if let Some(flags) = abc.dict().get_str(name!("__abc_tpflags__")) {
            abc.undefine(name!("__abc_tpflags__"));
            let flags = flags.as_small_int().unwrap_or(0) as u32;
            if collection_flags().all(|flag| flags & flag != 0) {
                bail!(TypeError, "__abc_tpflags__ cannot be both Py_TPFLAGS_SEQUENCE and Py_TPFLAGS_MAPPING");
            }
            collection_flags().filter(|flag| flags & flag != 0).for_each(|flag| set_collection_flag(abc, flag));
        }
        Ok(())
    }

    fn _abc_register(abc: &Class, subclass: &V) -> R<V> {
        let Some(class) = subclass.downcast::<Class>() else { bail!(TypeError, "Can only register classes") };
        if ops::is_subclass(subclass, &abc.borrowed())? {
            return Ok(subclass.clone());
        } else if ops::is_subclass(&abc.borrowed(), subclass)? {
            bail!(RuntimeError, "Refusing to create an inheritance cycle");
        }
        AbcData::of(&abc.borrowed())?.registry.insert(subclass)?;
        REGISTRATIONS.update(|count| count + 1);
        collection_flags().filter(|&flag| abc.has(flag)).for_each(|flag| spread_collection_flag(class, flag));
        Ok(subclass.clone())
    }

    fn _abc_instancecheck(abc: &V, instance: &V) -> R<V> {
        let (data, actual) = (AbcData::of(abc)?, instance.class().to_value());
        let is_honest = instance.class().traits().reports_own_class;
        let claimed = if is_honest { actual.clone() } else { ops::get_attr(instance, name!("__class__"))? };
        match data.cached(&claimed) {
            Some(verdict) if verdict || claimed.is(&actual) => return Ok(verdict.into()),
            _ => {}
        }
        let verdict = ops::call_method(abc, name!("__subclasscheck__"), args![claimed])?;
        if claimed.is(&actual) || ops::truth(&verdict)? {
            return Ok(verdict);
        }
        ops::call_method(abc, name!("__subclasscheck__"), &[actual])
    }

    fn _abc_subclasscheck(abc: &V, subclass: &V) -> R<bool> {
        let Some(class) = subclass.downcast::<Class>() else { bail!(TypeError, "issubclass() arg 1 must be a class") };
        let data = AbcData::of(abc)?;
        if let Some(verdict) = data.cached(subclass) {
            return Ok(verdict);
        }
        if data.strangers_as_of.replace(REGISTRATIONS.get()) != REGISTRATIONS.get() {
            data.strangers.clear();
        }
        let verdict = data.decide(abc, class)?;
        if verdict { &data.subclasses } else { &data.strangers }.insert(subclass)?;
        Ok(verdict)
    }

    fn _get_dump(abc: &V) -> R<V> {
        let data = AbcData::of(abc)?;
        Ok((data.registry.to_set()?, data.subclasses.to_set()?, data.strangers.to_set()?, data.strangers_as_of.get())
            .into())
    }

    fn _reset_registry(abc: &V) -> R<()> {
        AbcData::of(abc).map(|data| data.registry.clear())
    }

    fn _reset_caches(abc: &V) -> R<()> {
        AbcData::of(abc).map(|data| [&data.subclasses, &data.strangers].into_iter().for_each(WeakClasses::clear))
    }
}
