//! The format language of `debugPrintfEXT`.
//!
//! A conversion is `%[flags][width][.precision][vN][l]letter`. It means what it does in C, and a
//! vector's components are joined by `", "`. The argument's own type gives the number of bits.

use fish_printf::{Arg, printf_c_locale};
use spirula_base::{Error, Result};
use spirula_ir::Scalar;

/// The most digits in a width or a precision, which bounds the length of a message.
const DIGIT_LIMIT: usize = 3;

/// A format string, checked against the types of its arguments.
#[derive(Clone, Debug)]
pub struct Format {
    /// The same for C, with one conversion for each of `scalars`.
    text: String,
    scalars: Vec<(Scalar, Reading)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Reading {
    Signed,
    Unsigned,
    Float,
}

struct Conversion<'a> {
    /// As the author wrote it, after the `%`.
    spelling: &'a str,
    /// For one component, as C writes it.
    in_c: String,
    reading: Reading,
    components: u32,
}

impl Format {
    /// Each argument is given as its scalar type and its number of components.
    pub fn parse(text: &str, arguments: &[(Scalar, u32)]) -> Result<Self> {
        Self::translate(text, arguments).map_err(|error| {
            Error::new(error.kind(), format!("in the printf format {text:?}, {}", error.message()))
        })
    }

    /// The message for the components of all the arguments, in order.
    pub fn render(&self, scalars: &[u64]) -> String {
        let argument = |(&(scalar, reading), &bits): (&(Scalar, Reading), &u64)| match scalar {
            Scalar::Float(format) => Arg::Float(format.decode(bits)),
            Scalar::Int(_) if reading == Reading::Signed => Arg::SInt(scalar.signed(bits), 64),
            _ => Arg::UInt(bits),
        };
        let mut arguments: Vec<_> = self.scalars.iter().zip(scalars).map(argument).collect();
        let mut message = String::new();
        printf_c_locale(&mut message, self.text.as_str(), &mut arguments)
            .expect("`parse` matched each conversion with a scalar");
        message
    }

    fn translate(mut rest: &str, arguments: &[(Scalar, u32)]) -> Result<Self> {
        let mut format = Self { text: String::new(), scalars: Vec::new() };
        let mut arguments = arguments.iter().zip(1..);
        while let Some((literal, after)) = rest.split_once('%') {
            format.text += literal;
            if let Some(after) = after.strip_prefix('%') {
                format.text += "%%";
                rest = after;
                continue;
            }
            let Conversion { spelling, in_c, reading, components } = Conversion::parse(after)?;
            let (&(scalar, count), number) = arguments
                .next()
                .ok_or_else(|| Error::invalid(format!("`%{spelling}` has no argument")))?;
            if count != components
                || matches!(scalar, Scalar::Float(_)) != (reading == Reading::Float)
            {
                let vector =
                    if count > 1 { format!("a vector of {count} ") } else { String::new() };
                return Err(Error::invalid(format!(
                    "`%{spelling}` does not suit argument {number}, which is {vector}{scalar}"
                )));
            }
            format.text += &vec![in_c; count as usize].join(", ");
            format.scalars.extend((0..count).map(|_| (scalar, reading)));
            rest = &after[spelling.len()..];
        }
        format.text += rest;
        match arguments.next() {
            Some((_, number)) => Err(Error::invalid(format!("nothing prints argument {number}"))),
            None => Ok(format),
        }
    }
}

impl<'a> Conversion<'a> {
    /// Reads the conversion at the start of `text`, which follows a `%`.
    fn parse(text: &'a str) -> Result<Self> {
        let read = |rest: &str| &text[..text.len() - rest.len()];
        let mut rest = skip_number(text.trim_start_matches(['-', '+', ' ', '#', '0']))?;
        if let Some(precision) = rest.strip_prefix('.') {
            rest = skip_number(precision)?;
        }
        let options = read(rest);
        let mut components = 1;
        if let [b'v', count @ b'2'..=b'4', ..] = rest.as_bytes() {
            (components, rest) = (u32::from(count - b'0'), &rest[2..]);
        }
        let mut letters = rest.strip_prefix('l').unwrap_or(rest).chars();
        let (prefix, letter, reading) = match letters.next() {
            // The validation layers take `ul` for `lx`.
            Some('u') if rest.starts_with("ul") => {
                letters.next();
                ("", 'x', Reading::Unsigned)
            }
            Some('p') => ("#", 'x', Reading::Unsigned),
            Some(letter @ ('d' | 'i')) => ("", letter, Reading::Signed),
            Some(letter @ ('u' | 'o' | 'x' | 'X')) => ("", letter, Reading::Unsigned),
            Some(letter) if "aAeEfFgG".contains(letter) => ("", letter, Reading::Float),
            _ => {
                return Err(Error::invalid(format!(
                    "`%{}` is not a conversion",
                    read(letters.as_str())
                )));
            }
        };
        let in_c = format!("%{prefix}{options}{letter}");
        Ok(Self { spelling: read(letters.as_str()), in_c, reading, components })
    }
}

fn skip_number(text: &str) -> Result<&str> {
    let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
    if text.len() - rest.len() > DIGIT_LIMIT {
        return Err(Error::unsupported(format!(
            "a width or a precision is past the limit of {DIGIT_LIMIT} digits"
        )));
    }
    Ok(rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn print(text: &str, scalar: Scalar, components: &[u64]) -> String {
        Format::parse(text, &[(scalar, components.len() as u32)]).unwrap().render(components)
    }

    #[test]
    fn integers_print_as_in_c() {
        for (text, scalar, bits, expected) in [
            ("%d%%", Scalar::I32, 0xFFFF_FFFF, "-1%"),
            ("%i", Scalar::I8, 0x80, "-128"),
            ("%u", Scalar::I32, 0xFFFF_FFFF, "4294967295"),
            ("é[%8u]", Scalar::I32, 42, "é[      42]"),
            ("[%-+5d]", Scalar::I32, 42, "[+42  ]"),
            ("%08x", Scalar::I32, 42, "0000002a"),
            ("%#X", Scalar::I16, 42, "0X2A"),
            ("%.4o", Scalar::I32, 42, "0052"),
            ("%d", Scalar::Bool, 1, "1"),
            ("%ld", Scalar::I64, 1 << 63, "-9223372036854775808"),
            ("%lu", Scalar::I64, 0x2000_0000_0000_0001, "2305843009213693953"),
            ("%ul.", Scalar::I64, 0x2000_0000_0000_0001, "2000000000000001."),
            ("%p", Scalar::I64, 0x3_0000_0010, "0x300000010"),
        ] {
            assert_eq!(print(text, scalar, &[bits]), expected);
        }
    }

    #[test]
    fn floats_print_as_in_c() {
        for (text, value, expected) in [
            ("%f", 1.5, "1.500000"),
            ("%.2e", 1536.0, "1.54e+03"),
            ("%G", 1e-10, "1E-10"),
            ("%a", 3.0, "0x1.8p+1"),
            ("%5F", f64::NEG_INFINITY, " -INF"),
        ] {
            assert_eq!(print(text, Scalar::F64, &[value.to_bits()]), expected);
        }
        assert_eq!(print("(%1.2v3f)", Scalar::F16, &[0x3C00, 0xC100, 0]), "(1.00, -2.50, 0.00)");
    }

    #[test]
    fn every_accepted_conversion_renders() {
        for options in ["", "-+ #0", "0999", ".", "999.999", "#.0"] {
            for letter in "diuoxXpaAeEfFgG".chars() {
                let scalar = if "diuoxXp".contains(letter) { Scalar::I64 } else { Scalar::F64 };
                for bits in [1, u64::MAX, f64::MAX.to_bits()] {
                    assert!(!print(&format!("%{options}{letter}"), scalar, &[bits]).is_empty());
                }
            }
        }
    }

    #[test]
    fn a_format_must_suit_its_arguments() {
        for (text, problem) in [
            ("%f", "`%f` does not suit argument 1, which is a vector of 2 f32"),
            ("%v2d", "`%v2d` does not suit argument 1, which is a vector of 2 f32"),
            ("%v2f %u", "`%u` has no argument"),
            ("100%%", "nothing prints argument 1"),
            ("%s", "`%s` is not a conversion"),
            ("%5é", "`%5é` is not a conversion"),
            ("%v2f %", "`%` is not a conversion"),
            ("%.1000v2f", "a width or a precision is past the limit of 3 digits"),
        ] {
            let error = Format::parse(text, &[(Scalar::F32, 2)]).unwrap_err();
            assert_eq!(error.message(), format!("in the printf format {text:?}, {problem}"));
        }
    }
}
