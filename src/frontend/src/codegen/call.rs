//! Calls.

use brevi_bytecode::{CellSlot, Constant, Instr, Intrinsic, Reg, Src};
use ruff_python_ast::{Expr, ExprAttribute, ExprCall, Keyword};

use super::Unit;
use super::display::{Collection, Item, MAX_OPERANDS};
use super::emitter::peek;
use crate::constant::text;
use crate::scope::CLASS_CELL;

impl<'a> Unit<'a> {
    pub(super) fn call(&mut self, call: &'a ExprCall, dst: Reg) {
        self.code.lend(dst);
        let (positional, keywords) = (call.arguments.args.iter().map(Item::Expr), &call.arguments.keywords);
        let mut items: Vec<Item<'a>> = positional.collect();
        match &*call.func {
            Expr::Attribute(attribute) if is_direct(&items, keywords) => {
                let callee = self.load_method(attribute);
                items.insert(0, Item::Ready(Src::take(Reg(callee.0 + 1))));
                self.code.range = self.attribute_range(attribute, self.code.range);
                self.direct_call(true, Src::take(callee), items, keywords, dst);
            }
            function => {
                let callee = self.operand(function);
                self.call_value(callee, items, keywords, dst);
            }
        }
    }

    pub(super) fn call_value(&mut self, callee: Src, items: Vec<Item<'a>>, keywords: &'a [Keyword], dst: Reg) {
        if is_direct(&items, keywords) {
            return self.direct_call(false, callee, items, keywords, dst);
        }
        let positional = match items.first().and_then(Item::spread) {
            Some(iterable) if items.len() == 1 => self.operand(iterable),
            _ => self.in_temporary(|this, dst| this.collect(Collection::Tuple, items, dst)),
        };
        let keywords = match keywords {
            [] => self.code.constant(Constant::None),
            _ => self.in_temporary(|this, dst| this.keyword_dict(callee, keywords, dst)),
        };
        self.code.intrinsic_into(dst, Intrinsic::CallSpread, &[callee, positional, keywords]);
    }

    /// A call whose operands are all evaluated.
    pub(super) fn call_with(&mut self, callee: Src, args: &[Src], dst: Reg) {
        let args = self.code.srcs(args);
        self.code.emit(Instr::Call { method: false, keywords: false, dst, callee, args });
    }

    fn direct_call(&mut self, method: bool, callee: Src, items: Vec<Item<'a>>, keywords: &'a [Keyword], dst: Reg) {
        let values = keywords.iter().map(|keyword| Item::Expr(&keyword.value));
        let names = keywords.iter().filter_map(|keyword| keyword.arg.as_deref().map(text));
        let names = (!keywords.is_empty()).then(|| Item::Constant(Constant::Tuple(names.collect())));
        let args: Vec<Src> = items.into_iter().chain(values).chain(names).map(|item| self.item(item)).collect();
        let args = self.code.srcs(&args);
        self.code.emit(Instr::Call { method, keywords: !keywords.is_empty(), dst, callee, args });
    }

    fn keyword_dict(&mut self, callee: Src, keywords: &'a [Keyword], dst: Reg) {
        let entries = |run: &'a [Keyword]| {
            run.iter().map(|it| (it.arg.as_deref().map(|name| Item::Constant(text(name))), &it.value)).collect()
        };
        let (leading, rest) = keywords.split_at(keywords.iter().take_while(|keyword| keyword.arg.is_some()).count());
        self.dict(entries(leading), dst);
        for run in rest.chunk_by(|first, second| first.arg.is_some() && second.arg.is_some()) {
            self.scoped(|this| {
                let mapping = match run {
                    [Keyword { arg: None, value, .. }] => this.operand(value),
                    _ => this.in_temporary(|this, dst| this.dict(entries(run), dst)),
                };
                this.code.effect(Intrinsic::KeywordsUpdate, &[Src::borrow(dst), mapping, peek(callee)]);
            });
        }
    }

    /// Loads a method and its receiver into two new temporaries, and gives the first.
    fn load_method(&mut self, attribute: &'a ExprAttribute) -> Reg {
        let (callee, name) = (self.code.top, self.attribute_name(&attribute.attr));
        self.at(self.attribute_range(attribute, attribute.range), |this| {
            let instr = match this.super_parts(&attribute.value) {
                Some(parts) => Instr::LoadSuperMethod { callee, parts: this.code.srcs(&parts), name },
                None => {
                    let object = this.operand(&attribute.value);
                    Instr::LoadMethod { callee, receiver: Reg(callee.0 + 1), object, name }
                }
            };
            this.code.emit(instr);
        });
        self.code.temporary();
        self.code.temporary();
        callee
    }

    /// The operands of `LoadSuperMethod`, if `object` is `super()` in a method.
    fn super_parts(&mut self, object: &'a Expr) -> Option<[Src; 3]> {
        let call = object.as_call_expr().filter(|call| call.arguments.is_empty())?;
        let function = call.func.as_name_expr().filter(|name| name.id == "super")?;
        let (receiver, cell) = (self.receiver?, CellSlot::Free(*self.free.get(&CLASS_CELL)?));
        if self.locals.contains_key(&function.id) || self.free.contains_key(&function.id) {
            return None;
        }
        Some([self.operand(&call.func), self.code.produce(|dst| Instr::LoadCell { dst, cell }), self.load(receiver)])
    }
}

/// Whether each argument can be an operand of `Call`.
fn is_direct(items: &[Item<'_>], keywords: &[Keyword]) -> bool {
    items.len() + keywords.len() <= MAX_OPERANDS
        && items.iter().all(|item| item.spread().is_none())
        && keywords.iter().all(|keyword| keyword.arg.is_some())
}
