//! The code that is emitted.

mod host;

use brevi_bytecode::{Constant, verify};
use brevi_frontend::{Mode, Options, compile};
use insta::assert_snapshot;

/// Disassembles the first function in `source`.
fn function(source: &str) -> String {
    let module = compile(source, &Options::default()).unwrap();
    verify(&module).unwrap();
    module.body().children[0].to_string()
}

fn constant(source: &str, options: Options) -> Constant {
    compile(source, &options).unwrap().body().constants[0].clone()
}

#[test]
fn loops_work_on_locals_in_place() {
    assert_snapshot!(function(
        "def f(n, xs):\n a, b = 0, 1\n while 0 < a < n:\n  a, b = b, a + b\n for i, x in xs:\n  if x in [1, 2]: a += i\n  else: xs.add(x, k=2**3)\n return a"
    ));
}

#[test]
fn only_doubtful_locals_are_checked() {
    assert_snapshot!(function("def f(c, d):\n if c: x = 1\n x + x\n while c:\n  d + 1\n  del d"));
}

#[test]
fn an_operand_is_copied_only_before_its_walrus() {
    assert_snapshot!(function("def f(x):\n return x + (x := x + 1) + x"));
}

#[test]
fn return_runs_each_cleanup_outside_its_handler() {
    assert_snapshot!(function("def f(m):\n with m:\n  try: return m()\n  except E as e: pass"));
}

#[test]
fn folding_gives_the_values_of_cpython() {
    let sources = [
        "-7 // 2",
        "-7 % 2",
        "2 ** 63",
        "~0xffffffffffffffffff",
        "1 / 8",
        "-0.0",
        "True & True",
        "(1, 2)[-1]",
        "(1,) * 2",
        "-5 >> 70",
    ];
    let script = "import json, sys; print(json.dumps([repr(eval(source)) for source in json.load(sys.stdin)]))";
    let options = Options { mode: Mode::Eval, ..Options::default() };
    let folded = sources.map(|source| constant(source, options).to_string());
    assert_eq!(serde_json::json!(folded), host::python(script, sources.into()));
    assert_eq!(
        constant(r"'\ud800\ufffd\\ud800'", options),
        Constant::Str((*b"\xed\xa0\x80\xef\xbf\xbd\\ud800").into())
    );
}

#[test]
fn postponed_annotations_read_as_in_cpython() {
    let sources = [
        "dict[ str,list[int]|None ]",
        r#"Literal["it's", b'\xff', 'é\n', -1, 1e100, 0x10, 2j]"#,
        "Callable[[a.b,...],(1,)]",
        "(a+b)*c**-d if not(x or y)else lambda p,/,q=1,*r:(p<q)",
        "f(*a,k={1:2,**b})[1:,::2]",
        "[x for x,y in z if f'{x!r:>{y}}{{']",
    ];
    let script = "
import json, sys
def text(source):
    exec(f'from __future__ import annotations\\nx: {source}', scope := {})
    return scope['__annotations__']['x']
print(json.dumps([text(source) for source in json.load(sys.stdin)]))";
    let options = Options { future_annotations: true, ..Options::default() };
    let texts = sources.map(|source| match constant(&format!("x: {source}"), options) {
        Constant::Str(text) => String::from_utf8(text.into()).unwrap(),
        other => panic!("{other}"),
    });
    assert_eq!(serde_json::json!(texts), host::python(script, sources.into()));
}

#[test]
fn long_code_has_a_small_frame() {
    let line = |index| format!(" if v{}: v{} = {index}\n", index % 1000, index * 7 % 1000);
    let items = "g(),".repeat(5000);
    let source = format!("def f():\n{} return [{items}], g({items})", (0..20_000).map(line).collect::<String>());
    host::on_large_stack(|| {
        let module = compile(&source, &Options::default()).unwrap();
        verify(&module).unwrap();
        let body = module.body().children[0].body();
        assert!(body.temporaries < 40 && body.constant_registers < 16);
    });
}
