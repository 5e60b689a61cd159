//! The boundary between the interpreter and compiled code.

use crate::interpreter::step::Step;
use crate::interpreter::{Frame, Unit};
use crate::{R, Trace, V, vm};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tier {
    #[default]
    Auto,
    Interp,
    Jit,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    pub tier: Tier,
    /// Profile briefly, compile synchronously, and fail every Nth guard.
    pub stress: Option<std::num::NonZeroU32>,
    /// Whether to count interpreted instructions, which slows them.
    pub stats: bool,
}

pub fn configure(options: Options) {
    vm().counts_steps.set(options.stats);
}

#[derive(Clone, Copy, Debug)]
pub struct Stats {
    pub groups: u64,
    pub interpreted: u64,
    pub exits: u64,
    pub allocations: u64,
}

pub fn stats() -> Stats {
    Stats { groups: 0, interpreted: vm().steps.get(), exits: 0, allocations: crate::heap::allocations() }
}

#[derive(Trace)]
pub struct Tiering {}

impl Tiering {
    pub(crate) fn new() -> Tiering {
        Tiering {}
    }
    pub(crate) fn has_compiled_code(&self) -> bool {
        false
    }
    pub(crate) fn count_call(&self) -> bool {
        false
    }
}
pub(crate) fn install_finished() {}
pub(crate) fn warm_function(_: &Unit) -> bool {
    false
}
pub(crate) fn is_warm(_: &Step) -> bool {
    false
}
pub(crate) fn enter_warm(_: &Frame, _: &Step) -> R<Option<V>> {
    Ok(None)
}
pub(crate) fn try_enter(_: &Frame, _: &Step) -> R<Option<V>> {
    Ok(None)
}

pub mod assumptions {
    pub enum Assumption {
        Class(usize),
        Global(usize),
        Function(usize),
    }
    pub(crate) fn invalidate(_: Assumption) {}
}

pub(crate) mod frames {
    use crate::interpreter::{Activation, Frame, Unit};
    use crate::objects::frame::FrameObject;
    use crate::{Ref, V};

    #[derive(Clone, Copy)]
    pub enum Inlined {}
    impl Inlined {
        pub fn position(self) -> brevi_bytecode::Label {
            match self {}
        }
        pub fn caller(self) -> Option<Ref<FrameObject>> {
            match self {}
        }
        pub fn registers(self) -> Vec<V> {
            match self {}
        }
    }
    pub fn taken_over(_: &Frame) -> Option<Inlined> {
        None
    }
    pub fn innermost_object(top: *const Activation) -> Option<Ref<FrameObject>> {
        // SAFETY: every activation is a frame.
        unsafe { top.cast::<Frame>().as_ref() }.map(Frame::object)
    }
    pub fn innermost_unit(top: *const Activation) -> Option<Ref<Unit>> {
        // SAFETY: every activation is a frame.
        unsafe { top.cast::<Frame>().as_ref() }.map(|frame| frame.unit.clone())
    }
}
