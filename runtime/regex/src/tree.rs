//! Reads a code list into a tree, checking every operand on the way.

use crate::case::Fold;
use crate::class::{Class, Item};
use crate::{InvalidCode, MAX_GROUPS, opcode as op};

/// Far deeper than `re._parser` can nest under the default recursion limit. It bounds native recursion.
const MAX_DEPTH: usize = 2000;

type Result<T> = std::result::Result<T, InvalidCode>;

pub struct Tree {
    pub body: Vec<Node>,
    pub groups: usize,
    /// No match has fewer characters.
    pub min_length: usize,
}

pub enum Node {
    Fail,
    Literal(u32),
    Class(Class),
    Anchor(Anchor),
    Mark(u32),
    Branch(Vec<Vec<Node>>),
    /// A repeat of one character.
    Run(Class, Bounds),
    Repeat(Vec<Node>, Bounds),
    Atomic(Vec<Node>),
    Look {
        body: Vec<Node>,
        behind: u32,
        negative: bool,
    },
    Backreference {
        group: u32,
        fold: Fold,
    },
    IfCaptured {
        group: u32,
        yes: Vec<Node>,
        no: Vec<Node>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Anchor {
    Start,
    LineStart,
    End,
    /// The end, or just before a final newline.
    LastLineEnd,
    LineEnd,
    Boundary {
        unicode: bool,
        negative: bool,
    },
}

#[derive(Clone, Copy)]
pub struct Bounds {
    pub min: u32,
    pub max: u32,
    pub greed: Greed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Greed {
    Greedy,
    Lazy,
    Possessive,
}

impl Tree {
    pub fn read(code: &[u32], groups: usize) -> Result<Self> {
        ensure(groups <= MAX_GROUPS)?;
        let mut reader = Reader { code, groups, depth: 0 };
        let mut min_length = 0;
        if code.first() == Some(&op::INFO) {
            reader.word()?;
            min_length = reader.block()?.take(2)?[1] as usize;
        }
        Ok(Self { body: reader.ending_in(op::SUCCESS)?.sequence()?, groups, min_length })
    }
}

/// Whether every match of `nodes` takes at least one character. May say no when unsure.
pub fn always_advances(nodes: &[Node]) -> bool {
    nodes.iter().any(|node| match node {
        Node::Fail | Node::Literal(_) | Node::Class(_) => true,
        Node::Branch(alternatives) => alternatives.iter().all(|nodes| always_advances(nodes)),
        Node::Run(_, bounds) => bounds.min > 0,
        Node::Repeat(body, bounds) => bounds.min > 0 && always_advances(body),
        Node::Atomic(body) => always_advances(body),
        _ => false,
    })
}

fn ensure(condition: bool) -> Result<()> {
    condition.then_some(()).ok_or(InvalidCode)
}

fn fold_of(opcode: u32) -> Fold {
    match opcode {
        op::GROUPREF_IGNORE..=op::NOT_LITERAL_IGNORE => Fold::Ascii,
        op::GROUPREF_LOC_IGNORE..=op::NOT_LITERAL_LOC_IGNORE => Fold::Locale,
        op::GROUPREF_UNI_IGNORE..=op::NOT_LITERAL_UNI_IGNORE => Fold::Unicode,
        _ => Fold::Exact,
    }
}

fn one_of(c: u32, fold: Fold) -> Class {
    Class::new(vec![Item::Range(c, c)], fold)
}

#[derive(Clone, Copy)]
struct Reader<'a> {
    code: &'a [u32],
    groups: usize,
    depth: usize,
}

impl<'a> Reader<'a> {
    fn take(&mut self, count: usize) -> Result<&'a [u32]> {
        self.code.split_off(..count).ok_or(InvalidCode)
    }

    fn word(&mut self) -> Result<u32> {
        Ok(self.take(1)?[0])
    }

    fn word_below(&mut self, limit: usize) -> Result<u32> {
        let word = self.word()?;
        ensure((word as usize) < limit).map(|()| word)
    }

    /// Splits off what a skip covers. The skip counts `counted` words that are already read.
    fn skipped(&mut self, skip: u32, counted: u32) -> Result<Self> {
        ensure(self.depth < MAX_DEPTH)?;
        let code = self.take(skip.checked_sub(counted).ok_or(InvalidCode)? as usize)?;
        Ok(Self { code, depth: self.depth + 1, ..*self })
    }

    fn block(&mut self) -> Result<Self> {
        let skip = self.word()?;
        self.skipped(skip, 1)
    }

    fn ending_in(mut self, opcode: u32) -> Result<Self> {
        ensure(self.code.split_off_last() == Some(&opcode)).map(|()| self)
    }

    fn sequence(mut self) -> Result<Vec<Node>> {
        let nodes = self.until_jump()?;
        ensure(self.code.is_empty()).map(|()| nodes)
    }

    fn until_jump(&mut self) -> Result<Vec<Node>> {
        let mut nodes = Vec::new();
        while !matches!(self.code, [] | [op::JUMP, _]) {
            nodes.push(self.node()?);
        }
        Ok(nodes)
    }

    fn node(&mut self) -> Result<Node> {
        let opcode = self.word()?;
        let fold = fold_of(opcode);
        Ok(match opcode {
            op::FAILURE => Node::Fail,
            op::LITERAL => Node::Literal(self.word()?),
            op::LITERAL_IGNORE | op::LITERAL_LOC_IGNORE | op::LITERAL_UNI_IGNORE => {
                Node::Class(one_of(self.word()?, fold))
            }
            op::NOT_LITERAL | op::NOT_LITERAL_IGNORE | op::NOT_LITERAL_LOC_IGNORE | op::NOT_LITERAL_UNI_IGNORE => {
                Node::Class(one_of(self.word()?, fold).inverted())
            }
            op::ANY => Node::Class(one_of(b'\n'.into(), fold).inverted()),
            op::ANY_ALL => Node::Class(Class::new(Vec::new(), fold).inverted()),
            op::IN | op::IN_IGNORE | op::IN_LOC_IGNORE | op::IN_UNI_IGNORE => {
                Node::Class(self.block()?.ending_in(op::FAILURE)?.class(fold)?)
            }
            op::AT => Node::Anchor(self.anchor()?),
            op::MARK => Node::Mark(self.word_below(2 * self.groups)?),
            op::BRANCH => self.branch()?,
            op::REPEAT_ONE => self.run(Greed::Greedy)?,
            op::MIN_REPEAT_ONE => self.run(Greed::Lazy)?,
            op::POSSESSIVE_REPEAT_ONE => self.run(Greed::Possessive)?,
            op::REPEAT | op::POSSESSIVE_REPEAT => self.repeat(opcode)?,
            op::ATOMIC_GROUP => Node::Atomic(self.block()?.ending_in(op::SUCCESS)?.sequence()?),
            op::ASSERT | op::ASSERT_NOT => {
                let mut block = self.block()?.ending_in(op::SUCCESS)?;
                Node::Look { behind: block.word()?, body: block.sequence()?, negative: opcode == op::ASSERT_NOT }
            }
            op::GROUPREF | op::GROUPREF_IGNORE | op::GROUPREF_LOC_IGNORE | op::GROUPREF_UNI_IGNORE => {
                Node::Backreference { group: self.word_below(self.groups)?, fold }
            }
            op::GROUPREF_EXISTS => self.conditional()?,
            _ => return Err(InvalidCode),
        })
    }

    fn anchor(&mut self) -> Result<Anchor> {
        Ok(match self.word()? {
            op::AT_BEGINNING | op::AT_BEGINNING_STRING => Anchor::Start,
            op::AT_BEGINNING_LINE => Anchor::LineStart,
            op::AT_END => Anchor::LastLineEnd,
            op::AT_END_LINE => Anchor::LineEnd,
            op::AT_END_STRING => Anchor::End,
            op::AT_BOUNDARY | op::AT_LOC_BOUNDARY => Anchor::Boundary { unicode: false, negative: false },
            op::AT_NON_BOUNDARY | op::AT_LOC_NON_BOUNDARY => Anchor::Boundary { unicode: false, negative: true },
            op::AT_UNI_BOUNDARY => Anchor::Boundary { unicode: true, negative: false },
            op::AT_UNI_NON_BOUNDARY => Anchor::Boundary { unicode: true, negative: true },
            _ => return Err(InvalidCode),
        })
    }

    fn branch(&mut self) -> Result<Node> {
        let mut alternatives = Vec::new();
        while let skip @ 1.. = self.word()? {
            let mut block = self.skipped(skip, 1)?;
            alternatives.push(block.until_jump()?);
            ensure(!block.code.is_empty())?;
        }
        ensure(!alternatives.is_empty()).map(|()| Node::Branch(alternatives))
    }

    fn bounds(&mut self, greed: Greed) -> Result<Bounds> {
        let (min, max) = (self.word()?, self.word()?);
        ensure(min <= max).map(|()| Bounds { min, max, greed })
    }

    fn run(&mut self, greed: Greed) -> Result<Node> {
        let mut block = self.block()?.ending_in(op::SUCCESS)?;
        let bounds = block.bounds(greed)?;
        let class = match block.node()? {
            Node::Literal(c) => one_of(c, Fold::Exact),
            Node::Class(class) => class,
            _ => return Err(InvalidCode),
        };
        ensure(block.code.is_empty()).map(|()| Node::Run(class, bounds))
    }

    fn repeat(&mut self, opcode: u32) -> Result<Node> {
        let mut block = self.block()?;
        let greed = match (opcode, self.word()?) {
            (op::REPEAT, op::MIN_UNTIL) => Greed::Lazy,
            (op::REPEAT, op::MAX_UNTIL) | (op::POSSESSIVE_REPEAT, op::SUCCESS) => Greed::Greedy,
            _ => return Err(InvalidCode),
        };
        let (bounds, body) = (block.bounds(greed)?, block.sequence()?);
        if opcode == op::REPEAT {
            return Ok(Node::Repeat(body, bounds));
        }
        // CPython does not go back into an earlier round of a possessive repeat, even to reach the minimum.
        Ok(Node::Atomic(vec![Node::Repeat(vec![Node::Atomic(body)], bounds)]))
    }

    fn conditional(&mut self) -> Result<Node> {
        let (group, skip) = (self.word_below(self.groups)?, self.word()?);
        let mut block = self.skipped(skip, 2)?;
        let yes = block.until_jump()?;
        let no = match *block.code {
            [_, skip] => self.skipped(skip, 1)?.sequence()?,
            _ => Vec::new(),
        };
        Ok(Node::IfCaptured { group, yes, no })
    }

    fn class(mut self, fold: Fold) -> Result<Class> {
        let mut class = Class::new(Vec::new(), fold);
        while !self.code.is_empty() {
            class.items.push(match self.word()? {
                op::NEGATE => {
                    class.negated = !class.negated;
                    continue;
                }
                op::LITERAL => self.word().map(|c| Item::Range(c, c))?,
                op::RANGE => Item::Range(self.word()?, self.word()?),
                op::RANGE_UNI_IGNORE => Item::FoldedRange(self.word()?, self.word()?),
                op::CATEGORY => Item::Category(self.word_below(op::CATEGORY_UNI_LINEBREAK as usize + 2)?),
                op::CHARSET => Item::Bitmap(self.take(8)?.into()),
                op::BIGCHARSET => self.big_bitmap()?,
                _ => return Err(InvalidCode),
            });
        }
        Ok(class)
    }

    /// Expands 256 one-byte indices into the 256-bit blocks that follow them.
    fn big_bitmap(&mut self) -> Result<Item> {
        let count = self.word()? as usize;
        let (indices, blocks) = (self.take(64)?, self.take(8 * count)?);
        let mut words = Vec::with_capacity(256 * 8);
        for index in indices.iter().flat_map(|word| word.to_ne_bytes()) {
            words.extend_from_slice(blocks.chunks(8).nth(index.into()).ok_or(InvalidCode)?);
        }
        Ok(Item::Bitmap(words.into()))
    }
}
