//! From the parser's tree to Python's.

use std::fmt::Debug;

use brevi_frontend::ast::{self, Expr, Mod, Pattern, Stmt};
use brevi_frontend::{Mode, Piece, Source};
use brevi_runtime::class::storage;
use brevi_runtime::objects::code::constant_value;
use brevi_runtime::stack::Depth;
use brevi_runtime::{Args, Class, Dict, R, Str, Tuple, V, bail, name};
use ruff_text_size::{Ranged, TextRange};

use super::{Node, PLACE};

pub struct Converter<'a> {
    source: &'a Source<'a>,
    classes: &'a Dict,
}

/// Something that is the value of a node's field.
trait Convert {
    fn convert(&self, converter: &Converter<'_>) -> R<V>;
}

/// `node!(converter, "Class" @ range, fields..)`. Fields that are left off the end are `None`.
macro_rules! node {
    ($converter:ident, $class:tt $(@ $range:expr)? $(, $field:expr)*) => {
        $converter.node($class, None$(.or(Some($range)))?, vec![$($field.convert($converter)?),*])
    };
}

impl<'a> Converter<'a> {
    pub fn new(source: &'a Source<'a>, classes: &'a Dict) -> Converter<'a> {
        Converter { source, classes }
    }

    pub fn module(&self, tree: &Mod, mode: Mode) -> R<V> {
        match tree {
            Mod::Expression(tree) => node!(self, "Expression", tree.body),
            Mod::Module(tree) if mode == Mode::Single => node!(self, "Interactive", tree.body),
            Mod::Module(tree) => node!(self, "Module", tree.body, Vec::<V>::new()),
        }
    }

    fn node(&self, class: &str, range: Option<TextRange>, values: Vec<V>) -> R<V> {
        let class = self.classes.get_str(&Str::intern(class)).unwrap_or_default();
        let Some(class) = class.downcast::<Class>() else { bail!(SyntaxError, "invalid syntax") };
        let (node, fields) = (Node::__new__(class, Args::new(&[])), class.lookup(name!("_fields")).unwrap_or_default());
        let fields = fields.downcast().map_or(&[][..], Tuple::items).iter().filter_map(V::downcast::<Str>);
        for (field, value) in fields.zip(values.into_iter().chain(std::iter::repeat(V::NONE))) {
            storage::set(&node.header, field, value);
        }
        let place = range
            .map(|range| self.source.span(range))
            .map(|span| [span.line, span.column, span.end_line, span.end_column]);
        for (name, number) in PLACE.iter().zip(place.into_iter().flatten()) {
            storage::set(&node.header, &Str::intern(name), number.into());
        }
        Ok(node.into())
    }

    fn list<T: Convert>(&self, items: impl IntoIterator<Item = T>) -> R<V> {
        items.into_iter().map(|item| item.convert(self)).collect::<R<Vec<V>>>().map(V::from)
    }

    /// The `orelse` of an `if` that ends at `end`.
    fn branches(&self, clauses: &[ast::ElifElseClause], end: TextRange) -> R<V> {
        clauses.iter().rev().try_fold(Vec::<V>::new().into(), |orelse: V, clause| match &clause.test {
            Some(test) => {
                self.list([node!(self, "If" @ TextRange::new(clause.start(), end.end()), test, clause.body, orelse)?])
            }
            None => clause.body.convert(self),
        })
    }

    /// In Python 3.11, every part of an f-string has the place of the whole.
    fn joined(&self, pieces: &[Piece<'_>], range: TextRange) -> R<V> {
        let part = |piece: &Piece<'_>| match piece {
            Piece::Text(text) => node!(self, "Constant" @ range, V::from(Str::from_bytes(text))),
            Piece::Field { value, conversion, spec } => {
                let spec = spec.as_ref().map(|spec| self.joined(spec, range)).transpose()?;
                node!(self, "FormattedValue" @ range, value, V::from(*conversion as i8), spec)
            }
        };
        node!(self, "JoinedStr" @ range, pieces.iter().map(part).collect::<R<Vec<V>>>()?)
    }
}

impl<T: Convert + ?Sized> Convert for &T {
    fn convert(&self, c: &Converter<'_>) -> R<V> {
        (**self).convert(c)
    }
}

impl<T: Convert + ?Sized> Convert for Box<T> {
    fn convert(&self, c: &Converter<'_>) -> R<V> {
        (**self).convert(c)
    }
}

impl<T: Convert> Convert for Option<T> {
    fn convert(&self, c: &Converter<'_>) -> R<V> {
        self.as_ref().map_or(Ok(V::NONE), |value| value.convert(c))
    }
}

impl<T: Convert> Convert for [T] {
    fn convert(&self, c: &Converter<'_>) -> R<V> {
        c.list(self)
    }
}

macro_rules! conversions {
    ($c:ident; $($($ty:ty),+ => |$value:ident| $conversion:expr;)*) => {$($(
        impl Convert for $ty {
            fn convert(&self, $c: &Converter<'_>) -> R<V> {
                let (_, $value) = ($c, self);
                $conversion
            }
        }
    )+)*};
}

/// The parser names each operator as Python names its class.
fn operator(c: &Converter<'_>, operator: impl Debug) -> R<V> {
    c.node(&format!("{operator:?}"), None, Vec::new())
}

conversions! { c;
    V => |value| Ok(value.clone());
    bool => |flag| Ok(u8::from(*flag).into());
    ast::Identifier, ast::name::Name => |name| Ok(Str::intern(name.as_str()).into());
    ast::Operator, ast::UnaryOp, ast::BoolOp, ast::CmpOp, ast::ExprContext => |op| operator(c, op);
    ast::Decorator => |decorator| decorator.expression.convert(c);
    ast::ParameterWithDefault => |it| it.parameter.convert(c);
    ast::Parameter => |it| node!(c, "arg" @ TextRange::new(it.name.start(), it.end()), it.name, it.annotation);
    ast::Keyword => |it| node!(c, "keyword" @ it.range, it.arg, it.value);
    ast::Alias => |it| node!(c, "alias" @ it.range, it.name, it.asname);
    ast::WithItem => |it| node!(c, "withitem", it.context_expr, it.optional_vars);
    ast::MatchCase => |it| node!(c, "match_case", it.pattern, it.guard, it.body);
    ast::Comprehension => |it| node!(c, "comprehension", it.target, it.iter, it.ifs, it.is_async);
    ast::ExceptHandler => |handler| {
        let ast::ExceptHandler::ExceptHandler(it) = handler;
        node!(c, "ExceptHandler" @ it.range, it.type_, it.name, it.body)
    };
    ast::Parameters => |it| {
        let defaults = c.list(it.posonlyargs.iter().chain(&it.args).filter_map(|parameter| parameter.default.as_ref()))?;
        let keyword_defaults = c.list(it.kwonlyargs.iter().map(|parameter| &parameter.default))?;
        node!(c, "arguments", it.posonlyargs, it.args, it.vararg, it.kwonlyargs, keyword_defaults, it.kwarg, defaults)
    };
}

impl Convert for Stmt {
    fn convert(&self, c: &Converter<'_>) -> R<V> {
        let (_depth, at) = (Depth::enter(" during ast construction")?, self.range());
        let either = |is_second: bool, names: [&'static str; 2]| names[usize::from(is_second)];
        match self {
            Stmt::FunctionDef(it) => {
                let class = either(it.is_async, ["FunctionDef", "AsyncFunctionDef"]);
                let at = c.source.definition_range(at, &it.decorator_list, &it.name);
                node!(c, class @ at, it.name, it.parameters, it.body, it.decorator_list, it.returns)
            }
            Stmt::ClassDef(it) => {
                let at = c.source.definition_range(at, &it.decorator_list, &it.name);
                node!(c, "ClassDef" @ at, it.name, it.bases(), it.keywords(), it.body, it.decorator_list)
            }
            Stmt::Return(it) => node!(c, "Return" @ at, it.value),
            Stmt::Delete(it) => node!(c, "Delete" @ at, it.targets),
            Stmt::Assign(it) => node!(c, "Assign" @ at, it.targets, it.value),
            Stmt::AugAssign(it) => node!(c, "AugAssign" @ at, it.target, it.op, it.value),
            Stmt::AnnAssign(it) => node!(c, "AnnAssign" @ at, it.target, it.annotation, it.value, it.simple),
            Stmt::For(it) => {
                let class = either(it.is_async, ["For", "AsyncFor"]);
                node!(c, class @ at, it.target, it.iter, it.body, it.orelse)
            }
            Stmt::While(it) => node!(c, "While" @ at, it.test, it.body, it.orelse),
            Stmt::If(it) => node!(c, "If" @ at, it.test, it.body, c.branches(&it.elif_else_clauses, at)?),
            Stmt::With(it) => {
                let class = either(it.is_async, ["With", "AsyncWith"]);
                node!(c, class @ at, it.items, it.body)
            }
            Stmt::Match(it) => node!(c, "Match" @ at, it.subject, it.cases),
            Stmt::Raise(it) => node!(c, "Raise" @ at, it.exc, it.cause),
            Stmt::Try(it) => {
                let class = either(it.is_star, ["Try", "TryStar"]);
                node!(c, class @ at, it.body, it.handlers, it.orelse, it.finalbody)
            }
            Stmt::Assert(it) => node!(c, "Assert" @ at, it.test, it.msg),
            Stmt::Import(it) => node!(c, "Import" @ at, it.names),
            Stmt::ImportFrom(it) => node!(c, "ImportFrom" @ at, it.module, it.names, V::from(it.level)),
            Stmt::Global(it) => node!(c, "Global" @ at, it.names),
            Stmt::Nonlocal(it) => node!(c, "Nonlocal" @ at, it.names),
            Stmt::Expr(it) => node!(c, "Expr" @ at, it.value),
            Stmt::Pass(_) => node!(c, "Pass" @ at),
            Stmt::Break(_) => node!(c, "Break" @ at),
            Stmt::Continue(_) => node!(c, "Continue" @ at),
            Stmt::TypeAlias(_) | Stmt::IpyEscapeCommand(_) => bail!(SyntaxError, "invalid syntax"),
        }
    }
}

impl Convert for Expr {
    fn convert(&self, c: &Converter<'_>) -> R<V> {
        let (_depth, at) = (Depth::enter(" during ast construction")?, self.range());
        let constant = |value: V| node!(c, "Constant" @ at, value);
        match self {
            Expr::BoolOp(it) => node!(c, "BoolOp" @ at, it.op, it.values),
            Expr::Named(it) => node!(c, "NamedExpr" @ at, it.target, it.value),
            Expr::BinOp(it) => node!(c, "BinOp" @ at, it.left, it.op, it.right),
            Expr::UnaryOp(it) => node!(c, "UnaryOp" @ at, it.op, it.operand),
            Expr::Lambda(it) => {
                node!(c, "Lambda" @ at, it.parameters.as_deref().unwrap_or(&ast::Parameters::default()), it.body)
            }
            Expr::If(it) => node!(c, "IfExp" @ at, it.test, it.body, it.orelse),
            Expr::Dict(it) => node!(c, "Dict" @ at, c.list(it.iter_keys())?, c.list(it.iter_values())?),
            Expr::Set(it) => node!(c, "Set" @ at, it.elts),
            Expr::ListComp(it) => node!(c, "ListComp" @ at, it.elt, it.generators),
            Expr::SetComp(it) => node!(c, "SetComp" @ at, it.elt, it.generators),
            Expr::DictComp(it) => node!(c, "DictComp" @ at, it.key, it.value, it.generators),
            Expr::Generator(it) => node!(c, "GeneratorExp" @ c.source.generator_range(it), it.elt, it.generators),
            Expr::Await(it) => node!(c, "Await" @ at, it.value),
            Expr::Yield(it) => node!(c, "Yield" @ at, it.value),
            Expr::YieldFrom(it) => node!(c, "YieldFrom" @ at, it.value),
            Expr::Compare(it) => node!(c, "Compare" @ at, it.left, it.ops, it.comparators),
            Expr::Call(it) => node!(c, "Call" @ at, it.func, it.arguments.args, it.arguments.keywords),
            Expr::FString(it) => c.joined(&brevi_frontend::pieces(it, c.source), at),
            Expr::StringLiteral(it) => {
                let text = V::from(Str::from_bytes(&brevi_frontend::string_value(it, c.source)));
                node!(c, "Constant" @ at, text, V::from(it.value.is_unicode().then_some("u")))
            }
            Expr::BytesLiteral(it) => constant(it.value.bytes().collect::<Vec<u8>>().into()),
            Expr::NumberLiteral(it) => constant(constant_value(&brevi_frontend::number_value(&it.value))),
            Expr::BooleanLiteral(it) => constant(it.value.into()),
            Expr::NoneLiteral(_) => constant(V::NONE),
            Expr::EllipsisLiteral(_) => constant(V::ELLIPSIS),
            Expr::Attribute(it) => node!(c, "Attribute" @ at, it.value, it.attr, it.ctx),
            Expr::Subscript(it) => node!(c, "Subscript" @ at, it.value, it.slice, it.ctx),
            Expr::Starred(it) => node!(c, "Starred" @ at, it.value, it.ctx),
            Expr::Name(it) => node!(c, "Name" @ at, it.id, it.ctx),
            Expr::List(it) => node!(c, "List" @ at, it.elts, it.ctx),
            Expr::Tuple(it) => node!(c, "Tuple" @ at, it.elts, it.ctx),
            Expr::Slice(it) => node!(c, "Slice" @ at, it.lower, it.upper, it.step),
            Expr::TString(_) | Expr::IpyEscapeCommand(_) => bail!(SyntaxError, "invalid syntax"),
        }
    }
}

impl Convert for Pattern {
    fn convert(&self, c: &Converter<'_>) -> R<V> {
        let (_depth, at) = (Depth::enter(" during ast construction")?, self.range());
        match self {
            Pattern::MatchValue(it) => node!(c, "MatchValue" @ at, it.value),
            Pattern::MatchSingleton(it) => {
                node!(c, "MatchSingleton" @ at, V::from((it.value != ast::Singleton::None).then_some(it.value == ast::Singleton::True)))
            }
            Pattern::MatchSequence(it) => node!(c, "MatchSequence" @ at, it.patterns),
            Pattern::MatchMapping(it) => node!(c, "MatchMapping" @ at, it.keys, it.patterns, it.rest),
            Pattern::MatchClass(it) => {
                let keywords = &it.arguments.keywords;
                let names = c.list(keywords.iter().map(|keyword| &keyword.attr))?;
                node!(c, "MatchClass" @ at, it.cls, it.arguments.patterns, names, c.list(keywords.iter().map(|keyword| &keyword.pattern))?)
            }
            Pattern::MatchStar(it) => node!(c, "MatchStar" @ at, it.name),
            Pattern::MatchAs(it) => node!(c, "MatchAs" @ at, it.pattern, it.name),
            Pattern::MatchOr(it) => node!(c, "MatchOr" @ at, it.patterns),
        }
    }
}
