//! `super`.

use crate::ops::{self, AttrName};
use crate::{Args, Class, ClassDef, Field, Header, Object, R, Ref, Str, V, bail, builtins, interpreter, name, object};

pub static SUPER: ClassDef = ClassDef::of::<Super>("super").subclassable().builtins(&[Super::BUILTINS]);

#[object(SUPER)]
pub struct Super {
    after: Field<Option<Ref<Class>>>,
    receiver: Field,
    /// The class whose MRO is searched.
    start: Field<Option<Ref<Class>>>,
}

/// The class whose MRO `super(after, receiver)` searches.
fn start_class(after: &Class, receiver: &V) -> R<Ref<Class>> {
    let is_below = |class: &Ref<Class>| class.is_subclass(after);
    let direct = [receiver.downcast().map(Object::to_ref), Some(receiver.class().to_ref())];
    if let Some(class) = direct.into_iter().flatten().find(is_below) {
        return Ok(class);
    }
    match ops::find_attr(receiver, name!("__class__"))?.and_then(|claimed| claimed.into_ref().ok()).filter(is_below) {
        Some(class) => Ok(class),
        None => bail!(TypeError, "super(type, obj): obj must be an instance or subtype of type"),
    }
}

impl Super {
    pub fn bound(after: &Class, receiver: &V) -> R<Ref<Super>> {
        let new = Super::__new__(SUPER.class(), Args::new(&[]));
        new.bind(after, receiver).map(|()| new)
    }

    fn bind(&self, after: &Class, receiver: &V) -> R<()> {
        self.start.set((!receiver.is_none()).then(|| start_class(after, receiver)).transpose()?);
        self.after.set(after.to_ref());
        self.receiver.set(receiver);
        Ok(())
    }

    fn find(&self, name: &Str) -> R<Option<V>> {
        let (Some(after), Some(start)) = (self.after.get(), self.start.get()) else { return Ok(None) };
        let Some((_, entry)) = start.search_after(&after, name).filter(|_| name.bytes() != b"__class__") else {
            return Ok(None);
        };
        // SAFETY: the entry was just found.
        let (attribute, receiver) = (unsafe { entry.as_ref() }.clone(), self.receiver.get());
        ops::descriptor_get(&attribute, Some(&receiver).filter(|it| !it.is(start.as_value())), &start).map(Some)
    }
}

#[builtins]
impl Super {
    fn __new__(class: &Class, _args: Args) -> Ref<Super> {
        let (after, receiver, start) = Default::default();
        Ref::with_class(class, Super { header: Header::new(), after, receiver, start })
    }

    fn __init__(&self, after: Option<&V>, receiver: Option<&V>) -> R<()> {
        let (after, receiver) = match after {
            Some(after) => (after.clone(), receiver.cloned().unwrap_or_default()),
            None => interpreter::implicit_super_arguments()?,
        };
        match after.downcast() {
            Some(class) => self.bind(class, &receiver),
            None => bail!(TypeError, "super() argument 1 must be a type, not {}", after.class_name()),
        }
    }

    fn __getattribute__(&self, name: AttrName) -> R<V> {
        let found = self
            .find(&name)?
            .map_or_else(|| ops::object_find_attr(&self.borrowed(), &name), |found| Ok(Some(found)))?;
        found.ok_or_else(|| ops::no_attribute(&self.borrowed(), &name))
    }

    fn __get__(&self, instance: &V, _class: Option<&V>) -> R<V> {
        match self.after.get().filter(|_| !instance.is_none() && self.start.get().is_none()) {
            Some(after) => ops::call(&self.class().borrowed(), crate::args![after, instance]),
            None => Ok(self.to_value()),
        }
    }

    fn __repr__(&self) -> String {
        let after = self.after.get().map_or("NULL".into(), |class| class.display_name());
        let receiver = self.start.get().map_or("NULL".to_owned(), |class| format!("<{} object>", class.display_name()));
        format!("<super: <class '{after}'>, {receiver}>")
    }

    #[getter]
    fn __thisclass__(&self) -> Option<Ref<Class>> {
        self.after.get()
    }

    #[getter]
    fn __self__(&self) -> V {
        self.receiver.get()
    }

    #[getter]
    fn __self_class__(&self) -> Option<Ref<Class>> {
        self.start.get()
    }
}
