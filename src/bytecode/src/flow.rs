//! Which registers hold a value where.
//!
//! Only `Loop` jumps backward, so each analysis is a single pass in the order of the instructions.

use std::collections::BTreeMap;

use crate::{Body, Instr, Label, Operand, Reg, Src};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RegSet(Box<[u64]>);

impl RegSet {
    fn new(capacity: usize) -> RegSet {
        RegSet(vec![0; capacity.div_ceil(64)].into())
    }

    pub fn contains(&self, reg: Reg) -> bool {
        has_bit(&self.0, reg.index())
    }

    fn insert(&mut self, reg: Reg) {
        self.0[reg.index() / 64] |= 1 << (reg.index() % 64);
    }

    fn remove(&mut self, reg: Reg) {
        self.0[reg.index() / 64] &= !(1 << (reg.index() % 64));
    }

    fn intersect(&mut self, other: &RegSet) {
        self.0.iter_mut().zip(&other.0).for_each(|(word, other)| *word &= other);
    }

    fn remove_from(&mut self, first: Reg) {
        self.0[first.index() / 64] &= (1 << (first.index() % 64)) - 1;
        self.0[first.index() / 64 + 1..].fill(0);
    }
}

fn has_bit(words: &[u64], index: usize) -> bool {
    words.get(index / 64).is_some_and(|word| word >> (index % 64) & 1 != 0)
}

/// The temporaries that are occupied on entry to each instruction.
#[derive(Clone, Debug)]
pub struct OccupiedTemporaries {
    first: Reg,
    /// Words for each instruction.
    stride: usize,
    words: Vec<u64>,
    /// The first instruction that hands on a state which differs from another path's.
    pub(crate) conflict: Option<Label>,
}

impl OccupiedTemporaries {
    /// False for a register that is not a temporary, and at an instruction that cannot be reached.
    pub fn contains(&self, at: Label, reg: Reg) -> bool {
        reg >= self.first && has_bit(self.row(at), reg.index() - self.first.index())
    }

    fn row(&self, at: Label) -> &[u64] {
        &self.words[at.0 as usize * self.stride..][..self.stride]
    }
}

impl Body {
    pub fn occupied_temporaries(&self) -> OccupiedTemporaries {
        let first = Reg(self.locals.len() as u16);
        let temporary = |reg: Reg| reg.0.checked_sub(first.0).filter(|&index| index < self.temporaries).map(Reg);
        let stride = usize::from(self.temporaries).div_ceil(64);
        let mut result = OccupiedTemporaries { first, stride, words: Vec::new(), conflict: None };
        let mut waiting = BTreeMap::from([(Label(0), RegSet::new(self.temporaries.into()))]);
        for (at, instr) in self.labelled() {
            let Some(mut state) = waiting.remove(&at) else {
                result.words.extend(std::iter::repeat_n(0, stride));
                continue;
            };
            result.words.extend(&state.0);
            let mut agrees = true;
            let mut pass = |to: Label, state: RegSet| {
                agrees &= if to <= at {
                    *state.0 == *result.row(to)
                } else if let Some(known) = waiting.get(&to) {
                    *known == state
                } else {
                    waiting.insert(to, state).is_none()
                };
            };
            if let Some(handler) = self.handler_at(at)
                && let Some(exception) = temporary(handler.exception)
            {
                let mut caught = state.clone();
                caught.remove_from(exception);
                caught.insert(exception);
                pass(handler.target, caught);
            }
            self.for_each_read(instr, |src| {
                if let (true, Some(reg)) = (src.is_taken(), temporary(src.reg())) {
                    state.remove(reg);
                }
            });
            if let Instr::Clear { reg } | Instr::Delegate { iterator: reg, .. } = instr
                && let Some(reg) = temporary(reg)
            {
                state.remove(reg);
            }
            if let Some(target) = instr.target() {
                let mut jumped = state.clone();
                if let Instr::ForNext { iterator, .. } = instr
                    && let Some(iterator) = temporary(iterator)
                {
                    jumped.remove(iterator);
                }
                pass(target, jumped);
            }
            if instr.falls_through() {
                self.for_each_result(instr, |reg| temporary(reg).into_iter().for_each(|reg| state.insert(reg)));
                pass(Label(at.0 + 1), state);
            }
            if !agrees {
                result.conflict.get_or_insert(at);
            }
        }
        result
    }

    /// Visits each reachable instruction with the locals that are certainly bound on entry to it.
    ///
    /// A local that is unbound anywhere in a loop counts as unbound at the loop's header.
    pub fn for_each_with_bound_locals(&self, parameters: usize, mut visit: impl FnMut(Label, Instr, &RegSet)) {
        let is_local = |reg: Reg| reg.index() < self.locals.len();
        let loops = self.loops();
        let mut entry = RegSet::new(self.locals.len());
        (0..parameters).for_each(|index| entry.insert(Reg(index as u16)));
        let mut waiting = BTreeMap::from([(Label(0), entry)]);
        let mut fallen: Option<RegSet> = None;
        for (at, instr) in self.labelled() {
            let mut arriving = fallen.take().into_iter().chain(waiting.remove(&at));
            let Some(mut bound) = arriving.next() else { continue };
            arriving.for_each(|other| bound.intersect(&other));
            if let Some(last) = loops.get(&at) {
                for inner in &self.instrs[at.0 as usize..last.0 as usize] {
                    match *inner {
                        Instr::Clear { reg } if is_local(reg) => bound.remove(reg),
                        _ => {}
                    }
                }
            }
            visit(at, instr, &bound);
            for to in self.handler_at(at).map(|handler| handler.target).into_iter().chain(instr.target()) {
                if to > at {
                    waiting.entry(to).and_modify(|known| known.intersect(&bound)).or_insert_with(|| bound.clone());
                }
            }
            match instr {
                Instr::Clear { reg } if is_local(reg) => bound.remove(reg),
                Instr::CheckBound { local } | Instr::MakeCell { local } => bound.insert(local),
                _ => self.for_each_result(instr, |reg| {
                    if is_local(reg) {
                        bound.insert(reg);
                    }
                }),
            }
            fallen = instr.falls_through().then_some(bound);
        }
    }

    /// Each loop's header, and the last `Loop` that jumps to it.
    pub fn loops(&self) -> BTreeMap<Label, Label> {
        let mut loops = BTreeMap::new();
        for (at, instr) in self.labelled() {
            if let Instr::Loop { header } = instr {
                loops.insert(header, at);
            }
        }
        loops
    }

    pub fn labelled(&self) -> impl Iterator<Item = (Label, Instr)> {
        (0..).map(Label).zip(self.instrs.iter().copied())
    }

    /// Visits the operands that `instr` reads, lists included. Those that it works on in place are left out.
    pub fn for_each_read(&self, mut instr: Instr, mut visit: impl FnMut(Src)) {
        instr.for_each_operand(|operand| match operand {
            Operand::Read(src) => visit(*src),
            Operand::ReadList(list) => self.srcs(*list).iter().copied().for_each(&mut visit),
            _ => {}
        });
    }

    /// Visits the registers that `instr` fills when it falls through.
    pub fn for_each_result(&self, mut instr: Instr, mut visit: impl FnMut(Reg)) {
        match instr {
            Instr::Intrinsic { op, .. } if !op.has_result() => {}
            Instr::LoadSuperMethod { callee, .. } => [callee, Reg(callee.0 + 1)].into_iter().for_each(visit),
            _ => instr.for_each_operand(|operand| match operand {
                Operand::Write(reg) => visit(*reg),
                Operand::WriteList(list) => self.targets(*list).for_each(&mut visit),
                _ => {}
            }),
        }
    }
}
