//! Generators, coroutines and async generators: a frame that lives on the heap, with its registers after it.

pub mod asynchronous;
mod methods;

use std::cell::{Cell, OnceCell};

use brevi_bytecode::{CodeFlags, Instr};

use crate::interpreter::{self, Frame, Unit};
use crate::objects::exception::classes::{stop_iteration, stopped_with};
use crate::objects::traceback::Traceback;
use crate::stack::Depth;
use crate::thread::OuterHandled;
use crate::{
    ClassDef, Exception, Field, Function, Header, Object, R, Raised, Ref, Special, Trace, V, Visitor, args, bail,
    error, exc, heap, name, object, ops, vm,
};

pub static GENERATOR: ClassDef = ClassDef::of::<Generator>("generator").weakrefs().builtins(&[
    Generator::COMMON,
    Generator::RESUMING,
    Generator::ITERATING,
]);
pub static COROUTINE: ClassDef = ClassDef::of::<Generator>("coroutine").weakrefs().builtins(&[
    Generator::COMMON,
    Generator::RESUMING,
    Generator::AWAITING,
]);
pub static ASYNC_GENERATOR: ClassDef =
    ClassDef::of::<Generator>("async_generator").weakrefs().builtins(&[Generator::COMMON, Generator::ASYNC]);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum State {
    Created,
    Suspended,
    Running,
    Finished,
}

pub enum Resumed {
    Yielded(V),
    Returned(V),
}

#[object(GENERATOR, Generator, manual_trace)]
pub struct Generator {
    state: Cell<State>,
    /// The exception that it was handling when it was suspended.
    handled: Field,
    /// `None`, or the name and qualified name if they may differ from the code's.
    names: Field,
    progress: OnceCell<Box<asynchronous::Progress>>,
    frame: Frame,
}

impl Generator {
    /// A generator that will run the function with these parameters.
    pub(crate) fn create(function: &Function, unit: &Unit, parameter: impl FnMut(usize) -> V) -> V {
        let def = match unit.code.bytecode.flags {
            flags if flags.any(CodeFlags::GENERATOR) => &GENERATOR,
            flags if flags.any(CodeFlags::COROUTINE) => &COROUTINE,
            _ => &ASYNC_GENERATOR,
        };
        let names = Field::new(function.is_renamed().then(|| (function.name(), function.qualname())).into());
        let (state, frame) = (Cell::new(State::Created), Frame::new(function, unit, std::ptr::null_mut()));
        let progress = match vm().thread.origin_depth.get() {
            depth @ 1.. if std::ptr::eq(def, &COROUTINE) => asynchronous::Progress::with_origin(depth).into(),
            _ => OnceCell::new(),
        };
        let fields = Generator { header: Header::new(), state, handled: Field::default(), names, progress, frame };
        // SAFETY: the tail has room for the registers, which are filled before anything can run.
        unsafe {
            let generator = heap::create(def.shape(), fields, unit.prepared().registers * size_of::<V>());
            generator.frame.start_at((generator.address() + size_of::<Generator>()) as *mut V, parameter);
            generator.into()
        }
    }

    /// The generator that a live frame belongs to, unless the frame is running.
    pub(crate) fn suspended_owner(frame: &Frame) -> Option<Ref<Generator>> {
        let owner =
            std::ptr::from_ref(frame).wrapping_byte_sub(std::mem::offset_of!(Generator, frame)).cast::<Generator>();
        // SAFETY: the frame of resumable code is always inside a generator.
        let owner = frame.unit.is_resumable().then(|| unsafe { &*owner })?;
        (owner.state() != State::Running).then(|| owner.to_ref())
    }

    pub fn state(&self) -> State {
        self.state.get()
    }

    pub fn flags(&self) -> CodeFlags {
        self.frame.unit.code.bytecode.flags
    }

    fn kind_name(&self) -> &'static str {
        match self.flags() {
            flags if flags.any(CodeFlags::GENERATOR) => "generator",
            flags if flags.any(CodeFlags::COROUTINE) => "coroutine",
            _ => "async generator",
        }
    }

    /// The iterator of the `yield from` or `await` that it is suspended in.
    #[inline]
    pub fn delegate(&self) -> Option<V> {
        match (self.state(), self.frame.step().instr) {
            (State::Suspended, Instr::Delegate { iterator, .. }) => {
                Some(self.frame.registers().get(iterator).to_value())
            }
            _ => None,
        }
    }

    /// A step of a `for` loop.
    pub fn next(&self) -> R<Option<V>> {
        Ok(match self.send(V::NONE)? {
            Resumed::Yielded(item) => Some(item),
            Resumed::Returned(_) => None,
        })
    }

    #[inline]
    pub fn send(&self, value: V) -> R<Resumed> {
        match self.state() {
            State::Created if !value.is_none() => {
                bail!(TypeError, "can't send non-None value to a just-started {}", self.kind_name())
            }
            State::Created => self.run(interpreter::start),
            State::Suspended => self.run(|frame| match frame.step().instr {
                Instr::Delegate { iterator, .. } => {
                    interpreter::resume_delegate(frame, send_to(&frame.registers().get(iterator), value))
                }
                _ => interpreter::resume(frame, value),
            }),
            State::Running | State::Finished => self.refuse().map(|()| Resumed::Returned(V::NONE)),
        }
    }

    /// Fails if it cannot be resumed and that is an error.
    #[cold]
    fn refuse(&self) -> R<()> {
        match self.state() {
            State::Running => bail!(ValueError, "{} already executing", self.kind_name()),
            State::Finished if self.flags().any(CodeFlags::COROUTINE) => {
                bail!(RuntimeError, "cannot reuse already awaited coroutine")
            }
            _ => Ok(()),
        }
    }

    /// Raises the exception where it is suspended. With `closes_delegate`, a `GeneratorExit` closes the iterator
    /// that it is delegating to rather than being thrown into it.
    pub fn throw(&self, exception: Ref<Exception>, closes_delegate: bool) -> R<Resumed> {
        self.refuse()?;
        if self.state() == State::Finished {
            return Err(error::restore(exception));
        }
        let (delegate, has_started) = (self.delegate(), self.state() != State::Created);
        self.run(|frame| {
            let raise_here = |exception: Ref<Exception>| {
                if let Ok(handled) = vm().thread.handled.get().into_ref() {
                    exception.chain_to(handled);
                }
                error::restore(exception)
            };
            match delegate {
                // A `try` that opens the body has not been entered yet.
                None if !has_started => {
                    exception.traceback.set(Traceback::before_start(exception.traceback.take(), frame.object()));
                    Err(error::restore(exception))
                }
                None => interpreter::raise_in(frame, raise_here(exception)),
                Some(delegate) if closes_delegate && exception.class().is_subclass(exc::GeneratorExit.class()) => {
                    interpreter::raise_in(
                        frame,
                        close_delegate(delegate).err().unwrap_or_else(|| raise_here(exception)),
                    )
                }
                Some(delegate) => {
                    let outcome =
                        throw_to(delegate, exception, closes_delegate).map_err(|raised| raise_here(raised.take()));
                    interpreter::resume_delegate(frame, outcome)
                }
            }
        })
    }

    pub fn close(&self) -> R<()> {
        if matches!(self.state(), State::Created | State::Finished) {
            self.finish();
            return Ok(());
        }
        match self.throw(Exception::new(exc::GeneratorExit.class(), crate::Tuple::empty()), true) {
            Ok(Resumed::Yielded(_)) => bail!(RuntimeError, "{} ignored GeneratorExit", self.kind_name()),
            Ok(Resumed::Returned(_)) => Ok(()),
            Err(raised) => raised.catch(&exc::GeneratorExit).map(drop),
        }
    }

    /// Runs `body` with the frame on the thread's stack.
    #[inline(always)]
    fn run(&self, body: impl FnOnce(&Frame) -> R<V>) -> R<Resumed> {
        let (thread, _depth) = (&vm().thread, Depth::enter("")?);
        self.state.set(State::Running);
        let outer =
            OuterHandled { exception: thread.handled.replace(self.handled.take()), outer: thread.outer_handled.get() };
        thread.outer_handled.set(&raw const outer);
        self.frame.link();
        let result = body(&self.frame);
        self.frame.unlink();
        thread.outer_handled.set(outer.outer);
        self.handled.set(thread.handled.replace(outer.exception));
        match result {
            Ok(value) if self.frame.take_suspension() => {
                self.state.set(State::Suspended);
                Ok(Resumed::Yielded(value))
            }
            result => self.end(result),
        }
    }

    #[inline(never)]
    fn end(&self, result: R<V>) -> R<Resumed> {
        self.finish();
        result.map(Resumed::Returned).map_err(|raised| {
            let is_async = self.flags().any(CodeFlags::ASYNC_GENERATOR);
            let stop = [Some(&exc::StopIteration), is_async.then_some(&exc::StopAsyncIteration)];
            match stop.into_iter().flatten().find(|&class| raised.matches(class)) {
                Some(class) => raised.caused(|| error!(RuntimeError, "{} raised {}", self.kind_name(), class.name)),
                None => raised,
            }
        })
    }

    fn finish(&self) {
        if self.state.replace(State::Finished) != State::Finished {
            self.handled.take();
            self.frame.finish();
        }
    }

    /// Whether dropping it takes more than dropping its registers.
    #[inline]
    pub(crate) fn needs_closing(&self) -> bool {
        match self.state() {
            State::Created | State::Suspended if self.closing_hook().is_some() => true,
            State::Suspended => self.frame.has_object() || self.frame.is_guarded() || self.delegate().is_some(),
            State::Created => self.frame.has_object() || self.flags().any(CodeFlags::COROUTINE),
            State::Running | State::Finished => false,
        }
    }

    pub(crate) fn finalize(&self) {
        if let Some(hook) = self.closing_hook() {
            // The hook keeps it alive, to be closed by an event loop.
            return ops::call(&hook, args![self])
                .map_or_else(|raised| raised.report_unraisable(&self.borrowed()), drop);
        }
        if let Err(raised) = self.warn_if_never_awaited().and_then(|()| self.close()) {
            raised.report_unraisable(&self.borrowed());
        }
        self.finish();
    }

    fn warn_if_never_awaited(&self) -> R<()> {
        if self.state() == State::Created && self.flags().any(CodeFlags::COROUTINE) {
            ops::call(&crate::system::import_from("warnings", "_warn_unawaited_coroutine")?, args![self])?;
        }
        Ok(())
    }
}

impl Resumed {
    /// As `send` and `__next__` report it.
    pub fn or_stop_iteration(self) -> R<V> {
        match self {
            Resumed::Yielded(value) => Ok(value),
            Resumed::Returned(value) => Err(stop_iteration(value)),
        }
    }

    fn from_call(result: R<V>) -> R<Resumed> {
        result.map(Resumed::Yielded).or_else(|raised: Raised| stopped_with(raised).map(Resumed::Returned))
    }
}

/// One step of `yield from iterator`.
pub fn send_to(iterator: &V, value: V) -> R<Resumed> {
    if let Some(generator) = iterator.downcast::<Generator>() {
        return generator.send(value);
    }
    match (value.is_none(), iterator.class().native_next()) {
        (true, Some(next)) => match next(iterator) {
            Ok(item) => Ok(item.map_or(Resumed::Returned(V::NONE), Resumed::Yielded)),
            Err(raised) => Resumed::from_call(Err(raised)),
        },
        (true, None) if ops::is_iterator(iterator) => {
            Resumed::from_call(ops::call_method(iterator, Special::Next.name(), &[]))
        }
        _ => Resumed::from_call(ops::call_method(iterator, name!("send"), &[value])),
    }
}

fn throw_to(iterator: V, exception: Ref<Exception>, closes_delegate: bool) -> R<Resumed> {
    if let Some(generator) = iterator.downcast::<Generator>() {
        return generator.throw(exception, closes_delegate);
    }
    match ops::find_attr(&iterator, name!("throw"))? {
        Some(throw) => Resumed::from_call(ops::call(&throw, args![exception])),
        None => Err(error::restore(exception)),
    }
}

fn close_delegate(iterator: V) -> R<()> {
    let close = ops::find_attr(&iterator, name!("close")).unwrap_or_else(|raised| {
        raised.report_unraisable(&iterator);
        None
    });
    close.map_or(Ok(()), |close| ops::call(&close, &[]).map(drop))
}

impl Trace for Generator {
    fn trace(&self, visit: &mut Visitor<'_>) {
        self.handled.trace(visit);
        self.names.trace(visit);
        self.progress.get().into_iter().for_each(|progress| progress.trace(visit));
        self.frame.trace(visit);
        // While it runs, compiled code may have taken values out of the registers.
        if matches!(self.state(), State::Created | State::Suspended) {
            self.frame.owning_registers().trace(visit);
        }
    }
}

impl Drop for Generator {
    fn drop(&mut self) {
        if self.state() != State::Finished {
            // Only one that its finaliser hook left unclosed still has a frame object.
            if self.frame.has_object() {
                self.frame.object().abandon(self.frame.position());
            }
            self.frame.clear_registers();
        }
    }
}
