//! The runtime's memory as compiled code sees it: alias regions, the VM's fields, and inline allocation.

use std::mem::offset_of;

use brevi_ir::{BinaryOp, Effects, IntCondition, Region, Regions, Type, Value, Width};
use brevi_runtime::class::Shape;
use brevi_runtime::heap::{self, Bin};
use brevi_runtime::tier::{Helper, Link};
use brevi_runtime::vm::Vm;
use brevi_runtime::{Header, Kind};

use super::{NodeId, Translator, helper};

pub const WORD: usize = 8;

pub mod regions {
    use brevi_ir::Region;

    /// An object's shape, and where its spilled slots are.
    pub const SHAPE: Region = Region(0);
    /// The pointer, length and capacity of a list or bytearray.
    pub const VEC: Region = Region(1);
    pub const LIST_ITEMS: Region = Region(2);
    pub const BYTE_ITEMS: Region = Region(3);
    pub const CELL: Region = Region(4);
    pub const ITERATOR: Region = Region(5);
    /// Dicts and sets.
    pub const TABLE: Region = Region(6);
    /// What only Python code changes: a function's unit, a class's attribute, where a global is.
    pub const BINDING: Region = Region(7);

    const SPREAD: usize = 24;

    /// Slots with different indices never overlap.
    pub fn slot(index: usize) -> Region {
        Region((8 + index % SPREAD) as u8)
    }

    pub fn global(number: usize) -> Region {
        Region((8 + SPREAD + number % SPREAD) as u8)
    }
}

/// The effects of a helper that may allocate, but changes nothing that compiled code reads.
pub const QUIET: Effects = Effects::new(Regions::ALL, Regions::NONE);

pub fn writing(regions: &[Region]) -> Effects {
    Effects::new(Regions::ALL, Regions::of(regions))
}

impl Translator<'_> {
    pub fn load(&mut self, address: Value, offset: usize, region: Region) -> Value {
        self.b.load(Width::I64, address, offset as i32, region)
    }

    pub fn store(&mut self, address: Value, offset: usize, region: Region, value: Value) {
        self.note_effect();
        self.b.store(Width::I64, address, offset as i32, region, value);
    }

    /// The address of element `index` of an array of words.
    pub fn element(&mut self, array: Value, index: Value) -> Value {
        let offset = self.b.binary_imm(BinaryOp::Shl, index, WORD.ilog2().into());
        self.b.add(array, offset)
    }

    pub fn load_vm(&mut self, width: Width, offset: usize) -> Value {
        let vm = self.link(Link::Vm);
        self.b.load(width, vm, offset as i32, Region::VOLATILE)
    }

    /// The exit routine puts these fields right whatever they hold, so this does not count as an effect.
    pub(super) fn store_vm(&mut self, offset: usize, value: Value) {
        let vm = self.link(Link::Vm);
        self.b.store(Width::I64, vm, offset as i32, Region::VOLATILE, value);
    }

    pub fn immediate(&mut self, number: impl TryInto<i64>) -> Value {
        self.b.iconst(number.try_into().ok().expect("it is a small number"))
    }

    /// Calls a helper that runs no Python code.
    pub fn call_helper(&mut self, helper: Helper, args: &[Value], result: Option<Type>, effects: Effects) -> Value {
        let target = self.helper(helper);
        self.b.call(target, args, result, effects, None)
    }

    /// Calls a helper that runs no Python code, and exits if it declines.
    pub fn try_helper(&mut self, helper: Helper, args: &[Value], effects: Effects) -> Value {
        let exit = self.guard_exit();
        self.stress(exit);
        let result = self.call_helper(helper, args, Some(Type::I64), effects);
        let has_result = self.b.icmp_imm(IntCondition::Ne, result, 0);
        self.b.guard(has_result, true, exit);
        result
    }

    /// Lays the words out on the stack, until the next use of that buffer.
    pub fn buffer(&mut self, words: &[Value]) -> Value {
        let buffer = self.b.scratch_address(words.len().max(1) as u32);
        for (index, &word) in words.iter().enumerate() {
            self.b.store(Width::I64, buffer, (index * WORD) as i32, Region::VOLATILE, word);
        }
        buffer
    }

    /// The address and length of an array that borrows the values.
    pub fn value_array(&mut self, values: &[NodeId]) -> [Value; 2] {
        let words = self.words(values);
        [self.buffer(&words), self.immediate(words.len())]
    }

    /// The two words of the header of a new object.
    pub fn header_words(&mut self, shape: &Shape, bin: Bin) -> [Value; 2] {
        [self.b.iconst(heap::first_word(shape, bin) as i64), self.link(Link::shape(shape))]
    }

    /// A new container whose words after the header are `body`, of which those that are `None` stay uninitialised.
    pub(super) fn allocate(
        &mut self,
        shape: &Shape,
        size: usize,
        body: impl IntoIterator<Item = Option<Value>>,
    ) -> Value {
        self.note_effect();
        let bin = Bin::for_size(size, false).expect("only small objects are virtual");
        let list = offset_of!(Vm, free_lists) + bin.index() * WORD;
        let first = self.load_vm(Width::I64, list);
        let has_cell = self.b.icmp_imm(IntCondition::Ne, first, 0);
        let object = self.or_rarely(has_cell, first, |t| {
            let bin = t.immediate(bin.index());
            t.call_helper(helper!(refill), &[bin], Some(Type::I64), QUIET)
        });
        let next = self.load(object, Header::SHAPE_OFFSET, Region::VOLATILE);
        self.store_vm(list, next);
        let words = self.header_words(shape, bin).map(Some).into_iter().chain(body);
        for (index, word) in words.enumerate().filter_map(|(index, word)| Some((index, word?))) {
            self.store(object, index * WORD, Region::VOLATILE, word);
        }
        if shape.exact_kind() == Kind::Instance {
            let class = self.object_link(shape.class());
            self.add_to_count(class, 1);
        }
        if self.request.counts_allocations {
            let count = self.load_vm(Width::I64, offset_of!(Vm, allocations));
            let count = self.b.binary_imm(BinaryOp::Add, count, 1);
            self.store_vm(offset_of!(Vm, allocations), count);
        }
        object
    }
}
