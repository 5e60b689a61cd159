//! The abstract stream classes, whose methods work through whatever a subclass overrides.

use brevi_runtime::class::storage;
use brevi_runtime::objects::buffer::BufferMut;
use brevi_runtime::{
    Args, ByteArray, Bytes, Class, ClassDef, Header, R, Raised, Ref, V, bail, builtins, error, name, object, ops,
};

use super::{DEFAULT_BUFFER_SIZE, call, limit, unsupported};

pub static IO_BASE: ClassDef =
    ClassDef::of::<IoBase>("_io._IOBase").subclassable().attributes().weakrefs().builtins(&[IoBase::BUILTINS]);
pub static RAW_BASE: ClassDef =
    ClassDef::of::<IoBase>("_io._RawIOBase").subclassable().bases(&[&IO_BASE]).builtins(&[RawBase::BUILTINS]);
pub static BUFFERED_BASE: ClassDef = ClassDef::of::<IoBase>("_io._BufferedIOBase")
    .subclassable()
    .bases(&[&IO_BASE])
    .builtins(&[BufferedBase::BUILTINS, BufferedBase::REFUSALS]);
pub static TEXT_BASE: ClassDef = ClassDef::of::<IoBase>("_io._TextIOBase")
    .subclassable()
    .bases(&[&IO_BASE])
    .builtins(&[TextBase::BUILTINS, TextBase::REFUSALS]);

#[object(IO_BASE)]
pub struct IoBase {}

pub fn closed_error() -> Raised {
    error!(ValueError, "I/O operation on closed file.")
}

/// Fails unless the stream's method `ability`, such as `readable`, says yes.
pub fn check_ability(stream: &V, ability: &brevi_runtime::Str) -> R<bool> {
    match call(stream, ability)?.as_bool() {
        Some(true) => Ok(true),
        _ => Err(unsupported(&format!("File or stream is not {ability}."))),
    }
}

fn was_closed(stream: &V) -> bool {
    stream.header().and_then(|header| storage::get(header, name!("__IOBase_closed"))).is_some()
}

fn bytes_from(value: V, method: &str) -> R<Ref<Bytes>> {
    value.into_ref().map_err(|other| {
        error!(OSError, "{method}() should have returned a bytes object, not '{}'", other.class_name())
    })
}

#[builtins]
impl IoBase {
    fn __new__(class: &Class, _args: Args) -> Ref<IoBase> {
        Ref::with_class(class, IoBase { header: Header::new() })
    }

    fn __del__(this: &V) {
        if super::wrapped_flag(this).is_none_or(|is_wrapped| !is_wrapped.get()) {
            let outcome = super::is_closed(this)
                .and_then(|is_closed| if is_closed { Ok(V::NONE) } else { call(this, name!("close")) });
            drop(outcome.map_err(Raised::take));
        }
    }

    #[name("__enter__")]
    #[name("__iter__")]
    fn opened(this: &V) -> R<V> {
        IoBase::_checkClosed(this, &[]).map(|()| this.clone())
    }

    fn __exit__(this: &V, _exception: &[V]) -> R<V> {
        call(this, name!("close"))
    }

    pub fn __next__(this: &V) -> R<Option<V>> {
        let line = call(this, name!("readline"))?;
        Ok((ops::len(&line)? > 0).then_some(line))
    }

    pub fn close(this: &V) -> R<()> {
        if was_closed(this) {
            return Ok(());
        }
        let flushed = call(this, name!("flush"));
        this.header().map(|header| storage::set(header, name!("__IOBase_closed"), V::TRUE));
        flushed.map(drop)
    }

    #[getter]
    fn closed(this: &V) -> bool {
        was_closed(this)
    }

    fn flush(this: &V) -> R<()> {
        if was_closed(this) { Err(closed_error()) } else { Ok(()) }
    }

    #[name("seekable")]
    #[name("readable")]
    #[name("writable")]
    fn is_able(_this: &V) -> bool {
        false
    }

    fn isatty(this: &V) -> R<bool> {
        IoBase::opened(this).map(|_| false)
    }

    fn seek(_this: &V, _place: &[V]) -> R<()> {
        Err(unsupported("seek"))
    }

    fn tell(this: &V) -> R<V> {
        ops::call_method(this, name!("seek"), &[0.into(), 1.into()])
    }

    fn truncate(_this: &V, _size: &[V]) -> R<()> {
        Err(unsupported("truncate"))
    }

    fn fileno(_this: &V) -> R<()> {
        Err(unsupported("fileno"))
    }

    fn _checkClosed(this: &V, _message: &[V]) -> R<()> {
        let is_closed = ops::find_attr(this, name!("closed"))?.map_or(Ok(false), |closed| ops::truth(&closed))?;
        if is_closed { Err(closed_error()) } else { Ok(()) }
    }

    fn _checkSeekable(this: &V, _message: &[V]) -> R<bool> {
        check_ability(this, name!("seekable"))
    }

    fn _checkReadable(this: &V, _message: &[V]) -> R<bool> {
        check_ability(this, name!("readable"))
    }

    fn _checkWritable(this: &V, _message: &[V]) -> R<bool> {
        check_ability(this, name!("writable"))
    }

    fn readline(this: &V, size: Option<&V>) -> R<Vec<u8>> {
        let (most, peek, mut line) =
            (limit(size)?.unwrap_or(usize::MAX), ops::find_attr(this, name!("peek"))?, Vec::new());
        while line.len() < most && line.last() != Some(&b'\n') {
            let ahead = peek.as_ref().map(|peek| bytes_from(ops::call(peek, &[1.into()])?, "peek")).transpose()?;
            let count =
                ahead.map_or(1, |ahead| memchr::memchr(b'\n', ahead.bytes()).map_or(ahead.len(), |end| end + 1));
            let piece = bytes_from(
                ops::call_method(this, name!("read"), &[count.clamp(1, most - line.len()).into()])?,
                "read",
            )?;
            if piece.is_empty() {
                break;
            }
            line.extend(piece.bytes());
        }
        Ok(line)
    }

    fn readlines(this: &V, hint: Option<&V>) -> R<Vec<V>> {
        let Some(hint) = limit(hint)?.filter(|&hint| hint > 0) else { return ops::collect(this) };
        let (iterator, mut lines, mut length) = (ops::iter(this)?, Vec::new(), 0);
        while length <= hint
            && let Some(line) = ops::next(&iterator)?
        {
            length += ops::len(&line)?;
            lines.push(line);
        }
        Ok(lines)
    }

    fn writelines(this: &V, lines: &V) -> R<()> {
        ops::for_each(&IoBase::opened(this).map(|_| lines.clone())?, |line| {
            ops::call_method(this, name!("write"), &[line]).map(drop)
        })
    }
}

struct RawBase;

#[builtins]
impl RawBase {
    fn read(this: &V, #[default(-1)] size: isize) -> R<V> {
        let Ok(size) = usize::try_from(size) else { return call(this, name!("readall")) };
        let space = V::from(ByteArray::new(zeroed(size)?));
        let Some(count) = ops::call_method(this, name!("readinto"), std::slice::from_ref(&space))?.non_none() else {
            return Ok(V::NONE);
        };
        let (count, space) = (ops::to_machine_int::<usize>(&count, "ssize_t")?, brevi_runtime::Buffer::new(&space)?);
        space
            .get(..count)
            .map(V::from)
            .ok_or_else(|| error!(ValueError, "readinto returned {count} outside buffer size {size}"))
    }

    fn readall(this: &V) -> R<Option<Vec<u8>>> {
        let mut all = Vec::new();
        loop {
            let piece = ops::call_method(this, name!("read"), &[DEFAULT_BUFFER_SIZE.into()])?;
            match piece.downcast().map(Bytes::bytes) {
                None if piece.is_none() => return Ok((!all.is_empty()).then_some(all)),
                None => bail!(TypeError, "read() should return bytes"),
                Some([]) => return Ok(Some(all)),
                Some(bytes) => all.extend(bytes),
            }
        }
    }

    #[name("readinto")]
    #[name("write")]
    fn transfer(_this: &V, _buffer: &V) -> R<()> {
        Err(error::raise_args(&brevi_runtime::exc::NotImplementedError, &[]))
    }
}

pub fn zeroed(size: usize) -> R<Vec<u8>> {
    let mut space = Vec::new();
    space.try_reserve_exact(size)?;
    space.resize(size, 0);
    Ok(space)
}

struct BufferedBase;

fn read_into(stream: &V, method: &brevi_runtime::Str, mut space: BufferMut) -> R<V> {
    let Some(data) = ops::call_method(stream, method, &[space.len().into()])?.non_none() else { return Ok(V::NONE) };
    let Some(data) = data.downcast::<Bytes>() else { bail!(TypeError, "read() should return bytes") };
    if data.len() > space.len() {
        bail!(ValueError, "read() returned too much data: {} bytes requested, {} returned", space.len(), data.len());
    }
    space[..data.len()].copy_from_slice(data.bytes());
    Ok(data.len().into())
}

macro_rules! refusals {
    ($owner:ident: $($method:ident)*) => {
        #[builtins(REFUSALS)]
        impl $owner {
            $(fn $method(_this: &V, _arguments: &[V]) -> R<()> {
                Err(unsupported(stringify!($method)))
            })*
        }
    };
}
refusals!(BufferedBase: detach read read1 write);
refusals!(TextBase: detach read readline write);

#[builtins]
impl BufferedBase {
    fn readinto(this: &V, buffer: BufferMut) -> R<V> {
        read_into(this, name!("read"), buffer)
    }

    fn readinto1(this: &V, buffer: BufferMut) -> R<V> {
        read_into(this, name!("read1"), buffer)
    }
}

struct TextBase;

#[builtins]
impl TextBase {
    #[getter]
    #[name("encoding")]
    #[name("errors")]
    #[name("newlines")]
    fn unknown(_this: &V) {}
}
