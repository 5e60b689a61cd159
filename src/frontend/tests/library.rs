//! Compiles the host's standard library, and compares each function's outline with CPython's.

mod host;

use brevi_bytecode::{Code, decode, encode, verify};
use brevi_frontend::{DecodeError, Options, compile, decode_source};

const LIST_FILES: &str = "
import json, pathlib, sysconfig
root = pathlib.Path(sysconfig.get_path('stdlib'))
print(json.dumps([str(path) for path in sorted(root.rglob('*.py')) if 'site-packages' not in path.parts]))
";

const COMPILES: &str = "
import json, sys
def compiles(path):
    try:
        return bool(compile(open(path, 'rb').read(), path, 'exec'))
    except SyntaxError:
        return False
print(json.dumps([path for path in json.load(sys.stdin) if compiles(path)]))
";

const OUTLINES: &str = "
import json, sys
def outline(code):
    counts = code.co_firstlineno, code.co_flags, code.co_argcount, code.co_kwonlyargcount
    yield ' '.join([code.co_qualname, *map(str, counts), *sorted(code.co_cellvars), '|', *code.co_freevars])
    for constant in code.co_consts:
        if isinstance(constant, type(code)):
            yield from outline(constant)
print(json.dumps([[*outline(compile(open(path, 'rb').read(), path, 'exec'))] for path in json.load(sys.stdin)]))
";

#[test]
fn every_module_compiles_verifies_and_round_trips() {
    let paths: Vec<String> = serde_json::from_value(host::python(LIST_FILES, ().into())).unwrap();
    assert!(paths.len() > 300);
    let (mut refused, mut broken) = (Vec::new(), Vec::new());
    host::on_large_stack(|| {
        for path in &paths {
            let bytes = std::fs::read(path).unwrap();
            let code = match decode_source(&bytes).map(|source| compile(&source, &Options::default())) {
                Ok(Ok(code)) => code,
                Err(DecodeError::NeedsCodec(_)) => continue,
                _ => {
                    refused.push(path.as_str());
                    continue;
                }
            };
            broken.extend(verify(&code).err().map(|error| format!("{path}: {error}")));
            let encoded: &[u8] = encode(&code).leak();
            assert!(encode(&decode(encoded).unwrap()) == encoded, "{path}");
        }
    });
    assert!(broken.is_empty(), "{}", broken.join("\n"));
    assert_eq!(host::python(COMPILES, refused.into()), serde_json::json!([]));
}

#[test]
fn names_flags_and_cells_are_those_of_cpython() {
    let mut paths: Vec<String> = serde_json::from_value(host::python(LIST_FILES, ().into())).unwrap();
    let chosen = ["/asyncio/", "/importlib/", "/typing.py", "/dataclasses.py", "/test_scope.py", "/test_super.py"];
    paths.retain(|path| chosen.iter().any(|part| path.contains(part)));
    let outlines: Vec<Vec<String>> = serde_json::from_value(host::python(OUTLINES, paths.clone().into())).unwrap();
    assert!(outlines.len() > 30);
    for (path, expected) in paths.iter().zip(outlines) {
        let mut lines = Vec::new();
        outline(&compile(&std::fs::read_to_string(path).unwrap(), &Options::default()).unwrap(), &mut lines);
        // CPython keeps some functions that nothing can reach.
        lines.iter().for_each(|line| assert!(expected.contains(line), "{path}: {line}"));
    }
}

fn outline(code: &Code, lines: &mut Vec<String>) {
    let (body, signature) = (code.body(), code.signature);
    let counts = [code.first_line, code.flags.0, signature.positional.into(), signature.keyword_only.into()];
    let mut cells: Vec<&str> = body.locals.iter().filter(|local| local.is_cell).map(|local| &*local.name).collect();
    cells.sort_unstable();
    let mut words = vec![code.qualname.to_string()];
    words.extend(counts.map(|count| count.to_string()));
    words.extend(cells.into_iter().chain(["|"]).chain(body.free_names.iter().map(|name| &**name)).map(String::from));
    lines.push(words.join(" "));
    body.children.iter().for_each(|child| outline(child, lines));
}
