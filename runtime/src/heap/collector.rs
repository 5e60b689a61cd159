//! The cycle collector: trial deletion over the objects in the heap's pages.
//!
//! Subtracting the references that suspects hold to each other leaves a count only on those that something else
//! refers to. What these do not reach is garbage. So the collector needs no roots, from Rust or from compiled code.
//!
//! It runs when the heap has grown, never by counting allocations, so a program that makes no lasting objects never
//! pays for it. A young collection suspects only the objects made since the last one.

use std::cell::Cell;
use std::ptr::NonNull;
use std::sync::atomic::Ordering::Relaxed;

use super::global::{BUFFER_BYTES, BUFFER_LIMIT};
use super::{Header, Kind, destroy, flag, pages, trace_object};
use crate::objects::weakref;
use crate::vm::{self, Interrupt};
use crate::{Locked, V};

/// The least growth between two collections.
const LEAST_GROWTH: usize = 1 << 20;
/// How many objects a collection must free to show that the program makes cycles.
const NOTABLE_GARBAGE: usize = 2000;

struct Schedule {
    is_enabled: Cell<bool>,
    is_running: Cell<bool>,
    page_limit: Cell<usize>,
    /// A collection that starts with the heap this large is a full one.
    full_limit: Cell<usize>,
    is_full_due: Cell<bool>,
    makes_garbage: Cell<bool>,
}

static SCHEDULE: Locked<Schedule> = Locked::new(Schedule {
    is_enabled: Cell::new(true),
    is_running: Cell::new(false),
    page_limit: Cell::new(3 * LEAST_GROWTH),
    full_limit: Cell::new(8 * LEAST_GROWTH),
    is_full_due: Cell::new(false),
    makes_garbage: Cell::new(false),
});

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    Young,
    Full,
}

pub fn is_enabled() -> bool {
    SCHEDULE.is_enabled.get()
}

pub fn set_enabled(enabled: bool) {
    SCHEDULE.is_enabled.set(enabled);
}

pub(super) fn pages_grew(bytes: usize) {
    if bytes > SCHEDULE.page_limit.get() && is_enabled() {
        vm::interrupt(Interrupt::Collect);
    }
}

/// The collection that the heap's growth has asked for.
pub(crate) fn collect_due() {
    if is_enabled() {
        collect(if SCHEDULE.is_full_due.get() { Scope::Full } else { Scope::Young });
    }
}

/// Frees unreachable cycles, and returns how many objects they held.
pub fn collect(scope: Scope) -> usize {
    // An object that is being destroyed has no references and only some of its contents.
    if SCHEDULE.is_running.replace(true) {
        return 0;
    }
    let mut suspects = Vec::new();
    pages::for_each_cell(false, |header| {
        if is_whole(header) && (scope == Scope::Full || !header.has(flag::OLD)) {
            header.set(flag::SUSPECT | flag::OLD);
            suspects.push(header);
        }
    });
    let mut garbage = unreachable_among(suspects);
    if finalize(&garbage) {
        crate::tier::frames::note_unexpected_python();
        // A finaliser may have made any of them reachable again.
        garbage.iter().for_each(|header| header.set(flag::SUSPECT));
        garbage = unreachable_after_finalizers(garbage);
    }
    let count = garbage.len();
    free(garbage);
    reschedule(scope, count);
    SCHEDULE.is_running.set(false);
    count
}

/// An object with no references is in the middle of being destroyed, further up the stack.
fn is_whole(header: &Header) -> bool {
    header.kind() != Kind::Free && header.count() > 0
}

/// Every live container, for `gc.get_objects`.
pub fn containers() -> Vec<V> {
    let mut objects = Vec::new();
    pages::for_each_cell(false, |header| objects.extend(is_whole(header).then(|| header.borrowed().to_value())));
    objects
}

/// Narrows the objects flagged as suspects down to the garbage, and holds a reference to each of those.
fn unreachable_among(mut suspects: Vec<&'static Header>) -> Vec<&'static Header> {
    // References to containers outside the set are subtracted and restored too, which is cheaper than telling.
    let adjust = |header: &Header, by: i32| header.count.set(header.count().wrapping_add_signed(by));
    for header in &suspects {
        trace_object(header, &mut |child| adjust(child, -1));
    }
    let mut reached: Vec<NonNull<Header>> = Vec::new();
    for &header in &suspects {
        if header.count() == 0 || !header.has(flag::SUSPECT) {
            continue;
        }
        header.unset(flag::SUSPECT);
        reached.push(header.into());
        while let Some(next) = reached.pop() {
            // SAFETY: nothing is freed during this search.
            trace_object(unsafe { next.as_ref() }, &mut |child| {
                adjust(child, 1);
                if child.has(flag::SUSPECT) {
                    child.unset(flag::SUSPECT);
                    reached.push(child.into());
                }
            });
        }
    }
    suspects.retain(|header| header.has(flag::SUSPECT));
    for header in &suspects {
        trace_object(header, &mut |child| adjust(child, 1));
        header.retain();
    }
    suspects
}

fn unreachable_after_finalizers(held: Vec<&'static Header>) -> Vec<&'static Header> {
    held.iter().for_each(|header| _ = header.release());
    unreachable_among(held)
}

/// Clears weak references to the garbage, then runs callbacks and finalisers. Returns whether any ran.
fn finalize(garbage: &[&Header]) -> bool {
    let mut orphans = Vec::new();
    for header in garbage.iter().filter(|header| header.has(flag::WEAKLY_REFERENCED)) {
        orphans.extend(weakref::clear(header).into_iter().filter(|orphan| !orphan.header.has(flag::SUSPECT)));
    }
    let mut ran = !orphans.is_empty();
    orphans.iter().for_each(|orphan| orphan.notify());
    for header in garbage.iter().filter(|header| destroy::needs_finalizer(header)) {
        destroy::finalize(header);
        ran = true;
    }
    ran
}

/// Drops the contents of all the garbage before freeing any of it, so no cycle has to be broken.
fn free(garbage: Vec<&Header>) {
    destroy::deferring_finalizers(|| {
        for header in garbage.iter().filter(|header| header.has(flag::WEAKLY_REFERENCED)) {
            weakref::clear(header);
        }
        // A class owns the shapes that describe its instances, so it goes after them, and a metaclass after that.
        let (mut classes, mut owned_classes) = (Vec::new(), Vec::new());
        for &header in &garbage {
            match header.downcast::<crate::Class>() {
                Some(class) => classes.push((class.metaclass_depth(), header)),
                // SAFETY: only other garbage refers to it, and the references held keep every count above zero.
                None => drop(unsafe { destroy::drop_contents(header) }),
            }
        }
        classes.sort_by_key(|&(depth, _)| std::cmp::Reverse(depth));
        // SAFETY: as above.
        owned_classes.extend(classes.iter().map(|(_, header)| unsafe { destroy::drop_contents(header) }));
        drop(owned_classes);
        for header in garbage {
            let was_last = header.release();
            debug_assert!(was_last, "a live object refers to garbage");
            // SAFETY: its contents are dropped and nothing refers to it.
            unsafe { pages::free(header.into()) };
        }
    });
    destroy::run_deferred_finalizers();
}

fn reschedule(scope: Scope, freed: usize) {
    let pages::Usage { live_bytes, page_bytes } = pages::sweep(scope == Scope::Full);
    let buffer_bytes = BUFFER_BYTES.load(Relaxed);
    let survived = live_bytes + buffer_bytes;
    // A heap with no garbage in it may double; one with garbage is kept tighter.
    let makes_garbage = freed >= NOTABLE_GARBAGE || (scope == Scope::Young && SCHEDULE.makes_garbage.get());
    SCHEDULE.makes_garbage.set(makes_garbage);
    let growth = LEAST_GROWTH.max(if makes_garbage { survived / 4 } else { survived });
    SCHEDULE.page_limit.set((live_bytes + growth).max(page_bytes + page_bytes / 16));
    BUFFER_LIMIT.store(buffer_bytes + 2 * growth, Relaxed);
    if scope == Scope::Full {
        SCHEDULE.full_limit.set(survived + if makes_garbage { survived / 2 } else { 2 * survived });
    }
    SCHEDULE.is_full_due.set(survived + growth > SCHEDULE.full_limit.get());
}
