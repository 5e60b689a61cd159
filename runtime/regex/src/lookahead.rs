//! Works out which next bytes are viable at each instruction, and uses that to remove choices.
//!
//! Invariant: from an instruction whose set lacks the next byte, no path reaches `Accept` or a `Commit`. Skipping it
//! is therefore the same as trying it.

use crate::byte_set::{ByteSet, END};
use crate::class::Table;
use crate::instr::{Instr, Pc};
use crate::tree::{Anchor, Greed};

pub fn viable_bytes(instrs: &[Instr], tables: &[Table]) -> Vec<ByteSet> {
    let mut viable = vec![ByteSet::EMPTY; instrs.len()];
    loop {
        let mut changed = false;
        for (pc, instr) in instrs.iter().enumerate().rev() {
            let at = |target: Pc| viable[target as usize];
            let next = || viable[pc + 1];
            let set = match *instr {
                Instr::Fail => ByteSet::EMPTY,
                Instr::Accept | Instr::Commit(_) | Instr::Rewind(_) | Instr::Back(_) => ByteSet::ALL,
                Instr::Backreference { .. } => ByteSet::ALL,
                Instr::Literal { bytes, .. } => ByteSet::of([bytes[0].into()]),
                Instr::Class(table) | Instr::Run { table, min: 1.., .. } => tables[table as usize].first,
                Instr::Run { table, .. } => tables[table as usize].first | next(),
                Instr::Anchor(Anchor::End) => ByteSet::of([END]) & next(),
                Instr::Anchor(Anchor::LineEnd | Anchor::LastLineEnd) => ByteSet::of([END, b'\n'.into()]) & next(),
                Instr::Jump(target) => at(target),
                Instr::Split { first, second } => at(first) | at(second),
                Instr::IfCaptured { otherwise, .. } => next() | at(otherwise),
                Instr::Enter { resume: Some(resume), .. } => next() & at(resume),
                Instr::StartCount(_) if matches!(instrs[pc + 1], Instr::CheckCount { min: 1.., .. }) => viable[pc + 3],
                Instr::Anchor(_) | Instr::Mark(_) | Instr::Switch(_) | Instr::Enter { .. } => next(),
                Instr::StartCount(_) | Instr::CheckCount { .. } | Instr::CountRound(_) => next(),
            };
            changed |= set != viable[pc];
            viable[pc] = set;
        }
        if !changed {
            return viable;
        }
    }
}

/// A run that cannot be followed by one of its own characters has only one place to end.
pub fn possessify(instrs: &mut [Instr], tables: &[Table], viable: &[ByteSet]) {
    for (pc, instr) in instrs.iter_mut().enumerate() {
        if let Instr::Run { greed, table, .. } = instr
            && tables[*table as usize].first & viable[pc + 1] == ByteSet::EMPTY
        {
            *greed = Greed::Possessive;
        }
    }
}

/// Builds the jump table of each `Switch` from the chain of `Split`s after it.
pub fn fill_switches(instrs: &mut [Instr], viable: &[ByteSet]) -> Vec<[Pc; 257]> {
    let mut switches = Vec::new();
    for pc in 0..instrs.len() {
        let Instr::Switch(_) = instrs[pc] else { continue };
        let (mut targets, mut open, mut link) = ([0; 257], ByteSet::ALL, pc as Pc + 1);
        while let Instr::Split { first, second } = instrs[link as usize]
            && link < first.min(second)
        {
            for next in (open & viable[first as usize]).members() {
                targets[next] = if viable[second as usize].contains(next) { link } else { first };
            }
            (open, link) = (open.without(viable[first as usize]), second);
        }
        open.members().for_each(|next| targets[next] = link);
        instrs[pc] = Instr::Switch(switches.len() as u32);
        switches.push(targets);
    }
    switches
}
