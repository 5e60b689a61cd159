//! A compiled group: a function or loop, with the callees that were inlined into it.

use std::cell::{Cell, RefCell};
use std::ptr::NonNull;
use std::rc::Rc;

use super::assumptions::Assumption;
use super::{Link, Location, Snapshot, Start, exit, frames};
use crate::interpreter::step::Step;
use crate::interpreter::{EntryTable, Unit};
use crate::{Trace, Visitor};

/// What the runtime needs to know about a group's code.
#[derive(Default)]
pub struct Group {
    /// They follow the [`Group::RESERVED_WORDS`] in the table.
    pub links: Vec<Link>,
    /// By the number of the state that each describes.
    pub snapshots: Vec<Rc<Snapshot>>,
    /// By the number that the code passes to the exit routine.
    pub reasons: Vec<Reason>,
    pub assumptions: Vec<Assumption>,
    /// How many IR instructions it has, as a measure of the cost of compiling it again.
    pub size: usize,
}

impl Group {
    /// The table starts with the code, the exit routine, the group itself, and the fuel of provisional code.
    pub const RESERVED_WORDS: usize = 4;
    pub(super) const SELF_WORD: usize = 2;
    pub const FUEL_WORD: usize = 3;
}

pub struct MachineCode {
    pub address: usize,
    /// For each state, where its words are.
    pub locations: Vec<Vec<Location>>,
}

/// Why compiled code leaves at one place.
pub struct Reason {
    pub cause: Cause,
    /// The instruction to blame. The group keeps its unit.
    pub(super) step: NonNull<Step>,
    /// What the step had seen when the code was made.
    pub(super) fingerprint: u64,
    pub(super) failures: Cell<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// A guess was wrong.
    Guard,
    /// The interpreter is to go on from here, and nothing is wrong with the code.
    Handover,
    /// A call has raised or has told the code to leave. The state's last word is its result.
    Call,
    /// Provisional code has used up its fuel.
    Retired,
}

impl Reason {
    pub fn new(cause: Cause, step: &Step) -> Reason {
        Reason { cause, step: step.into(), fingerprint: step.fingerprint(), failures: Cell::new(0) }
    }
}

pub(super) struct State {
    pub snapshot: Rc<Snapshot>,
    pub locations: Vec<Location>,
}

/// A group that a unit owns. It stays for as long as the unit, since it may be running when it becomes invalid.
pub(super) struct Compiled {
    pub start: Start,
    pub unit: NonNull<Unit>,
    pub is_valid: Cell<bool>,
    /// Whether a better version has been asked for. This one runs until that is ready.
    pub is_superseded: Cell<bool>,
    pub size: usize,
    pub table: Box<[Cell<u64>]>,
    /// Each state that the code uses, by its number. There are none until it is installed.
    pub states: RefCell<Vec<Option<Rc<State>>>>,
    snapshots: RefCell<Vec<Rc<Snapshot>>>,
    pub reasons: Vec<Reason>,
    /// Emptied once the code is invalid and no longer running, so that it keeps nothing alive.
    links: RefCell<Vec<Link>>,
}

impl Compiled {
    pub fn new(unit: &Unit, start: Start, group: Group) -> Rc<Compiled> {
        const FUEL: u64 = 500;
        Rc::new_cyclic(|own| {
            let reserved: [u64; Group::RESERVED_WORDS] =
                [0, exit::leave as *const () as u64, own.as_ptr() as u64, FUEL];
            Compiled {
                start,
                unit: unit.into(),
                is_valid: Cell::new(true),
                is_superseded: Cell::new(false),
                size: group.size,
                table: reserved.into_iter().chain(group.links.iter().map(Link::bind)).map(Cell::new).collect(),
                states: RefCell::default(),
                snapshots: RefCell::new(group.snapshots),
                reasons: group.reasons,
                links: RefCell::new(group.links),
            }
        })
    }

    pub fn install(&self, code: MachineCode) {
        self.table[0].set(code.address as u64);
        let states = self.snapshots.take().into_iter().zip(code.locations);
        let used = |(snapshot, locations): (_, Vec<_>)| {
            (!locations.is_empty()).then(|| Rc::new(State { snapshot, locations }))
        };
        self.states.replace(states.map(used).collect());
    }

    pub fn is_ready(&self) -> bool {
        self.is_valid.get() && self.table[0].get() != 0
    }

    pub fn entry_table(&self) -> *const EntryTable {
        self.table.as_ptr().cast()
    }

    /// Stops the code being entered, and has its activations leave when their calls return.
    pub fn invalidate(&self) {
        if self.is_valid.replace(false) {
            // SAFETY: the unit owns this group.
            unsafe { self.unit.as_ref() }.tiering.forget(self);
            frames::for_each_record(self, |record| {
                record.must_leave();
                true
            });
        }
    }

    /// The caller drops what this returns when it is ready for finalisers to run.
    #[must_use]
    pub fn links_if_unused(&self) -> Vec<Link> {
        let mut is_needed = self.is_valid.get() || self.links.borrow().is_empty();
        if !is_needed {
            frames::for_each_record(self, |_| {
                is_needed = true;
                false
            });
        }
        if is_needed {
            return Vec::new();
        }
        self.states.take();
        self.links.take()
    }
}

impl Trace for Compiled {
    fn trace(&self, visit: &mut Visitor<'_>) {
        self.links.trace(visit);
    }
}
