//! The registries of codec search functions and of error handlers.

use brevi_text::utf8;

use super::handler::Handler;
use crate::objects::str::Builder;
use crate::{
    Buffer, Builtin, ClassDef, Dict, Exception, Immortal, List, Object, R, Raised, Ref, Str, Tuple, V, args, bail,
    builtins, error, exc, name, ops, system,
};

static SEARCH_FUNCTIONS: Immortal<List> = Immortal::new();
static FOUND: Immortal<Dict> = Immortal::new();

/// The first is the host's `encodings` package, which registers itself.
fn search_functions() -> R<&'static List> {
    if let Some(functions) = SEARCH_FUNCTIONS.get() {
        return Ok(functions);
    }
    let functions = SEARCH_FUNCTIONS.get_or_init(|| List::new(Vec::new()));
    system::import("encodings").map(|_| functions)
}

pub fn register(search: &V) -> R<()> {
    if !ops::is_callable(search) {
        bail!(TypeError, "argument must be callable");
    }
    search_functions().map(|functions| functions.push(search.clone()))
}

pub fn unregister(search: &V) -> R<()> {
    let functions = search_functions()?;
    let mut remaining = functions.to_vec();
    if let Some(position) = remaining.iter().position(|function| function.is(search)) {
        remaining.remove(position);
        functions.replace_all(remaining);
        FOUND.get_or_init(Dict::new).clear();
    }
    Ok(())
}

/// `codecs.lookup`: a `CodecInfo`.
pub fn lookup(encoding: &str) -> R<V> {
    let words = encoding.split(|c: char| !c.is_ascii_alphanumeric() && c != '.').filter(|word| !word.is_empty());
    let key = Str::new(&words.collect::<Vec<_>>().join("_").to_ascii_lowercase());
    let found = FOUND.get_or_init(Dict::new);
    if let Some(codec) = found.get_str(&key) {
        return Ok(codec);
    }
    for search in search_functions()?.iter() {
        let Some(codec) = ops::call(&search, args![key])?.non_none() else { continue };
        if codec.downcast().map(Tuple::len) != Some(4) {
            bail!(TypeError, "codec search functions must return 4-tuples");
        }
        found.set_str(&key, codec.clone());
        return Ok(codec);
    }
    bail!(LookupError, "unknown encoding: {encoding}")
}

/// As [`lookup`], for a codec between text and bytes. The error for any other kind recommends `alternative`.
pub fn lookup_text(encoding: &str, alternative: &str) -> R<V> {
    let codec = lookup(encoding)?;
    if let Some(is_text) = ops::find_attr(&codec, name!("_is_text_encoding"))?
        && !ops::truth(&is_text)?
    {
        bail!(LookupError, "'{encoding}' is not a text encoding; use {alternative} to handle arbitrary codecs");
    }
    Ok(codec)
}

/// Runs the encoder of a codec that [`lookup`] gave.
pub fn encode(codec: &V, input: &V, encoding: &str, errors: &str) -> R<V> {
    let result = run(codec, 0, input, errors).map_err(|raised| blame(raised, "encoding", encoding))?;
    result.ok_or_else(|| error!(TypeError, "encoder must return a tuple (object, integer)"))
}

/// Runs the decoder of a codec that [`lookup`] gave.
pub fn decode(codec: &V, input: &V, encoding: &str, errors: &str) -> R<V> {
    let result = run(codec, 1, input, errors).map_err(|raised| blame(raised, "decoding", encoding))?;
    result.ok_or_else(|| error!(TypeError, "decoder must return a tuple (object,integer)"))
}

fn run(codec: &V, part: usize, input: &V, errors: &str) -> R<Option<V>> {
    let function = &codec.downcast::<Tuple>().expect("the lookup checked").items()[part];
    let arguments = [input.clone(), errors.into()];
    let result = ops::call(function, &arguments[..if errors == "strict" { 1 } else { 2 }])?;
    Ok(result.downcast().map(Tuple::items).filter(|items| items.len() == 2).map(|items| items[0].clone()))
}

/// Names the codec in an exception that holds nothing but a message.
pub(super) fn blame(raised: Raised, doing: &str, encoding: &str) -> Raised {
    let exception = raised.exception();
    let class = exception.class();
    let is_plain = class.inherits(crate::Special::New, &exc::BaseException)
        && class.inherits(crate::Special::Init, &exc::BaseException)
        && crate::class::storage::dict(&exception.header).is_none_or(|dict| dict.is_empty());
    let message = match exception.args.get().items() {
        [] if is_plain => Str::empty(),
        [only] if is_plain && let Some(message) = only.exact::<Str>() => message.to_ref(),
        _ => return raised,
    };
    let message = format!("{doing} with '{encoding}' codec failed ({}: {message})", class.name());
    raised.caused(|| error::raise_call(class, &[message.into()]))
}

fn error_handlers() -> &'static Dict {
    static HANDLERS: Immortal<Dict> = Immortal::new();
    HANDLERS.get_or_init(|| {
        let handlers = Dict::new();
        for def in Standard::BUILTINS {
            let name = Str::intern(def.signature.name.trim_end_matches("_errors"));
            handlers.set_str(&name, Builtin::of_module(def, name!("_codecs")));
        }
        handlers
    })
}

pub fn register_error(name: &str, handler: &V) -> R<()> {
    if !ops::is_callable(handler) {
        bail!(TypeError, "handler must be callable");
    }
    error_handlers().set_str(&Str::new(name), handler.clone());
    Ok(())
}

pub fn lookup_error(name: &str) -> R<V> {
    error_handlers().get_str(&Str::new(name)).ok_or_else(|| error!(LookupError, "unknown error handler name '{name}'"))
}

/// The standard handlers, as Python code sees them.
struct Standard;

#[builtins]
impl Standard {
    fn strict_errors(exception: V) -> R<V> {
        match exception.into_ref::<Exception>() {
            Ok(exception) => Err(error::raise(exception)),
            Err(_) => bail!(TypeError, "codec must pass exception instance"),
        }
    }

    fn ignore_errors(exception: &V) -> R<(V, usize)> {
        handle(Handler::Ignore, exception)
    }

    fn replace_errors(exception: &V) -> R<(V, usize)> {
        handle(Handler::Replace, exception)
    }

    fn xmlcharrefreplace_errors(exception: &V) -> R<(V, usize)> {
        handle(Handler::XmlCharRefReplace, exception)
    }

    fn backslashreplace_errors(exception: &V) -> R<(V, usize)> {
        handle(Handler::BackslashReplace, exception)
    }

    fn namereplace_errors(exception: &V) -> R<(V, usize)> {
        handle(Handler::NameReplace, exception)
    }

    fn surrogateescape(exception: &V) -> R<(V, usize)> {
        handle(Handler::SurrogateEscape, exception)
    }

    fn surrogatepass(exception: &V) -> R<(V, usize)> {
        handle(Handler::SurrogatePass, exception)
    }
}

fn handle(handler: Handler, exception: &V) -> R<(V, usize)> {
    let is = |def: &'static ClassDef| exception.class().is_subclass(def.class());
    let translates = matches!(handler, Handler::Ignore | Handler::Replace | Handler::BackslashReplace);
    let is_translation = translates && is(&exc::UnicodeTranslateError);
    if !(is(&exc::UnicodeEncodeError) || is(&exc::UnicodeDecodeError) || is_translation) {
        bail!(TypeError, "don't know how to handle {} in error callback", exception.class_name());
    }
    let object = ops::get_attr(exception, name!("object"))?;
    let len = ops::len(&object)?;
    let position = |name| ops::to_machine_int::<isize>(&ops::get_attr(exception, name)?, "ssize_t");
    let start = (position(name!("start"))?.max(0) as usize).min(len.saturating_sub(1));
    let end = (position(name!("end"))?.max(1) as usize).clamp(start, len);
    let encoding: Ref<Str> = ops::str(&ops::get_attr(exception, name!("encoding"))?)?;
    let (encoding, mut out) = (encoding.to_str()?, Builder::new());
    let Some(text) = object.downcast::<Str>() else {
        let resume = handler.interpret(&Buffer::new(&object)?, start..end, encoding, &mut out)?;
        return resume.map(|resume| (out.to_str().into(), resume)).ok_or_else(|| error::raise_value(exception.clone()));
    };
    for c in text.slice(start..end).code_points() {
        match handler {
            Handler::Replace if is_translation => utf8::push(char::REPLACEMENT_CHARACTER.into(), &mut out),
            _ if handler.substitute(c, encoding, &mut out)? => {}
            _ => return Err(error::raise_value(exception.clone())),
        }
    }
    Ok((if handler.gives_bytes() { out.to_bytes().into() } else { out.to_str().into() }, end))
}
