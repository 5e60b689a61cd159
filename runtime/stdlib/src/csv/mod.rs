//! `_csv`.

mod dialect;
mod reader;
mod writer;

use std::cell::Cell;

use brevi_runtime::{
    Args, ClassDef, Dict, Exception, Immortal, Kind, Locked, Module, R, Raised, Ref, Str, V, bail, builtins, error,
    exc, name, ops,
};
use dialect::{Dialect, Quoting};

static ERROR: ClassDef = ClassDef::of::<Exception>("_csv.Error").subclassable().bases(&[&exc::Exception]);

/// In characters.
static FIELD_LIMIT: Locked<Cell<i64>> = Locked::new(Cell::new(128 * 1024));

pub fn init(module: &Module) -> R<()> {
    module.add_functions(Csv::BUILTINS);
    module.add_classes(&[&ERROR, &dialect::DIALECT]);
    module.add("Reader", reader::READER.class());
    module.add("Writer", writer::WRITER.class());
    module.add("__doc__", "Reading and writing comma-separated values.");
    module.add("__version__", "1.0");
    module.add("_dialects", dialects());
    module.add("QUOTE_MINIMAL", Quoting::Minimal as i32);
    module.add("QUOTE_ALL", Quoting::All as i32);
    module.add("QUOTE_NONNUMERIC", Quoting::NonNumeric as i32);
    module.add("QUOTE_NONE", Quoting::Never as i32);
    Ok(())
}

fn dialects() -> &'static Dict {
    static DIALECTS: Immortal<Dict> = Immortal::new();
    DIALECTS.get_or_init(Dict::new)
}

fn failure(message: &str) -> Raised {
    error::raise_args(&ERROR, &[message.into()])
}

/// A first argument, and the arguments of `Dialect` that follow it.
fn split(args: Args<'_>) -> R<(&V, Args<'_>)> {
    match (args.split_first(), args.positional().len()) {
        (Some(parts), ..=2) => Ok(parts),
        (None, _) => bail!(TypeError, " expected at least 1 argument, got 0"),
        (_, count) => bail!(TypeError, " expected at most 2 arguments, got {count}"),
    }
}

struct Csv;

#[builtins]
impl Csv {
    fn reader(args: Args) -> R<Ref<reader::Reader>> {
        let (lines, options) = split(args)?;
        Ok(reader::Reader::new(ops::iter(lines)?, Dialect::described(options)?))
    }

    fn writer(args: Args) -> R<Ref<writer::Writer>> {
        let (file, options) = split(args)?;
        let Some(write) = ops::find_attr(file, name!("write"))?.filter(ops::is_callable) else {
            bail!(TypeError, "argument 1 must have a \"write\" method");
        };
        Ok(writer::Writer::new(write, Dialect::described(options)?))
    }

    fn register_dialect(args: Args) -> R<()> {
        let (name, options) = split(args)?;
        if name.downcast::<Str>().is_none() {
            bail!(TypeError, "dialect name must be a string");
        }
        dialects().set(name, Dialect::described(options)?.into())
    }

    fn unregister_dialect(#[keyword] name: &V) -> R<()> {
        dialects().remove(name)?.map(drop).ok_or_else(|| failure("unknown dialect"))
    }

    fn get_dialect(#[keyword] name: &V) -> R<V> {
        dialects().get(name)?.ok_or_else(|| failure("unknown dialect"))
    }

    fn list_dialects() -> Vec<V> {
        dialects().keys().collect()
    }

    fn field_size_limit(#[keyword] new_limit: Option<&V>) -> R<i64> {
        match new_limit {
            None => Ok(FIELD_LIMIT.get()),
            Some(limit) if matches!(limit.exact_kind(), Kind::SmallInt | Kind::Int) => {
                Ok(FIELD_LIMIT.replace(ops::to_machine_int(limit, "long")?))
            }
            Some(_) => bail!(TypeError, "limit must be an integer"),
        }
    }
}
