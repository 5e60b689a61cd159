//! Cells for the variables of a dict that serves as globals.
//!
//! The dict still owns the values, so `globals()` is an ordinary dict. A cell points at its variable's entry, and the
//! dict tells its cells about every change.

use std::cell::{Cell, RefCell};
use std::ptr::NonNull;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Dict;
use crate::heap::flag;
use crate::tier::assumptions::{self, Assumption};
use crate::{Locked, Object, Ref, Str, Trace, V, Visitor};

/// Lives as long as its dict.
#[repr(C)]
pub struct GlobalCell {
    /// The value in the dict's entry, or `ABSENT`.
    value: Cell<NonNull<V>>,
    is_variable: Cell<bool>,
    name: Ref<Str>,
}

static ABSENT: Locked<V> = Locked::new(V::UNBOUND);

/// By the address of the dict, then of the interned name.
type Cells = FxHashMap<usize, FxHashMap<usize, Box<GlobalCell>>>;
static CELLS: Locked<RefCell<Cells>> = Locked::new(RefCell::new(FxHashMap::with_hasher(FxBuildHasher)));

impl GlobalCell {
    pub const ADDRESS_OFFSET: usize = std::mem::offset_of!(GlobalCell, value);
    pub const IS_VARIABLE_OFFSET: usize = std::mem::offset_of!(GlobalCell, is_variable);

    /// The value, or the unbound marker.
    #[inline(always)]
    pub fn get(&self) -> V {
        // SAFETY: the dict repoints the cell whenever the entry moves or goes.
        unsafe { self.value.get().as_ref() }.clone()
    }

    /// Whether it has been rebound. Until then, compiled code may take its value, or its absence, for a constant.
    #[inline(always)]
    pub fn is_variable(&self) -> bool {
        self.is_variable.get()
    }

    /// Replaces the value and returns the old one, or gives `value` back if the store must go through the dict.
    #[inline(always)]
    pub fn replace(&self, value: V) -> Result<V, V> {
        if !self.is_variable() || self.value.get() == NonNull::from(&*ABSENT) {
            return Err(value);
        }
        // SAFETY: the cell points at a live entry's value.
        Ok(unsafe { self.value.get().replace(value) })
    }

    pub fn name(&self) -> &Str {
        &self.name
    }

    fn repoint(&self, dict: &Dict) {
        self.value.set(dict.entry_of_str(&self.name).unwrap_or(NonNull::from(&*ABSENT)));
    }
}

impl Dict {
    /// `name` is interned.
    pub fn global_cell(&self, name: &Str) -> &GlobalCell {
        self.header.set(flag::WATCHED);
        let mut cells = CELLS.borrow_mut();
        let cell = cells.entry(self.address()).or_default().entry(name.address()).or_insert_with(|| {
            let value = Cell::new(NonNull::from(&*ABSENT));
            let cell = Box::new(GlobalCell { value, is_variable: Cell::new(false), name: name.to_ref() });
            cell.repoint(self);
            cell
        });
        // SAFETY: the box is not dropped until the dict is.
        unsafe { NonNull::from(&**cell).as_ref() }
    }
}

/// The key was added, removed or given another value.
#[cold]
pub(super) fn rebound(dict: &Dict, key: &V) {
    let Some(name) = key.downcast::<Str>().and_then(Str::find_interned) else { return };
    let cells = CELLS.borrow();
    let Some(cell) = cells.get(&dict.address()).and_then(|cells| cells.get(&name.address())) else { return };
    let was_bound = cell.value.get() != NonNull::from(&*ABSENT);
    cell.repoint(dict);
    let assumption = (!cell.is_variable()).then(|| Assumption::Global(std::ptr::from_ref(&**cell) as usize));
    cell.is_variable.set(cell.is_variable() || was_bound);
    drop(cells);
    assumption.into_iter().for_each(assumptions::invalidate);
}

#[cold]
pub(super) fn moved(dict: &Dict) {
    CELLS
        .borrow()
        .get(&dict.address())
        .into_iter()
        .flat_map(|cells| cells.values())
        .for_each(|cell| cell.repoint(dict));
}

pub(super) fn trace(dict: &Dict, visit: &mut Visitor<'_>) {
    CELLS
        .borrow()
        .get(&dict.address())
        .into_iter()
        .flat_map(|cells| cells.values())
        .for_each(|cell| cell.name.trace(visit));
}

#[cold]
pub(super) fn forget(dict: &Dict) {
    CELLS.borrow_mut().remove(&dict.address());
}
