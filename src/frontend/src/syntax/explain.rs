use crate::error::Fault;
pub(super) fn first_error(
    parsed: &ruff_python_parser::Parsed<ruff_python_ast::Mod>,
    _: &crate::Source<'_>,
) -> Option<Fault> {
    let errors = parsed.errors().iter().map(|error| error.location);
    let newer = parsed.unsupported_syntax_errors().iter().map(|error| error.range);
    errors.chain(newer).min_by_key(|range| range.start()).map(|range| Fault::new("invalid syntax", range))
}
