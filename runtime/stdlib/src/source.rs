//! From source to code objects: decoding, compiling, caching, and raising syntax errors.

use std::borrow::Cow;

use brevi_bytecode as bytecode;
use brevi_frontend::{DecodeError, ErrorKind, Options, SyntaxError};
use brevi_runtime::{Bytes, Code, Object, R, Raised, Ref, Str, V, error, exc, name, ops, system, vm};

use crate::cache;
use crate::settings::settings;

/// Less source than this compiles in the time that it takes to read a cache entry.
const SMALLEST_CACHED: usize = 1024;

pub fn default_options() -> Options {
    Options { version: vm().version.get(), optimize: settings().optimize, ..Options::default() }
}

/// Compiles the contents of an imported file. It gives no warnings, as CPython gives none for an installed module.
pub fn compile_module(source: &[u8], filename: &Str) -> R<Ref<Code>> {
    compile_through_cache(source, filename, |_| Ok(true))
}

/// Compiles the contents of the main program. One with warnings is not cached, so that each run shows them.
pub fn compile_script(source: &[u8], filename: &Str) -> R<Ref<Code>> {
    compile_through_cache(source, filename, |warnings| {
        let is_quiet = warnings.is_empty();
        warn(warnings, filename).map(|()| is_quiet)
    })
}

/// `review` takes the warnings, and says whether to cache the code.
fn compile_through_cache(
    source: &[u8],
    filename: &Str,
    review: impl FnOnce(Vec<SyntaxError>) -> R<bool>,
) -> R<Ref<Code>> {
    let options = default_options();
    let kind = format!("{}-{}.code", options.version.minor, options.optimize);
    let entry = (source.len() >= SMALLEST_CACHED).then(|| cache::Entry::new(&kind, source)).flatten();
    // Function bodies are decoded when they first run, so the bytes stay for good.
    let cached = entry.as_ref().and_then(cache::Entry::read).and_then(|bytes| bytecode::decode(bytes.leak()));
    if let Some(code) = cached {
        return Ok(Code::new(code, filename.to_exact()));
    }
    let (code, warnings) = compile_quietly(&decode(source, filename)?, filename, &options)?;
    if review(warnings)? {
        entry.inspect(|entry| entry.write(bytecode::encode(&code.bytecode)));
    }
    Ok(code)
}

pub fn compile(text: &str, filename: &Str, options: &Options) -> R<Ref<Code>> {
    let (code, warnings) = compile_quietly(text, filename, options)?;
    warn(warnings, filename).map(|()| code)
}

fn compile_quietly(text: &str, filename: &Str, options: &Options) -> R<(Ref<Code>, Vec<SyntaxError>)> {
    check_nulls(text)?;
    let (code, warnings) =
        brevi_frontend::compile_with_warnings(text, options).map_err(|mistake| raise(mistake, filename))?;
    Ok((Code::new(code, filename.to_exact()), warnings))
}

/// A warning that the filters make an error is raised as a `SyntaxError`, which shows its place.
fn warn(warnings: Vec<SyntaxError>, filename: &Str) -> R<()> {
    for warning in warnings {
        let category = exc::SyntaxWarning.class().to_value();
        let args = [warning.message.as_str().into(), category, filename.to_value(), warning.line.into()];
        if let Err(raised) = ops::call(&system::import_from("_warnings", "warn_explicit")?, &args) {
            raised.catch(&exc::SyntaxWarning)?;
            return Err(raise(warning, filename));
        }
    }
    Ok(())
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
