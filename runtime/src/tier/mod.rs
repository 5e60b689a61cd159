//! The boundary between the interpreter and compiled code: when to compile, how code is entered and left, and what
//! it may assume. The compiler itself is handed in through [`Compiler`].

pub mod assumptions;
mod exit;
pub(crate) mod frames;
mod group;
pub mod helpers;
mod link;
mod schedule;
mod snapshot;

use std::cell::{Cell, OnceCell};
use std::num::NonZeroU32;

use brevi_bytecode::Label;

pub use group::{Cause, Group, MachineCode, Reason};
pub use link::{Helper, Link, VecLayout};
pub use schedule::{Ticket, Tiering};
pub(crate) use schedule::{enter_warm, install_finished, is_warm, try_enter, warm_function};
pub use snapshot::{Blueprint, FrameState, Location, Recipe, Snapshot, ValueIndex};

use crate::interpreter::Unit;
use crate::{Locked, vm};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tier {
    /// Compile what is hot, in the background.
    #[default]
    Auto,
    /// Never compile.
    Interp,
    /// Compile every function and loop when it is first entered.
    Jit,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    pub tier: Tier,
    /// Profile briefly, compile synchronously, and fail every Nth guard.
    pub stress: Option<NonZeroU32>,
    /// Whether to count interpreted instructions, which slows them.
    pub stats: bool,
}

/// Turns bytecode and its profile into machine code.
pub trait Compiler {
    /// Translates the unit, or declines to. The machine code goes to the ticket, from any thread, and before this
    /// returns if the request is urgent.
    fn compile(&self, request: &Request<'_>, ticket: Ticket) -> Option<Group>;
}

pub struct Request<'a> {
    pub unit: &'a Unit,
    pub start: Start,
    pub speculation: Speculation,
    pub is_urgent: bool,
    /// Whether each guard must also ask [`helpers::survives_stress`].
    pub is_stressed: bool,
    pub counts_allocations: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Start {
    /// A call. The code is an [`EntryFn`](crate::interpreter::EntryFn).
    Function,
    /// An interpreter frame at the header of a loop, which the code gives back when the loop ends. The code takes the table and the frame, and puts its state back in
    /// the frame before it returns: the value that it yields, null if it raised, or the unbound marker to have the
    /// interpreter go on.
    Loop(Label),
    /// As for a loop, a generator's frame where it starts or resumes. The code runs it until it yields or ends.
    Resume(Label),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Speculation {
    /// On what the profile shows.
    Profiled,
    /// On nothing, for code whose guesses keep failing.
    None,
    /// On nothing, for code that has no profile yet. It retires if it turns out to be hot.
    Provisional,
}

static OPTIONS: Locked<Cell<Options>> =
    Locked::new(Cell::new(Options { tier: Tier::Interp, stress: None, stats: false }));
static COMPILER: Locked<OnceCell<Box<dyn Compiler>>> = Locked::new(OnceCell::new());
static GROUPS: Locked<Cell<u64>> = Locked::new(Cell::new(0));
static EXITS: Locked<Cell<u64>> = Locked::new(Cell::new(0));

/// Call it before any code runs.
pub fn configure(options: Options) {
    OPTIONS.set(options);
    vm().counts_steps.set(options.stats);
    vm().profiles.set(options.tier != Tier::Interp);
    vm().warm_count.set(schedule::first_threshold());
}

/// Without a compiler, everything is interpreted.
pub fn set_compiler(compiler: Box<dyn Compiler>) {
    COMPILER.get_or_init(|| compiler);
}

#[derive(Clone, Copy, Debug)]
pub struct Stats {
    pub groups: u64,
    pub interpreted: u64,
    /// Failed guards.
    pub exits: u64,
    pub allocations: u64,
}

pub fn stats() -> Stats {
    Stats {
        groups: GROUPS.get(),
        interpreted: vm().steps.get(),
        exits: EXITS.get(),
        allocations: crate::heap::allocations(),
    }
}
