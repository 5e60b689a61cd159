//! Tidies the control-flow graph: folds decided branches and guards, empties unreachable blocks, removes redundant
//! block parameters, merges straight lines and threads jumps through empty blocks.

use cranelift_entity::EntitySet;

use super::aliases::Aliases;
use crate::{Block, BlockData, Cfg, Edge, Function, Op, Terminator, UnaryOp, Value};

/// Returns whether anything changed.
pub fn clean_cfg(function: &mut Function) -> bool {
    let mut changed = false;
    loop {
        changed |= fold_conditions(function);
        let cfg = Cfg::new(function);
        for (block, data) in &mut function.blocks {
            if !cfg.is_reachable(block) {
                *data = BlockData::default();
            }
        }
        // Threading needs the graph that `cfg` describes, so it waits for a round without merges.
        let progress = remove_redundant_params(function, &cfg) | merge_blocks(function, &cfg);
        if !(progress || thread_jumps(function, &cfg)) {
            return changed;
        }
        changed = true;
    }
}

fn fold_conditions(function: &mut Function) -> bool {
    let mut changed = false;
    let values = &function.values;
    for block in function.blocks.values_mut() {
        let failing_guard = block.body.iter().enumerate().find_map(|(index, &value)| match values[value].op {
            Op::Guard { condition, expect, exit } if values[condition].op == Op::Constant((!expect).into()) => {
                Some((index, exit))
            }
            _ => None,
        });
        if let Some((index, exit)) = failing_guard {
            block.body.truncate(index);
            block.terminator = Terminator::Exit(exit);
            changed = true;
        }
        let Terminator::Branch(condition, edges) = &mut block.terminator else { continue };
        let taken = match values[*condition].op {
            Op::Constant(holds) => usize::from(holds == 0),
            _ if edges[0] == edges[1] => 0,
            Op::Unary(UnaryOp::Not, inner) => {
                *condition = inner;
                edges.swap(0, 1);
                continue;
            }
            _ => continue,
        };
        block.terminator = Terminator::Jump(edges[taken].clone());
        changed = true;
    }
    changed
}

/// Removes each parameter that only ever receives one value besides itself.
fn remove_redundant_params(function: &mut Function, cfg: &Cfg) -> bool {
    let mut aliases = Aliases::default();
    let mut removed = EntitySet::new();
    let mut progress = true;
    while std::mem::take(&mut progress) {
        for &block in &cfg.order()[1..] {
            for (index, &param) in function.blocks[block].params.iter().enumerate() {
                let mut args = incoming(function, cfg, block)
                    .map(|edge| aliases.resolve(edge.args[index]))
                    .filter(|&arg| arg != param);
                if !removed.contains(param)
                    && let Some(only) = args.next().filter(|&first| args.all(|arg| arg == first))
                {
                    aliases.replace(param, only);
                    progress |= removed.insert(param);
                }
            }
        }
    }
    if removed.is_empty() {
        return false;
    }
    retain_params(function, |param| !removed.contains(param));
    aliases.apply(function);
    true
}

pub(super) fn incoming<'a>(function: &'a Function, cfg: &'a Cfg, block: Block) -> impl Iterator<Item = &'a Edge> {
    let edges = cfg.predecessors(block).iter().flat_map(|&from| function.blocks[from].terminator.edges());
    edges.filter(move |edge| edge.block == block)
}

/// Removes block parameters together with their arguments. The function's own parameters stay.
pub(super) fn retain_params(function: &mut Function, keep: impl Fn(Value) -> bool) {
    for block in function.blocks.keys() {
        let mut terminator = std::mem::take(&mut function.blocks[block].terminator);
        for edge in terminator.edges_mut() {
            let mut params = function.blocks[edge.block].params.iter();
            edge.args.retain(|_| params.next().is_some_and(|&param| keep(param)));
        }
        function.blocks[block].terminator = terminator;
    }
    function.blocks.values_mut().skip(1).for_each(|block| block.params.retain(|&param| keep(param)));
}

/// Appends each block that a single jump enters to the block that jumps.
fn merge_blocks(function: &mut Function, cfg: &Cfg) -> bool {
    let mut changed = false;
    for &block in cfg.order() {
        while let Terminator::Jump(Edge { block: next, ref args }) = function.blocks[block].terminator
            && args.is_empty()
            && cfg.predecessors(next).len() == 1
        {
            let next = std::mem::take(&mut function.blocks[next]);
            function.blocks[block].body.extend(next.body);
            function.blocks[block].terminator = next.terminator;
            changed = true;
        }
    }
    changed
}

/// Bypasses empty blocks that only jump, or only branch on one of their parameters.
fn thread_jumps(function: &mut Function, cfg: &Cfg) -> bool {
    // Bypassing a loop header would give its loop a second entry.
    let mut candidates = EntitySet::new();
    candidates.extend(cfg.order()[1..].iter().copied().filter(|&block| {
        let data = &function.blocks[block];
        let forwards = match &data.terminator {
            // An empty cold block is what marks its edge as cold.
            Terminator::Jump(edge) => !data.cold || function.blocks[edge.block].cold,
            Terminator::Branch(condition, _) => data.params.contains(condition),
            _ => false,
        };
        forwards && data.body.is_empty() && cfg.predecessors(block).iter().all(|&from| !cfg.is_retreating(from, block))
    }));
    if candidates.is_empty() {
        return false;
    }
    let pinned = blocks_used_elsewhere(function, cfg);

    // Later blocks go first, so that a chain of empty blocks is bypassed at once.
    let mut changed = false;
    for &block in cfg.order().iter().rev() {
        let mut terminator = std::mem::take(&mut function.blocks[block].terminator);
        let bypass = |edge: &Edge| {
            (candidates.contains(edge.block) && !pinned.contains(edge.block)).then(|| terminator_after(function, edge))
        };
        if let Terminator::Jump(edge) = &terminator {
            if let Some(next) = bypass(edge) {
                (terminator, changed) = (next, true);
            }
        } else {
            for edge in terminator.edges_mut() {
                if let Some(Terminator::Jump(next)) = bypass(edge) {
                    (*edge, changed) = (next, true);
                }
            }
        }
        function.blocks[block].terminator = terminator;
    }
    changed
}

/// The blocks that define a value which another block or a state uses, and so must go on dominating it.
fn blocks_used_elsewhere(function: &Function, cfg: &Cfg) -> EntitySet<Block> {
    let homes = function.homes();
    let mut used = EntitySet::new();
    let mut seen = EntitySet::new();
    for &block in cfg.order() {
        let mut note = |value: &Value| used.extend(homes[*value].expand().filter(|&home| home != block));
        let data = &function.blocks[block];
        data.body.iter().for_each(|&value| function.op(value).for_each_operand(&mut note));
        data.terminator.for_each_operand(&mut note);
        for state in function.states_in(block).filter(|&state| seen.insert(state)) {
            used.extend(function.states[state].iter().filter_map(|&value| homes[value].expand()));
        }
    }
    used
}

/// What the empty block at the end of `edge` does with the edge's arguments.
fn terminator_after(function: &Function, edge: &Edge) -> Terminator {
    let target = &function.blocks[edge.block];
    let mut terminator = target.terminator.clone();
    terminator.for_each_operand_mut(|operand| {
        if let Some(index) = target.params.iter().position(|param| param == operand) {
            *operand = edge.args[index];
        }
    });
    match &terminator {
        Terminator::Branch(condition, edges) => match function.as_constant(*condition) {
            Some(holds) => Terminator::Jump(edges[usize::from(holds == 0)].clone()),
            None => terminator,
        },
        _ => terminator,
    }
}
