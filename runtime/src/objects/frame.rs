//! `frame`: what Python code sees of a call. It is made on demand, and outlives the call if anything refers to it.

use std::cell::RefCell;

use brevi_bytecode::{CodeFlags, Label};

use crate::interpreter::{Frame, Unit};
use crate::tier::frames::{self, Inlined};
use crate::{
    Cell, ClassDef, Code, Dict, Field, Function, Header, Object, R, Ref, Str, Trace, V, bail, builtins, object, ops,
};

pub static FRAME: ClassDef = ClassDef::of::<FrameObject>("frame").builtins(&[FrameObject::BUILTINS]);

#[object(FRAME)]
pub struct FrameObject {
    pub function: Ref<Function>,
    unit: Ref<Unit>,
    place: RefCell<Place>,
    /// A body's namespace, or the dict that `locals()` refreshes.
    locals: Field,
    tracer: Field,
    /// The instruction that last raised an exception, not counting clean-ups that passed one on.
    #[untraced]
    pub(crate) raised_at: std::cell::Cell<Option<Label>>,
}

#[derive(Trace)]
enum Place {
    /// The frame holds this object, and detaches it before it ends.
    Running(#[untraced] *const Frame),
    /// A frame that exists only in compiled code. That code leaves to the interpreter before it runs on.
    Compiled(#[untraced] Inlined),
    Ended {
        locals: Vec<V>,
        #[untraced]
        at: Label,
        back: Option<Ref<FrameObject>>,
    },
}

impl FrameObject {
    pub(crate) fn new(function: &Function, unit: &Unit) -> Ref<FrameObject> {
        let place = RefCell::new(Place::Ended { locals: Vec::new(), at: Label(0), back: None });
        let (function, unit, (locals, tracer)) = (function.to_ref(), unit.to_ref(), Default::default());
        Ref::new(FrameObject { header: Header::new(), function, unit, place, locals, tracer, raised_at: None.into() })
    }

    pub(crate) fn attach(&self, frame: &Frame) {
        self.place.replace(Place::Running(frame));
        if !self.unit.code.bytecode.flags.any(CodeFlags::OPTIMIZED) {
            self.locals.set(frame.namespace());
        }
    }

    pub(crate) fn attach_compiled(&self, frame: Inlined) {
        self.place.replace(Place::Compiled(frame));
    }

    pub(crate) fn detach(&self, frame: &Frame, locals: Vec<V>) {
        let back = frames::innermost_object(frame.activation.back.get());
        self.place.replace(Place::Ended { locals, at: frame.position(), back });
    }

    /// Like `detach`, but keeps no value: the collector may be tearing this object down too.
    pub(crate) fn abandon(&self, at: Label) {
        self.place.replace(Place::Ended { locals: Vec::new(), at, back: None });
    }

    /// Reads the frame in whichever form it has now.
    fn inspect<T>(
        &self,
        running: impl FnOnce(&Frame) -> T,
        compiled: impl FnOnce(Inlined) -> T,
        ended: impl FnOnce(&Place) -> T,
    ) -> T {
        match &*self.place.borrow() {
            Place::Running(frame) => {
                // SAFETY: a frame detaches its object before it ends.
                let frame = unsafe { &**frame };
                frames::taken_over(frame).map_or_else(|| running(frame), compiled)
            }
            Place::Compiled(frame) => compiled(*frame),
            place @ Place::Ended { .. } => ended(place),
        }
    }

    pub fn code(&self) -> Ref<Code> {
        self.unit.code.clone()
    }

    pub fn globals(&self) -> Ref<Dict> {
        self.unit.globals.clone()
    }

    pub fn builtins(&self) -> Ref<Dict> {
        self.unit.builtins.clone()
    }

    pub fn position(&self) -> Label {
        self.inspect(Frame::position, Inlined::position, |place| {
            if let Place::Ended { at, .. } = place { *at } else { Label(0) }
        })
    }

    pub fn line(&self) -> u32 {
        self.unit.code.bytecode.body().spans[self.position().0 as usize].line
    }

    pub fn back(&self) -> Option<Ref<FrameObject>> {
        let ended = |place: &Place| if let Place::Ended { back, .. } = place { back.clone() } else { None };
        self.inspect(|frame| frames::innermost_object(frame.activation.back.get()), Inlined::caller, ended)
    }

    /// The value of each local, read through its cell if it has one.
    pub(crate) fn variables(&self) -> Vec<Option<V>> {
        let ended = |place: &Place| if let Place::Ended { locals, .. } = place { locals.clone() } else { Vec::new() };
        let mut held = self.inspect(|frame| frame.owning_registers().to_vec(), Inlined::registers, ended).into_iter();
        let read = |local: &brevi_bytecode::Local| {
            let value = held.next()?.bound()?;
            value.downcast::<Cell>().filter(|_| local.is_cell).map_or(Some(value.clone()), Cell::get)
        };
        self.unit.code.bytecode.body().locals.iter().map(read).collect()
    }

    /// `locals()`.
    pub fn locals(&self) -> R<V> {
        let code = self.code();
        if !code.bytecode.flags.any(CodeFlags::OPTIMIZED) {
            return Ok(self.locals.get());
        }
        let dict = self.locals.get().into_ref().unwrap_or_else(|_| Dict::new());
        self.locals.set(dict.clone());
        let free_names = code.bytecode.body().free_names.iter().map(|name| Str::intern(name));
        let free_values = self.function.closure.items().iter().map(|cell| cell.downcast().and_then(Cell::get));
        let own = code.tables().locals.iter().cloned().zip(self.variables());
        for (name, value) in own.chain(free_names.zip(free_values)) {
            match value {
                Some(value) => dict.set_str(&name, value),
                None => drop(dict.remove_str(&name)),
            }
        }
        Ok(dict.into())
    }
}

#[builtins]
impl FrameObject {
    fn __repr__(&self) -> R<String> {
        let (code, line) = (self.code(), self.line());
        let file = ops::repr(code.filename.as_value())?;
        Ok(format!("<frame at {:#x}, file {file}, line {line}, code {}>", self.address(), code.bytecode.name))
    }

    fn clear(&self) -> R<()> {
        let (dropped, generator) = match &mut *self.place.borrow_mut() {
            Place::Ended { locals, .. } => (std::mem::take(locals), None),
            // SAFETY: a frame detaches its object before it ends.
            Place::Running(frame) => (Vec::new(), Some(crate::Generator::suspended_owner(unsafe { &**frame }))),
            Place::Compiled(_) => (Vec::new(), Some(None)),
        };
        drop(dropped);
        match generator {
            Some(None) => bail!(RuntimeError, "cannot clear an executing frame"),
            Some(Some(generator)) => generator.close().and_then(|()| self.clear()),
            None => Ok(()),
        }
    }

    #[getter]
    fn f_back(&self) -> Option<Ref<FrameObject>> {
        self.back()
    }

    #[getter]
    fn f_code(&self) -> Ref<Code> {
        self.code()
    }

    #[getter]
    fn f_globals(&self) -> Ref<Dict> {
        self.globals()
    }

    #[getter]
    fn f_builtins(&self) -> Ref<Dict> {
        self.builtins()
    }

    #[getter]
    fn f_locals(&self) -> R<V> {
        self.locals()
    }

    #[getter]
    fn f_lineno(&self) -> u32 {
        self.line()
    }

    #[getter]
    fn f_lasti(&self) -> u32 {
        2 * self.position().0
    }

    #[getter]
    fn f_trace(&self) -> V {
        self.tracer.get()
    }

    #[setter]
    fn set_f_trace(&self, tracer: Option<V>) {
        self.tracer.set(tracer);
    }
}
