//! Finding and copying runs of bytes. Most are short, so setting up costs more than the work: those are done inline.

use memchr::memmem;

/// Below this, a plain loop beats a vectorised search's set-up.
const SHORT: usize = 16;
/// Below this, trying each place where the first byte occurs beats building a searcher.
const WORTH_A_SEARCHER: usize = 96;

#[inline]
pub fn find_byte(haystack: &[u8], wanted: u8) -> Option<usize> {
    if haystack.len() < SHORT {
        haystack.iter().position(|&byte| byte == wanted)
    } else {
        memchr::memchr(wanted, haystack)
    }
}

#[inline]
pub fn find(haystack: &[u8], needle: &[u8]) -> Option<usize> {
    match *needle {
        [] => Some(0),
        [byte] => find_byte(haystack, byte),
        [first, ..] if haystack.len() < WORTH_A_SEARCHER => {
            let (starts, mut at) = (&haystack[..haystack.len().checked_sub(needle.len() - 1)?], 0);
            loop {
                at += find_byte(&starts[at..], first)?;
                if starts_with(&haystack[at..], needle) {
                    return Some(at);
                }
                at += 1;
            }
        }
        _ => memmem::find(haystack, needle),
    }
}

#[inline]
pub fn rfind(haystack: &[u8], needle: &[u8]) -> Option<usize> {
    if let [byte] = *needle { memchr::memrchr(byte, haystack) } else { memmem::rfind(haystack, needle) }
}

/// Visits the first `limit` places where `needle`, which is not empty, occurs without overlap.
#[inline]
pub fn for_each_match(haystack: &[u8], needle: &[u8], limit: usize, mut visit: impl FnMut(usize)) {
    let searcher = (needle.len() > 1 && haystack.len() >= WORTH_A_SEARCHER).then(|| memmem::Finder::new(needle));
    let mut at = 0;
    for _ in 0..limit {
        let rest = &haystack[at..];
        let Some(found) = searcher.as_ref().map_or_else(|| find(rest, needle), |searcher| searcher.find(rest)) else {
            break;
        };
        visit(at + found);
        at += found + needle.len();
    }
}

/// How often `needle`, which is not empty, occurs without overlap.
#[inline]
pub fn count(haystack: &[u8], needle: &[u8]) -> usize {
    if let [byte] = *needle {
        return memchr::memchr_iter(byte, haystack).count();
    }
    let mut count = 0;
    for_each_match(haystack, needle, usize::MAX, |_| count += 1);
    count
}

#[inline(always)]
pub fn starts_with(text: &[u8], prefix: &[u8]) -> bool {
    text.get(..prefix.len()).is_some_and(|start| equal(start, prefix))
}

#[inline(always)]
pub fn ends_with(text: &[u8], suffix: &[u8]) -> bool {
    text.len().checked_sub(suffix.len()).is_some_and(|start| equal(&text[start..], suffix))
}

/// `left == right`, with no call for short slices.
#[inline(always)]
pub fn equal(left: &[u8], right: &[u8]) -> bool {
    #[inline(always)]
    fn ends_equal<const N: usize>(left: &[u8], right: &[u8]) -> bool {
        left.first_chunk::<N>() == right.first_chunk() && left.last_chunk::<N>() == right.last_chunk()
    }
    left.len() == right.len()
        && match left.len() {
            0 => true,
            len @ 1..4 => left[0] == right[0] && left[len / 2] == right[len / 2] && left[len - 1] == right[len - 1],
            4..8 => ends_equal::<4>(left, right),
            8..=16 => ends_equal::<8>(left, right),
            _ => left == right,
        }
}

/// `target.copy_from_slice(source)`, with no call for short slices.
#[inline(always)]
pub fn copy(target: &mut [u8], source: &[u8]) {
    #[inline(always)]
    fn copy_ends<const N: usize>(target: &mut [u8], source: &[u8]) {
        let last = source.len() - N;
        target[..N].copy_from_slice(&source[..N]);
        target[last..][..N].copy_from_slice(&source[last..][..N]);
    }
    assert!(target.len() == source.len());
    match source.len() {
        0 => {}
        len @ 1..4 => (target[0], target[len / 2], target[len - 1]) = (source[0], source[len / 2], source[len - 1]),
        4..8 => copy_ends::<4>(target, source),
        8..=16 => copy_ends::<8>(target, source),
        _ => target.copy_from_slice(source),
    }
}

/// Copies `source` to the front of `rest`, and moves past it.
#[inline(always)]
pub fn put(rest: &mut &mut [u8], source: &[u8]) {
    copy(rest.split_off_mut(..source.len()).expect("the caller measured its output"), source);
}

/// Fills `target`, whose length is a multiple of `pattern`'s, with copies of it.
pub fn fill(target: &mut [u8], pattern: &[u8]) {
    if let [byte] = *pattern {
        target.fill(byte);
    } else if !target.is_empty() {
        let mut filled = pattern.len();
        copy(&mut target[..filled], pattern);
        while filled < target.len() {
            let more = filled.min(target.len() - filled);
            target.copy_within(..more, filled);
            filled += more;
        }
    }
}
