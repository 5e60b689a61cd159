//! The errors that CPython finds while it compiles: constructs that are well formed but out of place.

use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{self as ast, ExceptHandler, Expr, ExprContext, Mod, Pattern, Stmt};
use ruff_text_size::Ranged;
use rustc_hash::FxHashSet;

use crate::error::{Fault, FirstFault};
use crate::fold::Folder;
use crate::future::{Future, is_future_import};
use crate::scope::{Scope, ScopeKind, Scopes};
use crate::{Source, constant, suspect, syntax, unparse};

/// CPython's limit on nested loops, `try` and `with`. It also bounds the copying of `finally` bodies.
const MAX_BLOCKS: usize = 20;

/// Gives the warnings, if there is no error.
pub(crate) fn check(tree: &Mod, source: &Source<'_>, scopes: &Scopes, future: &Future) -> Result<Vec<Fault>, Fault> {
    let (scope, fault) = (scopes.module(), FirstFault::default());
    let folder = Folder::new(source, true);
    let mut checker =
        Checker { source, folder, scopes, future, scope, blocks: Vec::new(), fault, warnings: Vec::new() };
    syntax::visit(&mut checker, tree);
    checker.fault.into_result().map(|()| checker.warnings)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Block {
    Loop,
    ExceptStar,
    Other,
}

struct Checker<'a> {
    source: &'a Source<'a>,
    folder: Folder<'a>,
    scopes: &'a Scopes,
    future: &'a Future,
    scope: &'a Scope,
    blocks: Vec<Block>,
    fault: FirstFault,
    warnings: Vec<Fault>,
}

impl<'a> Checker<'a> {
    fn within<Node>(&mut self, node: &Node, visit: impl FnOnce(&mut Self)) {
        let Some(inner) = self.scopes.opened_by(node) else { return };
        let outer = (std::mem::replace(&mut self.scope, inner), std::mem::take(&mut self.blocks));
        visit(self);
        (self.scope, self.blocks) = outer;
    }

    fn body_in(&mut self, blocks: impl IntoIterator<Item = Block>, stmt: &Stmt, body: &'a [Stmt]) {
        let depth = self.blocks.len();
        self.blocks.extend(blocks);
        if self.blocks.len() > MAX_BLOCKS {
            self.fault.report("too many statically nested blocks", stmt);
        }
        self.visit_body(body);
        self.blocks.truncate(depth);
    }

    fn binds(&mut self, name: &str, place: impl Ranged) {
        if name == "__debug__" {
            self.fault.report("cannot assign to __debug__", place);
        }
    }

    fn needs_async(&mut self, what: &str, place: impl Ranged) {
        if self.scope.kind != ScopeKind::AsyncFunction && !self.scope.kind.is_comprehension() {
            self.fault.report(format!("{what} outside async function"), place);
        }
    }

    fn leaves_blocks(&mut self, stmt: &Stmt) {
        let is_return = stmt.is_return_stmt();
        let stops = |block: &&Block| **block == Block::ExceptStar || (**block == Block::Loop && !is_return);
        let message = match (self.blocks.iter().rfind(stops), stmt) {
            (Some(Block::ExceptStar), _) => "'break', 'continue' and 'return' cannot appear in an except* block",
            (None, Stmt::Break(_)) => "'break' outside loop",
            (None, Stmt::Continue(_)) => "'continue' not properly in loop",
            _ => return,
        };
        self.fault.report(message, stmt);
    }

    fn try_statement(&mut self, stmt: &Stmt, attempt: &'a ast::StmtTry) {
        let depth = self.blocks.len();
        self.blocks.extend((!attempt.finalbody.is_empty()).then_some(Block::Other));
        self.body_in((!attempt.handlers.is_empty()).then_some(Block::Other), stmt, &attempt.body);
        for (index, ExceptHandler::ExceptHandler(clause)) in attempt.handlers.iter().enumerate() {
            match &clause.type_ {
                Some(class) => self.visit_expr(class),
                None if index + 1 < attempt.handlers.len() => {
                    self.fault.report("default 'except:' must be last", clause)
                }
                None => {}
            }
            clause.name.iter().for_each(|name| self.binds(name, clause));
            self.body_in(
                [Block::Other, if attempt.is_star { Block::ExceptStar } else { Block::Other }],
                stmt,
                &clause.body,
            );
        }
        self.visit_body(&attempt.orelse);
        self.body_in(None, stmt, &attempt.finalbody);
        self.blocks.truncate(depth);
    }

    /// Visits expressions that may be starred.
    fn items(&mut self, items: &'a [Expr]) {
        items.iter().for_each(|item| self.visit_expr(item.as_starred_expr().map_or(item, |starred| &starred.value)));
    }

    fn comprehension(&mut self, expr: &'a Expr, clauses: &'a [ast::Comprehension], results: [Option<&'a Expr>; 2]) {
        let is_awaited =
            !expr.is_generator_expr() && self.scopes.opened_by(expr).is_some_and(|scope| scope.is_coroutine);
        if is_awaited && self.scope.kind != ScopeKind::AsyncFunction && !self.scope.kind.is_comprehension() {
            self.fault.report("asynchronous comprehension outside of an asynchronous function", expr);
        }
        self.within(expr, |this| {
            for (index, clause) in clauses.iter().enumerate() {
                let iterable = (index > 0).then_some(&clause.iter);
                iterable.into_iter().chain([&clause.target]).chain(&clause.ifs).for_each(|part| this.visit_expr(part));
            }
            results.into_iter().flatten().for_each(|result| this.visit_expr(result));
        });
        clauses.iter().take(1).for_each(|first| self.visit_expr(&first.iter));
    }

    /// Adds the names that `pattern` binds to `names`. Only a pattern that `is_last` may match everything.
    fn pattern(&mut self, pattern: &'a Pattern, is_last: bool, names: &mut FxHashSet<&'a str>) {
        match pattern {
            Pattern::MatchValue(value) if value.value.is_f_string_expr() => {
                self.fault.report("patterns may only match literals and attribute lookups", pattern);
            }
            Pattern::MatchValue(_) | Pattern::MatchSingleton(_) | Pattern::MatchStar(_) => {}
            Pattern::MatchSequence(sequence) => {
                if sequence.patterns.iter().filter(|item| item.is_match_star()).count() > 1 {
                    self.fault.report("multiple starred names in sequence pattern", pattern);
                }
                sequence.patterns.iter().for_each(|item| self.pattern(item, true, names));
            }
            Pattern::MatchMapping(mapping) => {
                self.mapping_keys(mapping);
                mapping.patterns.iter().for_each(|item| self.pattern(item, true, names));
            }
            Pattern::MatchClass(class) => {
                class.arguments.patterns.iter().for_each(|item| self.pattern(item, true, names));
                let mut attributes = FxHashSet::default();
                for ast::PatternKeyword { attr, pattern, .. } in &class.arguments.keywords {
                    self.binds(attr, pattern);
                    if !attributes.insert(attr.as_str()) {
                        self.fault.report(format!("attribute name repeated in class pattern: {attr}"), pattern);
                    }
                    self.pattern(pattern, true, names);
                }
            }
            Pattern::MatchAs(capture) => match (&capture.pattern, &capture.name) {
                (Some(inner), _) => self.pattern(inner, is_last, names),
                _ if is_last => {}
                (None, None) => self.fault.report("wildcard makes remaining patterns unreachable", pattern),
                (None, Some(name)) => {
                    self.fault.report(format!("name capture '{name}' makes remaining patterns unreachable"), pattern);
                }
            },
            Pattern::MatchOr(choice) => {
                let mut first = None;
                for (index, alternative) in choice.patterns.iter().enumerate() {
                    let mut bound = FxHashSet::default();
                    self.pattern(alternative, is_last && index + 1 == choice.patterns.len(), &mut bound);
                    if *first.get_or_insert_with(|| bound.clone()) != bound {
                        self.fault.report("alternative patterns bind different names", alternative);
                    }
                }
                first.into_iter().flatten().for_each(|name| self.capture(name, pattern, names));
            }
        }
        syntax::captured_name(pattern).into_iter().for_each(|name| self.capture(name, pattern, names));
    }

    fn capture(&mut self, name: &'a str, pattern: &Pattern, names: &mut FxHashSet<&'a str>) {
        self.binds(name, pattern);
        if !names.insert(name) {
            self.fault.report(format!("multiple assignments to name '{name}' in pattern"), pattern);
        }
    }

    fn mapping_keys(&mut self, mapping: &ast::PatternMatchMapping) {
        let folder = &self.folder;
        let mut seen = FxHashSet::default();
        for key in mapping.keys.iter().filter(|key| !key.is_attribute_expr()) {
            let Some(value) = folder.value(key) else {
                return self
                    .fault
                    .report("mapping pattern keys may only match literals and attribute lookups", mapping);
            };
            if !seen.insert(constant::equality_key(value)) {
                let key = unparse::unparse(key, self.source);
                self.fault.report(format!("mapping pattern checks duplicate key ({key})"), mapping);
            }
        }
    }
}

impl<'a> Visitor<'a> for Checker<'a> {
    fn visit_stmt(&mut self, stmt: &'a Stmt) {
        match stmt {
            Stmt::FunctionDef(def) => {
                self.binds(&def.name, stmt);
                def.parameters.iter().for_each(|parameter| self.binds(parameter.name(), stmt));
                def.decorator_list.iter().for_each(|decorator| self.visit_decorator(decorator));
                self.visit_parameters(&def.parameters);
                def.returns.iter().for_each(|annotation| self.visit_expr(annotation));
                self.within(stmt, |this| this.visit_body(&def.body));
            }
            Stmt::ClassDef(def) => {
                self.binds(&def.name, stmt);
                def.decorator_list.iter().for_each(|decorator| self.visit_decorator(decorator));
                self.within(stmt, |this| this.visit_body(&def.body));
                def.arguments.iter().for_each(|arguments| self.visit_arguments(arguments));
            }
            Stmt::Return(exit) => {
                if !self.scope.kind.is_function() {
                    self.fault.report("'return' outside function", stmt);
                } else if exit.value.is_some() && self.scope.is_coroutine && self.scope.is_generator {
                    self.fault.report("'return' with value in async generator", stmt);
                }
                visitor::walk_stmt(self, stmt);
                self.leaves_blocks(stmt);
            }
            Stmt::Assert(assertion) => {
                self.warnings.extend(suspect::assertion(assertion).map(|message| Fault::new(message, stmt)));
                visitor::walk_stmt(self, stmt);
            }
            Stmt::Break(_) | Stmt::Continue(_) => self.leaves_blocks(stmt),
            Stmt::If(branch) => {
                self.visit_expr(&branch.test);
                self.visit_body(&branch.body);
                branch.elif_else_clauses.iter().for_each(|clause| self.visit_elif_else_clause(clause));
            }
            Stmt::While(repeat) => {
                self.visit_expr(&repeat.test);
                self.body_in([Block::Loop], stmt, &repeat.body);
                self.visit_body(&repeat.orelse);
            }
            Stmt::For(each) => {
                if each.is_async {
                    self.needs_async("'async for'", stmt);
                }
                self.visit_expr(&each.iter);
                self.visit_expr(&each.target);
                self.body_in([Block::Loop], stmt, &each.body);
                self.visit_body(&each.orelse);
            }
            Stmt::With(with) => {
                if with.is_async {
                    self.needs_async("'async with'", stmt);
                }
                with.items.iter().for_each(|item| self.visit_with_item(item));
                self.body_in(with.items.iter().map(|_| Block::Other), stmt, &with.body);
            }
            Stmt::Try(attempt) => self.try_statement(stmt, attempt),
            Stmt::Match(choice) => {
                self.visit_expr(&choice.subject);
                for (index, case) in choice.cases.iter().enumerate() {
                    let is_last = case.guard.is_some() || index + 1 == choice.cases.len();
                    self.pattern(&case.pattern, is_last, &mut FxHashSet::default());
                    case.guard.iter().for_each(|guard| self.visit_expr(guard));
                    self.visit_body(&case.body);
                }
            }
            Stmt::ImportFrom(import) if is_future_import(import) && import.end() > self.future.end => {
                self.fault.report("from __future__ imports must occur at the beginning of the file", stmt);
            }
            Stmt::Import(ast::StmtImport { names, .. }) | Stmt::ImportFrom(ast::StmtImportFrom { names, .. }) => {
                names.iter().for_each(|alias| self.binds(alias.asname.as_ref().unwrap_or(&alias.name), stmt));
            }
            Stmt::TypeAlias(_) | Stmt::IpyEscapeCommand(_) => self.fault.report("invalid syntax", stmt),
            _ => visitor::walk_stmt(self, stmt),
        }
    }

    fn visit_expr(&mut self, expr: &'a Expr) {
        self.warnings.extend(suspect::expression(expr, &self.folder).map(|message| Fault::new(message, expr)));
        match expr {
            Expr::Name(name) if name.ctx == ExprContext::Store => self.binds(&name.id, expr),
            Expr::Name(name) if name.ctx == ExprContext::Del && name.id == "__debug__" => {
                self.fault.report("cannot delete __debug__", expr);
            }
            Expr::Attribute(attribute) if attribute.ctx == ExprContext::Store => {
                self.binds(&attribute.attr, expr);
                self.visit_expr(&attribute.value);
            }
            Expr::Starred(starred) if starred.ctx == ExprContext::Store => {
                self.fault.report("starred assignment target must be in a list or tuple", expr);
            }
            Expr::Starred(_) => self.fault.report("can't use starred expression here", expr),
            Expr::Tuple(ast::ExprTuple { elts, ctx, .. }) | Expr::List(ast::ExprList { elts, ctx, .. }) => {
                if *ctx == ExprContext::Store && elts.iter().filter(|item| item.is_starred_expr()).count() > 1 {
                    self.fault.report("multiple starred expressions in assignment", expr);
                }
                self.items(elts);
            }
            Expr::Set(set) => self.items(&set.elts),
            Expr::Subscript(subscript) => {
                self.visit_expr(&subscript.value);
                self.items(std::slice::from_ref(&subscript.slice));
            }
            Expr::Lambda(lambda) => {
                if let Some(parameters) = &lambda.parameters {
                    parameters.iter().for_each(|parameter| self.binds(parameter.name(), expr));
                    self.visit_parameters(parameters);
                }
                self.within(expr, |this| this.visit_expr(&lambda.body));
            }
            Expr::ListComp(ast::ExprListComp { elt, generators, .. })
            | Expr::SetComp(ast::ExprSetComp { elt, generators, .. })
            | Expr::Generator(ast::ExprGenerator { elt, generators, .. }) => {
                self.comprehension(expr, generators, [Some(elt), None]);
            }
            Expr::DictComp(dict) => {
                self.comprehension(expr, &dict.generators, [dict.key.as_deref(), Some(&dict.value)])
            }
            Expr::Yield(_) | Expr::YieldFrom(_) if !self.scope.kind.is_function() => {
                self.fault.report("'yield' outside function", expr);
            }
            Expr::YieldFrom(_) if self.scope.kind == ScopeKind::AsyncFunction => {
                self.fault.report("'yield from' inside async function", expr);
            }
            Expr::Await(_) if !self.scope.kind.is_function() => self.fault.report("'await' outside function", expr),
            Expr::Await(wait) => {
                self.needs_async("'await'", expr);
                self.visit_expr(&wait.value);
            }
            Expr::TString(_) | Expr::IpyEscapeCommand(_) => self.fault.report("invalid syntax", expr),
            _ => visitor::walk_expr(self, expr),
        }
    }

    fn visit_parameter(&mut self, parameter: &'a ast::Parameter) {
        parameter.annotation.iter().for_each(|annotation| self.items(std::slice::from_ref(annotation)));
    }

    fn visit_arguments(&mut self, arguments: &'a ast::Arguments) {
        self.items(&arguments.args);
        let mut seen = FxHashSet::default();
        for keyword in &arguments.keywords {
            if let Some(name) = &keyword.arg {
                self.binds(name, keyword);
                if !seen.insert(name.as_str()) {
                    self.fault.report(format!("keyword argument repeated: {name}"), keyword);
                }
            }
            self.visit_expr(&keyword.value);
        }
    }
}
