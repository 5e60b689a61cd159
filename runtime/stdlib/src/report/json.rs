//! An uncaught exception as one line of JSON.

use brevi_runtime::{Exception, Object, ops};
use serde_json::{Map, Value};

use super::excerpt::SyntaxPlace;
use super::{attempt, entries, printable, render, summary};
use crate::settings::settings;

/// A mistake if the program itself did not compile, and otherwise a runtime error at the innermost frame.
pub fn line(exception: &Exception) -> String {
    let mut fields = Map::new();
    let mut add = |key: &str, value: Value| fields.insert(key.to_owned(), value);
    let innermost = entries(exception).pop();
    match SyntaxPlace::of(exception).filter(|_| innermost.is_none()) {
        Some(place) => {
            add("line", place.line.into());
            add("col", place.offset.unwrap_or(1).max(1).into());
            add("code", "syntax-error".into());
            add("msg", attempt(ops::str(&place.message)).map(|message| printable(&message)).into());
        }
        None => {
            add("e", "runtime".into());
            add("line", innermost.as_ref().map(|entry| entry.line()).into());
            add("msg", summary(exception).into());
            add("traceback", render(&exception.borrowed()).into());
            let entry_file = settings().argv.first().map(std::path::Path::new).unwrap_or("".as_ref());
            let file = innermost.map(|entry| printable(&entry.frame.code().filename));
            let is_entry = |file: &String| std::fs::canonicalize(file).ok() == std::fs::canonicalize(entry_file).ok();
            file.filter(|file| !is_entry(file)).map(|file| add("file", file.into()));
        }
    }
    format!("{}\n", Value::Object(fields))
}
