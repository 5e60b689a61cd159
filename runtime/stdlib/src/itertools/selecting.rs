//! The iterators that pass on some of another's items.

use std::cell::Cell;

use brevi_runtime::objects::adapters::next_matching;
use brevi_runtime::objects::protocol::positional_for;
use brevi_runtime::{
    Args, Class, Field, Header, Object, R, Raised, Ref, V, args, bail, builtins, error, object, ops, vm,
};

iterator_classes!(
    COMPRESS: Compress = "compress",
    DROP_WHILE: DropWhile = "dropwhile",
    FILTER_FALSE: FilterFalse = "filterfalse",
    ISLICE: ISlice = "islice",
    TAKE_WHILE: TakeWhile = "takewhile",
);

#[object(COMPRESS)]
struct Compress {
    data: V,
    selectors: V,
}

#[builtins]
impl Compress {
    fn __new__(class: &Class, #[keyword] data: &V, selectors: &V) -> R<Ref<Compress>> {
        let (data, selectors) = (ops::iter(data)?, ops::iter(selectors)?);
        Ok(Ref::with_class(class, Compress { header: Header::new(), data, selectors }))
    }

    fn __next__(&self) -> R<Option<V>> {
        while let Some(item) = ops::next(&self.data)?
            && let Some(selector) = ops::next(&self.selectors)?
        {
            if ops::truth(&selector)? {
                return Ok(Some(item));
            }
        }
        Ok(None)
    }

    fn __reduce__(&self) -> V {
        (self.class(), (&self.data, &self.selectors)).into()
    }
}

#[object(DROP_WHILE)]
struct DropWhile {
    predicate: V,
    source: V,
    has_started: Cell<bool>,
}

#[builtins]
impl DropWhile {
    fn __new__(class: &Class, predicate: V, iterable: &V) -> R<Ref<DropWhile>> {
        let (source, has_started) = (ops::iter(iterable)?, Cell::new(false));
        Ok(Ref::with_class(class, DropWhile { header: Header::new(), predicate, source, has_started }))
    }

    fn __next__(&self) -> R<Option<V>> {
        while let Some(item) = ops::next(&self.source)? {
            if self.has_started.get() || !ops::truth(&ops::call(&self.predicate, args![item])?)? {
                self.has_started.set(true);
                return Ok(Some(item));
            }
        }
        Ok(None)
    }

    fn __reduce__(&self) -> V {
        (self.class(), (&self.predicate, &self.source), self.has_started.get()).into()
    }

    fn __setstate__(&self, has_started: bool) {
        self.has_started.set(has_started);
    }
}

#[object(TAKE_WHILE)]
struct TakeWhile {
    predicate: V,
    source: V,
    has_stopped: Cell<bool>,
}

#[builtins]
impl TakeWhile {
    fn __new__(class: &Class, predicate: V, iterable: &V) -> R<Ref<TakeWhile>> {
        let (source, has_stopped) = (ops::iter(iterable)?, Cell::new(false));
        Ok(Ref::with_class(class, TakeWhile { header: Header::new(), predicate, source, has_stopped }))
    }

    fn __next__(&self) -> R<Option<V>> {
        if !self.has_stopped.get()
            && let Some(item) = ops::next(&self.source)?
        {
            if ops::truth(&ops::call(&self.predicate, args![item])?)? {
                return Ok(Some(item));
            }
            self.has_stopped.set(true);
        }
        Ok(None)
    }

    fn __reduce__(&self) -> V {
        (self.class(), (&self.predicate, &self.source), self.has_stopped.get()).into()
    }

    fn __setstate__(&self, has_stopped: bool) {
        self.has_stopped.set(has_stopped);
    }
}

#[object(FILTER_FALSE)]
struct FilterFalse {
    predicate: V,
    source: V,
}

#[builtins]
impl FilterFalse {
    fn __new__(class: &Class, predicate: V, iterable: &V) -> R<Ref<FilterFalse>> {
        Ok(Ref::with_class(class, FilterFalse { header: Header::new(), predicate, source: ops::iter(iterable)? }))
    }

    fn __next__(&self) -> R<Option<V>> {
        next_matching(&self.source, &self.predicate, false)
    }

    fn __reduce__(&self) -> V {
        (self.class(), (&self.predicate, &self.source)).into()
    }
}

#[object(ISLICE)]
struct ISlice {
    /// Dropped at the end.
    source: Field<Option<V>>,
    consumed: Cell<usize>,
    /// The index of the next item to pass on.
    next: Cell<usize>,
    stop: Option<usize>,
    step: usize,
}

impl ISlice {
    fn advance(&self, source: &V) -> R<Option<V>> {
        let stop = self.stop.unwrap_or(usize::MAX);
        while self.consumed.get() < self.next.get().saturating_add(1).min(stop.max(self.next.get())) {
            let Some(item) = ops::next(source)? else { break };
            if self.consumed.replace(self.consumed.get() + 1) == self.next.get() {
                self.next.update(|next| next.saturating_add(self.step).min(stop));
                return Ok(Some(item));
            }
            vm::poll()?;
        }
        Ok(None)
    }
}

#[builtins]
impl ISlice {
    fn __new__(class: &Class, args: Args) -> R<Ref<ISlice>> {
        let (iterable, start, stop, step) = match positional_for(class, args)? {
            [iterable, stop] => (iterable, None, stop, None),
            [iterable, start, stop, step @ ..] if step.len() < 2 => (iterable, Some(start), stop, step.first()),
            few @ ([] | [_]) => bail!(TypeError, "islice expected at least 2 arguments, got {}", few.len()),
            many => bail!(TypeError, "islice expected at most 4 arguments, got {}", many.len()),
        };
        let read = |value: Option<&V>| {
            let read = |value| ops::to_machine_int::<isize>(value, "").map_err(Raised::take).unwrap_or(-1);
            value.filter(|value| !value.is_none()).map(read)
        };
        let range = "for islice() must be None or an integer: 0 <= x <= sys.maxsize.";
        let (stop, start, step) = match (read(Some(stop)), read(start).unwrap_or(0), read(step).unwrap_or(1)) {
            (Some(-1), ..) => bail!(ValueError, "Stop argument {range}"),
            (Some(..0), ..) | (_, ..0, _) => bail!(ValueError, "Indices {range}"),
            (.., ..=0) => return Err(error!(ValueError, "Step for islice() must be a positive integer or None.")),
            (stop, start, step) => (stop.map(|stop| stop as usize), start as usize, step as usize),
        };
        let (source, consumed, next) = (Field::new(Some(ops::iter(iterable)?)), Cell::new(0), Cell::new(start));
        Ok(Ref::with_class(class, ISlice { header: Header::new(), source, consumed, next, stop, step }))
    }

    fn __next__(&self) -> R<Option<V>> {
        let item = self.source.get().map_or(Ok(None), |source| self.advance(&source));
        if !matches!(item, Ok(Some(_))) {
            self.source.set(None);
        }
        item
    }

    fn __reduce__(&self) -> V {
        let source = self.source.get().unwrap_or_else(|| Vec::<V>::new().into());
        (self.class(), (source, self.next.get(), self.stop, self.step), self.consumed.get()).into()
    }

    fn __setstate__(&self, consumed: usize) {
        self.consumed.set(consumed);
    }
}
