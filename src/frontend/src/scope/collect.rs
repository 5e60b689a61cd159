//! Records how each scope mentions each name, in the order of evaluation.

use ruff_python_ast::name::Name;
use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{self as ast, Comprehension, Expr, ExprContext, Mod, Parameters, Pattern, Stmt};
use ruff_text_size::{Ranged, TextRange};

use super::{CLASS_CELL, MODULE, Scope, ScopeId, ScopeKind, Scopes, Symbol};
use crate::error::{Fault, FirstFault};
use crate::{Options, syntax};

pub(super) fn collect(tree: &Mod, options: &Options) -> Result<Scopes, Fault> {
    let mut collector = Collector {
        scopes: Scopes { scopes: vec![Scope::default()], by_node: Default::default() },
        current: MODULE,
        future_annotations: options.future_annotations,
        in_iterable: false,
        in_iteration_target: false,
        fault: FirstFault::default(),
    };
    syntax::visit(&mut collector, tree);
    collector.fault.into_result().map(|()| collector.scopes)
}

struct Collector {
    scopes: Scopes,
    current: ScopeId,
    future_annotations: bool,
    /// Within the `in` part of a comprehension.
    in_iterable: bool,
    /// Within the `for` part of a comprehension.
    in_iteration_target: bool,
    fault: FirstFault,
}

impl Collector {
    fn scope(&mut self) -> &mut Scope {
        self.scopes.get_mut(self.current)
    }

    fn mention(&mut self, name: &str) -> &mut Symbol {
        let scope = self.scope();
        scope.mention(scope.mangle(name))
    }

    fn bind(&mut self, name: &str) {
        self.mention(name).is_assigned = true;
    }

    fn within<Node>(&mut self, node: &Node, kind: ScopeKind, visit: impl FnOnce(&mut Self)) {
        let (outer, id) = (self.current, ScopeId(self.scopes.scopes.len() as u32));
        let parent = self.scopes.get(outer);
        self.scopes.scopes.push(Scope {
            kind,
            parent: Some(outer),
            class_name: parent.class_name.clone(),
            is_nested: parent.is_nested || parent.kind.is_function(),
            is_coroutine: kind == ScopeKind::AsyncFunction,
            ..Scope::default()
        });
        self.scopes.by_node.insert(std::ptr::from_ref(node).addr(), id);
        self.current = id;
        let in_iteration_target = std::mem::take(&mut self.in_iteration_target);
        visit(self);
        self.in_iteration_target = in_iteration_target;
        self.current = outer;
    }

    fn defaults(&mut self, parameters: &Parameters) {
        parameters.iter().filter_map(|parameter| parameter.default()).for_each(|default| self.visit_expr(default));
    }

    fn parameters(&mut self, parameters: &Parameters) {
        let named = parameters.iter_non_variadic_params().map(|named| &named.parameter);
        for parameter in named.chain(parameters.vararg.as_deref()).chain(parameters.kwarg.as_deref()) {
            let name = &parameter.name;
            if std::mem::replace(&mut self.mention(name).is_parameter, true) {
                let range = TextRange::new(name.start(), parameter.end().max(name.start()));
                self.fault.report(format!("duplicate argument '{name}' in function definition"), range);
            }
        }
    }

    fn declare(&mut self, name: &str, stmt: &Stmt) {
        let is_global = stmt.is_global_stmt();
        let keyword = if is_global { "global" } else { "nonlocal" };
        let symbol = self.mention(name);
        symbol.declaration.get_or_insert(stmt.range());
        symbol.is_global |= is_global;
        symbol.is_nonlocal |= !is_global;
        let message = match symbol {
            Symbol { is_parameter: true, .. } => format!("name '{name}' is parameter and {keyword}"),
            Symbol { is_read: true, .. } => format!("name '{name}' is used prior to {keyword} declaration"),
            Symbol { is_annotated: true, .. } => format!("annotated name '{name}' can't be {keyword}"),
            Symbol { is_assigned: true, .. } => format!("name '{name}' is assigned to before {keyword} declaration"),
            _ if is_global => {
                // As in CPython, the module's own uses then skip the locals that `exec` was given.
                let name = symbol.name.clone();
                self.scopes.get_mut(MODULE).mention(name).is_global = true;
                return;
            }
            _ => return,
        };
        self.fault.report(message, stmt);
    }

    fn annotated_assignment(&mut self, assign: &ast::StmtAnnAssign) {
        self.scope().has_annotations = true;
        if let Some(value) = &assign.value {
            self.visit_expr(value);
        }
        if let Expr::Name(name) = &*assign.target {
            let is_module = self.current == MODULE;
            let symbol = self.mention(&name.id);
            symbol.is_annotated |= assign.simple;
            symbol.is_assigned |= assign.simple || assign.value.is_some();
            if assign.simple && !is_module && (symbol.is_global || symbol.is_nonlocal) {
                let keyword = if symbol.is_global { "global" } else { "nonlocal" };
                self.fault.report(format!("annotated name '{}' can't be {keyword}", name.id), assign);
            }
        } else {
            self.visit_expr(&assign.target);
        }
        self.visit_annotation(&assign.annotation);
    }

    fn comprehension(&mut self, expr: &Expr, kind: &'static str, clauses: &[Comprehension], results: &[&Expr]) {
        let Some(first) = clauses.first() else { return self.fault.report("comprehension with no generators", expr) };
        self.iterable(&first.iter);
        let mut is_awaited = false;
        self.within(expr, ScopeKind::Comprehension(kind), |this| {
            this.mention(".0").is_parameter = true;
            for (index, clause) in clauses.iter().enumerate() {
                if index > 0 {
                    this.iterable(&clause.iter);
                }
                this.in_iteration_target = true;
                this.visit_expr(&clause.target);
                this.in_iteration_target = false;
                clause.ifs.iter().for_each(|condition| this.visit_expr(condition));
                this.scope().is_coroutine |= clause.is_async;
            }
            results.iter().for_each(|result| this.visit_expr(result));
            this.scope().is_generator = expr.is_generator_expr();
            is_awaited = this.scope().is_coroutine && !expr.is_generator_expr();
        });
        if is_awaited {
            self.awaits();
        }
    }

    fn awaits(&mut self) {
        let scope = self.scope();
        scope.is_coroutine |= scope.kind.is_comprehension();
    }

    fn iterable(&mut self, iterable: &Expr) {
        let outer = std::mem::replace(&mut self.in_iterable, true);
        self.visit_expr(iterable);
        self.in_iterable = outer;
    }

    fn walrus(&mut self, named: &ast::ExprNamed) {
        if self.in_iterable {
            self.fault.report("assignment expression cannot be used in a comprehension iterable expression", named);
        }
        self.visit_expr(&named.value);
        self.scope().has_walrus = true;
        if let (true, Expr::Name(target)) = (self.scope().kind.is_comprehension(), &*named.target) {
            self.bind_outside_comprehension(target);
        }
        self.visit_expr(&named.target);
    }

    fn bind_outside_comprehension(&mut self, target: &ast::ExprName) {
        let name: Name = self.scope().mangle(&target.id);
        let mut owner = self.current;
        while let scope = self.scopes.get(owner)
            && let (true, Some(parent)) = (scope.kind.is_comprehension(), scope.parent)
        {
            if scope.symbol(&name).is_some_and(|symbol| symbol.is_iteration_variable) {
                let message = format!("assignment expression cannot rebind comprehension iteration variable '{name}'");
                return self.fault.report(message, target);
            }
            owner = parent;
        }
        let scope = self.scopes.get_mut(owner);
        if scope.kind == ScopeKind::Class {
            return self
                .fault
                .report("assignment expression within a comprehension cannot be used in a class body", target);
        }
        let outer = scope.mention(name.clone());
        outer.is_assigned = true;
        outer.is_global |= owner == MODULE;
        let is_global = outer.is_global;
        let inner = self.scope().mention(name);
        (inner.is_global, inner.is_nonlocal) = (is_global, !is_global);
    }

    fn name(&mut self, name: &ast::ExprName) {
        let in_iteration_target = self.in_iteration_target;
        let symbol = self.mention(&name.id);
        if name.ctx == ExprContext::Load {
            symbol.is_read = true;
            if name.id == "super" && self.scope().kind.is_function() {
                self.scope().mention(CLASS_CELL).is_read = true;
            }
            return;
        }
        symbol.is_assigned = true;
        symbol.is_deleted |= name.ctx == ExprContext::Del;
        symbol.is_iteration_variable |= in_iteration_target;
        if in_iteration_target && !symbol.is_local() {
            let message = format!("comprehension inner loop cannot rebind assignment expression target '{}'", name.id);
            self.fault.report(message, name);
        }
    }
}

impl<'a> Visitor<'a> for Collector {
    fn visit_stmt(&mut self, stmt: &'a Stmt) {
        match stmt {
            Stmt::FunctionDef(def) => {
                def.decorator_list.iter().for_each(|decorator| self.visit_decorator(decorator));
                self.defaults(&def.parameters);
                let annotations = def.parameters.iter().filter_map(|parameter| parameter.annotation());
                annotations.chain(def.returns.as_deref()).for_each(|annotation| self.visit_annotation(annotation));
                self.bind(&def.name);
                self.within(stmt, if def.is_async { ScopeKind::AsyncFunction } else { ScopeKind::Function }, |this| {
                    this.parameters(&def.parameters);
                    this.visit_body(&def.body);
                });
            }
            Stmt::ClassDef(def) => {
                def.decorator_list.iter().for_each(|decorator| self.visit_decorator(decorator));
                def.arguments.iter().for_each(|arguments| self.visit_arguments(arguments));
                self.bind(&def.name);
                self.within(stmt, ScopeKind::Class, |this| {
                    this.scope().class_name = Some(def.name.id.clone());
                    this.visit_body(&def.body);
                });
            }
            Stmt::Global(ast::StmtGlobal { names, .. }) | Stmt::Nonlocal(ast::StmtNonlocal { names, .. }) => {
                names.iter().for_each(|name| self.declare(name, stmt));
            }
            Stmt::AnnAssign(assign) => self.annotated_assignment(assign),
            Stmt::If(branch) => {
                self.visit_expr(&branch.test);
                self.visit_body(&branch.body);
                branch.elif_else_clauses.iter().for_each(|clause| self.visit_elif_else_clause(clause));
            }
            _ => visitor::walk_stmt(self, stmt),
        }
    }

    fn visit_expr(&mut self, expr: &'a Expr) {
        match expr {
            Expr::Name(name) => self.name(name),
            Expr::Named(named) => self.walrus(named),
            Expr::Lambda(lambda) => {
                lambda.parameters.iter().for_each(|parameters| self.defaults(parameters));
                self.within(expr, ScopeKind::Lambda, |this| {
                    lambda.parameters.iter().for_each(|parameters| this.parameters(parameters));
                    this.visit_expr(&lambda.body);
                });
            }
            Expr::ListComp(list) => self.comprehension(expr, "list comprehension", &list.generators, &[&list.elt]),
            Expr::SetComp(set) => self.comprehension(expr, "set comprehension", &set.generators, &[&set.elt]),
            Expr::Generator(lazy) => self.comprehension(expr, "generator expression", &lazy.generators, &[&lazy.elt]),
            Expr::DictComp(dict) => {
                let results: Vec<&Expr> = dict.key.as_deref().into_iter().chain([&*dict.value]).collect();
                self.comprehension(expr, "dict comprehension", &dict.generators, &results);
            }
            Expr::Yield(_) | Expr::YieldFrom(_) => {
                if let ScopeKind::Comprehension(kind) = self.scope().kind {
                    self.fault.report(format!("'yield' inside {kind}"), expr);
                }
                self.scope().is_generator = true;
                visitor::walk_expr(self, expr);
            }
            Expr::Await(_) => {
                self.awaits();
                visitor::walk_expr(self, expr);
            }
            _ => visitor::walk_expr(self, expr),
        }
    }

    fn visit_annotation(&mut self, annotation: &'a Expr) {
        if !self.future_annotations {
            return self.visit_expr(annotation);
        }
        ast::helpers::any_over_expr(annotation, |expr: &Expr| {
            if matches!(expr, Expr::Yield(_) | Expr::YieldFrom(_) | Expr::Await(_) | Expr::Named(_)) {
                self.fault.report(format!("'{}' can not be used within an annotation", syntax::describe(expr)), expr);
            }
            false
        });
    }

    fn visit_alias(&mut self, alias: &'a ast::Alias) {
        let name = alias.asname.as_ref().unwrap_or(&alias.name);
        if name != "*" {
            self.mention(name.split('.').next().unwrap_or_default()).is_imported = true;
        } else if self.current != MODULE {
            self.fault.report("import * only allowed at module level", alias);
        }
    }

    fn visit_except_handler(&mut self, handler: &'a ast::ExceptHandler) {
        let ast::ExceptHandler::ExceptHandler(clause) = handler;
        clause.name.iter().for_each(|name| self.bind(name));
        visitor::walk_except_handler(self, handler);
    }

    fn visit_pattern(&mut self, pattern: &'a Pattern) {
        visitor::walk_pattern(self, pattern);
        syntax::captured_name(pattern).into_iter().for_each(|name| self.bind(name));
    }
}
