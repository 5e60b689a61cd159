//! The Python object for a function written in Rust, bound or not.

use super::{Args, Def, Role};
use crate::{Class, ClassDef, Header, Object, R, Ref, Str, V, bail, builtins, error, name, object, ops};

const CALLABLE: &[&[Def]] = &[Builtin::BUILTINS, Builtin::BOUND];
const DESCRIPTOR: &[&[Def]] = &[Builtin::BUILTINS, Builtin::UNBOUND];

pub static BUILTIN_FUNCTION: ClassDef =
    ClassDef::of::<Builtin>("builtin_function_or_method").weakrefs().builtins(CALLABLE);
pub static METHOD_WRAPPER: ClassDef = ClassDef::of::<Builtin>("method-wrapper").builtins(CALLABLE);
pub static METHOD_DESCRIPTOR: ClassDef = ClassDef::of::<Builtin>("method_descriptor").builtins(DESCRIPTOR);
pub static SLOT_WRAPPER: ClassDef = ClassDef::of::<Builtin>("wrapper_descriptor").builtins(DESCRIPTOR);
pub static CLASS_METHOD_DESCRIPTOR: ClassDef = ClassDef::of::<Builtin>("classmethod_descriptor").builtins(DESCRIPTOR);

#[object(BUILTIN_FUNCTION, Builtin)]
pub struct Builtin {
    #[untraced]
    pub def: &'static Def,
    /// The class that defines it, or the name of its module.
    pub owner: V,
    /// What it is bound to, or the unbound marker.
    pub receiver: V,
}

impl Builtin {
    pub fn of_module(def: &'static Def, module: &Str) -> Ref<Builtin> {
        Ref::new(Builtin { header: Header::new(), def, owner: module.to_value(), receiver: V::UNBOUND })
    }

    pub(crate) fn of_class(def: &'static Def, owner: &Class) -> Ref<Builtin> {
        let class = match def.signature.role {
            Role::Method if def.signature.is_slot() || def.signature.is_constructor() => &SLOT_WRAPPER,
            Role::Method => &METHOD_DESCRIPTOR,
            Role::ClassMethod => &CLASS_METHOD_DESCRIPTOR,
            _ => &BUILTIN_FUNCTION,
        };
        Ref::with_class(
            class.class(),
            Builtin { header: Header::new(), def, owner: owner.to_value(), receiver: V::UNBOUND },
        )
    }

    fn bind(&self, receiver: V) -> V {
        let class = if self.class().is(&SLOT_WRAPPER) { &METHOD_WRAPPER } else { &BUILTIN_FUNCTION };
        let bound = Builtin { header: Header::new(), def: self.def, owner: self.owner.clone(), receiver };
        Ref::with_class(class.class(), bound).into()
    }

    pub fn name(&self) -> &'static str {
        self.def.signature.name
    }

    pub fn belongs_to(&self, class: &'static ClassDef) -> bool {
        self.owner.downcast::<Class>().is_some_and(|owner| owner.is(class))
    }

    /// Whether it takes the instance that it is found on as its first argument.
    #[inline(always)]
    pub fn is_unbound_method(&self) -> bool {
        self.def.signature.role == Role::Method && self.receiver.is_unbound()
    }

    /// Whether calling it is just calling its `Def`.
    #[inline(always)]
    pub fn is_unbound_function(&self) -> bool {
        matches!(self.def.signature.role, Role::Function | Role::Method) && self.receiver.is_unbound()
    }

    /// What it becomes when it is found on a class.
    pub(crate) fn descriptor_get(&self, instance: Option<&V>, class: &Class) -> V {
        match (self.def.signature.role, instance) {
            _ if !self.receiver.is_unbound() => self.to_value(),
            (Role::Method, Some(instance)) => self.bind(instance.clone()),
            (Role::ClassMethod, _) => self.bind(class.to_value()),
            _ => self.to_value(),
        }
    }

    #[inline]
    pub fn call(&self, args: Args<'_>) -> R<V> {
        if !self.receiver.is_unbound() {
            return args.prepended(&self.receiver, |args| self.call_unbound(args));
        }
        self.call_unbound(args)
    }

    #[inline(always)]
    fn call_unbound(&self, args: Args<'_>) -> R<V> {
        if matches!(self.def.signature.role, Role::New | Role::ClassMethod) {
            self.check_class(args.positional().first())?;
        }
        self.def.invoke(args)
    }

    /// Whether a constructor or class method can be called with this as its class.
    pub fn accepts_class(&self, class: &V) -> bool {
        error::preserving(|| self.check_class(Some(class)).map_err(error::Raised::take).is_ok())
    }

    /// A constructor may rely on its class being stored as the struct that it builds.
    fn check_class(&self, class: Option<&V>) -> R<()> {
        let Some(owner) = self.owner.downcast::<Class>() else { return Ok(()) };
        if class.is_some_and(|class| class.is(&self.owner)) {
            return Ok(());
        }
        let (method, home) = (self.name(), owner.def().name);
        let Some(class) = class else { bail!(TypeError, "{home}.{method}(): not enough arguments") };
        let Some(class) = class.downcast::<Class>() else {
            bail!(TypeError, "{home}.{method}(X): X is not a type object ({})", class.class_name());
        };
        if !class.is_subclass(owner) {
            bail!(TypeError, "{home}.{method}({0}): {0} is not a subtype of {home}", class.display_name());
        }
        if self.def.signature.role == Role::New && !class.def().has_layout_of(owner.def()) {
            let (name, builtin) = (class.display_name(), class.def().class());
            if builtin.lookup(name!("__new__")).is_some_and(|new| new.is(&self.borrowed())) {
                bail!(TypeError, "cannot create '{name}' instances");
            }
            bail!(TypeError, "{home}.__new__({name}) is not safe, use {}.__new__()", builtin.display_name());
        }
        Ok(())
    }

    fn owner_name(&self) -> Option<std::rc::Rc<str>> {
        self.owner.downcast::<Class>().map(Class::display_name)
    }
}

#[builtins]
impl Builtin {
    fn __call__(&self, args: Args) -> R<V> {
        self.call(args)
    }

    #[getter]
    fn __name__(&self) -> &'static str {
        self.name()
    }

    #[getter]
    fn __qualname__(&self) -> String {
        match self.owner.downcast::<Class>() {
            Some(class) => format!("{}.{}", class.qualname(), self.name()),
            None => self.name().to_owned(),
        }
    }

    #[getter]
    fn __doc__(&self) {}

    #[getter]
    fn __text_signature__(&self) {}

    fn __reduce__(&self) -> R<V> {
        if self.owner_name().is_none() {
            return Ok(self.name().into());
        }
        let holder = self.receiver.clone().bound().unwrap_or_else(|| self.owner.clone());
        Ok((crate::system::builtin(name!("getattr"))?, (holder, self.name())).into())
    }
}

#[builtins(BOUND)]
impl Builtin {
    #[name("__repr__")]
    fn bound_repr(&self) -> String {
        let (name, receiver) = (self.name(), self.receiver.clone().bound());
        match receiver.or_else(|| self.owner_name().map(|_| self.owner.clone())) {
            None => format!("<built-in function {name}>"),
            Some(receiver) if self.class().is(&METHOD_WRAPPER) => {
                format!("<method-wrapper '{name}' of {} object at {:#x}>", receiver.class_name(), receiver.bits())
            }
            Some(receiver) => {
                format!("<built-in method {name} of {} object at {:#x}>", receiver.class_name(), receiver.bits())
            }
        }
    }

    #[getter]
    fn __self__(&self) -> V {
        match (self.receiver.clone().bound(), self.owner.downcast::<Str>()) {
            (Some(receiver), _) => receiver,
            (None, Some(module)) => crate::system::modules().get_str(module).unwrap_or_default(),
            (None, None) if self.def.signature.role == Role::New => self.owner.clone(),
            (None, None) => V::NONE,
        }
    }

    #[getter]
    fn __module__(&self) -> Option<&Str> {
        self.owner.downcast()
    }

    fn __eq__(&self, other: &V) -> V {
        let is_same = |other: &Builtin| std::ptr::eq(self.def, other.def) && self.receiver.is(&other.receiver);
        other.downcast().map_or(V::NOT_IMPLEMENTED, |other| is_same(other).into())
    }

    fn __hash__(&self) -> i64 {
        ops::hash_address(self.receiver.bits() ^ std::ptr::from_ref(self.def) as u64)
    }
}

#[builtins(UNBOUND)]
impl Builtin {
    #[name("__repr__")]
    fn unbound_repr(&self) -> String {
        let kind = if self.class().is(&SLOT_WRAPPER) { "slot wrapper" } else { "method" };
        format!("<{kind} '{}' of '{}' objects>", self.name(), self.owner_name().unwrap_or_default())
    }

    fn __get__(&self, instance: &V, class: crate::Nullable<&Class>) -> R<V> {
        if instance.is_none() && class.is_none() {
            return Err(error!(TypeError, "__get__(None, None) is invalid"));
        }
        Ok(self.descriptor_get((!instance.is_none()).then_some(instance), class.unwrap_or_else(|| instance.class())))
    }

    #[getter]
    fn __objclass__(&self) -> &V {
        &self.owner
    }
}
