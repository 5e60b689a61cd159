//! The `str` methods that change or test case, with full mappings.

use unicode_case_mapping::{to_lowercase, to_titlecase, to_uppercase};

use crate::unicode;
use crate::utf8::{self, code_points};

pub fn lower(text: &[u8], out: &mut Vec<u8>) {
    if text.is_ascii() {
        return out.extend(text.iter().map(u8::to_ascii_lowercase));
    }
    out.reserve(text.len());
    for (at, c) in indexed(text) {
        push_lower(text, at, c, out);
    }
}

pub fn upper(text: &[u8], out: &mut Vec<u8>) {
    if text.is_ascii() {
        return out.extend(text.iter().map(u8::to_ascii_uppercase));
    }
    code_points(text).for_each(|c| push_upper(c, out));
}

pub fn casefold(text: &[u8], out: &mut Vec<u8>) {
    if text.is_ascii() {
        return lower(text, out);
    }
    for c in code_points(text) {
        match c {
            ..0x80 => out.push((c as u8).to_ascii_lowercase()),
            // Dotless i folds only under Turkic rules.
            0x131 => utf8::push(c, out),
            // Cherokee folds to its capitals, which were encoded first.
            0x13A0..=0x13FD | 0xAB70..=0xABBF => push_upper(c, out),
            // Common letters that simply fold to their lower case.
            0xC0..=0xDE | 0xE0..=0x130 | 0x391..=0x3AF | 0x400..=0x52F => push_mapped(c, to_lowercase, out),
            _ => each_mapped(c, to_lowercase, |c| each_mapped(c, to_uppercase, |c| push_mapped(c, to_lowercase, out))),
        }
    }
}

pub fn swapcase(text: &[u8], out: &mut Vec<u8>) {
    out.reserve(text.len());
    for (at, c) in indexed(text) {
        if unicode::is_upper(c) {
            push_lower(text, at, c, out);
        } else if unicode::is_lower(c) {
            push_upper(c, out);
        } else {
            utf8::push(c, out);
        }
    }
}

pub fn title(text: &[u8], out: &mut Vec<u8>) {
    out.reserve(text.len());
    let mut in_word = false;
    for (at, c) in indexed(text) {
        if in_word {
            push_lower(text, at, c, out)
        } else {
            push_title(c, out)
        }
        in_word = unicode::is_cased(c);
    }
}

pub fn capitalize(text: &[u8], out: &mut Vec<u8>) {
    out.reserve(text.len());
    for (at, c) in indexed(text) {
        if at > 0 { push_lower(text, at, c, out) } else { push_title(c, out) }
    }
}

/// `str.islower`.
pub fn is_lower(text: &[u8]) -> bool {
    code_points(text).all(|c| !unicode::is_upper(c) && !unicode::is_title(c))
        && code_points(text).any(unicode::is_lower)
}

/// `str.isupper`.
pub fn is_upper(text: &[u8]) -> bool {
    code_points(text).all(|c| !unicode::is_lower(c) && !unicode::is_title(c))
        && code_points(text).any(unicode::is_upper)
}

/// `str.istitle`.
pub fn is_title(text: &[u8]) -> bool {
    let (mut in_word, mut any_word) = (false, false);
    for c in code_points(text) {
        let cased = unicode::is_cased(c);
        if cased && unicode::is_lower(c) != in_word {
            return false;
        }
        in_word = cased;
        any_word |= cased;
    }
    any_word
}

/// The first code point of the lower case of `c`, which is what regular expressions compare.
pub fn first_lower(c: u32) -> u32 {
    mapped(c, to_lowercase)[0]
}

/// The first code point of the upper case of `c`.
pub fn first_upper(c: u32) -> u32 {
    mapped(c, to_uppercase)[0]
}

fn indexed(text: &[u8]) -> impl Iterator<Item = (usize, u32)> {
    let mut rest = code_points(text);
    std::iter::from_fn(move || Some((text.len() - rest.as_bytes().len(), rest.next()?)))
}

/// Looks `c` up in a table whose rows are padded with zeros, and all zero where nothing changes.
#[inline(always)]
fn mapped<const N: usize>(c: u32, table: impl Fn(char) -> [u32; N]) -> [u32; N] {
    let mut row = char::from_u32(c).map_or([0; N], table);
    if row[0] == 0 {
        row[0] = c;
    }
    row
}

#[inline(always)]
fn each_mapped<const N: usize>(c: u32, table: impl Fn(char) -> [u32; N], mut visit: impl FnMut(u32)) {
    let row = mapped(c, table);
    visit(row[0]);
    row[1..].iter().copied().take_while(|&c| c != 0).for_each(visit);
}

#[inline(always)]
fn push_mapped<const N: usize>(c: u32, table: impl Fn(char) -> [u32; N], out: &mut Vec<u8>) {
    each_mapped(c, table, |c| utf8::push(c, out));
}

#[inline(always)]
fn push_lower(text: &[u8], at: usize, c: u32, out: &mut Vec<u8>) {
    const SIGMA: u32 = 'Σ' as u32;
    match c {
        ..0x80 => out.push((c as u8).to_ascii_lowercase()),
        SIGMA if ends_word(text, at) => utf8::push('ς' as u32, out),
        _ => push_mapped(c, to_lowercase, out),
    }
}

#[cold]
fn ends_word(text: &[u8], at: usize) -> bool {
    reaches_cased(code_points(&text[..at]).rev()) && !reaches_cased(code_points(&text[at..]).skip(1))
}

fn reaches_cased(mut neighbours: impl Iterator<Item = u32>) -> bool {
    neighbours.find(|&c| !unicode::is_case_ignorable(c)).is_some_and(unicode::is_cased)
}

#[inline(always)]
fn push_upper(c: u32, out: &mut Vec<u8>) {
    match c {
        ..0x80 => out.push((c as u8).to_ascii_uppercase()),
        _ => push_mapped(c, to_uppercase, out),
    }
}

#[inline(always)]
fn push_title(c: u32, out: &mut Vec<u8>) {
    if c < 0x80 { push_upper(c, out) } else { push_mapped(c, to_titlecase, out) }
}
