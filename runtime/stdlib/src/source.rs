//! From source to code objects: decoding, compiling, caching, and raising syntax errors.

use std::borrow::Cow;
use std::rc::Rc;

use brevi_bytecode as bytecode;
use brevi_frontend::{DecodeError, ErrorKind, Options, SyntaxError};
use brevi_runtime::{Bytes, Code, Object, R, Raised, Ref, Str, V, error, exc, name, ops, vm};

use crate::cache;
use crate::settings::settings;

/// Less source than this compiles in the time that it takes to read a cache entry.
const SMALLEST_CACHED: usize = 1024;

pub fn default_options() -> Options {
    Options { version: vm().version.get(), optimize: settings().optimize, ..Options::default() }
}

/// Compiles the contents of a module's file, through the cache.
pub fn compile_module(source: &[u8], filename: &Str) -> R<Ref<Code>> {
    let options = default_options();
    let kind = format!("{}-{}.code", options.version.minor, options.optimize);
    let entry = (source.len() >= SMALLEST_CACHED).then(|| cache::Entry::new(&kind, source)).flatten();
    // Function bodies are decoded when they first run, so the bytes stay for good.
    let cached = entry.as_ref().and_then(cache::Entry::read).and_then(|bytes| bytecode::decode(bytes.leak()));
    if let Some(code) = cached {
        return Ok(Code::new(code, filename.to_exact()));
    }
    let code = compile(&decode(source, filename)?, filename, &options)?;
    entry.inspect(|entry| entry.write(bytecode::encode(&code.bytecode)));
    Ok(code)
}

pub fn compile(text: &str, filename: &Str, options: &Options) -> R<Ref<Code>> {
    check_nulls(text)?;
    let code: Rc<_> = brevi_frontend::compile(text, options).map_err(|mistake| raise(mistake, filename))?;
    Ok(Code::new(code, filename.to_exact()))
}

pub fn check_nulls(text: &str) -> R<()> {
    if text.contains('\0') { Err(error!(SyntaxError, "source code string cannot contain null bytes")) } else { Ok(()) }
}

/// The text of a source file, by its BOM or coding line.
pub fn decode<'a>(source: &'a [u8], filename: &Str) -> R<Cow<'a, str>> {
    let codec = match brevi_frontend::decode_source(source) {
        Ok(text) => return Ok(text),
        Err(DecodeError::Syntax(mistake)) => return Err(raise(mistake, filename)),
        Err(DecodeError::NeedsCodec(codec)) => codec,
    };
    let text = ops::call_method(Bytes::new(source).as_value(), name!("decode"), &[codec.into()]).or_else(|raised| {
        let message = ops::str(raised.catch(&exc::Exception)?.as_value())?;
        Err(error::raise_call(exc::SyntaxError.class(), &[message.into(), (filename, 0, -1, V::NONE).into()]))
    })?;
    Ok(ops::str(&text)?.to_str()?.replace("\r\n", "\n").replace('\r', "\n").into())
}

pub fn raise(mistake: SyntaxError, filename: &Str) -> Raised {
    let class = match mistake.kind {
        ErrorKind::Syntax => &exc::SyntaxError,
        ErrorKind::Indentation => &exc::IndentationError,
        ErrorKind::Tab => &exc::TabError,
    };
    let place = (filename.to_value(), mistake.line, mistake.offset, mistake.text, mistake.end_line, mistake.end_offset);
    error::raise_call(class.class(), &[mistake.message.into(), place.into()])
}
