//! The builtins that talk to the user.

use brevi_runtime::{Args, Nullable, Object, R, Str, V, bail, builtins, error, exc, name, ops, system};

use crate::io::streams;

pub struct Console;

fn optional_text<'a>(value: Option<&'a V>, role: &str) -> R<Option<&'a Str>> {
    let refuse = |value: &V| error!(TypeError, "{role} must be None or a string, not {}", value.class_name());
    value.map(|value| value.downcast().ok_or_else(|| refuse(value))).transpose()
}

#[builtins]
impl Console {
    fn print(
        values: &[V],
        sep: Nullable<&V>,
        end: Nullable<&V>,
        file: Nullable<V>,
        #[default(false)] flush: bool,
    ) -> R<()> {
        let Some(file) = file.map_or_else(|| system::sys_attr(name!("stdout")), Ok)?.non_none() else { return Ok(()) };
        let (separator, end) = (optional_text(sep, "sep")?, optional_text(end, "end")?);
        for (index, value) in values.iter().enumerate() {
            if index > 0 {
                streams::write(&file, separator.unwrap_or(name!(" ")))?;
            }
            match value.exact::<Str>() {
                Some(text) => streams::write(&file, text)?,
                None => streams::write(&file, &*ops::str(value)?)?,
            }
        }
        streams::write(&file, end.unwrap_or(name!("\n")))?;
        if flush { streams::flush(&file) } else { Ok(()) }
    }

    fn input(prompt: Option<&V>) -> R<V> {
        let stream = |name| {
            system::sys()
                .get_str(name)
                .and_then(V::non_none)
                .ok_or_else(|| error!(RuntimeError, "input(): lost sys.{name}"))
        };
        let (stdin, stdout, stderr) = (stream(name!("stdin"))?, stream(name!("stdout"))?, stream(name!("stderr"))?);
        let _ = streams::flush(&stderr).map_err(error::Raised::take);
        if let Some(prompt) = prompt {
            streams::write(&stdout, &*ops::str(prompt)?)?;
        }
        let _ = streams::flush(&stdout).map_err(error::Raised::take);
        let line = ops::call_method(&stdin, name!("readline"), &[])?;
        let Some(text) = line.downcast::<Str>() else { bail!(TypeError, "object.readline() returned non-string") };
        match text.bytes() {
            [] => bail!(EOFError, "EOF when reading a line"),
            [kept @ .., b'\n'] => Ok(text.slice_bytes(0..kept.len()).into()),
            _ => Ok(text.to_value()),
        }
    }

    #[name("exit")]
    #[name("quit")]
    fn exit(#[keyword] code: Option<V>) -> R<()> {
        Err(error::raise_call(exc::SystemExit.class(), &[code.into()]))
    }

    fn help(args: Args) -> R<V> {
        ops::call_with(&system::import_from("pydoc", "help")?, args)
    }

    fn breakpoint(args: Args) -> R<V> {
        crate::sys::ensure()?;
        ops::call_with(&system::sys_attr(name!("breakpointhook"))?, args)
    }
}
