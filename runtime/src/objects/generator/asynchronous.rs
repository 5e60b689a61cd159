//! Async generators, and the awaitables that drive them.

use std::cell::Cell;

use super::methods::thrown;
use super::{Generator, Resumed, State};
use crate::objects::exception::classes::stop_iteration;
use crate::objects::frame::FrameObject;
use crate::{
    ClassDef, Code, Exception, Field, Header, Nullable, Object, R, Ref, Trace, Tuple, V, args, bail, builtins, error,
    exc, object, ops, vm,
};

static ASEND: ClassDef = ClassDef::of::<Step>("async_generator_asend").builtins(&[Step::BUILTINS]);
static ATHROW: ClassDef = ClassDef::of::<Step>("async_generator_athrow").builtins(&[Step::BUILTINS]);

/// What few generators need. An async generator gets it when it is first iterated.
#[derive(Default, Trace)]
pub(super) struct Progress {
    /// Whether an awaitable has started a step and not finished it.
    is_stepping: Cell<bool>,
    is_closed: Cell<bool>,
    /// The event loop's hook for closing it, or `None`.
    finalizer: Field,
    /// Where a coroutine was made, if that was being tracked.
    pub origin: V,
}

impl Progress {
    #[cold]
    pub fn with_origin(depth: u32) -> Box<Progress> {
        let frames = std::iter::successors(crate::interpreter::current_frame(), |frame| frame.back());
        let place = |frame: Ref<FrameObject>| {
            let code = frame.code();
            (&*code.filename, frame.line(), &*code.bytecode.name).into()
        };
        let origin = Tuple::from_vec(frames.take(depth as usize).map(place).collect()).into();
        Box::new(Progress { origin, ..Progress::default() })
    }
}

/// The thread's `firstiter` and `finalizer` hooks.
pub fn hooks() -> [V; 2] {
    match vm().thread.async_hooks.get().downcast::<Tuple>().map(Tuple::items) {
        Some([first, last]) => [first.clone(), last.clone()],
        _ => [V::NONE, V::NONE],
    }
}

pub fn set_hooks(hooks: [V; 2]) {
    vm().thread.async_hooks.set(Tuple::from_array(hooks));
}

impl Generator {
    fn progress(&self) -> &Progress {
        self.progress.get_or_init(Box::default)
    }

    fn awaitable(&self, action: Action) -> R<Ref<Step>> {
        if self.progress.get().is_none() {
            let [on_first_iteration, finalizer] = hooks();
            self.progress().finalizer.set(finalizer);
            on_first_iteration.non_none().map(|hook| ops::call(&hook, args![self])).transpose()?;
        }
        let class = if matches!(action, Action::Send(_)) { &ASEND } else { &ATHROW };
        let step = Step { header: Header::new(), generator: self.to_ref(), action, stage: Cell::new(Stage::Fresh) };
        Ok(Ref::with_class(class.class(), step))
    }

    /// The hook that must close it in place of the usual finaliser.
    pub(super) fn closing_hook(&self) -> Option<V> {
        self.progress.get().filter(|progress| !progress.is_closed.get())?.finalizer.get().non_none()
    }
}

#[builtins(ASYNC)]
impl Generator {
    fn __aiter__(this: &V) -> &V {
        this
    }

    fn __anext__(&self) -> R<Ref<Step>> {
        self.awaitable(Action::Send(V::NONE))
    }

    fn asend(&self, value: V) -> R<Ref<Step>> {
        self.awaitable(Action::Send(value))
    }

    fn athrow(&self, kind: V, value: Nullable<V>, traceback: Nullable<V>) -> R<Ref<Step>> {
        self.awaitable(Action::Throw(kind, value, traceback))
    }

    fn aclose(&self) -> R<Ref<Step>> {
        self.awaitable(Action::Close)
    }

    #[getter]
    fn ag_frame(&self) -> Option<Ref<FrameObject>> {
        self.frame_object()
    }

    #[getter]
    fn ag_code(&self) -> Ref<Code> {
        self.code()
    }

    #[getter]
    fn ag_running(&self) -> bool {
        self.progress.get().is_some_and(|progress| progress.is_stepping.get())
    }

    #[getter]
    fn ag_await(&self) -> Option<V> {
        self.delegate()
    }
}

#[derive(Trace)]
enum Action {
    Send(V),
    Throw(V, Option<V>, Option<V>),
    Close,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Fresh,
    Started,
    Done,
}

/// Runs an async generator to its next `yield`, passing on whatever it awaits on the way.
#[object(ASEND)]
pub struct Step {
    generator: Ref<Generator>,
    action: Action,
    #[untraced]
    stage: Cell<Stage>,
}

impl Step {
    fn check_unused(&self) -> R<()> {
        match (self.stage.get(), &self.action) {
            (Stage::Done, Action::Send(_)) => bail!(RuntimeError, "cannot reuse already awaited __anext__()/asend()"),
            (Stage::Done, _) => bail!(RuntimeError, "cannot reuse already awaited aclose()/athrow()"),
            _ => Ok(()),
        }
    }

    fn begin(&self, sent: V) -> R<V> {
        let (generator, progress) = (&self.generator, self.generator.progress());
        let is_send = matches!(self.action, Action::Send(_));
        if progress.is_stepping.get() {
            let method = match self.action {
                Action::Send(_) => "anext",
                Action::Throw(..) => "athrow",
                Action::Close => "aclose",
            };
            if !is_send {
                self.stage.set(Stage::Done);
            }
            bail!(RuntimeError, "{method}(): asynchronous generator is already running");
        }
        if !is_send && (generator.state() == State::Finished || progress.is_closed.get()) {
            self.stage.set(Stage::Done);
            let class =
                if generator.state() == State::Finished { &exc::StopIteration } else { &exc::StopAsyncIteration };
            return Err(error::raise_args(class, &[]));
        }
        if !is_send && !sent.is_none() {
            bail!(RuntimeError, "can't send non-None value to a just-started coroutine");
        }
        self.stage.set(Stage::Started);
        progress.is_stepping.set(true);
        self.conclude(match &self.action {
            Action::Send(value) => generator.send(sent.non_none().unwrap_or_else(|| value.clone())),
            Action::Throw(kind, value, traceback) => {
                thrown(kind, value.as_ref(), traceback.as_ref()).and_then(|exception| generator.throw(exception, false))
            }
            Action::Close => {
                progress.is_closed.set(true);
                generator.throw(Exception::new(exc::GeneratorExit.class(), Tuple::empty()), false)
            }
        })
    }

    /// What the awaiter sees of the generator's having run: something to wait for, or the end of this step.
    fn conclude(&self, outcome: R<Resumed>) -> R<V> {
        let (progress, is_closing) = (self.generator.progress(), matches!(self.action, Action::Close));
        let raised = match outcome {
            Ok(Resumed::Yielded(awaited)) if self.generator.delegate().is_some() => return Ok(awaited),
            Ok(Resumed::Yielded(_)) if is_closing => error!(RuntimeError, "async generator ignored GeneratorExit"),
            Ok(Resumed::Yielded(item)) => stop_iteration(item),
            Ok(Resumed::Returned(_)) => error::raise_args(&exc::StopAsyncIteration, &[]),
            Err(raised) => raised,
        };
        self.stage.set(Stage::Done);
        progress.is_stepping.set(false);
        if raised.matches(&exc::StopAsyncIteration) || raised.matches(&exc::GeneratorExit) {
            progress.is_closed.set(true);
            if is_closing {
                raised.take();
                return Err(stop_iteration(V::NONE));
            }
        }
        Err(raised)
    }
}

#[builtins]
impl Step {
    #[name("__iter__")]
    #[name("__await__")]
    fn itself(this: &V) -> &V {
        this
    }

    fn __next__(&self) -> R<Option<V>> {
        self.send(V::NONE).map(Some)
    }

    fn send(&self, value: V) -> R<V> {
        self.check_unused()?;
        if self.stage.get() == Stage::Fresh {
            return self.begin(value);
        }
        let result = self.conclude(self.generator.send(value));
        // CPython 3.11 leaves an `athrow` that had to wait open for reuse.
        if matches!(self.action, Action::Throw(..)) {
            self.stage.set(Stage::Started);
        }
        result
    }

    fn throw(&self, kind: &V, value: Nullable<&V>, traceback: Nullable<&V>) -> R<V> {
        self.check_unused()?;
        self.conclude(thrown(kind, value, traceback).and_then(|exception| self.generator.throw(exception, true)))
    }

    fn close(&self) {
        self.stage.set(Stage::Done);
    }
}
