//! Replacements of one value by another, collected during a pass and applied in one sweep.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;

use crate::{Function, Value};

#[derive(Default)]
pub(super) struct Aliases(SecondaryMap<Value, PackedOption<Value>>);

impl Aliases {
    pub fn replace(&mut self, old: Value, new: Value) {
        self.0[old] = new.into();
    }

    pub fn resolve(&self, mut value: Value) -> Value {
        while let Some(next) = self.0[value].expand() {
            value = next;
        }
        value
    }

    pub fn apply(&self, function: &mut Function) {
        if self.0.is_empty() {
            return;
        }
        let update = |operand: &mut Value| *operand = self.resolve(*operand);
        for block in function.blocks.values_mut() {
            block.body.iter().for_each(|&value| function.values[value].op.for_each_operand_mut(update));
            block.terminator.for_each_operand_mut(update);
        }
        function.states.values_mut().flatten().for_each(update);
    }
}
