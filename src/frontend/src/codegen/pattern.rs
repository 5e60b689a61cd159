//! `match`.

use brevi_bytecode::{BinaryOp, CompareOp, Constant, Instr, Intrinsic, Label, Reg, Src};
use ruff_python_ast::{self as ast, Pattern, Singleton};
use ruff_text_size::Ranged;

use super::Unit;
use super::display::Item;
use super::emitter::peek;
use crate::constant::text;
use crate::syntax::captured_name;

/// One try at a pattern. It holds every part of the subject until it ends, since names are bound only on success.
#[derive(Default)]
struct Attempt<'a> {
    held: Vec<Reg>,
    /// At index `n`, where to go on a failure while `n` temporaries are held.
    failures: Vec<Label>,
    captures: Vec<(&'a str, Reg)>,
}

impl<'a> Unit<'a> {
    pub(super) fn match_statement(&mut self, choice: &'a ast::StmtMatch) {
        let (subject, end) = (self.evaluate_to_temporary(&choice.subject), self.code.label());
        for case in &choice.cases {
            let (mut attempt, next) = (Attempt::default(), self.code.label());
            self.code.range = case.pattern.range();
            self.scoped(|this| {
                this.pattern(&case.pattern, subject.reg(), &mut attempt);
                attempt.captures.iter().for_each(|&(name, value)| this.store(name, Src::borrow(value)));
                attempt.held.iter().for_each(|&reg| this.code.clear(reg));
            });
            case.guard.iter().for_each(|guard| self.branch(guard, false, next));
            self.code.release(subject);
            self.body(&case.body);
            self.code.jump(end);
            self.bind_failures(&attempt);
            self.code.bind(next);
        }
        self.code.release(subject);
        self.code.bind(end);
    }

    fn failure(&mut self, attempt: &mut Attempt<'a>) -> Label {
        attempt.failures.resize_with(attempt.held.len() + 1, || self.code.label());
        attempt.failures[attempt.held.len()]
    }

    /// Emits the code that a failed attempt runs, which falls through with nothing held.
    fn bind_failures(&mut self, attempt: &Attempt<'a>) {
        for (count, &label) in attempt.failures.iter().enumerate().rev() {
            self.code.bind(label);
            attempt.held[..count].last().into_iter().for_each(|&reg| self.code.clear(reg));
        }
    }

    fn require(&mut self, left: Src, op: CompareOp, right: Item<'a>, attempt: &mut Attempt<'a>) {
        let target = self.failure(attempt);
        self.scoped(|this| {
            let right = this.item(right);
            this.code.emit(Instr::JumpIfCompare { op, when: false, left, right, target });
        });
    }

    fn pattern(&mut self, pattern: &'a Pattern, subject: Reg, attempt: &mut Attempt<'a>) {
        self.code.range = pattern.range();
        let value = Src::borrow(subject);
        match pattern {
            Pattern::MatchValue(expected) => self.require(value, CompareOp::Eq, Item::Expr(&expected.value), attempt),
            Pattern::MatchSingleton(expected) => {
                let expected = match expected.value {
                    Singleton::None => Constant::None,
                    truth => Constant::Bool(truth == Singleton::True),
                };
                self.require(value, CompareOp::Is, Item::Constant(expected), attempt);
            }
            Pattern::MatchSequence(sequence) => self.sequence_pattern(&sequence.patterns, value, attempt),
            Pattern::MatchMapping(mapping) => return self.mapping_pattern(mapping, value, attempt),
            Pattern::MatchClass(class) => self.class_pattern(class, value, attempt),
            Pattern::MatchOr(choice) => self.alternatives(&choice.patterns, subject, attempt),
            Pattern::MatchAs(capture) => capture.pattern.iter().for_each(|inner| self.pattern(inner, subject, attempt)),
            Pattern::MatchStar(_) => {}
        }
        attempt.captures.extend(captured_name(pattern).map(|name| (name, subject)));
    }

    fn sequence_pattern(&mut self, items: &'a [Pattern], subject: Src, attempt: &mut Attempt<'a>) {
        let star = items.iter().position(Pattern::is_match_star);
        let is_ignored = |item: &Pattern| match item {
            Pattern::MatchAs(capture) => capture.pattern.is_none() && capture.name.is_none(),
            Pattern::MatchStar(star) => star.name.is_none(),
            _ => false,
        };
        let measures = self.code.constant(Constant::Bool(star.is_none() || items.len() > 1));
        let length = self.code.intrinsic(Intrinsic::MatchSequence, &[subject, measures]);
        let (op, needed) = if star.is_some() { (CompareOp::Ge, items.len() - 1) } else { (CompareOp::Eq, items.len()) };
        // With `*_`, only the items that matter are fetched.
        let Some(star) = star.filter(|&star| is_ignored(&items[star])) else {
            self.require(length, op, Item::Constant(count(needed)), attempt);
            if !items.iter().all(is_ignored) {
                self.match_parts(subject, items.iter().collect(), star, attempt);
            }
            return;
        };
        attempt.held.push(length.reg());
        self.require(peek(length), op, Item::Constant(count(needed)), attempt);
        for (index, item) in items.iter().enumerate().filter(|(_, item)| !is_ignored(item)) {
            let part = self.in_temporary(|this, dst| {
                let mut key = this.code.constant(count(if index < star { index } else { items.len() - index }));
                if index > star {
                    let (op, left, right) = (BinaryOp::Sub, peek(length), key);
                    key = this.code.produce(|dst| Instr::Binary { op, in_place: false, dst, left, right });
                }
                this.code.emit(Instr::GetItem { dst, object: subject, key });
            });
            attempt.held.push(part.reg());
            self.pattern(item, part.reg(), attempt);
        }
    }

    fn mapping_pattern(&mut self, mapping: &'a ast::PatternMatchMapping, subject: Src, attempt: &mut Attempt<'a>) {
        let measures = self.code.constant(Constant::Bool(!mapping.keys.is_empty()));
        let length = self.code.intrinsic(Intrinsic::MatchMapping, &[subject, measures]);
        self.require(length, CompareOp::Ge, Item::Constant(count(mapping.keys.len())), attempt);
        let keys = self.tuple_of(mapping.keys.iter().map(Item::Expr).collect()).map(peek);
        if let Some(keys) = keys {
            attempt.held.push(keys.reg());
            let values = self.code.intrinsic(Intrinsic::MatchKeys, &[subject, keys]);
            self.match_extracted(values, mapping.patterns.iter().collect(), attempt);
        }
        let Some(name) = &mapping.rest else { return };
        let rest = peek(self.code.intrinsic(Intrinsic::BuildDict, &[]));
        self.code.effect(Intrinsic::DictUpdate, &[rest, subject]);
        for (object, index) in keys.into_iter().cycle().zip(0..mapping.keys.len()) {
            self.scoped(|this| {
                let key = this.code.constant(count(index));
                let key = this.code.produce(|dst| Instr::GetItem { dst, object, key });
                this.code.effect(Intrinsic::DeleteItem, &[rest, key]);
            });
        }
        attempt.held.push(rest.reg());
        attempt.captures.push((name, rest.reg()));
    }

    fn class_pattern(&mut self, class: &'a ast::PatternMatchClass, subject: Src, attempt: &mut Attempt<'a>) {
        let ast::PatternArguments { patterns, keywords, .. } = &class.arguments;
        let values = self.in_temporary(|this, dst| {
            let names = Constant::Tuple(keywords.iter().map(|keyword| text(&keyword.attr)).collect());
            let args = [
                subject,
                this.operand(&class.cls),
                this.code.constant(count(patterns.len())),
                this.code.constant(names),
            ];
            this.code.intrinsic_into(dst, Intrinsic::MatchClass, &args);
        });
        let parts = patterns.iter().chain(keywords.iter().map(|keyword| &keyword.pattern));
        self.match_extracted(values, parts.collect(), attempt);
    }

    /// Matches `values`, a tuple or `None` for no match.
    fn match_extracted(&mut self, values: Src, parts: Vec<&'a Pattern>, attempt: &mut Attempt<'a>) {
        if parts.is_empty() {
            return self.require(values, CompareOp::IsNot, Item::Constant(Constant::None), attempt);
        }
        attempt.held.push(values.reg());
        self.require(peek(values), CompareOp::IsNot, Item::Constant(Constant::None), attempt);
        self.match_parts(peek(values), parts, None, attempt);
    }

    fn match_parts(&mut self, source: Src, parts: Vec<&'a Pattern>, star: Option<usize>, attempt: &mut Attempt<'a>) {
        let registers: Vec<Reg> = parts.iter().map(|_| self.code.temporary()).collect();
        self.unpack_into(source, &registers, star);
        attempt.held.extend(&registers);
        parts.into_iter().zip(registers).for_each(|(part, reg)| self.pattern(part, reg, attempt));
    }

    fn alternatives(&mut self, alternatives: &'a [Pattern], subject: Reg, attempt: &mut Attempt<'a>) {
        let matched = self.code.label();
        let mut results: Option<Vec<(&'a str, Reg)>> = None;
        for alternative in alternatives {
            let (mut inner, top) = (Attempt::default(), self.code.top);
            self.pattern(alternative, subject, &mut inner);
            let is_first = results.is_none();
            let results = results
                .get_or_insert_with(|| inner.captures.iter().map(|&(name, _)| (name, self.code.temporary())).collect());
            for &(name, dst) in results.iter() {
                let values = inner.captures.iter().filter(|capture| capture.0 == name);
                values.for_each(|&(_, value)| self.code.move_to(dst, Src::borrow(value)));
            }
            inner.held.iter().for_each(|&reg| self.code.clear(reg));
            self.code.jump(matched);
            self.bind_failures(&inner);
            if !is_first {
                self.code.top = top;
            }
        }
        let failure = self.failure(attempt);
        self.code.jump(failure);
        self.code.bind(matched);
        for capture in results.into_iter().flatten() {
            attempt.held.push(capture.1);
            attempt.captures.push(capture);
        }
    }
}

fn count(value: usize) -> Constant {
    Constant::Int(value as i64)
}
