//! `_io`: files and streams, in CPython's three layers of raw bytes, buffered bytes and text.
//!
//! A layer calls the one below it directly when that is the plain builtin class, and by name otherwise.

mod base;
mod buffered;
mod buffered_methods;
mod bytes_io;
mod decoding;
mod file;
mod newlines;
mod open;
mod pair;
pub mod streams;
mod string_io;
mod text;
mod text_reading;

pub use base::zeroed;
use brevi_runtime::class::{TYPE, storage};
use brevi_runtime::{ClassDef, Dict, Module, Object, R, Raised, Root, Str, V, error, exc, name, ops};
use buffered::Buffered;
use file::FileIo;
pub use open::Open;
use text::TextIo;

const DEFAULT_BUFFER_SIZE: usize = 8192;

pub fn init(module: &Module) -> R<()> {
    module.add_functions(Open::BUILTINS);
    module.add_functions(Open::HELPERS);
    module.add_classes(&[
        &base::IO_BASE,
        &base::RAW_BASE,
        &base::BUFFERED_BASE,
        &base::TEXT_BASE,
        &exc::BlockingIOError,
    ]);
    module.add_classes(&[&file::FILE_IO, &buffered::READER, &buffered::WRITER, &buffered::RANDOM, &pair::PAIR]);
    module.add_classes(&[&bytes_io::BYTES_IO, &string_io::STRING_IO, &text::TEXT_IO, &newlines::NEWLINE_DECODER]);
    module.add("UnsupportedOperation", unsupported_class()?);
    module.add("DEFAULT_BUFFER_SIZE", DEFAULT_BUFFER_SIZE);
    Ok(())
}

fn unsupported_class() -> R<V> {
    static CLASS: Root = Root::new();
    CLASS.get_or_try_init(|| {
        let namespace = Dict::new();
        namespace.set_str(name!("__module__"), "io");
        let bases = (exc::OSError.class(), exc::ValueError.class());
        ops::call(&TYPE.class().borrowed(), &["UnsupportedOperation".into(), bases.into(), namespace.into()])
    })
}

fn unsupported(message: &str) -> Raised {
    unsupported_class()
        .and_then(|class| ops::call(&class, &[message.into()]))
        .map_or_else(|raised| raised, error::raise_value)
}

/// The stream as a `T`, if calling `method` on it would reach the builtin one.
#[inline]
fn plain<'a, T: Object>(stream: &'a V, method: &Str) -> Option<&'a T> {
    stream
        .downcast::<T>()
        .filter(|stream| stream.class().is_builtin() && storage::get(stream.header(), method).is_none())
}

fn call(stream: &V, method: &Str) -> R<V> {
    ops::call_method(stream, method, &[])
}

fn is_closed(stream: &V) -> R<bool> {
    match (stream.downcast::<FileIo>(), stream.downcast::<Buffered>()) {
        (Some(file), _) if file.class().is_builtin() => Ok(file.is_closed()),
        (_, Some(buffered)) if buffered.class().is_builtin() => is_closed(&buffered.raw()?),
        _ => ops::truth(&ops::get_attr(stream, name!("closed"))?),
    }
}

/// A size, for which `None` and any negative number mean no limit.
fn limit(size: Option<&V>) -> R<Option<usize>> {
    match size.filter(|size| !size.is_none()) {
        None => Ok(None),
        Some(size) if ops::has_index(size) => Ok(ops::to_machine_int::<isize>(size, "ssize_t")?.try_into().ok()),
        Some(size) => Err(error!(TypeError, "argument should be integer or None, not '{}'", size.class_name())),
    }
}

/// Runs `second` even if `first` failed, as `finally` does.
fn and_finally<T>(first: R<T>, second: impl FnOnce() -> R<V>) -> R<()> {
    let failure = first.map_err(Raised::take).err();
    let outcome = second()
        .inspect_err(|raised| failure.iter().for_each(|earlier| raised.exception().context.set(earlier.clone())));
    outcome.and_then(|_| failure.map_or(Ok(()), |failure| Err(error::restore(failure))))
}

/// Records whether another layer will close this one. The collector finalises a cycle in any order, and closing a
/// lower layer first would lose what the upper ones hold.
fn set_wrapped(stream: &V, is_wrapped: bool) {
    wrapped_flag(stream).inspect(|flag| flag.set(is_wrapped));
}

fn wrapped_flag(stream: &V) -> Option<&std::cell::Cell<bool>> {
    stream
        .downcast::<FileIo>()
        .map(|file| &file.is_wrapped)
        .or(stream.downcast::<Buffered>().map(|buffered| &buffered.is_wrapped))
}

/// Whether the object is a stream whose end needs a flush and no Python code.
pub fn is_plain_file(object: &V) -> bool {
    let is_over_plain = |below: R<V>| below.map_err(Raised::take).ok().is_none_or(|below| is_plain_file(&below));
    let leaves: [&'static ClassDef; 3] = [&file::FILE_IO, &bytes_io::BYTES_IO, &string_io::STRING_IO];
    object.class().is_builtin()
        && (leaves.into_iter().any(|def| object.class().is(def))
            || object.downcast::<Buffered>().is_some_and(|buffered| is_over_plain(buffered.raw()))
            || object.downcast::<TextIo>().is_some_and(|text| is_over_plain(text.buffer())))
}

/// Writes out what the plain files that are still open at exit hold. As in CPython, a failure goes unreported.
pub fn flush_abandoned(files: &[V]) {
    let texts = files.iter().filter_map(V::downcast::<TextIo>).map(TextIo::pass_down);
    let buffers = files.iter().filter_map(V::downcast::<Buffered>).map(Buffered::flush_writes);
    texts.chain(buffers).for_each(|outcome| drop(outcome.map_err(Raised::take)));
}
