//! Runs each `tests/programs/AREA/NAME.py` under CPython and on every tier, with the heap audited.
//!
//! The output, the status and the last line of the error stream must agree. Deeper folders hold what programs import.

mod support;

use std::path::{Path, PathBuf};

use libtest_mimic::{Arguments, Failed, Trial};
use support::Outcome;

/// A tier, and a value for `BREVI_STRESS`.
const CONFIGURATIONS: [(&str, &str); 6] =
    [("interp", ""), ("jit", ""), ("auto", ""), ("auto", "1"), ("auto", "7"), ("auto", "101")];

fn main() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/programs");
    let programs = entries(&root)
        .into_iter()
        .flat_map(|area| entries(&area))
        .filter(|path| path.extension().is_some_and(|it| it == "py"));
    let trial = |path: PathBuf| {
        let name = path.strip_prefix(&root).unwrap().with_extension("").to_string_lossy().replace('/', "::");
        Trial::test(name, move || check(&path))
    };
    libtest_mimic::run(&Arguments::from_args(), programs.map(trial).collect()).exit();
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

fn check(program: &Path) -> Result<(), Failed> {
    let run = |command: &mut std::process::Command| {
        let folder = tempfile::tempdir().unwrap();
        support::run(command.arg(program).current_dir(&folder))
    };
    let expected = run(&mut support::python());
    if expected.stdout.is_empty() {
        return Err(format!("under CPython, the program prints nothing to compare\n{}", expected.stderr).into());
    }
    for (tier, stress) in CONFIGURATIONS {
        let actual = run(support::brevi().env("BREVI_STRESS", stress).args(["run", "--tier", tier]));
        if let Some(difference) = difference(&expected, &actual) {
            return Err(
                format!("BREVI_STRESS={stress} brevi run --tier {tier}: {difference}\n{}", actual.stderr).into()
            );
        }
    }
    Ok(())
}

fn difference(expected: &Outcome, actual: &Outcome) -> Option<String> {
    let describe = |what: &str, [expected, actual]: [Option<&str>; 2]| {
        format!("{what} differs\n  CPython: {expected:?}\n  Brevi:   {actual:?}")
    };
    let (outputs, last_errors) =
        ([expected, actual].map(|it| &it.stdout), [expected, actual].map(|it| it.stderr.lines().last()));
    if expected.stdout != actual.stdout {
        let equal =
            outputs[0].split_inclusive('\n').zip(outputs[1].split_inclusive('\n')).take_while(|(a, b)| a == b).count();
        Some(describe(
            &format!("line {} of the output", equal + 1),
            outputs.map(|text| text.split_inclusive('\n').nth(equal)),
        ))
    } else if expected.status != actual.status {
        Some(format!("the status is {}, not {}", actual.status, expected.status))
    } else {
        (last_errors[0] != last_errors[1]).then(|| describe("the last error line", last_errors))
    }
}
