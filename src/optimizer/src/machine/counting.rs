//! Places the changes to reference counts.
//!
//! Invariant: on every path, exits included, each owning node is released or given away exactly once, and a borrowed
//! node is made to own before anything could free it. The heap audit checks the result.

use brevi_ir::{BinaryOp, IntCondition, Region, Value, Width};
use brevi_runtime::Header;

use super::memory::QUIET;
use super::{Boxed, Hold, Kinds, Node, NodeId, Translator, helper};

impl Translator<'_> {
    pub(super) fn add_to_count(&mut self, object: Value, change: i64) -> Value {
        let count = self.b.load(Width::U32, object, Header::COUNT_OFFSET as i32, Region::VOLATILE);
        let count = self.b.binary_imm(BinaryOp::Add, count, change);
        self.b.store(Width::U32, object, Header::COUNT_OFFSET as i32, Region::VOLATILE, count);
        count
    }

    fn if_object(&mut self, word: Value, kinds: Kinds, then: impl FnOnce(&mut Self)) {
        if kinds.is_within(Kinds::IMMEDIATE) {
            return;
        }
        self.note_effect();
        if kinds.overlaps(Kinds::MAYBE_IMMEDIATE) {
            let is_object = self.is_object(word);
            self.when(is_object, kinds.is_within(Kinds::MAYBE_IMMEDIATE), then);
        } else {
            then(self);
        }
    }

    fn retain(&mut self, boxed: Boxed) {
        self.if_object(boxed.word, boxed.kinds, |t| _ = t.add_to_count(boxed.word, 1));
    }

    /// A reference for something that outlives the node's next use: a container, a frame or the caller.
    /// If the code owns one it gives that away, and borrows from the new holder.
    pub fn give(&mut self, id: NodeId) -> Value {
        let word = self.word(id);
        match *self.node(id) {
            Node::Boxed(boxed) if boxed.hold.is_owning() => {
                self.note_effect();
                self.update_boxed(id, |boxed| boxed.hold = Hold::Borrowed);
            }
            Node::Boxed(boxed) => self.retain(boxed),
            _ => {}
        }
        word
    }

    /// A reference that the node owns. It may be the only one to a constant.
    pub fn make_owning(&mut self, id: NodeId) {
        if let Node::Boxed(boxed) = *self.node(id)
            && !boxed.hold.is_owning()
        {
            self.retain(boxed);
            self.update_boxed(id, |boxed| boxed.hold = Hold::Shared);
        }
    }

    /// The node's reference has gone to a helper, and the node is not used again.
    pub fn forget(&mut self, id: NodeId) {
        self.note_effect();
        self.state.nodes.remove(&id);
    }

    /// Whether only one register or field holds the value.
    pub fn is_held_once(&self, id: NodeId) -> bool {
        let fields = self
            .state
            .nodes
            .values()
            .filter_map(|node| if let Node::Virtual(_, fields) = node { Some(fields) } else { None });
        self.state.roots().chain(fields.flatten().copied()).filter(|&held| held == id).count() == 1
    }

    /// Removes the nodes that are no longer used, and gives those of them that own a reference.
    fn remove_orphans(&mut self, also: &[NodeId], keeps_owning: bool) -> Vec<Boxed> {
        let mut owning = Vec::new();
        for id in self.state.in_order_of_death(self.state.orphans(also)) {
            match self.state.nodes[&id] {
                Node::Boxed(boxed) if boxed.hold.is_owning() && keeps_owning => continue,
                Node::Boxed(boxed) if boxed.hold.is_owning() => owning.push(boxed),
                _ => {}
            }
            self.state.nodes.remove(&id);
        }
        owning
    }

    fn own_borrowed(&mut self) {
        let is_borrowed = |node: &Node| matches!(node, Node::Boxed(Boxed { hold: Hold::Borrowed, .. }));
        let borrowed: Vec<_> =
            self.state.nodes.iter().filter(|(_, node)| is_borrowed(node)).map(|(&id, _)| id).collect();
        borrowed.into_iter().for_each(|id| self.make_owning(id));
    }

    /// Before Python code runs. Of the nodes that no register holds, only `arguments` are still wanted.
    pub(super) fn protect_borrowed(&mut self, arguments: &[NodeId]) {
        self.remove_orphans(arguments, true);
        self.own_borrowed();
    }

    /// Takes over the reference that a store has just overwritten, for the next sweep to release.
    pub fn displace(&mut self, word: Value, kinds: Kinds) {
        // Something borrowed may have depended on that very reference, so it must not pass for a mere atom.
        self.boxed(word, kinds | Kinds::ANY, Hold::Shared);
    }

    /// Takes over a reference that a container has just given up.
    pub fn take_from_container(&mut self, word: Value) -> NodeId {
        // Something borrowed may be the same object, and could not tell when this node gives the reference up.
        self.protect_borrowed(&[]);
        self.boxed(word, Kinds::ANY, Hold::Owned)
    }

    /// Releases the values that nothing holds any more.
    pub(super) fn sweep(&mut self) {
        let dying = self.remove_orphans(&[], false);
        if dying.iter().any(|boxed| !boxed.kinds.is_within(Kinds::ATOMS)) {
            self.own_borrowed();
        }
        for boxed in dying {
            let is_atom = boxed.kinds.is_within(Kinds::ATOMS);
            self.state.may_have_to_leave |= !is_atom;
            self.release(boxed, is_atom);
        }
    }

    /// On the way out, with the record unlinked, where finalisers may run at once.
    pub(super) fn release_everything(&mut self) {
        let mut order: Vec<_> = self.state.roots().collect();
        order.reverse();
        while let Some(id) = order.pop().or_else(|| self.state.nodes.keys().next().copied()) {
            match self.state.nodes.remove(&id) {
                Some(Node::Boxed(boxed)) if boxed.hold.is_owning() => self.release(boxed, true),
                Some(node) => order.extend(node.fields_in_order_of_death().rev()),
                _ => {}
            }
        }
    }

    fn release(&mut self, boxed: Boxed, may_destroy_at_once: bool) {
        self.if_object(boxed.word, boxed.kinds, |t| {
            let count = t.add_to_count(boxed.word, -1);
            let is_last = t.b.icmp_imm(IntCondition::Eq, count, 0);
            t.when(is_last, boxed.hold == Hold::Shared, |t| {
                if may_destroy_at_once {
                    t.call_helper(helper!(destroy), &[boxed.word], None, QUIET);
                } else {
                    let record = t.b.record_address();
                    t.call_helper(helper!(destroy_quietly), &[boxed.word, record], None, QUIET);
                }
            });
        });
    }
}
