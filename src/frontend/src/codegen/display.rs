//! Tuples, lists, sets and dicts.

use brevi_bytecode::{Constant, Instr, Intrinsic, Reg, Src};
use ruff_python_ast::{Expr, ExprDict};

use super::Unit;

/// The most items that one instruction gathers. The rest are added one by one, which bounds the size of a frame.
pub(super) const MAX_OPERANDS: usize = 32;

/// A longer list of constants is copied from a tuple.
const MAX_LIST_CONSTANTS: usize = 4;

/// CPython copies a longer set of constants from a frozenset, which shows in its order.
const MAX_SET_CONSTANTS: usize = 2;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Collection {
    Tuple,
    List,
    Set,
}

/// A part of a collection or of a call's arguments.
#[derive(Clone)]
pub(super) enum Item<'a> {
    Expr(&'a Expr),
    Constant(Constant),
    Ready(Src),
    /// The only item of an iterable: the annotation in `*args: *Ts`.
    Sole(&'a Expr),
}

impl<'a> Item<'a> {
    pub fn spread(&self) -> Option<&'a Expr> {
        if let Item::Expr(Expr::Starred(starred)) = self { Some(&starred.value) } else { None }
    }
}

/// A key and a value, or with no key a mapping to spread.
pub(super) type Entry<'a> = (Option<Item<'a>>, &'a Expr);

impl<'a> Unit<'a> {
    pub(super) fn item(&mut self, item: Item<'a>) -> Src {
        match item {
            Item::Expr(expr) => self.operand(expr),
            Item::Constant(value) => self.code.constant(value),
            Item::Ready(value) => value,
            Item::Sole(iterable) => self.in_temporary(|this, dst| {
                let (source, targets) = (this.operand(iterable), this.code.targets(&[dst]));
                this.code.emit(Instr::Unpack { source, targets });
            }),
        }
    }

    /// An operand that is only iterated over or searched, so that a display need not be mutable.
    pub(super) fn iterable(&mut self, expr: &'a Expr) -> Src {
        let constant = match expr {
            Expr::List(list) => self.module.folder.values(&list.elts).map(Constant::Tuple),
            Expr::Set(set) => self.module.folder.frozen_set(&set.elts),
            _ => None,
        };
        match (constant, expr) {
            (Some(value), _) => self.code.constant(value),
            (None, Expr::List(list)) if !list.iter().any(Expr::is_starred_expr) => {
                self.in_temporary(|this, dst| this.at(expr, |this| this.display(Collection::Tuple, &list.elts, dst)))
            }
            (None, _) => self.operand(expr),
        }
    }

    pub(super) fn display(&mut self, kind: Collection, items: &'a [Expr], dst: Reg) {
        let folder = &self.module.folder;
        let constant = match kind {
            Collection::List if items.len() > MAX_LIST_CONSTANTS => folder.values(items).map(Constant::Tuple),
            Collection::Set if items.len() > MAX_SET_CONSTANTS => folder.frozen_set(items),
            _ => None,
        };
        let Some(constant) = constant else { return self.collect(kind, items.iter().map(Item::Expr).collect(), dst) };
        self.in_steps(dst, |this, dst| {
            this.build(kind, &[], dst);
            let items = this.code.constant(constant);
            this.extend(kind, dst, items);
        });
    }

    pub(super) fn collect(&mut self, kind: Collection, mut items: Vec<Item<'a>>, dst: Reg) {
        let rest = items.split_off(items.iter().take(MAX_OPERANDS).take_while(|item| item.spread().is_none()).count());
        if rest.is_empty() {
            return self.scoped(|this| {
                this.code.lend(dst);
                let values: Vec<Src> = items.into_iter().map(|item| this.item(item)).collect();
                this.build(kind, &values, dst);
            });
        }
        self.in_steps(dst, |this, dst| {
            this.collect(if kind == Collection::Set { kind } else { Collection::List }, items, dst);
            for item in rest {
                this.scoped(|this| match item.spread() {
                    Some(iterable) => {
                        let iterable = this.operand(iterable);
                        this.extend(kind, dst, iterable);
                    }
                    None => {
                        let value = this.item(item);
                        this.append(kind, dst, value);
                    }
                });
            }
            if kind == Collection::Tuple {
                this.code.intrinsic_into(dst, Intrinsic::ListToTuple, &[Src::take(dst)]);
            }
        });
    }

    pub(super) fn build(&mut self, kind: Collection, values: &[Src], dst: Reg) {
        let items = self.code.srcs(values);
        self.code.emit(match kind {
            Collection::Tuple => Instr::BuildTuple { dst, items },
            Collection::List => Instr::BuildList { dst, items },
            Collection::Set => Instr::Intrinsic { op: Intrinsic::BuildSet, dst, args: items },
        });
    }

    pub(super) fn append(&mut self, kind: Collection, collection: Reg, value: Src) {
        match kind {
            Collection::Set => self.code.effect(Intrinsic::SetAdd, &[Src::borrow(collection), value]),
            Collection::Tuple | Collection::List => self.code.emit(Instr::ListAppend { list: collection, value }),
        }
    }

    fn extend(&mut self, kind: Collection, collection: Reg, iterable: Src) {
        let op = if kind == Collection::Set { Intrinsic::SetUpdate } else { Intrinsic::ListExtend };
        self.code.effect(op, &[Src::borrow(collection), iterable]);
    }

    pub(super) fn dict_display(&mut self, dict: &'a ExprDict, dst: Reg) {
        self.dict(dict.iter().map(|item| (item.key.as_ref().map(Item::Expr), &item.value)).collect(), dst);
    }

    pub(super) fn dict(&mut self, mut entries: Vec<Entry<'a>>, dst: Reg) {
        let rest =
            entries.split_off(entries.iter().take(MAX_OPERANDS / 2).take_while(|(key, _)| key.is_some()).count());
        if rest.is_empty() {
            return self.scoped(|this| {
                this.code.lend(dst);
                let items = entries.into_iter().flat_map(|(key, value)| key.into_iter().chain([Item::Expr(value)]));
                let values: Vec<Src> = items.map(|item| this.item(item)).collect();
                this.code.intrinsic_into(dst, Intrinsic::BuildDict, &values);
            });
        }
        self.in_steps(dst, |this, dst| {
            this.dict(entries, dst);
            rest.into_iter().for_each(|entry| this.add_entry(dst, entry));
        });
    }

    pub(super) fn add_entry(&mut self, dict: Reg, (key, value): Entry<'a>) {
        self.scoped(|this| match (key.map(|key| this.item(key)), this.operand(value)) {
            (Some(key), value) => this.code.emit(Instr::SetItem { object: Src::borrow(dict), key, value }),
            (None, mapping) => this.code.effect(Intrinsic::DictUpdate, &[Src::borrow(dict), mapping]),
        });
    }
}
