//! `functools.partial`.

use brevi_runtime::class::storage;
use brevi_runtime::objects::protocol::Shared;
use brevi_runtime::{
    Args, Borrowed, Class, ClassDef, Dict, Field, Header, Object, R, Ref, Special, Str, Tuple, V, args, bail, builtins,
    object, ops,
};
use smallvec::SmallVec;

pub static PARTIAL: ClassDef = ClassDef::of::<Partial>("functools.partial")
    .subclassable()
    .attributes()
    .weakrefs()
    .builtins(&[Partial::BUILTINS, Shared::GENERIC]);

#[object(PARTIAL)]
pub struct Partial {
    function: Field,
    arguments: Field<Ref<Tuple>>,
    keywords: Field<Ref<Dict>>,
}

impl Partial {
    fn own_attributes(&self) -> Option<Ref<Dict>> {
        storage::dict(&self.header).filter(|attributes| !attributes.is_empty())
    }
}

#[builtins]
impl Partial {
    fn __new__(class: &Class, args: Args) -> R<Ref<Partial>> {
        let Some((function, args)) = args.split_first() else {
            bail!(TypeError, "type 'partial' takes at least one argument")
        };
        if !ops::is_callable(function) {
            bail!(TypeError, "the first argument must be callable");
        }
        let is_plain =
            |inner: &&Partial| inner.class().inherits(Special::Call, &PARTIAL) && inner.own_attributes().is_none();
        let (function, earlier, keywords) = match function.downcast::<Partial>().filter(is_plain) {
            Some(inner) => (inner.func(), inner.args(), inner.keywords().copy()),
            None => (function.clone(), Tuple::empty(), Dict::new()),
        };
        args.keywords().for_each(|(name, value)| keywords.set_str(name, value.clone()));
        let arguments = Field::new(earlier.concat(&Tuple::from_slice(args.positional())));
        let (function, keywords) = (Field::new(function), Field::new(keywords));
        Ok(Ref::with_class(class, Partial { header: Header::new(), function, arguments, keywords }))
    }

    fn __call__(&self, args: Args) -> R<V> {
        let (function, earlier, mut keywords) = (self.func(), self.args(), self.keywords());
        let later = if keywords.is_empty() { args.values() } else { args.positional() };
        let values: SmallVec<[Borrowed<'_>; 8]> = earlier.items().iter().chain(later).map(V::borrowed).collect();
        if keywords.is_empty() {
            return ops::call_with(&function, Args::with_names(Borrowed::values(&values), args.names()));
        } else if args.has_keywords() {
            keywords = keywords.copy();
            args.keywords().for_each(|(name, value)| keywords.set_str(name, value.clone()));
        }
        ops::call_with_dict(&function, Borrowed::values(&values), &keywords)
    }

    fn __repr__(&self) -> R<Ref<Str>> {
        let positional = [args![self.func()], self.args().items()].concat();
        super::show_call(&self.borrowed(), &self.class().display_name(), "...", &positional, &self.keywords())
    }

    fn __reduce__(&self) -> V {
        (self.class(), (self.func(),), (self.func(), self.args(), self.keywords(), self.own_attributes())).into()
    }

    fn __setstate__(&self, state: &V) -> R<()> {
        let copy_of = |dict: &V| if dict.is_none() { Some(Dict::new()) } else { dict.downcast().map(Dict::copy) };
        if let Some([function, arguments, keywords, attributes]) = state.downcast().map(Tuple::items)
            && ops::is_callable(function)
            && let Some(arguments) = arguments.downcast::<Tuple>()
            && let (Some(keywords), Some(attributes)) = (copy_of(keywords), copy_of(attributes))
        {
            self.function.set(function.clone());
            self.arguments.set(arguments.to_exact());
            self.keywords.set(keywords);
            storage::set_dict(&self.header, attributes);
            return Ok(());
        }
        bail!(TypeError, "invalid partial state")
    }

    #[getter]
    fn func(&self) -> V {
        self.function.get()
    }

    #[getter]
    fn args(&self) -> Ref<Tuple> {
        self.arguments.get()
    }

    #[getter]
    fn keywords(&self) -> Ref<Dict> {
        self.keywords.get()
    }
}
