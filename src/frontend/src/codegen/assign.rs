//! Assignment and deletion.

use brevi_bytecode::{Instr, Intrinsic, Reg, Src};
use ruff_python_ast::{self as ast, Expr};
use ruff_text_size::Ranged;

use super::Unit;
use super::display::MAX_OPERANDS;
use super::emitter::peek;
use super::expression::binary_op;
use crate::constant::text;

impl<'a> Unit<'a> {
    pub(super) fn assignment(&mut self, targets: &'a [Expr], value: &'a Expr) {
        let Some((last, leading)) = targets.split_last() else { return };
        if !leading.is_empty() {
            let value = self.evaluate_to_temporary(value);
            leading.iter().for_each(|target| self.assign(target, peek(value)));
            return self.assign(last, value);
        }
        match (self.local(last), sequence_items(last), sequence_items(value)) {
            (Some(local), ..) => self.evaluate(value, local),
            (_, Some(targets), Some(values)) if are_pairs(targets, values) => self.assign_pairs(targets, values),
            _ => {
                let value = self.operand(value);
                self.assign(last, value);
            }
        }
    }

    /// `a, b = c, d` with no tuple.
    fn assign_pairs(&mut self, targets: &'a [Expr], values: &'a [Expr]) {
        let locals: Vec<Option<Reg>> = targets.iter().map(|target| self.local(target)).collect();
        // Once the last value is computed nothing can fail, so among locals it can be assigned first.
        let direct = match locals.split_last() {
            Some((&last, leading)) if !leading.contains(&None) && !leading.contains(&last) => last,
            _ => None,
        };
        let mut held = Vec::new();
        for (index, value) in values.iter().enumerate() {
            if let Some(local) = direct.filter(|_| index + 1 == values.len()) {
                self.evaluate(value, local);
                break;
            }
            let src = self.operand(value);
            let is_overwritten = self.code.is_local(src.reg())
                && (direct == Some(src.reg())
                    || locals[..index].contains(&Some(src.reg()))
                    || targets[..index].iter().any(|target| sequence_items(target).is_some()));
            held.push(if is_overwritten { self.code.produce(|dst| Instr::Move { dst, src }) } else { src });
        }
        targets.iter().zip(held).for_each(|(target, value)| self.assign(target, value));
    }

    pub(super) fn assign(&mut self, target: &'a Expr, value: Src) {
        self.at(target, |this| match target {
            Expr::Name(name) => this.store(&name.id, value),
            Expr::Attribute(attribute) => {
                let (object, name) = (this.operand(&attribute.value), this.attribute_name(&attribute.attr));
                this.code.range = this.attribute_range(attribute, attribute.range);
                this.code.emit(Instr::StoreAttr { object, name, value });
            }
            Expr::Subscript(subscript) => {
                let (object, key) = (this.operand(&subscript.value), this.operand(&subscript.slice));
                this.code.emit(Instr::SetItem { object, key, value });
            }
            _ => this.unpack(sequence_items(target).unwrap_or_default(), value),
        });
    }

    /// Assigns what `produce` writes to the register that it is given, which is the target itself if that is a local.
    pub(super) fn assign_with(&mut self, target: &'a Expr, produce: impl FnOnce(&mut Self, Reg)) {
        self.scoped(|this| match this.local(target) {
            Some(local) => produce(this, local),
            None => {
                let value = this.in_temporary(produce);
                this.assign(target, value);
            }
        });
    }

    fn unpack(&mut self, targets: &'a [Expr], source: Src) {
        let mut later = Vec::new();
        let mut registers = Vec::new();
        for target in targets {
            let target = target.as_starred_expr().map_or(target, |starred| &starred.value);
            // A target may read a local that comes after it, so only the leading locals are written at once.
            registers.push(self.local(target).filter(|_| later.is_empty()).unwrap_or_else(|| {
                let reg = self.code.temporary();
                later.push((target, reg));
                reg
            }));
        }
        self.unpack_into(source, &registers, targets.iter().position(Expr::is_starred_expr));
        later.into_iter().for_each(|(target, reg)| self.assign(target, Src::take(reg)));
    }

    pub(super) fn unpack_into(&mut self, source: Src, registers: &[Reg], star: Option<usize>) {
        let targets = self.code.targets(registers);
        self.code.emit(match star {
            Some(star) => Instr::UnpackStarred { source, targets, star: star as u16 },
            None => Instr::Unpack { source, targets },
        });
    }

    pub(super) fn augmented_assignment(&mut self, assign: &'a ast::StmtAugAssign) {
        let update = |this: &mut Self, left: Src, dst: Reg| {
            let right = this.operand(&assign.value);
            let instr = Instr::Binary { op: binary_op(assign.op), in_place: true, dst, left, right };
            this.at(assign, |this| this.code.emit(instr));
        };
        self.code.range = assign.target.range();
        match &*assign.target {
            Expr::Attribute(attribute) => {
                let (object, name) = (self.operand(&attribute.value), self.attribute_name(&attribute.attr));
                self.code.range = self.attribute_range(attribute, attribute.range);
                let value = self.code.produce(|dst| Instr::LoadAttr { dst, object: peek(object), name });
                update(self, value, value.reg());
                self.code.emit(Instr::StoreAttr { object, name, value });
            }
            Expr::Subscript(subscript) => {
                let (object, key) = (self.operand(&subscript.value), self.operand(&subscript.slice));
                let value = self.code.produce(|dst| Instr::GetItem { dst, object: peek(object), key: peek(key) });
                update(self, value, value.reg());
                self.code.emit(Instr::SetItem { object, key, value });
            }
            name => self.assign_with(name, |this, dst| {
                this.code.lend(dst);
                let left = this.operand(name);
                update(this, left, dst);
            }),
        }
    }

    pub(super) fn annotated_assignment(&mut self, assign: &'a ast::StmtAnnAssign) {
        match (&assign.value, &*assign.target) {
            (Some(value), target) => self.assignment(std::slice::from_ref(target), value),
            (None, Expr::Attribute(attribute)) => self.discard(&attribute.value),
            (None, Expr::Subscript(subscript)) => {
                self.discard(&subscript.value);
                self.discard(&subscript.slice);
            }
            (None, _) => {}
        }
        match &*assign.target {
            _ if self.scope.kind.is_function() => {}
            Expr::Name(name) if assign.simple => {
                let value = self.item(self.annotation(&assign.annotation));
                let annotations = self.attribute_name("__annotations__");
                let object = self.code.produce(|dst| Instr::LoadName { dst, name: annotations });
                let key = self.code.constant(text(&self.scope.mangle(&name.id)));
                self.code.emit(Instr::SetItem { object, key, value });
            }
            _ if self.module.options.future_annotations => {}
            _ => self.discard(&assign.annotation),
        }
    }

    pub(super) fn delete_target(&mut self, target: &'a Expr) {
        self.at(target, |this| match target {
            Expr::Name(name) => this.delete(&name.id),
            Expr::Attribute(attribute) => {
                let object = this.operand(&attribute.value);
                let name = this.code.constant(text(&this.scope.mangle(&attribute.attr)));
                this.code.range = this.attribute_range(attribute, attribute.range);
                this.code.effect(Intrinsic::DeleteAttr, &[object, name]);
            }
            Expr::Subscript(subscript) => {
                let parts = [this.operand(&subscript.value), this.operand(&subscript.slice)];
                this.code.effect(Intrinsic::DeleteItem, &parts);
            }
            _ => sequence_items(target).into_iter().flatten().for_each(|item| this.delete_target(item)),
        });
    }
}

fn sequence_items(expr: &Expr) -> Option<&[Expr]> {
    match expr {
        Expr::Tuple(ast::ExprTuple { elts, .. }) | Expr::List(ast::ExprList { elts, .. }) => Some(elts),
        _ => None,
    }
}

fn are_pairs(targets: &[Expr], values: &[Expr]) -> bool {
    targets.len() == values.len()
        && values.len() <= MAX_OPERANDS
        && !targets.iter().chain(values).any(Expr::is_starred_expr)
}
