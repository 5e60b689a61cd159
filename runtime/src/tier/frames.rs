//! Lets the rest of the runtime see the frames inside a running group as if they were the interpreter's.
//!
//! Compiled code publishes its state before any call that can run Python. Asking for the frame object of such a frame
//! makes the code leave when that call returns, and the interpreter frame that replaces it adopts the object.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use brevi_bytecode::Label;

use super::group::{Compiled, State};
use super::{FrameState, Group, Location, Snapshot, Start};
use crate::interpreter::{Activation, Frame, Unit};
use crate::objects::frame::FrameObject;
use crate::{Locked, Object, Ref, V, thread};

/// The record that compiled code keeps on the machine's stack.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Record(pub *const Activation);

const STATE_WORD: usize = 2;
const MUST_LEAVE: usize = 1;

impl Record {
    fn activation(&self) -> &Activation {
        // SAFETY: a record is used only while its code is running.
        unsafe { &*self.0 }
    }

    pub fn back(self) -> *const Activation {
        self.activation().back.get()
    }

    pub fn must_leave(self) {
        self.activation().table.update(|table| table | MUST_LEAVE);
    }

    pub fn is_leaving(self) -> bool {
        self.activation().table.get() & MUST_LEAVE != 0
    }

    pub fn compiled(self) -> &'static Compiled {
        let table = (self.activation().table.get() & !MUST_LEAVE) as *const *const Compiled;
        // SAFETY: the table names its group, which lasts as long as the unit that is running.
        unsafe { &**table.add(Group::SELF_WORD) }
    }

    fn word(self, index: usize) -> u64 {
        // SAFETY: the code has stored every word that its current state names.
        unsafe { self.0.cast::<u64>().add(index).read() }
    }

    /// The state that the code is in.
    pub fn state(self) -> Rc<State> {
        self.compiled().states.borrow()[self.word(STATE_WORD) as usize].clone().expect("the code uses this state")
    }

    fn snapshot(self) -> &'static Snapshot {
        // SAFETY: a group keeps its states while it has an activation.
        unsafe { &*Rc::as_ptr(&self.state().snapshot) }
    }

    /// The words of the current state.
    pub fn words(self, state: &State) -> impl DoubleEndedIterator<Item = u64> {
        state.locations.iter().map(move |location| match *location {
            Location::Slot(slot) => self.word(slot as usize),
            Location::Constant(bits) => bits,
        })
    }

    /// The interpreter frame that the code has taken over, if that is how it started.
    pub fn host(self) -> Option<&'static Frame> {
        // SAFETY: such code is called with its frame on top.
        (self.compiled().start != Start::Function).then(|| unsafe { &*self.back().cast::<Frame>() })
    }

    /// Reads and changes what has been seen of this activation. `change` runs no Python code.
    pub fn observe<T>(self, change: impl FnOnce(&mut Observation) -> T) -> T {
        let mut observed = OBSERVED.borrow_mut();
        let index = observed.iter().rposition(|observation| observation.record == self).unwrap_or_else(|| {
            observed.push(Observation {
                record: self,
                values: self.snapshot().rebuild(self.words(&self.state()).skip(1)),
                objects: Vec::new(),
            });
            observed.len() - 1
        });
        change(&mut observed[index])
    }

    pub fn take_observation(self) -> Option<Observation> {
        let mut observed = OBSERVED.borrow_mut();
        observed.iter().rposition(|observation| observation.record == self).map(|index| observed.remove(index))
    }
}

/// The values of an activation's current state. They are built once, so that every reader sees the same objects.
pub(super) struct Observation {
    record: Record,
    pub values: Vec<V>,
    /// Frame objects, each with its place in the snapshot.
    pub objects: Vec<(usize, Ref<FrameObject>)>,
}

static OBSERVED: Locked<RefCell<Vec<Observation>>> = Locked::new(RefCell::new(Vec::new()));

/// Counts the times that Python code has run when compiled code had reason to hope that none would.
pub(super) static SURPRISES: Locked<Cell<u64>> = Locked::new(Cell::new(0));

pub(crate) fn note_unexpected_python() {
    SURPRISES.update(|count| count + 1);
}

/// Visits the linked activations of a group, in every thread, for as long as `visit` returns true.
pub(super) fn for_each_record(compiled: &Compiled, mut visit: impl FnMut(Record) -> bool) {
    thread::for_each(|thread| {
        // SAFETY: a linked activation is alive.
        let chain =
            std::iter::successors(unsafe { thread.top.get().as_ref() }, |own| unsafe { own.back.get().as_ref() });
        chain
            .filter(|own| own.table.get() & !MUST_LEAVE == compiled.entry_table() as usize)
            .all(|own| visit(Record(own)));
    });
}

/// One frame of a running group.
#[derive(Clone, Copy)]
pub struct Inlined {
    record: Record,
    level: usize,
}

impl Inlined {
    fn innermost(record: Record) -> Inlined {
        Inlined { record, level: record.snapshot().frames.len() - 1 }
    }

    fn state(self) -> &'static FrameState {
        &self.record.snapshot().frames[self.level]
    }

    fn unit(self) -> &'static Unit {
        // SAFETY: the group keeps the units of its frames while it runs.
        unsafe { self.state().unit.as_ref() }
    }

    pub fn position(self) -> Label {
        self.state().at
    }

    pub fn registers(self) -> Vec<V> {
        self.record.must_leave();
        self.record
            .observe(|seen| self.state().registers.iter().map(|&index| seen.values[index as usize].clone()).collect())
    }

    pub fn caller(self) -> Option<Ref<FrameObject>> {
        match (self.level.checked_sub(1), self.record.host()) {
            (Some(level), _) => Some(Inlined { level, ..self }.object()),
            (None, Some(host)) => innermost_object(host.activation.back.get()),
            (None, None) => innermost_object(self.record.back()),
        }
    }

    fn object(self) -> Ref<FrameObject> {
        if let Some(host) = self.record.host().filter(|_| self.level == 0) {
            return host.object();
        }
        self.record.must_leave();
        self.record.observe(|seen| {
            if let Some((_, object)) = seen.objects.iter().find(|(level, _)| *level == self.level) {
                return object.clone();
            }
            let function = seen.values[self.state().function as usize].downcast().expect("a frame runs a function");
            let object = FrameObject::new(function, self.unit());
            object.attach_compiled(self);
            seen.objects.push((self.level, object.clone()));
            object
        })
    }
}

/// The compiled form of a frame, while there is one.
pub fn taken_over(frame: &Frame) -> Option<Inlined> {
    let record = frame.taken_over_by.get();
    (!record.is_null()).then_some(Inlined { record: Record(record), level: 0 })
}

/// Reads the innermost frame of an activation, in whichever form it has.
fn innermost<T>(
    top: *const Activation,
    interpreted: impl FnOnce(&Frame) -> T,
    compiled: impl FnOnce(Inlined) -> T,
) -> Option<T> {
    // SAFETY: a linked activation is alive, and one with no table starts a frame.
    unsafe {
        let is_compiled = top.as_ref()?.table.get() != 0;
        Some(if is_compiled { compiled(Inlined::innermost(Record(top))) } else { interpreted(&*top.cast()) })
    }
}

pub fn innermost_object(top: *const Activation) -> Option<Ref<FrameObject>> {
    innermost(top, Frame::object, Inlined::object)
}

pub fn innermost_unit(top: *const Activation) -> Option<Ref<Unit>> {
    innermost(top, |frame| frame.unit.clone(), |frame| frame.unit().to_ref())
}
