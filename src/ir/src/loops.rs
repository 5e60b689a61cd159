//! Natural loops and how they nest. A cycle with several entries is not a loop.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};

use crate::{Block, BlockData, Cfg, Edge, Function, Terminator};

pub struct Loops {
    /// An inner loop comes before those around it.
    pub loops: PrimaryMap<Loop, LoopData>,
    innermost: SecondaryMap<Block, PackedOption<Loop>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Loop(u32);
entity_impl!(Loop, "loop");

pub struct LoopData {
    pub header: Block,
    pub parent: Option<Loop>,
}

impl Loops {
    pub fn new(cfg: &Cfg) -> Self {
        let mut this = Self { loops: PrimaryMap::new(), innermost: SecondaryMap::new() };
        let mut work = Vec::new();
        for &header in cfg.order().iter().rev() {
            work.extend(cfg.predecessors(header).iter().filter(|&&latch| cfg.dominates(header, latch)));
            if work.is_empty() {
                continue;
            }
            let id = this.loops.push(LoopData { header, parent: None });
            this.innermost[header] = id.into();
            while let Some(block) = work.pop() {
                match this.around(block).last() {
                    None => {
                        this.innermost[block] = id.into();
                        work.extend(cfg.predecessors(block));
                    }
                    Some(inner) if inner != id => {
                        this.loops[inner].parent = Some(id);
                        work.extend(cfg.predecessors(this.loops[inner].header));
                    }
                    Some(_) => {}
                }
            }
        }
        this
    }

    /// The loops that contain a block, from the inside out.
    pub fn around(&self, block: Block) -> impl Iterator<Item = Loop> {
        std::iter::successors(self.innermost[block].expand(), |&inner| self.loops[inner].parent)
    }

    pub fn headed_by(&self, block: Block) -> Option<Loop> {
        self.around(block).next().filter(|&id| self.loops[id].header == block)
    }

    /// The preheader of the outermost loop around `user` before which all of `definitions` have run.
    pub(crate) fn outermost_preheader(&self, cfg: &Cfg, user: Block, definitions: &[Block]) -> Option<Block> {
        let preheaders = self.around(user).filter_map(|id| cfg.idom(self.loops[id].header));
        preheaders.take_while(|&preheader| definitions.iter().all(|&block| cfg.dominates(block, preheader))).last()
    }
}

/// Makes the immediate dominator of each loop header a preheader: the only way in, ending with a jump.
pub(crate) fn insert_preheaders(function: &mut Function) -> (Cfg, Loops) {
    let cfg = Cfg::new(function);
    let loops = Loops::new(&cfg);
    let blocks_before = function.blocks.len();
    for &LoopData { header, .. } in loops.loops.values() {
        let entries: Vec<Block> =
            cfg.predecessors(header).iter().copied().filter(|&from| !cfg.dominates(header, from)).collect();
        if matches!(entries[..], [only] if function.blocks[only].terminator.edges().len() == 1) {
            continue;
        }
        let preheader = function.blocks.push(BlockData { cold: function.blocks[header].cold, ..BlockData::default() });
        let params = function.blocks[header].params.clone();
        let args = params.iter().map(|&param| function.add_param(preheader, function.ty(param))).collect();
        function.blocks[preheader].terminator = Terminator::Jump(Edge { block: header, args });
        for from in entries {
            let edges = function.blocks[from].terminator.edges_mut();
            edges.iter_mut().filter(|edge| edge.block == header).for_each(|edge| edge.block = preheader);
        }
    }
    if function.blocks.len() == blocks_before { (cfg, loops) } else { insert_preheaders(function) }
}
