//! Finds the expressions that are constant.

use std::cell::RefCell;

use brevi_bytecode::Constant;
use ruff_python_ast::Expr;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::literal::{number_value, string_value};
use crate::{Source, constant};

pub(crate) struct Folder<'a> {
    source: &'a Source<'a>,
    debug: bool,
    /// Operations known not to be constant. Without these, asking at each level of `x + 1 + 1 + ...` is quadratic.
    variable: RefCell<FxHashSet<*const Expr>>,
    /// The sets so far, by their sorted items. CPython merges a module's equal sets, so the first decides the order.
    sets: RefCell<FxHashMap<Vec<String>, Box<[Constant]>>>,
}

impl<'a> Folder<'a> {
    pub fn new(source: &'a Source<'a>, debug: bool) -> Folder<'a> {
        Folder { source, debug, variable: RefCell::default(), sets: RefCell::default() }
    }

    pub fn value(&self, expr: &Expr) -> Option<Constant> {
        Some(match expr {
            Expr::NoneLiteral(_) => Constant::None,
            Expr::EllipsisLiteral(_) => Constant::Ellipsis,
            Expr::BooleanLiteral(literal) => Constant::Bool(literal.value),
            Expr::NumberLiteral(literal) => number_value(&literal.value),
            Expr::StringLiteral(literal) => Constant::Str(string_value(literal, self.source)),
            Expr::BytesLiteral(literal) => Constant::Bytes(literal.value.bytes().collect()),
            Expr::Name(name) if name.id == "__debug__" => Constant::Bool(self.debug),
            Expr::Tuple(tuple) => Constant::Tuple(self.operation(expr, || self.values(&tuple.elts))?),
            Expr::UnaryOp(unary) => self.operation(expr, || constant::unary(unary.op, self.value(&unary.operand)?))?,
            Expr::BinOp(binary) => self.operation(expr, || {
                constant::binary(binary.op, &self.value(&binary.left)?, &self.value(&binary.right)?)
            })?,
            Expr::Subscript(subscript) if subscript.value.is_literal_expr() || subscript.value.is_tuple_expr() => {
                self.operation(expr, || constant::item(&self.value(&subscript.value)?, &self.value(&subscript.slice)?))?
            }
            _ => return None,
        })
    }

    pub fn values<'e>(&self, exprs: impl IntoIterator<Item = &'e Expr>) -> Option<Box<[Constant]>> {
        exprs.into_iter().map(|expr| self.value(expr)).collect()
    }

    pub fn frozen_set(&self, exprs: &[Expr]) -> Option<Constant> {
        let items = self.values(exprs)?;
        let mut key: Vec<String> = items.iter().map(Constant::to_string).collect();
        // Of `1` and `1.0` a set keeps the first, so the order is part of such a set's value.
        let distinct: FxHashSet<_> = items.iter().cloned().map(constant::equality_key).collect();
        if distinct.len() == items.len() {
            key.sort_unstable();
        }
        Some(Constant::FrozenSet(self.sets.borrow_mut().entry(key).or_insert(items).clone()))
    }

    fn operation<T>(&self, expr: &Expr, fold: impl FnOnce() -> Option<T>) -> Option<T> {
        if self.variable.borrow().contains(&std::ptr::from_ref(expr)) {
            return None;
        }
        let value = fold();
        if value.is_none() {
            self.variable.borrow_mut().insert(expr);
        }
        value
    }
}
