//! A compiled function, class body or module.

use std::rc::Rc;

use num_bigint::BigInt;
use serde::{Deserialize, Serialize};

use crate::cache::LazyBody;
use crate::{CellSlot, Instr, Label, Reg, Src, Srcs, Targets};

/// What is needed to make a function. The [`Body`] is needed only to run it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'static"))]
pub struct Code {
    pub name: Box<str>,
    pub qualname: Box<str>,
    pub first_line: u32,
    pub flags: CodeFlags,
    pub signature: Signature,
    /// A function's docstring, as a [`Constant::Str`].
    pub doc: Option<Constant>,
    /// For each free variable, where the enclosing frame keeps its cell.
    pub captures: Box<[CellSlot]>,
    body: Rc<LazyBody>,
}

impl Code {
    /// Code with no parameters, flags or captures. Set the public fields for anything more.
    pub fn new(name: &str, body: Body) -> Code {
        Code {
            name: name.into(),
            qualname: name.into(),
            first_line: 1,
            flags: CodeFlags::default(),
            signature: Signature::default(),
            doc: None,
            captures: Box::default(),
            body: Rc::new(body.into()),
        }
    }

    pub fn with_body(self, body: Body) -> Code {
        Code { body: Rc::new(body.into()), ..self }
    }

    /// For code that comes from [`decode`](crate::decode), the first call decodes the body.
    #[inline]
    pub fn body(&self) -> &Body {
        self.body.get()
    }

    /// How many registers a call fills, `*args` and `**kwargs` included.
    pub fn parameter_count(&self) -> usize {
        usize::from(self.signature.positional)
            + usize::from(self.signature.keyword_only)
            + usize::from(self.flags.any(CodeFlags::VARARGS))
            + usize::from(self.flags.any(CodeFlags::VARKEYWORDS))
    }
}

/// CPython's `co_flags`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct CodeFlags(pub u32);

impl CodeFlags {
    /// Locals live in registers, not in a namespace: set for everything but modules and class bodies.
    pub const OPTIMIZED: u32 = 0x1;
    pub const NEW_LOCALS: u32 = 0x2;
    pub const VARARGS: u32 = 0x4;
    pub const VARKEYWORDS: u32 = 0x8;
    pub const NESTED: u32 = 0x10;
    pub const GENERATOR: u32 = 0x20;
    pub const COROUTINE: u32 = 0x80;
    pub const ITERABLE_COROUTINE: u32 = 0x100;
    pub const ASYNC_GENERATOR: u32 = 0x200;
    pub const FUTURE_ANNOTATIONS: u32 = 0x100_0000;
    /// Any of the kinds whose call makes an object that runs the body later.
    pub const RESUMABLE: u32 = Self::GENERATOR | Self::COROUTINE | Self::ASYNC_GENERATOR;

    #[inline]
    pub fn any(self, bits: u32) -> bool {
        self.0 & bits != 0
    }
}

/// Parameters fill the first registers in this order: positional, keyword-only, `*args`, `**kwargs`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Signature {
    /// Includes the positional-only ones.
    pub positional: u16,
    pub positional_only: u16,
    pub keyword_only: u16,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'static"))]
pub struct Body {
    pub instrs: Vec<Instr>,
    /// One for each instruction.
    pub spans: Vec<Span>,
    /// Operand lists, each after an entry whose raw value is its length.
    pub lists: Vec<Src>,
    /// Sorted and disjoint.
    pub handlers: Vec<Handler>,
    pub constants: Vec<Constant>,
    pub names: Vec<Box<str>>,
    pub locals: Vec<Local>,
    pub free_names: Vec<Box<str>>,
    pub children: Vec<Rc<Code>>,
    pub temporaries: u16,
    /// How many of the first constants are copied into the last registers when a frame starts.
    pub constant_registers: u16,
}

impl Body {
    /// Stores an operand list, for use as [`Srcs`] or [`Targets`].
    pub fn push_list(&mut self, list: &[Src]) -> u32 {
        let start = self.lists.len() as u32;
        self.lists.push(Src(u16::try_from(list.len()).expect("a list is shorter than the register file")));
        self.lists.extend(list);
        start
    }

    #[inline(always)]
    pub fn srcs(&self, list: Srcs) -> &[Src] {
        let start = list.0 as usize;
        &self.lists[start + 1..][..self.lists[start].0.into()]
    }

    pub fn srcs_mut(&mut self, list: Srcs) -> &mut [Src] {
        let length = self.srcs(list).len();
        &mut self.lists[list.0 as usize + 1..][..length]
    }

    #[inline(always)]
    pub fn targets(&self, list: Targets) -> impl ExactSizeIterator<Item = Reg> + DoubleEndedIterator + Clone {
        self.srcs(Srcs(list.0)).iter().map(|src| src.reg())
    }

    /// The locals and temporaries, which own their values.
    pub fn owning_registers(&self) -> usize {
        self.locals.len() + usize::from(self.temporaries)
    }

    pub fn handler_at(&self, at: Label) -> Option<&Handler> {
        self.handlers.get(self.handlers.partition_point(|handler| handler.end <= at)).filter(|h| h.start <= at)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Local {
    pub name: Box<str>,
    /// Whether the register holds a cell, because an inner scope shares the variable.
    pub is_cell: bool,
}

/// An exception in `start..end` clears every temporary from `exception` up, lands in `exception`, and jumps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Handler {
    pub start: Label,
    pub end: Label,
    pub target: Label,
    pub exception: Reg,
}

/// The source that a traceback underlines. Lines count from 1, and columns are UTF-8 offsets from 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Span {
    pub line: u32,
    pub end_line: u32,
    pub column: u32,
    pub end_column: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Constant {
    None,
    Ellipsis,
    Bool(bool),
    Int(i64),
    BigInt(BigInt),
    Float(f64),
    Complex(f64, f64),
    /// UTF-8, in which a lone surrogate is encoded like any other code point.
    Str(#[serde(with = "serde_bytes")] Box<[u8]>),
    Bytes(#[serde(with = "serde_bytes")] Box<[u8]>),
    Tuple(Box<[Constant]>),
    /// The items in source order. For CPython's order, insert them one by one into a set, and then insert that set's
    /// items one by one into a second.
    FrozenSet(Box<[Constant]>),
}
