//! How an attribute is reached for one shape, class or module. Sites cache the answer, and the optimizer compiles it.

use std::ptr::NonNull;

use super::step::{Mark, Step};
use crate::class::{Attributes, Entry, Hook, Shape, storage};
use crate::identity::{self, Id};
use crate::objects::descriptor::{Member, Property, TupleField};
use crate::objects::dict::globals::GlobalCell;
use crate::{Class, Field, Kind, Method, Module, Object, R, Special, Str, Tuple, V, ops};

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(C)]
pub struct Access {
    /// The shape, class version, module or unit that this holds for.
    pub key: Id,
    pub route: Route,
    pub index: u16,
    pub target: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    Empty,
    /// Slot `index`, which is `target` bytes into the object. A declared slot may be unbound.
    InlineSlot,
    /// Slot `index`, wherever it is.
    Slot,
    /// A store that adds slot `index` and gives the object the shape at `target`.
    NewSlot,
    /// Item `index` of a named tuple.
    TupleItem,
    /// The class attribute at `target`, as it is.
    Value,
    /// The class attribute at `target`, which takes the object as its first argument.
    Method,
    /// The `property` at `target`.
    Property,
    /// Any other descriptor at `target`.
    Descriptor,
    /// A descriptor at `target` that is read from its class.
    ClassDescriptor,
    /// The module's cell at `target`.
    Global,
    /// Nothing can be cached.
    Generic,
    /// Not an attribute: operand `index` had this shape.
    Operand,
    /// Not an attribute: the callee was a function of this unit.
    CallFunction,
    /// The callee was a bound method, with a function of this unit.
    CallMethod,
    CallClass,
    /// The callee was the builtin whose `Def` is at `target`. `index` is 1 if it was bound.
    CallBuiltin,
}

/// What an attribute site guards: the identity of a class or module, and otherwise a shape.
#[inline(always)]
fn key_of(object: &V) -> Id {
    match (object.downcast::<Class>(), object.exact::<Module>()) {
        (Some(class), _) => class.version(),
        (_, Some(module)) => module.id(),
        _ => object.shape().id(),
    }
}

impl Access {
    pub const EMPTY: Access = Access { key: Id::NONE, route: Route::Empty, index: 0, target: 0 };

    fn to(route: Route, index: usize, target: usize) -> Access {
        Access { key: Id::NONE, route, index: index as u16, target }
    }

    fn generic() -> Access {
        Access::to(Route::Generic, 0, 0)
    }

    fn entry(route: Route, entry: Entry) -> Access {
        Access::to(route, 0, entry.as_ptr() as usize)
    }

    /// Slot `index` of objects of this shape.
    pub fn slot(shape: &Shape, index: usize) -> Access {
        match storage::fixed_offset(shape).filter(|_| index < shape.inline_slots()) {
            Some(start) => Access::to(Route::InlineSlot, index, start + size_of::<V>() * (1 + index)),
            None => Access::to(Route::Slot, index, 0),
        }
    }

    /// The class attribute, for a route that has one. The key must still be current.
    #[inline(always)]
    pub fn attribute(&self) -> V {
        // SAFETY: an entry stays in place until its class changes, which renews the key.
        unsafe { &*(self.target as *const V) }.clone()
    }

    /// For reading `name`, which is interned, from this very class or module, or else from anything of its shape.
    pub fn for_object(object: &V, name: &Str) -> Access {
        match (object.downcast::<Class>(), object.exact::<Module>()) {
            (Some(class), _) => Access::for_class(class, name),
            (_, Some(module)) if object.class().lookup(name).is_none() => {
                Access::to(Route::Global, 0, std::ptr::from_ref(module.dict().global_cell(name)) as usize)
            }
            _ => Access::for_shape(object.shape(), name),
        }
    }

    fn for_class(class: &Class, name: &Str) -> Access {
        let is_plain = class.class().get_hook() == Hook::Type
            && !class.class().lookup(name).is_some_and(|it| ops::overrides_instance(&it));
        let Some(entry) = class.entry(name).filter(|_| is_plain) else { return Access::generic() };
        let found = Access::entry(Route::Value, entry);
        let attribute = found.attribute();
        let is_as_found = ops::takes_receiver(&attribute) || attribute.class().special(Special::Get).is_none();
        if is_as_found { found } else { Access::entry(Route::ClassDescriptor, entry) }
    }

    pub fn for_shape(shape: &Shape, name: &Str) -> Access {
        let class = shape.class();
        if class.get_hook() != Hook::Object || class.def().kind() == Kind::Class {
            return Access::generic();
        }
        let own = shape.slot_of(name).map(|index| Access::slot(shape, index));
        let Some(entry) = class.entry(name) else { return own.unwrap_or_else(Access::generic) };
        let attribute = Access::entry(Route::Value, entry).attribute();
        if let Some(index) = attribute.exact::<Member>().and_then(|member| member.slot_in(class)) {
            return Access::slot(shape, index);
        }
        if let Some(field) = attribute.exact::<TupleField>().filter(|field| field.index <= u16::MAX.into()) {
            return Access::to(Route::TupleItem, field.index, 0);
        }
        let route = match own {
            _ if ops::overrides_instance(&attribute) => match attribute.exact::<Property>() {
                Some(_) => Route::Property,
                None => Route::Descriptor,
            },
            Some(own) => return own,
            None if shape.attributes() == Attributes::Dict => Route::Generic,
            None if ops::takes_receiver(&attribute) => Route::Method,
            None if attribute.class().special(Special::Get).is_none() => Route::Value,
            None => Route::Descriptor,
        };
        // A descriptor that raises `AttributeError` hands over to `__getattr__`.
        let can_fall_back =
            matches!(route, Route::Property | Route::Descriptor) && class.special(Special::GetAttr).is_some();
        if can_fall_back { Access::generic() } else { Access::entry(route, entry) }
    }

    /// For assigning `name`, which is interned, on an object of this shape.
    pub fn for_store(shape: &Shape, name: &Str) -> Access {
        let is_plain = shape.class().set_hook() == Hook::Object && shape.def().kind() != Kind::Class;
        if is_plain { Access::for_plain_store(shape, name) } else { Access::generic() }
    }

    /// As `object.__setattr__` assigns.
    pub fn for_plain_store(shape: &Shape, name: &Str) -> Access {
        let class = shape.class();
        if let Some(entry) = class.entry(name) {
            let attribute = Access::entry(Route::Value, entry).attribute();
            if let Some(index) = attribute.exact::<Member>().and_then(|member| member.slot_in(class)) {
                return Access::slot(shape, index);
            } else if attribute.exact::<Property>().is_some() {
                return Access::entry(Route::Property, entry);
            } else if ops::is_data_descriptor(&attribute) {
                return Access::generic();
            }
        }
        if let Some(index) = shape.slot_of(name) {
            return Access::slot(shape, index);
        }
        match (shape.attributes() == Attributes::Slots).then(|| shape.with(name)).flatten() {
            Some(grown) => Access::to(Route::NewSlot, shape.used_slots(), std::ptr::from_ref(grown) as usize),
            None => Access::generic(),
        }
    }

    /// The shape that a `NewSlot` leads to. The key must still be current.
    #[inline(always)]
    pub fn grown_shape(&self) -> NonNull<Shape> {
        NonNull::new(self.target as *mut Shape).expect("the route has a shape")
    }

    #[inline(always)]
    fn inline_field<'a>(&self, object: &'a V) -> &'a Field {
        // SAFETY: the key has shown that the object has this slot.
        unsafe { &*((object.bits() as usize + self.target) as *const Field) }
    }
}

impl Step {
    /// What this site knows about the object, finding it out if need be.
    #[inline(always)]
    fn access(&self, object: &V, resolve: impl FnOnce() -> Access) -> Access {
        let key = key_of(object);
        self.find(|known| known.key == key).unwrap_or_else(|| self.learn(object, resolve))
    }

    #[inline(never)]
    fn learn(&self, object: &V, resolve: impl FnOnce() -> Access) -> Access {
        if self.is_first_run() {
            return Access::generic();
        }
        let access = resolve();
        if !self.has(Mark::Megamorphic) {
            let key = match object.header() {
                Some(header) if key_of(object) != header.shape().id() => {
                    identity::record_object(key_of(object), header)
                }
                _ => identity::record_shape(object.shape()),
            };
            self.remember(Access { key, ..access });
        }
        access
    }

    /// The inline slot that this site's first entry leads to, if that entry is for this object.
    #[inline(always)]
    pub(super) fn inline_slot<'a>(&self, object: &'a V) -> Option<&'a Field> {
        let first = self.first.get();
        (object.header()?.shape().id() == first.key && first.route == Route::InlineSlot)
            .then(|| first.inline_field(object))
    }

    #[inline(never)]
    pub(crate) fn load_attr(&self, object: &V, name: &Str) -> R<V> {
        read(self.access(object, || Access::for_object(object, name)), object, name)
    }

    /// The callee, and whether it takes the object as its first argument.
    #[inline(always)]
    pub(super) fn load_method(&self, object: &V, name: &Str) -> R<(V, bool)> {
        let access = self.access(object, || Access::for_object(object, name));
        if access.route == Route::Method {
            return Ok((access.attribute(), true));
        }
        let method = (access.route == Route::Generic).then(|| ops::find_method(object, name)).flatten();
        method.map_or_else(|| read(access, object, name).map(|callee| (callee, false)), |method| Ok((method, true)))
    }

    /// The method, if the attribute is one. It runs no Python code.
    pub(crate) fn find_method(&self, object: &V, name: &Str) -> Option<V> {
        let access = self.access(object, || Access::for_object(object, name));
        match access.route {
            Route::Method => Some(access.attribute()),
            Route::Generic => ops::find_method(object, name),
            _ => None,
        }
    }

    /// Adds the attribute, if this site's first entry does that for this object. Otherwise gives the value back.
    #[inline(always)]
    pub(super) fn add_attr(&self, object: &V, value: V) -> Option<V> {
        let first = self.first.get();
        let Some(header) =
            object.header().filter(|header| header.shape().id() == first.key && first.route == Route::NewSlot)
        else {
            return Some(value);
        };
        // SAFETY: the key is current, so the class still has the shape.
        storage::push(header, unsafe { first.grown_shape().as_ref() }, value);
        None
    }

    #[inline(never)]
    pub(crate) fn store_attr(&self, object: &V, name: &Str, value: V) -> R<()> {
        let access = self.access(object, || Access::for_store(object.shape(), name));
        match (access.route, object.header()) {
            (Route::InlineSlot, _) => access.inline_field(object).set(value),
            (Route::Slot, Some(header)) => storage::slot(header, access.index.into()).set(value),
            // SAFETY: the key is current, so the class still has the shape.
            (Route::NewSlot, Some(header)) => storage::push(header, unsafe { access.grown_shape().as_ref() }, value),
            _ => ops::set_attr(object, name, value)?,
        }
        Ok(())
    }
}

#[inline]
fn read(access: Access, object: &V, name: &Str) -> R<V> {
    let index = usize::from(access.index);
    let value = match access.route {
        Route::InlineSlot => access.inline_field(object).get().bound(),
        Route::Slot => object.header().and_then(|header| storage::slot(header, index).get().bound()),
        Route::TupleItem => object.downcast::<Tuple>().and_then(|tuple| tuple.items().get(index).cloned()),
        Route::Value => Some(access.attribute()),
        Route::Method if access.attribute().kind() == Kind::Function => {
            Some(Method::new(access.attribute(), object.clone()).into())
        }
        Route::Method | Route::Property | Route::Descriptor => Some(ops::bind(&access.attribute(), object)?),
        Route::ClassDescriptor => {
            object.downcast().map(|class| ops::bind_to_class(&access.attribute(), class)).transpose()?
        }
        // SAFETY: the module keeps its dict, and the dict its cells.
        Route::Global => unsafe { &*(access.target as *const GlobalCell) }.get().bound(),
        _ => None,
    };
    value.map_or_else(|| ops::get_attr(object, name), Ok)
}
