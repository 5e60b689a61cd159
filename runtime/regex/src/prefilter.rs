//! Skips to the positions at which a match could start.

use memchr::memmem::Finder;

use crate::MAX_REPEAT;
use crate::byte_set::{ByteSet, END};
use crate::class::Table;
use crate::instr::{Instr, TableId};
use crate::tree::Anchor;

/// How many leading bytes of a match are looked at: one for each bit of a `Window` mask.
const WINDOW: usize = u8::BITS as usize;

pub enum Prefilter {
    Anywhere,
    SubjectStart,
    LineStart,
    Prefix(Box<Finder<'static>>),
    /// Every match has `byte` at `offset`.
    Byte {
        byte: u8,
        offset: usize,
    },
    /// A shift-or scan: bit `i` of a byte's mask is clear if the byte can be at offset `i` of a match.
    Window {
        masks: Box<[u8; 256]>,
        length: usize,
    },
}

impl Prefilter {
    /// The first candidate at or after `from`. It may lie inside a character.
    #[inline(always)]
    pub fn next(&self, text: &[u8], from: usize) -> Option<usize> {
        let rest = text.get(from..)?;
        let distance = match self {
            Self::Anywhere => 0,
            Self::SubjectStart | Self::LineStart if from == 0 => 0,
            Self::SubjectStart => return None,
            Self::LineStart => memchr::memchr(b'\n', &text[from - 1..])?,
            Self::Prefix(finder) => finder.find(rest)?,
            Self::Byte { byte, offset } => memchr::memchr(*byte, rest.get(*offset..)?)?,
            Self::Window { masks, length } => {
                let (mut state, last) = (u32::MAX, 1 << (length - 1));
                let end = rest.iter().position(|&byte| {
                    state = state << 1 | u32::from(masks[usize::from(byte)]);
                    state & last == 0
                });
                end? + 1 - length
            }
        };
        Some(from + distance)
    }
}

fn without_marks(instrs: &[Instr]) -> impl Iterator<Item = &Instr> {
    instrs.iter().filter(|instr| !matches!(instr, Instr::Mark(_)))
}

pub fn choose(instrs: &[Instr], tables: &[Table], viable: &[ByteSet]) -> Prefilter {
    match without_marks(instrs).next() {
        Some(Instr::Anchor(Anchor::Start)) => return Prefilter::SubjectStart,
        Some(Instr::Anchor(Anchor::LineStart)) => return Prefilter::LineStart,
        _ => {}
    }
    let mut prefix = Vec::new();
    for instr in without_marks(instrs).filter(|instr| !matches!(instr, Instr::Anchor(_))) {
        let Instr::Literal { length, bytes } = instr else { break };
        prefix.extend_from_slice(&bytes[..usize::from(*length)]);
    }
    if prefix.len() >= 3 {
        return Prefilter::Prefix(Box::new(Finder::new(&prefix).into_owned()));
    }
    let mut window = leading_bytes(instrs, tables);
    match window.first_mut() {
        Some(first) => *first = *first & viable[0],
        None if viable[0].contains(END) => return Prefilter::Anywhere,
        None => window.push(viable[0]),
    }
    // Stopping at each of a common byte costs more than the window's steady scan.
    let is_rare = |byte: &u8| window.len() == 1 || byte.is_ascii_punctuation() || byte.is_ascii_control();
    if let Some((offset, byte)) =
        window.iter().enumerate().find_map(|(at, set)| Some((at, set.single().filter(is_rare)?)))
    {
        return Prefilter::Byte { byte, offset };
    }
    let mut masks = Box::new([u8::MAX; 256]);
    for (offset, set) in window.iter().enumerate() {
        set.members().for_each(|byte| masks[byte] &= !(1 << offset));
    }
    Prefilter::Window { masks, length: window.len() }
}

/// The bytes possible at each offset of a match, for as many offsets as every match is known to have.
fn leading_bytes(instrs: &[Instr], tables: &[Table]) -> Vec<ByteSet> {
    let mut window = vec![ByteSet::EMPTY; WINDOW];
    let mut visited = vec![0u8; instrs.len()];
    let mut pending = vec![(0, 0)];
    while let Some((pc, offset)) = pending.pop() {
        if offset >= window.len() || visited[pc] >> offset & 1 != 0 {
            continue;
        }
        visited[pc] |= 1 << offset;
        let (table, min, max) = match instrs[pc] {
            Instr::Class(table) => (&tables[table as usize], 1, 1),
            Instr::Run { table, min, max, .. } => (&tables[table as usize], min as usize, max as usize),
            Instr::Literal { length, bytes } => {
                for (set, &byte) in window[offset..].iter_mut().zip(&bytes[..length.into()]) {
                    *set = *set | ByteSet::of([byte.into()]);
                }
                pending.push((pc + 1, offset + usize::from(length)));
                continue;
            }
            other => {
                let mut follow = |target: usize| pending.push((target, offset));
                match other {
                    Instr::Fail => {}
                    Instr::Accept | Instr::Backreference { .. } => window.truncate(offset),
                    Instr::Jump(target) | Instr::Enter { resume: Some(target), .. } => follow(target as usize),
                    Instr::Split { first, second } => [first as usize, second as usize].into_iter().for_each(follow),
                    Instr::IfCaptured { otherwise, .. } => [pc + 1, otherwise as usize].into_iter().for_each(follow),
                    _ => follow(pc + 1),
                }
                continue;
            }
        };
        if !table.is_narrow() {
            window.truncate(offset + 1);
        }
        window[offset..].iter_mut().take(max).for_each(|set| *set = *set | table.first);
        pending.extend((min..=max.min(WINDOW)).map(|count| (pc + 1, offset + count)));
    }
    window
}

/// See `Translation::leading_run`. A later start would try a subset of the same ends, differing only in its marks.
pub fn leading_run(instrs: &[Instr]) -> Option<TableId> {
    let Some(&Instr::Run { table, max: MAX_REPEAT, .. }) = without_marks(instrs).next() else { return None };
    let reads_marks = |instr: &Instr| matches!(instr, Instr::Backreference { .. } | Instr::IfCaptured { .. });
    (!instrs.iter().any(reads_marks)).then_some(table)
}
