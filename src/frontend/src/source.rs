//! Source text: its encoding, its newlines and its lines.

use std::borrow::Cow;

use brevi_bytecode::Span;
use ruff_python_ast::{Decorator, ExprGenerator, Identifier};
use ruff_text_size::{Ranged, TextRange, TextSize};

use crate::SyntaxError;
use crate::error::Fault;

/// Text whose lines end in `\n` alone.
pub struct Source<'a> {
    text: Cow<'a, str>,
    line_starts: Vec<u32>,
}

impl<'a> Source<'a> {
    pub fn new(text: &'a str) -> Source<'a> {
        let text = unify_newlines(text.into());
        let later_starts = memchr::memchr_iter(b'\n', text.as_bytes()).map(|index| index as u32 + 1);
        Source { line_starts: std::iter::once(0).chain(later_starts).collect(), text }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn span(&self, range: TextRange) -> Span {
        let (start, end) = (range.start().to_u32(), range.end().to_u32());
        let line = self.line(range.start());
        let is_one_line = self.line_starts.get(line as usize).is_none_or(|&next| end < next);
        let end_line = if is_one_line { line } else { self.line(range.end()) };
        let line_start = |line: u32| self.line_starts[line as usize - 1];
        Span { line, end_line, column: start - line_start(line), end_column: end - line_start(end_line) }
    }

    pub fn line(&self, position: TextSize) -> u32 {
        self.line_starts.partition_point(|&start| start <= position.to_u32()) as u32
    }

    pub(crate) fn line_text(&self, line: u32) -> &str {
        self.text[self.line_starts[line as usize - 1] as usize..].lines().next().unwrap_or_default()
    }

    /// Empty for a range that is not in the text, as in a tree that was built by hand.
    pub(crate) fn slice(&self, range: TextRange) -> &str {
        self.text.get(range.start().to_usize()..range.end().to_usize()).unwrap_or_default()
    }

    /// CPython's range for a `def` or `class`, which leaves out the decorators.
    pub fn definition_range(&self, whole: TextRange, decorators: &[Decorator], name: &Identifier) -> TextRange {
        if decorators.is_empty() {
            return whole;
        }
        let line = self.line(name.start());
        let text = self.line_text(line);
        let start = self.line_starts[line as usize - 1] + (text.len() - text.trim_start().len()) as u32;
        TextRange::new(whole.end().min(start.into()), whole.end())
    }

    /// CPython's range for a generator expression, which takes in the parentheses that it shares with a call.
    pub fn generator_range(&self, generator: &ExprGenerator) -> TextRange {
        let (bytes, start, end) = (self.text.as_bytes(), generator.start().to_usize(), generator.end().to_usize());
        if generator.parenthesized || end > bytes.len() {
            return generator.range;
        }
        let open = memchr::memrchr(b'(', &bytes[..start]).unwrap_or(start);
        let close = memchr::memchr(b')', &bytes[end..]).map_or(end, |index| end + index + 1);
        TextRange::new((open as u32).into(), (close as u32).into())
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum DecodeError {
    /// The coding line names this codec, which the caller must apply.
    NeedsCodec(String),
    Syntax(SyntaxError),
}

/// Turns a source file into text, following its BOM and its coding line.
pub fn decode_source(bytes: &[u8]) -> Result<Cow<'_, str>, DecodeError> {
    let after_bom = bytes.strip_prefix(b"\xef\xbb\xbf");
    let bytes = after_bom.unwrap_or(bytes);
    let refuse = |message: String, position: usize| {
        let text = String::from_utf8_lossy(bytes);
        let position = unify_newlines(String::from_utf8_lossy(&bytes[..position])).len();
        DecodeError::Syntax(Fault::at(message, position).locate(&Source::new(&text)))
    };
    let undecodable = |codec: &str, position: usize, reason: &str| {
        let byte = bytes[position];
        let message = format!("'{codec}' codec can't decode byte {byte:#04x} in position {position}: {reason}");
        refuse(format!("(unicode error) {message}"), position)
    };
    let declared = declared_coding(bytes).unwrap_or("utf-8");
    let name = declared.to_ascii_lowercase().replace('_', "-");
    let is = |family: &str| name.strip_prefix(family).is_some_and(|rest| rest.is_empty() || rest.starts_with('-'));
    let is_latin1 = is("latin-1") || is("iso-8859-1") || is("iso-latin-1") || name == "latin1";
    if after_bom.is_some() && !is("utf-8") {
        let name = if is_latin1 { "iso-8859-1" } else { declared };
        return Err(refuse(format!("encoding problem: {name} with BOM"), 0));
    }
    if is_latin1 {
        return Ok(unify_newlines(bytes.iter().copied().map(char::from).collect()));
    }
    if name == "ascii" || name == "us-ascii" {
        if let Some(position) = bytes.iter().position(|byte| !byte.is_ascii()) {
            return Err(undecodable("ascii", position, "ordinal not in range(128)"));
        }
    } else if !is("utf-8") && name != "utf8" {
        return Err(DecodeError::NeedsCodec(declared.to_owned()));
    }
    let text = str::from_utf8(bytes).map_err(|error| {
        let reason = match (bytes[error.valid_up_to()], error.error_len()) {
            (0xc2..=0xf4, Some(_)) => "invalid continuation byte",
            (_, Some(_)) => "invalid start byte",
            (_, None) => "unexpected end of data",
        };
        undecodable("utf-8", error.valid_up_to(), reason)
    })?;
    Ok(unify_newlines(text.into()))
}

/// The name in a `coding:` comment on one of the first two lines, with no code before it.
fn declared_coding(mut bytes: &[u8]) -> Option<&str> {
    for _ in 0..2 {
        let (line, rest) = bytes.split_at(memchr::memchr2(b'\n', b'\r', bytes).unwrap_or(bytes.len()));
        bytes = rest.strip_prefix(b"\r\n").or(rest.get(1..)).unwrap_or_default();
        if line.trim_ascii_start().first().is_some_and(|&first| first != b'#') {
            return None;
        }
        for index in memchr::memmem::find_iter(line, "coding") {
            if let [b':' | b'=', rest @ ..] = &line[index + "coding".len()..] {
                let rest = rest.trim_ascii_start();
                let length = rest.iter().take_while(|c| c.is_ascii_alphanumeric() || b"-_.".contains(c)).count();
                if length > 0 {
                    return str::from_utf8(&rest[..length]).ok();
                }
            }
        }
    }
    None
}

fn unify_newlines(text: Cow<'_, str>) -> Cow<'_, str> {
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n").into() } else { text }
}
