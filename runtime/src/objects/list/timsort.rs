//! Timsort with the powersort merge policy, making the same comparisons in the same order as CPython.
//!
//! That order decides the result when the comparison is not a total order. Whatever the comparison answers or raises,
//! the slice remains a permutation of what it was.

use std::ops::Range;

use crate::R;

/// How many wins in a row it takes, at first, to start galloping.
const MIN_GALLOP: usize = 7;

pub fn sort<T: Copy>(items: &mut [T], is_less: impl FnMut(T, T) -> R<bool>) -> R<()> {
    Sorter { is_less, min_gallop: MIN_GALLOP, spare: Vec::new() }.sort(items)
}

struct Sorter<T, F> {
    is_less: F,
    min_gallop: usize,
    spare: Vec<T>,
}

struct Run {
    range: Range<usize>,
    /// The depth of its boundary with the next run, in the ideal tree of merges.
    power: u32,
}

/// Where a search puts a key among its equals.
#[derive(Clone, Copy)]
enum Side {
    Left,
    Right,
}

fn shortest_run(len: usize) -> usize {
    let shift = (usize::BITS - len.leading_zeros()).saturating_sub(6);
    len.div_ceil(1 << shift)
}

/// The first bit at which the midpoints of two adjacent runs, as fractions of the whole, differ.
fn power(left: &Range<usize>, right: &Range<usize>, len: usize) -> u32 {
    let midpoint = |run: &Range<usize>| ((((run.start + run.end) as u128) << 63) / len as u128) as u64;
    (midpoint(left) ^ midpoint(right)).leading_zeros()
}

impl<T: Copy, F: FnMut(T, T) -> R<bool>> Sorter<T, F> {
    fn sort(&mut self, items: &mut [T]) -> R<()> {
        let (len, shortest) = (items.len(), shortest_run(items.len()));
        let (mut runs, mut start) = (Vec::<Run>::new(), 0);
        while start < len {
            let range = start..start + self.make_run(&mut items[start..], shortest)?;
            if range.len() == len {
                return Ok(());
            }
            if let Some(last) = runs.last() {
                let power = power(&last.range, &range, len);
                while let Some(at) = runs.len().checked_sub(2).filter(|&at| runs[at].power > power) {
                    self.merge_at(items, &mut runs, at)?;
                }
                runs.last_mut().expect("merging leaves a run").power = power;
            }
            start = range.end;
            runs.push(Run { range, power: 0 });
        }
        while let Some(at) = runs.len().checked_sub(2) {
            let is_earlier_shorter = at > 0 && runs[at - 1].range.len() < runs[at + 1].range.len();
            self.merge_at(items, &mut runs, at - usize::from(is_earlier_shorter))?;
        }
        Ok(())
    }

    /// Sorts the natural run at the start, extended by insertion to `shortest` items, and returns its length.
    fn make_run(&mut self, items: &mut [T], shortest: usize) -> R<usize> {
        if items.len() == 1 {
            return Ok(1);
        }
        let (is_descending, mut len) = ((self.is_less)(items[1], items[0])?, 2);
        while len < items.len() && (self.is_less)(items[len], items[len - 1])? == is_descending {
            len += 1;
        }
        if is_descending {
            items[..len].reverse();
        }
        while len < shortest.min(items.len()) {
            let item = items[len];
            let place = self.bisect(item, items, 0..len, Side::Right)?;
            items.copy_within(place..len, place + 1);
            items[place] = item;
            len += 1;
        }
        Ok(len)
    }

    #[inline]
    fn goes_after(&mut self, key: T, item: T, side: Side) -> R<bool> {
        match side {
            Side::Left => (self.is_less)(item, key),
            Side::Right => (self.is_less)(key, item).map(|is_less| !is_less),
        }
    }

    #[inline]
    fn bisect(&mut self, key: T, items: &[T], mut within: Range<usize>, side: Side) -> R<usize> {
        while !within.is_empty() {
            let middle = within.start + within.len() / 2;
            if self.goes_after(key, items[middle], side)? { within.start = middle + 1 } else { within.end = middle }
        }
        Ok(within.start)
    }

    /// Where the key belongs, searching outward from `hint` in doubling steps.
    fn gallop(&mut self, key: T, items: &[T], hint: usize, side: Side) -> R<usize> {
        let is_after = self.goes_after(key, items[hint], side)?;
        let reach = if is_after { items.len() - hint } else { hint + 1 };
        let (mut near, mut far) = (0, 1);
        while far < reach
            && self.goes_after(key, items[if is_after { hint + far } else { hint - far }], side)? == is_after
        {
            (near, far) = (far, 2 * far + 1);
        }
        let far = far.min(reach);
        self.bisect(key, items, if is_after { hint + near + 1..hint + far } else { hint + 1 - far..hint - near }, side)
    }

    fn merge_at(&mut self, items: &mut [T], runs: &mut Vec<Run>, at: usize) -> R<()> {
        let (right, left) = (runs.remove(at + 1).range, runs[at].range.clone());
        runs[at].range.end = right.end;
        // The items at either end that are already in place take no part.
        let start = left.start + self.gallop(items[right.start], &items[left.clone()], 0, Side::Right)?;
        if start == left.end {
            return Ok(());
        }
        let right_len = self.gallop(items[left.end - 1], &items[right.clone()], right.len() - 1, Side::Left)?;
        let (items, middle) = (&mut items[start..right.start + right_len], left.end - start);
        let mut spare = std::mem::take(&mut self.spare);
        spare.clear();
        let outcome = if right_len == 0 {
            Ok(())
        } else if middle <= right_len {
            spare.extend_from_slice(&items[..middle]);
            let mut merge = Forward { items, left: &spare, right: middle };
            let outcome = self.merge(&mut merge);
            merge.finish(outcome.is_ok());
            outcome
        } else {
            spare.extend_from_slice(&items[middle..]);
            let mut merge = Backward { items, left: middle, right: &spare };
            let outcome = self.merge(&mut merge);
            merge.finish(outcome.is_ok());
            outcome
        };
        self.spare = spare;
        outcome
    }

    /// Takes items one at a time until one run keeps winning, then in strides for as long as that pays.
    fn merge<M: Merge<T>>(&mut self, merge: &mut M) -> R<()> {
        merge.take(M::FIRST, 1);
        while !merge.is_decided() {
            let (mut winner, mut wins) = (M::FIRST as u8, 0);
            while wins < self.min_gallop {
                let (left, right) = (merge.next(Side::Left), merge.next(Side::Right));
                let side = if (self.is_less)(right, left)? { M::FIRST } else { M::FIRST.other() };
                merge.take(side, 1);
                if merge.is_decided() {
                    return Ok(());
                }
                (winner, wins) = (side as u8, if winner == side as u8 { wins + 1 } else { 1 });
            }
            self.min_gallop += 1;
            loop {
                self.min_gallop -= usize::from(self.min_gallop > 1);
                let mut longest = 0;
                for side in [Side::Left, Side::Right] {
                    let run = merge.run(side);
                    let hint = if M::IS_FORWARD { 0 } else { run.len() - 1 };
                    let place = self.gallop(merge.next(side.other()), run, hint, side.other())?;
                    let stride = if M::IS_FORWARD { place } else { run.len() - place };
                    for (side, count) in [(side, stride), (side.other(), 1)] {
                        merge.take(side, count);
                        if merge.is_decided() {
                            return Ok(());
                        }
                    }
                    longest = longest.max(stride);
                }
                if longest < MIN_GALLOP {
                    break;
                }
            }
            self.min_gallop += 1;
        }
        Ok(())
    }
}

impl Side {
    const fn other(self) -> Side {
        match self {
            Side::Left => Side::Right,
            Side::Right => Side::Left,
        }
    }
}

/// Two runs being merged. The shorter has been copied out, which leaves a gap to merge into.
trait Merge<T: Copy> {
    const IS_FORWARD: bool;
    /// The run that stayed in place. Its next item is known to come first, and the other run's last to come last.
    const FIRST: Side = if Self::IS_FORWARD { Side::Right } else { Side::Left };

    /// What remains of a run.
    fn run(&self, side: Side) -> &[T];
    fn take(&mut self, side: Side, count: usize);

    #[inline]
    fn next(&self, side: Side) -> T {
        let run = self.run(side);
        run[if Self::IS_FORWARD { 0 } else { run.len() - 1 }]
    }

    #[inline]
    fn is_decided(&self) -> bool {
        self.run(Self::FIRST).is_empty() || self.run(Self::FIRST.other()).len() <= 1
    }

    /// Closes the gap.
    fn finish(&mut self, is_decided: bool) {
        if is_decided {
            self.take(Self::FIRST, self.run(Self::FIRST).len());
        }
        self.take(Self::FIRST.other(), self.run(Self::FIRST.other()).len());
    }
}

/// The gap ends where the right run starts.
struct Forward<'a, T> {
    items: &'a mut [T],
    left: &'a [T],
    right: usize,
}

impl<T: Copy> Merge<T> for Forward<'_, T> {
    const IS_FORWARD: bool = true;

    #[inline]
    fn run(&self, side: Side) -> &[T] {
        match side {
            Side::Left => self.left,
            Side::Right => &self.items[self.right..],
        }
    }

    #[inline(always)]
    fn take(&mut self, side: Side, count: usize) {
        let gap = self.right - self.left.len();
        match side {
            Side::Left => {
                self.items[gap..gap + count].copy_from_slice(&self.left[..count]);
                self.left = &self.left[count..];
            }
            Side::Right => {
                self.items.copy_within(self.right..self.right + count, gap);
                self.right += count;
            }
        }
    }
}

/// The gap starts where the left run ends.
struct Backward<'a, T> {
    items: &'a mut [T],
    left: usize,
    right: &'a [T],
}

impl<T: Copy> Merge<T> for Backward<'_, T> {
    const IS_FORWARD: bool = false;

    #[inline]
    fn run(&self, side: Side) -> &[T] {
        match side {
            Side::Left => &self.items[..self.left],
            Side::Right => self.right,
        }
    }

    #[inline(always)]
    fn take(&mut self, side: Side, count: usize) {
        let place = self.left + self.right.len() - count;
        match side {
            Side::Left => {
                self.left -= count;
                self.items.copy_within(self.left..self.left + count, place);
            }
            Side::Right => {
                let (rest, taken) = self.right.split_at(self.right.len() - count);
                self.items[place..place + count].copy_from_slice(taken);
                self.right = rest;
            }
        }
    }
}
