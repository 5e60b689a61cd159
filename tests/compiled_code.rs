//! What compiled code is made of, and that it computes what CPython does on programs that nobody wrote.

mod support;

use std::collections::BTreeSet;

use support::{Outcome, brevi, python, run};

/// Helpers for rare events, which any compiled code may link.
const HOUSEKEEPING: [&str; 8] =
    ["poll", "interpret", "destroy", "destroy_quietly", "refill", "box_int", "box_float", "list_reserve"];

/// The last code made for the function `hot`, and the run's counts.
struct Compiled {
    ir: String,
    stats: serde_json::Value,
}

impl Compiled {
    /// `program` defines `hot(n)`, and whatever that needs.
    fn of(program: &str) -> Compiled {
        let program = format!("{program}\nfor _ in range(1000):\n    result = hot(100)\nprint(result)");
        let mut command = brevi();
        let outcome =
            run(command.env("BREVI_LOG", "ir").env("BREVI_STATS", "1").args(["--tier", "jit", "-c", &program]));
        assert_eq!(outcome.stdout, run(python().args(["-c", &program])).stdout, "{}", outcome.stderr);
        let (dumps, stats) = outcome.stderr.trim_end().rsplit_once('\n').unwrap();
        let ir = dumps.split("\nfunction ").filter(|dump| dump.starts_with("\"hot\"")).last().expect("it is compiled");
        Compiled { ir: ir.to_owned(), stats: serde_json::from_str::<serde_json::Value>(stats).unwrap()["stats"].take() }
    }

    /// The runtime functions that the code calls as a matter of course.
    fn helpers(&self) -> BTreeSet<&str> {
        let names =
            self.ir.lines().filter_map(|line| line.split_once("helper ").or_else(|| line.split_once("builtin ")));
        names.map(|(_, name)| name.trim_end_matches('"')).filter(|name| !HOUSEKEEPING.contains(name)).collect()
    }

    fn count(&self, name: &str) -> u64 {
        self.stats[name].as_u64().unwrap()
    }

    /// The loop ran 100,000 times with no call into the runtime, no allocation and no exit.
    fn assert_is_inline(&self) {
        assert_eq!(self.helpers(), BTreeSet::new(), "{}", self.ir);
        assert!(self.count("allocations") < 20_000 && self.count("interpreted") < 20_000, "{}", self.stats);
        assert!(self.count("exits") < 100, "{}", self.stats);
    }
}

#[test]
fn numbers_are_unboxed() {
    Compiled::of(
        "def hot(n):
    total, mean = 0, 0.0
    for i in range(n):
        total += (i * i) % 7 - (i >> 1)
        mean = mean * 0.5 + max(i, 3) / 4
    return total, mean",
    )
    .assert_is_inline();
}

#[test]
fn items_slots_and_globals_are_read_and_written_in_place() {
    Compiled::of(
        "class Box:
    def __init__(self): self.count = 0
box, cells, steps = Box(), [0] * 100, 0
def hot(n):
    global steps
    for i in range(n):
        cells[i] = cells[i - 1] + 1 & 255
        box.count += cells[i]
        steps += 1
    return box.count + steps",
    )
    .assert_is_inline();
}

#[test]
fn short_lived_objects_in_inlined_calls_are_never_allocated() {
    Compiled::of(
        "class Vec:
    def __init__(self, x, y=1.0): self.x, self.y = x, y
    def __add__(self, other): return Vec(self.x + other.x, y=self.y + other.y)
    @property
    def pair(self): return self.x, self.y
def hot(n):
    total = Vec(0.0)
    for i in range(n):
        total = total + Vec(i * 0.5)
    x, y = total.pair
    return x - y",
    )
    .assert_is_inline();
}

#[test]
fn sixty_four_bit_hashes_stay_in_registers() {
    let compiled = Compiled::of(
        "def hot(n):
    state = 0xCBF29CE484222325
    for i in range(n):
        state = (state ^ i) * 0x100000001B3 & 0xFFFFFFFFFFFFFFFF
    return state",
    );
    assert_eq!(compiled.helpers(), BTreeSet::from(["box_wide"]));
    assert!(compiled.count("allocations") < 20_000, "{}", compiled.stats);
}

#[test]
fn an_object_that_escapes_is_allocated() {
    let compiled =
        Compiled::of("kept = [None]\ndef hot(n):\n    for i in range(n):\n        kept[0] = (i, n)\n    return kept");
    assert!(compiled.count("allocations") > 100_000, "{}", compiled.stats);
}

#[test]
fn a_site_that_sees_many_types_is_left_to_the_runtime_and_stops_failing() {
    let compiled = Compiled::of(
        "values = [1, 'a', (2,), 2.5, b'b', [3]] * 20
def hot(n):
    for i in range(n):
        last = values[i] + values[i]
    return last",
    );
    assert_eq!(compiled.helpers(), BTreeSet::from(["binary"]));
    assert!(compiled.count("exits") < 200, "{}", compiled.stats);
}

#[test]
fn random_programs_agree_with_cpython() {
    let writer = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/random_program.py");
    for seed in 1..=12 {
        let program = run(python().args([writer, &seed.to_string()])).stdout;
        let expected = run(python().args(["-c", &program]));
        assert_eq!((expected.status, expected.stderr.as_str()), (0, ""), "seed {seed}");
        // With the last, guards fail only when they must.
        for (tier, stress) in [("jit", ""), ("auto", "13"), ("auto", "1000000000")] {
            let actual: Outcome = run(brevi().env("BREVI_STRESS", stress).args(["--tier", tier, "-c", &program]));
            assert_eq!(actual, expected, "seed {seed}, --tier {tier}, BREVI_STRESS={stress}");
        }
    }
}
