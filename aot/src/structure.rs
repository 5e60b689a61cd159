//! Arranges a reducible graph into nested loops and labelled blocks, so that every edge is a fall-through, a
//! `break` or a `continue`.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use brevi_ir::{Block, Cfg, Function, Loop, Loops};
use cranelift_entity::SecondaryMap;

/// A block, with the scopes that end and then begin just before it.
pub(crate) struct Step {
    pub block: Block,
    pub closes: usize,
    /// From the inside out.
    pub opens: Vec<Scope>,
}

#[derive(Clone, Copy)]
pub(crate) enum Scope {
    /// `continue` goes to this header.
    Loop(Block),
    /// `break` goes to this block, which follows the scope.
    Before(Block),
}

pub(crate) fn structure(function: &Function, cfg: &Cfg) -> Vec<Step> {
    let (order, loop_ends) = order_blocks(function, cfg);
    let mut positions = SecondaryMap::<Block, usize>::new();
    order.iter().enumerate().for_each(|(position, &block)| positions[block] = position);
    let mut steps: Vec<_> = order.iter().map(|&block| Step { block, closes: 0, opens: Vec::new() }).collect();

    // Scopes are made in the order of their ends. One that would overlap an earlier one grows to enclose it.
    let mut outermost: Vec<(usize, usize)> = Vec::new();
    for end in 1..=order.len() {
        let loops = loop_ends[order[end - 1]].iter().map(|&header| (positions[header], Scope::Loop(header)));
        let jumped_to = order.get(end).and_then(|&target| {
            let first = cfg.predecessors(target).iter().map(|&from| positions[from]).min()?;
            let falls_through = first == end - 1 && loop_ends[order[first]].is_empty();
            let twice = cfg.predecessors(target).iter().filter(|&&from| from == order[first]).count() > 1;
            (!falls_through || twice).then_some((first, Scope::Before(target)))
        });
        for (mut start, scope) in loops.chain(jumped_to) {
            while let Some((inner_start, _)) = outermost.pop_if(|&mut (_, inner_end)| inner_end > start) {
                start = start.min(inner_start);
            }
            outermost.push((start, end));
            steps[start].opens.push(scope);
            if let Some(step) = steps.get_mut(end) {
                step.closes += 1;
            }
        }
    }
    steps
}

/// A topological order in which only blocks that a header dominates come between it and the rest of its loop, and
/// for each block the headers of the loops that end with it. Cold blocks go as early as they can, which keeps the
/// scopes of exits short and the nesting shallow.
fn order_blocks(function: &Function, cfg: &Cfg) -> (Vec<Block>, SecondaryMap<Block, Vec<Block>>) {
    let loops = Loops::new(cfg);
    let mut waiting_for = SecondaryMap::<Block, usize>::new();
    let mut unplaced = SecondaryMap::<Loop, usize>::new();
    for &block in cfg.order() {
        waiting_for[block] = cfg.predecessors(block).iter().filter(|&&from| !cfg.is_retreating(from, block)).count();
        loops.around(block).for_each(|id| unplaced[id] += 1);
    }
    let priority = |block: Block| (function.blocks[block].cold, Reverse(cfg.rank(block)), block);
    let mut ready = BinaryHeap::from([priority(Function::ENTRY)]);
    let mut open: Vec<(Loop, Vec<Block>)> = Vec::new();
    let (mut order, mut loop_ends) = (Vec::new(), SecondaryMap::<Block, Vec<Block>>::new());
    while let Some((.., block)) = ready.pop() {
        if let Some((id, deferred)) = open.last_mut()
            && !cfg.dominates(loops.loops[*id].header, block)
        {
            deferred.push(block);
            continue;
        }
        order.push(block);
        open.extend(loops.headed_by(block).map(|id| (id, Vec::new())));
        loops.around(block).for_each(|id| unplaced[id] -= 1);
        while let Some((id, deferred)) = open.pop_if(|(id, _)| unplaced[*id] == 0) {
            loop_ends[block].push(loops.loops[id].header);
            ready.extend(deferred.into_iter().map(priority));
        }
        for edge in
            function.blocks[block].terminator.edges().iter().filter(|edge| !cfg.is_retreating(block, edge.block))
        {
            waiting_for[edge.block] -= 1;
            if waiting_for[edge.block] == 0 {
                ready.push(priority(edge.block));
            }
        }
    }
    (order, loop_ends)
}
