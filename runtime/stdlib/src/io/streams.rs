//! The standard streams, and writing to any stream from Rust.

use std::io::Write;

use brevi_runtime::class::storage;
use brevi_runtime::{Object, R, Raised, Str, V, args, name, ops, system};

use super::buffered::{Buffered, READER, WRITER};
use super::file::FileIo;
use super::newlines::Newline;
use super::string_io::StringIo;
use super::text::{Mode, TextIo};
use super::{call, is_closed, plain};
use crate::settings::settings;

/// Puts the three streams in `sys`. One whose descriptor is closed is `None`.
pub fn open_standard() -> R<()> {
    let choice = std::env::var("PYTHONIOENCODING").unwrap_or_default();
    let (encoding, errors) = choice.split_once(':').unwrap_or((&choice, ""));
    let default_errors = if encoding.is_empty() && is_plain_locale() { "surrogateescape" } else { "strict" };
    let (encoding, errors) =
        (if encoding.is_empty() { "utf-8" } else { encoding }, if errors.is_empty() { default_errors } else { errors });
    for (descriptor, (name, errors)) in
        [("stdin", errors), ("stdout", errors), ("stderr", "backslashreplace")].into_iter().enumerate()
    {
        let raw = FileIo::open(&descriptor.into(), if descriptor == 0 { "r" } else { "w" }, false, None)
            .map_err(Raised::take);
        let stream = V::from(raw.ok().map(|raw| wrap(&raw, name, encoding, errors)).transpose()?);
        system::sys().set_str(&Str::intern(&format!("__{name}__")), &stream);
        system::sys().set_str(&Str::intern(name), stream);
    }
    Ok(())
}

/// In the C locale and its UTF-8 form, CPython lets undecodable bytes through the standard streams.
fn is_plain_locale() -> bool {
    let locale = ["LC_ALL", "LC_CTYPE", "LANG"]
        .into_iter()
        .find_map(|name| std::env::var(name).ok().filter(|value| !value.is_empty()));
    locale.is_none_or(|locale| matches!(&*locale, "C" | "POSIX" | "C.UTF-8" | "C.utf8"))
}

fn wrap(raw: &FileIo, name: &str, encoding: &str, errors: &str) -> R<V> {
    let (is_readable, write_through) = (name == "stdin", settings().unbuffered);
    storage::set(raw.header(), name!("name"), format!("<{name}>").into());
    let buffer = if write_through && !is_readable {
        raw.to_value()
    } else {
        let buffered = Buffered::allocate(if is_readable { &READER } else { &WRITER }.class());
        buffered.attach(raw.to_value(), raw.block_size.get())?;
        buffered.into()
    };
    let line_buffering = !write_through && (name == "stderr" || raw.isatty()?);
    let mode = Mode {
        newline: Newline::Only(b"\n"),
        line_buffering,
        write_through,
        is_readable,
        is_writable: !is_readable,
        ..Mode::default()
    };
    let text = TextIo::standard(buffer, encoding, errors, mode)?;
    storage::set(text.header(), name!("mode"), if is_readable { "r" } else { "w" }.into());
    Ok(text.into())
}

/// `stream.write(text)`.
#[inline]
pub fn write(stream: &V, text: &Str) -> R<()> {
    if let Some(stream) = plain::<TextIo>(stream, name!("write")) {
        stream.write(text).map(drop)
    } else if let Some(stream) = plain::<StringIo>(stream, name!("write")) {
        stream.write_text(text)
    } else {
        ops::call_method(stream, name!("write"), args![text]).map(drop)
    }
}

/// `stream.flush()`.
pub fn flush(stream: &V) -> R<()> {
    plain::<TextIo>(stream, name!("flush")).map_or_else(|| call(stream, name!("flush")).map(drop), TextIo::flush)
}

fn flush_named(name: &Str) -> Result<(), (Raised, V)> {
    let Some(stream) = system::sys().get_str(name).and_then(V::non_none) else { return Ok(()) };
    let lowest = stream.downcast::<TextIo>().map_or_else(|| Ok(stream.clone()), TextIo::buffer);
    let is_closed = lowest.and_then(|lowest| is_closed(&lowest)).map_err(Raised::take).unwrap_or(false);
    if is_closed { Ok(()) } else { flush(&stream).map_err(|raised| (raised, stream)) }
}

pub fn flush_quietly() {
    for name in [name!("stderr"), name!("stdout")] {
        drop(flush_named(name).map_err(|(raised, _)| raised.take()));
    }
}

/// Flushes both output streams. Returns whether `sys.stdout` could be, having reported it if not.
pub fn flush_standard() -> bool {
    let is_flushed = flush_named(name!("stdout")).map_err(|(raised, stream)| raised.report_unraisable(&stream)).is_ok();
    for name in [name!("stderr"), name!("__stdout__"), name!("__stderr__")] {
        drop(flush_named(name).map_err(|(raised, _)| raised.take()));
    }
    is_flushed
}

/// Writes to `sys.stderr` or, if that is broken, to the process's own.
pub fn write_error(text: &str) {
    let stream = system::sys().get_str(name!("stderr"));
    if stream.as_ref().is_some_and(V::is_none) {
        return;
    }
    match stream.map(|stream| write(&stream, &Str::new(text)).map_err(Raised::take)) {
        Some(Ok(())) => drop(flush_named(name!("stderr")).map_err(|(raised, _)| raised.take())),
        _ => drop(std::io::stderr().write_all(text.as_bytes())),
    }
}
