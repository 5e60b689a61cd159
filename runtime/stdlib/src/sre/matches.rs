//! `re.Match`.

use std::ops::Range;

use brevi_runtime::objects::union::generic_alias;
use brevi_runtime::{Class, ClassDef, Dict, Header, Object, R, Ref, Str, Tuple, V, builtins, error, object, ops};
use smallvec::SmallVec;

use super::pattern::Pattern;
use super::subject::Subject;
use super::substitute;

static MATCH: ClassDef = ClassDef::of::<Match>("re.Match").builtins(&[Match::BUILTINS]);

/// The span of a group that took no part.
const ABSENT: (usize, usize) = (usize::MAX, usize::MAX);

/// Positions are in bytes, and become indices only when Python asks.
#[object(MATCH)]
pub struct Match {
    pattern: Ref<Pattern>,
    string: V,
    window: (usize, usize),
    last_index: Option<usize>,
    spans: SmallVec<[(usize, usize); 4]>,
}

impl Match {
    #[inline]
    pub fn new(pattern: &Pattern, string: &V, window: (usize, usize), found: &brevi_regex::Match<'_>) -> Ref<Match> {
        let mut spans = SmallVec::with_capacity(pattern.program.groups() + 1);
        for group in 0..pattern.program.groups() + 1 {
            spans.push(found.group(group).map_or(ABSENT, |range| (range.start, range.end)));
        }
        let (pattern, string, last_index) = (pattern.to_ref(), string.clone(), found.last_index());
        Ref::new(Match { header: Header::new(), pattern, string, window, last_index, spans })
    }

    #[inline(always)]
    pub fn range(&self, group: usize) -> Option<Range<usize>> {
        Some(self.spans[group]).filter(|&span| span != ABSENT).map(|(start, end)| start..end)
    }

    /// The group that a number or a name stands for.
    #[inline]
    fn number(&self, key: Option<&V>) -> R<usize> {
        let Some(key) = key else { return Ok(0) };
        let number = match key.as_small_int() {
            Some(number) => Some(number),
            None if ops::has_index(key) => ops::index(key)?.as_small_int(),
            None => self.pattern.numbers.get(key)?.and_then(|number| number.as_small_int()),
        };
        let number = number.map(|number| number as usize).filter(|&number| number < self.spans.len());
        number.ok_or_else(|| error!(IndexError, "no such group"))
    }

    #[inline]
    fn text(&self, subject: &Subject<'_>, group: usize, default: Option<&V>) -> V {
        self.range(group).map_or_else(|| default.into(), |range| subject.slice(range))
    }

    #[inline]
    fn index(&self, offset: usize) -> isize {
        self.string.downcast::<Str>().filter(|_| offset != ABSENT.0).map_or(offset, |text| text.index_at(offset))
            as isize
    }

    fn indices(&self, group: usize) -> (isize, isize) {
        (self.index(self.spans[group].0), self.index(self.spans[group].1))
    }

    #[inline]
    fn one_group(&self, key: Option<&V>) -> R<V> {
        let group = self.number(key)?;
        Ok(self.text(&Subject::new(&self.string)?, group, None))
    }
}

#[builtins]
impl Match {
    fn group(&self, keys: &[V]) -> R<V> {
        if keys.len() <= 1 {
            return self.one_group(keys.first());
        }
        let groups = keys.iter().map(|key| self.one_group(Some(key))).collect::<R<SmallVec<[V; 8]>>>()?;
        Ok(Tuple::from_exact(groups.into_iter()).into())
    }

    fn __getitem__(&self, key: &V) -> R<V> {
        self.one_group(Some(key))
    }

    fn groups(&self, #[keyword] default: Option<&V>) -> R<Ref<Tuple>> {
        let subject = Subject::new(&self.string)?;
        Ok(Tuple::from_exact((1..self.spans.len()).map(|group| self.text(&subject, group, default))))
    }

    fn groupdict(&self, #[keyword] default: Option<&V>) -> R<Ref<Dict>> {
        let (subject, groups) = (Subject::new(&self.string)?, Dict::with_capacity(self.pattern.numbers.len()));
        for (name, number) in self.pattern.numbers.items() {
            groups.set(&name, self.text(&subject, self.number(Some(&number))?, default))?;
        }
        Ok(groups)
    }

    fn start(&self, group: Option<&V>) -> R<isize> {
        Ok(self.index(self.spans[self.number(group)?].0))
    }

    fn end(&self, group: Option<&V>) -> R<isize> {
        Ok(self.index(self.spans[self.number(group)?].1))
    }

    fn span(&self, group: Option<&V>) -> R<(isize, isize)> {
        Ok(self.indices(self.number(group)?))
    }

    fn expand(&self, #[keyword] template: &V) -> R<V> {
        substitute::expand(&self.pattern, template, &Subject::new(&self.string)?, self)
    }

    fn __repr__(&self) -> R<String> {
        Ok(format!("<re.Match object; span={:?}, match={:.50}>", self.indices(0), ops::repr(&self.one_group(None)?)?))
    }

    fn __copy__(&self) -> &Match {
        self
    }

    fn __deepcopy__(&self, _memo: &V) -> &Match {
        self
    }

    fn __class_getitem__(class: &Class, item: &V) -> V {
        generic_alias(&class.borrowed(), item)
    }

    #[getter]
    fn string(&self) -> &V {
        &self.string
    }

    #[getter]
    fn re(&self) -> Ref<Pattern> {
        self.pattern.clone()
    }

    #[getter]
    fn pos(&self) -> isize {
        self.index(self.window.0)
    }

    #[getter]
    fn endpos(&self) -> isize {
        self.index(self.window.1)
    }

    #[getter]
    fn lastindex(&self) -> Option<usize> {
        self.last_index
    }

    #[getter]
    fn lastgroup(&self) -> Option<&V> {
        self.pattern.names.items().get(self.last_index?)
    }

    #[getter]
    fn regs(&self) -> Ref<Tuple> {
        Tuple::from_exact((0..self.spans.len()).map(|group| self.indices(group).into()))
    }
}
