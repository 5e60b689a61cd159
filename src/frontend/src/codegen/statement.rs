//! Statements.

use brevi_bytecode::{Constant, Instr, Intrinsic, Src};
use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{self as ast, Expr, Stmt};
use ruff_text_size::Ranged;

use super::Unit;
use super::emitter::{Heat, peek};
use super::variable::Walruses;
use crate::Mode;
use crate::constant::text;
use crate::literal::{docstring, string_value};

impl<'a> Unit<'a> {
    /// The body of a module or a class.
    pub(super) fn namespace_body(&mut self, body: &'a [Stmt]) {
        if self.scope.has_annotations {
            self.code.effect(Intrinsic::SetupAnnotations, &[]);
        }
        if let Some(doc) = self.docstring(body).filter(|_| !self.is_prompt()) {
            self.at(&body[0], |this| this.store_constant("__doc__", doc));
        }
        self.body(body);
    }

    /// The body of a lambda or of `eval`.
    pub(super) fn expression_body(&mut self, expr: &'a Expr) {
        let mut walruses = Walruses::default();
        if self.scope.has_walrus {
            walruses.visit_expr(expr);
        }
        self.pending_walruses = walruses.0;
        self.code.range = expr.range();
        let value = self.operand(expr);
        self.code.emit(Instr::Return { value });
    }

    pub(super) fn docstring(&self, body: &[Stmt]) -> Option<Constant> {
        let doc = docstring(body).filter(|_| self.module.options.optimize < 2)?;
        Some(Constant::Str(string_value(doc, self.module.source)))
    }

    fn is_prompt(&self) -> bool {
        self.is_module() && self.module.options.mode == Mode::Single
    }

    pub(super) fn body(&mut self, body: &'a [Stmt]) {
        for stmt in body {
            if !self.code.is_reachable() {
                break;
            }
            let mut walruses = Walruses::default();
            if self.scope.has_walrus {
                visitor::walk_stmt(&mut walruses, stmt);
            }
            let outer = std::mem::replace(&mut self.pending_walruses, walruses.0);
            self.code.range = stmt.range();
            self.scoped(|this| this.statement(stmt));
            self.pending_walruses = outer;
        }
    }

    fn statement(&mut self, stmt: &'a Stmt) {
        match stmt {
            Stmt::Expr(line) if self.is_prompt() => {
                let value = self.operand(&line.value);
                self.code.effect(Intrinsic::Display, &[value]);
            }
            Stmt::Expr(line) => self.discard(&line.value),
            Stmt::Assign(assign) => self.assignment(&assign.targets, &assign.value),
            Stmt::AugAssign(assign) => self.augmented_assignment(assign),
            Stmt::AnnAssign(assign) => self.annotated_assignment(assign),
            Stmt::Delete(delete) => delete.targets.iter().for_each(|target| self.delete_target(target)),
            Stmt::FunctionDef(def) => self.function_definition(stmt, def),
            Stmt::ClassDef(def) => self.class_definition(stmt, def),
            Stmt::If(choice) => self.if_statement(choice),
            Stmt::While(repeat) => self.while_statement(repeat),
            Stmt::For(each) => self.for_statement(each),
            Stmt::Break(_) | Stmt::Continue(_) => self.leave_iteration(stmt.is_break_stmt()),
            Stmt::Return(exit) => self.return_statement(exit.value.as_deref()),
            Stmt::With(with) => self.with_statement(with, &with.items),
            Stmt::Try(attempt) => self.try_statement(attempt),
            Stmt::Match(choice) => self.match_statement(choice),
            Stmt::Raise(raise) => self.with_heat(Heat::Cold, |this| this.raise(raise)),
            Stmt::Assert(assert) if self.module.options.optimize == 0 => self.assertion(assert),
            Stmt::Import(import) => import.names.iter().for_each(|alias| self.scoped(|this| this.import(alias))),
            Stmt::ImportFrom(import) => self.import_from(import),
            Stmt::Assert(_) | Stmt::Pass(_) | Stmt::Global(_) | Stmt::Nonlocal(_) => {}
            Stmt::TypeAlias(_) | Stmt::IpyEscapeCommand(_) => unreachable!("the checker refuses these"),
        }
    }

    pub(super) fn with_heat(&mut self, heat: Heat, emit: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.code.heat, heat);
        emit(self);
        self.code.heat = outer;
    }

    pub(super) fn return_constant(&mut self, value: Constant) {
        if self.code.is_reachable() {
            let value = self.code.constant(value);
            self.code.emit(Instr::Return { value });
        }
    }

    fn if_statement(&mut self, choice: &'a ast::StmtIf) {
        let end = self.code.label();
        let first = (choice.range, Some(&*choice.test), &*choice.body);
        let rest = choice.elif_else_clauses.iter().map(|clause| (clause.range, clause.test.as_ref(), &*clause.body));
        for (range, test, body) in std::iter::once(first).chain(rest) {
            let next = self.code.label();
            self.code.range = range.cover_offset(choice.end());
            test.into_iter().for_each(|test| self.branch(test, false, next));
            self.body(body);
            self.code.jump(end);
            self.code.bind(next);
        }
        self.code.bind(end);
    }

    fn raise(&mut self, raise: &'a ast::StmtRaise) {
        let instr = match [&raise.exc, &raise.cause].map(|part| part.as_deref().map(|part| self.operand(part))) {
            [Some(exception), Some(cause)] => Instr::RaiseFrom { exception, cause },
            [Some(exception), None] => Instr::Raise { exception },
            [None, _] => Instr::RaiseHandled {},
        };
        self.code.emit(instr);
    }

    fn assertion(&mut self, assert: &'a ast::StmtAssert) {
        let holds = self.code.label();
        self.branch(&assert.test, true, holds);
        self.with_heat(Heat::Cold, |this| {
            let exception = this.code.intrinsic(Intrinsic::LoadAssertionError, &[]);
            if let Some(message) = &assert.msg {
                let message = this.operand(message);
                this.call_with(exception, &[message], exception.reg());
            }
            this.code.emit(Instr::Raise { exception });
        });
        self.code.bind(holds);
    }

    fn import(&mut self, alias: &ast::Alias) {
        let module = self.import_module(&alias.name, Constant::None, 0);
        let mut path = alias.name.split('.');
        let package = path.next().unwrap_or_default();
        if alias.asname.is_some() {
            path.for_each(|name| self.import_name(module, name, module));
        }
        self.store(alias.asname.as_deref().unwrap_or(package), module);
    }

    fn import_from(&mut self, import: &ast::StmtImportFrom) {
        let names = Constant::Tuple(import.names.iter().map(|alias| text(&alias.name)).collect());
        let module = self.import_module(import.module.as_deref().unwrap_or_default(), names, import.level);
        let value = Src::take(self.code.temporary());
        for alias in &import.names {
            if &alias.name == "*" {
                return self.code.effect(Intrinsic::ImportStar, &[module]);
            }
            self.import_name(peek(module), &alias.name, value);
            self.store(alias.asname.as_ref().unwrap_or(&alias.name), value);
        }
        self.code.release(module);
    }

    fn import_module(&mut self, name: &str, names: Constant, level: u32) -> Src {
        let args = [text(&self.scope.mangle(name)), names, Constant::Int(level.into())];
        self.in_temporary(|this, dst| {
            this.with_heat(Heat::Cold, |this| {
                let args = args.map(|value| this.code.constant(value));
                this.code.intrinsic_into(dst, Intrinsic::Import, &args);
            });
        })
    }

    fn import_name(&mut self, module: Src, name: &str, result: Src) {
        let name = text(&self.scope.mangle(name));
        self.scoped(|this| {
            let name = this.in_temporary(|this, dst| this.code.load_constant(dst, name));
            this.code.intrinsic_into(result.reg(), Intrinsic::ImportFrom, &[module, name]);
        });
    }
}
