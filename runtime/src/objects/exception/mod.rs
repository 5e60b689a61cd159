//! `BaseException`, the struct of every exception.

pub mod classes;
pub mod group;
mod members;
pub mod os;

use std::cell::Cell;

use super::traceback::Traceback;
use crate::class::storage;
use crate::{
    Args, Class, Dict, Field, Header, Kind, Object, R, Ref, Str, Tuple, V, bail, builtins, error, object, ops,
};
use classes::BaseException;

#[object(BaseException, Exception)]
pub struct Exception {
    pub args: Field<Ref<Tuple>>,
    pub traceback: Field<Option<Ref<Traceback>>>,
    pub context: Field<Option<Ref<Exception>>>,
    pub cause: Field<Option<Ref<Exception>>>,
    pub suppresses_context: Cell<bool>,
}

impl Exception {
    pub fn new(class: &Class, args: Ref<Tuple>) -> Ref<Exception> {
        let (traceback, context, cause, suppresses_context) = Default::default();
        Ref::with_class(
            class,
            Exception { header: Header::new(), args: Field::new(args), traceback, context, cause, suppresses_context },
        )
    }

    pub fn is_exception_class(value: &V) -> bool {
        value.downcast::<Class>().is_some_and(|class| class.def().kind() == Kind::Exception)
    }

    /// The exception that `raise value` means. `role` starts the error message if it means none.
    pub fn from_operand(value: V, role: &str) -> R<Ref<Exception>> {
        if !Exception::is_exception_class(&value) {
            return value.into_ref().map_err(|_| error!(TypeError, "{role} must derive from BaseException"));
        }
        match ops::call(&value, &[])?.into_ref() {
            Ok(exception) => Ok(exception),
            Err(other) => {
                let (class, made) = (ops::repr(&value)?, ops::repr(&other.class().borrowed())?);
                bail!(TypeError, "calling {class} should have returned an instance of BaseException, not {made}")
            }
        }
    }

    /// Whether `except classes:` catches it.
    pub fn is_caught_by(&self, classes: &V) -> R<bool> {
        let alternatives = classes.downcast().map_or(std::slice::from_ref(classes), Tuple::items);
        if !alternatives.iter().all(Exception::is_exception_class) {
            bail!(TypeError, "catching classes that do not inherit from BaseException is not allowed");
        }
        Ok(alternatives.iter().filter_map(V::downcast).any(|class| self.class().is_subclass(class)))
    }

    /// `raise self from cause`, where the cause is an exception or `None`.
    pub fn set_cause(&self, cause: V) {
        self.suppresses_context.set(true);
        self.cause.set(cause.into_ref().ok());
    }

    fn reduce_to(&self, args: Ref<Tuple>, state: Option<Ref<Dict>>) -> V {
        match state.filter(|state| !state.is_empty()) {
            Some(state) => (self.class(), args, state).into(),
            None => (self.class(), args).into(),
        }
    }

    /// Makes `handled` the context, cutting the chain where that would close a loop.
    pub(crate) fn chain_to(&self, handled: Ref<Exception>) {
        if handled.address() == self.address() {
            return;
        }
        // The program can make a loop of its own, which the second walker, at half speed, detects.
        let (mut link, mut slow, mut steps) = (handled.clone(), handled.clone(), 0usize);
        while let Some(next) = link.context.get().filter(|next| next.address() != slow.address()) {
            if next.address() == self.address() {
                link.context.set(None);
                break;
            }
            (link, steps) = (next, steps + 1);
            slow = slow.context.get().filter(|_| steps % 2 == 0).unwrap_or(slow);
        }
        self.context.set(handled);
    }
}

fn exception_or_none(value: Option<V>, attribute: &str) -> R<Option<Ref<Exception>>> {
    let Some(value) = value else { bail!(TypeError, "__{attribute}__ may not be deleted") };
    let refuse = |_| error!(TypeError, "exception {attribute} must be None or derive from BaseException");
    value.non_none().map(V::into_ref).transpose().map_err(refuse)
}

#[builtins]
impl Exception {
    fn __new__(class: &Class, args: Args) -> Ref<Exception> {
        Exception::new(class, Tuple::from_slice(args.positional()))
    }

    fn __init__(&self, args: Args) -> R<()> {
        if args.has_keywords() {
            bail!(TypeError, "{}() takes no keyword arguments", self.class().name());
        }
        let own = self.args.get();
        if own.len() != args.values().len() || own.items().iter().zip(args.values()).any(|(own, new)| !own.is(new)) {
            self.args.set(Tuple::from_slice(args.values()));
        }
        Ok(())
    }

    fn __str__(&self) -> R<Ref<Str>> {
        let args = self.args.get();
        match args.items() {
            [] => Ok(Str::empty()),
            [only] => ops::str(only),
            _ => ops::str(args.as_value()),
        }
    }

    fn __repr__(&self) -> R<String> {
        let (name, args) = (self.class().name(), self.args.get());
        Ok(match args.items() {
            [only] => format!("{name}({})", ops::repr(only)?),
            _ => format!("{name}{}", ops::repr(args.as_value())?),
        })
    }

    fn __reduce__(&self) -> V {
        self.reduce_to(self.args.get(), storage::dict(&self.header))
    }

    fn __setstate__(&self, state: &V) -> R<()> {
        if state.is_none() {
            return Ok(());
        }
        let Some(state) = state.downcast::<Dict>() else { bail!(TypeError, "state is not a dictionary") };
        state.items().try_for_each(|(name, value)| ops::set_attr(&self.borrowed(), &*ops::str(&name)?, value))
    }

    fn with_traceback(&self, traceback: V) -> R<&Exception> {
        self.set___traceback__(Some(traceback)).map(|()| self)
    }

    fn add_note(&self, note: &V) -> R<()> {
        if note.kind() != Kind::Str {
            bail!(TypeError, "note must be a str, not '{}'", note.class_name());
        }
        let Some(notes) = ops::find_attr(&self.borrowed(), crate::name!("__notes__"))? else {
            return ops::set_attr(&self.borrowed(), crate::name!("__notes__"), vec![note.clone()].into());
        };
        let notes = notes
            .downcast::<crate::List>()
            .ok_or_else(|| error!(TypeError, "Cannot add note: __notes__ is not a list"))?;
        notes.push(note.clone());
        Ok(())
    }

    #[getter]
    fn args(&self) -> Ref<Tuple> {
        self.args.get()
    }

    #[setter]
    fn set_args(&self, args: &V) -> R<()> {
        ops::to_tuple(args).map(|args| self.args.set(args))
    }

    #[getter]
    fn __traceback__(&self) -> Option<Ref<Traceback>> {
        self.traceback.get()
    }

    #[setter]
    fn set___traceback__(&self, value: Option<V>) -> R<()> {
        let Some(value) = value else { bail!(TypeError, "__traceback__ may not be deleted") };
        let traceback = value.non_none().map(V::into_ref).transpose();
        self.traceback.set(traceback.map_err(|_| error!(TypeError, "__traceback__ must be a traceback or None"))?);
        Ok(())
    }

    #[getter]
    fn __context__(&self) -> Option<Ref<Exception>> {
        self.context.get()
    }

    #[setter]
    fn set___context__(&self, value: Option<V>) -> R<()> {
        exception_or_none(value, "context").map(|context| self.context.set(context))
    }

    #[getter]
    fn __cause__(&self) -> Option<Ref<Exception>> {
        self.cause.get()
    }

    #[setter]
    fn set___cause__(&self, value: Option<V>) -> R<()> {
        exception_or_none(value, "cause").map(|cause| self.set_cause(cause.into()))
    }

    #[getter]
    fn __suppress_context__(&self) -> bool {
        self.suppresses_context.get()
    }

    #[setter]
    fn set___suppress_context__(&self, value: bool) {
        self.suppresses_context.set(value);
    }
}
