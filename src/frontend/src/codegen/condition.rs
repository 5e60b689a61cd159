//! Comparisons, `and`, `or`, and jumping on them.

use brevi_bytecode::{CompareOp, Instr, Label, Reg, Src};
use ruff_python_ast::{BoolOp, CmpOp, Expr, ExprBoolOp, ExprCompare, UnaryOp};

use super::Unit;
use super::emitter::peek;
use crate::constant::truth;

impl<'a> Unit<'a> {
    /// Jumps to `target` if the truth of `test` is `when`.
    pub(super) fn branch(&mut self, test: &'a Expr, when: bool, target: Label) {
        if let Some(value) = self.module.folder.value(test) {
            if truth(&value) == when {
                self.code.jump(target);
            }
            return;
        }
        self.scoped(|this| match test {
            Expr::UnaryOp(unary) if unary.op == UnaryOp::Not => this.branch(&unary.operand, !when, target),
            Expr::BoolOp(chain) => {
                let Some((last, leading)) = chain.values.split_last() else { return };
                let (decisive, end) = (chain.op == BoolOp::Or, this.code.label());
                leading
                    .iter()
                    .for_each(|value| this.branch(value, decisive, if decisive == when { target } else { end }));
                this.branch(last, when, target);
                this.code.bind(end);
            }
            Expr::If(choice) => {
                let (otherwise, end) = (this.code.label(), this.code.label());
                this.branch(&choice.test, false, otherwise);
                this.branch(&choice.body, when, target);
                this.code.jump(end);
                this.code.bind(otherwise);
                this.branch(&choice.orelse, when, target);
                this.code.bind(end);
            }
            Expr::Compare(chain) => this.branch_on_comparison(chain, when, target),
            _ => {
                let value = this.operand(test);
                this.code.emit(Instr::JumpIf { when, value, target });
            }
        });
    }

    fn branch_on_comparison(&mut self, chain: &'a ExprCompare, when: bool, target: Label) {
        // CPython leaves the position here, which is why a failed `assert` underlines its comparison.
        self.code.range = chain.range;
        let end = self.code.label();
        let failed = if when { end } else { target };
        let mut exits = Vec::new();
        let mut left = self.operand(&chain.left);
        for index in 0..chain.ops.len() {
            let (op, right) = self.link(chain, index);
            if index + 1 == chain.ops.len() {
                self.code.emit(Instr::JumpIfCompare { op, when, left, right, target });
            } else {
                let target = if right.is_taken() { self.code.label() } else { failed };
                exits.extend(right.is_taken().then_some((target, right)));
                self.code.emit(Instr::JumpIfCompare { op, when: false, left, right: peek(right), target });
                left = right;
            }
        }
        self.leave_chain(exits, failed, end);
    }

    pub(super) fn comparison(&mut self, chain: &'a ExprCompare, dst: Reg) {
        if chain.ops.len() == 1 {
            self.code.lend(dst);
            let left = self.operand(&chain.left);
            let (op, right) = self.link(chain, 0);
            return self.code.emit(Instr::Compare { op, dst, left, right });
        }
        self.in_steps(dst, |this, dst| {
            let end = this.code.label();
            let mut exits = Vec::new();
            let mut left = this.operand(&chain.left);
            for index in 0..chain.ops.len() {
                let (op, right) = this.link(chain, index);
                if index + 1 == chain.ops.len() {
                    this.code.emit(Instr::Compare { op, dst, left, right });
                } else {
                    let target = if right.is_taken() { this.code.label() } else { end };
                    exits.extend(right.is_taken().then_some((target, right)));
                    this.code.emit(Instr::Compare { op, dst, left, right: peek(right) });
                    this.code.emit(Instr::JumpIf { when: false, value: Src::borrow(dst), target });
                    this.code.clear(dst);
                    left = right;
                }
            }
            this.leave_chain(exits, end, end);
        });
    }

    /// The operator and the right operand of one link in a chain of comparisons.
    fn link(&mut self, chain: &'a ExprCompare, index: usize) -> (CompareOp, Src) {
        let (op, right) = (compare_op(chain.ops[index]), &chain.comparators[index]);
        let is_only_searched = matches!(op, CompareOp::In | CompareOp::NotIn) && index + 1 == chain.ops.len();
        (op, if is_only_searched { self.iterable(right) } else { self.operand(right) })
    }

    /// Emits the ways out of a chain that still hold the operand which the next link would have taken.
    fn leave_chain(&mut self, exits: Vec<(Label, Src)>, failed: Label, end: Label) {
        self.code.jump(end);
        for (label, held) in exits {
            self.code.bind(label);
            self.code.release(held);
            self.code.jump(failed);
        }
        self.code.bind(end);
    }

    /// The value of `and` or `or`, in the temporary `dst`.
    pub(super) fn short_circuit(&mut self, chain: &'a ExprBoolOp, dst: Reg) {
        let Some((last, leading)) = chain.values.split_last() else { return };
        let end = self.code.label();
        leading.iter().for_each(|value| self.keep_if(value, chain.op == BoolOp::Or, dst, end));
        self.evaluate(last, dst);
        self.code.bind(end);
    }

    /// Jumps to `kept` with the value in `dst` if its truth is `when`. No value's truth is asked for twice.
    fn keep_if(&mut self, expr: &'a Expr, when: bool, dst: Reg, kept: Label) {
        if let Expr::BoolOp(chain) = expr
            && let Some((last, leading)) = chain.values.split_last()
        {
            let dropped = self.code.label();
            for value in leading {
                if (chain.op == BoolOp::Or) == when {
                    self.keep_if(value, when, dst, kept);
                } else {
                    self.branch(value, !when, dropped);
                }
            }
            self.keep_if(last, when, dst, kept);
            return self.code.bind(dropped);
        }
        self.evaluate(expr, dst);
        self.code.emit(Instr::JumpIf { when, value: Src::borrow(dst), target: kept });
        self.code.clear(dst);
    }
}

fn compare_op(op: CmpOp) -> CompareOp {
    match op {
        CmpOp::Eq => CompareOp::Eq,
        CmpOp::NotEq => CompareOp::Ne,
        CmpOp::Lt => CompareOp::Lt,
        CmpOp::LtE => CompareOp::Le,
        CmpOp::Gt => CompareOp::Gt,
        CmpOp::GtE => CompareOp::Ge,
        CmpOp::Is => CompareOp::Is,
        CmpOp::IsNot => CompareOp::IsNot,
        CmpOp::In => CompareOp::In,
        CmpOp::NotIn => CompareOp::NotIn,
    }
}
