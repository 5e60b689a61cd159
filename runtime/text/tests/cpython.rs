//! Compares the crate with CPython on the seeded cases that `cases.py` prints.

use std::process::{Command, Stdio};

use brevi_text::format::template::{self, Accessor, Key};
use brevi_text::format::{Spec, percent, write_decimal};
use brevi_text::{Result, case, float, hex_float, parse, repr, unicode, utf8};
use num_bigint::BigInt;

/// Runs `answer` on each case of a kind. The output starts non-empty, since every writer must only append.
fn check(kind: &str, answer: impl Fn(&[Vec<u8>], &mut Vec<u8>) -> Result<()>) {
    const EARLIER: &[u8] = b"0.e-0";
    let output = Command::new("python3").args(["tests/cases.py", kind]).stderr(Stdio::inherit()).output().unwrap();
    assert!(output.status.success() && !output.stdout.is_empty());
    let unhex = |hex: &str| hex.as_bytes().chunks(2).map(|pair| u8::from_str_radix(text(pair), 16).unwrap()).collect();
    let mut wrong = Vec::new();
    for line in text(&output.stdout).lines() {
        let fields: Vec<Vec<u8>> = line.split(' ').map(unhex).collect();
        let mut out = EARLIER.to_vec();
        let actual = match answer(&fields, &mut out) {
            Ok(()) => out.strip_prefix(EARLIER).unwrap().to_vec(),
            Err(error) => {
                let type_name = String::from_utf8_lossy(&fields[1]);
                [format!("{:?}: ", error.kind()).into_bytes(), error.message(&type_name)].concat()
            }
        };
        if Some(&actual) != fields.last() {
            let show = |field: &Vec<u8>| format!("{:.90}", String::from_utf8_lossy(field));
            wrong.push(format!("{:?} but got {:?}", fields.iter().map(show).collect::<Vec<_>>(), show(&actual)));
        }
    }
    assert!(wrong.is_empty(), "{} differ:\n{}", wrong.len(), wrong[..wrong.len().min(8)].join("\n"));
}

fn text(field: &[u8]) -> &str {
    str::from_utf8(field).unwrap()
}

fn bits(field: &[u8]) -> f64 {
    f64::from_bits(u64::from_str_radix(text(field), 16).unwrap())
}

fn describe(s: &[u8], out: &mut Vec<u8>) {
    use unicode::{is_alnum, is_alpha, is_decimal, is_digit, is_numeric, is_space};
    let classes = [is_alpha, is_alnum, is_decimal, is_digit, is_numeric, is_space].map(|test| unicode::all(s, test));
    let printable = utf8::code_points(s).all(unicode::is_printable);
    let shapes = [unicode::is_identifier, case::is_lower, case::is_upper, case::is_title].map(|test| test(s));
    out.extend(classes.into_iter().chain([printable]).chain(shapes).map(|yes| b'0' + u8::from(yes)));
    for write in [case::lower, case::upper, case::casefold, case::swapcase, case::title, case::capitalize] {
        write(s, out);
    }
    repr::str(s, out);
    repr::ascii(s, out);
    utf8::code_points(s).rev().for_each(|c| utf8::push(c, out));
    out.extend(&s[..utf8::offset(s, 3)]);
    write_decimal(&(utf8::count(s) as i64), out);
    assert_eq!(utf8::has_surrogates(s), str::from_utf8(s).is_err());
}

#[test]
fn code_points() {
    check("code_points", |case, out| {
        let (s, c) = (&case[0][..], utf8::decode(&case[0], 0).0);
        describe(s, out);
        case::lower(&[b"a", s, "Σ ".as_bytes(), s, "Σ".as_bytes()].concat(), out);
        let [continues, breaks] = [unicode::is_identifier_continue(c), unicode::is_line_break(c)].map(i32::from);
        let [decimal, digit] = [unicode::decimal_value(c), unicode::digit_value(c)].map(|n| n.map_or(-1, i32::from));
        out.extend(format!("{:?}", [continues, breaks, decimal, digit]).bytes());
        Ok(())
    });
}

#[test]
fn strings() {
    check("strings", |case, out| {
        describe(&case[0], out);
        Ok(())
    });
    check("byte_strings", |case, out| {
        repr::bytes(&case[0], out);
        Ok(())
    });
}

#[test]
fn floats() {
    check("floats", |case, out| {
        let x = bits(&case[0]);
        float::repr(x, out);
        out.push(b' ');
        hex_float::write(x, out);
        out.push(b' ');
        float::round(x, text(&case[1]).parse().unwrap()).map(|rounded| float::repr(rounded, out))
    });
    check("hex_floats", |case, out| hex_float::parse(&case[0]).map(|x| float::repr(x, out)));
}

fn cannot_convert(type_name: &str, argument: &[u8], out: &mut Vec<u8>) {
    out.extend(format!("Value: could not convert string to {type_name}: ").bytes());
    repr::str(argument, out);
}

#[test]
fn parsed_numbers() {
    check("parsed_floats", |case, out| {
        match parse::float(&case[0]) {
            Some(x) => float::repr(x, out),
            None => cannot_convert("float", &case[0], out),
        }
        Ok(())
    });
    check("parsed_complexes", |case, out| {
        match parse::complex(&case[0]) {
            Ok((real, imaginary)) => float::complex_repr(real, imaginary, out),
            Err(parse::ComplexError::Underscore) => cannot_convert("complex", &case[0], out),
            Err(parse::ComplexError::Malformed) => out.extend(b"Value: complex() arg is a malformed string"),
        }
        Ok(())
    });
    check("parsed_ints", |case, out| {
        match parse::int(&case[0], text(&case[1]).parse().unwrap(), 4300) {
            Ok(parse::Int::Small(value)) => out.extend(format!("{:x}", BigInt::from(value)).bytes()),
            Ok(parse::Int::Big(value)) => out.extend(format!("{value:x}").bytes()),
            Err(parse::IntError::Invalid) => out.extend(b"Invalid"),
            Err(parse::IntError::TooManyDigits(_)) => out.extend(b"TooManyDigits"),
        }
        Ok(())
    });
}

#[test]
fn specs() {
    check("specs", |case, out| {
        let (spec, value) = (Spec::parse(&case[0])?, &case[2]);
        match text(&case[1]) {
            "str" => spec.format_str(value, out),
            "float" => spec.format_float(bits(value), out),
            "complex" => spec.format_complex(bits(value), bits(&case[3]), out),
            _ => match (text(value).parse::<i64>(), text(value).parse::<i128>()) {
                (Ok(small), _) => spec.format_int(&small, out),
                (_, Ok(wide)) => spec.format_int(&wide, out),
                _ => spec.format_int(&text(value).parse::<BigInt>().unwrap(), out),
            },
        }
    });
}

#[test]
fn percent_templates() {
    check("percent_templates", |case, out| {
        for piece in percent::pieces(&case[0]) {
            match piece? {
                percent::Piece::Literal(literal) => out.extend(literal),
                percent::Piece::Field(field) => match text(&case[1]) {
                    _ if field.conversion >= b'y' => return Err(field.unsupported_in_str(&case[0])),
                    "str" => field.format_str(&case[2], out)?,
                    "float" => field.format_float(bits(&case[2]), out)?,
                    _ => field.format_int(&text(&case[2]).parse::<BigInt>().unwrap(), out)?,
                },
            }
        }
        Ok(())
    });
}

#[test]
fn format_templates() {
    let show = |key: Key<'_>| match key {
        Key::Index(index) => index.to_string(),
        Key::Name(name) => text(name).to_owned(),
    };
    check("format_templates", |case, out| {
        let mut add = |part: &str| out.extend(part.bytes().chain([b'|']));
        for piece in template::pieces(&case[0]) {
            let piece = piece?;
            add(text(piece.literal));
            let Some(field) = piece.field else { continue };
            let (first, accessors) = template::split_name(field.name)?;
            add(&show(first));
            for accessor in accessors {
                match accessor? {
                    Accessor::Attribute(name) => add(&format!(".{}", text(name))),
                    Accessor::Item(key) => add(&format!("[{}", show(key))),
                }
            }
            add(&String::from_iter(field.conversion.and_then(char::from_u32)));
            add(text(field.spec));
        }
        Ok(())
    });
}
