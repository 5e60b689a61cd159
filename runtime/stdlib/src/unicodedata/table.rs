//! The tables that `generate.py` writes. Each is unpacked on first use, so it costs nothing before.

use std::sync::OnceLock;

pub struct Table<T> {
    packed: &'static [u8],
    parse: fn(&'static str) -> T,
    /// The first code point of each run, and what holds for it.
    runs: OnceLock<(Vec<u32>, Vec<T>)>,
}

impl<T> Table<T> {
    pub const fn new(packed: &'static [u8], parse: fn(&'static str) -> T) -> Table<T> {
        Table { packed, parse, runs: OnceLock::new() }
    }

    pub fn get(&self, c: u32) -> &T {
        let (starts, values) = self.runs.get_or_init(|| self.unpack().expect("the table is well formed"));
        &values[starts.partition_point(|&start| start <= c) - 1]
    }

    fn unpack(&self) -> Option<(Vec<u32>, Vec<T>)> {
        let text = String::from_utf8(crate::zlib::inflate(self.packed).ok()?).ok()?.leak();
        let run = |line: &'static str| {
            let (start, description) = line.split_once(';')?;
            Some((u32::from_str_radix(start, 16).ok()?, (self.parse)(description)))
        };
        text.lines().map(run).collect()
    }
}

pub struct Properties {
    pub category: &'static str,
    pub bidirectional: &'static str,
    pub width: &'static str,
    pub combining: u8,
    pub is_mirrored: bool,
    pub decimal: Option<u8>,
    pub digit: Option<u8>,
    pub numeric: Option<f64>,
}

impl Properties {
    pub fn parse(description: &'static str) -> Properties {
        let mut fields = description.split(';');
        let mut next = || fields.next().unwrap_or_default();
        Properties {
            category: next(),
            bidirectional: next(),
            width: next(),
            combining: next().parse().unwrap_or_default(),
            is_mirrored: next() == "1",
            decimal: next().parse().ok(),
            digit: next().parse().ok(),
            numeric: next().parse().ok(),
        }
    }
}
