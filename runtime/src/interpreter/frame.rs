//! The interpreter's frames, and the chain that links them with compiled ones.

use std::cell::Cell;

use brevi_bytecode::{Label, Reg};

use super::step::Step;
use super::{Registers, Unit};
use crate::objects::frame::FrameObject;
use crate::stack::Depth;
use crate::{Field, Function, Object, R, Ref, Trace, V, Visitor, vm};

/// What an interpreter frame and the record of compiled code both start with.
#[repr(C)]
pub struct Activation {
    pub back: Cell<*const Activation>,
    /// Zero for an interpreter frame. For compiled code, its link table, with the lowest bit set if it must leave.
    pub table: Cell<usize>,
}

#[repr(C)]
pub struct Frame {
    pub activation: Activation,
    pub step: Cell<*const Step>,
    pub registers: Cell<*mut V>,
    pub is_suspended: Cell<bool>,
    /// The record of the compiled code that is running this frame, and holds the truth about its registers.
    pub taken_over_by: Cell<*const Activation>,
    pub function: Ref<Function>,
    pub unit: Ref<Unit>,
    /// For a module or class body, the mapping of its variables.
    pub(crate) namespace: Field,
    pub(crate) object: Field<Option<Ref<FrameObject>>>,
}

impl Frame {
    #[inline(always)]
    pub(crate) fn new(function: &Function, unit: &Unit, registers: *mut V) -> Frame {
        Frame {
            activation: Activation { back: Cell::new(std::ptr::null()), table: Cell::new(0) },
            step: Cell::new(unit.prepared().steps.as_ptr()),
            registers: Cell::new(registers),
            is_suspended: Cell::new(false),
            taken_over_by: Cell::new(std::ptr::null()),
            function: function.to_ref(),
            unit: unit.to_ref(),
            namespace: Field::default(),
            object: Field::default(),
        }
    }

    /// Fills the registers for a new call.
    ///
    /// # Safety
    /// `registers` has room for all of the unit's, and holds nothing.
    #[inline(always)]
    pub(crate) unsafe fn start_at(&self, registers: *mut V, mut parameter: impl FnMut(usize) -> V) {
        let prepared = self.unit.prepared();
        self.registers.set(registers);
        // SAFETY: the caller's promise. Constant registers borrow from the code, which the unit keeps.
        unsafe {
            for index in 0..prepared.parameters {
                registers.add(index).write(parameter(index));
            }
            // Volatile, so that these short loops do not become calls to `memset` and `memcpy`.
            for index in prepared.parameters..prepared.owning_registers {
                registers.add(index).write_volatile(V::UNBOUND);
            }
            for index in 0..prepared.registers - prepared.owning_registers {
                registers.add(prepared.owning_registers + index).write_volatile(prepared.constants.add(index).read());
            }
        }
    }

    #[inline(always)]
    pub(crate) fn registers(&self) -> Registers {
        Registers(self.registers.get())
    }

    /// The frame must not run while the borrow lasts.
    pub(crate) fn owning_registers(&self) -> &[V] {
        // SAFETY: these are initialised.
        unsafe { std::slice::from_raw_parts(self.registers.get(), self.unit.prepared().owning_registers) }
    }

    /// The instruction that is running, or that the frame is suspended at.
    #[inline(always)]
    pub fn step(&self) -> &Step {
        // SAFETY: it points into the unit's steps.
        unsafe { &*self.step.get() }
    }

    pub fn position(&self) -> Label {
        Label(((self.step.get() as usize - self.unit.prepared().steps.as_ptr() as usize) / size_of::<Step>()) as u32)
    }

    pub(crate) fn jump(&self, to: Label) {
        self.step.set(self.unit.prepared().step(to));
    }

    /// Moves on from an instruction that falls through.
    #[inline(always)]
    pub(crate) fn advance(&self) {
        self.step.update(|step| step.wrapping_add(1));
    }

    /// Gives the value that the frame yields.
    #[inline(always)]
    pub(crate) fn suspend(&self, value: V) -> V {
        self.is_suspended.set(true);
        value
    }

    /// Whether the frame's last result was yielded rather than returned.
    #[inline(always)]
    pub(crate) fn take_suspension(&self) -> bool {
        self.is_suspended.take()
    }

    /// Whether an exception here would run a handler.
    pub(crate) fn is_guarded(&self) -> bool {
        self.unit.prepared().body().handler_at(self.position()).is_some()
    }

    #[inline(always)]
    pub(crate) fn link(&self) {
        self.activation.back.set(vm().thread.top.replace(&self.activation));
    }

    #[inline(always)]
    pub(crate) fn unlink(&self) {
        vm().thread.top.set(self.activation.back.replace(std::ptr::null()));
    }

    #[inline(always)]
    pub(crate) fn has_object(&self) -> bool {
        // SAFETY: the borrow ends here.
        unsafe { self.object.peek() }.is_some()
    }

    pub(crate) fn object(&self) -> Ref<FrameObject> {
        self.object.get().unwrap_or_else(|| {
            let object = FrameObject::new(&self.function, &self.unit);
            self.adopt(object.clone());
            object
        })
    }

    pub(crate) fn adopt(&self, object: Ref<FrameObject>) {
        object.attach(self);
        self.object.set(object);
    }

    /// Drops the frame's values, or hands them to its frame object if anything still refers to that.
    #[inline(always)]
    pub(crate) fn finish(&self) {
        if self.has_object() {
            self.leave_remains();
        }
        self.clear_registers();
    }

    #[inline(never)]
    fn leave_remains(&self) {
        if let Some(object) = self.object.take().filter(|object| object.header.count() > 1) {
            let locals = (0..self.unit.prepared().body().locals.len() as u16).map(Reg);
            object.detach(self, locals.map(|local| self.registers().replace(local, V::UNBOUND)).collect());
        }
    }

    #[inline(always)]
    pub(crate) fn clear_registers(&self) {
        let registers = self.registers.get();
        for index in 0..self.unit.prepared().owning_registers {
            // SAFETY: each is dropped once, and the frame never runs again.
            unsafe { registers.add(index).drop_in_place() };
        }
    }

    /// Makes a frame on the thread's stacks, runs `body` with it, and takes it down.
    #[inline(always)]
    pub(crate) fn run_on_stack(
        function: &Function,
        unit: &Unit,
        parameter: impl FnMut(usize) -> V,
        body: impl FnOnce(&Frame) -> R<V>,
    ) -> R<V> {
        let thread = &vm().thread;
        let registers = thread.registers.get();
        let frame = Frame::new(function, unit, registers);
        // SAFETY: the headroom of the register stack holds any frame.
        unsafe { frame.start_at(registers, parameter) };
        thread.registers.set(registers.wrapping_add(unit.prepared().registers));
        frame.link();
        let result = body(&frame);
        thread.top.set(frame.activation.back.get());
        frame.finish();
        thread.registers.set(registers);
        result
    }
}

/// A call that counts toward the recursion limit.
#[inline(always)]
pub(super) fn run_new(
    function: &Function,
    unit: &Unit,
    parameter: impl FnMut(usize) -> V,
    body: impl FnOnce(&Frame) -> R<V>,
) -> R<V> {
    let _depth = Depth::enter("")?;
    Frame::run_on_stack(function, unit, parameter, body)
}

/// The registers are traced by the generator, which knows whether they are in use.
impl Trace for Frame {
    fn trace(&self, visit: &mut Visitor<'_>) {
        self.function.trace(visit);
        self.unit.trace(visit);
        self.namespace.trace(visit);
        self.object.trace(visit);
    }
}
