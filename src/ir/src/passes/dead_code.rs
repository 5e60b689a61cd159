//! Removes instructions and block parameters that no effect, terminator or state in use depends on.

use cranelift_entity::{EntitySet, SecondaryMap};

use super::clean_cfg::{incoming, retain_params};
use crate::{Block, Cfg, Function, Terminator, Value};

pub fn remove_dead_code(function: &mut Function) {
    let cfg = Cfg::new(function);
    let mut param_places = SecondaryMap::<Value, Option<(Block, usize)>>::new();
    let mut work = Vec::new();
    let mut live_states = EntitySet::new();
    for &block in cfg.order() {
        let data = &function.blocks[block];
        for (index, &param) in data.params.iter().enumerate() {
            param_places[param] = Some((block, index));
        }
        work.extend(data.body.iter().filter(|&&value| function.op(value).has_effect()));
        match data.terminator {
            Terminator::Branch(value, _) | Terminator::Return(value) => work.push(value),
            Terminator::Exit(exit) if live_states.insert(exit.state) => work.extend(&function.states[exit.state]),
            _ => {}
        }
    }

    let mut live = EntitySet::with_capacity(function.values.len());
    while let Some(value) = work.pop() {
        if !live.insert(value) {
            continue;
        }
        let op = function.op(value);
        op.for_each_operand(|&operand| work.push(operand));
        if let Some(state) = op.state().filter(|&state| live_states.insert(state)) {
            work.extend(&function.states[state]);
        }
        if let Some((block, index)) = param_places[value] {
            work.extend(incoming(function, &cfg, block).map(|edge| edge.args[index]));
        }
    }

    retain_params(function, |param| live.contains(param));
    function.blocks.values_mut().for_each(|block| block.body.retain(|&value| live.contains(value)));
    for (state, values) in &mut function.states {
        if !live_states.contains(state) {
            values.clear();
        }
    }
}
