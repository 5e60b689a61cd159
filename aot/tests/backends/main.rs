//! Runs the same IR on a reference interpreter and on both back ends.

mod generator;
mod harness;
mod reference;

use brevi_aot::Rustc;
use brevi_ir::{Backend, BinaryOp, FloatCondition, Function, IntCondition, UnaryOp, optimize, parse, verify};
use brevi_jit::{Cranelift, Effort, Options};

use generator::{INTERESTING, random_function};
use harness::Compiled;

fn cranelift(effort: Effort, generic_cpu: bool) -> Cranelift {
    Cranelift::new(Options { effort, generic_cpu, verify: true, perf_map: false }).unwrap()
}

fn optimized(function: &Function) -> Function {
    let mut function = function.clone();
    optimize(&mut function);
    verify(&function).unwrap_or_else(|error| panic!("{error}\n{function}"));
    function
}

/// Each file has lines such as `; run 1 2 => return 3` and `; run 0 0 => exit 7 [1, 2]`.
#[test]
fn files_meet_their_expectations() {
    for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/files")).unwrap() {
        let text = std::fs::read_to_string(entry.unwrap().path()).unwrap();
        let function = parse(&text).unwrap();
        let runs: Vec<_> = text.lines().filter_map(|line| line.strip_prefix("; run ")?.split_once(" => ")).collect();
        assert!(!runs.is_empty(), "{} expects nothing", function.name);
        for compiled in [
            Compiled::new(&function, &mut cranelift(Effort::Quick, true)),
            Compiled::new(&optimized(&function), &mut cranelift(Effort::Thorough, false)),
            Compiled::new(&optimized(&function), &mut Rustc),
        ] {
            for (args, expected) in &runs {
                let (a, b) = args.split_once(' ').unwrap();
                let outcome = compiled.run(a.parse().unwrap(), b.parse().unwrap());
                assert_eq!(outcome.events.join("; "), *expected, "{} on {args}", function.name);
            }
        }
    }
}

fn assert_agrees(source: &Function, candidate: &Function, backend: &mut dyn Backend, inputs: &[i64]) {
    let compiled = Compiled::new(candidate, backend);
    for (&a, &b) in inputs.iter().flat_map(|a| inputs.iter().map(move |b| (a, b))) {
        assert_eq!(compiled.run(a, b), reference::run(source, a, b), "on {a} {b}:\n{source}\n{candidate}");
    }
}

const FEW_INPUTS: &[i64] = &[0, 3, -8, i64::MAX];

#[test]
fn passes_and_lowering_preserve_random_programs() {
    let mut backend = cranelift(Effort::Quick, false);
    for seed in 0..400 {
        let function = parse(&random_function(seed, 40)).unwrap();
        let after = optimized(&function);
        assert_eq!(parse(&after.to_string()).unwrap().to_string(), after.to_string());
        assert_agrees(&function, &function, &mut backend, FEW_INPUTS);
        assert_agrees(&function, &after, &mut backend, FEW_INPUTS);
    }
}

#[test]
fn rustc_agrees_on_random_programs() {
    for seed in 0..6 {
        let function = parse(&random_function(seed, 60)).unwrap();
        let candidate = if seed % 2 == 0 { optimized(&function) } else { function.clone() };
        assert_agrees(&function, &candidate, &mut Rustc, FEW_INPUTS);
    }
}

/// Wraps instructions that read the integers `v1`, `v2`, floats `v4`, `v5` or the `Bool` `v6`, and
/// reports each result.
fn reporting(instructions: impl IntoIterator<Item = String>) -> Function {
    let mut text = String::from(
        "function \"operators\" -> i64 {\nb0(v0: i64, v1: i64, v2: i64, v3: i64):\n
         v4: f64 = int_to_float v1\nv7: f64 = int_to_float v2\nv5: f64 = fdiv v7, 2.0\nv6: bool = lt v1, v2\n
         v8: i64 = and v2, 254\nv9: i64 = add v8, -127\nv10: i64 = mul v9, 3\n",
    );
    for (number, instruction) in (20..).step_by(2).zip(instructions) {
        let word = match &instruction[..3] {
            "f64" => format!("float_to_bits v{number}"),
            "boo" => format!("bool_to_int v{number}"),
            _ => format!("xor v{number}, 0"),
        };
        text += &format!("v{number}: {instruction}\nv{0}: i64 = {word}\ncall link3(v{0})\n", number + 1);
    }
    parse(&(text + "return 0\n}")).unwrap()
}

#[test]
fn every_operator_means_the_same_on_each_back_end() {
    let unary = UnaryOp::ALL.iter().map(|op| {
        let operand = match (op, op.signature().0.name()) {
            (UnaryOp::Sqrt, _) => "6.25",
            (_, "f64") => "v5",
            (_, "bool") => "v6",
            _ => "v1",
        };
        format!("{} = {op} {operand}", op.signature().1)
    });
    let binary = BinaryOp::ALL.iter().map(|op| {
        let operands = match op.signature().0.name() {
            "f64" if *op == BinaryOp::FDiv => "v4, 3.0",
            "f64" => "v4, v5",
            _ if op.is_division() => "v1, v10",
            _ => "v1, v2",
        };
        format!("{} = {op} {operands}", op.signature().1)
    });
    let int = IntCondition::ALL.iter().map(|op| format!("bool = {op} v1, v2"));
    let float = ["v5", "bits0x7ff8000000000000"]
        .into_iter()
        .flat_map(|b| FloatCondition::ALL.iter().map(move |op| format!("bool = {op} v4, {b}")));
    let function = reporting(unary.chain(binary).chain(int).chain(float));
    assert_agrees(&function, &function, &mut cranelift(Effort::Quick, true), INTERESTING);
    assert_agrees(&function, &function, &mut cranelift(Effort::Quick, false), INTERESTING);
    assert_agrees(&function, &function, &mut Rustc, INTERESTING);
}

#[test]
fn division_by_constants_is_exact() {
    let divisors = INTERESTING.iter().filter(|&&divisor| divisor != 0 && divisor != -1);
    let function =
        reporting(divisors.flat_map(|d| ["sdiv", "srem", "udiv", "urem"].map(|op| format!("i64 = {op} v1, {d}"))));
    let after = optimized(&function);
    assert!(!after.to_string().contains("div v1") && !after.to_string().contains("rem v1"));
    assert_agrees(&function, &after, &mut cranelift(Effort::Quick, false), INTERESTING);
}

#[test]
fn back_ends_refuse_a_function_that_is_not_lowered() {
    let function = parse("function \"f\" -> i64 { s0 = [] b0(v0: i64): exit s0 reason 1 }").unwrap();
    for backend in [&mut cranelift(Effort::Quick, false) as &mut dyn Backend, &mut Rustc] {
        assert!(backend.compile(&function).unwrap_err().0.contains("b0 is not lowered"));
    }
}
