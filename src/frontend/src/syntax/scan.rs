//! The errors of CPython's tokenizer: brackets, quotes, indentation and numbers.

use crate::error::Fault;
use crate::{ErrorKind, Source};

const MAX_BRACKETS: usize = 200;
const MAX_INDENTS: usize = 100;
const MAX_DECIMAL_DIGITS: usize = 4300;
const TAB_WIDTH: usize = 8;

/// When an error here is reported in place of one from the parser.
#[derive(Clone, Copy)]
pub(super) enum Precedence {
    /// Without parsing at all.
    Always,
    /// Even if it comes later.
    Anywhere,
    WhenReached,
    /// If the parser got past the line of the open bracket.
    Unclosed,
}

type Scanned = Result<(), (Fault, Precedence)>;

pub(super) fn scan(source: &Source<'_>) -> Scanned {
    let bytes = source.text().as_bytes();
    let mut scanner = Scanner { source, bytes, at: 0, brackets: Vec::new(), indents: vec![Indent::default()] };
    scanner.indentation()?;
    while let Some(byte) = scanner.peek(0) {
        scanner.token(byte)?;
    }
    match scanner.brackets.last() {
        Some(&open) => {
            Err((Fault::at(format!("'{}' was never closed", bytes[open] as char), open), Precedence::Unclosed))
        }
        None => Ok(()),
    }
}

/// Measured in two ways, which agree unless the meaning depends on the width of a tab.
#[derive(Clone, Copy, Default)]
struct Indent {
    columns: usize,
    characters: usize,
}

struct Scanner<'a> {
    source: &'a Source<'a>,
    bytes: &'a [u8],
    at: usize,
    /// Where each open bracket is.
    brackets: Vec<usize>,
    indents: Vec<Indent>,
}

fn refuse(message: impl Into<String>, position: usize) -> Scanned {
    Err((Fault::at(message, position), Precedence::Anywhere))
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

impl Scanner<'_> {
    fn peek(&self, ahead: usize) -> Option<u8> {
        self.bytes.get(self.at + ahead).copied()
    }

    fn skip_while(&mut self, matches: impl Fn(u8) -> bool) {
        self.at += self.bytes[self.at..].iter().take_while(|&&byte| matches(byte)).count();
    }

    fn line(&self, position: usize) -> u32 {
        self.source.line((position as u32).into())
    }

    fn token(&mut self, byte: u8) -> Scanned {
        match byte {
            b'#' => self.skip_while(|byte| byte != b'\n'),
            b'\'' | b'"' => return self.string(self.at),
            b'0'..=b'9' => return self.number(),
            b'.' if self.peek(1).is_some_and(|next| next.is_ascii_digit()) => return self.number(),
            b')' | b']' | b'}' => return self.close_bracket(byte as char),
            b'(' | b'[' | b'{' if self.brackets.len() == MAX_BRACKETS => {
                return Err((Fault::at("too many nested parentheses", self.at), Precedence::Always));
            }
            b'(' | b'[' | b'{' => {
                self.brackets.push(self.at);
                self.at += 1;
            }
            b'\n' if self.brackets.is_empty() => {
                self.at += 1;
                return self.indentation();
            }
            b'\\' => {
                let message = match (self.peek(1), self.peek(2)) {
                    (Some(b'\n'), Some(_)) => {
                        self.at += 2;
                        return Ok(());
                    }
                    (Some(b'\n') | None, _) => "unexpected EOF while parsing",
                    _ => "unexpected character after line continuation character",
                };
                return Err((Fault::at(message, self.at + 1), Precedence::WhenReached));
            }
            _ if is_word(byte) => {
                let start = self.at;
                self.skip_while(is_word);
                let word = &self.bytes[start..self.at];
                if matches!(self.peek(0), Some(b'\'' | b'"'))
                    && word.len() <= 2
                    && word.iter().all(|c| b"rbfuRBFU".contains(c))
                {
                    return self.string(start);
                }
            }
            _ => self.at += 1,
        }
        Ok(())
    }

    fn close_bracket(&mut self, close: char) -> Scanned {
        let Some(position) = self.brackets.pop() else { return refuse(format!("unmatched '{close}'"), self.at) };
        let open = self.bytes[position] as char;
        if !matches!((open, close), ('(', ')') | ('[', ']') | ('{', '}')) {
            let mut message = format!("closing parenthesis '{close}' does not match opening parenthesis '{open}'");
            if self.line(position) != self.line(self.at) {
                message += &format!(" on line {}", self.line(position));
            }
            return refuse(message, self.at);
        }
        self.at += 1;
        Ok(())
    }

    /// Skips from an opening quote past the closing one. The string's prefix is at `start`.
    fn string(&mut self, start: usize) -> Scanned {
        let quote = self.bytes[self.at];
        let is_triple = self.bytes[self.at..].starts_with(&[quote; 3]);
        let closer = &[quote; 3][..if is_triple { 3 } else { 1 }];
        self.at += closer.len();
        while let Some(offset) = self.bytes.get(self.at..).and_then(|rest| memchr::memchr3(quote, b'\\', b'\n', rest)) {
            self.at += offset;
            match self.bytes[self.at] {
                b'\\' => self.at += 2,
                b'\n' if !is_triple => {
                    return refuse(
                        format!("unterminated string literal (detected at line {})", self.line(self.at)),
                        start,
                    );
                }
                _ if self.bytes[self.at..].starts_with(closer) => {
                    self.at += closer.len();
                    return Ok(());
                }
                _ => self.at += 1,
            }
        }
        let (kind, line) = (if is_triple { "triple-quoted string" } else { "string" }, self.line(self.bytes.len() - 1));
        refuse(format!("unterminated {kind} literal (detected at line {line})"), start)
    }

    fn number(&mut self) -> Scanned {
        let start = self.at;
        let (kind, radix) = match (self.bytes[start], self.peek(1).map(|byte| byte.to_ascii_lowercase())) {
            (b'0', Some(b'x')) => ("hexadecimal", 16),
            (b'0', Some(b'o')) => ("octal", 8),
            (b'0', Some(b'b')) => ("binary", 2),
            _ => return self.decimal(),
        };
        self.at += 2;
        let digits = self.digits(radix);
        match self.peek(0) {
            Some(digit @ b'0'..=b'9') => {
                refuse(format!("invalid digit '{}' in {kind} literal", digit as char), self.at)
            }
            _ if digits == 0 => refuse(format!("invalid {kind} literal"), self.at - 1),
            _ => self.end_of_number(kind),
        }
    }

    fn decimal(&mut self) -> Scanned {
        let start = self.at;
        let digits = self.digits(10);
        let integer_end = self.at;
        if self.peek(0) == Some(b'.') {
            self.at += 1;
            self.digits(10);
        }
        if let [b'e' | b'E', b'0'..=b'9', ..] | [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] = self.bytes[self.at..] {
            self.at += 2;
            self.digits(10);
        }
        if let Some(b'j' | b'J') = self.peek(0) {
            self.at += 1;
            return self.end_of_number("imaginary");
        }
        if self.at == integer_end && self.bytes[start..self.at].iter().any(|byte| (b'1'..=b'9').contains(byte)) {
            if self.bytes[start] == b'0' {
                let advice = "use an 0o prefix for octal integers";
                return refuse(format!("leading zeros in decimal integer literals are not permitted; {advice}"), start);
            }
            if digits > MAX_DECIMAL_DIGITS {
                let message = format!(
                    "Exceeds the limit ({MAX_DECIMAL_DIGITS} digits) for integer string conversion: value has {digits} \
                     digits; use sys.set_int_max_str_digits() to increase the limit - Consider hexadecimal for huge \
                     integer literals to avoid decimal conversion limits."
                );
                return refuse(message, start);
            }
        }
        self.end_of_number("decimal")
    }

    /// Skips digits, each perhaps after an underscore, and counts them.
    fn digits(&mut self, radix: u32) -> usize {
        let mut count = 0;
        loop {
            let gap = usize::from(self.peek(0) == Some(b'_'));
            if !self.peek(gap).is_some_and(|byte| char::from(byte).is_digit(radix)) {
                return count;
            }
            self.at += gap + 1;
            count += 1;
        }
    }

    fn end_of_number(&self, kind: &str) -> Scanned {
        let rest = &self.bytes[self.at..];
        let is_keyword = |word: &&str| rest.starts_with(word.as_bytes());
        match rest.first() {
            Some(b'_') => refuse(format!("invalid {kind} literal"), self.at),
            Some(next)
                if next.is_ascii_alphanumeric()
                    && !["and", "else", "for", "if", "in", "is", "not", "or"].iter().any(is_keyword) =>
            {
                refuse(format!("invalid {kind} literal"), self.at - 1)
            }
            _ => Ok(()),
        }
    }

    fn indentation(&mut self) -> Scanned {
        let (start, mut indent) = (self.at, Indent::default());
        loop {
            let Indent { columns, characters } = indent;
            indent = match self.peek(0) {
                Some(b' ') => Indent { columns: columns + 1, characters: characters + 1 },
                Some(b'\t') => Indent { columns: (columns / TAB_WIDTH + 1) * TAB_WIDTH, characters: characters + 1 },
                Some(b'\x0c') => Indent::default(),
                None | Some(b'#' | b'\n' | b'\\') => return Ok(()),
                _ => break,
            };
            self.at += 1;
        }
        let depth = self.indents.len();
        while self.indents.pop_if(|outer| outer.columns > indent.columns).is_some() {}
        let outer = self.indents.last().copied().unwrap_or_default();
        let fault = if indent.columns > outer.columns && self.indents.len() < depth {
            self.skip_while(|byte| byte != b'\n');
            Fault::at("unindent does not match any outer indentation level", self.at).of_kind(ErrorKind::Indentation)
        } else if indent.columns.cmp(&outer.columns) != indent.characters.cmp(&outer.characters) {
            Fault::at("inconsistent use of tabs and spaces in indentation", start).of_kind(ErrorKind::Tab)
        } else if indent.columns > outer.columns && depth == MAX_INDENTS {
            let fault = Fault::at("too many levels of indentation", start).of_kind(ErrorKind::Indentation);
            return Err((fault, Precedence::Always));
        } else {
            self.indents.extend((indent.columns > outer.columns).then_some(indent));
            return Ok(());
        };
        Err((fault, Precedence::WhenReached))
    }
}
