//! Sorting values.
//!
//! Where every key starts with a plain number, or every key with a string, each gets a *rank*: a word that orders it
//! but for ties. Ranks are a total order, so the standard library sorts them, and only the ties are compared in full.
//! Any other keys may be ordered inconsistently (a NaN, a set), so they get CPython's own sequence of comparisons.

use super::timsort;
use crate::objects::sequence::less_than;
use crate::{Kind, R, Str, Tuple, V, args, ops};

/// Sorts stably. After a failure the items are all still there, in some order.
pub fn sort(items: &mut Vec<V>, key: Option<&V>, reverse: bool) -> R<()> {
    if key.is_none() && items.iter().all(|item| item.as_small_int().is_some()) {
        items.sort_by_key(|item| item.bits() as i64);
        if reverse {
            items.reverse();
        }
        return Ok(());
    }
    let keys = key.map(|key| keys_of(items, key)).transpose()?;
    let order = sorted_order(keys.as_deref().unwrap_or(items), reverse);
    let (Ok(entries) | Err((entries, _))) = &order;
    *items = entries.iter().map(|entry| std::mem::take(&mut items[entry.index])).collect();
    order.map(drop).map_err(|(_, raised)| raised)
}

fn keys_of(items: &[V], key: &V) -> R<Vec<V>> {
    let mut keys = Vec::with_capacity(items.len());
    for item in items {
        keys.push(ops::call(key, args![item])?);
    }
    Ok(keys)
}

#[derive(Clone, Copy)]
struct Entry {
    rank: u64,
    index: usize,
}

fn sorted_order(keys: &[V], reverse: bool) -> Result<Vec<Entry>, (Vec<Entry>, crate::Raised)> {
    let ranked = rank_all(keys, int_rank).or_else(|| rank_all(keys, real_rank)).or_else(|| rank_all(keys, text_rank));
    let is_ranked = ranked.is_some();
    let mut entries = ranked.unwrap_or_else(|| (0..keys.len()).map(|index| Entry { rank: 0, index }).collect());
    // Reversing before and after keeps equal items in their order.
    if reverse {
        entries.reverse();
    }
    if is_ranked {
        entries.sort_by_key(|entry| entry.rank);
    }
    let mut ties = entries.chunk_by_mut(|left, right| left.rank == right.rank).filter(|ties| ties.len() > 1);
    let text = |entry: &Entry| keys[entry.index].downcast::<Str>().map(Str::bytes);
    let outcome = match keys.first().filter(|_| is_ranked).map(V::exact_kind) {
        Some(Kind::SmallInt | Kind::Bool | Kind::Float) => Ok(()),
        Some(Kind::Str) => {
            ties.for_each(|ties| ties.sort_by_key(text));
            Ok(())
        }
        _ => ties
            .try_for_each(|ties| timsort::sort(ties, |left, right| less_than(&keys[left.index], &keys[right.index]))),
    };
    if reverse {
        entries.reverse();
    }
    match outcome {
        Ok(()) => Ok(entries),
        Err(raised) => Err((entries, raised)),
    }
}

/// Ranks the keys, or else the first items of keys that are all tuples.
#[inline]
fn rank_all(keys: &[V], rank: impl Fn(&V) -> Option<u64>) -> Option<Vec<Entry>> {
    let is_ordered = |item: &V| item.kind() != Kind::Set && !item.as_float().is_some_and(f64::is_nan);
    let are_tuples = keys.first()?.exact_kind() == Kind::Tuple;
    let rank = |key: &V| {
        if !are_tuples {
            return rank(key);
        }
        let (first, rest) = key.exact::<Tuple>()?.items().split_first()?;
        rank(first).filter(|_| rest.iter().all(is_ordered))
    };
    rank(&keys[0])?;
    let mut entries = Vec::with_capacity(keys.len());
    for (index, key) in keys.iter().enumerate() {
        entries.push(Entry { rank: rank(key)?, index });
    }
    Some(entries)
}

const SIGN: u64 = 1 << 63;

fn int_rank(key: &V) -> Option<u64> {
    key.as_small_int().or_else(|| key.as_bool().map(i64::from)).map(|int| int as u64 ^ SIGN)
}

fn real_rank(key: &V) -> Option<u64> {
    let real = ops::small_real(key).or_else(|| key.exact().map(crate::Float::value).filter(|real| !real.is_nan()))?;
    // Adding zero makes the two zeros one.
    let bits = (real + 0.0).to_bits();
    Some(if bits & SIGN == 0 { bits | SIGN } else { !bits })
}

fn text_rank(key: &V) -> Option<u64> {
    let bytes = key.exact::<Str>()?.bytes();
    let short = || bytes.iter().zip((0..8).rev()).map(|(&byte, place)| u64::from(byte) << (8 * place)).sum();
    Some(bytes.first_chunk().map_or_else(short, |&start| u64::from_be_bytes(start)))
}
