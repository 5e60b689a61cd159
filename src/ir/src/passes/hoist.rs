//! Moves loop-invariant arithmetic to before the loop.
//!
//! A hoisted value holds a register through the whole loop, so what costs no more than reloading a spill stays:
//! comparisons and masks, which fuse into branches, and additions of constants, which fuse into addresses.

use smallvec::SmallVec;

use crate::loops::insert_preheaders;
use crate::{BinaryOp, Block, Function, Op, Type, Value};

pub fn hoist_invariants(function: &mut Function) {
    let (cfg, loops) = insert_preheaders(function);
    let mut homes = function.homes();
    for &block in cfg.order() {
        if function.blocks[block].cold || loops.around(block).next().is_none() {
            continue;
        }
        let mut body = std::mem::take(&mut function.blocks[block].body);
        body.retain(|&value| {
            if !is_worth_hoisting(function, value) {
                return true;
            }
            let mut definitions = SmallVec::<[Block; 3]>::new();
            function.op(value).for_each_operand(|&operand| definitions.extend(homes[operand].expand()));
            let Some(preheader) = loops.outermost_preheader(&cfg, block, &definitions) else { return true };
            function.blocks[preheader].body.push(value);
            homes[value] = preheader.into();
            false
        });
        function.blocks[block].body = body;
    }
}

fn is_worth_hoisting(function: &Function, value: Value) -> bool {
    match *function.op(value) {
        Op::Binary(BinaryOp::Add | BinaryOp::And, _, b) if function.op(b).is_floating() => false,
        // A guard inside the loop may be what keeps the divisor from being zero.
        Op::Binary(op, ..) if op.is_division() => false,
        Op::Unary(..) | Op::Binary(..) => function.ty(value) != Type::Bool,
        _ => false,
    }
}
