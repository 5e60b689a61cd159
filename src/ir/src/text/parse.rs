//! Reads the text form. Whether the result is well formed is left to the verifier.

use std::fmt;
use std::str::FromStr;

use cranelift_entity::EntityRef;

use crate::{
    BinaryOp, Block, BlockData, Call, CheckedOp, Edge, Effects, Exit, FloatCondition, Function, IntCondition, Op,
    Place, Region, Regions, State, Terminator, Type, UnaryOp, Value, ValueData, Width,
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParseError {
    pub line: usize,
    pub message: String,
}

impl fmt::Display for ParseError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}: {}", self.line, self.message)
    }
}

impl std::error::Error for ParseError {}

type Result<T> = std::result::Result<T, ParseError>;

/// Entities are numbered below this, which bounds the tables that a short text can ask for.
const MAX_ENTITIES: usize = 1 << 22;

pub fn parse(text: &str) -> Result<Function> {
    let lines = (1..).zip(text.trim_start_matches('\u{feff}').lines());
    let tokens: Vec<_> = lines.flat_map(|(number, line)| tokenize(line).map(move |token| (number, token))).collect();
    let mut function = Function::new(String::new(), Type::I64);
    // Numbered values get their places first, so that floating and unnamed ones come after them.
    for _ in 0..=tokens.iter().filter_map(|(_, token)| entity_number(token, "v")).max().unwrap_or(0) {
        function.values.push(ValueData { op: Op::Param, ty: None });
    }
    let mut parser = Parser { tokens, position: 0, function };
    parser.function()?;
    Ok(parser.function)
}

fn tokenize(mut rest: &str) -> impl Iterator<Item = &str> {
    const PUNCTUATION: &str = "()[]{},:=";
    std::iter::from_fn(move || {
        rest = rest.trim_start();
        let length = match rest.chars().next()? {
            ';' => return None,
            '"' => {
                let mut strings = serde_json::Deserializer::from_str(rest).into_iter::<String>();
                if let Some(Ok(_)) = strings.next() { strings.byte_offset() } else { rest.len() }
            }
            first if PUNCTUATION.contains(first) => 1,
            _ => rest.find(|c: char| c.is_whitespace() || c == ';' || PUNCTUATION.contains(c)).unwrap_or(rest.len()),
        };
        let token;
        (token, rest) = rest.split_at(length);
        Some(token)
    })
}

fn suffix<T: FromStr>(token: &str, prefix: &str) -> Option<T> {
    token.strip_prefix(prefix)?.parse().ok()
}

fn entity_number(token: &str, prefix: &str) -> Option<usize> {
    suffix(token, prefix).filter(|&number| number < MAX_ENTITIES)
}

struct Parser<'a> {
    tokens: Vec<(usize, &'a str)>,
    position: usize,
    function: Function,
}

impl<'a> Parser<'a> {
    fn function(&mut self) -> Result<()> {
        self.expect("function")?;
        self.function.name = self.string()?;
        self.expect("->")?;
        self.function.result = self.ty()?;
        if self.eat("scratch") {
            self.function.scratch_words = self.number()?;
        }
        if self.eat("record") {
            self.function.record_words = self.number()?;
        }
        self.expect("{")?;
        while self.comment_or_state()? {}
        while !self.eat("}") {
            self.block()?;
        }
        self.token("the end", |token| token.is_empty().then_some(()))
    }

    fn comment_or_state(&mut self) -> Result<bool> {
        if let Some(index) = self.accept(|token| suffix(token, "link")) {
            let name = self.string()?;
            self.function.link_names.insert(index, name);
        } else if let Ok(state) = self.state() {
            while !self.function.states.is_valid(state) {
                self.function.states.push(Vec::new());
            }
            self.expect("=")?;
            self.function.states[state] = self.list("[", "]", Self::operand)?;
            if let Ok(name) = self.string() {
                self.function.state_names.insert(state, name);
            }
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    fn block(&mut self) -> Result<()> {
        let block = self.block_name()?;
        let mut data = BlockData::default();
        if self.peek() == "(" {
            data.params = self.list("(", ")", Self::definition)?;
        }
        data.cold = self.eat("cold");
        self.expect(":")?;
        while data.terminator.is_open() && self.peek() != "}" && entity_number(self.peek(), "b").is_none() {
            match self.terminator()? {
                Some(terminator) => data.terminator = terminator,
                None => data.body.push(self.instruction()?),
            }
        }
        self.function.blocks[block] = data;
        Ok(())
    }

    fn definition(&mut self) -> Result<Value> {
        let value = Value::new(self.token("a value", |token| entity_number(token, "v"))?);
        self.expect(":")?;
        self.function.values[value].ty = Some(self.ty()?);
        Ok(value)
    }

    fn instruction(&mut self) -> Result<Value> {
        let value = if self.peek().starts_with('v') {
            let value = self.definition()?;
            self.expect("=")?;
            value
        } else {
            self.function.values.push(ValueData { op: Op::Param, ty: None })
        };
        self.function.values[value].op = self.op(self.function.values[value].ty)?;
        Ok(value)
    }

    fn op(&mut self, result: Option<Type>) -> Result<Op> {
        Ok(if let Some(op) = self.accept(UnaryOp::from_name) {
            Op::Unary(op, self.operand()?)
        } else if let Some(op) = self.accept(BinaryOp::from_name) {
            Op::Binary(op, self.leading_operand()?, self.operand()?)
        } else if let Some(op) = self.accept(IntCondition::from_name) {
            Op::IntCompare(op, self.leading_operand()?, self.operand()?)
        } else if let Some(op) = self.accept(FloatCondition::from_name) {
            Op::FloatCompare(op, self.leading_operand()?, self.operand()?)
        } else if let Some(op) = self.accept(CheckedOp::from_name) {
            Op::Checked { op, a: self.leading_operand()?, b: self.leading_operand()?, exit: self.exit()? }
        } else if self.eat("select") {
            Op::Select(self.leading_operand()?, self.leading_operand()?, self.operand()?)
        } else if self.eat("load") {
            Op::Load(self.place()?)
        } else if self.eat("store") {
            Op::Store(self.before_comma(Self::place)?, self.operand()?)
        } else if self.eat("guard") {
            let condition = self.leading_operand()?;
            let expect = self.before_comma(|this| this.token("true or false", |token| token.parse().ok()))?;
            Op::Guard { condition, expect, exit: self.exit()? }
        } else {
            self.token("an instruction", |token| (token == "call").then_some(()))?;
            let (target, args) = (self.operand()?, self.list("(", ")", Self::operand)?.into());
            let effects =
                Effects { pure: self.eat("pure"), reads: self.regions("reads")?, writes: self.regions("writes")? };
            let state = self.eat("state").then(|| self.state()).transpose()?;
            Op::Call(Box::new(Call { target, args, result, effects, state }))
        })
    }

    fn terminator(&mut self) -> Result<Option<Terminator>> {
        Ok(Some(if self.eat("jump") {
            Terminator::Jump(self.edge()?)
        } else if self.eat("branch") {
            Terminator::Branch(self.leading_operand()?, [self.before_comma(Self::edge)?, self.edge()?])
        } else if self.eat("return") {
            Terminator::Return(self.operand()?)
        } else if self.eat("exit") {
            Terminator::Exit(self.exit()?)
        } else {
            return Ok(None);
        }))
    }

    fn edge(&mut self) -> Result<Edge> {
        let block = self.block_name()?;
        let args = if self.peek() == "(" { self.list("(", ")", Self::operand)? } else { Vec::new() };
        Ok(Edge::new(block, &args))
    }

    fn exit(&mut self) -> Result<Exit> {
        let state = self.state()?;
        self.expect("reason")?;
        Ok(Exit { state, reason: self.number()? })
    }

    fn place(&mut self) -> Result<Place> {
        let width = self.token("a width", Width::from_name)?;
        let (address, offset) = (self.leading_operand()?, self.before_comma(Self::number)?);
        Ok(Place { width, address, offset, region: self.region()? })
    }

    fn regions(&mut self, verb: &str) -> Result<Regions> {
        if !self.eat(verb) {
            return Ok(Regions::NONE);
        }
        Ok(if self.eat("all") { Regions::ALL } else { Regions::of(&self.list("[", "]", Self::region)?) })
    }

    fn region(&mut self) -> Result<Region> {
        self.token("a region", |token| suffix(token, "r").filter(|&n| usize::from(n) < Region::COUNT).map(Region))
    }

    fn leading_operand(&mut self) -> Result<Value> {
        self.before_comma(Self::operand)
    }

    fn operand(&mut self) -> Result<Value> {
        if let Some(number) = self.accept(|token| entity_number(token, "v")) {
            return Ok(Value::new(number));
        }
        let (op, ty) = self.token("an operand", |token| {
            Some(match token {
                "record" => (Op::RecordAddress, Type::I64),
                "scratch" => (Op::ScratchAddress, Type::I64),
                "true" | "false" => (Op::Constant((token == "true").into()), Type::Bool),
                _ if token.starts_with("link") => (Op::Link(suffix(token, "link")?), Type::I64),
                _ if token.starts_with("bits0x") => {
                    (Op::Constant(u64::from_str_radix(&token[6..], 16).ok()?), Type::F64)
                }
                _ if token.contains(['.', 'e']) => (Op::Constant(token.parse::<f64>().ok()?.to_bits()), Type::F64),
                _ => (Op::Constant(token.parse::<i64>().ok()? as u64), Type::I64),
            })
        })?;
        Ok(self.function.floating(op, ty))
    }

    fn block_name(&mut self) -> Result<Block> {
        let block = Block::new(self.token("a block", |token| entity_number(token, "b"))?);
        while !self.function.blocks.is_valid(block) {
            self.function.blocks.push(BlockData::default());
        }
        Ok(block)
    }

    fn state(&mut self) -> Result<State> {
        self.token("a state", |token| entity_number(token, "s").map(State::new))
    }

    fn ty(&mut self) -> Result<Type> {
        self.token("a type", Type::from_name)
    }

    fn number<T: FromStr>(&mut self) -> Result<T> {
        self.token("a number", |token| token.parse().ok())
    }

    fn string(&mut self) -> Result<String> {
        self.token("a string", |token| serde_json::from_str(token).ok())
    }

    fn list<T>(&mut self, open: &str, close: &str, item: fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        self.expect(open)?;
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() {
                self.expect(",")?;
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn before_comma<T>(&mut self, item: fn(&mut Self) -> Result<T>) -> Result<T> {
        let item = item(self)?;
        self.expect(",").map(|()| item)
    }

    fn peek(&self) -> &'a str {
        self.tokens.get(self.position).map_or("", |&(_, token)| token)
    }

    fn accept<T>(&mut self, read: impl FnOnce(&'a str) -> Option<T>) -> Option<T> {
        read(self.peek()).inspect(|_| self.position += 1)
    }

    fn eat(&mut self, word: &str) -> bool {
        self.accept(|token| (token == word).then_some(())).is_some()
    }

    fn expect(&mut self, word: &str) -> Result<()> {
        self.token(&format!("`{word}`"), |token| (token == word).then_some(()))
    }

    fn token<T>(&mut self, expected: &str, read: impl FnOnce(&'a str) -> Option<T>) -> Result<T> {
        self.accept(read).ok_or_else(|| {
            let line = self.tokens.get(self.position).or(self.tokens.last()).map_or(1, |&(line, _)| line);
            let found = if self.peek().is_empty() { "the end".into() } else { format!("`{}`", self.peek()) };
            ParseError { line, message: format!("expected {expected}, found {found}") }
        })
    }
}
