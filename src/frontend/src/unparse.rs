//! Expressions as CPython writes them for `from __future__ import annotations`.

use brevi_bytecode::Constant;
use ruff_python_ast::{self as ast, BoolOp, Expr, Number, Operator, UnaryOp};

use crate::Source;
use crate::literal::{Piece, number_value, pieces, string_value};

pub(crate) fn unparse(expr: &Expr, source: &Source<'_>) -> String {
    Unparser { source }.expr(expr, TEST)
}

/// How tightly an expression binds. One that binds less tightly than its place needs goes in parentheses.
type Precedence = u8;

const TUPLE: Precedence = 0;
const TEST: Precedence = 1;
const OR: Precedence = 2;
const AND: Precedence = 3;
const NOT: Precedence = 4;
const COMPARISON: Precedence = 5;
const BIT_OR: Precedence = 6;
const FACTOR: Precedence = 12;
const POWER: Precedence = 13;
const AWAIT: Precedence = 14;
const ATOM: Precedence = 15;

fn precedence(op: Operator) -> Precedence {
    match op {
        Operator::BitOr => BIT_OR,
        Operator::BitXor => 7,
        Operator::BitAnd => 8,
        Operator::LShift | Operator::RShift => 9,
        Operator::Add | Operator::Sub => 10,
        Operator::Mult | Operator::MatMult | Operator::Div | Operator::FloorDiv | Operator::Mod => 11,
        Operator::Pow => POWER,
    }
}

struct Unparser<'a> {
    source: &'a Source<'a>,
}

impl Unparser<'_> {
    fn expr(&self, expr: &Expr, place: Precedence) -> String {
        let (own, text) = self.operation(expr).unwrap_or_else(|| (ATOM, self.atom(expr)));
        if own < place { format!("({text})") } else { text }
    }

    fn operation(&self, expr: &Expr) -> Option<(Precedence, String)> {
        Some(match expr {
            Expr::BoolOp(chain) => {
                let own = if chain.op == BoolOp::And { AND } else { OR };
                (own, join(chain.values.iter().map(|value| self.expr(value, own + 1)), &format!(" {} ", chain.op)))
            }
            Expr::BinOp(ast::ExprBinOp { left, op, right, .. }) => {
                let own = precedence(*op);
                let (before, after) = if own == POWER { (own + 1, own) } else { (own, own + 1) };
                (own, format!("{} {op} {}", self.expr(left, before), self.expr(right, after)))
            }
            Expr::UnaryOp(unary) if unary.op == UnaryOp::Not => {
                (NOT, format!("not {}", self.expr(&unary.operand, NOT)))
            }
            Expr::UnaryOp(unary) => (FACTOR, format!("{}{}", unary.op, self.expr(&unary.operand, FACTOR))),
            Expr::Compare(chain) => {
                let links = chain.ops.iter().zip(&chain.comparators);
                let links: String = links.map(|(op, right)| format!(" {op} {}", self.expr(right, BIT_OR))).collect();
                (COMPARISON, self.expr(&chain.left, BIT_OR) + &links)
            }
            Expr::If(ast::ExprIf { test, body, orelse, .. }) => {
                (TEST, format!("{} if {} else {}", self.expr(body, OR), self.expr(test, OR), self.expr(orelse, TEST)))
            }
            Expr::Lambda(lambda) => {
                let parameters = lambda.parameters.as_ref().map(|all| self.parameters(all)).unwrap_or_default();
                (TEST, format!("lambda{parameters}: {}", self.expr(&lambda.body, TEST)))
            }
            Expr::Tuple(tuple) if !tuple.is_empty() => {
                (TUPLE, self.list(&tuple.elts) + if tuple.len() == 1 { "," } else { "" })
            }
            Expr::Named(named) => {
                (TUPLE, format!("{} := {}", self.expr(&named.target, ATOM), self.expr(&named.value, ATOM)))
            }
            Expr::Await(wait) => (AWAIT, format!("await {}", self.expr(&wait.value, ATOM))),
            _ => return None,
        })
    }

    fn atom(&self, expr: &Expr) -> String {
        let test = |expr| self.expr(expr, TEST);
        match expr {
            Expr::Name(name) => name.id.to_string(),
            Expr::NoneLiteral(_) => "None".into(),
            Expr::EllipsisLiteral(_) => "...".into(),
            Expr::BooleanLiteral(literal) => Constant::Bool(literal.value).to_string(),
            Expr::NumberLiteral(literal) => match literal.value {
                Number::Int(_) => number_value(&literal.value).to_string(),
                Number::Float(value) => float(value),
                Number::Complex { imag, .. } => format!("{}j", float(imag).trim_end_matches(".0")),
            },
            Expr::StringLiteral(literal) => {
                let prefix = if literal.value.is_unicode() { "u" } else { "" };
                prefix.to_owned() + &quote(&code_points(&string_value(literal, self.source)), is_printable)
            }
            Expr::BytesLiteral(literal) => {
                format!("b{}", quote(&literal.value.bytes().map(u32::from).collect::<Vec<_>>(), |_| false))
            }
            Expr::FString(string) => {
                format!("f{}", quote(&code_points(&self.template(&pieces(string, self.source))), is_printable))
            }
            Expr::Tuple(_) => "()".into(),
            Expr::List(list) => format!("[{}]", self.list(&list.elts)),
            Expr::Set(set) => format!("{{{}}}", self.list(&set.elts)),
            Expr::Dict(dict) => {
                format!("{{{}}}", join(dict.iter().map(|item| self.entry(item.key.as_ref(), &item.value)), ", "))
            }
            Expr::ListComp(list) => format!("[{}{}]", test(&list.elt), self.clauses(&list.generators)),
            Expr::SetComp(set) => format!("{{{}{}}}", test(&set.elt), self.clauses(&set.generators)),
            Expr::Generator(lazy) => format!("({}{})", test(&lazy.elt), self.clauses(&lazy.generators)),
            Expr::DictComp(dict) => {
                format!("{{{}{}}}", self.entry(dict.key.as_deref(), &dict.value), self.clauses(&dict.generators))
            }
            Expr::Attribute(ast::ExprAttribute { value, attr, .. }) => {
                let is_integer = value.as_number_literal_expr().is_some_and(|number| number.value.is_int());
                format!("{}{}.{attr}", self.expr(value, ATOM), if is_integer { " " } else { "" })
            }
            Expr::Subscript(item) => format!("{}[{}]", self.expr(&item.value, ATOM), self.expr(&item.slice, TUPLE)),
            Expr::Slice(slice) => {
                let [lower, upper, step] =
                    [&slice.lower, &slice.upper, &slice.step].map(|part| part.as_deref().map(test));
                join([lower.unwrap_or_default(), upper.unwrap_or_default()].into_iter().chain(step), ":")
            }
            Expr::Starred(starred) => format!("*{}", self.expr(&starred.value, BIT_OR)),
            Expr::Call(call) => self.expr(&call.func, ATOM) + &self.arguments(&call.arguments),
            _ => self.source.slice(ruff_text_size::Ranged::range(expr)).to_owned(),
        }
    }

    fn list(&self, items: &[Expr]) -> String {
        join(items.iter().map(|item| self.expr(item, TEST)), ", ")
    }

    fn entry(&self, key: Option<&Expr>, value: &Expr) -> String {
        match key {
            Some(key) => format!("{}: {}", self.expr(key, TEST), self.expr(value, TEST)),
            None => format!("**{}", self.expr(value, BIT_OR)),
        }
    }

    fn arguments(&self, arguments: &ast::Arguments) -> String {
        if let ([generator @ Expr::Generator(_)], []) = (&*arguments.args, &*arguments.keywords) {
            return self.atom(generator);
        }
        let keywords = arguments.keywords.iter().map(|keyword| match &keyword.arg {
            Some(name) => format!("{name}={}", self.expr(&keyword.value, TEST)),
            None => format!("**{}", self.expr(&keyword.value, TEST)),
        });
        format!("({})", join(arguments.args.iter().map(|item| self.expr(item, TEST)).chain(keywords), ", "))
    }

    fn parameters(&self, all: &ast::Parameters) -> String {
        let named = |parameter: &ast::ParameterWithDefault| match parameter.default() {
            Some(default) => format!("{}={}", parameter.name(), self.expr(default, TEST)),
            None => parameter.name().to_string(),
        };
        let mut parts: Vec<String> = all.posonlyargs.iter().map(named).collect();
        parts.extend((!parts.is_empty()).then(|| "/".into()));
        parts.extend(all.args.iter().map(named));
        let space = if parts.is_empty() { "" } else { " " };
        if all.vararg.is_some() || !all.kwonlyargs.is_empty() {
            parts.push(format!("*{}", all.vararg.as_ref().map_or("", |rest| &rest.name)));
        }
        parts.extend(all.kwonlyargs.iter().map(named));
        parts.extend(all.kwarg.iter().map(|rest| format!("**{}", rest.name)));
        space.to_owned() + &parts.join(", ")
    }

    fn clauses(&self, clauses: &[ast::Comprehension]) -> String {
        let mut text = String::new();
        for clause in clauses {
            let keyword = if clause.is_async { "async for" } else { "for" };
            text += &format!(" {keyword} {} in {}", self.expr(&clause.target, TUPLE), self.expr(&clause.iter, OR));
            text.extend(clause.ifs.iter().map(|condition| format!(" if {}", self.expr(condition, OR))));
        }
        text
    }

    /// What goes between an f-string's quotes, before escaping.
    fn template(&self, pieces: &[Piece<'_>]) -> Vec<u8> {
        let mut template = Vec::new();
        for piece in pieces {
            match piece {
                Piece::Text(text) => template.extend(
                    text.iter().flat_map(|&byte| std::iter::repeat_n(byte, if b"{}".contains(&byte) { 2 } else { 1 })),
                ),
                Piece::Field { value, conversion, spec } => {
                    let value = self.expr(value, OR);
                    template.extend(if value.starts_with('{') { "{ " } else { "{" }.bytes().chain(value.bytes()));
                    template.extend(conversion.to_byte().into_iter().flat_map(|letter| [b'!', letter]));
                    if let Some(spec) = spec {
                        template.push(b':');
                        template.extend(self.template(spec));
                    }
                    template.push(b'}');
                }
            }
        }
        template
    }
}

fn join(parts: impl Iterator<Item = String>, separator: &str) -> String {
    parts.collect::<Vec<_>>().join(separator)
}

/// Rust and Python choose the same digits and the same notation, and differ in how they write the exponent.
fn float(value: f64) -> String {
    let text = format!("{value:?}").replace("inf", "1e309");
    match text.split_once('e').and_then(|(digits, exponent)| Some((digits, exponent.parse::<i32>().ok()?))) {
        Some((digits, exponent)) if value.is_finite() => format!("{digits}e{exponent:+03}"),
        _ => text,
    }
}

/// Decodes the text of a [`Constant::Str`], surrogates included.
fn code_points(text: &[u8]) -> Vec<u32> {
    let decode = |bytes: &[u8]| {
        let first = bytes[0] & (0x7f >> bytes[0].leading_ones());
        bytes[1..].iter().fold(u32::from(first), |code, byte| code << 6 | u32::from(byte & 0x3f))
    };
    text.chunk_by(|_, next| next & 0xc0 == 0x80).map(decode).collect()
}

/// Rust escapes the same categories as Python, and combining marks too unless something comes before them.
pub(crate) fn is_printable(c: char) -> bool {
    format!("a{c}").escape_debug().count() == 2
}

fn quote(codes: &[u32], shows_as_itself: fn(char) -> bool) -> String {
    let has = |c: char| codes.contains(&c.into());
    let quote = if has('\'') && !has('"') { '"' } else { '\'' };
    let escape = |&code: &u32| match char::from_u32(code) {
        Some(c) if c == quote => format!("\\{c}"),
        Some(c @ ('\\' | '\n' | '\r' | '\t')) => c.escape_default().to_string(),
        Some(c) if matches!(c, ' '..='~') || (!c.is_ascii() && shows_as_itself(c)) => c.to_string(),
        _ if code <= 0xff => format!("\\x{code:02x}"),
        _ if code <= 0xffff => format!("\\u{code:04x}"),
        _ => format!("\\U{code:08x}"),
    };
    format!("{quote}{}{quote}", codes.iter().map(escape).collect::<String>())
}
