//! Code points in text. Positions are byte offsets, and lie on code point boundaries.

pub const MAX_CODE_POINT: u32 = 0x10_FFFF;

#[inline]
pub fn is_continuation(byte: u8) -> bool {
    byte & 0xC0 == 0x80
}

#[inline]
pub fn is_surrogate(c: u32) -> bool {
    (0xD800..0xE000).contains(&c)
}

/// Whether `text` holds a surrogate, and so is not valid UTF-8.
pub fn has_surrogates(text: &[u8]) -> bool {
    memchr::memchr_iter(0xED, text).any(|at| text[at + 1] >= 0xA0)
}

/// The length of the code point that starts with `lead`.
#[inline]
pub fn width(lead: u8) -> usize {
    if lead < 0x80 { 1 } else { lead.leading_ones() as usize }
}

/// The code point that starts at `at`, and its length.
#[inline(always)]
pub fn decode(text: &[u8], at: usize) -> (u32, usize) {
    let lead = u32::from(text[at]);
    let tail = |index: usize| u32::from(text[at + index] & 0x3F);
    match lead {
        ..0x80 => (lead, 1),
        0x80..0xE0 => ((lead & 0x1F) << 6 | tail(1), 2),
        0xE0..0xF0 => ((lead & 0x0F) << 12 | tail(1) << 6 | tail(2), 3),
        _ => ((lead & 0x07) << 18 | tail(1) << 12 | tail(2) << 6 | tail(3), 4),
    }
}

/// Where the code point that ends at `at` starts.
#[inline]
pub fn previous(text: &[u8], mut at: usize) -> usize {
    at -= 1;
    while is_continuation(text[at]) {
        at -= 1;
    }
    at
}

#[inline(always)]
pub fn encode(c: u32, buffer: &mut [u8; 4]) -> &[u8] {
    let tail = |shift: u32| 0x80 | (c >> shift) as u8 & 0x3F;
    let length;
    (*buffer, length) = match c {
        ..0x80 => ([c as u8, 0, 0, 0], 1),
        0x80..0x800 => ([0xC0 | (c >> 6) as u8, tail(0), 0, 0], 2),
        0x800..0x1_0000 => ([0xE0 | (c >> 12) as u8, tail(6), tail(0), 0], 3),
        _ => ([0xF0 | (c >> 18) as u8, tail(12), tail(6), tail(0)], 4),
    };
    &buffer[..length]
}

#[inline(always)]
pub fn push(c: u32, out: &mut Vec<u8>) {
    // Copies of a fixed length need no call to `memcpy`.
    match *encode(c, &mut [0; 4]) {
        [only] => out.push(only),
        [lead, last] => out.extend_from_slice(&[lead, last]),
        [lead, middle, last] => out.extend_from_slice(&[lead, middle, last]),
        ref longest => out.extend_from_slice(longest),
    }
}

/// The number of code points.
#[inline]
pub fn count(text: &[u8]) -> usize {
    // Sums that fit in a byte vectorise well.
    let starts = |chunk: &[u8]| chunk.iter().map(|&byte| u8::from(!is_continuation(byte))).sum::<u8>();
    text.chunks(192).map(|chunk| usize::from(starts(chunk))).sum()
}

/// Where code point number `index` starts, or the length of `text` if it has too few.
pub fn offset(text: &[u8], mut index: usize) -> usize {
    let mut at = 0;
    // The next `index` bytes cannot hold more than `index` starts, so they can be counted in bulk.
    while index > 0 && at < text.len() {
        let end = at.saturating_add(index).min(text.len());
        index -= count(&text[at..end]);
        at = end;
    }
    at + text[at..].iter().take_while(|&&byte| is_continuation(byte)).count()
}

#[inline]
pub fn code_points(text: &[u8]) -> CodePoints<'_> {
    CodePoints(text)
}

#[derive(Clone, Debug)]
pub struct CodePoints<'a>(&'a [u8]);

impl<'a> CodePoints<'a> {
    /// The text not yet visited from either end.
    #[inline]
    pub fn as_bytes(&self) -> &'a [u8] {
        self.0
    }
}

impl Iterator for CodePoints<'_> {
    type Item = u32;

    #[inline(always)]
    fn next(&mut self) -> Option<u32> {
        self.0.first()?;
        let (c, length) = decode(self.0, 0);
        self.0 = &self.0[length..];
        Some(c)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.0.len().div_ceil(4), Some(self.0.len()))
    }
}

impl DoubleEndedIterator for CodePoints<'_> {
    #[inline]
    fn next_back(&mut self) -> Option<u32> {
        self.0.first()?;
        let (rest, last) = self.0.split_at(previous(self.0, self.0.len()));
        self.0 = rest;
        Some(decode(last, 0).0)
    }
}
