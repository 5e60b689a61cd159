//! The wrapper behind `functools.lru_cache` and `functools.cache`.

use std::cell::Cell;

use brevi_runtime::objects::sequence;
use brevi_runtime::{
    Args, Class, ClassDef, Dict, Header, Kind, Method, Object, R, Ref, Tuple, V, bail, builtins, exc, name, object, ops,
};

pub static CACHED: ClassDef =
    ClassDef::of::<Cached>("functools._lru_cache_wrapper").attributes().weakrefs().builtins(&[Cached::BUILTINS]);

#[object(CACHED)]
pub struct Cached {
    function: V,
    /// With a limit, from the least recently used to the most.
    results: Ref<Dict>,
    limit: Option<usize>,
    is_typed: bool,
    hits: Cell<usize>,
    misses: Cell<usize>,
    info_class: V,
}

impl Cached {
    #[inline]
    fn key(&self, args: Args<'_>) -> V {
        match args.values() {
            _ if self.is_typed || args.has_keywords() => self.full_key(args),
            [only] if matches!(only.exact_kind(), Kind::SmallInt | Kind::Int | Kind::Str) => only.clone(),
            values => Tuple::from_slice(values).into(),
        }
    }

    fn full_key(&self, args: Args<'_>) -> V {
        let mut parts = args.values().to_vec();
        if args.has_keywords() {
            // The table's address sets these keys apart from those of positional calls.
            parts.extend([self.results.address().into(), args.names().into()]);
        }
        if self.is_typed {
            parts.extend(args.values().iter().map(|value| value.class().to_value()));
        }
        Tuple::from_vec(parts).into()
    }

    fn compute(&self, args: Args<'_>) -> R<V> {
        self.misses.update(|misses| misses + 1);
        ops::call_with(&self.function, args)
    }
}

#[builtins]
impl Cached {
    fn __new__(
        class: &Class,
        #[keyword] user_function: V,
        maxsize: &V,
        typed: bool,
        cache_info_type: V,
    ) -> R<Ref<Cached>> {
        if !ops::is_callable(&user_function) {
            bail!(TypeError, "the first argument must be callable");
        }
        let limit = match maxsize {
            _ if maxsize.is_none() => None,
            _ if ops::has_index(maxsize) => Some(sequence::index_sized(maxsize, &exc::OverflowError)?.max(0) as usize),
            _ => bail!(TypeError, "maxsize should be integer or None"),
        };
        let cached = Cached {
            header: Header::new(),
            function: user_function,
            results: Dict::new(),
            limit,
            is_typed: typed,
            hits: Cell::new(0),
            misses: Cell::new(0),
            info_class: cache_info_type,
        };
        Ok(Ref::with_class(class, cached))
    }

    fn __call__(&self, args: Args) -> R<V> {
        if self.limit == Some(0) {
            return self.compute(args);
        }
        let (key, results) = (self.key(args), &self.results);
        let hash = ops::hash(&key)?;
        if let Some(position) = results.find(hash, &key)? {
            self.hits.update(|hits| hits + 1);
            let result = results.value_at(position);
            if self.limit.is_some() {
                results.move_to_back(position);
            }
            return Ok(result);
        }
        let result = self.compute(args)?;
        match results.find(hash, &key)? {
            Some(position) if self.limit.is_none() => drop(results.replace_at(position, result.clone())),
            Some(_) => {}
            None => results.push_new(hash, key, result.clone()),
        }
        if self.limit.is_some_and(|limit| results.len() > limit) {
            results.remove_at(results.first_position());
        }
        Ok(result)
    }

    fn __get__(this: &V, instance: &V, _class: Option<&V>) -> V {
        if instance.is_none() { this.clone() } else { Method::new(this.clone(), instance.clone()).into() }
    }

    fn __reduce__(this: &V) -> R<V> {
        ops::get_attr(this, name!("__qualname__"))
    }

    fn __copy__(this: &V) -> &V {
        this
    }

    fn __deepcopy__(&self, _memo: &V) -> V {
        self.to_value()
    }

    fn cache_info(&self) -> R<V> {
        let (hits, misses) = (self.hits.get().into(), self.misses.get().into());
        ops::call(&self.info_class, &[hits, misses, self.limit.into(), self.results.len().into()])
    }

    fn cache_clear(&self) {
        self.hits.set(0);
        self.misses.set(0);
        self.results.clear();
    }
}
