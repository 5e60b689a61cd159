//! Objects that exist only as their fields, until something else can see them.

use brevi_ir::{Type, Value};
use brevi_runtime::class::Shape;
use brevi_runtime::objects::cell::CELL;
use brevi_runtime::objects::tuple::TUPLE;
use brevi_runtime::tier::Blueprint;
use brevi_runtime::{Cell, Class, Header, Kind, Tuple};

use super::memory::{QUIET, WORD};
use super::{Boxed, Hold, Kinds, Node, NodeId, ShapeRef, Translator, helper};

impl Translator<'_> {
    /// The most items of a tuple, or slots of an instance, that fit in a cell of the heap.
    pub const MOST_FIELDS: usize = 56;

    pub(super) fn materialize(&mut self, id: NodeId) -> Value {
        let node = self.node(id).clone();
        let Node::Virtual(blueprint, fields) = &node else { unreachable!("{node:?} exists already") };
        // Boxing can exit, so it all comes before the first reference is given away.
        self.words(fields);
        let word = match *blueprint {
            Blueprint::Tuple => self.allocate_tuple(TUPLE.shape(), fields),
            Blueprint::Instance(shape) => {
                let shape = ShapeRef(shape).get();
                let body: Vec<_> = [None].into_iter().chain(fields.iter().map(|&slot| Some(self.give(slot)))).collect();
                self.allocate(shape, size_of::<Header>() + shape.storage_size(), body)
            }
            Blueprint::Cell => {
                let content = self.give(fields[0]);
                self.allocate(CELL.shape(), size_of::<Cell>(), [Some(content)])
            }
            _ => {
                let index = Blueprint::BUILT_BY_HELPER
                    .iter()
                    .position(|known| known == blueprint)
                    .expect("a helper builds the rest");
                let (index, [array, len]) = (self.immediate(index), self.value_array(fields));
                self.note_effect();
                self.call_helper(helper!(build), &[index, array, len], Some(Type::I64), QUIET)
            }
        };
        self.update(
            id,
            Node::Boxed(Boxed { word, kinds: node.kinds(), hold: Hold::Owned, shape: node.shape(), constant: None }),
        );
        word
    }

    fn allocate_tuple(&mut self, shape: &Shape, items: &[NodeId]) -> Value {
        let len = self.immediate(items.len());
        let body: Vec<_> = [len].into_iter().chain(items.iter().map(|&item| self.give(item))).map(Some).collect();
        self.allocate(shape, Tuple::ITEMS_OFFSET + items.len() * WORD, body)
    }

    /// `tuple.__new__(class, items)`, as a named tuple is made, if the items are at hand.
    pub fn tuple_of_class(&mut self, class: NodeId, items: NodeId) -> Option<NodeId> {
        let (class, items) =
            (self.known_value(class)?.into_ref::<Class>().ok()?, self.fields(items, Blueprint::Tuple)?);
        let shape = Some(class.instance_shape()).filter(|shape| shape.storage_size() == 0 && !class.is_builtin())?;
        let shape = self.assume_shape(shape);
        self.words(&items);
        let word = self.allocate_tuple(shape.get(), &items);
        Some(self.add(Node::Boxed(Boxed {
            word,
            kinds: Kinds::of(Kind::Instance),
            hold: Hold::Owned,
            shape: Some(shape),
            constant: None,
        })))
    }

    fn reaches(&self, from: NodeId, to: NodeId) -> bool {
        from == to
            || matches!(self.node(from), Node::Virtual(_, fields) if fields.iter().any(|&field| self.reaches(field, to)))
    }

    /// Before storing `value` in `holder`: allocates the holder if it would otherwise contain itself, and the value
    /// if virtual objects would nest without bound.
    pub fn prepare_to_hold(&mut self, holder: NodeId, value: NodeId) {
        const DEEPEST: usize = 3;
        if self.nesting(value) >= DEEPEST {
            self.word(value);
        }
        if self.reaches(value, holder) {
            self.word(holder);
        }
    }

    pub fn nesting(&self, id: NodeId) -> usize {
        match self.node(id) {
            Node::Virtual(_, fields) => 1 + fields.iter().map(|&field| self.nesting(field)).max().unwrap_or(0),
            _ => 0,
        }
    }

    /// The object is virtual.
    pub fn set_field(&mut self, id: NodeId, index: usize, value: NodeId) {
        let Some(Node::Virtual(_, fields)) = self.state.nodes.get_mut(&id) else {
            unreachable!("{id:?} is not virtual")
        };
        fields[index] = value;
    }

    pub fn tuple(&mut self, items: &[NodeId]) -> NodeId {
        if items.is_empty() {
            return self.constant(Tuple::empty().as_value());
        }
        items.iter().for_each(|&item| self.prepare_to_hold(NodeId::UNBOUND, item));
        self.virtual_object(Blueprint::Tuple, items)
    }
}
