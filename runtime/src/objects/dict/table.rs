//! The hash table of a dict: entries in insertion order, and a sparse index over them.
//!
//! ```text
//! | index: u32 × (mask + 1) | entries: (hash, key, value) × capacity |
//! ```
//!
//! An index word is 0 if it is empty and `VACATED` if its entry was removed. Otherwise its low bits are the entry's
//! position plus one, and the bits above the mask come from the hash, so a miss rarely touches an entry.

use std::alloc::Layout;
use std::ptr::NonNull;

use crate::V;

const VACATED: u32 = u32::MAX;
const SMALLEST: usize = 8;

/// A removed entry has the unbound marker for its key and value. If the very first has been removed, its hash is a
/// position before which there is no live entry.
#[repr(C)]
pub struct Entry {
    pub hash: i64,
    pub key: V,
    pub value: V,
}

const REMOVED: Entry = Entry { hash: 0, key: V::UNBOUND, value: V::UNBOUND };

pub struct Table {
    index: NonNull<u32>,
    entries: NonNull<Entry>,
    mask: u32,
    /// How many more entries fit.
    room: u32,
    /// How many entries are initialised, removed ones included.
    filled: u32,
    len: u32,
}

/// The slots that a hash visits, in CPython's order, which keeps nearby ints in nearby slots.
pub struct Probe {
    slot: usize,
    perturbation: u64,
    tag: u32,
}

impl Probe {
    #[inline(always)]
    fn advance(&mut self) {
        self.perturbation >>= 5;
        self.slot = self.slot.wrapping_mul(5).wrapping_add(1).wrapping_add(self.perturbation as usize);
    }
}

impl Table {
    pub const LEN_OFFSET: usize = std::mem::offset_of!(Table, len);

    #[inline(always)]
    pub const fn new() -> Table {
        static EMPTY_INDEX: u32 = 0;
        Table {
            index: NonNull::from_ref(&EMPTY_INDEX),
            entries: NonNull::dangling(),
            mask: 0,
            room: 0,
            filled: 0,
            len: 0,
        }
    }

    #[inline]
    pub fn with_capacity(entries: usize) -> Table {
        if entries == 0 {
            return Table::new();
        }
        let slots = (entries * 3).div_ceil(2).next_power_of_two().max(SMALLEST);
        let mask = u32::try_from(slots - 1).unwrap_or_else(|_| crate::vm().fatal("MemoryError: a dict is too large"));
        let layout = Table::layout(slots);
        // SAFETY: the layout is not empty, and starts with the index.
        unsafe {
            let index = NonNull::new(std::alloc::alloc(layout))
                .unwrap_or_else(|| crate::vm().fatal("MemoryError"))
                .cast::<u32>();
            if slots == SMALLEST {
                index.write_bytes(0, SMALLEST)
            } else {
                index.write_bytes(0, slots)
            }
            Table { index, entries: index.add(slots).cast(), mask, room: (slots * 2 / 3) as u32, filled: 0, len: 0 }
        }
    }

    #[inline(always)]
    fn layout(slots: usize) -> Layout {
        let size = slots * size_of::<u32>() + slots * 2 / 3 * size_of::<Entry>();
        // SAFETY: there are at most 2^32 slots, so the size is far from overflowing.
        unsafe { Layout::from_size_align_unchecked(size, align_of::<Entry>()) }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len as usize
    }

    #[inline(always)]
    pub fn room(&self) -> usize {
        self.room as usize
    }

    /// Changes whenever the entries move.
    #[inline(always)]
    pub fn generation(&self) -> (usize, u32) {
        (self.index.as_ptr() as usize, self.mask)
    }

    #[inline(always)]
    pub fn entries(&self) -> &[Entry] {
        // SAFETY: the first `filled` entries are initialised.
        unsafe { std::slice::from_raw_parts(self.entries.as_ptr(), self.filled as usize) }
    }

    #[inline(always)]
    pub fn entry_mut(&mut self, position: usize) -> &mut Entry {
        assert!(position < self.filled as usize);
        // SAFETY: just checked.
        unsafe { self.entries.add(position).as_mut() }
    }

    #[inline(always)]
    pub fn probe(&self, hash: i64) -> Probe {
        let tag = ((hash as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32) as u32 & !self.mask;
        Probe { slot: hash as usize, perturbation: hash as u64, tag }
    }

    #[inline(always)]
    fn word(&self, probe: &Probe) -> NonNull<u32> {
        // SAFETY: the index has `mask + 1` words.
        unsafe { self.index.add(probe.slot & self.mask as usize) }
    }

    /// The next entry on the probe's path that could have its hash, with its position.
    #[inline(always)]
    pub fn candidate(&self, probe: &mut Probe) -> Option<(usize, &Entry)> {
        loop {
            // SAFETY: the index is initialised.
            let word = unsafe { self.word(probe).read() };
            if word == 0 {
                return None;
            }
            probe.advance();
            if word & !self.mask == probe.tag && word != VACATED {
                let position = (word & self.mask) as usize - 1;
                // SAFETY: the index refers only to live entries.
                return Some((position, unsafe { self.entries.add(position).as_ref() }));
            }
        }
    }

    /// Adds an entry whose key is not in the table. There must be room.
    #[inline(always)]
    pub fn push(&mut self, entry: Entry) {
        assert!(self.room > 0);
        let mut probe = self.probe(entry.hash);
        // SAFETY: with room left, the table is allocated, and has a free slot and a free entry.
        unsafe {
            while !matches!(self.word(&probe).read(), 0 | VACATED) {
                probe.advance();
            }
            self.word(&probe).write(probe.tag | (self.filled + 1));
            self.entries.add(self.filled as usize).write(entry);
        }
        self.filled += 1;
        self.len += 1;
        self.room -= 1;
    }

    /// The bytes allocated.
    pub fn size(&self) -> usize {
        if self.mask == 0 { 0 } else { Table::layout(self.mask as usize + 1).size() }
    }

    /// Replaces a live entry's word in the index with what `new` makes of its tag.
    #[inline]
    fn reindex(&mut self, position: usize, new: impl FnOnce(u32) -> u32) {
        let mut probe = self.probe(self.entries()[position].hash);
        // SAFETY: a live entry's word is on its hash's path.
        unsafe {
            while self.word(&probe).read() != probe.tag | (position as u32 + 1) {
                probe.advance();
            }
            self.word(&probe).write(new(probe.tag));
        }
    }

    /// Takes out a live entry.
    pub fn remove(&mut self, position: usize) -> Entry {
        self.reindex(position, |_| VACATED);
        self.len -= 1;
        std::mem::replace(self.entry_mut(position), REMOVED)
    }

    #[inline]
    pub fn first_position(&mut self) -> usize {
        let entries = self.entries();
        let Some(hint) = entries.first().filter(|first| first.key.is_unbound()).map(|first| first.hash) else {
            return 0;
        };
        let first = (hint as usize..entries.len()).find(|&at| !entries[at].key.is_unbound()).unwrap_or(entries.len());
        self.entry_mut(0).hash = first as i64;
        first
    }

    /// Moves a live entry in front of all the others.
    pub fn move_to_front(&mut self, mut position: usize) {
        if self.first_position() == 0 {
            let gap = self.len() / 2 + 1;
            position = gap + self.entries()[..position].iter().filter(|entry| !entry.key.is_unbound()).count();
            self.rebuild(2 * self.len() + gap, gap);
        }
        let front = self.first_position() - 1;
        self.entry_mut(0).hash = front as i64;
        self.reindex(position, |tag| tag | (front as u32 + 1));
        *self.entry_mut(front) = std::mem::replace(self.entry_mut(position), REMOVED);
    }

    /// Takes out the last live entry, and forgets the removed ones after it so that doing so again is quick.
    pub fn pop(&mut self) -> Option<Entry> {
        let position = self.entries().iter().rposition(|entry| !entry.key.is_unbound())?;
        let entry = self.remove(position);
        self.filled = position as u32;
        Some(entry)
    }

    /// Moves the live entries to a new table with room for `capacity`.
    pub fn resize(&mut self, capacity: usize) {
        self.rebuild(capacity, 0);
    }

    /// As `resize`, with `gap` removed entries in front.
    #[inline(never)]
    fn rebuild(&mut self, capacity: usize, gap: usize) {
        let mut old = std::mem::replace(self, Table::with_capacity(capacity));
        assert!(gap <= self.room());
        // SAFETY: there is room for these entries.
        (0..gap).for_each(|position| unsafe { self.entries.add(position).write(REMOVED) });
        (self.filled, self.room) = (gap as u32, self.room - gap as u32);
        for position in 0..std::mem::take(&mut old.filled) as usize {
            // SAFETY: each entry is read once, and the old table no longer counts it.
            let entry = unsafe { old.entries.add(position).read() };
            if !entry.key.is_unbound() {
                self.push(entry);
            }
        }
    }
}

impl Clone for Table {
    fn clone(&self) -> Table {
        let slots = self.mask as usize + 1;
        let copy_of = |entry: &Entry| Entry { hash: entry.hash, key: entry.key.clone(), value: entry.value.clone() };
        let is_compact = self.len == self.filled && (self.room + self.filled) as usize == slots * 2 / 3;
        let mut copy = Table::with_capacity(self.len());
        if is_compact && copy.mask == self.mask && self.len > 0 {
            // SAFETY: both tables have the same size, and the copy's entries are written before it counts them.
            unsafe {
                copy.index.copy_from_nonoverlapping(self.index, slots);
                self.entries().iter().enumerate().for_each(|(at, entry)| copy.entries.add(at).write(copy_of(entry)));
            }
            (copy.room, copy.filled, copy.len) = (self.room, self.filled, self.len);
        } else {
            self.entries().iter().filter(|entry| !entry.key.is_unbound()).for_each(|entry| copy.push(copy_of(entry)));
        }
        copy
    }
}

impl Drop for Table {
    #[inline]
    fn drop(&mut self) {
        if self.mask != 0 {
            // SAFETY: the table owns its initialised entries, and was allocated with this layout.
            unsafe {
                std::ptr::slice_from_raw_parts_mut(self.entries.as_ptr(), self.filled as usize).drop_in_place();
                std::alloc::dealloc(self.index.as_ptr().cast(), Table::layout(self.mask as usize + 1));
            }
        }
    }
}
