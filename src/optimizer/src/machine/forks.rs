//! Control flow inside one instruction.

use brevi_ir::{Block, Value};

use super::{NodeId, State, Translator};

/// The path has ended, in an exit or a return.
pub struct Dead;

pub type Flow<T> = Result<T, Dead>;

/// An open block, and the state at its end.
pub struct Path {
    pub block: Block,
    pub state: State,
}

impl Translator<'_> {
    pub fn suspend(&mut self) -> Path {
        Path { block: self.b.current_block(), state: std::mem::take(&mut self.state) }
    }

    pub fn resume(&mut self, path: Path) {
        self.b.switch_to(path.block);
        self.state = path.state;
    }

    /// The paths on which the condition is true and false.
    pub fn split(&mut self, condition: Value) -> [Option<Path>; 2] {
        if let Some(truth) = self.b.as_bool_constant(condition) {
            let path = Some(self.suspend());
            return if truth { [path, None] } else { [None, path] };
        }
        let blocks = [self.b.create_block(), self.b.create_block()];
        self.b.branch(condition, blocks[0], blocks[1]);
        blocks.map(|block| Some(Path { block, state: self.state.clone() }))
    }

    /// The paths on which a test of several conditions passes and fails. It changes nothing before its last one.
    pub fn split_by(
        &mut self,
        test: impl FnOnce(&mut Self, &mut dyn FnMut(&mut Self, Value)) -> Flow<()>,
    ) -> [Option<Path>; 2] {
        let mut failed: Option<Path> = None;
        let passed = test(self, &mut |t, condition| {
            if t.b.as_bool_constant(condition) == Some(true) {
                return;
            }
            let otherwise =
                failed.get_or_insert_with(|| Path { block: t.b.create_block(), state: t.state.clone() }).block;
            if t.b.as_bool_constant(condition) == Some(false) {
                t.b.jump(otherwise, &[]);
                let unreachable = t.b.create_block();
                return t.b.switch_to(unreachable);
            }
            let next = t.b.create_block();
            t.b.branch(condition, next, otherwise);
            t.b.switch_to(next);
        });
        [passed.ok().map(|()| self.suspend()), failed]
    }

    /// Translates both sides of a split, and joins them with their results.
    pub fn either(
        &mut self,
        split: impl FnOnce(&mut Self) -> [Option<Path>; 2],
        first: impl FnOnce(&mut Self) -> Flow<NodeId>,
        second: impl FnOnce(&mut Self) -> Flow<NodeId>,
    ) -> Flow<NodeId> {
        let height = self.pin();
        let [one, other] = split(self);
        let mut ends = Vec::new();
        ends.extend(one.and_then(|path| self.finish_side(path, first)));
        ends.extend(other.and_then(|path| self.finish_side(path, second)));
        // If either side has had an effect, the joint result is the instruction's.
        let has_outcome = ends.iter_mut().fold(false, |any, end| end.state.outcome.take().is_some() | any);
        self.join(ends)?;
        let result = self.state.stack.pop().expect("each side left its result");
        self.state.stack.truncate(height);
        self.state.outcome = has_outcome.then_some(result);
        Ok(result)
    }

    fn finish_side(&mut self, path: Path, side: impl FnOnce(&mut Self) -> Flow<NodeId>) -> Option<Path> {
        self.resume(path);
        let result = side(self).ok()?;
        self.state.stack.push(result);
        Some(self.suspend())
    }

    /// Roots the nodes that the current instruction has made, and returns the height to cut the stack back to.
    pub(super) fn pin(&mut self) -> usize {
        let (height, loose) = (self.state.stack.len(), self.state.orphans(&[]));
        self.state.stack.extend(loose);
        height
    }

    /// Emits `then` for when the condition holds. It leaves the abstract state as it is.
    pub fn when(&mut self, condition: Value, is_rare: bool, then: impl FnOnce(&mut Self)) {
        match self.b.as_bool_constant(condition) {
            Some(true) => then(self),
            Some(false) => {}
            None => {
                let (body, after) =
                    (if is_rare { self.b.create_cold_block() } else { self.b.create_block() }, self.b.create_block());
                self.b.branch(condition, body, after);
                self.b.switch_to(body);
                then(self);
                self.b.jump(after, &[]);
                self.b.switch_to(after);
            }
        }
    }

    /// One of two machine values. Neither side changes the abstract state.
    pub fn choose(
        &mut self,
        condition: Value,
        yes: impl FnOnce(&mut Self) -> Value,
        no: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        let blocks = [self.b.create_block(), self.b.create_block()];
        self.choose_between(condition, blocks, yes, no)
    }

    /// `usual`, unless the condition fails, which it rarely does.
    pub fn or_rarely(&mut self, condition: Value, usual: Value, rare: impl FnOnce(&mut Self) -> Value) -> Value {
        let blocks = [self.b.create_block(), self.b.create_cold_block()];
        self.choose_between(condition, blocks, |_| usual, rare)
    }

    fn choose_between(
        &mut self,
        condition: Value,
        blocks: [Block; 2],
        yes: impl FnOnce(&mut Self) -> Value,
        no: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        match self.b.as_bool_constant(condition) {
            Some(true) => return yes(self),
            Some(false) => return no(self),
            None => {}
        }
        let after = self.b.create_block();
        self.b.branch(condition, blocks[0], blocks[1]);
        self.b.switch_to(blocks[0]);
        let first = yes(self);
        self.b.jump(after, &[first]);
        self.b.switch_to(blocks[1]);
        let second = no(self);
        self.b.jump(after, &[second]);
        self.b.switch_to(after);
        self.b.add_param(after, self.b.ty(first))
    }
}
