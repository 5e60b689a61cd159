//! Functions, lambdas and classes.

use brevi_bytecode::{CellSlot, ChildId, Constant, FunctionPart, Instr, Intrinsic, Reg, Src};
use ruff_python_ast::{self as ast, Decorator, Expr, Parameters, Stmt};
use ruff_text_size::{Ranged, TextRange};

use super::Unit;
use super::display::{Collection, Item};
use super::emitter::peek;
use crate::constant::text;
use crate::scope::{CLASS_CELL, ScopeKind};
use crate::unparse::unparse;

impl<'a> Unit<'a> {
    pub(super) fn function_definition(&mut self, stmt: &'a Stmt, def: &'a ast::StmtFunctionDef) {
        self.decorated(&def.name, def.range, &def.decorator_list, |this, whole, dst| {
            let mut inner = this.nested(stmt, &def.name, whole);
            inner.set_receiver(&def.parameters);
            inner.body(&def.body);
            inner.return_constant(Constant::None);
            let child = this.adopt(inner, &def.name, Some(&def.parameters), this.docstring(&def.body));
            let mut parts = this.defaults(&def.parameters);
            parts.extend(this.annotations(def).map(|value| (FunctionPart::Annotations, value)));
            this.make_function(child, parts, dst);
        });
    }

    pub(super) fn lambda(&mut self, expr: &'a Expr, lambda: &'a ast::ExprLambda, dst: Reg) {
        let parameters = lambda.parameters.as_deref();
        let mut inner = self.nested(expr, "<lambda>", lambda.range);
        parameters.into_iter().for_each(|parameters| inner.set_receiver(parameters));
        inner.expression_body(&lambda.body);
        let child = self.adopt(inner, "<lambda>", parameters, None);
        self.in_steps(dst, |this, dst| {
            let parts = parameters.map(|parameters| this.defaults(parameters)).unwrap_or_default();
            this.make_function(child, parts, dst);
        });
    }

    pub(super) fn class_definition(&mut self, stmt: &'a Stmt, def: &'a ast::StmtClassDef) {
        self.decorated(&def.name, def.range, &def.decorator_list, |this, whole, dst| {
            let mut inner = this.nested(stmt, &def.name, whole);
            inner.class_body(&def.body);
            let child = this.adopt(inner, &def.name, None, None);
            let build = this.code.intrinsic(Intrinsic::LoadBuildClass, &[]);
            let body = this.code.produce(|dst| Instr::MakeFunction { dst, child });
            let leading = [Item::Ready(body), Item::Constant(text(&def.name))];
            let items = leading.into_iter().chain(def.bases().iter().map(Item::Expr)).collect();
            this.call_value(build, items, def.keywords(), dst);
        });
    }

    fn class_body(&mut self, body: &'a [Stmt]) {
        self.scoped(|this| {
            let module = this.load("__name__");
            this.store("__module__", module);
        });
        self.store_constant("__qualname__", text(&self.qualname));
        self.namespace_body(body);
        let Some(&local) = self.locals.get(&CLASS_CELL) else { return self.return_constant(Constant::None) };
        let value = self.code.produce(|dst| Instr::LoadCellObject { dst, cell: CellSlot::Own(local) });
        self.store("__classcell__", peek(value));
        self.code.emit(Instr::Return { value });
    }

    /// Binds `name` to what `define` makes, once decorated. It is given the range from the first decorator on.
    fn decorated(
        &mut self,
        name: &ast::Identifier,
        range: TextRange,
        decorators: &'a [Decorator],
        define: impl FnOnce(&mut Self, TextRange, Reg),
    ) {
        self.code.range = self.module.source.definition_range(range, decorators, name);
        let whole = decorators.first().map_or(range, |first| self.code.range.cover(first.expression.range()));
        let functions: Vec<Src> = decorators.iter().map(|decorator| self.operand(&decorator.expression)).collect();
        let value = self.in_temporary(|this, dst| define(this, whole, dst));
        for (decorator, function) in decorators.iter().zip(functions).rev() {
            self.at(&decorator.expression, |this| this.call_with(function, &[value], value.reg()));
        }
        self.store(name, value);
    }

    /// Starts the unit for the scope that `node` opens.
    pub(super) fn nested<Node>(&self, node: &Node, name: &str, range: TextRange) -> Unit<'a> {
        let scope = self.module.scopes.opened_by(node).expect("every definition that is compiled has a scope");
        let is_global = self.scope.symbol(&self.scope.mangle(name)).is_some_and(|symbol| symbol.is_global);
        let qualname = match self.scope.kind {
            _ if is_global => name.to_owned(),
            ScopeKind::Module => name.to_owned(),
            ScopeKind::Class | ScopeKind::Comprehension(_) => format!("{}.{name}", self.qualname),
            ScopeKind::Function | ScopeKind::AsyncFunction | ScopeKind::Lambda => {
                format!("{}.<locals>.{name}", self.qualname)
            }
        };
        Unit::new(self.module, scope, qualname, range)
    }

    /// Finishes a nested unit as a child of this one.
    pub(super) fn adopt(
        &mut self,
        inner: Unit<'a>,
        name: &str,
        parameters: Option<&Parameters>,
        doc: Option<Constant>,
    ) -> ChildId {
        let captures = inner.scope.free.iter().map(|name| self.cell_for_child(name)).collect();
        let mut code = inner.finish(name, parameters);
        (code.captures, code.doc) = (captures, doc);
        self.code.child(code)
    }

    fn set_receiver(&mut self, parameters: &'a Parameters) {
        let first = parameters.posonlyargs.iter().chain(&parameters.args).next();
        self.receiver = first.filter(|_| !self.scope.symbols[0].is_deleted).map(|first| first.name().as_str());
    }

    fn make_function(&mut self, child: ChildId, parts: Vec<(FunctionPart, Src)>, function: Reg) {
        self.code.emit(Instr::MakeFunction { dst: function, child });
        parts.into_iter().for_each(|(part, value)| self.code.emit(Instr::SetFunctionPart { part, function, value }));
    }

    fn defaults(&mut self, parameters: &'a Parameters) -> Vec<(FunctionPart, Src)> {
        let positional = parameters.posonlyargs.iter().chain(&parameters.args).filter_map(|it| it.default());
        let positional = self.tuple_of(positional.map(Item::Expr).collect());
        let mut parts = Vec::from_iter(positional.map(|value| (FunctionPart::Defaults, value)));
        let entries: Vec<_> = (parameters.kwonlyargs.iter())
            .filter_map(|parameter| Some((Some(self.key(parameter.name())), parameter.default()?)))
            .collect();
        if !entries.is_empty() {
            parts.push((FunctionPart::KeywordDefaults, self.in_temporary(|this, dst| this.dict(entries, dst))));
        }
        parts
    }

    fn annotations(&mut self, def: &'a ast::StmtFunctionDef) -> Option<Src> {
        let all = &def.parameters;
        // CPython 3.11 puts the positional-only parameters second.
        let parameters = (all.args.iter().chain(&all.posonlyargs).map(|named| &named.parameter))
            .chain(all.vararg.as_deref())
            .chain(all.kwonlyargs.iter().map(|named| &named.parameter))
            .chain(all.kwarg.as_deref());
        let items = (parameters.map(|parameter| (parameter.name.as_str(), parameter.annotation())))
            .chain([("return", def.returns.as_deref())])
            .filter_map(|(name, annotation)| {
                annotation.map(|annotation| [self.key(name), self.annotation(annotation)])
            });
        self.tuple_of(items.flatten().collect())
    }

    pub(super) fn annotation(&self, annotation: &'a Expr) -> Item<'a> {
        match annotation {
            _ if self.module.options.future_annotations => {
                Item::Constant(text(&unparse(annotation, self.module.source)))
            }
            Expr::Starred(starred) => Item::Sole(&starred.value),
            _ => Item::Expr(annotation),
        }
    }

    fn key(&self, name: &str) -> Item<'a> {
        Item::Constant(text(&self.scope.mangle(name)))
    }

    /// A tuple of the items, unless there are none.
    pub(super) fn tuple_of(&mut self, items: Vec<Item<'a>>) -> Option<Src> {
        if items.is_empty() {
            return None;
        }
        let constants = items.iter().map(|item| match item {
            Item::Expr(expr) => self.module.folder.value(expr),
            Item::Constant(value) => Some(value.clone()),
            Item::Ready(_) | Item::Sole(_) => None,
        });
        let constants = constants.collect();
        Some(self.in_temporary(|this, dst| match constants {
            Some(values) => this.code.load_constant(dst, Constant::Tuple(values)),
            None => this.collect(Collection::Tuple, items, dst),
        }))
    }
}
