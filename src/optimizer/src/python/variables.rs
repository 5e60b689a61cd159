//! Globals, cells and the functions that capture them.

use std::mem::offset_of;

use brevi_bytecode::{CellSlot, ChildId, Reg};
use brevi_ir::{IntCondition, Region, Value, Width};
use brevi_runtime::interpreter::step::Mark;
use brevi_runtime::objects::dict::globals::GlobalCell;
use brevi_runtime::tier::assumptions::Assumption;
use brevi_runtime::tier::{Blueprint, Link};
use brevi_runtime::value::encoding;
use brevi_runtime::{Cell, Dict, Function, Kind, Object, Str, Tuple, heap};

use crate::machine::memory::{WORD, regions};
use crate::machine::{Flow, Hold, Kinds, Node, NodeId, Translator, helper};

impl Translator<'_> {
    fn has_plain_globals(&self) -> bool {
        self.unit().globals.is_exact() && self.unit().builtins.is_exact() && !self.step().has(Mark::Unpredictable)
    }

    fn global_arguments(&mut self, name: &Str) -> [Value; 3] {
        [self.step_link(), self.object_link(self.unit()), self.object_link(name)]
    }

    pub(super) fn load_global(&mut self, name: &Str) -> Flow<NodeId> {
        if self.has_plain_globals() {
            for dict in [&self.unit().globals, &self.unit().builtins] {
                if let Some(value) = self.read_global(dict, dict.global_cell(name))? {
                    return Ok(value);
                }
            }
        }
        let arguments = self.global_arguments(name);
        Ok(self.perform(helper!(load_global), &arguments, &[], Kinds::ANY))
    }

    /// A variable of a module, or `None` if the code may assume that there is none.
    pub(super) fn read_global(&mut self, dict: &Dict, cell: &GlobalCell) -> Flow<Option<NodeId>> {
        let (link, region) = self.global_link(dict, cell);
        // Running code keeps its constants alive, which must not delay a death that the program can see.
        if !cell.is_variable() && !cell.get().header().is_some_and(heap::is_death_visible) {
            self.assume(Assumption::Global(std::ptr::from_ref(cell) as usize));
            return Ok(cell.get().bound().map(|value| self.constant(&value)));
        }
        let address = self.load(link, GlobalCell::ADDRESS_OFFSET, regions::BINDING);
        let word = self.load(address, 0, region);
        let value = self.boxed(word, Kinds::ANY | Kinds::UNBOUND, Hold::Borrowed);
        self.guard_bound(value).map(|()| Some(value))
    }

    /// The region depends on the cell's name alone, so it is the same in every process and through every module.
    fn global_link(&mut self, dict: &Dict, cell: &GlobalCell) -> (Value, Region) {
        let number =
            cell.name().bytes().iter().fold(0usize, |number, &byte| number.wrapping_mul(31).wrapping_add(byte.into()));
        (self.link(Link::Global(dict.to_value(), cell.into())), regions::global(number))
    }

    pub(super) fn store_global(&mut self, name: &Str, value: NodeId) -> Flow<()> {
        if !self.has_plain_globals() || !self.is_profiled() {
            let arguments = self.global_arguments(name);
            self.perform(helper!(store_global), &arguments, &[value], Kinds::of(Kind::None));
            return Ok(());
        }
        let (globals, cell) = (&self.unit().globals, self.unit().globals.global_cell(name));
        let (link, region) = self.global_link(globals, cell);
        // The first time that a global is rebound, the interpreter must break the assumptions about it.
        // Running code keeps its constants alive, which must not delay a death that the program can see.
        if !cell.is_variable() && !cell.get().header().is_some_and(heap::is_death_visible) {
            let is_variable = self.b.load(Width::U8, link, GlobalCell::IS_VARIABLE_OFFSET as i32, regions::BINDING);
            let is_variable = self.b.icmp_imm(IntCondition::Ne, is_variable, 0);
            self.guard(is_variable);
        }
        let address = self.load(link, GlobalCell::ADDRESS_OFFSET, regions::BINDING);
        let old = self.load(address, 0, region);
        let is_bound = self.b.icmp_imm(IntCondition::Ne, old, encoding::UNBOUND as i64);
        self.guard(is_bound);
        self.overwrite(address, 0, region, value);
        Ok(())
    }

    /// Stores a value over another. A number is expected to replace an immediate, which needs no release.
    pub(super) fn overwrite(&mut self, address: Value, offset: usize, region: Region, value: NodeId) {
        let is_number = matches!(self.node(value), Node::Int { .. } | Node::Float { .. } | Node::Bool(_));
        let expects_immediate = is_number && self.is_optimistic();
        self.word(value);
        let old = self.load(address, offset, region);
        if expects_immediate {
            let is_object = self.is_object(old);
            let is_immediate = self.b.not(is_object);
            self.guard(is_immediate);
        }
        let word = self.give(value);
        self.store(address, offset, region, word);
        if !expects_immediate {
            self.displace(old, Kinds::UNBOUND);
        }
    }

    pub(super) fn make_cell(&mut self, local: Reg) -> Flow<()> {
        let content = self.register(local);
        self.prepare_to_hold(NodeId::UNBOUND, content);
        let cell = self.virtual_object(Blueprint::Cell, &[content]);
        self.write(local, cell);
        Ok(())
    }

    pub(super) fn cell(&mut self, slot: CellSlot) -> NodeId {
        let (index, function) = match slot {
            CellSlot::Free(index) => (usize::from(index), self.state.frame().function),
            CellSlot::Own(local) => {
                let cell = self.register(local);
                self.narrow(cell, Kinds::of(Kind::Cell));
                return cell;
            }
        };
        if let Some(fields) = self.fields(function, Blueprint::Function) {
            return fields[1 + index];
        }
        if let Some(function) = self.known_value(function).and_then(|function| function.into_ref::<Function>().ok()) {
            return self.constant(&function.closure.items()[index]);
        }
        let word = self.word(function);
        let closure = self.load(word, offset_of!(Function, closure), Region::IMMUTABLE);
        let cell = self.load(closure, Tuple::ITEMS_OFFSET + index * WORD, Region::IMMUTABLE);
        self.boxed(cell, Kinds::of(Kind::Cell), self.hold_through(function))
    }

    pub(super) fn load_cell(&mut self, slot: CellSlot) -> Flow<NodeId> {
        let cell = self.cell(slot);
        let content = match self.fields(cell, Blueprint::Cell) {
            Some(fields) => fields[0],
            None => {
                let cell = self.word(cell);
                let word = self.load(cell, offset_of!(Cell, content), regions::CELL);
                self.boxed(word, Kinds::ANY | Kinds::UNBOUND, Hold::Borrowed)
            }
        };
        self.guard_bound(content).map(|()| content)
    }

    pub(super) fn store_cell(&mut self, slot: CellSlot, value: NodeId) -> Flow<()> {
        let cell = self.cell(slot);
        self.prepare_to_hold(cell, value);
        if self.fields(cell, Blueprint::Cell).is_some() {
            self.set_field(cell, 0, value);
        } else {
            let cell = self.word(cell);
            self.overwrite(cell, offset_of!(Cell, content), regions::CELL, value);
        }
        Ok(())
    }

    pub(super) fn make_function(&mut self, child: ChildId) -> NodeId {
        let unit = self.unit().child(child);
        let mut fields = vec![self.constant(unit.as_value())];
        fields.extend(unit.code.bytecode.captures.iter().map(|&slot| self.cell(slot)));
        self.virtual_object(Blueprint::Function, &fields)
    }
}
