//! Constant-time indexing of text that is not ASCII, through a table of every 32nd code point's offset.

use std::cell::RefCell;

use brevi_text::utf8::is_continuation;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Str, count_code_points};
use crate::heap::flag;
use crate::{Locked, Object};

const STRIDE: usize = 32;

/// By the string's address. A table reaches only as far as it has been needed, so appending leaves it valid.
static TABLES: Locked<RefCell<FxHashMap<usize, Vec<usize>>>> =
    Locked::new(RefCell::new(FxHashMap::with_hasher(FxBuildHasher)));

/// The offset `count` code points after `offset`.
fn advance(bytes: &[u8], offset: usize, count: usize) -> usize {
    (offset..bytes.len()).filter(|&at| !is_continuation(bytes[at])).nth(count).unwrap_or(bytes.len())
}

/// Extends the string's table until `is_enough` accepts it, and reads it.
fn with_table<T>(text: &Str, is_enough: impl Fn(&[usize]) -> bool, read: impl FnOnce(&[usize]) -> T) -> T {
    text.header.set(flag::INDEXED);
    let mut tables = TABLES.borrow_mut();
    let table = tables.entry(text.address()).or_insert_with(|| vec![0]);
    while !is_enough(table) && table.len() * STRIDE <= text.len() {
        table.push(advance(text.bytes(), table[table.len() - 1], STRIDE));
    }
    read(table)
}

pub(super) fn offset(text: &Str, index: usize) -> usize {
    let (bytes, from_end) = (text.bytes(), text.len() - index);
    if from_end < STRIDE && from_end < index {
        let starts = (0..=bytes.len()).rev().filter(|&at| bytes.get(at).is_none_or(|&byte| !is_continuation(byte)));
        return { starts }.nth(from_end).unwrap_or(0);
    }
    let block = index / STRIDE;
    let start = if block == 0 { 0 } else { with_table(text, |table| table.len() > block, |table| table[block]) };
    advance(bytes, start, index % STRIDE)
}

pub(super) fn index_at(text: &Str, offset: usize) -> usize {
    let (block, start) = if offset < 4 * STRIDE {
        (0, 0)
    } else {
        let last_before = |table: &[usize]| {
            let block = table.partition_point(|&start| start <= offset) - 1;
            (block, table[block])
        };
        with_table(text, |table| table[table.len() - 1] >= offset, last_before)
    };
    block * STRIDE + count_code_points(&text.bytes()[start..offset])
}

pub(super) fn forget(text: &Str) {
    TABLES.borrow_mut().remove(&text.address());
}
