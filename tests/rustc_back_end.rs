//! Code from rustc is interchangeable with code from Cranelift: same IR, same link table, same exits.
//!
//! The runtime starts once in a process, so this file holds one test.

use brevi_aot::Rustc;
use brevi_runtime::tier::{self, Compiler, Group, Request, Speculation, Ticket, Tier};
use brevi_runtime::{Version, heap, vm};
use brevi_stdlib::{Ending, Program, Settings};

const PROGRAM: &str = r#"
def total(items):
    result = skipped = 0
    for item in items:
        try:
            result += 1000 // item
        except ZeroDivisionError:
            skipped += 1
    return result, skipped

items = [7] * 5000
items[2500] = 0
items[3000] = 0.5
items[4000] = 0
assert total(items) == (4997 * 142 + 2000.0, 2)
"#;

/// Compiles with rustc whatever has a profile, and nothing else.
struct ThroughRustc;

impl Compiler for ThroughRustc {
    fn compile(&self, request: &Request<'_>, ticket: Ticket) -> Option<Group> {
        assert_eq!(request.speculation, Speculation::Profiled);
        let (function, group) = brevi_optimizer::translate(request)?;
        ticket.finish(brevi_optimizer::generate(function, &mut Rustc).expect("rustc accepts the code"));
        Some(group)
    }
}

#[test]
fn a_loop_with_a_failing_guard_and_a_caught_exception_runs_through_rustc() {
    vm::start(Version::NEWEST, None, || {
        tier::configure(tier::Options { tier: Tier::Auto, stress: None, stats: true });
        tier::set_compiler(Box::new(ThroughRustc));
        let ending = brevi_stdlib::run(&Program::Command(PROGRAM.to_owned()), Settings::default());
        assert_eq!(ending, Ending::Status(0));

        let stats = tier::stats();
        assert!(stats.groups >= 1 && stats.exits >= 3, "{stats:?}");
        let iterations_interpreted = stats.interpreted / 4;
        assert!(iterations_interpreted < 2500, "the loop went back to compiled code after each exit: {stats:?}");
        assert_eq!(heap::audit::faults(), Vec::<String>::new());
    });
}
