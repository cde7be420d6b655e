//! The text of floats.
//!
//! Hexadecimal is exact. It spells infinities and NaNs as if the top exponent were an ordinary one,
//! so `0x1p+128` is a 32-bit infinity and a NaN keeps its payload.

use spirula_base::FloatFormat;

use super::literal::split_sign;

/// A format seen as a sign, an exponent and a mantissa.
#[derive(Clone, Copy)]
struct Layout {
    exponent: u32,
    mantissa: u32,
}

impl Layout {
    fn of(format: FloatFormat) -> Self {
        Self { exponent: format.exponent_bits(), mantissa: format.mantissa_bits() }
    }

    fn bias(self) -> i64 {
        (1 << (self.exponent - 1)) - 1
    }

    fn sign_bit(self) -> u64 {
        1 << (self.exponent + self.mantissa)
    }

    /// The bits of `significand` × 2^`exponent`, rounded toward zero. `None` if it is too large.
    fn truncate(self, significand: u64, exponent: i64) -> Option<u64> {
        let Some(top) = significand.checked_ilog2() else { return Some(0) };
        let biased = (exponent + i64::from(top) + self.bias()).max(1);
        if biased >= 1 << self.exponent {
            return None;
        }
        let dropped = biased - self.bias() - i64::from(self.mantissa) - exponent;
        let units = match dropped {
            ..0 => significand << -dropped,
            0..64 => significand >> dropped,
            64.. => 0,
        };
        Some((((biased - 1) as u64) << self.mantissa) + units)
    }

    /// The magnitude of `bits` as a significand and a power of two.
    fn split(self, bits: u64) -> (u64, i64) {
        let magnitude = bits & (self.sign_bit() - 1);
        let binade = (magnitude >> self.mantissa).saturating_sub(1);
        let exponent = binade as i64 + 1 - self.bias() - i64::from(self.mantissa);
        (magnitude - (binade << self.mantissa), exponent)
    }
}

pub(super) fn parse(text: &str, format: FloatFormat) -> Option<u64> {
    let (negative, digits) = split_sign(text);
    if !digits.starts_with(|first: char| first.is_ascii_digit() || first == '.') {
        return None;
    }
    let hexadecimal = digits.strip_prefix("0x").or(digits.strip_prefix("0X"));
    if matches!(format, FloatFormat::UE8M0 | FloatFormat::MXINT8) {
        // These take only exact values, and have few enough to try.
        let value = f64::from_bits(parse(text, FloatFormat::F64)?);
        return (0..=0xFF).find(|&bits| spelled_value(bits, format) == value);
    }
    let layout = Layout::of(format);
    let magnitude = match (hexadecimal, format) {
        (Some(digits), _) => {
            let (significand, exponent) = parse_hexadecimal(digits)?;
            layout.truncate(significand, exponent)?
        }
        (None, FloatFormat::F64) => digits.parse::<f64>().ok().filter(|x| x.is_finite())?.to_bits(),
        // As in spirv-as, a narrow float is the nearest 32-bit float, rounded toward zero.
        (None, _) => {
            let single = digits.parse::<f32>().ok()?.to_bits().into();
            let (significand, exponent) = Layout::of(FloatFormat::F32).split(single);
            layout
                .truncate(significand, exponent)
                .filter(|&bits| format.decode(bits).is_finite())?
        }
    };
    Some(if negative { magnitude | layout.sign_bit() } else { magnitude })
}

/// Reads `1.8p+3` as a significand and a power of two, dropping digits that no format keeps.
fn parse_hexadecimal(text: &str) -> Option<(u64, i64)> {
    let (digits, exponent) =
        text.split_once(['p', 'P']).filter(|(digits, _)| !digits.is_empty())?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let mut exponent = i64::from(exponent.parse::<i32>().ok()?) - 4 * fraction.len() as i64;
    let mut significand = 0;
    for digit in whole.chars().chain(fraction.chars()) {
        let digit = u64::from(digit.to_digit(16)?);
        if significand >> 60 == 0 {
            significand = significand << 4 | digit;
        } else {
            exponent += 4;
        }
    }
    Some((significand, exponent))
}

/// Decimal for the zeros and normal numbers of 32 and 64 bits, and hexadecimal for the rest.
pub(super) fn print(bits: u64, format: FloatFormat) -> String {
    let value = format.decode(bits);
    match format {
        FloatFormat::F32 if value == 0.0 || (value as f32).is_normal() => general(value, 9),
        FloatFormat::F64 if value == 0.0 || value.is_normal() => general(value, 17),
        FloatFormat::UE8M0 | FloatFormat::MXINT8 => {
            hexadecimal(spelled_value(bits, format).to_bits(), Layout::of(FloatFormat::F64))
        }
        _ => hexadecimal(bits, Layout::of(format)),
    }
}

/// The value of a format that has no [`Layout`]. UE8M0's NaN is its next power of two.
fn spelled_value(bits: u64, format: FloatFormat) -> f64 {
    let value = format.decode(bits & 0xFF);
    if value.is_nan() { 2f64.powi(128) } else { value }
}

fn hexadecimal(bits: u64, layout: Layout) -> String {
    let sign = if bits & layout.sign_bit() == 0 { "" } else { "-" };
    let (significand, exponent) = layout.split(bits);
    let Some(top) = significand.checked_ilog2() else { return format!("{sign}0x0p+0") };
    let fraction = format!(".{:016x}", significand << (63 - top) << 1);
    format!("{sign}0x1{}p{:+}", trim_fraction(&fraction), exponent + i64::from(top))
}

/// C's `%g` with this many significant digits.
fn general(value: f64, digits: usize) -> String {
    let scientific = format!("{value:.*e}", digits - 1);
    let (mantissa, exponent) = scientific.split_once('e').unwrap_or((&scientific, "0"));
    let exponent: i32 = exponent.parse().unwrap_or_default();
    if (-4..digits as i32).contains(&exponent) {
        trim_fraction(&format!("{value:.*}", (digits as i32 - 1 - exponent) as usize)).to_owned()
    } else {
        format!("{}e{exponent:+03}", trim_fraction(mantissa))
    }
}

fn trim_fraction(number: &str) -> &str {
    if number.contains('.') { number.trim_end_matches('0').trim_end_matches('.') } else { number }
}
