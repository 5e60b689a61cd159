//! Products, permutations and combinations. Each steps a row of indices into its pools, in lexicographic order.

use std::cell::{Cell, RefCell};

use brevi_runtime::objects::protocol::Shared;
use brevi_runtime::{Class, ClassDef, Def, Header, Nullable, R, Ref, Tuple, V, bail, builtins, object, ops};

const fn class(name: &'static str, methods: &'static [&'static [Def]]) -> ClassDef {
    ClassDef::of::<Arrangements>(name).subclassable().builtins(methods)
}

static PRODUCT: ClassDef =
    class("itertools.product", &[Arrangements::PRODUCT, Arrangements::BUILTINS, Shared::ITERATOR]);
static PERMUTATIONS: ClassDef =
    class("itertools.permutations", &[Arrangements::PERMUTATIONS, Arrangements::BUILTINS, Shared::ITERATOR]);
static COMBINATIONS: ClassDef =
    class("itertools.combinations", &[Arrangements::COMBINATIONS, Arrangements::BUILTINS, Shared::ITERATOR]);
static MULTISETS: ClassDef = class(
    "itertools.combinations_with_replacement",
    &[Arrangements::MULTISETS, Arrangements::BUILTINS, Shared::ITERATOR],
);

pub static CLASSES: &[&ClassDef] = &[&PRODUCT, &PERMUTATIONS, &COMBINATIONS, &MULTISETS];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Rule {
    Product,
    Permutations,
    Combinations,
    Multisets,
}

#[object(PRODUCT)]
struct Arrangements {
    #[untraced]
    rule: Rule,
    /// One for each place of a product, and otherwise one for all.
    pools: Vec<Ref<Tuple>>,
    /// Of the next result. Those of a permutation go on past its length with the unused ones, in ascending order.
    #[untraced]
    indices: RefCell<Vec<usize>>,
    len: usize,
    has_ended: Cell<bool>,
}

impl Arrangements {
    fn start(class: &Class, rule: Rule, pools: Vec<Ref<Tuple>>, len: isize) -> R<Ref<Arrangements>> {
        let Ok(len) = usize::try_from(len) else { bail!(ValueError, "r must be non-negative") };
        let (count, stride, has_ended) = match rule {
            Rule::Product | Rule::Multisets => (len, 0, len > 0 && pools.iter().any(|pool| pool.is_empty())),
            Rule::Permutations => (pools[0].len(), 1, len > pools[0].len()),
            Rule::Combinations => (len, 1, len > pools[0].len()),
        };
        let mut indices = Vec::new();
        indices.try_reserve_exact(count)?;
        indices.extend((0..count).map(|place| place * stride));
        let (indices, has_ended) = (RefCell::new(indices), Cell::new(has_ended));
        Ok(Ref::with_class(class, Arrangements { header: Header::new(), rule, pools, indices, len, has_ended }))
    }

    /// `None` if that was the last.
    fn advance(&self, indices: &mut [usize]) -> Option<()> {
        let (len, size) = (self.len, self.pools.first()?.len());
        if self.rule == Rule::Permutations {
            indices[len..].reverse();
            let pivot = indices.windows(2).rposition(|pair| pair[0] < pair[1])?;
            indices.swap(pivot, indices.iter().rposition(|&index| index > indices[pivot])?);
            indices[pivot + 1..].reverse();
            return Some(());
        }
        let bound = |place: usize| match self.rule {
            Rule::Product => self.pools[place].len(),
            Rule::Combinations => size - len + place + 1,
            _ => size,
        };
        let pivot = (0..len).rfind(|&place| indices[place] + 1 < bound(place))?;
        indices[pivot] += 1;
        for place in pivot + 1..len {
            indices[place] = match self.rule {
                Rule::Product => 0,
                rule => indices[place - 1] + usize::from(rule == Rule::Combinations),
            };
        }
        Some(())
    }
}

#[builtins]
impl Arrangements {
    fn __next__(&self) -> R<Option<V>> {
        if self.has_ended.get() {
            return Ok(None);
        }
        let mut indices = self.indices.borrow_mut();
        let chosen = indices[..self.len].iter();
        let result = match &*self.pools {
            [pool] => Tuple::from_exact(chosen.map(|&index| pool.items()[index].clone())),
            pools => Tuple::from_exact(chosen.zip(pools).map(|(&index, pool)| pool.items()[index].clone())),
        };
        self.has_ended.set(self.advance(&mut indices).is_none());
        Ok(Some(result.into()))
    }
}

#[builtins(PRODUCT)]
impl Arrangements {
    #[name("__new__")]
    fn product(class: &Class, iterables: &[V], #[default(1)] repeat: isize) -> R<Ref<Arrangements>> {
        if repeat < 0 {
            bail!(ValueError, "repeat argument cannot be negative");
        }
        let Some(len @ ..0x1000_0000_0000_0000) = repeat.checked_mul(iterables.len() as isize) else {
            bail!(OverflowError, "repeat argument too large");
        };
        let distinct = iterables.iter().take(len as usize).map(ops::to_tuple).collect::<R<Vec<_>>>()?;
        let mut pools = Vec::new();
        pools.try_reserve_exact(len as usize)?;
        pools.extend(distinct.iter().cycle().take(len as usize).cloned());
        Arrangements::start(class, Rule::Product, pools, len)
    }
}

#[builtins(PERMUTATIONS)]
impl Arrangements {
    #[name("__new__")]
    fn permutations(class: &Class, #[keyword] iterable: &V, r: Nullable<&V>) -> R<Ref<Arrangements>> {
        let pool = ops::to_tuple(iterable)?;
        let len = match r {
            None => pool.len() as isize,
            Some(r) if r.as_int().is_none() => bail!(TypeError, "Expected int as r"),
            Some(r) => ops::to_machine_int(r, "ssize_t")?,
        };
        Arrangements::start(class, Rule::Permutations, vec![pool], len)
    }
}

#[builtins(COMBINATIONS)]
impl Arrangements {
    #[name("__new__")]
    fn combinations(class: &Class, #[keyword] iterable: &V, r: isize) -> R<Ref<Arrangements>> {
        Arrangements::start(class, Rule::Combinations, vec![ops::to_tuple(iterable)?], r)
    }
}

#[builtins(MULTISETS)]
impl Arrangements {
    #[name("__new__")]
    fn multisets(class: &Class, #[keyword] iterable: &V, r: isize) -> R<Ref<Arrangements>> {
        Arrangements::start(class, Rule::Multisets, vec![ops::to_tuple(iterable)?], r)
    }
}
