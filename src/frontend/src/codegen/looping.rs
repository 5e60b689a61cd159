//! Loops and comprehensions.

use brevi_bytecode::{Constant, Instr, Intrinsic, Label, Reg, Src};
use ruff_python_ast::{self as ast, Comprehension, Expr};
use ruff_text_size::Ranged;

use super::Unit;
use super::display::{Collection, Item};
use super::emitter::Heat;
use super::expression::Awaited;
use super::handler::Cleanup;

impl<'a> Unit<'a> {
    pub(super) fn while_statement(&mut self, repeat: &'a ast::StmtWhile) {
        let (header, done, end) = (self.code.label(), self.code.label(), self.code.label());
        self.code.bind(header);
        self.with_heat(Heat::Loop, |this| {
            this.branch(&repeat.test, false, done);
            this.in_block(Cleanup::Loop { header, end, iterator: None }, None, |this| this.body(&repeat.body));
            this.code.emit(Instr::Loop { header });
        });
        self.code.bind(done);
        self.body(&repeat.orelse);
        self.code.bind(end);
    }

    pub(super) fn for_statement(&mut self, each: &'a ast::StmtFor) {
        let end = self.code.label();
        self.scoped(|this| {
            let iterator = this.iterator(&each.iter, each.is_async).reg();
            this.iterate(iterator, &each.target, each.is_async, |this, header| {
                this.in_block(Cleanup::Loop { header, end, iterator: Some(iterator) }, None, |this| {
                    this.body(&each.body)
                });
            });
        });
        self.body(&each.orelse);
        self.code.bind(end);
    }

    fn iterator(&mut self, iterable: &'a Expr, is_async: bool) -> Src {
        self.in_temporary(|this, dst| {
            this.code.lend(dst);
            if is_async {
                let iterable = this.operand(iterable);
                this.code.intrinsic_into(dst, Intrinsic::GetAsyncIter, &[iterable]);
            } else {
                let iterable = this.iterable(iterable);
                this.code.emit(Instr::GetIter { dst, iterable });
            }
        })
    }

    /// Runs `body`, which is given the loop's header, for each item. The iterator is cleared at the end.
    fn iterate(&mut self, iterator: Reg, target: &'a Expr, is_async: bool, body: impl FnOnce(&mut Self, Label)) {
        let (header, done, range) = (self.code.label(), self.code.label(), self.code.range);
        let stop = is_async.then(|| self.code.new_catch());
        self.code.bind(header);
        self.with_heat(Heat::Loop, |this| {
            this.assign_with(target, |this, dst| match stop {
                None => this.code.emit(Instr::ForNext { dst, iterator, done }),
                Some(stop) => this.catching(stop, |this| {
                    let iterator = this.code.intrinsic(Intrinsic::GetAsyncNext, &[Src::borrow(iterator)]).reg();
                    this.code.emit(Instr::Delegate { dst, iterator });
                }),
            });
            body(this, header);
            this.code.emit(Instr::Loop { header });
        });
        self.code.bind(done);
        if let Some(stop) = stop {
            self.at(range, |this| {
                let (exception, exhausted) = (this.code.bind_catch(stop), this.code.label());
                let value = this.code.intrinsic(Intrinsic::IsStopAsyncIteration, &[Src::borrow(exception)]);
                this.code.emit(Instr::JumpIf { when: true, value, target: exhausted });
                this.code.emit(Instr::Reraise { exception: Src::take(exception) });
                this.code.bind(exhausted);
                this.code.clear(exception);
                this.code.clear(iterator);
            });
        }
    }

    pub(super) fn comprehension(&mut self, expr: &'a Expr, dst: Reg) {
        let (name, clauses) = match expr {
            Expr::ListComp(list) => ("<listcomp>", &list.generators),
            Expr::SetComp(set) => ("<setcomp>", &set.generators),
            Expr::DictComp(dict) => ("<dictcomp>", &dict.generators),
            Expr::Generator(generator) => {
                self.code.range = self.module.source.generator_range(generator);
                ("<genexpr>", &generator.generators)
            }
            _ => unreachable!("{:?} is not a comprehension", expr.range()),
        };
        let mut inner = self.nested(expr, name, self.code.range);
        let is_awaited = inner.scope.is_coroutine && !inner.scope.is_generator;
        inner.comprehension_body(expr, clauses);
        self.code.lend(dst);
        let child = self.adopt(inner, name, None, None);
        let function = self.code.produce(|dst| Instr::MakeFunction { dst, child });
        let iterator = self.iterator(&clauses[0].iter, clauses[0].is_async);
        self.call_with(function, &[iterator], if is_awaited { function.reg() } else { dst });
        if is_awaited {
            self.await_into(function, Awaited::Value, dst);
        }
    }

    fn comprehension_body(&mut self, expr: &'a Expr, clauses: &'a [Comprehension]) {
        let result = self.code.temporary();
        match expr {
            Expr::ListComp(_) => self.build(Collection::List, &[], result),
            Expr::SetComp(_) => self.build(Collection::Set, &[], result),
            Expr::DictComp(_) => self.dict(Vec::new(), result),
            _ => self.code.top = result,
        }
        let iterator = self.in_temporary(|this, dst| this.load_into(".0", dst));
        self.clauses(expr, clauses, iterator.reg(), result);
        match expr {
            Expr::Generator(_) => self.return_constant(Constant::None),
            _ => self.code.emit(Instr::Return { value: Src::take(result) }),
        }
    }

    /// `iterator` belongs to the first of the `clauses`.
    fn clauses(&mut self, expr: &'a Expr, clauses: &'a [Comprehension], iterator: Reg, result: Reg) {
        let Some((clause, rest)) = clauses.split_first() else { return };
        self.iterate(iterator, &clause.target, clause.is_async, |this, _| {
            let skip = this.code.label();
            this.at(this.definition, |this| clause.ifs.iter().for_each(|test| this.branch(test, false, skip)));
            this.scoped(|this| match rest.first() {
                Some(next) => {
                    let iterator = this.iterator(&next.iter, next.is_async);
                    this.clauses(expr, rest, iterator.reg(), result);
                }
                None => this.element(expr, result),
            });
            this.code.bind(skip);
        });
    }

    fn element(&mut self, expr: &'a Expr, result: Reg) {
        match expr {
            Expr::ListComp(ast::ExprListComp { elt, .. }) | Expr::SetComp(ast::ExprSetComp { elt, .. }) => {
                let value = self.operand(elt);
                self.append(if expr.is_set_comp_expr() { Collection::Set } else { Collection::List }, result, value);
            }
            Expr::DictComp(dict) => self.add_entry(result, (dict.key.as_deref().map(Item::Expr), &dict.value)),
            Expr::Generator(generator) => {
                let value = self.operand(&generator.elt);
                let sent = self.code.produce(|dst| Instr::Yield { dst, value });
                self.code.release(sent);
            }
            _ => {}
        }
    }
}
