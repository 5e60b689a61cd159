//! The one registry of what compiled code takes for granted. No code is ever patched: breaking an assumption stops
//! the code being entered, and marks its activations, which look after every call that can run Python.

use std::cell::RefCell;
use std::rc::{Rc, Weak};

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::group::Compiled;
use crate::Locked;

/// Each holds the address of its subject, which the code that makes the assumption keeps alive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Assumption {
    /// Neither the class nor an ancestor changes.
    Class(usize),
    /// The class gets no subclass.
    Childless(usize),
    /// The global's cell keeps its value, or stays empty.
    Global(usize),
    /// The function keeps its code and positional defaults.
    Function(usize),
}

static DEPENDENTS: Locked<RefCell<FxHashMap<Assumption, Vec<Weak<Compiled>>>>> =
    Locked::new(RefCell::new(FxHashMap::with_hasher(FxBuildHasher)));

pub(super) fn register(assumption: Assumption, dependent: &Rc<Compiled>) {
    let mut registry = DEPENDENTS.borrow_mut();
    let dependents = registry.entry(assumption).or_default();
    if dependents.len() == dependents.capacity() {
        dependents.retain(|known| known.upgrade().is_some_and(|known| known.is_valid.get()));
    }
    dependents.push(Rc::downgrade(dependent));
}

pub(crate) fn invalidate(assumption: Assumption) {
    let Some(dependents) = DEPENDENTS.borrow_mut().remove(&assumption) else { return };
    let dependents: Vec<_> = dependents.iter().filter_map(Weak::upgrade).collect();
    dependents.iter().for_each(|dependent| dependent.invalidate());
    let unused: Vec<_> = dependents.iter().map(|dependent| dependent.links_if_unused()).collect();
    drop(dependents);
    drop(unused);
}
