//! Subscripts, slices, lengths and unpacking.

use brevi_ir::{BinaryOp, IntCondition, Region, Value, Width};
use brevi_runtime::heap::Bin;
use brevi_runtime::interpreter::step::Mark;
use brevi_runtime::objects::tuple::TUPLE;
use brevi_runtime::tier::{Blueprint, Link, VecLayout};
use brevi_runtime::value::encoding;
use brevi_runtime::vm::Vm;
use brevi_runtime::{ByteArray, Bytes, Dict, Kind, List, Set, Special, Str, Tuple, V};

use crate::machine::memory::{QUIET, WORD, regions, writing};
use crate::machine::{Flow, Hold, Kinds, NodeId, Range, ShapeRef, Translator, helper};

pub(super) const SEQUENCES: Kinds = Kinds::any_of(&[Kind::List, Kind::Tuple, Kind::Str, Kind::Bytes, Kind::ByteArray]);

/// Where the words of a list's or bytearray's vector are in the object.
fn vector(kind: Kind) -> VecLayout {
    let (start, VecLayout { pointer, len, capacity }) = match kind {
        Kind::List => (List::VEC_OFFSET, VecLayout::of::<V>()),
        _ => (ByteArray::VEC_OFFSET, VecLayout::of::<u8>()),
    };
    VecLayout { pointer: start + pointer, len: start + len, capacity: start + capacity }
}

impl Translator<'_> {
    /// The length of a container that is stored as this kind.
    pub(super) fn len(&mut self, id: NodeId, kind: Kind) -> Value {
        if let Some(items) = self.fields(id, Blueprint::Tuple) {
            return self.immediate(items.len());
        }
        let is_immutable = matches!(kind, Kind::Tuple | Kind::Str | Kind::Bytes);
        if let Some(len) =
            self.known_value(id).filter(|_| is_immutable).and_then(|value| brevi_runtime::ops::plain_len(&value))
        {
            return self.immediate(len);
        }
        let object = self.word(id);
        match kind {
            Kind::List | Kind::ByteArray => self.load(object, vector(kind).len, regions::VEC),
            Kind::Tuple => self.load(object, Tuple::LEN_OFFSET, Region::IMMUTABLE),
            Kind::Str => self.load(object, Str::LEN_OFFSET, Region::IMMUTABLE),
            Kind::Bytes => self.load(object, Bytes::LEN_OFFSET, Region::IMMUTABLE),
            Kind::Dict => self.b.load(Width::U32, object, Dict::LEN_OFFSET as i32, regions::TABLE),
            Kind::Set => self.load(object, Set::LEN_OFFSET, regions::TABLE),
            _ => unreachable!("a {kind:?} has no length"),
        }
    }

    /// Exits unless the key is an index in range, and gives it counted from the start.
    fn guard_index(&mut self, key: NodeId, len: Value) -> Flow<Value> {
        let (mut index, range) = self.guard_int(key)?;
        if range.high < 0 {
            index = self.b.add(index, len);
        } else if range.low < 0 && (self.step().has(Mark::Negative) || !self.is_profiled()) {
            let sign = self.b.binary_imm(BinaryOp::Sar, index, 63);
            let wrap = self.b.and(sign, len);
            index = self.b.add(index, wrap);
        } else {
            let is_in_range = self.b.ult(index, len);
            self.guard(is_in_range);
            self.narrow_range(key, Range::LENGTH);
            return Ok(index);
        }
        let is_in_range = self.b.ult(index, len);
        self.guard(is_in_range);
        Ok(index)
    }

    pub(super) fn guard_ascii(&mut self, text: NodeId) {
        let word = self.word(text);
        let [size, len] = [Str::SIZE_OFFSET, Str::LEN_OFFSET].map(|offset| self.load(word, offset, Region::IMMUTABLE));
        let is_ascii = self.b.eq(size, len);
        self.guard(is_ascii);
    }

    /// The one string of an ASCII character.
    pub(super) fn character(&mut self, code: Value) -> NodeId {
        let vm = self.link(Link::Vm);
        let entry = self.element(vm, code);
        let word = self.load(entry, std::mem::offset_of!(Vm, characters), Region::IMMUTABLE);
        self.boxed(word, Kinds::of(Kind::Str), Hold::Kept)
    }

    /// The item at an index that is in range. A string is ASCII.
    pub(super) fn sequence_item(&mut self, sequence: NodeId, kind: Kind, index: Value) -> NodeId {
        if let Some(index) =
            self.b.as_int_constant(index).filter(|_| kind == Kind::Tuple).and_then(|index| index.try_into().ok())
        {
            return self.tuple_item(sequence, index);
        }
        let object = self.word(sequence);
        let (start, offset, region) = match kind {
            Kind::List => (self.load(object, vector(kind).pointer, regions::VEC), 0, regions::LIST_ITEMS),
            Kind::ByteArray => (self.load(object, vector(kind).pointer, regions::VEC), 0, regions::BYTE_ITEMS),
            Kind::Tuple => (object, Tuple::ITEMS_OFFSET, Region::IMMUTABLE),
            Kind::Str => (object, Str::BYTES_OFFSET, Region::IMMUTABLE),
            _ => (object, Bytes::BYTES_OFFSET, Region::IMMUTABLE),
        };
        if matches!(kind, Kind::List | Kind::Tuple) {
            let address = self.element(start, index);
            let word = self.load(address, offset, region);
            return self.boxed(
                word,
                Kinds::ANY,
                if kind == Kind::List { Hold::Borrowed } else { self.hold_through(sequence) },
            );
        }
        let address = self.b.add(start, index);
        let byte = self.b.load(Width::U8, address, offset as i32, region);
        if kind == Kind::Str { self.character(byte) } else { self.int(byte, Range::BYTE) }
    }

    /// An item that the tuple has, on any path that really gets here.
    pub(super) fn tuple_item(&mut self, tuple: NodeId, index: usize) -> NodeId {
        if let Some(&item) = self.fields(tuple, Blueprint::Tuple).as_ref().and_then(|items| items.get(index)) {
            return item;
        }
        if let Some(item) =
            self.known_value(tuple).and_then(|tuple| tuple.downcast::<Tuple>()?.items().get(index).cloned())
        {
            return self.constant(&item);
        }
        let object = self.word(tuple);
        let word = self.load(object, Tuple::ITEMS_OFFSET + (index * WORD) % (1 << 30), Region::IMMUTABLE);
        self.boxed(word, Kinds::ANY, self.hold_through(tuple))
    }

    pub(super) fn tuple_items(&mut self, tuple: NodeId, count: usize) -> Vec<NodeId> {
        (0..count).map(|index| self.tuple_item(tuple, index)).collect()
    }

    /// The word of a key that is only looked up. A virtual tuple is laid out on the stack rather than allocated.
    pub(super) fn key_word(&mut self, key: NodeId) -> Value {
        let Some(items) = self.fields(key, Blueprint::Tuple) else { return self.word(key) };
        let items = self.words(&items);
        let bin = Bin::for_size(Tuple::ITEMS_OFFSET, false).expect("it is small");
        let start = [self.header_words(TUPLE.shape(), bin).as_slice(), &[self.immediate(items.len())]].concat();
        self.buffer(&[start, items].concat())
    }

    /// The value for a key, or the unbound marker. `dict` is stored as one.
    pub(super) fn look_up(&mut self, dict: NodeId, key: NodeId) -> NodeId {
        let args = [self.word(dict), self.key_word(key)];
        let found = self.try_helper(helper!(dict_get), &args, QUIET);
        self.boxed(found, Kinds::ANY | Kinds::UNBOUND, Hold::Borrowed)
    }

    /// The shapes of an operand that has only been of subclasses of `dict` that leave this method alone.
    fn dict_subclass_shapes(&mut self, object: NodeId, seen: Kinds, special: Special) -> Option<Vec<ShapeRef>> {
        let inherits = |shape: &ShapeRef| shape.get().class().inherits(special, &brevi_runtime::objects::dict::DICT);
        seen.is(Kind::Instance).then(|| self.operand_shapes(0, object))?.filter(|shapes| shapes.iter().all(inherits))
    }

    pub(super) fn get_item(&mut self, object: NodeId, key: NodeId) -> Flow<NodeId> {
        let (objects, keys) = (self.seen(0, object)?, self.seen(1, key)?);
        let generic = |t: &mut Self| Ok(t.perform(helper!(get_item), &[], &[object, key], Kinds::ANY));
        let in_dict = |t: &mut Self| {
            let found = t.look_up(object, key);
            if t.is_optimistic() && objects.is(Kind::Dict) {
                return t.guard_bound(found).map(|()| found);
            }
            let word = t.word(found);
            let is_absent = t.is_word(word, encoding::UNBOUND);
            t.either(
                |t| t.split(is_absent),
                generic,
                |t| {
                    t.narrow(found, Kinds::ANY);
                    Ok(found)
                },
            )
        };
        let indexed = if keys.is(Kind::SmallInt) { SEQUENCES } else { Kinds::NOTHING };
        if let Some(shapes) = self.dict_subclass_shapes(object, objects, Special::GetItem) {
            return self.by_shape(object, &shapes, &|t, _| in_dict(t), None);
        }
        if !objects.is_within(indexed | Kinds::of(Kind::Dict)) || objects.count() > 3 {
            return self.call_special(0, objects, Special::GetItem, &[object, key], &generic);
        }
        self.by_kind(object, objects, &|t, kind| match kind {
            Kind::Dict => in_dict(t),
            _ if t.is_optimistic() => {
                if kind == Kind::Str {
                    t.guard_ascii(object);
                }
                let len = t.len(object, kind);
                let index = t.guard_index(key, len)?;
                Ok(t.sequence_item(object, kind, index))
            }
            _ => {
                let args = [t.word(object), t.guard_int(key)?.0];
                let item = t.try_helper(helper!(plain_item), &args, QUIET);
                t.note_effect();
                Ok(t.boxed(item, if kind == Kind::Str { Kinds::of(kind) } else { Kinds::ANY }, Hold::Owned))
            }
        })
    }

    pub(super) fn set_item(&mut self, object: NodeId, key: NodeId, value: NodeId) -> Flow<NodeId> {
        let (objects, keys) = (self.seen(0, object)?, self.seen(1, key)?);
        let generic =
            |t: &mut Self| Ok(t.perform(helper!(set_item), &[], &[object, key, value], Kinds::of(Kind::None)));
        let in_dict = |t: &mut Self| {
            let args = t.words(&[object, key, value]);
            let old = t.try_helper(helper!(dict_set), &args, writing(&[regions::TABLE]));
            t.note_effect();
            t.displace(old, Kinds::NOTHING);
            Ok(t.stored())
        };
        if let Some(shapes) = self.dict_subclass_shapes(object, objects, Special::SetItem) {
            return self.by_shape(object, &shapes, &|t, _| in_dict(t), None);
        }
        let Some(kind) = objects.first().filter(|_| objects.count() == 1) else { return generic(self) };
        match kind {
            Kind::Dict => self.guard_kind(object, kind).and_then(|()| in_dict(self)),
            Kind::List | Kind::ByteArray if keys.is(Kind::SmallInt) && (kind == Kind::List || self.is_optimistic()) => {
                self.guard_kind(object, kind)?;
                let (len, word) = (self.len(object, kind), self.word(object));
                let index = self.guard_index(key, len)?;
                let start = self.load(word, vector(kind).pointer, regions::VEC);
                if kind == Kind::List {
                    let address = self.element(start, index);
                    self.overwrite(address, 0, regions::LIST_ITEMS, value);
                } else {
                    self.store_byte(start, index, value)?;
                }
                Ok(self.stored())
            }
            _ => self.call_special(0, objects, Special::SetItem, &[object, key, value], &generic),
        }
    }

    /// The outcome of an instruction that has had its effect and gives `None`.
    pub(super) fn stored(&mut self) -> NodeId {
        let none = self.none();
        self.state.outcome = Some(none);
        none
    }

    fn store_byte(&mut self, start: Value, index: Value, value: NodeId) -> Flow<()> {
        self.guard_int(value)?;
        let (byte, address) = (self.guard_range(value, Range::BYTE).0, self.b.add(start, index));
        self.note_effect();
        self.b.store(Width::U8, address, 0, regions::BYTE_ITEMS, byte);
        Ok(())
    }

    pub(super) fn get_slice(&mut self, object: NodeId, start: NodeId, stop: NodeId) -> Flow<NodeId> {
        let seen = self.seen(0, object)?;
        if !seen.is_within(SEQUENCES - Kinds::of(Kind::ByteArray)) || !self.is_optimistic() {
            return Ok(self.perform(helper!(get_slice), &[], &[object, start, stop], Kinds::ANY));
        }
        if let Some(kind) = seen.first().filter(|_| seen.count() == 1) {
            self.guard_kind(object, kind)?;
        }
        let args = self.words(&[object, start, stop]);
        let slice = self.try_helper(helper!(plain_slice), &args, QUIET);
        self.note_effect();
        Ok(self.boxed(slice, self.kinds(object) & SEQUENCES, Hold::Owned))
    }

    /// `list` is exactly a list.
    pub(super) fn append_to_list(&mut self, list: NodeId, value: NodeId) {
        let (object, layout) = (self.word(list), vector(Kind::List));
        let item = self.give(value);
        let (len, capacity) =
            (self.load(object, layout.len, regions::VEC), self.load(object, layout.capacity, regions::VEC));
        let is_full = self.b.eq(len, capacity);
        self.when(is_full, false, |t| {
            _ = t.call_helper(helper!(list_reserve), &[object], None, writing(&[regions::VEC]))
        });
        let start = self.load(object, layout.pointer, regions::VEC);
        let (address, longer) = (self.element(start, len), self.b.binary_imm(BinaryOp::Add, len, 1));
        self.store(address, 0, regions::LIST_ITEMS, item);
        self.store(object, layout.len, regions::VEC, longer);
    }

    /// `bytes` is exactly a bytearray.
    pub(super) fn append_to_bytes(&mut self, bytes: NodeId, value: NodeId) -> Flow<()> {
        let (object, layout) = (self.word(bytes), vector(Kind::ByteArray));
        let exports = self.load(object, ByteArray::EXPORTS_OFFSET, regions::VEC);
        let is_resizable = self.is_zero(exports);
        self.guard(is_resizable);
        let (len, capacity) =
            (self.load(object, layout.len, regions::VEC), self.load(object, layout.capacity, regions::VEC));
        let is_full = self.b.eq(len, capacity);
        self.when(is_full, true, |t| {
            _ = t.call_helper(helper!(bytes_reserve), &[object], None, writing(&[regions::VEC]))
        });
        let (start, longer) =
            (self.load(object, layout.pointer, regions::VEC), self.b.binary_imm(BinaryOp::Add, len, 1));
        self.store_byte(start, len, value)?;
        self.store(object, layout.len, regions::VEC, longer);
        Ok(())
    }

    /// `list` is exactly a list.
    pub(super) fn pop_from_list(&mut self, list: NodeId) -> NodeId {
        let (object, len, layout) = (self.word(list), self.len(list, Kind::List), vector(Kind::List));
        let has_item = self.b.icmp_imm(IntCondition::Ne, len, 0);
        self.guard(has_item);
        let (start, shorter) =
            (self.load(object, layout.pointer, regions::VEC), self.b.binary_imm(BinaryOp::Sub, len, 1));
        let address = self.element(start, shorter);
        let item = self.load(address, 0, regions::LIST_ITEMS);
        self.store(object, layout.len, regions::VEC, shorter);
        self.take_from_container(item)
    }

    pub(super) fn unpack(&mut self, source: NodeId, count: usize) -> Flow<Vec<NodeId>> {
        let seen = self.seen(0, source)?;
        let is_plain_tuple = |shape: &ShapeRef| shape.get().class().inherits(Special::Iter, &TUPLE);
        let named = seen
            .is(Kind::Instance)
            .then(|| self.operand_shapes(0, source))
            .flatten()
            .filter(|shapes| shapes.iter().all(is_plain_tuple));
        let kind = match (named, seen.first()) {
            _ if !self.is_optimistic() => return Ok(self.unpack_anything(source, count)),
            (Some(shapes), _) => self.by_shape(source, &shapes, &|t, _| Ok(t.none()), None).map(|_| Kind::Tuple)?,
            (None, Some(kind @ (Kind::Tuple | Kind::List))) if seen.count() == 1 => {
                self.guard_kind(source, kind).map(|()| kind)?
            }
            _ => return Ok(self.unpack_anything(source, count)),
        };
        let len = self.len(source, kind);
        let fits = self.b.icmp_imm(IntCondition::Eq, len, count as i64);
        self.guard(fits);
        Ok((0..count)
            .map(|index| {
                let index = self.immediate(index);
                self.sequence_item(source, kind, index)
            })
            .collect())
    }

    pub(super) fn unpack_anything(&mut self, source: NodeId, count: usize) -> Vec<NodeId> {
        let (args, target) =
            ([self.step_link(), self.word(source), self.immediate(count)], self.helper(helper!(unpack)));
        let items = self.call_python(target, &args, &[source], Kinds::of(Kind::Tuple));
        self.tuple_items(items, count)
    }
}
