//! Rewords the parser's first error as CPython would, from the tokens and the recovered tree around it.

use ruff_python_ast::token::{Token, TokenKind};
use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{Expr, Mod, Stmt, UnaryOp};
use ruff_python_parser::{
    InterpolatedStringErrorType, LexicalErrorType, ParseErrorType, Parsed, UnsupportedSyntaxErrorKind,
};
use ruff_text_size::{Ranged, TextRange, TextSize};

use super::{describe, visit};
use crate::error::Fault;
use crate::unparse::is_printable;
use crate::{ErrorKind, Source};

const INVALID: &str = "invalid syntax";
const MAYBE_EQUALS: &str = "here. Maybe you meant '==' instead of '='?";

/// The start of a message of the parser's, and CPython's for the same place.
const REWORDINGS: [(&str, &str); 9] = [
    ("Expected `except` or `finally`", "expected 'except' or 'finally' block"),
    ("Cannot have both", "cannot have both 'except' and 'except*' on the same 'try'"),
    ("Multiple exception types", "multiple exception types must be parenthesized"),
    ("Only single target (not list)", "only single target (not list) can be annotated"),
    ("Only single target (not tuple)", "only single target (not tuple) can be annotated"),
    ("Only one '*'", "* argument may appear only once"),
    ("Only one '/'", "/ may appear only once"),
    ("'/' parameter must", "/ must be ahead of *"),
    ("Positional patterns cannot", "positional patterns follow keyword patterns"),
];

pub(super) fn first_error(parsed: &Parsed<Mod>, source: &Source<'_>) -> Option<Fault> {
    let error = parsed.errors().iter().min_by_key(|error| error.location.start());
    let newer = parsed.unsupported_syntax_errors().iter().min_by_key(|error| error.range.start());
    if let Some(newer) = newer.filter(|newer| error.is_none_or(|error| newer.range.start() < error.location.start())) {
        let message = match newer.kind {
            UnsupportedSyntaxErrorKind::UnparenthesizedExceptionTypes => {
                "multiple exception types must be parenthesized"
            }
            UnsupportedSyntaxErrorKind::UnpackingInComprehension(_) => {
                "iterable unpacking cannot be used in comprehension"
            }
            UnsupportedSyntaxErrorKind::Pep701FString(_) if source.slice(newer.range) == "\\" => {
                "f-string expression part cannot include a backslash"
            }
            UnsupportedSyntaxErrorKind::Pep701FString(_) => "f-string: expecting '}'",
            _ => INVALID,
        };
        return Some(Fault::new(message, newer.range));
    }
    let error = error?;
    let is_trivia = |token: &Token| matches!(token.kind(), TokenKind::Comment | TokenKind::NonLogicalNewline);
    let tokens: Vec<Token> = parsed.tokens().iter().copied().filter(|token| !is_trivia(token)).collect();
    let (before, after) = tokens.split_at(tokens.partition_point(|token| token.start() < error.location.start()));
    let mut nodes = Nodes::default();
    visit(&mut nodes, parsed.syntax());
    Some(Site { source, range: error.location, before, after, nodes }.explain(&error.error))
}

/// All the statements and expressions, each before those within it.
#[derive(Default)]
struct Nodes<'a> {
    statements: Vec<&'a Stmt>,
    expressions: Vec<&'a Expr>,
}

impl<'a> Visitor<'a> for Nodes<'a> {
    fn visit_stmt(&mut self, stmt: &'a Stmt) {
        self.statements.push(stmt);
        visitor::walk_stmt(self, stmt);
    }

    fn visit_expr(&mut self, expr: &'a Expr) {
        self.expressions.push(expr);
        visitor::walk_expr(self, expr);
    }
}

struct Site<'a> {
    source: &'a Source<'a>,
    range: TextRange,
    before: &'a [Token],
    /// From the error on.
    after: &'a [Token],
    nodes: Nodes<'a>,
}

impl Site<'_> {
    fn explain(&self, error: &ParseErrorType) -> Fault {
        use ParseErrorType as Error;
        let culprit = self.expression(|range| range == self.range);
        let kind = culprit.map_or("expression", describe);
        let message = match error {
            Error::UnexpectedIndentation => {
                let position = self.range.end().to_usize().saturating_sub(1);
                return Fault::at("unexpected indent", position).of_kind(ErrorKind::Indentation);
            }
            Error::OtherError(text) if text.starts_with("Expected an indented block") => return self.missing_block(),
            _ if matches!((self.before, self.after), ([.., except, star], [colon, ..])
                if [except, star, colon].map(Token::kind) == [TokenKind::Except, TokenKind::Star, TokenKind::Colon]) =>
            {
                "expected one or more exception types"
            }
            Error::InvalidAssignmentTarget if culprit.is_some_and(|target| self.could_be_comparison(target)) => {
                &format!("cannot assign to {kind} {MAYBE_EQUALS}")
            }
            Error::InvalidAssignmentTarget => &format!("cannot assign to {kind}"),
            Error::InvalidDeleteTarget => &format!("cannot delete {kind}"),
            Error::InvalidNamedAssignmentTarget => &format!("cannot use assignment expressions with {kind}"),
            Error::InvalidAugmentedAssignmentTarget => {
                &format!("'{kind}' is an illegal expression for augmented assignment")
            }
            Error::InvalidAnnotatedAssignmentTarget => "illegal target for annotation",
            Error::NonDefaultParamAfterDefaultParam => "non-default argument follows default argument",
            Error::ParamAfterVarKeywordParam => "arguments cannot follow var-keyword argument",
            Error::ExpectedKeywordParam => {
                return Fault::new("named arguments must follow bare *", self.previous_star());
            }
            Error::PositionalAfterKeywordArgument => {
                return self.at_closer("positional argument follows keyword argument");
            }
            Error::PositionalAfterKeywordUnpacking => {
                return self.at_closer("positional argument follows keyword argument unpacking");
            }
            Error::InvalidArgumentUnpackingOrder => "iterable argument unpacking follows keyword argument unpacking",
            Error::UnparenthesizedGeneratorExpression => "Generator expression must be parenthesized",
            Error::IterableUnpackingInComprehension => "iterable unpacking cannot be used in comprehension",
            Error::InvalidStarredExpressionUsage => "cannot use starred expression here",
            Error::FStringError(error) | Error::Lexical(LexicalErrorType::FStringError(error)) => match error {
                InterpolatedStringErrorType::SingleRbrace => "f-string: single '}' is not allowed",
                InterpolatedStringErrorType::InvalidConversionFlag => {
                    "f-string: invalid conversion character: expected 's', 'r', or 'a'"
                }
                _ => "f-string: expecting '}'",
            },
            Error::Lexical(LexicalErrorType::UnrecognizedToken { tok }) if !is_printable(*tok) => {
                &format!("invalid non-printable character U+{:04X}", u32::from(*tok))
            }
            Error::Lexical(LexicalErrorType::UnrecognizedToken { tok }) if !tok.is_ascii() => {
                &format!("invalid character '{tok}' (U+{:04X})", u32::from(*tok))
            }
            Error::Lexical(LexicalErrorType::InvalidByteLiteral) => "bytes can only contain ASCII literal characters",
            Error::Lexical(
                LexicalErrorType::UnicodeError
                | LexicalErrorType::MissingUnicodeLbrace
                | LexicalErrorType::MissingUnicodeRbrace,
            ) => &self.bad_escape(),
            Error::OtherError(text) if text.starts_with("Bytes literal cannot be mixed") => {
                "cannot mix bytes and nonbytes literals"
            }
            Error::OtherError(text) if text == "Expected a parameter name" => {
                "expression cannot contain assignment, perhaps you meant \"==\"?"
            }
            Error::OtherError(text) if let Some((_, ours)) = REWORDINGS.iter().find(|it| text.starts_with(it.0)) => {
                ours
            }
            _ => return self.likely_slip(error).unwrap_or_else(|| Fault::new(INVALID, self.range)),
        };
        Fault::new(message, self.range)
    }

    /// The guesses that CPython makes where a token is merely unexpected.
    fn likely_slip(&self, error: &ParseErrorType) -> Option<Fault> {
        let (previous, found) = (self.before.last()?, self.after.first()?);
        let keyword = line_start(self.before)?.kind();
        let left = self.expression(|range| range.end() == previous.end());
        let right = self.expression(|range| range.start() == found.start());
        let expected = if let ParseErrorType::ExpectedToken { expected, .. } = error { Some(*expected) } else { None };
        let here = |message: &str| Some(Fault::new(message, found));
        match (expected, found.kind(), left, right) {
            (_, _, Some(Expr::Name(name)), Some(right)) if name.id == "print" || name.id == "exec" => {
                let message = format!("Missing parentheses in call to '{0}'. Did you mean {0}(...)?", name.id);
                Some(Fault::new(message, name.range.cover(right.range())))
            }
            (_, kind, ..) if kind.as_augmented_assign_operator().is_some() => {
                // The parser takes the operator for a missing comma, and carries on with the tuple.
                let start = line_start(self.before)?.start();
                let tuple = self.expression(|range| range.start() == start)?.as_tuple_expr()?;
                let left = TextRange::new(tuple.start(), previous.end());
                Some(Fault::new("'tuple' is an illegal expression for augmented assignment", left))
            }
            (Some(TokenKind::Colon), TokenKind::Newline, ..) => here("expected ':'"),
            (Some(TokenKind::Colon), ..)
                if matches!(keyword, TokenKind::Def | TokenKind::Else | TokenKind::Try | TokenKind::Finally) =>
            {
                here("expected ':'")
            }
            (Some(TokenKind::Lpar), ..) if keyword == TokenKind::Def => here("expected '('"),
            (Some(TokenKind::Colon | TokenKind::Rpar), TokenKind::Equal, Some(left), _) => Some(match left {
                Expr::Name(_) => Fault::new("invalid syntax. Maybe you meant '==' or ':=' instead of '='?", left),
                _ if is_operand(left) => {
                    Fault::new(format!("cannot assign to {} {MAYBE_EQUALS}", describe(left)), left)
                }
                _ => return None,
            }),
            (Some(TokenKind::Else), kind, ..) if kind != TokenKind::Colon => {
                let choice = self.nodes.expressions.iter().rfind(|it| it.is_if_expr() && it.start() < found.start())?;
                Some(Fault::new(
                    "expected 'else' after 'if' expression",
                    TextRange::new(choice.start(), previous.end()),
                ))
            }
            (Some(TokenKind::Comma | TokenKind::Rpar | TokenKind::Rsqb | TokenKind::Rbrace), kind, Some(left), _)
                if starts_operand(kind) && !(left.is_name_expr() && kind == TokenKind::String) =>
            {
                let range = left.range().cover(right.map_or(found.range(), Ranged::range));
                Some(Fault::new("invalid syntax. Perhaps you forgot a comma?", range))
            }
            _ if previous.kind() == TokenKind::Lbrace && self.is_in_f_string() && found.kind() == TokenKind::Rbrace => {
                here("f-string: empty expression not allowed")
            }
            _ => None,
        }
    }

    fn missing_block(&self) -> Fault {
        let header = self.before.iter().rposition(|token| token.kind() == TokenKind::Colon).unwrap_or_default();
        let keyword = line_start(&self.before[..header]).map_or(self.range, |token| token.range());
        let what = match self.source.slice(keyword) {
            "def" => "function definition".into(),
            "class" => "class definition".into(),
            keyword => format!("'{keyword}' statement"),
        };
        let message = format!("expected an indented block after {what} on line {}", self.source.line(keyword.start()));
        let next = self.after.iter().find(|token| !token.range().is_empty() && token.kind() != TokenKind::Newline);
        let end = TextRange::empty(TextSize::of(self.source.text().trim_end_matches('\n')));
        Fault::new(message, next.map_or(end, Ranged::range)).of_kind(ErrorKind::Indentation)
    }

    /// The message for an escape that does not decode, such as the `\U` in a Windows path.
    fn bad_escape(&self) -> String {
        let text = &self.source.text()[..self.range.start().to_usize()];
        let start = text.rfind('\\').unwrap_or_default();
        let content = text[..start].rfind(['"', '\'']).map_or(start, |quote| quote + 1);
        let escape = self.source.text().get(start + 1..).unwrap_or_default();
        let digits = escape.bytes().skip(1).take_while(u8::is_ascii_hexdigit).count();
        let (reason, length) = match escape.bytes().next() {
            Some(b'x') => ("truncated \\xXX escape", digits),
            Some(b'u') => ("truncated \\uXXXX escape", digits),
            Some(b'U') if digits < 8 => ("truncated \\UXXXXXXXX escape", digits),
            Some(b'U') => ("illegal Unicode character", 8),
            _ => match escape.split_once('}').filter(|_| escape.starts_with("N{")) {
                Some((name, _)) => ("unknown Unicode character name", name.len()),
                None => ("malformed \\N character escape", 0),
            },
        };
        let (first, last) = (start - content, start - content + 1 + length);
        format!("(unicode error) 'unicodeescape' codec can't decode bytes in position {first}-{last}: {reason}")
    }

    /// Whether `target` ends the left side of an assignment that would be valid with `==`.
    fn could_be_comparison(&self, target: &Expr) -> bool {
        let mut assignments = self.nodes.statements.iter().filter_map(|stmt| stmt.as_assign_stmt());
        is_operand(target)
            && !matches!(target, Expr::BooleanLiteral(_) | Expr::NoneLiteral(_) | Expr::Generator(_))
            && assignments.any(|assign| matches!(&*assign.targets, [only] if only.end() == self.range.end()))
    }

    /// A fault at the bracket that closes the one around the error.
    fn at_closer(&self, message: &str) -> Fault {
        let calls = self.nodes.expressions.iter().filter(|expr| expr.is_call_expr());
        let call = calls.map(|call| call.range()).rfind(|call| call.contains_range(self.range) && *call != self.range);
        Fault::new(message, call.map_or(self.range, |call| TextRange::new(call.end() - TextSize::of(')'), call.end())))
    }

    fn is_in_f_string(&self) -> bool {
        self.nodes.expressions.iter().any(|expr| expr.is_f_string_expr() && expr.range().contains_range(self.range))
    }

    fn previous_star(&self) -> TextRange {
        self.before.iter().rfind(|token| token.kind() == TokenKind::Star).map_or(self.range, Ranged::range)
    }

    /// The outermost expression with such a range.
    fn expression(&self, matches: impl Fn(TextRange) -> bool) -> Option<&Expr> {
        self.nodes.expressions.iter().copied().find(|expr| !expr.range().is_empty() && matches(expr.range()))
    }
}

/// The first token, `async` aside, of the logical line on which `tokens` end.
fn line_start(tokens: &[Token]) -> Option<&Token> {
    let is_layout = |token: &Token| matches!(token.kind(), TokenKind::Newline | TokenKind::Indent | TokenKind::Dedent);
    tokens.rsplit(is_layout).next()?.iter().find(|token| token.kind() != TokenKind::Async)
}

/// Whether `expr` could stand on the left of `==` with no parentheses.
fn is_operand(expr: &Expr) -> bool {
    match expr {
        Expr::UnaryOp(unary) => unary.op != UnaryOp::Not,
        _ => !matches!(expr, Expr::BoolOp(_) | Expr::Compare(_) | Expr::If(_) | Expr::Lambda(_)),
    }
}

fn starts_operand(kind: TokenKind) -> bool {
    use TokenKind::{Complex, FStringStart, False, Float, Int, Lbrace, Name, String, True};
    matches!(kind, Name | Int | Float | Complex | String | FStringStart | Lbrace | True | False | TokenKind::None)
}
