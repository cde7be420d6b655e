//! Element types, and how numbers lie in the bytes of an array.

use std::fmt;
use std::str::FromStr;

use spirula_base::{Error, FloatFormat, Result};
use spirula_ir::Scalar;

use crate::unknown;

/// Elements are little-endian. Those narrower than a byte are packed, the first in the lowest bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dtype {
    Unsigned(u8),
    Signed(u8),
    Float(FloatFormat),
}

/// The exact value of any element.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Int(i128),
    Float(f64),
}

impl Dtype {
    pub const U8: Self = Self::Unsigned(8);
    pub const U32: Self = Self::Unsigned(32);
    pub const U64: Self = Self::Unsigned(64);
    pub const F32: Self = Self::Float(FloatFormat::F32);
    pub const F64: Self = Self::Float(FloatFormat::F64);

    pub fn all() -> impl Iterator<Item = Self> {
        let widths = [8, 16, 32, 64];
        let integers = widths.map(Self::Unsigned).into_iter().chain(widths.map(Self::Signed));
        integers.chain(FloatFormat::ALL.map(Self::Float))
    }

    #[inline]
    pub fn bits(self) -> u64 {
        match self {
            Self::Unsigned(bits) | Self::Signed(bits) | Self::Float(FloatFormat { bits, .. }) => {
                bits.into()
            }
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::Float(_))
    }

    /// NumPy's name for this type, if it has one.
    pub fn numpy_name(self) -> Option<String> {
        match self {
            Self::Unsigned(bits) => Some(format!("uint{bits}")),
            Self::Signed(bits) => Some(format!("int{bits}")),
            Self::Float(FloatFormat::F16 | FloatFormat::F32 | FloatFormat::F64) => {
                Some(format!("float{}", self.bits()))
            }
            Self::Float(_) => None,
        }
    }

    /// Its name in the package ml_dtypes, which adds the small floats to NumPy.
    pub(crate) fn ml_dtypes_name(self) -> Option<&'static str> {
        Some(match self {
            Self::Float(FloatFormat::BF16) => "bfloat16",
            Self::Float(FloatFormat::E4M3) => "float8_e4m3fn",
            Self::Float(FloatFormat::E5M2) => "float8_e5m2",
            Self::Float(FloatFormat::UE8M0) => "float8_e8m0fnu",
            Self::Float(FloatFormat::E2M3) => "float6_e2m3fn",
            Self::Float(FloatFormat::E3M2) => "float6_e3m2fn",
            Self::Float(FloatFormat::E2M1) => "float4_e2m1fn",
            _ => return None,
        })
    }

    /// This type, or if NumPy lacks it, the integer that holds its bits.
    pub(crate) fn in_numpy(self) -> Self {
        self.numpy_name().map_or(Self::Unsigned(self.bits().max(8) as u8), |_| self)
    }

    /// The bytes that `count` elements take.
    pub(crate) fn size_of(self, count: u64) -> u64 {
        (u128::from(count) * u128::from(self.bits())).div_ceil(8).try_into().unwrap_or(u64::MAX)
    }

    /// How many whole elements fit in `size` bytes.
    pub(crate) fn count_in(self, size: u64) -> u64 {
        size.saturating_mul(8) / self.bits()
    }

    /// The bits of element `index`.
    #[inline]
    pub(crate) fn get(self, bytes: &[u8], index: u64) -> u64 {
        let first_bit = index * self.bits();
        let rest = &bytes[(first_bit / 8) as usize..];
        let word = match rest.first_chunk() {
            Some(word) => u64::from_le_bytes(*word),
            None => rest.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)),
        };
        word >> (first_bit % 8) & u64::MAX >> (64 - self.bits())
    }

    /// Sets element `index`, which is still zero.
    #[inline]
    pub(crate) fn set(self, bytes: &mut [u8], index: u64, bits: u64) {
        let first_bit = index * self.bits();
        let span = (first_bit / 8) as usize..(first_bit + self.bits()).div_ceil(8) as usize;
        let word = (bits << (first_bit % 8)).to_le_bytes();
        bytes[span].iter_mut().zip(word).for_each(|(byte, part)| *byte |= part);
    }

    #[inline]
    pub(crate) fn decode(self, bits: u64) -> Number {
        match self {
            Self::Unsigned(_) => Number::Int(bits.into()),
            Self::Signed(width) => Number::Int(Scalar::Int(width).signed(bits).into()),
            Self::Float(format) => Number::Float(format.decode(bits)),
        }
    }

    /// The bits of `number`. A float type rounds it, and any type refuses what is outside its range.
    #[inline]
    pub(crate) fn encode(self, number: Number) -> Result<u64> {
        let bits = match (self, number) {
            (Self::Float(format), _) => encode_float(format, number.to_f64()),
            (_, Number::Int(value)) => self.encode_integer(value),
            (_, Number::Float(value)) if value.fract() == 0.0 => self.encode_integer(value as i128),
            (_, Number::Float(_)) => {
                return Err(Error::usage(format!("{number} is not an integer, as {self} needs")));
            }
        };
        bits.ok_or_else(|| Error::usage(format!("{number} is out of range for {self}")))
    }

    fn encode_integer(self, value: i128) -> Option<u64> {
        let bits = value as u64 & u64::MAX >> (64 - self.bits());
        (self.decode(bits) == Number::Int(value)).then_some(bits)
    }

    /// A value of this type in the fewest digits that tell it from its neighbours.
    pub fn show(self, number: Number) -> String {
        let (Self::Float(format), Number::Float(value)) = (self, number) else {
            return number.to_string();
        };
        // Digits before the point are never rounded away: 448 reads better than 450.
        let whole_digits = if value.abs() < 1e6 { value.abs().log10() as usize } else { 0 };
        let rounded = |digits| format!("{value:.digits$e}").parse().ok();
        let is_same = |&short: &f64| encode_float(format, short) == Some(format.encode(value));
        Number::Float((whole_digits..17).filter_map(rounded).find(is_same).unwrap_or(value))
            .to_string()
    }
}

#[inline]
fn encode_float(format: FloatFormat, value: f64) -> Option<u64> {
    if format == FloatFormat::MXINT8 {
        let steps = (value * 64.0).round_ties_even();
        return (-128.0..=127.0).contains(&steps).then_some((steps as i8 as u8).into());
    }
    let bits = format.encode(value);
    let stored = format.decode(bits);
    // The narrowest formats saturate, so there the result alone shows no overflow.
    let overflows = || {
        let largest = format.encode(f64::MAX);
        value.abs() >= 1.5 * format.decode(largest) - 0.5 * format.decode(largest - 1)
    };
    let is_kept = match value.is_finite() {
        true => stored.is_finite() && !(format.bits < 8 && overflows()),
        false => stored == value || (stored.is_nan() && value.is_nan()),
    };
    is_kept.then_some(bits)
}

impl fmt::Display for Dtype {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unsigned(bits) => write!(f, "u{bits}"),
            Self::Signed(bits) => write!(f, "i{bits}"),
            Self::Float(format) => format.fmt(f),
        }
    }
}

impl FromStr for Dtype {
    type Err = Error;

    /// Takes spirula's names, NumPy's and those of ml_dtypes.
    fn from_str(name: &str) -> Result<Self> {
        let is_named = |dtype: &Self| {
            dtype.to_string() == name
                || dtype.numpy_name().as_deref().or(dtype.ml_dtypes_name()) == Some(name)
        };
        Self::all().find(is_named).ok_or_else(|| unknown("element type", name, Self::all()))
    }
}

impl Number {
    #[inline]
    pub fn to_f64(self) -> f64 {
        match self {
            Self::Int(value) => value as f64,
            Self::Float(value) => value,
        }
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(value) => write!(f, "{value}"),
            Self::Float(value) => write!(f, "{value:?}"),
        }
    }
}

impl FromStr for Number {
    type Err = Error;

    /// Takes decimal and `0x` integers, floats, `inf` and `nan`, with `_` between digits.
    fn from_str(text: &str) -> Result<Self> {
        let digits = text.trim().replace('_', "");
        let integer = match digits.split_once(['x', 'X']) {
            Some((sign @ ("0" | "-0"), hex)) => i128::from_str_radix(&format!("{sign}{hex}"), 16),
            _ => digits.parse(),
        };
        match (integer, digits.parse::<f64>()) {
            (Ok(value), _) => Ok(Self::Int(value)),
            (_, Ok(value)) if value.is_infinite() && digits.contains(char::is_numeric) => {
                Err(Error::usage(format!("{text} is out of range for any type")))
            }
            (_, Ok(value)) => Ok(Self::Float(value)),
            _ => Err(Error::usage(format!("`{text}` is not a number"))),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn encode(dtype: &str, number: &str) -> Option<u64> {
        dtype.parse::<Dtype>().unwrap().encode(number.parse().unwrap()).ok()
    }

    #[test]
    fn each_type_takes_its_whole_range_and_no_more() {
        for (dtype, inside, bits, outside) in [
            ("u8", "255", 0xFF, "256"),
            ("u32", "0", 0, "-1"),
            ("u32", "2.0", 2, "2.5"),
            ("i8", "-0x80", 0x80, "128"),
            ("u64", "18446744073709551615", u64::MAX, "18446744073709551616"),
            ("int64", "-1", u64::MAX, "nan"),
            ("f16", "65519", 0x7BFF, "65520"),
            ("f32", "-inf", 0xFF80_0000, "1e39"),
            ("e4m3", "448", 0x7E, "inf"),
            ("e4m3", "464", 0x7E, "465"),
            ("e2m1", "-6.9", 0xF, "7"),
            ("e2m3", "7.7", 0x1F, "-7.75"),
            ("e3m2", "29", 0x1F, "30"),
            ("mxint8", "-2", 0x80, "2"),
            ("mxint8", "1.99", 0x7F, "nan"),
            ("e2m1", "0.01", 0, "nan"),
            ("ue8m0", "1", 127, "0"),
        ] {
            assert_eq!(encode(dtype, inside), Some(bits), "{dtype} {inside}");
            assert_eq!(encode(dtype, outside), None, "{dtype} {outside}");
        }
    }

    #[test]
    fn narrow_elements_are_packed_from_the_lowest_bit() {
        let (dtype, mut bytes) = (Dtype::Float(FloatFormat::E2M3), [0; 3]);
        let elements = [0x01, 0x3F, 0x00, 0x21];
        (0..).zip(elements).for_each(|(index, bits)| dtype.set(&mut bytes, index, bits));
        assert_eq!(bytes, [0xC1, 0x0F, 0x84]);
        assert_eq!([0, 1, 2, 3].map(|index| dtype.get(&bytes, index)), elements);
    }

    #[test]
    fn a_float_shows_only_the_digits_that_it_has() {
        let show = |format: FloatFormat, value| {
            Dtype::Float(format).show(Number::Float(format.decode(format.encode(value))))
        };
        assert_eq!(show(FloatFormat::F32, 0.1), "0.1");
        assert_eq!(show(FloatFormat::F16, 0.1), "0.1");
        assert_eq!(show(FloatFormat::F32, 16777216.0), "16777216.0");
        assert_eq!(show(FloatFormat::E4M3, 448.0), "448.0");
        assert_eq!(show(FloatFormat::F32, f64::NEG_INFINITY), "-inf");
    }
}
