//! The order in which a body's instructions are translated: forward, with each loop as a nested region.

use std::collections::BTreeMap;

use brevi_bytecode::{Instr, Label, Reg};
use brevi_runtime::interpreter::Unit;
use brevi_runtime::tier::Start;
use brevi_runtime::{Object, Ref};

use super::state::Frame;
use super::{Flow, NodeId, Path, Translator};

/// The paths that are waiting in one frame's body.
pub struct Walk {
    /// Each loop's header and last instruction.
    loops: BTreeMap<Label, Label>,
    ahead: BTreeMap<Label, Vec<Path>>,
    /// Back edges, by their header.
    behind: BTreeMap<Label, Vec<Path>>,
    /// For an inlined frame: the paths that have left it, each with its result as the caller's outcome.
    pub returns: Vec<Path>,
}

impl Translator<'_> {
    /// Translates the innermost frame, from the instruction that it is at.
    pub(super) fn walk_frame(&mut self) -> Vec<Path> {
        let (start, loops) = (self.state.frame().at, self.unit().prepared().body().loops());
        let is_outermost = self.state.frames.len() == 1;
        let around: Vec<_> = loops
            .iter()
            .map(|(&header, &last)| (header, last))
            .filter(|&(header, last)| header < start && start <= last)
            .collect();
        let mut walk = Walk {
            loops,
            ahead: BTreeMap::from([(start, vec![self.suspend()])]),
            behind: BTreeMap::new(),
            returns: Vec::new(),
        };
        if self.request.start == Start::Loop(start) && is_outermost {
            let last = walk.loops[&start];
            self.walk_until(&mut walk, last, None);
            for paths in walk.ahead.into_values().chain(walk.behind.into_values()) {
                let _ = self.join_all(paths).and_then(|()| self.give_frame_back(None));
            }
            return Vec::new();
        }
        // Resuming in the middle of loops, each runs to the end of its current iteration, and only then is a loop.
        self.loop_depth += around.len();
        for &(header, last) in around.iter().rev() {
            self.walk_until(&mut walk, last, None);
            self.loop_depth -= 1;
            self.context.push(header.0 as usize);
            let entries = walk.behind.remove(&header).unwrap_or_default();
            self.walk_loop(&mut walk, header, entries);
        }
        self.walk_until(&mut walk, Label(u32::MAX), None);
        walk.returns
    }

    /// Translates the waiting paths up to `last`. `open` is the header of the loop that this is the body of.
    fn walk_until(&mut self, walk: &mut Walk, last: Label, open: Option<Label>) {
        while let Some(entry) = walk.ahead.first_entry().filter(|entry| *entry.key() <= last && !self.is_too_large()) {
            let (at, mut paths) = entry.remove_entry();
            if walk.loops.contains_key(&at) && open != Some(at) {
                if self.should_peel(walk, at) {
                    paths = self.peel(walk, at, paths);
                }
                self.walk_loop(walk, at, paths);
            } else if self.join_all(paths).is_ok() {
                self.age_checkpoint();
                // The instruction has queued whichever paths go on.
                let _ = self.instruction(walk);
            }
        }
    }

    /// Paths that wait at an instruction have been swept already.
    fn join_all(&mut self, mut paths: Vec<Path>) -> Flow<()> {
        if paths.len() == 1 {
            self.resume(paths.remove(0));
            return Ok(());
        }
        self.join(paths)?;
        self.leave_if_told();
        Ok(())
    }

    /// Translating an innermost loop's first iteration separately gives its locals their steady types before the
    /// header, and lets the checks and loads made there stand for those of later iterations.
    fn should_peel(&self, walk: &Walk, header: Label) -> bool {
        const LONGEST: u32 = 120;
        const BUDGET: usize = 1200;
        let last = walk.loops[&header];
        let is_innermost = walk.loops.range(Label(header.0 + 1)..=last.max(Label(header.0 + 1))).next().is_none();
        self.may_grow()
            && self.peeled_values < BUDGET
            && is_innermost
            && last.0 - header.0 <= LONGEST
            && !self.plans.unpeeled.contains(&(self.context.clone(), header))
    }

    fn peel(&mut self, walk: &mut Walk, header: Label, entries: Vec<Path>) -> Vec<Path> {
        const MOST_VALUES: usize = 900;
        let before = self.emitted();
        walk.ahead.insert(header, entries);
        self.context.push(usize::MAX);
        self.walk_body(walk, header);
        self.context.pop();
        let size = self.emitted() - before;
        self.peeled_values += size;
        if size > MOST_VALUES {
            self.plans.unpeeled.push((self.context.clone(), header));
            self.must_restart = true;
        }
        walk.behind.remove(&header).unwrap_or_default()
    }

    fn walk_body(&mut self, walk: &mut Walk, header: Label) {
        self.loop_depth += 1;
        self.walk_until(walk, walk.loops[&header], Some(header));
        self.loop_depth -= 1;
    }

    fn walk_loop(&mut self, walk: &mut Walk, header: Label, entries: Vec<Path>) {
        if self.join_all(entries).is_err() {
            return;
        }
        let body = self.unit().prepared().body();
        let mut assigned: Vec<Reg> = Vec::new();
        for &instr in &body.instrs[header.0 as usize..=walk.loops[&header].0 as usize] {
            body.for_each_result(instr, |reg| assigned.push(reg));
            if let Instr::ForNext { iterator, .. } = instr {
                assigned.push(iterator);
            }
        }
        let entry = self.suspend();
        let junction = self.open_loop(entry, &assigned);
        walk.ahead.insert(header, vec![self.suspend()]);
        self.walk_body(walk, header);
        walk.behind.remove(&header).into_iter().flatten().for_each(|path| self.close_loop(path, &junction));
    }

    /// Ends the current instruction on this path, which goes on at `target`.
    pub fn go_to(&mut self, walk: &mut Walk, target: Label) {
        let is_backward = target <= self.state.frame().at;
        self.state.frame_mut().at = target;
        self.state.outcome = None;
        self.sweep();
        self.leave_if_told();
        let waiting = if is_backward { &mut walk.behind } else { &mut walk.ahead };
        waiting.entry(target).or_default().push(self.suspend());
    }

    pub fn go_on(&mut self, walk: &mut Walk) {
        self.go_to(walk, Label(self.state.frame().at.0 + 1));
    }

    pub(super) fn push_frame(&mut self, unit: &Unit, function: NodeId, at: Label, mut registers: Vec<NodeId>) {
        registers.resize(unit.prepared().owning_registers, NodeId::UNBOUND);
        self.state.frames.push(Frame { unit: unit.into(), function, at, registers, constructing: NodeId::UNBOUND });
    }

    /// Translates a call as part of this group. Its result becomes the current instruction's outcome.
    pub fn inline(&mut self, unit: &Ref<Unit>, function: NodeId, parameters: Vec<NodeId>) -> Flow<NodeId> {
        self.object_link(&**unit);
        if !self.members.iter().any(|member| member.address() == unit.address()) {
            self.members.push(unit.clone());
        }
        let outer_context = self.context.len();
        self.context.extend([self.state.frame().at.0 as usize, unit.address()]);
        self.state.outcome = None;
        self.push_frame(unit, function, Label(0), parameters);
        let height = self.pin();
        let returns = self.walk_frame();
        self.context.truncate(outer_context);
        self.join(returns)?;
        self.state.stack.truncate(height);
        Ok(self.state.outcome.expect("each return left its result"))
    }
}
