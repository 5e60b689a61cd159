//! Numbers the contents of each region along a walk of the dominator tree.
//!
//! Invariant: if a region has the same version at two points, one dominating the other, then no path between them
//! writes it. A new version is greater than all earlier ones.

use cranelift_entity::SecondaryMap;

use crate::{Block, Cfg, Function, Loop, Loops, Place, Region, Regions};

pub(super) type Version = u32;

pub(super) struct MemoryVersions {
    loops: Loops,
    written_in: SecondaryMap<Loop, Regions>,
    current: [Version; Region::COUNT],
    at_end: SecondaryMap<Block, Option<Box<[Version; Region::COUNT]>>>,
    /// By version: the store that made it, if one did, and the version before.
    origins: Vec<Option<(Place, Version)>>,
}

/// How many stores to other offsets a load looks past.
const MAX_STORES_SKIPPED: usize = 8;

impl MemoryVersions {
    pub fn new(function: &Function, cfg: &Cfg) -> Self {
        let loops = Loops::new(cfg);
        let mut written_in = SecondaryMap::<Loop, Regions>::new();
        for &block in cfg.order() {
            let body = function.blocks[block].body.iter();
            let written = body.fold(Regions::NONE, |all, &value| all | function.op(value).writes());
            loops.around(block).for_each(|id| written_in[id] = written_in[id] | written);
        }
        Self { loops, written_in, current: [0; Region::COUNT], at_end: SecondaryMap::new(), origins: vec![None] }
    }

    pub fn start_block(&mut self, cfg: &Cfg, block: Block) {
        let mut changed = self.loops.headed_by(block).map_or(Regions::NONE, |id| self.written_in[id]);
        let entries = cfg.predecessors(block).iter().filter(|&&from| !cfg.dominates(block, from));
        for (index, &from) in entries.enumerate() {
            match &self.at_end[from] {
                Some(versions) if index == 0 => self.current = **versions,
                Some(versions) => {
                    for (region, (a, b)) in versions.iter().zip(&self.current).enumerate() {
                        changed.0 |= u64::from(a != b) << region;
                    }
                }
                // A side entry of an irreducible cycle.
                None => changed = Regions::ALL,
            }
        }
        self.clobber(changed);
    }

    pub fn end_block(&mut self, block: Block) {
        self.at_end[block] = Some(Box::new(self.current));
    }

    pub fn clobber(&mut self, regions: Regions) {
        let version = self.fresh(None);
        regions.iter().for_each(|region| self.current[usize::from(region.0)] = version);
    }

    pub fn store(&mut self, place: Place) {
        self.current[usize::from(place.region.0)] = self.fresh(Some((place, self.of(place.region))));
    }

    pub fn of(&self, region: Region) -> Version {
        self.current[usize::from(region.0)]
    }

    /// A number that changes when any of the regions does.
    pub fn of_all(&self, regions: Regions) -> Version {
        regions.iter().map(|region| self.of(region)).max().unwrap_or(0)
    }

    /// Versions in which `place` is sure to hold what it holds now, the latest first.
    pub fn unchanged(&self, place: Place) -> impl Iterator<Item = Version> {
        let before = move |&version: &Version| {
            let (stored, previous) = self.origins[version as usize]?;
            let ends_before = |a: Place, b: Place| i64::from(a.offset) + i64::from(a.width.bytes()) <= b.offset.into();
            let disjoint =
                stored.address == place.address && (ends_before(stored, place) || ends_before(place, stored));
            disjoint.then_some(previous)
        };
        std::iter::successors(Some(self.of(place.region)), before).take(1 + MAX_STORES_SKIPPED)
    }

    fn fresh(&mut self, origin: Option<(Place, Version)>) -> Version {
        self.origins.push(origin);
        (self.origins.len() - 1) as Version
    }
}
