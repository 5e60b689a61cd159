//! Checks the invariants that the crate's header lists, and that every index is in range.

use std::fmt;

use crate::{Body, CellSlot, Code, Instr, Label, OccupiedTemporaries, Operand, Reg, RegSet};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VerifyError {
    pub qualname: Box<str>,
    pub at: Label,
    pub problem: &'static str,
}

impl fmt::Display for VerifyError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, instruction {}: {}", self.qualname, self.at.0, self.problem)
    }
}

impl std::error::Error for VerifyError {}

/// Checks `code` and all the code within it.
pub fn verify(code: &Code) -> Result<(), VerifyError> {
    let body = code.body();
    check_layout(code)
        .and_then(|()| body.labelled().try_for_each(|(at, instr)| check_operands(body, at, instr)))
        .and_then(|()| check_loops(body))
        .and_then(|()| check_values(code))
        .map_err(|(at, problem)| VerifyError { qualname: code.qualname.clone(), at, problem })?;
    body.children.iter().try_for_each(|child| verify(child))
}

type Checked = Result<(), (Label, &'static str)>;

fn ensure(holds: bool, at: Label, problem: &'static str) -> Checked {
    if holds { Ok(()) } else { Err((at, problem)) }
}

fn is_temporary(body: &Body, reg: Reg) -> bool {
    (body.locals.len()..body.owning_registers()).contains(&reg.index())
}

fn has_cell(body: &Body, cell: CellSlot) -> bool {
    match cell {
        CellSlot::Own(reg) => body.locals.get(reg.index()).is_some_and(|local| local.is_cell),
        CellSlot::Free(index) => usize::from(index) < body.free_names.len(),
    }
}

fn check_layout(code: &Code) -> Checked {
    let (body, start) = (code.body(), Label(0));
    let end = Label(body.instrs.len() as u32);
    let constant_registers = usize::from(body.constant_registers);
    ensure(body.instrs.last().is_some_and(|last| !last.falls_through()), end, "control falls off the end")?;
    ensure(body.spans.len() == body.instrs.len(), start, "spans do not match instructions")?;
    ensure(body.owning_registers() + constant_registers <= Reg::LIMIT, start, "too many registers")?;
    ensure(constant_registers <= body.constants.len(), start, "a constant register has no constant")?;
    ensure(code.parameter_count() <= body.locals.len(), start, "a parameter has no local")?;
    ensure(code.captures.len() == body.free_names.len(), start, "captures do not match free names")?;
    let mut covered = start;
    for handler in &body.handlers {
        ensure(covered <= handler.start && handler.start < handler.end, handler.start, "handlers are out of order")?;
        ensure((handler.end..end).contains(&handler.target), handler.start, "a handler is not after its range")?;
        ensure(is_temporary(body, handler.exception), handler.start, "an exception lands outside the temporaries")?;
        covered = handler.end;
    }
    Ok(())
}

fn check_operands(body: &Body, at: Label, mut instr: Instr) -> Checked {
    let owning = body.owning_registers();
    let registers = owning + usize::from(body.constant_registers);
    let is_loop = matches!(instr, Instr::Loop { .. });
    let mut in_range = true;
    instr.for_each_operand(|operand| {
        in_range &= match operand {
            Operand::Write(reg) | Operand::InPlace(reg) => reg.index() < owning,
            Operand::Read(src) => src.reg().index() < registers,
            Operand::ReadList(list) => body.srcs(*list).iter().all(|src| src.reg().index() < registers),
            Operand::WriteList(list) => body.targets(*list).all(|reg| reg.index() < owning),
            Operand::Jump(target) => (target.0 as usize) < body.instrs.len(),
            Operand::Name(name) => (name.0 as usize) < body.names.len(),
            Operand::Const(constant) => (constant.0 as usize) < body.constants.len(),
            Operand::Child(child) => body
                .children
                .get(child.0 as usize)
                .is_some_and(|child| child.captures.iter().all(|&cell| has_cell(body, cell))),
            Operand::Cell(cell) => has_cell(body, *cell),
            Operand::Immediate(_) => true,
        }
    });
    in_range &= match instr {
        Instr::CheckBound { local } => local.index() < body.locals.len(),
        Instr::MakeCell { local } => has_cell(body, CellSlot::Own(local)),
        Instr::ForNext { iterator, .. } | Instr::Delegate { iterator, .. } => is_temporary(body, iterator),
        Instr::LoadMethod { callee, receiver, .. } => is_temporary(body, callee) && is_temporary(body, receiver),
        Instr::LoadSuperMethod { callee, .. } => is_temporary(body, callee) && is_temporary(body, Reg(callee.0 + 1)),
        Instr::Intrinsic { op, dst, .. } => op.has_result() || is_temporary(body, dst),
        _ => true,
    };
    ensure(in_range, at, "an operand is out of range")?;
    ensure(instr.target().is_none_or(|target| (target <= at) == is_loop), at, "a jump goes the wrong way")
}

fn check_loops(body: &Body) -> Checked {
    let loops = body.loops();
    let mut open: Vec<(Label, Label)> = Vec::new();
    let mut innermost = Vec::new();
    for (at, _) in body.labelled() {
        while open.pop_if(|(_, last)| *last < at).is_some() {}
        // A header counts as outside its loop, since anything may jump to it.
        innermost.push(open.last().map(|&(header, _)| header));
        if let Some(&last) = loops.get(&at) {
            ensure(open.last().is_none_or(|&(_, outer)| last < outer), at, "loops overlap")?;
            open.push((at, last));
        }
    }
    for (at, instr) in body.labelled() {
        for target in instr.target().into_iter().chain(body.handler_at(at).map(|handler| handler.target)) {
            let from_within = innermost[target.0 as usize].is_none_or(|header| header <= at);
            ensure(from_within, at, "a loop is entered past its header")?;
        }
    }
    Ok(())
}

fn check_values(code: &Code) -> Checked {
    let body = code.body();
    let occupied = body.occupied_temporaries();
    if let Some(at) = occupied.conflict {
        return Err((at, "the occupied temporaries depend on the path"));
    }
    let mut result = Ok(());
    body.for_each_with_bound_locals(code.parameter_count(), |at, instr, bound| {
        result = result.and_then(|()| check_access(body, at, instr, bound, &occupied));
    });
    result
}

fn check_access(body: &Body, at: Label, mut instr: Instr, bound: &RegSet, occupied: &OccupiedTemporaries) -> Checked {
    let is_full =
        |reg: Reg| bound.contains(reg) || occupied.contains(at, reg) || reg.index() >= body.owning_registers();
    let mut reads = Vec::new();
    body.for_each_read(instr, |src| reads.push(src));
    let mut released = Vec::new();
    for src in &reads {
        let reg = src.reg();
        ensure(is_full(reg), at, "an empty register is read")?;
        if src.is_taken() {
            ensure(is_temporary(body, reg), at, "a register that is not a temporary is taken")?;
            ensure(reads.iter().filter(|other| other.reg() == reg).count() == 1, at, "a taken register is read twice")?;
            let is_kept = body.handler_at(at).is_some_and(|handler| reg < handler.exception);
            ensure(!is_kept, at, "a temporary that the handler keeps is taken")?;
            released.push(reg);
        }
    }
    let mut in_place = None;
    instr.for_each_operand(|operand| {
        if let Operand::InPlace(reg) = operand {
            in_place = Some(*reg);
        }
    });
    match instr {
        Instr::CheckBound { .. } | Instr::MakeCell { .. } => {}
        Instr::Clear { reg } if !is_temporary(body, reg) => {}
        _ => ensure(in_place.is_none_or(is_full), at, "an empty register is read")?,
    }
    let mut results = Vec::new();
    body.for_each_result(instr, |reg| results.push(reg));
    match instr {
        Instr::Delegate { iterator, .. } => released.push(iterator),
        Instr::Intrinsic { dst, .. } => results.push(dst),
        _ => {}
    }
    let overwrites = results.iter().any(|reg| occupied.contains(at, *reg) && !released.contains(reg));
    ensure(!overwrites, at, "an occupied temporary is overwritten")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{ConstId, Constant, Local, Span, Src};

    const LOCAL: Reg = Reg(0);
    const TEMPORARY: Reg = Reg(1);
    const NONE: Reg = Reg(2);

    fn problem(instrs: &[Instr]) -> Option<&'static str> {
        let body = Body {
            instrs: instrs.to_vec(),
            spans: vec![Span::default(); instrs.len()],
            constants: vec![Constant::None],
            locals: vec![Local { name: "x".into(), is_cell: false }],
            temporaries: 1,
            constant_registers: 1,
            ..Body::default()
        };
        verify(&Code::new("f", body)).err().map(|error| error.problem)
    }

    #[test]
    fn broken_invariants_are_named() {
        let load = |dst| Instr::LoadConst { dst, constant: ConstId(0) };
        let give = |value| Instr::Return { value };
        let skip_to = |at| Instr::JumpIf { when: true, value: Src::borrow(NONE), target: Label(at) };
        let back_to = |at| Instr::Loop { header: Label(at) };
        let end = give(Src::borrow(NONE));
        assert_eq!(problem(&[load(TEMPORARY), give(Src::take(TEMPORARY))]), None);
        let cases: [(&[Instr], &str); 9] = [
            (&[load(LOCAL)], "control falls off the end"),
            (&[load(NONE), end], "an operand is out of range"),
            (&[skip_to(0), end], "a jump goes the wrong way"),
            (&[skip_to(2), load(LOCAL), back_to(1)], "a loop is entered past its header"),
            (&[load(LOCAL), skip_to(3), back_to(0), back_to(1)], "loops overlap"),
            (&[skip_to(2), load(TEMPORARY), end], "the occupied temporaries depend on the path"),
            (&[skip_to(2), load(LOCAL), give(Src::borrow(LOCAL))], "an empty register is read"),
            (&[load(LOCAL), give(Src::take(LOCAL))], "a register that is not a temporary is taken"),
            (&[load(TEMPORARY), load(TEMPORARY), end], "an occupied temporary is overwritten"),
        ];
        for (instrs, expected) in cases {
            assert_eq!(problem(instrs), Some(expected));
        }
    }
}
