//! Translates a tree to instructions for one encoding.

use brevi_text::utf8;

use crate::class::{Class, Table};
use crate::instr::{Encoding, Instr, Pair, Pc, TableId, Translation, mark_register};
use crate::tree::{Bounds, Greed, Node, Tree, always_advances};
use crate::{MAX_REPEAT, lookahead, prefilter};

/// How many of the latest tables are searched for one to reuse, which keeps translation linear.
const TABLE_WINDOW: usize = 64;

pub fn translate(tree: &Tree, encoding: Encoding) -> Translation {
    let registers = mark_register(2 * tree.groups as u32);
    let mut translator = Translator { encoding, instrs: Vec::new(), tables: Vec::new(), registers };
    translator.sequence(&tree.body);
    translator.emit(Instr::Accept);
    let Translator { mut instrs, tables, registers, .. } = translator;
    let viable = lookahead::viable_bytes(&instrs, &tables);
    lookahead::possessify(&mut instrs, &tables, &viable);
    Translation {
        switches: lookahead::fill_switches(&mut instrs, &viable),
        prefilter: prefilter::choose(&instrs, &tables, &viable),
        leading_run: prefilter::leading_run(&instrs),
        instrs,
        viable,
        tables,
        registers,
    }
}

struct Translator {
    encoding: Encoding,
    instrs: Vec<Instr>,
    tables: Vec<Table>,
    registers: usize,
}

impl Translator {
    fn here(&self) -> Pc {
        self.instrs.len() as Pc
    }

    fn emit(&mut self, instr: Instr) -> Pc {
        self.instrs.push(instr);
        self.here() - 1
    }

    /// Holds a place for an instruction whose target is not yet known.
    fn reserve(&mut self) -> Pc {
        self.emit(Instr::Fail)
    }

    fn fill(&mut self, pc: Pc, instr: Instr) {
        self.instrs[pc as usize] = instr;
    }

    fn pair(&mut self) -> Pair {
        self.registers += 2;
        (self.registers - 2) as Pair
    }

    fn table(&mut self, class: &Class) -> TableId {
        let mut latest = (0..self.tables.len()).rev().take(TABLE_WINDOW);
        latest.find(|&id| self.tables[id].class == *class).unwrap_or_else(|| {
            self.tables.push(Table::new(class, self.encoding));
            self.tables.len() - 1
        }) as TableId
    }

    fn sequence(&mut self, nodes: &[Node]) {
        let mut after_literal = false;
        for node in nodes {
            match *node {
                Node::Fail => _ = self.emit(Instr::Fail),
                Node::Literal(c) => self.literal(c, after_literal),
                Node::Class(ref class) => {
                    let table = self.table(class);
                    self.emit(Instr::Class(table));
                }
                Node::Run(ref class, Bounds { min, max, greed }) => {
                    let table = self.table(class);
                    self.emit(Instr::Run {
                        greed: if min == max { Greed::Possessive } else { greed },
                        table,
                        min,
                        max,
                    });
                }
                Node::Anchor(anchor) => _ = self.emit(Instr::Anchor(anchor)),
                Node::Mark(mark) => _ = self.emit(Instr::Mark(mark)),
                Node::Backreference { group, fold } => _ = self.emit(Instr::Backreference { group, fold }),
                Node::Branch(ref alternatives) => self.branch(alternatives),
                Node::Repeat(ref body, bounds) => self.repeat(body, bounds),
                Node::Atomic(ref body) => {
                    let pair = self.pair();
                    self.emit(Instr::Enter { pair, resume: None });
                    self.sequence(body);
                    self.emit(Instr::Commit(pair));
                }
                Node::Look { ref body, behind, negative } => self.look(body, behind, negative),
                Node::IfCaptured { group, ref yes, ref no } => {
                    let test = self.reserve();
                    self.sequence(yes);
                    let jump = self.reserve();
                    self.sequence(no);
                    self.fill(test, Instr::IfCaptured { group, otherwise: jump + 1 });
                    self.fill(jump, Instr::Jump(self.here()));
                }
            }
            after_literal = matches!(node, Node::Literal(_));
        }
    }

    /// Only a literal that directly follows another may merge with it: nothing jumps between them.
    fn literal(&mut self, c: u32, mut merge: bool) {
        let mut buffer = [0; 4];
        let encoded = match self.encoding {
            Encoding::Bytes if c <= 0xFF => &[c as u8],
            Encoding::Utf8 if c <= utf8::MAX_CODE_POINT => utf8::encode(c, &mut buffer),
            _ => return self.instrs.push(Instr::Fail),
        };
        for &byte in encoded {
            match self.instrs.last_mut() {
                Some(Instr::Literal { length: length @ ..8, bytes }) if merge => {
                    bytes[usize::from(*length)] = byte;
                    *length += 1;
                }
                _ => _ = self.emit(Instr::Literal { length: 1, bytes: u64::from(byte).to_le_bytes() }),
            }
            merge = true;
        }
    }

    fn branch(&mut self, alternatives: &[Vec<Node>]) {
        let (last, others) = alternatives.split_last().expect("the reader refuses an empty branch");
        if others.len() > 1 {
            self.emit(Instr::Switch(0));
        }
        let mut jumps = Vec::new();
        for alternative in others {
            let split = self.reserve();
            self.sequence(alternative);
            jumps.push(self.reserve());
            self.fill(split, Instr::Split { first: split + 1, second: self.here() });
        }
        self.sequence(last);
        jumps.into_iter().for_each(|jump| self.fill(jump, Instr::Jump(self.here())));
    }

    fn repeat(&mut self, body: &[Node], Bounds { min, max, greed }: Bounds) {
        let choice = |round, exit| match greed {
            Greed::Lazy => Instr::Split { first: exit, second: round },
            _ => Instr::Split { first: round, second: exit },
        };
        // With no limit to reach and no empty round to detect, nothing needs counting.
        let loops_freely = max == MAX_REPEAT && min <= 1 && always_advances(body);
        if loops_freely || (min, max) == (0, 1) {
            let entry = (min == 0).then(|| self.reserve());
            let round = self.here();
            self.sequence(body);
            if loops_freely {
                self.emit(choice(round, self.here() + 1));
            }
            if let Some(entry) = entry {
                self.fill(entry, choice(round, self.here()));
            }
            return;
        }
        let pair = self.pair();
        self.emit(Instr::StartCount(pair));
        let (head, split, round) = (self.reserve(), self.reserve(), self.emit(Instr::CountRound(pair)));
        self.sequence(body);
        self.emit(Instr::Jump(head));
        self.fill(head, Instr::CheckCount { pair, min, max, exit: self.here() });
        self.fill(split, choice(round, self.here()));
    }

    fn look(&mut self, body: &[Node], behind: u32, negative: bool) {
        let (pair, enter) = (self.pair(), self.reserve());
        let split = negative.then(|| self.reserve());
        if behind > 0 {
            self.emit(Instr::Back(behind));
        }
        self.sequence(body);
        self.emit(Instr::Commit(pair));
        self.emit(if negative { Instr::Fail } else { Instr::Rewind(pair) });
        self.fill(enter, Instr::Enter { pair, resume: Some(self.here()) });
        if let Some(split) = split {
            self.fill(split, Instr::Split { first: split + 1, second: self.here() });
        }
    }
}
