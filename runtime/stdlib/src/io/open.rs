//! `open`, which stacks the layers.

use brevi_runtime::class::storage;
use brevi_runtime::warning::warn;
use brevi_runtime::{Args, Nullable, Object, R, Ref, Str, V, bail, builtins, exc, name, ops};

use super::buffered::{Buffered, RANDOM, READER, WRITER};
use super::file::FileIo;
use super::text::{TEXT_IO, TextIo};
use crate::os_text;

pub struct Open;

#[builtins]
impl Open {
    fn open(
        #[keyword] file: &V,
        #[default("r")] mode: &str,
        #[default(-1)] buffering: i32,
        encoding: Nullable<Ref<Str>>,
        errors: Nullable<Ref<Str>>,
        newline: Nullable<&Str>,
        #[default(true)] closefd: bool,
        opener: Nullable<&V>,
    ) -> R<V> {
        let file = if ops::has_index(file) { file.clone() } else { os_text::fspath(file)? };
        let is_binary = mode.contains('b');
        let text_options =
            [("an encoding", encoding.is_some()), ("an errors", errors.is_some()), ("a newline", newline.is_some())];
        if !mode.chars().all(|letter| "xrwa+tb".contains(letter) && mode.matches(letter).count() == 1) {
            bail!(ValueError, "invalid mode: '{mode}'");
        } else if is_binary && mode.contains('t') {
            bail!(ValueError, "can't have text and binary mode at once");
        } else if mode.matches(['x', 'r', 'w', 'a']).count() > 1 {
            bail!(ValueError, "must have exactly one of create/read/write/append mode");
        } else if let Some((option, _)) = text_options.iter().find(|(_, is_given)| is_binary && *is_given) {
            bail!(ValueError, "binary mode doesn't take {option} argument");
        } else if is_binary && buffering == 1 {
            let message =
                "line buffering (buffering=1) isn't supported in binary mode, the default buffer size will be used";
            warn(&exc::RuntimeWarning, message)?;
        }
        let raw = FileIo::open(&file, &mode.replace('t', ""), closefd, opener)?;
        let line_buffering = buffering == 1 || (buffering < 0 && !is_binary && raw.isatty()?);
        let size = match buffering {
            0 if is_binary => return Ok(raw.into()),
            0 => bail!(ValueError, "can't have unbuffered text I/O"),
            ..=1 => raw.block_size.get() as isize,
            _ => buffering as isize,
        };
        let class = if mode.contains('+') {
            &RANDOM
        } else if mode.contains('r') {
            &READER
        } else {
            &WRITER
        };
        let buffered = Buffered::allocate(class.class());
        buffered.__init__(raw.into(), size)?;
        if is_binary {
            return Ok(buffered.into());
        }
        let text = TextIo::__new__(TEXT_IO.class(), Args::new(&[]));
        text.__init__(buffered.into(), encoding, errors, newline, line_buffering, false)?;
        storage::set(text.header(), name!("mode"), mode.into());
        Ok(text.into())
    }
}

#[builtins(HELPERS)]
impl Open {
    fn open_code(#[keyword] path: &Str) -> R<V> {
        Open::open(&path.borrowed(), "rb", -1, None, None, None, true, None)
    }

    fn text_encoding(encoding: V, _stacklevel: Option<i32>) -> V {
        encoding.non_none().unwrap_or_else(|| "locale".into())
    }
}
