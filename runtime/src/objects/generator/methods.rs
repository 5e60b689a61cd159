//! The attributes of generators and coroutines.

use super::{Generator, Resumed, State};
use crate::objects::frame::FrameObject;
use crate::objects::traceback::Traceback;
use crate::{
    ClassDef, Code, Exception, Header, Nullable, Object, R, Raised, Ref, Str, Tuple, V, bail, builtins, error, object,
    ops,
};

static COROUTINE_WRAPPER: ClassDef =
    ClassDef::of::<CoroutineWrapper>("coroutine_wrapper").builtins(&[CoroutineWrapper::BUILTINS]);

/// The exception that the arguments of `throw` describe, or the one that making it raised.
pub(super) fn thrown(kind: &V, value: Option<&V>, traceback: Option<&V>) -> R<Ref<Exception>> {
    let exception = match (kind.downcast::<Exception>(), value) {
        (Some(_), Some(_)) => bail!(TypeError, "instance exception may not have a separate value"),
        (Some(exception), None) => Ok(exception.to_value()),
        _ if !Exception::is_exception_class(kind) => {
            bail!(
                TypeError,
                "exceptions must be classes or instances deriving from BaseException, not {}",
                kind.class_name()
            )
        }
        (None, Some(value)) if ops::is_real_instance(value, kind)? => Ok(value.clone()),
        (None, Some(value)) => ops::call(kind, value.downcast().map_or(std::slice::from_ref(value), Tuple::items)),
        (None, None) => Ok(kind.clone()),
    };
    let exception = exception.and_then(|made| Exception::from_operand(made, "exceptions")).unwrap_or_else(Raised::take);
    if let Some(traceback) = traceback {
        let traceback = traceback
            .downcast::<Traceback>()
            .ok_or_else(|| error!(TypeError, "throw() third argument must be a traceback object"))?;
        exception.traceback.set(traceback.to_ref());
    }
    Ok(exception)
}

impl Generator {
    /// The name and the qualified name.
    fn names(&self) -> [V; 2] {
        let code = &self.frame.unit.code.bytecode;
        match self.names.get().downcast::<Tuple>().map(Tuple::items) {
            Some([name, qualname]) => [name.clone(), qualname.clone()],
            _ => [Str::new(&code.name).into(), Str::new(&code.qualname).into()],
        }
    }

    pub(super) fn frame_object(&self) -> Option<Ref<FrameObject>> {
        (self.state() != State::Finished).then(|| self.frame.object())
    }

    pub(super) fn code(&self) -> Ref<Code> {
        self.frame.unit.code.clone()
    }
}

#[builtins(COMMON)]
impl Generator {
    fn __repr__(&self) -> R<String> {
        Ok(format!("<{} object {} at {:#x}>", self.class().name(), ops::str(&self.__qualname__())?, self.address()))
    }

    #[getter]
    fn __name__(&self) -> V {
        self.names()[0].clone()
    }

    #[setter]
    fn set___name__(&self, name: &Str) {
        self.names.set((name, self.__qualname__()));
    }

    #[getter]
    fn __qualname__(&self) -> V {
        self.names()[1].clone()
    }

    #[setter]
    fn set___qualname__(&self, qualname: &Str) {
        self.names.set((self.__name__(), qualname));
    }
}

#[builtins(RESUMING)]
impl Generator {
    #[name("send")]
    fn send_value(&self, value: V) -> R<V> {
        self.send(value)?.or_stop_iteration()
    }

    #[name("throw")]
    fn throw_value(&self, kind: &V, value: Nullable<&V>, traceback: Nullable<&V>) -> R<V> {
        self.throw(thrown(kind, value, traceback)?, true)?.or_stop_iteration()
    }

    #[name("close")]
    fn close_now(&self) -> R<()> {
        self.close()
    }
}

/// `__next__`, which unlike a loop must report a returned value.
fn step(generator: &Generator) -> R<Option<V>> {
    match generator.send(V::NONE)? {
        Resumed::Returned(value) if value.is_none() => Ok(None),
        resumed => resumed.or_stop_iteration().map(Some),
    }
}

#[builtins(ITERATING)]
impl Generator {
    fn __iter__(this: &V) -> &V {
        this
    }

    fn __next__(&self) -> R<Option<V>> {
        step(self)
    }

    #[getter]
    fn gi_frame(&self) -> Option<Ref<FrameObject>> {
        self.frame_object()
    }

    #[getter]
    fn gi_code(&self) -> Ref<Code> {
        self.code()
    }

    #[getter]
    fn gi_running(&self) -> bool {
        self.state() == State::Running
    }

    #[getter]
    fn gi_suspended(&self) -> bool {
        self.state() == State::Suspended
    }

    #[getter]
    fn gi_yieldfrom(&self) -> Option<V> {
        self.delegate()
    }
}

#[builtins(AWAITING)]
impl Generator {
    fn __await__(&self) -> Ref<CoroutineWrapper> {
        Ref::new(CoroutineWrapper { header: Header::new(), coroutine: self.to_ref() })
    }

    #[getter]
    fn cr_frame(&self) -> Option<Ref<FrameObject>> {
        self.frame_object()
    }

    #[getter]
    fn cr_code(&self) -> Ref<Code> {
        self.code()
    }

    #[getter]
    fn cr_running(&self) -> bool {
        self.gi_running()
    }

    #[getter]
    fn cr_suspended(&self) -> bool {
        self.gi_suspended()
    }

    #[getter]
    fn cr_await(&self) -> Option<V> {
        self.delegate()
    }

    #[getter]
    fn cr_origin(&self) -> Option<V> {
        self.progress.get().map(|progress| progress.origin.clone())
    }
}

/// What `coroutine.__await__()` returns.
#[object(COROUTINE_WRAPPER)]
struct CoroutineWrapper {
    coroutine: Ref<Generator>,
}

#[builtins]
impl CoroutineWrapper {
    fn __iter__(this: &V) -> &V {
        this
    }

    fn __next__(&self) -> R<Option<V>> {
        step(&self.coroutine)
    }

    fn send(&self, value: V) -> R<V> {
        self.coroutine.send_value(value)
    }

    fn throw(&self, kind: &V, value: Nullable<&V>, traceback: Nullable<&V>) -> R<V> {
        self.coroutine.throw_value(kind, value, traceback)
    }

    fn close(&self) -> R<()> {
        self.coroutine.close()
    }
}
