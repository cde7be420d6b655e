//! Float formats as a width plus an encoding, and their values.

use std::fmt;

use half::{bf16, f16};

/// How the bits of a float are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Encoding {
    Ieee,
    Bfloat16,
    E4M3,
    E5M2,
    E2M3,
    E3M2,
    E2M1,
    UE8M0,
    MxInt8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FloatFormat {
    pub bits: u8,
    pub encoding: Encoding,
}

/// Which bit patterns of a narrow format are not finite.
#[derive(Clone, Copy, PartialEq)]
enum Specials {
    /// The top exponent holds infinity and the NaNs.
    Ieee,
    /// Only the largest magnitude is a NaN.
    OneNan,
    None,
}

/// A sign, an exponent and a mantissa, with subnormals.
#[derive(Clone, Copy)]
struct Fields {
    exponent: u32,
    mantissa: u32,
    specials: Specials,
}

impl FloatFormat {
    pub const F16: Self = Self { bits: 16, encoding: Encoding::Ieee };
    pub const F32: Self = Self { bits: 32, encoding: Encoding::Ieee };
    pub const F64: Self = Self { bits: 64, encoding: Encoding::Ieee };
    pub const BF16: Self = Self { bits: 16, encoding: Encoding::Bfloat16 };
    pub const E4M3: Self = Self { bits: 8, encoding: Encoding::E4M3 };
    pub const E5M2: Self = Self { bits: 8, encoding: Encoding::E5M2 };
    pub const E2M3: Self = Self { bits: 6, encoding: Encoding::E2M3 };
    pub const E3M2: Self = Self { bits: 6, encoding: Encoding::E3M2 };
    pub const E2M1: Self = Self { bits: 4, encoding: Encoding::E2M1 };
    pub const UE8M0: Self = Self { bits: 8, encoding: Encoding::UE8M0 };
    pub const MXINT8: Self = Self { bits: 8, encoding: Encoding::MxInt8 };

    /// Every format that exists.
    pub const ALL: [Self; 11] = [
        Self::F16,
        Self::F32,
        Self::F64,
        Self::BF16,
        Self::E4M3,
        Self::E5M2,
        Self::E2M3,
        Self::E3M2,
        Self::E2M1,
        Self::UE8M0,
        Self::MXINT8,
    ];

    /// The exact value of a bit pattern.
    #[inline(always)]
    pub fn decode(self, bits: u64) -> f64 {
        match self {
            Self::F32 => f32::from_bits(bits as u32).into(),
            Self::F64 => f64::from_bits(bits),
            Self::F16 => f16::from_bits(bits as u16).to_f64(),
            Self::BF16 => bf16::from_bits(bits as u16).to_f64(),
            Self::MXINT8 => f64::from(bits as i8) / 64.0,
            Self::UE8M0 if bits == 0xFF => f64::NAN,
            Self::UE8M0 => power_of_two(bits as i32 - 127),
            _ => self.fields().decode(bits),
        }
    }

    /// The nearest bit pattern, ties to even. Overflow gives infinity if the format has it, else
    /// NaN if it has that, else the largest value.
    #[inline(always)]
    pub fn encode(self, value: f64) -> u64 {
        match self {
            Self::F32 => (value as f32).to_bits().into(),
            Self::F64 => value.to_bits(),
            Self::MXINT8 => {
                ((value * 64.0).round_ties_even().clamp(-127.0, 127.0) as i8 as u8).into()
            }
            Self::UE8M0 => encode_exponent(value),
            // The `half` crate rounds twice on the way from `f64`.
            _ => self.fields().encode(value),
        }
    }

    /// For a format with a sign, an exponent and a mantissa: all but UE8M0 and MXINT8.
    pub fn exponent_bits(self) -> u32 {
        match (self.encoding, self.bits) {
            (Encoding::Ieee, 64) => 11,
            (Encoding::Ieee, 32) | (Encoding::Bfloat16, _) => 8,
            (Encoding::Ieee | Encoding::E5M2, _) => 5,
            (Encoding::E4M3, _) => 4,
            (Encoding::E3M2, _) => 3,
            (Encoding::E2M3 | Encoding::E2M1, _) => 2,
            (Encoding::UE8M0 | Encoding::MxInt8, _) => unreachable!("{self} has no such fields"),
        }
    }

    /// For the same formats as [`Self::exponent_bits`].
    pub fn mantissa_bits(self) -> u32 {
        u32::from(self.bits) - 1 - self.exponent_bits()
    }

    fn fields(self) -> Fields {
        let specials = match self.encoding {
            Encoding::Ieee | Encoding::Bfloat16 | Encoding::E5M2 => Specials::Ieee,
            Encoding::E4M3 => Specials::OneNan,
            _ => Specials::None,
        };
        Fields { exponent: self.exponent_bits(), mantissa: self.mantissa_bits(), specials }
    }
}

impl Fields {
    fn sign_bit(self) -> u64 {
        1 << (self.exponent + self.mantissa)
    }

    fn infinity(self) -> u64 {
        self.sign_bit() - (1 << self.mantissa)
    }

    fn least_exponent(self) -> i32 {
        2 - (1 << (self.exponent - 1))
    }

    fn decode(self, bits: u64) -> f64 {
        let magnitude = bits & (self.sign_bit() - 1);
        let value = match self.specials {
            Specials::Ieee if magnitude == self.infinity() => f64::INFINITY,
            Specials::Ieee if magnitude > self.infinity() => f64::NAN,
            Specials::OneNan if magnitude == self.sign_bit() - 1 => f64::NAN,
            _ => {
                let binade = (magnitude >> self.mantissa).saturating_sub(1);
                let unit = self.least_exponent() + binade as i32 - self.mantissa as i32;
                (magnitude - (binade << self.mantissa)) as f64 * power_of_two(unit)
            }
        };
        if bits & self.sign_bit() == 0 { value } else { -value }
    }

    fn encode(self, value: f64) -> u64 {
        let largest = self.sign_bit() - 1;
        let (overflow, nan) = match self.specials {
            Specials::Ieee => (self.infinity(), self.infinity() | 1 << (self.mantissa - 1)),
            Specials::OneNan => (largest, largest),
            Specials::None => (largest, 0),
        };
        let exponent =
            ((value.abs().to_bits() >> 52) as i32 - 1023).clamp(self.least_exponent(), 256);
        let units = (value.abs() * power_of_two(self.mantissa as i32 - exponent)).round_ties_even();
        let binade = ((exponent - self.least_exponent()) as u64) << self.mantissa;
        let magnitude = binade.saturating_add(units as u64).min(overflow);
        let sign = if value.is_sign_negative() { self.sign_bit() } else { 0 };
        sign | if value.is_nan() { nan } else { magnitude }
    }
}

/// UE8M0 holds only powers of two, so a tie lies at one and a half and goes up.
fn encode_exponent(value: f64) -> u64 {
    if value > 0.0 {
        ((value.to_bits() + (1 << 51)) >> 52).saturating_sub(1023 - 127).min(0xFF)
    } else {
        0xFF
    }
}

fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

impl fmt::Display for FloatFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.encoding {
            Encoding::Ieee => write!(f, "f{}", self.bits),
            Encoding::Bfloat16 => f.write_str("bf16"),
            other => f.write_str(&format!("{other:?}").to_lowercase()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn extremes_are_those_of_the_specifications() {
        for (format, largest_bits, largest, least) in [
            (FloatFormat::E4M3, 0x7E, 448.0, 2f64.powi(-9)),
            (FloatFormat::E5M2, 0x7B, 57344.0, 2f64.powi(-16)),
            (FloatFormat::E2M3, 0x1F, 7.5, 0.125),
            (FloatFormat::E3M2, 0x1F, 28.0, 0.0625),
            (FloatFormat::E2M1, 0x7, 6.0, 0.5),
            (FloatFormat::MXINT8, 0x7F, 127.0 / 64.0, 1.0 / 64.0),
        ] {
            assert_eq!(
                (format.decode(largest_bits), format.decode(1)),
                (largest, least),
                "{format}"
            );
        }
        assert_eq!(FloatFormat::UE8M0.decode(0), 2f64.powi(-127));
    }

    #[test]
    fn every_narrow_pattern_encodes_to_itself() {
        for format in FloatFormat::ALL.into_iter().filter(|format| format.bits <= 16) {
            for bits in 0..1 << format.bits {
                let value = format.decode(bits);
                if value.is_nan() {
                    assert!(format.decode(format.encode(value)).is_nan());
                } else if (format, bits) != (FloatFormat::MXINT8, 0x80) {
                    assert_eq!(format.encode(value), bits, "{format} {value}");
                }
            }
        }
    }

    #[test]
    fn halves_round_once_to_nearest_even() {
        let ulp = 2f64.powi(-10);
        assert_eq!(FloatFormat::F16.encode(1.0 + ulp / 2.0), 0x3C00);
        assert_eq!(FloatFormat::F16.encode(1.0 + ulp / 2.0 + 1e-12), 0x3C01);
        assert_eq!(FloatFormat::F16.encode(1.0 + ulp * 1.5), 0x3C02);
        assert_eq!(FloatFormat::F16.encode(65519.9), 0x7BFF);
        assert_eq!(FloatFormat::F16.encode(65520.0), 0x7C00);
        assert_eq!(FloatFormat::F16.encode(-1e300), 0xFC00);
    }
}
