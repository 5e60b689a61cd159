//! `for` loops. An iterator over a builtin sequence or range is just its position, unless it escapes.

use std::mem::offset_of;

use brevi_bytecode::{Label, Reg};
use brevi_ir::{BinaryOp, CheckedOp, IntCondition, Region, Type, Value};
use brevi_runtime::objects::dict::{DICT_ITEM_ITERATOR, DICT_KEY_ITERATOR, DICT_VALUE_ITERATOR, Part};
use brevi_runtime::objects::generator::GENERATOR;
use brevi_runtime::objects::iterator::{ListIterator, RangeIterator, TupleIterator};
use brevi_runtime::tier::Blueprint;
use brevi_runtime::value::encoding;
use brevi_runtime::{Kind, V};

use super::items::SEQUENCES;
use crate::machine::memory::{QUIET, WORD, regions};
use crate::machine::{Dead, Flow, Hold, Kinds, Node, NodeId, Path, Range, Translator, Walk, helper};

const HEAP_ITERATORS: Kinds = Kinds::any_of(&[Kind::RangeIterator, Kind::ListIterator, Kind::TupleIterator]);

impl Translator<'_> {
    pub(super) fn get_iter(&mut self, iterable: NodeId) -> Flow<NodeId> {
        let seen = self.seen(0, iterable)?;
        match self.virtual_iterator(iterable, seen)? {
            Some(iterator) => Ok(iterator),
            None if self.is_virtual_iterator(iterable) => Ok(iterable),
            None if seen.is_within(HEAP_ITERATORS) => self.by_kind(iterable, seen, &|_, _| Ok(iterable)),
            None if seen.is(Kind::Generator) && self.is_optimistic() => {
                let shape = self.assume_shape(GENERATOR.shape());
                self.guard_shape(iterable, shape).map(|()| iterable)
            }
            None => Ok(self.perform(helper!(get_iter), &[], &[iterable], Kinds::ANY - Kinds::ATOMS)),
        }
    }

    /// Whether it is virtual all the way down. A join can allocate a part and leave the whole virtual.
    fn is_virtual_iterator(&self, id: NodeId) -> bool {
        match self.node(id) {
            Node::Virtual(Blueprint::RangeIterator | Blueprint::SequenceIterator, _) => true,
            Node::Virtual(Blueprint::Enumerate, fields) => self.is_virtual_iterator(fields[0]),
            Node::Virtual(Blueprint::Zip, parts) => parts.iter().all(|&part| self.is_virtual_iterator(part)),
            _ => false,
        }
    }

    /// Whether [`Self::virtual_iterator`] can make one.
    pub(super) fn is_plainly_iterable(&self, seen: Kinds) -> bool {
        let is_simple = seen.is_within(Kinds::any_of(&[Kind::List, Kind::Tuple]));
        is_simple || (self.is_optimistic() && seen.count() == 1 && seen.is_within(SEQUENCES | Kinds::of(Kind::Range)))
    }

    /// A new iterator that needs no allocation, if the value has been of a kind that has one.
    pub(super) fn virtual_iterator(&mut self, iterable: NodeId, seen: Kinds) -> Flow<Option<NodeId>> {
        if !self.is_plainly_iterable(seen) {
            return Ok(None);
        }
        self.by_kind(iterable, seen, &|t, _| Ok(t.none()))?;
        if seen.is(Kind::Range) {
            let bounds = self.range_bounds(iterable)?;
            return Ok(Some(self.virtual_object(Blueprint::RangeIterator, &bounds)));
        }
        if seen.is(Kind::Str) {
            self.guard_ascii(iterable);
        }
        self.word(iterable);
        let start = self.constant(&V::int(0));
        Ok(Some(self.virtual_object(Blueprint::SequenceIterator, &[iterable, start])))
    }

    /// The start, stop and step, which are small.
    fn range_bounds(&mut self, range: NodeId) -> Flow<Vec<NodeId>> {
        use brevi_runtime::Range;
        if let Some(fields) = self.fields(range, Blueprint::Range) {
            return Ok(fields.to_vec());
        }
        let object = self.word(range);
        let bound = |t: &mut Self, offset| {
            let word = t.load(object, offset, Region::IMMUTABLE);
            let bound = t.boxed(word, Kinds::INTS, Hold::Borrowed);
            t.guard_kind(bound, Kind::SmallInt).map(|()| bound)
        };
        [offset_of!(Range, start), offset_of!(Range, stop), offset_of!(Range, step)]
            .into_iter()
            .map(|offset| bound(self, offset))
            .collect()
    }

    pub(super) fn for_next(&mut self, walk: &mut Walk, dst: Reg, register: Reg, done: Label) -> Flow<()> {
        let iterator = self.register(register);
        let mut ended = Vec::new();
        let mut stepped = Vec::new();
        if self.is_virtual_iterator(iterator) {
            // Stepping changes the abstract state before its last guard.
            self.checkpoint();
            stepped.extend(self.step_virtual(iterator, &mut ended).ok().map(|item| (item, self.suspend())));
        } else {
            self.word(iterator);
            let seen = self.seen(0, iterator)?;
            if let Some(part) = self.dict_part(iterator, seen)? {
                self.step_dict(iterator, part, &mut stepped);
                ended.push(self.suspend());
            } else {
                let seen = if seen.is_within(HEAP_ITERATORS) { seen } else { Kinds::NOTHING };
                let _ = self.step_on_heap(iterator, seen, &mut stepped, &mut ended);
            }
        }
        for (item, path) in stepped {
            self.resume(path);
            self.write(dst, item);
            self.go_on(walk);
        }
        for path in ended {
            self.resume(path);
            self.write(register, NodeId::UNBOUND);
            self.go_to(walk, done);
        }
        Ok(())
    }

    /// What the iterator takes from each entry, if it has always been one kind of iterator over a dict.
    fn dict_part(&mut self, iterator: NodeId, seen: Kinds) -> Flow<Option<Part>> {
        let shapes = seen.is(Kind::Native).then(|| self.operand_shapes(0, iterator)).flatten();
        let Some(&[shape]) = shapes.as_deref().filter(|_| self.is_optimistic()) else { return Ok(None) };
        let parts = [
            (&DICT_KEY_ITERATOR, Part::Keys),
            (&DICT_VALUE_ITERATOR, Part::Values),
            (&DICT_ITEM_ITERATOR, Part::Items),
        ];
        let part = parts.into_iter().find_map(|(class, part)| shape.get().class().is(class).then_some(part));
        part.map(|part| self.guard_shape(iterator, shape).map(|()| part)).transpose()
    }

    /// Takes an ordinary step, and goes on where there is none, once the runtime has ended the iterator or raised.
    fn step_dict(&mut self, iterator: NodeId, part: Part, stepped: &mut Vec<(NodeId, Path)>) {
        let object = self.word(iterator);
        let entry = self.call_helper(helper!(dict_step), &[object], Some(Type::I64), QUIET);
        self.note_effect();
        let has_entry = self.b.icmp_imm(IntCondition::Ne, entry, 0);
        let [Some(found), Some(otherwise)] = self.split(has_entry) else { unreachable!("the entry is not a constant") };
        self.resume(found);
        let [key, value] = [0, WORD].map(|offset| {
            let word = self.load(entry, offset, regions::TABLE);
            self.boxed(word, Kinds::ANY, Hold::Borrowed)
        });
        let item = match part {
            Part::Keys => key,
            Part::Values => value,
            Part::Items => self.tuple(&[key, value]),
        };
        stepped.push((item, self.suspend()));
        self.resume(otherwise);
        let item = self.perform(helper!(next), &[], &[iterator], Kinds::ANY | Kinds::UNBOUND);
        self.narrow(item, Kinds::UNBOUND);
    }

    /// Goes on if there is an item, and adds the other path to `ended` after `at_end` has run on it.
    fn if_more(&mut self, has_more: Value, ended: &mut Vec<Path>, at_end: impl FnOnce(&mut Self)) -> Flow<()> {
        let has_ended = self.b.not(has_more);
        let [end, more] = self.split_as_seen(has_ended);
        if let Some(end) = end {
            self.resume(end);
            at_end(self);
            ended.push(self.suspend());
        }
        more.map(|more| self.resume(more)).ok_or(Dead)
    }

    fn step_virtual(&mut self, iterator: NodeId, ended: &mut Vec<Path>) -> Flow<NodeId> {
        let Node::Virtual(blueprint, fields) = self.node(iterator).clone() else { unreachable!("the caller checked") };
        match blueprint {
            Blueprint::RangeIterator => {
                let (item, next) = self.step_range([fields[0], fields[1], fields[2]], ended)?;
                self.set_field(iterator, 0, next);
                Ok(item)
            }
            Blueprint::SequenceIterator => {
                let (sequence, index) = (fields[0], self.guard_int(fields[1])?.0);
                let kinds = self.kinds(sequence);
                let len = self.by_kind(sequence, kinds, &|t, kind| {
                    let len = t.len(sequence, kind);
                    Ok(t.int(len, Range::LENGTH))
                })?;
                let len = self.int_parts(len).0;
                let has_more = self.b.ult(index, len);
                self.if_more(has_more, ended, |t| {
                    let past = t.constant(&V::int(-1));
                    t.set_field(iterator, 1, past);
                })?;
                let item = self.by_kind(sequence, kinds, &|t, kind| Ok(t.sequence_item(sequence, kind, index)))?;
                let next = self.b.binary_imm(BinaryOp::Add, index, 1);
                let next = self.int(next, Range::LENGTH);
                self.set_field(iterator, 1, next);
                Ok(item)
            }
            Blueprint::Enumerate => {
                let count = self.guard_int(fields[1])?;
                let one = (self.b.iconst(1), Range::exactly(1));
                // The count starts small, and no sequence is long enough to take it out of a word.
                let next = self.checked(CheckedOp::Add, (count.0, count.1.meet(Range::SMALL)), one);
                let item = self.step_virtual(fields[0], ended)?;
                let (count, next) = (self.int(count.0, count.1), self.int(next.0, next.1.meet(Range::SMALL)));
                self.set_field(iterator, 1, next);
                Ok(self.tuple(&[count, item]))
            }
            _ => {
                let items = fields.iter().map(|&part| self.step_virtual(part, ended)).collect::<Flow<Vec<_>>>()?;
                Ok(self.tuple(&items))
            }
        }
    }

    /// The item and the position after it.
    fn step_range(&mut self, bounds: [NodeId; 3], ended: &mut Vec<Path>) -> Flow<(NodeId, NodeId)> {
        let [(next, nexts), (stop, stops), (step, steps)] =
            [self.guard_int(bounds[0])?, self.guard_int(bounds[1])?, self.guard_int(bounds[2])?];
        let (is_below, is_above) = (self.b.lt(next, stop), self.b.gt(next, stop));
        let (has_more, items) = if steps.low > 0 {
            (is_below, Range { high: stops.high - 1, ..Range::SMALL })
        } else if steps.high < 0 {
            (is_above, Range { low: stops.low + 1, ..Range::SMALL })
        } else {
            let is_rising = self.b.icmp_imm(IntCondition::Gt, step, 0);
            (self.b.select(is_rising, is_below, is_above), Range::SMALL)
        };
        self.if_more(has_more, ended, |_| ())?;
        let items = nexts.meet(items);
        let after = self.checked(CheckedOp::Add, (next, items), (step, steps));
        Ok((self.int(next, items), self.int(after.0, after.1)))
    }

    /// Steps an iterator that exists: inline for each of `kinds`, or through the runtime if there are none.
    fn step_on_heap(
        &mut self,
        iterator: NodeId,
        kinds: Kinds,
        stepped: &mut Vec<(NodeId, Path)>,
        ended: &mut Vec<Path>,
    ) -> Flow<()> {
        let Some(kind) = kinds.first() else {
            let item = self.perform(helper!(next), &[], &[iterator], Kinds::ANY | Kinds::UNBOUND);
            let word = self.word(item);
            let has_more = self.b.icmp_imm(IntCondition::Ne, word, encoding::UNBOUND as i64);
            self.if_more(has_more, ended, |t| t.narrow(item, Kinds::UNBOUND))?;
            self.narrow(item, Kinds::ANY);
            stepped.push((item, self.suspend()));
            return Ok(());
        };
        let rest = kinds - Kinds::of(kind);
        if rest == Kinds::NOTHING {
            self.guard_kind(iterator, kind)?;
        } else {
            let [with, without] = self.split_on_kind(iterator, kind);
            if let Some(without) = without {
                self.resume(without);
                let _ = self.step_on_heap(iterator, rest, stepped, ended);
            }
            self.resume(with.ok_or(Dead)?);
        }
        let object = self.word(iterator);
        let item = if kind == Kind::RangeIterator {
            self.step_heap_range(object, ended)?
        } else {
            self.step_heap_sequence(object, kind, ended)?
        };
        stepped.push((item, self.suspend()));
        Ok(())
    }

    fn step_heap_range(&mut self, object: Value, ended: &mut Vec<Path>) -> Flow<NodeId> {
        let fields = [
            (offset_of!(RangeIterator, next), regions::ITERATOR, Range::WORD),
            (offset_of!(RangeIterator, stop), Region::IMMUTABLE, Range::SMALL),
            (offset_of!(RangeIterator, step), Region::IMMUTABLE, Range::SMALL),
        ];
        let bounds = fields.map(|(offset, region, range)| {
            let value = self.load(object, offset, region);
            self.int(value, range)
        });
        let (item, next) = self.step_range(bounds, ended)?;
        let next = self.int_parts(next).0;
        self.store(object, offset_of!(RangeIterator, next), regions::ITERATOR, next);
        Ok(item)
    }

    fn step_heap_sequence(&mut self, object: Value, iterator: Kind, ended: &mut Vec<Path>) -> Flow<NodeId> {
        let (kind, sequence_offset, index_offset) = match iterator {
            Kind::ListIterator => (Kind::List, offset_of!(ListIterator, sequence), offset_of!(ListIterator, index)),
            _ => (Kind::Tuple, offset_of!(TupleIterator, sequence), offset_of!(TupleIterator, index)),
        };
        let (word, index) =
            (self.load(object, sequence_offset, regions::ITERATOR), self.load(object, index_offset, regions::ITERATOR));
        let is_live = self.b.icmp_imm(IntCondition::Ne, word, 0);
        self.guard(is_live);
        // It may be of a subclass, but the iterator reads it directly all the same.
        let sequence = self.boxed(word, Kinds::any_of(&[kind, Kind::Instance]), Hold::Borrowed);
        let len = self.len(sequence, kind);
        let has_more = self.b.ult(index, len);
        self.if_more(has_more, ended, |t| {
            let null = t.b.iconst(0);
            t.store(object, sequence_offset, regions::ITERATOR, null);
            t.displace(word, Kinds::NOTHING);
        })?;
        let (item, next) = (self.sequence_item(sequence, kind, index), self.b.binary_imm(BinaryOp::Add, index, 1));
        self.store(object, index_offset, regions::ITERATOR, next);
        Ok(item)
    }
}
