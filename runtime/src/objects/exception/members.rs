//! The exception classes whose constructors fill members, or whose messages come from them.

use super::Exception;
use crate::class::storage;
use crate::{Args, Bytes, Dict, Kind, R, Ref, Str, V, bail, builtins, name, ops};

impl Exception {
    /// The first members, in the order in which the class declares them.
    pub fn members<const N: usize>(&self) -> [V; N] {
        std::array::from_fn(|index| storage::member(self, index))
    }

    fn set_members(&self, first: usize, values: &[V]) {
        values.iter().zip(first..).for_each(|(value, index)| storage::set_member(self, index, value));
    }

    /// `__init__` for a class that takes the members from `first` on as the keywords `names`.
    fn init_with_keywords(&self, args: Args<'_>, class: &str, first: usize, names: &[&str]) -> R<()> {
        self.__init__(Args::new(args.positional()))?;
        if let Some((key, _)) =
            args.keywords().find(|(key, _)| !names.iter().any(|name| name.as_bytes() == key.bytes()))
        {
            bail!(TypeError, "'{key}' is an invalid keyword argument for {class}()");
        }
        names.iter().zip(first..).for_each(|(name, index)| storage::set_member(self, index, args.keyword(name)));
        Ok(())
    }
}

pub(super) struct Methods;

#[builtins(STOP_ITERATION)]
impl Methods {
    #[name("__init__")]
    fn init_stop_iteration(this: &Exception, args: Args) -> R<()> {
        this.__init__(args).map(|()| storage::set_member(this, 0, args.values().first()))
    }
}

#[builtins(SYSTEM_EXIT)]
impl Methods {
    #[name("__init__")]
    fn init_system_exit(this: &Exception, args: Args) -> R<()> {
        this.__init__(args)?;
        match args.values() {
            [] => {}
            [code] => storage::set_member(this, 0, code),
            _ => storage::set_member(this, 0, this.args.get()),
        }
        Ok(())
    }
}

#[builtins(KEY_ERROR)]
impl Methods {
    #[name("__str__")]
    fn show_key_error(this: &Exception) -> R<Ref<Str>> {
        if let [key] = this.args.get().items() { ops::repr(key) } else { this.__str__() }
    }
}

#[builtins(ATTRIBUTE_ERROR)]
impl Methods {
    #[name("__init__")]
    fn init_attribute_error(this: &Exception, args: Args) -> R<()> {
        this.init_with_keywords(args, "AttributeError", 0, &["name", "obj"])
    }
}

#[builtins(NAME_ERROR)]
impl Methods {
    #[name("__init__")]
    fn init_name_error(this: &Exception, args: Args) -> R<()> {
        this.init_with_keywords(args, "NameError", 0, &["name"])
    }
}

#[builtins(IMPORT_ERROR)]
impl Methods {
    #[name("__init__")]
    fn init_import_error(this: &Exception, args: Args) -> R<()> {
        storage::set_member(this, 0, args.positional().first().filter(|_| args.positional().len() == 1));
        this.init_with_keywords(args, "ImportError", 1, &["name", "path"])
    }

    #[name("__str__")]
    fn show_import_error(this: &Exception) -> R<Ref<Str>> {
        storage::member(this, 0).into_ref().or_else(|_| this.__str__())
    }

    #[name("__reduce__")]
    fn reduce_import_error(this: &Exception) -> V {
        let state = storage::dict(&this.header).map_or_else(Dict::new, |dict| dict.copy());
        let [_, name, path] = this.members();
        for (key, value) in [(name!("name"), name), (name!("path"), path)] {
            value.non_none().into_iter().for_each(|value| state.set_str(key, value));
        }
        this.reduce_to(this.args.get(), Some(state))
    }
}

#[builtins(SYNTAX_ERROR)]
impl Methods {
    #[name("__init__")]
    fn init_syntax_error(this: &Exception, args: Args) -> R<()> {
        this.__init__(args)?;
        storage::set_member(this, 0, args.values().first());
        let [_, place] = args.values() else { return Ok(()) };
        let place = ops::to_tuple(place)?;
        match place.len() {
            given @ ..=3 => bail!(TypeError, "function takes at least 4 arguments ({given} given)"),
            given @ 7.. => bail!(TypeError, "function takes at most 6 arguments ({given} given)"),
            5 => bail!(TypeError, "end_offset must be provided when end_lineno is provided"),
            _ => this.set_members(1, place.items()),
        }
        Ok(())
    }

    #[name("__str__")]
    fn show_syntax_error(this: &Exception) -> R<Ref<Str>> {
        let [message, file, line] = this.members();
        let message = ops::str(&message)?;
        let file =
            file.downcast::<Str>().map(|file| file.to_string().rsplit('/').next().unwrap_or_default().to_owned());
        let place = match (file, line.as_small_int()) {
            (Some(file), Some(line)) => format!(" ({file}, line {line})"),
            (Some(file), None) => format!(" ({file})"),
            (None, Some(line)) => format!(" (line {line})"),
            (None, None) => return Ok(message),
        };
        Str::concat([&*message, &*Str::new(&place)].into_iter())
    }
}

/// Checks the arguments of a Unicode error, whose `kinds` are those of its last members, and stores them.
fn init_unicode_error(exception: &Exception, args: Args<'_>, kinds: &[Kind]) -> R<()> {
    exception.__init__(args)?;
    if args.values().len() != kinds.len() {
        bail!(TypeError, "function takes exactly {} arguments ({} given)", kinds.len(), args.values().len());
    }
    let convert = |(index, (value, kind)): (usize, (&V, &Kind))| match kind {
        Kind::Int => ops::index(value),
        _ if value.kind() == *kind => Ok(value.clone()),
        Kind::Str => bail!(TypeError, "argument {} must be str, not {}", index + 1, value.class_name()),
        _ => Ok(Bytes::new(&crate::objects::buffer::to_vec(value)?).into()),
    };
    let values = args.values().iter().zip(kinds).enumerate().map(convert).collect::<R<Vec<V>>>()?;
    exception.set_members(5 - kinds.len(), &values);
    Ok(())
}

fn show_unicode_error(exception: &Exception, verb: &str) -> R<String> {
    let [encoding, object, start, end, reason] = exception.members();
    if object.is_none() {
        return Ok(String::new());
    }
    let (start, end) = (start.as_small_int().unwrap_or(0), end.as_small_int().unwrap_or(0));
    let only = usize::try_from(start).ok().filter(|_| end == start + 1);
    let culprit = match (object.downcast::<Str>(), object.downcast::<Bytes>()) {
        (Some(text), _) => only.and_then(|at| text.code_points().nth(at)).map(|code_point| match code_point {
            ..=0xff => format!("character '\\x{code_point:02x}'"),
            0x100..=0xffff => format!("character '\\u{code_point:04x}'"),
            _ => format!("character '\\U{code_point:08x}'"),
        }),
        (_, bytes) => only.and_then(|at| bytes?.bytes().get(at)).map(|byte| format!("byte {byte:#04x}")),
    };
    let place = match culprit {
        Some(culprit) => format!("{culprit} in position {start}"),
        None => format!("{} in position {start}-{}", if verb == "decode" { "bytes" } else { "characters" }, end - 1),
    };
    let codec = if verb == "translate" { String::new() } else { format!("'{}' codec ", ops::str(&encoding)?) };
    Ok(format!("{codec}can't {verb} {place}: {}", ops::str(&reason)?))
}

macro_rules! unicode_error {
    ($table:ident, $init:ident, $show:ident, $verb:literal, [$($kind:ident),*]) => {
        #[builtins($table)]
        impl Methods {
            #[name("__init__")]
            fn $init(this: &Exception, args: Args) -> R<()> {
                init_unicode_error(this, args, &[$(Kind::$kind),*])
            }

            #[name("__str__")]
            fn $show(this: &Exception) -> R<String> {
                show_unicode_error(this, $verb)
            }
        }
    };
}
unicode_error!(DECODE_ERROR, init_decode_error, show_decode_error, "decode", [Str, Bytes, Int, Int, Str]);
unicode_error!(ENCODE_ERROR, init_encode_error, show_encode_error, "encode", [Str, Str, Int, Int, Str]);
unicode_error!(TRANSLATE_ERROR, init_translate_error, show_translate_error, "translate", [Str, Int, Int, Str]);
