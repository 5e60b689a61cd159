//! Tuples with named fields, such as `os.stat_result`. Fields past the tuple's length are members.

use super::descriptor::TupleField;
use crate::class::storage;
use crate::{Class, ClassDef, Dict, Nullable, Object, R, Ref, Str, Tuple, V, bail, builtins, name, ops};

/// Declares `static $def`, the class `$name` with these items and, after `+`, these further attributes.
#[macro_export]
macro_rules! struct_sequence {
    ($visibility:vis $def:ident = $name:literal [$($item:ident)*] $(+ [$($extra:ident)*])?) => {
        $visibility static $def: $crate::ClassDef = $crate::ClassDef::of::<$crate::Tuple>($name)
            .bases(&[&$crate::objects::tuple::TUPLE])
            .builtins(&[$crate::objects::struct_sequence::StructSequence::BUILTINS])
            .members(&[$($(stringify!($extra)),*)?])
            .setup(|class| {
                let (items, extras) = (&[$(stringify!($item)),*], &[$($(stringify!($extra)),*)?]);
                $crate::objects::struct_sequence::define_fields(class, items, extras);
            });
    };
}

/// An instance from the values of its items and then of its further attributes.
pub fn new(def: &'static ClassDef, values: impl IntoIterator<Item = V>) -> Ref<Tuple> {
    build(def.class(), values.into_iter().collect())
}

fn build(class: &Class, mut values: Vec<V>) -> Ref<Tuple> {
    let extras = values.split_off(field_names(class, name!("__match_args__")).len());
    let sequence = Tuple::with_class(class, values.into_iter());
    extras.into_iter().enumerate().for_each(|(index, value)| storage::set_member(&*sequence, index, value));
    sequence
}

/// An extra with an item's name hides that item, as the float `st_mtime` hides the int.
pub fn define_fields(class: &Class, items: &[&str], extras: &[&str]) {
    let define = |name: &str, value: V| class.dict().set_str(&Str::intern(name), value);
    for (index, name) in items.iter().enumerate().filter(|(_, name)| !extras.contains(name)) {
        define(name, TupleField::new(index, V::NONE).into());
    }
    let tuple = |names: &[&str]| Tuple::from_exact(names.iter().map(|name| Str::intern(name).into())).into();
    define("__match_args__", tuple(items));
    define("_extra_fields", tuple(extras));
    define("n_sequence_fields", items.len().into());
    define("n_fields", (items.len() + extras.len()).into());
    define("n_unnamed_fields", items.iter().filter(|name| extras.contains(name)).count().into());
}

fn field_names(class: &Class, list: &Str) -> Ref<Tuple> {
    class.lookup(list).and_then(|names| names.into_ref().ok()).unwrap_or_else(Tuple::empty)
}

pub struct StructSequence;

#[builtins]
impl StructSequence {
    fn __new__(class: &Class, #[keyword] sequence: &V, dict: Nullable<&Dict>) -> R<Ref<Tuple>> {
        if !ops::is_iterable(sequence) {
            bail!(TypeError, "constructor requires a sequence");
        }
        let (mut values, extras) = (ops::collect(sequence)?, field_names(class, name!("_extra_fields")));
        let (least, given) = (field_names(class, name!("__match_args__")).len(), values.len());
        let most = least + extras.len();
        if !(least..=most).contains(&given) {
            let wanted = match () {
                () if least == most => format!("a {least}"),
                () if given < least => format!("an at least {least}"),
                () => format!("an at most {most}"),
            };
            bail!(TypeError, "{}() takes {wanted}-sequence ({given}-sequence given)", class.display_name());
        }
        for name in &extras.items()[given - least..] {
            let item = ops::position(field_names(class, name!("__match_args__")).items().iter(), name)?;
            let named = dict.map(|dict| dict.get(name)).transpose()?.flatten();
            values.push(named.or_else(|| item.map(|index| values[index].clone())).into());
        }
        Ok(build(class, values))
    }

    fn __repr__(this: &Tuple) -> R<String> {
        let names = field_names(this.class(), name!("__match_args__"));
        let show = |(name, value)| Ok(format!("{}={}", ops::str(name)?, ops::repr(value)?));
        let fields = names.items().iter().zip(this.items()).map(show).collect::<R<Vec<_>>>()?;
        Ok(format!("{}({})", this.class().display_name(), fields.join(", ")))
    }

    fn __reduce__(this: &Tuple) -> R<V> {
        let extras = Dict::new();
        for (index, name) in field_names(this.class(), name!("_extra_fields")).items().iter().enumerate() {
            extras.set(name, storage::member(this, index))?;
        }
        Ok((this.class(), (Tuple::from_slice(this.items()), extras)).into())
    }
}
