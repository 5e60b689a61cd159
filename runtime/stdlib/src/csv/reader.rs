//! From lines to rows.

use std::cell::Cell;

use brevi_runtime::objects::protocol::Shared;
use brevi_runtime::{ClassDef, Float, Header, Object, R, Ref, Str, V, builtins, object, ops};
use brevi_text::utf8;

use super::dialect::{Dialect, Quoting, Rules};
use super::{FIELD_LIMIT, failure};

pub static READER: ClassDef = ClassDef::of::<Reader>("_csv.reader").builtins(&[Reader::BUILTINS, Shared::ITERATOR]);

#[object(READER)]
pub struct Reader {
    lines: V,
    dialect: Ref<Dialect>,
    #[untraced]
    lines_read: Cell<u64>,
}

impl Reader {
    pub fn new(lines: V, dialect: Ref<Dialect>) -> Ref<Reader> {
        Ref::new(Reader { header: Header::new(), lines, dialect, lines_read: Cell::new(0) })
    }
}

#[builtins]
impl Reader {
    fn __next__(&self) -> R<Option<V>> {
        let rules = self.dialect.rules;
        let mut row =
            Row { rules, place: Place::BeforeRow, fields: Vec::new(), text: Vec::new(), length: 0, is_number: false };
        while let Some(line) = ops::next(&self.lines)? {
            let Some(line) = line.downcast::<Str>() else {
                let (class, hint) = (line.class_name(), "the file should be opened in text mode");
                return Err(failure(&format!("iterator should return strings, not {class} ({hint})")));
            };
            self.lines_read.update(|count| count + 1);
            if let Some(fields) = split_plain(line, &rules).filter(|_| row.place == Place::BeforeRow) {
                return Ok(Some(fields.into()));
            }
            line.code_points().try_for_each(|character| row.read(Some(character)))?;
            row.read(None)?;
            if row.place == Place::BeforeRow {
                return Ok(Some(row.fields.into()));
            }
        }
        if row.text.is_empty() && row.place != Place::Quoted {
            return Ok(None);
        } else if rules.is_strict {
            return Err(failure("unexpected end of data"));
        }
        row.end_field(Place::BeforeRow).map(|()| Some(row.fields.into()))
    }

    #[getter]
    fn dialect(&self) -> &Dialect {
        &self.dialect
    }

    #[getter]
    fn line_num(&self) -> u64 {
        self.lines_read.get()
    }
}

/// The fields of a line in which only the delimiter has a meaning.
fn split_plain(line: &Str, rules: &Rules) -> Option<Vec<V>> {
    let ascii = |character: u32| u8::try_from(character).ok().filter(u8::is_ascii);
    let (delimiter, quote) = (ascii(rules.delimiter)?, rules.quote.map_or(Some(b'\n'), ascii)?);
    let text = line.bytes().strip_suffix(b"\n").unwrap_or(line.bytes());
    let text = text.strip_suffix(b"\r").unwrap_or(text);
    let is_plain = !(rules.escape.is_some() || rules.skips_spaces || rules.quoting == Quoting::NonNumeric)
        && (1..=FIELD_LIMIT.get()).contains(&(text.len() as i64))
        && memchr::memchr3(quote, b'\r', b'\n', text).is_none();
    is_plain.then(|| text.split(|&byte| byte == delimiter).map(|field| Str::from_bytes(field).into()).collect())
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    BeforeRow,
    BeforeField,
    Bare,
    BareEscape,
    /// A bare field that goes on to the next line.
    Continued,
    Quoted,
    QuotedEscape,
    /// Either the field has ended or the quote is about to be doubled.
    AfterQuote,
    AfterRow,
}

struct Row {
    rules: Rules,
    place: Place,
    fields: Vec<V>,
    text: Vec<u8>,
    /// Of `text`, in characters.
    length: i64,
    is_number: bool,
}

impl Row {
    /// Takes one character, or `None` at the end of a line.
    #[inline]
    fn read(&mut self, next: Option<u32>) -> R<()> {
        use Place::*;
        const NEWLINE: u32 = b'\n' as u32;
        const RETURN: u32 = b'\r' as u32;
        let Some(character) = next else {
            return match self.place {
                BeforeRow | AfterRow => self.go(BeforeRow),
                BeforeField | Bare | AfterQuote => self.end_field(BeforeRow),
                BareEscape => self.keep(NEWLINE, Bare),
                QuotedEscape => self.keep(NEWLINE, Quoted),
                Continued | Quoted => Ok(()),
            };
        };
        let rules = &self.rules;
        let (is_break, is_escape) = (matches!(character, NEWLINE | RETURN), next == rules.escape);
        let (is_quote, is_delimiter) =
            (next == rules.quote && rules.quoting != Quoting::Never, character == rules.delimiter);
        match self.place {
            BeforeRow | AfterRow if is_break => self.go(AfterRow),
            AfterRow => Err(failure(
                "new-line character seen in unquoted field - do you need to open the file with newline=''?",
            )),

            BeforeField | Bare | Continued if is_break => self.end_field(AfterRow),
            BeforeRow | BeforeField if is_quote => self.go(Quoted),
            BeforeRow | BeforeField | Bare | Continued if is_escape => self.go(BareEscape),
            BeforeRow | BeforeField if rules.skips_spaces && character == u32::from(b' ') => self.go(BeforeField),
            BeforeRow | BeforeField | Bare | Continued if is_delimiter => self.end_field(BeforeField),
            BeforeRow | BeforeField => {
                self.is_number = rules.quoting == Quoting::NonNumeric;
                self.keep(character, Bare)
            }
            Bare | Continued => self.keep(character, self.place),
            BareEscape => self.keep(character, if is_break { Continued } else { Bare }),

            Quoted if is_escape => self.go(QuotedEscape),
            Quoted if is_quote => self.go(if rules.doubles_quotes { AfterQuote } else { Bare }),
            Quoted | QuotedEscape => self.keep(character, Quoted),
            AfterQuote if is_quote => self.keep(character, Quoted),
            AfterQuote if is_delimiter => self.end_field(BeforeField),
            AfterQuote if is_break => self.end_field(AfterRow),
            AfterQuote if rules.is_strict => {
                let [delimiter, quote] = [rules.delimiter, rules.quote.unwrap_or(0)].map(Str::from_code_point);
                Err(failure(&format!("'{delimiter}' expected after '{quote}'")))
            }
            AfterQuote => self.keep(character, Bare),
        }
    }

    fn go(&mut self, place: Place) -> R<()> {
        self.place = place;
        Ok(())
    }

    #[inline]
    fn keep(&mut self, character: u32, place: Place) -> R<()> {
        if self.length >= FIELD_LIMIT.get() {
            return Err(failure(&format!("field larger than field limit ({})", FIELD_LIMIT.get())));
        }
        utf8::push(character, &mut self.text);
        self.length += 1;
        self.go(place)
    }

    fn end_field(&mut self, place: Place) -> R<()> {
        let text = Str::from_counted(&self.text, std::mem::take(&mut self.length) as usize);
        self.text.clear();
        let is_number = std::mem::take(&mut self.is_number);
        self.fields.push(if is_number {
            ops::call(&Float::DEF.class().borrowed(), &[text.into()])?
        } else {
            text.into()
        });
        self.go(place)
    }
}
