//! `_contextvars`. A context shares its dict with its copies until one of them changes it.

use std::cell::Cell;

use brevi_runtime::objects::protocol::Shared;
use brevi_runtime::{
    Args, Class, ClassDef, Dict, Field, Header, Module, Object, R, Ref, Str, V, args, bail, builtins, error, exc, name,
    object, ops,
};

use crate::threads::own_values;

static CONTEXT: ClassDef =
    ClassDef::of::<Context>("_contextvars.Context").weakrefs().unhashable().builtins(&[Context::BUILTINS]);
static VARIABLE: ClassDef =
    ClassDef::of::<Variable>("_contextvars.ContextVar").builtins(&[Variable::BUILTINS, Shared::GENERIC]);
static TOKEN: ClassDef = ClassDef::of::<Token>("_contextvars.Token")
    .unhashable()
    .builtins(&[Token::BUILTINS, Shared::GENERIC])
    .setup(|class| class.dict().set_str(name!("MISSING"), Ref::new(Missing { header: Header::new() })));
static MISSING: ClassDef = ClassDef::of::<Missing>("Token.MISSING").builtins(&[Missing::BUILTINS]);

pub fn init(module: &Module) -> R<()> {
    module.add_functions(Context::FUNCTIONS);
    module.add_classes(&[&CONTEXT, &VARIABLE, &TOKEN]);
    Ok(())
}

#[object(CONTEXT)]
struct Context {
    values: Field<Ref<Dict>>,
    is_shared: Cell<bool>,
    is_entered: Cell<bool>,
}

impl Context {
    fn sharing(values: Ref<Dict>) -> Ref<Context> {
        Ref::new(Context {
            header: Header::new(),
            values: Field::new(values),
            is_shared: Cell::new(true),
            is_entered: Cell::new(false),
        })
    }

    fn current() -> Ref<Context> {
        let current = own_values().get_str(name!("context")).and_then(|context| context.into_ref().ok());
        current.unwrap_or_else(|| Context::sharing(Dict::new()).make_current())
    }

    fn make_current(&self) -> Ref<Context> {
        own_values().set_str(name!("context"), self);
        self.to_ref()
    }

    fn assign(&self, variable: &V, value: Option<V>) -> R<()> {
        if self.is_shared.replace(false) {
            self.values.set(self.values.get().copy());
        }
        let values = self.values.get();
        value.map_or_else(|| values.remove(variable).map(drop), |value| values.set(variable, value))
    }

    fn find(&self, key: &V) -> R<Option<V>> {
        if key.downcast::<Variable>().is_none() {
            bail!(TypeError, "a ContextVar key was expected, got {}", ops::repr(key)?);
        }
        self.values.get().get(key)
    }

    /// Calls a method of a dict that will not change.
    fn view(&self, method: &Str) -> R<V> {
        ops::call_method(self.copy().values.get().as_value(), method, &[])
    }
}

#[builtins(FUNCTIONS)]
impl Context {
    fn copy_context() -> Ref<Context> {
        Context::current().copy()
    }
}

#[builtins]
impl Context {
    fn __new__(_class: &Class, args: Args) -> R<Ref<Context>> {
        if !args.values().is_empty() {
            bail!(TypeError, "Context() does not accept any arguments");
        }
        Ok(Context::sharing(Dict::new()))
    }

    fn run(&self, args: Args) -> R<V> {
        let Some((function, args)) = args.split_first() else {
            bail!(TypeError, "run() missing 1 required positional argument")
        };
        if self.is_entered.replace(true) {
            bail!(RuntimeError, "cannot enter context: {} is already entered", ops::repr(&self.borrowed())?);
        }
        let outer = Context::current();
        self.make_current();
        let result = ops::call_with(function, args);
        outer.make_current();
        self.is_entered.set(false);
        result
    }

    fn copy(&self) -> Ref<Context> {
        self.is_shared.set(true);
        Context::sharing(self.values.get())
    }

    fn get(&self, key: &V, default: Option<V>) -> R<Option<V>> {
        Ok(self.find(key)?.or(default))
    }

    fn __getitem__(&self, key: &V) -> R<V> {
        self.find(key)?.ok_or_else(|| error::key_error(key))
    }

    fn __contains__(&self, key: &V) -> R<bool> {
        Ok(self.find(key)?.is_some())
    }

    fn __len__(&self) -> usize {
        self.values.get().len()
    }

    fn __eq__(&self, other: &V) -> R<V> {
        let Some(other) = other.downcast::<Context>() else { return Ok(V::NOT_IMPLEMENTED) };
        ops::equals(self.values.get().as_value(), other.values.get().as_value()).map(V::bool)
    }

    fn __iter__(&self) -> R<V> {
        self.view(name!("__iter__"))
    }

    fn keys(&self) -> R<V> {
        self.view(name!("keys"))
    }

    fn values(&self) -> R<V> {
        self.view(name!("values"))
    }

    fn items(&self) -> R<V> {
        self.view(name!("items"))
    }
}

#[object(VARIABLE)]
struct Variable {
    name: Ref<Str>,
    default: Option<V>,
}

#[builtins]
impl Variable {
    fn __new__(_class: &Class, name: V, #[keyword_only] default: Option<V>) -> R<Ref<Variable>> {
        let name = name.into_ref().map_err(|_| error!(TypeError, "context variable name must be a str"))?;
        Ok(Ref::new(Variable { header: Header::new(), name, default }))
    }

    fn __repr__(&self) -> R<String> {
        let default = self.default.as_ref().map(ops::repr).transpose()?.map(|default| format!(" default={default}"));
        Ok(format!(
            "<ContextVar name={}{} at {:#x}>",
            ops::repr(self.name.as_value())?,
            default.unwrap_or_default(),
            self.address()
        ))
    }

    #[getter]
    fn name(&self) -> &Str {
        &self.name
    }

    fn get(&self, default: Option<V>) -> R<V> {
        let value = Context::current().find(&self.borrowed())?.or(default).or_else(|| self.default.clone());
        value.ok_or_else(|| error::raise_args(&exc::LookupError, args![self]))
    }

    fn set(&self, value: V) -> R<Ref<Token>> {
        let context = Context::current();
        let old = context.find(&self.borrowed())?;
        context.assign(&self.borrowed(), Some(value))?;
        Ok(Ref::new(Token {
            header: Header::new(),
            context,
            variable: self.to_value(),
            old,
            is_used: Cell::new(false),
        }))
    }

    fn reset(&self, token: &V) -> R<()> {
        let Some(token) = token.downcast::<Token>() else {
            bail!(TypeError, "expected an instance of Token, got {}", ops::repr(token)?);
        };
        if token.is_used.get() {
            bail!(RuntimeError, "{} has already been used once", token.__repr__()?);
        } else if !token.variable.is(&self.borrowed()) {
            bail!(ValueError, "{} was created by a different ContextVar", token.__repr__()?);
        } else if token.context.address() != Context::current().address() {
            bail!(ValueError, "{} was created in a different Context", token.__repr__()?);
        }
        token.is_used.set(true);
        token.context.assign(&token.variable, token.old.clone())
    }
}

#[object(TOKEN)]
struct Token {
    context: Ref<Context>,
    variable: V,
    old: Option<V>,
    is_used: Cell<bool>,
}

#[builtins]
impl Token {
    fn __new__(_class: &Class, _args: Args) -> R<V> {
        bail!(RuntimeError, "Tokens can only be created by ContextVars")
    }

    fn __repr__(&self) -> R<String> {
        let state = if self.is_used.get() { " used" } else { "" };
        Ok(format!("<Token{state} var={} at {:#x}>", ops::repr(&self.variable)?, self.address()))
    }

    #[getter]
    fn var(&self) -> &V {
        &self.variable
    }

    #[getter]
    fn old_value(&self) -> Option<V> {
        self.old.clone().or_else(|| self.class().lookup(name!("MISSING")))
    }
}

#[object(MISSING)]
struct Missing {}

#[builtins]
impl Missing {
    fn __repr__(&self) -> &'static str {
        "<Token.MISSING>"
    }
}
