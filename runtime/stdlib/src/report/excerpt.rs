//! Lines of source in a report, and the marks under them.

use std::ops::Range;

use brevi_frontend::ast::{Expr, Mod};
use brevi_frontend::{Mode, Options, Source};
use brevi_runtime::objects::traceback::Traceback;
use brevi_runtime::{Exception, Str, V, name, ops};
use ruff_text_size::Ranged;
use rustc_hash::FxHashMap;
use unicode_width::UnicodeWidthChar;

use super::{attempt, attribute, printable};
use crate::{os_text, source};

const BLANKS: [char; 3] = [' ', '\t', '\x0c'];

/// The files that one report has read.
#[derive(Default)]
pub struct Sources(FxHashMap<Vec<u8>, Option<String>>);

impl Sources {
    pub fn line(&mut self, filename: &Str, number: i64) -> Option<&str> {
        let read = || {
            let is_label = filename.bytes().starts_with(b"<") && filename.bytes().ends_with(b">");
            let bytes = std::fs::read(attempt(os_text::encode(filename)).filter(|_| !is_label)?).ok()?;
            attempt(source::decode(&bytes, filename)).map(String::from)
        };
        let text = self.0.entry(filename.bytes().to_vec()).or_insert_with(read).as_ref()?;
        text.lines().nth(usize::try_from(number).ok()?.checked_sub(1)?)
    }

    /// The entry's line of source and, unless they would span all of it, the carets under the failing part.
    pub(super) fn excerpt(&mut self, entry: &Traceback) -> Vec<String> {
        let Some(line) = self.line(&entry.frame.code().filename, entry.line()) else { return Vec::new() };
        let code = format!("    {}", line.trim_start_matches(BLANKS));
        std::iter::once(code).chain(carets(entry, line)).collect()
    }
}

fn carets(entry: &Traceback, line: &str) -> Option<String> {
    let span = entry.span().filter(|span| i64::from(span.line) == entry.line())?;
    let (indent, start) = (line.len() - line.trim_start_matches(BLANKS).len(), span.column as usize);
    let is_one_line = span.line == span.end_line;
    let end = if is_one_line { span.end_column as usize } else { line.trim_end_matches(BLANKS).len() };
    let failing = line.get(start..end)?;
    let operator = is_one_line.then(|| operator_in(failing)).flatten();
    if operator.is_none() && failing.len() == line.len() - indent {
        return None;
    }
    let operator = operator.unwrap_or(0..failing.len());
    let under = |mark: &str, text: &str| mark.repeat(text.chars().map(|c| c.width().unwrap_or(1).max(1)).sum());
    let (before, within, after) =
        (failing.get(..operator.start)?, failing.get(operator.clone())?, failing.get(operator.end..)?);
    Some(format!(
        "    {}{}{}{}",
        under(" ", line.get(indent..start)?),
        under("~", before),
        under("^", within),
        under("~", after)
    ))
}

/// Where the operator or the brackets are, if the text is a binary operation or a subscript.
fn operator_in(text: &str) -> Option<Range<usize>> {
    let options = Options { mode: Mode::Eval, ..source::default_options() };
    let Mod::Expression(tree) = brevi_frontend::parse(&Source::new(text), &options).ok()? else { return None };
    let find = |from: usize, wanted: fn(char) -> bool| Some(from + text.get(from..)?.find(wanted)?);
    match &*tree.body {
        Expr::BinOp(operation) => {
            let start = find(operation.left.end().to_usize(), |c| c != ')' && !BLANKS.contains(&c))?;
            let is_long = start + 1 < operation.right.start().to_usize() && !text[start + 1..].starts_with(BLANKS);
            Some(start..start + 1 + usize::from(is_long))
        }
        Expr::Subscript(item) => Some(find(item.value.end().to_usize(), |c| c == '[')?..item.end().to_usize()),
        _ => None,
    }
}

/// What a `SyntaxError` says about its place.
pub(super) struct SyntaxPlace {
    pub message: V,
    pub filename: String,
    pub line: i64,
    pub offset: Option<i64>,
    end_line: i64,
    end_offset: i64,
    text: Option<String>,
}

impl SyntaxPlace {
    pub fn of(exception: &Exception) -> Option<SyntaxPlace> {
        attribute(exception, name!("print_file_and_line"))?;
        let number = |name| attribute(exception, name)?.as_small_int();
        let text = |name| attempt(ops::str(&attribute(exception, name)?.non_none()?)).map(|text| printable(&text));
        let line = number(name!("lineno"))?;
        let is_exact = exception.header.shape().class().is(&brevi_runtime::exc::SyntaxError);
        Some(SyntaxPlace {
            message: attribute(exception, name!("msg"))?,
            filename: text(name!("filename")).unwrap_or_else(|| "<string>".to_owned()),
            line,
            offset: number(name!("offset")),
            end_line: number(name!("end_lineno")).filter(|_| is_exact).unwrap_or(line),
            end_offset: number(name!("end_offset")).filter(|_| is_exact).unwrap_or(-1),
            text: text(name!("text")),
        })
    }

    pub fn lines(&self) -> Vec<String> {
        let mut lines = vec![format!("  File \"{}\", line {}", self.filename, self.line)];
        let Some(text) = &self.text else { return lines };
        let (size, offset) = (text.len() as i64, self.offset.unwrap_or(-1));
        let end = if self.end_line > self.line { size } else { self.end_offset.min(size + 1) };
        let mut shown = text.trim_start_matches(BLANKS);
        let mut column = offset - 1 - (text.len() - shown.len()) as i64;
        shown = shown.strip_suffix('\n').unwrap_or(shown);
        column = column.min(shown.len() as i64);
        while let Some((first, rest)) = shown.split_once('\n').filter(|(first, _)| (first.len() as i64) < column) {
            (shown, column) = (rest, column - first.len() as i64 - 1);
        }
        lines.push(format!("    {shown}"));
        let marks = |column| format!("    {}{}", " ".repeat(column), "^".repeat((end - offset).max(1) as usize));
        lines.extend(usize::try_from(column).ok().map(marks));
        lines
    }
}
