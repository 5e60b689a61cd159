//! Uncaught exceptions, as CPython 3.11 prints them.

mod excerpt;
pub mod json;
mod suggestion;
pub mod unraisable;

use brevi_runtime::objects::traceback::Traceback;
use brevi_runtime::{Builtin, Class, Exception, Object, R, Raised, Ref, Str, V, exc, name, ops, system};
use rustc_hash::FxHashSet;

const DEFAULT_LIMIT: i64 = 1000;
/// How many times a line of a runaway recursion is shown.
const MOST_REPEATS: usize = 3;
const WIDEST_GROUP: usize = 15;
const DEEPEST_GROUP: usize = 10;
const CAUSE: &str = "The above exception was the direct cause of the following exception:";
const CONTEXT: &str = "During handling of the above exception, another exception occurred:";

/// `(type, value, traceback)`.
pub fn triple(exception: &Exception) -> (V, V, V) {
    (exception.class().to_value(), exception.to_value(), exception.traceback.get().into())
}

/// The hook of this name in `sys`, if the program has replaced it.
pub fn custom_hook(name: &Str) -> Option<V> {
    let is_default = |hook: &V| hook.downcast::<Builtin>().is_some_and(|hook| hook.name().as_bytes() == name.bytes());
    system::sys().get_str(name).and_then(V::non_none).filter(|hook| !is_default(hook))
}

/// The whole report of an exception, with those that led to it.
pub fn render(value: &V) -> String {
    let Some(exception) = value.downcast::<Exception>() else {
        return format!("TypeError: print_exception(): Exception expected for value, {} found\n", value.class_name());
    };
    let mut report = Report::default();
    report.chain(exception);
    report.text
}

/// A report goes on whatever fails while it is being made.
fn attempt<T>(result: R<T>) -> Option<T> {
    result.map_err(Raised::take).ok()
}

fn attribute(object: &Exception, name: &Str) -> Option<V> {
    attempt(ops::find_attr(&object.borrowed(), name))?
}

/// Text in which a lone surrogate is escaped, as it would be on the standard error stream.
fn printable(text: &Str) -> String {
    let show = |code_point| char::from_u32(code_point).map_or_else(|| format!("\\u{code_point:04x}"), String::from);
    str::from_utf8(text.bytes()).map_or_else(|_| text.code_points().map(show).collect(), str::to_owned)
}

fn class_label(class: &Class) -> String {
    match class.module().and_then(|module| module.into_ref::<Str>().ok()) {
        Some(module) if matches!(module.bytes(), b"builtins" | b"__main__") => class.qualname().to_string(),
        Some(module) => format!("{module}.{}", class.qualname()),
        None => format!("<unknown>.{}", class.qualname()),
    }
}

/// `Class: message`.
fn summary(exception: &Exception) -> String {
    let place = excerpt::SyntaxPlace::of(exception);
    let message = place.map_or_else(|| exception.to_value(), |place| place.message);
    let message = match attempt(ops::str(&message)) {
        _ if message.is_none() => String::new(),
        Some(text) => printable(&text),
        None => "<exception str() failed>".to_owned(),
    };
    let hint =
        suggestion::for_exception(exception).map(|name| format!(". Did you mean: '{name}'?")).unwrap_or_default();
    format!("{}{}{message}{hint}", class_label(exception.class()), if message.is_empty() { "" } else { ": " })
}

fn entries(exception: &Exception) -> Vec<Ref<Traceback>> {
    std::iter::successors(exception.traceback.get(), |entry| entry.next.get()).collect()
}

#[derive(Default)]
struct Report {
    text: String,
    seen: FxHashSet<usize>,
    /// How many groups enclose what is being written.
    depth: usize,
    /// Whether the innermost group still needs its closing rule.
    is_group_open: bool,
}

impl Report {
    fn bare_line(&mut self, line: &str) {
        self.text.extend([&"  ".repeat(self.depth), line, "\n"]);
    }

    fn line(&mut self, line: &str) {
        self.bare_line(&format!("{}{line}", if self.depth > 0 { "| " } else { "" }));
    }

    fn chain(&mut self, last: &Exception) {
        let mut links = vec![(last.to_ref(), "")];
        self.seen.insert(last.address());
        while let Some((exception, _)) = links.last() {
            let context = exception.context.get().filter(|_| !exception.suppresses_context.get());
            let earlier =
                exception.cause.get().map(|cause| (cause, CAUSE)).or(context.map(|context| (context, CONTEXT)));
            let Some(earlier) = earlier.filter(|(earlier, _)| self.seen.insert(earlier.address())) else { break };
            links.push(earlier);
        }
        let was_open = self.is_group_open;
        for (exception, relation) in links.iter().rev() {
            self.is_group_open = was_open;
            match exception.grouped() {
                Some(members) => self.group(exception, &members),
                None => self.exception(exception),
            }
            if !relation.is_empty() {
                ["", relation, ""].into_iter().for_each(|line| self.line(line));
            }
        }
    }

    fn group(&mut self, group: &Exception, members: &[Ref<Exception>]) {
        if self.depth > DEEPEST_GROUP {
            return self.line(&format!("... (max_group_depth is {DEEPEST_GROUP})"));
        }
        let outer = self.depth;
        self.depth = outer.max(1);
        self.exception(group);
        let shown = members.len().min(WIDEST_GROUP + 1);
        for (index, member) in members.iter().enumerate().take(shown) {
            self.is_group_open = index + 1 == shown;
            let title = if index < WIDEST_GROUP { (index + 1).to_string() } else { "...".to_owned() };
            self.bare_line(&format!(
                "{}+---------------- {title} ----------------",
                if index == 0 { "+-" } else { "  " }
            ));
            self.depth += 1;
            match members.len() - index {
                _ if index < WIDEST_GROUP => self.chain(member),
                1 => self.line("and 1 more exception"),
                more => self.line(&format!("and {more} more exceptions")),
            }
            if std::mem::take(&mut self.is_group_open) {
                self.bare_line("+------------------------------------");
            }
            self.depth -= 1;
        }
        self.depth = outer;
    }

    fn exception(&mut self, exception: &Exception) {
        self.traceback(exception);
        excerpt::SyntaxPlace::of(exception)
            .iter()
            .flat_map(excerpt::SyntaxPlace::lines)
            .for_each(|line| self.line(&line));
        self.line(&summary(exception));
        let Some(notes) = attribute(exception, name!("__notes__")) else { return };
        let Some(notes) = attempt(ops::len(&notes).and_then(|_| ops::collect(&notes))) else {
            return self.line(
                &attempt(ops::repr(&notes)).map_or("<__notes__ repr() failed>".into(), |notes| printable(&notes)),
            );
        };
        for note in notes {
            let note = attempt(ops::str(&note)).map_or("<note str() failed>".into(), |note| printable(&note));
            note.split('\n').for_each(|line| self.line(line));
        }
    }

    fn traceback(&mut self, exception: &Exception) {
        let limit = system::sys().get_str(name!("tracebacklimit")).and_then(|limit| limit.as_small_int());
        let entries = entries(exception);
        let entries = &entries[entries.len().saturating_sub(limit.unwrap_or(DEFAULT_LIMIT).max(0) as usize)..];
        match exception.class().is_subclass(exc::BaseExceptionGroup.class()) {
            _ if entries.is_empty() => return,
            true if self.depth == 1 => self.bare_line("+ Exception Group Traceback (most recent call last):"),
            true => self.line("Exception Group Traceback (most recent call last):"),
            false => self.line("Traceback (most recent call last):"),
        }
        let heading = |entry: &Traceback| {
            let code = entry.frame.code();
            format!("  File \"{}\", line {}, in {}", printable(&code.filename), entry.line(), code.bytecode.name)
        };
        let mut sources = excerpt::Sources::default();
        for run in entries.chunk_by(|a, b| heading(a) == heading(b)) {
            for entry in run.iter().take(MOST_REPEATS) {
                self.line(&heading(entry));
                sources.excerpt(entry).iter().for_each(|line| self.line(line));
            }
            if let more @ 1.. = run.len().saturating_sub(MOST_REPEATS) {
                self.text +=
                    &format!("  [Previous line repeated {more} more time{}]\n", if more > 1 { "s" } else { "" });
            }
        }
    }
}
