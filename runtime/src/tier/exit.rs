//! The one way out of compiled code other than finishing: rebuilds its frames, and has the interpreter go on.

use brevi_bytecode::{Instr, Reg};

use super::frames::Record;
use super::group::Compiled;
use super::{Cause, EXITS, FrameState, Link, Reason, helpers, schedule};
use crate::interpreter::step::Mark;
use crate::interpreter::{self, Activation, Frame};
use crate::objects::frame::FrameObject;
use crate::stack::Depth;
use crate::{CompareOp, R, Raised, Ref, Tuple, V, heap, ops, vm};

/// What the code leaves behind.
struct Remains {
    values: Vec<V>,
    objects: Vec<(usize, Ref<FrameObject>)>,
    /// The result of the innermost frame's instruction, if that has been performed.
    outcome: Option<R<V>>,
    unused_links: Vec<Link>,
}

/// # Safety
/// Compiled code calls it, with its record, and returns what it returns.
pub(super) unsafe extern "C" fn leave(record: *const Activation, reason: u64) -> R<V> {
    let record = Record(record);
    let (compiled, state) = (record.compiled(), record.state());
    let snapshot = &*state.snapshot;
    let reason = &compiled.reasons[reason as usize];
    let (values, objects) = match record.take_observation() {
        Some(seen) => (seen.values, seen.objects),
        None => (snapshot.rebuild(record.words(&state).skip(1)), Vec::new()),
    };
    snapshot.release_owned(&values);
    let outcome = match (reason.cause, record.words(&state).next_back()) {
        (Cause::Call, Some(0)) => Some(Err(Raised::assume())),
        // SAFETY: the call's result is a reference that nothing else has taken.
        (Cause::Call, Some(result)) => Some(Ok(unsafe { V::from_bits(result) })),
        _ => snapshot.outcome.map(|index| Ok(values[index as usize].clone())),
    };
    // The record is linked meanwhile, so that a replacement of this code does not take its links away.
    vm().thread.top.set(record.0);
    blame(compiled, reason);
    vm().thread.top.set(record.back());
    vm().thread.depth.set(record.words(&state).next().expect("a state starts with the depth") as i64);

    let remains = Remains { values, objects, outcome, unused_links: compiled.links_if_unused() };
    let Some(host) = record.host() else { return run_frame(&snapshot.frames, remains, 0) };
    host.taken_over_by.set(std::ptr::null());
    // The code took over the references that the registers held.
    restore(host, &remains, &snapshot.frames[0], std::mem::forget);
    catch_up(host, &snapshot.frames, remains, 0).map(|()| V::UNBOUND)
}

fn blame(compiled: &Compiled, reason: &Reason) {
    match reason.cause {
        Cause::Handover | Cause::Call => return,
        Cause::Retired => return compiled.invalidate(),
        Cause::Guard => EXITS.update(|exits| exits + 1),
    }
    if helpers::take_forced_failure() {
        return;
    }
    reason.failures.update(|failures| failures + 1);
    if reason.failures.get() >= schedule::tolerated_failures(compiled)
        && compiled.is_valid.get()
        && !compiled.is_superseded.get()
    {
        // SAFETY: valid code keeps the units of its steps.
        let step = unsafe { reason.step.as_ref() };
        // If the interpreter has learnt nothing from these failures, the same guess would only be made again.
        if step.fingerprint() == reason.fingerprint {
            step.mark(if step.has(Mark::Failed) { Mark::Unpredictable } else { Mark::Failed });
        }
        schedule::supersede(compiled);
    }
}

fn restore(frame: &Frame, remains: &Remains, state: &FrameState, dispose: fn(V)) {
    for (register, &index) in (0..).map(Reg).zip(&state.registers) {
        dispose(frame.registers().replace(register, remains.values[index as usize].clone()));
    }
    frame.jump(state.at);
}

/// Rebuilds the frame at `level`, and those inside it, and runs it to its end.
fn run_frame(frames: &[FrameState], mut remains: Remains, level: usize) -> R<V> {
    let state = &frames[level];
    let function = remains.values[state.function as usize].clone();
    let _depth = Depth::assume();
    // SAFETY: the group's links, which `remains` has if the group has let them go, keep the unit.
    let unit = unsafe { state.unit.as_ref() };
    unit.tiering.count_activation();
    Frame::run_on_stack(
        function.downcast().expect("a frame runs a function"),
        unit,
        |_| V::UNBOUND,
        |frame| {
            restore(frame, &remains, state, drop);
            if let Some(index) = remains.objects.iter().position(|(own, _)| *own == level) {
                frame.adopt(remains.objects.swap_remove(index).1);
            }
            match catch_up(frame, frames, remains, level) {
                Ok(()) => interpreter::execute(frame),
                Err(raised) => interpreter::raise_in(frame, raised),
            }
        },
    )
}

/// Completes whatever the restored frame was in the middle of.
fn catch_up(frame: &Frame, frames: &[FrameState], remains: Remains, level: usize) -> R<()> {
    let instance = frames[level].constructing.map(|index| remains.values[index as usize].clone());
    let outcome = if level + 1 < frames.len() {
        Some(run_frame(frames, remains, level + 1))
    } else {
        // Every frame is in place, so finalisers can run now.
        let Remains { values, outcome, unused_links, .. } = remains;
        drop((values, unused_links));
        heap::run_deferred_finalizers();
        outcome
    };
    match (outcome.transpose()?, instance) {
        (None, _) => Ok(()),
        (Some(result), Some(instance)) => ops::check_init_result(&result).and_then(|()| deliver(frame, instance)),
        (Some(result), None) => deliver(frame, result),
    }
}

/// Finishes the frame's instruction, given what its call or its helper returned.
fn deliver(frame: &Frame, result: V) -> R<()> {
    let (instr, regs, body) = (frame.step().instr, frame.registers(), frame.unit.prepared().body());
    let result = if result.is_not_implemented() { after_declining(frame)?.unwrap_or(result) } else { result };
    let jump = match instr {
        Instr::JumpIf { when, target, .. } | Instr::JumpIfCompare { when, target, .. } => {
            (ops::truth(&result)? == when).then_some(target)
        }
        Instr::ForNext { iterator, done, .. } if result.is_unbound() => {
            regs.set(iterator, V::UNBOUND);
            Some(done)
        }
        // A poll, which comes before the jump.
        Instr::Loop { header } => Some(header),
        _ => None,
    };
    body.for_each_read(instr, |src| regs.release(src));
    if let Some(target) = jump {
        frame.jump(target);
        return Ok(());
    }
    match instr {
        Instr::LoadMethod { callee, receiver, .. } => {
            regs.set(callee, result);
            regs.set(receiver, V::UNBOUND);
        }
        Instr::Unpack { .. }
        | Instr::UnpackStarred { .. }
        | Instr::LoadSuperMethod { .. }
        | Instr::EnterWith { .. } => {
            let mut items = result.downcast::<Tuple>().expect("several results come as a tuple").items().iter();
            body.for_each_result(instr, |reg| regs.set(reg, items.next().expect("there is one for each").clone()));
        }
        _ => body.for_each_result(instr, |reg| regs.set(reg, result.clone())),
    }
    frame.advance();
    Ok(())
}

/// The rest of an operator whose special method compiled code called directly, and got `NotImplemented` from.
fn after_declining(frame: &Frame) -> R<Option<V>> {
    let regs = frame.registers();
    match frame.step().instr {
        Instr::Binary { op, in_place, left, right, .. } => {
            ops::after_declining(op, in_place, &regs.read(left), &regs.read(right)).map(Some)
        }
        Instr::Compare { op, left, right, .. } | Instr::JumpIfCompare { op, left, right, .. }
            if op as u8 <= CompareOp::Ge as u8 =>
        {
            ops::reflected_compare(op, &regs.read(left), &regs.read(right)).map(Some)
        }
        _ => Ok(None),
    }
}
