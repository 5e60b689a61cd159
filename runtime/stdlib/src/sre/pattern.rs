//! `re.Pattern`, and the scanner behind `finditer`.

use std::cell::Cell;

use brevi_regex::{Mode, Program};
use brevi_runtime::objects::mapping_proxy::MappingProxy;
use brevi_runtime::objects::union::generic_alias;
use brevi_runtime::{
    Buffer, Class, ClassDef, Dict, Field, Header, Kind, Object, R, Ref, Tuple, V, bail, builtins, error, object, ops,
};

use super::matches::Match;
use super::subject::{Cursor, Subject};
use super::substitute::substitute;

static PATTERN: ClassDef = ClassDef::of::<Pattern>("re.Pattern").weakrefs().builtins(&[Pattern::BUILTINS]);
static SCANNER: ClassDef = ClassDef::of::<Scanner>("_sre.SRE_Scanner").builtins(&[Scanner::BUILTINS]);
static MATCH_ITERATOR: ClassDef = ClassDef::of::<Scanner>("callable_iterator").builtins(&[Scanner::ITERATOR]);

#[object(PATTERN)]
pub struct Pattern {
    #[untraced]
    pub program: Program,
    #[untraced]
    code: Box<[u32]>,
    source: V,
    flags: i32,
    /// Each group's number, by its name.
    pub numbers: Ref<Dict>,
    /// Each group's name or `None`, by its number.
    pub names: Ref<Tuple>,
    /// The replacement that was used last, and its parts.
    pub template: Field<Option<(V, Ref<Tuple>)>>,
}

impl Pattern {
    pub fn new(
        source: V,
        flags: i32,
        words: &V,
        groups: usize,
        numbers: Ref<Dict>,
        names: Ref<Tuple>,
    ) -> R<Ref<Pattern>> {
        let word = |word: &V| {
            let word = ops::to_machine_int::<u64>(word, "unsigned long")?;
            u32::try_from(word).map_err(|_| error!(OverflowError, "regular expression code size limit exceeded"))
        };
        let code = ops::collect(words)?.iter().map(word).collect::<R<Box<_>>>()?;
        if !source.is_none() {
            Subject::new(&source)?;
        }
        let program = Program::new(&code, groups).map_err(|invalid| error!(RuntimeError, "{invalid}"))?;
        let template = Field::new(None);
        Ok(Ref::new(Pattern { header: Header::new(), program, code, source, flags, numbers, names, template }))
    }

    #[inline]
    pub fn subject<'a>(&self, string: &'a V) -> R<Subject<'a>> {
        let subject = Subject::new(string)?;
        match (self.source.kind() == Kind::Str, subject.is_text()) {
            (true, false) => bail!(TypeError, "cannot use a string pattern on a bytes-like object"),
            (false, true) if !self.source.is_none() => {
                bail!(TypeError, "cannot use a bytes pattern on a string-like object")
            }
            _ => Ok(subject),
        }
    }

    /// The next match as an object.
    #[inline]
    pub fn next_match(&self, mode: Mode, string: &V, subject: &Subject<'_>, cursor: &mut Cursor) -> Option<Ref<Match>> {
        let window = (cursor.start, cursor.end);
        cursor.step(&self.program, mode, subject, |found| Match::new(self, string, window, found))
    }

    fn run(&self, mode: Mode, string: &V, pos: isize, endpos: isize) -> R<Option<Ref<Match>>> {
        let subject = self.subject(string)?;
        Ok(self.next_match(mode, string, &subject, &mut subject.cursor(pos, endpos)))
    }

    fn scan(&self, class: &'static ClassDef, string: &V, pos: isize, endpos: isize) -> R<Ref<Scanner>> {
        let cursor = Cell::new(Some(self.subject(string)?.cursor(pos, endpos)));
        let (pattern, pin) = (self.to_ref(), Field::new(Buffer::try_new(string)?));
        Ok(Ref::with_class(
            class.class(),
            Scanner { header: Header::new(), pattern, string: string.clone(), pin, cursor },
        ))
    }

    fn equals(&self, other: &V) -> R<Option<bool>> {
        let Some(other) = other.downcast::<Pattern>() else { return Ok(None) };
        let is_alike =
            self.flags == other.flags && self.code == other.code && self.source.kind() == other.source.kind();
        Ok(Some(is_alike && ops::equals(&self.source, &other.source)?))
    }
}

#[builtins]
impl Pattern {
    fn r#match(
        &self,
        #[keyword] string: &V,
        #[default(0)] pos: isize,
        #[default(isize::MAX)] endpos: isize,
    ) -> R<Option<Ref<Match>>> {
        self.run(Mode::Match, string, pos, endpos)
    }

    fn fullmatch(
        &self,
        #[keyword] string: &V,
        #[default(0)] pos: isize,
        #[default(isize::MAX)] endpos: isize,
    ) -> R<Option<Ref<Match>>> {
        self.run(Mode::FullMatch, string, pos, endpos)
    }

    fn search(
        &self,
        #[keyword] string: &V,
        #[default(0)] pos: isize,
        #[default(isize::MAX)] endpos: isize,
    ) -> R<Option<Ref<Match>>> {
        self.run(Mode::Search, string, pos, endpos)
    }

    fn findall(
        &self,
        #[keyword] string: &V,
        #[default(0)] pos: isize,
        #[default(isize::MAX)] endpos: isize,
    ) -> R<Vec<V>> {
        let subject = self.subject(string)?;
        let mut cursor = subject.cursor(pos, endpos);
        let item = |found: &brevi_regex::Match<'_>| {
            let group = |index| subject.slice(found.group(index).unwrap_or(0..0));
            match self.program.groups() {
                only @ (0 | 1) => group(only),
                count => Tuple::from_exact((1..count + 1).map(group)).into(),
            }
        };
        Ok(std::iter::from_fn(|| cursor.step(&self.program, Mode::Search, &subject, item)).collect())
    }

    fn finditer(
        &self,
        #[keyword] string: &V,
        #[default(0)] pos: isize,
        #[default(isize::MAX)] endpos: isize,
    ) -> R<Ref<Scanner>> {
        self.scan(&MATCH_ITERATOR, string, pos, endpos)
    }

    fn scanner(
        &self,
        #[keyword] string: &V,
        #[default(0)] pos: isize,
        #[default(isize::MAX)] endpos: isize,
    ) -> R<Ref<Scanner>> {
        self.scan(&SCANNER, string, pos, endpos)
    }

    fn split(&self, #[keyword] string: &V, #[default(0)] maxsplit: isize) -> R<Vec<V>> {
        let subject = self.subject(string)?;
        let (mut cursor, mut pieces) = (subject.cursor(0, isize::MAX), Vec::new());
        for _ in 0..limit(maxsplit) {
            let start = cursor.at;
            let cut = |found: &brevi_regex::Match<'_>| {
                pieces.push(subject.slice(start..found.span().start));
                let groups = (1..=self.program.groups()).map(|index| found.group(index));
                pieces.extend(groups.map(|group| group.map(|range| subject.slice(range)).into()));
            };
            if cursor.step(&self.program, Mode::Search, &subject, cut).is_none() {
                break;
            }
        }
        pieces.push(subject.slice(cursor.at..cursor.end));
        Ok(pieces)
    }

    fn sub(&self, #[keyword] repl: &V, string: &V, #[default(0)] count: isize) -> R<V> {
        substitute(self, repl, string, limit(count)).map(|(result, _)| result)
    }

    fn subn(&self, #[keyword] repl: &V, string: &V, #[default(0)] count: isize) -> R<(V, usize)> {
        substitute(self, repl, string, limit(count))
    }

    fn __repr__(&self) -> R<String> {
        const NAMES: [&str; 9] =
            ["TEMPLATE", "IGNORECASE", "LOCALE", "MULTILINE", "DOTALL", "UNICODE", "VERBOSE", "DEBUG", "ASCII"];
        const UNICODE: i32 = 32;
        const CHARACTER_SETS: i32 = 4 | UNICODE | 256;
        let is_default = self.source.kind() == Kind::Str && self.flags & CHARACTER_SETS == UNICODE;
        let flags = if is_default { self.flags & !UNICODE } else { self.flags };
        let named =
            NAMES.iter().enumerate().filter(|(bit, _)| flags >> bit & 1 != 0).map(|(_, name)| format!("re.{name}"));
        let unknown =
            Some(flags >> NAMES.len() << NAMES.len()).filter(|&rest| rest != 0).map(|rest| format!("{rest:#x}"));
        let flags = named.chain(unknown).collect::<Vec<_>>().join("|");
        Ok(format!("re.compile({:.200}{}{flags})", ops::repr(&self.source)?, if flags.is_empty() { "" } else { ", " }))
    }

    fn __eq__(&self, other: &V) -> R<V> {
        Ok(self.equals(other)?.map_or(V::NOT_IMPLEMENTED, V::bool))
    }

    fn __ne__(&self, other: &V) -> R<V> {
        Ok(self.equals(other)?.map_or(V::NOT_IMPLEMENTED, |equal| V::bool(!equal)))
    }

    fn __hash__(&self) -> R<i64> {
        Ok(ops::finish_hash(ops::hash(&self.source)? ^ i64::from(self.flags)))
    }

    fn __copy__(&self) -> &Pattern {
        self
    }

    fn __deepcopy__(&self, _memo: &V) -> &Pattern {
        self
    }

    fn __class_getitem__(class: &Class, item: &V) -> V {
        generic_alias(&class.borrowed(), item)
    }

    #[getter]
    fn pattern(&self) -> &V {
        &self.source
    }

    #[getter]
    fn flags(&self) -> i32 {
        self.flags
    }

    #[getter]
    fn groups(&self) -> usize {
        self.program.groups()
    }

    #[getter]
    fn groupindex(&self) -> V {
        if self.numbers.is_empty() { Dict::new().into() } else { MappingProxy::new(self.numbers.to_value()).into() }
    }
}

/// A count for which zero means no limit.
fn limit(count: isize) -> usize {
    if count == 0 { usize::MAX } else { count.max(0) as usize }
}

#[object(SCANNER)]
pub struct Scanner {
    pattern: Ref<Pattern>,
    string: V,
    /// Keeps a `bytearray` from being resized.
    pin: Field<Option<Buffer>>,
    /// `None` after the first failure.
    cursor: Cell<Option<Cursor>>,
}

impl Scanner {
    #[inline]
    fn step(&self, mode: Mode) -> R<Option<Ref<Match>>> {
        let Some(mut cursor) = self.cursor.get() else { return Ok(None) };
        let found = self.pattern.next_match(mode, &self.string, &Subject::new(&self.string)?, &mut cursor);
        self.cursor.set(found.is_some().then_some(cursor));
        if found.is_none() {
            self.pin.take();
        }
        Ok(found)
    }
}

#[builtins]
impl Scanner {
    fn r#match(&self) -> R<Option<Ref<Match>>> {
        self.step(Mode::Match)
    }

    fn search(&self) -> R<Option<Ref<Match>>> {
        self.step(Mode::Search)
    }

    #[getter]
    fn pattern(&self) -> Ref<Pattern> {
        self.pattern.clone()
    }
}

#[builtins(ITERATOR)]
impl Scanner {
    fn __iter__(this: &V) -> &V {
        this
    }

    fn __next__(&self) -> R<Option<V>> {
        Ok(self.step(Mode::Search)?.map(V::from))
    }
}
