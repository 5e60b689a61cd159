//! The control-flow graph of a function's reachable blocks, and its dominator tree.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntitySet, SecondaryMap};
use smallvec::SmallVec;

use crate::{Block, Function};

pub struct Cfg {
    order: Vec<Block>,
    nodes: SecondaryMap<Block, Node>,
}

#[derive(Clone, Default)]
struct Node {
    predecessors: SmallVec<[Block; 4]>,
    /// The place in reverse postorder, from 1. Unreachable blocks have 0.
    rank: u32,
    idom: PackedOption<Block>,
    /// The preorder numbers of the subtree of the dominator tree are `preorder..preorder + size`.
    preorder: u32,
    size: u32,
}

/// A step in a walk of the dominator tree.
#[derive(Clone, Copy)]
pub enum Visit {
    Enter(Block),
    Leave,
}

impl Cfg {
    pub fn new(function: &Function) -> Self {
        let mut cfg = Self { order: reverse_postorder(function), nodes: SecondaryMap::new() };
        cfg.nodes.resize(function.blocks.len());
        for (rank, &block) in (1..).zip(&cfg.order) {
            cfg.nodes[block].rank = rank;
            for edge in function.blocks[block].terminator.edges() {
                cfg.nodes[edge.block].predecessors.push(block);
            }
        }
        cfg.find_dominators();
        cfg.number_dominator_tree();
        cfg
    }

    /// The reachable blocks in reverse postorder.
    pub fn order(&self) -> &[Block] {
        &self.order
    }

    /// Grows along [`Self::order`].
    pub fn rank(&self, block: Block) -> u32 {
        self.nodes[block].rank
    }

    pub fn is_reachable(&self, block: Block) -> bool {
        self.rank(block) != 0
    }

    /// One entry for each edge from a reachable block.
    pub fn predecessors(&self, block: Block) -> &[Block] {
        &self.nodes[block].predecessors
    }

    pub fn idom(&self, block: Block) -> Option<Block> {
        self.nodes[block].idom.expand()
    }

    /// Whether every path to the reachable block `b` goes through `a`. A block dominates itself.
    pub fn dominates(&self, a: Block, b: Block) -> bool {
        self.nodes[b].preorder.wrapping_sub(self.nodes[a].preorder) < self.nodes[a].size
    }

    /// Whether an edge goes against [`Self::order`], and so closes a cycle.
    pub fn is_retreating(&self, from: Block, to: Block) -> bool {
        self.rank(to) <= self.rank(from)
    }

    /// Whether every cycle has a single entry.
    pub fn is_reducible(&self) -> bool {
        self.order.iter().all(|&to| {
            self.predecessors(to).iter().all(|&from| !self.is_retreating(from, to) || self.dominates(to, from))
        })
    }

    /// The dominator tree, depth first. In a reducible graph, only back edges lead to a block already entered.
    pub fn dominator_walk(&self) -> Vec<Visit> {
        let mut preorder = self.order.clone();
        for &block in &self.order {
            preorder[self.nodes[block].preorder as usize] = block;
        }
        let mut walk = Vec::with_capacity(2 * preorder.len());
        let mut open = Vec::new();
        for block in preorder {
            while open.pop_if(|top| !self.dominates(*top, block)).is_some() {
                walk.push(Visit::Leave);
            }
            open.push(block);
            walk.push(Visit::Enter(block));
        }
        walk.extend(open.iter().map(|_| Visit::Leave));
        walk
    }

    /// The iteration of Cooper, Harvey and Kennedy.
    fn find_dominators(&mut self) {
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in &self.order[1..] {
                // Latest first, so that a merge of many exits from one long chain climbs the chain only once.
                let predecessors = self.predecessors(block).iter().rev().copied();
                let known = predecessors.filter(|&from| from == Function::ENTRY || self.idom(from).is_some());
                let idom = known.reduce(|a, b| self.common_dominator(a, b));
                changed |= idom != self.idom(block);
                self.nodes[block].idom = idom.into();
            }
        }
    }

    fn common_dominator(&self, mut a: Block, mut b: Block) -> Block {
        while a != b {
            let later = if self.rank(a) > self.rank(b) { &mut a } else { &mut b };
            *later = self.nodes[*later].idom.expect("only the entry has no dominator");
        }
        a
    }

    fn number_dominator_tree(&mut self) {
        for &block in self.order.iter().rev() {
            self.nodes[block].size += 1;
            if let Some(parent) = self.idom(block) {
                // For now, the offset from the parent's last child.
                self.nodes[parent].size += self.nodes[block].size;
                self.nodes[block].preorder = self.nodes[parent].size;
            }
        }
        for &block in &self.order {
            if let Some(parent) = self.idom(block) {
                let end = self.nodes[parent].preorder + self.nodes[parent].size;
                self.nodes[block].preorder = end - self.nodes[block].preorder;
            }
        }
    }
}

fn reverse_postorder(function: &Function) -> Vec<Block> {
    let edges = |block: Block| function.blocks[block].terminator.edges().iter();
    let mut order = Vec::new();
    let mut seen = EntitySet::with_capacity(function.blocks.len());
    seen.insert(Function::ENTRY);
    let mut stack = vec![(Function::ENTRY, edges(Function::ENTRY))];
    while let Some((block, rest)) = stack.last_mut() {
        match rest.next_back() {
            Some(edge) if seen.insert(edge.block) => stack.push((edge.block, edges(edge.block))),
            Some(_) => {}
            None => {
                order.push(*block);
                stack.pop();
            }
        }
    }
    order.reverse();
    order
}
