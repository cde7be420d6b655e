//! Literals whose size and meaning come from a type: those of `OpConstant` and `OpSwitch`.

use std::fmt;

use spirula_base::FloatFormat;

use crate::{FPEncoding, Instruction, Opcode};

/// A scalar numeric type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NumberType {
    Integer { bits: u16, signed: bool },
    Float(FloatFormat),
}

impl NumberType {
    pub(crate) const WORD: Self = Self::Integer { bits: 32, signed: false };

    /// The type that `declaration` declares, if it is an integer or a known float.
    pub fn declared_by(declaration: Instruction<'_>) -> Option<Self> {
        match (declaration.opcode(), declaration.operand_words()) {
            (Opcode::TypeInt, &[bits @ 1..=0xFFFF, signed]) => {
                Some(Self::Integer { bits: bits as u16, signed: signed != 0 })
            }
            (Opcode::TypeFloat, [bits, encoding @ ..]) => {
                let encoding = encoding.first().map(|&word| FPEncoding(word));
                let matches = |&format: &FloatFormat| {
                    u32::from(format.bits) == *bits && FPEncoding::of(format) == encoding
                };
                FloatFormat::ALL.into_iter().find(matches).map(Self::Float)
            }
            _ => None,
        }
    }

    pub fn bits(self) -> u32 {
        match self {
            Self::Integer { bits, .. } => bits.into(),
            Self::Float(format) => format.bits.into(),
        }
    }

    /// How many words a literal of this type takes.
    pub fn words(self) -> usize {
        self.bits().div_ceil(32) as usize
    }
}

impl fmt::Display for NumberType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integer { bits, signed: true } => write!(f, "i{bits}"),
            Self::Integer { bits, signed: false } => write!(f, "u{bits}"),
            Self::Float(format) => format.fmt(f),
        }
    }
}

impl FPEncoding {
    /// The last operand of the `OpTypeFloat` for `format`. IEEE formats have none.
    pub fn of(format: FloatFormat) -> Option<Self> {
        use spirula_base::Encoding::*;
        Some(match format.encoding {
            Ieee => return None,
            Bfloat16 => Self::BFloat16KHR,
            E4M3 => Self::Float8E4M3EXT,
            E5M2 => Self::Float8E5M2EXT,
            E2M3 => Self::Float6E2M3EXT,
            E3M2 => Self::Float6E3M2EXT,
            E2M1 => Self::Float4E2M1EXT,
            UE8M0 => Self::Float8UnsignedE8M0EXT,
            MxInt8 => Self::MXInt8EXT,
        })
    }
}

/// A typed literal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Number<'a> {
    pub ty: NumberType,
    /// As many as the type takes, the low one first.
    pub words: &'a [u32],
}

impl Number<'_> {
    /// The low 64 bits, as they are stored.
    pub fn bits(self) -> u64 {
        low_bits(self.words)
    }
}

/// The low 64 bits of a literal with these words.
pub(crate) fn low_bits(words: &[u32]) -> u64 {
    words.iter().take(2).rfold(0, |high, &word| high << 32 | u64::from(word))
}

/// The low `width` bits as a signed integer. The width is from 1 to 64.
pub(crate) fn sign_extended(bits: u64, width: u32) -> i64 {
    (bits << (64 - width)) as i64 >> (64 - width)
}
