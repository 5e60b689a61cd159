//! Reading, writing and deleting variables.

use brevi_bytecode::{CellSlot, Constant, Instr, NameId, Reg, Src};
use ruff_python_ast::Expr;
use ruff_python_ast::name::Name;
use ruff_python_ast::visitor::{self, Visitor};
use rustc_hash::FxHashMap;

use super::Unit;
use crate::scope::ScopeKind;

#[derive(Clone, Copy)]
pub(super) enum Variable {
    Local(Reg),
    Cell(CellSlot),
    Global(NameId),
    Namespace(NameId),
}

impl Unit<'_> {
    pub(super) fn variable(&mut self, name: &str) -> Variable {
        let name = self.scope.mangle(name);
        let is_function = self.scope.kind.is_function();
        let Some(symbol) = self.scope.symbol(&name) else { return Variable::Namespace(self.code.name(name)) };
        match (self.locals.get(&name), self.free.get(&name)) {
            _ if symbol.is_global => Variable::Global(self.code.name(name)),
            (Some(&local), _) if is_function && symbol.is_cell => Variable::Cell(CellSlot::Own(local)),
            (Some(&local), _) if is_function => Variable::Local(local),
            (_, Some(&index)) if !symbol.is_local() => Variable::Cell(CellSlot::Free(index)),
            _ if is_function => Variable::Global(self.code.name(name)),
            _ => Variable::Namespace(self.code.name(name)),
        }
    }

    /// The register of `expr`, if it names a local that is not in a cell.
    pub(super) fn local(&self, expr: &Expr) -> Option<Reg> {
        let name = self.scope.mangle(&expr.as_name_expr().filter(|_| self.scope.kind.is_function())?.id);
        self.locals.get(&name).copied().filter(|_| self.scope.symbol(&name).is_some_and(|symbol| !symbol.is_cell))
    }

    pub(super) fn attribute_name(&mut self, name: &str) -> NameId {
        self.code.name(self.scope.mangle(name))
    }

    pub(super) fn load(&mut self, name: &str) -> Src {
        if let Variable::Local(local) = self.variable(name) {
            self.code.emit(Instr::CheckBound { local });
            return self.stable(name, local);
        }
        let dst = self.code.temporary();
        self.load_into(name, dst);
        Src::take(dst)
    }

    /// A bound local as an operand: a copy, if a walrus may assign it before the operand is used.
    pub(super) fn stable(&mut self, name: &str, local: Reg) -> Src {
        let src = Src::borrow(local);
        match self.pending_walruses.get(name) {
            Some(1..) => self.code.produce(|dst| Instr::Move { dst, src }),
            _ => src,
        }
    }

    pub(super) fn load_into(&mut self, name: &str, dst: Reg) {
        let instr = match self.variable(name) {
            Variable::Local(local) => {
                self.code.emit(Instr::CheckBound { local });
                return self.code.move_to(dst, Src::borrow(local));
            }
            Variable::Cell(cell) if self.scope.kind == ScopeKind::Class => Instr::LoadNameOrCell { dst, cell },
            Variable::Cell(cell) => Instr::LoadCell { dst, cell },
            Variable::Global(name) => Instr::LoadGlobal { dst, name },
            Variable::Namespace(name) => Instr::LoadName { dst, name },
        };
        self.code.emit(instr);
    }

    pub(super) fn store(&mut self, name: &str, value: Src) {
        let instr = match self.variable(name) {
            Variable::Local(local) => return self.code.move_to(local, value),
            Variable::Cell(cell) => Instr::StoreCell { cell, value },
            Variable::Global(name) => Instr::StoreGlobal { name, value },
            Variable::Namespace(name) => Instr::StoreName { name, value },
        };
        self.code.emit(instr);
    }

    pub(super) fn store_constant(&mut self, name: &str, value: Constant) {
        self.scoped(|this| {
            let value = this.code.constant(value);
            this.store(name, value);
        });
    }

    pub(super) fn delete(&mut self, name: &str) {
        let instr = match self.variable(name) {
            Variable::Local(local) => {
                self.code.emit(Instr::CheckBound { local });
                Instr::Clear { reg: local }
            }
            Variable::Cell(cell) => Instr::DeleteCell { cell },
            Variable::Global(name) => Instr::DeleteGlobal { name },
            Variable::Namespace(name) => Instr::DeleteName { name },
        };
        self.code.emit(instr);
    }

    /// Deletes a variable that may already be unbound.
    pub(super) fn unbind(&mut self, name: &str) {
        if let Variable::Local(local) = self.variable(name) {
            return self.code.clear(local);
        }
        self.store_constant(name, Constant::None);
        self.delete(name);
    }
}

/// Counts the walruses for each name, leaving out nested statements.
#[derive(Default)]
pub(super) struct Walruses(pub FxHashMap<Name, u32>);

impl<'a> Visitor<'a> for Walruses {
    fn visit_stmt(&mut self, _: &'a ruff_python_ast::Stmt) {}

    fn visit_expr(&mut self, expr: &'a Expr) {
        if let Some(target) = expr.as_named_expr().and_then(|named| named.target.as_name_expr()) {
            *self.0.entry(target.id.clone()).or_default() += 1;
        }
        visitor::walk_expr(self, expr);
    }
}
