//! The rules of one kind of file.

use brevi_runtime::{Args, Class, ClassDef, Header, Kind, Object, R, Ref, Str, V, bail, builtins, name, object, ops};

pub static DIALECT: ClassDef = ClassDef::of::<Dialect>("_csv.Dialect").subclassable().builtins(&[Dialect::BUILTINS]);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Quoting {
    Minimal,
    All,
    NonNumeric,
    Never,
}

#[derive(Clone, Copy)]
pub struct Rules {
    pub delimiter: u32,
    pub quote: Option<u32>,
    pub escape: Option<u32>,
    pub doubles_quotes: bool,
    pub skips_spaces: bool,
    pub is_strict: bool,
    pub quoting: Quoting,
}

#[object(DIALECT)]
pub struct Dialect {
    #[untraced]
    pub rules: Rules,
    pub terminator: Ref<Str>,
}

impl Dialect {
    pub fn described(options: Args) -> R<Ref<Dialect>> {
        ops::call_with(&DIALECT.class().borrowed(), options)
            .map(|it| it.into_ref().expect("the class makes its own kind"))
    }
}

fn character(name: &str, expected: &str, value: &V) -> R<u32> {
    let Some(text) = value.downcast::<Str>() else {
        bail!(TypeError, "\"{name}\" must be {expected}, not {}", value.class_name());
    };
    match text.code_points().next() {
        Some(only) if text.len() == 1 => Ok(only),
        _ => bail!(TypeError, "\"{name}\" must be a 1-character string"),
    }
}

fn optional_character(name: &str, value: V) -> R<Option<u32>> {
    value.non_none().map(|value| character(name, "string or None", &value)).transpose()
}

#[builtins]
impl Dialect {
    #[allow(clippy::too_many_arguments)]
    fn __new__(
        class: &Class,
        #[keyword] dialect: Option<V>,
        delimiter: Option<V>,
        doublequote: Option<V>,
        escapechar: Option<V>,
        lineterminator: Option<V>,
        quotechar: Option<V>,
        quoting: Option<V>,
        skipinitialspace: Option<V>,
        strict: Option<V>,
    ) -> R<Ref<Dialect>> {
        let base = match dialect {
            Some(name) if name.downcast::<Str>().is_some() => Some(super::Csv::get_dialect(&name)?),
            base => base,
        };
        let changes =
            [&delimiter, &doublequote, &escapechar, &lineterminator, &quotechar, &quoting, &skipinitialspace, &strict];
        if let Some(same) = base.as_ref().and_then(V::downcast::<Dialect>)
            && changes.iter().all(|change| change.is_none())
        {
            return Ok(same.to_ref());
        }
        let setting = |given: Option<V>, name: &Str| match (given, &base) {
            (None, Some(base)) => ops::find_attr(base, name),
            (given, _) => Ok(given),
        };
        let flag = |given, name, default| setting(given, name)?.map_or(Ok(default), |flag| ops::truth(&flag));

        let delimiter = setting(delimiter, name!("delimiter"))?;
        let delimiter = delimiter.map_or(Ok(','.into()), |it| character("delimiter", "string", &it))?;
        let doubles_quotes = flag(doublequote, name!("doublequote"), true)?;
        let escape = optional_character("escapechar", setting(escapechar, name!("escapechar"))?.unwrap_or_default())?;
        let terminator = match setting(lineterminator, name!("lineterminator"))?.map(V::into_ref) {
            None => Some(Str::new("\r\n")),
            Some(Err(other)) if !other.is_none() => bail!(TypeError, "\"lineterminator\" must be a string"),
            Some(text) => text.ok(),
        };
        let quote = setting(quotechar, name!("quotechar"))?
            .map_or(Ok(Some('"'.into())), |it| optional_character("quotechar", it))?;
        let quoting = match setting(quoting, name!("quoting"))? {
            None if quote.is_none() => Quoting::Never,
            None => Quoting::Minimal,
            Some(number) if !matches!(number.exact_kind(), Kind::SmallInt | Kind::Int) => {
                bail!(TypeError, "\"quoting\" must be an integer")
            }
            Some(number) => match ops::to_machine_int(&number, "int")? {
                0 => Quoting::Minimal,
                1 => Quoting::All,
                2 => Quoting::NonNumeric,
                3 => Quoting::Never,
                _ => bail!(TypeError, "bad \"quoting\" value"),
            },
        };
        let skips_spaces = flag(skipinitialspace, name!("skipinitialspace"), false)?;
        let is_strict = flag(strict, name!("strict"), false)?;
        if quote.is_none() && quoting != Quoting::Never {
            bail!(TypeError, "quotechar must be set if quoting enabled");
        }
        let Some(terminator) = terminator else { bail!(TypeError, "lineterminator must be set") };
        let rules = Rules { delimiter, quote, escape, doubles_quotes, skips_spaces, is_strict, quoting };
        Ok(Ref::with_class(class, Dialect { header: Header::new(), rules, terminator }))
    }

    #[name("__reduce__")]
    #[name("__reduce_ex__")]
    fn refuse_pickling(&self, _arguments: &[V]) -> R<()> {
        bail!(TypeError, "cannot pickle '{}' instances", self.class().name())
    }

    #[getter]
    fn delimiter(&self) -> Ref<Str> {
        Str::from_code_point(self.rules.delimiter)
    }

    #[getter]
    fn quotechar(&self) -> Option<Ref<Str>> {
        self.rules.quote.map(Str::from_code_point)
    }

    #[getter]
    fn escapechar(&self) -> Option<Ref<Str>> {
        self.rules.escape.map(Str::from_code_point)
    }

    #[getter]
    fn lineterminator(&self) -> &Str {
        &self.terminator
    }

    #[getter]
    fn quoting(&self) -> i32 {
        self.rules.quoting as i32
    }

    #[getter]
    fn doublequote(&self) -> bool {
        self.rules.doubles_quotes
    }

    #[getter]
    fn skipinitialspace(&self) -> bool {
        self.rules.skips_spaces
    }

    #[getter]
    fn strict(&self) -> bool {
        self.rules.is_strict
    }
}
