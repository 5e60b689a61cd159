//! `_bisect`.

use brevi_runtime::objects::sequence::less_than;
use brevi_runtime::{List, Module, Nullable, R, V, args, bail, builtins, name, ops};

pub fn init(module: &Module) -> R<()> {
    module.add_functions(Functions::BUILTINS);
    Ok(())
}

/// The first index in `low..high` whose key is not one that `goes_after` accepts.
#[inline]
fn search(items: &V, low: isize, high: Option<isize>, key: Option<&V>, goes_after: impl Fn(&V) -> R<bool>) -> R<isize> {
    if low < 0 {
        bail!(ValueError, "lo must be non-negative");
    }
    let mut range = low..high.filter(|&high| high != -1).map_or_else(|| ops::len(items).map(|len| len as isize), Ok)?;
    while !range.is_empty() {
        let middle = range.start.midpoint(range.end);
        let item = ops::plain_item(items, middle as i64).map_or_else(|| ops::get_item(items, &middle.into()), Ok)?;
        let item = if let Some(key) = key { ops::call(key, &[item])? } else { item };
        if goes_after(&item)? { range.start = middle + 1 } else { range.end = middle }
    }
    Ok(range.start)
}

fn insert(items: &V, item: &V, key: Option<&V>, place: impl FnOnce(&V) -> R<isize>) -> R<()> {
    let index = place(&key.map_or_else(|| Ok(item.clone()), |key| ops::call(key, args![item]))?)?;
    match items.exact::<List>() {
        Some(list) => list.insert_at(index as usize, item.clone()),
        None => drop(ops::call_method(items, name!("insert"), args![V::from(index), item])?),
    }
    Ok(())
}

struct Functions;

#[builtins]
impl Functions {
    fn bisect_left(
        #[keyword] a: &V,
        x: &V,
        lo: Option<isize>,
        hi: Nullable<isize>,
        #[keyword_only] key: Nullable<&V>,
    ) -> R<isize> {
        search(a, lo.unwrap_or(0), hi, key, |item| less_than(item, x))
    }

    fn bisect_right(
        #[keyword] a: &V,
        x: &V,
        lo: Option<isize>,
        hi: Nullable<isize>,
        #[keyword_only] key: Nullable<&V>,
    ) -> R<isize> {
        search(a, lo.unwrap_or(0), hi, key, |item| less_than(x, item).map(|is_less| !is_less))
    }

    fn insort_left(
        #[keyword] a: &V,
        x: &V,
        lo: Option<isize>,
        hi: Nullable<isize>,
        #[keyword_only] key: Nullable<&V>,
    ) -> R<()> {
        insert(a, x, key, |x| Functions::bisect_left(a, x, lo, hi, key))
    }

    fn insort_right(
        #[keyword] a: &V,
        x: &V,
        lo: Option<isize>,
        hi: Nullable<isize>,
        #[keyword_only] key: Nullable<&V>,
    ) -> R<()> {
        insert(a, x, key, |x| Functions::bisect_right(a, x, lo, hi, key))
    }
}
