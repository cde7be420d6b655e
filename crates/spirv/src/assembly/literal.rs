//! The text of numbers and strings, in both directions.

use super::float;
use crate::number::sign_extended;
use crate::text::write_integer;
use crate::{LiteralString, Number, NumberType};

/// The bits of `text` as a value of `ty`, with the sign extended for a signed integer.
pub(super) fn parse_number(text: &[u8], ty: NumberType) -> Option<u64> {
    let text = str::from_utf8(text).ok()?;
    match ty {
        NumberType::Integer { bits: bits @ ..=64, signed } => {
            parse_integer(text, bits.into(), signed)
        }
        NumberType::Integer { .. } => None,
        NumberType::Float(format) => float::parse(text, format),
    }
}

pub(super) fn parse_word(text: &[u8]) -> Option<u32> {
    parse_number(text, NumberType::WORD).map(|word| word as u32)
}

/// Reads C's decimal, octal and hexadecimal. The last may give the bits of a negative number.
fn parse_integer(text: &str, bits: u32, signed: bool) -> Option<u64> {
    let (negative, digits) = split_sign(text);
    let (radix, digits) = match digits.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &digits[2..]),
        [b'0', _, ..] => (8, digits),
        _ => (10, digits),
    };
    let magnitude = u64::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))?;
    let largest = match (signed, negative) {
        (false, true) => return None,
        (true, true) => 1 << (bits - 1),
        (true, false) if radix != 16 => (1 << (bits - 1)) - 1,
        _ => u64::MAX >> (64 - bits),
    };
    let value = if negative { magnitude.wrapping_neg() } else { magnitude };
    (magnitude <= largest).then(|| if signed { sign_extended(value, bits) as u64 } else { value })
}

/// Whether `text` starts with a minus, and what follows its sign.
pub(super) fn split_sign(text: &str) -> (bool, &str) {
    (text.starts_with('-'), text.strip_prefix(['-', '+']).unwrap_or(text))
}

/// Whether `number` fits in 64 bits, and the bits above its width are as the specification asks.
pub(super) fn has_text(number: Number<'_>) -> bool {
    let (bits, width) = (number.bits(), number.ty.bits());
    match number.ty {
        _ if width > 64 => false,
        NumberType::Integer { signed: true, .. } => {
            let stored = 32 * number.words.len() as u32;
            sign_extended(bits, width) == sign_extended(bits, stored)
        }
        _ => bits.checked_shr(width).unwrap_or(0) == 0,
    }
}

pub(super) fn write_number(out: &mut Vec<u8>, number: Number<'_>) {
    match number.ty {
        NumberType::Integer { bits: bits @ ..=64, signed: true } => {
            write_integer(out, sign_extended(number.bits(), bits.into()));
        }
        NumberType::Integer { .. } => write_integer(out, number.bits()),
        NumberType::Float(format) => out.extend(float::print(number.bits(), format).bytes()),
    }
}

/// The bytes between the quotes. A backslash makes the next byte stand for itself.
pub(super) fn parse_string(text: &[u8]) -> Option<Vec<u8>> {
    let mut rest = text.strip_prefix(b"\"")?.iter().copied();
    let mut bytes = Vec::with_capacity(text.len());
    loop {
        match rest.next()? {
            b'"' => return (rest.len() == 0 && !bytes.contains(&0)).then_some(bytes),
            b'\\' => bytes.push(rest.next()?),
            byte => bytes.push(byte),
        }
    }
}

pub(super) fn write_string(out: &mut Vec<u8>, string: LiteralString<'_>) {
    out.push(b'"');
    for byte in string.bytes() {
        if matches!(byte, b'"' | b'\\') {
            out.push(b'\\');
        }
        out.push(byte);
    }
    out.push(b'"');
}
