//! `_string`: the parsers behind `string.Formatter`.

use brevi_runtime::{Module, R, Str, V, builtins, error, ops};
use brevi_text::format::template::{self, Accessor, Key};

pub fn init(module: &Module) -> R<()> {
    module.add_functions(Functions::BUILTINS);
    Ok(())
}

fn bytes(value: &V) -> R<&[u8]> {
    value.downcast().map(Str::bytes).ok_or_else(|| error!(TypeError, "expected str, got {}", value.class_name()))
}

fn key(key: Key<'_>) -> V {
    match key {
        Key::Index(index) => index.into(),
        Key::Name(name) => Str::from_bytes(name).into(),
    }
}

struct Functions;

#[builtins]
impl Functions {
    fn formatter_parser(text: &V) -> R<V> {
        let pieces = template::pieces(bytes(text)?).map(|piece| {
            let template::Piece { literal, field } = piece?;
            let (name, spec) = field.map(|field| (Str::from_bytes(field.name), Str::from_bytes(field.spec))).unzip();
            let conversion = field.and_then(|field| field.conversion).map(Str::from_code_point);
            Ok((Str::from_bytes(literal), name, spec, conversion).into())
        });
        ops::iter(&pieces.collect::<R<Vec<V>>>()?.into())
    }

    fn formatter_field_name_split(name: &V) -> R<(V, V)> {
        let (first, accessors) = template::split_name(bytes(name)?)?;
        let accessors = accessors.map(|accessor| match accessor? {
            Accessor::Attribute(name) => Ok((true, Str::from_bytes(name)).into()),
            Accessor::Item(item) => Ok((false, key(item)).into()),
        });
        Ok((key(first), ops::iter(&accessors.collect::<R<Vec<V>>>()?.into())?))
    }
}
