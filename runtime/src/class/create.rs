//! The `class` statement and `type(name, bases, namespace)`.

use std::collections::HashSet;

use brevi_bytecode::{Instr, Reg};

use super::{Class, ClassFlags, Special, TYPE};
use crate::objects::descriptor::{Accessor, ClassMethod, Member, Property, StaticMethod};
use crate::objects::object::OBJECT;
use crate::objects::supers::Super;
use crate::{
    Args, Cell, Dict, Function, Kind, Object, R, Ref, Str, Tuple, V, args, bail, error, interpreter, name, ops,
};

/// `__build_class__(body, name, *bases, metaclass=None, **keywords)`.
pub fn build_class(args: Args<'_>) -> R<V> {
    let [body, name, given_bases @ ..] = args.positional() else {
        bail!(TypeError, "__build_class__: not enough arguments");
    };
    let Some(body) = body.downcast::<Function>() else { bail!(TypeError, "__build_class__: func must be a function") };
    if name.kind() != Kind::Str {
        bail!(TypeError, "__build_class__: name is not a string");
    }
    let original_bases = Tuple::from_slice(given_bases);
    let bases = resolve_bases(&original_bases)?;
    let keywords = args.keywords_dict();
    let mut metaclass = keywords.remove_str(name!("metaclass")).unwrap_or_else(|| TYPE.class().to_value());
    if args.keyword("metaclass").is_none()
        && let Some(first) = bases.items().first()
    {
        metaclass = first.class().to_value();
    }
    if let Some(class) = metaclass.downcast::<Class>() {
        metaclass = most_derived_metaclass(class, bases.items())?.into();
    }
    let namespace = match ops::find_attr(&metaclass, name!("__prepare__"))? {
        Some(prepare) => ops::call_with_dict(&prepare, args![name, bases], &keywords)?,
        None => Dict::new().into(),
    };
    if namespace.class().special(Special::GetItem).is_none() {
        let owner = metaclass.downcast::<Class>().map_or("<metaclass>".into(), Class::display_name);
        bail!(TypeError, "{owner}.__prepare__() must return a mapping, not {}", namespace.class_name());
    }
    let cell = interpreter::run_in_namespace(body, &namespace)?;
    if bases.address() != original_bases.address() {
        ops::set_item(&namespace, &name!("__orig_bases__").borrowed(), original_bases.into())?;
    }
    let class = ops::call_with_dict(&metaclass, args![name, bases, namespace], &keywords)?;
    if let Some(cell) = cell.downcast::<Cell>().filter(|_| class.kind() == Kind::Class) {
        let (name, shown) = (|| ops::repr(name), || ops::repr(&class));
        match cell.get() {
            None => bail!(
                RuntimeError,
                "__class__ not set defining {} as {}. Was __classcell__ propagated to type.__new__?",
                name()?,
                shown()?
            ),
            Some(held) if !held.is(&class) => {
                bail!(TypeError, "__class__ set to {} defining {} as {}", ops::repr(&held)?, name()?, shown()?)
            }
            Some(_) => {}
        }
    }
    Ok(class)
}

/// Applies `__mro_entries__`. The result is `bases` itself if no base has one.
fn resolve_bases(bases: &Tuple) -> R<Ref<Tuple>> {
    let (mut resolved, mut changed) = (Vec::new(), false);
    for base in bases.items() {
        let entries = if base.kind() == Kind::Class { None } else { ops::find_attr(base, name!("__mro_entries__"))? };
        let Some(entries) = entries else {
            resolved.push(base.clone());
            continue;
        };
        let Ok(entries) = ops::call(&entries, args![bases])?.into_ref::<Tuple>() else {
            bail!(TypeError, "__mro_entries__ must return a tuple");
        };
        resolved.extend_from_slice(entries.items());
        changed = true;
    }
    Ok(if changed { Tuple::from_vec(resolved) } else { bases.to_ref() })
}

fn most_derived_metaclass(metaclass: &Class, bases: &[V]) -> R<Ref<Class>> {
    let mut winner = metaclass;
    for candidate in bases.iter().map(V::class) {
        if candidate.is_subclass(winner) {
            winner = candidate;
        } else if !winner.is_subclass(candidate) {
            bail!(
                TypeError,
                "metaclass conflict: the metaclass of a derived class must be a (non-strict) subclass of the \
                 metaclasses of all its bases"
            );
        }
    }
    Ok(winner.to_ref())
}

/// `type.__new__(metaclass, name, bases, namespace, **keywords)`.
pub fn new_class(metaclass: &Class, name: &Str, bases: &Tuple, namespace: &Dict, keywords: &Dict) -> R<V> {
    for base in bases.items().iter().filter(|base| base.kind() != Kind::Class) {
        if ops::find_attr(base, name!("__mro_entries__"))?.is_some() {
            bail!(TypeError, "type() doesn't support MRO entry resolution; use types.new_class()");
        }
    }
    let winner = most_derived_metaclass(metaclass, bases.items())?;
    if winner.address() != metaclass.address() && !winner.inherits(Special::New, &TYPE) {
        let new = ops::get_attr(winner.as_value(), Special::New.name())?;
        return ops::call_with_dict(&new, args![winner, name, bases, namespace], keywords);
    }
    let bases = if bases.is_empty() { vec![OBJECT.class().to_ref()] } else { classes(bases.items())? };
    let base = best_base(&bases)?;
    let dict = namespace.copy();
    let slots = Slots::read(name, &dict, base, &bases)?;
    let flags = ClassFlags::HEAP | ClassFlags::SUBCLASSABLE | slots.flags;
    let class =
        Ref::with_class(&winner, Class::blank(checked_name(name)?, base.def, Some(base), flags, slots.names.len()));
    class.dict.get_or_init(|| dict.clone());
    complete_namespace(&class, base, &slots)?;
    class.set_bases(bases);
    update_mro(&class)?;
    inherit_collection_flag(&class);

    for (key, value) in dict.copy().items() {
        if let Some(set_name) = ops::find_special(&value, name!("__set_name__"))? {
            ops::call(&set_name, args![class, key]).map_err(|raised| {
                raised.caused(|| match ops::repr(&key) {
                    Ok(key) => {
                        let (kind, owner) = (value.class_name(), class.name());
                        error!(RuntimeError, "Error calling __set_name__ on '{kind}' instance {key} in '{owner}'")
                    }
                    Err(raised) => raised,
                })
            })?;
        }
    }
    let parent = Super::bound(&class, class.as_value())?;
    ops::call_with_dict(&ops::get_attr(parent.as_value(), name!("__init_subclass__"))?, &[], keywords)?;
    Ok(class.into())
}

pub(super) fn checked_name(name: &Str) -> R<&str> {
    if name.bytes().contains(&0) {
        bail!(ValueError, "type name must not contain null characters");
    }
    name.to_str()
}

pub(super) fn classes(bases: &[V]) -> R<Vec<Ref<Class>>> {
    bases.iter().map(|base| base.clone().into_ref().map_err(|_| error!(TypeError, "bases must be types"))).collect()
}

/// The nearest ancestor, or the class itself, that adds to the layout of instances.
pub(crate) fn solid_base(class: &Class) -> Ref<Class> {
    match class.base() {
        Some(base) if base.declared == class.declared && base.def.has_layout_of(class.def) => solid_base(&base),
        _ => class.to_ref(),
    }
}

/// The base whose layout includes that of all the others.
pub(super) fn best_base(bases: &[Ref<Class>]) -> R<&Class> {
    let mut best = &bases[0];
    for base in bases {
        if !base.has(ClassFlags::SUBCLASSABLE) {
            bail!(TypeError, "type '{}' is not an acceptable base type", base.display_name());
        }
        let (held, candidate) = (solid_base(best), solid_base(base));
        if !held.is_subclass(&candidate) {
            if !candidate.is_subclass(&held) {
                bail!(TypeError, "multiple bases have instance lay-out conflict");
            }
            best = base;
        }
    }
    Ok(best)
}

/// What `__slots__`, or its absence, adds to instances.
struct Slots {
    names: Vec<Ref<Str>>,
    flags: u32,
}

impl Slots {
    fn read(class_name: &Str, dict: &Dict, base: &Class, bases: &[Ref<Class>]) -> R<Slots> {
        let kind = base.def.kind();
        let has_items = matches!(kind, Kind::Int | Kind::Bytes | Kind::Tuple | Kind::Class);
        // A class keeps its attributes in a dict of its own.
        let possible = if kind == Kind::Class { 0 } else { ClassFlags::ATTRIBUTES }
            | if has_items { 0 } else { ClassFlags::WEAKREFS };
        let Some(declared) = dict.get_str(name!("__slots__")) else {
            return Ok(Slots { names: Vec::new(), flags: possible });
        };
        let declared = if declared.kind() == Kind::Str { vec![declared] } else { ops::collect(&declared)? };
        if has_items && !declared.is_empty() {
            bail!(TypeError, "nonempty __slots__ not supported for subtype of '{}'", base.display_name());
        }
        let mut slots = Slots { names: Vec::new(), flags: 0 };
        for name in &declared {
            let Some(name) = name.downcast::<Str>() else {
                bail!(TypeError, "__slots__ items must be strings, not '{}'", name.class_name());
            };
            slots.add(name, class_name, dict, base)?;
        }
        if slots.names.len() + usize::from(base.declared) > 4096 {
            bail!(TypeError, "a class can have at most 4096 __slots__");
        }
        slots.names.sort_by(|a, b| a.bytes().cmp(b.bytes()));
        slots.flags |= bases.iter().fold(0, |flags, base| flags | base.flags.get()) & possible;
        Ok(slots)
    }

    fn add(&mut self, name: &Str, class_name: &Str, dict: &Dict, base: &Class) -> R<()> {
        if !name.is_identifier() {
            bail!(TypeError, "__slots__ must be identifiers");
        }
        let (flag, refusal) = match name.bytes() {
            b"__dict__" => (ClassFlags::ATTRIBUTES, "we already got one"),
            b"__weakref__" => (ClassFlags::WEAKREFS, "either we already got one, or __itemsize__ != 0"),
            _ => {
                let name = mangled(class_name, name);
                if dict.get_str(&name).is_some() && !matches!(name.bytes(), b"__qualname__" | b"__classcell__") {
                    bail!(ValueError, "'{name}' in __slots__ conflicts with class variable");
                }
                self.names.push(name);
                return Ok(());
            }
        };
        if base.has(flag) || self.flags & flag != 0 {
            bail!(TypeError, "{name} slot disallowed: {refusal}");
        }
        self.flags |= flag;
        Ok(())
    }
}

fn mangled(class_name: &Str, name: &Str) -> Ref<Str> {
    let owner = class_name.to_string();
    let owner = owner.trim_start_matches('_');
    if name.bytes().starts_with(b"__") && !name.bytes().ends_with(b"__") && !owner.is_empty() {
        return Str::intern(&format!("_{owner}{name}"));
    }
    name.interned()
}

/// Adds to the namespace, and takes from it, what every class has implicitly.
fn complete_namespace(class: &Class, base: &Class, slots: &Slots) -> R<()> {
    let dict = class.dict();
    let lacks = |name| dict.get_str(name).is_none();
    if lacks(name!("__module__"))
        && let Some(module) = interpreter::current_globals().and_then(|globals| globals.get_str(name!("__name__")))
    {
        dict.set_str(name!("__module__"), module);
    }
    if let Some(qualname) = dict.remove_str(name!("__qualname__")) {
        let Some(qualname) = qualname.downcast::<Str>() else {
            bail!(TypeError, "type __qualname__ must be a str, not {}", qualname.class_name());
        };
        *class.qualname.borrow_mut() = qualname.to_string().into();
    }
    let function = |name| dict.get_str(name).filter(|value| value.kind() == Kind::Function);
    if let Some(new) = function(Special::New.name()) {
        dict.set_str(Special::New.name(), StaticMethod::new(&new)?);
    }
    for name in [name!("__init_subclass__"), name!("__class_getitem__")] {
        if let Some(method) = function(name) {
            dict.set_str(name, ClassMethod::new(&method)?);
        }
    }
    let class_cell = dict.remove_str(name!("__classcell__"));
    for (index, name) in slots.names.iter().enumerate() {
        dict.set_str(name, Member::new(class, name.clone(), usize::from(base.declared) + index));
    }
    let gains = |flag| class.has(flag) && !base.has(flag);
    if gains(ClassFlags::ATTRIBUTES) && lacks(name!("__dict__")) {
        dict.set_str(name!("__dict__"), Accessor::instance_dict(class));
    }
    if gains(ClassFlags::WEAKREFS) && lacks(name!("__weakref__")) {
        dict.set_str(name!("__weakref__"), Accessor::instance_weakref(class));
    }
    if lacks(name!("__doc__")) {
        dict.set_str(name!("__doc__"), V::NONE);
    }
    if lacks(Special::Hash.name()) && !lacks(Special::Eq.name()) {
        dict.set_str(Special::Hash.name(), V::NONE);
    }
    if let Some(cell) = class_cell {
        let Some(cell) = cell.downcast::<Cell>() else {
            bail!(TypeError, "__classcell__ must be a nonlocal cell, not {}", ops::repr(&cell.class().borrowed())?);
        };
        cell.set(class.to_value());
    }
    Ok(())
}

fn inherit_collection_flag(class: &Class) {
    const COLLECTION: u32 = ClassFlags::SEQUENCE | ClassFlags::MAPPING;
    class.set_flag(COLLECTION, false);
    if let Some(ancestor) = class.mro().iter().find(|ancestor| ancestor.has(COLLECTION)) {
        class.set_flag(ancestor.flags.get() & COLLECTION, true);
    }
}

/// Sets the MRO from the bases, or from a metaclass's `mro` method.
pub(super) fn update_mro(class: &Class) -> R<()> {
    let mro = if class.class().is(&TYPE) {
        linearize(class)?
    } else {
        let method = ops::find_special(&class.borrowed(), name!("mro"))?.expect("`type` has the method");
        let solid = solid_base(class);
        let checked = |entry: V| match entry.into_ref::<Class>() {
            Ok(entry) if extends(&solid, &solid_base(&entry)) => Ok(entry),
            Ok(entry) => bail!(TypeError, "mro() returned base with unsuitable layout ('{}')", entry.display_name()),
            Err(entry) => bail!(TypeError, "mro() returned a non-class ('{}')", entry.class_name()),
        };
        ops::collect(&ops::call(&method, &[])?)?.into_iter().map(checked).collect::<R<_>>()?
    };
    let old = class.mro.replace(mro);
    class.changed();
    drop(old);
    Ok(())
}

/// Whether `ancestor` is on the class's chain of layout bases, which exists before its MRO does.
pub(super) fn extends(class: &Class, ancestor: &Class) -> bool {
    class.address() == ancestor.address() || class.base().is_some_and(|base| extends(&base, ancestor))
}

/// The C3 order of the class and its ancestors.
pub(super) fn linearize(class: &Class) -> R<Vec<Ref<Class>>> {
    let bases = class.bases();
    let is = |a: &Ref<Class>, b: &Ref<Class>| a.address() == b.address();
    if let Some((_, twice)) = bases.iter().enumerate().find(|(i, base)| bases[i + 1..].iter().any(|b| is(b, base))) {
        bail!(TypeError, "duplicate base class {}", twice.name());
    }
    if let Some(base) = bases.iter().find(|base| base.mro.borrow().is_empty()) {
        bail!(TypeError, "Cannot extend an incomplete type '{}'", base.name());
    }
    let orders: Vec<_> = bases.iter().map(|base| base.mro()).collect();
    let mut rests: Vec<&[Ref<Class>]> = orders.iter().chain([&bases]).map(Vec::as_slice).collect();
    let mut merged = vec![class.to_ref()];
    loop {
        rests.retain(|rest| !rest.is_empty());
        if rests.is_empty() {
            return Ok(merged);
        }
        let heads = || rests.iter().map(|rest| &rest[0]);
        let Some(next) = heads().find(|head| !rests.iter().any(|rest| rest[1..].iter().any(|c| is(c, head)))) else {
            let mut seen = HashSet::new();
            let names: Vec<_> = heads().filter(|head| seen.insert(head.address())).map(|head| head.name()).collect();
            bail!(
                TypeError,
                "Cannot create a consistent method resolution\norder (MRO) for bases {}",
                names.join(", ")
            );
        };
        merged.push(next.clone());
        for rest in rests.iter_mut().filter(|rest| is(&rest[0], next)) {
            *rest = &rest[1..];
        }
    }
}

/// Guesses how many attributes instances will have, so that even the first is allocated with room for them.
pub(super) fn expected_attributes(class: &Class) -> usize {
    const MOST: usize = 48;
    const WITH_NO_CLUE: usize = 3;
    let mut names = HashSet::new();
    for ancestor in class.mro().iter().filter(|ancestor| !ancestor.is_builtin()) {
        if let Some(annotations) = ancestor.dict().get_str(name!("__annotations__")) {
            let keys = annotations.downcast::<Dict>().into_iter().flat_map(Dict::items);
            names.extend(keys.filter_map(|(key, _)| Some(key.downcast::<Str>()?.hash())));
        }
        for (_, value) in ancestor.dict().items() {
            let value = value.downcast::<Property>().map_or(value.clone(), Property::setter);
            let Some(function) = value.downcast::<Function>() else { continue };
            let code = function.code();
            let body = code.bytecode.body();
            // A method with an inner scope that uses `self` reads it from a cell into a temporary.
            let is_self_shared = body.locals.first().is_some_and(|local| local.is_cell);
            names.extend(body.instrs.iter().filter_map(|instr| match *instr {
                Instr::StoreAttr { object, name, .. } if is_self_shared || object.reg() == Reg(0) => {
                    Some(Str::intern(&body.names[name.0 as usize]).hash())
                }
                _ => None,
            }));
        }
    }
    match (names.len(), class.def.kind()) {
        (0, Kind::Instance) => WITH_NO_CLUE,
        (_, Kind::Tuple) => 0,
        (count, _) => count.min(MOST),
    }
}
