//! The iterators that put items, or other iterators, together.

use std::cell::Cell;

use brevi_runtime::objects::adapters::Row;
use brevi_runtime::objects::protocol::positional_for;
use brevi_runtime::{
    Args, BinaryOp, Class, Field, Header, Nullable, Object, R, Ref, Tuple, V, bail, builtins, object, ops,
};

iterator_classes!(
    ACCUMULATE: Accumulate = "accumulate",
    CHAIN: Chain = "chain" + GENERIC,
    PAIRWISE: Pairwise = "pairwise",
    STARMAP: Starmap = "starmap",
    ZIP_LONGEST: ZipLongest = "zip_longest",
);

#[object(ACCUMULATE)]
struct Accumulate {
    source: V,
    function: Option<V>,
    total: Field<Option<V>>,
    /// Whether the total is an initial value that has yet to be given.
    is_pending: Cell<bool>,
}

#[builtins]
impl Accumulate {
    fn __new__(
        class: &Class,
        #[keyword] iterable: &V,
        func: Nullable<V>,
        #[keyword_only] initial: Nullable<V>,
    ) -> R<Ref<Accumulate>> {
        let (source, is_pending, total) = (ops::iter(iterable)?, Cell::new(initial.is_some()), Field::new(initial));
        Ok(Ref::with_class(class, Accumulate { header: Header::new(), source, function: func, total, is_pending }))
    }

    fn __next__(&self) -> R<Option<V>> {
        if !self.is_pending.replace(false) {
            let Some(item) = ops::next(&self.source)? else { return Ok(None) };
            self.total.set(Some(match (self.total.get(), &self.function) {
                (None, _) => item,
                (Some(total), None) => ops::binary(BinaryOp::Add, &total, &item)?,
                (Some(total), Some(function)) => ops::call(function, &[total, item])?,
            }));
        }
        Ok(self.total.get())
    }

    fn __reduce__(&self) -> V {
        let total = Tuple::from_exact(self.total.get().into_iter());
        (self.class(), (&self.source, self.function.clone()), (total, self.is_pending.get())).into()
    }

    fn __setstate__(&self, state: &Tuple) -> R<()> {
        let [total, is_pending] = state.items() else { bail!(TypeError, "invalid state") };
        self.total.set(ops::collect(total)?.pop());
        ops::truth(is_pending).map(|is_pending| self.is_pending.set(is_pending))
    }
}

#[object(CHAIN)]
struct Chain {
    /// Dropped at the end.
    iterables: Field<Option<V>>,
    current: Field<Option<V>>,
}

#[builtins]
impl Chain {
    fn __new__(class: &Class, args: Args) -> R<Ref<Chain>> {
        Chain::from_iterable(class, Tuple::from_slice(positional_for(class, args)?).as_value())
    }

    fn from_iterable(class: &Class, iterables: &V) -> R<Ref<Chain>> {
        let iterables = Field::new(Some(ops::iter(iterables)?));
        Ok(Ref::with_class(class, Chain { header: Header::new(), iterables, current: Field::default() }))
    }

    fn __next__(&self) -> R<Option<V>> {
        loop {
            if let Some(item) = self.current.get().map_or(Ok(None), |current| ops::next(&current))? {
                return Ok(Some(item));
            }
            self.current.set(None);
            let Some(iterables) = self.iterables.get() else { return Ok(None) };
            match ops::next(&iterables).and_then(|iterable| iterable.as_ref().map(ops::iter).transpose()) {
                Ok(Some(iterator)) => self.current.set(Some(iterator)),
                ending => {
                    self.iterables.set(None);
                    return ending;
                }
            }
        }
    }

    fn __reduce__(&self) -> V {
        let state = Tuple::from_vec(self.iterables.get().into_iter().chain(self.current.get()).collect());
        if state.is_empty() { (self.class(), state).into() } else { (self.class(), Tuple::empty(), state).into() }
    }

    fn __setstate__(&self, state: &Tuple) -> R<()> {
        if !matches!(state.len(), 1 | 2) || !state.items().iter().all(ops::is_iterator) {
            bail!(TypeError, "Arguments must be iterators.");
        }
        self.iterables.set(state.items().first().cloned());
        self.current.set(state.items().get(1).cloned());
        Ok(())
    }
}

#[object(PAIRWISE)]
struct Pairwise {
    /// Dropped at the end.
    source: Field<Option<V>>,
    previous: Field<Option<V>>,
}

#[builtins]
impl Pairwise {
    fn __new__(class: &Class, iterable: &V) -> R<Ref<Pairwise>> {
        let source = Field::new(Some(ops::iter(iterable)?));
        Ok(Ref::with_class(class, Pairwise { header: Header::new(), source, previous: Field::default() }))
    }

    fn __next__(&self) -> R<Option<V>> {
        let Some(source) = self.source.get() else { return Ok(None) };
        let advance = || {
            let Some(first) = self.previous.take().map_or_else(|| ops::next(&source), |it| Ok(Some(it)))? else {
                return Ok(None);
            };
            Ok(ops::next(&source)?.map(|second| {
                self.previous.set(Some(second.clone()));
                (first, second).into()
            }))
        };
        let pair = advance();
        if !matches!(pair, Ok(Some(_))) {
            self.source.set(None);
        }
        pair
    }
}

#[object(STARMAP)]
struct Starmap {
    function: V,
    source: V,
}

#[builtins]
impl Starmap {
    fn __new__(class: &Class, function: V, iterable: &V) -> R<Ref<Starmap>> {
        Ok(Ref::with_class(class, Starmap { header: Header::new(), function, source: ops::iter(iterable)? }))
    }

    fn __next__(&self) -> R<Option<V>> {
        ops::next(&self.source)?
            .map(|arguments| ops::call(&self.function, ops::to_tuple(&arguments)?.items()))
            .transpose()
    }

    fn __reduce__(&self) -> V {
        (self.class(), (&self.function, &self.source)).into()
    }
}

#[object(ZIP_LONGEST)]
struct ZipLongest {
    /// Each is dropped at its end.
    sources: Vec<Field<Option<V>>>,
    active: Cell<usize>,
    fill: Field,
}

#[builtins]
impl ZipLongest {
    fn __new__(class: &Class, iterables: &[V], fillvalue: Option<V>) -> R<Ref<ZipLongest>> {
        let sources = iterables.iter().map(|iterable| Ok(Field::new(Some(ops::iter(iterable)?)))).collect::<R<_>>()?;
        let (active, fill) = (Cell::new(iterables.len()), Field::new(fillvalue.into()));
        Ok(Ref::with_class(class, ZipLongest { header: Header::new(), sources, active, fill }))
    }

    fn __next__(&self) -> R<Option<V>> {
        let mut row = Row::new();
        for source in &self.sources {
            if self.active.get() == 0 {
                return Ok(None);
            }
            let item =
                source.get().map_or(Ok(None), |source| ops::next(&source)).inspect_err(|_| self.active.set(0))?;
            if item.is_none() && source.take().is_some() {
                self.active.update(|active| active.saturating_sub(1));
            }
            row.push(item.unwrap_or_else(|| self.fill.get()));
        }
        Ok((self.active.get() > 0).then(|| Tuple::from_exact(row.into_iter()).into()))
    }

    fn __reduce__(&self) -> V {
        let sources = self.sources.iter().map(|source| source.get().unwrap_or_else(|| Tuple::empty().into()));
        (self.class(), Tuple::from_vec(sources.collect()), self.fill.get()).into()
    }

    fn __setstate__(&self, fill: V) {
        self.fill.set(fill);
    }
}
