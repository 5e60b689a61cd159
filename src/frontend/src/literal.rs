//! The values of literals.

use brevi_bytecode::Constant;
use num_bigint::BigInt;
use ruff_python_ast::{
    ConversionFlag, Expr, ExprFString, ExprStringLiteral, FStringPart, InterpolatedElement, InterpolatedStringElement,
    Number, Stmt, StringLiteral,
};
use ruff_text_size::TextRange;

use crate::Source;
use crate::constant::integer;

pub fn number_value(number: &Number) -> Constant {
    match number {
        Number::Float(value) => Constant::Float(*value),
        Number::Complex { real, imag } => Constant::Complex(*real, *imag),
        Number::Int(value) => value.as_i64().map(Constant::Int).unwrap_or_else(|| {
            // The parser keeps a large integer as it was written.
            let text = value.to_string().replace('_', "").to_ascii_lowercase();
            let (digits, radix) = match text.split_at(2) {
                ("0x", digits) => (digits, 16),
                ("0o", digits) => (digits, 8),
                ("0b", digits) => (digits, 2),
                _ => (text.as_str(), 10),
            };
            integer(BigInt::parse_bytes(digits.as_bytes(), radix).expect("the lexer accepts only digits"))
        }),
    }
}

/// The text of a string literal, encoded as in [`Constant::Str`].
pub fn string_value(string: &ExprStringLiteral, source: &Source<'_>) -> Box<[u8]> {
    let mut text = Vec::new();
    string.value.iter().for_each(|part| push_literal(&mut text, part, source));
    text.into()
}

pub(crate) fn docstring(body: &[Stmt]) -> Option<&ExprStringLiteral> {
    body.first()?.as_expr_stmt()?.value.as_string_literal_expr()
}

fn push_literal(text: &mut Vec<u8>, literal: &StringLiteral, source: &Source<'_>) {
    push_text(text, &literal.value, literal.range, literal.flags.prefix().is_raw(), source);
}

/// Appends `value`, putting back the surrogates that the parser replaced with U+FFFD.
fn push_text(text: &mut Vec<u8>, value: &str, written: TextRange, is_raw: bool, source: &Source<'_>) {
    if is_raw || !value.contains(char::REPLACEMENT_CHARACTER) {
        return text.extend(value.as_bytes());
    }
    let mut originals = replaced_code_points(source.slice(written)).into_iter();
    for (index, piece) in value.split(char::REPLACEMENT_CHARACTER).enumerate() {
        if index > 0 {
            let code = originals.next().unwrap_or(0xfffd);
            text.extend([0xe0 | code >> 12, 0x80 | code >> 6 & 0x3f, 0x80 | code & 0x3f].map(|byte| byte as u8));
        }
        text.extend(piece.as_bytes());
    }
}

/// What each U+FFFD in a literal's value was written as.
fn replaced_code_points(written: &str) -> Vec<u32> {
    const BY_NAME: &str = "{REPLACEMENT CHARACTER}";
    let mut codes = Vec::new();
    let mut chars = written.chars();
    while let Some(first) = chars.next() {
        let escaped = if first == '\\' { chars.next() } else { None };
        let rest = chars.as_str();
        let hex = |length| u32::from_str_radix(rest.get(..length)?, 16).ok();
        let code = match escaped {
            Some('u') => hex(4),
            Some('U') => hex(8),
            Some('N') => rest.get(..BY_NAME.len()).filter(|name| name.eq_ignore_ascii_case(BY_NAME)).map(|_| 0xfffd),
            other => Some(other.unwrap_or(first).into()),
        };
        codes.extend(code.filter(|code| matches!(code, 0xd800..=0xdfff | 0xfffd)));
    }
    codes
}

/// A part of an f-string. Texts are never empty or adjacent.
pub enum Piece<'a> {
    Text(Vec<u8>),
    Field { value: &'a Expr, conversion: ConversionFlag, spec: Option<Vec<Piece<'a>>> },
}

pub fn pieces<'a>(string: &'a ExprFString, source: &Source<'_>) -> Vec<Piece<'a>> {
    let mut pieces = Vec::new();
    for part in &string.value {
        match part {
            FStringPart::Literal(literal) => extend_text(&mut pieces, |text| push_literal(text, literal, source)),
            FStringPart::FString(part) => {
                push_elements(&mut pieces, &part.elements, part.flags.prefix().is_raw(), source)
            }
        }
    }
    pieces
}

fn push_elements<'a>(
    pieces: &mut Vec<Piece<'a>>,
    elements: &'a [InterpolatedStringElement],
    is_raw: bool,
    source: &Source<'_>,
) {
    for element in elements {
        match element {
            InterpolatedStringElement::Literal(literal) => {
                extend_text(pieces, |text| push_text(text, &literal.value, literal.range, is_raw, source));
            }
            InterpolatedStringElement::Interpolation(field) => {
                let InterpolatedElement { expression, debug_text, format_spec, .. } = field;
                let mut conversion = field.conversion;
                if let Some(debug_text) = debug_text {
                    extend_text(pieces, |text| text.extend(debug_text.as_str().as_bytes()));
                    if conversion == ConversionFlag::None && format_spec.is_none() {
                        conversion = ConversionFlag::Repr;
                    }
                }
                let spec = format_spec.as_ref().map(|spec| {
                    let mut pieces = Vec::new();
                    push_elements(&mut pieces, &spec.elements, is_raw, source);
                    pieces
                });
                pieces.push(Piece::Field { value: expression, conversion, spec });
            }
        }
    }
}

fn extend_text(pieces: &mut Vec<Piece<'_>>, write: impl FnOnce(&mut Vec<u8>)) {
    if let Some(Piece::Text(text)) = pieces.last_mut() {
        return write(text);
    }
    let mut text = Vec::new();
    write(&mut text);
    if !text.is_empty() {
        pieces.push(Piece::Text(text));
    }
}
