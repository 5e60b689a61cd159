//! For each pass, a function in which it changes some things and must leave others alone.

use brevi_ir::passes::{clean_cfg, expand_divisions, hoist_invariants, number_values, remove_dead_code};
use brevi_ir::{Function, lower_states, parse, verify};
use insta::assert_snapshot;

fn after<T>(pass: fn(&mut Function) -> T, body: &str) -> String {
    let text = format!("function \"f\" -> i64 {{ s0 = [v1, v2, 7] b0(v0: i64, v1: i64, v2: i64): {body} }}");
    let mut function = parse(&text).unwrap();
    verify(&function).unwrap();
    pass(&mut function);
    verify(&function).unwrap();
    function.to_string()
}

#[test]
fn a_flag_is_threaded_but_a_block_whose_parameter_lives_on_is_not() {
    assert_snapshot!(after(
        clean_cfg,
        "v3: bool = lt v1, v2 branch v3, b1(true), b1(false)
         b1(v4: bool): branch v4, b2(true, v1), b2(false, v2)
         b2(v5: bool, v6: i64): branch v5, b3, b4
         b3: branch false, b4, b5
         b4: return 0
         b5: return v6"
    ));
}

#[test]
fn loads_are_forwarded_past_other_regions_and_offsets_but_not_round_a_writing_loop() {
    assert_snapshot!(after(
        number_values,
        "store i64 v1, 0, r0, 5 store i64 v1, 8, r0, 6 store i64 v2, 0, r1, 7 jump b1
         b1: v3: i64 = load i64 v1, 0, r0 v4: i64 = load i64 v2, 0, r1 v5: bool = lt v3, v4
         call link2() writes [r1] branch v5, b1, b2
         b2: v6: i64 = load i64 v1, 0, r62 v7: i64 = load i64 v1, 0, r62 v8: i64 = sub v6, v7 return v8"
    ));
}

#[test]
fn an_implied_guard_goes_but_one_of_other_signedness_stays() {
    assert_snapshot!(after(
        number_values,
        "v3: bool = lt v1, v2 guard v3, true, s0 reason 1
         v4: bool = ge v2, v1 guard v4, true, s0 reason 2
         v5: bool = ult v1, v2 guard v5, true, s0 reason 3 return 0"
    ));
}

#[test]
fn inverses_cancel_but_a_shift_that_loses_bits_stays() {
    assert_snapshot!(after(
        number_values,
        "v3: i64 = rotl v1, 3 v4: i64 = rotr v3, 3 v5: i64 = add v4, 9 v6: i64 = sub v5, 9
         v7: f64 = bits_to_float v6 v8: i64 = float_to_bits v7 v9: i64 = shl v8, 1 v10: i64 = sar v9, 1 return v10"
    ));
}

#[test]
fn a_dead_counter_and_pure_call_go_but_effects_stay() {
    assert_snapshot!(after(
        remove_dead_code,
        "jump b1(0) b1(v3: i64): v4: i64 = add v3, 1 v5: i64 = call link2() pure v6: i64 = call link3()
         v7: i64 = checked_mul v1, v2, s0 reason 1 jump b1(v4)"
    ));
}

#[test]
fn only_constant_divisors_are_expanded() {
    assert_snapshot!(after(expand_divisions, "v3: i64 = sdiv v1, 10 v4: i64 = sdiv v3, v2 return v4"));
}

#[test]
fn an_invariant_product_is_hoisted_but_a_division_is_not() {
    assert_snapshot!(after(
        hoist_invariants,
        "jump b1(0) b1(v3: i64): v4: i64 = mul v1, v2 v5: i64 = sdiv v4, v2 v6: i64 = add v3, v4 jump b1(v6)"
    ));
}

#[test]
fn states_are_stored_once_before_the_loop_and_exits_are_shared() {
    assert_snapshot!(after(
        lower_states,
        "jump b1 b1: v3: bool = call link2() state s0 guard v3, true, s0 reason 1
         v4: i64 = checked_add v1, v2, s0 reason 2 jump b1"
    ));
}
