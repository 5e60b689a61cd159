//! A hash map that forgets what a scope added, for walks of the dominator tree.

use std::hash::Hash;

use rustc_hash::FxHashMap;

pub(super) struct ScopedMap<K, V> {
    /// Each value with the depth and the serial number of its scope. It is stale once that scope has closed.
    entries: FxHashMap<K, (V, u32, u32)>,
    open_scopes: Vec<u32>,
    scopes_made: u32,
}

impl<K: Hash + Eq, V: Copy> ScopedMap<K, V> {
    pub fn new() -> Self {
        Self { entries: FxHashMap::default(), open_scopes: vec![0], scopes_made: 0 }
    }

    pub fn enter(&mut self) {
        self.scopes_made += 1;
        self.open_scopes.push(self.scopes_made);
    }

    pub fn leave(&mut self) {
        self.open_scopes.pop();
    }

    pub fn get(&self, key: &K) -> Option<V> {
        let &(value, depth, scope) = self.entries.get(key)?;
        (self.open_scopes.get(depth as usize) == Some(&scope)).then_some(value)
    }

    /// Does nothing if the key is already present.
    pub fn insert(&mut self, key: K, value: V) {
        if self.get(&key).is_none() {
            let depth = self.open_scopes.len() - 1;
            self.entries.insert(key, (value, depth as u32, self.open_scopes[depth]));
        }
    }
}
