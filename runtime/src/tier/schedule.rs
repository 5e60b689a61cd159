//! Decides when a function or a loop is compiled, and enters the result.

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};
use std::sync::{Mutex, PoisonError};

use brevi_bytecode::Instr;

use super::group::Compiled;
use super::{COMPILER, GROUPS, MachineCode, OPTIONS, Request, Speculation, Start, Tier, assumptions};
use crate::interpreter::access::Access;
use crate::interpreter::step::Step;
use crate::interpreter::{EntryTable, Frame, Unit};
use crate::vm::{Interrupt, interrupt};
use crate::{Locked, R, Trace, V, Visitor, heap, vm};

/// Calls or iterations before compiling. That many take about as long to interpret as to translate.
const WARM: u64 = 2000;
/// When compiling is synchronous, just enough to have a profile.
const BRIEF: u64 = 8;
/// After this many versions of one entry, the next speculates on nothing.
const MOST_GUESSES: usize = 16;
const MOST_VERSIONS: usize = 24;

/// A unit's progress toward being compiled.
pub struct Tiering {
    calls_left: Cell<u64>,
    /// How many frames the interpreter has run since one of the unit's loops was last found warm.
    activations: Cell<u32>,
    versions: RefCell<Vec<Rc<Compiled>>>,
    /// Entries that the compiler would not take.
    declined: RefCell<Vec<Start>>,
}

pub(super) fn first_threshold() -> u64 {
    let options = OPTIONS.get();
    match options.tier {
        Tier::Interp => i64::MAX as u64,
        Tier::Jit => 1,
        Tier::Auto => threshold(),
    }
}

fn is_synchronous() -> bool {
    OPTIONS.get().tier == Tier::Jit || OPTIONS.get().stress.is_some()
}

fn threshold() -> u64 {
    if is_synchronous() { BRIEF } else { WARM }
}

impl Tiering {
    pub(crate) fn new() -> Tiering {
        Tiering {
            calls_left: Cell::new(vm().warm_count.get()),
            activations: Cell::new(0),
            versions: RefCell::default(),
            declined: RefCell::default(),
        }
    }

    pub(crate) fn has_compiled_code(&self) -> bool {
        !self.versions.borrow().is_empty()
    }

    /// Returns whether this call has made the function warm.
    #[inline(always)]
    pub(crate) fn count_call(&self) -> bool {
        self.count_activation();
        self.calls_left.update(|left| left.wrapping_sub(1));
        self.calls_left.get() == 0
    }

    #[inline(always)]
    pub(super) fn count_activation(&self) {
        self.activations.update(|count| count.wrapping_add(1));
    }

    /// The newest valid version for this entry that passes the test.
    fn find(&self, start: Start, test: impl Fn(&Compiled) -> bool) -> Option<Rc<Compiled>> {
        self.versions
            .borrow()
            .iter()
            .rfind(|version| version.start == start && version.is_valid.get() && test(version))
            .cloned()
    }

    fn is_compiling(&self) -> bool {
        self.versions.borrow().iter().any(|version| version.is_valid.get() && !version.is_ready())
    }

    fn count_of(&self, start: Start) -> usize {
        self.versions.borrow().iter().filter(|version| version.start == start).count()
    }

    /// How long to profile before trying again. It grows, so that code that keeps changing is mostly left alone.
    fn patience(&self, start: Start) -> u64 {
        (threshold() / 4).max(BRIEF) << (self.count_of(start) / 2)
    }

    /// The version has become invalid.
    pub(super) fn forget(&self, version: &Compiled) {
        // SAFETY: the unit owns the version.
        let unit = unsafe { version.unit.as_ref() };
        if unit.table.get() == version.entry_table() {
            unit.use_interpreter();
        }
        if version.start == Start::Function {
            self.calls_left.set(self.patience(version.start));
        }
    }
}

impl Trace for Tiering {
    fn trace(&self, visit: &mut Visitor<'_>) {
        self.versions.borrow().iter().for_each(|version| version.trace(visit));
    }
}

/// An exit costs about as much as compiling a few instructions, so larger code puts up with more of them.
pub(super) fn tolerated_failures(version: &Compiled) -> u32 {
    const LEAST: u32 = 12;
    if is_synchronous() { LEAST } else { LEAST.max(version.size as u32 / 8) }
}

/// Compiles a replacement for a version whose guesses have proved wrong.
pub(super) fn supersede(version: &Compiled) {
    version.is_superseded.set(true);
    // SAFETY: the unit owns the version.
    if compile(unsafe { version.unit.as_ref() }, version.start).is_none() {
        version.invalidate();
    }
}

/// The unit's valid version for this entry, which may still be waiting for its machine code.
fn find_or_compile(unit: &Unit, start: Start) -> Option<Rc<Compiled>> {
    unit.tiering.find(start, |_| true).or_else(|| compile(unit, start))
}

fn compile(unit: &Unit, start: Start) -> Option<Rc<Compiled>> {
    let tiering = &unit.tiering;
    let (options, earlier) = (OPTIONS.get(), tiering.count_of(start));
    if earlier >= MOST_VERSIONS || tiering.declined.borrow().contains(&start) {
        return None;
    }
    let speculation = match earlier {
        0 if options.tier == Tier::Jit => Speculation::Provisional,
        ..MOST_GUESSES => Speculation::Profiled,
        _ => Speculation::None,
    };
    let request = Request {
        unit,
        start,
        speculation,
        is_urgent: is_synchronous(),
        is_stressed: options.stress.is_some(),
        counts_allocations: options.stats,
    };
    let number = WAITING.borrow().len();
    WAITING.borrow_mut().push(Weak::new());
    let Some(mut group) = COMPILER.get()?.compile(&request, Ticket(number)) else {
        tiering.declined.borrow_mut().push(start);
        return None;
    };
    let assumed = std::mem::take(&mut group.assumptions);
    let version = Compiled::new(unit, start, group);
    assumed.into_iter().for_each(|assumption| assumptions::register(assumption, &version));
    tiering.versions.borrow_mut().push(version.clone());
    WAITING.borrow_mut()[number] = Rc::downgrade(&version);
    GROUPS.update(|groups| groups + 1);
    install_finished();
    Some(version)
}

/// By the number of the ticket.
static WAITING: Locked<RefCell<Vec<Weak<Compiled>>>> = Locked::new(RefCell::new(Vec::new()));
static FINISHED: Mutex<Vec<(Ticket, MachineCode)>> = Mutex::new(Vec::new());

/// Where a back end, on any thread, hands in a group's machine code.
pub struct Ticket(usize);

impl Ticket {
    pub fn finish(self, code: MachineCode) {
        FINISHED.lock().unwrap_or_else(PoisonError::into_inner).push((self, code));
        interrupt(Interrupt::Install);
    }
}

pub(crate) fn install_finished() {
    // Whoever holds the lock will interrupt again. In the child of a fork, nobody would ever release it.
    let Ok(finished) = FINISHED.try_lock().map(|mut finished| std::mem::take(&mut *finished)) else { return };
    for (Ticket(number), code) in finished {
        let Some(version) = std::mem::take(&mut WAITING.borrow_mut()[number]).upgrade() else { continue };
        version.install(code);
        // SAFETY: the unit owns the version.
        let unit = unsafe { version.unit.as_ref() };
        while let Some(old) =
            unit.tiering.find(version.start, |old| old.is_superseded.get() && !std::ptr::eq(old, &*version))
        {
            old.invalidate();
            // This version has the same constants, or else they were out of date and have been let go already.
            heap::deferring_finalizers(|| drop(old.links_if_unused()));
        }
        if version.start == Start::Function && version.is_valid.get() {
            unit.table.set(version.entry_table());
        }
    }
}

/// Returns whether the function now has machine code.
#[cold]
pub(crate) fn warm_function(unit: &Unit) -> bool {
    find_or_compile(unit, Start::Function);
    unit.is_compiled()
}

/// Counts a pass through a place where compiled code can take over a frame.
#[inline(always)]
pub(crate) fn is_warm(site: &Step) -> bool {
    site.word.update(|count| count.wrapping_add(1));
    site.word.get() as i64 >= vm().warm_count.get() as i64
}

#[inline(always)]
pub(crate) fn try_enter(frame: &Frame, site: &Step) -> R<Option<V>> {
    if is_warm(site) { enter_warm(frame, site) } else { Ok(None) }
}

/// Lets compiled code run the frame from its current instruction, if there is any. Gives the value that the frame
/// yields, or `None` for the interpreter to go on from wherever the frame now is.
#[inline]
pub(crate) fn enter_warm(frame: &Frame, site: &Step) -> R<Option<V>> {
    type FrameEntry = unsafe extern "C" fn(*const EntryTable, &Frame) -> R<V>;
    // SAFETY: the site remembers only versions of its own unit, which keeps them.
    let known = unsafe { (site.first.get().target as *const Compiled).as_ref() };
    let Some(version) = known.filter(|version| version.is_valid.get()).or_else(|| find_entry(frame, site)) else {
        return Ok(None);
    };
    // SAFETY: the first word of the table is code of this type, for this unit at this instruction.
    let result = unsafe { version.entry_table().cast::<FrameEntry>().read()(version.entry_table(), frame) };
    frame.taken_over_by.set(std::ptr::null());
    result.map(V::bound)
}

#[cold]
fn find_entry<'a>(frame: &'a Frame, site: &Step) -> Option<&'a Compiled> {
    let (unit, at) = (&frame.unit, frame.position());
    let start = if matches!(site.instr, Instr::Loop { .. }) { Start::Loop(at) } else { Start::Resume(at) };
    let has_lost_code = site.first.replace(Access::EMPTY).target != 0;
    match plan_entry(unit, start, site, has_lost_code) {
        Ok(version) => {
            site.first.set(Access { target: Rc::as_ptr(&version) as usize, ..Access::EMPTY });
            // SAFETY: the unit keeps its versions.
            Some(unsafe { &*Rc::as_ptr(&version) })
        }
        Err(passes) => {
            site.word.set(vm().warm_count.get().wrapping_sub(passes));
            None
        }
    }
}

/// The code for a warm site, or how many more passes to interpret before asking again.
fn plan_entry(unit: &Unit, start: Start, site: &Step, has_lost_code: bool) -> Result<Rc<Compiled>, u64> {
    const WHILE_COMPILING: u64 = 64;
    const NEVER: u64 = u32::MAX as u64;
    /// With this many frames for one warm loop, the loop is short, and it is the function that is hot.
    const MANY_ACTIVATIONS: u32 = 20;
    let (tiering, is_loop) = (&unit.tiering, matches!(start, Start::Loop(_)));
    if let Some(version) = tiering.find(start, Compiled::is_ready) {
        return Ok(version);
    } else if tiering.find(start, |_| true).is_some() {
        return Err(WHILE_COMPILING);
    } else if has_lost_code {
        return Err(tiering.patience(start));
    } else if !is_loop && !unit.is_resumable() {
        return Err(NEVER);
    }
    // Other code for the unit may cover this site too, and then the interpreter never comes back to it.
    if !is_synchronous() {
        let is_short = is_loop && tiering.activations.take() >= MANY_ACTIVATIONS;
        let may_be_resumed = is_loop && unit.is_resumable() && site.is_first_run();
        if tiering.is_compiling() || may_be_resumed || (is_short && find_or_compile(unit, Start::Function).is_some()) {
            return Err(WARM);
        }
    }
    compile(unit, start)
        .ok_or(NEVER)
        .and_then(|version| Some(version).filter(|it| it.is_ready()).ok_or(WHILE_COMPILING))
}
