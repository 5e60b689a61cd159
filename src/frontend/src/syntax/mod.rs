//! Text to a tree, or to the error that CPython would give.
//!
//! Ruff's parser decides what is valid. `scan` finds what CPython's tokenizer refuses, and `explain` words the rest.

mod explain;
mod scan;

use ruff_python_ast::token::TokenKind;
use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{Expr, Mod, Pattern, PythonVersion, Stmt};
use ruff_python_parser::{ParseOptions, Parsed};
use ruff_text_size::Ranged;
use scan::Precedence;

use crate::error::{Fault, FirstFault};
use crate::{ErrorKind, Mode, Options, Source, SyntaxError};

/// How deep a tree may be. CPython's limit is three times its default recursion limit.
const MAX_DEPTH: usize = 3000;

/// Parses `source` as the mode and the version in `options` say.
pub fn parse(source: &Source<'_>, options: &Options) -> Result<Mod, SyntaxError> {
    parse_tree(source, options).map_err(|fault| fault.locate(source))
}

fn parse_tree(source: &Source<'_>, options: &Options) -> Result<Mod, Fault> {
    let text = source.text();
    if u32::try_from(text.len() + 1).is_err() {
        return Err(Fault::at("source code is too long", 0));
    }
    if let Some(position) = memchr::memchr(0, text.as_bytes()) {
        return Err(Fault::at("source code cannot contain null bytes", position));
    }
    let lexical = match scan::scan(source) {
        Err((fault, Precedence::Always)) => return Err(fault),
        other => other.err(),
    };
    let mode = if options.mode == Mode::Eval {
        ruff_python_parser::Mode::Expression
    } else {
        ruff_python_parser::Mode::Module
    };
    let version = PythonVersion { major: 3, minor: options.version.minor };
    let parsed = ruff_python_parser::parse_unchecked(text, ParseOptions::from(mode).with_target_version(version));
    if let Err(fault) = check_depth(parsed.syntax()) {
        // Dropping a tree recurses, and this one may be deep enough to overflow any stack.
        std::mem::forget(parsed);
        return Err(fault);
    }
    match (lexical, explain::first_error(&parsed, source)) {
        (Some((lexical, precedence)), Some(grammatical)) => {
            let line = |fault: &Fault| source.line(fault.range.start());
            let is_lexical = match precedence {
                Precedence::Unclosed => {
                    let last_token = text.trim_end().len();
                    source.line(grammatical.range.end()) > line(&lexical)
                        || grammatical.range.start().to_usize() >= last_token
                }
                Precedence::WhenReached => line(&lexical) <= line(&grammatical),
                _ => grammatical.kind == ErrorKind::Syntax || line(&lexical) < line(&grammatical),
            };
            Err(if is_lexical { lexical } else { grammatical })
        }
        (Some((fault, _)), None) | (None, Some(fault)) => Err(fault),
        (None, None) if options.mode == Mode::Single => check_single(&parsed).map(|()| parsed.into_syntax()),
        (None, None) => Ok(parsed.into_syntax()),
    }
}

/// The prompt takes one compound statement, or one line of simple ones.
fn check_single(parsed: &Parsed<Mod>) -> Result<(), Fault> {
    let Mod::Module(module) = parsed.syntax() else { return Ok(()) };
    let (Some(first), Some(last)) = (module.body.first(), module.body.last()) else {
        return Err(Fault::at("invalid syntax", 0));
    };
    let between = |position| first.end() <= position && position < last.start();
    match parsed.tokens().iter().find(|token| token.kind() == TokenKind::Newline && between(token.start())) {
        Some(newline) => Err(Fault::new("multiple statements found while compiling a single statement", newline)),
        None => Ok(()),
    }
}

pub(crate) fn visit<'a>(visitor: &mut impl Visitor<'a>, tree: &'a Mod) {
    match tree {
        Mod::Module(module) => visitor.visit_body(&module.body),
        Mod::Expression(expression) => visitor.visit_expr(&expression.body),
    }
}

/// Refuses a tree that the recursive passes could not walk.
pub(crate) fn check_depth(tree: &Mod) -> Result<(), Fault> {
    let mut gauge = DepthGauge { depth: 0, fault: FirstFault::default() };
    visit(&mut gauge, tree);
    gauge.fault.into_result()
}

struct DepthGauge {
    depth: usize,
    fault: FirstFault,
}

impl DepthGauge {
    fn descend(&mut self, levels: usize, place: impl Ranged, walk: impl FnOnce(&mut Self)) {
        if self.depth + levels > MAX_DEPTH {
            return self.fault.report("too many levels of nesting", place);
        }
        self.depth += levels;
        walk(self);
        self.depth -= levels;
    }
}

impl<'a> Visitor<'a> for DepthGauge {
    fn visit_stmt(&mut self, stmt: &'a Stmt) {
        self.descend(1, stmt, |this| visitor::walk_stmt(this, stmt));
    }

    fn visit_expr(&mut self, expr: &'a Expr) {
        // Each `for` of a comprehension is a loop within the one before.
        let levels = match expr {
            Expr::ListComp(list) => list.generators.len(),
            Expr::SetComp(set) => set.generators.len(),
            Expr::DictComp(dict) => dict.generators.len(),
            Expr::Generator(lazy) => lazy.generators.len(),
            _ => 1,
        };
        self.descend(levels, expr, |this| visitor::walk_expr(this, expr));
    }

    fn visit_pattern(&mut self, pattern: &'a Pattern) {
        self.descend(1, pattern, |this| visitor::walk_pattern(this, pattern));
    }
}

/// The name that this pattern itself binds.
pub(crate) fn captured_name(pattern: &Pattern) -> Option<&str> {
    match pattern {
        Pattern::MatchAs(capture) => capture.name.as_deref(),
        Pattern::MatchStar(star) => star.name.as_deref(),
        Pattern::MatchMapping(mapping) => mapping.rest.as_deref(),
        _ => None,
    }
}

/// What CPython's messages call this kind of expression.
pub(crate) fn describe(expr: &Expr) -> &'static str {
    match expr {
        Expr::Attribute(_) => "attribute",
        Expr::Subscript(_) => "subscript",
        Expr::Starred(_) => "starred",
        Expr::Name(_) => "name",
        Expr::List(_) => "list",
        Expr::Tuple(_) => "tuple",
        Expr::Lambda(_) => "lambda",
        Expr::Call(_) => "function call",
        Expr::Generator(_) => "generator expression",
        Expr::Yield(_) | Expr::YieldFrom(_) => "yield expression",
        Expr::Await(_) => "await expression",
        Expr::ListComp(_) => "list comprehension",
        Expr::SetComp(_) => "set comprehension",
        Expr::DictComp(_) => "dict comprehension",
        Expr::Dict(_) => "dict literal",
        Expr::Set(_) => "set display",
        Expr::FString(_) => "f-string expression",
        Expr::NoneLiteral(_) => "None",
        Expr::BooleanLiteral(literal) if literal.value => "True",
        Expr::BooleanLiteral(_) => "False",
        Expr::EllipsisLiteral(_) => "ellipsis",
        Expr::StringLiteral(_) | Expr::BytesLiteral(_) | Expr::NumberLiteral(_) => "literal",
        Expr::Compare(_) => "comparison",
        Expr::If(_) => "conditional expression",
        Expr::Named(_) => "named expression",
        _ => "expression",
    }
}
