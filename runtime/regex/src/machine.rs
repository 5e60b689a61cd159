//! The backtracking machine.
//!
//! One heap stack holds both the choices left to try and the register values to put back on the way to them.

use std::ops::Range;

use brevi_text::utf8;

use crate::byte_set::END;
use crate::case::Fold;
use crate::class::{Table, is_word};
use crate::instr::{Instr, LAST_INDEX, Pair, Pc, Translation, UNSET, mark_register};
use crate::tree::{Anchor, Greed};
use crate::{MAX_REPEAT, Mode, captured};

/// A stack that one long match grew past this many frames is not kept for the next.
const KEPT_FRAMES: usize = 1 << 16;

/// Working memory, reusable across calls and programs.
#[derive(Default)]
pub struct Scratch {
    registers: Vec<usize>,
    stack: Vec<Frame>,
}

impl Scratch {
    pub const fn new() -> Self {
        Self { registers: Vec::new(), stack: Vec::new() }
    }

    #[inline]
    pub(crate) fn registers(&self) -> &[usize] {
        &self.registers
    }
}

#[derive(Clone, Copy)]
enum Frame {
    Resume {
        pc: Pc,
        at: usize,
    },
    /// The greedy run at `pc` ended at `at`, and may end as early as `floor`.
    Shorten {
        pc: Pc,
        at: usize,
        floor: usize,
    },
    /// The lazy run at `pc` ended at `at`, and may take `spare` more characters.
    Lengthen {
        pc: Pc,
        at: usize,
        spare: usize,
    },
    RestoreMark {
        mark: u32,
        position: usize,
        last_index: usize,
    },
    RestoreCount {
        pair: Pair,
        count: usize,
        round_start: usize,
    },
}

pub(crate) struct Machine<'a, const UTF8: bool> {
    code: &'a Translation,
    /// The subject, cut off at `endpos`.
    text: &'a [u8],
    mode: Mode,
    empty_refused_at: Option<usize>,
    registers: &'a mut [usize],
    stack: &'a mut Vec<Frame>,
}

impl<'a, const UTF8: bool> Machine<'a, UTF8> {
    #[inline]
    pub fn new(
        code: &'a Translation,
        text: &'a [u8],
        mode: Mode,
        empty_refused_at: Option<usize>,
        scratch: &'a mut Scratch,
    ) -> Self {
        if scratch.registers.len() < code.registers {
            scratch.registers.resize(code.registers, UNSET);
        }
        let registers = &mut scratch.registers[..code.registers];
        Self { code, text, mode, empty_refused_at, registers, stack: &mut scratch.stack }
    }

    pub fn find(mut self, mut start: usize) -> Option<Range<usize>> {
        let searching = self.mode == Mode::Search;
        let found = loop {
            if searching {
                let Some(candidate) = self.code.prefilter.next(self.text, start) else { break None };
                start = candidate;
            }
            if self.is_viable(0, start) {
                if let Some(end) = self.attempt(start) {
                    break Some(start..end);
                }
                if let Some(table) = self.code.leading_run.filter(|_| searching) {
                    start = self.code.tables[table as usize].scan::<UTF8>(self.text, start, usize::MAX);
                }
            }
            if !searching {
                break None;
            }
            start += 1;
        };
        self.stack.clear();
        self.stack.shrink_to(KEPT_FRAMES);
        found
    }

    /// Matches from `at`, and returns the end. On failure the stack is left empty.
    #[inline(always)]
    fn attempt(&mut self, mut at: usize) -> Option<usize> {
        match self.registers {
            [last_index] => *last_index = UNSET,
            _ => self.registers.fill(UNSET),
        }
        let mut pc = 0;
        loop {
            let instr = &self.code.instrs[pc as usize];
            if let Instr::Accept = instr
                && self.empty_refused_at != Some(at)
                && (self.mode != Mode::FullMatch || at == self.text.len())
            {
                return Some(at);
            }
            (pc, at) = match self.step(instr, pc, at) {
                Some(next) => next,
                None => self.backtrack()?,
            };
        }
    }

    /// Runs one instruction, and returns the next with its position.
    #[inline(always)]
    fn step(&mut self, instr: &Instr, pc: Pc, mut at: usize) -> Option<(Pc, usize)> {
        let (code, text) = (self.code, self.text);
        match *instr {
            Instr::Accept | Instr::Fail => return None,
            Instr::Literal { length, ref bytes } => {
                let length = usize::from(length);
                let equal = match text[at..].first_chunk() {
                    Some(next) => (u64::from_le_bytes(*next) ^ u64::from_le_bytes(*bytes)) << (64 - 8 * length) == 0,
                    None => text.get(at..at + length)?.iter().zip(bytes).all(|(left, right)| left == right),
                };
                at = equal.then_some(at + length)?;
            }
            Instr::Class(table) => at = code.tables[table as usize].step::<UTF8>(text, at)?,
            Instr::Run { greed, table, min, max } => {
                let table = &code.tables[table as usize];
                let floor = table.step_exactly::<UTF8>(text, at, min)?;
                let spare = if max == MAX_REPEAT { usize::MAX } else { (max - min) as usize };
                at = match greed {
                    Greed::Possessive => table.scan::<UTF8>(text, floor, spare),
                    Greed::Greedy => self.end_greedy(pc, table.scan::<UTF8>(text, floor, spare), floor)?,
                    Greed::Lazy => self.end_lazy(pc, table, floor, spare)?,
                };
            }
            Instr::Anchor(anchor) => self.is_at(anchor, at).then_some(())?,
            Instr::Mark(mark) => {
                let position = std::mem::replace(&mut self.registers[mark_register(mark)], at);
                self.log(Frame::RestoreMark { mark, position, last_index: self.registers[LAST_INDEX] });
                if mark % 2 == 1 {
                    self.registers[LAST_INDEX] = mark as usize / 2 + 1;
                }
            }
            Instr::Backreference { group, fold } => at = self.repeat_capture(group, fold, at)?,
            Instr::IfCaptured { group, otherwise } => {
                return Some((if captured(self.registers, group).is_some() { pc + 1 } else { otherwise }, at));
            }
            Instr::Jump(target) => return Some((target, at)),
            Instr::Split { first, second } => {
                let next = self.peek(at);
                let second_viable = code.viable[second as usize].contains(next);
                if !code.viable[first as usize].contains(next) {
                    return second_viable.then_some((second, at));
                }
                if second_viable {
                    self.stack.push(Frame::Resume { pc: second, at });
                }
                return Some((first, at));
            }
            Instr::Switch(switch) => return Some((code.switches[switch as usize][self.peek(at)], at)),
            Instr::StartCount(pair) => self.set_count(pair, 0, UNSET),
            Instr::CheckCount { pair, min, max, exit } => {
                let (count, round_start) = self.pair(pair);
                if count < min as usize {
                    self.set_count(pair, count + 1, round_start);
                    return Some((pc + 3, at));
                }
                if round_start == at || max != MAX_REPEAT && count >= max as usize {
                    return Some((exit, at));
                }
            }
            Instr::CountRound(pair) => self.set_count(pair, self.pair(pair).0 + 1, at),
            // No choice made inside survives the `Commit`, so the old values are never needed again.
            Instr::Enter { pair, .. } => self.set_pair(pair, self.stack.len(), at),
            Instr::Commit(pair) => self.commit(self.pair(pair).0),
            Instr::Rewind(pair) => at = self.pair(pair).1,
            Instr::Back(count) if UTF8 => {
                at = (0..count).try_fold(at, |at, _| (at > 0).then(|| utf8::previous(text, at)))?
            }
            Instr::Back(count) => at = at.checked_sub(count as usize)?,
        }
        Some((pc + 1, at))
    }

    /// Unwinds to the latest choice that has something left to try.
    #[inline(always)]
    fn backtrack(&mut self) -> Option<(Pc, usize)> {
        loop {
            match self.stack.pop()? {
                Frame::Resume { pc, at } => return Some((pc, at)),
                Frame::Shorten { pc, at, floor } => {
                    if let Some(end) = self.end_greedy(pc, at - 1, floor) {
                        return Some((pc + 1, end));
                    }
                }
                Frame::Lengthen { pc, at, spare } => {
                    let Instr::Run { table, .. } = self.code.instrs[pc as usize] else { unreachable!("not a run") };
                    let table = &self.code.tables[table as usize];
                    if let Some(end) =
                        table.step::<UTF8>(self.text, at).and_then(|at| self.end_lazy(pc, table, at, spare - 1))
                    {
                        return Some((pc + 1, end));
                    }
                }
                Frame::RestoreMark { mark, position, last_index } => {
                    self.registers[mark_register(mark)] = position;
                    self.registers[LAST_INDEX] = last_index;
                }
                Frame::RestoreCount { pair, count, round_start } => self.set_pair(pair, count, round_start),
            }
        }
    }

    /// The last viable end, from `at` down to `floor`, for the run at `pc`.
    #[inline(always)]
    fn end_greedy(&mut self, pc: Pc, mut at: usize, floor: usize) -> Option<usize> {
        while !self.is_viable(pc + 1, at) {
            at = (at > floor).then(|| at - 1)?;
        }
        if at > floor {
            self.stack.push(Frame::Shorten { pc, at, floor });
        }
        Some(at)
    }

    /// The first viable end, from `at` on, for the run at `pc`.
    #[inline(always)]
    fn end_lazy(&mut self, pc: Pc, table: &Table, mut at: usize, mut spare: usize) -> Option<usize> {
        while !self.is_viable(pc + 1, at) {
            spare = spare.checked_sub(1)?;
            at = table.step::<UTF8>(self.text, at)?;
        }
        if spare > 0 {
            self.stack.push(Frame::Lengthen { pc, at, spare });
        }
        Some(at)
    }

    #[inline(always)]
    fn peek(&self, at: usize) -> usize {
        self.text.get(at).map_or(END, |&byte| byte.into())
    }

    /// Whether `at` is between characters, and the instruction at `pc` could succeed there.
    #[inline(always)]
    fn is_viable(&self, pc: Pc, at: usize) -> bool {
        let next = self.peek(at);
        self.code.viable[pc as usize].contains(next) && !(UTF8 && utf8::is_continuation(next as u8))
    }

    /// Records how to undo a change, unless there is no choice to go back to.
    #[inline(always)]
    fn log(&mut self, undo: Frame) {
        if !self.stack.is_empty() {
            self.stack.push(undo);
        }
    }

    #[inline(always)]
    fn pair(&self, pair: Pair) -> (usize, usize) {
        (self.registers[pair as usize], self.registers[pair as usize + 1])
    }

    #[inline(always)]
    fn set_pair(&mut self, pair: Pair, first: usize, second: usize) {
        (self.registers[pair as usize], self.registers[pair as usize + 1]) = (first, second);
    }

    #[inline(always)]
    fn set_count(&mut self, pair: Pair, new_count: usize, new_round_start: usize) {
        let (count, round_start) = self.pair(pair);
        self.log(Frame::RestoreCount { pair, count, round_start });
        self.set_pair(pair, new_count, new_round_start);
    }

    /// Drops the frames above `height`, but for the marks that an older choice will need put back.
    #[inline(always)]
    fn commit(&mut self, height: usize) {
        let mut kept = height;
        for index in height..self.stack.len() {
            if height > 0 && matches!(self.stack[index], Frame::RestoreMark { .. }) {
                self.stack[kept] = self.stack[index];
                kept += 1;
            }
        }
        self.stack.truncate(kept);
    }

    #[inline(always)]
    fn is_at(&self, anchor: Anchor, at: usize) -> bool {
        let text = self.text;
        match anchor {
            Anchor::Start => at == 0,
            Anchor::LineStart => at == 0 || text[at - 1] == b'\n',
            Anchor::End => at == text.len(),
            Anchor::LastLineEnd => matches!(text[at..], [] | [b'\n']),
            Anchor::LineEnd => matches!(text[at..], [] | [b'\n', ..]),
            Anchor::Boundary { unicode, negative } => {
                let is_word_at = |at| {
                    let c = Self::decode(text, at).0;
                    (unicode || c < 0x80) && is_word(c)
                };
                let before = at > 0 && is_word_at(if UTF8 { utf8::previous(text, at) } else { at - 1 });
                let after = at < text.len() && is_word_at(at);
                // In CPython 3.11 not even `\B` matches an empty subject.
                !text.is_empty() && (before != after) != negative
            }
        }
    }

    #[inline(always)]
    fn repeat_capture(&self, group: u32, fold: Fold, mut at: usize) -> Option<usize> {
        let (text, mut capture) = (self.text, captured(self.registers, group)?);
        if fold == Fold::Exact {
            return text[at..].starts_with(&text[capture.clone()]).then_some(at + capture.len());
        }
        while !capture.is_empty() {
            text.get(at)?;
            let ((wanted, wanted_length), (found, length)) =
                (Self::decode(text, capture.start), Self::decode(text, at));
            at = (fold.lower(wanted) == fold.lower(found)).then_some(at + length)?;
            capture.start += wanted_length;
        }
        Some(at)
    }

    #[inline(always)]
    fn decode(text: &[u8], at: usize) -> (u32, usize) {
        if UTF8 { utf8::decode(text, at) } else { (text[at].into(), 1) }
    }
}
