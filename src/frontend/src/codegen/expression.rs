//! Expressions.

use brevi_bytecode::{BinaryOp, Constant, Conversion, Instr, Intrinsic, Reg, Src, UnaryOp};
use ruff_python_ast::{self as ast, ConversionFlag, Expr, Operator};
use ruff_text_size::{Ranged, TextRange};

use super::Unit;
use super::display::{Collection, MAX_OPERANDS};
use crate::constant;
use crate::literal::{Piece, pieces};

/// What is being awaited, for the error if it cannot be.
#[derive(Clone, Copy)]
pub(super) enum Awaited {
    Value = 0,
    Enter = 1,
    Exit = 2,
}

impl<'a> Unit<'a> {
    /// Evaluates `expr` to a local, a constant register or a new temporary, which the caller must take or release.
    pub(super) fn operand(&mut self, expr: &'a Expr) -> Src {
        let outer = std::mem::replace(&mut self.code.range, expr.range());
        let value = match (self.module.folder.value(expr), expr) {
            (Some(value), _) => self.code.constant(value),
            (None, Expr::Name(name)) => self.load(&name.id),
            (None, Expr::Named(named)) => self.walrus(named),
            (None, _) => self.in_temporary(|this, dst| this.compute(expr, dst)),
        };
        self.code.range = outer;
        value
    }

    pub(super) fn operand_or_none(&mut self, expr: Option<&'a Expr>) -> Src {
        match expr {
            Some(expr) => self.operand(expr),
            None => self.code.constant(Constant::None),
        }
    }

    /// Evaluates `expr` to a local or to an empty temporary.
    pub(super) fn evaluate(&mut self, expr: &'a Expr, dst: Reg) {
        self.at(expr, |this| match this.module.folder.value(expr) {
            Some(value) => this.code.load_constant(dst, value),
            None => this.compute(expr, dst),
        });
    }

    pub(super) fn evaluate_to_temporary(&mut self, expr: &'a Expr) -> Src {
        self.in_temporary(|this, dst| this.evaluate(expr, dst))
    }

    pub(super) fn in_temporary(&mut self, fill: impl FnOnce(&mut Self, Reg)) -> Src {
        let dst = self.code.temporary();
        self.scoped(|this| fill(this, dst));
        Src::take(dst)
    }

    /// For a value that is built in steps: `fill` gets `dst` if it is a temporary, and otherwise a stand-in.
    pub(super) fn in_steps(&mut self, dst: Reg, fill: impl FnOnce(&mut Self, Reg)) {
        let partial = if self.code.is_local(dst) { self.code.temporary() } else { dst };
        self.scoped(|this| fill(this, partial));
        self.code.move_to(dst, Src::take(partial));
    }

    pub(super) fn discard(&mut self, expr: &'a Expr) {
        if self.module.folder.value(expr).is_none() {
            self.scoped(|this| {
                let value = this.operand(expr);
                this.code.release(value);
            });
        }
    }

    fn compute(&mut self, expr: &'a Expr, dst: Reg) {
        match expr {
            Expr::Name(name) => self.load_into(&name.id, dst),
            Expr::Named(named) => {
                let value = self.walrus(named);
                self.code.move_to(dst, value);
            }
            Expr::BoolOp(chain) => self.in_steps(dst, |this, dst| this.short_circuit(chain, dst)),
            Expr::Compare(chain) => self.comparison(chain, dst),
            Expr::If(choice) => {
                let (otherwise, end) = (self.code.label(), self.code.label());
                self.branch(&choice.test, false, otherwise);
                self.evaluate(&choice.body, dst);
                self.code.jump(end);
                self.code.bind(otherwise);
                self.evaluate(&choice.orelse, dst);
                self.code.bind(end);
            }
            Expr::Tuple(tuple) => self.display(Collection::Tuple, &tuple.elts, dst),
            Expr::List(list) => self.display(Collection::List, &list.elts, dst),
            Expr::Set(set) => self.display(Collection::Set, &set.elts, dst),
            Expr::Dict(dict) => self.dict_display(dict, dst),
            Expr::FString(string) => self.template(pieces(string, self.module.source), dst),
            Expr::Call(call) => self.call(call, dst),
            Expr::Lambda(lambda) => self.lambda(expr, lambda, dst),
            Expr::ListComp(_) | Expr::SetComp(_) | Expr::DictComp(_) | Expr::Generator(_) => {
                self.comprehension(expr, dst)
            }
            _ => self.operation(expr, dst),
        }
    }

    /// The expressions that evaluate some operands and then write their result once.
    fn operation(&mut self, expr: &'a Expr, dst: Reg) {
        self.code.lend(dst);
        let instr = match expr {
            Expr::UnaryOp(unary) => Instr::Unary { op: unary_op(unary.op), dst, value: self.operand(&unary.operand) },
            Expr::BinOp(binary) => {
                let (left, right) = (self.operand(&binary.left), self.operand(&binary.right));
                Instr::Binary { op: binary_op(binary.op), in_place: false, dst, left, right }
            }
            Expr::Attribute(attribute) => {
                let object = self.operand(&attribute.value);
                self.code.range = self.attribute_range(attribute, attribute.range);
                Instr::LoadAttr { dst, object, name: self.attribute_name(&attribute.attr) }
            }
            Expr::Subscript(subscript) => {
                let object = self.operand(&subscript.value);
                match &*subscript.slice {
                    Expr::Slice(ast::ExprSlice { lower, upper, step: None, .. }) => {
                        let (start, stop) =
                            (self.operand_or_none(lower.as_deref()), self.operand_or_none(upper.as_deref()));
                        Instr::GetSlice { dst, object, start, stop }
                    }
                    key => Instr::GetItem { dst, object, key: self.operand(key) },
                }
            }
            Expr::Slice(slice) => {
                let parts = [&slice.lower, &slice.upper, &slice.step].map(|part| self.operand_or_none(part.as_deref()));
                return self.code.intrinsic_into(dst, Intrinsic::BuildSlice, &parts);
            }
            // Elsewhere the parent deals with the star. This is the key of `x[*y]`.
            Expr::Starred(_) => {
                let key =
                    self.in_temporary(|this, key| this.display(Collection::Tuple, std::slice::from_ref(expr), key));
                return self.code.move_to(dst, key);
            }
            Expr::Yield(suspend) => Instr::Yield { dst, value: self.operand_or_none(suspend.value.as_deref()) },
            Expr::YieldFrom(delegate) => {
                let iterable = self.operand(&delegate.value);
                Instr::Delegate { dst, iterator: self.code.intrinsic(Intrinsic::GetYieldFromIter, &[iterable]).reg() }
            }
            Expr::Await(wait) => {
                let value = self.operand(&wait.value);
                return self.await_into(value, Awaited::Value, dst);
            }
            _ => unreachable!("literals are folded, and the checker refuses the rest"),
        };
        self.code.emit(instr);
    }

    pub(super) fn await_into(&mut self, value: Src, awaited: Awaited, dst: Reg) {
        self.scoped(|this| {
            let origin = this.code.constant(Constant::Int(awaited as i64));
            let iterator = this.code.intrinsic(Intrinsic::GetAwaitable, &[value, origin]).reg();
            this.code.emit(Instr::Delegate { dst, iterator });
        });
    }

    /// `whole`, starting at the attribute's name if that is on a later line, as in a chain of method calls.
    pub(super) fn attribute_range(&self, attribute: &ast::ExprAttribute, whole: TextRange) -> TextRange {
        let (source, start) = (self.module.source, attribute.attr.start());
        if source.line(whole.start()) == source.line(start) {
            whole
        } else {
            TextRange::new(start, whole.end().max(start))
        }
    }

    fn walrus(&mut self, named: &'a ast::ExprNamed) -> Src {
        if let (Some(local), Expr::Name(target)) = (self.local(&named.target), &*named.target) {
            self.pending_walruses.entry(target.id.clone()).and_modify(|count| *count = count.saturating_sub(1));
            self.evaluate(&named.value, local);
            return self.stable(&target.id, local);
        }
        let value = self.evaluate_to_temporary(&named.value);
        self.assign(&named.target, Src::borrow(value.reg()));
        value
    }

    fn template(&mut self, mut pieces: Vec<Piece<'a>>, dst: Reg) {
        self.code.lend(dst);
        if pieces.len() <= 1 {
            return match pieces.pop() {
                None => self.code.load_constant(dst, constant::text("")),
                Some(piece) => self.piece_into(piece, dst),
            };
        }
        let first = self.code.top;
        let mut parts = Vec::new();
        for piece in pieces {
            if parts.len() == MAX_OPERANDS {
                self.code.top = first;
                parts = vec![self.code.intrinsic(Intrinsic::Concat, &parts)];
            }
            parts.push(match piece {
                Piece::Text(text) => self.code.constant(Constant::Str(text.into())),
                field => self.in_temporary(|this, dst| this.piece_into(field, dst)),
            });
        }
        self.code.intrinsic_into(dst, Intrinsic::Concat, &parts);
    }

    fn piece_into(&mut self, piece: Piece<'a>, dst: Reg) {
        let (value, conversion, spec) = match piece {
            Piece::Text(text) => return self.code.load_constant(dst, Constant::Str(text.into())),
            Piece::Field { value, conversion, spec } => (value, conversion, spec),
        };
        self.code.lend(dst);
        let value = self.operand(value);
        let spec = match spec.as_deref() {
            None | Some([]) => self.code.constant(Constant::None),
            Some([Piece::Text(text)]) => self.code.constant(Constant::Str(text.as_slice().into())),
            Some(_) => self.in_temporary(|this, dst| this.template(spec.unwrap_or_default(), dst)),
        };
        let conversion = match conversion {
            ConversionFlag::None => Conversion::None,
            ConversionFlag::Str => Conversion::Str,
            ConversionFlag::Repr => Conversion::Repr,
            ConversionFlag::Ascii => Conversion::Ascii,
        };
        self.code.emit(Instr::Format { conversion, dst, value, spec });
    }
}

fn unary_op(op: ast::UnaryOp) -> UnaryOp {
    match op {
        ast::UnaryOp::Invert => UnaryOp::Invert,
        ast::UnaryOp::Not => UnaryOp::Not,
        ast::UnaryOp::UAdd => UnaryOp::Pos,
        ast::UnaryOp::USub => UnaryOp::Neg,
    }
}

pub(super) fn binary_op(op: Operator) -> BinaryOp {
    match op {
        Operator::Add => BinaryOp::Add,
        Operator::Sub => BinaryOp::Sub,
        Operator::Mult => BinaryOp::Mul,
        Operator::MatMult => BinaryOp::MatMul,
        Operator::Div => BinaryOp::TrueDiv,
        Operator::FloorDiv => BinaryOp::FloorDiv,
        Operator::Mod => BinaryOp::Mod,
        Operator::Pow => BinaryOp::Pow,
        Operator::LShift => BinaryOp::LShift,
        Operator::RShift => BinaryOp::RShift,
        Operator::BitAnd => BinaryOp::And,
        Operator::BitOr => BinaryOp::Or,
        Operator::BitXor => BinaryOp::Xor,
    }
}
