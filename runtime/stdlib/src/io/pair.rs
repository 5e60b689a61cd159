//! `BufferedRWPair`: a reader and a writer as one stream.

use brevi_runtime::{Args, Class, ClassDef, Field, Header, Object, R, Ref, Str, V, builtins, name, object, ops};

use super::base::BUFFERED_BASE;
use super::buffered::{READER, WRITER};
use super::{DEFAULT_BUFFER_SIZE, and_finally, call};

pub static PAIR: ClassDef = ClassDef::of::<Pair>("_io.BufferedRWPair")
    .subclassable()
    .bases(&[&BUFFERED_BASE])
    .builtins(&[Pair::BUILTINS, Pair::FORWARDED]);

#[object(PAIR)]
pub struct Pair {
    reader: Field,
    writer: Field,
}

macro_rules! forward {
    ($($side:ident: $($method:ident)*;)*) => {
        #[builtins(FORWARDED)]
        impl Pair {
            $($(fn $method(&self, arguments: &[V]) -> R<V> {
                ops::call_method(&self.$side.get(), &Str::intern(stringify!($method)), arguments)
            })*)*
        }
    };
}
forward! {
    reader: read read1 readinto readinto1 peek readable;
    writer: write flush writable;
}

#[builtins]
impl Pair {
    fn __new__(class: &Class, _args: Args) -> Ref<Pair> {
        Ref::with_class(class, Pair { header: Header::new(), reader: Field::default(), writer: Field::default() })
    }

    fn __init__(&self, reader: V, writer: V, #[default(DEFAULT_BUFFER_SIZE.into())] buffer_size: V) -> R<()> {
        self.reader.set(ops::call(&READER.class().borrowed(), &[reader, buffer_size.clone()])?);
        self.writer.set(ops::call(&WRITER.class().borrowed(), &[writer, buffer_size])?);
        Ok(())
    }

    fn close(&self) -> R<()> {
        and_finally(call(&self.writer.get(), name!("close")), || call(&self.reader.get(), name!("close")))
    }

    fn isatty(&self) -> R<bool> {
        Ok(ops::truth(&call(&self.writer.get(), name!("isatty"))?)?
            || ops::truth(&call(&self.reader.get(), name!("isatty"))?)?)
    }

    #[getter]
    fn closed(&self) -> R<bool> {
        super::is_closed(&self.writer.get())
    }
}
