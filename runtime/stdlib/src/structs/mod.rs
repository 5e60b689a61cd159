//! `_struct`.

mod layout;

use std::cell::Cell;
use std::rc::Rc;

use brevi_runtime::{
    Args, Buffer, BufferMut, Bytes, Class, ClassDef, Dict, Exception, Field, Header, Immortal, Module, Object, R,
    Raised, Ref, Str, Tuple, V, bail, builtins, error, exc, object,
};
use layout::Layout;

static ERROR: ClassDef = ClassDef::of::<Exception>("struct.error").subclassable().bases(&[&exc::Exception]);
static STRUCT: ClassDef =
    ClassDef::of::<Struct>("_struct.Struct").subclassable().weakrefs().builtins(&[Struct::BUILTINS]);
static UNPACKER: ClassDef = ClassDef::of::<Unpacker>("_struct.unpack_iterator").builtins(&[Unpacker::BUILTINS]);

pub fn init(module: &Module) -> R<()> {
    module.add_functions(Functions::BUILTINS);
    module.add_classes(&[&STRUCT, &ERROR]);
    module.add("__doc__", "Functions to convert between Python values and C structs.");
    Ok(())
}

#[cold]
fn refuse(message: impl std::fmt::Display) -> Raised {
    error::raise_message(&ERROR, format_args!("{message}"))
}

#[object(STRUCT)]
struct Struct {
    format: Field<Ref<Str>>,
    /// Shared, so that a call in progress survives a second `__init__`.
    #[untraced]
    layout: Field<Rc<Layout>>,
}

static CACHE: Immortal<Dict> = Immortal::new();

impl Struct {
    #[inline]
    fn cached(format: &V) -> R<Ref<Struct>> {
        const MOST_CACHED: usize = 100;
        let cache = CACHE.get_or_init(Dict::new);
        if let Some(Ok(known)) = cache.get(format)?.map(V::into_ref) {
            return Ok(known);
        }
        let new = Struct::blank(STRUCT.class());
        new.__init__(format)?;
        if cache.len() >= MOST_CACHED {
            cache.clear();
        }
        cache.set(format, new.to_value()).map(|()| new)
    }

    fn blank(class: &Class) -> Ref<Struct> {
        Ref::with_class(
            class,
            Struct { header: Header::new(), format: Field::new(Str::empty()), layout: Field::default() },
        )
    }
}

#[builtins]
impl Struct {
    fn __new__(class: &Class, _args: Args) -> Ref<Struct> {
        Struct::blank(class)
    }

    fn __init__(&self, #[keyword] format: &V) -> R<()> {
        let spelling = match (format.downcast::<Str>(), format.downcast::<Bytes>()) {
            (Some(text), _) => brevi_runtime::codecs::Codec::Ascii.encode(text, "strict")?,
            (_, Some(bytes)) => bytes.to_ref(),
            _ => bail!(TypeError, "Struct() argument 1 must be a str or bytes object, not {}", format.class().name()),
        };
        self.layout.set(Layout::parse(spelling.bytes())?);
        self.format.set(Str::from_bytes(spelling.bytes()));
        Ok(())
    }

    fn pack(&self, values: &[V]) -> R<Ref<Bytes>> {
        let (layout, mut packed) = (self.layout.get(), Ok(()));
        layout.check_count(values, "pack")?;
        let bytes = Bytes::build(layout.size, |own| packed = layout.pack(values, own))?;
        packed.map(|()| bytes)
    }

    fn pack_into(&self, arguments: &[V]) -> R<()> {
        let layout = self.layout.get();
        let [buffer, offset, values @ ..] = arguments else {
            return Err(refuse(format_args!(
                "pack_into expected {} argument",
                if arguments.is_empty() { "buffer" } else { "offset" }
            )));
        };
        layout.check_count(values, "pack_into")?;
        let Some(mut buffer) = BufferMut::try_new(buffer)? else {
            bail!(TypeError, "argument must be read-write bytes-like object, not {}", buffer.class_name());
        };
        let offset = brevi_runtime::objects::text::sized(offset, &exc::IndexError)? as isize;
        let span = layout.span(offset, buffer.len(), true)?;
        layout.pack(values, &mut buffer[span])
    }

    fn unpack(&self, buffer: Buffer) -> R<Ref<Tuple>> {
        let layout = self.layout.get();
        if buffer.len() != layout.size {
            return Err(refuse(format_args!("unpack requires a buffer of {} bytes", layout.size)));
        }
        Ok(layout.unpack(&buffer))
    }

    fn unpack_from(&self, #[keyword] buffer: Buffer, #[default(0)] offset: isize) -> R<Ref<Tuple>> {
        let layout = self.layout.get();
        Ok(layout.unpack(&buffer[layout.span(offset, buffer.len(), false)?]))
    }

    fn iter_unpack(&self, buffer: &V) -> R<Ref<Unpacker>> {
        let layout = self.layout.get();
        if layout.size == 0 {
            return Err(refuse("cannot iteratively unpack with a struct of length 0"));
        }
        let buffer = Buffer::new(buffer)?;
        if buffer.len() % layout.size != 0 {
            return Err(refuse(format_args!(
                "iterative unpacking requires a buffer of a multiple of {} bytes",
                layout.size
            )));
        }
        Ok(Ref::new(Unpacker { header: Header::new(), layout, buffer: Field::new(Some(buffer)), at: Cell::new(0) }))
    }

    #[getter]
    fn format(&self) -> Ref<Str> {
        self.format.get()
    }

    #[getter]
    fn size(&self) -> usize {
        self.layout.get().size
    }
}

#[object(UNPACKER)]
struct Unpacker {
    #[untraced]
    layout: Rc<Layout>,
    buffer: Field<Option<Buffer>>,
    at: Cell<usize>,
}

#[builtins]
impl Unpacker {
    fn __iter__(this: &V) -> &V {
        this
    }

    fn __next__(&self) -> R<Option<V>> {
        let Some(buffer) = self.buffer.take().filter(|buffer| self.at.get() < buffer.len()) else { return Ok(None) };
        let values = self.layout.unpack(&buffer[self.at.replace(self.at.get() + self.layout.size)..]);
        self.buffer.set(buffer);
        Ok(Some(values.into()))
    }

    fn __length_hint__(&self) -> usize {
        self.buffer.get().map_or(0, |buffer| (buffer.len() - self.at.get()) / self.layout.size)
    }
}

struct Functions;

fn split_format(arguments: &[V]) -> R<(Ref<Struct>, &[V])> {
    let Some((format, rest)) = arguments.split_first() else { bail!(TypeError, "missing format argument") };
    Ok((Struct::cached(format)?, rest))
}

#[builtins]
impl Functions {
    fn calcsize(format: &V) -> R<usize> {
        Ok(Struct::cached(format)?.size())
    }

    fn pack(arguments: &[V]) -> R<Ref<Bytes>> {
        split_format(arguments).and_then(|(format, values)| format.pack(values))
    }

    fn pack_into(arguments: &[V]) -> R<()> {
        split_format(arguments).and_then(|(format, rest)| format.pack_into(rest))
    }

    fn unpack(format: &V, buffer: Buffer) -> R<Ref<Tuple>> {
        Struct::cached(format)?.unpack(buffer)
    }

    fn unpack_from(format: &V, #[keyword] buffer: Buffer, #[default(0)] offset: isize) -> R<Ref<Tuple>> {
        Struct::cached(format)?.unpack_from(buffer, offset)
    }

    fn iter_unpack(format: &V, buffer: &V) -> R<Ref<Unpacker>> {
        Struct::cached(format)?.iter_unpack(buffer)
    }

    fn _clearcache() {
        CACHE.get().inspect(|cache| cache.clear());
    }
}
