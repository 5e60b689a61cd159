//! Variables that are not in registers: globals, the names of a namespace, and cells.

use brevi_bytecode::{CellSlot, ChildId, Reg};

use super::access::Access;
use super::step::Step;
use super::{Frame, Unit};
use crate::objects::dict::globals::GlobalCell;
use crate::objects::exception::classes::name_error;
use crate::{Catch, Cell, Dict, Function, Object, R, Raised, Ref, Str, Tuple, V, error, exc, ops};

impl Step {
    #[inline(always)]
    fn global_cell(&self) -> Option<&GlobalCell> {
        // SAFETY: the unit keeps its globals, and they keep their cells.
        unsafe { (self.first.get().target as *const GlobalCell).as_ref() }
    }

    fn cache_global(&self, unit: &Unit, name: &Str) {
        if !self.is_first_run() && unit.globals.is_exact() && unit.builtins.is_exact() {
            self.first
                .set(Access { target: std::ptr::from_ref(unit.globals.global_cell(name)) as usize, ..Access::EMPTY });
        }
    }

    #[inline(always)]
    pub(crate) fn cached_global(&self) -> Option<V> {
        // SAFETY: the unit keeps its builtins, and they keep their cells.
        let builtin = || unsafe { (self.word.get() as *const GlobalCell).as_ref() }?.get().bound();
        self.global_cell()?.get().bound().or_else(builtin)
    }

    #[inline(never)]
    pub(crate) fn load_global(&self, unit: &Unit, name: &Str) -> R<V> {
        self.cache_global(unit, name);
        if let Some(value) = find_in(unit.globals.as_value(), name)? {
            return Ok(value);
        }
        if self.global_cell().is_some() {
            self.word.set(std::ptr::from_ref(unit.builtins.global_cell(name)) as u64);
        }
        find_in(unit.builtins.as_value(), name)?.ok_or_else(|| name_error(name))
    }

    #[inline(always)]
    pub(crate) fn store_global(&self, unit: &Unit, name: &Str, value: V) {
        let unstored = match self.global_cell() {
            Some(cell) => cell.replace(value).err(),
            None => Some(value),
        };
        if let Some(value) = unstored {
            self.cache_global(unit, name);
            unit.globals.set_str(name, value);
        }
    }
}

/// Looks a name up in any mapping.
fn find_in(namespace: &V, name: &Str) -> R<Option<V>> {
    match namespace.exact::<Dict>() {
        Some(dict) => Ok(dict.get_str(name)),
        None => ops::get_item(namespace, &name.borrowed()).or_catch(&exc::KeyError),
    }
}

#[cold]
pub(super) fn unbound_local(frame: &Frame, local: Reg) -> Raised {
    let name = &frame.unit.code.tables().locals[local.index()];
    error!(UnboundLocalError, "cannot access local variable '{name}' where it is not associated with a value")
}

impl Frame {
    /// Where a module or class body keeps its variables.
    pub(crate) fn namespace(&self) -> V {
        self.namespace.get().non_none().unwrap_or_else(|| self.unit.globals.to_value())
    }

    pub(super) fn load_name(&self, name: &Str) -> R<V> {
        match find_in(&self.namespace(), name)?.or_else(|| self.unit.globals.get_str(name)) {
            Some(value) => Ok(value),
            None => find_in(self.unit.builtins.as_value(), name)?.ok_or_else(|| name_error(name)),
        }
    }

    pub(super) fn delete_name(&self, name: &Str) -> R<()> {
        ops::delete_item(&self.namespace(), &name.borrowed()).map_err(|raised| {
            raised.take();
            name_error(name)
        })
    }

    #[inline(always)]
    pub(super) fn cell(&self, slot: CellSlot) -> &Cell {
        match slot {
            CellSlot::Free(index) => self.function.free_cell(index),
            // SAFETY: `MakeCell` put a cell in the register, and nothing writes it again.
            CellSlot::Own(local) => unsafe { &*(self.registers().get(local).bits() as *const Cell) },
        }
    }

    fn cell_name(&self, slot: CellSlot) -> Ref<Str> {
        match slot {
            CellSlot::Own(local) => self.unit.code.tables().locals[local.index()].clone(),
            CellSlot::Free(index) => Str::intern(&self.unit.prepared().body().free_names[usize::from(index)]),
        }
    }

    #[cold]
    pub(super) fn empty_cell(&self, slot: CellSlot) -> Raised {
        let name = self.cell_name(slot);
        match slot {
            CellSlot::Own(local) => unbound_local(self, local),
            CellSlot::Free(_) => {
                let message = format!(
                    "cannot access free variable '{name}' where it is not associated with a value in enclosing scope"
                );
                exc::raise_with_members(&exc::NameError, message.into(), &[name.into()])
            }
        }
    }

    pub(super) fn load_name_or_cell(&self, slot: CellSlot) -> R<V> {
        find_in(&self.namespace(), &self.cell_name(slot))?
            .or_else(|| self.cell(slot).get())
            .ok_or_else(|| self.empty_cell(slot))
    }

    #[inline]
    pub(super) fn make_function(&self, child: ChildId) -> Ref<Function> {
        let unit = self.unit.child(child);
        let cells = unit.code.bytecode.captures.iter().map(|&slot| self.cell(slot).to_value());
        Function::new(unit.clone(), Tuple::from_exact(cells))
    }
}
