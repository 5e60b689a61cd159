//! `sub` and `expand`.

use std::ops::Range;

use brevi_regex::Mode;
use brevi_runtime::objects::str::Builder;
use brevi_runtime::{Buffer, Catch, Kind, Object, R, Raised, Ref, Str, Tuple, V, args, bail, exc, ops, system};

use super::matches::Match;
use super::pattern::Pattern;
use super::subject::Subject;

/// The result and the number of replacements, which is at most `limit`.
pub fn substitute(pattern: &Pattern, replacement: &V, string: &V, limit: usize) -> R<(V, usize)> {
    let is_function = replacement.kind() != Kind::Str && ops::is_callable(replacement);
    let template = (!is_function).then(|| template(pattern, replacement)).transpose()?;
    let subject = pattern.subject(string)?;
    let (mut cursor, mut out, mut count) = (subject.cursor(0, isize::MAX), Output::new(&subject), 0);
    while count < limit {
        let start = cursor.at;
        if let Some(parts) = &template {
            let replace = |found: &brevi_regex::Match<'_>| {
                out.copy(start..found.span().start);
                out.expand(parts, |group| found.group(group))
            };
            let Some(misfit) = cursor.step(&pattern.program, Mode::Search, &subject, replace) else { break };
            misfit.map_or(Ok(()), |part| out.refuse(part))?;
        } else {
            let Some(found) = pattern.next_match(Mode::Search, string, &subject, &mut cursor) else { break };
            out.copy(start..found.range(0).map_or(start, |whole| whole.start));
            let piece = ops::call(replacement, args![found])?;
            if !piece.is_none() && !out.write(&piece) {
                out.refuse(&piece)?;
            }
        }
        count += 1;
    }
    if count == 0 {
        return Ok((subject.slice(0..cursor.end), 0));
    }
    out.copy(cursor.at..cursor.end);
    Ok((subject.like(&out.bytes), count))
}

pub fn expand(pattern: &Pattern, replacement: &V, subject: &Subject<'_>, found: &Match) -> R<V> {
    let (parts, mut out) = (template(pattern, replacement)?, Output::new(subject));
    out.expand(&parts, |group| found.range(group)).map_or(Ok(()), |part| out.refuse(part))?;
    Ok(subject.like(&out.bytes))
}

/// A replacement's parts: literal text, and the numbers of groups.
fn template(pattern: &Pattern, replacement: &V) -> R<Ref<Tuple>> {
    let is_same = |last: &V| last.is(replacement) || ops::plain_equals(last, replacement) == Some(true);
    if let Some((_, parts)) = pattern.template.get().filter(|(last, _)| is_same(last)) {
        return Ok(parts);
    }
    if let Some(text) = Subject::new(replacement).or_catch(&exc::TypeError)?
        && !text.bytes().contains(&b'\\')
    {
        return Ok(Tuple::from_array([text.slice(0..text.bytes().len())]));
    }
    let parts = parse_template(pattern, replacement)?;
    if matches!(replacement.exact_kind(), Kind::Str | Kind::Bytes) {
        pattern.template.set((replacement.clone(), parts.clone()));
    }
    Ok(parts)
}

fn parse_template(pattern: &Pattern, replacement: &V) -> R<Ref<Tuple>> {
    let parsed = ops::call(&system::import_from("re", "_compile_repl")?, args![replacement, pattern])?;
    let parsed = ops::unpack(&parsed, 2, None)?;
    let (references, literals) = (&parsed[0], V::from(ops::collect(&parsed[1])?));
    ops::for_each(references, |reference| {
        let reference = ops::unpack(&reference, 2, None)?;
        if ops::to_machine_int::<usize>(&reference[1], "size_t")? > pattern.program.groups() {
            bail!(IndexError, "no such group");
        }
        ops::set_item(&literals, &reference[0], reference[1].clone())
    })?;
    ops::to_tuple(&literals)
}

struct Output<'a> {
    subject: &'a Subject<'a>,
    bytes: Builder,
    /// How many pieces have been written, which CPython's error gives.
    pieces: usize,
}

impl<'a> Output<'a> {
    fn new(subject: &'a Subject<'a>) -> Output<'a> {
        Output { subject, bytes: Builder::new(), pieces: 0 }
    }

    #[inline]
    fn copy(&mut self, range: Range<usize>) {
        self.pieces += usize::from(!range.is_empty());
        self.bytes.extend_from_slice(self.subject.bytes().get(range).unwrap_or_default());
    }

    /// Says whether the piece is of the subject's kind.
    #[inline]
    fn write(&mut self, piece: &V) -> bool {
        let written = if self.subject.is_text() {
            piece.downcast::<Str>().map(|text| self.bytes.extend_from_slice(text.bytes()))
        } else {
            Buffer::try_new(piece).map_err(Raised::take).ok().flatten().map(|data| self.bytes.extend_from_slice(&data))
        };
        self.pieces += usize::from(written.is_some());
        written.is_some()
    }

    /// Returns the first part that is not of the subject's kind.
    #[inline]
    fn expand<'t>(&mut self, parts: &'t Tuple, group: impl Fn(usize) -> Option<Range<usize>>) -> Option<&'t V> {
        for part in parts.items() {
            match part.as_small_int() {
                Some(number) => self.copy(group(number as usize).unwrap_or(0..0)),
                None if self.write(part) => {}
                None => return Some(part),
            }
        }
        None
    }

    fn refuse(&self, piece: &V) -> R<()> {
        let expected = if self.subject.is_text() { "str instance" } else { "a bytes-like object" };
        bail!(TypeError, "sequence item {}: expected {expected}, {} found", self.pieces, piece.class_name())
    }
}
