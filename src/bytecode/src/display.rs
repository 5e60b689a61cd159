//! The disassembler.
//!
//! Locals go by name, temporaries as `%0` (`%0!` when taken), constant registers by value, and labels as `@0`.

use std::fmt::{self, Display, Formatter};

use crate::{Body, CellSlot, Code, Constant, Instr, Operand, Reg, Src};

impl Display for Code {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let body = self.body();
        let parameters = body.locals.iter().take(self.parameter_count()).map(|local| &local.name);
        writeln!(f, "{}({}):", self.qualname, commas(parameters))?;
        for (at, instr) in body.labelled() {
            writeln!(f, "{:4} {}", at.0, body.describe(instr))?;
        }
        for handler in &body.handlers {
            let (start, end, target) = (handler.start.0, handler.end.0, handler.target.0);
            writeln!(f, "     catch @{start}..@{end} in {} at @{target}", body.describe_register(handler.exception))?;
        }
        body.children.iter().try_for_each(|child| child.fmt(f))
    }
}

impl Body {
    /// One instruction as the disassembler shows it.
    pub fn describe(&self, mut instr: Instr) -> String {
        let mut operands = Vec::new();
        instr.for_each_operand(|operand| {
            operands.push(match operand {
                Operand::Write(reg) | Operand::InPlace(reg) | Operand::Cell(CellSlot::Own(reg)) => {
                    self.describe_register(*reg)
                }
                Operand::Read(src) => self.describe_read(*src),
                Operand::ReadList(list) => {
                    format!("[{}]", commas(self.srcs(*list).iter().map(|src| self.describe_read(*src))))
                }
                Operand::WriteList(list) => {
                    format!("[{}]", commas(self.targets(*list).map(|reg| self.describe_register(reg))))
                }
                Operand::Jump(label) => format!("@{}", label.0),
                Operand::Name(name) => self.names[name.0 as usize].to_string(),
                Operand::Const(constant) => self.constants[constant.0 as usize].to_string(),
                Operand::Child(child) => self.children[child.0 as usize].qualname.to_string(),
                Operand::Cell(CellSlot::Free(index)) => format!("^{}", self.free_names[usize::from(*index)]),
                Operand::Immediate(value) => format!("{value:?}"),
            })
        });
        format!("{} {}", instr.mnemonic(), operands.join(", ")).trim_end().to_owned()
    }

    fn describe_read(&self, src: Src) -> String {
        self.describe_register(src.reg()) + if src.is_taken() { "!" } else { "" }
    }

    fn describe_register(&self, reg: Reg) -> String {
        match (self.locals.get(reg.index()), reg.index().checked_sub(self.owning_registers())) {
            (Some(local), _) => local.name.to_string(),
            (None, Some(constant)) => self.constants[constant].to_string(),
            (None, None) => format!("%{}", reg.index() - self.locals.len()),
        }
    }
}

impl Display for Constant {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Constant::None => f.write_str("None"),
            Constant::Ellipsis => f.write_str("..."),
            Constant::Bool(value) => f.write_str(if *value { "True" } else { "False" }),
            Constant::Int(value) => value.fmt(f),
            Constant::BigInt(value) => value.fmt(f),
            Constant::Float(value) => write!(f, "{value:?}"),
            Constant::Complex(real, imaginary) => write!(f, "({real:?}{imaginary:+?}j)"),
            Constant::Str(text) => write!(f, "'{}'", text.escape_ascii()),
            Constant::Bytes(bytes) => write!(f, "b'{}'", bytes.escape_ascii()),
            Constant::Tuple(items) => write!(f, "({}{})", commas(items), if items.len() == 1 { "," } else { "" }),
            Constant::FrozenSet(items) => write!(f, "{{{}}}", commas(items)),
        }
    }
}

fn commas(items: impl IntoIterator<Item: Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}
