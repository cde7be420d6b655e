//! OpenCL's `printf`, as a `DebugPrintf` of scalars.

use spirula_base::{Error, Index, Result};
use spirula_ir::expand::Expr;
use spirula_ir::expand::convert::resize;
use spirula_ir::{Op, Scalar};

use crate::Lowering;
use crate::memory::Space;
use crate::operands::{Instance, is_integer};

const LETTERS: &str = "diouxXfFeEgGaAcsp%";
/// As for the conversions of numbers, which the engines do.
const WIDEST: usize = 999;

pub fn printf<'e>(lowering: &Lowering, it: Instance<'e, '_>) -> Result<Expr<'e>> {
    let (site, it) = (it.site, Instance { name: "printf", operands: &it.operands[2..], ..it });
    let (whole, mut positions) = (string(lowering, it.pointer(0)?)?, 1..);
    // A message is a line of its own anyway.
    let mut rest = whole.strip_suffix('\n').unwrap_or(&whole);
    let (mut format, mut scalars) = (String::new(), Vec::new());
    while let Some((literal, after)) = rest.split_once('%') {
        let end = after.find(|letter| LETTERS.contains(letter));
        let (modifiers, after) =
            after.split_at(end.ok_or_else(|| it.mistake("has a `%` without a conversion"))?);
        let (letter, options) =
            (&after[..1], modifiers.split(['v', 'h', 'l']).next().unwrap_or_default());
        (format, rest) = (format + literal, &after[1..]);
        if letter == "%" {
            format += "%%";
            continue;
        }
        let position = positions.next().unwrap_or_default();
        let text = match letter {
            "s" => string(lowering, it.pointer(position)?)?,
            "c" => it
                .integer(position)?
                .known()
                .map(|code| char::from(code as u8).into())
                .ok_or_else(not_constant)?,
            _ => {
                let value = if letter == "p" {
                    it.pointer(position)?.bits()
                } else {
                    it.numbers(position, |_| true)?
                };
                let components = narrowed(value, modifiers).components();
                format += &vec![format!("%{options}{letter}"); components.len()].join(",");
                scalars.extend(components);
                continue;
            }
        };
        format += &padded(&text, options)?.replace('%', "%%");
    }
    let format = site.builder().context.strings.push(format + rest);
    site.effect(Op::DebugPrintf, &scalars, &[format.index() as u32]);
    Ok(site.u32(0))
}

/// `h` and `hh` take the low part of an integer that was promoted.
fn narrowed<'e>(value: Expr<'e>, modifiers: &str) -> Expr<'e> {
    match modifiers.strip_suffix('h').filter(|_| is_integer(value.scalar())) {
        Some(rest) => resize(value, if rest.ends_with('h') { Scalar::I8 } else { Scalar::I16 }),
        None => value,
    }
}

/// A string, cut to the precision of its conversion and filled to the width.
fn padded(text: &str, options: &str) -> Result<String> {
    let number = |digits: &str| match digits {
        "" => Ok(0),
        _ => digits.parse().ok().filter(|&number| number <= WIDEST).ok_or_else(|| {
            Error::unsupported(format!(
                "printf with a width or a precision of `{digits}` is not supported"
            ))
            .with_note(format!("it takes a number up to {WIDEST}"))
        }),
    };
    let (width, text): (_, String) = match options.split_once('.') {
        Some((width, precision)) => (width, text.chars().take(number(precision)?).collect()),
        None => (options, text.to_owned()),
    };
    let (is_left, width) =
        (width.contains('-'), number(width.trim_start_matches(['-', '+', ' ', '#']))?);
    Ok(if is_left { format!("{text:<width$}") } else { format!("{text:>width$}") })
}

fn string(lowering: &Lowering, pointer: Expr) -> Result<String> {
    let bytes = pointer.known().and_then(|address| {
        let (id, offset) = lowering.memories.at(address)?;
        let memory = Some(&lowering.memories[id]).filter(|it| it.space == Space::Constant)?;
        memory.contents.get(usize::try_from(offset).ok()?..)?.split(|&byte| byte == 0).next()
    });
    bytes.map(|bytes| String::from_utf8_lossy(bytes).into()).ok_or_else(not_constant)
}

fn not_constant() -> Error {
    Error::unsupported("printf of a string or a character that is not a constant is not supported")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_string_has_the_width_and_the_precision_of_c() {
        for (options, wanted) in
            [("", "abc"), ("4", " abc"), ("-4.2", "ab  "), (".", ""), ("2.0", "  ")]
        {
            assert_eq!(padded("abc", options).unwrap(), wanted, "%{options}s");
        }
        assert_eq!(padded("abc", "300").unwrap().len(), 300);
        assert!(["*", ".*", "1000"].iter().all(|options| padded("abc", options).is_err()));
    }
}
