//! Attributes and methods, by the routes that the runtime works out for each shape, class and module.

use brevi_bytecode::Reg;
use brevi_ir::{Effects, IntCondition, Region, Regions, Type, Value};
use brevi_runtime::class::storage;
use brevi_runtime::interpreter::access::{Access, Route};
use brevi_runtime::interpreter::rare;
use brevi_runtime::interpreter::step::Mark;
use brevi_runtime::objects::descriptor::{ClassMethod, Property, StaticMethod};
use brevi_runtime::objects::supers::SUPER;
use brevi_runtime::tier::{Blueprint, Link};
use brevi_runtime::{Class, Header, Kind, Module, Object, Str, Tuple, V};

use super::methods::{Generic, MOST_CASES};
use crate::machine::memory::{QUIET, WORD, regions};
use crate::machine::{Flow, Hold, Kinds, Node, NodeId, ShapeRef, Translator, helper};

/// What an attribute is looked up on.
#[derive(Clone)]
enum Subject {
    /// This very class or module.
    Object(V),
    Shape(ShapeRef),
}

impl Subject {
    fn access(&self, name: &Str) -> Access {
        match self {
            Subject::Object(object) => Access::for_object(object, name),
            Subject::Shape(shape) => Access::for_shape(shape.get(), name),
        }
    }

    /// The class whose attributes are found.
    fn class(&self) -> &Class {
        match self {
            Subject::Object(object) => object.downcast().unwrap_or_else(|| object.class()),
            Subject::Shape(shape) => shape.get().class(),
        }
    }
}

/// The subjects that a site is compiled for, and whether others are expected too.
struct Subjects {
    known: Vec<Subject>,
    is_open: bool,
}

impl<'a> Translator<'a> {
    fn subject_of(&mut self, object: &V) -> Subject {
        match (object.downcast::<Class>(), object.exact::<Module>()) {
            (None, None) => return Subject::Shape(self.assume_shape(object.shape())),
            (class, _) => self.assume_class(class.unwrap_or_else(|| object.class())),
        }
        Subject::Object(object.clone())
    }

    fn subjects(&mut self, object: NodeId) -> Subjects {
        let only = |subject| Subjects { known: vec![subject], is_open: false };
        if let Some(shape) = self.node(object).shape().filter(|_| !self.kinds(object).has(Kind::Module)) {
            return only(Subject::Shape(shape));
        }
        let known = match self.known_value(object).filter(|value| value.is_object()) {
            _ if self.step().has(Mark::Unpredictable) => Vec::new(),
            Some(value) if self.is_optimistic() || matches!(value.kind(), Kind::Class | Kind::Module) => {
                return only(self.subject_of(&value));
            }
            _ if !self.is_profiled() => Vec::new(),
            _ => self
                .step()
                .accesses()
                .filter_map(|access| match (access.key.shape(), access.key.object()) {
                    // SAFETY: a recorded shape is alive, and assuming it keeps it so.
                    (Some(shape), _) => Some(Subject::Shape(self.assume_shape(unsafe { shape.as_ref() }))),
                    (_, object) => object.map(|object| self.subject_of(&object)),
                })
                .collect(),
        };
        let is_on_heap = |subject: &Subject| !matches!(subject, Subject::Shape(shape) if shape.get().def().kind() == Kind::Singleton || shape.get().class().is(&brevi_runtime::objects::int::BOOL));
        let is_open = known.is_empty()
            || known.len() > MOST_CASES
            || !known.iter().all(is_on_heap)
            || self.step().has(Mark::Megamorphic)
            || !self.is_optimistic();
        Subjects { known: known.into_iter().filter(is_on_heap).take(MOST_CASES).collect(), is_open }
    }

    fn by_subject(
        &mut self,
        object: NodeId,
        subjects: &[Subject],
        case: &dyn Fn(&mut Self, &Subject) -> Flow<NodeId>,
        otherwise: Option<Generic<'_, 'a>>,
    ) -> Flow<NodeId> {
        let Some((first, rest)) = subjects.split_first() else {
            return self.by_shape(object, &[], &|t, _| t.give_up(), otherwise);
        };
        let others = |t: &mut Self| t.by_subject(object, rest, case, otherwise);
        let others: Option<Generic<'_, 'a>> = (!rest.is_empty() || otherwise.is_some()).then_some(&others);
        match first {
            Subject::Shape(shape) => self.by_shape(object, &[*shape], &|t, _| case(t, first), others),
            Subject::Object(known) => self.if_is(object, known, &|t| case(t, first), others),
        }
    }

    /// Translates `then` for when the value is this very object. Any other takes `otherwise`, or exits.
    pub(super) fn if_is(
        &mut self,
        id: NodeId,
        known: &V,
        then: Generic<'_, 'a>,
        otherwise: Option<Generic<'_, 'a>>,
    ) -> Flow<NodeId> {
        let known = self.constant(known);
        let is_it = self.is_same(id, known);
        match otherwise {
            Some(otherwise) => self.either(|t| t.split(is_it), then, otherwise),
            None if self.b.as_bool_constant(is_it) == Some(false) => self.give_up(),
            None => {
                self.guard(is_it);
                then(self)
            }
        }
    }

    fn generic_load_attr(&mut self, object: NodeId, name: &Str) -> NodeId {
        let (step, name) = (self.step_link(), self.constant(&name.borrowed()));
        self.perform(helper!(load_attr), &[step], &[object, name], Kinds::ANY)
    }

    pub(super) fn load_attr(&mut self, object: NodeId, name: &Str) -> Flow<NodeId> {
        let Subjects { known, is_open } = self.subjects(object);
        let generic = |t: &mut Self| Ok(t.generic_load_attr(object, name));
        let case = |t: &mut Self, subject: &Subject| {
            let access = subject.access(name);
            let getter = (access.route == Route::Property)
                .then(|| access.attribute().downcast().map(Property::getter))
                .flatten();
            match getter.filter(|getter| getter.kind() == Kind::Function) {
                Some(getter) => t.call_known(&getter, &[object], None),
                None => t.read_attribute(object, subject, name)?.map_or_else(|| generic(t), Ok),
            }
        };
        self.by_subject(object, &known, &case, is_open.then_some(&generic))
    }

    /// The attribute, if reading it takes no call.
    fn read_attribute(&mut self, object: NodeId, subject: &Subject, name: &Str) -> Flow<Option<NodeId>> {
        let access = subject.access(name);
        let value = match (access.route, subject) {
            (Route::InlineSlot | Route::Slot, &Subject::Shape(shape)) => {
                let is_declared = usize::from(access.index) < shape.get().declared_slots();
                if is_declared && !self.is_optimistic() {
                    return Ok(None);
                }
                let value = self.read_slot(object, shape, access, is_declared);
                self.guard_bound(value).map(|()| value)?
            }
            (Route::TupleItem, Subject::Shape(shape)) if shape.get().def().kind() == Kind::Tuple => {
                let tuple = self.word(object);
                let len = self.load(tuple, Tuple::LEN_OFFSET, Region::IMMUTABLE);
                let has_item = self.b.icmp_imm(IntCondition::UGt, len, access.index.into());
                self.guard(has_item);
                self.tuple_item(object, access.index.into())
            }
            (Route::Value, _) => self.class_attribute(subject.class(), name),
            (Route::Method, _) if access.attribute().kind() == Kind::Function => {
                self.bound_method(&access.attribute(), object)
            }
            (Route::Descriptor | Route::ClassDescriptor, _) => {
                let attribute = access.attribute();
                match (attribute.exact().map(StaticMethod::function), attribute.exact().map(ClassMethod::function)) {
                    (Some(function), _) => self.constant(&function),
                    (_, Some(function)) if function.kind() == Kind::Function => {
                        let class = self.constant(&subject.class().borrowed());
                        self.bound_method(&function, class)
                    }
                    _ => return Ok(None),
                }
            }
            (Route::Global, Subject::Object(module)) => {
                let dict = module.downcast::<Module>().expect("only a module has globals").dict();
                return self.read_global(&dict, dict.global_cell(name));
            }
            _ => return Ok(None),
        };
        Ok(Some(value))
    }

    fn bound_method(&mut self, function: &V, receiver: NodeId) -> NodeId {
        let function = self.constant(function);
        self.prepare_to_hold(NodeId::UNBOUND, receiver);
        self.virtual_object(Blueprint::Method, &[function, receiver])
    }

    fn class_attribute(&mut self, class: &Class, name: &Str) -> NodeId {
        let (owner, entry) = class.search(name).expect("the route found it");
        if !owner.is_variable(name) {
            return self.constant(&class.lookup(name).expect("the route found it"));
        }
        let address = self.link(Link::ClassEntry(owner, name.to_ref(), entry));
        let word = self.load(address, 0, regions::BINDING);
        self.boxed(word, Kinds::ANY, Hold::Borrowed)
    }

    /// The base, offset and region of a slot of an object that exists.
    fn slot_place(&mut self, object: NodeId, shape: ShapeRef, access: Access) -> (Value, usize, Region) {
        let (object, index) = (self.word(object), usize::from(access.index));
        let (base, offset) = match storage::fixed_offset(shape.get()) {
            _ if access.route == Route::InlineSlot => (object, access.target),
            Some(spill) => (self.load(object, spill, regions::SHAPE), (index - shape.get().inline_slots()) * WORD),
            None => {
                let (index, effects) = (self.immediate(index), Effects::pure_reading(Regions::of(&[regions::SHAPE])));
                (self.call_helper(helper!(slot_address), &[object, index], Some(Type::I64), effects), 0)
            }
        };
        (base, offset, regions::slot(index))
    }

    fn read_slot(&mut self, object: NodeId, shape: ShapeRef, access: Access, may_be_empty: bool) -> NodeId {
        if let Node::Virtual(_, slots) = self.node(object) {
            return slots[usize::from(access.index)];
        }
        let (base, offset, region) = self.slot_place(object, shape, access);
        let word = self.load(base, offset, region);
        self.boxed(word, if may_be_empty { Kinds::ANY | Kinds::UNBOUND } else { Kinds::ANY }, Hold::Borrowed)
    }

    pub(super) fn store_attr(&mut self, object: NodeId, name: &Str, value: NodeId) -> Flow<NodeId> {
        let Subjects { known, is_open } = self.subjects(object);
        let generic = |t: &mut Self| {
            let (step, name) = (t.step_link(), t.constant(&name.borrowed()));
            Ok(t.perform(helper!(store_attr), &[step], &[object, name, value], Kinds::of(Kind::None)))
        };
        let case = |t: &mut Self, subject: &Subject| {
            let &Subject::Shape(shape) = subject else { return generic(t) };
            let access = Access::for_store(shape.get(), name);
            let setter = (access.route == Route::Property)
                .then(|| access.attribute().downcast().map(Property::setter))
                .flatten();
            match setter.filter(|setter| setter.kind() == Kind::Function) {
                Some(setter) => t.call_known(&setter, &[object, value], None),
                None => t.write_slot(object, shape, access, value).map_or_else(|| generic(t), Ok),
            }
        };
        self.by_subject(object, &known, &case, is_open.then_some(&generic))
    }

    /// Stores the value and gives `None`, if the route is to a slot that is there or can be added in place.
    pub(super) fn write_slot(
        &mut self,
        object: NodeId,
        shape: ShapeRef,
        access: Access,
        value: NodeId,
    ) -> Option<NodeId> {
        let grown = (access.route == Route::NewSlot).then(|| ShapeRef(access.grown_shape()));
        let place = grown.map_or(access, |grown| Access::slot(grown.get(), access.index.into()));
        if !matches!((place.route, grown), (Route::InlineSlot, _) | (Route::Slot, None)) {
            return None;
        }
        self.prepare_to_hold(object, value);
        match (self.node(object).clone(), grown) {
            (Node::Virtual(_, mut slots), Some(grown)) => {
                slots.push(value);
                self.update(object, Node::Virtual(Blueprint::Instance(grown.0), slots));
            }
            (Node::Virtual(..), None) => self.set_field(object, access.index.into(), value),
            (_, Some(grown)) => {
                let word = self.give(value);
                let (base, offset, region) = self.slot_place(object, grown, place);
                self.store(base, offset, region, word);
                let link = self.link(Link::shape(grown.get()));
                self.store(base, Header::SHAPE_OFFSET, regions::SHAPE, link);
                self.forget_shapes(|other| other == shape);
                self.update_boxed(object, |boxed| boxed.shape = Some(grown));
            }
            (_, None) => {
                let (base, offset, region) = self.slot_place(object, shape, place);
                self.overwrite(base, offset, region, value);
            }
        }
        let none = self.none();
        self.state.outcome = Some(none);
        Some(none)
    }

    /// The callee and its receiver, which is unbound if the callee is not a method.
    pub(super) fn load_method(&mut self, register: Reg, object: NodeId, name: &Str) -> Flow<[NodeId; 2]> {
        let Subjects { known, is_open } = self.subjects(object);
        let accesses: Vec<_> = known.iter().map(|subject| subject.access(name)).collect();
        let is_method = |access: &Access| access.route == Route::Method;
        let could_be_method = |(subject, access): (&Subject, &Access)| {
            is_method(access)
                || (access.route == Route::Generic
                    && subject.class().lookup(name).is_some_and(|it| brevi_runtime::ops::takes_receiver(&it)))
        };
        let site = (self.state.frames.len(), register);
        self.method_candidates.remove(&site);
        if !known.is_empty() && known.iter().zip(&accesses).all(could_be_method) && (self.is_optimistic() || !is_open) {
            let find = |t: &mut Self| {
                let args = [t.step_link(), t.word(object), t.object_link(name)];
                let method = t.try_helper(helper!(find_method), &args, QUIET);
                Ok(t.boxed(method, Kinds::any_of(&[Kind::Function, Kind::Builtin]), Hold::Borrowed))
            };
            let case = |t: &mut Self, subject: &Subject| match subject.access(name) {
                access if is_method(&access) => Ok(t.constant(&access.attribute())),
                _ => find(t),
            };
            let callee = self.by_subject(object, &known, &case, is_open.then_some(&find))?;
            let mut candidates: Vec<V> = Vec::new();
            for method in accesses.iter().filter(|access| is_method(access)).map(Access::attribute) {
                candidates.extend(candidates.iter().all(|known| !known.is(&method)).then_some(method));
            }
            self.method_candidates.insert(site, candidates);
            return Ok([callee, object]);
        }
        Ok([self.load_attr(object, name)?, NodeId::UNBOUND])
    }

    pub(super) fn load_super_method(&mut self, register: Reg, parts: &[NodeId], name: &Str) -> Flow<[NodeId; 2]> {
        let &[callable, after, receiver] = parts else { unreachable!("the instruction has three parts") };
        self.method_candidates.remove(&(self.state.frames.len(), register));
        if let Some((class, method, shapes)) = self.inherited_method(callable, receiver, name) {
            let found = |t: &mut Self, _| Ok(t.constant(&method));
            let callee = self.if_is(after, &class, &|t| t.by_shape(receiver, &shapes, &found, None), None)?;
            return Ok([callee, receiver]);
        }
        let ([array, len], name, target) =
            (self.value_array(parts), self.object_link(name), self.helper(helper!(super_method)));
        let pair = self.call_python(target, &[array, len, name], parts, Kinds::of(Kind::Tuple));
        let pair = self.tuple_items(pair, 2);
        self.update_boxed(pair[1], |receiver| receiver.kinds = receiver.kinds | Kinds::UNBOUND);
        Ok([pair[0], pair[1]])
    }

    /// The class that `super()` has been called in, and the one method that it finds for all the receiver's shapes.
    fn inherited_method(&mut self, callable: NodeId, receiver: NodeId, name: &Str) -> Option<(V, V, Vec<ShapeRef>)> {
        self.known_value(callable).filter(|callable| callable.is(&SUPER.class().borrowed()) && self.is_optimistic())?;
        let after = self.step().accesses().find(|access| access.route == Route::CallClass)?.key.object()?;
        let shapes = self.operand_shapes(0, receiver)?;
        let mut methods = shapes.iter().map(|shape| {
            rare::inherited_method(shape.get().class(), after.downcast()?, name)
                .filter(|_| shape.get().def().kind() != Kind::Class)
        });
        let method = methods.next()??;
        methods.all(|other| other.is_some_and(|other| other.is(&method))).then_some((
            after.clone(),
            method,
            shapes.clone(),
        ))
    }
}
