//! What is wrong with a program, and where.

use std::fmt;

use ruff_text_size::{Ranged, TextRange, TextSize};

use crate::Source;

/// The class of the exception.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    Syntax,
    Indentation,
    Tab,
}

/// The fields of Python's `SyntaxError`. Lines and offsets count from 1, and offsets are in characters.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SyntaxError {
    pub kind: ErrorKind,
    pub message: String,
    pub line: u32,
    pub offset: u32,
    pub end_line: u32,
    pub end_offset: u32,
    /// The source of `line`, with a newline.
    pub text: String,
}

impl fmt::Display for SyntaxError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} (line {})", self.message, self.line)
    }
}

impl std::error::Error for SyntaxError {}

/// A [`SyntaxError`] whose place is still a range of bytes.
#[derive(Clone, Debug)]
pub(crate) struct Fault {
    pub kind: ErrorKind,
    pub message: String,
    pub range: TextRange,
}

impl Fault {
    pub fn new(message: impl Into<String>, place: impl Ranged) -> Fault {
        Fault { kind: ErrorKind::Syntax, message: message.into(), range: place.range() }
    }

    pub fn at(message: impl Into<String>, position: usize) -> Fault {
        Fault::new(message, TextRange::empty(TextSize::new(position as u32)))
    }

    pub fn of_kind(self, kind: ErrorKind) -> Fault {
        Fault { kind, ..self }
    }

    pub fn locate(self, source: &Source<'_>) -> SyntaxError {
        if source.text().is_empty() {
            let Fault { kind, message, .. } = self;
            return SyntaxError { kind, message, line: 0, offset: 0, end_line: 0, end_offset: 0, text: String::new() };
        }
        let span = source.span(self.range);
        let offset = |line, column: u32| {
            let text = source.line_text(line);
            text.char_indices().take_while(|&(index, _)| index < column as usize).count() as u32 + 1
        };
        SyntaxError {
            kind: self.kind,
            message: self.message,
            line: span.line,
            offset: offset(span.line, span.column),
            end_line: span.end_line,
            end_offset: offset(span.end_line, span.end_column),
            text: format!("{}\n", source.line_text(span.line)),
        }
    }
}

/// Keeps the first fault of a walk that cannot stop early.
#[derive(Default)]
pub(crate) struct FirstFault(Option<Fault>);

impl FirstFault {
    pub fn report(&mut self, message: impl Into<String>, place: impl Ranged) {
        self.0.get_or_insert_with(|| Fault::new(message, place));
    }

    pub fn is_reported(&self) -> bool {
        self.0.is_some()
    }

    pub fn into_result(self) -> Result<(), Fault> {
        self.0.map_or(Ok(()), Err)
    }
}
