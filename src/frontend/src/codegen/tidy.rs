//! Removes what a finished body does not need: checks that cannot fail, roundabout jumps and dead code.

use brevi_bytecode::{Body, Instr, Label, Operand};

pub(super) fn tidy(body: &mut Body, parameters: usize) {
    let mut needed = vec![false; body.instrs.len()];
    body.for_each_with_bound_locals(parameters, |at, instr, bound| {
        needed[at.0 as usize] = !matches!(instr, Instr::CheckBound { local } if bound.contains(local));
    });
    retain(body, &needed);
    thread_jumps(body);
    let mut needed = reachable(body);
    drop_jumps_to_next(body, &mut needed);
    retain(body, &needed);
}

/// Sends a jump to a `Jump` on to its end, and turns a `Jump` to the end of its loop into the `Loop` there.
fn thread_jumps(body: &mut Body) {
    let loops = body.loops();
    let mut next_loop = None;
    for index in (0..body.instrs.len()).rev() {
        let (at, mut instr) = (Label(index as u32), body.instrs[index]);
        if let Instr::Loop { .. } = instr {
            next_loop = Some(at);
            continue;
        }
        instr.for_each_operand(|operand| {
            if let Operand::Jump(label) = operand
                && let Instr::Jump { target } = body.instrs[label.0 as usize]
                && !loops.contains_key(label)
            {
                *label = target;
            }
        });
        // A `Loop` can raise `KeyboardInterrupt`, so it must stay with its handler.
        let catch = |at| body.handler_at(at).map(|handler| handler.target);
        if let Instr::Jump { target } = instr
            && next_loop == Some(target)
            && matches!(body.instrs[target.0 as usize], Instr::Loop { header } if header <= at)
            && catch(at) == catch(target)
        {
            instr = body.instrs[target.0 as usize];
        }
        body.instrs[index] = instr;
    }
}

fn reachable(body: &Body) -> Vec<bool> {
    let mut reached = vec![false; body.instrs.len()];
    reached[0] = true;
    for (at, instr) in body.labelled() {
        if reached[at.0 as usize] {
            let next = instr.falls_through().then_some(Label(at.0 + 1));
            let handler = body.handler_at(at).map(|handler| handler.target);
            [next, handler, instr.target()].into_iter().flatten().for_each(|to| reached[to.0 as usize] = true);
        }
    }
    reached
}

fn drop_jumps_to_next(body: &Body, needed: &mut [bool]) {
    let mut next = body.instrs.len();
    for (index, instr) in body.instrs.iter().enumerate().rev() {
        let is_idle = matches!(instr, Instr::Jump { target } if target.0 as usize <= next);
        // Dropping all that a handler covers would leave the handler unreachable.
        let is_whole_range = || body.handler_at(Label(index as u32)).is_some_and(|it| it.start.0 as usize == index);
        needed[index] &= !is_idle || is_whole_range();
        if needed[index] {
            next = index;
        }
    }
}

/// Keeps the instructions that are `needed`. A label on any other moves to the next that is kept.
fn retain(body: &mut Body, needed: &[bool]) {
    let mut positions = vec![0];
    positions.extend(needed.iter().scan(0, |count, &is_kept| {
        *count += u32::from(is_kept);
        Some(*count)
    }));
    let renumber = |label: &mut Label| label.0 = positions[label.0 as usize];
    let mut flags = needed.iter().cycle();
    body.instrs.retain(|_| flags.next() == Some(&true));
    body.spans.retain(|_| flags.next() == Some(&true));
    for instr in &mut body.instrs {
        instr.for_each_operand(|operand| {
            if let Operand::Jump(label) = operand {
                renumber(label);
            }
        });
    }
    body.handlers.retain_mut(|handler| {
        [&mut handler.start, &mut handler.end, &mut handler.target].into_iter().for_each(renumber);
        handler.start < handler.end
    });
}
