//! Keeps a thread from using a module that another is still running, unless waiting would deadlock.

use std::cell::RefCell;

use brevi_runtime::{Locked, Str};

use crate::threads;

type Name = Box<[u8]>;

/// Each module that is being run, with its thread.
static LOADING: Locked<RefCell<Vec<(Name, u64)>>> = Locked::new(RefCell::new(Vec::new()));
/// Each module that a thread is waiting for, with that thread.
static AWAITED: Locked<RefCell<Vec<(Name, u64)>>> = Locked::new(RefCell::new(Vec::new()));

pub struct Loading((Name, u64));

impl Loading {
    pub fn start(name: &Str) -> Loading {
        let entry = (name.bytes().into(), threads::ident());
        LOADING.borrow_mut().push(entry.clone());
        Loading(entry)
    }
}

impl Drop for Loading {
    fn drop(&mut self) {
        let mut loading = LOADING.borrow_mut();
        loading.iter().rposition(|entry| *entry == self.0).map(|index| loading.remove(index));
    }
}

pub fn wait_for(name: &Str) {
    let me = threads::ident();
    while is_worth_waiting(name.bytes(), me) {
        AWAITED.borrow_mut().push((name.bytes().into(), me));
        threads::pause();
        AWAITED.borrow_mut().retain(|(_, thread)| *thread != me);
    }
}

/// Whether a thread that is not waiting for `me`, even through others, is running the module.
fn is_worth_waiting(name: &[u8], me: u64) -> bool {
    let (loading, awaited) = (LOADING.borrow(), AWAITED.borrow());
    let loader = |name: &[u8]| loading.iter().find(|(loaded, _)| **loaded == *name).map(|&(_, thread)| thread);
    let blocker = |thread: &u64| awaited.iter().find(|(_, waiter)| waiter == thread).and_then(|(name, _)| loader(name));
    loader(name).is_some()
        && std::iter::successors(loader(name), blocker).take(awaited.len() + 1).all(|thread| thread != me)
}

/// In the child of a `fork`.
pub fn forget_other_threads() {
    LOADING.borrow_mut().retain(|(_, thread)| *thread == threads::ident());
    AWAITED.borrow_mut().clear();
}
