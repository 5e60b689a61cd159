//! `attrgetter`, `itemgetter` and `methodcaller`.

use brevi_runtime::objects::adapters::Row;
use brevi_runtime::{
    Args, Class, ClassDef, Header, Object, R, Ref, Str, Tuple, V, args, bail, builtins, error, object, ops, system,
};

use crate::functools::show_call;

pub static ATTR_GETTER: ClassDef = ClassDef::of::<AttrGetter>("operator.attrgetter").builtins(&[AttrGetter::BUILTINS]);
pub static ITEM_GETTER: ClassDef = ClassDef::of::<ItemGetter>("operator.itemgetter").builtins(&[ItemGetter::BUILTINS]);
pub static METHOD_CALLER: ClassDef =
    ClassDef::of::<MethodCaller>("operator.methodcaller").builtins(&[MethodCaller::BUILTINS]);

fn at_least_one(args: Args<'_>, getter: &str) -> R<Ref<Tuple>> {
    match args.only_positional(getter)? {
        [] => bail!(TypeError, "{getter} expected 1 argument, got 0"),
        keys => Ok(Tuple::from_slice(keys)),
    }
}

#[inline]
fn subject<'a>(args: Args<'a>, getter: &str) -> R<&'a V> {
    match args.only_positional(getter)? {
        [subject] => Ok(subject),
        others => bail!(TypeError, "{getter} expected 1 argument, got {}", others.len()),
    }
}

/// What one key gives, or a tuple of what several do.
#[inline]
fn get_each<T>(keys: &[T], get: impl Fn(&T) -> R<V>) -> R<V> {
    match keys {
        [key] => get(key),
        [first, second] => Ok((get(first)?, get(second)?).into()),
        _ => Ok(Tuple::from_exact(keys.iter().map(get).collect::<R<Row>>()?.into_iter()).into()),
    }
}

fn show(getter: &impl Object, arguments: Args<'_>) -> R<Ref<Str>> {
    let name = getter.class().display_name();
    let keywords = arguments.keywords_dict();
    show_call(&getter.borrowed(), &name, &format!("{name}(...)"), arguments.positional(), &keywords)
}

#[object(ITEM_GETTER)]
pub struct ItemGetter {
    keys: Ref<Tuple>,
}

#[builtins]
impl ItemGetter {
    fn __new__(_class: &Class, args: Args) -> R<Ref<ItemGetter>> {
        Ok(Ref::new(ItemGetter { header: Header::new(), keys: at_least_one(args, "itemgetter")? }))
    }

    fn __call__(&self, args: Args) -> R<V> {
        let subject = subject(args, "itemgetter")?;
        get_each(self.keys.items(), |key| ops::get_item(subject, key))
    }

    fn __repr__(&self) -> R<Ref<Str>> {
        show(self, Args::new(self.keys.items()))
    }

    fn __reduce__(&self) -> V {
        (self.class(), &*self.keys).into()
    }
}

#[object(ATTR_GETTER)]
pub struct AttrGetter {
    names: Ref<Tuple>,
    /// Each name, split at its dots.
    paths: Vec<Vec<Ref<Str>>>,
}

#[builtins]
impl AttrGetter {
    fn __new__(_class: &Class, args: Args) -> R<Ref<AttrGetter>> {
        let names = at_least_one(args, "attrgetter")?;
        let split = |name: &V| {
            let name = name.downcast::<Str>().ok_or_else(|| error!(TypeError, "attribute name must be a string"))?;
            Ok(name.bytes().split(|&byte| byte == b'.').map(Str::intern_bytes).collect())
        };
        let paths = names.items().iter().map(split).collect::<R<_>>()?;
        Ok(Ref::new(AttrGetter { header: Header::new(), names, paths }))
    }

    fn __call__(&self, args: Args) -> R<V> {
        let subject = subject(args, "attrgetter")?;
        get_each(&self.paths, |path| path.iter().try_fold(subject.clone(), |object, name| ops::get_attr(&object, name)))
    }

    fn __repr__(&self) -> R<Ref<Str>> {
        show(self, Args::new(self.names.items()))
    }

    fn __reduce__(&self) -> V {
        (self.class(), &*self.names).into()
    }
}

#[object(METHOD_CALLER)]
pub struct MethodCaller {
    name: Ref<Str>,
    values: Ref<Tuple>,
    keywords: Option<Ref<Tuple>>,
}

impl MethodCaller {
    fn arguments(&self) -> Args<'_> {
        Args::with_names(self.values.items(), self.keywords.as_deref())
    }
}

#[builtins]
impl MethodCaller {
    fn __new__(_class: &Class, args: Args) -> R<Ref<MethodCaller>> {
        let Some((name, rest)) = args.split_first() else {
            bail!(TypeError, "methodcaller needs at least one argument, the method name");
        };
        let name = name.downcast::<Str>().ok_or_else(|| error!(TypeError, "method name must be a string"))?.interned();
        let (values, keywords) = (Tuple::from_slice(rest.values()), rest.names().map(Object::to_ref));
        Ok(Ref::new(MethodCaller { header: Header::new(), name, values, keywords }))
    }

    fn __call__(&self, args: Args) -> R<V> {
        ops::call_with(&ops::get_attr(subject(args, "methodcaller")?, &self.name)?, self.arguments())
    }

    fn __repr__(&self) -> R<Ref<Str>> {
        self.arguments().prepended(self.name.as_value(), |arguments| show(self, arguments))
    }

    fn __reduce__(&self) -> R<V> {
        let (arguments, partial) = (self.arguments(), || system::import_from("functools", "partial"));
        if !arguments.has_keywords() {
            return Ok((self.class(), Tuple::from_vec([args![self.name], arguments.values()].concat())).into());
        }
        let maker = ops::call_with_dict(&partial()?, args![self.class(), self.name], &arguments.keywords_dict())?;
        Ok((maker, Tuple::from_slice(arguments.positional())).into())
    }
}
