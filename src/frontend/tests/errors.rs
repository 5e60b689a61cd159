//! Syntax errors, compared with CPython's.

mod host;

use brevi_frontend::{DecodeError, ErrorKind, Mode, Options, compile, decode_source};
use serde_json::{Value, json};

const ERRORS: &str = "
import json, sys
def error(source):
    try:
        compile(source, '<test>', 'exec')
    except SyntaxError as error:
        return [type(error).__name__, error.msg, error.lineno, error.offset]
print(json.dumps([error(source) for source in json.load(sys.stdin)]))
";

/// Cases end with a line of `---`.
fn cases(table: &str) -> Vec<&str> {
    table.split_terminator("---\n").collect()
}

/// Compares the first `fields` of the class, the message, the line and the offset.
fn compare(sources: Vec<&str>, fields: usize) {
    let expected: Vec<Vec<Value>> = serde_json::from_value(host::python(ERRORS, sources.clone().into())).unwrap();
    let mut differences = Vec::new();
    for (source, expected) in sources.iter().zip(expected) {
        let error = compile(source, &Options::default()).expect_err(source);
        let class = match error.kind {
            ErrorKind::Syntax => "SyntaxError",
            ErrorKind::Indentation => "IndentationError",
            ErrorKind::Tab => "TabError",
        };
        let actual = [json!(class), json!(error.message), json!(error.line), json!(error.offset)];
        if actual[..fields] != expected[..fields] {
            differences.push(format!("{source:?}: {} is not {}", json!(actual), json!(expected)));
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

#[test]
fn message_and_place_are_those_of_cpython() {
    compare(cases(include_str!("errors/placed.txt")), 4);
}

/// CPython 3.11 points at the token after a string, and the front end at the fault within it.
#[test]
fn errors_within_strings_have_the_message_of_cpython() {
    compare(cases(include_str!("errors/in_strings.txt")), 3);
}

#[test]
fn newer_syntax_is_refused() {
    compare(vec!["type X = int\n", "def f[T](): pass\n", "f'{'a'}'\n", "t'a'\n", "lazy import a\n"], 1);
}

#[test]
fn the_prompt_takes_one_statement() {
    let options = Options { mode: Mode::Single, ..Options::default() };
    assert!(compile("1; 2\n", &options).is_ok());
    assert!(compile("1\n2\n", &options).unwrap_err().message.starts_with("multiple statements"));
}

#[test]
fn limits_are_errors() {
    let names = |count| (0..count).map(|index| format!("v{index}")).collect::<Vec<_>>().join(",");
    let cases = [
        ("(".repeat(100_000), "too many nested parentheses"),
        ("-".repeat(100_000) + "x", "too many levels of nesting"),
        ("x".to_owned() + &"+x".repeat(100_000), "too many levels of nesting"),
        (format!("[x {}]", "for x in y ".repeat(10_000)), "too many levels of nesting"),
        (format!("with {}: pass", names(21)), "too many statically nested blocks"),
        (format!("def f({}): pass", names(70_000)), "too many local variables"),
        (format!("{} = x", names(70_000)), "too many values are needed at once"),
        ("x = '\0'".into(), "source code cannot contain null bytes"),
    ];
    host::on_large_stack(|| {
        for (source, message) in cases {
            assert_eq!(compile(&source, &Options::default()).err().map(|error| error.message), Some(message.into()));
        }
        assert!(compile(&("lambda: ".repeat(2900) + "x"), &Options::default()).is_ok());
    });
}

#[test]
fn damaged_programs_never_panic() {
    let program = include_str!("programs/everything.py");
    let options = Options::default();
    for (index, removed) in program.char_indices() {
        let (head, tail) = (&program[..index], &program[index + removed.len_utf8()..]);
        for source in [head, &format!("{head}{tail}")] {
            if let Ok(code) = compile(source, &options) {
                assert_eq!(brevi_bytecode::verify(&code), Ok(()), "{source}");
            }
        }
    }
}

#[test]
fn files_decode_as_in_cpython() {
    assert_eq!(decode_source(b"\xef\xbb\xbfa\r\nb\rc").unwrap(), "a\nb\nc");
    assert_eq!(decode_source(b"#!x\n# coding: latin-1\n'\xe9'").unwrap(), "#!x\n# coding: latin-1\n'é'");
    assert_eq!(decode_source(b"# -*- coding: koi8-r -*-\n"), Err(DecodeError::NeedsCodec("koi8-r".into())));
    assert!(
        matches!(decode_source(b"x\n# coding: latin-1\n'\xe9'"), Err(DecodeError::Syntax(error)) if error.line == 3)
    );
    assert!(matches!(decode_source(b"\xef\xbb\xbf# coding: latin-1"), Err(DecodeError::Syntax(_))));
}
