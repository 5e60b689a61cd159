//! The `brevi` command.

mod arguments;
mod compiler;

use std::io::Write;

use arguments::{Command, Run};
use brevi_runtime::{Version, heap, tier, vm};
use brevi_stdlib::Ending;

const USAGE_STATUS: i32 = 2;
/// `EX_SOFTWARE`.
const AUDIT_STATUS: i32 = 70;

fn main() {
    heap::allow_huge_pages();
    match arguments::parse(std::env::args_os().skip(1)) {
        Ok(Command::Help) => drop(write!(std::io::stdout(), "{}", arguments::USAGE)),
        Ok(Command::Version) => {
            drop(writeln!(std::io::stdout(), "brevi {} (Python {})", env!("CARGO_PKG_VERSION"), Version::NEWEST))
        }
        Ok(Command::Run(run)) => vm::start(Version::NEWEST, run.settings.hash_seed, || exit(execute(*run))),
        Err(mistake) => {
            report(&format!("brevi: {mistake}\nTry 'brevi --help' for more information."));
            exit(Ending::Status(USAGE_STATUS))
        }
    }
}

fn execute(run: Run) -> Ending {
    tier::configure(run.tier);
    compiler::install();
    let ending = brevi_stdlib::run(&run.program, run.settings);
    let tier::Stats { groups, interpreted, exits, allocations, .. } = tier::stats();
    if run.prints_path {
        report(if groups > 0 { r#"{"path":"typed"}"# } else { r#"{"path":"dynamic","why":"nothing was compiled"}"# });
    }
    if run.tier.stats {
        let counts =
            format!(r#""groups":{groups},"interpreted":{interpreted},"exits":{exits},"allocations":{allocations}"#);
        report(&format!(r#"{{"stats":{{{counts}}}}}"#));
    }
    // A daemon thread holds values on its stack, which the audit would take for leaks.
    let faults = if run.audits && !brevi_stdlib::are_others_running() { heap::audit::faults() } else { Vec::new() };
    faults.iter().for_each(|fault| report(&format!("brevi: audit: {fault}")));
    if faults.is_empty() { ending } else { Ending::Status(AUDIT_STATUS) }
}

/// Unlike `eprintln`, this does not panic if the stream is closed.
fn report(line: &str) {
    let _ = writeln!(std::io::stderr(), "{line}");
}

/// Ends the process at once. Everything has been flushed, and the system frees memory faster than Brevi could.
fn exit(ending: Ending) -> ! {
    // SAFETY: none of the calls takes a pointer.
    unsafe {
        let Ending::Status(status) = ending else {
            libc::signal(libc::SIGINT, libc::SIG_DFL);
            libc::raise(libc::SIGINT);
            libc::_exit(128 + libc::SIGINT)
        };
        libc::_exit(status)
    }
}
