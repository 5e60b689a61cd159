//! Replaces each instruction that repeats a dominating one, simplifying as it goes.
//!
//! Loads and pure calls are keyed by the version of the memory that they read, which also forwards stores. Guards
//! and branches that are already decided get a constant condition or go away.

use super::aliases::Aliases;
use super::facts::Facts;
use super::memory_versions::{MemoryVersions, Version};
use super::scoped_map::ScopedMap;
use crate::simplify::{Simplified, simplify};
use crate::{Block, Call, Cfg, Function, Op, Place, Region, Terminator, Type, Value, Visit};

pub fn number_values(function: &mut Function) {
    let cfg = Cfg::new(function);
    let memory = MemoryVersions::new(function, &cfg);
    let mut pass =
        Numbering { function, memory, facts: Facts::new(), available: ScopedMap::new(), aliases: Aliases::default() };
    for visit in cfg.dominator_walk() {
        match visit {
            Visit::Enter(block) => {
                pass.available.enter();
                pass.facts.enter();
                pass.block(&cfg, block);
            }
            Visit::Leave => {
                pass.available.leave();
                pass.facts.leave();
            }
        }
    }
    pass.aliases.apply(pass.function);
}

struct Numbering<'a> {
    function: &'a mut Function,
    memory: MemoryVersions,
    facts: Facts,
    available: ScopedMap<(Op, Version), Value>,
    aliases: Aliases,
}

enum Verdict {
    Keep,
    Drop,
    Replace(Value),
}

impl Numbering<'_> {
    fn block(&mut self, cfg: &Cfg, block: Block) {
        self.memory.start_block(cfg, block);
        if let [from] = *cfg.predecessors(block)
            && let Terminator::Branch(condition, edges) = &self.function.blocks[from].terminator
        {
            self.facts.learn(self.function, *condition, edges[0].block == block);
        }
        let mut body = std::mem::take(&mut self.function.blocks[block].body);
        body.retain(|&value| match self.instruction(value) {
            Verdict::Keep => true,
            Verdict::Drop => false,
            Verdict::Replace(other) => {
                self.aliases.replace(value, other);
                false
            }
        });
        let mut terminator = std::mem::take(&mut self.function.blocks[block].terminator);
        if let Terminator::Branch(condition, _) = &mut terminator {
            *condition = self.decided(self.aliases.resolve(*condition));
        }
        self.function.blocks[block].body = body;
        self.function.blocks[block].terminator = terminator;
        self.memory.end_block(block);
    }

    fn instruction(&mut self, value: Value) -> Verdict {
        let mut op = self.function.op(value).clone();
        op.for_each_operand_mut(|operand| *operand = self.aliases.resolve(*operand));
        if let Op::Guard { condition, .. } | Op::Select(condition, ..) = &mut op {
            *condition = self.decided(*condition);
        }
        let op = match simplify(self.function, op) {
            Simplified::Value(simpler) => return Verdict::Replace(simpler),
            Simplified::Op(op) => op,
        };
        self.function.values[value].op = op.clone();
        match op {
            Op::Guard { condition, expect, .. } => {
                if self.function.as_constant(condition) == Some(expect.into()) {
                    return Verdict::Drop;
                }
                self.facts.learn(self.function, condition, expect);
                Verdict::Keep
            }
            Op::IntCompare(..) => match self.decided(value) {
                constant if constant != value => Verdict::Replace(constant),
                _ => self.merge(op, 0, value),
            },
            Op::Load(place) if place.region == Region::VOLATILE => Verdict::Keep,
            Op::Load(place) => match self.contents(place) {
                Some(known) => {
                    self.remember(place, known);
                    Verdict::Replace(known)
                }
                None => self.merge(op, self.memory.of(place.region), value),
            },
            Op::Store(place, stored) => {
                if place.region != Region::VOLATILE && self.contents(place) == Some(stored) {
                    return Verdict::Drop;
                }
                self.memory.store(place);
                // A narrow store truncates, so a load would not give the same value back.
                if place.width.bytes() == 8 {
                    self.remember(place, stored);
                }
                Verdict::Keep
            }
            Op::Call(call) if call.effects.pure => {
                let version = self.memory.of_all(call.effects.reads);
                self.merge(Op::Call(Box::new(Call { state: None, ..*call })), version, value)
            }
            Op::Call(_) => {
                self.memory.clobber(op.writes());
                Verdict::Keep
            }
            // If the first did not leave, neither will the second, whatever its exit.
            Op::Checked { op, a, b, mut exit } => {
                (exit.state, exit.reason) = (crate::State::from_u32(0), 0);
                self.merge(Op::Checked { op, a, b, exit }, 0, value)
            }
            Op::Binary(operator, a, b) if operator.is_commutative() => {
                self.merge(Op::Binary(operator, a.min(b), a.max(b)), 0, value)
            }
            _ => self.merge(op, 0, value),
        }
    }

    fn merge(&mut self, op: Op, version: Version, value: Value) -> Verdict {
        let key = (op, version);
        if let Some(earlier) = self.available.get(&key) {
            return Verdict::Replace(earlier);
        }
        self.available.insert(key, value);
        Verdict::Keep
    }

    fn contents(&self, place: Place) -> Option<Value> {
        self.memory.unchanged(place).find_map(|version| self.available.get(&(Op::Load(place), version)))
    }

    fn remember(&mut self, place: Place, contents: Value) {
        self.available.insert((Op::Load(place), self.memory.of(place.region)), contents);
    }

    /// The condition, as a constant if the facts decide it.
    fn decided(&mut self, condition: Value) -> Value {
        let truth = self.facts.decide(self.function, condition);
        truth.map_or(condition, |holds| self.function.constant(Type::Bool, holds.into()))
    }
}
