//! Runs the finalisers that are still due when the program ends, without freeing the heap.

use rustc_hash::FxHashSet;

use super::collector::{self, Scope};
use super::{Header, Kind, destroy, pages, trace_object};
use crate::V;

/// The live objects whose finalisers have not run.
pub fn awaiting_finalizers() -> Vec<V> {
    let mut objects = Vec::new();
    pages::for_each_cell(false, |header| {
        if header.kind() != Kind::Free && header.count() > 0 && destroy::needs_finalizer(header) {
            objects.push(header.borrowed().to_value());
        }
    });
    objects
}

/// Finalises every object that `is_exempt` does not excuse, and returns those that it does.
///
/// CPython finalises what is left in about the order of its making, with the globals intact. The nearest order that
/// needs no record is garbage first, then a walk from the main module's `globals`.
pub fn finalize_all(globals: &V, is_exempt: impl Fn(&V) -> bool) -> Vec<V> {
    /// Finalisers can make more such objects, without end.
    const ROUNDS: usize = 4;
    let mut objects = awaiting_finalizers();
    for _ in 0..ROUNDS {
        if objects.iter().all(&is_exempt) {
            break;
        }
        objects.clear();
        collector::collect(Scope::Full);
        let due: Vec<V> = awaiting_finalizers().into_iter().filter(|object| !is_exempt(object)).collect();
        for object in in_order_of_reach(globals, &due).iter().chain(&due) {
            object.header().filter(|header| destroy::needs_finalizer(header)).into_iter().for_each(destroy::finalize);
        }
        objects = awaiting_finalizers();
    }
    objects.retain(is_exempt);
    objects
}

/// Those of `objects` that data reaches from `root`, owners first.
fn in_order_of_reach(root: &V, objects: &[V]) -> Vec<V> {
    let wanted: FxHashSet<u64> = objects.iter().map(V::bits).collect();
    let (mut found, mut seen, mut unvisited) = (Vec::new(), FxHashSet::default(), vec![root.clone()]);
    while let Some(object) = unvisited.pop().filter(|_| wanted.len() > found.len().max(1)) {
        let Some(header) = object.header().filter(|_| seen.insert(object.bits())) else { continue };
        found.extend(wanted.contains(&object.bits()).then(|| object.clone()));
        let first = unvisited.len();
        trace_object(header, &mut |child: &Header| {
            if !child.kind().is_atom() && !matches!(child.kind(), Kind::Module | Kind::Function | Kind::Class) {
                unvisited.push(child.borrowed().to_value());
            }
        });
        unvisited[first..].reverse();
    }
    found
}
