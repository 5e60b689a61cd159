//! `gc`. Brevi's collector runs when the heap grows, so thresholds are only remembered.

use std::cell::Cell;

use brevi_runtime::heap::collector::{self, Scope};
use brevi_runtime::heap::trace_object;
use brevi_runtime::{Dict, Locked, Module, Nullable, R, V, bail, builtins, name, ops, system};

static THRESHOLDS: Locked<Cell<(i32, i32, i32)>> = Locked::new(Cell::new((700, 10, 10)));
static DEBUG_FLAGS: Locked<Cell<i32>> = Locked::new(Cell::new(0));

pub fn init(module: &Module) -> R<()> {
    module.add_functions(Gc::BUILTINS);
    module.add("garbage", Vec::<V>::new());
    module.add("callbacks", Vec::<V>::new());
    for (name, flag) in [("STATS", 1), ("COLLECTABLE", 2), ("UNCOLLECTABLE", 4), ("SAVEALL", 32), ("LEAK", 38)] {
        module.add(&format!("DEBUG_{name}"), flag);
    }
    Ok(())
}

fn referents(value: &V) -> Vec<V> {
    let mut found = Vec::new();
    value.header().inspect(|header| trace_object(header, &mut |child| found.push(child.borrowed().to_value())));
    found
}

fn notify(phase: &str, generation: i32, collected: usize) -> R<()> {
    ops::for_each(&system::import_from("gc", "callbacks")?, |callback| {
        let info = Dict::new();
        info.set_str(name!("generation"), generation);
        info.set_str(name!("collected"), collected);
        info.set_str(name!("uncollectable"), 0);
        let _ =
            ops::call(&callback, &[phase.into(), info.into()]).map_err(|raised| raised.report_unraisable(&callback));
        Ok(())
    })
}

struct Gc;

#[builtins]
impl Gc {
    fn collect(
        #[keyword]
        #[default(2)]
        generation: i32,
    ) -> R<usize> {
        if !(0..=2).contains(&generation) {
            bail!(ValueError, "invalid generation");
        }
        notify("start", generation, 0)?;
        let collected = collector::collect(if generation == 0 { Scope::Young } else { Scope::Full });
        notify("stop", generation, collected).map(|()| collected)
    }

    fn enable() {
        collector::set_enabled(true);
    }

    fn disable() {
        collector::set_enabled(false);
    }

    fn isenabled() -> bool {
        collector::is_enabled()
    }

    fn get_threshold() -> (i32, i32, i32) {
        THRESHOLDS.get()
    }

    fn set_threshold(young: i32, middle: Option<i32>, old: Option<i32>) {
        THRESHOLDS.update(|(_, own_middle, own_old)| (young, middle.unwrap_or(own_middle), old.unwrap_or(own_old)));
    }

    /// Allocations are not counted by generation.
    fn get_count() -> (i32, i32, i32) {
        (0, 0, 0)
    }

    fn get_debug() -> i32 {
        DEBUG_FLAGS.get()
    }

    fn set_debug(flags: i32) {
        DEBUG_FLAGS.set(flags);
    }

    /// These only tune CPython's collector.
    #[name("freeze")]
    #[name("unfreeze")]
    fn tune() {}

    fn get_freeze_count() -> i32 {
        0
    }

    fn get_objects(#[keyword] _generation: Nullable<i32>) -> Vec<V> {
        collector::containers()
    }

    fn get_referents(objects: &[V]) -> Vec<V> {
        objects.iter().flat_map(referents).collect()
    }

    fn get_referrers(objects: &[V]) -> Vec<V> {
        let refers =
            |container: &V| referents(container).iter().any(|child| objects.iter().any(|object| object.is(child)));
        collector::containers().into_iter().filter(refers).collect()
    }

    fn is_tracked(object: &V) -> bool {
        object.is_object() && !object.exact_kind().is_atom()
    }
}
