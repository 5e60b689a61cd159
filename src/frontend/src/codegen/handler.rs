//! `try` and `with`, and the jumps that leave them.
//!
//! A handler keeps the temporaries below its exception, so none of those may change within its range. Each clean-up
//! therefore runs under the handler that was current outside its block.

use brevi_bytecode::{CompareOp, Constant, Instr, Intrinsic, Label, Reg, Src};
use ruff_python_ast::{self as ast, ExceptHandler, Expr, Stmt};
use ruff_text_size::{Ranged, TextRange};

use super::Unit;
use super::display::Collection;
use super::emitter::{Catch, Heat, peek};
use super::expression::Awaited;

#[derive(Clone, Copy)]
pub(super) struct Block<'a> {
    cleanup: Cleanup<'a>,
    outer_catch: Option<Catch>,
}

/// What leaving a block involves.
#[derive(Clone, Copy)]
pub(super) enum Cleanup<'a> {
    Nothing,
    Loop {
        header: Label,
        end: Label,
        iterator: Option<Reg>,
    },
    Finally(&'a [Stmt]),
    With {
        statement: &'a ast::StmtWith,
        exit: Reg,
    },
    Handled(Handled),
    /// The name of `except ... as name`.
    Unbind(&'a str),
    /// A value on its way to `return`.
    Release(Src),
}

/// The registers of an exception that is being handled, and of the one that was before.
#[derive(Clone, Copy)]
pub(super) struct Handled {
    exception: Reg,
    saved: Reg,
    /// For an exception raised meanwhile.
    failure: Catch,
}

impl<'a> Unit<'a> {
    pub(super) fn catching(&mut self, catch: Catch, emit: impl FnOnce(&mut Self)) {
        self.in_block(Cleanup::Nothing, Some(catch), emit);
    }

    /// Runs `emit` where a jump out must do `cleanup`. Falling out of the end does not.
    pub(super) fn in_block(&mut self, cleanup: Cleanup<'a>, catch: Option<Catch>, emit: impl FnOnce(&mut Self)) {
        let outer_catch = self.code.catch;
        self.blocks.push(Block { cleanup, outer_catch });
        self.code.catch = catch.or(outer_catch);
        self.scoped(emit);
        self.blocks.pop();
        self.code.catch = outer_catch;
    }

    fn clean_up(&mut self, cleanup: Cleanup<'a>) {
        match cleanup {
            Cleanup::Nothing => {}
            Cleanup::Loop { iterator, .. } => iterator.into_iter().for_each(|iterator| self.code.clear(iterator)),
            Cleanup::Finally(body) => self.body(body),
            Cleanup::Handled(Handled { exception, saved, .. }) => {
                self.code.emit(Instr::PopHandled { saved: Src::take(saved) });
                self.code.clear(exception);
            }
            Cleanup::Unbind(name) => self.unbind(name),
            Cleanup::Release(value) => self.code.release(value),
            Cleanup::With { statement, exit } => self.at(statement, |this| {
                let none = this.code.constant(Constant::None);
                let result = this.in_temporary(|this, dst| this.call_with(Src::take(exit), &[none; 3], dst));
                if statement.is_async {
                    this.await_into(result, Awaited::Exit, result.reg());
                }
                this.code.release(result);
            }),
        }
    }

    /// Leaves all blocks but the first `kept`, holding on to `held`, and then emits `exit`.
    fn unwind(&mut self, kept: usize, held: Option<Src>, exit: impl FnOnce(&mut Self)) {
        let (left, catch, range) = (self.blocks[kept..].to_vec(), self.code.catch, self.code.range);
        for block in left.iter().rev() {
            self.blocks.pop();
            self.code.catch = block.outer_catch;
            self.in_block(held.map_or(Cleanup::Nothing, Cleanup::Release), None, |this| this.clean_up(block.cleanup));
        }
        self.code.range = range;
        exit(self);
        self.blocks.extend(left);
        self.code.catch = catch;
    }

    pub(super) fn leave_iteration(&mut self, is_break: bool) {
        let innermost = self.blocks.iter().enumerate().rev().find_map(|(depth, block)| match block.cleanup {
            Cleanup::Loop { header, end, .. } => Some((depth, header, end)),
            _ => None,
        });
        let (depth, header, end) = innermost.expect("the checker found a loop");
        if is_break {
            self.unwind(depth, None, |this| this.code.jump(end));
        } else {
            self.unwind(depth + 1, None, |this| this.code.emit(Instr::Loop { header }));
        }
    }

    pub(super) fn return_statement(&mut self, value: Option<&'a Expr>) {
        // `Return` drops iterators itself, so the outer loops need no leaving.
        let is_idle = |block: &&Block<'_>| matches!(block.cleanup, Cleanup::Loop { .. } | Cleanup::Nothing);
        let kept = self.blocks.iter().take_while(is_idle).count();
        let value = match value {
            Some(value) if kept < self.blocks.len() => self.evaluate_to_temporary(value),
            _ => self.operand_or_none(value),
        };
        self.unwind(kept, Some(value), |this| this.code.emit(Instr::Return { value }));
    }

    /// Starts the code of `catch`, making its exception the one being handled.
    fn start_handling(&mut self, catch: Catch) -> Handled {
        let exception = self.code.bind_catch(catch);
        let saved = self.code.produce(|saved| Instr::PushHandled { saved, exception: Src::borrow(exception) }).reg();
        Handled { exception, saved, failure: self.code.new_catch() }
    }

    fn while_handling(&mut self, handled: Handled, emit: impl FnOnce(&mut Self)) {
        self.in_block(Cleanup::Handled(handled), Some(handled.failure), |this| this.with_heat(Heat::Cold, emit));
    }

    /// Lets `exception` go on its way, and emits the way out for a failure during the handling.
    fn reraise(&mut self, handled: Handled, exception: Reg) {
        let pop = Instr::PopHandled { saved: Src::take(handled.saved) };
        self.code.emit(pop);
        self.code.emit(Instr::Reraise { exception: Src::take(exception) });
        let failure = self.code.bind_catch(handled.failure);
        self.code.emit(pop);
        self.pass_on(Src::take(failure));
    }

    /// A re-raise with an empty span, which leaves the frame at the line that last raised.
    fn pass_on(&mut self, exception: Src) {
        let range = self.code.range;
        self.code.range = TextRange::empty(range.start());
        self.code.emit(Instr::Reraise { exception });
        self.code.range = range;
    }

    pub(super) fn try_statement(&mut self, attempt: &'a ast::StmtTry) {
        if attempt.finalbody.is_empty() {
            return self.try_except(attempt);
        }
        let (catch, end) = (self.code.new_catch(), self.code.label());
        self.in_block(Cleanup::Finally(&attempt.finalbody), Some(catch), |this| this.try_except(attempt));
        self.body(&attempt.finalbody);
        self.code.jump(end);
        let handled = self.start_handling(catch);
        self.while_handling(handled, |this| this.body(&attempt.finalbody));
        self.code.range = attempt.finalbody.last().map_or(attempt.range, Ranged::range);
        self.reraise(handled, handled.exception);
        self.code.bind(end);
    }

    fn try_except(&mut self, attempt: &'a ast::StmtTry) {
        if attempt.handlers.is_empty() {
            return self.body(&attempt.body);
        }
        let (catch, end) = (self.code.new_catch(), self.code.label());
        self.catching(catch, |this| this.body(&attempt.body));
        self.body(&attempt.orelse);
        self.code.jump(end);
        let handled = self.start_handling(catch);
        let clauses = attempt.handlers.iter().map(|ExceptHandler::ExceptHandler(clause)| clause);
        if attempt.is_star {
            self.group_clauses(clauses, handled, end);
        } else {
            self.while_handling(handled, |this| clauses.for_each(|clause| this.except_clause(clause, handled, end)));
            self.code.range = attempt.handlers.last().map_or(attempt.range, Ranged::range);
            self.reraise(handled, handled.exception);
        }
        self.code.bind(end);
    }

    fn except_clause(&mut self, clause: &'a ast::ExceptHandlerExceptHandler, handled: Handled, end: Label) {
        let (next, depth, exception) = (self.code.label(), self.blocks.len() - 1, Src::borrow(handled.exception));
        self.code.range = clause.range;
        if let Some(class) = &clause.type_ {
            self.scoped(|this| {
                let class = this.operand(class);
                let value = this.code.intrinsic(Intrinsic::ExceptionMatches, &[exception, class]);
                this.code.emit(Instr::JumpIf { when: false, value, target: next });
            });
        }
        let body = |this: &mut Self| {
            this.body(&clause.body);
            this.unwind(depth, None, |this| this.code.jump(end));
        };
        self.scoped(|this| match &clause.name {
            None => body(this),
            Some(name) => {
                this.store(name, exception);
                let catch = this.code.new_catch();
                this.in_block(Cleanup::Unbind(name), Some(catch), body);
                let exception = Src::take(this.code.bind_catch(catch));
                this.unbind(name);
                this.pass_on(exception);
            }
        });
        self.code.bind(next);
    }

    fn group_clauses(
        &mut self,
        clauses: impl Iterator<Item = &'a ast::ExceptHandlerExceptHandler>,
        handled: Handled,
        end: Label,
    ) {
        let (original, raised) = (Src::borrow(handled.exception), handled.failure.exception);
        self.while_handling(handled, |this| {
            this.in_temporary(|this, list| this.build(Collection::List, &[], list));
            let rest = this.code.produce(|dst| Instr::Move { dst, src: original });
            clauses.for_each(|clause| this.at(clause, |this| this.group_clause(clause, raised, rest)));
            this.code.emit(Instr::ListAppend { list: raised, value: rest });
            this.code.intrinsic_into(raised, Intrinsic::MergeExceptionGroups, &[original, Src::take(raised)]);
        });
        let unhandled = self.code.label();
        self.jump_if_none(Src::borrow(raised), false, unhandled);
        self.code.clear(raised);
        self.clean_up(Cleanup::Handled(handled));
        self.code.jump(end);
        self.code.bind(unhandled);
        self.reraise(handled, raised);
    }

    fn group_clause(&mut self, clause: &'a ast::ExceptHandlerExceptHandler, raised: Reg, rest: Src) {
        let (unmatched, next, catch) = (self.code.label(), self.code.label(), self.code.new_catch());
        let matched = self.in_temporary(|this, matched| {
            let class = this.operand_or_none(clause.type_.as_deref());
            let pair = this.code.intrinsic(Intrinsic::SplitExceptionGroup, &[rest, class]);
            this.unpack_into(pair, &[matched, rest.reg()], None);
        });
        self.jump_if_none(peek(matched), true, unmatched);
        match &clause.name {
            Some(name) => self.store(name, matched),
            None => self.code.release(matched),
        }
        self.catching(catch, |this| this.body(&clause.body));
        clause.name.iter().for_each(|name| self.unbind(name));
        self.code.jump(next);
        let value = Src::take(self.code.bind_catch(catch));
        clause.name.iter().for_each(|name| self.unbind(name));
        self.code.emit(Instr::ListAppend { list: raised, value });
        self.code.jump(next);
        self.code.bind(unmatched);
        self.code.release(matched);
        self.code.bind(next);
    }

    pub(super) fn jump_if_none(&mut self, left: Src, when: bool, target: Label) {
        let right = self.code.constant(Constant::None);
        self.code.emit(Instr::JumpIfCompare { op: CompareOp::Is, when, left, right, target });
    }

    /// `items` are those of `statement` that have not been entered yet.
    pub(super) fn with_statement(&mut self, statement: &'a ast::StmtWith, items: &'a [ast::WithItem]) {
        let Some((item, rest)) = items.split_first() else { return self.body(&statement.body) };
        let is_async = statement.is_async;
        let (exit, catch) = (self.code.temporary(), self.code.new_catch());
        let entered = self.in_temporary(|this, dst| {
            let manager = this.operand(&item.context_expr);
            this.code.emit(Instr::EnterWith { is_async, exit, dst, manager });
            if is_async {
                this.await_into(Src::take(dst), Awaited::Enter, dst);
            }
        });
        let cleanup = Cleanup::With { statement, exit };
        self.in_block(cleanup, Some(catch), |this| {
            match &item.optional_vars {
                Some(target) => this.assign(target, entered),
                None => this.code.release(entered),
            }
            this.code.top = entered.reg();
            this.with_statement(statement, rest);
        });
        self.clean_up(cleanup);
        let (suppressed, end) = (self.code.label(), self.code.label());
        self.code.jump(end);

        self.code.range = statement.range;
        let handled = self.start_handling(catch);
        self.while_handling(handled, |this| {
            let value = this.code.intrinsic(Intrinsic::ExitWith, &[exit, handled.exception].map(Src::borrow));
            if is_async {
                this.await_into(value, Awaited::Exit, value.reg());
            }
            this.code.emit(Instr::JumpIf { when: true, value, target: suppressed });
        });
        self.code.range = TextRange::empty(statement.start());
        self.reraise(handled, handled.exception);
        self.code.range = statement.range;
        self.code.bind(suppressed);
        self.clean_up(Cleanup::Handled(handled));
        self.code.clear(exit);
        self.code.bind(end);
    }
}
