//! Compares the matcher with CPython's on the seeded cases that `cases.py` prints.

use std::process::{Command, Stdio};

use brevi_regex::{Input, Match, Mode, Program, Scratch, Subject, case};
use serde_json::{Value, from_value, json};

fn cases(kind: &str) -> Vec<Value> {
    let output = Command::new("python3").args(["tests/cases.py", kind]).stderr(Stdio::inherit()).output().unwrap();
    assert!(output.status.success() && !output.stdout.is_empty());
    serde_json::Deserializer::from_slice(&output.stdout).into_iter().map(Result::unwrap).collect()
}

/// The results of `match` and `fullmatch`, then those of `finditer`.
fn all_matches(program: &Program, mut input: Input<'_>, scratch: &mut Scratch) -> Value {
    let show = |found: Match<'_>| {
        let spans = (0..=program.groups()).map(|group| found.group(group).map(|span| [span.start, span.end]));
        json!([spans.collect::<Vec<_>>(), found.last_index()])
    };
    let mut results = [Mode::Match, Mode::FullMatch].map(|mode| program.run(mode, input, scratch).map(show)).to_vec();
    while let Some(found) = program.run(Mode::Search, input, scratch) {
        (input.pos, input.must_advance) = (found.span().end, found.span().is_empty());
        results.push(Some(show(found)));
    }
    json!(results)
}

fn check(kind: &str) {
    let (mut scratch, mut wrong) = (Scratch::new(), Vec::new());
    for pattern in cases(kind) {
        let code: Vec<u32> = from_value(pattern["code"].clone()).unwrap();
        let program = Program::new(&code, from_value(pattern["groups"].clone()).unwrap()).unwrap();
        for case in pattern["cases"].as_array().unwrap() {
            let text: Vec<u8> = from_value(case["subject"].clone()).unwrap();
            let subject = if case["utf8"] == true { Subject::Utf8(&text) } else { Subject::Bytes(&text) };
            let (pos, endpos) = from_value(case["window"].clone()).unwrap();
            let actual = all_matches(&program, Input { pos, endpos, ..Input::new(subject) }, &mut scratch);
            if actual != case["expected"] {
                let (pattern, text) = (pattern["pattern"].as_str().unwrap(), String::from_utf8_lossy(&text));
                wrong
                    .push(format!("{pattern} on {text:?}[{pos}:{endpos}]\n want {}\n got  {actual}", case["expected"]));
            }
        }
    }
    wrong.sort_by_key(String::len);
    assert!(wrong.is_empty(), "{} differ:\n{}", wrong.len(), wrong[..wrong.len().min(10)].join("\n"));
}

#[test]
fn random_patterns_match_as_in_cpython() {
    check("random_patterns");
}

#[test]
fn long_subjects_need_no_native_stack() {
    check("long_subjects");
}

#[test]
fn case_helpers_agree_with_cpython() {
    for row in cases("case_helpers") {
        let c = from_value(row[0].clone()).unwrap();
        let cased = [case::ascii_iscased(c), case::unicode_iscased(c)].map(u32::from);
        assert_eq!(json!([c, case::ascii_tolower(c), cased[0], case::unicode_tolower(c), cased[1]]), row);
    }
}

#[test]
fn malformed_code_is_refused() {
    // Empty, unterminated, an unknown opcode, a mark with no group, and a skip past the end.
    for code in [&[][..], &[16, 97], &[99, 1], &[17, 0, 1], &[7, 50, 1]] {
        assert!(Program::new(code, 0).is_err(), "{code:?}");
    }
}
