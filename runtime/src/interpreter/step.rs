//! An instruction as one unit runs it, with what has been seen there.

use std::cell::{Cell, OnceCell};

use brevi_bytecode::Instr;

use super::access::{Access, Route};
use crate::identity::{self, Id};
use crate::{Borrowed, Builtin, Class, Function, IntRef, Kind, Method, V};

/// How many shapes or callees a site remembers after its first.
const OTHERS: usize = 7;

#[repr(C)]
pub struct Step {
    pub instr: Instr,
    marks: Cell<u32>,
    /// For most instructions, a bit for each exact kind of the first operand, and above those for the second.
    /// Where compiled code can be entered, a count. For a global, the cell of the builtin behind it.
    pub(crate) word: Cell<u64>,
    pub(crate) first: Cell<Access>,
    others: OnceCell<Box<[Cell<Access>; OTHERS]>>,
}

const _: () = assert!(size_of::<Step>() == 48);

/// Something that has happened at a site.
#[derive(Clone, Copy)]
pub enum Mark {
    /// A site that fills its cache the second time, so that code that runs once does not pay for it, has run.
    Ran = 1,
    Jumped = 2,
    FellThrough = 4,
    /// It has seen more shapes or callees than it can remember.
    Megamorphic = 8,
    /// It has taken or given an int too large to be immediate.
    Overflowed = 16,
    /// A guard for it has failed, so it is compiled with fewer assumptions.
    Failed = 32,
    /// A guard for it has failed again, so it is compiled with none.
    Unpredictable = 64,
    /// It has indexed from the end.
    Negative = 128,
    /// With ints too large to be immediate, it has seen one that is negative or has more than 128 bits.
    Huge = 256,
}

impl Step {
    pub(super) fn new(instr: Instr) -> Step {
        Step {
            instr,
            marks: Cell::new(0),
            word: Cell::new(0),
            first: Cell::new(Access::EMPTY),
            others: OnceCell::new(),
        }
    }

    #[inline(always)]
    pub fn has(&self, mark: Mark) -> bool {
        self.marks.get() & mark as u32 != 0
    }

    #[inline(always)]
    pub fn mark(&self, mark: Mark) {
        self.marks.update(|marks| marks | mark as u32);
    }

    /// Marks the site as run, and returns whether this is the first time.
    #[inline(always)]
    pub(crate) fn is_first_run(&self) -> bool {
        let is_first = !self.has(Mark::Ran);
        self.mark(Mark::Ran);
        is_first
    }

    /// Changes when the site sees something new.
    pub fn fingerprint(&self) -> u64 {
        let kinds = if matches!(self.instr, Instr::Loop { .. } | Instr::Yield { .. }) { 0 } else { self.word.get() };
        self.accesses().fold(kinds ^ u64::from(self.marks.get()).rotate_left(27), |all, access| {
            all.rotate_left(7) ^ access.key.index() as u64 ^ access.target as u64
        })
    }

    /// The [`Kind::bit`]s seen for the first and the second operand.
    pub fn kinds(&self) -> [u32; 2] {
        [self.word.get() as u32, (self.word.get() >> 32) as u32]
    }

    #[inline(always)]
    pub(super) fn note_kinds(&self, first: Kind, second: Kind) {
        self.word.update(|word| word | u64::from(first.bit()) | u64::from(second.bit()) << 32);
    }

    /// Records an operand's kind, and its shape if the kind does not imply one.
    #[inline(always)]
    pub(super) fn note(&self, operand: u16, value: &V) {
        if !crate::vm().profiles.get() {
            return;
        }
        let kind = value.exact_kind();
        self.word.update(|word| word | u64::from(kind.bit()) << (32 * operand));
        if matches!(kind, Kind::Instance | Kind::Native) {
            let first = self.first.get();
            if first.key != value.shape().id() || first.index != operand {
                self.note_shape(operand, value);
            }
        }
    }

    #[inline(never)]
    fn note_shape(&self, operand: u16, value: &V) {
        let key = value.shape().id();
        if !self.has(Mark::Megamorphic) && self.find(|seen| seen.key == key && seen.index == operand).is_none() {
            self.remember(Access {
                key: identity::record_shape(value.shape()),
                route: Route::Operand,
                index: operand,
                target: 0,
            });
        }
    }

    #[inline(always)]
    pub(super) fn note_subscript(&self, object: &V, key: &V) {
        self.note(0, object);
        self.word.update(|word| word | u64::from(key.exact_kind().bit()) << 32);
        if key.as_small_int().is_some_and(|index| index < 0) {
            self.mark(Mark::Negative);
        }
    }

    /// The operands and the result of an operator.
    pub(super) fn note_large_ints(&self, values: [&V; 3]) {
        self.mark(Mark::Overflowed);
        let is_huge = |int: IntRef<'_>| int.is_negative() || matches!(int, IntRef::Big(big) if big.bits() > 128);
        if !self.has(Mark::Huge) && values.into_iter().filter_map(V::as_int).any(is_huge) {
            self.mark(Mark::Huge);
        }
    }

    /// For a callee that is not a plain function: the kinds of its first argument and of all the others, too.
    #[inline(always)]
    pub(super) fn note_call<'a>(&self, callee: &V, is_method: bool, args: impl Iterator<Item = Borrowed<'a>> + Clone) {
        // The shape of an object that is passed with a class, as to `isinstance`, is worth knowing too.
        let mut pair = args.clone();
        if let (Some(value), Some(Kind::Class | Kind::Tuple), None, false) =
            (pair.next(), pair.next().map(|it| it.kind()), pair.next(), is_method)
        {
            self.note(0, &value);
        }
        let kinds = args.enumerate().map(|(index, arg)| u64::from(arg.exact_kind().bit()) << (32 * index.min(1)));
        self.word.set(kinds.fold(self.word.get(), |all, kind| all | kind));
        let is_it = |seen: &Access| match (callee.downcast::<Builtin>(), callee.downcast::<Class>()) {
            (Some(builtin), _) => seen.target == std::ptr::from_ref(builtin.def) as usize,
            (_, class) => class.is_some_and(|class| seen.key == class.version()),
        };
        if !is_method && !self.has(Mark::Megamorphic) && !self.is_first_run() && self.find(is_it).is_none() {
            self.note_callee(callee);
        }
    }

    #[inline(never)]
    pub(super) fn note_callee(&self, callee: &V) {
        let unit_of = |function: &V| function.downcast::<Function>().map(|function| function.unit.get());
        let bound = callee.downcast::<Method>().and_then(|method| unit_of(&method.function));
        let (route, unit) =
            if bound.is_some() { (Route::CallMethod, bound) } else { (Route::CallFunction, unit_of(callee)) };
        let (key, route, target) = match (&unit, callee.downcast::<Class>(), callee.downcast::<Builtin>()) {
            (Some(unit), ..) => (unit.id, route, 0),
            (_, Some(class), _) => (class.version(), Route::CallClass, 0),
            (_, _, Some(builtin)) => (Id::NONE, Route::CallBuiltin, std::ptr::from_ref(builtin.def) as usize),
            _ => return self.mark(Mark::Megamorphic),
        };
        let index = callee.downcast::<Builtin>().is_some_and(|builtin| !builtin.receiver.is_unbound()).into();
        let seen = Access { key, route, index, target };
        if !self.has(Mark::Megamorphic) && self.find(|known| *known == seen).is_none() {
            if let Some(subject) =
                unit.as_ref().map(|unit| &unit.header).or(callee.header()).filter(|_| key != Id::NONE)
            {
                identity::record_object(key, subject);
            }
            self.remember(seen);
        }
    }

    #[inline(always)]
    pub(super) fn find(&self, is_it: impl Fn(&Access) -> bool) -> Option<Access> {
        let first = self.first.get();
        if is_it(&first) { Some(first) } else { self.others.get()?.iter().map(Cell::get).find(is_it) }
    }

    /// Everything remembered, stale entries included.
    pub fn accesses(&self) -> impl Iterator<Item = Access> {
        let others = self.others.get().into_iter().flat_map(|others| others.iter());
        std::iter::once(&self.first).chain(others).map(Cell::get).filter(|access| access.route != Route::Empty)
    }

    pub(super) fn remember(&self, access: Access) {
        let is_free = |place: &&Cell<Access>| {
            let held = place.get();
            held.route == Route::Empty || (held.key != Id::NONE && !identity::is_recorded(held.key))
        };
        let others = || self.others.get_or_init(|| Box::new([const { Cell::new(Access::EMPTY) }; OTHERS]));
        match Some(&self.first).filter(is_free).or_else(|| others().iter().find(is_free)) {
            Some(place) => place.set(access),
            None => self.mark(Mark::Megamorphic),
        }
    }
}
