//! A failing case for each rule of the verifier, and the text form's edge cases.

use brevi_ir::{Builder, Function, Region, Type, Width, parse, verify};

#[test]
fn each_rule_names_the_entity_at_fault() {
    for (body, expected) in [
        ("", "b0: is not terminated"),
        ("jump b0(v0, v1)", "b0: leads to the entry"),
        ("jump b1 b1(v2: i64): return v2", "b0: passes 0 arguments to b1, which takes 1"),
        ("jump b1(v1) b1(v2: i64): return v2", "b0: v1 is f64, not i64"),
        ("return v1", "b0: v1 is f64, not i64"),
        ("branch v0, b1, b1 b1: return 0", "b0: v0 is i64, not bool"),
        ("exit s7 reason 0", "b0: s7 does not exist"),
        ("v2: i64 = clz v0 v2: i64 = clz v0 return 0", "v2: is defined twice"),
        ("v2: i64 = clz v2 return 0", "v2: no definition of v2 dominates this use"),
        (
            "branch true, b1, b2 b1: v2: i64 = clz v0 jump b2 b2: return v2",
            "b2: no definition of v2 dominates this use",
        ),
        ("v2: i64 = checked_add v0, 1, s0 reason 0 return 0", "v2: in s0, no definition of v2 dominates this use"),
        ("v2: i64 = add v0, v1 return 0", "v2: v1 is f64, not i64"),
        ("v2: i64 = select true, v0, v1 return 0", "v2: v1 is f64, not i64"),
        ("v2: f64 = add v0, v0 return 0", "v2: yields i64, not f64"),
        ("v2: i64 = call link2() pure writes all return 0", "v2: a pure call writes"),
    ] {
        let function = parse(&format!("function \"f\" -> i64 {{ s0 = [v2] b0(v0: i64, v1: f64): {body} }}")).unwrap();
        assert_eq!(verify(&function).unwrap_err().0, expected);
    }
    let without_table = parse("function \"f\" -> i64 { b0: return 0 }").unwrap();
    assert_eq!(verify(&without_table).unwrap_err().0, "b0: parameter 0 must be the link table, an i64");
}

fn returning_a_load(region: Region) -> Function {
    let mut b = Builder::new("a \"name\"; with\nnoise", &[Type::I64], Type::I64);
    let link = b.link(2);
    let value = b.load(Width::U8, link, -3, region);
    b.ret(value);
    b.function.link_names.insert(2, "\\ ; é".into());
    b.finish()
}

#[test]
fn a_region_out_of_range_is_refused() {
    assert_eq!(verify(&returning_a_load(Region(64))).unwrap_err().0, "v2: region 64 does not exist");
}

#[test]
fn names_survive_the_text_form() {
    let function = returning_a_load(Region(1));
    let parsed = parse(&function.to_string()).unwrap();
    assert_eq!((&parsed.name, &parsed.link_names), (&function.name, &function.link_names));
}

#[test]
fn a_parse_error_gives_the_line() {
    let error = parse("function \"f\" -> i64 {\r\nb0:\r\n  frob\r\n}").unwrap_err();
    assert_eq!(error.to_string(), "line 3: expected an instruction, found `frob`");
}
