//! Writes the text form.

use std::collections::BTreeSet;
use std::fmt::{self, Display, Formatter};

use crate::{Block, Cfg, Edge, Exit, Function, Op, Place, Regions, Terminator, Type, Value, record};

impl Display for Function {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "function {} -> {}", quoted(&self.name), self.result)?;
        if self.scratch_words != 0 {
            write!(f, " scratch {}", self.scratch_words)?;
        }
        if self.record_words != record::FIRST_SLOT {
            write!(f, " record {}", self.record_words)?;
        }
        writeln!(f, " {{")?;
        for (index, name) in &self.link_names {
            writeln!(f, "  link{index} {}", quoted(name))?;
        }
        let cfg = Cfg::new(self);
        for state in cfg.order().iter().flat_map(|&block| self.states_in(block)).collect::<BTreeSet<_>>() {
            let Some(values) = self.states.get(state) else { continue };
            let name = self.state_names.get(&state).map_or(String::new(), |name| format!(" {}", quoted(name)));
            writeln!(f, "  {state} = [{}]{name}", self.list_text(values))?;
        }
        cfg.order().iter().try_for_each(|&block| self.write_block(f, block))?;
        writeln!(f, "}}")
    }
}

impl Function {
    fn write_block(&self, f: &mut Formatter<'_>, block: Block) -> fmt::Result {
        let data = &self.blocks[block];
        write!(f, "{block}")?;
        if !data.params.is_empty() {
            write!(f, "({})", commas(data.params.iter().map(|&param| format!("{param}: {}", self.ty(param)))))?;
        }
        writeln!(f, "{}:", if data.cold { " cold" } else { "" })?;
        for &value in &data.body {
            let result = self.values[value].ty.map_or(String::new(), |ty| format!("{value}: {ty} = "));
            writeln!(f, "  {result}{}", self.op_text(self.op(value)))?;
        }
        match &data.terminator {
            Terminator::Open => Ok(()),
            Terminator::Jump(edge) => writeln!(f, "  jump {}", self.edge_text(edge)),
            Terminator::Branch(condition, [a, b]) => {
                writeln!(f, "  branch {}, {}, {}", self.operand_text(*condition), self.edge_text(a), self.edge_text(b))
            }
            Terminator::Return(value) => writeln!(f, "  return {}", self.operand_text(*value)),
            Terminator::Exit(exit) => writeln!(f, "  exit {exit}"),
        }
    }

    fn op_text(&self, op: &Op) -> String {
        match *op {
            Op::Unary(op, a) => format!("{op} {}", self.operand_text(a)),
            Op::Binary(op, a, b) => format!("{op} {}", self.list_text(&[a, b])),
            Op::IntCompare(op, a, b) => format!("{op} {}", self.list_text(&[a, b])),
            Op::FloatCompare(op, a, b) => format!("{op} {}", self.list_text(&[a, b])),
            Op::Select(condition, a, b) => format!("select {}", self.list_text(&[condition, a, b])),
            Op::Checked { op, a, b, exit } => format!("{op} {}, {exit}", self.list_text(&[a, b])),
            Op::Load(place) => format!("load {}", self.place_text(place)),
            Op::Store(place, value) => format!("store {}, {}", self.place_text(place), self.operand_text(value)),
            Op::Guard { condition, expect, exit } => {
                format!("guard {}, {expect}, {exit}", self.operand_text(condition))
            }
            Op::Call(ref call) => {
                let mut text = format!("call {}({})", self.operand_text(call.target), self.list_text(&call.args));
                if call.effects.pure {
                    text += " pure";
                }
                for (verb, regions) in [("reads", call.effects.reads), ("writes", call.effects.writes)] {
                    match regions {
                        Regions::NONE => {}
                        Regions::ALL => text += &format!(" {verb} all"),
                        _ => text += &format!(" {verb} [{}]", commas(regions.iter().map(|r| format!("r{}", r.0)))),
                    }
                }
                text + &call.state.map_or(String::new(), |state| format!(" state {state}"))
            }
            Op::Param | Op::Constant(_) | Op::Link(_) | Op::RecordAddress | Op::ScratchAddress => format!("{op:?}"),
        }
    }

    pub(crate) fn operand_text(&self, value: Value) -> String {
        match self.values.get(value).map(|data| (&data.op, data.ty)) {
            Some((&Op::Constant(bits), Some(Type::Bool))) => (bits != 0).to_string(),
            Some((&Op::Constant(bits), Some(Type::F64))) => match f64::from_bits(bits) {
                float if float.is_finite() => format!("{float:?}"),
                _ => format!("bits{bits:#x}"),
            },
            Some((&Op::Constant(bits), _)) => (bits as i64).to_string(),
            Some((Op::Link(index), _)) => format!("link{index}"),
            Some((Op::RecordAddress, _)) => "record".into(),
            Some((Op::ScratchAddress, _)) => "scratch".into(),
            _ => value.to_string(),
        }
    }

    fn list_text(&self, values: &[Value]) -> String {
        commas(values.iter().map(|&value| self.operand_text(value)))
    }

    fn place_text(&self, Place { width, address, offset, region }: Place) -> String {
        format!("{width} {}, {offset}, r{}", self.operand_text(address), region.0)
    }

    fn edge_text(&self, Edge { block, args }: &Edge) -> String {
        if args.is_empty() { block.to_string() } else { format!("{block}({})", self.list_text(args)) }
    }
}

impl Display for Exit {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{} reason {}", self.state, self.reason)
    }
}

fn commas(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}

/// A JSON string.
fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}
