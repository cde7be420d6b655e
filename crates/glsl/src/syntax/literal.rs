//! The values of numbers and strings.

use spirula_base::{Error, FloatFormat, Result};

use crate::types::{Scalar, encode};

/// The type of a number, and its bits.
pub fn parse_number(text: &str) -> Result<(Scalar, u64)> {
    let malformed = || Error::invalid(format!("`{text}` is not a number"));
    let (radix, rest) = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &text[2..]),
        [b'0', ..] => (8, text),
        _ => (10, text),
    };
    let length = rest.find(|it: char| !it.is_digit(radix.max(10))).unwrap_or(rest.len());
    let (digits, suffix) = rest.split_at(length);
    let scalar = match suffix {
        "" => Scalar::INT,
        "u" | "U" => Scalar::UINT,
        "l" | "L" => Scalar::Int(64),
        "ul" | "UL" | "uL" | "Ul" => Scalar::Uint(64),
        "s" | "S" => Scalar::Int(16),
        "us" | "US" | "uS" | "Us" => Scalar::Uint(16),
        "f" | "F" => return Err(malformed().with_help(format!("write `{digits}.0`"))),
        _ if radix != 16 && suffix.starts_with(['.', 'e', 'E']) => {
            return parse_float(text).ok_or_else(malformed);
        }
        _ => return Err(malformed()),
    };
    if digits.is_empty() || !digits.chars().all(|digit| digit.is_digit(radix)) {
        let error = malformed();
        return Err(if radix == 8 { error.with_note("a leading 0 makes it octal") } else { error });
    }
    let bits = u64::from_str_radix(digits, radix).ok();
    let bits = bits.filter(|bits| bits.leading_zeros() + u32::from(scalar.bits()) >= 64);
    bits.map(|bits| (scalar, bits)).ok_or_else(|| {
        let error = Error::invalid(format!("`{text}` does not fit in {} bits", scalar.bits()));
        if scalar.bits() == 32 {
            error.with_help("a 64-bit integer ends in `l` or `ul`")
        } else {
            error
        }
    })
}

fn parse_float(text: &str) -> Option<(Scalar, u64)> {
    let (digits, suffix) =
        text.split_at(text.find(|it| !"0123456789.eE+-".contains(it)).unwrap_or(text.len()));
    let format = match suffix {
        "" | "f" | "F" => {
            return Some((Scalar::FLOAT, digits.parse::<f32>().ok()?.to_bits().into()));
        }
        "lf" | "LF" => FloatFormat::F64,
        "hf" | "HF" => FloatFormat::F16,
        _ => match Scalar::prefixed(&suffix.to_lowercase()).filter(|it| it.is_microscaling())? {
            Scalar::Float(format) => format,
            _ => return None,
        },
    };
    Some((Scalar::Float(format), encode(format, digits.parse().ok()?)))
}

/// The text of a string that is given with its quotes.
pub fn parse_string(quoted: &str) -> Result<String> {
    let (mut text, mut rest) = (String::new(), &quoted[1..quoted.len() - 1]);
    while let Some((before, escape)) = rest.split_once('\\') {
        let number = |digits: &str, radix, most| {
            let length = digits.chars().take(most).take_while(|it| it.is_digit(radix)).count();
            let code = u8::from_str_radix(&digits[..length], radix).ok().filter(u8::is_ascii)?;
            Some((char::from(code), escape.len() - digits.len() + length))
        };
        let meaning = match escape.chars().next() {
            Some(plain @ ('\'' | '"' | '?' | '\\')) => Some((plain, 1)),
            Some('x') => number(&escape[1..], 16, usize::MAX),
            Some('0'..='7') => number(escape, 8, 3),
            letter => {
                letter.and_then(|it| "abtnvfr".find(it)).map(|at| (char::from(7 + at as u8), 1))
            }
        };
        let (character, length) =
            meaning.ok_or_else(|| Error::invalid("this string has an unknown escape sequence"))?;
        text += before;
        text.push(character);
        rest = &escape[length..];
    }
    text += rest;
    if text.contains('\0') {
        Err(Error::invalid("a string cannot hold a zero byte"))
    } else {
        Ok(text)
    }
}
