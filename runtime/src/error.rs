//! Raising and catching exceptions from Rust.
//!
//! A failing call returns `Err(Raised)`, and the exception itself waits in the thread's state.

use crate::{Class, ClassDef, Exception, Object, Ref, Str, Tuple, V, exc, vm};

pub type R<T> = Result<T, Raised>;

/// Proof that an exception is waiting. Pass it on, or take the exception with one of its methods.
#[derive(Debug)]
#[must_use]
pub struct Raised(());

/// Raises a builtin exception with a formatted message, and gives the [`Raised`].
#[macro_export]
macro_rules! error {
    ($class:ident, $($message:tt)+) => { $crate::error::raise_message(&$crate::exc::$class, format_args!($($message)+)) };
}

/// `return Err(error!(..))`.
#[macro_export]
macro_rules! bail {
    ($($error:tt)+) => { return Err($crate::error!($($error)+)) };
}

impl Raised {
    /// For code that has seen the null result of a failed call.
    pub(crate) fn assume() -> Raised {
        debug_assert!(vm().thread.raised.get().is_some());
        Raised(())
    }

    pub fn take(self) -> Ref<Exception> {
        vm().thread.raised.take().expect("an exception is waiting")
    }

    pub fn exception(&self) -> Ref<Exception> {
        vm().thread.raised.get().expect("an exception is waiting")
    }

    pub fn matches(&self, class: &'static ClassDef) -> bool {
        self.exception().class().is_subclass(class.class())
    }

    /// Takes the exception if it is an instance of `class`, and otherwise passes it on.
    pub fn catch(self, class: &'static ClassDef) -> R<Ref<Exception>> {
        if self.matches(class) { Ok(self.take()) } else { Err(self) }
    }

    /// Raises another exception with this one as its `__cause__`.
    pub fn caused(self, raise: impl FnOnce() -> Raised) -> Raised {
        let cause = self.take();
        let raised = raise();
        raised.exception().context.set(cause.clone());
        raised.exception().set_cause(cause.into());
        raised
    }

    /// For a place with no caller to tell, such as a finaliser: prints "Exception ignored in" `source`.
    pub fn report_unraisable(self, source: &V) {
        crate::system::report_unraisable(&self.take(), source);
    }
}

/// `Ok(None)` in place of an exception of one class.
pub trait Catch<T> {
    fn or_catch(self, class: &'static ClassDef) -> R<Option<T>>;
}

impl<T> Catch<T> for R<T> {
    #[inline]
    fn or_catch(self, class: &'static ClassDef) -> R<Option<T>> {
        self.map(Some).or_else(|raised| raised.catch(class).map(|_| None))
    }
}

/// Raises the exception as `raise` does: the one being handled becomes its context.
pub fn raise(exception: Ref<Exception>) -> Raised {
    if let Some(handled) = handled() {
        exception.chain_to(handled);
    }
    restore(exception)
}

/// Puts back an exception that was taken.
pub fn restore(exception: Ref<Exception>) -> Raised {
    vm().thread.raised.set(Some(exception));
    Raised(())
}

/// Raises an instance of a builtin class with these `args`, without running `__init__`.
#[cold]
pub fn raise_args(class: &'static ClassDef, args: &[V]) -> Raised {
    raise(Exception::new(class.class(), Tuple::from_slice(args)))
}

#[cold]
pub fn raise_message(class: &'static ClassDef, message: std::fmt::Arguments<'_>) -> Raised {
    let message = V::from(Str::format(message));
    // These also keep it as their first member, `msg`.
    if [&exc::ImportError, &exc::SyntaxError].iter().any(|&def| std::ptr::eq(def, class)) {
        return exc::raise_with_members(class, message.clone(), &[message]);
    }
    raise_args(class, &[message])
}

/// Raises `class(*args)`.
#[cold]
pub fn raise_call(class: &Class, args: &[V]) -> Raised {
    match crate::ops::call(&class.borrowed(), args) {
        Ok(exception) => raise_value(exception),
        Err(raised) => raised,
    }
}

/// `raise value`, for an exception or its class.
pub fn raise_value(value: V) -> Raised {
    Exception::from_operand(value, "exceptions").map_or_else(|raised| raised, raise)
}

#[cold]
pub fn key_error(key: &V) -> Raised {
    raise_args(&exc::KeyError, std::slice::from_ref(key))
}

#[cold]
pub fn out_of_memory() -> Raised {
    raise_args(&exc::MemoryError, &[])
}

impl From<std::collections::TryReserveError> for Raised {
    fn from(_: std::collections::TryReserveError) -> Raised {
        out_of_memory()
    }
}

/// The exception that is being handled: `sys.exception()`.
pub fn handled() -> Option<Ref<Exception>> {
    let (mut exception, mut outer) = (vm().thread.handled.get(), vm().thread.outer_handled.get());
    // SAFETY: each link is on the stack of a generator's resumer, which is still running.
    while let Some(link) = unsafe { outer.as_ref() }.filter(|_| exception.is_none()) {
        (exception, outer) = (link.exception.clone(), link.outer);
    }
    exception.into_ref().ok()
}

/// Runs `action` with any waiting exception set aside.
pub fn preserving<T>(action: impl FnOnce() -> T) -> T {
    let waiting = vm().thread.raised.take();
    let result = action();
    vm().thread.raised.set(waiting);
    result
}

/// Raises a failure of text processing. `type_name` is for the messages that name the value's class.
#[cold]
pub fn raise_text_error(failure: brevi_text::Error, type_name: &str) -> Raised {
    let class = match failure.kind() {
        brevi_text::ErrorKind::Value => &exc::ValueError,
        brevi_text::ErrorKind::Overflow => &exc::OverflowError,
        brevi_text::ErrorKind::Memory => return out_of_memory(),
    };
    raise_args(class, &[Str::from_bytes(&failure.message(type_name)).into()])
}

impl From<brevi_text::Error> for Raised {
    fn from(failure: brevi_text::Error) -> Raised {
        raise_text_error(failure, "")
    }
}
