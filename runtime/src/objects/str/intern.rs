//! The table that makes equal names one object. It does not keep them alive.

use std::cell::RefCell;
use std::ptr::NonNull;

use hashbrown::HashTable;

use super::Str;
use crate::heap::flag;
use crate::{Locked, Object, Ref, ops};

static TABLE: Locked<RefCell<HashTable<NonNull<Str>>>> = Locked::new(RefCell::new(HashTable::new()));

fn text(entry: &NonNull<Str>) -> &Str {
    // SAFETY: a string leaves the table when it is dropped.
    unsafe { entry.as_ref() }
}

fn find(hash: i64, bytes: &[u8]) -> Option<Ref<Str>> {
    TABLE.borrow().find(hash as u64, |entry| text(entry).bytes() == bytes).map(|entry| text(entry).to_ref())
}

/// The table has no equal string.
pub(super) fn adopt(new: Ref<Str>) -> Ref<Str> {
    new.header.set(flag::INTERNED);
    TABLE.borrow_mut().insert_unique(new.hash() as u64, NonNull::from(&*new), |entry| text(entry).hash() as u64);
    new
}

pub(super) fn forget(dying: &Str) {
    if let Ok(entry) = TABLE.borrow_mut().find_entry(dying.hash() as u64, |&entry| entry == NonNull::from(dying)) {
        entry.remove();
    }
}

impl Str {
    pub fn intern(text: &str) -> Ref<Str> {
        Str::intern_bytes(text.as_bytes())
    }

    pub fn intern_bytes(bytes: &[u8]) -> Ref<Str> {
        if bytes.len() < 2 {
            return Str::from_bytes(bytes);
        }
        let hash = ops::hash_text(bytes, bytes.is_ascii());
        find(hash, bytes).unwrap_or_else(|| {
            let new = Str::from_bytes(bytes);
            new.hash.set(hash);
            adopt(new)
        })
    }

    /// The one interned string with this text.
    #[inline]
    pub fn interned(&self) -> Ref<Str> {
        if self.header.has(flag::INTERNED) {
            return self.to_ref();
        }
        self.find_interned()
            .unwrap_or_else(|| if self.is_exact() { adopt(self.to_ref()) } else { Str::intern_bytes(self.bytes()) })
    }

    pub(crate) fn find_interned(&self) -> Option<Ref<Str>> {
        find(self.hash(), self.bytes())
    }
}
