//! Descriptors for data that an object stores: a slot, a tuple's item, or whatever a Rust getter computes.

use crate::class::storage;
use crate::objects::mapping_proxy::MappingProxy;
use crate::{
    Args, Class, ClassDef, ClassFlags, Def, Dict, Field, Header, Kind, Object, R, Ref, Str, Tuple, V, args, bail,
    builtins, error, name, object, ops, system,
};

pub static MEMBER: ClassDef = ClassDef::of::<Member>("member_descriptor").builtins(&[Member::BUILTINS]);
pub static ACCESSOR: ClassDef = ClassDef::of::<Accessor>("getset_descriptor").builtins(&[Accessor::BUILTINS]);
pub static TUPLE_FIELD: ClassDef =
    ClassDef::of::<TupleField>("_collections._tuplegetter").builtins(&[TupleField::BUILTINS]);

fn check_instance(owner: &Class, name: impl std::fmt::Display, instance: &V) -> R<()> {
    if !instance.class().is_subclass(owner) {
        let (owner, given) = (owner.display_name(), instance.class_name());
        bail!(TypeError, "descriptor '{name}' for '{owner}' objects doesn't apply to a '{given}' object");
    }
    Ok(())
}

/// A slot that `__slots__` or a builtin class declares.
#[object(MEMBER)]
pub struct Member {
    owner: Ref<Class>,
    name: Ref<Str>,
    #[untraced]
    place: Place,
}

#[derive(Clone, Copy)]
enum Place {
    Slot(usize),
    /// A field of a builtin's struct, which this getter reads and nothing writes.
    Field(&'static Def),
}

impl Member {
    pub(crate) fn new(owner: &Class, name: Ref<Str>, slot: usize) -> Ref<Member> {
        Ref::new(Member { header: Header::new(), owner: owner.to_ref(), name, place: Place::Slot(slot) })
    }

    pub(crate) fn readonly(owner: &Class, getter: &'static Def) -> Ref<Member> {
        let name = Str::intern(getter.signature.name);
        Ref::new(Member { header: Header::new(), owner: owner.to_ref(), name, place: Place::Field(getter) })
    }

    fn slot(&self) -> Option<usize> {
        if let Place::Slot(slot) = self.place { Some(slot) } else { None }
    }

    /// Its slot, if instances of `class` have it.
    pub fn slot_in(&self, class: &Class) -> Option<usize> {
        self.slot().filter(|_| class.is_subclass(&self.owner))
    }

    /// Equal for the members of two classes that declare the same slots.
    pub(crate) fn key(&self) -> Option<(usize, usize)> {
        Some((self.slot()?, self.name.address()))
    }

    fn field<'a>(&self, instance: &'a V) -> R<&'a Field> {
        check_instance(&self.owner, &self.name, instance)?;
        let slot = self.slot().ok_or_else(|| error!(AttributeError, "readonly attribute"))?;
        Ok(storage::slot(instance.header().expect("an object with slots is on the heap"), slot))
    }

    pub fn get(&self, instance: &V) -> R<V> {
        if let Place::Field(getter) = self.place {
            check_instance(&self.owner, &self.name, instance)?;
            return getter.invoke(Args::new(args![instance]));
        }
        let value = self.field(instance)?.get().bound().or_else(|| self.owner.is_builtin().then_some(V::NONE));
        value.ok_or_else(|| ops::no_attribute(instance, &self.name))
    }
}

#[builtins]
impl Member {
    fn __get__(&self, instance: &V, _class: Option<&V>) -> R<V> {
        if instance.is_none() { Ok(self.to_value()) } else { self.get(instance) }
    }

    fn __set__(&self, instance: &V, value: V) -> R<()> {
        self.field(instance).map(|field| field.set(value))
    }

    fn __delete__(&self, instance: &V) -> R<()> {
        if self.field(instance)?.replace(V::UNBOUND).is_unbound() && !self.owner.is_builtin() {
            bail!(AttributeError, "{}", self.name);
        }
        Ok(())
    }

    fn __repr__(&self) -> String {
        format!("<member '{}' of '{}' objects>", self.name, self.owner.display_name())
    }

    fn __reduce__(&self) -> R<V> {
        Ok((system::builtin(name!("getattr"))?, (&*self.owner, &*self.name)).into())
    }

    #[getter]
    fn __name__(&self) -> &Str {
        &self.name
    }

    #[getter]
    fn __qualname__(&self) -> String {
        format!("{}.{}", self.owner.qualname(), self.name)
    }

    #[getter]
    fn __objclass__(&self) -> &Class {
        &self.owner
    }
}

/// An attribute that Rust computes.
#[object(ACCESSOR)]
pub struct Accessor {
    owner: Ref<Class>,
    #[untraced]
    getter: &'static Def,
    #[untraced]
    setter: Option<&'static Def>,
}

impl Accessor {
    pub(crate) fn new(owner: &Class, getter: &'static Def, setter: Option<&'static Def>) -> Ref<Accessor> {
        Ref::new(Accessor { header: Header::new(), owner: owner.to_ref(), getter, setter })
    }

    pub(crate) fn instance_dict(owner: &Class) -> Ref<Accessor> {
        Accessor::new(owner, &Accessor::INSTANCE_DICT[0], Some(&Accessor::INSTANCE_DICT[1]))
    }

    pub(crate) fn instance_weakref(owner: &Class) -> Ref<Accessor> {
        Accessor::new(owner, &Accessor::INSTANCE_WEAKREF[0], None)
    }

    fn name(&self) -> &'static str {
        self.getter.signature.name
    }

    pub fn get(&self, instance: &V) -> R<V> {
        check_instance(&self.owner, self.name(), instance)?;
        self.getter.invoke(Args::new(args![instance]))
    }

    fn assign(&self, args: &[V]) -> R<()> {
        check_instance(&self.owner, self.name(), &args[0])?;
        let Some(setter) = self.setter else {
            bail!(
                AttributeError,
                "attribute '{}' of '{}' objects is not writable",
                self.name(),
                self.owner.display_name()
            );
        };
        setter.invoke(Args::new(args)).map(drop)
    }
}

#[builtins]
impl Accessor {
    fn __get__(&self, instance: &V, _class: Option<&V>) -> R<V> {
        if instance.is_none() { Ok(self.to_value()) } else { self.get(instance) }
    }

    fn __set__(&self, instance: &V, value: &V) -> R<()> {
        self.assign(args![instance, value])
    }

    fn __delete__(&self, instance: &V) -> R<()> {
        self.assign(args![instance])
    }

    fn __repr__(&self) -> String {
        format!("<attribute '{}' of '{}' objects>", self.name(), self.owner.display_name())
    }

    #[getter]
    fn __name__(&self) -> &'static str {
        self.name()
    }

    #[getter]
    fn __qualname__(&self) -> String {
        format!("{}.{}", self.owner.qualname(), self.name())
    }

    #[getter]
    fn __objclass__(&self) -> &Class {
        &self.owner
    }
}

#[builtins(INSTANCE_DICT)]
impl Accessor {
    #[getter]
    fn __dict__(this: &V) -> R<V> {
        // A metaclass may list an ordinary class before `type`.
        if let Some(class) = this.downcast::<Class>() {
            return Ok(MappingProxy::new(class.dict().to_value()).into());
        }
        this.header()
            .and_then(storage::dict)
            .map(V::from)
            .ok_or_else(|| error!(AttributeError, "This object has no __dict__"))
    }

    #[setter]
    fn set___dict__(this: &V, value: Option<V>) -> R<()> {
        Accessor::__dict__(this)?;
        match this.kind() {
            Kind::Module => bail!(AttributeError, "readonly attribute"),
            Kind::Class => bail!(AttributeError, "attribute '__dict__' of 'type' objects is not writable"),
            _ if value.is_none() && this.class().def().class().has(ClassFlags::ATTRIBUTES) => {
                bail!(TypeError, "cannot delete __dict__")
            }
            _ => {}
        }
        let refuse =
            |value: V| error!(TypeError, "__dict__ must be set to a dictionary, not a '{}'", value.class_name());
        let dict = value.map_or_else(|| Ok(Dict::new()), V::into_ref).map_err(refuse)?;
        storage::set_dict(this.header().expect("it has a dict"), dict);
        Ok(())
    }
}

#[builtins(INSTANCE_WEAKREF)]
impl Accessor {
    #[getter]
    fn __weakref__(this: &V) -> Option<V> {
        crate::objects::weakref::references_to(this).into_iter().next().map(V::from)
    }
}

/// A field of a named tuple.
#[object(TUPLE_FIELD)]
pub struct TupleField {
    pub index: usize,
    doc: Field,
}

impl TupleField {
    pub fn new(index: usize, doc: V) -> Ref<TupleField> {
        Ref::new(TupleField { header: Header::new(), index, doc: Field::new(doc) })
    }
}

#[builtins]
impl TupleField {
    fn __new__(_class: &Class, index: usize, doc: V) -> Ref<TupleField> {
        TupleField::new(index, doc)
    }

    fn __get__(&self, instance: &V, _class: Option<&V>) -> R<V> {
        match instance.downcast::<Tuple>() {
            Some(tuple) => {
                tuple.items().get(self.index).cloned().ok_or_else(|| error!(IndexError, "tuple index out of range"))
            }
            None if instance.is_none() => Ok(self.to_value()),
            None => {
                let (index, given) = (self.index, instance.class_name());
                bail!(
                    TypeError,
                    "descriptor for index '{index}' for tuple subclasses doesn't apply to '{given}' object"
                )
            }
        }
    }

    fn __set__(&self, _instance: &V, _value: &V) -> R<()> {
        bail!(AttributeError, "can't set attribute")
    }

    fn __delete__(&self, _instance: &V) -> R<()> {
        bail!(AttributeError, "can't delete attribute")
    }

    fn __reduce__(&self) -> V {
        (self.class(), (self.index, self.doc.get())).into()
    }

    fn __repr__(&self) -> R<String> {
        Ok(format!("_tuplegetter({}, {})", self.index, ops::repr(&self.doc.get())?))
    }

    #[getter]
    fn __doc__(&self) -> V {
        self.doc.get()
    }

    #[setter]
    fn set___doc__(&self, doc: V) {
        self.doc.set(doc);
    }
}
