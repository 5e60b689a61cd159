//! The iterators that need not end: `count`, `cycle` and `repeat`.

use std::cell::Cell;

use brevi_runtime::objects::sequence;
use brevi_runtime::{
    BinaryOp, Class, Complex, Field, Header, List, Object, R, Ref, Special, Str, Tuple, V, bail, builtins, error,
    object, ops,
};

iterator_classes!(COUNT: Count = "count", CYCLE: Cycle = "cycle", REPEAT: Repeat = "repeat");

#[object(COUNT)]
struct Count {
    next: Field,
    step: V,
}

impl Count {
    fn arguments(&self) -> Vec<V> {
        let step = (self.step.as_int().and_then(|step| step.fit()) != Some(1)).then(|| self.step.clone());
        [self.next.get()].into_iter().chain(step).collect()
    }
}

#[builtins]
impl Count {
    fn __new__(class: &Class, #[keyword] start: Option<V>, step: Option<V>) -> R<Ref<Count>> {
        let is_number = |value: &V| {
            let has = |special| value.class().special(special).is_some();
            has(Special::Index) || has(Special::Int) || has(Special::Float) || value.downcast::<Complex>().is_some()
        };
        let (start, step) = (start.unwrap_or(V::int(0)), step.unwrap_or(V::int(1)));
        if !is_number(&start) || !is_number(&step) {
            bail!(TypeError, "a number is required");
        }
        let start = start.as_bool().map_or(start, |truth| V::int(truth.into()));
        Ok(Ref::with_class(class, Count { header: Header::new(), next: Field::new(start), step }))
    }

    fn __next__(&self) -> R<Option<V>> {
        Ok(Some(self.next.replace(ops::binary(BinaryOp::Add, &self.next.get(), &self.step)?)))
    }

    fn __repr__(&self) -> R<Ref<Str>> {
        sequence::show(&format!("{}(", self.class().name()), self.arguments(), ")")
    }

    fn __reduce__(&self) -> V {
        (self.class(), Tuple::from_vec(self.arguments())).into()
    }
}

#[object(CYCLE)]
struct Cycle {
    /// Until the first pass ends.
    source: Field<Option<V>>,
    saved: Ref<List>,
    index: Cell<usize>,
}

#[builtins]
impl Cycle {
    fn __new__(class: &Class, iterable: &V) -> R<Ref<Cycle>> {
        let (source, saved) = (Field::new(Some(ops::iter(iterable)?)), List::new(Vec::new()));
        Ok(Ref::with_class(class, Cycle { header: Header::new(), source, saved, index: Cell::new(0) }))
    }

    fn __next__(&self) -> R<Option<V>> {
        if let Some(source) = self.source.get() {
            if let Some(item) = ops::next(&source)? {
                self.saved.push(item.clone());
                return Ok(Some(item));
            }
            self.source.set(None);
        }
        let index = self.index.get();
        self.index.set(if index + 1 < self.saved.len() { index + 1 } else { 0 });
        Ok(self.saved.get(index))
    }

    fn __reduce__(&self) -> V {
        let source = self.source.get().unwrap_or_else(|| Tuple::empty().into());
        (self.class(), (source,), (self.saved.to_vec(), self.index.get())).into()
    }

    fn __setstate__(&self, state: &Tuple) -> R<()> {
        let [saved, index] = state.items() else { bail!(TypeError, "invalid state") };
        self.saved.replace_all(ops::collect(saved)?);
        self.index.set(ops::to_machine_int::<usize>(index, "size_t")?.min(self.saved.len().saturating_sub(1)));
        Ok(())
    }
}

#[object(REPEAT)]
struct Repeat {
    item: V,
    remaining: Cell<Option<usize>>,
}

impl Repeat {
    fn arguments(&self) -> Vec<V> {
        [self.item.clone()].into_iter().chain(self.remaining.get().map(V::from)).collect()
    }
}

#[builtins]
impl Repeat {
    fn __new__(class: &Class, #[keyword] object: V, times: Option<isize>) -> Ref<Repeat> {
        let remaining = Cell::new(times.map(|times| times.max(0) as usize));
        Ref::with_class(class, Repeat { header: Header::new(), item: object, remaining })
    }

    fn __next__(&self) -> R<Option<V>> {
        let remaining = self.remaining.replace(self.remaining.get().map(|remaining| remaining.saturating_sub(1)));
        Ok((remaining != Some(0)).then(|| self.item.clone()))
    }

    fn __length_hint__(&self) -> R<usize> {
        self.remaining.get().ok_or_else(|| error!(TypeError, "len() of unsized object"))
    }

    fn __repr__(&self) -> R<Ref<Str>> {
        sequence::show(&format!("{}(", self.class().name()), self.arguments(), ")")
    }

    fn __reduce__(&self) -> V {
        (self.class(), Tuple::from_vec(self.arguments())).into()
    }
}
