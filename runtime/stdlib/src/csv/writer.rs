//! From rows to lines.

use brevi_runtime::{Catch, ClassDef, Complex, Header, R, Ref, Str, V, builtins, exc, name, object, ops};
use brevi_text::utf8;

use super::dialect::{Dialect, Quoting};
use super::failure;

pub static WRITER: ClassDef = ClassDef::of::<Writer>("_csv.writer").builtins(&[Writer::BUILTINS]);

#[object(WRITER)]
pub struct Writer {
    write: V,
    dialect: Ref<Dialect>,
}

fn is_number(value: &V) -> bool {
    value.downcast::<Str>().is_none_or(|text| !brevi_runtime::Object::is_exact(text))
        && (value.downcast::<Complex>().is_some()
            || [name!("__float__"), name!("__int__"), name!("__index__")]
                .iter()
                .any(|it| value.class().lookup(it).is_some()))
}

impl Writer {
    pub fn new(write: V, dialect: Ref<Dialect>) -> Ref<Writer> {
        Ref::new(Writer { header: Header::new(), write, dialect })
    }

    fn add_field(&self, text: &Str, mut is_quoted: bool, line: &mut Vec<u8>) -> R<()> {
        let (rules, start) = (&self.dialect.rules, line.len());
        line.try_reserve(text.size())?;
        for character in text.code_points() {
            let (is_quote, is_escape) = (Some(character) == rules.quote, Some(character) == rules.escape);
            let is_break = character == u32::from(b'\n')
                || character == u32::from(b'\r')
                || self.dialect.terminator.code_points().any(|part| part == character);
            if is_quote || is_escape || is_break || character == rules.delimiter {
                if rules.quoting == Quoting::Never || if is_quote { !rules.doubles_quotes } else { is_escape } {
                    utf8::push(rules.escape.ok_or_else(|| failure("need to escape, but no escapechar set"))?, line);
                } else {
                    is_quoted = true;
                    if is_quote {
                        utf8::push(character, line);
                    }
                }
            }
            utf8::push(character, line);
        }
        if let Some(quote) = rules.quote.filter(|_| is_quoted) {
            line.splice(start..start, utf8::encode(quote, &mut [0; 4]).iter().copied());
            utf8::push(quote, line);
        }
        Ok(())
    }
}

#[builtins]
impl Writer {
    fn writerow(&self, row: &V) -> R<V> {
        let Some(fields) = ops::iter(row).or_catch(&exc::TypeError)? else {
            return Err(failure(&format!("iterable expected, not {}", row.class_name())));
        };
        let (rules, mut line, mut count) = (&self.dialect.rules, Vec::with_capacity(128), 0);
        while let Some(field) = ops::next(&fields)? {
            if count > 0 {
                utf8::push(rules.delimiter, &mut line);
            }
            count += 1;
            let is_quoted = rules.quoting == Quoting::All || rules.quoting == Quoting::NonNumeric && !is_number(&field);
            let text =
                field.into_ref().or_else(|other| if other.is_none() { Ok(Str::empty()) } else { ops::str(&other) })?;
            self.add_field(&text, is_quoted, &mut line)?;
        }
        // An empty line would read back as a row with no field.
        if count > 0 && line.is_empty() {
            if rules.quoting == Quoting::Never {
                return Err(failure("single empty field record must be quoted"));
            }
            self.add_field(&Str::empty(), true, &mut line)?;
        }
        line.extend_from_slice(self.dialect.terminator.bytes());
        ops::call(&self.write, &[Str::from_bytes(&line).into()])
    }

    fn writerows(&self, rows: &V) -> R<()> {
        ops::for_each(rows, |row| self.writerow(&row).map(drop))
    }

    #[getter]
    fn dialect(&self) -> &Dialect {
        &self.dialect
    }
}
